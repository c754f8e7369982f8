//! A candidate automaton, small enough to copy, with the counts that its evidence needs.

use super::walks::{Judge, Visits};
use crate::Symbol;
use crate::automaton::Builder;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Transition {
    pub(super) symbol: Symbol,
    pub(super) target: u32,
    pub(super) uses: u32,
}

/// The states and transitions that walks use. State 0 is the start.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Machine {
    pub(super) states: Vec<Visits>,
    /// State by state, and by symbol.
    pub(super) transitions: Vec<Transition>,
    /// Where the transitions of each state end.
    ends: Vec<u32>,
}

impl Machine {
    pub(super) fn push(&mut self, state: Visits, transitions: impl Iterator<Item = Transition>) {
        let first = self.transitions.len();
        self.transitions.extend(transitions);
        self.transitions[first..].sort_unstable_by_key(|transition| transition.symbol);
        self.ends.push(self.transitions.len() as u32);
        self.states.push(state);
    }

    pub(super) fn span(&self, state: usize) -> std::ops::Range<usize> {
        state.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
            ..self.ends[state] as usize
    }

    /// The position of the transition out of `state` on `symbol`.
    pub(super) fn find(&self, state: usize, symbol: Symbol) -> Option<usize> {
        let span = self.span(state);
        let found = self.transitions[span.clone()]
            .binary_search_by_key(&symbol, |transition| transition.symbol);
        found.ok().map(|offset| span.start + offset)
    }

    /// The log likelihood of the walks, and the number of labels that it takes to be wrong.
    pub(super) fn likelihood(&self, judge: &mut Judge) -> (f64, u32) {
        let uses = self.transitions.iter().map(|transition| judge.uses(transition.uses)).sum();
        let states = self.states.iter().map(|&visits| judge.state(visits));
        states.fold((uses, 0), |sum, state| (sum.0 + state.0, sum.1 + state.1))
    }

    pub(super) fn states(&self) -> Builder {
        let id = |state: usize| if state == 0 { -1 } else { state as i32 };
        let mut builder = Builder::default();
        for state in 0..self.states.len() {
            builder.state(id(state));
            for transition in &self.transitions[self.span(state)] {
                builder.edge(transition.symbol, id(transition.target as usize), 0);
            }
        }
        builder
    }
}
