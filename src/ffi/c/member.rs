//! The members of a model.

use std::mem::MaybeUninit;

use super::results::{Member, NO_LABEL, Transition};
use super::{fill, given, produce};
use crate::Sample;
use crate::automaton::Automaton;
use crate::ffi::handles::{Handle, out_of_range};
use crate::ffi::status::{Outcome, Status};

fn automaton(model: Option<&Handle>, member: usize) -> Outcome<&Automaton> {
    let members = given(model, "model")?.model.members();
    members.get(member).ok_or_else(|| out_of_range("member", member, members.len()))
}

/// The transitions that lead to a state, each with its output if it has one.
fn transitions(automaton: &Automaton) -> impl Iterator<Item = (Transition, Option<u32>)> {
    automaton.state_ids().flat_map(|source| {
        automaton.edges(source).iter().filter_map(move |edge| {
            let (symbol, target) = (edge.symbol.0, edge.target.state()?.0);
            let transition = Transition { source: source.0, symbol, target, count: edge.count };
            Some((transition, edge.output.map(|output| output.0)))
        })
    })
}

/// Describes a member.
#[unsafe(no_mangle)]
pub extern "C" fn mergeforest_member_info(
    model: Option<&Handle>,
    member: usize,
    out: Option<&mut MaybeUninit<Member>>,
) -> Status {
    produce(out, || {
        let automaton = automaton(model, member)?;
        let (states, transitions) = (automaton.states().len(), transitions(automaton).count());
        Ok(Member { weight: given(model, "model")?.model.weights()[member], states, transitions })
    })
}

/// Writes the label of each of a member's states, or MERGEFOREST_NO_LABEL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_member_labels(
    model: Option<&Handle>,
    member: usize,
    out: *mut u32,
    capacity: usize,
) -> Status {
    let labels = || {
        let states = automaton(model, member)?.states().iter();
        Ok(states.map(|state| state.label.map_or(NO_LABEL, |label| label.0)).collect())
    };
    // SAFETY: the header's rule for arrays.
    unsafe { fill(out, capacity, labels) }
}

/// Writes a member's transitions, by source and then by symbol.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_member_transitions(
    model: Option<&Handle>,
    member: usize,
    out: *mut Transition,
    capacity: usize,
) -> Status {
    let transitions = || Ok(transitions(automaton(model, member)?).map(|(it, _)| it).collect());
    // SAFETY: the header's rule for arrays.
    unsafe { fill(out, capacity, transitions) }
}

/// Writes the label that one member gives each trace of `sample`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_member_predict(
    model: Option<&Handle>,
    member: usize,
    sample: Option<&Sample>,
    out: *mut u32,
    capacity: usize,
) -> Status {
    let answers = || {
        let (automaton, model) = (automaton(model, member)?, &given(model, "model")?.model);
        let sample = given(sample, "sample")?.spelled_in(model.alphabet());
        let answers = sample.iter().map(|trace| automaton.answer(trace.symbols));
        Ok(answers.map(|answer| answer.unwrap_or(model.rejecting_label()).0).collect())
    };
    // SAFETY: the header's rule for arrays.
    unsafe { fill(out, capacity, answers) }
}

/// Writes the output of each of a Mealy machine's transitions, in the order of
/// mergeforest_member_transitions.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn mergeforest_member_outputs(
    model: Option<&Handle>,
    member: usize,
    out: *mut u32,
    capacity: usize,
) -> Status {
    let outputs = || {
        given(model, "model")?.model.transducer()?;
        Ok(transitions(automaton(model, member)?).filter_map(|(_, output)| output).collect())
    };
    // SAFETY: the header's rule for arrays.
    unsafe { fill(out, capacity, outputs) }
}
