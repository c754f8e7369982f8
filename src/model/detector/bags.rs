//! How usual a trace's symbols are, whatever their order.
//!
//! Logs interleave concurrent work, so a normal trace often has familiar events in a new order,
//! where a faulty one lacks an event or has one too many. An automaton is as surprised by both.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::math::split_mix;
use crate::{Sample, Symbol};

/// Only the commonest bags are kept, so that a model does not grow with its training data.
const KEPT: usize = 10_000;

/// A symbol is expected in every trace if this share of the training traces have it.
const NEARLY_ALL: f64 = 0.95;

/// A bag or a symbol is rare if at most this share of the training traces have it.
const RARE: f64 = 0.005;

/// A bag explains why another is rare if it is `FAR_COMMONER` times as common, and differs by at
/// most `NEAR` copies of one symbol.
const FAR_COMMONER: u32 = 10;
const NEAR: u32 = 3;

/// The hash of a bag (multiset) of symbols. Model files hold these, so it must never change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Bag(u32);

impl Bag {
    pub(super) fn of(word: &[Symbol]) -> Self {
        word.iter().fold(Self::default(), |bag, &symbol| bag.with(symbol, 1))
    }

    /// The bag with `copies` of `symbol` added. The number wraps around, so it can take some away.
    fn with(self, symbol: Symbol, copies: u32) -> Self {
        Self(self.0.wrapping_add((split_mix(0, symbol.0) as u32).wrapping_mul(copies)))
    }
}

/// What scoring keeps of a trace's symbols.
#[derive(Clone, Debug, Default)]
pub(super) struct Contents {
    bag: Bag,
    rare: BTreeSet<Symbol>,
    novelty: Novelty,
}

/// The places at which a trace turns to events that no training trace has. A log repeats itself, so a
/// burst of such events is one piece of news, and so are several bursts after the same symbol.
#[derive(Clone, Debug, Default)]
struct Novelty {
    /// The latest known symbol, if there was one.
    latest: Option<Symbol>,
    places: BTreeSet<Option<Symbol>>,
}

impl Novelty {
    fn add(&mut self, symbol: Symbol, is_known: bool) {
        if is_known {
            self.latest = Some(symbol);
        } else {
            self.places.insert(self.latest);
        }
    }
}

/// How odd the symbols of a trace are.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Oddity {
    /// The surprise of its bag, in nats.
    pub(crate) bag: f64,
    /// The sum over its different symbols of `ln(RARE / share of the traces that have it)`, where
    /// that is above 0. All unknown symbols count as one.
    pub(super) rarity: f64,
    /// The number of places at which it turns to unknown events: see [`Novelty`].
    pub(super) unknown: usize,
}

/// The bags that the training traces have.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Bags {
    pub(crate) traces: u32,
    /// A [`Bag`] and its number of traces, sorted.
    pub(crate) counts: Vec<[u32; 2]>,
    /// For each symbol, the traces that have it. A symbol past the end has none.
    pub(crate) having: Vec<u32>,
}

impl Bags {
    pub(crate) fn of(sample: &Sample) -> Self {
        let mut counts: FxHashMap<u32, u32> = FxHashMap::default();
        // For each symbol, the traces that have it and the last of those.
        let mut having = vec![(0u32, usize::MAX); sample.alphabet().len()];
        for (index, trace) in sample.iter().enumerate() {
            *counts.entry(Bag::of(trace.symbols).0).or_default() += 1;
            for symbol in trace.symbols {
                if let Some((traces, last)) = having.get_mut(symbol.index()) {
                    *traces += u32::from(std::mem::replace(last, index) != index);
                }
            }
        }
        let mut counts: Vec<[u32; 2]> = counts.into_iter().map(Into::into).collect();
        counts.sort_unstable_by_key(|&[hash, count]| (std::cmp::Reverse(count), hash));
        counts.truncate(KEPT);
        counts.sort_unstable();
        let having = having.into_iter().map(|(traces, _)| traces).collect();
        Self { traces: sample.len() as u32, counts, having }
    }

    pub(super) fn add(&self, contents: &mut Contents, symbol: Symbol) {
        contents.bag = contents.bag.with(symbol, 1);
        contents.novelty.add(symbol, self.having(symbol) > 0);
        if self.is_rare(self.having(symbol)) {
            contents.rare.insert(symbol);
        }
    }

    /// That of `contents`, with `own` of the training traces left out.
    pub(super) fn oddity(&self, contents: &Contents, own: u32) -> Oddity {
        let rarity = self
            .rarity(contents.rare.iter().map(|&symbol| self.having(symbol).saturating_sub(own)));
        Oddity {
            bag: self.surprise(contents.bag, own),
            rarity,
            unknown: contents.novelty.places.len(),
        }
    }

