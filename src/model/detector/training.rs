//! The held-out scores of the training traces.
//!
//! A model has learned the steps of its training traces, so it finds none of them anomalous. When
//! it is asked to score them, it gives the scores that they had when they were held out.

use rustc_hash::FxHashMap;

use super::score::{Detector, Score};
use crate::math::hash_word;
use crate::{Sample, Symbol};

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

impl Detector {
    /// The same detector, which gives held-out scores from now on if `sample` holds training traces.
    pub(crate) fn for_sample(&self, sample: &Sample) -> Self {
        let is_known =
            || self.fingerprint.as_ref().is_some_and(|known| known.overlap(sample).is_some());
        Self {
            holds_out: self.holds_out || !self.training.is_empty() && is_known(),
            ..self.clone()
        }
    }

    /// The held-out score of `word`, if it is taken to be a training trace and that score was kept.
    pub(super) fn training_score(&self, word: &[Symbol]) -> Option<Score> {
        let (ranks, hash) = (self.scorer.flag.ranks().filter(|_| self.holds_out)?, hash_word(word));
        let place = self.training.binary_search_by_key(&hash, |score| score.hash).ok()?;
        let TrainingScore { anomaly_score, log_probability, most_surprising, .. } =
            self.training[place];
        let p_value = ranks.p_value_among_others(anomaly_score);
        Some(Score {
            log_probability,
            anomaly_score,
            p_value: Some(p_value),
            anomalous: p_value <= self.false_alarms,
            most_surprising: most_surprising.min(word.len()),
        })
    }

    /// The positions of the traces of the training `sample` that are flagged and stand far out, the
    /// worst first.
    pub(crate) fn suspects(&self, sample: &Sample) -> Vec<usize> {
        if self.training.iter().all(|score| score.anomaly_score <= self.outlying) {
            return Vec::new();
        }
        let detector = Self { holds_out: true, ..self.clone() };
        let scores = self.ensemble().map_words(sample, |word| {
            let score = detector.training_score(word).filter(|score| score.anomalous)?;
            Some(score.anomaly_score).filter(|&score| score > self.outlying)
        });
        let count = scores.iter().flatten().count();
        super::most_anomalous(
            scores.into_iter().map(|score| score.unwrap_or(f64::NEG_INFINITY)),
            count,
        )
    }
}
