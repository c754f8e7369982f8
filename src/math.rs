//! Sums and products of small probabilities, and special functions.

use libm::{exp, lgamma, log, log1p};

/// The log of the sum of the numbers that have these logs.
pub(crate) fn log_sum(logs: impl Iterator<Item = f64> + Clone) -> f64 {
    let top = logs.clone().fold(f64::NEG_INFINITY, f64::max);
    if top == f64::NEG_INFINITY {
        return top;
    }
    top + log(logs.map(|value| exp(value - top)).sum())
}

/// Turns log weights into probabilities, and returns the log of the sum of the weights.
pub(crate) fn softmax(logs: &mut [f64]) -> f64 {
    let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    logs.iter_mut().for_each(|value| *value = exp(*value - top));
    let sum: f64 = logs.iter().sum();
    logs.iter_mut().for_each(|value| *value /= sum);
    top + log(sum)
}

/// A long product of probabilities. It takes a logarithm only when it is about to underflow.
#[derive(Clone)]
pub(crate) struct Product {
    log: f64,
    rest: f64,
}

impl Product {
    pub(crate) const ONE: Self = Self { log: 0.0, rest: 1.0 };

    #[inline]
    pub(crate) fn times(&mut self, probability: f64) {
        self.rest *= probability;
        if self.rest < 1e-200 {
            *self = Self { log: self.log(), rest: 1.0 };
        }
    }

    pub(crate) fn log(&self) -> f64 {
        self.log + log(self.rest)
    }
}

/// The log of `start (start + 1) ...` with `count` factors: `ln Γ(start + count) - ln Γ(start)`.
pub(crate) fn ln_rising(start: f64, count: u32) -> f64 {
    lgamma(start + f64::from(count)) - lgamma(start)
}

pub(crate) fn log_beta(a: f64, b: f64) -> f64 {
    lgamma(a) + lgamma(b) - lgamma(a + b)
}

/// The probability that a Beta(a, b) variable is at most `x`, by the continued fraction of the
/// incomplete beta function, evaluated with Lentz's method.
pub(crate) fn beta_cumulative(a: f64, b: f64, x: f64) -> f64 {
    if x <= 0.0 || x >= 1.0 {
        return x.clamp(0.0, 1.0);
    }
    let front = exp(a * log(x) + b * log1p(-x) - log_beta(a, b));
    // The fraction converges quickly only below the mean.
    if x <= (a + 1.0) / (a + b + 2.0) {
        front / (a * fraction(a, b, x))
    } else {
        1.0 - front / (b * fraction(b, a, 1.0 - x))
    }
}

fn fraction(a: f64, b: f64, x: f64) -> f64 {
    let nonzero = |number: f64| if number.abs() < 1e-300 { 1e-300 } else { number };
    let (mut value, mut c, mut d) = (1.0, 1.0, 0.0);
    for m in (0..2000).map(f64::from) {
        let odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0));
        let even = (m + 1.0) * (b - m - 1.0) * x / ((a + 2.0 * m + 1.0) * (a + 2.0 * m + 2.0));
        let before = value;
        for term in [odd, even] {
            (c, d) = (nonzero(1.0 + term / c), 1.0 / nonzero(1.0 + term * d));
            value *= c * d;
        }
        if (value / before - 1.0).abs() < 1e-12 {
            break;
        }
    }
    value
}
