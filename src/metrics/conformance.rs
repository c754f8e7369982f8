//! How well a model of Mealy machines predicts recorded outputs.

use serde::{Deserialize, Serialize};

use super::{Agreement, mean_states, pairs};
use crate::{Error, Model, Output, Result, Sample};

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
    /// The share of steps that two members both get wrong, averaged over pairs.
    pub double_fault: Option<f64>,
    /// The entropy of the members' outputs in bits, averaged over steps.
    pub entropy: f64,
    /// See [`Agreement::connectivity`], with steps for traces.
    pub agreement_connectivity: Option<f64>,
}

/// The sums over steps by which members differ.
struct Variety {
    wrong_pairs: f64,
    entropy: f64,
    agreement: Agreement,
}

impl Variety {
    fn of(model: &Model, sample: &Sample) -> Self {
        /// Traces are taken so many at a time, which keeps memory small.
        const BLOCK: usize = 64;
        let agreement = Agreement::new(model.members().len());
        let mut variety = Self { wrong_pairs: 0.0, entropy: 0.0, agreement };
        let spelled = sample.spelled_in(model.alphabet());
        for block in Vec::from_iter(spelled.iter()).chunks(BLOCK) {
            let outputs = |member| {
                Vec::from_iter(
                    block.iter().flat_map(|trace| Model::outputs_of(member, trace.symbols)),
                )
            };
            let outputs: Vec<_> = model.members().iter().map(outputs).collect();
            variety.agreement.add(outputs.iter().map(Vec::as_slice));
            for (step, truth) in block.iter().flat_map(|trace| trace.outputs).enumerate() {
                let truth = model.outputs().number(sample.outputs().name(truth.0)).map(Output);
                variety.add(outputs.iter().map(|member| member[step]), model.weights(), truth);
            }
        }
        variety
    }

    fn add(
        &mut self,
        outputs: impl Iterator<Item = Option<Output>>,
        weights: &[f64],
        truth: Option<Output>,
    ) {
        let mut votes: Vec<_> = outputs.zip(weights).collect();
        let is_wrong = |vote: &&(Option<Output>, _)| truth.is_none() || vote.0 != truth;
        self.wrong_pairs += pairs(votes.iter().filter(is_wrong).count());
        votes.sort_by_key(|vote| vote.0);
        let total: f64 = weights.iter().sum();
        for same in votes.chunk_by(|a, b| a.0 == b.0) {
            let share = same.iter().map(|vote| vote.1).sum::<f64>() / total;
            self.entropy -= share * libm::log2(share);
        }
    }
}

impl Conformance {
    /// That of `model` on `sample`.
    pub fn of(model: &Model, sample: &Sample) -> Result<Self> {
        let (traces, steps) = (sample.len(), sample.total_length());
        let wrong = model.map_steps(sample, |steps| steps.filter(|step| !step.1).count())?;
        if steps == 0 {
            return Err(Error::Data(format!("{} has no steps to score", sample.name())));
        }
        let Variety { wrong_pairs, entropy, agreement } = Variety::of(model, sample);
        let members = model.members().len();
        Ok(Self {
            members,
            double_fault: (members > 1).then(|| wrong_pairs / pairs(members) / steps as f64),
            entropy: entropy / steps as f64,
            agreement_connectivity: agreement.connectivity(),
            states: mean_states(model),
            traces,
            steps,
            trace_accuracy: wrong.iter().filter(|&&wrong| wrong == 0).count() as f64
                / traces as f64,
            step_accuracy: 1.0 - wrong.iter().sum::<usize>() as f64 / steps as f64,
        })
    }
}
