//! Finds a trace that is very odd in one place.
//!
//! ```text
//! max(0, highest surprise + damp(what the rest of the worst stretch adds) - usual)
//! ```
//!
//! Long normal traces often have such a place, so only what exceeds the usual counts.

use super::{Case, Measures, Term, damp, usual};

#[derive(Debug)]
pub(crate) struct Local {
    pub(crate) usual: f64,
}

impl Local {
    pub(super) fn fit(cases: &[&Case<'_>]) -> Self {
        Self { usual: usual(cases.iter().map(|case| surprise(&case.measures))) }
    }
}

impl Term for Local {
    fn so_far(&self, trace: &Measures) -> f64 {
        self.value(trace)
    }

    fn value(&self, trace: &Measures) -> f64 {
        (surprise(trace) - self.usual).max(0.0)
    }

    fn step(&self, trace: &Measures) -> Option<usize> {
        Some(trace.profile.worst.start)
    }
}

fn surprise(Measures { profile, .. }: &Measures) -> f64 {
    let (_, highest) = profile.peak;
    highest + damp(profile.worst.excess + profile.allowance - highest)
}
