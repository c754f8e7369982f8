//! Fits the weights of a blend to the held-out scores of its experts (Wolpert, 1992).
//!
//! With `n` the weight of a label's cases and `share` its share of the distinct traces,
//!
//! ```text
//! logit(label) = sum of w(expert) score(expert, label) + g ln share(label) + b(label)
//! ```
//!
//! The fit minimises the log loss of the cases, with every `w` at least 0, and with three additions:
//!
//! - A label's cases together weigh `(n - 1) / (n + 1)`, so a rare label counts as much as a common
//!   one, unless it has too few cases for any to be held out. During the fit the logits are shifted
//!   by the log of that reweighting. So afterwards they give probabilities at the sample's own shares.
//! - About one case of each label is taken to have another label (Platt, 1999). So a label that was
//!   predicted right `n` times in `n` gets a probability of `(n + 1) / (n + 2)`, and not 1.
//! - `g` and `b` have normal priors around 1 and 0, where the probabilities are the shares.

use nalgebra::{DMatrix, DVector};

use super::cases::Cases;
use crate::math::softmax;

/// The precisions of the priors. That of the weights only keeps the Hessian regular.
const WEIGHT_PRECISION: f64 = 1e-3;
const SHARE_PRECISION: f64 = 0.25;
const BIAS_PRECISION: f64 = 2.0;

/// Newton's method ends when a step gains less than `TOLERANCE` nats, or after `MOST_STEPS` steps.
const TOLERANCE: f64 = 1e-2;
const MOST_STEPS: usize = 40;

/// The Hessian leaves out the products of smaller probabilities. That only shortens a step, and
/// without it the time would grow with the square of the labels.
const NEGLIGIBLE: f64 = 0.01;

/// The most cases that a fit looks at, shared evenly by the labels. A few weights need no more.
const MOST_CASES: f64 = 10_000.0;

/// With more labels, every `b` is 0. Few cases would tell each, and a step would take time in
/// proportion to the cube of their number.
const MOST_BIASES: usize = 200;

/// A fitted blend.
#[derive(Clone, Debug)]
pub(super) struct Stack {
    /// For each expert.
    pub(super) weights: Vec<f64>,
    /// For each label, `g ln share + b`.
    pub(super) biases: Vec<f64>,
    /// `g`, and then each `b`.
    shape: Vec<f64>,
    /// What the fit minimised, in nats.
    pub(super) loss: f64,
    /// The weight of the cases in that loss.
    pub(super) cases: f64,
}

impl Stack {
    /// The blend without experts, which gives each label its share.
    pub(super) fn null(cases: &Cases<'_>) -> Self {
        let objective = Objective::new(cases, &[]);
        objective.stack(&objective.start())
    }

    /// Each of `experts` has a score for each case and label.
    pub(super) fn fit(cases: &Cases<'_>, experts: &[&[f64]]) -> Self {
        Self::null(cases).refit(cases, experts)
    }

    /// As [`fit`](Self::fit), but sooner, since it starts from this blend. Further experts start at 0.
    pub(super) fn refit(&self, cases: &Cases<'_>, experts: &[&[f64]]) -> Self {
        if experts.is_empty() {
            return Self::null(cases);
        }
        let objective = Objective::new(cases, experts);
        let weights = self.weights.iter().chain(std::iter::repeat(&0.0)).take(experts.len());
        let mut point = DVector::from_vec(weights.chain(&self.shape).copied().collect());
        let mut loss = objective.loss(&point);
        for _ in 0..MOST_STEPS {
            let Some(step) = objective.newton_step(&point) else { break };
            let mut trials = (0..10).map(|halvings| {
                let mut trial = &point + &step * libm::exp2(-f64::from(halvings));
                trial.rows_mut(0, experts.len()).apply(|weight| *weight = weight.max(0.0));
                (objective.loss(&trial), trial)
            });
            let Some((lower, trial)) = trials.find(|trial| trial.0 < loss) else { break };
            let gain = std::mem::replace(&mut loss, lower) - lower;
            point = trial;
            if gain < TOLERANCE {
                break;
            }
        }
        objective.stack(&point)
    }

