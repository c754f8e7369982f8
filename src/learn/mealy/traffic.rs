//! Tells recorded traffic from tests.
//!
//! A tester chooses inputs without regard to the state. A client sends only what suits it, so most states
//! never get many of the inputs that are common elsewhere.

use super::likelihood;
use crate::automaton::Automaton;

/// States show traffic if the inputs that the state of a step never got make up `AVOIDED_SHARE` of all steps on
/// average, and their inputs are likelier by `ODDS` nats under shares of their own than under those of all steps.
/// A tester that aims at doubtful transitions also avoids inputs, but only in states that it seldom visits.
const AVOIDED_SHARE: f64 = 0.2;
const ODDS: f64 = 4.0;

/// Whether `states` show traffic. Each has the number of times that it got each input, and the inputs have these
/// `shares` of all steps.
pub(super) fn is_shown_by(states: &[Vec<u32>], shares: &[f64]) -> bool {
    let (mut steps, mut avoided, mut odds) = (0.0, 0.0, 0.0);
    for uses in states {
        let visits = uses.iter().sum();
        steps += f64::from(visits);
        odds -= likelihood::of_state(visits);
        for (&share, &uses) in shares.iter().zip(uses) {
            match uses {
                0 => avoided += f64::from(visits) * share,
                _ => odds -= likelihood::of_input(share, uses) + f64::from(uses) * libm::log(share),
            }
        }
    }
    avoided > AVOIDED_SHARE * steps && odds > ODDS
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
