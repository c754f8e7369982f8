//! Simple models of words, for the traces that are not walks through the machine.

use std::collections::BTreeMap;

use libm::log;
use rustc_hash::FxHashMap;

use super::prior::rising;
use super::problem::Example;
use super::walks::Origin;
use crate::Symbol;

const LONGEST_CONTEXT: usize = 4;

/// The outcome that ends a word.
const END: Symbol = Symbol::UNKNOWN;

/// Predicts a symbol from the few before it, shorter contexts backing up longer ones.
#[derive(Clone)]
pub(super) struct Ngrams {
    outcomes: f64,
    /// By the hash of a context: its visits, and the different outcomes that followed it.
    contexts: FxHashMap<u64, (u32, u32)>,
    counts: FxHashMap<(u64, Symbol), u32>,
}

impl Ngrams {
    pub(super) fn new(symbols: usize) -> Self {
        Self {
            outcomes: symbols as f64 + 1.0,
            contexts: FxHashMap::default(),
            counts: FxHashMap::default(),
        }
    }

    /// Learns `words` one by one, and gives their log probability, each given the earlier ones:
    /// in full, and given their lengths.
    pub(super) fn learn<'a>(&mut self, words: impl Iterator<Item = &'a [Symbol]>) -> [f64; 2] {
        let (mut full, mut given_lengths) = (0.0, 0.0);
        for (contexts, outcome) in words.flat_map(steps) {
            let [chance, end] = self.chances(&contexts, [outcome, END]);
            full += log(chance);
            given_lengths += if outcome == END { 0.0 } else { log(chance / (1.0 - end)) };
            for context in contexts {
                let count = self.counts.entry((context, outcome)).or_default();
                let (visits, distinct) = self.contexts.entry(context).or_default();
                (*visits, *distinct, *count) =
                    (*visits + 1, *distinct + u32::from(*count == 0), *count + 1);
            }
        }
        [full, given_lengths]
    }

    /// The log probability of `word`.
    pub(super) fn of_word(&self, word: &[Symbol]) -> f64 {
        steps(word).map(|(contexts, outcome)| log(self.chances(&contexts, [outcome])[0])).sum()
    }

    fn chances<const N: usize>(&self, contexts: &[u64], outcomes: [Symbol; N]) -> [f64; N] {
        let known =
            contexts.iter().map_while(|&context| Some((context, *self.contexts.get(&context)?)));
        known.fold([1.0 / self.outcomes; N], |shorter, (context, (visits, distinct))| {
            let weight = 2.0 + 3.0 * f64::from(distinct);
            std::array::from_fn(|place| {
                let count = self.counts.get(&(context, outcomes[place])).copied().unwrap_or(0);
                (f64::from(count) + weight * shorter[place]) / (f64::from(visits) + weight)
            })
        })
    }
}

/// Each outcome of `word`, the end included, with the hashes of its contexts from the empty one up.
fn steps(word: &[Symbol]) -> impl Iterator<Item = ([u64; LONGEST_CONTEXT + 1], Symbol)> {
    let extend = |hash: u64, symbol: Symbol| {
        (hash.rotate_left(23) ^ (u64::from(symbol.0) + 1)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    let start = std::array::from_fn(|length| u64::MAX - length as u64);
    word.iter().copied().chain([END]).scan(start, move |contexts: &mut [u64; _], outcome| {
        let before = *contexts;
        for length in 1..contexts.len() {
            contexts[length] = extend(before[length - 1], outcome);
        }
        Some((before, outcome))
    })
}

/// The log probability of the lengths of `words`, and of their symbols if those ignore each other.
fn independent<'a>(words: impl Iterator<Item = &'a [Symbol]>, symbols: usize) -> [f64; 2] {
    let (mut lengths, mut uses) = (BTreeMap::new(), vec![0; symbols]);
    for word in words {
        *lengths.entry(word.len()).or_default() += 1;
        word.iter().for_each(|symbol| uses[symbol.index()] += 1);
    }
    let longest = lengths.last_key_value().map_or(0, |(&length, _)| length);
    [categorical(lengths.into_values(), longest + 1), categorical(uses.into_iter(), symbols)]
}

/// The log probability of a sequence with these counts, of so many kinds, under Jeffreys's prior.
pub(super) fn categorical(counts: impl Iterator<Item = u32>, kinds: usize) -> f64 {
    let (total, sum) =
        counts.fold((0, 0.0), |(total, sum), count| (total + count, sum + rising(0.5, count)));
    sum - rising(0.5 * kinds.max(1) as f64, total)
}

/// The log probability of the words that are not walks under `origin`, and of which those are.
pub(super) fn unexplained(examples: &[Example<'_>], symbols: usize, origin: Origin) -> f64 {
    let is_walk = move |example: &Example<'_>| {
        origin != Origin::Unrelated && Some(example.label) != origin.stray()
    };
    let words = |walks: bool| {
        examples.iter().filter(move |example| is_walk(example) == walks).map(|example| example.word)
    };
    // Rejected traces often resemble the walks, so a model that has seen those knows them better.
    let mut ngrams = Ngrams::new(symbols);
    ngrams.learn(words(true));
    let [full, given_lengths] = ngrams.learn(words(false));
    let [of_lengths, of_symbols] = independent(words(false), symbols);
    let evidence = full.max(of_lengths + given_lengths.max(of_symbols));
    let others = words(false).count();
    evidence
        + categorical([others, examples.len() - others].map(|count| count as u32).into_iter(), 2)
}
