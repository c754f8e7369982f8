//! `mergeforest evaluate`

use std::path::PathBuf;

use mergeforest::predictor::Scoring;
use mergeforest::report::Subject;
use mergeforest::study::Study;
use mergeforest::{Error, Result};

use super::flags::{FOR_READING, Flags};
use super::{compare, io, table};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest evaluate model.final.json test.dat --json
  mergeforest evaluate model.final.json test.dat --report report.html")]
pub struct Args {
    /// A model of mergeforest or FlexFringe, or a Mealy dot file
    model: PathBuf,
    /// The test traces or records, in one file or several, or - for stdin
    #[arg(required = true)]
    test: Vec<PathBuf>,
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
    running: io::Running,
    #[command(flatten)]
    flags: Flags<FOR_READING>,
}

pub fn run(args: &Args) -> Result<()> {
    let (model, settings) = args.flags.model(&args.model)?;
    let (model, data) = io::test_data(&args.test, (model, &settings), (&args.running, false))?;
    let scoring = Scoring { normal: args.normal.as_deref(), ..Scoring::default() };
    let figures = if let Some(path) = &args.report {
        let lacking = "a mixture has no automata to report on; leave out --report";
        let automata = model.automata().map_err(|_| Error::Setting(lacking.to_owned()))?;
        io::check_report(Some(path), args.test.iter().chain([&args.model]))?;
        let study = Study::of_model(automata, &data, &scoring, &settings)?;
        compare::write_report(path, &study, Subject::Model(&args.model.display().to_string()))?;
        study.runs[0].figures.clone()
    } else {
        settings.context(&()).install(|| model.evaluate(&data, &scoring))?
    };
    match args.json {
        true => io::print_json(&figures),
        false => io::print(|out| table::write(out, 1, &figures.table())),
    }
}
