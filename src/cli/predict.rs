//! `mergeforest predict`

use std::io::Write;
use std::path::PathBuf;

use mergeforest::model::{Answers, Score};
use mergeforest::{CsvWriter, Error, Label, Model, Result, Sample};

use super::flags::{FOR_READING, Flags};
use super::{io, mixture};
use mergeforest::store::Stored;

/// Predict each trace's label, as CSV on stdout
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest predict model.final.json test.dat > predictions.csv
  mergeforest predict model.final.json today.csv --explain")]
pub struct Args {
    /// A model of mergeforest or FlexFringe
    model: PathBuf,
    /// The traces or records, or - for stdin
    traces: PathBuf,
    /// Add each member's label
    #[arg(long)]
    members: bool,
    /// For a probabilistic model, add the position and name of the most surprising symbol
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    flags: Flags<FOR_READING>,
}

pub fn run(args: &Args) -> Result<()> {
    let model = match mixture::load(&args.model)? {
        Stored::Automata(model) => model,
        Stored::Mixture(_) if args.members || args.explain => {
            return Err(Error::Setting("--members and --explain are not for a mixture".to_owned()));
        }
        Stored::Mixture(model) => {
            return mixture::predict(&model, &args.traces, &args.flags.over(model.settings())?);
        }
    };
    let settings = args.flags.over(model.settings())?;
    let sample = io::test_sample(&args.traces, &model, &settings)?;
    settings.context(&()).install(|| io::print(|out| write(out, args, &model, &sample)))
}

fn write(out: &mut impl Write, args: &Args, model: &Model, sample: &Sample) -> std::io::Result<()> {
    let (predictions, scores) = (model.predict(sample), model.scores(sample));
    let mut csv = CsvWriter::new(out);
    csv.cells(["row", "label", "predicted", "probability"])?;
    if scores.is_some() {
        csv.cells(["log_probability", "anomaly_score", "anomalous"])?;
        if args.explain {
            csv.cells(["surprise_position", "surprise_symbol"])?;
        }
    }
    if args.members {
        csv.cells((1..=model.members().len()).map(|member| format!("member_{member}")))?;
    }
    csv.row(["id", "line", "unseen"])?;

    let unseen = sample.unseen(model.alphabet());
    let name = |label: Label| model.labels().name(label.0);
    let mut blocks = model.answers(sample);
    let mut block: Option<Answers<'_>> = None;
    for (row, (trace, prediction)) in sample.iter().zip(predictions).enumerate() {
        let label = trace.label.map_or("", |label| sample.labels().name(label.0));
        csv.cell(row + 1)?.cells([label, name(prediction.label)])?;
        csv.number(Some(prediction.probability), 6)?;
        if let Some(Score { log_probability, anomaly_score, anomalous, most_surprising, .. }) =
            scores.as_ref().map(|all| all[row])
        {
            csv.number(Some(log_probability), 6)?.number(Some(anomaly_score), 6)?;
            csv.cell(u8::from(anomalous))?;
            if args.explain {
                let symbol = trace
                    .symbols
                    .get(most_surprising)
                    .map_or("", |symbol| sample.alphabet().name(symbol.0));
                csv.cell(most_surprising + 1)?.cell(symbol)?;
            }
        }
        if args.members {
            block = block.filter(|block| block.traces().contains(&row)).or_else(|| blocks.next());
            csv.cells(block.iter().flat_map(|block| block.of_trace(row)).map(name))?;
        }
        csv.cell(sample.id(trace).unwrap_or_default())?;
        csv.cell(trace.origin.line)?.cell(unseen[row])?.end_row()?;
    }
    csv.finish()
}
