//! The red-blue engine: a prefix tree that is refined step by step, and can take each step back.
//!
//! Everything lives in flat tables indexed by the nodes of the tree. A merge redirects the edge
//! into a blue state and folds that state's subtree into the rest, so no edge ever leads to a
//! state that was merged away and there is no union-find. See [`fold`] for the folding.

mod fold;
mod node;
mod refusals;

use self::fold::Pending;
pub(crate) use self::fold::Trial;
use self::node::Node;
use self::refusals::{Lookahead, Refusals};
use super::Refinement;
use super::evidence::Evidence;
use super::logged::Logged;
use super::table::{self, Table};
use super::tree::PrefixTree;
use crate::automaton::{Builder, Color};
use crate::{StateId, Symbol};

#[derive(Clone)]
pub(crate) struct Engine<'t, E: Evidence> {
    pub(crate) tree: &'t PrefixTree,
    pub(crate) evidence: E,
    edges: Table,
    nodes: Logged<Node>,
    keep_labels_apart: bool,
    parents: Logged<StateId>,
    /// States merged away stay white, but nothing leads to them.
    colors: Vec<Color>,
    /// The position of each red or blue state in its list.
    places: Vec<u32>,
    reds: Vec<StateId>,
    blues: Vec<StateId>,
    states: usize,
    steps: Vec<Step<E>>,
    refusals: Refusals,
    lookahead: Lookahead,
    /// The blue states that the last refinement made or enlarged.
    changed: Vec<StateId>,
    stack: Vec<Pending>,
}

/// A moment that the tables can return to.
#[derive(Clone)]
struct Mark<E: Evidence> {
    evidence: E::Mark,
    edges: table::Mark,
    nodes: usize,
    parents: usize,
    blues: usize,
    states: usize,
}

/// What it takes to undo a refinement.
#[derive(Clone)]
struct Step<E: Evidence> {
    refinement: Refinement,
    blue_place: usize,
    before: Mark<E>,
}

impl<'t, E: Evidence> Engine<'t, E> {
    /// The tree with a red root. To keep labels apart, no trace may have two.
    pub(crate) fn new(tree: &'t PrefixTree, evidence: E, keep_labels_apart: bool) -> Self {
        let mut engine = Self {
            tree,
            evidence,
            edges: tree.children.clone(),
            nodes: Logged::new(Node::all(tree, keep_labels_apart)),
            keep_labels_apart: keep_labels_apart && tree.labels > 1,
            parents: Logged::new(tree.parents.clone()),
            colors: vec![Color::White; tree.len()],
            places: vec![0; tree.len()],
            reds: Vec::new(),
            blues: Vec::new(),
            states: tree.len(),
            steps: Vec::new(),
            refusals: Refusals::default(),
            lookahead: Lookahead::new(),
            changed: Vec::new(),
            stack: Vec::new(),
        };
        engine.make_red(StateId::ROOT);
        engine
    }

    /// The red states, in the order of their promotion.
    pub(crate) fn reds(&self) -> &[StateId] {
        &self.reds
    }

    /// The blue states, in an order that depends only on the refinements in force.
    pub(crate) fn blues(&self) -> &[StateId] {
        &self.blues
    }

    /// The blue states that the last refinement made or enlarged. One may be listed twice.
    pub(crate) fn changed_blues(&self) -> &[StateId] {
        &self.changed
    }

    /// The number of refinements that can be taken back.
    pub(crate) fn depth(&self) -> usize {
        self.steps.len()
    }

    /// The number of states of all colors.
    pub(crate) fn state_count(&self) -> usize {
        self.states
    }

    /// The share of the tree's nodes that are red or merged away.
    pub(crate) fn settled_share(&self) -> f64 {
        1.0 - (self.states - self.reds.len()) as f64 / self.tree.len() as f64
    }

    #[inline]
    pub(crate) fn color(&self, state: StateId) -> Color {
        self.colors[state.index()]
    }

    /// The visits to `state`, ends included.
    #[inline]
    pub(crate) fn size(&self, state: StateId) -> u32 {
        self.nodes.get(state).size
    }

    /// The state and symbol of the edge by which `state` is, or once was, blue.
    #[inline]
    pub(crate) fn entry(&self, state: StateId) -> (StateId, Symbol) {
        (self.parents.get(state), self.tree.entries[state.index()])
    }

    /// The transitions, as a table of targets.
    #[inline]
    pub(crate) fn edges(&self) -> &Table {
        &self.edges
    }

    /// The transitions, beside evidence that can be consulted.
    #[inline]
    pub(crate) fn edges_and_evidence(&mut self) -> (&Table, &mut E) {
        (&self.edges, &mut self.evidence)
    }

    /// Makes a blue state red.
    pub(crate) fn promote(&mut self, blue: StateId) {
        self.changed.clear();
        let before = self.mark();
        self.make_red(blue);
        self.record(Refinement::Promote { blue }, before);
    }

    /// Applies `refinement`, unless it joins labels that are to be kept apart.
    pub(crate) fn apply(&mut self, refinement: Refinement, trial: &Trial) -> bool {
        match refinement {
            Refinement::Merge { red, blue } => return self.merge(red, blue, trial),
            Refinement::Promote { blue } => self.promote(blue),
        }
        true
    }

