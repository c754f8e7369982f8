//! Finds a trace that has an event too few or too many.
//!
//! ```text
//! min(SHARE / share of traces with as rare a bag, LIMIT x surprise of the bag)
//! ```
//!
//! So a new bag counts only in a log where new bags are rare.

use super::{Case, Measures, Term};
use crate::model::flag::Ranks;

/// A bag adds 1 to the score if this share of the traces have one as rare. A higher value favours
/// finding dropped and added events over finding swapped ones.
const SHARE: f64 = 0.07;

/// The most that it adds, as a multiple of its surprise. A step that was never seen adds about
/// that.
const LIMIT: f64 = 2.0;

#[derive(Debug)]
pub(crate) struct RareBag {
    /// The surprises of the held-out traces' bags.
    pub(crate) ranks: Ranks,
}

impl RareBag {
    pub(super) fn fit(cases: &[&Case<'_>]) -> Self {
        Self { ranks: Ranks::new(cases.iter().map(|case| case.measures.oddity.bag).collect()) }
    }
}

impl Term for RareBag {
    fn value(&self, Measures { oddity, .. }: &Measures) -> f64 {
        (SHARE / self.ranks.p_value(oddity.bag)).min(LIMIT * oddity.bag)
    }
}
