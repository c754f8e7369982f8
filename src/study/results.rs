//! The runs of a study, as plain data.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::plan::MOST;
use super::{Grid, Origin, Portrait, Protocol, Task};
use crate::metrics::{self, Classification, Conformance, Detection, Evaluation};
use crate::{Error, Model, Result, Sample, Settings};

/// Entrants, each run a number of times on each problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Study {
    /// The problems.
    pub problems: Vec<Problem>,
    /// The names of the strategies.
    pub strategies: Vec<String>,
    /// The settings that are varied.
    #[serde(default)]
    pub grid: Grid,
    /// Which cases the models are tested on.
    #[serde(default)]
    pub protocol: Protocol,
    /// The share of the training labels that were kept, if some were hidden.
    pub labelled: Option<f64>,
    /// The number of seeds for each strategy that draws at random.
    pub repeats: usize,
    /// The settings that shape the results and differ from the defaults. The grid overrides them.
    pub settings: BTreeMap<String, String>,
    /// The runs, by problem, then entrant, then fold, then repeat.
    pub runs: Vec<Run>,
    /// The entrants that have no runs on some problem, in the same order.
    #[serde(default)]
    pub left_out: Vec<LeftOut>,
    /// A file holds this beside the study.
    #[serde(skip)]
    pub(crate) origin: Origin,
}

/// One dataset of a study.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Run {
    /// Its position in [`Study::problems`].
    pub problem: usize,
    /// Its number for [`Study::entrant`]. Without a grid, that is the position of its strategy.
    #[serde(rename = "strategy")]
    pub entrant: usize,
    /// The fold that it is tested on, from 0. A held-out test has only one.
    #[serde(default)]
    pub fold: usize,
    /// Which repeat it is, from 0.
    pub repeat: usize,
    /// The seed of its random choices.
    pub seed: u64,
    /// The wall time that it took on one thread.
    pub seconds: f64,
    /// Its figures on the test cases.
    pub scores: Scores,
    /// See [`metrics::growth`]. Empty where no report is wanted.
    pub growth: Vec<(usize, f64)>,
    /// A closer look at the model.
    pub portrait: Option<Portrait>,
}

/// The figures of a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Scores {
    /// Those of a model of traces in a held-out test, which include the variety of its members.
    Evaluation(Evaluation),
    /// Those of a fold, or of a mixture.
    Classification(Classification),
    /// Those of a model of normal traces.
    Detection(Detection),
    /// Those of a model of Mealy machines.
    Conformance(Conformance),
}

impl Scores {
    /// See [`metrics::faults`] for `normal`.
    pub(super) fn of(
        model: &Model,
        task: Task,
        test: &Sample,
        protocol: &Protocol,
        normal: Option<&str>,
    ) -> Result<Self> {
        Ok(match (task, protocol) {
            (Task::Labels, Protocol::HeldOut) => Self::Evaluation(metrics::evaluate(model, test)?),
            (Task::Labels, _) => Self::Classification(Classification::of(model, test)),
            (Task::Anomalies, _) if !model.is_probabilistic() => {
                let cause = "it gives no probabilities, and the traces have no labels to predict";
                return Err(Error::Data(cause.to_owned()));
            }
            (Task::Anomalies, _) => Self::Detection(Detection::of(model, test, normal)?),
            (Task::Outputs, _) if !model.is_mealy() => {
                return Err(Error::Data("it learns no outputs".to_owned()));
            }
            (Task::Outputs, _) => Self::Conformance(Conformance::of(model, test)?),
        })
    }

    pub(super) fn task(&self) -> Task {
        match self {
            Self::Evaluation(_) | Self::Classification(_) => Task::Labels,
            Self::Detection(_) => Task::Anomalies,
            Self::Conformance(_) => Task::Outputs,
        }
    }

    /// The figures, if they are an [`Evaluation`].
    pub fn evaluation(&self) -> Option<&Evaluation> {
        if let Self::Evaluation(scores) = self { Some(scores) } else { None }
    }

    /// The figures, if they are a [`Classification`].
    pub fn classification(&self) -> Option<&Classification> {
        if let Self::Classification(scores) = self { Some(scores) } else { None }
    }

    /// The figures, if they are a [`Detection`].
    pub fn detection(&self) -> Option<&Detection> {
        if let Self::Detection(scores) = self { Some(scores) } else { None }
    }

    /// The figures, if they are a [`Conformance`].
    pub fn conformance(&self) -> Option<&Conformance> {
        if let Self::Conformance(scores) = self { Some(scores) } else { None }
    }

    /// The number of members and their mean number of states, where those are recorded.
    pub(super) fn size(&self) -> Option<(usize, f64)> {
        match *self {
            Self::Evaluation(Evaluation { members, states, .. })
            | Self::Detection(Detection { members, states, .. })
            | Self::Conformance(Conformance { members, states, .. }) => Some((members, states)),
            Self::Classification(_) => None,
        }
    }

    /// The double fault, the entropy and the agreement connectivity, where those are recorded.
    pub(super) fn variety(&self) -> Option<(Option<f64>, f64, Option<f64>)> {
        match *self {
            Self::Evaluation(Evaluation {
                double_fault, entropy, agreement_connectivity, ..
            })
            | Self::Conformance(Conformance {
                double_fault,
                entropy,
                agreement_connectivity,
                ..
            }) => Some((double_fault, entropy, agreement_connectivity)),
            Self::Classification(_) | Self::Detection(_) => None,
        }
    }

    /// The number of cases that were scored.
    pub fn cases(&self) -> usize {
        match self {
            Self::Evaluation(scores) => scores.traces,
            Self::Classification(scores) => scores.cases,
            Self::Detection(scores) => scores.traces,
            Self::Conformance(scores) => scores.traces,
        }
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

    /// The runs on one problem, or on all.
    pub fn runs_on(&self, problem: Option<usize>) -> &[Run] {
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
        let is_sound = |run: &Run| {
            exists(run.problem, run.entrant)
                && run.repeat < self.repeats
                && run.portrait.as_ref().is_none_or(Portrait::is_sound)
        };
        (1..=MOST).contains(&entrants)
            && self.runs.iter().all(is_sound)
            && self.left_out.iter().all(|left_out| exists(left_out.problem, left_out.entrant))
    }
}
