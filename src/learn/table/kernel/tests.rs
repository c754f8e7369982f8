use proptest::collection::vec;
use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

/// Tables of every size at which a kernel changes its method.
fn tables() -> impl Strategy<Value = Packed> {
    let sizes =
        (1..=12usize).prop_flat_map(|classes| (Just(classes), 1..=64.min(ENTRIES / classes)));
    sizes.prop_flat_map(|(classes, states)| {
        let parts = (vec(0..classes, CODES), vec(0..states as u8, ENTRIES), 0..states as u8);
        parts.prop_map(move |(class_of, next, start)| Packed {
            offsets: std::array::from_fn(|code| (class_of[code] * states) as u8),
            next: std::array::from_fn(|entry| next[entry]),
            classes,
            states,
            start,
        })
    })
}

/// Up to four blocks of traces of mixed lengths, some of them empty.
fn batches() -> impl Strategy<Value = TraceBatch> {
    let codes = prop_oneof![1..=CODES as u8, 16..=17u8, Just(CODES as u8)];
    (codes, prop_oneof![1..4u8, 4..=64u8]).prop_flat_map(|(codes, labels)| {
        vec((vec(0..codes, 0..20), 0..labels), 0..200)
            .prop_map(move |traces| TraceBatch::new(traces, labels.into()))
    })
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn every_version_agrees_with_a_plain_loop(table in tables(), batch in batches()) {
        let step = |state: usize, &code: &u8| {
            usize::from(table.next[usize::from(table.offsets[usize::from(code)]) + state])
        };
        let mut counts = vec![0; table.states * batch.labels()];
        let mut states = Vec::new();
        for (codes, label) in batch.traces() {
            let state = codes.iter().fold(table.start.into(), step);
            counts[state * batch.labels() + usize::from(*label)] += 1;
            states.push(state);
        }

        let mut ends = Ends::default();
        for kernel in Kernel::available() {
            kernel.run(&table, &batch, &mut ends);
            let found: Vec<usize> = (0..states.len()).map(|trace| ends.state(trace)).collect();
            prop_assert_eq!(&found, &states, "{}", kernel.name());
            prop_assert_eq!(ends.counts(), &counts[..], "{}", kernel.name());
        }
    }
}
