//! Grows the one tree of a place that people read. It keeps only the splits that pay on held-out traces.
//!
//! At each node, the groups of traces are dealt into two halves. The best split of each half is scored on the
//! other. With the sum `g` of each group's gains in squared error, the node is split if
//!
//! ```text
//! sum of g / sqrt(sum of g²) >= LEAST_PAY
//! ```
//!
//! The tree may also test the earlier events, so that a value gets no credit for what those tell.

use super::split::{Split, Splitter, dot};
use super::table::{Column, Row, Target};
use crate::math::split_mix;
use crate::model::attributes::features::Feature;
use crate::model::attributes::guard::{Condition, Guard};

const LEAST_PAY: f64 = 2.5;

/// The least [evidence](super::split) on all rows. Among a thousand tests of noise, the best has about 12.
const LEAST_EVIDENCE: f64 = 25.0;

/// The evidence of an attribute is multiplied by this. The time since the start often tells just what the
/// events do, and is then no guard.
const ATTRIBUTE_FACTOR: f64 = 0.9;

/// The fewest rows on a side of a guard, and its most conditions.
const LEAST_ROWS: f64 = 5.0;
const MOST_CONDITIONS: usize = 8;

/// The shares in a node are drawn towards those of its parent as if by this many rows.
const PRIOR_ROWS: f64 = 0.5;

/// A guard that has been found.
pub(super) struct Found {
    pub(super) guard: Guard,
    /// The outcome that its last condition raises most, with its share.
    pub(super) raised: (u32, f64),
    /// The nats that this condition gains, or 0 if it is only on earlier events.
    pub(super) strength: f64,
}

pub(super) struct Search<'a> {
    place: u32,
    rows: &'a [Row],
    splitter: Splitter<'a>,
    /// Each column that may be tested, with the factor for its evidence.
    candidates: Vec<(usize, f64)>,
    /// Whether a test of each feature makes a guard.
    counts: &'a dyn Fn(usize) -> bool,
    found: Vec<Found>,
}

impl<'a> Search<'a> {
    /// A search among the `columns` whose features are `allowed`.
    pub(super) fn new(
        (place, rows, columns): (u32, &'a [Row], &'a [Column]),
        target: &'a Target,
        features: &[Feature],
        allowed: impl Fn(&Feature) -> bool,
        counts: &'a dyn Fn(usize) -> bool,
    ) -> Self {
        let candidates = columns.iter().enumerate().filter_map(|(at, column)| {
            let feature = &features[column.feature];
            allowed(feature)
                .then(|| (at, if feature.is_attribute() { ATTRIBUTE_FACTOR } else { 1.0 }))
        });
        let splitter = Splitter::new(columns, target, LEAST_ROWS);
        Self { place, rows, splitter, candidates: candidates.collect(), counts, found: Vec::new() }
    }

    /// The guards of the rows that are `chosen`, each before those that refine it.
    pub(super) fn run(mut self, chosen: impl Fn(&Row) -> bool) -> Vec<Found> {
        let rows = Vec::from_iter(
            (0..self.rows.len() as u32).filter(|&row| chosen(&self.rows[row as usize])),
        );
        let classes = self.splitter.target.count;
        let shares = self.shares(&rows, &vec![1.0 / classes as f64; classes]);
        self.grow(&rows, &mut Vec::new(), &shares, None);
        self.found
    }

    fn shares(&self, rows: &[u32], parent: &[f64]) -> Vec<f64> {
        let counts = self.splitter.target.counts(rows).into_iter().zip(parent);
        counts
            .map(|(count, share)| {
                ((count + PRIOR_ROWS * share) / (rows.len() as f64 + PRIOR_ROWS)).max(1e-9)
            })
            .collect()
    }