    /// The probabilities of the labels for the case at `place`.
    pub(super) fn probabilities(&self, experts: &[&[f64]], place: usize) -> Vec<f64> {
        let mut logits = self.biases.clone();
        add_scores(&mut logits, &self.weights, experts, place);
        softmax(&mut logits);
        logits
    }
}

fn add_scores(logits: &mut [f64], weights: &[f64], experts: &[&[f64]], place: usize) {
    for (weight, scores) in weights.iter().zip(experts) {
        let scores = &scores[place * logits.len()..];
        logits.iter_mut().zip(scores).for_each(|(logit, score)| *logit += weight * score);
    }
}

/// The loss as a function of the weights `w`, then `g`, then the biases `b`.
struct Objective<'a> {
    experts: &'a [&'a [f64]],
    /// The cases that count: a position, a label and a weight.
    cases: Vec<(usize, usize, f64)>,
    ln_shares: Vec<f64>,
    /// For each label: what one of its cases weighs, the shift of its logit, and the part of each
    /// of its cases that is taken to have each other label.
    units: Vec<f64>,
    shifts: Vec<f64>,
    doubts: Vec<f64>,
}

impl<'a> Objective<'a> {
    fn new(cases: &Cases<'_>, experts: &'a [&'a [f64]]) -> Self {
        let mut counts = vec![0.0; cases.labels()];
        let mut chosen = Vec::new();
        for (place, case) in cases.cases.iter().enumerate() {
            let label = case.label.index();
            if counts[label] < MOST_CASES / cases.labels() as f64 && cases.counts[label] > 1.0 {
                counts[label] += case.weight;
                chosen.push((place, label, case.weight));
            }
        }
        let totals: Vec<f64> = counts.iter().map(|n| (n - 1.0).max(0.0) / (n + 1.0)).collect();
        // Unequal weights are worth fewer cases (Kish, 1965). They are scaled to add up to that many.
        let squares: f64 =
            totals.iter().zip(&counts).map(|(total, n)| total * total / n.max(1.0)).sum();
        let scale = totals.iter().sum::<f64>() / squares.max(f64::MIN_POSITIVE);
        let others = (counts.iter().filter(|&&n| n > 0.0).count() as f64 - 1.0).max(1.0);
        Self {
            experts,
            cases: chosen,
            ln_shares: cases.shares.iter().map(|&share| libm::log(share)).collect(),
            units: totals
                .iter()
                .zip(&counts)
                .map(|(total, n)| scale * total / n.max(1.0))
                .collect(),
            shifts: totals
                .iter()
                .zip(&cases.shares)
                .map(|(total, share)| libm::log(total.max(1e-30) / share))
                .collect(),
            doubts: counts.iter().map(|n| 1.0 / (n + 2.0) / others).collect(),
        }
    }

    /// The mode of the prior, where the probabilities are the shares.
    fn start(&self) -> DVector<f64> {
        let experts = self.experts.len();
        let biases = if self.units.len() <= MOST_BIASES { self.units.len() } else { 0 };
        DVector::from_fn(experts + 1 + biases, |place, _| f64::from(u8::from(place == experts)))
    }

    fn precisions(&self) -> DVector<f64> {
        DVector::from_fn(self.start().len(), |place, _| match place.cmp(&self.experts.len()) {
            std::cmp::Ordering::Less => WEIGHT_PRECISION,
            std::cmp::Ordering::Equal => SHARE_PRECISION,
            std::cmp::Ordering::Greater => BIAS_PRECISION,
        })
    }

    fn biases(&self, point: &DVector<f64>) -> Vec<f64> {
        let (g, b) = (point[self.experts.len()], &point.as_slice()[self.experts.len() + 1..]);
        self.ln_shares
            .iter()
            .zip(b.iter().chain(std::iter::repeat(&0.0)))
            .map(|(ln_share, b)| g * ln_share + b)
            .collect()
    }

    fn stack(&self, point: &DVector<f64>) -> Stack {
        let (weights, shape) = point.as_slice().split_at(self.experts.len());
        let (weights, shape) = (weights.to_vec(), shape.to_vec());
        let cases = self.cases.iter().map(|&(_, label, weight)| weight * self.units[label]).sum();
        Stack { weights, shape, biases: self.biases(point), loss: self.loss(point), cases }
    }

    /// Gives `visit` the position of each case, its shifted logits and the weight of each label as
    /// its target.
    fn for_each_case(
        &self,
        point: &DVector<f64>,
        mut visit: impl FnMut(usize, &mut [f64], &[f64]),
    ) {
        let shifted: Vec<f64> =
            self.biases(point).iter().zip(&self.shifts).map(|(a, b)| a + b).collect();
        let (mut logits, mut targets) = (shifted.clone(), self.units.clone());
        for &(place, label, weight) in &self.cases {
            logits.copy_from_slice(&shifted);
            add_scores(&mut logits, point.as_slice(), self.experts, place);
            let doubt = weight * self.doubts[label];
            targets.iter_mut().zip(&self.units).for_each(|(target, unit)| *target = doubt * unit);
            targets[label] = weight * self.units[label];
            visit(place, &mut logits, &targets);
        }
    }

    fn loss(&self, point: &DVector<f64>) -> f64 {
        let offset = point - self.start();
        let mut loss = offset.component_mul(&offset).dot(&self.precisions()) / 2.0;
        self.for_each_case(point, |_, logits, targets| {
            loss -= targets.iter().zip(&*logits).map(|(target, logit)| target * logit).sum::<f64>();
            loss += targets.iter().sum::<f64>() * softmax(logits);
        });
        loss
    }

    /// Newton's step, which leaves a weight at 0 if the gradient would take it below.
    fn newton_step(&self, point: &DVector<f64>) -> Option<DVector<f64>> {
        let (labels, first_bias, size) = (self.units.len(), self.experts.len() + 1, point.len());
        let mut gradient = (point - self.start()).component_mul(&self.precisions());
        let mut hessian = DMatrix::from_diagonal(&self.precisions());
        let mut centred = vec![0.0; first_bias * labels];
        self.for_each_case(point, |place, probabilities, targets| {
            softmax(probabilities);
            let mass: f64 = targets.iter().sum();
            let rows = self.experts.iter().map(|scores| &scores[place * labels..][..labels]);
            for (row, scores) in centred.chunks_mut(labels).zip(rows.chain([&self.ln_shares[..]])) {
                let mean: f64 = scores.iter().zip(&*probabilities).map(|(s, p)| s * p).sum();
                row.iter_mut().zip(scores).for_each(|(centred, score)| *centred = score - mean);
            }
            // Only the lower triangle is filled, which is all that the factorisation reads.
            for (i, row) in centred.chunks(labels).enumerate() {
                gradient[i] -= row.iter().zip(targets).map(|(s, target)| s * target).sum::<f64>();
                for (label, (s, p)) in row.iter().zip(&*probabilities).enumerate() {
                    if first_bias < size {
                        hessian[(first_bias + label, i)] += mass * p * s;
                    }
                    (0..=i).for_each(|j| {
                        hessian[(i, j)] += mass * p * s * centred[j * labels + label]
                    });
                }
            }
            for (label, (&p, target)) in
                probabilities.iter().zip(targets).enumerate().take(size - first_bias)
            {
                let place = first_bias + label;
                gradient[place] += mass * p - target;
                hessian[(place, place)] += mass * p;
                if p < NEGLIGIBLE {
                    continue;
                }
                let column = &mut hessian.as_mut_slice()[place * size..][place..size];
                for (h, &q) in column.iter_mut().zip(&probabilities[label..]) {
                    *h -= if q < NEGLIGIBLE { 0.0 } else { mass * p * q };
                }
            }
        });
        let held: Vec<usize> =
            (0..self.experts.len()).filter(|&i| point[i] == 0.0 && gradient[i] >= 0.0).collect();
        for i in held {
            hessian.row_mut(i).fill(0.0);
            hessian.column_mut(i).fill(0.0);
            (hessian[(i, i)], gradient[i]) = (1.0, 0.0);
        }
        Some(-hessian.cholesky()?.solve(&gradient))
    }
}
