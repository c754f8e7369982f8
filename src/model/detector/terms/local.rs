//! Finds a trace that is very odd in one place. For `n` steps,
//!
//! ```text
//! max(0, highest surprise + damp(what the rest of the worst stretch adds) - usual - max(0, ln(n / typical steps)))
//! ```
//!
//! Normal traces often have such a place, so only what exceeds the usual counts. A trace that is `k` times
//! as long has `k` times the chance of one, which the last part takes off, as in Bonferroni's correction.

use super::{Case, Measures, Term, damp, usual};
use crate::math::quantile;

#[derive(Debug)]
pub(crate) struct Local {
    pub(crate) usual: f64,
    /// The median of the training traces. Files before version 3 have none, and take nothing off.
    pub(crate) typical_steps: Option<f64>,
}

impl Local {
    pub(super) fn fit(cases: &[&Case<'_>]) -> Self {
        let steps = cases.iter().map(|case| case.measures.profile.steps as f64);
        let typical_steps = Some(quantile(steps.collect(), 0.5).unwrap_or(1.0));
        Self { usual: usual(cases.iter().map(|case| surprise(&case.measures))), typical_steps }
    }
}

impl Term for Local {
    /// Its length is not known yet.
    fn so_far(&self, trace: &Measures) -> f64 {
        (surprise(trace) - self.usual).max(0.0)
    }

    fn value(&self, trace: &Measures) -> f64 {
        let times = self.typical_steps.map_or(1.0, |typical| trace.profile.steps as f64 / typical);
        (self.so_far(trace) - libm::log(times.max(1.0))).max(0.0)
    }

    fn step(&self, trace: &Measures) -> Option<usize> {
        Some(trace.profile.worst.start)
    }
}

fn surprise(Measures { profile, .. }: &Measures) -> f64 {
    let (_, highest) = profile.peak;
    highest + damp(profile.worst.excess + profile.allowance - highest)
}
