//! Decision trees over a row of [features](super::features), and random forests of them.

use serde::{Deserialize, Serialize};

use crate::math::quantile;

/// The quantiles of the remaining time that a leaf holds.
pub(crate) const QUANTILES: [f64; 3] = [0.1, 0.5, 0.9];

/// A test of one feature.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Test {
    Above(f32),
    Among(Vec<i32>),
}

impl Test {
    #[inline]
    pub(crate) fn holds(&self, number: f32) -> bool {
        match self {
            Self::Above(threshold) => number > *threshold,
            Self::Among(codes) => codes.contains(&(number as i32)),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Node {
    /// If the test holds the tree goes on at the next node, and else at the position `or`.
    Split { feature: usize, test: Test, or: usize },
    /// The share of each of the forest's outcomes, or the [`QUANTILES`].
    Leaf(Vec<f32>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Tree(pub(crate) Vec<Node>);

impl Tree {
    /// The leaf of the row that has this `number` for each feature.
    #[inline]
    pub(crate) fn leaf(&self, number: impl Fn(usize) -> f32) -> &[f32] {
        let mut at = 0;
        loop {
            match &self.0[at] {
                Node::Leaf(numbers) => return numbers,
                Node::Split { feature, test, or } => {
                    at = if test.holds(number(*feature)) { at + 1 } else { *or }
                }
            }
        }
    }

    fn is_sound(&self, features: usize, numbers: usize) -> bool {
        let is_sound = |(at, node): (usize, &Node)| match node {
            Node::Split { feature, or, .. } => {
                *feature < features && (at + 2..self.0.len()).contains(or)
            }
            Node::Leaf(leaf) => {
                leaf.len() == numbers && leaf.iter().all(|it| (0.0..f32::MAX).contains(it))
            }
        };
        !self.0.is_empty() && self.0.iter().enumerate().all(is_sound)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Forest {
    /// The last event of the traces that it is for. It is 0 in the forest of the label.
    pub(crate) place: u32,
    /// The symbols or labels that its leaves give shares of. Rare ones are left to the automata.
    pub(crate) outcomes: Vec<u32>,
    /// Its weight in a mixture with the automata.
    pub(crate) weight: f64,
    pub(crate) trees: Vec<Tree>,
}

impl Forest {
    /// Mixes its shares for `row` into `probabilities`, in which an outcome has the given `position`.
    pub(super) fn mix(
        &self,
        row: &[f32],
        probabilities: &mut [f64],
        position: impl Fn(u32) -> usize,
    ) {
        let mut shares = vec![0.0; self.outcomes.len()];
        for tree in &self.trees {
            let leaf = tree.leaf(|feature| row[feature]);
            shares.iter_mut().zip(leaf).for_each(|(sum, &share)| *sum += f64::from(share));
        }
        let weight = self.weight / self.trees.len() as f64;
        let rest = (1.0 - weight * shares.iter().sum::<f64>()).max(1.0 - self.weight);
        probabilities.iter_mut().for_each(|probability| *probability *= rest);
        for (&outcome, share) in self.outcomes.iter().zip(shares) {
            probabilities[position(outcome)] += weight * share;
        }
        let total: f64 = probabilities.iter().sum();
        probabilities.iter_mut().for_each(|probability| *probability /= total);
    }

    /// For each of the [`QUANTILES`], the median over the trees.
    pub(crate) fn quantiles(&self, row: &[f32]) -> [f64; 3] {
        let leaves =
            Vec::from_iter(self.trees.iter().map(|tree| tree.leaf(|feature| row[feature])));
        [0, 1, 2].map(|at| {
            quantile(leaves.iter().map(|leaf| leaf[at].into()).collect(), 0.5).unwrap_or(0.0)
        })
    }
}

/// The forests of one target.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Forests {
    /// By their place.
    pub(crate) forests: Vec<Forest>,
    /// Whether they test times, and so have nothing to say of a trace without any.
    pub(crate) need_times: bool,
}

impl Forests {
    pub(crate) fn is_empty(&self) -> bool {
        self.forests.is_empty()
    }

    pub(super) fn at(&self, place: u32) -> Option<&Forest> {
        Some(&self.forests[self.forests.binary_search_by_key(&place, |it| it.place).ok()?])
    }

    /// Without `is_outcome`, the leaves hold quantiles.
    pub(super) fn is_sound(
        &self,
        features: usize,
        is_outcome: Option<&dyn Fn(u32) -> bool>,
    ) -> bool {
        self.forests.iter().all(|Forest { outcomes, weight, trees, .. }| {
            let numbers = is_outcome.map_or(QUANTILES.len(), |_| outcomes.len());
            (0.0..1.0).contains(weight)
                && is_outcome.is_none_or(|is_outcome| outcomes.iter().all(|&it| is_outcome(it)))
                && !trees.is_empty()
                && trees.iter().all(|tree| tree.is_sound(features, numbers))
        })
    }
}
