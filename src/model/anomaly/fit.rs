//! Scores the training traces, each without the counts of its group.
//!
//! A group is a trace, or traces that give each other away, such as the windows of one. Copies of a
//! trace stay apart: a new trace may well repeat a training trace.

use rustc_hash::{FxHashMap, FxHashSet};

use super::bags::{Bag, Bags};
use super::norms::{HeldOut, Norms, usual};
use super::threshold::Threshold;
use super::{Rule, Scorer};
use crate::context::map_in_pool;
use crate::model::density::spread;
use crate::model::{Density, Model};
use crate::{Sample, Symbol};

/// About how many training symbols a [`Threshold`] is fitted on.
const THRESHOLD_SYMBOLS: usize = 1_000_000;

impl Scorer {
    /// The scorer for the `density` of `model`, which has counted `sample` and shares its alphabet.
    /// Each trace is in one of `groups`.
    pub(in crate::model) fn fit(
        density: &Density,
        model: &Model,
        sample: &Sample,
        groups: &[Vec<usize>],
    ) -> Self {
        // Logs repeat themselves, so equal groups are scored once.
        let mut firsts = FxHashMap::default();
        let (mut distinct, mut count, mut traces) = (Vec::new(), 0, vec![0; sample.len()]);
        for group in groups {
            let words: Vec<_> = group.iter().map(|&index| sample.trace(index).symbols).collect();
            let first = *firsts.entry(words).or_insert_with_key(|words| {
                distinct.push(words.clone());
                count += words.len();
                count - words.len()
            });
            group.iter().zip(first..).for_each(|(&index, place)| traces[index] = place);
        }
        let bags = Bags::of(sample);
        let of_group = |group: usize| held_out(density, model, &bags, &distinct[group]);
        let held_out: Vec<_> =
            map_in_pool(distinct.len(), of_group).into_iter().flatten().collect();
        let (norms, scores) = Norms::fit(&held_out, &traces);
        Self { bags, rule: Rule::Ranked { norms }, suspects: suspects(sample, &scores) }
    }

    /// The scorer that format version 1 has, for an ensemble that is combined from such parts.
    pub(in crate::model) fn of_version_1(
        density: &Density,
        model: &Model,
        sample: &Sample,
    ) -> Self {
        let bags = Bags::of(sample);
        let surprises = spread(sample, THRESHOLD_SYMBOLS).into_iter().map(|word| {
            let logs = density.log_probabilities(model, word, 1.0);
            [-logs.into_iter().fold(0.0, f64::min), bags.surprise(Bag::of(word), 1)]
        });
        let rule = Rule::Fixed(Threshold::fit(&surprises.collect::<Vec<_>>()));
        Self { bags, rule, suspects: Vec::new() }
    }
}

fn held_out(density: &Density, model: &Model, bags: &Bags, words: &[&[Symbol]]) -> Vec<HeldOut> {
    let mut own: FxHashMap<Bag, u32> = FxHashMap::default();
    words.iter().for_each(|word| *own.entry(Bag::of(word)).or_default() += 1);
    let bags = words.iter().map(|word| Bag::of(word)).map(|bag| bags.surprise(bag, own[&bag]));
    let logs = density.held_out_log_probabilities(model, words);
    logs.into_iter().zip(bags).map(|(logs, bag)| HeldOut { logs, bag }).collect()
}

/// The lines of the traces whose `scores` stand out, the worst first.
///
/// Some share of any sample is flagged, so the flag cannot pick them. But among `n` scores whose
/// tail falls by a factor of `e` for each unit, none should exceed the usual ones by `ln n`.
fn suspects(sample: &Sample, scores: &[f64]) -> Vec<u32> {
    let bound = usual(scores.to_vec()) + libm::log(scores.len() as f64);
    let count = scores.iter().filter(|&&score| score > bound).count();
    let worst = super::most_anomalous(scores.iter().copied(), count);
    let mut listed = FxHashSet::default();
    let lines = worst.into_iter().map(|index| sample.trace(index).origin.line);
    lines.filter(|&line| listed.insert(line)).collect()
}
