//! How well a model of Mealy machines predicts recorded outputs.

use serde::Serialize;

use super::{Variety, mean_states};
use crate::automaton::Automaton;
use crate::{Error, Model, Output, Result, Sample, StateId, Symbol, parallel};

/// The members take this many traces at a time, which keeps memory small.
const BLOCK: usize = 64;

/// The figures of a model of Mealy machines on traces with outputs. It predicts each output from
/// the inputs alone.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
    /// See [`Agreement::connectivity`](super::Agreement::connectivity), with steps for traces.
    pub agreement_connectivity: Option<f64>,
}

impl Conformance {
    /// The figures of `model` on `sample`.
    pub fn of(model: &Model, sample: &Sample) -> Result<Self> {
        let (traces, steps) = (sample.len(), sample.total_length());
        let (transducer, spelled) = (model.transducer()?, sample.spelled_in(model.alphabet()));
        let truths = transducer.truths(sample)?;
        if steps == 0 {
            return Err(Error::Data(format!("{} has no steps to score", sample.name())));
        }
        let wrong = parallel::map_range(traces, |index| {
            transducer.wrong_steps(&spelled, index, &truths).count()
        });
        let variety = variety(model, &spelled, &truths);
        Ok(Self {
            members: model.members().len(),
            states: mean_states(model),
            traces,
            steps,
            trace_accuracy: wrong.iter().filter(|&&wrong| wrong == 0).count() as f64
                / traces as f64,
            step_accuracy: 1.0 - wrong.iter().sum::<usize>() as f64 / steps as f64,
            double_fault: variety.double_fault(),
            entropy: variety.entropy(),
            agreement_connectivity: variety.agreement.connectivity(),
        })
    }
}

/// `sample` must use the model's alphabet. `truths` has the model's number for each of its outputs.
fn variety(model: &Model, sample: &Sample, truths: &[Option<Output>]) -> Variety {
    let (mut variety, total) = (Variety::new(model.members().len()), model.ensemble().total_weight);
    for block in Vec::from_iter(sample.iter()).chunks(BLOCK) {
        let of_member = |member| block.iter().flat_map(|it| outputs(member, it.symbols)).collect();
        let answers: Vec<Vec<_>> = model.members().iter().map(of_member).collect();
        variety.agreement.add(answers.iter().map(Vec::as_slice));
        for (step, output) in block.iter().flat_map(|trace| trace.outputs).enumerate() {
            let truth = truths[output.index()];
            let mut votes: Vec<_> =
                answers.iter().map(|it| it[step]).zip(model.weights()).collect();
            votes.sort_by_key(|vote| vote.0);
            let camps = votes.chunk_by(|a, b| a.0 == b.0);
            let shares = camps.map(|same| same.iter().map(|vote| vote.1).sum::<f64>() / total);
            variety.add(shares, votes.iter().filter(|it| truth.is_none() || it.0 != truth).count());
        }
    }
    variety
}

/// The outputs that `member` alone gives to `inputs`; none where it has no transition.
fn outputs(member: &Automaton, inputs: &[Symbol]) -> impl Iterator<Item = Option<Output>> {
    inputs.iter().scan(StateId::ROOT, |state, &input| {
        let output = member.edge(*state, input).and_then(|edge| edge.output);
        *state = member.next(*state, input).unwrap_or(*state);
        Some(output)
    })
}
