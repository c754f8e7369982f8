//! How well a model of Mealy machines predicts recorded outputs.

use serde::{Deserialize, Serialize};

use super::mean;
use crate::{Error, Model, Result, Sample};

/// The figures of a model of Mealy machines on traces with outputs. It predicts each output from
/// the inputs alone.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Conformance {
    /// The number of members.
    pub members: usize,
    /// Their mean number of states.
    pub states: f64,
    /// The number of traces.
    pub traces: usize,
    /// The number of their steps.
    pub steps: usize,
    /// The share of traces with every output right.
    pub trace_accuracy: f64,
    /// The share of steps with the right output.
    pub step_accuracy: f64,
}

impl Conformance {
    /// That of `model` on `sample`.
    pub fn of(model: &Model, sample: &Sample) -> Result<Self> {
        let (traces, steps) = (sample.len(), sample.total_length());
        let wrong = model.map_steps(sample, |steps| steps.filter(|step| !step.1).count())?;
        if steps == 0 {
            return Err(Error::Data(format!("{} has no steps to score", sample.name())));
        }
        let states = model.members().iter().map(|member| member.states().len() as f64);
        Ok(Self {
            members: model.members().len(),
            states: mean(states).unwrap_or(0.0),
            traces,
            steps,
            trace_accuracy: wrong.iter().filter(|&&wrong| wrong == 0).count() as f64
                / traces as f64,
            step_accuracy: 1.0 - wrong.iter().sum::<usize>() as f64 / steps as f64,
        })
    }
}
