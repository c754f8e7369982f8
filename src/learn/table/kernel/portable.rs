//! The kernel without vector instructions.

use super::batch::ENDED;
use super::{CODES, Ends, Packed, TraceBatch};

pub(super) fn run(table: &Packed, batch: &TraceBatch, ends: &mut Ends) {
    batch.walk(&mut ends.states, |states, codes| {
        for (state, &code) in states.0.iter_mut().zip(&codes.0) {
            if code != ENDED {
                let entry = table.offsets[usize::from(code) % CODES].wrapping_add(*state);
                *state = table.next[usize::from(entry)];
            }
        }
    });
    count(batch, ends);
}

/// Counts the ends trace by trace.
pub(super) fn count(batch: &TraceBatch, ends: &mut Ends) {
    let labels = batch.labels();
    for (states, block) in ends.states.iter().zip(batch.trace_labels().chunks(super::LANES)) {
        for (&state, &label) in states.0.iter().zip(block) {
            ends.counts[usize::from(state) * labels + usize::from(label)] += 1;
        }
    }
}
