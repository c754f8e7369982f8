//! What a study does by default for each task.

use super::metric::{self, Metric};
use crate::model::Task;

/// The most symbols on which a strategy takes part unasked. The time of the greedy and the random
/// strategies grows with about the square of the sample. At these sizes it is several times that
/// of `forest`.
const RANDOM: usize = 80_000;
const GREEDY: usize = 1_500_000;
const ANY: usize = usize::MAX;

pub(crate) struct Profile {
    /// What its training traces have, in a sentence.
    pub(super) sign: &'static str,
    /// The strategies unless others are named, each with the most symbols that it is run on.
    pub(super) strategies: &'static [(&'static str, usize)],
    /// Choices of table, each as a key, the columns, and the column that ranks the entrants. The
    /// first choice is used for whose key the runs have a figure.
    pub(super) tables: &'static [(&'static str, &'static [Metric], Metric)],
}

impl Task {
    pub(crate) fn profile(self) -> Profile {
        match self {
            Self::Labels => Profile {
                sign: "two or more labels",
                strategies: &[
                    ("edsm", GREEDY),
                    ("edsm_allblue", RANDOM),
                    ("random_walk", RANDOM),
                    ("bmte", RANDOM),
                    ("bmte_pruned", RANDOM),
                    ("forest", ANY),
                ],
                tables: &[
                    ("positive_share", &metric::OF_ENSEMBLES, metric::BALANCED_ACCURACY),
                    ("cases", &metric::OF_CLASSIFIERS, metric::AUC),
                ],
            },
            Self::Anomalies => Profile {
                sign: "one label or none",
                strategies: &[
                    ("alergia", GREEDY),
                    ("aic", GREEDY),
                    ("likelihoodratio", GREEDY),
                    ("particle", ANY),
                    ("forest", ANY),
                ],
                tables: &[
                    ("auc", &metric::WITH_FAULTS, metric::AUC),
                    ("recall", &metric::WITH_FAULTS, metric::PERPLEXITY),
                    ("traces", &metric::WITHOUT_FAULTS, metric::PERPLEXITY),
                ],
            },
            Self::Outputs => Profile {
                sign: "outputs",
                strategies: &[
                    ("mealy", GREEDY),
                    ("random_walk", RANDOM),
                    ("bmte", RANDOM),
                    ("bmte_pruned", RANDOM),
                    ("forest", ANY),
                ],
                tables: &[("steps", &metric::OF_OUTPUTS, metric::TRACE_ACCURACY)],
            },
        }
    }
}
