//! The page of a study that ranks by AUC: a cross-validation, or a test of mixtures.

use askama::Template;

use super::box_plot::BoxPlot;
use super::heat_map::HeatMaps;
use super::table::{Cell, Table, tested_on};
use crate::study::{AUC, Entrant, Over, Protocol, Study, Summary};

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
    auc: Cell,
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
        let auc = |summary: &Summary<'_>| summary.mean(&AUC).unwrap_or(0.0);
        let best = summaries.iter().max_by(|a, b| auc(a).total_cmp(&auc(b)))?;
        Some(Self {
            name: &study.problems[problem].name,
            tested_on: tested_on(study, problem),
            best: study.entrant(best.entrant),
            auc: Cell::of(best, &AUC),
            table: Table::of(study, Some(problem)),
            spread: BoxPlot::of(study, &summaries),
            grid: HeatMaps::of(study, &summaries),
        })
    }
}
