//! What the user asks for.

use std::path::PathBuf;

use crate::error::quoted;
use crate::sample::Names;
use crate::settings::Strategy;
use crate::{Error, Result, Sample, Settings};

/// The most inputs. Each further state has as many transitions, and each needs tests.
const MOST_INPUTS: usize = 1000;

/// What to send to a system, and for how long.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Probe {
    /// The inputs. If there are none, they are those of the `recorded` traces.
    pub inputs: Vec<String>,
    /// Stop when the inputs and resets, those in the `log` included, reach this number.
    pub budget: Option<u64>,
    /// Go on until the tests are complete for a system with up to this many more states than the model.
    pub extra_states: usize,
    /// A reset costs as much as this many inputs.
    pub reset_cost: f64,
    /// A file that gets each test as soon as it has run. The tests that it holds already are not run again.
    pub log: Option<PathBuf>,
    /// Traces with outputs to start from. A test overrules them, and they prove nothing.
    pub recorded: Option<Sample>,
}

impl Probe {
    /// Sends these `inputs` until the tests are complete for one extra state.
    pub fn new(inputs: impl IntoIterator<Item: Into<String>>) -> Self {
        let inputs = inputs.into_iter().map(Into::into).collect();
        Self { inputs, budget: None, extra_states: 1, reset_cost: 1.0, log: None, recorded: None }
    }

    pub(super) fn check(&self, settings: &Settings) -> Result<()> {
        settings.check()?;
        let fault = if settings.learner.strategy != Strategy::Forest || settings.run.shard.is_some()
        {
            "probe has only the strategy forest, and no shards"
        } else if !(0.0..=1e6).contains(&self.reset_cost) {
            "--reset-cost must be from 0 to a million"
        } else if self.budget.is_some_and(|budget| budget < 2) {
            "--budget must be at least 2, for a reset and an input"
        } else if self.recorded.as_ref().is_some_and(|sample| !sample.has_outputs()) {
            "the recorded traces have no outputs; set --slash output or --output-column"
        } else {
            return Ok(());
        };
        Err(Error::Setting(fault.to_owned()))
    }

    pub(super) fn alphabet(&self) -> Result<Names> {
        let recorded = self
            .recorded
            .iter()
            .filter(|_| self.inputs.is_empty())
            .flat_map(|it| it.alphabet().iter());
        let names = Vec::from_iter(self.inputs.iter().map(|name| name.trim()).chain(recorded));
        if let Some(name) = names.iter().find(|name| name.is_empty() || name.contains(['\n', '\r']))
        {
            return Err(Error::Setting(format!(
                "the input {} is not one line of text; rename it",
                quoted(name)
            )));
        } else if !(1..=MOST_INPUTS).contains(&names.len()) {
            return Err(Error::Setting(format!(
                "name 1 to {MOST_INPUTS} inputs, as with --inputs USER,PASS,LIST"
            )));
        }
        Names::distinct(names).map_err(|cause| Error::Setting(format!("the input {cause}")))
    }
}
