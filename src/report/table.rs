//! The means of a study as rows of text, for a terminal or a page.

use std::collections::BTreeSet;
use std::fmt;

use super::kind::Kind;
use crate::study::{Metric, Over, SECONDS, Spread, Study, Summary, Trial};

const TIME: &str = "seconds: to learn one model, on one thread";

/// The means of each entrant, on one problem or on all.
#[derive(Clone, Debug)]
pub struct Table {
    title: String,
    /// The headings of the columns that name a row.
    pub(super) names: Vec<String>,
    pub(super) metrics: &'static [Metric],
    /// The position of the metric that ranks the entrants.
    pub(super) main: usize,
    pub(super) rows: Vec<Row>,
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    /// The series of its marker, if the page has charts.
    pub(super) series: Option<usize>,
    pub(super) names: Vec<String>,
    pub(super) cells: Vec<Cell>,
}

/// `0.712 ±0.004`, or a dash.
#[derive(Clone, Debug)]
pub(super) struct Cell {
    pub(super) mean: String,
    pub(super) deviation: Option<String>,
}

impl Cell {
    pub(super) fn of(summary: &Summary<'_>, metric: &Metric) -> Self {
        let Some(Spread { mean, deviation }) = summary.spread(metric) else {
            return Self { mean: "-".to_owned(), deviation: None };
        };
        let decimals = metric.decimals;
        // Sizes and times are shown without their deviation, to keep the table narrow.
        let deviation = deviation.filter(|_| decimals > 0 && metric.key != SECONDS.key);
        Self {
            mean: format!("{mean:.decimals$}"),
            deviation: deviation.map(|deviation| format!("±{deviation:.decimals$}")),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.mean)?;
        self.deviation.iter().try_for_each(|deviation| write!(f, " {deviation}"))
    }
}

/// Each problem, and then all together if there are several.
pub(super) fn scopes(study: &Study) -> impl Iterator<Item = Option<usize>> {
    let count = study.problems.len();
    (0..count).map(Some).chain((count > 1).then_some(None))
}

impl Table {
    /// A table for each problem that has runs, and one for all together if there are several.
    pub fn all(study: &Study) -> Vec<Self> {
        let tables = scopes(study).map(|scope| Self::of(study, scope));
        tables.filter(|table| !table.rows.is_empty()).collect()
    }

    /// What the seconds and the deviations in [`all`](Self::all) tables mean.
    pub fn footnote(study: &Study) -> String {
        let deviation = match (study.deviation_over(None), study.repeats) {
            (Over::Seeds, 1) => return TIME.to_owned(),
            (Over::Seeds, repeats) => format!("{repeats} seeds"),
            (Over::Folds, _) => "folds".to_owned(),
            (Over::Problems, _) => "folds, and in the last table over problems".to_owned(),
        };
        format!("{TIME}; ±: standard deviation over {deviation}")
    }

    pub(super) fn of(study: &Study, problem: Option<usize>) -> Self {
        let (metrics, has_charts) = (study.metrics(), Kind::of(study) == Kind::Classifiers);
        let row = |summary: Summary<'_>| {
            let entrant = study.entrant(summary.entrant);
            let mut names = vec![entrant.strategy.to_owned()];
            if problem.is_none() && summary.problems() < study.problems.len() {
                names[0] += &format!(" (only {} of {})", summary.problems(), study.problems.len());
            }
            names.extend(entrant.varied.into_values().map(str::to_owned));
            Row {
                series: has_charts.then_some(summary.entrant),
                names,
                cells: metrics.iter().map(|metric| Cell::of(&summary, metric)).collect(),
            }
        };
        let title = match problem.and(study.runs_on(problem).first()) {
            Some(run) => {
                format!("{} ({})", study.problems[run.problem].name, tested_on(study, run))
            }
            None => format!("mean over {} problems", study.problems.len()),
        };
        let (main, varied) = (study.main_metric(problem), study.grid.axes().keys().cloned());
        Self {
            title,
            names: ["strategy".into()].into_iter().chain(varied).collect(),
            metrics,
            main: metrics.iter().position(|metric| metric.key == main.key).unwrap_or(0),
            rows: study.summaries(problem).into_iter().map(row).collect(),
        }
    }

    /// The problem or problems that it covers.
    pub fn title(&self) -> &str {
        &self.title
    }

    /// How many columns name the entrant. The rest hold figures.
    pub fn name_columns(&self) -> usize {
        self.names.len()
    }

    /// The header, and then each row.
    pub fn text(&self) -> Vec<Vec<String>> {
        let titles = self.metrics.iter().map(|metric| metric.title.to_owned());
        let header = self.names.iter().cloned().chain(titles).collect();
        let row = |row: &Row| {
            row.names.iter().cloned().chain(row.cells.iter().map(Cell::to_string)).collect()
        };
        [header].into_iter().chain(self.rows.iter().map(row)).collect()
    }
}

/// What the problem of `run` was tested on: `60 test traces`, or `means of 10 folds`.
pub(super) fn tested_on(study: &Study, run: &Trial) -> String {
    let folds = BTreeSet::from_iter(study.runs_on(Some(run.problem)).iter().map(|run| run.fold));
    match (study.deviation_over(Some(run.problem)), Kind::of(study)) {
        (Over::Seeds, Kind::Spread { .. }) => format!("{} test records", run.cases()),
        (Over::Seeds, _) => format!("{} test traces", run.cases()),
        _ => format!("means of {} folds", folds.len()),
    }
}
