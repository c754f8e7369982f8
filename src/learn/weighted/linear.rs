//! Fits the weights of features: a linear support vector machine for each label against the rest.
//!
//! With `t = 1` for the cases of the label and `-1` for the others, the weights minimise
//!
//! ```text
//! |w|^2 / 2 + sum over the cases of cost x max(0, 1 - t score)^2
//! ```
//!
//! by coordinate descent on the dual (Hsieh et al., 2008). All labels have the same total cost.

use std::cmp::Reverse;

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use crate::learn::blend::{Cases, FOLDS, Scored};
use crate::model::classifier::blend::Expert;
use crate::model::classifier::linear::{Feature, Features, Linear, Listing, Vocabulary};
use crate::{Label, parallel, seed};

/// The mean cost of a case. More fits the training cases closer; from 0.1 to 1 predict about
/// equally well.
const COST: f64 = 0.3;

/// The value of the feature that every trace has. Its weights are the intercepts.
const CONSTANT: f32 = 0.3;

/// Passes over the cases. At this cost, later ones hardly change a prediction.
const PASSES: usize = 6;

/// The most weights. Beyond it the rarest features go, which bounds the size of a model's file.
const MOST_WEIGHTS: usize = 400_000;

/// Weights are stored to this many parts of 1, which makes the file less than half as large.
const RESOLUTION: f32 = 1e4;

/// The commonest features, whose means are kept for reasons. Rarer ones are not missed when absent.
const MEANS: usize = 256;

/// The rows of a case's features with their values.
type Vector = Vec<(u32, f32)>;

/// A number for the fit without each fold, and in the last place for the fit to all cases. All fits
/// of a label go through the cases together, which vector instructions do at the cost of one.
type Lanes = [f32; LANES];
const LANES: usize = (FOLDS + 1).next_power_of_two();

pub(super) fn fit(cases: &Cases<'_>, features: Features, seed: u64) -> Scored {
    let (vocabulary, vectors) = vectors(cases, features);
    let (labels, rows) = (cases.labels(), vocabulary.len() + 1);
    let of_label = |label: usize| {
        let weights = solve(cases, &vectors, rows, Label::new(label), seed);
        let held_out =
            vectors.iter().zip(&cases.cases).map(|(it, case)| scores(&weights, it)[case.fold]);
        [held_out.collect(), Vec::from_iter(weights.iter().map(|lanes| lanes[LANES - 1]))]
    };
    // With two labels, the weights of one are minus those of the other.
    let mut by_label = parallel::map(0..if labels == 2 { 1 } else { labels }, of_label);
    if labels == 2 {
        by_label.push(by_label[0].each_ref().map(|all| all.iter().map(|it| -it).collect()));
    }
    let [held_out, mut weights] = [0, 1].map(|part| {
        let row = |row: usize| by_label.iter().map(move |own| own[part][row]);
        Vec::from_iter((0..by_label[0][part].len()).flat_map(row))
    });
    let intercepts = weights.drain((rows - 1) * labels..).map(|weight| weight * CONSTANT).collect();
    let mut means = vec![0.0; MEANS.min(vocabulary.len())];
    for &(row, value) in vectors.iter().flatten() {
        means
            .get_mut(row as usize)
            .into_iter()
            .for_each(|mean| *mean += value / vectors.len() as f32);
    }
    weights
        .iter_mut()
        .chain(&mut means)
        .for_each(|it| *it = (*it * RESOLUTION).round() / RESOLUTION);
    let expert = Expert::Linear(Linear { vocabulary, weights, intercepts, means });
    Scored { expert, held_out: held_out.into_iter().map(f64::from).collect() }
}

