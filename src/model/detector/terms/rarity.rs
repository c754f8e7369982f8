//! Finds a fault that occurred once or twice in training. The members have learned its steps, so
//! these are no surprise, but its symbols are still rare. With the
//! [rarity](crate::model::detector::bags::Oddity::rarity) of a trace's symbols,
//!
//! ```text
//! damp(max(0, rarity - usual))
//! ```

use super::{Case, Measures, Term, damp, usual};

#[derive(Debug)]
pub(crate) struct Rarity {
    pub(crate) usual: f64,
}

impl Rarity {
    pub(super) fn fit(cases: &[&Case<'_>]) -> Self {
        Self { usual: usual(cases.iter().map(|case| case.measures.oddity.rarity)) }
    }
}

impl Term for Rarity {
    fn so_far(&self, trace: &Measures) -> f64 {
        self.value(trace)
    }

    fn value(&self, trace: &Measures) -> f64 {
        damp((trace.oddity.rarity - self.usual).max(0.0))
    }
}
