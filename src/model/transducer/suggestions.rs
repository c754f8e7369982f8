//! The input sequences on which the members of a model of Mealy machines disagree most.
//!
//! A breadth-first search runs all members together. It does not go on past a step on which they
//! disagree much, since a test of that step comes first.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::replies::{Transducer, TransducerCursor};
use crate::{Output, StateId, Symbol};

/// Each further input lowers the rank of a test by this factor.
const LENGTH_DISCOUNT: f64 = 0.97;

/// The search goes on past a step only if no more than this share of the members dissent.
const SETTLED: f64 = 0.25;

/// The search expands at most `WAYS` paths to each state of the representative, and at most
/// `ALL_WAYS` in all.
const WAYS: usize = 200;
const ALL_WAYS: usize = 20_000;

/// A test that is worth running on the real system.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Suggestion {
    /// What to send, from the start.
    pub inputs: Vec<Symbol>,
    /// The outputs that members give for the last input, with their shares, the largest first.
    pub outputs: Vec<(Output, f64)>,
    /// The share of the members that do not give the first of those.
    pub disagreement: f64,
}

impl Suggestion {
    fn rank(&self) -> f64 {
        self.disagreement * libm::pow(LENGTH_DISCOUNT, self.inputs.len() as f64)
    }
}

impl Transducer {
    /// Up to `count` short tests, the most disputed first. Each ends in another transition of the
    /// representative. A member that lacks a transition disagrees with all.
    pub fn suggestions(&self, count: usize) -> Vec<Suggestion> {
        let ensemble = self.ensemble();
        let shown = |run: &TransducerCursor| run.states[ensemble.members.representative];
        let mut best: BTreeMap<(StateId, Symbol), Suggestion> = BTreeMap::new();
        let mut ways = vec![0; ensemble.representative().states().len()];
        let mut seen = FxHashSet::from_iter([self.start().states]);
        let mut queue = std::collections::VecDeque::from([(Vec::new(), self.start())]);
        while let Some((before, run)) = queue.pop_front() {
            for input in (0..ensemble.alphabet.len()).map(Symbol::new) {
                let mut outputs = run.votes(input, |_, _| 1.0);
                outputs.sort_by(|a, b| b.1.total_cmp(&a.1));
                let disagreement = 1.0 - outputs.first().map_or(0.0, |vote| vote.1);
                let test =
                    Suggestion { inputs: [&before[..], &[input]].concat(), outputs, disagreement };

                let mut next = run.clone();
                next.push(input);
                let ways = &mut ways[shown(&next).index()];
                let has_room = *ways == 0 || (*ways < WAYS && seen.len() < ALL_WAYS);
                if disagreement <= SETTLED && has_room && seen.insert(next.states.clone()) {
                    *ways += 1;
                    queue.push_back((test.inputs.clone(), next));
                }
                let rival = best.get(&(shown(&run), input)).map_or(1e-9, Suggestion::rank);
                if test.rank() > rival {
                    best.insert((shown(&run), input), test);
                }
            }
        }
        let mut tests = Vec::from_iter(best.into_values());
        tests.sort_by(|a, b| b.rank().total_cmp(&a.rank()));
        tests.truncate(count);
        tests
    }
}
