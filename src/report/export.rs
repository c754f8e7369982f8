//! A study as CSV or JSON, for other programs.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::table::scopes;
use crate::CsvWriter;
use crate::study::{ACCURACY, AUC, BALANCED_ACCURACY, SECONDS};
use crate::study::{Entrant, Protocol, Study, Summary, Trial};

/// Writes a row for each problem and entrant, with each figure and its deviation. If there are
/// several problems, rows without one have the means over all.
pub fn write_csv(study: &Study, out: impl Write) -> io::Result<()> {
    let (mut csv, metrics) = (CsvWriter::new(out), study.metrics());
    csv.cells(["data", "strategy"])?;
    csv.cells(study.grid.axes().keys().map(|key| format!("varied_{key}")))?;
    csv.cells(["problems", "runs"])?;
    csv.row(metrics.iter().flat_map(|m| [m.key.to_owned(), format!("{}_deviation", m.key)]))?;
    for scope in scopes(study) {
        for summary in study.summaries(scope) {
            let Entrant { strategy, varied } = study.entrant(summary.entrant);
            csv.cell(scope.map_or("", |problem| &study.problems[problem].name))?.cell(strategy)?;
            csv.cells(varied.values())?.cells([summary.problems(), summary.runs.len()])?;
            for spread in metrics.iter().map(|metric| summary.spread(metric)) {
                csv.number(spread.map(|s| s.mean), 6)?
                    .number(spread.and_then(|s| s.deviation), 6)?;
            }
            csv.end_row()?;
        }
    }
    csv.finish()
}

/// Every run, and the means and deviations, in the shape that `compare --json` prints.
pub fn json(study: &Study) -> impl Serialize {
    let is_held_out = study.protocol == Protocol::HeldOut;
    let run = |run: &Trial| {
        let fold = (!is_held_out).then(|| json!({ "fold": run.fold + 1 }));
        let own = json!({ "seed": run.seed, "seconds": run.seconds });
        let data = Some(study.problems[run.problem].name.as_str());
        entry(data, study.entrant(run.entrant), fold.into_iter().chain([own, json!(run.figures)]))
    };
    let cross_validation = |(data, summary): (_, Summary<'_>)| {
        let figures = json!({
            "seconds": summary.mean(&SECONDS),
            "auc": summary.mean(&AUC),
            "auc_deviation": summary.spread(&AUC).and_then(|spread| spread.deviation),
            "accuracy": summary.mean(&ACCURACY),
            "balanced_accuracy": summary.mean(&BALANCED_ACCURACY),
            "fold_aucs": summary.values(&AUC),
        });
        entry(Some(data), study.entrant(summary.entrant), [figures])
    };
    let metrics = study.metrics();
    let means = |data, summary: Summary<'_>| {
        let sizes = json!({ "problems": summary.problems(), "runs": summary.runs.len() });
        let spreads = BTreeMap::from_iter(metrics.iter().map(|it| (it.key, summary.spread(it))));
        entry(data, study.entrant(summary.entrant), [sizes, json!(spreads)])
    };

    let runs: Value = study.runs.iter().map(run).collect();
    let mut lists = match is_held_out {
        true => json!({ "runs": runs }),
        false => {
            let validations: Value = study.summaries_by_problem().map(cross_validation).collect();
            json!({ "runs": validations, "folds": runs })
        }
    };
    lists["means"] = study.summaries_by_problem().map(|(data, it)| means(Some(data), it)).collect();
    lists["overall"] = study.summaries(None).into_iter().map(|it| means(None, it)).collect();
    lists
}

/// A JSON object with the name of the problem, the entrant, and then the fields of `objects`.
fn entry(
    data: Option<&str>,
    entrant: Entrant<'_>,
    objects: impl IntoIterator<Item = Value>,
) -> Value {
    let mut fields = Map::from_iter(data.map(|data| ("data".to_owned(), data.into())));
    for object in [json!(entrant)].into_iter().chain(objects) {
        if let Value::Object(more) = object {
            fields.extend(more);
        }
    }
    fields.into()
}
