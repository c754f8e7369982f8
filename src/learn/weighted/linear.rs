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
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::learn::blend::{Cases, Scored};
use crate::model::blend::Expert;
use crate::model::linear::{Feature, Features, Linear, Listing, Vocabulary, add_scores};
use crate::seed;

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

/// The rows of a case's features with their values.
type Vector = Vec<(u32, f32)>;

pub(super) fn fit(cases: &Cases<'_>, features: Features, seed: u64) -> Scored {
    let (vocabulary, vectors) = vectors(cases, features);
    let (labels, rows) = (cases.labels(), vocabulary.len() + 1);
    let without = |fold| solve(cases, &vectors, rows, fold, seed);
    let held_out = |fold| {
        let (weights, mut scores) = (without(Some(fold)), Vec::new());
        for (vector, _) in vectors.iter().zip(&cases.cases).filter(|(_, case)| case.fold == fold) {
            let mut own = vec![0.0; labels];
            add_scores(&weights, vector, &mut own);
            scores.push(own.into_iter().map(f64::from).collect::<Vec<_>>());
        }
        scores
    };
    let (held_out, mut weights) = rayon::join(
        || (0..cases.folds.count()).into_par_iter().map(held_out).collect(),
        || without(None),
    );
    let intercepts = weights.drain((rows - 1) * labels..).map(|weight| weight * CONSTANT).collect();
    weights.iter_mut().for_each(|weight| *weight = (*weight * RESOLUTION).round() / RESOLUTION);
    let expert = Expert::Linear(Linear { vocabulary, weights, intercepts });
    Scored { expert, held_out: cases.interleave(held_out).concat() }
}

/// The features that get weights, and the vector of each case. The constant is the last row.
fn vectors(cases: &Cases<'_>, features: Features) -> (Vocabulary, Vec<Vector>) {
    let of_cases: Vec<_> = cases.cases.par_iter().map(|case| features.of(case.word)).collect();
    let mut having = FxHashMap::<Feature, u32>::default();
    of_cases.iter().flatten().for_each(|(feature, _)| *having.entry(*feature).or_default() += 1);
    let mut entries: Vec<_> =
        having.into_iter().map(|([a, b, c], cases)| [a, b, c, cases]).collect();
    entries.sort_unstable_by_key(|&entry| (Reverse(entry[3]), entry));
    entries.truncate(MOST_WEIGHTS / cases.labels());

    let vocabulary = Vocabulary::from(Listing { features, traces: of_cases.len() as u32, entries });
    let vectors = of_cases.into_par_iter().map(|features| {
        let mut vector = vocabulary.vector(&features);
        vector.push((vocabulary.len() as u32, CONSTANT));
        vector
    });
    let vectors = vectors.collect();
    (vocabulary, vectors)
}

/// The weights, row by row, from the cases outside `fold`.
fn solve(
    cases: &Cases<'_>,
    vectors: &[Vector],
    rows: usize,
    fold: Option<usize>,
    seed: u64,
) -> Vec<f32> {
    let labels = cases.labels();
    let mean_count = cases.counts.iter().sum::<f64>() / labels as f64;
    let mut order: Vec<usize> =
        (0..vectors.len()).filter(|&place| Some(cases.cases[place].fold) != fold).collect();
    let rng = &mut seed::stream(seed, b"descent ", [0, 0]);
    let (mut weights, mut duals) = (vec![0.0; rows * labels], vec![0.0f32; vectors.len() * labels]);
    let mut steps = vec![0.0; labels];
    for _ in 0..PASSES {
        order.shuffle(rng);
        for &place in &order {
            let (case, vector) = (&cases.cases[place], &vectors[place]);
            let cost = COST * case.weight * mean_count / cases.counts[case.label.index()].max(1.0);
            let ridge = (0.5 / cost) as f32;
            let curvature = ridge + vector.iter().map(|(_, value)| value * value).sum::<f32>();
            steps.fill(0.0);
            add_scores(&weights, vector, &mut steps);
            for (label, (step, dual)) in
                steps.iter_mut().zip(&mut duals[place * labels..]).enumerate()
            {
                let target = if label == case.label.index() { 1.0 } else { -1.0 };
                let next = (*dual - (target * *step - 1.0 + ridge * *dual) / curvature).max(0.0);
                (*step, *dual) = ((next - *dual) * target, next);
            }
            for &(row, value) in vector {
                let row = &mut weights[row as usize * labels..][..labels];
                row.iter_mut().zip(&steps).for_each(|(weight, step)| *weight += value * step);
            }
        }
    }
    weights
}
