//! Paths from the start to each state, and from each state to the end of a trace.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::iter::successors;

use crate::StateId;
use crate::automaton::graph::shortest_paths;
use crate::automaton::{Automaton, Edge};

/// A transition whose target is part of the automaton.
#[derive(Clone, Copy)]
pub(super) struct Transition<'a> {
    pub(super) source: StateId,
    pub(super) target: StateId,
    pub(super) edge: &'a Edge,
}

pub(super) fn exits(
    automaton: &Automaton,
    source: StateId,
) -> impl Iterator<Item = Transition<'_>> {
    let edges = automaton.edges(source).iter();
    edges.filter_map(move |edge| Some(Transition { source, target: edge.target.state()?, edge }))
}

/// A spanning tree that gives one route from the start to each reachable state.
pub(super) struct Routes<'a> {
    /// The last transition of each state's route.
    entries: Vec<Option<Transition<'a>>>,
    /// The reachable states. Each comes after the states on its route.
    pub(super) reached: Vec<StateId>,
}

impl<'a> Routes<'a> {
    /// The routes that maximise the count of their least used transition, by Prim's algorithm.
    pub(super) fn widest(automaton: &'a Automaton) -> Self {
        let mut entries = vec![None; automaton.states().len()];
        let mut reached = vec![StateId::ROOT];
        // Of equally used transitions, the one that was offered first wins.
        let mut offered = Vec::from_iter(exits(automaton, StateId::ROOT));
        let ranked = |(at, exit): (usize, &Transition<'_>)| (exit.edge.count, Reverse(at));
        let mut queue = BinaryHeap::from_iter(offered.iter().enumerate().map(ranked));
        while let Some((_, Reverse(at))) = queue.pop() {
            let (target, known) = (offered[at].target, offered.len());
            if target != StateId::ROOT && entries[target.index()].is_none() {
                entries[target.index()] = Some(offered[at]);
                reached.push(target);
                offered.extend(exits(automaton, target));
                queue.extend(offered.iter().enumerate().skip(known).map(ranked));
            }
        }
        Self { entries, reached }
    }

    /// The cheapest routes, where `steps` gives the transitions out of a state with their costs.
    /// The states are ordered by the length of their route, and then by descending cost.
    pub(super) fn cheapest<I: Iterator<Item = (Transition<'a>, f64)>>(
        states: usize,
        steps: impl Fn(StateId) -> I,
    ) -> Self {
        let onward = |state| {
            steps(StateId::new(state)).map(|(step, cost)| (step, step.target.index(), cost))
        };
        let (mut entries, mut lengths, mut reached) = (vec![None; states], vec![0; states], vec![]);
        for (state, entry) in shortest_paths(states, [(0, 0.0)], onward) {
            entries[state] = entry.map(|(_, step)| step);
            lengths[state] = entry.map_or(0, |(source, _)| lengths[source] + 1);
            reached.push(StateId::new(state));
        }
        reached.reverse();
        reached.sort_by_key(|state| lengths[state.index()]);
        Self { entries, reached }
    }

    /// The route to the state in which most traces end. The likeliest single trace would be a short one,
    /// even if few traces stop that early.
    pub(super) fn typical(&self, automaton: &Automaton) -> impl Iterator<Item = Transition<'a>> {
        let end = self.reached.iter().min_by_key(|&&state| Reverse(automaton.ends(state)));
        Vec::from_iter(self.back_from(end.copied().unwrap_or_default())).into_iter().rev()
    }

    /// The route to `state`, last transition first.
    pub(super) fn back_from(&self, state: StateId) -> impl Iterator<Item = Transition<'a>> {
        successors(self.entries[state.index()], |entry| self.entries[entry.source.index()])
    }
}

/// For each state, the first transition of a path to the end of a trace.
pub(super) struct Endings<'a>(Vec<Option<Transition<'a>>>);

impl<'a> Endings<'a> {
    /// The paths that maximise the count of their least used step, the end included. This is Prim's
    /// algorithm from the ends backwards.
    pub(super) fn widest(automaton: &'a Automaton) -> Self {
        let mut entering = vec![Vec::new(); automaton.states().len()];
        let all = automaton.state_ids().flat_map(|state| exits(automaton, state));
        all.for_each(|exit| entering[exit.target.index()].push(exit));
        let ends =
            automaton.state_ids().map(|state| (automaton.ends(state), Reverse((state, None))));
        let (mut queue, mut next) = (BinaryHeap::from_iter(ends), vec![None; entering.len()]);
        while let Some((1.., Reverse((state, symbol)))) = queue.pop() {
            if next[state.index()].is_none() {
                next[state.index()] =
                    Some(exits(automaton, state).find(|it| Some(it.edge.symbol) == symbol));
                let offer = |it: &Transition<'_>| {
                    (it.edge.count, Reverse((it.source, Some(it.edge.symbol))))
                };
                queue.extend(entering[state.index()].iter().map(offer));
            }
        }
        Self(next.into_iter().map(Option::flatten).collect())
    }

    pub(super) fn from(&self, state: StateId) -> impl Iterator<Item = Transition<'a>> {
        successors(self.0[state.index()], |exit| self.0[exit.target.index()])
    }
}