/// The features that get weights, and the vector of each case. The constant is the last row.
fn vectors(cases: &Cases<'_>, features: Features) -> (Vocabulary, Vec<Vector>) {
    // Features are numbered as they come. Each has the cases so far, and its occurrences in this one.
    let (mut numbers, mut counts) = (FxHashMap::<Feature, u32>::default(), Vec::<[u32; 2]>::new());
    let (mut of_cases, mut present) = (Vec::new(), Vec::new());
    for case in &cases.cases {
        features.for_each(case.word, |feature| {
            let number = *numbers.entry(feature).or_insert_with(|| {
                counts.push([0, 0]);
                counts.len() as u32 - 1
            });
            let [_, occurrences] = &mut counts[number as usize];
            present.extend((*occurrences == 0).then_some(number));
            *occurrences += 1;
        });
        of_cases.push(Vec::from_iter(present.drain(..).map(|number| {
            let [having, occurrences] = &mut counts[number as usize];
            *having += 1;
            (number, std::mem::take(occurrences))
        })));
    }
    let mut listed = Vec::from_iter(numbers);
    let rank = |&(_, number): &(Feature, u32)| (Reverse(counts[number as usize][0]), number);
    listed.sort_unstable_by_key(rank);
    listed.truncate(MOST_WEIGHTS / cases.labels());

    let entries = listed.iter().map(|&([a, b, c], number)| [a, b, c, counts[number as usize][0]]);
    let listing = Listing { features, traces: of_cases.len() as u32, entries: entries.collect() };
    let (vocabulary, mut entries) = (Vocabulary::from(listing), vec![None; counts.len()]);
    for (feature, number) in listed {
        entries[number as usize] = vocabulary.entry(feature);
    }
    let vectors = of_cases.into_iter().map(|features| {
        let entry = |(number, occurrences)| (entries[number as usize], occurrences);
        let mut vector = vocabulary.vector(features.into_iter().map(entry));
        vector.push((vocabulary.len() as u32, CONSTANT));
        vector
    });
    let vectors = vectors.collect();
    (vocabulary, vectors)
}

#[inline]
fn scores(weights: &[Lanes], vector: &Vector) -> Lanes {
    vector.iter().fold([0.0; LANES], |sums, &(row, value)| {
        let row = &weights[row as usize];
        std::array::from_fn(|lane| sums[lane] + value * row[lane])
    })
}

/// The weights of `label` against the rest, for each of the `rows`.
fn solve(
    cases: &Cases<'_>,
    vectors: &[Vector],
    rows: usize,
    label: Label,
    seed: u64,
) -> Vec<Lanes> {
    let mean_count = cases.counts.iter().sum::<f64>() / cases.labels() as f64;
    let mut order = Vec::from_iter(cases.cases.iter().zip(vectors).map(|(case, vector)| {
        let cost = COST * case.weight * mean_count / cases.counts[case.label.index()].max(1.0);
        let (target, ridge) = (if case.label == label { 1.0 } else { -1.0 }, (0.5 / cost) as f32);
        let squares: f32 = vector.iter().map(|(_, value)| value * value).sum();
        (vector, case.fold, [target, ridge, ridge + squares], [0.0f32; LANES])
    }));
    let rng = &mut seed::stream(seed, b"descent ", [0, 0]);
    let mut weights = vec![[0.0; LANES]; rows];
    for _ in 0..PASSES {
        order.shuffle(rng);
        for (vector, fold, [target, ridge, curvature], duals) in &mut order {
            let scores = scores(&weights, vector);
            let mut next: Lanes = std::array::from_fn(|lane| {
                let gradient = *target * scores[lane] - 1.0 + *ridge * duals[lane];
                (duals[lane] - gradient / *curvature).max(0.0)
            });
            next[*fold] = 0.0;
            let steps: Lanes = std::array::from_fn(|lane| (next[lane] - duals[lane]) * *target);
            if std::mem::replace(duals, next) != next {
                for &(row, value) in vector.iter() {
                    let row = &mut weights[row as usize];
                    *row = std::array::from_fn(|lane| row[lane] + value * steps[lane]);
                }
            }
        }
    }
    weights
}
