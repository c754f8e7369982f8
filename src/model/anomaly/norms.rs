//! The anomaly score, and what it takes from the held-out training traces.
//!
//! For a trace of `n` steps with the mean surprise `m`, and `damp(x) = 2 asinh(x / 2)`,
//!
//! ```text
//! overall = damp((m - mean) / sqrt(between + within / n))
//! local   = highest surprise + damp(what the rest of the worst stretch adds)
//! bag     = min(0.07 / share of traces with so rare a bag, 2 surprise of the bag)
//! score   = overall + max(0, local - usual_local) + bag + damp(max(0, rarity - usual_rarity))
//! ```
//!
//! `overall` finds a trace that is a little odd everywhere, and `local` one that is very odd in one
//! place. Long normal traces often have such a place, so `local` counts only beyond what is usual.
//! Likewise `bag` counts only where rare bags are rare. The `rarity` of its symbols finds a fault
//! that training had once or twice, and whose steps the members have thus learned by heart. Sums are damped because a normal trace that
//! the model has lost track of adds up surprises without bound.

use serde::{Deserialize, Serialize};

use super::bags::Oddity;
use super::profile::Profile;
use super::ranks::Ranks;
use crate::model::density::Chance;

/// The allowance of a stretch is so many standard deviations above the mean surprise of a step.
const DEVIATIONS: f64 = 2.0;

/// It is at least this: a step that comes one time in ten is not where a trace goes wrong.
const LEAST_ALLOWANCE: f64 = std::f64::consts::LN_10;

/// The share of held-out traces whose `local` part, or `rarity`, is usual. From 0.9 to 0.98 rank alike.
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
pub(super) struct Case {
    pub(super) chances: Vec<Chance>,
    pub(super) oddity: Oddity,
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
    usual_rarity: f64,
    /// Of the surprises of the bags, and of the scores.
    bags: Ranks,
    pub(super) ranks: Ranks,
}

impl Norms {
    /// The norms of `traces`, each of which is a position in `distinct`, and the scores of
    /// those.
    pub(super) fn fit(distinct: &[Case], traces: &[usize]) -> (Self, Vec<f64>) {
        let [mixed, of_members] =
            [|one: &Chance| one.log, |one: &Chance| one.of_members].map(|log| {
                let moments = distinct.iter().map(|case| Moments::of(case.chances.iter().map(log)));
                let moments: Vec<_> = moments.collect();
                traces.iter().map(|&at| moments[at]).collect::<Vec<_>>()
            });
        let ([mean, within, between], allowance) = (variances(&mixed), allowance(&of_members));

        let profile = |case: &Case| Profile::new(allowance).after(case.chances.iter().copied());
        let profiles: Vec<_> = distinct.iter().map(profile).collect();
        let cases = || traces.iter().map(|&at| (&profiles[at], distinct[at].oddity));
        let norms = Self {
            mean,
            within,
            between,
            allowance,
            usual_local: usual(cases().map(|(profile, _)| local(profile)).collect()),
            usual_rarity: usual(cases().map(|(_, oddity)| oddity.rarity).collect()),
            bags: Ranks::new(cases().map(|(_, oddity)| oddity.bag).collect()),
            ranks: Ranks::default(),
        };
        let score = |(profile, case): (&Profile, &Case)| norms.score(profile, case.oddity);
        let scores: Vec<_> = profiles.iter().zip(distinct).map(score).collect();
        (Self { ranks: Ranks::new(traces.iter().map(|&at| scores[at]).collect()), ..norms }, scores)
    }

    pub(super) fn score(&self, profile: &Profile, Oddity { bag, rarity }: Oddity) -> f64 {
        damp(self.deviations(profile.steps, profile.surprise))
            + (local(profile) - self.usual_local).max(0.0)
            + (BAG_SHARE / self.bags.p_value(bag)).min(BAG_LIMIT * bag)
            + damp((rarity - self.usual_rarity).max(0.0))
    }

    /// How many standard deviations above the mean so many `steps` with this total `surprise` are.
    pub(super) fn deviations(&self, steps: usize, surprise: f64) -> f64 {
        let steps = steps as f64;
        (surprise / steps - self.mean) / (self.between + self.within / steps).sqrt()
    }

    /// Whether norms from a file are safe to use.
    pub(super) fn is_sound(&self) -> bool {
        [self.mean, self.allowance, self.usual_local, self.usual_rarity]
            .iter()
            .all(|number| number.abs() < 1e12)
            && (LEAST_VARIANCE..1e12).contains(&self.within)
            && (0.0..1e12).contains(&self.between)
            && self.bags.is_sound()
            && self.ranks.is_sound()
    }
}

/// The mean, and the variances within and between `traces`: a one-way analysis of variance with
/// random effects, by the method of moments.
fn variances(traces: &[Moments]) -> [f64; 3] {
    let count = (traces.len() as f64).max(1.0);
    let mean = sum(traces, |one| one.mean) / count;
    let within = sum(traces, |one| one.squares) / (sum(traces, |one| one.steps) - count).max(1.0);
    let within = within.max(LEAST_VARIANCE);
    let between = sum(traces, |one| square(one.mean - mean) - within / one.steps) / count;
    [mean, within, between.max(0.0)]
}

fn allowance(traces: &[Moments]) -> f64 {
    let steps = sum(traces, |one| one.steps).max(1.0);
    let mean = sum(traces, |one| one.steps * one.mean) / steps;
    let variance = sum(traces, |one| one.squares + one.steps * square(one.mean - mean)) / steps;
    (mean + DEVIATIONS * variance.sqrt()).max(LEAST_ALLOWANCE)
}

fn sum(traces: &[Moments], term: impl Fn(&Moments) -> f64) -> f64 {
    traces.iter().map(term).sum()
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
#[derive(Clone, Copy)]
struct Moments {
    steps: f64,
    mean: f64,
    squares: f64,
}

impl Moments {
    fn of(logs: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let steps = logs.len() as f64;
        let mean = -logs.clone().sum::<f64>() / steps;
        Self { steps, mean, squares: logs.map(|log| square(-log - mean)).sum() }
    }
}

fn square(number: f64) -> f64 {
    number * number
}
