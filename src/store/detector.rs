//! The key `density` of a model file, which holds a detector.

use serde::{Deserialize, Serialize};

use super::chain::{ChainFile, TrigramsFile};
use super::hidden::HiddenFile;
use crate::Symbol;
use crate::model::Ensemble;
use crate::model::detector::bags::Bags;
use crate::model::detector::density::Density;
use crate::model::detector::smoothing::PitmanYor;
use crate::model::detector::terms::{self, LEAST_VARIANCE, Local, Overall, RareBag, Rarity};
use crate::model::detector::training::TrainingScore;
use crate::model::detector::{Detector, Scorer};
use crate::model::flag::{Flag, Ranks};
use crate::model::ngrams::END;

/// In its n-grams, the size of the alphabet stands for the start and for the end of a trace.
#[derive(Serialize, Deserialize)]
pub(super) struct DetectorFile {
    concentration: f64,
    discount: f64,
    /// The last symbol, the next and a count, sorted.
    bigrams: Vec<[u32; 3]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    chain: Option<ChainFile>,
    /// The chain as release 0.2.0 wrote it.
    #[serde(skip_serializing)]
    markov: Option<TrigramsFile>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hidden: Option<HiddenFile>,
    bags: BagsFile,
    /// The hash of a training trace, its held-out score and log probability, and its worst step.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    held_out: Vec<(u64, f64, f64, usize)>,
    #[serde(flatten)]
    rule: Rule,
}

#[derive(Serialize, Deserialize)]
struct BagsFile {
    traces: u32,
    counts: Vec<[u32; 2]>,
    /// Version 1 has none.
    #[serde(default)]
    having: Vec<u32>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Rule {
    Ranked {
        norms: Norms,
    },
    /// The only rule of version 1.
    Fixed {
        threshold: f64,
        bag_floor: f64,
    },
}

#[derive(Serialize, Deserialize)]
struct Norms {
    mean: f64,
    within: f64,
    between: f64,
    allowance: f64,
    usual_local: f64,
    usual_rarity: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    typical_steps: Option<f64>,
    #[serde(default)]
    per_unknown: f64,
    bags: RanksFile,
    ranks: RanksFile,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    running: Option<RanksFile>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct RanksFile {
    bins: Vec<(f64, u64)>,
    spread: f64,
}

impl DetectorFile {
    pub(super) fn of(detector: &Detector) -> Self {
        let Density { smoothing, backoff, chain, ensemble, .. } = &*detector.density;
        let number =
            |symbol: Symbol| if symbol == END { ensemble.alphabet.len() as u32 } else { symbol.0 };
        let bigram = |(last, next, count)| [number(last), number(next), count];
        let Bags { traces, counts, having } = detector.scorer.bags.clone();
        Self {
            concentration: smoothing.concentration,
            discount: smoothing.discount,
            bigrams: super::sorted(backoff.bigrams.entries().map(bigram)),
            chain: chain.as_ref().map(ChainFile::of),
            markov: None,
            hidden: HiddenFile::of(&detector.density),
            bags: BagsFile { traces, counts, having },
            held_out: (detector.training.iter().filter(|_| detector.fingerprint.is_some()))
                .map(|it| (it.hash, it.anomaly_score, it.log_probability, it.most_surprising))
                .collect(),
            rule: Norms::of(&detector.scorer).map_or_else(
                || Rule::Fixed {
                    threshold: detector.threshold(),
                    bag_floor: (detector.scorer.term::<terms::LeastExpected>())
                        .map_or(0.0, |term| term.bag_floor),
                },
                |norms| Rule::Ranked { norms },
            ),
        }
    }

    pub(super) fn has_p_values(&self) -> bool {
        matches!(self.rule, Rule::Ranked { .. })
    }

