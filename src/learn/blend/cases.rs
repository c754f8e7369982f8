//! The traces on which kinds of automata are compared, dealt into folds.

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use crate::metrics::Folds;
use crate::model::classifier::blend::Balance;
use crate::{Label, Sample, Symbol, seed};

/// Each kind is learned this many times more, each time without one fold.
const FOLDS: usize = 5;

/// The most symbols and ends in all cases. It bounds the time of the weighted automata and of the
/// blend, which gain little from more.
const MOST_SYMBOLS: usize = 1_000_000;

/// A distinct trace under one label.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Case<'a> {
    pub(crate) word: &'a [Symbol],
    pub(crate) label: Label,
    pub(crate) fold: usize,
    pub(crate) copies: u32,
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
    /// See [`Sample::is_nested`].
    pub(crate) is_nested: bool,
}

impl<'a> Cases<'a> {
    /// Every trace of `sample` must have a label.
    pub(crate) fn new(sample: &'a Sample, seed: u64) -> Self {
        let is_nested = sample.is_nested();
        Self::in_folds(sample, Folds::of_runs(sample, is_nested, FOLDS, seed), is_nested, seed)
    }

    pub(crate) fn in_folds(sample: &'a Sample, folds: Folds, is_nested: bool, seed: u64) -> Self {
        let mut words = distinct(sample, &folds);
        words.shuffle(&mut seed::stream(seed, b"cases   ", [0, 0]));
        let labels = sample.labels().len();
        let by_label = |cases: &mut dyn Iterator<Item = &Case<'_>>, of: fn(&Case<'_>) -> f64| {
            let mut sums = vec![0.0; labels];
            cases.for_each(|case| sums[case.label.index()] += of(case));
            sums
        };
        let mut shares = by_label(&mut words.iter().flatten(), |case| case.weight);
        shares.iter_mut().for_each(|share| *share /= words.len() as f64);

        let size = |case: &Case<'_>| case.word.len() as f64 + 1.0;
        let mut room = vec![quota(by_label(&mut words.iter().flatten(), size)); labels];
        words.retain(|cases| {
            let fits = cases.iter().any(|case| room[case.label.index()] > 0.0);
            cases.iter().for_each(|case| room[case.label.index()] -= size(case));
            fits
        });
        let cases: Vec<_> = words.into_iter().flatten().collect();
        let counts = by_label(&mut cases.iter(), |case| case.weight);
        // A label at every step is an output to predict, not a class of traces to detect.
        let balance =
            if is_nested { Balance::even(labels) } else { Balance::new(&shares, &counts) };
        Self { sample, folds, cases, counts, shares, balance, is_nested }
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
fn distinct<'a>(sample: &'a Sample, folds: &Folds) -> Vec<Vec<Case<'a>>> {
    let (mut words, mut places) = (Vec::<Vec<Case<'a>>>::new(), FxHashMap::default());
    for (trace, fold) in sample.iter().zip(folds.of_cases()) {
        let (word, label) = (trace.symbols, trace.label.unwrap_or_default());
        let place = *places.entry(word).or_insert(words.len());
        words.resize_with(words.len().max(place + 1), || Vec::with_capacity(1));
        match words[place].iter_mut().find(|case| case.label == label) {
            Some(case) => case.copies += 1,
            None => {
                let fold = fold.unwrap_or_default();
                words[place].push(Case { word, label, fold, copies: 1, weight: 0.0 });
            }
        }
    }
    for cases in &mut words {
        let copies: f64 = cases.iter().map(|case| f64::from(case.copies)).sum();
        cases.iter_mut().for_each(|case| case.weight = f64::from(case.copies) / copies);
    }
    words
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
