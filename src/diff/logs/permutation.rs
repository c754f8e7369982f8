//! The permutation test of a sum over units, such as whole traces.
//!
//! Each of `n` units has a score `r`, and the scores add up to 0. If both logs have one source, the
//! `k` units of B are a random choice, and the p-value is the chance that such a choice has a sum
//! `t` as far from 0 as B's. The double saddlepoint approximation (Skovgaard, 1987; Davison and
//! Hinkley, 1988) gives that chance without drawing permutations, and stays accurate far out in the
//! tail, where a correction for many tests needs it:
//!
//! ```text
//! f(λ, θ) = Σ ln(1 + exp(λ + θ r)) - λ k - θ t
//! w = sqrt(2 (min f(λ, 0) - min f(λ, θ)))      u = θ sqrt(det f''(λ, θ) / (k (n - k) / n))
//! P(sum ≥ t) = 1 - Φ(w + ln(u / w) / w)
//! ```

use libm::{erfc, exp, log, log1p};

/// Below this deviate nothing is significant, and the normal approximation will do.
const NEAR_THE_MEAN: f64 = 1.5;

/// Newton's method stops after this number of steps, or at a step that gains less than `TOLERANCE`.
const MOST_STEPS: usize = 100;
const TOLERANCE: f64 = 1e-6;

/// The standard normal deviate that is as far out as the `sum` of `chosen` of the `scores`. It is
/// not negative. Each score comes with the number of units that have it.
pub(super) fn deviate(scores: &[(f64, f64)], chosen: f64, sum: f64) -> f64 {
    let moment = |power| scores.iter().map(|(r, units)| units * r.abs().powi(power)).sum::<f64>();
    let (n, k) = (moment(0), chosen);
    let (squares, spread) = (moment(2), k * (n - k) / n);
    if squares * spread <= 0.0 {
        return 0.0;
    }
    // The sums lie on a lattice whose step is about a typical score. Taking that off is the
    // correction for continuity, and keeps the sum below the largest possible one.
    let t = (sum.abs() - moment(3) / squares).max(0.0);
    let normal = t / (squares * spread / n).sqrt();
    if normal < NEAR_THE_MEAN {
        return normal;
    }
    let at = |point| Point::new(scores, sum.signum(), [k, t], point);
    let mut best = at([log(k / (n - k)), 0.0]);
    let (start, mut length) = (best.value, 1.0);
    for _ in 0..MOST_STEPS {
        let next = at([0, 1].map(|axis| best.point[axis] - length * best.step[axis]));
        let gain = best.value - next.value;
        (best, length) = if gain > 0.0 { (next, 1.0) } else { (best, length / 2.0) };
        if gain.abs() < TOLERANCE {
            break;
        }
    }
    let w = (2.0 * (start - best.value)).sqrt();
    let u = best.point[1] * (best.determinant / spread).sqrt();
    // Where the lattice is coarse `u` is too large, and `w` alone is a bound.
    (w + log(u / w) / w).max(0.0)
}

/// The chance that a standard normal variable is at least this far from 0.
pub(super) fn two_sided(deviate: f64) -> f64 {
    erfc(deviate / std::f64::consts::SQRT_2).max(f64::MIN_POSITIVE)
}

/// `f` at `[λ, θ]`, with Newton's step and the determinant of its second derivatives.
struct Point {
    point: [f64; 2],
    value: f64,
    step: [f64; 2],
    determinant: f64,
}

impl Point {
    fn new(scores: &[(f64, f64)], sign: f64, [k, t]: [f64; 2], point: [f64; 2]) -> Self {
        let (mut value, mut slope, mut bend) = (-point[0] * k - point[1] * t, [-k, -t], [0.0; 3]);
        for (r, units) in scores.iter().map(|&(score, units)| (sign * score, units)) {
            let x = point[0] + point[1] * r;
            let small = exp(-x.abs());
            let chance = units * if x > 0.0 { 1.0 } else { small } / (1.0 + small);
            let variance = units * small / ((1.0 + small) * (1.0 + small));
            value += units * (x.max(0.0) + log1p(small));
            slope = [slope[0] + chance, slope[1] + chance * r];
            bend = [bend[0] + variance, bend[1] + variance * r, bend[2] + variance * r * r];
        }
        let determinant = bend[0] * bend[2] - bend[1] * bend[1];
        let step =
            [bend[2] * slope[0] - bend[1] * slope[1], bend[0] * slope[1] - bend[1] * slope[0]];
        Self { point, value, step: step.map(|it| it / determinant), determinant }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The chance that `chosen` of these whole numbers add up to each sum, by dynamic programming.
    fn exact(numbers: &[usize], chosen: usize) -> Vec<f64> {
        let mut ways = vec![vec![0.0; numbers.iter().sum::<usize>() + 1]; chosen + 1];
        ways[0][0] = 1.0;
        for &number in numbers {
            for taken in (0..chosen).rev() {
                for sum in number..ways[0].len() {
                    ways[taken + 1][sum] += ways[taken][sum - number];
                }
            }
        }
        let all: f64 = ways[chosen].iter().sum();
        ways[chosen].iter().map(|ways| ways / all).collect()
    }

    #[test]
    fn the_tail_is_never_much_below_that_of_all_permutations() {
        let ones = |count, all| Vec::from_iter((0..all).map(|at| usize::from(at < count)));
        let lumpy = [ones(30, 200), vec![2, 2, 3, 5, 40]].concat();
        let doubled = Vec::from_iter(ones(40, 100).iter().map(|it| 2 * it));
        for (numbers, chosen) in [
            (ones(15, 400), 200),
            (ones(15, 400), 20),
            (ones(20, 40), 20),
            ((0..40).collect(), 12),
            (lumpy, 60),
            (doubled, 50),
        ] {
            let mean = numbers.iter().sum::<usize>() as f64 / numbers.len() as f64;
            let scores = Vec::from_iter(
                numbers.chunk_by(|a, b| a == b).map(|it| (it[0] as f64 - mean, it.len() as f64)),
            );
            let (chances, mut compared) = (exact(&numbers, chosen), 0);
            for sum in (0..chances.len()).filter(|&sum| chances[sum] > 0.0) {
                let tail: f64 = chances[sum..].iter().sum();
                let found =
                    two_sided(deviate(&scores, chosen as f64, sum as f64 - mean * chosen as f64));
                if tail < 0.01 {
                    assert!(found / 2.0 > 0.9 * tail, "{chosen} {sum}: {found} against {tail}");
                    compared += usize::from(found / 2.0 < 10.0 * tail);
                }
            }
            assert!(compared > 0 || numbers.contains(&40), "{numbers:?}");
        }
    }
}
