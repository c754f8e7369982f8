//! What a blend can tell its user: the accuracy to expect, the strongest signs of each label, and the
//! labels that look wrong.

use rustc_hash::FxHashSet;

use super::candidate::Check;
use super::cases::Cases;
use super::estimate::Outcomes;
use super::repeats::with_copies;
use crate::learn::finding::places;
use crate::learn::{Finding, Kind};
use crate::metrics::{auc, mean};
use crate::model::balance::Balance;
use crate::model::classifier::blend::{Blend, HeldOutFigures};
use crate::model::classifier::signs::{Parts, Sign};
use crate::{Label, parallel};

/// A label looks wrong if its probability is below `UNLIKELY / labels`, after all labels are made
/// equally common. So no label looks wrong just for being rare. The first number applies where an
/// automaton won, and the second where weighted automata did, since odd traces are then expected.
const UNLIKELY: [f64; 2] = [0.3, 0.02];

/// Below this balanced accuracy, a surprising label is likelier the model's fault than the data's.
const TRUSTED: f64 = 0.85;

/// About how many symbols the strongest signs of the labels are taken from.
const SIGNS_FROM: usize = 30_000;

/// What cross-validation says of a blend.
pub(super) struct Account {
    /// [`Finding::Expected`], if two or more labels can be checked.
    pub(super) expected: Option<Finding>,
    /// Whether it clearly does better than guessing, if only on the traces that recur.
    pub(super) beats_chance: bool,
    pub(super) figures: HeldOutFigures,
}

impl Account {
    /// That of another trace from the same source, which may be a repeat. So each training trace is
    /// predicted from the other folds and from its own other copies.
    pub(super) fn new(
        cases: &Cases<'_>,
        check: &Check,
        balance: &Balance,
        concentration: f64,
    ) -> Self {
        let (as_new, mut as_repeat) = (&check.probabilities, Vec::new());
        for (first, same_word) in cases.words() {
            let others = |(case, as_new): (_, &Vec<f64>)| {
                with_copies(as_new, same_word, Some(case), concentration)
            };
            as_repeat.extend(same_word.iter().zip(&as_new[first..]).map(others));
        }
        let is_right = |probabilities: &[Vec<f64>], place: usize| {
            balance.choose(&probabilities[place]) == cases.cases[place].label
        };
        let unseen = Outcomes::of_cases(cases, |place| is_right(as_new, place));
        let repeated = Outcomes::of_draws(cases, |place| is_right(&as_repeat, place));
        // Leaving a copy out counts against its own label, which can only understate the gain.
        let (outcomes, probabilities) =
            match repeated.balanced_accuracy() < unseen.balanced_accuracy() {
                true => (&unseen, as_new),
                false => (&repeated, &as_repeat),
            };
        let (range, checked) = (outcomes.range(), cases.checked.iter().filter(|&&it| it).count());
        let expected = (checked > 1).then(|| Finding::Expected {
            balanced_accuracy: outcomes.balanced_accuracy(),
            range,
            unseen: unseen.balanced_accuracy(),
        });
        let against_the_rest = |label: usize| {
            let ranked = cases.cases.iter().zip(probabilities);
            auc(ranked
                .map(|(case, probabilities)| (probabilities[label], case.label.index() == label)))
        };
        let figures = HeldOutFigures {
            recall: outcomes.recall().into_iter().map(|[_, recall]| recall).collect(),
            auc: mean(parallel::map_range(cases.labels(), against_the_rest).into_iter().flatten()),
        };
        Self { expected, beats_chance: range[0] > cases.chance(), figures }
    }
}

/// [`Finding::Unchecked`], if a label has too few traces.
pub(super) fn unchecked(cases: &Cases<'_>) -> Option<Finding> {
    let names = cases.sample.labels().iter().zip(&cases.checked).filter(|label| !label.1);
    let labels = Vec::from_iter(names.map(|(name, _)| name.to_owned()));
    (!labels.is_empty()).then_some(Finding::Unchecked { labels })
}

/// For each label, the signs that gave its own traces most of their lead over the likeliest other
/// label. `fitted` has the probabilities that `blend` gives each case.
pub(super) fn signs(cases: &Cases<'_>, blend: &Blend, fitted: &[Vec<f64>]) -> Vec<Vec<String>> {
    let of_label = |label: Label| {
        let (mut parts, mut room) = (Parts::default(), SIGNS_FROM.div_ceil(cases.labels()));
        for (case, fitted) in cases.cases.iter().zip(fitted).filter(|(case, _)| case.label == label)
        {
            let mut others = fitted.clone();
            others[label.index()] = -1.0;
            blend.add_parts(case.word, [label, blend.balance.choose(&others)], &mut parts);
            let Some(left) = room.checked_sub(case.word.len() + 1) else { break };
            room = left;
        }
        let describe =
            |sign: &Sign| sign.describe(cases.sample.alphabet(), cases.sample.provenance.reversed);
        Sign::strongest(parts).iter().map(describe).collect()
    };
    let labels = (0..cases.labels()).map(Label::new).filter(|_| !blend.experts.is_empty());
    parallel::map(labels, of_label)
}

/// The traces whose labels are unlikely both when they are held out and by the `fitted` model,
/// and are not borne out by their copies.
pub(super) fn wrong_labels(
    cases: &Cases<'_>,
    check: &Check,
    fitted: &[Vec<f64>],
    concentration: f64,
    winner: Kind,
) -> Option<Finding> {
    if check.balanced_accuracy < TRUSTED {
        return None;
    }
    let unlikely = UNLIKELY[usize::from(winner == Kind::Weighted)] / cases.labels() as f64;
    let mut wrong = FxHashSet::default();
    for (first, same_word) in cases.words() {
        for (place, case) in (first..).zip(same_word) {
            let is_unlikely = |probabilities: &Vec<f64>| {
                let probabilities =
                    with_copies(probabilities, same_word, Some(case), concentration);
                let balanced = probabilities.iter().zip(&cases.shares).map(|(p, share)| p / share);
                let label = case.label.index();
                probabilities[label] / cases.shares[label] < unlikely * balanced.sum::<f64>()
            };
            if cases.checked[case.label.index()]
                && [&check.probabilities[place], &fitted[place]].into_iter().all(is_unlikely)
            {
                wrong.insert((case.word, Some(case.label)));
            }
        }
    }
    let traces = cases.sample.iter().filter(|trace| wrong.contains(&(trace.symbols, trace.label)));
    let mut traces = Vec::from_iter(traces);
    traces.sort_by_key(|trace| trace.origin.line);
    let (file, lines, ids) = places(cases.sample, traces);
    (!lines.is_empty()).then_some(Finding::WrongLabels { file, lines, ids })
}
