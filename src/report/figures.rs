//! The charts of a study.

use std::collections::BTreeSet;

use super::chart::{Chart, Point, Scale};
use super::study::{BALANCED_ACCURACY, Metric, SECONDS, Study, Summary};
use super::table::Cell;
use crate::metrics::mean;

/// Each problem's name with each of its summaries.
fn by_problem(study: &Study) -> impl Iterator<Item = (&str, Summary<'_>)> {
    study.problems.iter().enumerate().flat_map(|(place, problem)| {
        study.summaries(Some(place)).into_iter().map(|summary| (&*problem.name, summary))
    })
}

/// `metric` against the share of positive traces. Only accuracy means much for one automaton.
pub(super) fn against_share<'a>(study: &Study, metric: &Metric, title: &'a str) -> Chart<'a> {
    let point = |(name, summary): (&str, Summary<'_>)| {
        let counts = summary.is_ensemble() || metric.key == BALANCED_ACCURACY.key;
        let spread = summary.spread(metric).filter(|_| counts)?;
        let strategy = &study.strategies[summary.strategy];
        Some(Point {
            series: summary.strategy,
            x: mean(summary.runs.iter().map(|run| run.scores.positive_share))?,
            y: spread.mean,
            deviation: spread.deviation.unwrap_or(0.0),
            faint: false,
            note: format!("{strategy} on {name}: {}", Cell::of(&summary, metric)),
        })
    };
    Chart {
        x: ("Share of positive test traces", Scale::Percent),
        y: title,
        joined: false,
        points: by_problem(study).filter_map(point).collect(),
    }
}

pub(super) fn against_time<'a>(study: &Study, title: &'a str) -> Chart<'a> {
    let point = |name: &str, summary: Summary<'_>, faint| {
        let (x, y) = (summary.spread(&SECONDS)?.mean, summary.spread(&BALANCED_ACCURACY)?.mean);
        let note = format!("{} on {name}: {y:.3} in {x:.3} s", study.strategies[summary.strategy]);
        Some(Point { series: summary.strategy, x, y, deviation: 0.0, faint, note })
    };
    let each = by_problem(study).filter(|_| study.problems.len() > 1);
    let each = each.filter_map(|(name, summary)| point(name, summary, true));
    let means = study.summaries(None).into_iter().filter_map(|all| point("average", all, false));
    let points = each.chain(means).collect();
    Chart { x: (title, Scale::Log), y: "Balanced accuracy", joined: false, points }
}

pub(super) fn against_size(study: &Study) -> Chart<'static> {
    let mut points = Vec::new();
    for Summary { strategy, runs } in study.summaries(None) {
        let largest = runs.iter().map(|run| run.scores.members).max().unwrap_or(1);
        let measured = runs.iter().filter(|run| run.scores.members == largest);
        let sizes = measured.flat_map(|run| &run.growth).map(|step| step.0);
        for size in sizes.collect::<BTreeSet<_>>() {
            // A smaller ensemble counts whole, so that every point averages the same runs.
            let steps = runs.iter().filter_map(|run| run.growth.iter().rfind(|s| s.0 <= size));
            points.extend(mean(steps.map(|step| step.1)).map(|y| Point {
                series: strategy,
                x: size as f64,
                y,
                deviation: 0.0,
                faint: false,
                note: format!("{size} of {}: {y:.3}", study.strategies[strategy]),
            }));
        }
    }
    let x = ("Members that vote (log scale)", Scale::Log);
    Chart { x, y: "Balanced accuracy", joined: true, points }
}
