//! What a state falls back on where its own counts say little: how often each outcome follows
//! the last symbol, whatever the state, and behind that how often it occurs at all.

use rustc_hash::FxHashMap;

use super::ngrams::{Ngrams, Smoothing};
use crate::automaton::Automaton;
use crate::{Sample, Symbol};

/// The last symbol, the next, and how often they were seen in a row. The size of the alphabet
/// stands for the start of a trace as the last symbol, and for its end as the next.
pub(super) type Bigram = [u32; 3];

const WITTEN_BELL: Smoothing = Smoothing { constant: 0.0, per_outcome: 1.0 };

#[derive(Clone, Debug)]
pub(super) struct Backoff {
    /// The frequency of each symbol, then of the end, then of unknown symbols.
    overall: Vec<f64>,
    after_last: Ngrams,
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
    /// `bigrams` must be within the alphabet, and may be missing.
    pub(super) fn new(automaton: &Automaton, symbols: usize, bigrams: &[Bigram]) -> Self {
        let mut overall = vec![1.0; symbols + 2];
        for state in automaton.state_ids() {
            automaton
                .edges(state)
                .iter()
                .for_each(|edge| overall[edge.symbol.index()] += edge.count as f64);
            overall[symbols] += automaton.ends(state) as f64;
        }
        let total: f64 = overall.iter().sum();
        overall.iter_mut().for_each(|count| *count /= total);
        let mut after_last = Ngrams::new(WITTEN_BELL);
        for &[last, next, count] in bigrams {
            after_last.add(last.into(), Symbol(next), count.into());
        }
        Self { overall, after_last }
    }

    /// The probability of a step, with `own` of its count left out.
    #[inline]
    pub(super) fn probability(&self, [last, next]: [u32; 2], own: f64) -> f64 {
        self.after_last.probability(&[last.into()], Symbol(next), self.overall[next as usize], own)
    }
}
