//! FlexFringe's own command line, translated to `learn` and `predict`.

use std::path::{Path, PathBuf};

use mergeforest::flexfringe::result;
use mergeforest::settings::Mode;
use mergeforest::traces::Note;
use mergeforest::{Error, Result, Settings};

use super::flags::{Flags, NONE};
use super::{io, learn};

#[derive(clap::Args)]
pub struct Args {
    /// The traces, as FlexFringe takes them
    #[arg(required = true)]
    tracefile: Option<PathBuf>,
    #[command(flatten)]
    flags: Flags<NONE>,
}

pub fn run(args: &Args) -> Result<()> {
    let traces = args.tracefile.as_deref().unwrap_or(Path::new("-"));
    let changes = args.flags.read_for_flexfringe()?;
    let settings = changes.over(&Settings::default())?;
    if settings.run.mode != Mode::Predict {
        return learn::learn(&[traces.to_owned()], &settings);
    }

    let Some(model_file) = &settings.run.model_file else {
        return Err(Error::Setting("--mode=predict needs --aptafile MODEL".to_owned()));
    };
    let model = io::automata(model_file)?;
    let settings = changes.over(model.settings())?;
    let (paths, sample) = result::save(model_file, &model, io::source(traces)?, &settings)?;
    Note::on_test(&sample, &model).iter().for_each(io::say);
    paths.iter().for_each(|path| io::say(format_args!("wrote {}", path.display())));
    Ok(())
}
