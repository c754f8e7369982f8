//! How usual a trace's symbols are, whatever their order.
//!
//! Logs interleave concurrent work, so a normal trace often has familiar events in a new order,
//! where a faulty one lacks an event or has one too many. An automaton is as surprised by both.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::{Sample, Symbol};

/// Only the commonest bags are kept, so that a model does not grow with its training data.
const KEPT: usize = 10_000;

/// The bags (multisets) of symbols that the training traces have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Bags {
    traces: u32,
    /// The hash of a bag and its number of traces, sorted.
    counts: Vec<[u32; 2]>,
}

impl Bags {
    pub(super) fn of(sample: &Sample) -> Self {
        let mut counts: FxHashMap<u32, u32> = FxHashMap::default();
        sample.iter().for_each(|trace| *counts.entry(hash(trace.symbols)).or_default() += 1);
        let mut counts: Vec<[u32; 2]> = counts.into_iter().map(Into::into).collect();
        counts.sort_unstable_by_key(|&[hash, count]| (std::cmp::Reverse(count), hash));
        counts.truncate(KEPT);
        counts.sort_unstable();
        Self { traces: sample.len() as u32, counts }
    }

    /// The surprise of the bag of `word` in nats, with `own` of its count left out.
    pub(super) fn surprise(&self, word: &[Symbol], own: f64) -> f64 {
        let found = self.counts.binary_search_by_key(&hash(word), |&[hash, _]| hash);
        let count = found.map_or(0.0, |place| (f64::from(self.counts[place][1]) - own).max(0.0));
        libm::log((f64::from(self.traces) + 1.0) / (count + 1.0))
    }
}

/// Model files hold these hashes, so the function must never change.
fn hash(word: &[Symbol]) -> u32 {
    word.iter().map(|&symbol| mixed(0, symbol) as u32).fold(0, u32::wrapping_add)
}

/// SplitMix64's output for the number of `symbol`, from the state `start`.
pub(super) fn mixed(start: u64, symbol: Symbol) -> u64 {
    let z = start.wrapping_add((u64::from(symbol.0) + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15));
    let z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ z >> 31
}