    /// Takes back the last refinement, if there is one.
    pub(crate) fn undo(&mut self) {
        let Some(Step { refinement, blue_place, before }) = self.steps.pop() else { return };
        if matches!(refinement, Refinement::Promote { .. }) {
            self.reds.pop();
        }
        // The reverse of the `swap_remove` in `record`.
        self.make_blue(refinement.blue());
        let last = self.blues.len() - 1;
        self.blues.swap(blue_place, last);
        for place in [last, blue_place] {
            self.places[self.blues[place].index()] = place as u32;
        }
        self.rollback(before);
        self.refusals.clear();
    }

    /// Makes the refinements so far permanent, so that the undo logs do not grow with the tree.
    pub(crate) fn forget(&mut self) {
        self.steps.clear();
        self.edges.forget();
        self.nodes.forget();
        self.parents.forget();
    }

    /// Takes back all refinements.
    pub(crate) fn restart(&mut self) {
        let Some(first) = self.steps.drain(..).next() else { return };
        for state in self.reds.drain(..).chain(self.blues.drain(..)) {
            self.colors[state.index()] = Color::White;
        }
        self.rollback(Mark { blues: 0, ..first.before });
        self.refusals.clear();
        self.changed.clear();
        self.make_red(StateId::ROOT);
    }

    /// The states up to the color `palest`, breadth first along the edges by which they were blue.
    pub(crate) fn snapshot(&self, palest: Color, is_sink: impl Fn(StateId) -> bool) -> Builder {
        let mut builder = Builder::default();
        let mut queue = std::collections::VecDeque::from([StateId::ROOT]);
        let mut row = Vec::new();
        while let Some(state) = queue.pop_front() {
            builder.colored_state(node_id(state), self.color(state), is_sink(state));
            row.extend(self.edges.row(state));
            row.sort_unstable();
            for (symbol, target) in row.drain(..).map(|(symbol, to)| (symbol, StateId(to))) {
                builder.edge(symbol, node_id(target), 0);
                if self.entry(target) == (state, symbol) && self.color(target) <= palest {
                    queue.push_back(target);
                }
            }
        }
        builder
    }

    fn make_red(&mut self, state: StateId) {
        self.colors[state.index()] = Color::Red;
        self.reds.push(state);
        let mut children = std::mem::take(&mut self.changed);
        children.extend(self.edges.row(state).map(|(_, child)| StateId(child)));
        children.iter().for_each(|&child| self.make_blue(child));
        self.changed = children;
    }

    #[inline]
    fn make_blue(&mut self, state: StateId) {
        self.colors[state.index()] = Color::Blue;
        self.places[state.index()] = self.blues.len() as u32;
        self.blues.push(state);
    }

    /// Ends a refinement: takes its blue state off the list, and notes how to undo it.
    fn record(&mut self, refinement: Refinement, before: Mark<E>) {
        let blue = refinement.blue();
        let blue_place = self.places[blue.index()] as usize;
        self.refusals.swap_remove(blue_place, self.blues.len() - 1);
        self.blues.swap_remove(blue_place);
        if let Some(moved) = self.blues.get(blue_place) {
            self.places[moved.index()] = blue_place as u32;
        }
        match refinement {
            Refinement::Promote { .. } => self.places[blue.index()] = self.reds.len() as u32 - 1,
            Refinement::Merge { .. } => self.colors[blue.index()] = Color::White,
        }
        self.steps.push(Step { refinement, blue_place, before });
    }

    #[inline]
    fn mark(&self) -> Mark<E> {
        Mark {
            evidence: self.evidence.mark(),
            edges: self.edges.mark(),
            nodes: self.nodes.mark(),
            parents: self.parents.mark(),
            blues: self.blues.len(),
            states: self.states,
        }
    }

    /// Takes back all that a whole trial can change.
    #[inline(always)]
    fn rollback_trial(&mut self, mark: &Mark<E>) {
        self.evidence.rollback(mark.evidence);
        self.edges.rollback(mark.edges);
        self.nodes.rollback(mark.nodes);
    }

    fn rollback(&mut self, mark: Mark<E>) {
        self.rollback_trial(&mark);
        self.parents.rollback(mark.parents);
        for state in self.blues.drain(mark.blues..) {
            self.colors[state.index()] = Color::White;
            self.places[state.index()] = 0;
        }
        self.states = mark.states;
    }
}

/// The id that FlexFringe gives a node of the prefix tree.
pub(crate) fn node_id(node: StateId) -> i32 {
    if node == StateId::ROOT { -1 } else { node.0 as i32 }
}

/// Equal in all that lasts between calls, caches aside.
#[cfg(test)]
impl<E: Evidence + PartialEq> PartialEq for Engine<'_, E> {
    fn eq(&self, other: &Self) -> bool {
        let counts = |node: &Node| (node.size, node.ending);
        (&self.evidence, &self.edges, &self.parents)
            == (&other.evidence, &other.edges, &other.parents)
            && self.nodes.values().iter().map(counts).eq(other.nodes.values().iter().map(counts))
            && (&self.colors, &self.places, &self.reds, &self.blues, self.states, self.steps.len())
                == (
                    &other.colors,
                    &other.places,
                    &other.reds,
                    &other.blues,
                    other.states,
                    other.steps.len(),
                )
    }
}
