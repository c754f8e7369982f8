//! What a mixture says of a record: its class, its missing numbers, and how usual it is.

use libm::exp;

use super::family::{FieldContext, Slot, Value};
use super::filter::{Cause, Filter, Scene};
use crate::Label;
use crate::math::log_sum;
use crate::model::{Prediction, Probabilities, Score};

/// The share of values that lie below an interval, and the share that lie above it.
const TAIL: f64 = 0.025;

/// A mixture's answer for one record. The record's own label plays no part in it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Forecast {
    /// The log probability of each of the mixture's [`labels`](crate::particle::Mixture::labels).
    pub classes: Vec<f64>,
    /// The log of the probability, or density, of the cells that are not missing.
    pub log_probability: f64,
    /// In nats, the surprise of the likeliest component plus that of its least expected field. For
    /// a learner of traces, this, the log probability and the p-value are those of its
    /// [`model`](crate::particle::Mixture::model).
    pub anomaly_score: f64,
    /// The share of the latest records that scored as high, each before it was learned. A file of
    /// format version 1 gives none.
    pub p_value: Option<f64>,
    /// Whether that is at most `false-alarms`.
    pub anomalous: bool,
    /// For a learner of traces, whether its automata accept the trace.
    pub accepted: Option<bool>,
    /// For each cell, an estimate if it is a missing number.
    pub estimates: Vec<Option<Estimate>>,
}

/// A missing number.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Estimate {
    /// Its expected value.
    pub mean: f64,
    /// The lower end of its central 95% interval.
    pub low: f64,
    /// The upper end.
    pub high: f64,
}

impl Forecast {
    /// The likeliest class and its probability, once there are classes.
    pub fn predicted(&self) -> Option<(usize, f64)> {
        let Prediction { label, probability } = self.probabilities()?.prediction();
        Some((label.index(), probability))
    }

    /// The probability of each class, once there are classes. Of equals, the first is predicted.
    pub fn probabilities(&self) -> Option<Probabilities> {
        let classes = (0..).map(Label).zip(self.classes.iter().copied());
        let (predicted, _) = classes.clone().min_by(|a, b| b.1.total_cmp(&a.1))?;
        let listed = classes.map(|(label, log)| (label, exp(log))).collect();
        Some(Probabilities::new(listed, 0.0, predicted))
    }

    pub(crate) fn score(&self) -> Score {
        let Self { log_probability, anomaly_score, p_value, anomalous, .. } = *self;
        Score {
            log_probability,
            anomaly_score,
            p_value,
            anomalous,
            most_surprising: 0,
            running: false,
        }
    }

    /// The log odds of `class` against all others, if there are others. Unlike probabilities,
    /// they still rank the records that are all but certain.
    pub fn log_odds(&self, class: usize) -> Option<f64> {
        let others = self.classes.iter().enumerate().filter(|&(other, _)| other != class);
        let odds = self.classes.get(class)? - log_sum(others.map(|(_, &log)| log));
        odds.is_finite().then_some(odds)
    }
}

impl Forecast {
    /// What `filter` makes of a record with these `values`, and this number of `classes`. It is not
    /// flagged, and has `estimates` only if they are asked for, since they cost the most.
    pub(super) fn new(
        filter: &Filter,
        values: &[Option<Value>],
        scene: &Scene<'_>,
        classes: usize,
        estimates: bool,
    ) -> Self {
        let by_particle = filter.explain(values, scene);
        let causes = by_particle.iter().flatten();
        let log_probability = log_sum(causes.clone().map(|cause| cause.log_joint));
        let class = |class: usize| {
            let own = causes.clone().filter(|cause| cause.class == class);
            log_sum(own.map(|cause| cause.log_joint)) - log_probability
        };
        let likeliest = causes.clone().max_by(|a, b| a.log_joint.total_cmp(&b.log_joint));
        let anomaly_score = likeliest.map_or(0.0, |c| surprise(c, values, &scene.contexts));
        let estimate = |(field, value): (usize, &Option<Value>)| {
            let wanted = estimates && value.is_none();
            wanted.then(|| Guess::new(&by_particle, field, &scene.contexts[field])?.estimate())?
        };
        Self {
            classes: (0..classes).map(class).collect(),
            log_probability,
            anomaly_score,
            p_value: None,
            anomalous: false,
            accepted: None,
            estimates: values.iter().enumerate().map(estimate).collect(),
        }
    }
}

