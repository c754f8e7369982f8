//! The held-out scores of the training traces.
//!
//! A model has learned the steps of its training traces, so it finds none of them anomalous. When
//! it is asked to score them, it gives the scores that they had when they were held out.

use rustc_hash::FxHashMap;

use crate::Symbol;
use crate::math::hash_word;

/// The most different traces whose scores are kept, the highest first, so that a model does not grow
/// with its data. Any other is scored with only its counts taken out.
const KEPT: usize = 10_000;

/// Numbers are rounded down to this many parts of 1, which halves their size in a file.
const RESOLUTION: f64 = 1e6;

/// The score of a training trace when it was held out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TrainingScore {
    /// The [hash](hash_word) of the trace.
    pub(crate) hash: u64,
    pub(crate) anomaly_score: f64,
    pub(crate) log_probability: f64,
    pub(crate) most_surprising: usize,
}

impl TrainingScore {
    pub(super) fn new(
        word: &[Symbol],
        anomaly_score: f64,
        log_probability: f64,
        most_surprising: usize,
    ) -> Self {
        let [anomaly_score, log_probability] = [anomaly_score, log_probability]
            .map(|number| (number * RESOLUTION).floor() / RESOLUTION);
        Self { hash: hash_word(word), anomaly_score, log_probability, most_surprising }
    }

    /// The highest of `all` scores, one for each different trace, sorted by hash.
    pub(super) fn highest(all: impl Iterator<Item = Self>) -> Vec<Self> {
        let mut kept = Vec::from_iter(
            FxHashMap::from_iter(all.map(|score| (score.hash, score))).into_values(),
        );
        kept.sort_unstable_by(|a, b| {
            b.anomaly_score.total_cmp(&a.anomaly_score).then(a.hash.cmp(&b.hash))
        });
        kept.truncate(KEPT);
        kept.sort_unstable_by_key(|score| score.hash);
        kept
    }
}
