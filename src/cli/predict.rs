//! `mergeforest predict`

use std::io::Write;
use std::path::PathBuf;

use mergeforest::model::{Answers, Score};
use mergeforest::traces::Purpose;
use mergeforest::{Error, Label, Model, Result, Sample};

use super::flags::{FOR_READING, Flags};
use super::io::{self, csv_field};
use super::mixture;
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
    let sample = io::sample(&args.traces, &settings, Purpose::Predict)?;
    io::check_alphabets(&model, &sample);
    settings.context(&()).install(|| io::print(|out| write(out, args, &model, &sample)))
}

fn write(out: &mut impl Write, args: &Args, model: &Model, sample: &Sample) -> std::io::Result<()> {
    let (predictions, scores) = (model.predict(sample), model.scores(sample));
    write!(out, "row,label,predicted,probability")?;
    if scores.is_some() {
        let explanation = if args.explain { ",surprise_position,surprise_symbol" } else { "" };
        write!(out, ",log_probability,anomaly_score,anomalous{explanation}")?;
    }
    for member in (1..=model.members().len()).filter(|_| args.members) {
        write!(out, ",member_{member}")?;
    }
    writeln!(out)?;

    let name = |label: Label| csv_field(model.labels().name(label.0));
    let mut blocks = model.answers(sample);
    let mut block: Option<Answers<'_>> = None;
    for (row, (trace, prediction)) in sample.iter().zip(predictions).enumerate() {
        let label = trace.label.map_or("", |label| sample.labels().name(label.0));
        write!(
            out,
            "{},{},{},{:.6}",
            row + 1,
            csv_field(label),
            name(prediction.label),
            prediction.probability
        )?;
        if let Some(Score { log_probability, anomaly_score, anomalous, most_surprising, .. }) =
            scores.as_ref().map(|all| all[row])
        {
            write!(out, ",{log_probability:.6},{anomaly_score:.6},{}", u8::from(anomalous))?;
            if args.explain {
                let symbol = trace
                    .symbols
                    .get(most_surprising)
                    .map_or("", |symbol| sample.alphabet().name(symbol.0));
                write!(out, ",{},{}", most_surprising + 1, csv_field(symbol))?;
            }
        }
        if args.members {
            block = block.filter(|block| block.traces().contains(&row)).or_else(|| blocks.next());
            for answer in block.iter().flat_map(|block| block.of_trace(row)) {
                write!(out, ",{}", name(answer))?;
            }
        }
        writeln!(out)?;
    }
    Ok(())
}
