//! The only term of a detector that has no held-out traces to take a scale from, such as one of
//! FlexFringe.
//!
//! ```text
//! max(surprise of the bag, bag_floor) + surprise of the least expected step
//! ```

use super::{Measures, Term};

#[derive(Debug)]
pub(crate) struct LeastExpected {
    pub(crate) bag_floor: f64,
}

impl Term for LeastExpected {
    fn value(&self, trace: &Measures) -> f64 {
        trace.oddity.bag.max(self.bag_floor) + trace.profile.peak.1
    }

    fn so_far(&self, trace: &Measures) -> f64 {
        self.bag_floor + trace.profile.peak.1.max(0.0)
    }

    fn step(&self, trace: &Measures) -> Option<usize> {
        Some(trace.profile.peak.0)
    }
}
