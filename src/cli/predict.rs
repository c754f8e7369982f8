//! `mergeforest predict`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use mergeforest::Result;
use mergeforest::predictor::Wanted;
use mergeforest::traces::Note;

use super::flags::{FOR_READING, Flags};
use super::io;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest predict model.final.json test.dat > predictions.csv
  mergeforest predict model.final.json today.csv --top 20 --explain
  mergeforest predict model.final.json running.csv --next 3 --remaining")]
pub struct Args {
    /// A model of mergeforest or FlexFringe
    model: PathBuf,
    /// The traces or records, in one file or several, or - for stdin
    #[arg(required = true)]
    traces: Vec<PathBuf>,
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
    /// Add the seconds until the trace's last event: the median, and the 10% and 90% quantiles
    #[arg(long)]
    remaining: bool,
    #[command(flatten)]
    running: io::Running,
    /// Print a row for each event
    #[arg(long, conflicts_with_all = ["members", "explain"])]
    steps: bool,
    #[command(flatten)]
    flags: Flags<FOR_READING>,
}

pub fn run(args: &Args) -> Result<()> {
    let (model, settings) = args.flags.model(&args.model)?;
    let (&Args { members, explain, steps, remaining, .. }, next) =
        (args, args.next.map_or(0, usize::from));
    let wanted = Wanted { members, explain, steps, next, remaining, ..Wanted::default() };
    let running = (&args.running, wanted.implies_open());
    let (model, data) = io::test_data(&args.traces, (model, &settings), running)?;
    model.automata().ok().and_then(Note::on_probabilities).into_iter().for_each(io::say);
    let model = if args.top.is_some() { model.for_data(&data) } else { model };
    settings.context(&()).install(|| {
        let worst = args.top.map(|count| model.most_anomalous(&data, count.get())).transpose()?;
        let rows = model.rows(worst.as_ref().unwrap_or(&data), &wanted)?;
        io::print(|out| rows.write_csv(out))
    })
}
