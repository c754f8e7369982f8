//! Right and wrong predictions, counted by their true label.

use std::collections::BTreeMap;

use super::mean;

/// How many cases of each label were predicted right. A label may be a number or a name.
///
/// ```
/// use mergeforest::metrics::Tally;
///
/// let tally: Tally<_> = [("ham", true), ("ham", true), ("ham", true), ("spam", false)].into_iter().collect();
/// assert_eq!((tally.accuracy(), tally.balanced_accuracy()), (Some(0.75), Some(0.5)));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Tally<L>(BTreeMap<L, Count>);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Count {
    right: u64,
    cases: u64,
}

impl Count {
    fn share_right(self) -> f64 {
        self.right as f64 / self.cases as f64
    }
}

impl<L> Default for Tally<L> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<L: Ord> Tally<L> {
    /// Counts a case whose true label is `truth`.
    pub fn add(&mut self, truth: L, right: bool) {
        let count = self.0.entry(truth).or_default();
        count.right += u64::from(right);
        count.cases += 1;
    }

    /// Counts a number of `cases` whose true label is `truth`, and of which this `share` were right.
    pub(super) fn add_many(&mut self, truth: L, cases: u64, share: f64) {
        let count = self.0.entry(truth).or_default();
        count.right += (share * cases as f64).round() as u64;
        count.cases += cases;
    }

    /// The share of cases that were predicted right, unless there are none.
    pub fn accuracy(&self) -> Option<f64> {
        let right = self.0.values().map(|count| count.right).sum();
        let cases = self.0.values().map(|count| count.cases).sum();
        (cases > 0).then(|| Count { right, cases }.share_right())
    }

    /// Each label that has cases, in order, with the share of them that were predicted right.
    pub fn recall(&self) -> impl Iterator<Item = (&L, f64)> + Clone {
        self.0.iter().map(|(label, count)| (label, count.share_right()))
    }

    /// The mean [`recall`](Self::recall), unless there are no cases.
    pub fn balanced_accuracy(&self) -> Option<f64> {
        mean(self.recall().map(|(_, recall)| recall))
    }
}

/// Counts cases, each of which is its true label and whether it was predicted right.
impl<L: Ord> FromIterator<(L, bool)> for Tally<L> {
    fn from_iter<I: IntoIterator<Item = (L, bool)>>(cases: I) -> Self {
        let mut tally = Self::default();
        cases.into_iter().for_each(|(truth, right)| tally.add(truth, right));
        tally
    }
}
