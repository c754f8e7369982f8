//! `mergeforest evaluate`

use std::path::PathBuf;

use mergeforest::files::{Kind, Outputs};
use mergeforest::metrics::Detection;
use mergeforest::report::Subject;
use mergeforest::store::Stored;
use mergeforest::study::Study;
use mergeforest::{Error, Model, Result, Sample, metrics};

use super::flags::{FOR_READING, Flags};
use super::table::{self, figure};
use super::{compare, io, mealy, mixture};

/// Score a model on test traces
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest evaluate model.final.json test.dat --json
  mergeforest evaluate model.final.json test.dat --report report.html")]
pub struct Args {
    /// A model of mergeforest or FlexFringe
    model: PathBuf,
    /// The test traces or records, or - for stdin
    test: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also write a report with figures: one HTML file that works offline
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// For a model of normal traces: their label in the test file. Any other marks a fault
    #[arg(long, value_name = "LABEL")]
    normal: Option<String>,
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
            let model = model.with_false_alarms(settings.learner.false_alarms)?;
            return mixture::evaluate(&model, &args.test, &settings, args.json);
        }
    };
    let settings = args.flags.over(model.settings())?;
    let model = model.with_false_alarms(settings.learner.false_alarms)?;
    let sample = io::test_sample(&args.test, &model, &settings)?;
    let detects = Detection::suits(&model, &sample);
    if args.normal.is_some() && !detects {
        return Err(Error::Setting(
            "--normal is for a model that was learned from one label or none".to_owned(),
        ));
    }
    if let Some(path) = &args.report {
        [&args.model, &args.test]
            .into_iter()
            .try_for_each(|input| io::check_not_input(path, input))?;
        Outputs::check_kind(path, Kind::Html)?;
        let study = Study::of_model(&model, &sample, args.normal.as_deref(), &settings)?;
        compare::write_report(path, &study, Subject::Model(&args.model.display().to_string()))?;
    }
    settings.context(&()).install(|| match detects {
        _ if model.is_mealy() => mealy::print_figures(&model, &sample, args.json),
        true => {
            print_detection(&Detection::of(&model, &sample, args.normal.as_deref())?, args.json)
        }
        false => print_labels(&model, &sample, args.json),
    })
}

fn print_detection(found: &Detection, json: bool) -> Result<()> {
    if json {
        return io::print_json(found);
    }
    let mut rows = vec![
        row("members", found.members),
        row("states (mean)", figure(found.states, 1)),
        row("traces scored", found.traces),
        row("perplexity", figure(found.perplexity, 4)),
        row("next-event accuracy", figure(found.next_event_accuracy, 4)),
        row("anomalous share", figure(found.anomalous_share, 4)),
    ];
    if found.unlabelled < found.traces {
        rows.extend([
            row("normal label", found.normal_label.as_deref().unwrap_or("-")),
            row("faulty traces", found.faulty),
            row("traces without a label", found.unlabelled),
            row("AUC", figure(found.auc, 4)),
            row("F1", figure(found.f1, 4)),
            row("precision", figure(found.precision, 4)),
            row("recall", figure(found.recall, 4)),
            row("false-alarm rate", figure(found.false_alarm_rate, 4)),
        ]);
    }
    io::print(|out| table::write(out, 1, &rows))
}

fn print_labels(model: &Model, sample: &Sample, json: bool) -> Result<()> {
    let scores = metrics::evaluate(model, sample)?;
    if json {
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
        ("AUC", figure(scores.auc, 4)),
        ("F1", figure(scores.f1, 4)),
        ("double fault", figure(scores.double_fault, 4)),
        ("entropy", figure(scores.entropy, 4)),
        ("agreement connectivity", figure(scores.agreement_connectivity, 2)),
    ];
    let mut rows: Vec<_> = figures.into_iter().map(|(name, value)| row(name, value)).collect();
    if let Some(foresight) = scores.foresight {
        rows.push(row("perplexity", figure(foresight.perplexity, 4)));
        rows.push(row("next-event accuracy", figure(foresight.next_event_accuracy, 4)));
    }
    if scores.recall.len() > 2 {
        let recall = |(label, &recall)| row(&format!("recall of {label}"), figure(recall, 4));
        rows.extend(scores.recall.iter().map(recall));
    }
    io::print(|out| table::write(out, 1, &rows))
}

fn row(name: &str, value: impl ToString) -> Vec<String> {
    vec![name.to_owned(), value.to_string()]
}
