//! Joins the members' vote and weighted automata into calibrated probabilities.
//!
//! Each *expert* gives every label a score. That of the vote is the log of its probability.
//!
//! ```text
//! P(label) = softmax(bias(label) + sum over the experts of weight x score(label))
//! ```
//!
//! The result is then mixed with the labels of the trace's own [repeats](super::repeats). Last, it
//! moves towards the labels' overall shares by the share of the trace's symbols that are unknown.

use super::chains::Chains;
use super::linear::Linear;
use super::repeats::Repeats;
use crate::math::{hash_word, softmax};
use crate::model::Probabilities;
use crate::model::balance::Balance;
use crate::{Label, Symbol};

/// Added to a probability of the vote, so that no member can rule a label out by itself.
const FLOOR: f64 = 1e-3;

/// An expert other than the vote.
#[derive(Clone, Debug)]
pub(crate) enum Expert {
    Chains(Chains),
    Linear(Linear),
}

#[derive(Clone, Debug)]
pub(crate) struct Blend {
    pub(crate) vote_weight: f64,
    pub(crate) experts: Vec<(f64, Expert)>,
    pub(crate) biases: Vec<f64>,
    pub(crate) balance: Balance,
    /// The share of each label among all training traces.
    pub(crate) shares: Vec<f64>,
    pub(crate) repeats: Repeats,
    /// For each label, the strongest signs of it in words. There are none without experts.
    pub(crate) signs: Vec<Vec<String>>,
    /// How it did on its training traces when they were held out. Files of 0.2.0 do not say.
    pub(crate) held_out: Option<HeldOutFigures>,
}

/// The figures of a cross-validation.
#[derive(Clone, Debug)]
pub(crate) struct HeldOutFigures {
    /// For each label, the share of its traces that were predicted right.
    pub(crate) recall: Vec<f64>,
    pub(crate) auc: Option<f64>,
}

/// The score of a label to which the vote gives this probability.
pub(crate) fn vote_score(probability: f64) -> f64 {
    libm::log(FLOOR + probability)
}

/// What a blend makes of a trace before the members vote.
#[derive(Clone, Debug)]
pub(super) struct Partial {
    pub(super) logits: Vec<f64>,
    pub(super) hash: u64,
    /// The share of its symbols that training never had.
    pub(super) unknown: f64,
}

impl Blend {
    pub(super) fn partial(&self, word: &[Symbol], symbols: usize) -> Partial {
        let scores = self.experts.iter().map(|(_, expert)| match expert {
            Expert::Chains(chains) => chains.scores(word),
            Expert::Linear(linear) => linear.scores(word),
        });
        let unknown = word.iter().filter(|symbol| symbol.index() >= symbols).count();
        Partial {
            logits: self.logits(scores),
            hash: hash_word(word),
            unknown: unknown as f64 / word.len().max(1) as f64,
        }
    }

    /// The biases plus the weighted `scores` of the experts.
    pub(super) fn logits(&self, scores: impl Iterator<Item = Vec<f64>>) -> Vec<f64> {
        let mut logits = self.biases.clone();
        for ((weight, _), scores) in self.experts.iter().zip(scores) {
            logits.iter_mut().zip(scores).for_each(|(logit, score)| *logit += weight * score);
        }
        logits
    }

    /// The probabilities of the labels for a trace that repeats no training trace.
    pub(super) fn as_new(&self, partial: &Partial, vote: &Probabilities) -> Vec<f64> {
        let logit = |(label, logit)| logit + self.vote_weight * vote_score(vote.of(label));
        let mut probabilities: Vec<f64> =
            (0..).map(Label).zip(&partial.logits).map(logit).collect();
        softmax(&mut probabilities);
        probabilities
    }

    pub(super) fn finish(
        &self,
        partial: &Partial,
        vote: &Probabilities,
        rejecting: Label,
    ) -> Probabilities {
        let (labels, mut probabilities) = ((0..).map(Label), self.as_new(partial, vote));
        self.repeats.apply(partial.hash, &mut probabilities);
        // An unknown symbol is no evidence for any label.
        for (probability, share) in probabilities.iter_mut().zip(&self.shares) {
            *probability = (1.0 - partial.unknown) * *probability + partial.unknown * share;
        }
        let predicted = match partial.unknown {
            // The rejecting label is predicted unless another is likelier, and the likeliest is asked for.
            1.0 if !self.balance.is_even()
                || probabilities.iter().all(|&p| p <= probabilities[rejecting.index()]) =>
            {
                rejecting
            }
            _ => self.balance.choose(&probabilities),
        };
        Probabilities::new(labels.zip(probabilities).collect(), 0.0, predicted)
    }
}
