//! What the handles of C and C++ point to, and the calls that both languages make on them.

use std::ffi::CString;
use std::path::Path;

use super::status::{Failure, Outcome, c_string};
use crate::files::Outputs;
use crate::flexfringe::{dot, ini::Ini};
use crate::probe::{Probe, System};
use crate::sample::Names;
use crate::{Control, Error, Finding, Fit, Settings};

/// A model with the text that its callers borrow.
pub struct Handle {
    pub model: crate::Model,
    pub labels: Vec<CString>,
    pub symbols: Vec<CString>,
    pub outputs: Vec<CString>,
    pub notes: Vec<CString>,
    pub summary: CString,
}

impl Handle {
    fn new(model: crate::Model, findings: &[Finding]) -> Box<Self> {
        let all = |names: &Names| names.iter().map(c_string).collect();
        let (labels, symbols) = (all(model.labels()), all(model.alphabet()));
        let outputs = all(model.outputs());
        let (notes, facts): (Vec<_>, Vec<_>) =
            findings.iter().partition(|finding| finding.is_note());
        let notes = notes.iter().map(|note| c_string(&note.to_string())).collect();
        let summary = c_string(&facts.iter().map(|fact| format!("{fact}\n")).collect::<String>());
        Box::new(Self { model, labels, symbols, outputs, notes, summary })
    }

    pub fn learned(fit: Fit) -> Box<Self> {
        Self::new(fit.model, &fit.findings)
    }

    /// What `probe` learns of `system`, unless that fails.
    pub fn probed(
        probe: &Probe,
        system: &mut dyn System,
        settings: &Settings,
    ) -> Outcome<Box<Self>> {
        let probed = probe.run(system, settings, |_| Control::Continue)?;
        probed.failure.map_or_else(|| Ok(Self::learned(probed.fit)), |failure| Err(failure.into()))
    }

    pub fn load(path: &str) -> Outcome<Box<Self>> {
        Ok(Self::new(crate::Model::load(path)?, &[]))
    }

    pub fn save_dot(&self, path: &str) -> Outcome {
        let view = self.model.view(self.model.representative());
        Ok(Outputs::replace(Path::new(path), |out| dot::write(out, view))?)
    }
}

/// A `budget` or a `reset_cost` of 0 and an empty `log` are unset.
pub fn probe(
    inputs: &[&str],
    extra_states: usize,
    budget: u64,
    reset_cost: f64,
    log: &str,
) -> Probe {
    let usual = Probe::new(inputs.iter().copied());
    Probe {
        extra_states,
        budget: (budget > 0).then_some(budget),
        reset_cost: if reset_cost == 0.0 { usual.reset_cost } else { reset_cost },
        log: (!log.is_empty()).then(|| log.into()),
        ..usual
    }
}

/// A cursor with the text that its caller borrows.
#[derive(Clone)]
pub struct Cursor {
    pub inner: crate::model::Cursor,
    pub reason: CString,
}

impl Cursor {
    pub fn new(model: &Handle) -> Box<Self> {
        Box::new(Self { inner: model.model.start(), reason: CString::default() })
    }

    pub fn log_probability(&self, name: Option<&str>) -> Outcome<f64> {
        let symbol = name.map(|name| self.inner.model().symbol(name));
        scored(self.inner.log_probability(symbol))
    }
}

/// A `result` that only a probabilistic model has.
pub fn scored<T>(result: Option<T>) -> Outcome<T> {
    let cause =
        "this model gives labels and no scores; learn one from traces with one label or none";
    Ok(result.ok_or_else(|| Error::Unsupported(cause.to_owned()))?)
}

pub fn out_of_range(what: &str, index: usize, count: usize) -> Failure {
    Failure::argument(format!("there is no {what} {index}; there are {count}, counted from 0"))
}

/// Applies all of an ini file or none of it, and returns warnings about what was ignored.
pub fn read_ini(settings: &mut Settings, path: &str) -> Outcome<Vec<String>> {
    let mut changed = settings.clone();
    let warnings = Ini::open(Path::new(path))?.apply(&mut changed)?;
    *settings = changed;
    Ok(warnings)
}
