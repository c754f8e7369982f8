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
    contexts: FxHashMap<u64, Context>,
    /// By the number of a context, and an outcome that is not its first.
    counts: FxHashMap<[u32; 2], u32>,
}

/// Most long contexts have one outcome, which is why the first is kept here.
#[derive(Clone, Copy, Debug)]
struct Context {
    number: u32,
    visits: u32,
    /// The different outcomes that followed it, and the visits that ended.
    distinct: u32,
    ends: u32,
    first: Symbol,
    count_of_first: u32,
}

impl Context {
    #[inline]
    fn probability(&self, count: u32, shorter: f64, smoothing: Smoothing) -> f64 {
        let weight = smoothing.constant + smoothing.per_outcome * f64::from(self.distinct);
        (f64::from(count) + weight * shorter) / (f64::from(self.visits) + weight)
    }
}

impl Ngrams {
    pub(crate) fn new(smoothing: Smoothing) -> Self {
        Self { smoothing, contexts: FxHashMap::default(), counts: FxHashMap::default() }
    }

    pub(crate) fn add(&mut self, context: u64, outcome: Symbol, times: u32) {
        self.count(context, outcome, times);
    }

    /// Adds `outcome` to all `contexts`. Gives the [`probability`](Self::probability) that it had,
    /// and that of the end.
    #[inline]
    pub(crate) fn learn(&mut self, contexts: &[u64], outcome: Symbol, base: f64) -> [f64; 2] {
        contexts.iter().fold([base; 2], |[chance, end], &context| {
            let (before, count) = self.count(context, outcome, 1);
            let smoothed = |count, shorter| before.probability(count, shorter, self.smoothing);
            [smoothed(count, chance), smoothed(before.ends, end)]
        })
    }

    /// The probability of `outcome` after `contexts`, which run from the shortest up. `base` is its
    /// probability without any context.
    #[inline]
    pub(crate) fn probability(&self, contexts: &[u64], outcome: Symbol, base: f64) -> f64 {
        let known = contexts.iter().map_while(|context| self.contexts.get(context));
        known.fold(base, |shorter, context| {
            let count = match context.first == outcome {
                true => context.count_of_first,
                false => self.counts.get(&[context.number, outcome.0]).copied().unwrap_or(0),
            };
            context.probability(count, shorter, self.smoothing)
        })
    }

    /// Gives the context and the count of `outcome` as they were.
    #[inline]
    fn count(&mut self, context: u64, outcome: Symbol, times: u32) -> (Context, u32) {
        let number = self.contexts.len() as u32;
        let new =
            Context { number, visits: 0, distinct: 0, ends: 0, first: outcome, count_of_first: 0 };
        let context = self.contexts.entry(context).or_insert(new);
        let before = *context;
        let count = match context.first == outcome {
            true => &mut context.count_of_first,
            false => self.counts.entry([context.number, outcome.0]).or_default(),
        };
        let earlier = std::mem::replace(count, count.saturating_add(times));
        context.visits = context.visits.saturating_add(times);
        context.distinct += u32::from(earlier == 0);
        context.ends = context.ends.saturating_add(if outcome == END { times } else { 0 });
        (before, earlier)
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
