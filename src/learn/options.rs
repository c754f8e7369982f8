//! The options of the learners that search.

use crate::settings::ClassWeight;

/// The options of [`Forest`](super::Forest), [`Tables`](super::Tables), [`Merged`](super::Merged)
/// and [`Mealy`](super::Mealy).
#[derive(Clone, Debug)]
pub struct SearchOptions {
    /// The maximum number of members. If unset, the learner chooses.
    pub members: Option<usize>,
    /// The seed of all random choices.
    pub seed: u64,
    /// Scales the work that the search may do.
    pub effort: f64,
    /// How much a rare label counts when `Forest` or `Tables` predicts one.
    pub class_weight: ClassWeight,
    /// The label of traces that the model cannot place. If unset, the data decide. Mealy machines
    /// ignore it.
    pub rejecting_label: Option<String>,
}

impl Default for SearchOptions {
    fn default() -> Self {
        Self {
            members: None,
            seed: 1,
            effort: 1.0,
            class_weight: ClassWeight::Balanced,
            rejecting_label: None,
        }
    }
}
