//! The page of a cross-validation, or of a test of mixtures.

use askama::Template;

use super::box_plot::BoxPlot;
use super::heat_map::HeatMaps;
use super::table::{Cell, Table, tested_on};
use crate::model::Task;
use crate::study::{Entrant, Metric, Over, Protocol, Study};

#[derive(Template)]
#[template(path = "folds.html", config = "src/report/askama.toml")]
pub(super) struct Folds<'a> {
    study: &'a Study,
    title: String,
    overall: Table,
    /// What one problem's deviations are taken over.
    over: Over,
    sections: Vec<Section<'a>>,
}

/// What the page says of one problem.
struct Section<'a> {
    name: &'a str,
    tested_on: String,
    best: Entrant<'a>,
    metric: Metric,
    figure: Cell,
    table: Table,
    spread: BoxPlot,
    grid: Option<HeatMaps<'a>>,
}

impl<'a> Folds<'a> {
    pub(super) fn new(study: &'a Study, title: String) -> Self {
        let sections = (0..study.problems.len()).filter_map(|at| Section::of(study, at)).collect();
        let (overall, over) = (Table::of(study, None), study.deviation_over(Some(0)));
        Self { study, title, overall, over, sections }
    }
}

impl<'a> Section<'a> {
    fn of(study: &'a Study, problem: usize) -> Option<Self> {
        let summaries = study.summaries(Some(problem));
        let metric = study.main_metric(Some(problem));
        let best = study.ranked(problem).into_iter().next()?;
        Some(Self {
            name: &study.problems[problem].name,
            tested_on: tested_on(study, problem),
            best: study.entrant(best.entrant),
            metric,
            figure: Cell::of(&best, &metric),
            table: Table::of(study, Some(problem)),
            spread: BoxPlot::of(study, &summaries, &metric),
            grid: HeatMaps::of(study, &summaries, &metric),
        })
    }
}
