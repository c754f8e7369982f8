//! What a state falls back on where its own counts say little: how often each outcome follows
//! the last symbol, whatever the state, and behind that how often it occurs at all.

use rustc_hash::FxHashMap;

use crate::automaton::Automaton;
use crate::{Sample, Symbol};

/// The last symbol, the next, and how often they were seen in a row. The size of the alphabet
/// stands for the start of a trace as the last symbol, and for its end as the next.
pub(super) type Bigram = [u32; 3];

#[derive(Clone, Debug)]
pub(super) struct Backoff {
    /// The frequency of each symbol, then of the end, then of unknown symbols.
    overall: Vec<f64>,
    counts: FxHashMap<[u32; 2], u32>,
    /// For each last symbol, how often it was seen, and with how many different outcomes.
    contexts: Vec<[f64; 2]>,
}

/// The bigrams of `sample`, sorted.
pub(super) fn bigrams(sample: &Sample) -> Vec<Bigram> {
    let mut counts: FxHashMap<[u32; 2], u32> = FxHashMap::default();
    for trace in sample.iter() {
        steps(trace.symbols, sample.alphabet().len())
            .for_each(|step| *counts.entry(step).or_default() += 1);
    }
    let mut bigrams: Vec<Bigram> =
        counts.into_iter().map(|([last, next], count)| [last, next, count]).collect();
    bigrams.sort_unstable();
    bigrams
}

/// Each outcome of `word`, its end included, behind the symbol before it.
pub(super) fn steps(word: &[Symbol], symbols: usize) -> impl Iterator<Item = [u32; 2]> {
    let boundary = symbols as u32;
    let known =
        word.iter().map(move |symbol| if symbol.0 < boundary { symbol.0 } else { boundary + 1 });
    known.chain([boundary]).scan(boundary, |last, next| Some([std::mem::replace(last, next), next]))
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
        let mut contexts = vec![[0.0; 2]; symbols + 2];
        for &[last, _, count] in bigrams {
            let [seen, distinct] = &mut contexts[last as usize];
            (*seen, *distinct) = (*seen + f64::from(count), *distinct + 1.0);
        }
        Self {
            overall,
            counts: bigrams.iter().map(|&[last, next, count]| ([last, next], count)).collect(),
            contexts,
        }
    }

    /// The probability of a step, with `own` of its count left out (Witten and Bell).
    #[inline]
    pub(super) fn probability(&self, step: [u32; 2], own: f64) -> f64 {
        let count = self.counts.get(&step).map_or(0.0, |&count| f64::from(count));
        let ([seen, distinct], own) = (self.contexts[step[0] as usize], own.min(count));
        let weight = distinct.max(1.0);
        (count - own + weight * self.overall[step[1] as usize]) / (seen - own + weight)
    }
}
