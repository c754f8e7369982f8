//! `mergeforest evaluate`

use std::path::PathBuf;

use mergeforest::files::{Kind, Outputs};
use mergeforest::report::Subject;
use mergeforest::store::Stored;
use mergeforest::study::Study;
use mergeforest::{Error, Result, metrics};

use super::flags::{FOR_READING, Flags};
use super::table::{self, figure};
use super::{compare, io, mixture};

/// Score a model on labelled traces
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest evaluate model.final.json test.dat --json
  mergeforest evaluate model.final.json test.dat --report report.html")]
pub struct Args {
    /// A model of mergeforest or FlexFringe
    model: PathBuf,
    /// The labelled traces or records, or - for stdin
    test: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also write a report with figures: one HTML file that works offline
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags<FOR_READING>,
}

pub fn run(args: &Args) -> Result<()> {
    let model = match mixture::load(&args.model)? {
        Stored::Automata(model) => model,
        Stored::Mixture(_) if args.report.is_some() => {
            return Err(Error::Setting(
                "a mixture has no automata to report on; leave out --report".into(),
            ));
        }
        Stored::Mixture(model) => {
            let settings = args.flags.over(model.settings())?;
            return mixture::evaluate(&model, &args.test, &settings, args.json);
        }
    };
    let settings = args.flags.over(model.settings())?;
    let sample = io::test_sample(&args.test, &model, &settings)?;
    let scores = metrics::evaluate(&model, &sample)?;
    if let Some(path) = &args.report {
        [&args.model, &args.test]
            .into_iter()
            .try_for_each(|input| io::check_not_input(path, input))?;
        Outputs::check_kind(path, Kind::Html)?;
        let study = Study::of_model(&model, &sample, scores.clone(), &settings)?;
        compare::write_report(path, &study, Subject::Model(&args.model.display().to_string()))?;
    }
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
