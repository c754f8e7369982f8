//! Checks traces against a Mealy machine that is given.
//!
//! A learner takes a rare fault for noise. But a system that never gave two answers to the same inputs
//! shows no noise, so each step of it that breaks the specification is a difference.

use std::collections::BTreeMap;

use super::evidence::Steps;
use super::product::Witness;
use crate::diff::difference::{Diff, Difference};
use crate::learn::mealy::Answers;
use crate::traces::Note;
use crate::{Model, Output, Sample, StateId, Symbol};

/// A witness for each kind of step at which a trace of `sample` first breaks the `specification`.
/// The traces are those of this `side`.
pub(super) fn check(
    specification: &Model,
    sample: &Sample,
    side: usize,
    found: &mut Diff,
) -> Vec<Witness> {
    let machine = specification.representative();
    let name = |symbol: &Symbol| sample.alphabet().name(symbol.0).to_owned();
    let inputs = Vec::from_iter(sample.alphabet().iter().map(|name| specification.symbol(name)));
    let outputs =
        Vec::from_iter(sample.outputs().iter().map(|it| specification.outputs().number(it)));
    let mut faults = BTreeMap::<_, Steps>::new();
    for (index, trace) in sample.iter().enumerate() {
        let mut steps = trace.symbols.iter().zip(trace.outputs).enumerate();
        steps.try_fold(StateId::ROOT, |state, (position, (&input, &output))| {
            let expected = machine.edge(state, inputs[input.index()]).and_then(|edge| edge.output);
            if expected.is_some_and(|it| Some(it.0) == outputs[output.index()]) {
                return machine.next(state, inputs[input.index()]);
            }
            faults.entry((state, input, expected, output)).or_default().add(
                (position, index),
                index,
                true,
            );
            None
        });
    }
    let broken: u64 = faults.values().map(|steps| steps.all).sum();
    found
        .account
        .push(format!("Traces that break the specification: {broken} of {}.", sample.len()));
    if Answers::of(sample).are_noisy() {
        found.notes.push(Note::remark(format_args!(
            "{} has different outputs for the same inputs, so only consistent differences are \
             listed; `mergeforest predict` with the dot file lists each trace that breaks it",
            sample.name()
        )));
        return Vec::new();
    }
    let witness = |((state, input, expected, output), steps): (
        (_, Symbol, Option<Output>, Output),
        Steps,
    )| {
        let (position, index) = steps.earliest?;
        let mut answers = [Some(sample.outputs().name(output.0)); 2];
        answers[1 - side] = expected.map(|it| specification.outputs().name(it.0));
        let (mut counts, mut states) = ([[0; 2]; 2], [None; 2]);
        counts[side] = [steps.all; 2];
        states[1 - side] = Some(Some(state).filter(|_| inputs[input.index()] != Symbol::UNKNOWN));
        let after = sample.trace(index).symbols[..position].iter().map(name).collect();
        let mut row = Difference::of_machines(after, Some(name(&input)), answers, counts);
        (row.p_value, row.examples[side]) = (Some(0.0), steps.example(sample));
        Some(Witness { states, row })
    };
    faults.into_iter().filter_map(witness).collect()
}
