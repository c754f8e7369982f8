//! The families of numbers that have conjugate priors. Each keeps the statistics of its data
//! alone, and adds the prior when it is asked, because the prior follows the field's scale.

use std::f64::consts::PI;

use libm::{expm1, lgamma, log, log1p};
use serde::{Deserialize, Serialize};

use super::family::{Draws, Family, FieldContext, Value, is_count};
use crate::math::beta_cumulative;

/// A weighted count, mean and sum of squared deviations, under a normal-inverse-gamma prior.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Gaussian {
    pub(super) count: f64,
    pub(super) mean: f64,
    pub(super) squares: f64,
}

/// Student's t distribution. `spread` is its squared scale times its degrees of freedom.
struct Student {
    degrees: f64,
    centre: f64,
    spread: f64,
}

impl Gaussian {
    /// The prior expects a component to have this share of the field's variance, and its mean
    /// to account for the rest.
    const NARROWNESS: f64 = 0.02;
    const SHAPE: f64 = 1.5;

    pub(super) fn add(&mut self, number: f64, weight: f64) {
        let deviation = number - self.mean;
        let share = weight / (self.count + weight);
        self.squares += self.count * share * deviation * deviation;
        self.mean += share * deviation;
        self.count += weight;
    }

    fn predictive(&self, context: &FieldContext) -> Student {
        let (strength, offset) = (Self::NARROWNESS + self.count, self.mean - context.mean);
        let squares = self.squares + Self::NARROWNESS * self.count / strength * offset * offset;
        let rate = Self::SHAPE * Self::NARROWNESS * context.variance + squares / 2.0;
        Student {
            degrees: 2.0 * Self::SHAPE + self.count,
            centre: context.mean + self.count / strength * offset,
            spread: 2.0 * rate * (strength + 1.0) / strength,
        }
    }
}

impl Student {
    fn distance(&self, number: f64) -> f64 {
        (number - self.centre) * (number - self.centre) / self.spread
    }

    /// How far the log density at `number` lies below its peak.
    fn drop(&self, number: f64) -> f64 {
        (self.degrees + 1.0) / 2.0 * log1p(self.distance(number))
    }
}

impl Family for Gaussian {
    fn log_predictive(&self, value: &Value, context: &FieldContext) -> f64 {
        let t = self.predictive(context);
        let peak = lgamma((t.degrees + 1.0) / 2.0) - lgamma(t.degrees / 2.0);
        peak - log(PI * t.spread) / 2.0 - t.drop(value.number)
    }

    fn learn(&mut self, value: &Value, weight: f64, _: &FieldContext, _: &mut Draws) {
        self.add(value.number, weight);
    }

    fn fade(&mut self, factor: f64) {
        self.count *= factor;
        self.squares *= factor;
    }

    fn surprise(&self, value: &Value, context: &FieldContext) -> f64 {
        self.predictive(context).drop(value.number)
    }

    fn mean(&self, context: &FieldContext) -> Option<f64> {
        Some(self.predictive(context).centre)
    }

    fn cumulative(&self, number: f64, context: &FieldContext) -> Option<f64> {
        let t = self.predictive(context);
        let tail = beta_cumulative(t.degrees / 2.0, 0.5, 1.0 / (1.0 + t.distance(number))) / 2.0;
        Some(if number < t.centre { tail } else { 1.0 - tail })
    }

    fn is_valid(&self, _: &FieldContext) -> bool {
        [self.count, self.mean.abs(), self.squares].into_iter().all(is_count)
    }
}

/// A weighted count and sum, which is all that a gamma posterior of a rate needs.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Total {
    count: f64,
    sum: f64,
}

impl Total {
    fn add(&mut self, number: f64, weight: f64) {
        *self = Self { count: self.count + weight, sum: self.sum + weight * number };
    }

    fn fade(&mut self, factor: f64) {
        *self = Self { count: self.count * factor, sum: self.sum * factor };
    }

