//! The beta family, for shares from 0 to 1. The posterior of its two parameters has no closed form,
//! so it is summed over a grid of logit means and log concentrations. The grid moves and shrinks
//! with the posterior.

use std::sync::OnceLock;

use libm::{exp, log, log1p};
use serde::{Deserialize, Serialize};

use super::family::{Draws, Family, FieldContext, Value, is_count};
use crate::math::{beta_cumulative, log_beta, log_sum};

/// 0 and 1 have no finite logarithm, so shares are kept this far from them.
const MARGIN: f64 = 1e-6;

/// The grid reaches this number of standard deviations each way, with a node at each.
const REACH: i32 = 4;

/// The logit mean and the log concentration are independent and normal at first.
const PRIOR: Frame = Frame { centre: [0.0, 2.0], scale: [1.5, 1.5], shear: 0.0 };

/// A normal approximation: its mean, and the Cholesky factor of its covariance.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Frame {
    centre: [f64; 2],
    scale: [f64; 2],
    shear: f64,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    place: [f64; 2],
    a: f64,
    b: f64,
    log_beta: f64,
    log_prior: f64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Beta {
    count: f64,
    /// The sums of ln x and of ln (1 - x).
    logs: [f64; 2],
    frame: Frame,
    #[serde(skip)]
    nodes: OnceLock<Vec<Node>>,
    #[serde(skip)]
    log_weights: OnceLock<Vec<f64>>,
}

impl Default for Beta {
    fn default() -> Self {
        let (nodes, log_weights) = Default::default();
        Self { count: 0.0, logs: [0.0; 2], frame: PRIOR, nodes, log_weights }
    }
}

fn logs(share: f64) -> [f64; 2] {
    let share = share.clamp(MARGIN, 1.0 - MARGIN);
    [log(share), log1p(-share)]
}

impl Frame {
    fn point(&self, [i, j]: [f64; 2]) -> [f64; 2] {
        [self.centre[0] + self.scale[0] * i, self.centre[1] + self.shear * i + self.scale[1] * j]
    }

    fn node(&self, place: [f64; 2]) -> Node {
        let point = self.point(place).map(|coordinate| coordinate.clamp(-30.0, 30.0));
        let [a, b] = [-point[0], point[0]].map(|logit| exp(point[1]) / (1.0 + exp(logit)));
        let [u, v] = [0, 1].map(|axis| (point[axis] - PRIOR.centre[axis]) / PRIOR.scale[axis]);
        Node { place, a, b, log_beta: log_beta(a, b), log_prior: -(u * u + v * v) / 2.0 }
    }
}

impl Node {
    fn log_likelihood(&self, count: f64, logs: [f64; 2]) -> f64 {
        (self.a - 1.0) * logs[0] + (self.b - 1.0) * logs[1] - count * self.log_beta
    }
}

impl Beta {
    /// Each node with the log of its posterior weight.
    fn posterior(&self) -> impl Iterator<Item = (&Node, f64)> + Clone {
        let nodes = self.nodes.get_or_init(|| {
            let steps = || (-REACH..=REACH).map(f64::from);
            let places = steps().flat_map(|i| steps().map(move |j| [i, j]));
            let disc = places.filter(|[i, j]| i * i + j * j <= f64::from(REACH * REACH + 2));
            disc.map(|place| self.frame.node(place)).collect()
        });
        let log_weights = self.log_weights.get_or_init(|| {
            let joint = nodes
                .iter()
                .map(|node| node.log_prior + node.log_likelihood(self.count, self.logs));
            let total = log_sum(joint.clone());
            joint.map(|joint| joint - total).collect()
        });
        nodes.iter().zip(log_weights.iter().copied())
    }

    fn expected(&self, of: impl Fn(&Node) -> f64) -> f64 {
        let weighty = self.posterior().filter(|&(_, log_weight)| log_weight > -20.0);
        weighty.map(|(node, log_weight)| exp(log_weight) * of(node)).sum()
    }

    /// A frame that fits the posterior better, unless this one will do.
    fn better_frame(&self) -> Option<Frame> {
        let mut sums = [0.0; 5];
        for (&Node { place: [i, j], .. }, log_weight) in self.posterior() {
            let weight = exp(log_weight);
            let terms = [i, j, i * i, i * j, j * j];
            sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
        }
        let [i, j, ii, ij, jj] = sums;
        let (old, shift) = (self.frame, (i * i + j * j).sqrt());
        // Weight piled up at the rim says where the posterior is, but nothing of its width.
        let (first, shear, second) = if shift > 2.5 {
            (1.3, 0.0, 1.3)
        } else {
            let first = (ii - i * i).max(0.1).sqrt();
            let shear = (ij - i * j) / first;
            (first, shear, (jj - j * j - shear * shear).max(0.1).sqrt())
        };
        let fits = shift < 0.5 && [first, second].iter().all(|scale| (0.8..1.15).contains(scale));
        (!fits).then(|| Frame {
            centre: old.point([i, j]),
            scale: [old.scale[0] * first, old.scale[1] * second].map(|scale| scale.min(2.0)),
            shear: old.shear * first + old.scale[1] * shear,
        })
    }

    fn follow(&mut self) {
        self.log_weights.take();
        for _ in 0..100 {
            let Some(frame) = self.better_frame() else { break };
            *self = Self { count: self.count, logs: self.logs, frame, ..Self::default() };
        }
    }
}

impl Family for Beta {
    fn log_predictive(&self, value: &Value, _: &FieldContext) -> f64 {
        let logs = logs(value.number);
        log_sum(self.posterior().map(|(node, weight)| weight + node.log_likelihood(1.0, logs)))
    }

    fn learn(&mut self, value: &Value, weight: f64, _: &FieldContext, _: &mut Draws) {
        self.count += weight;
        self.logs.iter_mut().zip(logs(value.number)).for_each(|(sum, log)| *sum += weight * log);
        self.follow();
    }

    fn fade(&mut self, factor: f64) {
        self.count *= factor;
        self.logs = self.logs.map(|sum| sum * factor);
        self.follow();
    }

    fn admit(&self, number: f64) -> Result<(), &'static str> {
        if (0.0..=1.0).contains(&number) { Ok(()) } else { Err("a number from 0 to 1") }
    }

    /// On the logit scale, where the density always has one peak, at the mean share.
    fn surprise(&self, value: &Value, context: &FieldContext) -> f64 {
        let height = |number: f64| {
            let value = Value { number, ..Value::default() };
            self.log_predictive(&value, context) + logs(number).iter().sum::<f64>()
        };
        height(self.mean(context).unwrap_or(0.5)) - height(value.number)
    }

    fn mean(&self, _: &FieldContext) -> Option<f64> {
        Some(self.expected(|node| node.a / (node.a + node.b)))
    }

    fn cumulative(&self, number: f64, _: &FieldContext) -> Option<f64> {
        Some(self.expected(|node| beta_cumulative(node.a, node.b, number)))
    }

    fn is_valid(&self, _: &FieldContext) -> bool {
        [self.count, -self.logs[0], -self.logs[1]].into_iter().all(is_count)
    }
}
