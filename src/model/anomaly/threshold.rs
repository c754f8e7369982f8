//! The score and flag of a model without held-out scores: one of format version 1, or of FlexFringe.

use serde::{Deserialize, Serialize};

use super::profile::Profile;

/// The share of training traces that may score above the threshold.
const FALSE_ALARMS: f64 = 0.001;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Threshold {
    pub(super) threshold: f64,
    /// The least that any bag adds to a score.
    bag_floor: f64,
}

impl Default for Threshold {
    fn default() -> Self {
        Self { threshold: -libm::log(FALSE_ALARMS), bag_floor: 0.0 }
    }
}

impl Threshold {
    /// The threshold for training traces with these surprises of their least expected step and of
    /// their bag.
    pub(super) fn fit(surprises: &[[f64; 2]]) -> Self {
        let scores = surprises.iter().map(|[step, bag]| bag + step).collect();
        let Some(threshold) = top_thousandth(scores) else { return Self::default() };
        // However usual its bag, a trace is anomalous if a step is more surprising than any in training.
        let worst_step = surprises.iter().map(|[step, _]| *step).fold(0.0, f64::max);
        Self { threshold, bag_floor: (threshold - worst_step).max(0.0) }
    }

    pub(super) fn score(self, profile: &Profile, bag: f64) -> f64 {
        bag.max(self.bag_floor) + profile.peak.1
    }

    pub(super) fn is_sound(self) -> bool {
        (0.0..1e9).contains(&self.bag_floor)
    }
}

/// The score that only the share [`FALSE_ALARMS`] of `scores` exceed, if there are any.
pub(crate) fn top_thousandth(mut scores: Vec<f64>) -> Option<f64> {
    let rank = (scores.len() as f64 * FALSE_ALARMS) as usize;
    (rank < scores.len()).then(|| *scores.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1)
}
