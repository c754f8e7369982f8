//! The labels of training traces that come again.
//!
//! Logs repeat themselves, and the earlier labels of the very same trace say more than any
//! likeness to other traces. With `c(label)` of its `c` copies under a label, and the probability
//! `p(label)` that it would have as a new trace,
//!
//! ```text
//! P(label) = (c(label) + concentration p(label)) / (c + concentration)
//! ```

#[derive(Clone, Debug)]
pub(crate) struct Repeats {
    /// Low where copies agree with each other, and high where they say little of the next one.
    pub(crate) concentration: f64,
    /// The [hash](crate::math::hash_word) of a trace, a label and its copies, sorted.
    pub(crate) counts: Vec<(u64, u32, u32)>,
}

impl Repeats {
    /// Each label of the trace with this `hash`, with its copies.
    pub(super) fn copies(&self, hash: u64) -> impl Iterator<Item = (u32, u32)> + Clone {
        let from = &self.counts[self.counts.partition_point(|entry| entry.0 < hash)..];
        from.iter()
            .take_while(move |entry| entry.0 == hash)
            .map(|&(_, label, copies)| (label, copies))
    }

    /// Adds to `probabilities` what is known of the trace with this `hash`.
    pub(super) fn apply(&self, hash: u64, probabilities: &mut [f64]) {
        let counts = self.copies(hash).map(|(label, copies)| (label as usize, f64::from(copies)));
        add_copies(probabilities, counts, self.concentration);
    }
}

/// The formula above, for `counts` of copies by label.
pub(crate) fn add_copies(
    probabilities: &mut [f64],
    counts: impl Iterator<Item = (usize, f64)> + Clone,
    concentration: f64,
) {
    let total = concentration + counts.clone().map(|(_, copies)| copies).sum::<f64>();
    probabilities.iter_mut().for_each(|probability| *probability *= concentration / total);
    counts.for_each(|(label, copies)| probabilities[label] += copies / total);
}
