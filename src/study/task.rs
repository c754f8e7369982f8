//! What the models of a study are asked to do.

use crate::metrics::Detection;
use crate::{Model, Sample};

/// It follows from the training traces, and decides the usual strategies and the figures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Task {
    /// Tell two or more labels apart.
    Labels,
    /// Foresee the events of normal traces, and flag other traces.
    Anomalies,
    /// Answer each input with its output.
    Outputs,
}

impl Task {
    pub(super) fn of(training: &Sample) -> Self {
        match training.labels().len() {
            _ if training.has_outputs() => Self::Outputs,
            0 | 1 => Self::Anomalies,
            _ => Self::Labels,
        }
    }

    /// What a `test` sample can show of `model`.
    pub(super) fn of_model(model: &Model, test: &Sample) -> Self {
        if model.is_mealy() {
            Self::Outputs
        } else if Detection::suits(model, test) {
            Self::Anomalies
        } else {
            Self::Labels
        }
    }

    /// What its training traces have, in a sentence.
    pub(super) fn sign(self) -> &'static str {
        match self {
            Self::Labels => "two or more labels",
            Self::Anomalies => "one label or none",
            Self::Outputs => "outputs",
        }
    }

    /// The most symbols on which one of the usual strategies takes part unasked. The time of these
    /// grows with about the square of the sample, and here it is several times that of `forest`.
    pub(super) fn most_symbols(strategy: &str) -> usize {
        match strategy {
            "edsm_allblue" | "random_walk" | "bmte" | "bmte_pruned" => 80_000,
            "edsm" | "mealy" | "alergia" | "aic" | "likelihoodratio" => 1_500_000,
            _ => usize::MAX,
        }
    }

    /// The strategies, unless others are named.
    pub(super) fn strategies(self) -> &'static [&'static str] {
        match self {
            Self::Labels => {
                &["edsm", "edsm_allblue", "random_walk", "bmte", "bmte_pruned", "forest"]
            }
            Self::Anomalies => &["alergia", "aic", "likelihoodratio", "particle", "forest"],
            Self::Outputs => &["mealy", "random_walk", "bmte", "bmte_pruned", "forest"],
        }
    }
}
