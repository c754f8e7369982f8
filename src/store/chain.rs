//! The key `chain` of a detector, which holds its Markov chain.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::detector::chain::{Chain, Level, MOST_ORDER};
use crate::model::detector::smoothing::PitmanYor;

#[derive(Serialize, Deserialize)]
pub(super) struct ChainFile {
    /// By the length of a context: the concentration, the discount, the concentration that is added for
    /// each outcome, and the chain's share.
    levels: Vec<[f64; 4]>,
    /// For each context in turn: its parent, its oldest symbol, the number of its outcomes, and each
    /// of those with its count.
    contexts: Vec<u32>,
}

/// The chain of release 0.2.0, on the last three symbols and with Witten-Bell smoothing.
#[derive(Deserialize)]
pub(super) struct TrigramsFile {
    weight: f64,
    /// The last three symbols, the next and a count.
    grams: Vec<[u32; 5]>,
}

impl ChainFile {
    pub(super) fn of(chain: &Chain) -> Self {
        let level = |&Level { smoothing, share }: &Level| {
            [smoothing.concentration, smoothing.discount, smoothing.per_outcome, share]
        };
        Self::new(chain.levels.iter().map(level).collect(), chain.contexts())
    }

    fn new<'a>(
        levels: Vec<[f64; 4]>,
        all: impl Iterator<Item = ([u32; 2], &'a [[u32; 2]])>,
    ) -> Self {
        let mut contexts = Vec::new();
        for ([parent, symbol], counts) in all {
            contexts.extend([parent, symbol, counts.len() as u32]);
            contexts.extend(counts.as_flattened());
        }
        Self { levels, contexts }
    }

    /// The chain over an alphabet whose `end` has this number, unless a number is out of range.
    pub(super) fn load(self, end: u32) -> Option<Chain> {
        let level = |&[concentration, discount, per_outcome, share]: &[f64; 4]| {
            let is_sound = [concentration, per_outcome].iter().all(|it| (0.0..1e9).contains(it))
                && concentration + per_outcome > 1e-9
                && [discount, share].iter().all(|it| (0.0..1.0).contains(it));
            let smoothing = PitmanYor { concentration, discount, per_outcome };
            is_sound.then_some(Level { smoothing, share })
        };
        let levels: Vec<_> = self.levels.iter().map(level).collect::<Option<_>>()?;
        (levels.len() <= MOST_ORDER + 1).then_some(())?;
        let (mut chain, mut rest) = (Chain::new(levels, end as usize + 2), &self.contexts[..]);
        while let Some((&[parent, symbol, outcomes], after)) = rest.split_first_chunk() {
            let counts = after.as_chunks().0.get(..outcomes as usize)?;
            let is_sound = counts.is_sorted_by(|a, b| a[0] < b[0])
                && counts.last()?[0] <= end
                && counts.iter().all(|&[_, count]| count > 0);
            is_sound.then(|| chain.push([parent, symbol], counts))?;
            rest = &after[2 * counts.len()..];
        }
        rest.is_empty().then_some(chain)
    }
}

impl TrigramsFile {
    /// The chain that gives the same probabilities. It backed off to the detector's `bigrams`, and
    /// from those by Laplace's rule to the `overall` counts.
    pub(super) fn converted(self, overall: &[f64], bigrams: &[[u32; 3]]) -> ChainFile {
        // By the length of a context and its symbols, the latest first.
        let mut counts = BTreeMap::<(usize, Vec<u32>), BTreeMap<u32, u32>>::new();
        let mut add = |context: &[u32], next: u32, count: u32| {
            if count > 0 {
                let all = counts.entry((context.len(), context.to_vec())).or_default();
                let sum = all.entry(next).or_default();
                *sum = sum.saturating_add(count);
            }
        };
        (0..).zip(overall).for_each(|(next, &count)| add(&[], next, count as u32));
        bigrams.iter().for_each(|&[last, next, count]| add(&[last], next, count));
        for [a, b, c, next, count] in self.grams {
            add(&[c, b], next, count);
            add(&[c, b, a], next, count);
        }
        let numbers = BTreeMap::from_iter(counts.keys().map(|(_, context)| &context[..]).zip(0..));
        let contexts = counts.iter().map(|((_, context), counts)| {
            let key = context.split_last().map_or([0, 0], |(&oldest, parent)| {
                [numbers.get(parent).copied().unwrap_or(u32::MAX), oldest]
            });
            (key, Vec::from_iter(counts.iter().map(|(&next, &count)| [next, count])))
        });
        let (contexts, witten_bell) = (Vec::from_iter(contexts), [0.0, 0.0, 1.0, self.weight]);
        let laplace = [overall.len() as f64, 0.0, 0.0, self.weight];
        let levels = vec![laplace, witten_bell, witten_bell, witten_bell];
        ChainFile::new(levels, contexts.iter().map(|(key, counts)| (*key, &counts[..])))
    }
}
