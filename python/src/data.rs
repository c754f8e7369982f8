//! What a model learns from or predicts: traces, or the records of a mixture.

use std::path::PathBuf;

use mergeforest::particle::{Families, Fields};
use mergeforest::predictor::Wanted;
use mergeforest::sample::Trace;
use mergeforest::traces::{self, Purpose};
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

#[pyclass(frozen, module = "mergeforest._native")]
pub struct Data(pub mergeforest::Data<'static>);

impl Data {
    fn new(cases: impl Into<mergeforest::Data<'static>>) -> Self {
        Self(cases.into())
    }

    fn trace(&self, index: usize) -> PyResult<(&Sample, Trace<'_>)> {
        let sample = self.0.sample().map_err(exception)?;
        let trace = (index < sample.len()).then(|| (sample, sample.trace(index)));
        trace.ok_or_else(|| PyIndexError::new_err("trace index out of range"))
    }
}

fn fields(settings: &Settings) -> Result<Fields> {
    Fields::of(&settings.0, &Families::default())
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
            traces::of_steps(name, steps, &settings.0, purpose(learning)).map(Self::new)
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
            true => fields(settings)?.read_frame(&frame.0, purpose).map(Self::new),
            false => traces::of_frame(&frame.0, &settings.0, purpose).map(Self::new),
        })
    }

    #[staticmethod]
    fn of_files(
        py: Python<'_>,
        paths: Vec<PathBuf>,
        settings: &Settings,
        learning: bool,
        records: bool,
    ) -> PyResult<Self> {
        detached(py, || {
            let mut sources =
                paths.iter().map(Source::open).collect::<Result<Vec<_>>>()?.into_iter();
            let first =
                sources.next().ok_or_else(|| Error::Setting("give a file to read".to_owned()))?;
            let (source, purpose) = (first.followed_by(sources), purpose(learning));
            match records {
                true => fields(settings)?.read(source, purpose).map(Self::new),
                false => traces::parse(source, &settings.0, purpose).map(Self::new),
            }
        })
    }

    fn __len__(&self) -> usize {
        self.0.len()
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
        self.0.sample().is_ok_and(Sample::has_outputs)
    }

    /// The alphabet, and the names of the outputs.
    fn names(&self) -> [Vec<&str>; 2] {
        let names = self.0.sample().map(|sample| [sample.alphabet(), sample.outputs()]);
        names.map(|lists| lists.map(|names| names.iter().collect())).unwrap_or_default()
    }

    fn labels(&self) -> Vec<Option<&str>> {
        (0..self.0.len()).map(|case| self.0.label(case)).collect()
    }

    /// For each trace, the number of the group with which it is held out, if it has one.
    fn groups(&self) -> Vec<Option<u32>> {
        self.0
            .sample()
            .map_or(Vec::new(), |sample| sample.iter().map(|trace| trace.group).collect())
    }

    /// How many times each case occurred.
    fn weights(&self) -> Vec<f64> {
        let weight = |case| self.0.sample().map_or(1.0, |sample| sample.trace(case).weight);
        (0..self.0.len()).map(weight).collect()
    }

    /// The id of each case, if they have ids.
    fn ids(&self) -> Option<Vec<&str>> {
        (0..self.0.len()).map(|case| self.0.place(case).0).collect()
    }

    /// For each case, the position of the trace or record that it is or was cut from.
    fn positions(&self) -> Vec<usize> {
        let position = |case| self.0.sample().map_or(case, |it| it.position(it.trace(case)));
        (0..self.0.len()).map(position).collect()
    }

    /// For each case, the row or line on which it starts, from 0.
    fn rows(&self) -> Vec<usize> {
        (0..self.0.len()).map(|case| self.0.place(case).1.saturating_sub(1)).collect()
    }

    fn with_labels(&self, labels: Vec<Option<String>>) -> PyResult<Self> {
        let labels = Vec::from_iter(labels.iter().map(Option::as_deref));
        self.0.with_labels(&labels).map(Self).map_err(exception)
    }

    fn weighted(&self, py: Python<'_>, weights: Vec<f64>) -> PyResult<Self> {
        detached(py, || self.0.weighted(&weights).map(Self))
    }

    /// What the command line would say on reading it to learn, or else for `model` to predict.
    /// `next` and `remaining` are what it is asked for.
    #[pyo3(signature = (model, next = 0, remaining = false))]
    fn notes(&self, model: Option<&Model>, next: usize, remaining: bool) -> Vec<String> {
        let mut wanted = Wanted::default();
        (wanted.next, wanted.remaining) = (next, remaining);
        let for_model = |model: &Model| {
            let judge = model.0.automata().map(|it| it.for_running(wanted.implies_open(), None));
            self.0.notes_for(judge.ok().as_ref())
        };
        model.map_or_else(|| self.0.notes(), for_model).iter().map(worded).collect()
    }
}
