//! Chooses the states and symbols that moves change.
//!
//! A blind choice among many symbols rarely hits one that matters. So symbols are weighted by their
//! association with the labels, and most moves start at a step of a misclassified trace.

use rand::{Rng as _, RngCore};

use super::dirichlet::posterior;
use super::problem::Problem;
use super::transitions::Table;
use crate::seed::Rng;

/// A symbol weighs 1 plus its association, up to this many nats: the strongest must not crowd out
/// the others.
const STRONGEST: f64 = 10.0;

/// The share of sites that are steps of traces. The others reach entries that no error passes.
const AIMED: f64 = 0.6;

/// The steps to aim at that are drawn at a time: enough for a sweep not to repeat itself much.
const STEPS: usize = 64;

/// Each is drawn by weight from this many steps of its trace, which is cheaper than from all.
const CANDIDATES: usize = 6;

/// Where a move applies.
pub(super) struct Site<'a> {
    pub(super) state: usize,
    pub(super) code: u8,
    /// The rest of the trace, if the site is a step of one.
    pub(super) rest: &'a [u8],
}

/// The source of a run's random choices.
pub(super) struct Aim<'a> {
    problem: &'a Problem<'a>,
    rng: &'a mut Rng,
    /// The weight of each code that stands for one symbol.
    weights: Vec<usize>,
    /// Each of those codes, as often as its weight.
    urn: Vec<u8>,
    /// Traces, cut before the step to aim at.
    steps: Vec<(&'a [u8], &'a [u8])>,
}

impl<'a> Aim<'a> {
    /// `problem` must not be trivial.
    pub(super) fn new(problem: &'a Problem<'a>, rng: &'a mut Rng) -> Self {
        let associations = problem.codes.associations().iter();
        let weights: Vec<_> =
            associations.map(|nats| 1 + nats.clamp(0.0, STRONGEST) as usize).collect();
        let urn = (0..).zip(&weights).flat_map(|(code, &n)| std::iter::repeat_n(code, n)).collect();
        Self { problem, rng, weights, urn, steps: Vec::new() }
    }

    /// Draws new steps to aim at, from traces in proportion to their probability of being
    /// misclassified by `table`. That gives a rare label as many as a common one.
    pub(super) fn at_errors(&mut self, table: &Table) {
        let (traces, labels) = (self.problem.batch.traces(), self.problem.batch.labels());
        let ends = self.problem.ends(table);
        let right: Vec<f64> = ends.counts().chunks_exact(labels).flat_map(posterior).collect();
        let mut total = 0.0;
        let add = |(trace, (_, label)): (usize, &(Vec<u8>, u8))| {
            total += 1.0 - right[ends.state(trace) * labels + usize::from(*label)];
            total
        };
        let cumulative: Vec<f64> = traces.iter().enumerate().map(add).collect();
        self.steps.clear();
        for _ in 0..STEPS {
            let drawn = total * self.uniform();
            let (codes, _) = &traces[cumulative.partition_point(|&sum| sum < drawn)];
            let position = self.position(codes);
            self.steps.extend(position.map(|position| codes.split_at(position)));
        }
    }

    /// A position in `codes` whose code stands for one symbol, by weight.
    fn position(&mut self, codes: &[u8]) -> Option<usize> {
        let (mut chosen, mut total) = (None, 0);
        for _ in 0..CANDIDATES {
            let position = self.below(codes.len());
            let weight = self.weights.get(usize::from(*codes.get(position)?)).copied().unwrap_or(0);
            total += weight;
            if self.below(total) < weight {
                chosen = Some(position);
            }
        }
        chosen
    }

    pub(super) fn site(&mut self, table: &Table) -> Site<'a> {
        if self.steps.is_empty() || !self.chance(AIMED) {
            return Site { state: self.below(table.states()), code: self.code(table), rest: &[] };
        }
        let step = self.below(self.steps.len());
        let (before, after) = self.steps[step];
        Site { state: table.run(before.iter().copied()), code: after[0], rest: &after[1..] }
    }

    /// A code that stands for one symbol: by weight, or one of a random class.
    pub(super) fn code(&mut self, table: &Table) -> u8 {
        if self.chance(0.5) {
            let (class, first) = (self.below(table.classes()), self.any_code());
            let mut codes = (first..self.weights.len() as u8).chain(0..first);
            return codes.find(|&code| table.class_of(code) == class).unwrap_or(first);
        }
        let drawn = self.below(self.urn.len());
        self.urn[drawn]
    }

    /// The next code of `rest`, or a later one; failing that, any [`code`](Self::code).
    pub(super) fn code_from(&mut self, table: &Table, rest: &[u8]) -> u8 {
        let position = if self.chance(0.5) { 0 } else { self.below(rest.len()) };
        let code = rest.get(position).filter(|&&code| usize::from(code) < self.weights.len());
        code.copied().unwrap_or_else(|| self.code(table))
    }

    /// A code that stands for one symbol, whatever its weight.
    pub(super) fn any_code(&mut self) -> u8 {
        self.below(self.weights.len()) as u8
    }

    /// A number below `count`, or 0. The bias of this quick method is too small to matter.
    pub(super) fn below(&mut self, count: usize) -> usize {
        ((u64::from(self.rng.next_u32()) * count as u64) >> 32) as usize
    }

    /// A number below `count` that is not `taken`, if there is one.
    pub(super) fn other(&mut self, count: usize, taken: usize) -> Option<usize> {
        let drawn = self.below(count - 1);
        (count > 1).then_some(drawn + usize::from(drawn >= taken))
    }

    pub(super) fn chance(&mut self, probability: f64) -> bool {
        self.uniform() < probability
    }

    /// A number from 0 to just below 1.
    pub(super) fn uniform(&mut self) -> f64 {
        self.rng.random::<f32>().into()
    }
}
