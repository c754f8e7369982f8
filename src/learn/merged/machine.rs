//! A candidate automaton, small enough to copy, with the counts that its evidence needs.

use std::hint::select_unpredictable;

use rand::Rng as _;
use rustc_hash::FxHashMap;

use super::tuning;
use crate::automaton::Builder;
use crate::automaton::graph::Graph;
use crate::seed::Rng;
use crate::{Label, StateId, Symbol};

/// What is known of whether walks end in a state.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Status {
    Open,
    Accepting,
    Rejecting,
}

/// The traces at a state. Only `rejected` counts those of the rejected label.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Visits {
    /// Visits, ends included.
    pub(super) total: u32,
    /// The number of different symbols that they leave by.
    pub(super) distinct: u32,
    pub(super) ends: u32,
    /// The votes of those ends, their commonest label, and its votes.
    pub(super) votes: u32,
    pub(super) label: Label,
    pub(super) support: u32,
    /// The votes of the rejected traces that end here.
    pub(super) rejected: u32,
    /// The visits that do not count against ending here.
    pub(super) censored: u32,
}

impl Visits {
    /// `shared` symbols leave both. Exact for two labels; with more, a dissenting vote is taken to
    /// be for the other state's label.
    #[inline(always)]
    pub(super) fn joined(self, other: Self, shared: u32) -> Self {
        let votes = self.votes + other.votes;
        let agreeing =
            if self.label == other.label { other.support } else { other.votes - other.support };
        let own = self.support + agreeing;
        let (label, support) =
            if 2 * own >= votes { (self.label, own) } else { (other.label, votes - own) };
        Self {
            total: self.total + other.total,
            distinct: self.distinct + other.distinct - shared,
            ends: self.ends + other.ends,
            votes,
            label,
            support,
            rejected: self.rejected + other.rejected,
            censored: self.censored + other.censored,
        }
    }

    /// The label that the state gives, unless it rejects.
    pub(super) fn verdict(self) -> Option<Label> {
        (self.support > self.rejected).then_some(self.label)
    }

    /// The votes that the state contradicts.
    #[inline(always)]
    pub(super) fn mistakes(self) -> u32 {
        let Self { votes, support, rejected, .. } = self;
        select_unpredictable(rejected <= votes, votes - support + rejected, votes)
    }

    #[inline(always)]
    pub(super) fn status(self) -> Status {
        let unaccepted = select_unpredictable(self.rejected > 0, Status::Rejecting, Status::Open);
        select_unpredictable(self.ends > 0, Status::Accepting, unaccepted)
    }
}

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
    /// The machine of some `states`, the first being the start. `row` gives the transitions of
    /// each, which must lead to one of them.
    pub(super) fn without_counts<R>(states: &[StateId], row: impl Fn(StateId) -> R) -> Self
    where
        R: Iterator<Item = (Symbol, StateId)>,
    {
        let numbers: FxHashMap<_, _> = states.iter().copied().zip(0..).collect();
        let mut machine = Self::default();
        for &state in states {
            let transitions =
                row(state).map(|(symbol, to)| Transition { symbol, target: numbers[&to], uses: 0 });
            machine.push(Visits::default(), transitions);
        }
        machine
    }

    pub(super) fn push(&mut self, state: Visits, transitions: impl Iterator<Item = Transition>) {
        let first = self.transitions.len();
        self.transitions.extend(transitions);
        self.transitions[first..].sort_unstable_by_key(|transition| transition.symbol);
        self.ends.push(self.transitions.len() as u32);
        self.states.push(state);
    }

    /// The same states, with only the transitions that `keep` accepts by their uses.
    pub(super) fn keeping(&self, mut keep: impl FnMut(u32) -> bool) -> Self {
        let mut part = Self::default();
        for (state, &visits) in self.states.iter().enumerate() {
            part.push(visits, self.leaving(state).iter().copied().filter(|step| keep(step.uses)));
        }
        part
    }

    pub(super) fn span(&self, state: usize) -> std::ops::Range<usize> {
        state.checked_sub(1).map_or(0, |before| self.ends[before] as usize)
            ..self.ends[state] as usize
    }

    /// The transitions out of `state`.
    pub(super) fn leaving(&self, state: usize) -> &[Transition] {
        &self.transitions[self.span(state)]
    }

    /// The position of the transition out of `state` on `symbol`.
    pub(super) fn find(&self, state: usize, symbol: Symbol) -> Option<usize> {
        let span = self.span(state);
        let found = self.transitions[span.clone()]
            .binary_search_by_key(&symbol, |transition| transition.symbol);
        found.ok().map(|offset| span.start + offset)
    }

    /// The transitions that `word` takes, if the machine has them all.
    pub(super) fn path(&self, word: &[Symbol]) -> Option<Vec<usize>> {
        let mut state = 0;
        let step = |&symbol| {
            let step = self.find(state, symbol)?;
            state = self.transitions[step].target as usize;
            Some(step)
        };
        word.iter().map(step).collect()
    }

    /// The state in which `word` ends, if the machine has all its transitions.
    pub(super) fn end(&self, word: &[Symbol]) -> Option<Visits> {
        let step =
            |state, &symbol| Some(self.transitions[self.find(state, symbol)?].target as usize);
        word.iter().try_fold(0, step).map(|state| self.states[state])
    }

    /// The share of random walks through this machine that `rival` gives the same label.
    pub(super) fn agreement(&self, rival: &Machine, rng: &mut Rng) -> f64 {
        let mut agrees = || {
            let (mut here, mut there) = (0, Some(0));
            for _ in 0..tuning::PROBE_STEPS {
                let mut draw = rng.random_range(0..self.states[here].total.max(1));
                let mut steps = self.leaving(here).iter();
                let Some(step) = steps
                    .find(|step| draw.checked_sub(step.uses).map(|rest| draw = rest).is_none())
                else {
                    break;
                };
                here = step.target as usize;
                there = there.and_then(|state| {
                    Some(rival.transitions[rival.find(state, step.symbol)?].target as usize)
                });
            }
            there.is_some_and(|there| rival.states[there].verdict() == self.states[here].verdict())
        };
        (0..tuning::PROBES).filter(|_| agrees()).count() as f64 / f64::from(tuning::PROBES)
    }

    /// The transitions, with the states numbered breadth first. Two machines have the same shape
    /// if they differ only in how their states are numbered.
    pub(super) fn shape(&self) -> Vec<Vec<(Symbol, usize)>> {
        let leaving = |state| self.leaving(state).iter().map(|it| (it.symbol, it.target as usize));
        Graph::explore(0, leaving).edges
    }

    pub(super) fn builder(&self) -> Builder {
        let id = |state: usize| if state == 0 { -1 } else { state as i32 };
        let mut builder = Builder::default();
        for state in 0..self.states.len() {
            builder.state(id(state));
            for transition in self.leaving(state) {
                builder.edge(transition.symbol, id(transition.target as usize), 0);
            }
        }
        builder
    }
}
