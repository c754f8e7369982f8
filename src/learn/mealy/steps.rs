//! The training steps, as a tree in which traces share their common beginnings.

use std::ops::Range;

use crate::{Output, Symbol};

/// Traces are traffic if the inputs that never come first make up a share `s > TRAFFIC_SHARE` of
/// the steps, and chance cannot explain that: `s × traces > 2 s × inputs + TRAFFIC_TRACES`.
const TRAFFIC_SHARE: f64 = 0.2;
const TRAFFIC_TRACES: f64 = 4.0;

/// A step that one or more traces take after the same earlier steps.
#[derive(Clone, Copy)]
pub(super) struct Node {
    pub(super) parent: u32,
    /// The first node after its descendants.
    pub(super) end: u32,
    pub(super) input: u32,
    /// Its input and output, by their position among the pairs.
    pub(super) pair: u32,
    /// The traces that take it.
    pub(super) weight: u32,
}

pub(super) struct Steps {
    /// In preorder. Node 0 is no step: it stands for the start, and has the input 0.
    pub(super) nodes: Vec<Node>,
    /// The pairs of an input and an output that occur, sorted.
    pub(super) pairs: Vec<(Symbol, Output)>,
    /// For each input, its pairs and its nodes.
    pub(super) pairs_of: Vec<Range<usize>>,
    pub(super) nodes_of: Vec<Vec<u32>>,
    /// The number of outputs, and that of steps with repeats.
    pub(super) outputs: usize,
    pub(super) total: u64,
    /// Whether the same inputs from the start have had different outputs.
    pub(super) contradictory: bool,
    /// The share of each input, if the traces are recorded traffic, whose inputs tell of the state.
    /// The inputs of tests are chosen without regard to it.
    pub(super) traffic: Option<Vec<f64>>,
}

impl Steps {
    /// The steps of `traces`, over an alphabet of `inputs` symbols.
    pub(super) fn new<'a>(
        traces: impl Iterator<Item = (&'a [Symbol], &'a [Output])>,
        inputs: usize,
    ) -> Self {
        let paired = |(inputs, outputs): (&'a [Symbol], &'a [Output])| {
            inputs.iter().copied().zip(outputs.iter().copied())
        };
        let mut traces: Vec<_> = traces.collect();
        traces.sort_by(|&a, &b| paired(a).cmp(paired(b)));
        let pairs: rustc_hash::FxHashSet<_> = traces.iter().copied().flat_map(paired).collect();
        let mut pairs = Vec::from_iter(pairs);
        pairs.sort_unstable();
        let first_of = |input| pairs.partition_point(|pair| pair.0.index() < input);

        let mut steps = Self {
            nodes: vec![Node { parent: 0, end: 1, input: 0, pair: 0, weight: 0 }],
            pairs_of: (0..inputs).map(|input| first_of(input)..first_of(input + 1)).collect(),
            nodes_of: vec![Vec::new(); inputs],
            outputs: pairs.iter().map(|pair| pair.1.index() + 1).max().unwrap_or(0),
            total: 0,
            contradictory: false,
            traffic: None,
            pairs,
        };
        let mut path = vec![0];
        traces.into_iter().for_each(|trace| steps.add(paired(trace), &mut path));
        steps.traffic = steps.shares_of_traffic();
        steps
    }

    /// Tests try every input first, sooner or later. In traffic, many inputs never come first.
    fn shares_of_traffic(&self) -> Option<Vec<f64>> {
        let node = |&node: &u32| &self.nodes[node as usize];
        let uses = |nodes: &Vec<u32>| nodes.iter().map(|n| f64::from(node(n).weight)).sum::<f64>();
        let shares: Vec<_> =
            self.nodes_of.iter().map(|nodes| uses(nodes) / self.total as f64).collect();
        let is_first = |nodes: &Vec<u32>| nodes.iter().any(|n| node(n).parent == 0);
        let never = self.nodes_of.iter().zip(&shares).filter(|(nodes, _)| !is_first(nodes));
        let never: f64 = never.map(|(_, share)| share).sum();
        let expected = never * f64::from(self.nodes[0].weight);
        (never > TRAFFIC_SHARE && expected > 2.0 * self.inputs() as f64 * never + TRAFFIC_TRACES)
            .then_some(shares)
    }

    /// Adds a trace that sorts after the one whose nodes are on `path`.
    fn add(&mut self, trace: impl Iterator<Item = (Symbol, Output)>, path: &mut Vec<u32>) {
        let mut length = 1;
        for step in trace {
            let earlier = path.get(length).map(|&node| self.nodes[node as usize].pair as usize);
            let earlier = earlier.map(|pair| self.pairs[pair]);
            if earlier != Some(step) {
                self.contradictory |= earlier.is_some_and(|(input, _)| input == step.0);
                let (node, parent, input) = (self.nodes.len() as u32, path[length - 1], step.0.0);
                let pair = self.pairs.partition_point(|&pair| pair < step) as u32;
                self.nodes.push(Node { parent, end: 0, input, pair, weight: 0 });
                self.nodes_of[input as usize].push(node);
                path.truncate(length);
                path.push(node);
            }
            length += 1;
        }
        self.total += length as u64 - 1;
        let end = self.nodes.len() as u32;
        for &node in &path[..length] {
            let node = &mut self.nodes[node as usize];
            (node.end, node.weight) = (end, node.weight + 1);
        }
    }

    pub(super) fn inputs(&self) -> usize {
        self.pairs_of.len()
    }

    /// The nodes before `node`, the latest first. The last is node 0.
    pub(super) fn before(&self, node: u32) -> impl Iterator<Item = u32> {
        let parent = |&node: &u32| (node > 0).then(|| self.nodes[node as usize].parent);
        std::iter::successors(parent(&node), parent)
    }
}
