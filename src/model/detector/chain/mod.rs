//! A Markov chain of variable order, with Kneser-Ney smoothing.
//!
//! A search keeps a state only if its gain exceeds the cost of describing it, so the members miss
//! weak effects of the latest symbols. The chain has a tree of *contexts*, each of which looks one
//! symbol further back than its parent. Each [smooths](super::smoothing) its counts towards the
//! probabilities of its parent, and the root towards equal ones. [`grow`] chooses the contexts.
//!
//! Outcomes are numbered as in a [`Corpus`](super::corpus::Corpus), where the end also stands before
//! the start.

mod grow;

use rustc_hash::FxHashMap;

pub(super) use self::grow::grow;
use super::smoothing::PitmanYor;
use crate::model::ngrams::Counts;

/// The most symbols of a context. Longer ones gain next to nothing beside the automata.
pub(crate) const MOST_ORDER: usize = 12;

/// The last outcomes, the latest first.
pub(super) type History = [u32; MOST_ORDER];

/// What the contexts of one length have in common.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Level {
    pub(crate) smoothing: PitmanYor,
    /// The chain's share of the model's probabilities, where the longest known context is one of these.
    pub(crate) share: f64,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Chain {
    /// By the length of the context.
    pub(crate) levels: Vec<Level>,
    /// The root, and then each context after its parent.
    contexts: Vec<Context>,
    /// The outcomes of each context with their counts, sorted.
    counts: Vec<[u32; 2]>,
    /// By a context and the symbol before it, the longer context.
    longer: FxHashMap<[u32; 2], u32>,
    /// The number of possible outcomes.
    outcomes: usize,
}

#[derive(Clone, Debug)]
struct Context {
    /// Its key in [`Chain::longer`].
    key: [u32; 2],
    counts: std::ops::Range<u32>,
    total: f64,
}

impl Chain {
    /// A chain over this number of `outcomes`, which has no contexts yet.
    pub(crate) fn new(levels: Vec<Level>, outcomes: usize) -> Self {
        Self { levels, outcomes, ..Self::default() }
    }

    /// Adds a context, and gives its number. Its `key` is its parent and its oldest symbol, and does not
    /// matter for the first, which is the root.
    pub(crate) fn push(&mut self, key: [u32; 2], counts: &[[u32; 2]]) -> u32 {
        let (number, first) = (self.contexts.len() as u32, self.counts.len() as u32);
        self.counts.extend(counts);
        let total = counts.iter().map(|&[_, count]| f64::from(count)).sum();
        self.contexts.push(Context { key, counts: first..self.counts.len() as u32, total });
        self.longer.extend((number > 0).then_some((key, number)));
        number
    }

    /// What was [pushed](Self::push), in order.
    pub(crate) fn contexts(&self) -> impl Iterator<Item = ([u32; 2], &[[u32; 2]])> {
        self.contexts.iter().map(|context| (context.key, self.counts_of(context)))
    }

    fn counts_of(&self, context: &Context) -> &[[u32; 2]] {
        &self.counts[context.counts.start as usize..context.counts.end as usize]
    }

    /// The known contexts of `history`, the shortest first.
    #[inline]
    fn matches(&self, history: &History) -> impl Iterator<Item = (&Level, &Context)> {
        let longer = history.iter().scan(0, |context, &symbol| {
            *context = *self.longer.get(&[*context, symbol])?;
            Some(*context)
        });
        let contexts = [0].into_iter().chain(longer);
        self.levels.iter().zip(contexts.map_while(|number| self.contexts.get(number as usize)))
    }

    /// The probability of `outcome` after `history`, and the chain's share there.
    pub(super) fn probability(&self, history: &History, outcome: u32) -> [f64; 2] {
        let start = [1.0 / self.outcomes as f64, 0.0];
        self.matches(history).fold(start, |[shorter, _], (level, context)| {
            let counts = self.counts_of(context);
            let found = counts.binary_search_by_key(&outcome, |entry| entry[0]);
            let count = found.map_or(0.0, |place| counts[place][1].into());
            [level.smoothing.probability(context.with(count), shorter), level.share]
        })
    }

    /// Mixes the probability of each outcome after `history` into `all`, by the chain's share.
    pub(super) fn mix_into(&self, history: &History, all: &mut [f64]) {
        let matches = Vec::from_iter(self.matches(history));
        let mut left = matches.last().map_or(0.0, |(level, _)| level.share);
        all.iter_mut().for_each(|probability| *probability *= 1.0 - left);
        for (Level { smoothing, .. }, context) in matches.into_iter().rev() {
            for &[outcome, count] in self.counts_of(context) {
                all[outcome as usize] +=
                    left * smoothing.probability(context.with(count.into()), 0.0);
            }
            left *= smoothing.probability(context.with(0.0), 1.0);
        }
        all.iter_mut().for_each(|probability| *probability += left / self.outcomes as f64);
    }
}

impl Context {
    #[inline]
    fn with(&self, count: f64) -> Counts {
        Counts { count, total: self.total, distinct: self.counts.len() as f64 }
    }
}
