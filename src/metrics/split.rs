//! Sets cases aside for testing: once, or in folds.
//!
//! Related traces stay together, so that none is tested after the model has learned from its
//! relatives. Those are the windows and prefixes of a trace, its near copies, and the traces of its
//! [`group`](crate::sample::Trace::group). Where labels or outputs are tested, so do equal traces.

use std::collections::{BTreeMap, BTreeSet};

use rand::seq::SliceRandom;

use crate::sample::Recurring;
use crate::{Result, Sample, seed};

/// Puts about `test_share` of each label's traces in the second part and the rest in the first.
/// Equal and related traces go to one side.
pub fn split(sample: &Sample, test_share: f64, seed: u64) -> Result<(Sample, Sample)> {
    let mut groups = sample.groups(Recurring::Together);
    groups.shuffle(&mut seed::stream(seed, b"split   ", [0, 0]));

    let mut strata: BTreeMap<_, Vec<Vec<usize>>> = BTreeMap::new();
    for group in groups {
        strata.entry(sample.trace(group[0]).label).or_default().push(group);
    }
    let mut in_test = vec![false; sample.len()];
    for groups in strata.into_values() {
        let mut wanted = groups.iter().map(Vec::len).sum::<usize>() as f64 * test_share;
        for group in groups {
            // Take a group if that brings the part closer to its size.
            if (group.len() as f64) < 2.0 * wanted {
                wanted -= group.len() as f64;
                group.into_iter().for_each(|index| in_test[index] = true);
            }
        }
    }
    let part =
        |test: bool| sample.select((0..sample.len()).filter(|&index| in_test[index] == test));
    Ok((part(false)?, part(true)?))
}

/// The fold of each case, for cross-validation. A case in no fold is only ever learned from.
///
/// ```
/// use mergeforest::{generate::Recipe, metrics::Folds};
///
/// let sample = Recipe::stamina(6, 3, 200).generate(1)?.train;
/// let folds = Folds::of_traces(&sample, 5, 1);
/// for fold in 0..folds.count() {
///     let (train, test) = (sample.select(folds.train(fold))?, sample.select(folds.test(fold))?);
///     assert_eq!(train.len() + test.len(), sample.len());
///     assert_eq!(test.labels().len(), 2);
/// }
/// # Ok::<(), mergeforest::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Folds {
    of_case: Vec<Option<usize>>,
    count: usize,
}

impl Folds {
    /// Cases with equal `keys` share a fold. Folds are numbered in the order of their keys.
    pub fn by_key<K: Ord>(keys: &[Option<K>]) -> Self {
        let distinct: Vec<&K> = BTreeSet::from_iter(keys.iter().flatten()).into_iter().collect();
        let fold = |key: &Option<K>| distinct.binary_search(&key.as_ref()?).ok();
        Self { of_case: keys.iter().map(fold).collect(), count: distinct.len() }
    }

    /// Deals the cases with a label into `count` folds that each have their share of every label.
    /// There are fewer folds if there are fewer such cases.
    pub fn stratified<L: Ord>(labels: &[Option<L>], count: usize, seed: u64) -> Self {
        let turns = stratified_turns(labels, seed).into_iter().zip(labels);
        let folds = turns.map(|(turn, label)| label.as_ref().and(turn.checked_rem(count)));
        Self::by_key(&folds.collect::<Vec<_>>())
    }

    /// As [`stratified`](Self::stratified), with equal and related traces dealt as one case.
    pub fn of_traces(sample: &Sample, count: usize, seed: u64) -> Self {
        Self::of_labelled_groups(sample, &sample.groups(Recurring::Together), count, seed)
    }

