//! A Python object as a system to test.

use std::path::PathBuf;
use std::sync::Mutex;

use mergeforest::probe::{Probe, Probed, Status, System};
use mergeforest::{Control, Error, Result};
use pyo3::prelude::*;

use crate::data::Data;
use crate::error::exception;
use crate::model::{Learned, learned};
use crate::settings::Settings;

/// The three methods of a system, and the first exception that Python has raised.
struct Methods {
    pre: Py<PyAny>,
    step: Py<PyAny>,
    post: Py<PyAny>,
    raised: Mutex<Option<PyErr>>,
}

impl Methods {
    fn call<T>(&self, work: impl FnOnce(Python<'_>) -> PyResult<T>) -> Result<T> {
        Python::attach(work).map_err(|raised| {
            let failure = Error::System(raised.to_string());

            if let Ok(mut first) = self.raised.lock() {
                first.get_or_insert(raised);
            }
            failure
        })
    }
}

impl System for &Methods {
    fn reset(&mut self) -> Result<()> {
        self.call(|py| self.pre.call0(py).map(drop))
    }

    fn step(&mut self, input: &str) -> Result<String> {
        self.call(|py| self.step.call1(py, (input,))?.extract(py))
    }

    fn end(&mut self) -> Result<()> {
        self.call(|py| self.post.call0(py).map(drop))
    }
}

/// Gives the model, the tests, and the exception that ended them, if one did. The system runs on the calling thread.
#[pyfunction]
pub fn probe(
    py: Python<'_>,
    methods: [Py<PyAny>; 3],
    inputs: Vec<String>,
    options: (Option<u64>, usize, f64, Option<PathBuf>),
    recorded: Option<&Data>,
    settings: &Settings,
    progress: Option<Py<PyAny>>,
) -> PyResult<(Learned, Data, Option<PyErr>)> {
    let mut probe = Probe::new(inputs);
    (probe.budget, probe.extra_states, probe.reset_cost, probe.log) = options;
    probe.recorded =
        recorded.map(|data| data.0.sample().cloned()).transpose().map_err(exception)?;
    let [pre, step, post] = methods;
    let methods = Methods { pre, step, post, raised: Mutex::default() };
    let observer = |status: &Status<'_>| {
        let show = |py: Python<'_>| {
            progress.iter().try_for_each(|it| it.call1(py, (status.to_string(),)).map(drop))
        };
        methods
            .call(|py| py.check_signals().and_then(|()| show(py)))
            .map_or(Control::Finish, |()| Control::Continue)
    };
    let probed = py.detach(|| probe.run(&mut &methods, &settings.0, observer));
    let raised = methods.raised.into_inner().ok().flatten();
    match probed {
        Ok(Probed { fit, tests, failure, .. }) => {
            Ok((learned(fit.into()), Data(tests.into()), raised.or(failure.map(exception))))
        }
        Err(failure) => Err(raised.unwrap_or_else(|| exception(failure))),
    }
}

/// The name under which the library knows an `answer`.
#[pyfunction]
pub fn output_name(answer: &str) -> &str {
    mergeforest::probe::output_name(answer)
}
