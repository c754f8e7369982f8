//! What an observer is told.

use std::fmt;
use std::time::Duration;

use crate::automaton::Automaton;
use crate::error::counted;
use crate::sample::Names;

/// How far a [`Probe`](super::Probe) has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Status<'a> {
    /// The best machine so far, if there is one yet.
    pub machine: Option<&'a Automaton>,
    /// Whether a search has just found that machine.
    pub is_new: bool,
    /// The names of its inputs.
    pub inputs: &'a Names,
    /// The names of its outputs.
    pub outputs: &'a Names,
    /// The number of inputs and resets.
    pub cost: u64,
    /// The number of tests.
    pub tests: usize,
    /// The time since the last surprise.
    pub calm: Duration,
}

impl fmt::Display for Status<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let states = counted(self.machine.map_or(0, |it| it.states().len()), "state");
        let Self { tests, cost, calm, .. } = self;
        write!(
            f,
            "{states}, {tests} tests, {cost} inputs and resets, {} s since the last surprise",
            calm.as_secs()
        )
    }
}