    /// The detector of `ensemble`, unless a number is out of range.
    pub(super) fn load(self, ensemble: Ensemble) -> Option<Detector> {
        let Self { concentration, discount, bigrams, chain, markov, hidden, bags, held_out, rule } =
            self;
        let end = ensemble.alphabet.len() as u32;
        let are_known = |outcomes: &[u32]| outcomes.iter().all(|&outcome| outcome <= end);
        let is_sound = (1e-9..1e9).contains(&concentration)
            && (0.0..1.0).contains(&discount)
            && bigrams.iter().all(|bigram| are_known(&bigram[..2]))
            && held_out.is_sorted_by_key(|score| score.0)
            && bags.having.len() <= end as usize;
        is_sound.then_some(())?;

        let outcome = |number: u32| if number == end { END } else { Symbol(number) };
        let bigram = |[last, next, count]: [u32; 3]| (outcome(last), outcome(next), count);
        let smoothing = PitmanYor { concentration, discount, per_outcome: 0.0 };
        let mut density = Density::new(ensemble, smoothing, bigrams.iter().copied().map(bigram));
        let chain =
            chain.or_else(|| Some(markov?.converted(density.backoff.overall_counts(), &bigrams)));
        if let Some(chain) = chain {
            density.chain = Some(chain.load(end)?);
        }
        if let Some(hidden) = hidden {
            (density.hidden, density.hidden_share) = hidden.load(end)?;
        }
        let bags = Bags { traces: bags.traces, counts: bags.counts, having: bags.having };
        let scorer = match rule {
            Rule::Ranked { norms } => norms.load(bags)?,
            Rule::Fixed { threshold, bag_floor } => (0.0..1e9)
                .contains(&bag_floor)
                .then(|| Scorer::with_threshold(bags, bag_floor, threshold))?,
        };
        let score = |(hash, anomaly_score, log_probability, most_surprising)| TrainingScore {
            hash,
            anomaly_score,
            log_probability,
            most_surprising,
        };
        let mut detector = Detector::new(density, scorer);
        detector.training = held_out.into_iter().map(score).collect();
        Some(detector)
    }
}

impl Norms {
    fn of(scorer: &Scorer) -> Option<Self> {
        let &Overall { mean, within, between } = scorer.term()?;
        Some(Self {
            mean,
            within,
            between,
            allowance: scorer.allowance,
            usual_local: scorer.term::<Local>()?.usual,
            usual_rarity: scorer.term::<Rarity>()?.usual,
            typical_steps: scorer.term::<Local>()?.typical_steps,
            per_unknown: scorer.term::<Rarity>()?.per_unknown,
            bags: RanksFile::of(&scorer.term::<RareBag>()?.ranks),
            ranks: RanksFile::of(scorer.flag.ranks()?),
            running: scorer.running.as_ref().and_then(Flag::ranks).map(RanksFile::of),
        })
    }

    fn load(self, bags: Bags) -> Option<Scorer> {
        let Self { mean, within, between, allowance, usual_local, usual_rarity, .. } = self;
        let is_sound = [mean, allowance, usual_local, usual_rarity].iter().all(|n| n.abs() < 1e12)
            && (LEAST_VARIANCE..1e12).contains(&within)
            && [between, self.per_unknown].iter().all(|n| (0.0..1e12).contains(n))
            && self.typical_steps.is_none_or(|steps| steps >= 1.0);
        let terms: Vec<Box<dyn terms::Term>> = vec![
            Box::new(Overall { mean, within, between }),
            Box::new(Local { usual: usual_local, typical_steps: self.typical_steps }),
            Box::new(RareBag { ranks: self.bags.load()? }),
            Box::new(Rarity { usual: usual_rarity, per_unknown: self.per_unknown }),
        ];
        is_sound.then_some(Scorer {
            bags,
            allowance,
            terms,
            flag: Flag::Ranked(self.ranks.load()?),
            running: RanksFile::load_any(self.running)?.map(Flag::Ranked),
        })
    }
}

impl RanksFile {
    pub(super) fn of(ranks: &Ranks) -> Self {
        Self { bins: ranks.bins.clone(), spread: ranks.spread }
    }

    /// As [`load`](Self::load), where a file need not have ranks.
    pub(super) fn load_any(file: Option<Self>) -> Option<Option<Ranks>> {
        file.map_or(Some(None), |file| file.load().map(Some))
    }

    pub(super) fn load(self) -> Option<Ranks> {
        let Self { bins, spread } = self;
        let is_sound = bins.is_sorted_by(|a, b| a.0 > b.0 && a.1 < b.1)
            && bins.iter().all(|bin| bin.0.abs() < 1e100)
            && spread >= 1.0;
        is_sound.then_some(Ranks { bins, spread })
    }
}
