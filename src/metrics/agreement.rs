//! How much the members of an ensemble differ.

use nalgebra::DMatrix;

use crate::{Model, Sample};

/// Past this many members the eigenvalue, whose cost is cubic, is not computed.
const MOST_MEMBERS: usize = 2000;

/// The sums over cases by which members differ.
pub(super) struct Variety {
    pub(super) agreement: Agreement,
    members: usize,
    wrong_pairs: f64,
    entropy: f64,
}

impl Variety {
    pub(super) fn new(members: usize) -> Self {
        Self { agreement: Agreement::new(members), members, wrong_pairs: 0.0, entropy: 0.0 }
    }

    /// Takes in a case on which the vote has these `shares`, and this number of members is `wrong`.
    pub(super) fn add(&mut self, shares: impl Iterator<Item = f64>, wrong: usize) {
        self.entropy -= shares.map(|share| share * libm::log2(share)).sum::<f64>();
        self.wrong_pairs += pairs(wrong);
    }

    /// The share of the cases that two members both get wrong, averaged over pairs.
    pub(super) fn double_fault(&self) -> Option<f64> {
        let cases = self.agreement.traces as f64;
        (self.members > 1).then(|| self.wrong_pairs / pairs(self.members) / cases)
    }

    /// The entropy of the vote in bits, averaged over the cases.
    pub(super) fn entropy(&self) -> f64 {
        self.entropy / self.agreement.traces as f64
    }
}

fn pairs(count: usize) -> f64 {
    (count * count.saturating_sub(1) / 2) as f64
}

/// For each two members, the share of traces to which they give the same answer.
#[derive(Clone, Debug)]
pub struct Agreement {
    members: usize,
    traces: usize,
    /// The lower triangle, row by row.
    same: Vec<u32>,
}

impl Agreement {
    /// The agreement of the members of `model` on `sample`.
    pub fn of(model: &Model, sample: &Sample) -> Self {
        let mut agreement = Self::new(model.members().len());
        model.voters.answers(sample).for_each(|answers| agreement.add(answers.by_member()));
        agreement
    }

    fn new(members: usize) -> Self {
        let members = if members > MOST_MEMBERS { 0 } else { members };
        Self { members, traces: 0, same: vec![0; members * members.saturating_sub(1) / 2] }
    }

    /// Takes in each member's answers to some more traces.
    pub(super) fn add<'a, T: Eq + 'a>(&mut self, answers: impl Iterator<Item = &'a [T]> + Clone) {
        self.traces += answers.clone().next().map_or(0, <[T]>::len);
        let rows = answers.clone().enumerate();
        let pairs = rows.flat_map(|(row, a)| answers.clone().take(row).map(move |b| (a, b)));
        for (same, (a, b)) in self.same.iter_mut().zip(pairs) {
            *same += a.iter().zip(b).map(|(a, b)| u32::from(a == b)).sum::<u32>();
        }
    }

    /// The share for members `a` and `b`. None without traces, or past 2,000 members.
    pub fn between(&self, a: usize, b: usize) -> Option<f64> {
        let (row, column) = (a.max(b), a.min(b));
        let same = || {
            if a == b { self.traces as f64 } else { self.same[row * (row - 1) / 2 + column].into() }
        };
        (row < self.members && self.traces > 0).then(|| same() / self.traces as f64)
    }

    /// The second smallest eigenvalue of the Laplacian of the graph whose edges weigh these
    /// shares. It runs from 0, for camps that never agree, to the number of members, for clones.
    pub fn connectivity(&self) -> Option<f64> {
        self.between(0, 1)?;
        let weight = |a, b| self.between(a, b).filter(|_| a != b).unwrap_or(0.0);
        let weights = DMatrix::from_fn(self.members, self.members, weight);
        let laplacian = DMatrix::from_diagonal(&weights.column_sum()) - weights;
        let mut eigenvalues: Vec<f64> = laplacian.symmetric_eigenvalues().iter().copied().collect();
        eigenvalues.sort_by(f64::total_cmp);
        Some(eigenvalues[1].clamp(0.0, self.members as f64))
    }
}
