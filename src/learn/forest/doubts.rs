//! Judges traces by what the machine would be without them, and machines by each other.

use libm::log;
use rand::Rng as _;

use super::background::Background;
use super::chain::Chain;
use super::machine::Machine;
use super::prior::{Prior, Status};
use super::problem::{Example, HIGHEST_RATE, Problem, SMALL_MEMO, SetAside};
use super::style::Style;
use super::walks::{Judge, Visits};
use crate::Symbol;
use crate::seed::Rng;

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
    if leader.mistakes < 2 {
        return suspects;
    }
    let mut machine = leader.machine.clone();
    // Which visits of a walk were spared is no longer known.
    machine.states.iter_mut().for_each(|state| state.spared = 0);
    let judge = &mut problem.judge(leader.style.clone(), 16 * SMALL_MEMO);
    let of_mistake = log(problem.error_rate(leader.mistakes).min(HIGHEST_RATE));
    for (place, example) in examples.iter().enumerate() {
        if Some(example.label) == problem.origin.stray() || example.votes > 1 {
            continue;
        }
        let counted = problem.set_aside.places.binary_search(&place).is_err();
        let as_walk = match path(&machine, example.word) {
            Some(path) if counted => -recount(&mut machine, judge, &path, true),
            Some(path) => recount(&mut machine, judge, &path, false),
            None if counted => continue,
            None => f64::NEG_INFINITY,
        };
        let as_rejected = rejected.of_word(example.word);
        if as_rejected + of_mistake > as_walk {
            suspects.places.push(place);
            suspects.evidence += as_rejected;
        }
    }
    suspects
}

/// The transitions that `word` takes, if the machine has them all.
fn path(machine: &Machine, word: &[Symbol]) -> Option<Vec<usize>> {
    let mut state = 0;
    let step = |&symbol| {
        let step = machine.find(state, symbol)?;
        state = machine.transitions[step].target as usize;
        Some(step)
    };
    word.iter().map(step).collect()
}

/// The change in evidence if one walk along `path` were taken out, or else put in.
fn recount(machine: &mut Machine, judge: &mut Judge, path: &[usize], out: bool) -> f64 {
    let of_target = -log(machine.states.len() as f64);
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
                change +=
                    judge.uses(transition.uses) - judge.uses(uses) + f64::from(appears) * of_target;
                state = transition.target as usize;
            } else {
                visits.ends = moved(visits.ends);
            }
            change += judge.paths(*visits) - judge.paths(before);
        }
        change
    };
    let change = shift(out);
    shift(!out);
    change
}

/// The share of walks that use a transition or an end that no other walk does. It estimates the
/// share of new walks that the machine will not know (Good and Turing).
pub(super) fn novelty(machine: &Machine) -> f64 {
    // A walk that is alone in a state counts where it leaves the known part, not again.
    let known = machine.states.iter().enumerate().filter(|(_, state)| state.total > 1);
    let lone = known.map(|(number, state)| {
        machine.transitions[machine.span(number)].iter().filter(|step| step.uses == 1).count()
            + usize::from(state.ends == 1)
    });
    let walks: u32 = machine.states.iter().map(|state| state.ends).sum();
    1.0 - libm::exp(-(lone.sum::<usize>() as f64) / f64::from(walks.max(1)))
}

/// For each state, the chance that the next walk leaves it by a symbol that none has, and the
/// chance that it ends there although none has.
pub(super) fn unseen(leader: &Chain, symbols: usize) -> Vec<[f64; 2]> {
    let mut prior = Prior::new(leader.style.clone(), symbols, SMALL_MEMO);
    let chances = |state: &Visits| {
        let Visits { total, distinct, .. } = *state;
        let before = prior.of_totals(total, distinct, state.status());
        let mut chance = |ways: usize, first: f64, distinct, status| match ways {
            0 => 0.0,
            _ => (ways as f64
                * libm::exp(prior.of_totals(total + 1, distinct, status) + first - before))
            .min(1.0),
        };
        let Style { evenness, ending, .. } = leader.style;
        [
            chance(symbols - distinct as usize, log(evenness), distinct + 1, state.status()),
            chance(
                (state.status() == Status::Open).into(),
                log(evenness * ending),
                distinct,
                Status::Accepting,
            ),
        ]
    };
    leader.machine.states.iter().map(chances).collect()
}

/// The share of random walks through `leader` that `rival` gives the same label.
pub(super) fn agreement(leader: &Machine, rival: &Machine, rng: &mut Rng) -> f64 {
    const WALKS: u32 = 300;
    const LONGEST: usize = 1000;
    let mut agrees = || {
        let (mut here, mut there) = (0, Some(0));
        for _ in 0..LONGEST {
            let mut draw = rng.random_range(0..leader.states[here].total.max(1));
            let mut steps = leader.transitions[leader.span(here)].iter();
            let Some(step) =
                steps.find(|step| draw.checked_sub(step.uses).map(|rest| draw = rest).is_none())
            else {
                break;
            };
            here = step.target as usize;
            there = there.and_then(|state| {
                Some(rival.transitions[rival.find(state, step.symbol)?].target as usize)
            });
        }
        there.is_some_and(|there| rival.states[there].verdict() == leader.states[here].verdict())
    };
    (0..WALKS).filter(|_| agrees()).count() as f64 / f64::from(WALKS)
}
