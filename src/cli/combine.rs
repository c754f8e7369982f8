//! `mergeforest combine`

use std::path::PathBuf;

use mergeforest::flexfringe::outputs::ModelFiles;
use mergeforest::settings::Output;
use mergeforest::{Model, Result};

use super::{io, learn};

/// Join the parts made with --shard I/N into what one run would have made
#[derive(clap::Args)]
#[command(after_help = "\
Example:
  mergeforest learn train.dat --heuristic-name bmte --shard 1/2 --outputfile part1
  mergeforest learn train.dat --heuristic-name bmte --shard 2/2 --outputfile part2
  mergeforest combine part1.final.json part2.final.json --outputfile model")]
pub struct Args {
    /// All parts, in any order
    #[arg(required = true)]
    parts: Vec<PathBuf>,
    /// Prefix of the model's files
    #[arg(long, value_name = "PREFIX")]
    outputfile: PathBuf,
}

pub fn run(args: &Args) -> Result<()> {
    let files = ModelFiles::new(args.outputfile.clone(), Output::Both);
    files.check()?;
    let load = |path: &PathBuf| Ok((path.display().to_string(), Model::parse(&io::text(path)?)?));
    let model = Model::combine(args.parts.iter().map(load).collect::<Result<_>>()?)?;
    files.write(&model, None)?;
    learn::say_written(&files);
    Ok(())
}