    fn is_valid(&self) -> bool {
        is_count(self.count) && is_count(self.sum)
    }
}

/// Waiting times. The prior is worth one value at the field's mean.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Exponential(Total);

impl Exponential {
    /// The shape and rate of the posterior.
    fn gamma(&self, context: &FieldContext) -> (f64, f64) {
        let usual = if context.mean > 0.0 { context.mean } else { 1.0 };
        (2.0 + self.0.count, usual + self.0.sum)
    }
}

impl Family for Exponential {
    fn log_predictive(&self, value: &Value, context: &FieldContext) -> f64 {
        let (shape, rate) = self.gamma(context);
        log(shape / rate) - self.surprise(value, context)
    }

    fn learn(&mut self, value: &Value, weight: f64, _: &FieldContext, _: &mut Draws) {
        self.0.add(value.number, weight);
    }

    fn fade(&mut self, factor: f64) {
        self.0.fade(factor);
    }

    fn admit(&self, number: f64) -> Result<(), &'static str> {
        if number >= 0.0 { Ok(()) } else { Err("a number from 0") }
    }

    fn surprise(&self, value: &Value, context: &FieldContext) -> f64 {
        let (shape, rate) = self.gamma(context);
        (shape + 1.0) * log1p(value.number / rate)
    }

    fn mean(&self, context: &FieldContext) -> Option<f64> {
        let (shape, rate) = self.gamma(context);
        Some(rate / (shape - 1.0))
    }

    fn cumulative(&self, number: f64, context: &FieldContext) -> Option<f64> {
        let (shape, rate) = self.gamma(context);
        Some(-expm1(-shape * log1p(number.max(0.0) / rate)))
    }

    fn is_valid(&self, _: &FieldContext) -> bool {
        self.0.is_valid()
    }
}

/// Counts. The prior of the rate is exponential, around the field's mean.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Poisson(Total);

impl Poisson {
    /// The shape and rate of the posterior.
    fn gamma(&self, context: &FieldContext) -> (f64, f64) {
        (1.0 + self.0.sum, 1.0 / context.mean.max(0.1) + self.0.count)
    }

    fn log_probability(&self, count: f64, context: &FieldContext) -> f64 {
        let (shape, rate) = self.gamma(context);
        let ways = lgamma(shape + count) - lgamma(shape) - lgamma(count + 1.0);
        ways - shape * log1p(1.0 / rate) - count * log1p(rate)
    }
}

impl Family for Poisson {
    fn log_predictive(&self, value: &Value, context: &FieldContext) -> f64 {
        self.log_probability(value.number, context)
    }

    fn learn(&mut self, value: &Value, weight: f64, _: &FieldContext, _: &mut Draws) {
        self.0.add(value.number, weight);
    }

    fn fade(&mut self, factor: f64) {
        self.0.fade(factor);
    }

    fn admit(&self, number: f64) -> Result<(), &'static str> {
        let fits = (0.0..=1e9).contains(&number) && number.fract() == 0.0;
        if fits { Ok(()) } else { Err("a whole number from 0 to 1000000000") }
    }

    fn surprise(&self, value: &Value, context: &FieldContext) -> f64 {
        let (shape, rate) = self.gamma(context);
        let mode = ((shape - 1.0) / rate).floor();
        self.log_probability(mode, context) - self.log_predictive(value, context)
    }

    fn mean(&self, context: &FieldContext) -> Option<f64> {
        let (shape, rate) = self.gamma(context);
        Some(shape / rate)
    }

    fn cumulative(&self, number: f64, context: &FieldContext) -> Option<f64> {
        if number < 0.0 {
            return Some(0.0);
        }
        let (shape, rate) = self.gamma(context);
        Some(beta_cumulative(shape, number.floor() + 1.0, rate / (rate + 1.0)))
    }

    fn is_valid(&self, _: &FieldContext) -> bool {
        self.0.is_valid()
    }
}
