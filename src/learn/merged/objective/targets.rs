//! Where transitions tend to lead. In software they mostly stay near.

use libm::log;

use crate::StateId;
use crate::automaton::Color;
use crate::learn::merged::machine::Machine;
use crate::learn::merged::tuning;
use crate::merge::engine::Engine;
use crate::merge::evidence::Evidence;

/// How often a transition stays in its state, goes where a sibling does, and returns to the state
/// from which its own is entered. The others go anywhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct TargetPrior {
    looping: f64,
    parallel: f64,
    returning: f64,
}

/// A target, as seen from the state that a transition leaves.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    loops: bool,
    returns: bool,
    /// How many of the state's other transitions go there, and how many it has.
    parallel: u32,
    siblings: u32,
}

impl TargetPrior {
    pub(crate) const INITIAL: Self = {
        let [looping, parallel, returning] = tuning::INITIAL_TARGET_SHARES;
        Self { looping, parallel, returning }
    };

    /// The log odds of `choice` against a uniform choice among `states` targets.
    pub(crate) fn ln_odds(self, choice: Choice, states: f64) -> f64 {
        log(self.shares(choice, states).iter().sum())
    }

    /// The log prior probability of where the transitions of `machine` lead. Any numbering of the
    /// states will do.
    pub(crate) fn ln_machine(self, machine: &Machine) -> f64 {
        let count = machine.states.len() as f64;
        let mut sum = libm::lgamma(count) - machine.transitions.len() as f64 * log(count);
        for_each_choice(machine, |choice| sum += self.ln_odds(choice, count));
        sum
    }

    /// A prior that suits `machine` better than this does: a step of EM.
    pub(crate) fn fitted(self, machine: &Machine) -> Self {
        let (mut counts, mut with_siblings) =
            ([tuning::TARGET_PSEUDO_COUNT; 3], tuning::TARGET_PSEUDO_TOTAL);
        for_each_choice(machine, |choice| {
            let shares = self.shares(choice, machine.states.len() as f64);
            let total: f64 = shares.iter().sum();
            counts.iter_mut().zip(shares).for_each(|(count, share)| *count += share / total);
            with_siblings += f64::from(u8::from(choice.siblings > 0));
        });
        let all = machine.transitions.len() as f64 + tuning::TARGET_PSEUDO_TOTAL;
        let totals = [all, with_siblings, all];
        let [looping, parallel, returning] = std::array::from_fn(|kind| {
            (counts[kind] / totals[kind]).min(tuning::MAX_TARGET_SHARES[kind])
        });
        Self { looping, parallel, returning }
    }

    /// For each kind of target, the chance that it gives `choice`, over that of a uniform choice.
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
        let transitions = machine.leaving(state);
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
pub(crate) struct Surroundings {
    source: StateId,
    /// The state from which the source is entered.
    before: Option<StateId>,
    siblings: Vec<StateId>,
}

impl Surroundings {
    pub(crate) fn of(engine: &Engine<'_, impl Evidence>, blue: StateId) -> Self {
        let (source, _) = engine.entry(blue);
        let targets = engine.edges().row(source).take(tuning::MAX_SIBLINGS);
        let targets = targets.map(|(_, target)| StateId(target));
        Self {
            source,
            before: (source != StateId::ROOT).then(|| engine.entry(source).0),
            siblings: targets.filter(|&target| engine.color(target) == Color::Red).collect(),
        }
    }

    pub(crate) fn choice(&self, target: StateId) -> Choice {
        Choice {
            loops: target == self.source,
            returns: Some(target) == self.before,
            parallel: self.siblings.iter().filter(|&&sibling| sibling == target).count() as u32,
            siblings: self.siblings.len() as u32,
        }
    }
}
