//! The n-gram model: counts of what follows each context, interpolated with shorter contexts.
//!
//! With `n` visits to a context, `c` of them followed by the outcome, and `d` different outcomes,
//!
//! ```text
//! P(outcome | context) = (c + w P(outcome | shorter context)) / (n + w),    w = a + b d
//! ```
//!
//! `a = 0, b = 1` is the method of Witten and Bell (1991). An *outcome* is a symbol or [`END`].

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::Symbol;

/// The outcome that ends a word. In a [`History`] it stands before the start. No alphabet is large
/// enough to have it.
pub(crate) const END: Symbol = Symbol(u32::MAX - 1);

/// In a [`History`], a symbol that is too old to matter.
pub(crate) const ANY: Symbol = Symbol(u32::MAX - 2);

/// The last three symbols, the oldest first.
pub(crate) type History = [Symbol; 3];

/// The `a` and `b` of the formula.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Smoothing {
    pub(crate) constant: f64,
    pub(crate) per_outcome: f64,
}

/// The `c`, `n` and `d` of the formula.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub(crate) count: f64,
    pub(crate) total: f64,
    pub(crate) distinct: f64,
}

impl Smoothing {
    pub(crate) const WITTEN_BELL: Self = Self { constant: 0.0, per_outcome: 1.0 };

    /// The formula. A context without any outcome passes on the `shorter` one's probability.
    #[inline]
    pub(crate) fn probability(self, counts: Counts, shorter: f64) -> f64 {
        let weight = self.constant + self.per_outcome * counts.distinct;
        if weight > 0.0 {
            (counts.count + weight * shorter) / (counts.total + weight)
        } else {
            shorter
        }
    }
}

/// A context is any key, such as a [`suffix`] of a history or a hash from [`steps`].
#[derive(Clone, Debug)]
pub(crate) struct Ngrams<K = History> {
    smoothing: Smoothing,
    contexts: FxHashMap<K, Context>,
    /// By the number of a context, and an outcome that is not its first.
    counts: FxHashMap<(u32, Symbol), u32>,
    /// Those outcomes as linked lists: each with the position of the one before it in its context.
    others: Vec<(Symbol, u32)>,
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
    /// The position of its latest outcome in [`Ngrams::others`]. It is past the end if it has none.
    latest: u32,
}

impl Context {
    #[inline]
    fn with(&self, count: u32) -> Counts {
        Counts { count: count.into(), total: self.visits.into(), distinct: self.distinct.into() }
    }
}

impl<K: Copy + Eq + Hash> Ngrams<K> {
    pub(crate) fn new(smoothing: Smoothing) -> Self {
        let (contexts, counts, others) = Default::default();
        Self { smoothing, contexts, counts, others }
    }

    pub(crate) fn add(&mut self, context: K, outcome: Symbol, times: u32) {
        if times > 0 {
            self.count(context, outcome, times);
        }
    }

    /// Adds `outcome` to all `contexts`. Gives the [`probability`](Self::probability) that it had,
    /// and that of the end.
    #[inline]
    pub(crate) fn learn(&mut self, contexts: &[K], outcome: Symbol, base: f64) -> [f64; 2] {
        contexts.iter().fold([base; 2], |[chance, end], &context| {
            let (before, count) = self.count(context, outcome, 1);
            let smoothed = |count, shorter| self.smoothing.probability(before.with(count), shorter);
            [smoothed(count, chance), smoothed(before.ends, end)]
        })
    }

    /// The counts of `outcome` in `context`, unless that context has never occurred.
    #[inline]
    pub(crate) fn counts(&self, context: &K, outcome: Symbol) -> Option<Counts> {
        self.contexts.get(context).map(|context| context.with(self.count_in(context, outcome)))
    }

    /// The probability of `outcome` after `contexts`, which run from the shortest up. `base` is its
    /// probability without any context.
    #[inline]
    pub(crate) fn probability(&self, contexts: &[K], outcome: Symbol, base: f64) -> f64 {
        let known = contexts.iter().map_while(|context| self.counts(context, outcome));
        known.fold(base, |shorter, counts| self.smoothing.probability(counts, shorter))
    }

    /// [`probability`](Self::probability) for all outcomes at once. It replaces their `bases`,
    /// among which `place` gives the position of an outcome.
    pub(crate) fn refine(
        &self,
        contexts: &[K],
        bases: &mut [f64],
        place: impl Fn(Symbol) -> usize,
    ) {
        for context in contexts.iter().map_while(|context| self.contexts.get(context)) {
            let spread = self.smoothing.probability(context.with(0), 1.0);
            bases.iter_mut().for_each(|base| *base *= spread);
            for (outcome, count) in self.outcomes(context) {
                bases[place(outcome)] += self.smoothing.probability(context.with(count), 0.0);
            }
        }
    }

    /// Every context with each of its outcomes and its count, in no set order.
    pub(crate) fn entries(&self) -> impl Iterator<Item = (K, Symbol, u32)> {
        self.contexts.iter().flat_map(|(&key, context)| {
            self.outcomes(context).map(move |(outcome, count)| (key, outcome, count))
        })
    }

    fn outcomes(&self, context: &Context) -> impl Iterator<Item = (Symbol, u32)> {
        let other = |position: u32| self.others.get(position as usize).copied();
        let others = std::iter::successors(other(context.latest), move |link| other(link.1));
        let all = others.map(|link| link.0).chain([context.first]);
        all.map(|outcome| (outcome, self.count_in(context, outcome)))
    }

    #[inline]
    fn count_in(&self, context: &Context, outcome: Symbol) -> u32 {
        match context.first == outcome {
            true => context.count_of_first,
            false => self.counts.get(&(context.number, outcome)).copied().unwrap_or(0),
        }
    }

    /// Gives the context and the count of `outcome` as they were.
    #[inline]
    fn count(&mut self, context: K, outcome: Symbol, times: u32) -> (Context, u32) {
        let number = self.contexts.len() as u32;
        let context = self.contexts.entry(context).or_insert(Context {
            number,
            visits: 0,
            distinct: 0,
            ends: 0,
            first: outcome,
            count_of_first: 0,
            latest: u32::MAX,
        });
        let before = *context;
        let count = match context.first == outcome {
            true => &mut context.count_of_first,
            false => self.counts.entry((context.number, outcome)).or_insert_with(|| {
                context.latest = self.others.len() as u32;
                self.others.push((outcome, before.latest));
                0
            }),
        };
        let earlier = std::mem::replace(count, count.saturating_add(times));
        context.visits = context.visits.saturating_add(times);
        context.distinct += u32::from(earlier == 0);
        context.ends = context.ends.saturating_add(if outcome == END { times } else { 0 });
        (before, earlier)
    }
}

/// Each of `symbols` and then the end, with the history before it.
pub(crate) fn histories(
    symbols: impl IntoIterator<Item = Symbol>,
) -> impl Iterator<Item = (History, Symbol)> {
    symbols.into_iter().chain([END]).scan([END; 3], |history, outcome| {
        Some((std::mem::replace(history, [history[1], history[2], outcome]), outcome))
    })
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
