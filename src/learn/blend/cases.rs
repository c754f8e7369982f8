//! The traces on which kinds of automata are compared, dealt into folds.

use rand::seq::SliceRandom;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::metrics::Folds;
use crate::model::balance::Balance;
use crate::sample::Recurring;
use crate::{Label, Sample, Symbol, seed};

/// Each kind is learned this many times more, each time without one fold.
pub(crate) const FOLDS: usize = 5;

/// The most symbols and ends in all cases. It bounds the time of the weighted automata and of the
/// blend, which gain little from more.
const MOST_SYMBOLS: usize = 1_000_000;

/// A case has a score for each label, and counts as at least a symbol for this many of those.
const LABELS_PER_SYMBOL: f64 = 12.0;

/// A label can be checked if it has this many independent traces. With fewer, a held-out trace of it
/// would have to be predicted from a single other.
pub(super) const FEWEST_TO_CHECK: u32 = 3;

/// A distinct trace under one label, in one fold.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Case<'a> {
    pub(crate) word: &'a [Symbol],
    pub(crate) label: Label,
    pub(crate) fold: usize,
    /// The number of the group of its first copy.
    pub(super) group: u32,
    pub(crate) copies: u32,
    /// Those of its copies that occurred independently of each other.
    pub(super) draws: u32,
    /// Its part of the copies of its word, so that each word counts once.
    pub(crate) weight: f64,
}

/// The cases of a sample: all of them, or a part of a large one that keeps the rare labels.
pub(crate) struct Cases<'a> {
    pub(crate) sample: &'a Sample,
    /// The fold of every trace of the sample, whether or not it is a case.
    pub(crate) folds: Folds,
    /// In random order, with the cases of one word next to each other.
    pub(crate) cases: Vec<Case<'a>>,
    /// For each label, the weight of its cases.
    pub(crate) counts: Vec<f64>,
    /// For each label, its share of all distinct traces of the sample.
    pub(crate) shares: Vec<f64>,
    pub(super) balance: Balance,
    /// For each label, whether it has enough traces to be checked.
    pub(super) checked: Vec<bool>,
    /// The labels that accuracies are averaged over: those, or all if they are fewer than two.
    pub(super) scored: Vec<bool>,
    /// The share of the cases that have another word in their group.
    pub(crate) related: f64,
    /// See [`Sample::is_nested`].
    pub(crate) is_nested: bool,
}

impl<'a> Cases<'a> {
    /// Every trace of `sample` must have a label.
    pub(crate) fn new(sample: &'a Sample, seed: u64) -> Self {
        let groups = sample.groups(Recurring::Together);
        Self::in_folds(
            sample,
            &groups,
            Folds::of_labelled_groups(sample, &groups, FOLDS, seed),
            seed,
        )
    }

    pub(crate) fn in_folds(
        sample: &'a Sample,
        groups: &[Vec<usize>],
        folds: Folds,
        seed: u64,
    ) -> Self {
        let (mut words, is_nested) = (distinct(sample, groups, &folds), sample.is_nested());
        let related = count_relatives(&mut words, groups.len());
        words.shuffle(&mut seed::stream(seed, b"cases   ", [0, 0]));
        let labels = sample.labels().len();
        let by_label = |cases: &mut dyn Iterator<Item = &Case<'_>>,
                        of: &dyn Fn(&Case<'_>) -> f64| {
            let mut sums = vec![0.0; labels];
            cases.for_each(|case| sums[case.label.index()] += of(case));
            sums
        };
        let mut shares = by_label(&mut words.iter().flatten(), &|case| case.weight);
        shares.iter_mut().for_each(|share| *share /= words.len() as f64);

        let size =
            |case: &Case<'_>| (case.word.len() as f64 + 1.0).max(labels as f64 / LABELS_PER_SYMBOL);
        let mut room = vec![quota(by_label(&mut words.iter().flatten(), &size)); labels];
        words.retain(|cases| {
            let fits = cases.iter().any(|case| room[case.label.index()] > 0.0);
            cases.iter().for_each(|case| room[case.label.index()] -= size(case));
            fits
        });
        let cases: Vec<_> = words.into_iter().flatten().collect();
        let counts = by_label(&mut cases.iter(), &|case| case.weight);
        // A label at every step is an output to predict, not a class of traces to detect.
        let balance =
            if is_nested { Balance::even(labels) } else { Balance::new(&shares, &counts) };
        let checked = checked(&cases, labels);
        let are_enough = checked.iter().filter(|&&is_checked| is_checked).count() > 1;
        let scored = checked.iter().map(|&is_checked| is_checked || !are_enough).collect();
        Self { sample, folds, cases, counts, shares, balance, checked, scored, related, is_nested }
    }

