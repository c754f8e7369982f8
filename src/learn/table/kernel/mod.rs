//! Walks many traces through a table at once, and counts the labels that end in each state.
//!
//! A [`TraceBatch`] stores its traces by position, longest first, one byte for each symbol. A step
//! of 64 traces is then two byte shuffles, from symbol to column and from column and state to
//! state. The steps of one position are independent, so the processor overlaps them. All versions
//! of the [`Kernel`] give the same counts.

#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod batch;
mod portable;
#[cfg(test)]
mod tests;

pub use self::batch::TraceBatch;
use self::batch::{LANES, Lanes};

/// The most codes that traces are spelled in: one 64-byte shuffle maps them to columns.
pub const CODES: usize = 64;

/// The most entries of a table, so that a byte indexes them.
pub const ENTRIES: usize = 256;

/// Up to this many counts, comparing whole blocks beats counting trace by trace.
const FEW_COUNTS: usize = 96;

/// A table as the kernel reads it: code `x` leads from `q` to `next[offsets[x] + q]`.
#[derive(Clone, Debug)]
pub struct Packed {
    /// For each code, where its column starts.
    pub offsets: [u8; CODES],
    /// The columns, one after the other.
    pub next: [u8; ENTRIES],
    /// The number of columns.
    pub classes: usize,
    /// The length of a column.
    pub states: usize,
    /// The start state.
    pub start: u8,
}

/// Where the traces of a batch end. It is kept between runs for its memory.
#[derive(Clone, Debug, Default)]
pub struct Ends {
    states: Vec<Lanes>,
    counts: Vec<u32>,
}

impl Ends {
    /// The end state of the batch's trace number `trace`.
    pub fn state(&self, trace: usize) -> usize {
        self.states[trace / LANES].0[trace % LANES].into()
    }

    /// At `state * labels + label`, how many traces of that label end in that state.
    pub fn counts(&self) -> &[u32] {
        &self.counts
    }
}

/// A version of the kernel that this processor can run.
#[derive(Clone, Copy, Debug)]
pub struct Kernel(Version);

#[derive(Clone, Copy, Debug)]
enum Version {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2,
    #[cfg(target_arch = "x86_64")]
    Avx512,
}

impl Kernel {
    /// The versions that this processor can run, slowest first.
    pub fn available() -> impl Iterator<Item = Self> {
        let versions = [
            Some(Version::Portable),
            #[cfg(target_arch = "x86_64")]
            avx2::is_available().then_some(Version::Avx2),
            #[cfg(target_arch = "x86_64")]
            avx512::is_available().then_some(Version::Avx512),
        ];
        versions.into_iter().flatten().map(Self)
    }

    /// The fastest of them.
    pub fn fastest() -> Self {
        Self::available().last().unwrap_or(Self(Version::Portable))
    }

    /// The instruction set that it uses.
    pub fn name(self) -> &'static str {
        match self.0 {
            Version::Portable => "portable",
            #[cfg(target_arch = "x86_64")]
            Version::Avx2 => "AVX2",
            #[cfg(target_arch = "x86_64")]
            Version::Avx512 => "AVX-512 VBMI",
        }
    }

    /// Walks `batch` through `table`, and overwrites `ends` with the result.
    pub fn run(self, table: &Packed, batch: &TraceBatch, ends: &mut Ends) {
        ends.states.clear();
        ends.states.resize(batch.blocks(), Lanes([table.start; LANES]));
        ends.counts.clear();
        ends.counts.resize(table.states * batch.labels(), 0);
        match self.0 {
            Version::Portable => portable::run(table, batch, ends),
            // SAFETY: only `available` makes this version, after it has detected the features.
            #[cfg(target_arch = "x86_64")]
            Version::Avx2 => unsafe { avx2::run(table, batch, ends) },
            // SAFETY: as above.
            #[cfg(target_arch = "x86_64")]
            Version::Avx512 => unsafe { avx512::run(table, batch, ends) },
        }
    }
}

/// Counts the ends by compare and popcount. `equal` gives a bit for each lane that holds a state.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn count_by_block(batch: &TraceBatch, ends: &mut Ends, equal: impl Fn(&Lanes, u8) -> u64) {
    if ends.counts.len() > FEW_COUNTS {
        return portable::count(batch, ends);
    }
    for (state, counts) in (0..).zip(ends.counts.chunks_exact_mut(batch.labels())) {
        for (count, masks) in counts.iter_mut().zip(batch.label_masks()) {
            let blocks = ends.states.iter().zip(masks);
            *count = blocks.map(|(block, mask)| (equal(block, state) & mask).count_ones()).sum();
        }
    }
}
