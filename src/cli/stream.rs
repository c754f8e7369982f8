//! `mergeforest stream`

use std::fmt::Display;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mergeforest::particle::{Families, Mixture, Observation, Record};
use mergeforest::stream::{self, Checkpoint, Feed, Session, Step};
use mergeforest::traces::Item;
use mergeforest::{CsvWriter, Result, Settings, Source};

use super::flags::{ALL, Flags};
use super::io::{self, STDIN};
use super::rows::write_p_value;
use super::{mixture, signals};

/// Read records or traces from stdin; score each as it comes, then learn from it
#[derive(clap::Args)]
#[command(after_help = "\
With `fields`, stdin is CSV and the learner is mixture. Without, each line is a trace for particle.

Examples:
  mergeforest stream --ini ini/mixture.ini < examples/data/sessions.csv
  tail -f traces.log | mergeforest stream --checkpoint model.json --resume continue")]
pub struct Args {
    /// Keep the learner in this file, which is also a model for predict and evaluate
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Records between checkpoints. One is also written each minute, on Ctrl-C, SIGTERM or SIGHUP, and at the end
    #[arg(long, value_name = "N", default_value_t = 10_000, requires = "checkpoint")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    checkpoint_every: u64,
    /// Start from the checkpoint, if it exists
    #[arg(long, value_enum, value_name = "HOW", requires = "checkpoint")]
    resume: Option<Resume>,
    #[command(flatten)]
    flags: Flags<ALL>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Resume {
    /// The feed goes on with new records
    Continue,
    /// The feed starts again from its beginning; skip the records that the checkpoint has seen
    Replay,
}

impl Args {
    fn checkpoint(&self) -> Option<Checkpoint> {
        let resume = self.resume.map(|resume| match resume {
            Resume::Continue => stream::Resume::Continue,
            Resume::Replay => stream::Resume::Replay,
        });
        Some(Checkpoint { path: self.checkpoint.clone()?, every: self.checkpoint_every, resume })
    }
}

/// The handler of Ctrl-C shares the session, so it is never held while the feed is waited for.
fn lock(session: &Mutex<Session>) -> MutexGuard<'_, Session> {
    session.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn run(args: &Args) -> Result<()> {
    let change = |settings: &Settings| args.flags.over(settings);
    let session = Session::open(args.checkpoint(), &Families::default(), change)?;
    let settings = session.settings().clone();
    let session = Arc::new(Mutex::new(session));
    if args.checkpoint.is_some() {
        let session = Arc::clone(&session);
        signals::on_stop(move || {
            let mut session = lock(&session);
            session.close().unwrap_or_else(|error| io::say(format_args!("error: {error}")));
            std::process::exit(signals::INTERRUPTED);
        });
    }
    let followed = settings.context(&()).install(|| follow(&session, &settings));
    let mut session = lock(&session);
    session.close().and(followed).and_then(|()| session.finish())
}

fn follow(session: &Mutex<Session>, settings: &Settings) -> Result<()> {
    let learner = lock(session).learner().clone();
    let mut feed = Feed::open(Source::live(STDIN, std::io::stdin().lock())?, &learner, settings)?;
    let mut csv = CsvWriter::new(std::io::stdout().lock());
    write_header(&mut csv, &learner).map_err(io::stdout_failed)?;
    drop(learner);
    lock(session).follow(&feed);

    let mut malformed = 0u64;
    let mut skip = |line: usize, cause: &dyn Display| {
        malformed += 1;
        io::say(format_args!("warning: {STDIN}:{line}: skipped: {cause}"));
    };
    while let Some(Item { line, content }) = feed.read_next()? {
        feed.take_notes().iter().for_each(io::say);
        for record in content.inspect_err(|cause| skip(line, cause)).unwrap_or_default() {
            let mut session = lock(session);
            match session.take(&record)? {
                Step::Replayed => {}
                Step::Refused(cause) => skip(line, &cause),
                Step::Observed { observation, notes } => {
                    write_row(&mut csv, session.learner(), line, &record, &observation)
                        .map_err(io::stdout_failed)?;
                    notes.iter().for_each(io::say);
                }
            }
            session.save_if_due()?;
        }
    }
    if malformed > 0 {
        io::say(format_args!("warning: malformed lines skipped: {malformed}"));
    }
    Ok(())
}

fn write_header(csv: &mut CsvWriter<impl Write>, learner: &Mixture) -> std::io::Result<()> {
    csv.cells(mixture::FIRST_COLUMNS)?.cells(["log_odds", "drift", "line"])?;
    csv.cells(mixture::estimate_columns(learner))?.row(["p_value"])?;
    csv.flush()
}

fn write_row(
    csv: &mut CsvWriter<impl Write>,
    learner: &Mixture,
    line: usize,
    record: &Record,
    Observation { forecast, drift, .. }: &Observation,
) -> std::io::Result<()> {
    let row = learner.position().records();
    if let Some(since) = drift {
        io::say(format_args!(
            "drift: at row {row}, a model of the rows since {since} took over from the old one"
        ));
    }
    mixture::write_first_cells(csv, learner, row, record, forecast)?;
    let odds = forecast.predicted().and_then(|(class, _)| forecast.log_odds(class));
    csv.number(odds, 6)?.cell(u8::from(drift.is_some()))?.cell(line)?;
    mixture::write_estimates(csv, learner, forecast)?;
    write_p_value(csv, forecast.p_value)?;
    csv.end_row()?;
    csv.flush()
}
