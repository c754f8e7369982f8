//! Where transitions tend to lead. In software they mostly stay near.

use libm::log;

use super::machine::Machine;
use super::walks::Walks;
use crate::StateId;
use crate::automaton::Color;
use crate::merge::engine::Engine;

/// How often a transition stays in its state, goes where a sibling does, and returns to the state
/// from which its own is entered. The others go anywhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Habits {
    looping: f64,
    parallel: f64,
    returning: f64,
}

/// A target, as seen from the state that a transition leaves.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    loops: bool,
    returns: bool,
    /// How many of the state's other transitions go there, and how many it has.
    parallel: u32,
    siblings: u32,
}

impl Habits {
    pub(super) const VAGUE: Self = Self { looping: 0.09, parallel: 0.12, returning: 0.07 };

    /// The log odds of `choice` against a uniform choice among so many states.
    pub(super) fn odds(self, choice: Choice, states: f64) -> f64 {
        log(self.shares(choice, states).iter().sum())
    }

    /// The log prior probability of where the transitions of `machine` lead. Any numbering of the
    /// states will do.
    pub(super) fn plausibility(self, machine: &Machine) -> f64 {
        let count = machine.states.len() as f64;
        let mut sum = libm::lgamma(count) - machine.transitions.len() as f64 * log(count);
        for_each_choice(machine, |choice| sum += self.odds(choice, count));
        sum
    }

    /// The habits that suit `machine` better than these do: a step of EM.
    pub(super) fn fitted(self, machine: &Machine) -> Self {
        let (mut counts, mut with_siblings) = ([0.5; 3], 10.0);
        for_each_choice(machine, |choice| {
            let shares = self.shares(choice, machine.states.len() as f64);
            let total: f64 = shares.iter().sum();
            counts.iter_mut().zip(shares).for_each(|(count, share)| *count += share / total);
            with_siblings += f64::from(u8::from(choice.siblings > 0));
        });
        let ([loops, parallel, returns], all) = (counts, machine.transitions.len() as f64 + 10.0);
        Self {
            looping: (loops / all).min(0.3),
            parallel: (parallel / with_siblings).min(0.45),
            returning: (returns / all).min(0.15),
        }
    }

    fn shares(self, choice: Choice, states: f64) -> [f64; 4] {
        let parallel = if choice.siblings > 0 { self.parallel } else { 0.0 };
        [
            if choice.loops { self.looping * states } else { 0.0 },
            parallel * states * f64::from(choice.parallel) / f64::from(choice.siblings.max(1)),
            if choice.returns { self.returning * states } else { 0.0 },
            1.0 - self.looping - parallel - self.returning,
        ]
    }
}

fn for_each_choice(machine: &Machine, mut visit: impl FnMut(Choice)) {
    let mut siblings = vec![0; machine.states.len()];
    // For each state, the busiest transition into it from an earlier one: its uses and its source.
    let mut entries = vec![None; machine.states.len()];
    for state in 0..machine.states.len() {
        let transitions = &machine.transitions[machine.span(state)];
        for (earlier, transition) in transitions.iter().enumerate() {
            let target = transition.target as usize;
            visit(Choice {
                loops: target == state,
                returns: entries[state].is_some_and(|(_, source)| source == target),
                parallel: siblings[target],
                siblings: earlier as u32,
            });
            siblings[target] += 1;
            if target > state {
                entries[target] = entries[target].max(Some((transition.uses, state)));
            }
        }
        transitions.iter().for_each(|transition| siblings[transition.target as usize] = 0);
    }
}

/// The red states around the transition into a blue one.
pub(super) struct Surroundings {
    source: StateId,
    /// The state from which the source is entered.
    before: Option<StateId>,
    siblings: Vec<StateId>,
}

impl Surroundings {
    pub(super) fn of(engine: &Engine<'_, Walks>, blue: StateId) -> Self {
        let (source, _) = engine.entry(blue);
        let targets = engine.edges().row(source).take(64).map(|(_, target)| StateId(target));
        Self {
            source,
            before: (source != StateId::ROOT).then(|| engine.entry(source).0),
            siblings: targets.filter(|&target| engine.color(target) == Color::Red).collect(),
        }
    }

    pub(super) fn choice(&self, target: StateId) -> Choice {
        Choice {
            loops: target == self.source,
            returns: Some(target) == self.before,
            parallel: self.siblings.iter().filter(|&&sibling| sibling == target).count() as u32,
            siblings: self.siblings.len() as u32,
        }
    }
}
