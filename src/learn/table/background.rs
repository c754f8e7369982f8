//! The size principle: of two tables that fit the labels, prefer the one under which the traces
//! are less of a coincidence.
//!
//! If all faulty traces hold `a a a a a a` and no normal one holds `a a a`, the labels cannot tell
//! how many `a` it takes. But if three were enough, most faulty traces would have only three. So
//! suppose that a trace is drawn from a *background* of independent symbols, given the label that
//! the table predicts for it. With `n_y` of the `n` traces predicted `y`, and `Z_y` the background's
//! probability of that prediction, the traces are likelier than under the background alone by
//!
//! ```text
//! log ratio = Σ_y n_y ln(n_y / (n Z_y))
//! ```
//!
//! That is about 0 if the sample was not selected by label. It holds only if there is such a
//! background, so the data must show one.

use super::dirichlet::majority;
use super::kernel::{CODES, TraceBatch};
use super::transitions::{CLASSES, STATES, Table};

/// Adjacent symbols pass as independent up to this mean square contingency beyond chance. A label
/// that only lacks a pattern is well below it, and most walks through a machine are above.
const DEPENDENCE: f64 = 0.01;

/// The χ² that is put down to chance: its mean plus this many standard deviations.
const DEVIATIONS: f64 = 3.0;

/// Fewer pairs cannot show that symbols are independent.
const FEWEST_PAIRS: f64 = 1000.0;

/// The count that is added to each code, so that none is impossible.
const UNSEEN: f64 = 0.01;

/// The source of independent symbols that the traces seem to be selected from.
pub(super) struct Background {
    /// The probability of each code.
    codes: [f64; CODES],
    /// The probability of each length.
    lengths: Vec<f64>,
    labels: usize,
}

impl Background {
    /// Fits a label whose symbols look independent, if there is one. Selection lowers the entropy,
    /// so among several it takes that with the highest.
    pub(super) fn fit(batch: &TraceBatch) -> Option<Self> {
        let traces = batch.traces();
        let mut pairs = vec![Pairs([[0; CODES]; CODES]); batch.labels()];
        let mut lengths = vec![0.0; traces.first()?.0.len() + 1];
        for (codes, label) in traces {
            lengths[codes.len()] += 1.0 / traces.len() as f64;
            let Pairs(counts) = &mut pairs[usize::from(*label)];
            codes
                .windows(2)
                .for_each(|pair| counts[usize::from(pair[0])][usize::from(pair[1])] += 1);
        }
        let independent = pairs.iter().filter(|pairs| pairs.are_independent());
        let codes =
            independent.map(Pairs::shares).max_by(|a, b| entropy(a).total_cmp(&entropy(b)))?;
        Some(Self { codes, lengths, labels: batch.labels() })
    }

    /// The steps that [`log_ratio`](Self::log_ratio) takes.
    pub(super) fn steps(&self, table: &Table) -> usize {
        self.lengths.len() * table.entries()
    }

    /// The log ratio of `table`, in whose states the labels have these `counts`.
    pub(super) fn log_ratio(&self, table: &Table, counts: &[u32]) -> f64 {
        let total = f64::from(counts.iter().sum::<u32>());
        let predicted = self.predict(table, counts).0.into_iter().filter(|&(n, _)| n > 0.0);
        predicted.map(|(n, z)| n * libm::log(n / total / z.max(f64::MIN_POSITIVE))).sum()
    }

    /// The label that `table` gives to most of the background.
    pub(super) fn usual_label(&self, table: &Table, counts: &[u32]) -> usize {
        self.predict(table, counts).1
    }

    /// For each label, `n_y` and `Z_y`; and the usual label. States in which no trace ends predict
    /// that one, or else a table would gain by leading the background into them.
    fn predict(&self, table: &Table, counts: &[u32]) -> (Vec<(f64, f64)>, usize) {
        let (mut predicted, mut unlabelled) = (vec![(0.0, 0.0); self.labels], 0.0);
        for (counts, probability) in counts.chunks_exact(self.labels).zip(self.ends(table)) {
            let Some(label) = majority(counts) else {
                unlabelled += probability;
                continue;
            };
            predicted[label].0 += f64::from(counts.iter().sum::<u32>());
            predicted[label].1 += probability;
        }
        let usual = (0..self.labels).max_by(|&a, &b| predicted[a].1.total_cmp(&predicted[b].1));
        let usual = usual.unwrap_or_default();
        predicted[usual].1 += unlabelled;
        (predicted, usual)
    }

    /// The probability that a trace of the background ends in each state, by the forward algorithm.
    fn ends(&self, table: &Table) -> [f64; STATES] {
        let mut classes = [0.0; CLASSES];
        (0..).zip(self.codes).for_each(|(code, share)| classes[table.class_of(code)] += share);
        // Most classes loop or share a target, so there are far fewer steps than entries.
        let (mut loops, mut steps) = ([0.0; STATES], Vec::with_capacity(table.entries()));
        for (state, looping) in loops[..table.states()].iter_mut().enumerate() {
            let first = steps.len();
            for (class, &share) in classes[..table.classes()].iter().enumerate() {
                let target = table.next(state, class);
                match steps[first..].iter_mut().find(|(_, known, _)| *known == target) {
                    Some((.., known)) => *known += share,
                    None if target == state => *looping += share,
                    None => steps.push((state, target, share)),
                }
            }
        }
        let [mut here, mut next, mut ends] = [[0.0; STATES]; 3];
        let (mut here, mut next) = (&mut here[..table.states()], &mut next[..table.states()]);
        here[table.start()] = 1.0;
        for stop in &self.lengths {
            for (state, &mass) in here.iter().enumerate() {
                ends[state] += stop * mass;
                next[state] = loops[state] * mass;
            }
            steps.iter().for_each(|&(state, target, share)| next[target] += share * here[state]);
            std::mem::swap(&mut here, &mut next);
        }
        ends
    }
}

/// How often each code follows each other.
#[derive(Clone)]
struct Pairs([[u32; CODES]; CODES]);

impl Pairs {
    fn firsts(&self) -> [f64; CODES] {
        self.0.map(|row| row.iter().sum::<u32>().into())
    }

    /// The probability of each code.
    fn shares(&self) -> [f64; CODES] {
        let counts = self.firsts().map(|count| count + UNSEEN);
        let total: f64 = counts.iter().sum();
        counts.map(|count| count / total)
    }

    /// Tests Pearson's mean square contingency, `χ² / pairs`.
    fn are_independent(&self) -> bool {
        let firsts = self.firsts();
        let seconds: [f64; CODES] =
            std::array::from_fn(|second| self.0.iter().map(|row| f64::from(row[second])).sum());
        let total: f64 = firsts.iter().sum();
        let mut contingency = -1.0;
        for (row, first) in self.0.iter().zip(firsts) {
            for (&count, second) in row.iter().zip(seconds).filter(|&(&count, _)| count > 0) {
                contingency += f64::from(count) * f64::from(count) / (first * second);
            }
        }
        let free = |margin: [f64; CODES]| margin.iter().filter(|&&n| n > 0.0).count() as f64 - 1.0;
        let freedom = free(firsts) * free(seconds);
        let by_chance = freedom + DEVIATIONS * (2.0 * freedom).sqrt();
        total >= FEWEST_PAIRS && contingency <= DEPENDENCE + by_chance / total
    }
}

fn entropy(shares: &[f64]) -> f64 {
    shares.iter().map(|&share| -share * libm::log(share)).sum()
}
