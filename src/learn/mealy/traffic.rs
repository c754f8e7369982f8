//! Tells recorded traffic from tests.
//!
//! A tester chooses inputs without regard to the state. A client sends only what suits it, so some state
//! never gets inputs that are common elsewhere.

use super::likelihood;
use crate::automaton::Automaton;

/// A state shows traffic if the inputs that it never got make up `AVOIDED_SHARE` of all steps, and its inputs are
/// likelier by `ODDS` nats under shares of their own than under those of all steps. Among `n` states, one must
/// pass that by `ln n`, as each is a chance to be wrong.
const AVOIDED_SHARE: f64 = 0.2;
const ODDS: f64 = 4.0;

/// Whether any of `states` shows traffic. Each has the number of times that it got each input, and the inputs have
/// these `shares` of all steps.
pub(super) fn is_shown_by(states: &[Vec<u32>], shares: &[f64]) -> bool {
    states.iter().any(|uses| {
        let (mut avoided, mut odds) = (0.0, -likelihood::of_state(uses.iter().sum()));
        for (&share, &uses) in shares.iter().zip(uses) {
            match uses {
                0 => avoided += share,
                _ => odds -= likelihood::of_input(share, uses) + f64::from(uses) * libm::log(share),
            }
        }
        avoided > AVOIDED_SHARE && odds > ODDS + libm::log(states.len() as f64)
    })
}

/// How often each state of `machine` got each of its `inputs`.
pub(super) fn uses(machine: &Automaton, inputs: usize) -> Vec<Vec<u32>> {
    let of_state = |state| {
        let mut uses = vec![0; inputs];
        machine.edges(state).iter().for_each(|edge| uses[edge.symbol.index()] = edge.count as u32);
        uses
    };
    machine.state_ids().map(of_state).collect()
}
