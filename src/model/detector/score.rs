//! The anomaly score of a trace, which is a sum of [`terms`](super::terms), and its flag.

use std::any::Any;
use std::sync::Arc;

use super::bags::{Bags, Contents};
use super::density::{Chance, Density, Next};
use super::profile::Profile;
use super::terms::{Measures, Term};
use super::training::TrainingScore;
use crate::math::hash_word;
use crate::model::flag::{Flag, Ranks};
use crate::model::{Ensemble, Fingerprint};
use crate::{Sample, Symbol};

/// How usual a trace is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The natural logarithm of its probability, end of trace included. Always finite.
    pub log_probability: f64,
    /// Higher is more anomalous. It is about 0 for a typical trace of any length.
    pub anomaly_score: f64,
    /// The share of normal traces that score as high. A model of format version 1 has none, and
    /// neither has one of FlexFringe.
    pub p_value: Option<f64>,
    /// Whether the p-value is at most `false-alarms`. Without a p-value, whether the score is above
    /// the detector's [threshold](Detector::threshold).
    pub anomalous: bool,
    /// The position of the step at which it goes most wrong, from 0; its length if that is the end.
    pub most_surprising: usize,
    /// Whether the trace was taken to be unfinished.
    pub running: bool,
}

/// How far a trace has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Running,
    Finished,
}

/// What the order of its events says of a trace, at either stage.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Orders {
    pub(crate) finished: Score,
    pub(crate) running: Score,
    pub(crate) end_probability: f64,
    /// Whether ending here would be its most surprising step.
    pub(crate) ends_worst: bool,
}

/// The positions of the `count` highest `scores`, the highest first. Equals keep their order.
pub(crate) fn most_anomalous(scores: impl IntoIterator<Item = f64>, count: usize) -> Vec<usize> {
    let mut ranked: Vec<_> = scores.into_iter().enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.into_iter().take(count).map(|(position, _)| position).collect()
}

/// What turns the steps and symbols of a trace into a [`Score`].
#[derive(Debug)]
pub(crate) struct Scorer {
    pub(crate) bags: Bags,
    /// See [`Profile::allowance`].
    pub(crate) allowance: f64,
    pub(crate) terms: Vec<Box<dyn Term>>,
    pub(crate) flag: Flag,
    /// That of running traces, by the [highest score](Self::so_far) that each held-out trace had before its end.
    /// Files of 0.2.0 have none, and use their flag of finished traces.
    pub(crate) running: Option<Flag>,
}

impl Scorer {
    /// Its term of the type `T`, if it has one.
    pub(crate) fn term<T: Term>(&self) -> Option<&T> {
        self.terms.iter().find_map(|term| (&**term as &dyn Any).downcast_ref())
    }

    pub(super) fn sum(&self, trace: &Measures) -> f64 {
        self.terms.iter().map(|term| term.value(trace)).sum()
    }

    pub(super) fn so_far(&self, trace: &Measures) -> f64 {
        self.terms.iter().map(|term| term.so_far(trace)).sum()
    }

    /// The position of the step at which a trace goes most wrong.
    pub(super) fn worst_step(&self, trace: &Measures) -> usize {
        self.terms.iter().find_map(|term| term.step(trace)).unwrap_or(0)
    }
}

/// Gives the probability of a trace, flags it if it is unusual, and predicts its next event.
#[derive(Clone, Debug)]
pub struct Detector {
    pub(crate) density: Arc<Density>,
    pub(crate) scorer: Arc<Scorer>,
    /// The share of normal traces that may be flagged.
    pub(crate) false_alarms: f64,
    /// What it knows its training traces by, and their held-out scores sorted by hash.
    pub(crate) fingerprint: Option<Arc<Fingerprint>>,
    pub(crate) training: Arc<[TrainingScore]>,
    /// Whether it gives those scores: see [`for_sample`](Self::for_sample).
    pub(super) holds_out: bool,
    /// The held-out score above which a training trace stands far out. A file does not keep it.
    pub(super) outlying: f64,
}

impl Detector {
    pub(crate) fn new(density: Density, scorer: Scorer) -> Self {
        let false_alarms = crate::settings::FALSE_ALARMS;
        Self {
            density: density.into(),
            scorer: scorer.into(),
            false_alarms,
            fingerprint: None,
            training: [].into(),
            holds_out: false,
            outlying: f64::INFINITY,
        }
    }

    /// The same detector with the members of `ensemble`, which have counted the same traces.
    pub(crate) fn with_ensemble(&self, ensemble: Ensemble) -> Self {
        Self { density: self.density.with_ensemble(ensemble).into(), ..self.clone() }
    }

    /// How usual the symbols of each trace of `sample` are. If it [holds training traces](crate::Model::overlap),
    /// those get the scores that they had when they were held out.
    pub fn scores(&self, sample: &Sample) -> Vec<Score> {
        let detector = self.for_sample(sample);
        self.ensemble().map_words(sample, |word| detector.score(word))
    }

    /// How usual one new trace is.
    pub fn score(&self, word: &[Symbol]) -> Score {
        self.training_score(word).unwrap_or_else(|| {
            self.score_of(&self.measures(word, Stage::Finished), Stage::Finished)
        })
    }

    /// For each trace, the log probability of each symbol given those before it, then of the end.
    pub fn log_probabilities(&self, sample: &Sample) -> Vec<Vec<f64>> {
        self.ensemble().map_words(sample, |word| {
            self.density.chances(word, 0.0).iter().map(|chance| chance.log).collect()
        })
    }

