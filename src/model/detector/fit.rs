//! Fits a detector to its training traces.

use rustc_hash::FxHashSet;

use super::bags::Bags;
use super::chain::Chain;
use super::density::{Chance, Density};
use super::held_out::{Chosen, HeldOut};
use super::profile::{self, Profile};
use super::score::{Detector, Scorer, most_anomalous};
use super::terms::{self, Case, LeastExpected, Measures, usual};
use crate::model::Ensemble;
use crate::model::flag::{Flag, Ranks};
use crate::{Sample, parallel};

/// Without training traces, a trace is flagged for a step that is less likely than this.
const LEAST_USUAL_STEP: f64 = 0.001;

/// What a detector is fitted to.
#[derive(Clone, Copy)]
pub(crate) struct Training<'a> {
    /// The traces that the members have counted.
    pub(crate) sample: &'a Sample,
    /// The positions of those that are held out together. Each trace is in one group.
    pub(crate) groups: &'a [Vec<usize>],
    /// Whether to mix in a Markov chain, if that predicts held-out traces better.
    pub(crate) with_chain: bool,
}

impl Detector {
    /// The detector with the smoothing, the Markov chain and the p-values that suit `training`.
    pub(crate) fn fit(ensemble: Ensemble, training: Training<'_>) -> Self {
        let sample = &training.sample.spelled_in(&ensemble.alphabet);
        let mut density = Density::smoothed(ensemble, sample);
        let chosen = Chosen::new(sample, training.groups);
        let steps = chosen.words().flat_map(|(word, copies)| {
            density.steps(word).map(move |(history, next)| (history, next, copies))
        });
        density.chain = training.with_chain.then(|| Chain::new(0.0, steps));
        let held_out = HeldOut::new(&density, chosen);
        density.chain = density.chain.take().and_then(|chain| chain.weighted(held_out.steps()));
        let (scorer, scores) = Scorer::fit(&density, sample, &held_out);
        Self { suspects: suspects(sample, &scores).into(), ..Self::new(density, scorer) }
    }

    /// As [`fit`](Self::fit), to the traces of `sample` and without a Markov chain.
    pub(crate) fn of_members(ensemble: Ensemble, sample: &Sample) -> Self {
        Self::fit(ensemble, Training { sample, groups: &sample.window_groups(), with_chain: false })
    }

    /// The detector of members whose training traces are not known. It gives no p-values.
    pub(crate) fn uncalibrated(ensemble: Ensemble) -> Self {
        let scorer = Scorer::with_threshold(Bags::default(), 0.0, -libm::log(LEAST_USUAL_STEP));
        Self::new(Density::smoothed(ensemble, &Sample::default()), scorer)
    }
}

impl Scorer {
    /// The scorer whose only term is [`LeastExpected`], and which flags above a fixed `threshold`.
    pub(crate) fn with_threshold(bags: Bags, bag_floor: f64, threshold: f64) -> Self {
        let terms: Vec<Box<dyn terms::Term>> = vec![Box::new(LeastExpected { bag_floor })];
        Self { bags, allowance: 0.0, terms, flag: Flag::Above(threshold) }
    }

    /// The scorer that suits the `held_out` traces, and its score for each trace of `sample`.
    fn fit(density: &Density, sample: &Sample, held_out: &HeldOut<'_>) -> (Self, Vec<f64>) {
        let bags = Bags::of(sample);
        let mut distinct = Vec::new();
        for group in &held_out.groups {
            let chance = |&[members, chain]: &[f64; 2]| density.mixed(members, |_| chain);
            let chances = group.steps.iter().map(|steps| Vec::from_iter(steps.iter().map(chance)));
            distinct.extend(chances.zip(bags.held_out(&group.words)));
        }
        let places = || held_out.places.iter().flatten().map(|&place| place as usize);
        let allowance = profile::allowance(places().map(|place| &distinct[place].0[..]));
        let measures = |chances: &[Chance], oddity| Measures {
            profile: Profile::new(allowance).after(chances.iter().copied()),
            oddity,
        };
        let cases: Vec<Case<'_>> = (distinct.iter())
            .map(|(chances, oddity)| Case { chances, measures: measures(chances, *oddity) })
            .collect();

        let terms = terms::fit(&Vec::from_iter(places().map(|place| &cases[place])));
        let mut scorer = Self { bags, allowance, terms, flag: Flag::default() };
        let known = Vec::from_iter(cases.iter().map(|case| scorer.sum(&case.measures)));
        scorer.flag = Flag::Ranked(Ranks::new(places().map(|place| known[place]).collect()));

        // A trace that was not chosen can still stand out, with one use taken off each of its
        // counts.
        let scores = parallel::map_range(sample.len(), |index| match held_out.places[index] {
            Some(place) => known[place as usize],
            None => {
                let word = sample.trace(index).symbols;
                scorer.sum(&measures(&density.chances(word, 1.0), scorer.bags.held_out(&[word])[0]))
            }
        });
        (scorer, scores)
    }
}

/// The lines of the traces whose `scores` stand out, the worst first.
///
/// Some share of any sample is flagged, so the flag cannot pick them. But among `n` scores whose
/// tail falls by a factor of `e` for each unit, none should exceed the usual ones by `ln n`.
fn suspects(sample: &Sample, scores: &[f64]) -> Vec<u32> {
    let bound = usual(scores.iter().copied()) + libm::log(scores.len() as f64);
    let count = scores.iter().filter(|&&score| score > bound).count();
    let worst = most_anomalous(scores.iter().copied(), count);
    let mut listed = FxHashSet::default();
    let lines = worst.into_iter().map(|index| sample.trace(index).origin.line);
    lines.filter(|&line| listed.insert(line)).collect()
}
