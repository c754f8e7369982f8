//! The learner of Kearns and Vazirani (1994), for systems whose states do not resemble each other.
//!
//! The search saves tests by guessing from similar states. Without any, it can only fit its tests by false states.
//! This learner guesses nothing. Each of its states has an access word, and a *discrimination tree* tells them apart:
//! an inner node holds a suffix, and has a child for each list of outputs that the suffix gives. The target of a
//! transition is the leaf that its word is *sifted* to. Each counterexample adds a state that surely exists.

use std::collections::BTreeMap;

use crate::automaton::graph::Graph;
use crate::automaton::{Automaton, Builder};
use crate::{Output, Result, Symbol};

/// Gives the outputs of the system for a word.
pub(super) type Ask<'a> = &'a mut dyn FnMut(&[Symbol]) -> Result<Vec<Output>>;

enum Node {
    Leaf(usize),
    Inner(Vec<Symbol>, BTreeMap<Vec<Output>, usize>),
}

pub(super) struct Tree {
    inputs: usize,
    nodes: Vec<Node>,
    access: Vec<Vec<Symbol>>,
    /// For each state and input: the node that it has been sifted to, its target, and its output.
    entries: Vec<(usize, usize, Output)>,
}

impl Tree {
    pub(super) fn new(inputs: usize) -> Self {
        Self { inputs, nodes: vec![Node::Leaf(0)], access: vec![Vec::new()], entries: Vec::new() }
    }

    /// Sifts every transition, and gives the machine, unless it has more than `most` states.
    pub(super) fn machine(&mut self, most: usize, ask: Ask<'_>) -> Result<Option<Automaton>> {
        let mut entry = 0;
        while let Some(access) = self.access.get(entry / self.inputs) {
            if self.access.len() > most {
                return Ok(None);
            }
            let word = [&access[..], &[Symbol::new(entry % self.inputs)]].concat();
            let mut node = self.entries.get(entry).map_or(0, |known| known.0);
            let target = loop {
                let new = self.nodes.len();
                match &mut self.nodes[node] {
                    Node::Leaf(state) => break *state,
                    Node::Inner(suffix, children) => {
                        node = *children.entry(after(&word, suffix, ask)?).or_insert(new)
                    }
                }
                if node == new {
                    self.nodes.push(Node::Leaf(self.access.len()));
                    self.access.push(word.clone());
                }
            };
            let sifted = (node, target, ask(&word)?[word.len() - 1]);
            self.entries.resize(self.entries.len().max(entry + 1), sifted);
            (self.entries[entry], entry) = (sifted, entry + 1);
        }
        let graph = Graph::explore(0, |state| {
            let row = (0..).zip(&self.entries[state * self.inputs..][..self.inputs]);
            row.map(|(input, &(_, target, output))| ((Symbol(input), Some(output)), target))
        });
        Builder::of_graph(&graph, |&step| step, |_| None).finish(self.inputs, 1).map(Some)
    }

    fn entry(&self, word: &[Symbol]) -> Option<&(usize, usize, Output)> {
        let step = |last: Option<&(usize, usize, Output)>, input: &Symbol| {
            self.entries.get(last.map_or(0, |entry| entry.1) * self.inputs + input.index())
        };
        word.iter().fold(None, step)
    }

    /// The access word of the state that `word` leads to.
    pub(super) fn access(&self, word: &[Symbol]) -> Vec<Symbol> {
        self.access[self.entry(word).map_or(0, |entry| entry.1)].clone()
    }

    /// Splits a state. After `position` inputs of `counterexample`, the next one does not lead where the machine says,
    /// as the rest of it shows.
    pub(super) fn split(
        &mut self,
        counterexample: &[Symbol],
        position: usize,
        ask: Ask<'_>,
    ) -> Result<()> {
        let (through, suffix) = counterexample.split_at(position + 1);
        let Some(&(leaf, old, _)) = self.entry(through) else { return Ok(()) };
        let word = [&self.access(&through[..position])[..], &through[position..]].concat();
        let outputs = [after(&self.access[old], suffix, ask)?, after(&word, suffix, ask)?];
        if outputs[0] == outputs[1] {
            // A vote that the tree rests on has turned. Its other answers are kept, so to start again costs few tests.
            *self = Self::new(self.inputs);
            return Ok(());
        }
        let children = outputs.into_iter().zip(self.nodes.len()..).collect();
        self.nodes[leaf] = Node::Inner(suffix.to_vec(), children);
        self.nodes.extend([Node::Leaf(old), Node::Leaf(self.access.len())]);
        self.access.push(word);
        Ok(())
    }
}

/// The outputs for `suffix` after `word`.
fn after(word: &[Symbol], suffix: &[Symbol], ask: Ask<'_>) -> Result<Vec<Output>> {
    Ok(ask(&[word, suffix].concat())?.split_off(word.len()))
}
