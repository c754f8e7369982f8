//! Splits a sample into a training and a test part.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use crate::{Result, Sample, seed};

/// Puts about `test_share` of each label's traces in the second part and the rest in the first.
/// All copies of a trace go to one side, so the test part holds nothing that was learned from.
pub fn split(sample: &Sample, test_share: f64, seed: u64) -> Result<(Sample, Sample)> {
    let mut copies: FxHashMap<_, Vec<usize>> = FxHashMap::default();
    for (index, trace) in sample.iter().enumerate() {
        copies.entry(trace.symbols).or_default().push(index);
    }
    let mut groups: Vec<Vec<usize>> = copies.into_values().collect();
    groups.sort_unstable();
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
