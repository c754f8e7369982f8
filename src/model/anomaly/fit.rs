//! Fits a scorer to the held-out training traces.

use rustc_hash::FxHashSet;

use super::bags::{Bag, Bags};
use super::norms::{Case, Norms, usual};
use super::profile::Profile;
use super::threshold::Threshold;
use super::{Rule, Scorer};
use crate::model::density::spread;
use crate::model::held_out::HeldOut;
use crate::model::{Density, Model};
use crate::{Sample, parallel};

/// About how many training symbols a [`Threshold`] is fitted on.
const THRESHOLD_SYMBOLS: usize = 1_000_000;

impl Scorer {
    pub(in crate::model) fn fit(
        density: &Density,
        model: &Model,
        sample: &Sample,
        held_out: &HeldOut<'_>,
    ) -> Self {
        let (bags, mut cases) = (Bags::of(sample), Vec::new());
        for group in &held_out.groups {
            for (steps, oddity) in group.steps.iter().zip(bags.held_out(&group.words)) {
                let chances =
                    steps.iter().map(|&[members, chain]| density.mixed(members, |_| chain));
                cases.push(Case { chances: chances.collect(), oddity });
            }
        }
        let chosen = Vec::from_iter(held_out.places.iter().flatten().map(|&place| place as usize));
        let (norms, known) = Norms::fit(&cases, &chosen);
        // A trace that was not chosen can still stand out, with one use taken off each of its counts.
        let scores = parallel::map_range(sample.len(), |index| match held_out.places[index] {
            Some(place) => known[place as usize],
            None => {
                let word = sample.trace(index).symbols;
                let profile =
                    Profile::new(norms.allowance).after(density.chances(model, word, 1.0));
                norms.score(&profile, bags.held_out(&[word])[0])
            }
        });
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
            let logs = density.chances(model, word, 1.0).into_iter().map(|chance| chance.log);
            [-logs.fold(0.0, f64::min), bags.surprise(Bag::of(word), 1)]
        });
        let rule = Rule::Fixed(Threshold::fit(&surprises.collect::<Vec<_>>()));
        Self { bags, rule, suspects: Vec::new() }
    }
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