fn surprise(cause: &Cause<'_>, values: &[Option<Value>], contexts: &[FieldContext]) -> f64 {
    let fields = cause.fields.iter().zip(values).zip(contexts);
    let surprises = fields
        .filter_map(|((family, value), context)| Some(family.surprise(value.as_ref()?, context)));
    (surprises.fold(0.0, f64::max) - cause.log_prior).min(1e12)
}

/// What the other cells of a record say of one number.
pub(super) struct Guess<'a> {
    pub(super) mean: f64,
    /// The components of the likeliest particle, with their shares. Quantiles are slow to find and
    /// differ little between particles.
    parts: Vec<(f64, &'a Slot)>,
    context: &'a FieldContext,
}

impl<'a> Guess<'a> {
    /// The causes must leave `field` out.
    pub(super) fn new(
        by_particle: &[Vec<Cause<'a>>],
        field: usize,
        context: &'a FieldContext,
    ) -> Option<Self> {
        let evidence = |causes: &Vec<Cause<'_>>| log_sum(causes.iter().map(|it| it.log_joint));
        let evidence = Vec::from_iter(by_particle.iter().map(evidence));
        let total = log_sum(evidence.iter().copied());
        let term = |c: &Cause<'_>| Some(exp(c.log_joint - total) * c.fields[field].mean(context)?);
        let mean = by_particle.iter().flatten().map(term).sum::<Option<f64>>()?;
        let (best, total) = by_particle.iter().zip(evidence).max_by(|a, b| a.1.total_cmp(&b.1))?;
        let parts = best.iter().map(|cause| (exp(cause.log_joint - total), &cause.fields[field]));
        Some(Self { mean, parts: parts.filter(|&(share, _)| share > 1e-5).collect(), context })
    }

    fn cumulative(&self, number: f64) -> Option<f64> {
        let parts = self.parts.iter();
        parts.map(|(share, family)| Some(share * family.cumulative(number, self.context)?)).sum()
    }

    /// Whether `number` is in the interval. That takes no search for the interval's ends.
    pub(super) fn covers(&self, number: f64) -> Option<bool> {
        Some(self.cumulative(number)? >= TAIL && self.cumulative(number.next_down())? < 1.0 - TAIL)
    }

    fn estimate(&self) -> Option<Estimate> {
        let end = |level| {
            let cumulative = |number| self.cumulative(number);
            let end = quantile(&cumulative, level, self.mean, self.context.variance.sqrt())?;
            // The end of a count's interval is a whole number, and no end lies outside the support.
            Some(self.parts.first()?.1.admit(end).map_or(end.round(), |()| end) + 0.0)
        };
        Some(Estimate { mean: self.mean, low: end(TAIL)?, high: end(1.0 - TAIL)? })
    }
}

/// The least number at which `cumulative` reaches `level`, by bisection.
fn quantile(
    cumulative: &impl Fn(f64) -> Option<f64>,
    level: f64,
    near: f64,
    mut reach: f64,
) -> Option<f64> {
    while reach < 1e200 && (cumulative(near - reach)? >= level || cumulative(near + reach)? < level)
    {
        reach *= 4.0;
    }
    let (mut low, mut high) = (near - reach, near + reach);
    for _ in 0..32 {
        let middle = low.midpoint(high);
        if cumulative(middle)? < level { low = middle } else { high = middle }
    }
    Some(high)
}
