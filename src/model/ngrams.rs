//! Counts of what follows short contexts, with longer contexts backing off to shorter ones.
//!
//! With `n` visits to a context, `c` of them followed by the outcome, and `d` different outcomes,
//!
//! ```text
//! P(outcome | context) = (c + w P(outcome | shorter context)) / (n + w),    w = a + b d
//! ```
//!
//! `a = 0, b = 1` is the method of Witten and Bell (1991).

use rustc_hash::FxHashMap;

use crate::Symbol;

/// The outcome that ends a word. No alphabet is large enough to have it.
pub(crate) const END: Symbol = Symbol(u32::MAX - 1);

/// The `a` and `b` of the formula.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Smoothing {
    pub(crate) constant: f64,
    pub(crate) per_outcome: f64,
}

/// A context is any 64-bit key, such as one from [`steps`].
#[derive(Clone, Debug)]
pub(crate) struct Ngrams {
    smoothing: Smoothing,
    /// For each context: its visits, and the different outcomes that followed it.
    contexts: FxHashMap<u64, (f64, f64)>,
    counts: FxHashMap<(u64, Symbol), f64>,
}

impl Ngrams {
    pub(crate) fn new(smoothing: Smoothing) -> Self {
        Self { smoothing, contexts: FxHashMap::default(), counts: FxHashMap::default() }
    }

    pub(crate) fn add(&mut self, context: u64, outcome: Symbol, times: f64) {
        let count = self.counts.entry((context, outcome)).or_default();
        let (visits, distinct) = self.contexts.entry(context).or_default();
        *distinct += f64::from(u8::from(*count == 0.0));
        *visits += times;
        *count += times;
    }

    /// The probability of `outcome` after `contexts`, which run from the shortest up. `base` is its
    /// probability without any context.
    #[inline]
    pub(crate) fn probability(&self, contexts: &[u64], outcome: Symbol, base: f64) -> f64 {
        let known =
            contexts.iter().map_while(|&context| Some((context, *self.contexts.get(&context)?)));
        known.fold(base, |shorter, (context, (visits, distinct))| {
            let count = self.counts.get(&(context, outcome)).copied().unwrap_or(0.0);
            let weight = self.smoothing.constant + self.smoothing.per_outcome * distinct;
            (count + weight * shorter) / (visits + weight)
        })
    }
}

/// Each outcome of `word`, the end included, with the hashes of its `N` shortest contexts.
pub(crate) fn steps<const N: usize>(word: &[Symbol]) -> impl Iterator<Item = ([u64; N], Symbol)> {
    let extend = |hash: u64, symbol: Symbol| {
        (hash.rotate_left(23) ^ (u64::from(symbol.0) + 1)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
    };
    let start = std::array::from_fn(|length| u64::MAX - length as u64);
    word.iter().copied().chain([END]).scan(start, move |contexts: &mut [u64; N], outcome| {
        let before = *contexts;
        for length in 1..N {
            contexts[length] = extend(before[length - 1], outcome);
        }
        Some((before, outcome))
    })
}

/// In a [`trigram`](trigrams), what stands before the start of a word and after its end.
pub(crate) const BOUNDARY: u32 = END.0;

/// Pads an n-gram that is shorter than three.
pub(crate) const NO_SYMBOL: u32 = BOUNDARY - 1;

/// Each outcome of `word`, the end included, behind the two symbols before it.
pub(crate) fn trigrams(word: &[Symbol]) -> impl Iterator<Item = [u32; 3]> {
    word.iter().copied().chain([END]).scan([BOUNDARY; 3], |trigram, outcome| {
        *trigram = [trigram[1], trigram[2], outcome.0];
        Some(*trigram)
    })
}
