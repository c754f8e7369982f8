//! Grows the random forest of a place (Breiman, 2001), and measures which columns it needs.
//!
//! Each tree sees a random part of the groups of traces, so the other groups test it. The shares in a leaf
//! are drawn towards those of its ancestors. A leaf of remaining times holds their quantiles.

use rand::Rng as _;

use super::split::{Split, Splitter};
use super::table::{Column, Row, Target};
use crate::math::split_mix;
use crate::model::attributes::tree::{Forest, Node, QUANTILES, Tree};
use crate::{parallel, seed};

/// The trees of a forest. More gain under 0.001 in accuracy, and make the model's file larger.
pub(super) const TREES: u64 = 25;

/// The percentage of the groups that a tree sees, and the share of the columns that a split tries first.
const SEEN_PERCENT: u64 = 60;
const COLUMNS_SHARE: f64 = 0.5;

/// The fewest rows in a leaf and the least [evidence](super::split) of a split: for shares, and for quantiles,
/// which take more rows to estimate.
const LEAST_FOR_SHARES: [f64; 2] = [3.0, 3.0];
const LEAST_FOR_QUANTILES: [f64; 2] = [30.0, 6.0];

/// The shares in a node are drawn towards those of its parent as if by this many rows.
const PRIOR_ROWS: f64 = 2.0;

/// Shares are rounded to this many parts of 1, which shortens a file.
const RESOLUTION: f64 = 1000.0;

const DEEPEST: usize = 24;

struct Grower<'a> {
    rows: &'a [Row],
    splitter: Splitter<'a>,
    candidates: &'a [usize],
    least_evidence: f64,
    prior: f64,
    rng: seed::QuickRng,
    nodes: Vec<Node>,
}

impl Grower<'_> {
    fn grow(&mut self, rows: &[u32], parent: &[f64], depth: usize) {
        let target = self.splitter.target;
        let counts = target.counts(rows).into_iter().zip(parent);
        let shares =
            Vec::from_iter(counts.map(|(count, share)| {
                (count + self.prior * share) / (rows.len() as f64 + self.prior)
            }));
        let Some(Split { column, test, .. }) =
            (depth < DEEPEST).then(|| self.split(rows)).flatten()
        else {
            let rounded = |share: &f64| ((share * RESOLUTION).round() / RESOLUTION) as f32;
            let leaf = match target.is_ordered() {
                true => quantiles(rows.iter().map(|&row| &self.rows[row as usize])),
                false => shares[..target.outcomes.len()].iter().map(rounded).collect(),
            };
            return self.nodes.push(Node::Leaf(leaf));
        };
        let (column, at) = (&self.splitter.columns[column], self.nodes.len());
        let (yes, no): (Vec<u32>, Vec<u32>) =
            rows.iter().partition(|&&row| test.holds(column.numbers[row as usize]));
        self.nodes.push(Node::Leaf(Vec::new()));
        self.grow(&yes, &shares, depth + 1);
        self.nodes[at] = Node::Split { feature: column.feature, test, or: self.nodes.len() };
        self.grow(&no, &shares, depth + 1);
    }

    /// The best split by a random part of the columns, or else by the others.
    fn split(&mut self, rows: &[u32]) -> Option<Split> {
        let (first, second): (Vec<usize>, Vec<usize>) =
            self.candidates.iter().partition(|_| self.rng.random_bool(COLUMNS_SHARE));
        [first, second].into_iter().find_map(|columns| {
            let split = self.splitter.best(rows, columns.into_iter().map(|column| (column, 1.0)));
            split.filter(|split| split.evidence >= self.least_evidence)
        })
    }
}

/// Trees, with what they were grown from.
pub(super) struct Grown<'a> {
    rows: &'a [Row],
    target: &'a Target,
    seed: u64,
    pub(super) trees: Vec<Tree>,
}

fn is_seen(seed: u64, tree: u64, row: &Row) -> bool {
    split_mix(seed.wrapping_add(tree << 32), row.group) % 100 < SEEN_PERCENT
}

