//! The anomaly score, and what it takes from the held-out training traces.
//!
//! For a trace of `n` steps with the mean surprise `m`, and `damp(x) = 2 asinh(x / 2)`,
//!
//! ```text
//! overall = damp((m - mean) / sqrt(between + within / n))
//! local   = highest surprise + damp(what the rest of the worst stretch adds)
//! bag     = min(0.07 / share of traces with so rare a bag, 2 surprise of the bag)
//! score   = overall + max(0, local - usual_local) + bag
//! ```
//!
//! `overall` finds a trace that is a little odd everywhere, and `local` one that is very odd in one
//! place. Long normal traces often have such a place, so `local` counts only beyond what is usual.
//! Likewise `bag` counts only where rare bags are rare. Sums are damped because a normal trace that
//! the model has lost track of adds up surprises without bound.

use serde::{Deserialize, Serialize};

use super::profile::Profile;
use super::ranks::Ranks;

/// The allowance of a stretch is so many standard deviations above the mean surprise of a step.
const DEVIATIONS: f64 = 2.0;

/// It is at least this: a step that comes one time in ten is not where a trace goes wrong.
const LEAST_ALLOWANCE: f64 = std::f64::consts::LN_10;

/// The share of held-out traces whose `local` part is usual. From 0.9 to 0.98 rank alike.
const USUAL_SHARE: f64 = 0.95;

/// A bag adds 1 to the score if this share of the traces have one as rare. More finds dropped and
/// added events sooner, and swapped ones later.
const BAG_SHARE: f64 = 0.07;

/// It adds at most so many times its surprise, which is about what a step that was never seen does.
const BAG_LIMIT: f64 = 2.0;

/// The least variance of a step's surprise. In a log that never varies, any change would otherwise
/// count as infinitely many deviations.
const LEAST_VARIANCE: f64 = 0.25;

/// A training trace, as the model sees it without the trace's own counts.
pub(super) struct HeldOut {
    /// The log probability of each step.
    pub(super) logs: Vec<f64>,
    /// The surprise of its bag.
    pub(super) bag: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Norms {
    /// The mean over the traces of their mean surprise.
    pub(super) mean: f64,
    /// The variance of a step's surprise within a trace, and that of the traces' true means.
    within: f64,
    between: f64,
    pub(super) allowance: f64,
    usual_local: f64,
    /// Of the surprises of the bags, and of the scores.
    bags: Ranks,
    pub(super) ranks: Ranks,
}

impl Norms {
    /// The norms of `traces`, each of which is a position in `distinct`, and their scores.
    pub(super) fn fit(distinct: &[HeldOut], traces: &[usize]) -> (Self, Vec<f64>) {
        let moments: Vec<_> = distinct.iter().map(|trace| Moments::of(&trace.logs)).collect();
        let sum = |term: &dyn Fn(&Moments) -> f64| -> f64 {
            traces.iter().map(|&trace| term(&moments[trace])).sum()
        };
        let (count, steps) = ((traces.len() as f64).max(1.0), sum(&|one| one.steps).max(1.0));

        // A one-way analysis of variance with random effects, by the method of moments.
        let mean = sum(&|one| one.mean) / count;
        let within = (sum(&|one| one.squares) / (steps - count).max(1.0)).max(LEAST_VARIANCE);
        let between = sum(&|one| square(one.mean - mean) - within / one.steps).max(0.0) / count;

        let of_step = sum(&|one| one.steps * one.mean) / steps;
        let variance = sum(&|one| one.squares + one.steps * square(one.mean - of_step)) / steps;
        let allowance = (of_step + DEVIATIONS * variance.sqrt()).max(LEAST_ALLOWANCE);

        let profile = |trace: &HeldOut| Profile::new(allowance).after(trace.logs.iter().copied());
        let profiles: Vec<_> = distinct.iter().map(profile).collect();
        let usual_local = usual(traces.iter().map(|&at| local(&profiles[at])).collect());
        let bags = Ranks::new(traces.iter().map(|&at| distinct[at].bag).collect());

        let ranks = Ranks::default();
        let norms = Self { mean, within, between, allowance, usual_local, bags, ranks };
        let scores: Vec<_> =
            traces.iter().map(|&at| norms.score(&profiles[at], distinct[at].bag)).collect();
        (Self { ranks: Ranks::new(scores.clone()), ..norms }, scores)
    }

    pub(super) fn score(&self, profile: &Profile, bag: f64) -> f64 {
        damp(self.deviations(profile.steps, profile.surprise))
            + (local(profile) - self.usual_local).max(0.0)
            + (BAG_SHARE / self.bags.p_value(bag)).min(BAG_LIMIT * bag)
    }

    /// How many standard deviations above the mean so many `steps` with this total `surprise` are.
    pub(super) fn deviations(&self, steps: usize, surprise: f64) -> f64 {
        let steps = steps as f64;
        (surprise / steps - self.mean) / (self.between + self.within / steps).sqrt()
    }

    /// Whether norms from a file are safe to use.
    pub(super) fn is_sound(&self) -> bool {
        [self.mean, self.allowance, self.usual_local].iter().all(|number| number.abs() < 1e12)
            && (LEAST_VARIANCE..1e12).contains(&self.within)
            && (0.0..1e12).contains(&self.between)
            && self.bags.is_sound()
            && self.ranks.is_sound()
    }
}

fn local(profile: &Profile) -> f64 {
    let (_, highest) = profile.peak;
    highest + damp(profile.worst.excess + profile.allowance - highest)
}

/// About `number` while that is small, and twice its logarithm once it is large.
fn damp(number: f64) -> f64 {
    2.0 * libm::asinh(number / 2.0)
}

/// The value that the share [`USUAL_SHARE`] of `values` do not exceed.
pub(super) fn usual(mut values: Vec<f64>) -> f64 {
    let rank = (values.len() as f64 * USUAL_SHARE) as usize;
    if values.is_empty() { 0.0 } else { *values.select_nth_unstable_by(rank, f64::total_cmp).1 }
}

/// The number of a trace's steps, their mean surprise, and the sum of the squared deviations.
struct Moments {
    steps: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    fn of(logs: &[f64]) -> Self {
        let steps = logs.len() as f64;
        let mean = -logs.iter().sum::<f64>() / steps;
        Self { steps, mean, squares: logs.iter().map(|log| square(-log - mean)).sum() }
    }
}

fn square(number: f64) -> f64 {
    number * number
}
