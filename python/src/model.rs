//! A learned model of any kind.

use std::collections::BTreeMap;
use std::path::PathBuf;

use mergeforest::files::Text;

use mergeforest::model::Classifier;
use mergeforest::particle::{Families, Mixture};
use mergeforest::predictor::{Datum, Scoring, Wanted};
use mergeforest::traces::Note;
use mergeforest::{AnyModel, Finding, Fit};
use pyo3::prelude::*;

use crate::data::Data;
use crate::error::{exception, worded};
use crate::member::Member;
use crate::settings::Settings;
use crate::work::{detached, watched};

/// The traces that are explained between two looks for Ctrl-C.
const EXPLAINED_AT_ONCE: usize = 500;

/// The model, its findings in words, and the figures among them.
pub type Learned = (Model, Vec<String>, BTreeMap<&'static str, f64>);

#[pyclass(frozen, module = "mergeforest._native")]
pub struct Model(pub AnyModel);

/// A cell that is not blank.
#[derive(IntoPyObject)]
enum Cell {
    Integer(u64),
    Number(f64),
    Text(String),
}

fn cell(datum: Datum<'_>) -> Option<Cell> {
    match datum {
        Datum::Blank => None,
        Datum::Integer(integer) => Some(Cell::Integer(integer)),
        Datum::Number(number, _) => Some(Cell::Number(number)),
        Datum::Text(text) => Some(Cell::Text(text.into_owned())),
    }
}

pub fn learned(fit: Fit<AnyModel>) -> Learned {
    let figures = fit.findings.iter().flat_map(Finding::figures).collect();
    let lines = fit.report().map(|line| worded(&line)).collect();
    (Model(fit.model), lines, figures)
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
    ) -> PyResult<Learned> {
        watched(py, progress, |observer| AnyModel::learn(&data.0, &settings.0, observer))
            .map(learned)
    }

    /// Learns as the command `stream` does, going on from a copy of `earlier` if that is online.
    #[staticmethod]
    fn observe(
        py: Python<'_>,
        earlier: Option<&Self>,
        data: &Data,
        settings: &Settings,
        progress: Option<Py<PyAny>>,
    ) -> PyResult<Learned> {
        watched(py, progress, |observer| {
            let mixture = match earlier {
                Some(Self(AnyModel::Online(mixture))) => Mixture::clone(mixture),
                _ => Mixture::new(&settings.0, &Families::default())?,
            };
            AnyModel::observe(mixture, &data.0, &settings.0.context(observer)).map(learned)
        })
    }

    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        detached(py, || AnyModel::parse(&Text::open(&path)?, &Families::default()).map(Self))
    }

    #[staticmethod]
    fn from_json(py: Python<'_>, name: &str, json: &str) -> PyResult<Self> {
        detached(py, || AnyModel::parse(&Text::new(name, json), &Families::default()).map(Self))
    }

    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        detached(py, || self.0.save(path))
    }

    fn to_json(&self, py: Python<'_>) -> PyResult<Vec<u8>> {
        let mut bytes = Vec::new();
        py.detach(|| self.0.write_json(&mut bytes))?;
        Ok(bytes)
    }

    fn with_false_alarms(&self, rate: f64) -> PyResult<Self> {
        self.0.clone().with_false_alarms(Some(rate)).map(Self).map_err(exception)
    }

    /// The same model for traces that may be unfinished. `now` is a time as text.
    fn for_running(&self, data: &Data, open: bool, now: Option<&str>) -> PyResult<Self> {
        self.0.clone().for_running(&data.0, open, now).map(Self).map_err(exception)
    }

    /// The strongest guards in words.
    fn guards(&self) -> Vec<String> {
        self.0.automata().map(mergeforest::Model::strongest_guards).unwrap_or_default()
    }

    fn settings(&self) -> Settings {
        Settings(self.0.settings().clone())
    }

    /// Whether it can go on learning.
    fn is_online(&self) -> bool {
        matches!(self.0, AnyModel::Online(_))
    }

    fn false_alarms(&self) -> f64 {
        self.0.settings().false_alarms()
    }

    /// `Labels`, `Anomalies` or `Outputs`.
    fn task(&self) -> String {
        format!("{:?}", self.0.task())
    }

    fn labels(&self) -> Vec<&str> {
        self.0.label_names()
    }

    /// The alphabet, and the names of the outputs.
    fn names(&self) -> [Vec<&str>; 2] {
        let names = self.0.automata().map(|model| [model.alphabet(), model.outputs()]);
        names.map(|lists| lists.map(|names| names.iter().collect())).unwrap_or_default()
    }

    fn members(&self) -> Vec<Member> {
        self.0.automata().map(Member::all).unwrap_or_default()
    }

    /// For each label, the events and n-grams that speak most for it.
    fn signs(&self) -> Vec<(String, Vec<String>)> {
        let classifier = self.0.automata().and_then(mergeforest::Model::classifier);
        classifier.map(Classifier::strongest_signs).unwrap_or_default()
    }

    /// What to know of its probabilities of labels.
    fn probability_notes(&self) -> Vec<String> {
        self.0.automata().ok().and_then(Note::on_probabilities).iter().map(worded).collect()
    }

    /// The anomaly score above which a case is flagged.
    fn threshold(&self) -> Option<f64> {
        self.0.threshold()
    }

    /// Some columns of the command `predict` by their `names`, or all for None.
    #[pyo3(signature = (data, settings, names, *, explain=false, next=0, remaining=false, steps=false))]
    #[allow(clippy::too_many_arguments, reason = "they are keywords in Python")]
    fn columns(
        &self,
        py: Python<'_>,
        data: &Data,
        settings: &Settings,
        names: Option<Vec<String>>,
        explain: bool,
        next: usize,
        remaining: bool,
        steps: bool,
    ) -> PyResult<BTreeMap<String, Vec<Option<Cell>>>> {
        let mut wanted = Wanted::default();
        (wanted.probabilities, wanted.explain, wanted.next, wanted.steps) =
            (true, explain, next, steps);
        wanted.remaining = remaining;
        let mut columns = BTreeMap::<_, Vec<_>>::new();
        let mut add = |model: &AnyModel, data: &mergeforest::Data<'_>| {
            let rows = model.rows(data, &wanted)?;
            let rows = if let Some(names) = &names { rows.only(names)? } else { rows };
            let mut own = Vec::from_iter(rows.names().map(|name| (name.to_owned(), Vec::new())));
            for row in rows {
                own.iter_mut().zip(row).for_each(|((_, cells), datum)| cells.push(cell(datum)));
            }
            own.into_iter()
                .for_each(|(name, cells)| columns.entry(name).or_default().extend(cells));
            Ok(())
        };
        if !explain {
            detached(py, || settings.0.context(&()).install(|| add(&self.0, &data.0)))?;
            return Ok(columns);
        }
        // Reasons take long, so they are found a block at a time, and Ctrl-C ends that.
        watched(py, None, |observer| {
            let (model, context) = (self.0.clone().for_data(&data.0), settings.0.context(observer));
            context.install(|| {
                (0..data.0.len().max(1)).step_by(EXPLAINED_AT_ONCE).try_for_each(|first| {
                    context.go_on(0.0)?;
                    add(&model, &data.0.select((first..data.0.len()).take(EXPLAINED_AT_ONCE))?)
                })
            })
        })?;
        Ok(columns)
    }

    fn suggestions(&self, py: Python<'_>, count: usize) -> PyResult<Vec<(Vec<&str>, f64)>> {
        detached(py, || {
            let model = self.0.automata()?;
            let name = |input: &mergeforest::Symbol| model.alphabet().name(input.0);
            let tests = model.transducer()?.suggestions(count).into_iter();
            Ok(tests
                .map(|test| (test.inputs.iter().map(name).collect(), test.disagreement))
                .collect())
        })
    }

    /// The inputs of each test of a complete suite, and its expected outputs.
    fn suite(&self, py: Python<'_>, extra_states: usize) -> PyResult<Vec<[Vec<&str>; 2]>> {
        detached(py, || {
            let model = self.0.automata()?;
            let tests = model.transducer()?.suite(extra_states)?.into_iter();
            let named = tests.map(|(inputs, outputs)| {
                let inputs = inputs.iter().map(|it| model.alphabet().name(it.0)).collect();
                [inputs, outputs.iter().map(|it| model.outputs().name(it.0)).collect()]
            });
            Ok(named.collect())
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
        let mut scoring = Scoring::default();
        scoring.normal = normal;
        let figures = detached(py, || {
            settings.0.context(&()).install(|| self.0.evaluate(&data.0, &scoring))
        })?;
        Ok(serde_json::json!(figures).to_string())
    }
}
