//! Strategies side by side.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use mergeforest::files::{FileKind, Outputs, Text};
use mergeforest::report::{self, Subject};
use mergeforest::study::{Dataset, Plan, Protocol};
use mergeforest::{Context, Error, Result};
use mergeforest::{Source, traces};
use pyo3::prelude::*;

use crate::error::worded;
use crate::settings::Settings;
use crate::work::watched;

/// A file, or the name and content of one.
#[derive(FromPyObject)]
pub enum Input {
    Path(PathBuf),
    Text(String, String),
}

impl Input {
    fn text(self, settings: &Settings) -> Result<Text> {
        match self {
            Self::Path(path) => traces::text(Source::open(path)?, &settings.0),
            Self::Text(name, content) => Ok(Text { name, content }),
        }
    }
}

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    strategies: Vec<String>,
    repeats: usize,
    folds: Option<usize>,
    vary: BTreeMap<String, Vec<String>>,
    report: Option<PathBuf>,
}

/// The means as CSV, and the warnings.
#[pyfunction]
pub fn compare(
    py: Python<'_>,
    train: Input,
    test: Option<Input>,
    settings: &Settings,
    options: Options,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Vec<u8>, Vec<String>)> {
    let Options { strategies, repeats, folds, vary, report } = options;
    let mut plan = Plan::new(settings.0.clone());
    (plan.strategies, plan.repeats) = (strategies, repeats);
    (plan.protocol, plan.portraits) = (folds.map(Protocol::Folds), report.is_some());
    for (key, values) in &vary {
        plan.grid.vary(key, values.iter().map(String::as_str));
    }
    let (study, page) = watched(py, progress, |observer| {
        if let Some(path) = &report {
            Outputs::check_kind(path, FileKind::Html)?;
        }
        let data = Dataset {
            train: train.text(settings)?,
            test: test.map(|test| test.text(settings)).transpose()?,
        };
        let study = plan.run(&[data], &Context::new(observer).threads(settings.0.run.threads))?;
        if let (true, Some(first)) = (study.runs.is_empty(), study.left_out.first()) {
            return Err(Error::Data(format!("no strategy could learn: {}", first.cause)));
        }
        let page = report.as_ref().map(|_| report::page(&study, Subject::Strategies));
        Ok((study, page))
    })?;
    if let Some((path, page)) = report.zip(page) {
        Outputs::replace(&path, |out| out.write_all(page.as_bytes()))
            .map_err(crate::error::exception)?;
    }
    let mut csv = Vec::new();
    report::write_csv(&study, &mut csv)?;
    Ok((csv, study.warnings().map(|warning| worded(&warning)).collect()))
}
