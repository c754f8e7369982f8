//! Which traces of a sample were cut from the same trace of its file.

use std::collections::BTreeMap;

use super::Sample;

/// The windows of a lone trace are divided into so many stretches, which overlap only at their ends.
const STRETCHES: usize = 20;

impl Sample {
    /// The positions of the windows of each trace, in order. Windows give each other away, so they
    /// are held out together. A trace that was not cut is a group of its own.
    pub(crate) fn window_groups(&self) -> Vec<Vec<usize>> {
        let is_cut = self.provenance.windowed.is_some();
        let mut windows: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
        for (index, trace) in self.iter().enumerate() {
            let whole = if is_cut { trace.origin.trace as usize } else { index };
            windows.entry(whole).or_default().push(index);
        }
        let groups: Vec<_> = windows.into_values().collect();
        match &groups[..] {
            [lone] => lone.chunks(lone.len().div_ceil(STRETCHES)).map(Vec::from).collect(),
            _ => groups,
        }
    }
}
