//! The terms of the anomaly score. Each finds one kind of fault, and takes its scale from the
//! held-out training traces.
//!
//! To add a term, write a file that implements [`Term`], list it in [`fit`], and give its
//! parameters a place in the model's file.

mod bag;
mod least_expected;
mod local;
mod overall;
mod rarity;

use std::any::Any;
use std::fmt::Debug;

pub(crate) use self::bag::RareBag;
pub(crate) use self::least_expected::LeastExpected;
pub(crate) use self::local::Local;
pub(crate) use self::overall::{LEAST_VARIANCE, Overall};
pub(crate) use self::rarity::Rarity;
use super::bags::Oddity;
use super::density::Chance;
use super::profile::Profile;
use crate::math::quantile;

/// The share of held-out traces whose value is [`usual`]. From 0.9 to 0.98 rank alike.
const USUAL_SHARE: f64 = 0.95;

/// What the terms know of a trace.
pub(crate) struct Measures {
    pub(super) profile: Profile,
    pub(super) oddity: Oddity,
}

/// A training trace, as the model sees it without the trace's own counts.
pub(super) struct Case<'a> {
    pub(super) chances: &'a [Chance],
    pub(super) measures: Measures,
}

pub(crate) trait Term: Any + Debug + Send + Sync {
    /// What it adds to the score of `trace`. That is about 0 for a typical one.
    fn value(&self, trace: &Measures) -> f64;

    /// What it adds to the score of a `trace` that is still running. That must not fall as the trace grows.
    fn so_far(&self, _trace: &Measures) -> f64 {
        0.0
    }

    /// The position of the step that it blames, if it is about single steps.
    fn step(&self, _trace: &Measures) -> Option<usize> {
        None
    }

    /// What it has to say of `trace` in a reason, if anything.
    fn cause(&self, _trace: &Measures) -> Option<String> {
        None
    }
}

/// The terms of a new detector, fitted to these `cases`.
pub(super) fn fit(cases: &[&Case<'_>]) -> Vec<Box<dyn Term>> {
    vec![
        Box::new(Overall::fit(cases)),
        Box::new(Local::fit(cases)),
        Box::new(RareBag::fit(cases)),
        Box::new(Rarity::fit(cases)),
    ]
}

/// The value that the share [`USUAL_SHARE`] of `values` do not exceed.
pub(super) fn usual(values: impl Iterator<Item = f64>) -> f64 {
    quantile(values.collect(), USUAL_SHARE).unwrap_or(0.0)
}

/// `2 asinh(x / 2)`: about `x` while that is small, and twice its logarithm once it is large. Sums
/// are damped because a normal trace that the model has lost track of adds up surprises without
/// bound.
fn damp(number: f64) -> f64 {
    2.0 * libm::asinh(number / 2.0)
}
