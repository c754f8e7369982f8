//! The means of a study as rows of text, for a terminal or a page.

use std::fmt;

use super::study::{BALANCED_ACCURACY, METRICS, Metric, SECONDS, Spread, Study, Summary};

/// The means of each strategy, on one problem or on all.
#[derive(Clone, Debug)]
pub struct Table {
    /// The headings of the columns that name a row.
    pub(super) names: Vec<String>,
    pub(super) metrics: &'static [Metric],
    /// The position of the metric that matters most.
    pub(super) main: usize,
    pub(super) rows: Vec<Row>,
}

#[derive(Clone, Debug)]
pub(super) struct Row {
    /// Which marker it has in charts.
    pub(super) series: usize,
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
        // Sizes and times go without their deviation, to save room.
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

impl Table {
    /// The table of one `problem`, or of all.
    pub fn of(study: &Study, problem: Option<usize>) -> Self {
        let row = |summary: Summary<'_>| {
            let mut name = study.strategies[summary.strategy].clone();
            if problem.is_none() && summary.problems() < study.problems.len() {
                name += &format!(" (only {} of {})", summary.problems(), study.problems.len());
            }
            let cells = METRICS.iter().map(|metric| Cell::of(&summary, metric)).collect();
            Row { series: summary.strategy, names: vec![name], cells }
        };
        Self {
            names: vec!["strategy".to_owned()],
            metrics: &METRICS,
            main: METRICS.iter().position(|m| m.key == BALANCED_ACCURACY.key).unwrap_or(0),
            rows: study.summaries(problem).into_iter().map(row).collect(),
        }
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
