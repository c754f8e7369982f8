//! The tests that are worth running: those on which the members of a model of Mealy machines disagree most, and
//! those of a complete suite.
//!
//! A breadth-first search runs all members together. It does not go on past a step on which they
//! disagree much, since a test of that step comes first.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::replies::{Transducer, TransducerCursor};
use super::separation::Minimal;
use super::suite::Suite;
use crate::{Output, Result, StateId, Symbol};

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
    /// The test that goes on from the inputs `before`, which have led to `run`, with `input`.
    fn of(before: &[Symbol], run: &TransducerCursor, input: Symbol) -> Self {
        let mut outputs = run.votes(input, |_, _| 1.0);
        outputs.sort_by(|a, b| b.1.total_cmp(&a.1));
        let disagreement = (1.0 - outputs.first().map_or(0.0, |vote| vote.1)).max(0.0);
        Self { inputs: [before, &[input]].concat(), outputs, disagreement }
    }

    fn rank(&self) -> f64 {
        self.disagreement * libm::pow(LENGTH_DISCOUNT, self.inputs.len() as f64)
    }
}

impl Transducer {
    /// Up to `count` tests: the most disputed first, and then those of a complete suite that training lacked.
    /// There are none only if the next suite is past its limit.
    pub fn suggestions(&self, count: usize) -> Vec<Suggestion> {
        // Members share their blind spots, so the suite gets half of the places.
        let (mut tests, untested) = (self.disputed(), self.untested(count));
        tests.truncate(count - untested.len().min(count / 2));
        let is_new =
            |test: &Suggestion| tests.iter().all(|other| !other.inputs.starts_with(&test.inputs));
        let more =
            Vec::from_iter(untested.iter().filter_map(|it| self.suggestion(it)).filter(is_new));
        tests.into_iter().chain(more).take(count).collect()
    }

    /// A complete test suite for the representative, by the HSI method. A deterministic system that passes it is
    /// equivalent to the representative, unless it has more than `extra` further states. Each test comes with its
    /// expected outputs. A suite past a limit is refused with its size.
    pub fn suite(&self, extra: usize) -> Result<Vec<(Vec<Symbol>, Vec<Output>)>> {
        let machine = self.minimal()?;
        let expected = |test: Vec<Symbol>| {
            let outputs = machine.outputs(StateId::ROOT, &test).collect();
            (test, outputs)
        };
        Ok(Suite::of(&machine).tests(extra)?.into_iter().map(expected).collect())
    }

    fn minimal(&self) -> Result<Minimal> {
        Minimal::of(self.ensemble().representative(), self.ensemble().alphabet.len())
    }

    /// Up to `count` tests of a suite that are not known to have been run.
    fn untested(&self, count: usize) -> Vec<Vec<Symbol>> {
        match &self.testing {
            Some(testing) => testing.untested.iter().take(count).cloned().collect(),
            None => self
                .minimal()
                .map(|it| Suite::of(&it).level(0).take(count).collect())
                .unwrap_or_default(),
        }
    }

    fn suggestion(&self, inputs: &[Symbol]) -> Option<Suggestion> {
        let ((&last, before), mut run) = (inputs.split_last()?, self.start());
        before.iter().for_each(|&input| run.push(input));
        Some(Suggestion::of(before, &run, last))
    }

    /// Short tests, the most disputed first. Each ends in another transition of the representative. A member
    /// that lacks a transition disagrees with all.
    fn disputed(&self) -> Vec<Suggestion> {
        let ensemble = self.ensemble();

        let mut best: BTreeMap<(StateId, Symbol), Suggestion> = BTreeMap::new();
        let mut ways = vec![0; ensemble.representative().states().len()];
        let mut seen = FxHashSet::from_iter([self.start().states]);
        let mut queue = std::collections::VecDeque::from([(Vec::new(), self.start())]);
        while let Some((before, run)) = queue.pop_front() {
            for input in (0..ensemble.alphabet.len()).map(Symbol::new) {
                let test = Suggestion::of(&before, &run, input);
                let mut next = run.clone();
                next.push(input);
                let ways = &mut ways[next.shown().index()];
                let has_room = *ways == 0 || (*ways < WAYS && seen.len() < ALL_WAYS);
                if test.disagreement <= SETTLED && has_room && seen.insert(next.states.clone()) {
                    *ways += 1;
                    queue.push_back((test.inputs.clone(), next));
                }
                let rival = best.get(&(run.shown(), input)).map_or(1e-9, Suggestion::rank);
                if test.rank() > rival {
                    best.insert((run.shown(), input), test);
                }
            }
        }
        let mut tests = Vec::from_iter(best.into_values());
        tests.sort_by(|a, b| b.rank().total_cmp(&a.rank()));
        tests
    }
}
