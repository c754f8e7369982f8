//! The charts of a held-out test.

use std::collections::BTreeSet;

use super::axes::Scale;
use super::chart::{Chart, Point};
use super::table::Cell;
use crate::metrics::mean;
use crate::study::{BALANCED_ACCURACY, Metric, SECONDS, Spread, Study, Summary, Trial};

fn members(run: &Trial) -> usize {
    run.figures.get("members").unwrap_or(0.0) as usize
}

/// `metric` against the share of positive traces. A single automaton has only its accuracy shown,
/// since the other metrics compare members.
pub(super) fn against_share(study: &Study, metric: Metric, title: &'static str) -> Chart {
    let point = |(name, summary): (&str, Summary<'_>)| {
        let (series, is_ensemble) =
            (summary.entrant, summary.runs.iter().any(|it| members(it) > 1));
        let applies = is_ensemble || metric.key == BALANCED_ACCURACY.key;
        let Spread { mean: y, deviation } = summary.spread(&metric).filter(|_| applies)?;
        let x = mean(summary.runs.iter().filter_map(|run| run.figures.get("positive_share")))?;
        let note = format!("{} on {name}: {}", study.entrant(series), Cell::of(&summary, &metric));
        Some(Point { series, x, y, deviation: deviation.unwrap_or(0.0), faint: false, note })
    };
    let x = ("Share of positive test traces".to_owned(), Scale::Percent);
    let points = study.summaries_by_problem().filter_map(point).collect();
    Chart { x, y: title, joined: false, points }
}

/// Accuracy against the seconds that it takes to do what `timed` says.
pub(super) fn against_time(study: &Study, timed: &str) -> Chart {
    let point = |name: &str, summary: Summary<'_>, faint| {
        let (x, y) = (summary.mean(&SECONDS)?, summary.mean(&BALANCED_ACCURACY)?);
        let note = format!("{} on {name}: {y:.3} in {x:.3} s", study.entrant(summary.entrant));
        Some(Point { series: summary.entrant, x, y, deviation: 0.0, faint, note })
    };
    let each = study.summaries_by_problem().filter(|_| study.problems.len() > 1);
    let each = each.filter_map(|(name, summary)| point(name, summary, true));
    let means = study.summaries(None).into_iter().filter_map(|all| point("average", all, false));
    let x = (format!("Seconds to {timed}, on one thread (log scale)"), Scale::Log);
    Chart { x, y: "Balanced accuracy", joined: false, points: each.chain(means).collect() }
}

/// Accuracy against the number of members that vote.
pub(super) fn against_size(study: &Study) -> Chart {
    let mut points = Vec::new();
    for Summary { entrant: series, runs, .. } in study.summaries(None) {
        let largest = runs.iter().map(|run| members(run)).max().unwrap_or(1);
        let measured = runs.iter().filter(|run| members(run) == largest);
        let sizes = measured.flat_map(|run| &run.growth).map(|step| step.0);
        for size in sizes.collect::<BTreeSet<_>>() {
            // A smaller ensemble counts whole, so that every point averages the same runs.
            let steps = runs.iter().filter_map(|run| run.growth.iter().rfind(|s| s.0 <= size));
            let Some(y) = mean(steps.map(|step| step.1)) else { continue };
            let note = format!("{size} of {}: {y:.3}", study.entrant(series));
            points.push(Point { series, x: size as f64, y, deviation: 0.0, faint: false, note });
        }
    }
    let x = ("Members that vote (log scale)".to_owned(), Scale::Log);
    Chart { x, y: "Balanced accuracy", joined: true, points }
}
