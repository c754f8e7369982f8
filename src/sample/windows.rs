//! Which traces of a sample were cut from the same trace of its file.

use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;

use super::Sample;
use crate::Symbol;

/// The windows of a lone trace are divided into this many stretches, which overlap only at their
/// ends.
const STRETCHES: usize = 20;

impl Sample {
    /// The positions of the windows of each trace, in order. Windows of one trace overlap, so they
    /// are held out together. A trace that was not cut is a group of its own.
    pub(crate) fn window_groups(&self) -> Vec<Vec<usize>> {
        if self.provenance.windowed.is_none() {
            return (0..self.len()).map(|index| vec![index]).collect();
        }
        let mut windows: BTreeMap<u32, Vec<usize>> = BTreeMap::new();
        for (index, trace) in self.iter().enumerate() {
            windows.entry(trace.origin.trace).or_default().push(index);
        }
        let groups: Vec<_> = windows.into_values().collect();
        match &groups[..] {
            [lone] => lone.chunks(lone.len().div_ceil(STRETCHES)).map(Vec::from).collect(),
            _ => groups,
        }
    }

    /// For each of some `groups` of traces, the position of the first that has the same words.
    pub(crate) fn first_copies(&self, groups: &[Vec<usize>]) -> Vec<usize> {
        let mut firsts = FxHashMap::default();
        let keys = groups.iter().map(|group| Words { sample: self, group });
        keys.enumerate().map(|(place, key)| *firsts.entry(key).or_insert(place)).collect()
    }
}

/// The words of a group, as a key that does not copy them.
struct Words<'a> {
    sample: &'a Sample,
    group: &'a [usize],
}

impl Words<'_> {
    fn iter(&self) -> impl Iterator<Item = &[Symbol]> {
        self.group.iter().map(|&index| self.sample.trace(index).symbols)
    }
}

impl PartialEq for Words<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.iter().eq(other.iter())
    }
}

impl Eq for Words<'_> {}

impl Hash for Words<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.iter().for_each(|word| word.hash(hasher));
    }
}
