//! Fits a detector to its training traces.

use super::bags::{Bags, Oddity};
use super::corpus::{Corpus, Group};
use super::density::{Chance, Density};
use super::draft::Draft;
use super::masking;
use super::optimism::Optimism;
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
    /// Whether to mix in a Markov chain, if that predicts held-out traces better.
    pub(crate) with_chain: bool,
}

impl Detector {
    /// The detector with the smoothing, the Markov chain and the p-values that suit `training`.
    pub(crate) fn fit(ensemble: Ensemble, training: Training<'_>) -> Self {
        let sample = &training.sample.spelled_in(&ensemble.alphabet);
        let corpus = &Corpus::new(sample, training.groups);
        let mut draft = Draft::new(ensemble, sample, corpus);
        if training.with_chain {
            draft.add_chain();
        }
        Self::of_draft(draft)
    }

    /// The detector with the probabilities of `draft`.
    pub(crate) fn of_draft(mut draft: Draft<'_>) -> Self {
        draft.settle();
        let (scorer, scores) = Scorer::fit(&draft);
        let (outlying, training) =
            (outlying(&scores), TrainingScore::highest(scores.into_iter()).into());
        Self { outlying, training, ..Self::new(draft.density, scorer) }
    }

    /// As [`fit`](Self::fit), to the traces of `sample` and without a Markov chain.
    pub(crate) fn of_members(ensemble: Ensemble, sample: &Sample) -> Self {
        let groups = &sample.groups(Recurring::Apart);
        Self::fit(ensemble, Training { sample, groups, with_chain: false })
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

    /// The scorer that suits the corpus of `draft`, and the held-out score of each training trace.
    fn fit(draft: &Draft<'_>) -> (Self, Vec<TrainingScore>) {
        let (&Draft { ref density, sample, corpus, .. }, bags) = (draft, Bags::of(draft.sample));
        // The copies that a weight made are no further evidence of how often a score occurs.
        let own = (0..sample.len()).filter(|&index| !sample.is_weight_copy(index));
        let places =
            Vec::from_iter(own.filter_map(|index| Some((index, corpus.places[index]? as usize))));

        let oddities_of = |bags: &Bags, group: &Group| {
            bags.held_out(&Vec::from_iter(
                group.places.iter().map(|&it| corpus.symbols(it, sample)),
            ))
        };
        let groups = corpus.groups_of(0..sample.len());
        let oddities = Vec::from_iter(groups.iter().flat_map(|group| oddities_of(&bags, group)));
        let chances = draft.chances();
        let allowance = profile::allowance(
            places.iter().map(|&(_, place)| &chances[place][..]),
            corpus.heaviest,
        );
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

        let seen_and_unseen = [1, 0].map(|side| {
            let words = draft.refitted.iter().flat_map(|both| &both[side]);
            let words = words.filter(|word| !sample.is_weight_copy(corpus.words[word.place].trace));
            Vec::from_iter(words.flat_map(|word| {
                let scores = both(&draft.chances_of(word), oddities[word.place]);
                std::iter::repeat_n(scores, word.copies as usize)
            }))
        });
        let [(optimism, finished), (_, running)] = [0, 1].map(|stage| {
            let own =
                |scores: &Vec<[f64; 2]>| Vec::from_iter(scores.iter().map(|both| both[stage]));
            let optimism = Optimism::new(own(&scores), seen_and_unseen.each_ref().map(own));
            let ranks =
                Ranks::new(scores.iter().map(|both| optimism.corrected(both[stage])).collect());
            (optimism, Flag::Ranked(ranks))
        });
        (scorer.flag, scorer.running) = (finished, Some(running));

        // A trace that is not in the corpus can still stand out, with one use taken off each of its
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
            match corpus.places[index] {
                Some(place) => score(&cases[place as usize].measures),
                None => {
                    score(&measures(&density.chances(word, 1.0), scorer.bags.held_out(&[word])[0]))
                }
            }
        });

        let rarity =
            |place: &Option<u32>| place.map_or(0.0, |place| oddities[place as usize].rarity);
        let mut oddest = masking::oddest(&scores, corpus.places.iter().map(rarity).collect());
        oddest.retain(|&index| corpus.places[index].is_some());
        let places = oddest.iter().filter_map(|&index| Some(corpus.places[index]? as usize));
        let all = [Group { places: places.collect(), copies: 1 }];
        let words = draft.score(&density.ensemble.members, &all, true);
        let together = (words.iter().zip(oddities_of(&scorer.bags, &all[0])))
            .map(|(word, oddity)| scorer.sum(&measures(&draft.chances_of(word), oddity)));
        masking::rank_again(&mut scores, &oddest, &Vec::from_iter(together));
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
