//! The prefix tree of a sample, where all merging starts.

use super::table::{NONE, Table};
use crate::{Label, Sample, StateId, Symbol};

/// The most nodes for which room is reserved in advance.
const RESERVED_NODES: usize = 1 << 16;

/// A node for each distinct prefix, numbered as FlexFringe does: in the order of creation.
#[derive(Debug)]
pub(crate) struct PrefixTree {
    pub(crate) symbols: usize,
    pub(crate) labels: usize,
    pub(crate) children: Table,
    /// For each node: its parent (for the root, itself), the symbol that enters it, its distance
    /// from the root, and the traces that visit it.
    pub(crate) parents: Vec<StateId>,
    pub(crate) entries: Vec<Symbol>,
    pub(crate) depths: Vec<u32>,
    pub(crate) sizes: Vec<u32>,
    /// For each trace, its last node and its label.
    pub(crate) ends: Vec<(StateId, Label)>,
}

impl PrefixTree {
    /// The tree of the labelled traces of `sample`.
    pub(crate) fn new(sample: &Sample) -> Self {
        Self::of(sample, sample.iter().filter_map(|trace| Some((trace.symbols, trace.label?))))
    }

    /// The tree of some `traces` of `sample`.
    pub(crate) fn of<'a>(
        sample: &Sample,
        traces: impl Iterator<Item = (&'a [Symbol], Label)>,
    ) -> Self {
        let symbols = sample.alphabet().len();
        // Memory that is reserved costs nothing until it is used, unlike a list that has to move.
        let room = sample.total_length().min(RESERVED_NODES) + 1;
        let mut tree = Self {
            symbols,
            labels: sample.labels().len(),
            children: Table::growing(room, symbols),
            parents: with_room(StateId::ROOT, room),
            entries: with_room(Symbol::UNKNOWN, room),
            depths: with_room(0, room),
            sizes: with_room(0, room),
            ends: Vec::new(),
        };
        traces.for_each(|(word, label)| tree.add(word, label));
        tree
    }

    pub(crate) fn add(&mut self, word: &[Symbol], label: Label) {
        self.sizes[0] += 1;
        let end = word.iter().fold(StateId::ROOT, |node, &symbol| self.visit(node, symbol));
        self.ends.push((end, label));
    }

    fn visit(&mut self, parent: StateId, symbol: Symbol) -> StateId {
        let mut child = StateId(self.children.get(parent, symbol));
        if child.0 == NONE {
            child = StateId::new(self.len());
            self.children.insert(parent, symbol, child.0);
            self.children.add_state();
            self.parents.push(parent);
            self.entries.push(symbol);
            self.depths.push(self.depths[parent.index()] + 1);
            self.sizes.push(0);
        }
        self.sizes[child.index()] += 1;
        child
    }

    pub(crate) fn len(&self) -> usize {
        self.parents.len()
    }

    /// Every node but the root, parents first.
    pub(crate) fn descendants(&self) -> impl DoubleEndedIterator<Item = StateId> + use<> {
        (1..self.len()).map(StateId::new)
    }
}

fn with_room<T>(first: T, room: usize) -> Vec<T> {
    let mut list = Vec::with_capacity(room);
    list.push(first);
    list
}
