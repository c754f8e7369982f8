//! Simple models of words, for the traces that are not walks through the machine.

use std::collections::BTreeMap;

use libm::log;

use super::prior::rising;
use super::problem::Example;
use super::walks::Origin;
use crate::Symbol;
use crate::model::ngrams::{END, Ngrams, Smoothing, steps};

/// The contexts of an outcome: those of no symbols up to four.
const CONTEXTS: usize = 5;

const SMOOTHING: Smoothing = Smoothing { constant: 2.0, per_outcome: 3.0 };

/// Predicts a symbol from the few before it.
#[derive(Clone)]
pub(super) struct Background {
    /// The probability of an outcome of which nothing is known.
    uniform: f64,
    ngrams: Ngrams,
}

impl Background {
    pub(super) fn new(symbols: usize) -> Self {
        Self { uniform: 1.0 / (symbols as f64 + 1.0), ngrams: Ngrams::new(SMOOTHING) }
    }

    /// Learns `words` one by one, and gives their log probability, each given the earlier ones:
    /// in full, and given their lengths.
    pub(super) fn learn<'a>(&mut self, words: impl Iterator<Item = &'a [Symbol]>) -> [f64; 2] {
        let (mut full, mut given_lengths) = (0.0, 0.0);
        for (contexts, outcome) in words.flat_map(steps::<CONTEXTS>) {
            let [chance, end] = [outcome, END].map(|outcome| self.chance(&contexts, outcome));
            full += log(chance);
            given_lengths += if outcome == END { 0.0 } else { log(chance / (1.0 - end)) };
            contexts.into_iter().for_each(|context| self.ngrams.add(context, outcome, 1.0));
        }
        [full, given_lengths]
    }

    /// The log probability of `word`.
    pub(super) fn of_word(&self, word: &[Symbol]) -> f64 {
        steps::<CONTEXTS>(word)
            .map(|(contexts, outcome)| log(self.chance(&contexts, outcome)))
            .sum()
    }

    fn chance(&self, contexts: &[u64], outcome: Symbol) -> f64 {
        self.ngrams.probability(contexts, outcome, self.uniform, 0.0)
    }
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
    let mut ngrams = Background::new(symbols);
    ngrams.learn(words(true));
    let [full, given_lengths] = ngrams.learn(words(false));
    let [of_lengths, of_symbols] = independent(words(false), symbols);
    let evidence = full.max(of_lengths + given_lengths.max(of_symbols));
    let others = words(false).count();
    evidence
        + categorical([others, examples.len() - others].map(|count| count as u32).into_iter(), 2)
}
