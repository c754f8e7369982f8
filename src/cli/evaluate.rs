//! `mergeforest evaluate`

use std::path::PathBuf;

use mergeforest::traces::Purpose;
use mergeforest::{Result, metrics};

use super::flags::{FOR_READING, Flags};
use super::io;
use super::mixture::{self, Loaded};
use super::table::{self, figure};

/// Score a model on labelled traces
#[derive(clap::Args)]
#[command(after_help = "Example:\n  mergeforest evaluate model.final.json test.dat --json")]
pub struct Args {
    /// A model of mergeforest or FlexFringe
    model: PathBuf,
    /// The labelled traces or records, or - for stdin
    test: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: Flags<FOR_READING>,
}

pub fn run(args: &Args) -> Result<()> {
    let model = match mixture::load(&args.model)? {
        Loaded::Automata(model) => model,
        Loaded::Mixture(model) => {
            let settings = args.flags.over(model.settings())?;
            return mixture::evaluate(&model, &args.test, &settings, args.json);
        }
    };
    let settings = args.flags.over(model.settings())?;
    let sample = io::sample(&args.test, &settings, Purpose::Predict)?;
    io::check_alphabets(&model, &sample);
    let scores = metrics::evaluate(&model, &sample)?;
    if args.json {
        return io::print_json(&scores);
    }
    let figures = [
        ("members", scores.members.to_string()),
        ("states (mean)", figure(scores.states, 1)),
        ("traces scored", scores.traces.to_string()),
        ("traces without a label", scores.unlabelled.to_string()),
        ("accuracy", figure(scores.accuracy, 4)),
        ("sensitivity", figure(scores.sensitivity, 4)),
        ("specificity", figure(scores.specificity, 4)),
        ("balanced accuracy", figure(scores.balanced_accuracy, 4)),
        ("double fault", figure(scores.double_fault, 4)),
        ("entropy", figure(scores.entropy, 4)),
        ("agreement connectivity", figure(scores.agreement_connectivity, 2)),
    ];
    let mut rows: Vec<_> =
        figures.into_iter().map(|(name, value)| vec![name.to_owned(), value]).collect();
    if scores.recall.len() > 2 {
        rows.extend(
            scores
                .recall
                .iter()
                .map(|(label, &recall)| vec![format!("recall of {label}"), figure(recall, 4)]),
        );
    }
    io::print(|out| table::write(out, 1, &rows))
}
