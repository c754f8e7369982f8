//! The kernel for AVX2, whose shuffle looks up only 16 bytes, and gives 0 for a negative index.
//!
//! A longer table is cut into pieces of 16, each stored as its XOR with the piece before. Piece `k`
//! is shuffled by `index - 16 k`, so the pieces past the wanted one give 0, and the XOR of the
//! others telescopes to the wanted byte.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::batch::Lanes;
use super::{Ends, Packed, TraceBatch, count_by_block};

const PIECE: usize = 16;

/// The pieces that an index reaches before it turns negative.
const REACH: usize = 8;

pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx2") && is_x86_feature_detected!("popcnt")
}

#[target_feature(enable = "avx2,popcnt")]
pub(super) fn run(table: &Packed, batch: &TraceBatch, ends: &mut Ends) {
    match (table.states * table.classes).div_ceil(PIECE) {
        ..=1 => walk(table, batch, ends, look_up::<1>(&table.next)),
        2 => walk(table, batch, ends, look_up::<2>(&table.next)),
        3..=4 => walk(table, batch, ends, look_up::<4>(&table.next)),
        5..=REACH => walk(table, batch, ends, look_up::<REACH>(&table.next)),
        _ => {
            let low = look_up::<REACH>(&table.next);
            let high = look_up::<REACH>(&table.next[REACH * PIECE..]);
            let sign = _mm256_set1_epi8(i8::MIN);
            walk(table, batch, ends, |entries| {
                _mm256_blendv_epi8(low(entries), high(_mm256_xor_si256(entries, sign)), entries)
            });
        }
    }
    count_by_block(batch, ends, |states, state| {
        let state = _mm256_set1_epi8(state.cast_signed());
        let equal = |half| _mm256_movemask_epi8(_mm256_cmpeq_epi8(half, state)).cast_unsigned();
        let [low, high] = load(states);
        u64::from(equal(low)) | u64::from(equal(high)) << 32
    });
}

#[inline]
#[target_feature(enable = "avx2")]
fn walk(table: &Packed, batch: &TraceBatch, ends: &mut Ends, next: impl Fn(__m256i) -> __m256i) {
    if batch.codes() <= PIECE {
        walk_with(batch, ends, look_up::<1>(&table.offsets), next);
    } else {
        walk_with(batch, ends, look_up::<4>(&table.offsets), next);
    }
}

#[inline]
#[target_feature(enable = "avx2")]
fn walk_with(
    batch: &TraceBatch,
    ends: &mut Ends,
    offset: impl Fn(__m256i) -> __m256i,
    next: impl Fn(__m256i) -> __m256i,
) {
    batch.walk(&mut ends.states, |lanes, codes| {
        let mut states = load(lanes);
        for (states, codes) in states.iter_mut().zip(load(codes)) {
            let after = next(_mm256_add_epi8(offset(codes), *states));
            *states = _mm256_blendv_epi8(after, *states, codes);
        }
        store(lanes, states);
    });
}

/// A function that looks up each byte of a vector in the first `PIECES` pieces of `bytes`.
#[inline]
#[target_feature(enable = "avx2")]
fn look_up<const PIECES: usize>(bytes: &[u8]) -> impl Fn(__m256i) -> __m256i {
    let mut pieces = [_mm256_setzero_si256(); PIECES];
    let mut before = _mm256_setzero_si256();
    for (piece, bytes) in pieces.iter_mut().zip(bytes.as_chunks::<PIECE>().0) {
        // SAFETY: the reference covers the 16 bytes that are read, and no alignment is needed.
        let both = _mm256_broadcastsi128_si256(unsafe { _mm_loadu_si128(bytes.as_ptr().cast()) });
        *piece = _mm256_xor_si256(both, before);
        before = both;
    }
    move |mut indices| {
        let mut found = _mm256_setzero_si256();
        for piece in pieces {
            found = _mm256_xor_si256(found, _mm256_shuffle_epi8(piece, indices));
            indices = _mm256_sub_epi8(indices, _mm256_set1_epi8(PIECE as i8));
        }
        found
    }
}

#[inline]
fn load(lanes: &Lanes) -> [__m256i; 2] {
    // SAFETY: both types are 64 bytes, for which any bits are valid.
    unsafe { std::mem::transmute(lanes.0) }
}

#[inline]
fn store(lanes: &mut Lanes, halves: [__m256i; 2]) {
    // SAFETY: both types are 64 bytes, for which any bits are valid.
    lanes.0 = unsafe { std::mem::transmute::<[__m256i; 2], [u8; 64]>(halves) };
}