    /// For each trace of `sample`, the `count` events that are likeliest to come after its last
    /// one, the likeliest first.
    pub fn next_events(&self, sample: &Sample, count: usize) -> Vec<Vec<Next>> {
        let density = &self.density;
        let next = |word: &[Symbol]| density.likeliest(&density.position_after(word), count, None);
        self.ensemble().map_words(sample, next)
    }

    /// The [`Score::anomaly_score`] above which a trace is anomalous. It is infinite if there were
    /// too few training traces to flag any.
    pub fn threshold(&self) -> f64 {
        self.scorer.flag.threshold(self.false_alarms)
    }

    /// How many held-out scores its p-values rest on, if it gives p-values.
    pub fn held_out_scores(&self) -> Option<u64> {
        self.scorer.flag.ranks().map(Ranks::count)
    }

    pub(crate) fn ensemble(&self) -> &Arc<Ensemble> {
        &self.density.ensemble
    }

    pub(in crate::model) fn orders(&self, word: &[Symbol]) -> Orders {
        let (so_far, end) = self.before_the_end(word);
        let orders = self.orders_of(so_far, end);
        Orders { finished: self.training_score(word).unwrap_or(orders.finished), ..orders }
    }

    pub(super) fn orders_of(&self, so_far: Measures, end: Option<Chance>) -> Orders {
        let finished = self
            .score_of(&Measures { profile: so_far.profile.after(end), ..so_far }, Stage::Finished);
        let running = Score {
            log_probability: finished.log_probability,
            ..self.score_of(&so_far, Stage::Running)
        };
        Orders {
            finished,
            running,
            end_probability: end.map_or(0.0, |end| libm::exp(end.log)),
            ends_worst: end.is_some_and(|end| -end.of_automata >= so_far.profile.peak.1),
        }
    }

    pub(super) fn measures(&self, word: &[Symbol], stage: Stage) -> Measures {
        let (so_far, end) = self.before_the_end(word);
        Measures {
            profile: so_far.profile.after(end.filter(|_| stage == Stage::Finished)),
            ..so_far
        }
    }

    /// The measures of `word` as a running trace, and the chance that it ends.
    fn before_the_end(&self, word: &[Symbol]) -> (Measures, Option<Chance>) {
        let (Scorer { bags, allowance, .. }, mut contents) = (&*self.scorer, Contents::default());
        word.iter().for_each(|&symbol| bags.add(&mut contents, symbol));
        let mut chances = self.density.chances(word, 0.0);
        let end = chances.pop();
        (
            Measures {
                profile: Profile::new(*allowance).after(chances),
                oddity: bags.oddity(&contents, 0),
            },
            end,
        )
    }

    pub(super) fn score_of(&self, trace: &Measures, stage: Stage) -> Score {
        let (scorer, running) = (&self.scorer, stage == Stage::Running);
        let anomaly_score = if running { scorer.so_far(trace) } else { scorer.sum(trace) };
        let flag = scorer.running.as_ref().filter(|_| running).unwrap_or(&scorer.flag);
        let (p_value, anomalous) = flag.judge(anomaly_score, self.false_alarms);
        Score {
            log_probability: -trace.profile.surprise,
            anomaly_score,
            p_value,
            anomalous,
            most_surprising: scorer.worst_step(trace),
            running,
        }
    }
}

/// What a detector says of its own [training](super::training) traces.
impl Detector {
    /// The same detector, which gives held-out scores from now on if `sample` holds training traces.
    pub(crate) fn for_sample(&self, sample: &Sample) -> Self {
        let is_known =
            || self.fingerprint.as_ref().is_some_and(|known| known.overlap(sample).is_some());
        Self {
            holds_out: self.holds_out || !self.training.is_empty() && is_known(),
            ..self.clone()
        }
    }

    /// The held-out score of `word`, if it is taken to be a training trace and that score was kept.
    pub(super) fn training_score(&self, word: &[Symbol]) -> Option<Score> {
        let (ranks, hash) = (self.scorer.flag.ranks().filter(|_| self.holds_out)?, hash_word(word));
        let place = self.training.binary_search_by_key(&hash, |score| score.hash).ok()?;
        let TrainingScore { anomaly_score, log_probability, most_surprising, .. } =
            self.training[place];
        let p_value = ranks.p_value_among_others(anomaly_score);
        Some(Score {
            log_probability,
            anomaly_score,
            p_value: Some(p_value),
            anomalous: p_value <= self.false_alarms,
            most_surprising: most_surprising.min(word.len()),
            running: false,
        })
    }

    /// The positions of the traces of the training `sample` that are flagged and stand far out, the
    /// worst first.
    pub(crate) fn suspects(&self, sample: &Sample) -> Vec<usize> {
        if self.training.iter().all(|score| score.anomaly_score <= self.outlying) {
            return Vec::new();
        }
        let detector = Self { holds_out: true, ..self.clone() };
        let scores = self.ensemble().map_words(sample, |word| {
            let score = detector.training_score(word).filter(|score| score.anomalous)?;
            Some(score.anomaly_score).filter(|&score| score > self.outlying)
        });
        let count = scores.iter().flatten().count();
        most_anomalous(scores.into_iter().map(|score| score.unwrap_or(f64::NEG_INFINITY)), count)
    }
}
