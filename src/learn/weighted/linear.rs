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

use crate::learn::blend::{Cases, MOST_LABELS, Scored};
use crate::model::classifier::blend::Expert;
use crate::model::classifier::linear::{
    Feature, Features, Linear, Listing, Vocabulary, add_scores,
};
use crate::{parallel, seed};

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

pub(super) fn fit(cases: &Cases<'_>, features: Features, seed: u64) -> Scored {
    let (vocabulary, vectors) = vectors(cases, features);
    let (labels, rows) = (cases.labels(), vocabulary.len() + 1);
    // With two labels, the weights of one are minus those of the other.
    let without = |fold| match labels {
        2 => solve(cases, &vectors, [rows, 1], fold, seed).iter().flat_map(|&w| [w, -w]).collect(),
        _ => solve(cases, &vectors, [rows, labels], fold, seed),
    };
    let held_out = |fold| {
        let (weights, mut scores) = (without(Some(fold)), Vec::new());
        for (vector, _) in vectors.iter().zip(&cases.cases).filter(|(_, case)| case.fold == fold) {
            let mut own = vec![0.0; labels];
            add_scores(&weights, vector, &mut own);
            scores.push(own.into_iter().map(f64::from).collect::<Vec<_>>());
        }
        scores
    };
    let (held_out, mut weights) =
        parallel::join(|| parallel::map(0..cases.folds.count(), held_out), || without(None));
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
    Scored { expert, held_out: cases.interleave(held_out).concat() }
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

/// The weights of the first `labels` labels, row by row, from the cases outside `fold`. It is
/// inlined so that the loops over a single label vanish.
#[inline(always)]
fn solve(
    cases: &Cases<'_>,
    vectors: &[Vector],
    [rows, labels]: [usize; 2],
    fold: Option<usize>,
    seed: u64,
) -> Vec<f32> {
    let mean_count = cases.counts.iter().sum::<f64>() / cases.labels() as f64;
    let places = (0..vectors.len()).filter(|&place| Some(cases.cases[place].fold) != fold);
    let mut order = Vec::from_iter(places.map(|place| {
        let case = &cases.cases[place];
        let cost = COST * case.weight * mean_count / cases.counts[case.label.index()].max(1.0);
        let ridge = (0.5 / cost) as f32;
        let squares: f32 = vectors[place].iter().map(|(_, value)| value * value).sum();
        (place, ridge, ridge + squares)
    }));
    let rng = &mut seed::stream(seed, b"descent ", [0, 0]);
    let (mut weights, mut duals) = (vec![0.0; rows * labels], vec![0.0f32; vectors.len() * labels]);
    let steps = &mut [0.0; MOST_LABELS][..labels];
    for _ in 0..PASSES {
        order.shuffle(rng);
        for &(place, ridge, curvature) in &order {
            let (case, vector) = (&cases.cases[place], &vectors[place]);
            steps.fill(0.0);
            add_scores(&weights, vector, steps);
            for (label, (step, dual)) in
                steps.iter_mut().zip(&mut duals[place * labels..]).enumerate()
            {
                let target = if label == case.label.index() { 1.0 } else { -1.0 };
                let next = (*dual - (target * *step - 1.0 + ridge * *dual) / curvature).max(0.0);
                (*step, *dual) = ((next - *dual) * target, next);
            }
            for &(row, value) in vector {
                let row = &mut weights[row as usize * labels..][..labels];
                row.iter_mut().zip(&*steps).for_each(|(weight, step)| *weight += value * step);
            }
        }
    }
    weights
}
