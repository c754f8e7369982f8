//! The means and deviations of a study's figures.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Protocol, Run, Scores, Study};
use crate::metrics::mean;

/// A figure of a run.
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    /// Its name in CSV and JSON.
    pub key: &'static str,
    /// Its heading in a table.
    pub title: &'static str,
    pub(crate) decimals: usize,
    of: fn(&Run) -> Option<f64>,
}

const fn metric(
    key: &'static str,
    title: &'static str,
    decimals: usize,
    of: fn(&Run) -> Option<f64>,
) -> Metric {
    Metric { key, title, decimals, of }
}

/// The wall time of a run.
pub const SECONDS: Metric = metric("seconds", "seconds", 4, |run| Some(run.seconds));
/// The share of cases that are predicted right.
pub const ACCURACY: Metric = metric("accuracy", "accuracy", 3, |run| match &run.scores {
    Scores::Evaluation(scores) => Some(scores.accuracy),
    Scores::Classification(scores) => scores.accuracy,
});
/// The mean recall of the labels.
pub const BALANCED_ACCURACY: Metric =
    metric("balanced_accuracy", "balanced acc.", 3, |run| match &run.scores {
        Scores::Evaluation(scores) => Some(scores.balanced_accuracy),
        Scores::Classification(scores) => scores.balanced_accuracy,
    });
/// The area under the ROC curve, which folds and mixtures have.
pub const AUC: Metric = metric("auc", "AUC", 3, |run| run.scores.classification()?.auc);

pub(crate) const DOUBLE_FAULT: Metric =
    metric("double_fault", "double fault", 3, |run| run.scores.evaluation()?.double_fault);
pub(crate) const ENTROPY: Metric =
    metric("entropy", "entropy", 3, |run| Some(run.scores.evaluation()?.entropy));
pub(crate) const CONNECTIVITY: Metric =
    metric("agreement_connectivity", "connectivity", 1, |run| {
        run.scores.evaluation()?.agreement_connectivity
    });

const OF_EVALUATIONS: [Metric; 9] = [
    metric("members", "members", 0, |run| Some(run.scores.evaluation()?.members as f64)),
    metric("states", "states", 0, |run| Some(run.scores.evaluation()?.states)),
    SECONDS,
    metric("sensitivity", "sensitivity", 3, |run| run.scores.evaluation()?.sensitivity),
    metric("specificity", "specificity", 3, |run| run.scores.evaluation()?.specificity),
    BALANCED_ACCURACY,
    DOUBLE_FAULT,
    ENTROPY,
    CONNECTIVITY,
];

const OF_CLASSIFICATIONS: [Metric; 4] = [SECONDS, AUC, ACCURACY, BALANCED_ACCURACY];

/// What a standard deviation is taken over. Runs that differ in anything else are averaged first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    /// The seeds of a held-out test.
    Seeds,
    /// The folds of one problem.
    Folds,
    /// Several cross-validated problems, whose folds have nothing to do with each other.
    Problems,
}

impl Over {
    /// Its name in a sentence.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Seeds => "seeds",
            Self::Folds => "folds",
            Self::Problems => "problems",
        }
    }
}

/// The mean of some [values](Summary::values).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation, given two or more values.
    pub deviation: Option<f64>,
}

/// The runs of one entrant, on one problem or on all.
#[derive(Clone, Debug)]
pub struct Summary<'s> {
    /// Its number for [`Study::entrant`].
    pub entrant: usize,
    /// The runs. There is at least one.
    pub runs: Vec<&'s Run>,
    over: Over,
}

impl Summary<'_> {
    /// The mean of `metric` for each seed, fold or problem: see [`Study::deviation_over`].
    pub fn values(&self, metric: &Metric) -> Vec<Option<f64>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for run in &self.runs {
            let group = match self.over {
                Over::Seeds => run.repeat,
                Over::Folds => run.fold,
                Over::Problems => run.problem,
            };
            groups.entry(group).or_default().extend((metric.of)(run));
        }
        groups.into_values().map(mean).collect()
    }

    /// The mean and the deviation of those [`values`](Self::values) that are defined.
    pub fn spread(&self, metric: &Metric) -> Option<Spread> {
        let values: Vec<f64> = self.values(metric).into_iter().flatten().collect();
        let mean = mean(values.iter().copied())?;
        let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
        let deviation = (values.len() > 1).then(|| (squares / (values.len() - 1) as f64).sqrt());
        Some(Spread { mean, deviation })
    }

    /// The mean of [`spread`](Self::spread).
    pub fn mean(&self, metric: &Metric) -> Option<f64> {
        self.spread(metric).map(|spread| spread.mean)
    }

    /// The number of problems that it has runs on.
    pub fn problems(&self) -> usize {
        self.runs.chunk_by(|a, b| a.problem == b.problem).count()
    }
}

impl Study {
    /// A summary for each entrant that has runs on `problem`, or on any.
    pub fn summaries(&self, problem: Option<usize>) -> Vec<Summary<'_>> {
        let mut by_entrant = BTreeMap::<_, Vec<_>>::new();
        for run in self.runs_on(problem) {
            by_entrant.entry(run.entrant).or_default().push(run);
        }
        let over = self.deviation_over(problem);
        by_entrant.into_iter().map(|(entrant, runs)| Summary { entrant, runs, over }).collect()
    }

    /// The [`summaries`](Self::summaries) of one problem after another, each with its name.
    pub fn summaries_by_problem(&self) -> impl Iterator<Item = (&str, Summary<'_>)> {
        self.problems.iter().enumerate().flat_map(|(place, problem)| {
            self.summaries(Some(place)).into_iter().map(|summary| (&*problem.name, summary))
        })
    }

    /// What the deviations on `problem`, or on all, are taken over.
    pub fn deviation_over(&self, problem: Option<usize>) -> Over {
        match self.protocol {
            Protocol::HeldOut => Over::Seeds,
            _ if problem.is_none() && self.problems.len() > 1 => Over::Problems,
            _ => Over::Folds,
        }
    }

    /// Whether its runs have an [`Evaluation`](crate::metrics::Evaluation), rather than an AUC.
    pub(crate) fn has_evaluations(&self) -> bool {
        self.runs.iter().any(|run| run.scores.evaluation().is_some())
    }

    /// The figures that sum it up, in the order of its tables.
    pub fn metrics(&self) -> &'static [Metric] {
        if self.has_evaluations() { &OF_EVALUATIONS } else { &OF_CLASSIFICATIONS }
    }
}
