//! What a state falls back on where its own counts say little: how often each outcome follows
//! the last symbol, whatever the state, and behind that how often it occurs at all.

use rustc_hash::FxHashMap;

use crate::automaton::Automaton;
use crate::{Sample, Symbol};

/// The last symbol, the next, and how often they were seen in a row. The size of the alphabet
/// stands for the start of a trace as the last symbol, and for its end as the next.
pub(super) type Bigram = [u32; 3];

/// What is counted of one outcome in one context.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counts {
    pub(super) count: f64,
    /// The counts of all outcomes there, and how many of them are above 0.
    pub(super) total: f64,
    pub(super) distinct: f64,
}

/// Its tables are by outcome: each symbol, then the start or the end, then unknown symbols.
#[derive(Clone, Debug)]
pub(super) struct Backoff {
    overall: Vec<f64>,
    total: f64,
    after_last: Vec<Followers>,
}

/// The outcomes that followed one context.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Followers {
    /// Each with its count, sorted.
    counts: Vec<[u32; 2]>,
    total: f64,
}

impl Counts {
    /// Witten and Bell's (1991) estimate, over the probability in a `shorter` context.
    #[inline]
    pub(super) fn witten_bell(self, shorter: f64) -> f64 {
        let Self { count, total, distinct } = self;
        if distinct > 0.0 { (count + distinct * shorter) / (total + distinct) } else { shorter }
    }
}

/// Adds up sorted pairs of an outcome and a count.
impl FromIterator<[u32; 2]> for Followers {
    fn from_iter<I: IntoIterator<Item = [u32; 2]>>(pairs: I) -> Self {
        let mut counts: Vec<[u32; 2]> = Vec::new();
        for [outcome, count] in pairs.into_iter().filter(|pair| pair[1] > 0) {
            match counts.last_mut() {
                Some(last) if last[0] == outcome => last[1] = last[1].saturating_add(count),
                _ => counts.push([outcome, count]),
            }
        }
        Self { total: counts.iter().map(|pair| f64::from(pair[1])).sum(), counts }
    }
}

impl Followers {
    #[inline]
    pub(super) fn counts(&self, outcome: u32) -> Counts {
        let found = self.counts.binary_search_by_key(&outcome, |pair| pair[0]);
        self.with(found.map_or(0, |place| self.counts[place][1]))
    }

    /// Turns the `probabilities` of all outcomes in a shorter context into those in this one.
    pub(super) fn refine(&self, probabilities: &mut [f64]) {
        let spread = self.with(0).witten_bell(1.0);
        probabilities.iter_mut().for_each(|probability| *probability *= spread);
        for &[outcome, count] in &self.counts {
            probabilities[outcome as usize] += self.with(count).witten_bell(0.0);
        }
    }

    #[inline]
    fn with(&self, count: u32) -> Counts {
        Counts { count: count.into(), total: self.total, distinct: self.counts.len() as f64 }
    }
}

/// The bigrams of `sample`, sorted.
pub(super) fn bigrams(sample: &Sample) -> Vec<Bigram> {
    let mut counts: FxHashMap<[u32; 2], u32> = FxHashMap::default();
    for trace in sample.iter() {
        steps(trace.symbols, sample.alphabet().len())
            .filter(|step| step.iter().all(|&outcome| outcome as usize <= sample.alphabet().len()))
            .for_each(|step| *counts.entry(step).or_default() += 1);
    }
    let mut bigrams: Vec<Bigram> =
        counts.into_iter().map(|([last, next], count)| [last, next, count]).collect();
    bigrams.sort_unstable();
    bigrams
}

/// Each outcome of `word`, its end included, behind the symbol before it.
pub(super) fn steps(word: &[Symbol], symbols: usize) -> impl Iterator<Item = [u32; 2]> {
    let outcomes =
        word.iter().copied().map(Some).chain([None]).map(move |next| outcome(next, symbols));
    outcomes.scan(symbols as u32, |last, next| Some([std::mem::replace(last, next), next]))
}

/// The number that a bigram gives to a symbol, or for `None` to the start or the end.
pub(super) fn outcome(symbol: Option<Symbol>, symbols: usize) -> u32 {
    let boundary = symbols as u32;
    symbol.map_or(boundary, |symbol| if symbol.0 < boundary { symbol.0 } else { boundary + 1 })
}

impl Backoff {
    /// `bigrams` must be sorted and within the alphabet, and may be missing.
    pub(super) fn new(automaton: &Automaton, symbols: usize, bigrams: &[Bigram]) -> Self {
        let mut overall = vec![0.0; symbols + 2];
        for state in automaton.state_ids() {
            automaton
                .edges(state)
                .iter()
                .for_each(|edge| overall[edge.symbol.index()] += edge.count as f64);
            overall[symbols] += automaton.ends(state) as f64;
        }
        let mut after_last = vec![Followers::default(); symbols + 2];
        for same in bigrams.chunk_by(|a, b| a[0] == b[0]) {
            after_last[same[0][0] as usize] = same.iter().map(|&[_, next, n]| [next, n]).collect();
        }
        Self { total: overall.iter().sum(), overall, after_last }
    }

    /// The probability of a step, with `own` of its count after the last symbol left out.
    #[inline]
    pub(super) fn probability(&self, step: [u32; 2], own: f64) -> f64 {
        let all = self.after_last(step);
        let own = own.min(all.count);
        let left = Counts { count: all.count - own, total: all.total - own, ..all };
        left.witten_bell(self.laplace(self.overall(step[1])))
    }

    /// The probability of each outcome after `last`.
    pub(super) fn distribution(&self, last: u32) -> Vec<f64> {
        let outcomes = 0..self.overall.len() as u32;
        let mut all: Vec<_> = outcomes.map(|next| self.laplace(self.overall(next))).collect();
        self.after_last[last as usize].refine(&mut all);
        all
    }

    /// The probability of an outcome with these `overall` counts.
    #[inline]
    pub(super) fn laplace(&self, overall: Counts) -> f64 {
        (overall.count + 1.0) / (overall.total + self.overall.len() as f64)
    }

    #[inline]
    pub(super) fn after_last(&self, [last, next]: [u32; 2]) -> Counts {
        self.after_last[last as usize].counts(next)
    }

    #[inline]
    pub(super) fn overall(&self, outcome: u32) -> Counts {
        let distinct = self.overall.len() as f64;
        Counts { count: self.overall[outcome as usize], total: self.total, distinct }
    }
}
