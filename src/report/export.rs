//! A study as CSV or JSON, for other programs.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::table::scopes;
use crate::CsvWriter;
use crate::predictor::Figures;
use crate::study::{ACCURACY, AUC, BALANCED_ACCURACY, SECONDS};
use crate::study::{Entrant, Protocol, Spread, Study, Summary};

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
    let models = study.runs.iter().map(|run| Model {
        data: &study.problems[run.problem].name,
        entrant: study.entrant(run.entrant),
        fold: (!is_held_out).then_some(run.fold + 1),
        seed: run.seed,
        seconds: run.seconds,
        figures: &run.figures,
    });
    let metrics = study.metrics();
    let means = |data, summary: Summary<'_>| Means {
        data,
        entrant: study.entrant(summary.entrant),
        problems: summary.problems(),
        runs: summary.runs.len(),
        figures: metrics.iter().map(|metric| (metric.key, summary.spread(metric))).collect(),
    };
    let cross_validation = |(data, summary): (_, Summary<'_>)| CrossValidation {
        data,
        entrant: study.entrant(summary.entrant),
        seconds: summary.mean(&SECONDS),
        auc: summary.mean(&AUC),
        auc_deviation: summary.spread(&AUC).and_then(|spread| spread.deviation),
        accuracy: summary.mean(&ACCURACY),
        balanced_accuracy: summary.mean(&BALANCED_ACCURACY),
        fold_aucs: summary.values(&AUC),
    };
    Json {
        runs: match is_held_out {
            true => Runs::HeldOut { runs: models.collect() },
            false => Runs::Folds {
                runs: study.summaries_by_problem().map(cross_validation).collect(),
                folds: models.collect(),
            },
        },
        means: study
            .summaries_by_problem()
            .map(|(data, summary)| means(Some(data), summary))
            .collect(),
        overall: study.summaries(None).into_iter().map(|summary| means(None, summary)).collect(),
    }
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    runs: Runs<'a>,
    means: Vec<Means<'a>>,
    overall: Vec<Means<'a>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Runs<'a> {
    HeldOut { runs: Vec<Model<'a>> },
    Folds { runs: Vec<CrossValidation<'a>>, folds: Vec<Model<'a>> },
}

#[derive(Serialize)]
struct Model<'a> {
    data: &'a str,
    #[serde(flatten)]
    entrant: Entrant<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fold: Option<usize>,
    seed: u64,
    seconds: f64,
    #[serde(flatten)]
    figures: &'a Figures,
}

#[derive(Serialize)]
struct CrossValidation<'a> {
    data: &'a str,
    #[serde(flatten)]
    entrant: Entrant<'a>,
    seconds: Option<f64>,
    auc: Option<f64>,
    auc_deviation: Option<f64>,
    accuracy: Option<f64>,
    balanced_accuracy: Option<f64>,
    fold_aucs: Vec<Option<f64>>,
}

#[derive(Serialize)]
struct Means<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<&'a str>,
    #[serde(flatten)]
    entrant: Entrant<'a>,
    problems: usize,
    runs: usize,
    #[serde(flatten)]
    figures: BTreeMap<&'static str, Option<Spread>>,
}
