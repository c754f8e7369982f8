//! The kernel for AVX-512 VBMI, whose shuffles look up 64 or 128 bytes at once.

#![allow(unsafe_code)]

use std::arch::x86_64::*;

use super::batch::LANES;
use super::{Ends, Packed, TraceBatch, count_by_block};

pub(super) fn is_available() -> bool {
    is_x86_feature_detected!("avx512bw")
        && is_x86_feature_detected!("avx512vbmi")
        && is_x86_feature_detected!("popcnt")
}

#[target_feature(enable = "avx512bw,avx512vbmi,popcnt")]
pub(super) fn run(table: &Packed, batch: &TraceBatch, ends: &mut Ends) {
    let (quarters, _) = table.next.as_chunks();
    let [a, b, c, d] = [0, 1, 2, 3].map(|quarter| load(&quarters[quarter]));
    match table.states * table.classes {
        ..=64 => walk(table, batch, ends, |entries| _mm512_permutexvar_epi8(entries, a)),
        65..=128 => walk(table, batch, ends, |entries| _mm512_permutex2var_epi8(a, entries, b)),
        _ => walk(table, batch, ends, |entries| {
            let low = _mm512_permutex2var_epi8(a, entries, b);
            let high = _mm512_permutex2var_epi8(c, entries, d);
            _mm512_mask_blend_epi8(_mm512_movepi8_mask(entries), low, high)
        }),
    }
    count_by_block(batch, ends, |states, state| {
        _mm512_cmpeq_epi8_mask(load(&states.0), _mm512_set1_epi8(state.cast_signed()))
    });
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vbmi")]
fn walk(table: &Packed, batch: &TraceBatch, ends: &mut Ends, look_up: impl Fn(__m512i) -> __m512i) {
    let offsets = load(&table.offsets);
    batch.walk(&mut ends.states, |states, codes| {
        let (before, codes) = (load(&states.0), load(&codes.0));
        let after = look_up(_mm512_add_epi8(_mm512_permutexvar_epi8(codes, offsets), before));
        store(&mut states.0, _mm512_mask_blend_epi8(_mm512_movepi8_mask(codes), after, before));
    });
}

#[inline]
#[target_feature(enable = "avx512f")]
fn load(bytes: &[u8; LANES]) -> __m512i {
    // SAFETY: the reference covers the 64 bytes that are read, and no alignment is needed.
    unsafe { _mm512_loadu_si512(bytes.as_ptr().cast()) }
}

#[inline]
#[target_feature(enable = "avx512f")]
fn store(bytes: &mut [u8; LANES], vector: __m512i) {
    // SAFETY: the reference covers the 64 bytes that are written, and no alignment is needed.
    unsafe { _mm512_storeu_si512(bytes.as_mut_ptr().cast(), vector) }
}
