//! The runs of a study, as plain data.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::metric::{Metric, SECONDS};
use super::plan::MOST;
use super::{Grid, Portrait, Protocol};

use crate::Settings;
use crate::error::counted;
use crate::predictor::Figures;
use crate::shard::Shard;

/// Entrants, each run a number of times on each problem.
#[derive(Clone, Debug, PartialEq)]
pub struct Study {
    /// The problems.
    pub problems: Vec<ProblemFile>,
    /// The names of the strategies.
    pub strategies: Vec<String>,
    /// The settings that are varied.
    pub grid: Grid,
    /// Which cases the models are tested on.
    pub protocol: Protocol,
    /// The share of the training labels that were kept, if some were hidden.
    pub labelled: Option<f64>,
    /// The number of seeds for each strategy that draws at random.
    pub repeats: usize,
    /// The settings that shape the results and differ from the defaults. The grid overrides them.
    pub settings: BTreeMap<String, String>,
    /// The runs, by problem, then entrant, then fold, then repeat.
    pub runs: Vec<Trial>,
    /// The entrants that have no runs on some problem, in the same order.
    pub left_out: Vec<LeftOut>,

    pub(crate) origin: Origin,
}

/// The facts, besides its public fields, that show whether shards belong to one study.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Origin {
    /// The release that made it. Another may learn other models.
    pub(super) release: String,
    /// None for a whole study.
    pub(super) shard: Option<Shard>,
    /// For each problem, hashes of its parts. Unlike its name, they stay when a file moves.
    pub(super) fingerprints: Vec<Vec<String>>,
    /// Whether it was interrupted, and so lacks runs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) unfinished: bool,
}

impl Origin {
    pub(super) fn new(shard: Option<Shard>) -> Self {
        Self { release: env!("CARGO_PKG_VERSION").to_owned(), shard, ..Self::default() }
    }
}

/// One dataset of a study.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProblemFile {
    /// The name of its file.
    pub name: String,
    /// The number of training traces of a held-out test, if it is known.
    pub training_traces: Option<usize>,
}

/// A strategy under one variant of the grid. It displays as `mixture states=2`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Entrant<'s> {
    /// The name of the strategy.
    pub strategy: &'s str,
    /// The value of each varied setting.
    pub varied: BTreeMap<&'s str, &'s str>,
}

impl fmt::Display for Entrant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.strategy)?;
        self.varied.iter().try_for_each(|(key, value)| write!(f, " {key}={value}"))
    }
}

/// One model, learned and scored.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// Its position in [`Study::problems`].
    pub problem: usize,
    /// Its number for [`Study::entrant`]. Without a grid, that is the position of its strategy.
    pub entrant: usize,
    /// The fold that it is tested on, from 0. A held-out test has only one.
    pub fold: usize,
    /// Which repeat it is, from 0.
    pub repeat: usize,
    /// The seed of its random choices.
    pub seed: u64,
    /// The wall time that it took on one thread.
    pub seconds: f64,
    /// Its figures on the test cases.
    pub figures: Figures,
    /// See [`growth`](crate::metrics::growth). It is empty where no report is wanted.
    pub(crate) growth: Vec<(usize, f64)>,
    /// A closer look at the model.
    pub(crate) portrait: Option<Portrait>,
}

impl Trial {
    /// The value of `metric`, if it is defined.
    pub fn get(&self, metric: &Metric) -> Option<f64> {
        if metric.key == SECONDS.key { Some(self.seconds) } else { self.figures.get(metric.key) }
    }

    /// The number of cases that were scored.
    pub fn cases(&self) -> usize {
        self.figures.get("traces").or(self.figures.get("cases")).unwrap_or(0.0) as usize
    }
}

/// An entrant that refused a problem, or one fold of it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// The position of the problem in [`Study::problems`].
    pub problem: usize,
    /// The number of the entrant for [`Study::entrant`].
    pub entrant: usize,
    /// Its reason.
    pub cause: String,
}

impl Study {
    /// A held-out test without problems or runs.
    pub(super) fn new(strategies: Vec<String>, given: &Settings) -> Self {
        let (mut settings, usual) = (given.record(), Settings::default().record());
        settings.retain(|key, value| key != "heuristic-name" && usual.get(key) != Some(value));
        settings.extend(given.run.time_limit.map(|s| ("timelimit".to_owned(), s.to_string())));
        Self {
            problems: Vec::new(),
            strategies,
            grid: Grid::default(),
            protocol: Protocol::HeldOut,
            labelled: None,
            repeats: 1,
            settings,
            runs: Vec::new(),
            left_out: Vec::new(),
            origin: Origin::new(None),
        }
    }

    /// The entrant with a `number` that a run or a [`LeftOut`] of this study has.
    pub fn entrant(&self, number: usize) -> Entrant<'_> {
        let variants = self.grid.variants();
        let strategy = &self.strategies[number / variants];
        Entrant { strategy, varied: self.grid.variant(number % variants) }
    }

    /// A warning for each entrant that is [left out](Self::left_out), and one if runs are missing.
    pub fn warnings(&self) -> impl Iterator<Item = String> {
        let left_out = self.left_out.iter().map(|LeftOut { entrant, cause, .. }| {
            format!("warning: {} is left out: {cause}", self.entrant(*entrant))
        });
        let runs = counted(self.runs.len(), "run");
        left_out.chain(self.origin.unfinished.then(|| {
            format!("warning: the study was interrupted after {runs}, so its means may not compare")
        }))
    }

    /// The runs on one problem, or on all.
    pub fn runs_on(&self, problem: Option<usize>) -> &[Trial] {
        let before = |problem| self.runs.partition_point(|run| run.problem < problem);
        problem.map_or(&self.runs, |problem| &self.runs[before(problem)..before(problem + 1)])
    }

    /// Puts the runs in order. An entrant that refused one fold of a problem loses its runs on the
    /// others, as their mean could not be compared.
    pub(crate) fn tidy(&mut self) {
        let Self { runs, left_out, .. } = self;
        let key = |left_out: &LeftOut| (left_out.problem, left_out.entrant);
        left_out.sort();
        left_out.dedup_by_key(|left_out| key(left_out));
        runs.retain(|run| left_out.binary_search_by_key(&(run.problem, run.entrant), key).is_err());
        runs.sort_by_key(|run| (run.problem, run.entrant, run.fold, run.repeat));
    }

    /// Whether everything that it refers to exists. A study from a file may be damaged.
    pub(crate) fn is_sound(&self) -> bool {
        let entrants = self.grid.variants().saturating_mul(self.strategies.len());
        let exists = |problem, entrant| problem < self.problems.len() && entrant < entrants;
        let is_sound = |run: &Trial| {
            exists(run.problem, run.entrant)
                && run.repeat < self.repeats
                && run.portrait.as_ref().is_none_or(Portrait::is_sound)
        };
        (1..=MOST).contains(&entrants)
            && self.runs.iter().all(is_sound)
            && self.left_out.iter().all(|left_out| exists(left_out.problem, left_out.entrant))
    }
}
