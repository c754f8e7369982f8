//! `mergeforest combine`

use std::path::PathBuf;

use mergeforest::settings::Output;
use mergeforest::store::ModelFiles;
use mergeforest::study::Study;
use mergeforest::{AnyModel, Error, Model, Result};

use super::{compare, io, learn};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest learn train.dat --heuristic-name bmte --shard 1/2 --outputfile part1
  mergeforest learn train.dat --heuristic-name bmte --shard 2/2 --outputfile part2
  mergeforest combine part1.final.json part2.final.json --outputfile model
  mergeforest combine part1.study.json part2.study.json --report report.html")]
pub struct Args {
    /// All parts of a model from learn, or of a study from compare, in any order
    #[arg(required = true)]
    parts: Vec<PathBuf>,
    /// Prefix of the model's files
    #[arg(long, value_name = "PREFIX")]
    outputfile: Option<PathBuf>,
    #[command(flatten, next_help_heading = "For a study")]
    output: compare::Output,
}

pub fn run(args: &Args) -> Result<()> {
    let texts = args.parts.iter().map(|path| io::text(path)).collect::<Result<Vec<_>>>()?;
    let wrong = |usage: &str| Err(Error::Setting(usage.to_owned()));
    if texts.iter().any(Study::is_in) {
        if args.outputfile.is_some() {
            return wrong("a study is printed; leave out --outputfile, or use --report FILE.html");
        }
        io::check_report(args.output.report.as_ref(), &args.parts)?;
        let parts = texts.into_iter().map(|text| Study::parse(&text).map(|part| (text.name, part)));
        let study = Study::combine(parts.collect::<Result<_>>()?)?;
        study.warnings().for_each(io::say);
        return args.output.write(&study);
    }
    let Some(prefix) = args.outputfile.as_ref().filter(|_| !args.output.is_given()) else {
        return wrong(
            "parts of a model need --outputfile PREFIX, and no --json, --csv or --report",
        );
    };
    let files = ModelFiles::new(prefix.clone(), Output::Both);
    files.check()?;
    let models = texts.into_iter().map(|text| Model::parse(&text).map(|model| (text.name, model)));
    let model = Model::combine(models.collect::<Result<_>>()?)?;
    files.write(&AnyModel::Finished(model), None)?;
    learn::say_written(&files);
    Ok(())
}
