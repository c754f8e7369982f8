//! What a state falls back on where its own counts say little: how often each outcome follows
//! the last symbol, whatever the state, and behind that how often it occurs at all.

use crate::Symbol;
use crate::automaton::Automaton;
use crate::model::ngrams::{Counts, END, Ngrams, Smoothing};

#[derive(Clone, Debug)]
pub(crate) struct Backoff {
    /// The count of each outcome, by its [`place`](Self::place).
    overall: Vec<f64>,
    total: f64,
    /// The context is the last symbol.
    pub(crate) bigrams: Ngrams<Symbol>,
}

impl Backoff {
    /// Takes the overall counts from `automaton`. Each of `bigrams` is the last symbol, the next
    /// outcome and a count.
    pub(crate) fn new(
        automaton: &Automaton,
        symbols: usize,
        bigrams: impl IntoIterator<Item = (Symbol, Symbol, u32)>,
    ) -> Self {
        let mut overall = vec![0.0; symbols + 2];
        for edge in automaton.all_edges() {
            overall[edge.symbol.index()] += edge.count as f64;
        }
        overall[symbols] = automaton.all_tallies().iter().map(|tally| tally.ends as f64).sum();
        let mut counts = Ngrams::new(Smoothing::WITTEN_BELL);
        bigrams.into_iter().for_each(|(last, next, count)| counts.add(last, next, count));
        Self { total: overall.iter().sum(), overall, bigrams: counts }
    }

    /// The count of each outcome, by its [`place`](Self::place).
    pub(crate) fn overall_counts(&self) -> &[f64] {
        &self.overall
    }

    /// The position of `outcome` in a list of the symbols, then the end, then any unknown symbol.
    #[inline]
    pub(super) fn place(&self, outcome: Symbol) -> usize {
        let end = self.overall.len() - 2;
        if outcome.index() < end { outcome.index() } else { end + usize::from(outcome != END) }
    }

    /// The probability of `outcome` after `last`, with `own` of that bigram's count left out.
    #[inline]
    pub(super) fn probability(&self, last: Symbol, outcome: Symbol, own: f64) -> f64 {
        let all = self.after(last, outcome);
        let own = own.min(all.count);
        let left = Counts { count: all.count - own, total: all.total - own, ..all };
        Self::interpolated(left, self.overall(outcome))
    }

    /// The probability of each outcome after `last`, by its [`place`](Self::place).
    pub(super) fn distribution(&self, last: Symbol) -> Vec<f64> {
        let mut all = Vec::from_iter(self.overall.iter().map(|&count| laplace(self.of_all(count))));
        self.bigrams.refine(&[last], &mut all, |outcome| self.place(outcome));
        all
    }

    /// The probability of an outcome that has these counts `after` the last symbol, and `overall`.
    #[inline]
    pub(super) fn interpolated(after: Counts, overall: Counts) -> f64 {
        Smoothing::WITTEN_BELL.probability(after, laplace(overall))
    }

    #[inline]
    pub(super) fn after(&self, last: Symbol, outcome: Symbol) -> Counts {
        self.bigrams.counts(&last, outcome).unwrap_or_default()
    }

    /// Here every possible outcome counts as distinct.
    #[inline]
    pub(super) fn overall(&self, outcome: Symbol) -> Counts {
        self.of_all(self.overall[self.place(outcome)])
    }

    #[inline]
    fn of_all(&self, count: f64) -> Counts {
        Counts { count, total: self.total, distinct: self.overall.len() as f64 }
    }
}

/// Laplace's rule of succession: `(count + 1) / (total + outcomes)`.
#[inline]
fn laplace(overall: Counts) -> f64 {
    (overall.count + 1.0) / (overall.total + overall.distinct)
}
