//! Finds the best test for some rows, from a histogram of each column.
//!
//! With the sums `L` and `R` of the [vectors](super::table) on the two sides, a test gains
//!
//! ```text
//! |L|² / n(L) + |R|² / n(R) - |L + R|² / n
//! ```
//!
//! Its *evidence* is that gain over the variance of one vector. By chance it is about 1 for a fixed test.

use super::table::{BINS, Column, Target};
use crate::model::attributes::features::BLANK;
use crate::model::attributes::tree::Test;

/// The best way to halve `c` categories has the evidence `2 (c - 1) / pi` by chance, which is taken off.
const CHANCE_PER_CATEGORY: f64 = std::f64::consts::FRAC_2_PI;

/// A category with fewer rows is never named in a test.
const LEAST_IN_CATEGORY: f64 = 5.0;

#[derive(Clone, Debug)]
pub(super) struct Split {
    /// Its position among the columns.
    pub(super) column: usize,
    pub(super) test: Test,
    pub(super) evidence: f64,
}

/// The number of some rows, and the sum of their vectors.
#[derive(Clone)]
struct Side {
    rows: f64,
    sum: Vec<f64>,
}

impl Side {
    #[inline]
    fn add(&mut self, rows: f64, sum: &[f64]) {
        self.rows += rows;
        self.sum.iter_mut().zip(sum).for_each(|(own, added)| *own += added);
    }
}

/// The best cut of one column: the `bins` in some order, of which `left` are on the first side.
struct Cut {
    column: usize,
    evidence: f64,
    bins: Vec<u8>,
    left: usize,
}

pub(super) struct Splitter<'a> {
    pub(super) columns: &'a [Column],
    pub(super) target: &'a Target,
    /// The fewest rows on a side.
    pub(super) least: f64,
    /// The vector of each class.
    pub(super) vectors: Vec<Vec<f64>>,
    /// For each bin, its rows and the sum of their vectors. They are 0 between two columns.
    sizes: [f64; BINS],
    sums: Vec<f64>,
}

impl<'a> Splitter<'a> {
    pub(super) fn new(columns: &'a [Column], target: &'a Target, least: f64) -> Self {
        let vectors = (0..target.count).map(|class| target.vector(class)).collect();
        Self {
            columns,
            target,
            least,
            vectors,
            sizes: [0.0; BINS],
            sums: vec![0.0; BINS * target.count],
        }
    }

    /// The best split of `rows` by one of the `candidates`, each a column with a factor for its evidence.
    pub(super) fn best(
        &mut self,
        rows: &[u32],
        candidates: impl Iterator<Item = (usize, f64)>,
    ) -> Option<Split> {
        let counts = self.target.counts(rows);
        if (rows.len() as f64) < 2.0 * self.least || counts.contains(&(rows.len() as f64)) {
            return None;
        }
        let mut all = Side { rows: rows.len() as f64, sum: counts.clone() };
        self.target.sum_vectors(&mut all.sum);
        let squares: f64 =
            counts.iter().zip(&self.vectors).map(|(count, it)| count * dot(it, it)).sum();
        let variance = (squares - dot(&all.sum, &all.sum) / all.rows) / all.rows;

        let mut best: Option<Cut> = None;
        for (column, factor) in candidates.filter(|_| variance > 0.0) {
            let Some(mut cut) = self.cut(column, rows, &all, variance) else { continue };
            cut.evidence *= factor;
            best = best.filter(|best| best.evidence >= cut.evidence).or(Some(cut));
        }
        let Cut { column, evidence, bins, left } = best?;
        let test = match &self.columns[column].codes {
            None => {
                Test::Above(self.threshold(column, rows, [bins[left - 1], bins[left]], &all)?)
            }
            Some(codes) => {
                let mut codes =
                    Vec::from_iter(bins[..left].iter().map(|&bin| codes[usize::from(bin)]));
                codes.sort_unstable();
                Test::Among(codes)
            }
        };
        Some(Split { column, test, evidence })
    }

    fn cut(&mut self, column: usize, rows: &[u32], all: &Side, variance: f64) -> Option<Cut> {
        let (own, width) = (&self.columns[column], self.target.count);
        for &row in rows {
            let bin = usize::from(own.bins[row as usize]);
            self.sizes[bin] += 1.0;
            self.sums[bin * width + usize::from(self.target.classes[row as usize])] += 1.0;
        }
        let used =
            Vec::from_iter((0..BINS as u8).filter(|&bin| self.sizes[usize::from(bin)] > 0.0));
        let span = |bin: u8| usize::from(bin) * width..(usize::from(bin) + 1) * width;
        used.iter().for_each(|&bin| self.target.sum_vectors(&mut self.sums[span(bin)]));

        let orders = match own.codes {
            _ if used.len() < 2 => Vec::new(),
            None => vec![used.clone()],
            Some(_) => self.orders(&used, all).into(),
        };
        let mut best: Option<(f64, usize, usize)> = None;
        for (order, bins) in orders.iter().enumerate() {
            let mut left = Side { rows: 0.0, sum: vec![0.0; width] };
            for (place, &bin) in bins.iter().enumerate() {
                left.add(self.sizes[usize::from(bin)], &self.sums[span(bin)]);
                // Of two equal tests, the one that names fewer categories is the easier to read.
                let gain = self.gain(&left, all).map(|gain| gain * (1.0 - 1e-9 * place as f64));
                best = gain
                    .filter(|&gain| best.is_none_or(|it| gain > it.0))
                    .map(|gain| (gain, order, place + 1))
                    .or(best);
            }
        }
        for &bin in &used {
            self.sizes[usize::from(bin)] = 0.0;
            self.sums[span(bin)].fill(0.0);
        }
        let (gain, order, left) = best?;
        let bins = orders.into_iter().nth(order)?;
        let by_chance =
            own.codes.as_ref().map_or(0.0, |_| CHANCE_PER_CATEGORY * (bins.len() - 1) as f64);
        Some(Cut { column, evidence: gain / variance - by_chance, bins, left })
    }