    /// The oddity of each of `words` among the other training traces.
    pub(crate) fn held_out(&self, words: &[&[Symbol]]) -> Vec<Oddity> {
        let (mut bags, mut having) =
            (FxHashMap::<_, u32>::default(), FxHashMap::<_, u32>::default());
        let mut count = |word: &&[Symbol]| {
            let (bag, mut symbols) = (Bag::of(word), word.to_vec());
            symbols.sort_unstable();
            symbols.dedup();
            *bags.entry(bag).or_default() += 1;
            symbols.iter().for_each(|&symbol| *having.entry(symbol).or_default() += 1);
            (bag, symbols)
        };
        let contents: Vec<_> = words.iter().map(&mut count).collect();
        let others = |symbol: &Symbol| self.having(*symbol).saturating_sub(having[symbol]);
        let oddity = |((bag, symbols), word): (&(Bag, Vec<Symbol>), &&[Symbol])| {
            let mut novelty = Novelty::default();
            word.iter().for_each(|symbol| novelty.add(*symbol, others(symbol) > 0));
            Oddity {
                bag: self.surprise(*bag, bags[bag]),
                rarity: self.rarity(symbols.iter().map(others)),
                unknown: novelty.places.len(),
            }
        };
        contents.iter().zip(words).map(oddity).collect()
    }

    /// The rarest known symbol of `word`, if it is rare, with the number of traces that have it.
    pub(super) fn rarest(&self, word: &[Symbol]) -> Option<(u32, Symbol)> {
        let known = word.iter().map(|&symbol| (self.having(symbol), symbol));
        known.filter(|&(traces, _)| traces > 0 && self.is_rare(traces)).min()
    }

    /// The surprise of `bag` in nats, with `own` of its count left out.
    fn surprise(&self, bag: Bag, own: u32) -> f64 {
        let count = self.count(bag).saturating_sub(own);
        libm::log((f64::from(self.traces) + 1.0) / (f64::from(count) + 1.0))
    }

    /// Whether no training trace has `bag` but for `own` of them, though nearly all share theirs with
    /// another.
    pub(super) fn is_new_where_few_are(&self, bag: Bag, own: u32) -> bool {
        let shared =
            self.counts.iter().filter(|entry| entry[1] > 1).map(|entry| f64::from(entry[1]));
        self.count(bag) <= own && shared.sum::<f64>() > NEARLY_ALL * f64::from(self.traces)
    }

    pub(super) fn nearly_always_present(&self) -> impl Iterator<Item = Symbol> {
        let is_present = |&symbol: &Symbol| {
            f64::from(self.having(symbol)) >= (NEARLY_ALL * f64::from(self.traces)).max(1.0)
        };
        (0..self.having.len()).map(Symbol::new).filter(is_present)
    }

    /// The symbol, and the number of its copies, that would make a rare `bag` far commoner. `times`
    /// has the copies of each symbol in it.
    pub(super) fn commoner_neighbour(&self, bag: Bag, times: &[u32]) -> Option<(Symbol, u32)> {
        let count = self.count(bag);
        if f64::from(count) > RARE * f64::from(self.traces) {
            return None;
        }
        let neighbours = (0..).map(Symbol).zip(times).flat_map(|(symbol, &times)| {
            (times.saturating_sub(NEAR)..=times + NEAR).map(move |copies| {
                (self.count(bag.with(symbol, copies.wrapping_sub(times))), symbol, copies)
            })
        });
        let (most, symbol, copies) = neighbours.max()?;
        (most / FAR_COMMONER > count).then_some((symbol, copies))
    }

    /// The [`Oddity::rarity`] of different symbols, given the traces that have each.
    fn rarity(&self, having: impl Iterator<Item = u32> + Clone) -> f64 {
        let unknown = having.clone().find(|&traces| traces == 0);
        let rare = having.filter(|&traces| traces > 0).chain(unknown).filter(|&n| self.is_rare(n));
        rare.map(|traces| libm::log(RARE / self.share(traces))).sum()
    }

    fn is_rare(&self, traces: u32) -> bool {
        self.share(traces) < RARE
    }

    fn share(&self, traces: u32) -> f64 {
        (f64::from(traces) + 1.0) / (f64::from(self.traces) + 1.0)
    }

    pub(super) fn having(&self, symbol: Symbol) -> u32 {
        self.having.get(symbol.index()).copied().unwrap_or(0)
    }

    fn count(&self, bag: Bag) -> u32 {
        let found = self.counts.binary_search_by_key(&bag.0, |&[hash, _]| hash);
        found.map_or(0, |place| self.counts[place][1])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unknown_events_count_once_for_each_symbol_that_they_follow() {
        let known = Bags { traces: 9, counts: Vec::new(), having: vec![9, 9, 0, 0] };
        for (word, places) in
            [(&[0, 1][..], 0), (&[0, 2, 3, 2], 1), (&[0, 2, 1, 0, 3], 1), (&[2, 0, 2, 1, 3], 3)]
        {
            let (word, mut contents) =
                (Vec::from_iter(word.iter().map(|&it| Symbol(it))), Contents::default());
            word.iter().for_each(|&symbol| known.add(&mut contents, symbol));
            assert_eq!(known.oddity(&contents, 0).unknown, places);
            // The same trace as the only training trace that has those events.
            let trained = Bags { having: vec![9, 9, 1, 1], ..known.clone() };
            assert_eq!(trained.held_out(&[&word])[0].unknown, places);
        }
    }
}
