//! `mergeforest predict`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use mergeforest::model::most_anomalous;
use mergeforest::store::Stored;
use mergeforest::{Error, Model, Result, Sample};

use super::flags::{FOR_READING, Flags};
use super::rows::Table;
use super::{io, mealy, mixture, steps};

/// Predict each trace's label or score, as CSV on stdout
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest predict model.final.json test.dat > predictions.csv
  mergeforest predict model.final.json today.csv --top 20 --explain
  mergeforest predict model.final.json running.txt --next 3")]
pub struct Args {
    /// A model of mergeforest or FlexFringe
    model: PathBuf,
    /// The traces or records, or - for stdin
    traces: PathBuf,
    /// Add each member's label
    #[arg(long)]
    members: bool,
    /// Add the step that made a trace anomalous or decided its label, and the reason in words
    #[arg(long)]
    explain: bool,
    /// Print only the N most anomalous traces, the worst first
    #[arg(long, value_name = "N")]
    top: Option<NonZeroUsize>,
    /// Add the K likeliest next events and their probabilities. The end of the trace is blank
    #[arg(long, value_name = "K")]
    next: Option<NonZeroUsize>,
    /// Print a row for each event
    #[arg(long, conflicts_with_all = ["members", "explain"])]
    steps: bool,
    #[command(flatten)]
    flags: Flags<FOR_READING>,
}

pub fn run(args: &Args) -> Result<()> {
    let top = args.top.map(usize::from);
    let model = match mixture::load(&args.model)? {
        Stored::Automata(model) => model,
        Stored::Mixture(_) if args.members || args.explain || args.steps || args.next.is_some() => {
            return Err(Error::Setting(
                "--members, --explain, --next and --steps are not for a mixture".to_owned(),
            ));
        }
        Stored::Mixture(model) => {
            let settings = args.flags.over(model.settings())?;
            let model = model.with_false_alarms(settings.learner.false_alarms)?;
            return mixture::predict(&model, &args.traces, &settings, top);
        }
    };
    if model.is_mealy() && (args.members || args.explain || top.is_some() || args.next.is_some()) {
        return Err(Error::Setting(
            "--members, --explain, --top and --next are not for a model with outputs".to_owned(),
        ));
    } else if !model.is_probabilistic() && (top.is_some() || args.next.is_some()) {
        return Err(Error::Setting(
            "--top and --next need probabilities of traces, and this model gives only labels; \
             learn one from traces with one label or none"
                .to_owned(),
        ));
    }
    let settings = args.flags.over(model.settings())?;
    let model = model.with_false_alarms(settings.learner.false_alarms)?;
    let sample = io::test_sample(&args.traces, &model, &settings)?;
    settings.context(&()).install(|| match top {
        _ if model.is_mealy() && args.steps => mealy::print_steps(&model, &sample),
        _ if model.is_mealy() => mealy::print_traces(&model, &sample),
        Some(count) => {
            let scores = model.scores(&sample).unwrap_or_default();
            let rows = most_anomalous(scores.iter().map(|score| score.anomaly_score), count);
            print(args, &model, &sample.select(rows.iter().copied())?, &rows)
        }
        None => print(args, &model, &sample, &Vec::from_iter(0..sample.len())),
    })
}

fn print(args: &Args, model: &Model, sample: &Sample, rows: &[usize]) -> Result<()> {
    let (members, explain, next) = (args.members, args.explain, args.next.map_or(0, usize::from));
    let table = Table { model, sample, rows, members, explain, next };
    if args.steps { steps::print(&table) } else { io::print(|out| table.write(out)) }
}
