//! A candidate automaton, small enough to copy, with the counts that its evidence needs.

use libm::{lgamma, log};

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

    /// The log prior probability of where the transitions lead. Any numbering of the states will do.
    pub(super) fn plausibility(&self, habits: Habits) -> f64 {
        let count = self.states.len() as f64;
        let mut sum = lgamma(count) - self.transitions.len() as f64 * log(count);
        self.for_each_choice(|choice| sum += habits.odds(choice, count));
        sum
    }

    fn for_each_choice(&self, mut visit: impl FnMut(Choice)) {
        let mut siblings = vec![0; self.states.len()];
        for state in 0..self.states.len() {
            let transitions = &self.transitions[self.span(state)];
            for (earlier, transition) in transitions.iter().enumerate() {
                let target = transition.target as usize;
                visit(Choice {
                    loops: target == state,
                    parallel: siblings[target],
                    siblings: earlier as u32,
                });
                siblings[target] += 1;
            }
            transitions.iter().for_each(|transition| siblings[transition.target as usize] = 0);
        }
    }

    /// The habits that suit this machine better than `habits` do: a step of EM.
    pub(super) fn habits(&self, habits: Habits) -> Habits {
        let count = self.states.len() as f64;
        let (mut loops, mut parallel, mut with_siblings) = (0.5, 0.5, 10.0);
        self.for_each_choice(|choice| {
            let shares = habits.shares(choice, count);
            let total: f64 = shares.iter().sum();
            loops += shares[0] / total;
            parallel += shares[1] / total;
            with_siblings += f64::from(u8::from(choice.siblings > 0));
        });
        Habits {
            looping: (loops / (self.transitions.len() as f64 + 10.0)).min(0.4),
            parallel: (parallel / with_siblings).min(0.5),
        }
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

/// How often a transition stays in its state, and how often it goes where a sibling does. The
/// others go anywhere.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Habits {
    looping: f64,
    parallel: f64,
}

/// A target, as seen from the state that a transition leaves.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub(super) loops: bool,
    /// How many of the state's other transitions go there, and how many it has.
    pub(super) parallel: u32,
    pub(super) siblings: u32,
}

impl Habits {
    pub(super) const VAGUE: Self = Self { looping: 0.05, parallel: 0.05 };

    /// The log odds of `choice` against a uniform choice among so many states.
    pub(super) fn odds(self, choice: Choice, states: f64) -> f64 {
        log(self.shares(choice, states).iter().sum())
    }

    fn shares(self, choice: Choice, states: f64) -> [f64; 3] {
        let parallel = if choice.siblings > 0 { self.parallel } else { 0.0 };
        [
            if choice.loops { self.looping * states } else { 0.0 },
            parallel * states * f64::from(choice.parallel) / f64::from(choice.siblings.max(1)),
            1.0 - self.looping - parallel,
        ]
    }
}