    /// The balanced accuracy of a guess.
    pub(super) fn chance(&self) -> f64 {
        1.0 / self.scored.iter().filter(|&&is_scored| is_scored).count() as f64
    }

    pub(crate) fn labels(&self) -> usize {
        self.counts.len()
    }

    /// The cases of each word, with the position of the first.
    pub(crate) fn words(&self) -> impl Iterator<Item = (usize, &[Case<'a>])> {
        let words = self.cases.chunk_by(|a, b| a.word == b.word);
        words.scan(0, |next, cases| Some((std::mem::replace(next, *next + cases.len()), cases)))
    }

    /// An item for each case, in order, from the items of the cases of each fold.
    pub(crate) fn interleave<T>(&self, by_fold: Vec<Vec<T>>) -> Vec<T> {
        let mut items: Vec<_> = by_fold.into_iter().map(Vec::into_iter).collect();
        self.cases.iter().filter_map(|case| items[case.fold].next()).collect()
    }

    /// The cases of `fold`, in order.
    pub(crate) fn in_fold(&self, fold: usize) -> impl Iterator<Item = &Case<'a>> {
        self.cases.iter().filter(move |case| case.fold == fold)
    }
}

/// For each distinct word, its cases.
fn distinct<'a>(sample: &'a Sample, groups: &[Vec<usize>], folds: &Folds) -> Vec<Vec<Case<'a>>> {
    let mut group_of = vec![0; sample.len()];
    (0..)
        .zip(groups)
        .for_each(|(number, group)| group.iter().for_each(|&at| group_of[at] = number));
    let (mut words, mut places) = (Vec::<Vec<Case<'a>>>::new(), FxHashMap::default());
    let mut drawn = FxHashSet::default();
    for ((trace, fold), group) in sample.iter().zip(folds.of_cases()).zip(group_of) {
        let (word, label, fold) =
            (trace.symbols, trace.label.unwrap_or_default(), fold.unwrap_or_default());
        let place = *places.entry(word).or_insert(words.len());
        words.resize_with(words.len().max(place + 1), || Vec::with_capacity(1));
        let draws = u32::from(trace.group.is_none_or(|given| drawn.insert((place, label, given))));
        match words[place].iter_mut().find(|case| (case.label, case.fold) == (label, fold)) {
            Some(case) => (case.copies, case.draws) = (case.copies + 1, case.draws + draws),
            None => words[place].push(Case {
                word,
                label,
                fold,
                group,
                copies: 1,
                draws: 1,
                weight: 0.0,
            }),
        }
    }
    for cases in &mut words {
        let copies: f64 = cases.iter().map(|case| f64::from(case.copies)).sum();
        cases.iter_mut().for_each(|case| case.weight = f64::from(case.copies) / copies);
    }
    words
}

/// The share of the `words` that have another in their group, of which there are `groups`. Among
/// near copies some are equal by chance, so a word that is no commoner than its relatives are many
/// is left with one draw.
fn count_relatives(words: &mut [Vec<Case<'_>>], groups: usize) -> f64 {
    let mut sizes = vec![0; groups];
    words.iter().for_each(|cases| sizes[cases[0].group as usize] += 1);
    for case in words.iter_mut().flatten().filter(|case| case.draws <= sizes[case.group as usize]) {
        case.draws = 1;
    }
    f64::from(sizes.iter().filter(|&&size| size > 1).sum::<u32>()) / words.len() as f64
}

/// For each of the `labels`, whether its `cases` are enough to check it.
fn checked(cases: &[Case<'_>], labels: usize) -> Vec<bool> {
    let mut most = FxHashMap::<_, u32>::default();
    for case in cases {
        most.entry((case.label, case.group))
            .and_modify(|draws| *draws = case.draws.max(*draws))
            .or_insert(case.draws);
    }
    let mut independent = vec![0; labels];
    most.into_iter().for_each(|((label, _), draws)| independent[label.index()] += draws);
    independent.into_iter().map(|traces| traces >= FEWEST_TO_CHECK).collect()
}

/// The most symbols that one label may keep, if the labels have these `sizes`. What the small
/// ones do not need goes to the large ones.
fn quota(mut sizes: Vec<f64>) -> f64 {
    sizes.sort_by(f64::total_cmp);
    let mut left = MOST_SYMBOLS as f64;
    for (place, size) in sizes.iter().enumerate() {
        let even = left / (sizes.len() - place) as f64;
        if *size > even {
            return even;
        }
        left -= size;
    }
    f64::INFINITY
}
