//! What a model learns from or predicts: traces, or the records of a mixture.

use std::borrow::Cow;
use std::path::PathBuf;

use mergeforest::particle::{Families, Mixture, Record};
use mergeforest::sample::{Names, Trace, repeat_by_weight};
use mergeforest::traces::{self, Note, Purpose};
use mergeforest::{Error, Result, Sample, Source};
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::cells::{Frame, Words};
use crate::error::{exception, worded};
use crate::model::Model;
use crate::settings::Settings;
use crate::work::detached;

pub fn purpose(learning: bool) -> Purpose {
    if learning { Purpose::Learn } else { Purpose::Predict }
}

enum Cases {
    Traces(Box<Sample>),
    Records(Vec<Record>, Vec<Note>),
}

#[pyclass(frozen, module = "mergeforest._native")]
pub struct Data(Cases);

impl From<Sample> for Data {
    fn from(sample: Sample) -> Self {
        Self(Cases::Traces(sample.into()))
    }
}

impl From<(Vec<Record>, Vec<Note>)> for Data {
    fn from((records, notes): (Vec<Record>, Vec<Note>)) -> Self {
        Self(Cases::Records(records, notes))
    }
}

impl Data {
    pub fn sample(&self) -> Result<&Sample> {
        match &self.0 {
            Cases::Traces(sample) => Ok(sample),
            Cases::Records(..) => Err(Error::Setting("fields is for the strategy mixture".into())),
        }
    }

    /// A trace is a record with one field.
    pub fn records(&self) -> Cow<'_, [Record]> {
        match &self.0 {
            Cases::Records(records, _) => records.into(),
            Cases::Traces(sample) => (self.labels().into_iter().enumerate())
                .map(|(index, label)| Record {
                    label: label.map(str::to_owned),
                    ..Record::of_trace(sample, index)
                })
                .collect(),
        }
    }

    /// `of_trace` of each trace, or the position of each record.
    fn numbers(&self, of_trace: impl Fn(&Sample, Trace<'_>) -> usize) -> Vec<usize> {
        match &self.0 {
            Cases::Traces(sample) => sample.iter().map(|trace| of_trace(sample, trace)).collect(),
            Cases::Records(records, _) => (0..records.len()).collect(),
        }
    }

    fn trace(&self, index: usize) -> PyResult<(&Sample, Trace<'_>)> {
        let sample = self.sample().map_err(exception)?;
        let trace = (index < sample.len()).then(|| (sample, sample.trace(index)));
        trace.ok_or_else(|| PyIndexError::new_err("trace index out of range"))
    }
}

pub fn named(names: &Names) -> Vec<&str> {
    names.iter().collect()
}

fn blank_mixture(settings: &Settings) -> Result<Mixture> {
    Mixture::new(&settings.0, &Families::default())
}

#[pymethods]
impl Data {
    /// Lists of symbols and, of the same lengths, lists of outputs. Each comes with the function
    /// that names what is no string.
    #[staticmethod]
    fn of_lists(
        py: Python<'_>,
        name: &str,
        symbols: (Bound<'_, PyList>, Bound<'_, PyAny>),
        outputs: Option<(Bound<'_, PyList>, Bound<'_, PyAny>)>,
        settings: &Settings,
        learning: bool,
    ) -> PyResult<Self> {
        let symbols = Words::new(&symbols.0, &symbols.1)?;
        let outputs = outputs.map(|(lists, name)| Words::new(&lists, &name)).transpose()?;
        detached(py, || {
            let mut outputs = outputs.iter().flat_map(Words::iter);
            let steps = symbols.iter().map(|symbols| {
                let outputs = outputs.next().into_iter().flatten();
                symbols.zip(outputs.map(Some).chain(std::iter::repeat(None)))
            });
            traces::of_steps(name, steps, &settings.0, purpose(learning)).map(Self::from)
        })
    }

    #[staticmethod]
    fn of_frame(
        py: Python<'_>,
        frame: &Frame,
        settings: &Settings,
        learning: bool,
        records: bool,
    ) -> PyResult<Self> {
        let purpose = purpose(learning);
        detached(py, || match records {
            true => blank_mixture(settings)?.fields().read_frame(&frame.0, purpose).map(Self::from),
            false => traces::of_frame(&frame.0, &settings.0, purpose).map(Self::from),
        })
    }

