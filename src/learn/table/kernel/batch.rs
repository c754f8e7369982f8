//! Labelled traces in the kernel's layout, which sparse linear algebra calls jagged diagonals.

use std::cmp::Reverse;

use super::{CODES, FEW_COUNTS};

/// The traces in a block.
pub(super) const LANES: usize = 64;

/// Fills the lane of a trace that has ended. Vector blends test this bit.
pub(super) const ENDED: u8 = 0x80;

/// The least cost of a position in vector steps, however few blocks reach it.
const LATENCY: usize = 8;

/// One byte for each trace of a block.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(super) struct Lanes(pub(super) [u8; LANES]);

/// Labelled traces, numbered from the longest to the shortest.
#[derive(Clone, Debug)]
pub struct TraceBatch {
    traces: Vec<(Vec<u8>, u8)>,
    /// The first codes of all blocks, then the second codes of the blocks that have any, and so on.
    steps: Vec<Lanes>,
    /// For each position, how many blocks reach it.
    widths: Vec<usize>,
    /// For each label and block, a bit for each lane with that label.
    label_masks: Vec<Vec<u64>>,
    trace_labels: Vec<u8>,
    /// One more than the highest code.
    codes: usize,
}

impl TraceBatch {
    /// Lays out `traces`, whose codes must be below [`CODES`] and labels below `labels`.
    pub fn new(mut traces: Vec<(Vec<u8>, u8)>, labels: usize) -> Self {
        traces.sort_by_key(|(codes, _)| Reverse(codes.len()));
        let longest = traces.first().map_or(0, |(codes, _)| codes.len());
        let (mut steps, mut widths) = (Vec::new(), Vec::new());
        for position in 0..longest {
            let reaching = &traces[..traces.partition_point(|(codes, _)| codes.len() > position)];
            widths.push(reaching.len().div_ceil(LANES));
            steps.extend(reaching.chunks(LANES).map(|block| {
                let code = |lane| {
                    block.get(lane).map_or(ENDED, |(codes, _): &(Vec<u8>, u8)| codes[position])
                };
                Lanes(std::array::from_fn(code))
            }));
        }
        let trace_labels: Vec<u8> = traces.iter().map(|&(_, label)| label).collect();
        let mut label_masks = vec![vec![0; traces.len().div_ceil(LANES)]; labels];
        for (trace, &label) in trace_labels.iter().enumerate() {
            label_masks[usize::from(label)][trace / LANES] |= 1 << (trace % LANES);
        }
        let highest = traces.iter().flat_map(|(codes, _)| codes).max();
        let codes = highest.map_or(0, |&code| usize::from(code) + 1);
        debug_assert!(codes <= CODES);
        Self { traces, steps, widths, label_masks, trace_labels, codes }
    }

    /// The codes and the label of each trace.
    pub fn traces(&self) -> &[(Vec<u8>, u8)] {
        &self.traces
    }

    /// The number of labels.
    pub fn labels(&self) -> usize {
        self.label_masks.len()
    }

    /// About what it costs to walk and count a table of `states` rows, in vector steps. It does
    /// not depend on the kernel, so neither does a search that is bounded by it.
    pub fn work(&self, states: usize) -> usize {
        let counts = states * self.labels();
        self.steps.len().max(self.widths.len() * LATENCY)
            + self.blocks() * counts.min(FEW_COUNTS)
            + counts
    }

    pub(super) fn blocks(&self) -> usize {
        self.traces.len().div_ceil(LANES)
    }

    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub(super) fn codes(&self) -> usize {
        self.codes
    }

    #[cfg_attr(not(target_arch = "x86_64"), expect(dead_code))]
    pub(super) fn label_masks(&self) -> &[Vec<u64>] {
        &self.label_masks
    }

    pub(super) fn trace_labels(&self) -> &[u8] {
        &self.trace_labels
    }

    /// Calls `step` with the states and the next codes of a block, until all traces have ended.
    #[inline(always)]
    pub(super) fn walk(&self, states: &mut [Lanes], step: impl Fn(&mut Lanes, &Lanes)) {
        let mut rest = self.steps.as_slice();
        for &width in &self.widths {
            let (position, later) = rest.split_at(width);
            for (states, codes) in states.iter_mut().zip(position) {
                step(states, codes);
            }
            rest = later;
        }
    }
}
