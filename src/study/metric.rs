//! The figures that sum up a study.

/// A figure of a run.
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    /// Its name in CSV and JSON, and among the [`Figures`](crate::predictor::Figures).
    pub key: &'static str,
    /// Its heading in a table.
    pub title: &'static str,
    /// What it is, where a page has no figure to explain it.
    pub(crate) meaning: &'static str,
    pub(crate) decimals: usize,
}

const fn metric(key: &'static str, title: &'static str, decimals: usize) -> Metric {
    Metric { key, title, meaning: "", decimals }
}

impl Metric {
    const fn meaning(self, meaning: &'static str) -> Self {
        Self { meaning, ..self }
    }
}

/// The wall time of a run.
pub const SECONDS: Metric = metric("seconds", "seconds", 4);

/// The share of cases that are predicted right.
pub const ACCURACY: Metric = metric("accuracy", "accuracy", 3);

/// The mean recall of the labels.
pub const BALANCED_ACCURACY: Metric = metric("balanced_accuracy", "balanced acc.", 3);

/// The area under the ROC curve.
pub const AUC: Metric = metric("auc", "AUC", 3);

/// How surprised a model of normal traces is by a step. Lower is better.
pub const PERPLEXITY: Metric = metric("perplexity", "perplexity", 3).meaning(
    "How uncertain the model is of the next event of a normal trace. At 4, it is as uncertain as a \
     choice among four equally likely events. Lower is better, and 1 is certainty.",
);

/// The share of traces in which a Mealy machine has every output right.
pub const TRACE_ACCURACY: Metric = metric("trace_accuracy", "trace acc.", 3)
    .meaning("The share of traces with every output right, predicted from the inputs alone.");

const MEMBERS: Metric = metric("members", "members", 0);
const STATES: Metric = metric("states", "states", 0);
const NEXT_EVENT: Metric = metric("next_event_accuracy", "next-event acc.", 3)
    .meaning("The share of the steps of normal traces, ends included, that were the likeliest.");
pub(crate) const DOUBLE_FAULT: Metric = metric("double_fault", "double fault", 3);
pub(crate) const ENTROPY: Metric = metric("entropy", "entropy", 3);
pub(crate) const CONNECTIVITY: Metric = metric("agreement_connectivity", "connectivity", 1);

pub(super) const OF_ENSEMBLES: [Metric; 9] = [
    MEMBERS,
    STATES,
    SECONDS,
    metric("sensitivity", "sensitivity", 3),
    metric("specificity", "specificity", 3),
    BALANCED_ACCURACY,
    DOUBLE_FAULT,
    ENTROPY,
    CONNECTIVITY,
];

pub(super) const OF_CLASSIFIERS: [Metric; 4] = [SECONDS, AUC, ACCURACY, BALANCED_ACCURACY];

pub(super) const WITHOUT_FAULTS: [Metric; 6] = [
    MEMBERS,
    STATES,
    SECONDS,
    PERPLEXITY,
    NEXT_EVENT,
    metric("anomalous_share", "flagged", 4)
        .meaning("The share of traces that are flagged as anomalous."),
];

pub(super) const WITH_FAULTS: [Metric; 9] = [
    MEMBERS,
    STATES,
    SECONDS,
    PERPLEXITY,
    NEXT_EVENT,
    AUC.meaning("The chance that a faulty trace scores above a normal one. A guess has 0.5."),
    metric("f1", "F1", 3)
        .meaning("The harmonic mean of recall and of the share of flagged traces that are faulty."),
    metric("recall", "recall", 3).meaning("The share of faulty traces that are flagged."),
    metric("false_alarm_rate", "false alarms", 4)
        .meaning("The share of normal traces that are flagged."),
];

pub(super) const OF_OUTPUTS: [Metric; 8] = [
    MEMBERS,
    STATES,
    SECONDS,
    TRACE_ACCURACY,
    metric("step_accuracy", "step acc.", 4).meaning("The share of steps with the right output."),
    DOUBLE_FAULT,
    ENTROPY,
    CONNECTIVITY,
];
