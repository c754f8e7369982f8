//! Random runs of a given Mealy machine.

use std::io::{self, Write};
use std::ops::RangeInclusive;

use rand::Rng as _;
use rand::seq::IndexedRandom;

use super::MOST_TRACES;
use crate::sample::Names;
use crate::seed::{self, Rng};
use crate::{CsvWriter, Error, Model, Output, Result, Sample, StateId};

/// How to sample traces from a Mealy machine. Each input is drawn uniformly from those that its
/// state has.
#[derive(Clone, Debug, PartialEq)]
pub struct Runs {
    /// The number of training traces.
    pub train: usize,
    /// The number of test traces.
    pub test: usize,
    /// A trace has one of these lengths, unless it comes to a state without transitions.
    pub lengths: RangeInclusive<usize>,
    /// The share of training outputs that are replaced by another.
    pub noise: f64,
}

impl Runs {
    /// The training and the test traces that `seed` decides, from the representative of `model`.
    pub fn generate(&self, model: &Model, seed: u64) -> Result<[Sample; 2]> {
        model.transducer()?;
        let traces = self.train.saturating_add(self.test);
        if !(1..=MOST_TRACES).contains(&traces)
            || self.lengths.is_empty()
            || self.lengths.contains(&0)
            || traces.saturating_mul(*self.lengths.end()) > crate::limits::EVENTS
            || !(0.0..=0.5).contains(&self.noise)
        {
            return Err(Error::Setting(format!(
                "there are 1 to {MOST_TRACES} traces of at least one step, with at most {} steps in \
                 all, and a noise from 0 to 0.5",
                crate::limits::EVENTS
            )));
        }
        let sample = |name, place, traces, noise| {
            let (mut sample, rng) =
                (Sample::named(name), &mut seed::stream(seed, b"runs    ", [place, 0]));
            (0..traces).try_for_each(|_| self.push(&mut sample, model, noise, rng)).map(|()| sample)
        };
        Ok([sample("train", 0, self.train, self.noise)?, sample("test", 1, self.test, 0.0)?])
    }

    fn push(&self, sample: &mut Sample, model: &Model, noise: f64, rng: &mut Rng) -> Result<()> {
        let machine = model.representative();
        let (mut state, mut inputs, mut outputs) = (Some(StateId::ROOT), Vec::new(), Vec::new());
        for _ in 0..rng.random_range(self.lengths.clone()) {
            let Some(edge) = state.and_then(|state| machine.edges(state).choose(rng)) else {
                break;
            };
            let output = noisy(edge.output.unwrap_or_default(), model.outputs(), noise, rng);
            inputs.push(model.alphabet().name(edge.symbol.0));
            outputs.push(model.outputs().name(output.0));
            state = edge.target.state();
        }
        sample.push_steps(inputs, outputs)
    }
}

/// `output`, or with the chance `noise` any other of `outputs`.
pub(crate) fn noisy(
    output: Output,
    outputs: &Names,
    noise: f64,
    rng: &mut impl rand::Rng,
) -> Output {
    let names = outputs.len() as u32;
    let is_wrong = names > 1 && rng.random_bool(noise);
    if is_wrong { Output((output.0 + rng.random_range(1..names)) % names) } else { output }
}

impl Sample {
    /// Writes a sample with outputs as CSV, with a row for each step: `id`, `input` and `output`.
    pub fn write_steps(&self, out: &mut impl Write) -> io::Result<()> {
        let mut csv = CsvWriter::new(out);
        csv.row(["id", "input", "output"])?;
        for (id, trace) in (1u64..).zip(self.iter()) {
            for (input, output) in trace.symbols.iter().zip(trace.outputs) {
                csv.cell(id)?
                    .row([self.alphabet().name(input.0), self.outputs().name(output.0)])?;
            }
        }
        csv.finish()
    }
}
