//! Tells whether a sample holds its traces several times over, as a log does that was exported twice.
//!
//! The copies of a common trace are real, and must count. What gives a repeated export away is the
//! number `f(k)` of different traces that occur exactly `k` times. For independent draws from any
//! source, `k! f(k)` is log-convex in expectation (Good, 1953), so
//!
//! ```text
//! f(k) <= sqrt(f(k - 1) f(k + 1) (k + 1) / k)
//! ```
//!
//! If most traces occur twice, and few occur once or three times, then `f(2)` is far above that.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::{Sample, Trace};
use crate::Result;
use crate::math::{gcd, hash_word, split_mix};

/// Nothing can be learned from fewer different traces if each counts once, so their counts are taken
/// as real. A hand-made sample is often a few traces, each repeated equally often.
pub(super) const FEW_TRACES: usize = 20;

/// A small sample is still taken to be repeated up to this many times, which loses little if wrong.
const FEW_TIMES: usize = 3;

/// An excess in `f(k)` counts if it is this many standard deviations.
const DEVIATIONS: f64 = 2.5;

/// It must also be this share of the different traces. A smaller one hardly moves a p-value.
const LEAST_SHARE: f64 = 0.1;

impl Sample {
    /// How many times the sample seems to hold each of its `groups`.
    pub(super) fn times_exported(&self, groups: &[Vec<usize>]) -> usize {
        times(self.equal_groups(groups, |trace| trace.label).iter().map(Vec::len).collect())
    }

    /// The sample as if it had been exported once, and how many times it seems to have been.
    pub(crate) fn exported_once(&self) -> Result<(Cow<'_, Self>, usize)> {
        let groups = self.given_groups();
        let equal = self.equal_groups(&groups, |trace| trace.label);
        let times = times(equal.iter().map(Vec::len).collect());
        if times == 1 {
            return Ok((Cow::Borrowed(self), times));
        }
        let kept = equal.iter().flat_map(|copies| &copies[..copies.len().div_ceil(times)]);
        let mut kept = Vec::from_iter(kept.flat_map(|&group| &groups[group]).copied());
        kept.sort_unstable();
        Ok((Cow::Owned(self.part(kept)?), times))
    }

    /// The sample with a [group](Trace::group) for the copies of each trace, if its times show it to be
    /// a repeated export. Equal words do not tell which traces share their waits.
    pub(crate) fn with_copies_grouped(&self) -> Result<Cow<'_, Self>> {
        if !self.has_clock() || self.iter().any(|trace| trace.group.is_some()) {
            return Ok(Cow::Borrowed(self));
        }
        let hash = |trace: Trace<'_>| {
            let start = hash_word(trace.symbols);
            trace.times.iter().fold(start, |hash, time| split_mix(hash ^ time.to_bits(), 0))
        };
        let mut hashed = Vec::from_iter(self.iter().map(hash).zip(0..));
        hashed.sort_unstable();
        let equal = hashed.chunk_by(|a, b| a.0 == b.0);
        let times = times(equal.clone().map(<[_]>::len).collect());
        if times == 1 {
            return Ok(Cow::Borrowed(self));
        }
        let mut grouped = self.without_traces();
        for (group, copies) in (0..).map(Some).zip(equal.flat_map(|equal| equal.chunks(times))) {
            copies.iter().try_for_each(|it| grouped.append(Trace { group, ..self.trace(it.1) }))?;
        }
        Ok(Cow::Owned(grouped))
    }
}

/// The number of exports that explains these `counts` of the different traces.
fn times(mut counts: Vec<usize>) -> usize {
    let divisor = counts.iter().fold(0, |divisor, &count| gcd(divisor, count)).max(1);
    if counts.len() < FEW_TRACES {
        return if counts.len() > FEW_TIMES && divisor <= FEW_TIMES { divisor } else { 1 };
    }
    let (mut times, mut next) = (1, Some(divisor));
    while let Some(factor) = next {
        times *= factor;
        counts.iter_mut().for_each(|count| *count = count.div_ceil(factor));
        next = too_common(&counts);
    }
    times
}

/// The least `k` above 1 for which `f(k)` clearly breaks the bound.
fn too_common(counts: &[usize]) -> Option<usize> {
    let mut spectrum = BTreeMap::<usize, f64>::new();
    counts.iter().for_each(|&count| *spectrum.entry(count).or_default() += 1.0);
    let breaks_bound = |&(&k, &found): &(&usize, &f64)| {
        let [below, above] = [k - 1, k + 1].map(|k| spectrum.get(&k).unwrap_or(&0.0) + 1.0);
        let bound = (below * above * (k + 1) as f64 / k as f64).sqrt();
        // Each `f` is about a Poisson count.
        let variance = found + bound * bound * (1.0 / below + 1.0 / above) / 4.0;
        found - bound > (DEVIATIONS * variance.sqrt()).max(LEAST_SHARE * counts.len() as f64)
    };
    spectrum.range(2..).find(breaks_bound).map(|(&k, _)| k)
}

#[cfg(test)]
mod tests {
    use rand::Rng as _;

    use super::*;

    /// The counts of `draws` traces from a source whose probabilities fall by a power of the rank.
    fn counts(draws: usize, power: f64, seed: u64) -> Vec<usize> {
        let (rng, mut counts) =
            (&mut crate::seed::stream(seed, b"test    ", [0, 0]), BTreeMap::new());
        for _ in 0..draws {
            *counts.entry(rng.random::<f64>().powf(-1.0 / (power - 1.0)) as u64).or_insert(0) += 1;
        }
        counts.into_values().collect()
    }

    #[test]
    fn independent_draws_are_not_taken_for_a_repeated_export() {
        for (draws, power) in [(100, 1.2), (2000, 1.1), (2000, 1.5), (20_000, 2.0)] {
            assert!((0..100).all(|seed| times(counts(draws, power, seed)) == 1), "{draws} {power}");
        }
        assert_eq!(times(vec![100; 4]), 1);
    }

    #[test]
    fn whole_and_partial_repeats_are_found() {
        let once = counts(2000, 1.1, 1);
        for factor in [2, 3, 50] {
            let repeated = Vec::from_iter(once.iter().map(|count| count * factor));
            assert_eq!(times(repeated.clone()), factor);
            assert_eq!(times([repeated, vec![1; 15]].concat()), factor);
        }
        let half = once.iter().enumerate().map(|(place, count)| count * (1 + place % 2));
        assert_eq!(times(half.collect()), 2);
    }
}
