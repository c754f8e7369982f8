//! The training steps, as a tree in which traces share their common beginnings.

use std::ops::Range;

use super::likelihood;
use crate::sample::Trace;
use crate::{Output, Symbol};

/// Traces are traffic if the inputs that never come first make up `TRAFFIC_SHARE` of the steps, and the
/// first inputs are likelier by `TRAFFIC_ODDS` nats under shares of their own than under those of all steps.
const TRAFFIC_SHARE: f64 = 0.2;
const TRAFFIC_ODDS: f64 = 4.0;

/// The work of a chain in one round is `WORK × sqrt(nodes / USUAL_NODES)`.
const WORK: f64 = 1.2e6;
const USUAL_NODES: f64 = 1000.0;

/// An input and its output.
pub(crate) type Step = (Symbol, Output);

pub(super) fn paired(trace: Trace<'_>) -> Vec<Step> {
    trace.symbols.iter().copied().zip(trace.outputs.iter().copied()).collect()
}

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
    pub(super) pairs: Vec<Step>,
    /// For each input, its pairs and its nodes.
    pub(super) pairs_of: Vec<Range<usize>>,
    pub(super) nodes_of: Vec<Vec<u32>>,
    /// The number of outputs, and that of steps with repeats.
    pub(super) outputs: usize,
    pub(super) total: u64,
    /// Whether the same inputs from the start have had different outputs.
    pub(super) contradictory: bool,
    /// For each pair, whether it is known to come at random.
    pub(super) random: Vec<bool>,
    /// The share of each input, if the traces are recorded traffic, whose inputs tell of the state.
    /// The inputs of tests are chosen without regard to it.
    pub(super) traffic: Option<Vec<f64>>,
}

impl Steps {
    /// The steps of `traces`, over an alphabet of `inputs` symbols.
    pub(super) fn new<'a>(traces: impl Iterator<Item = &'a [Step]>, inputs: usize) -> Self {
        let steps = Self::of_tests(traces, inputs);
        Self { traffic: steps.shares_of_traffic(), ..steps }
    }

    /// The same, for traces that are known to be tests.
    pub(super) fn of_tests<'a>(traces: impl Iterator<Item = &'a [Step]>, inputs: usize) -> Self {
        let mut traces = Vec::from_iter(traces);
        traces.sort_unstable();
        let pairs: rustc_hash::FxHashSet<_> = traces.iter().copied().flatten().copied().collect();
        let mut pairs = Vec::from_iter(pairs);
        pairs.sort_unstable();
        let first_of = |input| pairs.partition_point(|pair| pair.0.index() < input);

        let mut steps = Self {
            nodes: vec![Node { parent: 0, end: 1, input: 0, pair: 0, weight: 0 }],
            pairs_of: (0..inputs).map(|input| first_of(input)..first_of(input + 1)).collect(),
            nodes_of: vec![Vec::new(); inputs],
            outputs: pairs.iter().map(|pair| pair.1.index() + 1).max().unwrap_or(0),
            total: 0,
            random: vec![false; pairs.len()],
            contradictory: false,
            traffic: None,
            pairs,
        };
        let mut path = vec![0];
        traces.into_iter().for_each(|trace| steps.add(trace, &mut path));
        steps
    }

    /// Tests try every input first, sooner or later. In traffic, many inputs never come first.
    fn shares_of_traffic(&self) -> Option<Vec<f64>> {
        let (mut shares, mut firsts) = (vec![0.0; self.inputs()], vec![0; self.inputs()]);
        for node in &self.nodes[1..] {
            shares[node.input as usize] += f64::from(node.weight) / self.total as f64;
            firsts[node.input as usize] += if node.parent == 0 { node.weight } else { 0 };
        }
        let (mut never, mut odds) = (0.0, -likelihood::of_state(firsts.iter().sum()));
        for (&share, &first) in shares.iter().zip(&firsts) {
            match first {
                0 => never += share,
                _ => {
                    odds -= likelihood::of_input(share, first) + f64::from(first) * libm::log(share)
                }
            }
        }
        (never > TRAFFIC_SHARE && odds > TRAFFIC_ODDS).then_some(shares)
    }

    /// What the outputs of the nodes cost given their inputs alone, in nats.
    pub(super) fn entropy(&self) -> f64 {
        let mut counts = vec![0.0; self.pairs.len()];
        self.nodes[1..].iter().for_each(|node| counts[node.pair as usize] += 1.0);
        let of_pair = |(pair, count): (&Step, f64)| {
            count * libm::log(self.nodes_of[pair.0.index()].len() as f64 / count)
        };
        self.pairs.iter().zip(counts).map(of_pair).sum()
    }

    /// The work of one round of annealing, at this `effort`.
    pub(super) fn work(&self, effort: f64) -> f64 {
        effort * WORK * (self.nodes.len() as f64 / USUAL_NODES).max(0.1).sqrt()
    }

    /// Adds a trace that sorts after the one whose nodes are on `path`.
    fn add(&mut self, trace: &[Step], path: &mut Vec<u32>) {
        let mut length = 1;
        for &step in trace {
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
