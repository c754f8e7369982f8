//! A study as tables, CSV, JSON or a report.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use mergeforest::files::Outputs;
use mergeforest::metrics::Evaluation;
use mergeforest::report::{self, METRICS, Spread, Study, Subject, Summary};
use mergeforest::{Error, Result};
use serde::Serialize;

use crate::cli::{io, table};

#[derive(clap::Args)]
#[group(id = "study_output")]
pub struct Output {
    /// Print every run, and the means and standard deviations, as JSON
    #[arg(long)]
    pub json: bool,
    /// Print the means and standard deviations as CSV
    #[arg(long, conflicts_with = "json")]
    pub csv: bool,
    /// Also write a report with figures: one HTML file that works offline
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
}

impl Output {
    pub fn is_given(&self) -> bool {
        self.json || self.csv || self.report.is_some()
    }

    pub fn write(&self, study: &Study) -> Result<()> {
        if study.runs.is_empty() {
            return Err(Error::Data("no strategy could learn from these traces".to_owned()));
        }
        // Neither a closed pipe nor a full disk should cost the other output.
        let printed = match self {
            Self { json: true, .. } => io::print_json(&Json::of(study)),
            Self { csv: true, .. } => io::print(|out| csv(out, study)),
            _ => io::print(|out| tables(out, study)),
        };
        if let Some(path) = &self.report {
            let page = report::page(study, Subject::Strategies);
            Outputs::replace(path, |out| out.write_all(page.as_bytes()))?;
            io::say(format_args!("wrote {}", path.display()));
        }
        printed
    }
}

/// Each problem, and then all together if there are several.
fn scopes(study: &Study) -> impl Iterator<Item = Option<usize>> {
    let count = study.problems.len();
    (0..count).map(Some).chain((count > 1).then_some(None))
}

fn tables(out: &mut impl Write, study: &Study) -> std::io::Result<()> {
    for scope in scopes(study) {
        let Some(first) = study.runs_on(scope).first() else { continue };
        match scope.map(|problem| &study.problems[problem].name) {
            Some(name) => writeln!(out, "{name} ({} test traces)", first.scores.traces)?,
            None => writeln!(out, "mean over {} problems", study.problems.len())?,
        }
        table::write(out, 1, &report::Table::of(study, scope).text())?;
        writeln!(out)?;
    }
    write!(out, "seconds: to learn one model, on one thread")?;
    if study.repeats > 1 {
        write!(out, "; ±: standard deviation over {} seeds", study.repeats)?;
    }
    writeln!(out)
}

fn csv(out: &mut impl Write, study: &Study) -> std::io::Result<()> {
    let columns = METRICS.map(|metric| format!("{0},{0}_deviation", metric.key));
    writeln!(out, "data,strategy,problems,runs,{}", columns.join(","))?;
    for scope in scopes(study) {
        for summary in study.summaries(scope) {
            let Means { data, strategy, problems, runs, .. } = Means::of(study, scope, &summary);
            let [data, strategy] = [data.unwrap_or(""), strategy].map(io::csv_field);
            write!(out, "{data},{strategy},{problems},{runs}")?;
            for spread in METRICS.map(|metric| summary.spread(&metric)) {
                for value in [spread.map(|s| s.mean), spread.and_then(|s| s.deviation)] {
                    write!(
                        out,
                        ",{}",
                        value.map(|value| format!("{value:.6}")).unwrap_or_default()
                    )?;
                }
            }
            writeln!(out)?;
        }
    }
    Ok(())
}

#[derive(Serialize)]
struct Json<'a> {
    runs: Vec<Run<'a>>,
    means: Vec<Means<'a>>,
    overall: Vec<Means<'a>>,
}

#[derive(Serialize)]
struct Run<'a> {
    data: &'a str,
    strategy: &'a str,
    seed: u64,
    seconds: f64,
    #[serde(flatten)]
    scores: &'a Evaluation,
}

#[derive(Serialize)]
struct Means<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    data: Option<&'a str>,
    strategy: &'a str,
    problems: usize,
    runs: usize,
    #[serde(flatten)]
    figures: BTreeMap<&'static str, Option<Spread>>,
}

impl<'a> Means<'a> {
    fn of(study: &'a Study, scope: Option<usize>, summary: &Summary<'_>) -> Self {
        Self {
            data: scope.map(|problem| &*study.problems[problem].name),
            strategy: &study.strategies[summary.strategy],
            problems: summary.problems(),
            runs: summary.runs.len(),
            figures: METRICS.map(|metric| (metric.key, summary.spread(&metric))).into(),
        }
    }
}

impl<'a> Json<'a> {
    fn of(study: &'a Study) -> Self {
        let runs = study.runs.iter().map(|run| Run {
            data: &study.problems[run.problem].name,
            strategy: &study.strategies[run.strategy],
            seed: run.seed,
            seconds: run.seconds,
            scores: &run.scores,
        });
        let means = |scope| {
            study.summaries(scope).into_iter().map(move |summary| Means::of(study, scope, &summary))
        };
        Self {
            runs: runs.collect(),
            means: (0..study.problems.len()).map(Some).flat_map(means).collect(),
            overall: means(None).collect(),
        }
    }
}
