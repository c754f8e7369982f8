//! Canonical numbering, minimisation, the product and shortest paths of an [`Automaton`].

use std::collections::BTreeSet;

use super::graph::{self, Graph};
use super::{Automaton, Builder, Edge, StateTally};
use crate::{Label, Output, Result, StateId, Symbol};

impl Automaton {
    /// The states that it can reach, numbered breadth first. Two automata differ only in the names
    /// of their states if these are equal. Like the other operations, it keeps transitions, outputs
    /// and labels, and drops the counts; [`counted`](Self::counted) gives new ones.
    pub fn canonical(&self) -> Result<Self> {
        self.of_graph(&self.graph(), |state| self.label(state))
    }

    /// The smallest automaton with the same paths, and the same outputs and labels along them.
    pub fn minimal(&self) -> Result<Self> {
        self.of_graph(&self.graph().minimal(|state| self.label(state)), |state| self.label(state))
    }

    /// As [`minimal`](Self::minimal) for a Mealy machine, whose states must also have the same further outputs.
    pub(crate) fn minimal_mealy(&self) -> Result<Self> {
        let further = |state| {
            let of_edge = |edge: &Edge| {
                BTreeSet::from_iter(self.several(state, edge.symbol).map(|it| it.output))
            };
            Vec::from_iter(self.edges(state).iter().map(of_edge))
        };
        self.of_graph(&self.graph().minimal(further), |_| None)
    }

    /// The automaton that runs this one and `other` together, on the words that both have a path
    /// for. Both must number their symbols alike. It has this one's outputs, and `label` gives the
    /// label of a pair of states.
    pub fn product(
        &self,
        other: &Self,
        label: impl Fn(StateId, StateId) -> Option<Label>,
    ) -> Result<Self> {
        let pairs = Graph::explore((StateId::ROOT, StateId::ROOT), |(ours, theirs)| {
            let both =
                move |(step @ (symbol, _), to)| Some((step, (to, other.next(theirs, symbol)?)));
            self.leaving(ours).filter_map(both)
        });
        self.of_graph(&pairs, |(ours, theirs)| label(ours, theirs))
    }

    /// For each state, the state and symbol that enter it on a shortest path from the root.
    pub fn shortest_paths(&self) -> Vec<Option<(StateId, Symbol)>> {
        let steps = |state| {
            self.leaving(StateId::new(state)).map(|((symbol, _), to)| (symbol, to.index(), 1.0))
        };
        let mut entries = vec![None; self.states.len()];
        for (state, entry) in graph::shortest_paths(self.states.len(), [(0, 0.0)], steps) {
            entries[state] = entry.map(|(source, symbol)| (StateId::new(source), symbol));
        }
        entries
    }

    fn label(&self, state: StateId) -> Option<Label> {
        self.states[state.index()].label
    }

    fn leaving(&self, state: StateId) -> impl Iterator<Item = ((Symbol, Option<Output>), StateId)> {
        let edges = self.edges(state).iter();
        edges.filter_map(|edge| Some(((edge.symbol, edge.output), edge.target.state()?)))
    }

    fn graph(&self) -> Graph<StateId, (Symbol, Option<Output>)> {
        Graph::explore(StateId::ROOT, |state| self.leaving(state))
    }

    /// An automaton over the same symbols, in which one trace ends in each state that has a
    /// `label`.
    fn of_graph<S: Copy>(
        &self,
        graph: &Graph<S, (Symbol, Option<Output>)>,
        label: impl Fn(S) -> Option<Label>,
    ) -> Result<Self> {
        let ends = |state| label(state).map(|label| StateTally { label, ends: 1, passes: 0 });
        Builder::of_graph(graph, |&step| step, ends).finish(self.symbols, usize::MAX)
    }
}

impl Builder {
    /// The states and transitions of `graph`, without counts on the transitions. `step` gives the
    /// symbol and output of a transition, and `tally` the visits to a state.
    pub(crate) fn of_graph<S: Copy, L>(
        graph: &Graph<S, L>,
        step: impl Fn(&L) -> (Symbol, Option<Output>),
        tally: impl Fn(S) -> Option<StateTally>,
    ) -> Self {
        let mut builder = Self::default();
        for ((id, &state), edges) in (0..).zip(&graph.states).zip(&graph.edges) {
            builder.state(id);
            if let Some(tally) = tally(state) {
                builder.tally(tally);
            }
            for (label, target) in edges {
                let (symbol, output) = step(label);
                builder.edge(symbol, *target as i32, 0);
                if let Some(output) = output {
                    builder.output(output, 0);
                }
            }
        }
        builder
    }
}
