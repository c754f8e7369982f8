//! What a blend has added up over the events of a growing trace, so that each takes constant time.

use rustc_hash::FxHashMap;

use super::blend::{Blend, Expert, Partial};
use super::chains::Chains;
use super::linear::{Feature, Features, Linear};
use crate::Symbol;
use crate::math::{Product, WordHash};
use crate::model::ngrams::END;

/// No feature spans this many events.
const REACH: usize = 16;

/// It leaves out the end of the trace.
#[derive(Clone, Debug, Default)]
pub(super) struct Sums {
    length: usize,
    hash: WordHash,
    unknown: usize,
    /// For each expert. Only the part that suits its kind is used.
    experts: Vec<(Vec<Product>, FxHashMap<Feature, u32>, Vector)>,
}

/// The score of each label under a linear expert, before it is divided by the root of `squares`.
#[derive(Clone, Debug)]
struct Vector {
    scores: Vec<f64>,
    squares: f64,
}

impl Vector {
    /// Adds an occurrence of a `feature` that has had `count` before.
    fn add(&mut self, linear: &Linear, feature: Feature, count: u32) {
        let (entry, labels) = (linear.vocabulary.entry(feature), self.scores.len());
        let [old, new] = [count, count + 1].map(|it| f64::from(linear.vocabulary.value(entry, it)));
        self.squares += new * new - old * old;
        let weights = entry.map_or(&[][..], |(row, _)| &linear.weights[row as usize * labels..]);
        for (score, &weight) in self.scores.iter_mut().zip(weights) {
            *score += (new - old) * f64::from(weight);
        }
    }
}

impl Sums {
    pub(super) fn new(blend: &Blend) -> Self {
        let labels = blend.biases.len();
        let vector = Vector { scores: vec![0.0; labels], squares: 0.0 };
        let blank = (vec![Product::ONE; labels], FxHashMap::default(), vector);
        Self { experts: vec![blank; blend.experts.len()], ..Self::default() }
    }

    /// Takes in the events of `word` that are new. The alphabet has this number of `symbols`.
    pub(super) fn catch_up(&mut self, blend: &Blend, word: &[Symbol], symbols: usize) {
        for (place, &symbol) in word.iter().enumerate().skip(self.length) {
            (self.length, self.hash) = (place + 1, self.hash.with(symbol));
            self.unknown += usize::from(symbol.index() >= symbols);
            let last = word[..place].last().copied().unwrap_or(END);
            for ((_, expert), sums) in blend.experts.iter().zip(&mut self.experts) {
                let (products, counts, vector) = sums;
                match expert {
                    Expert::Chains(chains) => chains.step(products, [last, symbol]),
                    Expert::Linear(linear) if is_summed(linear) => {
                        newest(linear, &word[..=place], false, |feature| {
                            let count = counts.entry(feature).or_default();
                            vector.add(linear, feature, *count);
                            *count += 1;
                        });
                    }
                    Expert::Linear(_) => {}
                }
            }
        }
    }

    /// As [`Blend::partial`], for the `word` that it has caught up with.
    pub(super) fn partial(&self, blend: &Blend, word: &[Symbol]) -> Partial {
        let experts = blend.experts.iter().zip(&self.experts);
        let scores = experts.map(|((_, expert), (products, _, vector))| match expert {
            Expert::Chains(chains) => {
                let mut products = products.clone();
                chains.step(&mut products, [word.last().copied().unwrap_or(END), END]);
                Chains::scores_of(&products, self.length)
            }
            Expert::Linear(linear) if is_summed(linear) => {
                let mut vector = vector.clone();
                newest(linear, word, true, |feature| vector.add(linear, feature, 0));
                let score = |(sum, &first)| f64::from(first) + sum / vector.squares.sqrt();
                vector.scores.iter().zip(&linear.intercepts).map(score).collect()
            }
            Expert::Linear(linear) => linear.scores(word),
        });
        let unknown = self.unknown as f64 / self.length as f64;
        Partial { logits: blend.logits(scores), hash: self.hash.get(), unknown }
    }
}

/// Calls `visit` with the features that the last event of `word` completes, or else its end.
fn newest(linear: &Linear, word: &[Symbol], of_end: bool, mut visit: impl FnMut(Feature)) {
    let tail = &word[word.len().saturating_sub(REACH)..];
    linear.vocabulary.listing.features.for_each_at(tail, |place, feature| {
        if place + usize::from(!of_end) == tail.len() {
            visit(feature);
        }
    });
}

/// Positions are counted from the end too, so each event changes them all. They are few however long the
/// trace is.
fn is_summed(linear: &Linear) -> bool {
    linear.vocabulary.listing.features != Features::Positions
}
