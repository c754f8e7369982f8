//! Ranks the latest anomaly scores of a stream, and raises the alarm for drift.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::math::top_quantile;
use crate::model::flag::{Flag, Ranks};

/// Scores are not ranked before there are this many records to go by.
const FEWEST: u64 = 32;

/// Added to each ranked score, in nats. The surprise of a new token creeps up as counts grow, so
/// where new tokens are usual, each would otherwise score just above all before it.
const MARGIN: f64 = 0.1;

/// The anomaly scores of the latest records, each taken before the record was learned.
#[derive(Clone, Debug, Default)]
pub(crate) struct Scores {
    /// The records since the start, or since the last change of source.
    pub(crate) seen: u64,
    pub(crate) latest: VecDeque<f64>,
    pub(crate) flag: Flag,
    /// Their mean, with the highest [`CLIPPED`](Self::CLIPPED) of them lowered to the next.
    pub(crate) mean: Option<f64>,
}

impl Scores {
    pub(super) const KEPT: usize = 4096;

    /// The most records between two rankings of the scores.
    const PERIOD: u64 = 32;

    /// The share of scores that are outliers, and would distort the mean.
    const CLIPPED: f64 = 0.001;

    pub(super) fn add(&mut self, score: f64) {
        self.seen = self.seen.wrapping_add(1);
        self.latest.push_back(score);
        // The first half of the scores came from a model that knew much less.
        if self.latest.len() > Self::KEPT.min(self.seen.div_ceil(2) as usize) {
            self.latest.pop_front();
        }
        // A young model's scores change quickly.
        let period = (self.seen / 128).clamp(1, Self::PERIOD);
        if self.seen >= FEWEST
            && self.seen.is_multiple_of(period)
            && let Some(top) = top_quantile(self.latest.clone().into(), Self::CLIPPED)
        {
            self.rank();
            self.mean = crate::metrics::mean(self.latest.iter().map(|score| score.min(top)));
        }
    }

    /// Flags by the ranks of the latest scores from now on.
    pub(super) fn rank(&mut self) {
        self.flag =
            Flag::Ranked(Ranks::new(self.latest.iter().map(|score| score + MARGIN).collect()));
    }
}

/// A Page-Hinkley test for a lasting rise of a loss, in standard deviations of that loss.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Alarm {
    count: f64,
    mean: f64,
    variance: f64,
    excess: f64,
}

impl Alarm {
    /// The usual loss is a moving average over about this many records.
    const MEMORY: f64 = 300.0;
    const WARM_UP: f64 = 50.0;
    /// A rise that is smaller than this is ignored.
    const SLACK: f64 = 0.25;
    /// One record counts as no more than this, so that outliers are not taken for drift.
    const CLIP: f64 = 3.0;
    const LIMIT: f64 = 40.0;
    /// The least standard deviation, in nats. If a loss has never varied, any change would
    /// otherwise look huge.
    const LEAST_DEVIATION: f64 = 0.02;

    /// Takes in a loss, and says whether the alarm rings.
    pub(super) fn add(&mut self, loss: f64) -> bool {
        let mut offset = loss - self.mean;
        if self.count >= Self::WARM_UP {
            let deviation = self.variance.sqrt().max(Self::LEAST_DEVIATION);
            let rise = (offset / deviation).clamp(-Self::CLIP, Self::CLIP);
            self.excess = (self.excess + rise - Self::SLACK).max(0.0);
            offset = offset.max(-10.0 * deviation).min(10.0 * deviation);
        }
        // A suspected change must not shift the mean before the test has decided on it.
        if self.excess < Self::LIMIT / 2.0 {
            self.count += 1.0;
            // Early losses, of a model that knew little, are forgotten faster.
            let rate = 1.0 / (1.0 + (self.count - 1.0) / 4.0).min(Self::MEMORY);
            self.mean += rate * offset;
            self.variance = (1.0 - rate) * (self.variance + rate * offset * offset);
        }
        self.excess > Self::LIMIT
    }
}
