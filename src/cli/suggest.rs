//! `mergeforest suggest`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use mergeforest::sample::Names;
use mergeforest::{CsvWriter, Model, Result};

use super::io;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest suggest model.final.json --top 10 > tests.csv
  mergeforest suggest model.final.json --extra-states 1 > suite.csv")]
pub struct Args {
    /// A model that was learned from traces with outputs
    model: PathBuf,
    /// The most tests
    #[arg(long, value_name = "N", default_value = "20")]
    top: NonZeroUsize,
    /// Print a suite that is complete for a system with up to K more states than the model, with the expected outputs
    #[arg(long, value_name = "K", conflicts_with = "top")]
    extra_states: Option<usize>,
}

pub fn run(args: &Args) -> Result<()> {
    let model = io::automata(&args.model)?;
    let transducer = model.transducer()?;
    if let Some(extra) = args.extra_states {
        return print_suite(&model, extra);
    }
    let tests = transducer.suggestions(args.top.get());
    if let Some(extra) = transducer.complete_for() {
        io::say(format_args!(
            "the traces hold a complete suite for --extra-states {extra}; further tests go beyond that"
        ));
    }
    io::print(|out| {
        let mut csv = CsvWriter::new(out);
        csv.row(["inputs", "disagreement", "output_1", "share_1", "output_2", "share_2"])?;
        for test in tests {
            csv.cell(list(model.alphabet(), test.inputs.iter().map(|input| input.0)))?
                .number(Some(test.disagreement), 2)?;
            for vote in [test.outputs.first(), test.outputs.get(1)] {
                csv.cell(vote.map_or("", |(output, _)| model.outputs().name(output.0)))?;
                csv.number(vote.map(|&(_, share)| share), 2)?;
            }
            csv.end_row()?;
        }
        csv.finish()
    })
}

fn print_suite(model: &Model, extra: usize) -> Result<()> {
    let tests = model.transducer()?.suite(extra)?;
    let inputs: usize = tests.iter().map(|test| test.0.len()).sum();
    io::say(format_args!("tests: {}; inputs: {inputs}", tests.len()));
    io::print(|out| {
        let mut csv = CsvWriter::new(out);
        csv.row(["inputs", "outputs"])?;
        for (inputs, outputs) in tests {
            csv.cell(list(model.alphabet(), inputs.iter().map(|input| input.0)))?;
            csv.cell(list(model.outputs(), outputs.iter().map(|output| output.0)))?.end_row()?;
        }
        csv.finish()
    })
}

/// A JSON list keeps names with blanks apart, and `--trace-column` reads it.
fn list(names: &Names, numbers: impl Iterator<Item = u32>) -> serde_json::Value {
    numbers.map(|number| names.name(number)).collect()
}
