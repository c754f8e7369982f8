//! What the steps cost under a table, in nats.

use libm::log;

use super::steps::Steps;
use crate::math::ln_rising;

/// Many misses make each one cheap, but they often mean a poor machine. So strictness takes a miss
/// to cost at least this.
const LEAST_PRESSURE: f64 = 3.0;

/// In recorded traffic, the weight in steps of the overall shares of the inputs in each state.
const INPUT_SMOOTHING: f64 = 3.0;

/// The costs under one rate of wrong outputs.
#[derive(Clone, Copy)]
pub(super) struct Likelihood {
    /// The cost of a miss: the log odds against a wrong output, plus the log of the number of
    /// outputs that it can be.
    miss: f64,
    /// Scales the cost of a miss, to press for a machine without any.
    strictness: f64,
}

impl Likelihood {
    /// The costs under the rate of wrong outputs that is estimated from `misses` among `steps`.
    pub(super) fn new(steps: &Steps, misses: u64) -> Self {
        let others = steps.outputs.max(2) as f64 - 1.0;
        let rate =
            ((misses as f64 + 0.5) / (steps.total as f64 + 1.0)).min(others / (others + 1.0));
        Self { miss: log((1.0 - rate) / rate) + log(others), strictness: 1.0 }
    }

    /// The same, with the cost of a miss multiplied by `strictness`.
    pub(super) fn strict(self, strictness: f64) -> Self {
        Self { strictness, ..self }
    }

    /// The cost of an entry's `misses`.
    #[inline]
    pub(super) fn of_misses(&self, misses: u32) -> f64 {
        f64::from(misses) * (self.miss + (self.strictness - 1.0) * self.miss.max(LEAST_PRESSURE))
    }
}

/// In recorded traffic the inputs of a state are Dirichlet-multinomial. This is the part of their
/// cost that belongs to an input with the overall `share` that the state has seen `uses` times.
pub(super) fn of_input(share: f64, uses: u32) -> f64 {
    -ln_rising(INPUT_SMOOTHING * share, uses)
}

/// The part of that cost that depends only on the `visits` to the state.
pub(super) fn of_state(visits: u32) -> f64 {
    ln_rising(INPUT_SMOOTHING, visits)
}
