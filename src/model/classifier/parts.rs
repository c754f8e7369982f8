//! Divides the lead of one label over another among the [signs](super::signs) of a trace.
//!
//! The score of a linear expert is a sum over features, so a feature's part in the lead of one label
//! over another is exact (Lundberg and Lee, 2017):
//!
//! ```text
//! (weight for the label - weight for the other) x (value in this trace - mean value in training)
//! ```
//!
//! A feature that every trace has to the same degree thus has no part, and one that is missing can
//! have one. In a chain, a step's part is the log of the ratio of its two probabilities.

use rustc_hash::FxHashMap;

use super::blend::{Blend, Expert};
use super::chains::Chains;
use super::linear::{Features, Linear, Listing};
use super::signs::{Amount, Parts, Sign};
use crate::model::ngrams::{ANY, histories};
use crate::{Label, Symbol};

/// A feature is common if this share of the training traces have it. Its presence is then no news.
const COMMON: f32 = 0.8;

impl Blend {
    /// Adds to `parts` those of the signs of `word` in the lead of the first of two `labels`.
    pub(crate) fn add_parts(&self, word: &[Symbol], labels: [Label; 2], parts: &mut Parts) {
        for (weight, expert) in &self.experts {
            let add = |sign, part: f64| *parts.entry(sign).or_default() += weight * part;
            match expert {
                Expert::Chains(chains) => chains.for_each_part(word, labels, add),
                Expert::Linear(linear) => linear.for_each_part(word, labels, add),
            }
        }
    }
}

impl Linear {
    /// Calls `visit` with each sign of `word`, and its part in the lead of the first
    /// of two `labels`.
    fn for_each_part(&self, word: &[Symbol], labels: [Label; 2], mut visit: impl FnMut(Sign, f64)) {
        let Listing { features, traces, entries } = &self.vocabulary.listing;
        let mut values = FxHashMap::from_iter((0..self.means.len() as u32).map(|row| (row, 0.0)));
        values.extend(self.vector(word));
        for (row, value) in values.into_iter().map(|(row, value)| (row as usize, value)) {
            let [a, b, c, having] = entries[row];
            let share = having as f32 / *traces as f32;
            let mean = self.means.get(row).copied().unwrap_or(share * value);
            let amount = match value {
                0.0 => Amount::Missing,
                _ if value < mean => Amount::Little,
                _ if share < COMMON => Amount::Present,
                _ => Amount::Much,
            };
            let [own, other] =
                labels.map(|label| self.weights[row * self.intercepts.len() + label.index()]);
            visit(
                Sign::new(*features, [a, b, c], amount),
                f64::from((own - other) * (value - mean)),
            );
        }
    }
}

impl Chains {
    /// Calls `visit` with each sign of `word`, and its part in the lead of the first of
    /// two `labels`. A step's part is due to its symbol as far as the symbol's frequencies explain it.
    fn for_each_part(&self, word: &[Symbol], labels: [Label; 2], mut visit: impl FnMut(Sign, f64)) {
        let root = (word.len() as f64 + 1.0).sqrt();
        for ([.., last], next) in histories(word.iter().copied()) {
            let Some(&base) = self.overall.get(&next) else { continue };
            let part = |contexts: &[Symbol]| {
                let [own, other] = labels
                    .map(|label| self.chains[label.index()].probability(contexts, next, base));
                libm::log(own / other) / root
            };
            // A symbol's frequency is no cause of a step that both labels always take.
            let whole = part(&[ANY, last]);
            let single = part(&[ANY]).clamp(whole.min(0.0), whole.max(0.0));
            for (first, part) in [(ANY, single), (last, whole - single)] {
                visit(Sign::new(Features::Ngrams, [ANY.0, first.0, next.0], Amount::Present), part);
            }
        }
    }
}
