//! What scoring keeps of a trace's steps, in constant space.
//!
//! The *surprise* of a step is minus the log of its probability. The *worst stretch* is the run of
//! steps with the highest sum of `surprise - allowance`, found as in Page's (1954) CUSUM test. One
//! fault often spoils a few steps in a row, and the first of them is nearest to it.

use super::density::Chance;

/// The allowance is this many standard deviations above the mean surprise of a step.
const DEVIATIONS: f64 = 2.0;

/// The least allowance. A step that comes one time in ten is not where a trace goes wrong.
const LEAST_ALLOWANCE: f64 = std::f64::consts::LN_10;

/// A run of steps.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stretch {
    /// The position of its first step, and its number of steps.
    pub(super) start: usize,
    pub(super) steps: usize,
    /// The sum of `surprise - allowance`, by the automata alone.
    pub(super) excess: f64,
    /// Its part of [`Profile::surprise`].
    surprise: f64,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Profile {
    /// The surprise that a step may have without adding to a stretch.
    pub(super) allowance: f64,
    pub(super) steps: usize,
    /// The sum of the surprises. The fields below use those by the automata alone.
    pub(super) surprise: f64,
    pub(super) worst: Stretch,
    /// The worst stretch that ends at the last step.
    latest: Stretch,
    /// The position and surprise of the first step that is as surprising as any.
    pub(super) peak: (usize, f64),
}

impl Profile {
    pub(super) fn new(allowance: f64) -> Self {
        let none = Stretch { start: 0, steps: 0, excess: f64::NEG_INFINITY, surprise: 0.0 };
        let peak = (0, f64::NEG_INFINITY);
        Self { allowance, steps: 0, surprise: 0.0, worst: none, latest: none, peak }
    }

    /// The profile after steps with these `chances`.
    pub(super) fn after(mut self, chances: impl IntoIterator<Item = Chance>) -> Self {
        chances.into_iter().for_each(|chance| self.add(chance));
        self
    }

    #[inline]
    fn add(&mut self, chance: Chance) {
        let surprise = -chance.of_automata;
        if self.latest.excess <= 0.0 {
            self.latest = Stretch { start: self.steps, steps: 0, excess: 0.0, surprise: 0.0 };
        }
        self.latest.steps += 1;
        self.latest.surprise -= chance.log;
        self.latest.excess += surprise - self.allowance;
        if self.latest.excess > self.worst.excess {
            self.worst = self.latest;
        }
        if surprise > self.peak.1 {
            self.peak = (self.steps, surprise);
        }
        self.steps += 1;
        self.surprise -= chance.log;
    }

    /// The number of steps outside the worst stretch, and the sum of their surprises.
    pub(super) fn rest(&self) -> (usize, f64) {
        (self.steps - self.worst.steps, self.surprise - self.worst.surprise)
    }
}

/// The allowance that suits `traces` with these chances. Only the first steps of a giant one count, up to
/// the `most`.
pub(super) fn allowance<'a>(traces: impl Iterator<Item = &'a [Chance]>, most: usize) -> f64 {
    let moments =
        |chances: &[Chance]| Moments::of(chances.iter().take(most).map(|it| it.of_automata));
    let traces: Vec<_> = traces.map(moments).collect();
    let sum = |term: &dyn Fn(&Moments) -> f64| traces.iter().map(term).sum::<f64>();
    let steps = sum(&|one| one.steps).max(1.0);
    let mean = sum(&|one| one.steps * one.mean) / steps;
    let variance = sum(&|one| one.squares + one.steps * (one.mean - mean).powi(2)) / steps;
    (mean + DEVIATIONS * variance.sqrt()).max(LEAST_ALLOWANCE)
}

/// The number of a trace's steps, their mean surprise, and the sum of the squared deviations.
pub(super) struct Moments {
    pub(super) steps: f64,
    pub(super) mean: f64,
    pub(super) squares: f64,
}

impl Moments {
    pub(super) fn of(logs: impl ExactSizeIterator<Item = f64> + Clone) -> Self {
        let steps = logs.len() as f64;
        let mean = -logs.clone().sum::<f64>() / steps;
        Self { steps, mean, squares: logs.map(|log| (-log - mean).powi(2)).sum() }
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng as _;

    use super::*;

    #[test]
    fn the_worst_stretch_is_the_worst_of_all_runs() {
        let rng = &mut crate::seed::stream(1, b"test    ", [0, 0]);
        for length in (1..30).cycle().take(300) {
            let surprises: Vec<f64> =
                (0..length).map(|_| 6.0 * rng.random::<f64>().powi(2)).collect();
            let excess = |start: usize, end: usize| -> f64 {
                surprises[start..end].iter().map(|surprise| surprise - 2.5).sum()
            };
            let runs = (0..length).flat_map(|start| (start + 1..=length).map(move |e| (start, e)));
            let (start, end) =
                runs.max_by(|a, b| excess(a.0, a.1).total_cmp(&excess(b.0, b.1))).unwrap();
            let chance = |surprise: &f64| Chance { log: -1.0, of_automata: -surprise };
            let worst = Profile::new(2.5).after(surprises.iter().map(chance)).worst;
            assert_eq!((worst.start, worst.steps), (start, end - start));
            assert!((worst.excess - excess(start, end)).abs() < 1e-9);
        }
    }
}
