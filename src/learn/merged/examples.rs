//! The traces that a search has to explain, and the hypotheses on how they arose.

use rand::seq::SliceRandom;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tuning;
use crate::merge::tree::PrefixTree;
use crate::{Label, Sample, Symbol, seed};

/// How the traces relate to the machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Hypothesis {
    /// The words were chosen without regard to the machine, which only labels them.
    LabelsOnly,
    /// The words are walks through the machine, but for those with this label, which it rejects.
    Walks(Option<Label>),
}

impl Hypothesis {
    /// The label of the traces that are not walks, if the others are.
    pub(super) fn rejected(self) -> Option<Label> {
        match self {
            Self::Walks(rejected) => rejected,
            Self::LabelsOnly => None,
        }
    }

    /// The first of two values for walks, and the second for labels alone.
    pub(super) fn choose<T>(self, [walks, labels_only]: [T; 2]) -> T {
        if self == Self::LabelsOnly { labels_only } else { walks }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Example<'a> {
    pub(super) word: &'a [Symbol],
    pub(super) label: Label,
    /// How much its label counts.
    pub(super) votes: u32,
}

/// The traces of a fully labelled sample in random order, so that any first few are a fair part.
/// The order is the same for every seed, so that the evidence of two searches can be compared.
///
/// A repeat is no new evidence of which paths exist, so each trace stands once. It does vouch for
/// the label, as far as it is repeated more than traces usually are.
pub(super) fn of(sample: &Sample) -> Vec<Example<'_>> {
    let mut examples: Vec<Example<'_>> = Vec::new();
    let mut places = FxHashMap::default();
    for trace in sample.iter() {
        let (word, label, next) = (trace.symbols, trace.label.unwrap_or_default(), examples.len());
        match examples.get_mut(*places.entry((word, label)).or_insert(next)) {
            Some(earlier) => earlier.votes += 1,
            None => examples.push(Example { word, label, votes: 1 }),
        }
    }
    let mut repeats: Vec<u32> = examples.iter().map(|example| example.votes).collect();
    repeats.sort_unstable();
    let median = repeats.get(repeats.len() / 2).copied().unwrap_or(1);
    for example in &mut examples {
        example.votes = (example.votes / median).clamp(1, tuning::MAX_VOTES);
    }
    shuffled(examples)
}

/// As [`of`], for a sample with one label. There every repeat is another walk, unless a weight made it.
pub(super) fn of_walks(sample: &Sample) -> Vec<Example<'_>> {
    let traces = (0..sample.len()).filter(|&index| !sample.is_weight_copy(index));
    let words = traces.map(|index| sample.trace(index).symbols);
    let words = words.map(|word| &word[..word.len().min(tuning::LONGEST_WALK)]);
    shuffled(words.map(|word| Example { word, label: Label::default(), votes: 1 }).collect())
}

fn shuffled(mut examples: Vec<Example<'_>>) -> Vec<Example<'_>> {
    examples.shuffle(&mut seed::stream(1, b"examples", [0, 0]));
    examples
}

pub(super) fn votes_by_label(sample: &Sample, examples: &[Example<'_>]) -> Vec<u32> {
    let mut votes = vec![0; sample.labels().len()];
    examples.iter().for_each(|example| votes[example.label.index()] += example.votes);
    votes
}

/// For each word of `examples`, the one with the most votes. They keep their order.
pub(super) fn by_majority<'a>(examples: &[Example<'a>]) -> Vec<Example<'a>> {
    let mut winners = FxHashMap::<_, &Example<'_>>::default();
    for example in examples {
        let winner = winners.entry(example.word).or_insert(example);
        if example.votes > winner.votes {
            *winner = example;
        }
    }
    examples.iter().filter(|it| winners[it.word].label == it.label).copied().collect()
}

/// About how many pairs of labels the first merges compare: those of words that are equal but for
/// the first symbol of one or both. Without such pairs, labels alone say nothing of a merge.
pub(super) fn overlap(examples: &[Example<'_>]) -> usize {
    let words = FxHashSet::from_iter(examples.iter().map(|example| example.word));
    let tails = words.iter().filter_map(|word| word.get(1..));
    let different = FxHashSet::from_iter(words.iter().copied().chain(tails.clone()));
    words.len() + tails.count() - different.len()
}

/// The symbols and ends of `examples`.
pub(super) fn size(examples: &[Example<'_>]) -> usize {
    examples.iter().map(|example| example.word.len() + 1).sum()
}

/// The first examples, up to about `size` symbols and ends.
pub(super) fn first<'e, 'a>(examples: &'e [Example<'a>], size: usize) -> &'e [Example<'a>] {
    let mut total = 0;
    let fitting = examples.iter().take_while(|example| {
        total += example.word.len() + 1;
        total - example.word.len() <= size
    });
    &examples[..fitting.count()]
}

/// The first examples whose prefix tree has at most about `nodes` nodes.
pub(super) fn within_nodes<'e, 'a>(
    sample: &Sample,
    examples: &'e [Example<'a>],
    nodes: usize,
) -> &'e [Example<'a>] {
    let mut count = first(examples, nodes).len();
    if count < examples.len() {
        let mut tree = PrefixTree::of(sample, std::iter::empty());
        let mut fits = |example: &&Example<'_>| {
            tree.add(example.word, example.label);
            tree.len() <= nodes
        };
        count = count.max(examples.iter().take_while(&mut fits).count());
    }
    &examples[..count]
}

/// The first examples of each label, so that a rare label is not lost in a small part.
pub(super) fn for_screening<'a>(examples: &[Example<'a>], labels: usize) -> Vec<Example<'a>> {
    let each = tuning::SCREENING_SYMBOLS / labels.min(tuning::REJECTED_CANDIDATES);
    let mut room = vec![each as isize; labels];
    let fits = |example: &&Example<'_>| {
        let room = &mut room[example.label.index()];
        std::mem::replace(room, *room - example.word.len() as isize - 1) > 0
    };
    let part: Vec<_> = examples.iter().filter(fits).copied().collect();
    first(&part, tuning::MAX_SCREENING_SYMBOLS).to_vec()
}

/// The examples that are no proper prefix of another, in their order.
pub(super) fn without_prefixes<'a>(examples: &[Example<'a>]) -> Vec<Example<'a>> {
    let mut words: Vec<_> = examples.iter().map(|example| example.word).collect();
    words.sort_unstable();
    let is_prefix = |word: &[Symbol]| {
        let next = words.partition_point(|&other| other <= word);
        words.get(next).is_some_and(|next| next.starts_with(word))
    };
    examples.iter().filter(|example| !is_prefix(example.word)).copied().collect()
}
