//! The charts of a held-out test.

use std::collections::BTreeSet;

use super::chart::{Chart, Point, Scale};
use super::table::Cell;
use crate::metrics::mean;
use crate::study::{BALANCED_ACCURACY, Metric, SECONDS, Study, Summary, Trial};

fn members(run: &Trial) -> usize {
    run.figures.get("members").unwrap_or(0.0) as usize
}

/// `metric` against the share of positive traces. Only accuracy means much for one automaton.
pub(super) fn against_share<'a>(study: &Study, metric: &Metric, title: &'a str) -> Chart<'a> {
    let point = |(name, summary): (&str, Summary<'_>)| {
        let counts =
            summary.runs.iter().any(|run| members(run) > 1) || metric.key == BALANCED_ACCURACY.key;
        let spread = summary.spread(metric).filter(|_| counts)?;
        let shares = summary.runs.iter().filter_map(|run| run.figures.get("positive_share"));
        let entrant = study.entrant(summary.entrant);
        Some(Point {
            series: summary.entrant,
            x: mean(shares)?,
            y: spread.mean,
            deviation: spread.deviation.unwrap_or(0.0),
            faint: false,
            note: format!("{entrant} on {name}: {}", Cell::of(&summary, metric)),
        })
    };
    Chart {
        x: ("Share of positive test traces", Scale::Percent),
        y: title,
        joined: false,
        points: study.summaries_by_problem().filter_map(point).collect(),
    }
}

pub(super) fn against_time<'a>(study: &Study, title: &'a str) -> Chart<'a> {
    let point = |name: &str, summary: Summary<'_>, faint| {
        let (x, y) = (summary.mean(&SECONDS)?, summary.mean(&BALANCED_ACCURACY)?);
        let note = format!("{} on {name}: {y:.3} in {x:.3} s", study.entrant(summary.entrant));
        Some(Point { series: summary.entrant, x, y, deviation: 0.0, faint, note })
    };
    let each = study.summaries_by_problem().filter(|_| study.problems.len() > 1);
    let each = each.filter_map(|(name, summary)| point(name, summary, true));
    let means = study.summaries(None).into_iter().filter_map(|all| point("average", all, false));
    let points = each.chain(means).collect();
    Chart { x: (title, Scale::Log), y: "Balanced accuracy", joined: false, points }
}

pub(super) fn against_size(study: &Study) -> Chart<'static> {
    let mut points = Vec::new();
    for Summary { entrant, runs, .. } in study.summaries(None) {
        let largest = runs.iter().map(|run| members(run)).max().unwrap_or(1);
        let measured = runs.iter().filter(|run| members(run) == largest);
        let sizes = measured.flat_map(|run| &run.growth).map(|step| step.0);
        for size in sizes.collect::<BTreeSet<_>>() {
            // A smaller ensemble counts whole, so that every point averages the same runs.
            let steps = runs.iter().filter_map(|run| run.growth.iter().rfind(|s| s.0 <= size));
            points.extend(mean(steps.map(|step| step.1)).map(|y| Point {
                series: entrant,
                x: size as f64,
                y,
                deviation: 0.0,
                faint: false,
                note: format!("{size} of {}: {y:.3}", study.entrant(entrant)),
            }));
        }
    }
    let x = ("Members that vote (log scale)", Scale::Log);
    Chart { x, y: "Balanced accuracy", joined: true, points }
}
