//! Simple models of words, for the traces that are not walks through the machine.
//!
//! With them, each hypothesis gives a probability to all words and labels, so that hypotheses can
//! be compared with each other and with no machine at all.

use std::collections::BTreeMap;

use libm::log;

use crate::learn::merged::examples::{Example, Hypothesis, votes_by_label};
use crate::learn::merged::tuning::{self, BACKGROUND_CONTEXTS};
use crate::math::{Product, ln_rising};
use crate::model::ngrams::{END, Ngrams, Smoothing, steps};
use crate::{Sample, Symbol};

const SMOOTHING: Smoothing = Smoothing {
    constant: tuning::BACKGROUND_BACKOFF,
    per_outcome: tuning::BACKGROUND_BACKOFF_PER_OUTCOME,
};

/// The evidence of some examples without any machine.
#[derive(Clone, Copy)]
pub(crate) struct Null {
    pub(crate) ln_words: f64,
    pub(crate) ln_labels: f64,
}

impl Null {
    pub(crate) fn new(sample: &Sample, examples: &[Example<'_>]) -> Self {
        let ln_words = match sample.labels().len() {
            // There is only one hypothesis, and nothing to compare.
            ..2 => 0.0,
            _ => ln_unexplained(examples, sample.alphabet().len(), Hypothesis::LabelsOnly),
        };
        Self { ln_words, ln_labels: ln_labels(sample, examples) }
    }
}

/// The log probability of the labels of `examples` if they have nothing to do with the words.
pub(crate) fn ln_labels(sample: &Sample, examples: &[Example<'_>]) -> f64 {
    let votes = votes_by_label(sample, examples);
    ln_categorical(votes.iter().copied(), votes.len())
}

/// Predicts a symbol from the few before it.
#[derive(Clone)]
pub(crate) struct Background {
    /// The probability of an outcome of which nothing is known.
    uniform: f64,
    ngrams: Ngrams<u64>,
}

impl Background {
    pub(crate) fn new(symbols: usize) -> Self {
        Self { uniform: 1.0 / (symbols as f64 + 1.0), ngrams: Ngrams::new(SMOOTHING) }
    }

    /// Learns `words` one by one, and gives their log probability, each given the earlier ones:
    /// in full, and given their lengths.
    pub(crate) fn learn<'a>(&mut self, words: impl Iterator<Item = &'a [Symbol]>) -> [f64; 2] {
        let (mut full, mut given_lengths) = (Product::ONE, Product::ONE);
        for (contexts, outcome) in words.flat_map(steps::<BACKGROUND_CONTEXTS>) {
            let [chance, end] = self.ngrams.learn(&contexts, outcome, self.uniform);
            full.times(chance);
            given_lengths.times(if outcome == END { 1.0 } else { chance / (1.0 - end) });
        }
        [full.log(), given_lengths.log()]
    }

    /// The log probability of `word`.
    pub(crate) fn ln_word(&self, word: &[Symbol]) -> f64 {
        steps::<BACKGROUND_CONTEXTS>(word)
            .map(|(contexts, outcome)| {
                log(self.ngrams.probability(&contexts, outcome, self.uniform))
            })
            .sum()
    }
}

/// The log probability of the lengths of `words`, and of their symbols if those ignore each other.
fn ln_independent<'a>(words: impl Iterator<Item = &'a [Symbol]>, symbols: usize) -> [f64; 2] {
    let (mut lengths, mut uses) = (BTreeMap::new(), vec![0; symbols]);
    for word in words {
        *lengths.entry(word.len()).or_default() += 1;
        word.iter().for_each(|symbol| uses[symbol.index()] += 1);
    }
    let longest = lengths.last_key_value().map_or(0, |(&length, _)| length);
    [ln_categorical(lengths.into_values(), longest + 1), ln_categorical(uses.into_iter(), symbols)]
}

/// The log probability of a sequence with these `counts` over `kinds` categories, under Jeffreys's
/// prior.
fn ln_categorical(counts: impl Iterator<Item = u32>, kinds: usize) -> f64 {
    let (total, sum) =
        counts.fold((0, 0.0), |(total, sum), count| (total + count, sum + ln_rising(0.5, count)));
    sum - ln_rising(0.5 * kinds.max(1) as f64, total)
}

/// The log probability of the words that are not walks under `hypothesis`, and of which those are.
pub(crate) fn ln_unexplained(
    examples: &[Example<'_>],
    symbols: usize,
    hypothesis: Hypothesis,
) -> f64 {
    let is_walk = move |example: &Example<'_>| {
        hypothesis != Hypothesis::LabelsOnly && Some(example.label) != hypothesis.rejected()
    };
    let words = |walks: bool| {
        examples.iter().filter(move |example| is_walk(example) == walks).map(|example| example.word)
    };
    // Rejected traces often resemble the walks, so a model that has seen those knows them better.
    let mut ngrams = Background::new(symbols);
    ngrams.learn(words(true));
    let [full, given_lengths] = ngrams.learn(words(false));
    let [ln_lengths, ln_symbols] = ln_independent(words(false), symbols);
    let evidence = full.max(ln_lengths + given_lengths.max(ln_symbols));
    let others = words(false).count();
    evidence
        + ln_categorical([others, examples.len() - others].map(|count| count as u32).into_iter(), 2)
}
