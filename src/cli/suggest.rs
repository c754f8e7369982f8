//! `mergeforest suggest`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use mergeforest::{CsvWriter, Result};

use super::io;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest suggest model.final.json --top 10 > tests.csv")]
pub struct Args {
    /// A model that was learned from traces with outputs
    model: PathBuf,
    /// The most tests
    #[arg(long, value_name = "N", default_value = "20")]
    top: NonZeroUsize,
}

pub fn run(args: &Args) -> Result<()> {
    let model = io::automata(&args.model)?;
    let tests = model.transducer()?.suggestions(args.top.get());
    if tests.is_empty() {
        io::say("the members agree on every output, so no test stands out");
    }
    io::print(|out| {
        let mut csv = CsvWriter::new(out);
        csv.row(["inputs", "disagreement", "output_1", "share_1", "output_2", "share_2"])?;
        for test in tests {
            // A JSON list keeps names with blanks apart, and --trace-column reads it.
            let inputs = test.inputs.iter().map(|input| model.alphabet().name(input.0));
            csv.cell(serde_json::Value::from_iter(inputs))?.number(Some(test.disagreement), 2)?;
            for vote in [test.outputs.first(), test.outputs.get(1)] {
                csv.cell(vote.map_or("", |(output, _)| model.outputs().name(output.0)))?;
                csv.number(vote.map(|&(_, share)| share), 2)?;
            }
            csv.end_row()?;
        }
        csv.finish()
    })
}
