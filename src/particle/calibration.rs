//! Calibrates the probabilities of a mixture's classes.
//!
//! A mixture takes fields and tokens to be independent, so it overstates its evidence. With `d` the
//! nats by which a class's likelihood falls short of the best one's, the calibrated probability is
//!
//! ```text
//! P(class) ∝ share(class) (1 + trust d / TAIL)^-TAIL
//! ```
//!
//! For a small `d` that is the likelihood to the power `trust`. For a large one it falls more
//! slowly, so that a few long records that were misjudged do not spoil the rest. `trust` is
//! estimated from the labelled records, each predicted before it is learned.

use serde::{Deserialize, Serialize};

use crate::math::log_sum;

/// Smaller values doubt overwhelming evidence more, and need more trust for the ordinary kind.
const TAIL: f64 = 4.0;

/// The values of `trust` that are compared: 2, and then each a factor of √2 below the last.
const TRUSTS: usize = 24;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Calibration {
    /// For each trust, the log loss of the latest labels.
    losses: [f64; TRUSTS],
}

impl Calibration {
    /// The weight of a label falls by a factor of e over this number of later labels, since the
    /// mixture changes as it learns.
    pub(super) const MEMORY: usize = 1000;

    /// Notes that a record with the log probabilities `classes` had the label `class`. `counts` are
    /// those of the labels so far.
    pub(super) fn add(&mut self, classes: &[f64], counts: &[u64], class: usize) {
        let shortfalls = shortfalls(classes, counts);
        // A rare label counts as much as a common one, once it has enough records to be predicted.
        let (count, total) = (counts[class].max(1) as f64, counts.iter().sum::<u64>() as f64);
        let weight = (total / (counts.len() as f64 * count)).min(count);
        for (place, loss) in self.losses.iter_mut().enumerate() {
            let trust = trust(place as f64);
            let scores: Vec<f64> = shortfalls.iter().map(|&d| score(trust, d)).collect();
            let surprise = log_sum(scores.iter().copied()) - scores[class];
            *loss = *loss * (1.0 - 1.0 / Self::MEMORY as f64) + weight * surprise;
        }
    }

    /// Calibrates the log probabilities `classes`, with the posterior mean of the log of `trust`.
    pub(super) fn apply(&self, classes: &mut [f64], counts: &[u64]) {
        let evidence = log_sum(self.losses.iter().map(|loss| -loss));
        let posterior = self.losses.iter().map(|loss| libm::exp(-loss - evidence));
        let trust = trust(posterior.enumerate().map(|(place, p)| place as f64 * p).sum());
        for (class, shortfall) in shortfalls(classes, counts).into_iter().enumerate() {
            classes[class] = score(trust, shortfall) + log_count(counts[class]);
        }
        let total = log_sum(classes.iter().copied());
        classes.iter_mut().for_each(|class| *class -= total);
    }

    /// Whether one from a file is safe to use.
    pub(super) fn is_sound(&self) -> bool {
        self.losses.iter().all(|loss| loss.abs() < 1e30)
    }
}

fn trust(place: f64) -> f64 {
    libm::exp2(1.0 - place / 2.0)
}

fn score(trust: f64, shortfall: f64) -> f64 {
    -TAIL * libm::log1p(trust * shortfall / TAIL)
}

fn log_count(count: u64) -> f64 {
    libm::log(count.max(1) as f64)
}

fn shortfalls(classes: &[f64], counts: &[u64]) -> Vec<f64> {
    let likelihoods = classes.iter().zip(counts).map(|(class, &count)| class - log_count(count));
    let best = likelihoods.clone().fold(f64::NEG_INFINITY, f64::max);
    // A class that the mixture rules out must still have a finite loss.
    likelihoods.map(|likelihood| (best - likelihood).min(1e12)).collect()
}
