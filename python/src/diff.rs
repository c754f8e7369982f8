//! What changed between two logs or models.

use std::io::Write;
use std::path::PathBuf;

use mergeforest::diff::{Operand, Side};
use mergeforest::files::{FileKind, Outputs};
use mergeforest::traces::Note;
use mergeforest::{Error, Result, Source, report};
use pyo3::prelude::*;

use crate::data::Data;
use crate::error::worded;
use crate::model::Model;
use crate::settings::Settings;
use crate::work::watched;

/// One side of a comparison.
#[derive(FromPyObject)]
pub enum Given {
    Data(Py<Data>),
    Model(Py<Model>),
    Path(PathBuf),
}

impl Given {
    fn operand(&self) -> Result<Operand<'static>> {
        Ok(match self {
            Self::Data(data) => Operand::Ready(Side::Traces(data.get().0.sample()?.clone())),
            Self::Model(model) => {
                let model = model.get().0.automata()?.clone();
                Operand::Ready(Side::Model { name: "the estimator".to_owned(), model })
            }
            Self::Path(path) => Operand::File(Source::open(path)?),
        })
    }
}

/// The differences as JSON, and the lines that the command would print around its table.
#[pyfunction]
pub fn diff(
    py: Python<'_>,
    sides: (Given, Given),
    settings: &Settings,
    open: bool,
    report: Option<PathBuf>,
    progress: Option<Py<PyAny>>,
) -> PyResult<(String, Vec<String>)> {
    watched(py, progress, |observer| {
        report.iter().try_for_each(|path| Outputs::check_kind(path, FileKind::Html))?;
        let sides = mergeforest::diff::read([sides.0.operand()?, sides.1.operand()?], &settings.0)?;
        let found = mergeforest::diff::diff(&sides, &settings.0, open, observer)?;
        if let Some(path) = &report {
            Outputs::replace(path, |out| out.write_all(report::diff_page(&found).as_bytes()))?;
        }
        let json = serde_json::to_string(&found).map_err(|cause| Error::Data(cause.to_string()))?;
        let read = sides.iter().filter_map(Side::sample).flat_map(Note::on_training);
        let notes = read.chain(found.notes).map(|note| worded(&note));
        Ok((json, notes.chain(found.account).collect()))
    })
}
