//! The trait that every kind of model implements.

use super::data::Data;
use super::figures::Figures;
use super::rows::{Datum, Rows};
use crate::model::Task;
use crate::model::detector::most_anomalous;
use crate::{Error, Model, Result, Settings, Source};

/// What [`Predictor::rows`] adds to a model's answer. It is an error to ask for what the model
/// cannot give.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Wanted {
    /// Each member's label.
    pub members: bool,
    /// The probability of each label, as `probability_LABEL`.
    pub probabilities: bool,
    /// The reason, and the step that it is about.
    pub explain: bool,
    /// This number of the likeliest next events.
    pub next: usize,
    /// The time that is left, with its interval.
    pub remaining: bool,
    /// A row for each event, and not for each trace.
    pub steps: bool,
}

impl Wanted {
    /// Whether it asks what is to come, and so takes the traces to be [unfinished](Model::for_running).
    pub fn implies_open(&self) -> bool {
        self.next > 0 || self.remaining
    }
}

/// How [`Predictor::evaluate`] scores a model.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Scoring<'a> {
    /// What the model is tested on. Unset, that is its own task.
    pub task: Option<Task>,
    /// For a model of normal traces: their label among the test traces. Any other marks a fault.
    pub normal: Option<&'a str>,
    /// For labels, only the figures that every classifier has: accuracy, recall and AUC.
    pub brief: bool,
}

/// A model of any kind. Work runs on the threads of the caller's pool, if there is one.
pub trait Predictor: Sync {
    /// What it is for.
    fn task(&self) -> Task;

    /// The settings that it was learned with.
    fn settings(&self) -> &Settings;

    /// The names of its labels.
    fn label_names(&self) -> Vec<&str>;

    /// Its automata, unless it is a mixture over records.
    fn automata(&self) -> Result<&Model>;

    /// The anomaly score above which it flags a case, if it gives scores.
    fn threshold(&self) -> Option<f64>;

    /// Reads the traces or records that it is to predict.
    fn read(&self, source: Source<'_>, settings: &Settings) -> Result<Data<'static>>;

    /// A row for each case of `data`, or for each event. The first columns are the id and the
    /// answer; `docs/commands.md` lists them all.
    fn rows<'a>(&'a self, data: &'a Data<'_>, wanted: &Wanted) -> Result<Rows<'a>>;

    /// Its figures on `data`.
    fn evaluate(&self, data: &Data<'_>, scoring: &Scoring<'_>) -> Result<Figures>;

    /// The `count` cases of `data` with the highest anomaly scores, the worst first.
    fn most_anomalous(&self, data: &Data<'_>, count: usize) -> Result<Data<'static>> {
        self.threshold().ok_or_else(needs_scores)?;
        let rows = self.rows(data, &Wanted::default())?.only(&["anomaly_score"])?;
        let score = |cell| if let Datum::Number(score, _) = cell { score } else { 0.0 };
        data.select(most_anomalous(rows.flatten().map(score), count))
    }
}

pub(super) fn needs_scores() -> Error {
    Error::Setting(
        "--top and --next need probabilities of traces, and this model gives none; learn one from \
         traces with one label or none"
            .to_owned(),
    )
}
