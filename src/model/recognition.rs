//! Tells whether a sample holds the traces that a model learned from.
//!
//! The very same traces are known by a hash that ignores their order. A part of them, or a log that
//! has grown since, is known by the traces that training had only once. By the estimate of Good
//! (1953), a new trace repeats one of those with the probability `2 f(2) / n`, where `f(2)` of the
//! `n` training traces' words occurred twice. A sample that has far more of them is not new.

use rustc_hash::FxHashMap;

use crate::Sample;
use crate::math::{fnv, split_mix};
use crate::sample::Names;

/// The most traces that are remembered, those with the lowest hashes.
const REMEMBERED: usize = 128;

/// A sample holds training traces if it has this many more of the remembered ones than expected, and
/// this many standard deviations more.
const LEAST_EXCESS: f64 = 5.0;
const DEVIATIONS: f64 = 4.0;

/// What a sample has in common with a model's training traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Overlap {
    /// It has the same traces with the same labels, in any order.
    Same,
    /// It is a part of them, or they are a part of it.
    Partial,
}

/// What a model remembers of its training traces. Every hash has 53 bits, which JSON keeps.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fingerprint {
    pub(crate) traces: u64,
    /// The sum of the hashes of the traces, and that of the traces with their labels.
    pub(crate) sums: [u64; 2],
    /// The lowest hashes of the traces that occurred once, rising.
    pub(crate) singles: Vec<u64>,
    /// The different traces that occurred twice, among those with as low a hash.
    pub(crate) doubles: u64,
}

impl Fingerprint {
    pub(crate) fn of(sample: &Sample) -> Self {
        let (hashes, mut counts) = (hashes(sample), FxHashMap::<u64, u32>::default());
        for index in (0..sample.len()).filter(|&index| !sample.is_weight_copy(index)) {
            *counts.entry(hashes[index][0]).or_default() += 1;
        }
        let with_count = |count| counts.iter().filter(move |it| *it.1 == count).map(|it| *it.0);
        let mut singles = Vec::from_iter(with_count(1));
        singles.sort_unstable();
        let bound = singles.get(REMEMBERED).copied().unwrap_or(u64::MAX);
        singles.truncate(REMEMBERED);
        let doubles = with_count(2).filter(|&hash| hash < bound).count() as u64;
        let traces = counts.values().map(|&count| u64::from(count)).sum();
        Self { traces, sums: sums(sample, &hashes), singles, doubles }
    }

    pub(crate) fn overlap(&self, sample: &Sample) -> Option<Overlap> {
        let hashes = hashes(sample);
        match sums(sample, &hashes) {
            all if all == self.sums => return Some(Overlap::Same),
            [traces, _] if traces == self.sums[0] => return Some(Overlap::Partial),
            _ => {}
        }
        let mut is_found = vec![false; self.singles.len()];
        let places = hashes.iter().filter_map(|[trace, _]| self.singles.binary_search(trace).ok());
        places.for_each(|place| is_found[place] = true);
        let found = is_found.iter().filter(|&&is_found| is_found).count() as f64;

        let size = hashes.len() as f64 / self.traces.max(1) as f64;
        let by_chance = size * 2.0 * (self.doubles as f64 + 1.0);
        // Both the count and the estimate of its mean are Poisson counts.
        let deviation = (by_chance * (1.0 + 2.0 * size)).sqrt();
        // Windows recur in runs, so it must also be much of what a part or a superset would have.
        let if_shared = size.min(1.0) * self.singles.len() as f64;
        let is_shared =
            found >= by_chance + DEVIATIONS * deviation + LEAST_EXCESS && 2.0 * found >= if_shared;
        is_shared.then_some(Overlap::Partial)
    }
}

/// The hash of each trace, without and with its label. Model files hold these, so they must never
/// change.
fn hashes(sample: &Sample) -> Vec<[u64; 2]> {
    let numbers =
        |names: &Names| Vec::from_iter(names.iter().map(|name| (fnv(name.bytes()) >> 16) as u32));
    let [symbols, outputs, labels] =
        [sample.alphabet(), sample.outputs(), sample.labels()].map(numbers);
    let hashes = sample.iter().map(|trace| {
        let steps = trace.symbols.iter().map(|symbol| symbols[symbol.index()]);
        let hash = fnv(steps.chain(trace.outputs.iter().map(|output| outputs[output.index()])));
        [0, trace.label.map_or(0, |label| labels[label.index()])]
            .map(|label| split_mix(hash, label) >> 11)
    });
    hashes.collect()
}

/// The sums of the `hashes` of `sample`. The copies that a weight made count once.
fn sums(sample: &Sample, hashes: &[[u64; 2]]) -> [u64; 2] {
    let own = (0..sample.len())
        .filter(|&index| index == 0 || sample.trace(index - 1) != sample.trace(index));
    let add = |sums: [u64; 2], index: usize| {
        [0, 1].map(|kind| sums[kind].wrapping_add(hashes[index][kind]))
    };
    own.fold([0; 2], add).map(|sum| sum << 11 >> 11)
}
