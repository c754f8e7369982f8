//! Finds wrong labels among the walks, by what the machine would be without each.

use libm::log;

use super::chain::Chain;
use crate::learn::merged::examples::Example;
use crate::learn::merged::machine::Machine;
use crate::learn::merged::objective::background::Background;
use crate::learn::merged::objective::problem::{Problem, SetAside};
use crate::learn::merged::objective::scorer::Scorer;
use crate::learn::merged::tuning;

/// The traces that are labelled as walks, but are likelier to be rejected traces with a wrong
/// label. Left in, each would add transitions that the machine does not have.
///
/// Only wrong labels that the machine has already met give a reason to suspect any.
pub(super) fn suspects(
    leader: &Chain,
    problem: &Problem,
    examples: &[Example<'_>],
    rejected: &Background,
) -> SetAside {
    let mut suspects = SetAside::default();
    if leader.mistakes < tuning::MIN_MISTAKES_TO_SUSPECT {
        return suspects;
    }
    let mut machine = leader.machine.clone();
    // Which visits of a walk were censored is no longer known.
    machine.states.iter_mut().for_each(|state| state.censored = 0);
    let scorer = &mut problem.scorer(leader.emissions.clone(), tuning::MEDIUM_CACHE);
    let ln_mistake = log(problem.error_rate(leader.mistakes).min(tuning::MAX_ERROR_RATE));
    for (place, example) in examples.iter().enumerate() {
        if Some(example.label) == problem.hypothesis.rejected() || example.votes > 1 {
            continue;
        }
        let counted = problem.set_aside.places.binary_search(&place).is_err();
        let as_walk = match machine.path(example.word) {
            Some(path) if counted => -recount(&mut machine, scorer, &path, true),
            Some(path) => recount(&mut machine, scorer, &path, false),
            None if counted => continue,
            None => f64::NEG_INFINITY,
        };
        let as_rejected = rejected.ln_word(example.word);
        if as_rejected + ln_mistake > as_walk {
            suspects.places.push(place);
            suspects.ln_words += as_rejected;
        }
    }
    suspects
}

/// The change in evidence if one walk along `path` were taken out, or else put in.
fn recount(machine: &mut Machine, scorer: &mut Scorer, path: &[usize], out: bool) -> f64 {
    let ln_target = -log(machine.states.len() as f64);
    let mut shift = |out: bool| {
        let moved = |count: u32| if out { count.saturating_sub(1) } else { count + 1 };
        let (mut change, mut state) = (0.0, 0);
        for step in path.iter().map(Some).chain([None]) {
            let (before, visits) = (machine.states[state], &mut machine.states[state]);
            visits.total = moved(visits.total);
            if let Some(transition) = step.map(|&step| &mut machine.transitions[step]) {
                let uses = transition.uses;
                transition.uses = moved(uses);
                let appears = i32::from(uses == 0) - i32::from(transition.uses == 0);
                visits.distinct = visits.distinct.saturating_add_signed(appears);
                change += scorer.ln_uses(transition.uses) - scorer.ln_uses(uses)
                    + f64::from(appears) * ln_target;
                state = transition.target as usize;
            } else {
                visits.ends = moved(visits.ends);
            }
            change += scorer.ln_totals(*visits) - scorer.ln_totals(before);
        }
        change
    };
    let change = shift(out);
    shift(!out);
    change
}
