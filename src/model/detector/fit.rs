//! Fits a detector to its training traces.

use super::bags::{Bags, Oddity};
use super::chain::Chain;
use super::density::{Chance, Density};
use super::held_out::{Chosen, HeldOut};
use super::masking;
use super::optimism::{Optimism, Refit};
use super::profile::{self, Profile};
use super::score::{Detector, Scorer};
use super::terms::{self, Case, LeastExpected, Measures, usual};
use super::training::TrainingScore;
use crate::model::Ensemble;
use crate::model::flag::{Flag, Ranks};
use crate::sample::Recurring;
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
    /// One for each fold, or none if the states are taken to gain nothing on their own traces.
    pub(crate) refits: &'a [Refit],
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
        let held_out = HeldOut::new(&density, &density.ensemble.members, &chosen, true);
        density.chain = density.chain.take().and_then(|chain| chain.weighted(held_out.steps()));
        let (scorer, scores) =
            Scorer::fit(&density, Training { sample, ..training }, &chosen, &held_out);
        let (outlying, training) =
            (outlying(&scores), TrainingScore::highest(scores.into_iter()).into());
        Self { outlying, training, ..Self::new(density, scorer) }
    }

    /// As [`fit`](Self::fit), to the traces of `sample` and without a Markov chain.
    pub(crate) fn of_members(ensemble: Ensemble, sample: &Sample) -> Self {
        let groups = &sample.groups(Recurring::Apart);
        Self::fit(ensemble, Training { sample, groups, refits: &[], with_chain: false })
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
        Self { bags, allowance: 0.0, terms, flag: Flag::Above(threshold), running: None }
    }

    /// The scorer that suits the `chosen` traces, which the members have `held_out`, and the held-out
    /// score of each training trace.
    fn fit(
        density: &Density,
        training: Training<'_>,
        chosen: &Chosen<'_>,
        held_out: &HeldOut<'_>,
    ) -> (Self, Vec<TrainingScore>) {
        let (sample, bags) = (training.sample, Bags::of(training.sample));
        // The copies that a weight made are no further evidence of how often a score occurs.
        let own = (0..sample.len()).filter(|&index| !sample.is_weight_copy(index));
        let places =
            Vec::from_iter(own.filter_map(|index| Some((index, chosen.places[index]? as usize))));

        let oddities =
            Vec::from_iter(held_out.groups.iter().flat_map(|group| bags.held_out(&group.words)));
        let chances = held_out.chances(density);
        let allowance = profile::allowance(places.iter().map(|&(_, place)| &chances[place][..]));
        let measures = |chances: &[Chance], oddity: Oddity| Measures {
            profile: Profile::new(allowance).after(chances.iter().copied()),
            oddity,
        };
        let cases: Vec<Case<'_>> = (chances.iter().zip(&oddities))
            .map(|(chances, &oddity)| Case { chances, measures: measures(chances, oddity) })
            .collect();
        let terms = terms::fit(&Vec::from_iter(places.iter().map(|&(_, place)| &cases[place])));
        let mut scorer = Self { bags, allowance, terms, flag: Flag::default(), running: None };
        // The score of a trace when it is finished, and the highest that it had while it was running.
        let both = |chances: &[Chance], oddity: Oddity| {
            let (before, end) = chances.split_at(chances.len().saturating_sub(1));
            let so_far = measures(before, oddity);
            [
                scorer
                    .sum(&Measures { profile: so_far.profile.after(end.iter().copied()), oddity }),
                scorer.so_far(&so_far),
            ]
        };
        let of_words =
            Vec::from_iter(cases.iter().map(|case| both(case.chances, case.measures.oddity)));
        let scores = Vec::from_iter(places.iter().map(|&(_, place)| of_words[place]));

        // A refit scores its own fold as unseen, and the next one as seen.
        let (mut seen_and_unseen, refits) = ([Vec::new(), Vec::new()], training.refits);
        for (refit, next) in refits.iter().zip(refits.iter().cycle().skip(1)) {
            for (scores, (fold, is_seen)) in
                seen_and_unseen.iter_mut().zip([(next, true), (refit, false)])
            {
                let is_in_fold = |index: &usize| fold.left_out.binary_search(index).is_ok();
                let groups = training
                    .groups
                    .iter()
                    .filter(|group| is_in_fold(&group[0]) && chosen.places[group[0]].is_some());
                let part = Chosen::new(sample, &Vec::from_iter(groups.cloned()));
                let chances =
                    HeldOut::new(density, &refit.members, &part, is_seen).chances(density);
                let mut known = vec![None; chances.len()];
                scores.extend(places.iter().filter_map(|&(index, place)| {
                    let own = part.places[index]? as usize;
                    Some(*known[own].get_or_insert_with(|| both(&chances[own], oddities[place])))
                }));
            }
        }
        let [(optimism, finished), (_, running)] = [0, 1].map(|stage| {
            let own =
                |scores: &Vec<[f64; 2]>| Vec::from_iter(scores.iter().map(|both| both[stage]));
            let optimism = Optimism::new(own(&scores), seen_and_unseen.each_ref().map(own));
            let ranks =
                Ranks::new(scores.iter().map(|both| optimism.corrected(both[stage])).collect());
            (optimism, Flag::Ranked(ranks))
        });
        (scorer.flag, scorer.running) = (finished, Some(running));

        // A trace that was not chosen can still stand out, with one use taken off each of its
        // counts.
        let mut scores = parallel::map_range(sample.len(), |index| {
            let word = sample.trace(index).symbols;
            let score = |measures: &Measures| {
                let anomaly_score = optimism.corrected(scorer.sum(measures));
                TrainingScore::new(
                    word,
                    anomaly_score,
                    -measures.profile.surprise,
                    scorer.worst_step(measures),
                )
            };
            match chosen.places[index] {
                Some(place) => score(&cases[place as usize].measures),
                None => {
                    score(&measures(&density.chances(word, 1.0), scorer.bags.held_out(&[word])[0]))
                }
            }
        });

        let rarity =
            |place: &Option<u32>| place.map_or(0.0, |place| oddities[place as usize].rarity);
        let mut oddest = masking::oddest(&scores, chosen.places.iter().map(rarity).collect());
        oddest.retain(|&index| chosen.places[index].is_some());
        let together = HeldOut::new(
            density,
            &density.ensemble.members,
            &Chosen::new(sample, std::slice::from_ref(&oddest)),
            true,
        );
        let oddities = together.groups.iter().flat_map(|group| scorer.bags.held_out(&group.words));
        let chances = together.chances(density).into_iter().zip(oddities);
        let together = Vec::from_iter(
            chances.map(|(chances, oddity)| scorer.sum(&measures(&chances, oddity))),
        );
        if together.len() == oddest.len() {
            masking::rank_again(&mut scores, &oddest, &together);
        }
        (scorer, scores)
    }
}

/// The score above which one of these `scores` stands far out.
///
/// Some share of any sample is flagged, so the flag cannot tell. But among `n` scores whose tail
/// falls by a factor of `e` for each unit, none should exceed the usual ones by `ln n`.
fn outlying(scores: &[TrainingScore]) -> f64 {
    usual(scores.iter().map(|score| score.anomaly_score)) + libm::log(scores.len() as f64)
}
