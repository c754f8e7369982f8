//! A Markov chain on the last three symbols, whose probabilities are mixed with the members'.
//!
//! A search keeps a state only if the gain in likelihood exceeds the cost of describing it, so the
//! members miss weak effects of the latest symbols. On long traces over many symbols, these effects
//! carry most of the information. The chain backs off to the last two symbols, and then to the
//! [`Backoff`](super::backoff::Backoff).

use crate::Symbol;
use crate::model::ngrams::{History, Ngrams, Smoothing, suffix};

/// The weight is a multiple of `1 / WEIGHTS`, and below 1.
const WEIGHTS: u32 = 20;

#[derive(Clone, Debug)]
pub(crate) struct Chain {
    /// The chain's share of each probability.
    pub(crate) weight: f64,
    pub(crate) ngrams: Ngrams,
}

impl Chain {
    /// Each of `steps` is a history, the next outcome and a count.
    pub(crate) fn new(
        weight: f64,
        steps: impl IntoIterator<Item = (History, Symbol, u32)>,
    ) -> Self {
        let mut ngrams = Ngrams::new(Smoothing::WITTEN_BELL);
        for (history, next, count) in steps {
            Self::contexts(history).into_iter().for_each(|it| ngrams.add(it, next, count));
        }
        Self { weight, ngrams }
    }

    /// The contexts of `history`, the shorter first.
    #[inline]
    pub(super) fn contexts(history: History) -> [History; 2] {
        [suffix(history, 2), history]
    }

    /// The chain with the weight under which held-out `steps` are likeliest, unless that is 0. Each
    /// step is its probability by the members, that by the chain, and how often it occurs.
    pub(super) fn weighted(self, steps: impl Iterator<Item = [f64; 3]> + Clone) -> Option<Self> {
        // The log likelihood is concave in the weight, so its slope tells which way the best lies.
        let rises_to = |&part: &u32| {
            let weight = (f64::from(part) - 0.5) / f64::from(WEIGHTS);
            let slope = |[members, chain, times]: [f64; 3]| {
                times * (chain - members) / (members + weight * (chain - members))
            };
            steps.clone().map(slope).sum::<f64>() > 0.0
        };
        let best = Vec::from_iter(1..WEIGHTS).partition_point(rises_to);
        (best > 0).then(|| Self { weight: best as f64 / f64::from(WEIGHTS), ..self })
    }

    /// The mixture of the probability that the `members` give and that which the `chain` does.
    #[inline]
    pub(super) fn mix(&self, members: f64, chain: f64) -> f64 {
        (1.0 - self.weight) * members + self.weight * chain
    }

    /// The probability of `next` after `history`, where the backoff gives it `base`.
    #[inline]
    pub(super) fn probability(&self, history: History, next: Symbol, base: f64) -> f64 {
        self.ngrams.probability(&Self::contexts(history), next, base)
    }
}
