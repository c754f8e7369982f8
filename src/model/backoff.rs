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

#[derive(Clone, Debug, Default)]
struct Followers {
    /// Outcomes and their counts, sorted.
    counts: Vec<[u32; 2]>,
    total: f64,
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
        for &[last, next, count] in bigrams.iter().filter(|bigram| bigram[2] > 0) {
            after_last[last as usize].counts.push([next, count]);
            after_last[last as usize].total += f64::from(count);
        }
        Self { total: overall.iter().sum(), overall, after_last }
    }

    /// The probability of a step, with `own` of its count after the last symbol left out.
    #[inline]
    pub(super) fn probability(&self, step: [u32; 2], own: f64) -> f64 {
        let all = self.after_last(step);
        let own = own.min(all.count);
        let left = Counts { count: all.count - own, total: all.total - own, ..all };
        self.of(left, self.overall(step[1]))
    }

    /// The probability of each outcome after `last`.
    pub(super) fn distribution(&self, last: u32) -> Vec<f64> {
        let Followers { counts, total } = &self.after_last[last as usize];
        let (total, distinct) = (*total, counts.len() as f64);
        let of = |[next, count]: [u32; 2]| {
            self.of(Counts { count: count.into(), total, distinct }, self.overall(next))
        };
        let mut all: Vec<_> = (0..self.overall.len() as u32).map(|next| of([next, 0])).collect();
        counts.iter().for_each(|&follower| all[follower[0] as usize] = of(follower));
        all
    }

    /// Witten and Bell's (1991) estimate after the last symbol, over Laplace's overall.
    #[inline]
    pub(super) fn of(&self, after_last: Counts, overall: Counts) -> f64 {
        let base = (overall.count + 1.0) / (overall.total + self.overall.len() as f64);
        let Counts { count, total, distinct } = after_last;
        if distinct > 0.0 { (count + distinct * base) / (total + distinct) } else { base }
    }

    #[inline]
    pub(super) fn after_last(&self, [last, next]: [u32; 2]) -> Counts {
        let Followers { counts, total } = &self.after_last[last as usize];
        let found = counts.binary_search_by_key(&next, |&[outcome, _]| outcome);
        let count = found.map_or(0.0, |place| counts[place][1].into());
        Counts { count, total: *total, distinct: counts.len() as f64 }
    }

    #[inline]
    pub(super) fn overall(&self, outcome: u32) -> Counts {
        let distinct = self.overall.len() as f64;
        Counts { count: self.overall[outcome as usize], total: self.total, distinct }
    }
}
