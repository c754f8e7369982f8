//! The labels of training traces that come again.
//!
//! Logs repeat themselves, and the earlier labels of the very same trace say more than any
//! likeness to other traces. With `c(label)` of its `c` copies under a label, and the probability
//! `p(label)` that it would have as a new trace,
//!
//! ```text
//! P(label) = (c(label) + concentration p(label)) / (c + concentration)
//! ```

use crate::Symbol;
use crate::math::split_mix;

#[derive(Clone, Debug)]
pub(crate) struct Repeats {
    /// Low where copies agree with each other, and high where they say little of the next one.
    pub(crate) concentration: f64,
    /// The [`hash`] of a trace, a label and its copies, sorted.
    pub(crate) counts: Vec<(u64, u32, u32)>,
}

impl Repeats {
    /// Adds to `probabilities` what is known of the trace with this `hash`.
    pub(super) fn apply(&self, hash: u64, probabilities: &mut [f64]) {
        let from = &self.counts[self.counts.partition_point(|entry| entry.0 < hash)..];
        let own = from.iter().take_while(|entry| entry.0 == hash);
        let counts = own.map(|&(_, label, copies)| (label as usize, f64::from(copies)));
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

/// Model files hold these, so the function must never change. It has 53 bits, which any reader of
/// JSON keeps.
pub(crate) fn hash(word: &[Symbol]) -> u64 {
    word.iter().fold(0, |hash, &symbol| split_mix(hash, symbol.0)) >> 11
}