    /// The categories among the `used` bins, along the direction in which the most telling one deviates, and
    /// the reverse of that. The best subset is about a beginning of such an order (Fisher, 1958).
    fn orders(&self, used: &[u8], all: &Side) -> [Vec<u8>; 2] {
        let width = self.target.count;
        let is_named = |&bin: &usize| bin < BINS - 1 && self.sizes[bin] >= LEAST_IN_CATEGORY;
        let deviation = |bin: usize| {
            let sums = self.sums[bin * width..][..width].iter().zip(&all.sum);
            sums.map(move |(own, total)| own / self.sizes[bin] - total / all.rows)
        };
        let named = Vec::from_iter(used.iter().map(|&bin| usize::from(bin)).filter(is_named));
        let weight =
            |bin: usize| (self.sizes[bin] * deviation(bin).map(|it| it * it).sum::<f64>(), bin);
        let leader = named.iter().map(|&bin| weight(bin)).max_by(|a, b| a.0.total_cmp(&b.0));
        let direction = Vec::from_iter(leader.into_iter().flat_map(|(_, bin)| deviation(bin)));
        let along = |&bin: &usize| {
            (deviation(bin).zip(&direction).map(|(a, b)| a * b).sum::<f64>(), bin as u8)
        };
        let mut keyed = Vec::from_iter(named.iter().map(along));
        keyed.sort_by(|a, b| b.0.total_cmp(&a.0));
        [keyed.iter().map(|it| it.1).collect(), keyed.iter().rev().map(|it| it.1).collect()]
    }

    /// The gain of parting `left` from the rest of `all`, unless a side is too small.
    #[inline]
    fn gain(&self, left: &Side, all: &Side) -> Option<f64> {
        let (right, share) = (all.rows - left.rows, left.rows / all.rows);
        let squares = || {
            left.sum
                .iter()
                .zip(&all.sum)
                .map(|(own, total)| (own - share * total).powi(2))
                .sum::<f64>()
        };
        (left.rows.min(right) >= self.least).then(|| squares() * all.rows / (left.rows * right))
    }

    /// The best threshold within the two `bins` on either side of a cut.
    fn threshold(&self, column: usize, rows: &[u32], bins: [u8; 2], all: &Side) -> Option<f32> {
        let (own, mut near) = (&self.columns[column], Vec::new());
        let mut left = Side { rows: 0.0, sum: vec![0.0; self.target.count] };
        for &row in rows {
            let (bin, class) = (own.bins[row as usize], self.target.classes[row as usize]);
            if bin < bins[0] {
                left.rows += 1.0;
                left.sum[usize::from(class)] += 1.0;
            } else if bin <= bins[1] {
                near.push((own.numbers[row as usize], class));
            }
        }
        self.target.sum_vectors(&mut left.sum);
        near.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let gaps = near.windows(2).filter_map(|pair| {
            left.add(1.0, &self.vectors[usize::from(pair[0].1)]);
            let gain = (pair[0].0 < pair[1].0).then(|| self.gain(&left, all))??;
            Some((gain, pair[0].0, pair[1].0))
        });
        gaps.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, low, high)| between(low, high))
    }
}

pub(super) fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The roundest threshold near the middle that `high` is above, and `low` is not.
fn between(low: f32, high: f32) -> f32 {
    if low == BLANK {
        return f32::MIN;
    } else if low <= 0.0 && 0.0 < high && high <= 1.0 {
        return 0.0;
    }
    let middle = f64::from(low).midpoint(high.into());
    let rounded = (1..9).map(|digits| crate::math::rounded(middle, digits) as f32);
    match rounded.into_iter().find(|it| (low..=high).contains(it)).unwrap_or(low) {
        threshold if threshold == high => high.next_down(),
        threshold => threshold,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn thresholds_are_round() {
        assert_eq!(
            [between(499.2, 500.9), between(500.0, 501.0), between(10.0, 90.0)],
            [500.0, 500.0, 50.0]
        );
        assert_eq!(between(49.0, 50.0), 50f32.next_down());
    }

    proptest! {
        #[test]
        fn a_threshold_parts_its_neighbours(low in -1e9f32..1e9, gap in 1e-6f32..1e6) {
            let high = (low + gap).max(low.next_up());
            prop_assert!((low..high).contains(&between(low, high)));
        }
    }
}
