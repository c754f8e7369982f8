//! Sums and products of small probabilities, quantiles, hashes and special functions.
//!
//! All of it rests on `libm`, so that results are the same on every platform.

use libm::{exp, lgamma, log, log1p};

use crate::Symbol;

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
#[derive(Clone, Debug)]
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

/// The value that a `share` of `values` are below, unless there are none.
pub(crate) fn quantile(mut values: Vec<f64>, share: f64) -> Option<f64> {
    let rank = (values.len() as f64 * share) as usize;
    (rank < values.len()).then(|| *values.select_nth_unstable_by(rank, f64::total_cmp).1)
}

/// `number`, rounded to its first `digits`.
pub(crate) fn rounded(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits.saturating_sub(1)).parse().unwrap_or(number)
}

/// The value that a `share` of `values` are above, unless there are none.
pub(crate) fn top_quantile(values: Vec<f64>, share: f64) -> Option<f64> {
    quantile(values.into_iter().map(|value| -value).collect(), share).map(|value| -value)
}

/// The 64-bit FNV-1a hash, a number at a time. Files hold these, so it must never change.
pub(crate) fn fnv(numbers: impl IntoIterator<Item: Into<u64>>) -> u64 {
    let add = |hash: u64, number: u64| (hash ^ number).wrapping_mul(0x100_0000_01B3);
    numbers.into_iter().map(Into::into).fold(0xCBF2_9CE4_8422_2325, add)
}

/// The positions of the bits of `word` that are set.
#[inline]
pub(crate) fn set_bits(word: u128) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|&rest| rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

/// Output `number` of SplitMix64 from the state `start`. Files hold these, so it must never change.
pub(crate) fn split_mix(start: u64, number: u32) -> u64 {
    let z = start.wrapping_add((u64::from(number) + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ z >> 31
}

/// The hash of a word, in the 53 bits that any reader of JSON keeps. Files hold these, so it must
/// never change.
pub(crate) fn hash_word(word: &[Symbol]) -> u64 {
    word.iter().fold(WordHash::default(), |hash, &symbol| hash.with(symbol)).get()
}

/// [`hash_word`], a symbol at a time.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WordHash(u64);

impl WordHash {
    pub(crate) fn with(self, symbol: Symbol) -> Self {
        Self(split_mix(self.0, symbol.0))
    }

    pub(crate) fn get(self) -> u64 {
        self.0 >> 11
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
/// incomplete beta function, evaluated with Lentz's method. The series in the crate `special`
/// would take millions of terms for the counts of a long stream.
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

/// Keeps Lentz's method from dividing by zero.
fn nonzero(number: f64) -> f64 {
    if number.abs() < 1e-300 { 1e-300 } else { number }
}

fn fraction(a: f64, b: f64, x: f64) -> f64 {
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

/// The probability that a chi-squared variable is at most `statistic`: the regularised incomplete
/// gamma function `P(degrees / 2, statistic / 2)`. A statistic within rounding error of 0 gives 0,
/// even without degrees of freedom.
pub(crate) fn chi_squared_cumulative(degrees: u32, statistic: f64) -> f64 {
    let (a, x) = (f64::from(degrees) / 2.0, statistic / 2.0);
    if x < f64::EPSILON || x.is_nan() {
        return 0.0;
    } else if degrees == 0 {
        return 1.0;
    }
    special::Gamma::inc_gamma(x, a)
}

/// The greatest common divisor, where that of 0 and `b` is `b`.
pub(crate) fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// With `2m` degrees of freedom, it is the chance of `m` or more events of a Poisson process.
    #[test]
    fn chi_squared_agrees_with_its_closed_forms() {
        for statistic in [1e-9, 0.01, 0.9, 3.84, 12.0, 61.0, 199.0, 203.0, 2100.0] {
            let x: f64 = statistic / 2.0;
            let poisson = |n: u32| exp(f64::from(n) * log(x) - x - lgamma(f64::from(n + 1)));
            let even = [1, 2, 5, 30, 100, 1000].map(|m| (2 * m, (m..4000).map(poisson).sum()));
            for (degrees, expected) in even.into_iter().chain([(1, libm::erf(x.sqrt()))]) {
                let found = chi_squared_cumulative(degrees, statistic);
                let error = (found - expected).abs();
                assert!(error <= 1e-10 * expected + 1e-300, "{degrees} {statistic}: {found}");
            }
        }
        assert_eq!([-3.0, 0.0, 0.1].map(|at| chi_squared_cumulative(0, at)), [0.0, 0.0, 1.0]);
    }
}
