//! `mergeforest learn`

use std::path::{Path, PathBuf};

use mergeforest::files::{Outputs, with_suffix};
use mergeforest::flexfringe::{dot, json};
use mergeforest::settings::Output;
use mergeforest::traces::Purpose;
use mergeforest::{Error, Learned, Result, Settings};

use super::flags::{ALL, Flags};
use super::progress::{self, Progress};
use super::{io, mixture};

/// Learn a model, and write PREFIX.final.json and PREFIX.final.dot
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest learn train.dat
  mergeforest learn train.dat --ini ini/bmte.ini --outputfile model
  mergeforest learn log.csv --id-column session --symbol-column event")]
pub struct Args {
    /// The training traces, or - for stdin
    train: PathBuf,
    #[command(flatten)]
    flags: Flags<ALL>,
}

pub fn run(args: &Args) -> Result<()> {
    learn(&args.train, &args.flags.over(&Settings::default())?)
}

pub fn learn(train: &Path, settings: &Settings) -> Result<()> {
    let prefix = match &settings.run.output_file {
        Some(prefix) => prefix.clone(),
        None if io::is_stdin(train) => {
            return Err(Error::Setting("traces from stdin need --outputfile PREFIX".to_owned()));
        }
        None => with_suffix(train, ".ff"),
    };
    if mixture::is_asked_for(settings) {
        return mixture::learn(train, &prefix, settings);
    }
    let sample = io::sample(train, settings, Purpose::Learn)?;
    let files = Files { prefix: &prefix, output: settings.run.output };
    files.check()?;

    progress::finish_on_interrupt();
    let learned = mergeforest::learn(&sample, settings, &Progress::new("learning"))?;
    files.write(&learned)?;
    learned.notes.iter().for_each(|note| io::say(format_args!("note: {note}")));
    io::say(&learned.summary);
    io::say(format_args!("wrote {}", files.names().join(" and ")));
    Ok(())
}

/// The files of a model.
pub struct Files<'a> {
    pub prefix: &'a Path,
    pub output: Output,
}

impl Files<'_> {
    fn json(&self, stem: &str) -> Option<PathBuf> {
        (self.output != Output::Dot).then(|| with_suffix(self.prefix, &format!(".{stem}.json")))
    }

    fn dot(&self, stem: &str) -> Option<PathBuf> {
        (self.output != Output::Json).then(|| with_suffix(self.prefix, &format!(".{stem}.dot")))
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.json("final").into_iter().chain(self.dot("final"))
    }

    pub fn names(&self) -> Vec<String> {
        self.paths().map(|path| path.display().to_string()).collect()
    }

    pub fn check(&self) -> Result<()> {
        self.paths().try_for_each(|path| Outputs::check(&path))
    }

    pub fn write(&self, Learned { model, with_sinks, .. }: &Learned) -> Result<()> {
        let mut outputs = Outputs::default();
        if let Some(path) = self.json("final") {
            outputs.add(&path, |out| model.write_json(out))?;
        }
        if let Some(path) = self.dot("final") {
            outputs.add(&path, |out| dot::write(out, model.view(model.representative())))?;
        }
        if let Some(sinks) = with_sinks.as_ref().map(|all| model.view(all).without_red_states()) {
            if let Some(path) = self.json("finalsinks") {
                outputs.add(&path, |out| json::write(out, sinks))?;
            }
            if let Some(path) = self.dot("finalsinks") {
                outputs.add(&path, |out| dot::write(out, sinks))?;
            }
        }
        outputs.commit()
    }
}
