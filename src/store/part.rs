//! The key `part` of a model file, which marks a shard.

use serde::{Deserialize, Serialize};

use crate::math::top_quantile;
use crate::model::detector::bags::Bags;
use crate::model::detector::density::{Density, spread};
use crate::model::detector::{Scorer, Training};
use crate::model::{Detector, Ensemble, Part, Share, Standing};
use crate::shard::Shard;

#[derive(Serialize, Deserialize)]
pub(super) struct PartFile {
    shard: Shard,
    #[serde(flatten)]
    share: ShareFile,
    data: String,
    release: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    traces: Vec<Vec<u32>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    groups: Vec<Vec<usize>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ShareFile {
    Members(usize),
    Search { search: String, hypothesis: String, evidence: f64, temperature: f64, cost: f64 },
}

impl PartFile {
    pub(super) fn of(part: &Part) -> Self {
        let Part { shard, share, data, release, traces, groups, .. } = part.clone();
        let share = match share {
            Share::Members(members) => ShareFile::Members(members),
            Share::Search(Standing { search, hypothesis, evidence, temperature, cost }) => {
                ShareFile::Search { search, hypothesis, evidence, temperature, cost }
            }
        };
        Self { shard, share, data, release, traces: super::numbers(&traces), groups }
    }

    pub(super) fn load(self, has_p_values: bool) -> Part {
        let Self { shard, share, data, release, traces, groups } = self;
        let share = match share {
            ShareFile::Members(members) => Share::Members(members),
            ShareFile::Search { search, hypothesis, evidence, temperature, cost } => {
                Share::Search(Standing { search, hypothesis, evidence, temperature, cost })
            }
        };
        let fit_detector = if has_p_values { Detector::fit } else { detector_of_version_1 };
        Part { shard, share, data, release, traces: super::words(traces), groups, fit_detector }
    }
}

/// The detector that version 1 made of its parts. It flags what scores above all but a thousandth
/// of the training traces, or has a step that is more surprising than any of theirs.
fn detector_of_version_1(ensemble: Ensemble, Training { sample, .. }: Training<'_>) -> Detector {
    const FALSE_ALARMS: f64 = 0.001;
    const FITTED_ON: usize = 1_000_000;
    let (density, bags) = (Density::smoothed(ensemble, sample), Bags::of(sample));
    let (mut scores, mut worst_step) = (Vec::new(), 0.0);
    for word in spread(sample, FITTED_ON).map(|index| sample.trace(index).symbols) {
        let step = -density.chances(word, 1.0).iter().map(|step| step.log).fold(0.0, f64::min);
        scores.push(bags.held_out(&[word])[0].bag + step);
        worst_step = step.max(worst_step);
    }
    let threshold = top_quantile(scores, FALSE_ALARMS).unwrap_or(-libm::log(FALSE_ALARMS));
    let bag_floor = (threshold - worst_step).max(0.0);
    Detector::new(density, Scorer::with_threshold(bags, bag_floor, threshold))
}
