//! The means and deviations of a study's figures.

use std::collections::BTreeMap;

use serde::Serialize;

use super::{Protocol, Run, Scores, Study, Task};
use crate::metrics::mean;

/// A figure of a run.
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    /// Its name in CSV and JSON.
    pub key: &'static str,
    /// Its heading in a table.
    pub title: &'static str,
    /// What it is, where a page has no figure to explain it.
    pub(crate) meaning: &'static str,
    pub(crate) decimals: usize,
    of: fn(&Run) -> Option<f64>,
}

const fn metric(
    key: &'static str,
    title: &'static str,
    decimals: usize,
    of: fn(&Run) -> Option<f64>,
) -> Metric {
    Metric { key, title, meaning: "", decimals, of }
}

impl Metric {
    const fn meaning(self, meaning: &'static str) -> Self {
        Self { meaning, ..self }
    }
}

/// The wall time of a run.
pub const SECONDS: Metric = metric("seconds", "seconds", 4, |run| Some(run.seconds));
/// The share of cases that are predicted right.
pub const ACCURACY: Metric = metric("accuracy", "accuracy", 3, |run| match &run.scores {
    Scores::Evaluation(scores) => Some(scores.accuracy),
    Scores::Classification(scores) => scores.accuracy,
    _ => None,
});
/// The mean recall of the labels.
pub const BALANCED_ACCURACY: Metric =
    metric("balanced_accuracy", "balanced acc.", 3, |run| match &run.scores {
        Scores::Evaluation(scores) => Some(scores.balanced_accuracy),
        Scores::Classification(scores) => scores.balanced_accuracy,
        _ => None,
    });
/// The area under the ROC curve, which folds, mixtures and anomaly scores have.
pub const AUC: Metric = metric("auc", "AUC", 3, |run| match &run.scores {
    Scores::Classification(scores) => scores.auc,
    scores => scores.detection()?.auc,
});
/// How surprised a model of normal traces is by a step. Lower is better.
pub const PERPLEXITY: Metric =
    metric("perplexity", "perplexity", 3, |run| run.scores.detection()?.perplexity).meaning(
        "On normal traces, the model is as unsure of the next event as of a choice among so many. \
         Lower is better, and 1 is certainty.",
    );
/// The share of traces in which a Mealy machine has every output right.
pub const TRACE_ACCURACY: Metric =
    metric("trace_accuracy", "trace acc.", 3, |run| Some(run.scores.conformance()?.trace_accuracy))
        .meaning("The share of traces with every output right, predicted from the inputs alone.");

const MEMBERS: Metric = metric("members", "members", 0, |run| Some(run.scores.size()?.0 as f64));
const STATES: Metric = metric("states", "states", 0, |run| Some(run.scores.size()?.1));
const NEXT_EVENT: Metric = metric("next_event_accuracy", "next-event acc.", 3, |run| {
    run.scores.detection()?.next_event_accuracy
})
.meaning("The share of the steps of normal traces, ends included, that were the likeliest.");

pub(crate) const DOUBLE_FAULT: Metric =
    metric("double_fault", "double fault", 3, |run| run.scores.variety()?.0);
pub(crate) const ENTROPY: Metric =
    metric("entropy", "entropy", 3, |run| Some(run.scores.variety()?.1));
pub(crate) const CONNECTIVITY: Metric =
    metric("agreement_connectivity", "connectivity", 1, |run| run.scores.variety()?.2);

const OF_EVALUATIONS: [Metric; 9] = [
    MEMBERS,
    STATES,
    SECONDS,
    metric("sensitivity", "sensitivity", 3, |run| run.scores.evaluation()?.sensitivity),
    metric("specificity", "specificity", 3, |run| run.scores.evaluation()?.specificity),
    BALANCED_ACCURACY,
    DOUBLE_FAULT,
    ENTROPY,
    CONNECTIVITY,
];

const OF_CLASSIFICATIONS: [Metric; 4] = [SECONDS, AUC, ACCURACY, BALANCED_ACCURACY];

const WITHOUT_FAULTS: [Metric; 6] = [
    MEMBERS,
    STATES,
    SECONDS,
    PERPLEXITY,
    NEXT_EVENT,
    metric("anomalous_share", "flagged", 4, |run| Some(run.scores.detection()?.anomalous_share))
        .meaning("The share of traces that are flagged as anomalous."),
];

const WITH_FAULTS: [Metric; 9] = [
    MEMBERS,
    STATES,
    SECONDS,
    PERPLEXITY,
    NEXT_EVENT,
    AUC.meaning("The chance that a faulty trace scores above a normal one. A guess has 0.5."),
    metric("f1", "F1", 3, |run| run.scores.detection()?.f1)
        .meaning("The harmonic mean of recall and of the share of flagged traces that are faulty."),
    metric("recall", "recall", 3, |run| run.scores.detection()?.recall)
        .meaning("The share of faulty traces that are flagged."),
    metric("false_alarm_rate", "false alarms", 4, |run| run.scores.detection()?.false_alarm_rate)
        .meaning("The share of normal traces that are flagged."),
];

const OF_OUTPUTS: [Metric; 8] = [
    MEMBERS,
    STATES,
    SECONDS,
    TRACE_ACCURACY,
    metric("step_accuracy", "step acc.", 4, |run| Some(run.scores.conformance()?.step_accuracy))
        .meaning("The share of steps with the right output."),
    DOUBLE_FAULT,
    ENTROPY,
    CONNECTIVITY,
];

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
        let has_faults = |run: &Run| run.scores.detection().is_some_and(|found| found.faulty > 0);
        match self.task() {
            Task::Labels if self.has_evaluations() => &OF_EVALUATIONS,
            Task::Labels => &OF_CLASSIFICATIONS,
            Task::Anomalies if self.runs.iter().any(has_faults) => &WITH_FAULTS,
            Task::Anomalies => &WITHOUT_FAULTS,
            Task::Outputs => &OF_OUTPUTS,
        }
    }

    pub(crate) fn task(&self) -> Task {
        self.runs.first().map_or(Task::Labels, |run| run.scores.task())
    }

    /// The figure by which entrants are ranked on `problem`, or on all.
    pub(crate) fn main_metric(&self, problem: Option<usize>) -> Metric {
        let has_auc = || self.runs_on(problem).iter().any(|run| (AUC.of)(run).is_some());
        match self.task() {
            Task::Labels if self.has_evaluations() => BALANCED_ACCURACY,
            Task::Anomalies if !has_auc() => PERPLEXITY,
            Task::Labels | Task::Anomalies => AUC,
            Task::Outputs => TRACE_ACCURACY,
        }
    }

    /// The summaries on `problem`, the best first; of equals, the last.
    pub(crate) fn ranked(&self, problem: usize) -> Vec<Summary<'_>> {
        let (metric, mut ranked) = (self.main_metric(Some(problem)), self.summaries(Some(problem)));
        let sign = if metric.key == PERPLEXITY.key { -1.0 } else { 1.0 };
        let merit = |of: &Summary<'_>| of.mean(&metric).map_or(f64::MIN, |mean| sign * mean);
        ranked.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
        ranked.reverse();
        ranked
    }
}
