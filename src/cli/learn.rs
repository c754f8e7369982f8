//! `mergeforest learn`

use std::path::PathBuf;

use mergeforest::store::ModelFiles;

use mergeforest::{AnyModel, Data, Error, Finding, Result, Settings};

use super::flags::{ALL, Flags};
use super::io;
use super::progress::{self, Progress};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest learn train.dat
  mergeforest learn train.dat --ini ini/bmte.ini --outputfile model
  mergeforest learn log.csv --id-column session --symbol-column event
  mergeforest learn auth.log --pattern syslog --id-column pid --template-column message")]
pub struct Args {
    /// The training traces, in one file or several, or - for stdin
    #[arg(required = true)]
    train: Vec<PathBuf>,
    #[command(flatten)]
    flags: Flags<ALL>,
}

pub fn run(args: &Args) -> Result<()> {
    learn(&args.train, &args.flags.over(&Settings::default())?)
}

pub fn learn(train: &[PathBuf], settings: &Settings) -> Result<()> {
    if io::is_stdin(&train[0]) && settings.run.output_file.is_none() {
        return Err(Error::Setting("traces from stdin need --outputfile PREFIX".to_owned()));
    }
    settings.check_shard()?;
    let mut files = ModelFiles::for_training(&train[0], settings)?;
    let data = Data::read(io::sources(train)?, settings)?;
    files.paths().try_for_each(|output| io::check_not_input(&output, train))?;
    files.check()?;
    progress::finish_on_interrupt();
    data.notes().iter().for_each(io::say);
    let mut learned = AnyModel::learn(&data, settings, &Progress::new("learning"))?;
    let is_unfinished =
        progress::is_interrupted() && learned.findings.contains(&Finding::StoppedEarly);
    if is_unfinished {
        (files, learned.model) = (files.unfinished(), learned.model.unfinished());
    }
    files.write(&learned.model, learned.with_sinks.as_ref())?;
    learned.report().for_each(io::say);
    say_written(&files);
    if is_unfinished { Err(Error::Cancelled) } else { Ok(()) }
}

pub fn say_written(files: &ModelFiles) {
    let names: Vec<String> = files.paths().map(|path| path.display().to_string()).collect();
    io::say(format_args!("wrote {}", names.join(" and ")));
}
