//! Algorithms on the transitions of any deterministic machine, however it is stored.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::hash::Hash;

use rustc_hash::FxHashMap;

/// The states that a machine can reach, numbered breadth first from its start. That numbering is
/// canonical: machines that differ only in the names of their states have equal `edges`.
pub(crate) struct Graph<S, L> {
    /// What each state is called in the machine.
    pub(crate) states: Vec<S>,
    /// For each state, the label and the target of each of its transitions.
    pub(crate) edges: Vec<Vec<(L, usize)>>,
}

impl<S: Copy + Eq + Hash, L> Graph<S, L> {
    /// `transitions` gives the labels and targets that leave a state, in the order of the labels.
    /// With pairs of states, this is the product of two machines.
    pub(crate) fn explore<I>(start: S, mut transitions: impl FnMut(S) -> I) -> Self
    where
        I: IntoIterator<Item = (L, S)>,
    {
        let (mut states, mut edges) = (vec![start], Vec::new());
        let mut numbers = FxHashMap::from_iter([(start, 0)]);
        while let Some(&state) = states.get(edges.len()) {
            let numbered = transitions(state).into_iter().map(|(label, target)| {
                let number = *numbers.entry(target).or_insert(states.len());
                states.extend((number == states.len()).then_some(target));
                (label, number)
            });
            edges.push(numbered.collect());
        }
        Self { states, edges }
    }

    /// The smallest graph in which the same labels lead to states of the same `class`. Each of its
    /// states is called as the first one that it stands for.
    ///
    /// This is Moore's (1956) algorithm: blocks of states are split until the states of each block
    /// lead to the same blocks.
    pub(crate) fn minimal<C: Eq + Hash>(&self, class: impl Fn(S) -> C) -> Self
    where
        L: Copy + Eq + Hash,
    {
        let mut blocks = firsts(self.states.iter().map(|&state| class(state)));
        let leaving = |blocks: &[usize], state: usize| -> Vec<(L, usize)> {
            self.edges[state].iter().map(|&(label, target)| (label, blocks[target])).collect()
        };
        loop {
            let finer = firsts((0..blocks.len()).map(|at| (blocks[at], leaving(&blocks, at))));
            if finer == blocks {
                break;
            }
            blocks = finer;
        }
        let Graph { states, edges } = Graph::explore(0, |block| leaving(&blocks, block));
        Self { states: states.into_iter().map(|first| self.states[first]).collect(), edges }
    }
}

/// For each of `keys`, the position of the first that is equal to it.
fn firsts<K: Eq + Hash>(keys: impl Iterator<Item = K>) -> Vec<usize> {
    let mut firsts = FxHashMap::default();
    keys.enumerate().map(|(position, key)| *firsts.entry(key).or_insert(position)).collect()
}

/// Dijkstra's (1959) algorithm on the states below `states`. Each of `sources` is a state and the
/// cost of starting there. `steps` gives the label, the target and the cost of each step from a
/// state. No cost may be negative. Of equally cheap paths the first found wins, so with equal costs
/// this is breadth-first search.
///
/// Gives the states that can be reached, the nearest first. Each comes with the state and label of
/// the last step to it, unless it is cheapest to start there.
pub(crate) fn shortest_paths<L: Copy, I: IntoIterator<Item = (L, usize, f64)>>(
    states: usize,
    sources: impl IntoIterator<Item = (usize, f64)>,
    mut steps: impl FnMut(usize) -> I,
) -> Vec<(usize, Option<(usize, L)>)> {
    let mut best = vec![(f64::INFINITY, None); states];
    let (mut queue, mut offers, mut reached) = (BinaryHeap::new(), 0usize, Vec::new());
    let mut offered: Vec<_> =
        sources.into_iter().map(|(state, cost)| (state, cost, None)).collect();
    loop {
        for (state, cost, entry) in offered.drain(..) {
            if cost < best[state].0 {
                (best[state], offers) = ((cost, entry), offers + 1);
                // Floats of one sign are in the order of their bits.
                queue.push(Reverse((cost.abs().to_bits(), offers, state)));
            }
        }
        let Some(Reverse((bits, _, state))) = queue.pop() else { return reached };
        let (cost, entry) = best[state];
        if cost == f64::from_bits(bits) {
            reached.push((state, entry));
            let onward = |(label, target, step)| (target, cost + step, Some((state, label)));
            offered.extend(steps(state).into_iter().map(onward));
        }
    }
}
