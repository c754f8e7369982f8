//! Finds a trace that is a little odd everywhere. For `n` steps with the mean surprise `m`,
//!
//! ```text
//! damp((m - mean) / sqrt(between + within / n))
//! ```

use super::{Case, Measures, Term, damp};
use crate::model::detector::profile::Moments;
use crate::model::words::percent;

/// The least variance of a step's surprise. In a log that never varies, any change would otherwise
/// count as infinitely many deviations.
pub(crate) const LEAST_VARIANCE: f64 = 0.25;

/// A reason calls a trace odd throughout if, its worst stretch aside, it has at least
/// `THROUGHOUT_STEPS` steps, which are `THROUGHOUT_DEVIATIONS` more surprising than usual.
const THROUGHOUT_STEPS: usize = 20;
const THROUGHOUT_DEVIATIONS: f64 = 2.0;

#[derive(Debug)]
pub(crate) struct Overall {
    /// The mean over the traces of their mean surprise.
    pub(crate) mean: f64,
    /// The variance of a step's surprise within a trace.
    pub(crate) within: f64,
    /// The variance of the traces' true means.
    pub(crate) between: f64,
}

impl Overall {
    /// A one-way analysis of variance with random effects, by the method of moments.
    pub(super) fn fit(cases: &[&Case<'_>]) -> Self {
        let moments = |case: &&Case<'_>| Moments::of(case.chances.iter().map(|chance| chance.log));
        let traces: Vec<_> = cases.iter().map(moments).collect();
        let sum = |term: &dyn Fn(&Moments) -> f64| traces.iter().map(term).sum::<f64>();
        let count = (traces.len() as f64).max(1.0);
        let mean = sum(&|one| one.mean) / count;
        let within = sum(&|one| one.squares) / (sum(&|one| one.steps) - count).max(1.0);
        let within = within.max(LEAST_VARIANCE);
        let between = sum(&|one| (one.mean - mean).powi(2) - within / one.steps) / count;
        Self { mean, within, between: between.max(0.0) }
    }

    /// How many standard deviations above the mean a total `surprise` of these `steps` is.
    fn deviations(&self, steps: usize, surprise: f64) -> f64 {
        let steps = steps as f64;
        (surprise / steps - self.mean) / (self.between + self.within / steps).sqrt()
    }
}

impl Term for Overall {
    fn value(&self, Measures { profile, .. }: &Measures) -> f64 {
        damp(self.deviations(profile.steps, profile.surprise))
    }

    fn cause(&self, Measures { profile, .. }: &Measures) -> Option<String> {
        let (steps, surprise) = profile.rest();
        let is_odd =
            steps >= THROUGHOUT_STEPS && self.deviations(steps, surprise) >= THROUGHOUT_DEVIATIONS;
        let [typical, usual] = [profile.surprise / profile.steps as f64, self.mean]
            .map(|surprise| percent(libm::exp(-surprise)));
        let cause = "unusual throughout: a typical step had a probability of";
        is_odd.then(|| format!("{cause} {typical}, against {usual} in training"))
    }
}
