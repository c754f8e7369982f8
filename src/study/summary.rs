//! The means and deviations of a study's figures.

use std::collections::BTreeMap;

use serde::Serialize;

use super::metric::{Metric, PERPLEXITY};
use super::{Protocol, Study, Trial};
use crate::metrics::mean;
use crate::model::Task;

/// What a standard deviation is taken over. Runs that differ in anything else are averaged first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    /// The seeds of a held-out test.
    Seeds,
    /// The folds of one problem.
    Folds,
    /// Several cross-validated problems, whose folds have nothing to do with each other.
    Problems,
}

impl Over {
    /// Its name in a sentence.
    pub fn plural(self) -> &'static str {
        match self {
            Self::Seeds => "seeds",
            Self::Folds => "folds",
            Self::Problems => "problems",
        }
    }
}

/// The mean of some [values](Summary::values).
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Spread {
    /// The mean.
    pub mean: f64,
    /// The sample standard deviation, given two or more values.
    pub deviation: Option<f64>,
}

/// The runs of one entrant, on one problem or on all.
#[derive(Clone, Debug)]
pub struct Summary<'s> {
    /// Its number for [`Study::entrant`].
    pub entrant: usize,
    /// The runs. There is at least one.
    pub runs: Vec<&'s Trial>,
    over: Over,
}

impl Summary<'_> {
    /// The mean of `metric` for each seed, fold or problem: see [`Study::deviation_over`].
    pub fn values(&self, metric: &Metric) -> Vec<Option<f64>> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for run in &self.runs {
            let group = match self.over {
                Over::Seeds => run.repeat,
                Over::Folds => run.fold,
                Over::Problems => run.problem,
            };
            groups.entry(group).or_default().extend(run.get(metric));
        }
        groups.into_values().map(mean).collect()
    }

    /// The mean and the deviation of those [`values`](Self::values) that are defined.
    pub fn spread(&self, metric: &Metric) -> Option<Spread> {
        let values: Vec<f64> = self.values(metric).into_iter().flatten().collect();
        let mean = mean(values.iter().copied())?;
        let squares: f64 = values.iter().map(|value| (value - mean) * (value - mean)).sum();
        let deviation = (values.len() > 1).then(|| (squares / (values.len() - 1) as f64).sqrt());
        Some(Spread { mean, deviation })
    }

    /// The mean of [`spread`](Self::spread).
    pub fn mean(&self, metric: &Metric) -> Option<f64> {
        self.spread(metric).map(|spread| spread.mean)
    }

    /// The number of problems that it has runs on.
    pub fn problems(&self) -> usize {
        self.runs.chunk_by(|a, b| a.problem == b.problem).count()
    }
}

impl Study {
    /// A summary for each entrant that has runs on `problem`, or on any.
    pub fn summaries(&self, problem: Option<usize>) -> Vec<Summary<'_>> {
        let mut by_entrant = BTreeMap::<_, Vec<_>>::new();
        for run in self.runs_on(problem) {
            by_entrant.entry(run.entrant).or_default().push(run);
        }
        let over = self.deviation_over(problem);
        by_entrant.into_iter().map(|(entrant, runs)| Summary { entrant, runs, over }).collect()
    }

    /// The [`summaries`](Self::summaries) of one problem after another, each with its name.
    pub fn summaries_by_problem(&self) -> impl Iterator<Item = (&str, Summary<'_>)> {
        self.problems.iter().enumerate().flat_map(|(place, problem)| {
            self.summaries(Some(place)).into_iter().map(|summary| (&*problem.name, summary))
        })
    }

    /// What the deviations on `problem`, or on all, are taken over.
    pub fn deviation_over(&self, problem: Option<usize>) -> Over {
        match self.protocol {
            Protocol::HeldOut => Over::Seeds,
            _ if problem.is_none() && self.problems.len() > 1 => Over::Problems,
            _ => Over::Folds,
        }
    }

    /// Whether its runs are held-out tests of automata on labels, which have the members' variety.
    pub(crate) fn has_evaluations(&self) -> bool {
        self.runs.iter().any(|run| run.figures.get("positive_share").is_some())
    }

    pub(crate) fn task(&self) -> Task {
        self.runs.first().map_or(Task::Labels, |run| run.figures.task)
    }

    /// The figures that sum it up, in the order of its tables.
    pub fn metrics(&self) -> &'static [Metric] {
        self.table(None).0
    }

    /// The figure by which entrants are ranked on `problem`, or on all.
    pub(crate) fn main_metric(&self, problem: Option<usize>) -> Metric {
        self.table(problem).1
    }

    fn table(&self, problem: Option<usize>) -> (&'static [Metric], Metric) {
        let tables = self.task().profile().tables;
        let has = |key| self.runs_on(problem).iter().any(|run| run.figures.get(key).is_some());
        let chosen = tables.iter().find(|table| has(table.0)).unwrap_or(&tables[tables.len() - 1]);
        (chosen.1, chosen.2)
    }

    /// The summaries on `problem`, the best first; of equals, the last.
    pub(crate) fn ranked(&self, problem: usize) -> Vec<Summary<'_>> {
        let (metric, mut ranked) = (self.main_metric(Some(problem)), self.summaries(Some(problem)));
        let sign = if metric.key == PERPLEXITY.key { -1.0 } else { 1.0 };
        let merit = |of: &Summary<'_>| of.mean(&metric).map_or(f64::MIN, |mean| sign * mean);
        ranked.sort_by(|a, b| merit(a).total_cmp(&merit(b)));
        ranked.reverse();
        ranked
    }
}
