//! Finds that a log holds each of its rows several times under the same id, as one does that was appended
//! to itself. Every trace would otherwise be learned with each event doubled.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::Symbol;
use crate::math::gcd;
use crate::traces::times::Nanos;

/// Without times, it takes this many different traces that all repeat themselves.
const ENOUGH_TRACES: usize = 10;

/// How many times the log holds each row, and for each event whether it is the first of those. The
/// `stretches` of `symbols` and `times` are the traces, in order.
pub(super) fn firsts(
    symbols: &[Symbol],
    times: &[Nanos],
    stretches: &[Range<usize>],
) -> Option<(usize, Vec<bool>)> {
    // The copies of an event lie within a moment, or without times within the trace.
    let runs = || {
        stretches.iter().flat_map(|stretch| {
            let moments = times
                .get(stretch.clone())
                .unwrap_or_default()
                .chunk_by(|a, b| a == b)
                .map(<[_]>::len);
            let lengths = moments.chain(times.is_empty().then_some(stretch.len()));
            lengths.scan(stretch.start, |start, length| {
                Some(std::mem::replace(start, *start + length)..*start)
            })
        })
    };
    let counts = |run: Range<usize>| {
        let mut counts = FxHashMap::<Symbol, usize>::default();
        symbols[run].iter().for_each(|&symbol| *counts.entry(symbol).or_default() += 1);
        counts
    };
    let copies = runs().try_fold(0, |copies, run| {
        Some(counts(run).into_values().fold(copies, gcd)).filter(|&it| it != 1)
    })?;
    let is_repeated = |run: Range<usize>| {
        symbols[run.clone()]
            .chunks((run.len() / copies).max(1))
            .all(|part| symbols[run.start..].starts_with(part))
    };
    let is_sure = match times {
        _ if copies == 0 => false,
        [] => {
            runs().all(is_repeated)
                && FxHashSet::from_iter(runs().map(|run| &symbols[run])).len() >= ENOUGH_TRACES
        }
        _ => runs().count() > stretches.len(),
    };
    let mut are_first = Vec::new();
    for run in runs().filter(|_| is_sure) {
        let mut left = counts(run.clone());
        are_first.extend(symbols[run].iter().map(|symbol| {
            left.get_mut(symbol).filter(|left| **left > 0).map(|left| *left -= copies).is_some()
        }));
    }
    is_sure.then_some((copies, are_first))
}
