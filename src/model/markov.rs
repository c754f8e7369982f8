//! A Markov chain on the last three symbols, whose probabilities are mixed with the members'.
//!
//! A search keeps a state only if it pays for its description, so the members miss weak effects of
//! the latest symbols. On long traces over many symbols, those are most of what there is to know.
//! The chain backs off to the last two symbols, and then to the [`Backoff`](super::backoff::Backoff).

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::backoff::{Counts, Followers, steps};
use crate::Symbol;

/// The last three outcomes, the oldest first. The start of the trace pads them.
pub(super) type History = [u32; 3];

/// In a context of two symbols, what stands for the oldest.
const ANY: u32 = u32::MAX;

/// The weight is a multiple of one over this, and below 1.
const WEIGHTS: u32 = 20;

/// What a model file keeps of a chain.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Listing {
    /// The chain's share of each probability.
    weight: f64,
    /// A history, the next outcome and how often they were seen in a row, sorted.
    grams: Vec<[u32; 5]>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(from = "Listing", into = "Listing")]
pub(super) struct Markov {
    listing: Listing,
    /// The position in `followers` of each history, and of its last two symbols.
    contexts: FxHashMap<History, u32>,
    followers: Vec<Followers>,
}

impl From<Listing> for Markov {
    fn from(listing: Listing) -> Self {
        let both = |&[a, b, c, next, count]: &[u32; 5]| {
            [ANY, a].map(|oldest| ([oldest, b, c], [next, count]))
        };
        let mut entries: Vec<_> = listing.grams.iter().flat_map(both).collect();
        entries.sort_unstable();
        let by_context = entries.chunk_by(|a, b| a.0 == b.0);
        let contexts = by_context.clone().map(|same| same[0].0).zip(0..).collect();
        let followers = by_context.map(|same| same.iter().map(|entry| entry.1).collect()).collect();
        Self { listing, contexts, followers }
    }
}

impl From<Markov> for Listing {
    fn from(markov: Markov) -> Self {
        markov.listing
    }
}

impl Markov {
    /// The chain of `words` over so many `symbols`, each with its copies. It has no weight yet.
    pub(super) fn of<'a>(words: impl Iterator<Item = (&'a [Symbol], u32)>, symbols: usize) -> Self {
        let mut counts: FxHashMap<_, u32> = FxHashMap::default();
        for (word, copies) in words {
            histories(word, symbols).for_each(|step| *counts.entry(step).or_default() += copies);
        }
        let grams = counts.into_iter().map(|(([a, b, c], next), count)| [a, b, c, next, count]);
        let mut grams: Vec<_> = grams.collect();
        grams.sort_unstable();
        Listing { weight: 0.0, grams }.into()
    }

    /// The chain with the weight under which held-out `steps` are likeliest, unless that is 0. Each
    /// step is its probability by the members, that by the chain, and how often it occurs.
    pub(super) fn weighted(
        mut self,
        steps: impl Iterator<Item = [f64; 3]> + Clone,
    ) -> Option<Self> {
        // The log likelihood is concave in the weight, so its slope tells which way the best lies.
        let rises_to = |&part: &u32| {
            let weight = (f64::from(part) - 0.5) / f64::from(WEIGHTS);
            let slope = |[members, chain, times]: [f64; 3]| {
                times * (chain - members) / (members + weight * (chain - members))
            };
            steps.clone().map(slope).sum::<f64>() > 0.0
        };
        let best = Vec::from_iter(1..WEIGHTS).partition_point(rises_to);
        self.listing.weight = best as f64 / f64::from(WEIGHTS);
        (best > 0).then_some(self)
    }

    /// The mixture of the probability that the `members` give and that which the `chain` does.
    #[inline]
    pub(super) fn mix(&self, members: f64, chain: f64) -> f64 {
        (1.0 - self.listing.weight) * members + self.listing.weight * chain
    }

    /// The number of each known context of `history`, the shorter first, with what followed it.
    #[inline]
    pub(super) fn contexts(&self, [a, b, c]: History) -> impl Iterator<Item = (u32, &Followers)> {
        let numbers = [[ANY, b, c], [a, b, c]].into_iter().map_while(|key| self.contexts.get(&key));
        numbers.map(|&number| (number, &self.followers[number as usize]))
    }

    /// The probability of `next` after `history`, where the backoff gives it `base`.
    #[inline]
    pub(super) fn probability(&self, history: History, next: u32, base: f64) -> f64 {
        let counts = self.contexts(history).map(|(_, followers)| followers.counts(next));
        counts.fold(base, |shorter, counts: Counts| counts.witten_bell(shorter))
    }

    pub(super) fn suits(&self, symbols: usize) -> bool {
        let is_known = |gram: &[u32; 5]| gram[..4].iter().all(|&one| one as usize <= symbols + 1);
        (0.0..1.0).contains(&self.listing.weight) && self.listing.grams.iter().all(is_known)
    }
}

/// Each outcome of `word`, its end included, behind its history.
pub(super) fn histories(word: &[Symbol], symbols: usize) -> impl Iterator<Item = (History, u32)> {
    steps(word, symbols).scan([symbols as u32; 3], |history, [last, next]| {
        *history = [history[1], history[2], last];
        Some((*history, next))
    })
}
