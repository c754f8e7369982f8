//! Categories, and texts whose order plays no part.

use serde::{Deserialize, Serialize};

use super::family::{CellKind, Draws, Family, FieldContext, Value, is_count};
use crate::math::Product;

/// The Dirichlet prior adds this to the count of every token.
pub(super) const PSEUDO_COUNT: f64 = 0.1;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Multinomial {
    total: f64,
    counts: Vec<f64>,
}

impl Multinomial {
    /// The probability of `token`, were its count higher by `same` and the total by `all`.
    #[inline]
    pub(super) fn probability(
        &self,
        token: u32,
        same: f64,
        all: f64,
        context: &FieldContext,
    ) -> f64 {
        let count = self.counts.get(token as usize).unwrap_or(&0.0);
        (count + same + PSEUDO_COUNT) / (self.total + all + PSEUDO_COUNT * context.tokens as f64)
    }

    pub(super) fn add(&mut self, token: u32, weight: f64) {
        if self.counts.len() <= token as usize {
            self.counts.resize(token as usize + 1, 0.0);
        }
        self.counts[token as usize] += weight;
        self.total += weight;
    }
}

impl Family for Multinomial {
    fn log_predictive(&self, value: &Value, context: &FieldContext) -> f64 {
        let (mut product, mut all) = (Product::ONE, 0.0);
        for equal in value.tokens.chunk_by(|a, b| a == b) {
            for (same, &token) in equal.iter().enumerate() {
                product.times(self.probability(token, same as f64, all, context));
                all += 1.0;
            }
        }
        product.log()
    }

    fn learn(&mut self, value: &Value, weight: f64, _: &FieldContext, _: &mut Draws) {
        value.tokens.iter().for_each(|&token| self.add(token, weight));
    }

    fn fade(&mut self, factor: f64) {
        self.total *= factor;
        self.counts.iter_mut().for_each(|count| *count *= factor);
    }

    fn input(&self) -> CellKind {
        CellKind::Bag
    }

    fn surprise(&self, value: &Value, context: &FieldContext) -> f64 {
        -self.log_predictive(value, context) / value.tokens.len().max(1) as f64
    }

    fn keep_tokens(&mut self, kept: &[bool]) {
        let mut kept = kept.iter();
        self.counts.retain(|_| kept.next() == Some(&true));
        self.total = self.counts.iter().sum();
    }

    fn is_valid(&self, context: &FieldContext) -> bool {
        self.counts.len() <= context.tokens
            && self.counts.iter().chain([&self.total]).all(|&count| is_count(count))
    }
}
