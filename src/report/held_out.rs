//! The page of a held-out test of models of traces.

use askama::Template;

use super::chart::{Chart, key};
use super::markup::Svg;
use super::table::{Cell, Table};
use super::{agreement, figures};
use crate::study::{BALANCED_ACCURACY, CONNECTIVITY, DOUBLE_FAULT, ENTROPY};
use crate::study::{Dispute, Portrait, ProblemFile, Study, Summary};

#[derive(Template)]
#[template(path = "held_out.html", config = "src/report/askama.toml")]
pub(super) struct HeldOut<'a> {
    study: &'a Study,
    title: String,
    /// What the seconds are spent on.
    timed: &'a str,
    overall: Table,
    accuracy: Plot,
    double_fault: Plot,
    entropy: Plot,
    connectivity: Plot,
    time: Plot,
    size: Plot,
    sections: Vec<Section<'a>>,
}

struct Plot {
    svg: Svg,
    /// The marker and the name of each series that has points.
    legend: Vec<(Svg, String)>,
}

/// What the page says of one problem.
struct Section<'a> {
    problem: &'a ProblemFile,
    test_traces: usize,
    best: String,
    accuracy: Cell,
    table: Table,
    models: Option<Models<'a>>,
}

/// The heat maps of all ensembles on a problem, and more of the most accurate models.
struct Models<'a> {
    has_ensembles: bool,
    maps: Vec<AgreementMap>,
    colour_key: Svg,
    disputed_by: String,
    disputes: &'a [Dispute],
    drawn_by: String,
    drawn_members: usize,
    drawing: Svg,
}

struct AgreementMap {
    name: String,
    shown: usize,
    members: usize,
    svg: Svg,
}

impl<'a> HeldOut<'a> {
    pub(super) fn new(study: &'a Study, title: String, timed: &'a str) -> Self {
        let plot = |chart: Chart<'_>| {
            let entry = |series| (key(series), study.entrant(series).to_string());
            Plot { svg: chart.svg(), legend: chart.series().into_iter().map(entry).collect() }
        };
        let by_share = |metric, title| plot(figures::against_share(study, metric, title));
        let seconds = format!("Seconds to {timed}, on one thread (log scale)");
        Self {
            study,
            title,
            timed,
            overall: Table::of(study, None),
            accuracy: by_share(&BALANCED_ACCURACY, "Balanced accuracy"),
            double_fault: by_share(&DOUBLE_FAULT, "Double fault"),
            entropy: by_share(&ENTROPY, "Entropy"),
            connectivity: by_share(&CONNECTIVITY, "Agreement connectivity"),
            time: plot(figures::against_time(study, &seconds)),
            size: plot(figures::against_size(study)),
            sections: (0..study.problems.len()).filter_map(|at| Section::of(study, at)).collect(),
        }
    }
}

impl<'a> Section<'a> {
    fn of(study: &'a Study, problem: usize) -> Option<Self> {
        let ranked = study.ranked(problem);
        let best = ranked.first()?;
        Some(Self {
            problem: &study.problems[problem],
            test_traces: best.runs[0].cases(),
            best: study.entrant(best.entrant).to_string(),
            accuracy: Cell::of(best, &BALANCED_ACCURACY),
            table: Table::of(study, Some(problem)),
            models: Models::of(study, &ranked),
        })
    }
}

impl<'a> Models<'a> {
    fn of(study: &'a Study, ranked: &[Summary<'a>]) -> Option<Self> {
        let portrayed = |of: &Summary<'a>| Some((of.entrant, of.runs[0].portrait.as_ref()?));
        let ranked: Vec<(usize, &Portrait)> = ranked.iter().filter_map(portrayed).collect();
        let mut ensembles = ranked.clone();
        ensembles.retain(|(_, portrait)| portrait.diagram.members > 1);
        let (drawn, has_ensembles) = (*ranked.first()?, !ensembles.is_empty());
        let split = ensembles.iter().find(|(_, portrait)| !portrait.disputes.is_empty());
        let disputed = *split.or(ensembles.first()).unwrap_or(&drawn);
        let name = |entrant: usize| study.entrant(entrant).to_string();

        ensembles.retain(|(_, portrait)| !portrait.agreement.is_empty());
        ensembles.sort_by_key(|&(entrant, _)| entrant);
        let shades = agreement::shades(ensembles.iter().map(|&(_, portrait)| portrait));
        let map = |(entrant, portrait): (usize, &Portrait)| AgreementMap {
            name: name(entrant),
            shown: portrait.members.len(),
            members: portrait.diagram.members,
            svg: agreement::map(portrait, shades),
        };
        Some(Self {
            has_ensembles,
            maps: ensembles.into_iter().map(map).collect(),
            colour_key: agreement::colour_key(shades),
            disputed_by: name(disputed.0),
            disputes: &disputed.1.disputes,
            drawn_by: name(drawn.0),
            drawn_members: drawn.1.diagram.members,
            drawing: drawn.1.diagram.svg(),
        })
    }
}