impl<'a> Grown<'a> {
    /// A `count` of trees that test the `columns` whose features are `allowed`.
    pub(super) fn new(
        (place, rows, columns): (u32, &'a [Row], &[Column]),
        target: &'a Target,
        allowed: &[bool],
        (count, seed): (u64, u64),
    ) -> Self {
        let candidates =
            &Vec::from_iter((0..columns.len()).filter(|&at| allowed[columns[at].feature]));
        let size = target.rows_per_observation(rows.iter());
        let [least, least_evidence] =
            if target.is_ordered() { LEAST_FOR_QUANTILES } else { LEAST_FOR_SHARES }
                .map(|it| it * size);
        let trees = parallel::map(0..count, |tree| {
            let all = 0..rows.len() as u32;
            let seen =
                Vec::from_iter(all.clone().filter(|&row| is_seen(seed, tree, &rows[row as usize])));
            let seen = if seen.is_empty() { all.collect() } else { seen };
            let shares =
                Vec::from_iter(target.counts(&seen).iter().map(|count| count / seen.len() as f64));
            let (splitter, rng) = (
                Splitter::new(columns, target, least),
                seed::quick_stream(seed, b"forest  ", [place.into(), tree]),
            );
            let mut grower = Grower {
                rows,
                splitter,
                candidates,
                least_evidence,
                prior: size * PRIOR_ROWS,
                rng,
                nodes: Vec::new(),
            };
            grower.grow(&seen, &shares, 0);
            Tree(grower.nodes)
        });
        Self { rows, target, seed, trees }
    }

    fn not_having_seen(&self, row: &Row) -> impl Iterator<Item = &Tree> {
        (0..)
            .zip(&self.trees)
            .filter(move |(tree, _)| !is_seen(self.seed, *tree, row))
            .map(|(_, tree)| tree)
    }

    /// For each row, the shares of the outcomes by the trees that have not seen it, if there are any.
    pub(super) fn held_out(&self) -> Vec<Option<Vec<f64>>> {
        let of_row = |row: &Row| {
            let (mut sums, mut count) = (vec![0.0; self.target.outcomes.len()], 0.0);
            for leaf in
                self.not_having_seen(row).map(|tree| tree.leaf(|feature| row.numbers[feature]))
            {
                sums.iter_mut().zip(leaf).for_each(|(sum, &share)| *sum += f64::from(share));
                count += 1.0;
            }
            (count > 0.0).then(|| sums.iter().map(|sum| sum / count).collect())
        };
        self.rows.iter().map(of_row).collect()
    }

    /// The *permutation importance* of a `feature` in each group: how much worse the trees that have not seen
    /// its rows do if those swap the feature with random other rows. For noise its mean is 0.
    pub(super) fn importance(&self, feature: usize) -> Vec<(u32, f64)> {
        let tests = |tree: &Tree| {
            tree.0
                .iter()
                .any(|node| matches!(node, Node::Split { feature: own, .. } if *own == feature))
        };
        let mut sums = Vec::<(u32, f64)>::new();
        if !self.trees.iter().any(tests) {
            return sums;
        }
        let mut rng = seed::quick_stream(self.seed, b"permuted", [0, 0]);
        for (row, &class) in self.rows.iter().zip(&self.target.classes) {
            let loss = |leaf: &[f32]| match self.target.is_ordered() {
                true => (leaf[1] - row.remaining).abs(),
                false => {
                    leaf.iter().map(|share| share * share).sum::<f32>()
                        - 2.0 * leaf.get(usize::from(class)).unwrap_or(&0.0)
                }
            };
            let other = self.rows[rng.random_range(0..self.rows.len())].numbers[feature];
            let rise = |tree: &Tree| {
                let swapped =
                    tree.leaf(|own| if own == feature { other } else { row.numbers[own] });
                f64::from(loss(swapped) - loss(tree.leaf(|own| row.numbers[own])))
            };
            let rise = self.not_having_seen(row).map(rise).sum();
            match sums.last_mut().filter(|last| last.0 == row.group) {
                Some(last) => last.1 += rise,
                None => sums.push((row.group, rise)),
            }
        }
        sums
    }
}

/// By how much `trees` predict the remaining times of each group of `later` rows better than the `plain` tree does.
pub(super) fn gains(trees: Vec<Tree>, plain: &Tree, later: &[Row]) -> Vec<f64> {
    let forest = Forest { place: 0, outcomes: Vec::new(), weight: 0.0, trees };
    let gain = |row: &Row| {
        let medians = [plain.leaf(|_| 0.0)[1].into(), forest.quantiles(&row.numbers)[1]];
        let [before, after] = medians.map(|median| (median - f64::from(row.remaining)).abs());
        before - after
    };
    later.chunk_by(|a, b| a.group == b.group).map(|group| group.iter().map(gain).sum()).collect()
}

/// The tree that gives the quantiles of the remaining times of all `rows`.
pub(super) fn leaf_of_times<'r>(rows: impl Iterator<Item = &'r Row>) -> Tree {
    Tree(vec![Node::Leaf(quantiles(rows))])
}

/// Among `n` times, a new one is below the `k`th with the probability `k / (n + 1)`.
fn quantiles<'r>(rows: impl Iterator<Item = &'r Row>) -> Vec<f32> {
    let mut times = Vec::from_iter(rows.map(|row| row.remaining));
    times.sort_unstable_by(f32::total_cmp);
    let rank =
        |share: f64| ((share * (times.len() + 1) as f64).round() as usize).min(times.len()).max(1);
    QUANTILES.iter().map(|&share| times.get(rank(share) - 1).copied().unwrap_or(0.0)).collect()
}
