//! All that a study does differently for each task.

use super::metric::{self, Metric};
use super::portrait::Portrait;
use crate::metrics::Folds;
use crate::model::Task;
use crate::settings::Heuristic;
use crate::{Model, Result, Sample, Settings};

/// The most symbols on which a strategy takes part unasked. The time of the greedy and the random
/// strategies grows with about the square of the sample. At these sizes it can reach that of `forest`.
const RANDOM_WITH_OUTPUTS: usize = 4_000;
const RANDOM: usize = 25_000;
const ALL_PAIRS: usize = 80_000;
const STATISTICAL: usize = 400_000;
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
    /// The flag of `compare` that only this task takes, if any.
    pub(super) flag: Option<&'static str>,
    /// Changes the settings that all entrants share.
    pub(super) prepare: fn(&mut Settings),
    /// Deals a sample into a number of folds, by a seed.
    pub(super) folds: fn(&Sample, usize, u64) -> Result<Folds>,
    /// Whether the traces are a log: a test may repeat a training trace, and all entrants read the
    /// traces as `learn` does.
    pub(super) is_log: bool,
    /// Whether a test case is scored only if it has a label.
    pub(super) needs_labels: bool,
    /// Adds what is worth a look in a test sample, given the label of its normal traces.
    pub(super) portray: fn(&mut Portrait, &Model, &Sample, Option<&str>) -> Result<()>,
}

impl Task {
    pub(super) const ALL: [Self; 3] = [Self::Labels, Self::Anomalies, Self::Outputs];

    pub(crate) fn profile(self) -> Profile {
        match self {
            Self::Labels => Profile {
                sign: "two or more labels",
                strategies: &[
                    ("edsm", GREEDY),
                    ("edsm_allblue", ALL_PAIRS),
                    ("random_walk", RANDOM),
                    ("bmte", RANDOM),
                    ("bmte_pruned", RANDOM),
                    ("forest", ANY),
                ],
                tables: &[
                    ("positive_share", &metric::OF_ENSEMBLES, metric::BALANCED_ACCURACY),
                    ("cases", &metric::OF_CLASSIFIERS, metric::AUC),
                ],
                flag: Some("--flexfringe"),
                prepare: |_| {},
                folds: |sample, count, seed| Ok(Folds::of_traces(sample, count, seed)),
                is_log: false,
                needs_labels: true,
                portray: |portrait, model, sample, _| portrait.add_votes(model, sample),
            },
            Self::Anomalies => Profile {
                sign: "one label or none",
                strategies: &[
                    ("alergia", GREEDY),
                    ("aic", STATISTICAL),
                    ("likelihoodratio", STATISTICAL),
                    ("particle", ANY),
                    ("forest", ANY),
                ],
                tables: &[
                    ("auc", &metric::WITH_FAULTS, metric::AUC),
                    ("recall", &metric::WITH_FAULTS, metric::PERPLEXITY),
                    ("traces", &metric::WITHOUT_FAULTS, metric::PERPLEXITY),
                ],
                flag: Some("--normal"),
                prepare: |settings| {
                    // The ends of traces are scored, so a heuristic must not ignore them.
                    settings.statistics.final_prob = true;
                    // The usual heuristic of the merge-tree ensembles needs labels.
                    settings.default_base(Heuristic::Alergia);
                },
                folds: |sample, count, seed| Ok(Folds::of_log(sample, count, seed)),
                is_log: true,
                needs_labels: false,
                portray: Portrait::add_anomalies,
            },
            Self::Outputs => Profile {
                sign: "outputs",
                strategies: &[
                    ("mealy", ALL_PAIRS),
                    ("random_walk", RANDOM_WITH_OUTPUTS),
                    ("bmte", RANDOM_WITH_OUTPUTS),
                    ("bmte_pruned", RANDOM_WITH_OUTPUTS),
                    ("forest", ANY),
                ],
                tables: &[("steps", &metric::OF_OUTPUTS, metric::TRACE_ACCURACY)],
                flag: None,
                prepare: |_| {},
                folds: |it, count, seed| Ok(Folds::of_traces(&*it.fully_labelled()?, count, seed)),
                is_log: false,
                needs_labels: false,
                portray: |portrait, model, sample, _| portrait.add_deviations(model, sample),
            },
        }
    }
}
