//! A study as one HTML file, without scripts.
//!
//! The text and the markup are in `templates/`. A template escapes every value except an
//! [`Svg`](markup::Svg).

use askama::Template;

use super::box_plot::BoxPlot;
use super::heat_map::HeatMaps;
use super::kind::Kind;
use super::table::{Cell, Table, tested_on};
use super::{agreement, chart, figures, histogram};
use crate::draw::markup;
use crate::error::counted;
use crate::study::{BALANCED_ACCURACY, CONNECTIVITY, DOUBLE_FAULT, ENTROPY};
use crate::study::{Entrant, Metric, Over, Portrait, ProblemFile, Protocol, Study, Summary};
use crate::text::{file_names, visible};

/// What a report is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject<'a> {
    /// Strategies, whose seconds are those of learning.
    Strategies,
    /// The model in the file of this name, whose seconds are those of predicting.
    Model(&'a str),
}

/// The report of a study.
pub fn page(study: &Study, subject: Subject<'_>) -> String {
    let problems = match &study.problems[..] {
        [only] => only.name.clone(),
        all => counted(all.len(), "problem"),
    };
    let (title, timed) = match (subject, &study.strategies[..]) {
        (Subject::Model(name), _) => {
            (format!("{} on {problems}", file_names(&[name])[0]), "predict")
        }
        (_, [only]) => (format!("{only} on {problems}"), "learn"),
        (_, all) => (format!("{} strategies on {problems}", all.len()), "learn"),
    };
    let sections = (0..study.problems.len()).filter_map(|at| Section::of(study, at)).collect();
    let (kind, overall) = (Kind::of(study), Table::of(study, None));
    let scored_on =
        study.runs.iter().find_map(|run| run.figures.of_training()).unwrap_or("test traces");
    finished(&Page { study, kind, title, scored_on, timed, overall, sections })
}

/// The text of a `page`, without characters that could reorder its lines.
pub(super) fn finished(page: &impl ToString) -> String {
    Vec::from_iter(page.to_string().split('\n').map(visible)).join("\n")
}

#[derive(Template)]
#[template(path = "page.html", config = "src/report/askama.toml")]
struct Page<'a> {
    study: &'a Study,
    kind: Kind,
    title: String,
    scored_on: &'a str,
    /// What the seconds are spent on.
    timed: &'a str,
    overall: Table,
    sections: Vec<Section<'a>>,
}

/// An entrant, and the model that it learned with the first seed.
type Portrayed<'a> = (Entrant<'a>, &'a Portrait);

/// The results on one problem.
struct Section<'a> {
    problem: &'a ProblemFile,
    tested_on: String,
    table: Table,
    summaries: Vec<Summary<'a>>,
    /// The metric that ranks the entrants, the best entrant, and its value.
    metric: Metric,
    best: Entrant<'a>,
    figure: Cell,
    /// The best model that can be drawn.
    drawn: Option<Portrayed<'a>>,
    /// The best ensemble whose members disagree, or else the best ensemble.
    disputed: Option<Portrayed<'a>>,
    /// The ensembles that have a matrix of agreement, in the order of the table.
    mapped: Vec<Portrayed<'a>>,
}

impl<'a> Section<'a> {
    fn of(study: &'a Study, problem: usize) -> Option<Self> {
        let (summaries, ranked) = (study.summaries(Some(problem)), study.ranked(problem));
        let (best, metric) = (ranked.first()?, study.main_metric(Some(problem)));
        let portrayed =
            |of: &Summary<'a>| Some((study.entrant(of.entrant), of.runs[0].portrait.as_ref()?));
        let ensemble = |of: &Summary<'a>| portrayed(of).filter(|(_, it)| it.diagram.members > 1);
        let ensembles = summaries.iter().filter_map(ensemble);
        Some(Self {
            problem: &study.problems[problem],
            tested_on: tested_on(study, best.runs[0]),
            table: Table::of(study, Some(problem)),
            metric,
            best: study.entrant(best.entrant),
            figure: Cell::of(best, &metric),
            drawn: ranked.iter().find_map(portrayed),
            disputed: ranked.iter().filter_map(ensemble).min_by_key(|it| it.1.disputes.is_empty()),
            mapped: ensembles.filter(|(_, portrait)| !portrait.agreement.is_empty()).collect(),
            summaries,
        })
    }
}
