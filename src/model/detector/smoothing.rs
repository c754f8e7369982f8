//! How the counts of a state or a context are smoothed.
//!
//! With `n` visits and `d` different outcomes, an outcome that has the count `c` gets
//!
//! ```text
//! P(outcome) = (max(0, c - discount) + (a + discount d) base(outcome)) / (n + a),    a = concentration + per_outcome d
//! ```
//!
//! as in a Pitman-Yor process, so every outcome has a probability above 0.

use crate::model::ngrams::Counts;

/// The parameters of the formula.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct PitmanYor {
    pub(crate) concentration: f64,
    pub(crate) discount: f64,
    pub(crate) per_outcome: f64,
}

/// A step as its counts without its own trace, its base probability, and how often it occurs.
pub(super) type Case = (Counts, f64, f64);

impl PitmanYor {
    /// Where a search for the parameters starts.
    pub(super) const START: Self = Self { concentration: 1.0, discount: 0.0, per_outcome: 0.0 };

    /// The probability of an outcome with these `counts` and this `base` probability.
    #[inline]
    pub(super) fn probability(self, Counts { count, total, distinct }: Counts, base: f64) -> f64 {
        let prior = self.concentration + self.per_outcome * distinct;
        let kept = (count - self.discount).max(0.0);
        (kept + (prior + self.discount * distinct) * base) / (total + prior)
    }

    /// The parameters under which `cases` are likeliest, with `per_outcome` among the given values.
    /// It searches a grid, for one parameter at a time.
    pub(super) fn fitted(cases: &[Case], per_outcome: &[f64]) -> Self {
        let likelihood = |smoothing: &Self| -> f64 {
            let log = |counts, base| libm::log(smoothing.probability(counts, base));
            cases.iter().map(|&(counts, base, times)| times * log(counts, base)).sum()
        };
        let best = |candidates: &mut dyn Iterator<Item = Self>| {
            let fits = candidates.map(|smoothing| (likelihood(&smoothing), smoothing));
            fits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(Self::START, |fit| fit.1)
        };
        let mut found = Self::START;
        for _ in (0..2).filter(|_| !cases.is_empty()) {
            let concentrations = (-4i32..=8).map(|power| libm::exp2(power.into()));
            found = best(&mut concentrations.map(|concentration| Self { concentration, ..found }));
            let discounts = (0..10).map(|tenths| f64::from(tenths) / 10.0);
            found = best(&mut discounts.map(|discount| Self { discount, ..found }));
            found = best(&mut per_outcome.iter().map(|&per_outcome| Self { per_outcome, ..found }));
        }
        found
    }
}
