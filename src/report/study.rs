//! The runs of several strategies on several problems, and their means.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Portrait;
use crate::Settings;
use crate::metrics::{Evaluation, mean};

/// Strategies, each run a number of times on each problem.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Study {
    /// The problems.
    pub problems: Vec<Problem>,
    /// The names of the strategies.
    pub strategies: Vec<String>,
    /// How often a strategy that draws at random is run on a problem.
    pub repeats: usize,
    /// The settings that shape the results and differ from the defaults.
    pub settings: BTreeMap<String, String>,
    /// The runs, by problem, then strategy, then repeat.
    pub runs: Vec<Run>,
}

/// A training and a test sample.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Problem {
    /// The name of its file.
    pub name: String,
    /// The number of training traces, if it is known.
    pub training_traces: Option<usize>,
}

/// One model, learned and scored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Its position in [`Study::problems`].
    pub problem: usize,
    /// Its position in [`Study::strategies`].
    pub strategy: usize,
    /// Which repeat it is, from 0.
    pub repeat: usize,
    /// The seed of its random choices.
    pub seed: u64,
    /// The wall time that it took on one thread.
    pub seconds: f64,
    /// Its figures on the test sample.
    pub scores: Evaluation,
    /// See [`growth`](super::growth). Empty where no report is wanted.
    pub growth: Vec<(usize, f64)>,
    /// A closer look at the model.
    pub portrait: Option<Portrait>,
}

/// A figure of a run.
#[derive(Clone, Copy, Debug)]
pub struct Metric {
    /// Its name in CSV and JSON.
    pub key: &'static str,
    /// Its heading in a table.
    pub title: &'static str,
    pub(super) decimals: usize,
    of: fn(&Run) -> Option<f64>,
}

const fn metric(
    key: &'static str,
    title: &'static str,
    decimals: usize,
    of: fn(&Run) -> Option<f64>,
) -> Metric {
    Metric { key, title, decimals, of }
}

pub(super) const MEMBERS: Metric =
    metric("members", "members", 0, |run| Some(run.scores.members as f64));
pub(super) const SECONDS: Metric = metric("seconds", "seconds", 4, |run| Some(run.seconds));
pub(super) const BALANCED_ACCURACY: Metric =
    metric("balanced_accuracy", "balanced acc.", 3, |run| Some(run.scores.balanced_accuracy));
pub(super) const DOUBLE_FAULT: Metric =
    metric("double_fault", "double fault", 3, |run| run.scores.double_fault);
pub(super) const ENTROPY: Metric = metric("entropy", "entropy", 3, |run| Some(run.scores.entropy));
pub(super) const CONNECTIVITY: Metric =
    metric("agreement_connectivity", "connectivity", 1, |run| run.scores.agreement_connectivity);

/// The figures that a study sums up, in the order of its tables.
pub const METRICS: [Metric; 9] = [
    MEMBERS,
    metric("states", "states", 0, |run| Some(run.scores.states)),
    SECONDS,
    metric("sensitivity", "sensitivity", 3, |run| run.scores.sensitivity),
    metric("specificity", "specificity", 3, |run| run.scores.specificity),
    BALANCED_ACCURACY,
    DOUBLE_FAULT,
    ENTROPY,
    CONNECTIVITY,
];

/// A mean over repeats.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation, given two or more repeats.
    pub deviation: Option<f64>,
}

/// The runs of one strategy, on one problem or on all.
#[derive(Clone, Debug)]
pub struct Summary<'s> {
    /// The strategy's position in [`Study::strategies`].
    pub strategy: usize,
    /// The runs. There is at least one.
    pub runs: Vec<&'s Run>,
}

impl Summary<'_> {
    /// Averages `metric` over the problems within each repeat, and then over the repeats. So the
    /// deviation says how much the result depends on the seed, not on the problem.
    pub fn spread(&self, metric: &Metric) -> Option<Spread> {
        let mut repeats = BTreeMap::<_, Vec<_>>::new();
        for run in &self.runs {
            repeats.entry(run.repeat).or_default().extend((metric.of)(run));
        }
        let values: Vec<f64> = repeats.into_values().filter_map(mean).collect();
        let mean = mean(values.iter().copied())?;
        let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
        let deviation = (values.len() > 1).then(|| (squares / (values.len() - 1) as f64).sqrt());
        Some(Spread { mean, deviation })
    }

    /// The number of problems that it has runs on.
    pub fn problems(&self) -> usize {
        self.runs.chunk_by(|a, b| a.problem == b.problem).count()
    }

    pub(super) fn is_ensemble(&self) -> bool {
        self.runs.iter().any(|run| run.scores.members > 1)
    }
}

impl Study {
    /// A study without runs.
    pub fn new(
        problems: Vec<Problem>,
        strategies: Vec<String>,
        repeats: usize,
        given: &Settings,
    ) -> Self {
        let (mut settings, usual) = (given.record(), Settings::default().record());
        settings.retain(|key, value| key != "heuristic-name" && usual.get(key) != Some(value));
        settings.extend(given.run.time_limit.map(|s| ("timelimit".to_owned(), s.to_string())));
        Self { problems, strategies, repeats, settings, runs: Vec::new() }
    }

    /// Adds `runs`, each in its place.
    pub fn add(&mut self, runs: impl IntoIterator<Item = Run>) {
        self.runs.extend(runs);
        self.runs.sort_by_key(|run| (run.problem, run.strategy, run.repeat));
    }

    /// Whether everything that its runs refer to exists. Ask this of a study from a file.
    pub fn is_sound(&self) -> bool {
        self.runs.iter().all(|run| {
            run.problem < self.problems.len()
                && run.strategy < self.strategies.len()
                && run.repeat < self.repeats
                && run.portrait.as_ref().is_none_or(Portrait::is_sound)
        })
    }

    /// The runs on one problem, or on all.
    pub fn runs_on(&self, problem: Option<usize>) -> &[Run] {
        let before = |problem| self.runs.partition_point(|run| run.problem < problem);
        problem.map_or(&self.runs, |problem| &self.runs[before(problem)..before(problem + 1)])
    }

    /// A summary for each strategy that has runs on `problem`, or on any.
    pub fn summaries(&self, problem: Option<usize>) -> Vec<Summary<'_>> {
        let mut by_strategy = BTreeMap::<_, Vec<_>>::new();
        for run in self.runs_on(problem) {
            by_strategy.entry(run.strategy).or_default().push(run);
        }
        by_strategy.into_iter().map(|(strategy, runs)| Summary { strategy, runs }).collect()
    }
}
