//! Finds a fault whose events are rare in training, or new. With the
//! [rarity](crate::model::detector::bags::Oddity::rarity) of a trace's symbols, and `u` different places at
//! which it turns to events that no training trace had,
//!
//! ```text
//! damp(max(0, rarity - usual) + u)
//! ```
//!
//! The members have learned the steps of a fault that occurred once or twice, so those are no surprise. And
//! in a small or varied log, held-out traces often have a new event, and the other terms then take one to be
//! usual. Yet it is a fault's plainest sign.

use super::{Case, Measures, Term, damp, usual};

#[derive(Debug)]
pub(crate) struct Rarity {
    pub(crate) usual: f64,
    /// What each such place adds. It is 0 in files before version 3.
    pub(crate) per_unknown: f64,
}

impl Rarity {
    pub(super) fn fit(cases: &[&Case<'_>]) -> Self {
        Self {
            usual: usual(cases.iter().map(|case| case.measures.oddity.rarity)),
            per_unknown: 1.0,
        }
    }
}

impl Term for Rarity {
    fn so_far(&self, trace: &Measures) -> f64 {
        self.value(trace)
    }

    fn value(&self, Measures { oddity, .. }: &Measures) -> f64 {
        damp((oddity.rarity - self.usual).max(0.0) + self.per_unknown * oddity.unknown as f64)
    }
}