    #[staticmethod]
    fn of_file(
        py: Python<'_>,
        path: PathBuf,
        settings: &Settings,
        learning: bool,
        records: bool,
    ) -> PyResult<Self> {
        detached(py, || {
            let (source, purpose) = (Source::open(path)?, purpose(learning));
            match records {
                true => blank_mixture(settings)?.fields().read(source, purpose).map(Self::from),
                false => traces::parse(source, &settings.0, purpose).map(Self::from),
            }
        })
    }

    fn __len__(&self) -> usize {
        match &self.0 {
            Cases::Traces(sample) => sample.len(),
            Cases::Records(records, _) => records.len(),
        }
    }

    fn symbols(&self, index: usize) -> PyResult<Vec<&str>> {
        let (sample, trace) = self.trace(index)?;
        Ok(trace.symbols.iter().map(|symbol| sample.alphabet().name(symbol.0)).collect())
    }

    fn outputs(&self, index: usize) -> PyResult<Vec<&str>> {
        let (sample, trace) = self.trace(index)?;
        Ok(trace.outputs.iter().map(|output| sample.outputs().name(output.0)).collect())
    }

    fn has_outputs(&self) -> bool {
        self.sample().is_ok_and(Sample::has_outputs)
    }

    /// The alphabet, and the names of the outputs.
    fn names(&self) -> (Vec<&str>, Vec<&str>) {
        self.sample().map(|it| (named(it.alphabet()), named(it.outputs()))).unwrap_or_default()
    }

    fn labels(&self) -> Vec<Option<&str>> {
        match &self.0 {
            Cases::Traces(sample) => {
                sample.iter().map(|trace| Some(sample.labels().name(trace.label?.0))).collect()
            }
            Cases::Records(records, _) => records.iter().map(|one| one.label.as_deref()).collect(),
        }
    }

    /// The id of each trace, if they have ids.
    fn ids(&self) -> Option<Vec<&str>> {
        let sample = self.sample().ok()?;
        sample.iter().map(|trace| sample.id(trace)).collect()
    }

    /// For each case, the position of the trace or record that it is or was cut from.
    fn positions(&self) -> Vec<usize> {
        self.numbers(Sample::position)
    }

    /// For each case, the row or line on which it starts, from 0.
    fn rows(&self) -> Vec<usize> {
        self.numbers(|_, trace| (trace.origin.line as usize).saturating_sub(1))
    }

    fn with_labels(&self, labels: Vec<Option<String>>) -> PyResult<Self> {
        match &self.0 {
            Cases::Traces(sample) => {
                let labels = Vec::from_iter(labels.iter().map(Option::as_deref));
                sample.clone().with_labels(&labels).map(Self::from).map_err(exception)
            }
            Cases::Records(records, notes) => {
                let labelled = |(one, label): (&Record, _)| Record { label, ..one.clone() };
                Ok((records.iter().zip(labels).map(labelled).collect(), notes.clone()).into())
            }
        }
    }

    fn weighted(&self, py: Python<'_>, weights: Vec<f64>) -> PyResult<Self> {
        detached(py, || {
            let copies = repeat_by_weight(&weights)?.into_iter();
            match &self.0 {
                Cases::Traces(sample) => sample.select(copies).map(Self::from),
                Cases::Records(records, notes) => {
                    Ok((copies.map(|index| records[index].clone()).collect(), notes.clone()).into())
                }
            }
        })
    }

    /// What the command line would say on reading it to learn, or else for `model` to predict.
    fn notes(&self, model: Option<&Model>) -> Vec<String> {
        let notes = match (&self.0, model.map(Model::automata)) {
            (Cases::Records(_, notes), _) => notes.clone(),
            (Cases::Traces(sample), None) => Note::on_training(sample),
            (Cases::Traces(sample), Some(Ok(model))) => Note::on_test(sample, model),
            (Cases::Traces(_), Some(Err(_))) => Vec::new(),
        };
        notes.iter().map(worded).collect()
    }
}
