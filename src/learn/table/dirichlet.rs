//! The evidence of the labels that end in a state.
//!
//! Each state draws labels from a distribution of its own, with a symmetric Dirichlet prior `α`.
//! With `n_y` ends of label `y`, `n` in all, and `L` labels,
//!
//! ```text
//! evidence = Γ(Lα) / Γ(n + Lα) · Π_y Γ(n_y + α) / Γ(α)        P(y) = (n_y + α) / (n + Lα)
//! ```

use crate::math::ln_rising;
use crate::model::classifier::PSEUDO_COUNT as ALPHA;

/// Log evidence, with the gamma function tabulated.
pub(super) struct Dirichlet {
    labels: usize,
    of_label: Vec<f64>,
    of_total: Vec<f64>,
}

impl Dirichlet {
    /// Tabulates the counts up to `traces`, for `labels` different labels.
    pub(super) fn new(labels: usize, traces: usize) -> Self {
        let table = |alpha| (0..=traces as u32).map(|count| ln_rising(alpha, count)).collect();
        Self { labels, of_label: table(ALPHA), of_total: table(ALPHA * labels as f64) }
    }

    /// The log evidence of the label counts of one or more states.
    pub(super) fn log_evidence(&self, counts: &[u32]) -> f64 {
        let of_state = |counts: &[u32]| {
            let labels: f64 = counts.iter().map(|&count| self.of_label[count as usize]).sum();
            labels - self.of_total[counts.iter().sum::<u32>() as usize]
        };
        counts.chunks_exact(self.labels).map(of_state).sum()
    }
}

/// The log evidence of the label counts of one state, however large.
pub(super) fn log_evidence(counts: &[u32]) -> f64 {
    let labels: f64 = counts.iter().map(|&count| ln_rising(ALPHA, count)).sum();
    labels - ln_rising(ALPHA * counts.len() as f64, counts.iter().sum())
}

/// The probability of each label for the next trace that ends in a state with these counts.
pub(super) fn posterior(counts: &[u32]) -> impl Iterator<Item = f64> {
    let total = f64::from(counts.iter().sum::<u32>()) + ALPHA * counts.len() as f64;
    counts.iter().map(move |&count| (f64::from(count) + ALPHA) / total)
}

/// The label with the most ends, if there are any. The first wins a tie.
pub(super) fn majority(counts: &[u32]) -> Option<usize> {
    (0..counts.len()).rev().max_by_key(|&label| counts[label]).filter(|&label| counts[label] > 0)
}