    /// `usual` has the shares from before the first test that counts, if there has been one.
    fn grow(
        &mut self,
        rows: &[u32],
        path: &mut Vec<Condition>,
        shares: &[f64],
        usual: Option<&[f64]>,
    ) {
        let split = (path.len() < MOST_CONDITIONS).then(|| self.split(rows)).flatten();
        let Some(Split { column, test, .. }) = split else { return };
        let (column, outcomes) = (&self.splitter.columns[column], &self.splitter.target.outcomes);
        let counts = (self.counts)(column.feature);
        let usual = usual.or(counts.then_some(shares));
        for holds in [true, false] {
            let side = Vec::from_iter(
                rows.iter()
                    .copied()
                    .filter(|&row| test.holds(column.numbers[row as usize]) == holds),
            );
            let own = self.shares(&side, shares);
            path.push(Condition { feature: column.feature, test: test.clone(), holds });
            if let Some(usual) = usual {
                let gains =
                    own.iter().zip(shares).map(|(own, parent)| own * libm::log(own / parent));
                let raised =
                    outcomes.iter().zip(&own).zip(gains.clone()).max_by(|a, b| a.1.total_cmp(&b.1));
                let listed = outcomes
                    .iter()
                    .zip(own.iter().zip(usual))
                    .map(|(&it, (&own, &usual))| (it, own as f32, usual as f32));
                self.found.push(Found {
                    guard: Guard {
                        place: self.place,
                        conditions: path.clone(),
                        shares: listed.collect(),
                    },
                    raised: raised.map_or((0, 0.0), |((&outcome, &share), _)| (outcome, share)),
                    strength: if counts { side.len() as f64 * gains.sum::<f64>() } else { 0.0 },
                });
            }
            self.grow(&side, path, &own, usual);
            path.pop();
        }
    }

    /// The best split of `rows`, if it pays.
    fn split(&mut self, rows: &[u32]) -> Option<Split> {
        let size = self
            .splitter
            .target
            .rows_per_observation(rows.iter().map(|&row| &self.rows[row as usize]));
        let split = self.splitter.best(rows, self.candidates.iter().copied());
        let split = split.filter(|split| split.evidence >= size * LEAST_EVIDENCE)?;
        let is_first = |&row: &u32| split_mix(0, self.rows[row as usize].group).is_multiple_of(2);
        let (first, second): (Vec<u32>, Vec<u32>) = rows.iter().copied().partition(is_first);
        let (mut gains, mut is_confirmed) = (Vec::new(), false);
        for (seen, unseen) in [(&first, &second), (&second, &first)] {
            let Some(own) = self.splitter.best(seen, self.candidates.iter().copied()) else {
                continue;
            };
            is_confirmed |= own.column == split.column;
            gains.extend(self.gains(&own, seen, unseen));
        }
        (is_confirmed && pays(&gains, LEAST_PAY)).then_some(split)
    }

    /// What `split` gains on each group of the `unseen` rows, with the means of the `seen` ones.
    fn gains(&self, split: &Split, seen: &[u32], unseen: &[u32]) -> Vec<f64> {
        let Splitter { columns, target, vectors, .. } = &self.splitter;
        let holds = |&row: &u32| split.test.holds(columns[split.column].numbers[row as usize]);
        let errors = |rows: &[u32]| {
            let mut mean = target.counts(rows);
            target.sum_vectors(&mut mean);
            mean.iter_mut().for_each(|sum| *sum /= rows.len() as f64);
            Vec::from_iter(
                vectors.iter().map(|vector| dot(&mean, &mean) - 2.0 * dot(&mean, vector)),
            )
        };
        let (yes, no): (Vec<u32>, Vec<u32>) = seen.iter().copied().partition(holds);
        let (before, after) = (errors(seen), [errors(&no), errors(&yes)]);
        let gain = |row: &u32| {
            let class = usize::from(target.classes[*row as usize]);
            before[class] - after[usize::from(holds(row))][class]
        };
        let group = |row: &u32| self.rows[*row as usize].group;
        unseen
            .chunk_by(|a, b| group(a) == group(b))
            .map(|group| group.iter().map(gain).sum())
            .collect()
    }
}

/// Whether the sum of the `gains` of independent groups is more than `deviations` standard deviations above 0.
pub(super) fn pays(gains: &[f64], deviations: f64) -> bool {
    gains.iter().sum::<f64>() > deviations * dot(gains, gains).sqrt()
}