    /// [`of_traces`](Self::of_traces), where the `groups` of the sample are known.
    pub(crate) fn of_labelled_groups(
        sample: &Sample,
        groups: &[Vec<usize>],
        count: usize,
        seed: u64,
    ) -> Self {
        // The folds do not depend on the order of the traces.
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|group| sample.trace(group[0]).symbols);
        let label = |group: &&Vec<usize>| group.iter().rev().find_map(|&at| sample.trace(at).label);
        let dealt = Self::stratified(&groups.iter().map(label).collect::<Vec<_>>(), count, seed);
        dealt.of_members(groups, sample.len())
    }

    /// Folds for a model of how often traces occur. New traces often repeat old ones, so equal
    /// traces may be in different folds. Related ones stay together, and no label is needed.
    pub fn of_log(sample: &Sample, count: usize, seed: u64) -> Self {
        Self::of_groups(&sample.groups(Recurring::Apart), count, seed)
    }

    /// Deals `groups` at random. Each case must be in one of them.
    pub(crate) fn of_groups(groups: &[Vec<usize>], count: usize, seed: u64) -> Self {
        let cases = groups.iter().map(Vec::len).sum();
        Self::stratified(&vec![Some(()); groups.len()], count, seed).of_members(groups, cases)
    }

    /// These folds of `groups`, as folds of the `cases` in them.
    fn of_members<'g>(
        self,
        groups: impl IntoIterator<Item = &'g Vec<usize>>,
        cases: usize,
    ) -> Self {
        let mut of_case = vec![None; cases];
        for (group, fold) in groups.into_iter().zip(self.of_case) {
            group.iter().for_each(|&index| of_case[index] = fold);
        }
        Self { of_case, count: self.count }
    }

    /// The number of folds. None is empty.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The fold of each case.
    pub fn of_cases(&self) -> &[Option<usize>] {
        &self.of_case
    }

    /// The cases outside `fold`, in order.
    pub fn train(&self, fold: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.of_case.len()).filter(move |&case| self.of_case[case] != Some(fold))
    }

    /// The cases in `fold`, in order.
    pub fn test(&self, fold: usize) -> impl Iterator<Item = usize> + Clone {
        (0..self.of_case.len()).filter(move |&case| self.of_case[case] == Some(fold))
    }
}

/// For each case, whether it is among a random `share` of its stratum.
pub(crate) fn stratified_choice<S: Ord>(strata: &[S], share: f64, seed: u64) -> Vec<bool> {
    let chosen_before = |turn: usize| (turn as f64 * share).ceil();
    let turns = stratified_turns(strata, seed).into_iter();
    turns.map(|turn| chosen_before(turn) < chosen_before(turn + 1)).collect()
}

/// For each case, its turn when the cases are taken at random, one stratum after another. Dealing
/// them out in that order gives folds in which every stratum has its share.
fn stratified_turns<S: Ord>(strata: &[S], seed: u64) -> Vec<usize> {
    let mut order: Vec<usize> = (0..strata.len()).collect();
    order.shuffle(&mut seed::stream(seed, b"folds   ", [0, 0]));
    order.sort_by_key(|&case| &strata[case]);
    let mut turns = vec![0; strata.len()];
    order.into_iter().enumerate().for_each(|(turn, case)| turns[case] = turn);
    turns
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folds_share_out_each_label_and_keep_copies_together() {
        let mut sample = Sample::default();
        for number in (0..30).chain(0..30) {
            let label = [Some("rare"), Some("common"), Some("common"), Some("common"), None];
            sample.push(label[number % 5], [number.to_string()]).unwrap();
        }
        let folds = Folds::of_traces(&sample, 3, 1);
        assert_eq!(folds.of_cases()[..30], folds.of_cases()[30..]);
        for fold in 0..3 {
            let test = sample.select(folds.test(fold)).unwrap();
            let mut counts = test.label_counts();
            counts.sort_unstable();
            assert_eq!((counts, test.len(), folds.train(fold).count()), (vec![4, 12], 16, 44));
        }
        assert_ne!(folds, Folds::of_traces(&sample, 3, 2));
        assert_eq!([0, 99].map(|count| Folds::of_traces(&sample, count, 1).count()), [0, 24]);
    }
}
