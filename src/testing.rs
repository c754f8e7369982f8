//! Random samples for the unit tests.

use std::collections::BTreeMap;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::Sample;

/// A property test with this number of `cases`, which are the same on every run.
pub(crate) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

/// Up to `traces` different traces with up to three labels, over alphabets on both sides of the
/// size at which tables turn sparse.
pub(crate) fn samples(traces: usize) -> impl Strategy<Value = Sample> {
    let words = prop_oneof![1..4u8, 8..12u8]
        .prop_flat_map(move |symbols| btree_map(vec(0..symbols, 0..7), 0..3u8, 1..=traces));
    words.prop_map(|words: BTreeMap<_, _>| {
        let mut sample = Sample::default();
        for (word, label) in words {
            sample.push(Some(&label.to_string()), word.iter().map(u8::to_string)).unwrap();
        }
        sample
    })
}
