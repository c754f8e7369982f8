//! FlexFringe's own command line, translated to `learn` and `predict`.

use std::path::{Path, PathBuf};

use mergeforest::files::{Outputs, with_suffix};
use mergeforest::flexfringe::result;
use mergeforest::settings::Mode;
use mergeforest::traces::{self, Purpose};
use mergeforest::{Error, Result, Settings};

use super::flags::{Flags, NONE};
use super::{io, learn, mixture};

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
    let flags = args.flags.clone().or_ini(Path::new("flexfringe.ini"));
    let changes = flags.read()?;
    let settings = changes.over(&Settings::default())?;
    if settings.run.mode != Mode::Predict {
        return learn::learn(traces, &settings);
    }

    let Some(model_file) = &settings.run.model_file else {
        return Err(Error::Setting("--mode=predict needs --aptafile MODEL".to_owned()));
    };
    let model = mixture::load_automata(model_file, "a .result file")?;
    let settings = changes.over(model.settings())?;
    let text = io::text(traces)?;
    let sample = traces::parse(&text, &settings, Purpose::Predict)?;
    let shown = traces::parse(&text, &settings, Purpose::Show)?;
    io::check_alphabets(&model, &sample);
    let path = with_suffix(model_file, ".result");
    settings.with_threads(|| {
        Outputs::replace(&path, |out| result::write(out, &model, &sample, &shown, &settings))
    })?;
    io::say(format_args!("wrote {}", path.display()));
    Ok(())
}
