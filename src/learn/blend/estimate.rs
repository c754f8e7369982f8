//! How far a balanced accuracy on held-out traces can be trusted.
//!
//! Related traces tend to be right or wrong together, so they are worth fewer independent ones. The
//! *design effect* (Kish, 1965) is the factor: the variance of the errors' sums over the groups,
//! divided by that of the errors themselves. The range is that of Agresti and Coull (1998), for the
//! mean over `L` labels that each have `n` effective traces and the recall `r`:
//!
//! ```text
//! p = (n r + z² / 2L) / (n + z² / L)        mean of p ± z sqrt(sum of p (1 - p) / (n + z² / L)) / L
//! ```

use rustc_hash::{FxHashMap, FxHashSet};

use super::cases::{Case, Cases, FEWEST_TO_CHECK};
use crate::learn::Finding;

/// The `z` of the formula. It is more than the 1.96 of a 95% interval, since cross-validation varies
/// more than independent tests would (Bates et al., 2023), and the best of several kinds is chosen.
const DEVIATIONS: f64 = 2.6;

/// The range is widened each way by this share of the error rate, because the model that learned from
/// all traces is none of those that were tested.
const OTHER_MODEL: f64 = 0.08;

/// Whether each case was predicted right when it was held out.
pub(super) struct Outcomes<'c> {
    cases: &'c Cases<'c>,
    /// For each case, the share of its traces that were.
    right: Vec<f64>,
    /// How many traces a case stands for.
    size: fn(&Case<'_>) -> f64,
}

impl<'c> Outcomes<'c> {
    /// Each case counts once, however often it occurred.
    pub(super) fn of_cases(cases: &'c Cases<'c>, is_right: impl Fn(usize) -> bool) -> Self {
        let right = (0..cases.cases.len()).map(|place| f64::from(u8::from(is_right(place))));
        Self { cases, right: right.collect(), size: |_| 1.0 }
    }

    /// Each case counts as often as it occurred independently.
    pub(super) fn of_draws(cases: &'c Cases<'c>, is_right: impl Fn(usize) -> bool) -> Self {
        Self { size: |case| f64::from(case.draws), ..Self::of_cases(cases, is_right) }
    }

    /// For each label, the number of its traces and the share of them that are right.
    pub(super) fn recall(&self) -> Vec<[f64; 2]> {
        let mut sums = vec![[0.0; 2]; self.cases.labels()];
        for (case, right) in self.cases.cases.iter().zip(&self.right) {
            let ([all, found], size) = (&mut sums[case.label.index()], (self.size)(case));
            (*all, *found) = (*all + size, *found + size * right);
        }
        sums.into_iter().map(|[all, found]| [all, found / all.max(1.0)]).collect()
    }

    /// [`recall`](Self::recall) of the labels that count.
    fn scored(&self) -> Vec<[f64; 2]> {
        self.recall()
            .into_iter()
            .zip(&self.cases.scored)
            .filter_map(|(it, &counts)| counts.then_some(it))
            .collect()
    }

    pub(super) fn balanced_accuracy(&self) -> f64 {
        crate::metrics::mean(self.scored().iter().map(|label| label[1])).unwrap_or(0.0)
    }

    /// The design effect that the errors show. It is 1 if there are none.
    pub(super) fn design_effect(&self) -> f64 {
        let [of_groups, of_cases, _] = self.variances();
        ((of_groups + 1.0) / (of_cases + 1.0)).max(1.0)
    }

    /// The range in which the balanced accuracy on new traces is likely to be, in whole hundredths.
    pub(super) fn range(&self) -> [f64; 2] {
        // An error that has not been seen may come with a whole group.
        let [of_groups, of_cases, group_size] = self.variances();
        let design_effect = ((of_groups + group_size) / (of_cases + 1.0)).max(1.0);
        range(&self.scored(), design_effect, self.balanced_accuracy())
    }

    /// The sum of the squared residuals of the groups, that of the cases, and the size of the
    /// average case's group.
    fn variances(&self) -> [f64; 3] {
        let (recall, mut groups, mut of_cases) =
            (self.recall(), FxHashMap::<_, [f64; 2]>::default(), 0.0);
        let scored = self
            .cases
            .cases
            .iter()
            .zip(&self.right)
            .filter(|it| self.cases.scored[it.0.label.index()]);
        for (case, right) in scored {
            let residual = right - recall[case.label.index()][1];
            let [sum, size] = groups.entry((case.group, case.label)).or_default();
            (*sum, *size, of_cases) =
                (*sum + residual, *size + 1.0, of_cases + residual * residual);
        }
        let total = |term: fn(&[f64; 2]) -> f64| groups.values().map(term).sum::<f64>();
        [
            total(|it| it[0] * it[0]),
            of_cases,
            total(|it| it[1] * it[1]) / total(|it| it[1]).max(1.0),
        ]
    }
}

/// The range around the balanced accuracy that was `found`, for `labels` with these traces and recalls.
fn range(labels: &[[f64; 2]], design_effect: f64, found: f64) -> [f64; 2] {
    let (count, mut centre, mut variance) = (labels.len() as f64, 0.0, 0.0);
    for &[traces, recall] in labels {
        let (traces, added) = (traces / design_effect, DEVIATIONS * DEVIATIONS / count);
        let p = (traces * recall + added / 2.0) / (traces + added);
        centre += p / count;
        variance += p * (1.0 - p) / (traces + added) / (count * count);
    }
    let margin = DEVIATIONS * variance.sqrt() + OTHER_MODEL * (1.0 - centre);
    let [low, high] =
        [(centre - margin).min(found).max(0.0), (centre + margin).max(found).min(1.0)];
    [(100.0 * low).floor() / 100.0, (100.0 * high).ceil() / 100.0]
}

/// What to expect from held-out `results`, each a group, a label and whether that was predicted. Every group
/// counts as one independent trace.
pub(crate) fn expected(
    results: impl Iterator<Item = (u32, u32, bool)>,
    labels: usize,
) -> Option<Finding> {
    let mut sums = vec![(0.0, 0.0, FxHashSet::default()); labels];
    for (group, label, is_right) in results {
        let (all, right, groups) = &mut sums[label as usize];
        (*all, *right) = (*all + 1.0, *right + f64::from(u8::from(is_right)));
        groups.insert(group);
    }
    sums.retain(|(.., groups)| groups.len() >= FEWEST_TO_CHECK as usize);
    let labels =
        Vec::from_iter(sums.iter().map(|(all, right, groups)| [groups.len() as f64, right / all]));
    let found =
        crate::metrics::mean(labels.iter().map(|label| label[1])).filter(|_| labels.len() > 1)?;
    Some(Finding::Expected {
        balanced_accuracy: found,
        range: range(&labels, 1.0, found),
        unseen: found,
    })
}
