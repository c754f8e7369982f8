//! The page of a held-out test of models without labels: of normal traces, or Mealy machines.

use askama::Template;

use super::histogram::histogram;
use super::markup::Svg;
use super::table::{Cell, Table};
use crate::model::Task;
use crate::study::{Anomalies, Portrait, Study};

#[derive(Template)]
#[template(path = "unlabelled.html", config = "src/report/askama.toml")]
pub(super) struct Unlabelled<'a> {
    study: &'a Study,
    title: String,
    /// What the seconds are spent on.
    timed: &'a str,
    overall: Table,
    sections: Vec<Section<'a>>,
}

/// What the page says of one problem, and of the best model of it.
struct Section<'a> {
    name: &'a str,
    test_traces: usize,
    best: String,
    figure: Cell,
    table: Table,
    portrait: Option<(&'a Portrait, Svg)>,
    anomalies: Option<(&'a Anomalies, Svg)>,
}

impl<'a> Unlabelled<'a> {
    pub(super) fn new(study: &'a Study, title: String, timed: &'a str) -> Self {
        let sections = (0..study.problems.len()).filter_map(|at| Section::of(study, at)).collect();
        Self { study, title, timed, overall: Table::of(study, None), sections }
    }
}

impl<'a> Section<'a> {
    fn of(study: &'a Study, problem: usize) -> Option<Self> {
        let metric = study.main_metric(Some(problem));
        let best = study.ranked(problem).into_iter().next()?;
        let portrait = best.runs[0].portrait.as_ref();
        let anomalies = portrait.and_then(|portrait| portrait.anomalies.as_ref());
        Some(Self {
            name: &study.problems[problem].name,
            test_traces: best.runs[0].cases(),
            best: study.entrant(best.entrant).to_string(),
            figure: Cell::of(&best, &metric),
            table: Table::of(study, Some(problem)),
            portrait: portrait.map(|portrait| (portrait, portrait.diagram.svg())),
            anomalies: anomalies.map(|anomalies| (anomalies, histogram(anomalies))),
        })
    }
}
