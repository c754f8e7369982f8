//! A learned model: automata, a mixture, or an online learner of traces, which is both.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use mergeforest::files::Text;
use mergeforest::metrics::{self, Conformance, Detection};
use mergeforest::model::Probabilities;
use mergeforest::particle::{Families, Mixture};
use mergeforest::settings::Strategy;
use mergeforest::store::Stored;
use mergeforest::{Error, Finding, Label, Result};
use pyo3::prelude::*;
use serde_json::json;

use crate::data::{Data, named};
use crate::error::{exception, worded};
use crate::member::Member;
use crate::settings::Settings;
use crate::work::{detached, watched};

/// The model, its findings in words, and the figures among them.
type Fit = (Model, Vec<String>, BTreeMap<&'static str, f64>);

/// The log probability, anomaly score, p-value and flag of a case.
type Score = (f64, f64, Option<f64>, bool);

/// Symbols or outputs, each with its probability.
type Ranked<T> = Vec<(T, f64)>;

#[pyclass(frozen, module = "mergeforest._native")]
pub struct Model(Kind);

enum Kind {
    Automata(Arc<mergeforest::Model>),
    Online(Box<Mixture>),
}

impl From<mergeforest::Model> for Model {
    fn from(model: mergeforest::Model) -> Self {
        Self(Kind::Automata(model.into()))
    }
}

impl From<Mixture> for Model {
    fn from(mixture: Mixture) -> Self {
        Self(Kind::Online(mixture.into()))
    }
}

impl Model {
    pub fn automata(&self) -> Result<&mergeforest::Model> {
        match &self.0 {
            Kind::Automata(model) => Ok(model),
            Kind::Online(mixture) => mixture.model().ok_or_else(|| {
                Error::Unsupported("this needs automata, and a mixture has none".to_owned())
            }),
        }
    }

    /// The mixture, unless it is a learner of traces, for which its automata answer.
    fn mixture(&self) -> Option<&Mixture> {
        match &self.0 {
            Kind::Online(mixture) if mixture.model().is_none() => Some(mixture),
            _ => None,
        }
    }

    fn parse(text: &Text) -> Result<Self> {
        let families = Families::default();
        Ok(match Stored::parse(text, &families)? {
            Stored::Mixture(mixture) => (*mixture).into(),
            // Only a checkpoint of `particle` can go on learning.
            Stored::Automata(model) if model.settings().learner.strategy == Strategy::Particle => {
                Mixture::parse(text, &families).map_or_else(|_| (*model).into(), Self::from)
            }
            Stored::Automata(model) => (*model).into(),
        })
    }

    fn probabilities(&self, data: &Data) -> Result<Vec<Probabilities>> {
        let Some(mixture) = self.mixture() else {
            return Ok(self.automata()?.probabilities(data.sample()?));
        };
        let forecasts = mixture.predict_all(&data.records())?;
        let all: Option<_> = forecasts.iter().map(|forecast| forecast.probabilities()).collect();
        all.ok_or_else(|| Error::Data("the mixture has not yet seen a label".to_owned()))
    }
}

/// Runs `work` on the threads that `settings` ask for.
fn in_pool<T: Send>(
    py: Python<'_>,
    settings: &Settings,
    work: impl FnOnce() -> Result<T> + Send,
) -> PyResult<T> {
    detached(py, || settings.0.context(&()).install(work))
}

fn no_scores() -> Error {
    Error::Unsupported("this model gives labels and no probabilities of traces".to_owned())
}

fn figures(finding: &Finding) -> Vec<(&'static str, f64)> {
    match *finding {
        Finding::Expected { balanced_accuracy, unseen } => vec![
            ("expected_balanced_accuracy", balanced_accuracy),
            ("unseen_balanced_accuracy", unseen),
        ],
        Finding::Representative { balanced_accuracy, .. } => {
            vec![("representative_balanced_accuracy", balanced_accuracy)]
        }
        _ => Vec::new(),
    }
}

#[pymethods]
impl Model {
    /// Learns as the command `learn` does.
    #[staticmethod]
    fn learn(
        py: Python<'_>,
        data: &Data,
        settings: &Settings,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Fit> {
        watched(py, progress, |observer| {
            if settings.strategy() == Some(Strategy::Mixture.name()) {
                let mut mixture = Mixture::new(&settings.0, &Families::default())?;
                let (records, context) = (data.records(), settings.0.context(observer));
                let is_early = mixture.learn(&records, &context)? < records.len();
                let notes = is_early.then_some(Finding::StoppedEarly).into_iter();
                let notes = notes.chain(mixture.note_on_flag());
                let lines = notes.map(|note| format!("note: {}", worded(&note))).collect();
                return Ok((mixture.into(), lines, BTreeMap::new()));
            }
            let fit = mergeforest::learn(data.sample()?, &settings.0, observer)?;
            let lines = fit.report().map(|line| worded(&line)).collect();
            Ok((fit.model.into(), lines, fit.findings.iter().flat_map(figures).collect()))
        })
    }

    /// Learns as the command `stream` does, going on from a copy of `earlier`.
    #[staticmethod]
    fn observe(
        py: Python<'_>,
        earlier: Option<&Self>,
        data: &Data,
        settings: &Settings,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Fit> {
        watched(py, progress, |observer| {
            let mut mixture = match earlier.map(|model| &model.0) {
                None => Mixture::new(&settings.0, &Families::default())?,
                Some(Kind::Online(mixture)) => (**mixture).clone(),
                Some(Kind::Automata(_)) => {
                    return Err(Error::Unsupported(
                        "this model cannot go on learning; start anew with partial_fit".to_owned(),
                    ));
                }
            };
            let (records, context) = (data.records(), settings.0.context(observer));
            let mut notes = Vec::new();
            context.install(|| {
                for (done, record) in records.iter().enumerate() {
                    if !context.go_on(done as f64 / records.len() as f64)? {
                        notes.push(format!("note: {}", Finding::StoppedEarly));
                        break;
                    }
                    if let Some(since) = mixture.observe(record)?.drift {
                        notes.push(format!(
                            "note: drift: at case {}, a model of the cases since {since} took over \
                             from the old one",
                            mixture.position().records()
                        ));
                    }
                }
                Ok(())
            })?;
            Ok((mixture.into(), notes, BTreeMap::new()))
        })
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        detached(py, || Self::parse(&Text::open(&path)?))
    }

    #[staticmethod]
    fn from_json(py: Python<'_>, name: &str, json: &str) -> PyResult<Self> {
        detached(py, || Self::parse(&Text::new(name, json)))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        detached(py, || match &self.0 {
            Kind::Automata(model) => model.save(path),
            Kind::Online(mixture) => mixture.save(path),
        })
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let mut bytes = Vec::new();
        py.detach(|| match &self.0 {
            Kind::Automata(model) => model.write_json(&mut bytes),
            Kind::Online(mixture) => mixture.write_json(&mut bytes),
        })?;
        Ok(bytes)
    }

    fn with_false_alarms(&self, rate: f64) -> PyResult<Self> {
        let changed = match &self.0 {
            Kind::Automata(model) => {
                (**model).clone().with_false_alarms(Some(rate)).map(Self::from)
            }
            Kind::Online(mixture) => mixture.clone().with_false_alarms(Some(rate)).map(Self::from),
        };
        changed.map_err(exception)
    }

    fn settings(&self) -> Settings {
        Settings(match &self.0 {
            Kind::Automata(model) => model.settings().clone(),
            Kind::Online(mixture) => mixture.settings().clone(),
        })
    }

    /// Whether it can go on learning.
    fn is_online(&self) -> bool {
        matches!(self.0, Kind::Online(_))
    }

    fn false_alarms(&self) -> f64 {
        self.settings().0.false_alarms()
    }

    /// The name of the Python class that it is a model of.
    fn task(&self) -> &'static str {
        match (self.automata(), self.mixture()) {
            (Ok(model), _) if model.is_mealy() => "Transducer",
            (Ok(model), _) if model.is_detector() => "Detector",
            (_, Some(mixture)) if mixture.fields().class().is_none() => "Detector",
            _ => "Classifier",
        }
    }

    fn labels(&self) -> Vec<&str> {
        match self.mixture() {
            Some(mixture) => mixture.labels().iter().map(String::as_str).collect(),
            None => self.automata().map(|model| named(model.labels())).unwrap_or_default(),
        }
    }

    fn rejecting_label(&self) -> Option<&str> {
        self.automata().ok().map(|model| model.labels().name(model.rejecting_label().0))
    }

    fn alphabet(&self) -> Vec<&str> {
        self.automata().map(|model| named(model.alphabet())).unwrap_or_default()
    }

    fn outputs(&self) -> Vec<&str> {
        self.automata().map(|model| named(model.outputs())).unwrap_or_default()
    }

    fn members(&self) -> Vec<Member> {
        let model = match (&self.0, self.automata()) {
            (Kind::Automata(model), _) => Arc::clone(model),
            (_, Ok(model)) => Arc::new(model.clone()),
            (_, Err(_)) => return Vec::new(),
        };
        (0..model.members().len()).map(|index| Member { model: model.clone(), index }).collect()
    }

    fn weights(&self) -> Vec<f64> {
        self.automata().map(|model| model.weights().to_vec()).unwrap_or_default()
    }

    fn representative(&self) -> PyResult<usize> {
        self.automata().map(mergeforest::Model::representative_index).map_err(exception)
    }

    /// For each case, the position of its predicted label among the `labels`.
    fn predict(&self, py: Python<'_>, data: &Data, settings: &Settings) -> PyResult<Vec<u32>> {
        in_pool(py, settings, || {
            let predictions = match self.automata() {
                Ok(model) => model.predict(data.sample()?),
                Err(_) => self.probabilities(data)?.iter().map(Probabilities::prediction).collect(),
            };
            Ok(predictions.iter().map(|prediction| prediction.label.0).collect())
        })
    }

    /// The probability of each of the `labels`, for one case after the other.
    fn predict_proba(
        &self,
        py: Python<'_>,
        data: &Data,
        settings: &Settings,
    ) -> PyResult<Vec<f64>> {
        let labels = (0..self.labels().len() as u32).map(Label);
        in_pool(py, settings, || {
            let cases = self.probabilities(data)?;
            Ok(cases.iter().flat_map(|case| labels.clone().map(|label| case.of(label))).collect())
        })
    }

    fn scores(&self, py: Python<'_>, data: &Data, settings: &Settings) -> PyResult<Vec<Score>> {
        in_pool(py, settings, || match self.mixture() {
            Some(mixture) => Ok((mixture.predict_all(&data.records())?.iter())
                .map(|it| (it.log_probability, it.anomaly_score, it.p_value, it.anomalous))
                .collect()),
            None => Ok((self.automata()?.scores(data.sample()?).ok_or_else(no_scores)?.iter())
                .map(|it| (it.log_probability, it.anomaly_score, it.p_value, it.anomalous))
                .collect()),
        })
    }

    /// The anomaly score above which a case is flagged.
    fn threshold(&self) -> Option<f64> {
        match self.mixture() {
            Some(mixture) => Some(mixture.anomaly_threshold()),
            None => self.automata().ok()?.anomaly_threshold(),
        }
    }

    /// For each field of numbers, each record's estimate and interval, or NaN if it has the number.
    fn estimates(
        &self,
        py: Python<'_>,
        data: &Data,
        settings: &Settings,
    ) -> PyResult<BTreeMap<String, Vec<[f64; 3]>>> {
        in_pool(py, settings, || {
            let lacking = || Error::Unsupported("only a mixture estimates numbers".to_owned());
            let mixture = self.mixture().ok_or_else(lacking)?;
            let (fields, forecasts) = (mixture.fields(), mixture.predict_all(&data.records())?);
            let column = |field: usize| {
                let estimates = forecasts.iter().map(|forecast| forecast.estimates[field]);
                let rows =
                    estimates.map(|it| it.map_or([f64::NAN; 3], |e| [e.mean, e.low, e.high]));
                (fields.names()[field].clone(), rows.collect())
            };
            Ok(fields.numeric().map(column).collect())
        })
    }

    fn reasons(&self, py: Python<'_>, data: &Data, settings: &Settings) -> PyResult<Vec<String>> {
        in_pool(py, settings, || {
            Ok(self.automata()?.reasons(data.sample()?).iter().map(ToString::to_string).collect())
        })
    }

    fn next_events(
        &self,
        py: Python<'_>,
        data: &Data,
        settings: &Settings,
        count: usize,
    ) -> PyResult<Vec<Ranked<Option<&str>>>> {
        in_pool(py, settings, || {
            let model = self.automata()?;
            let name = |symbol: mergeforest::Symbol| model.alphabet().name(symbol.0);
            let traces = model.next_events(data.sample()?, count).ok_or_else(no_scores)?;
            Ok((traces.iter())
                .map(|events| {
                    events.iter().map(|it| (it.symbol.map(name), it.probability)).collect()
                })
                .collect())
        })
    }

    /// For each step of each trace, the position of its output among the `outputs`.
    fn replies(
        &self,
        py: Python<'_>,
        data: &Data,
        settings: &Settings,
    ) -> PyResult<Vec<Ranked<u32>>> {
        in_pool(py, settings, || {
            Ok((self.automata()?.replies(data.sample()?)?.iter())
                .map(|steps| steps.iter().map(|it| (it.output.0, it.probability)).collect())
                .collect())
        })
    }

    /// For each trace, the position of the first step whose output is not the predicted one.
    fn deviations(
        &self,
        py: Python<'_>,
        data: &Data,
        settings: &Settings,
    ) -> PyResult<Vec<Option<usize>>> {
        in_pool(py, settings, || {
            let deviations = self.automata()?.deviations(data.sample()?)?;
            Ok(deviations.iter().map(|first| first.map(|it| it.position)).collect())
        })
    }

    fn suggestions(&self, py: Python<'_>, count: usize) -> PyResult<Ranked<Vec<&str>>> {
        detached(py, || {
            let model = self.automata()?;
            let name = |input: &mergeforest::Symbol| model.alphabet().name(input.0);
            Ok((model.suggestions(count)?.iter())
                .map(|test| (test.inputs.iter().map(name).collect(), test.disagreement))
                .collect())
        })
    }

    /// The figures of the command `evaluate`, as JSON.
    fn evaluate(
        &self,
        py: Python<'_>,
        data: &Data,
        settings: &Settings,
        normal: Option<&str>,
    ) -> PyResult<String> {
        in_pool(py, settings, || {
            if let Some(mixture) = self.mixture() {
                return Ok(json!(mixture.evaluate(&data.records())?).to_string());
            }
            let (model, sample) = (self.automata()?, data.sample()?);
            let figures = if model.is_mealy() {
                json!(Conformance::of(model, sample)?)
            } else if Detection::suits(model, sample) {
                json!(Detection::of(model, sample, normal)?)
            } else {
                json!(metrics::evaluate(model, sample)?)
            };
            Ok(figures.to_string())
        })
    }
}
