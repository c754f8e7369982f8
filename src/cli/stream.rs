//! `mergeforest stream`

use std::io::{BufReader, LineWriter, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use mergeforest::files::{self, Outputs, Text};
use mergeforest::particle::{Families, Mixture, Observation, Position, Record};
use mergeforest::settings::{SECTIONS, Strategy};
use mergeforest::traces::Purpose;
use mergeforest::{Error, Result, Settings};

use super::feed::{Feed, NAME};
use super::flags::{ALL, Flags};
use super::{io, mixture};

/// A slow feed is saved at the first record after so long.
const LONGEST_UNSAVED: Duration = Duration::from_secs(60);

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
    /// Records between checkpoints. One is also written each minute, on Ctrl-C and at the end
    #[arg(long, value_name = "N", default_value_t = 10_000, requires = "checkpoint")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    checkpoint_every: u64,
    /// Start from the checkpoint, if it exists
    #[arg(long, value_enum, value_name = "HOW", requires = "checkpoint")]
    resume: Option<Resume>,
    #[command(flatten)]
    flags: Flags<ALL>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Resume {
    /// The feed goes on with new records
    Continue,
    /// The feed starts again from its beginning; skip the records that the checkpoint has seen
    Replay,
}

/// The learner and its checkpoint, which the handler of Ctrl-C shares.
struct Session {
    learner: Mixture,
    checkpoint: Option<PathBuf>,
    unsaved: u64,
    saved_at: Instant,
}

impl Session {
    fn save(&mut self) -> Result<()> {
        if let Some(path) = self.checkpoint.as_ref().filter(|_| self.unsaved > 0) {
            self.learner.save(path)?;
        }
        (self.unsaved, self.saved_at) = (0, Instant::now());
        Ok(())
    }
}

fn lock(session: &Mutex<Session>) -> MutexGuard<'_, Session> {
    session.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn run(args: &Args) -> Result<()> {
    let (learner, settings) = match args.checkpoint.as_deref().filter(|path| path.exists()) {
        Some(path) => resumed(path, args)?,
        None => fresh(args)?,
    };
    if settings.run.output_file.is_some() {
        return Err(Error::Setting(
            "a stream keeps its model in --checkpoint FILE, not in outputfile".into(),
        ));
    }
    args.checkpoint.iter().try_for_each(|path| Outputs::check(path))?;
    let checkpoint = args.checkpoint.clone();
    let session = Session { learner, checkpoint, unsaved: 0, saved_at: Instant::now() };
    let session = Arc::new(Mutex::new(session));
    if args.checkpoint.is_some() {
        let session = Arc::clone(&session);
        // Without the handler, Ctrl-C goes back to the last checkpoint, which is safe too.
        let _ = ctrlc::set_handler(move || {
            let mut session = lock(&session);
            session.save().unwrap_or_else(|error| io::say(format_args!("error: {error}")));
            std::process::exit(130);
        });
    }
    let followed = settings.context(&()).install(|| follow(&session, args, &settings));
    let saved = lock(&session).save();
    saved.and(followed)
}

fn fresh(args: &Args) -> Result<(Mixture, Settings)> {
    let mut settings = args.flags.over(&Settings::default())?;
    let strategy = settings.strategy_or(Strategy::Particle);
    if ![Strategy::Particle, Strategy::Mixture].contains(&strategy) {
        return Err(Error::Setting(format!(
            "{strategy} needs all traces at once; a stream takes particle or mixture"
        )));
    }
    settings.learner.strategy = strategy;
    Ok((Mixture::new(&settings, &Families::default())?, settings))
}

fn resumed(path: &Path, args: &Args) -> Result<(Mixture, Settings)> {
    let name = path.display();
    if args.resume.is_none() {
        return Err(Error::Setting(format!(
            "{name} exists; add --resume continue if the feed goes on, or --resume replay if it \
             starts again from its beginning"
        )));
    }
    let learner = Mixture::parse(&Text::open(path)?, &Families::default())?;
    let settings = args.flags.over(learner.settings())?;
    let (before, now) = (learner.settings(), Mixture::new(&settings, &Families::default())?);
    let mut keys = SECTIONS.iter().flat_map(|section| section.keys);
    if let Some(key) = keys.find(|key| key.value(before) != key.value(now.settings())) {
        return Err(Error::Setting(format!(
            "{name} was learned with {}={}; keep that, or name a new checkpoint",
            key.name,
            key.value(before)
        )));
    }
    Ok((learner, settings))
}

fn follow(session: &Mutex<Session>, args: &Args, settings: &Settings) -> Result<()> {
    let (fields, reached) = {
        let learner = &lock(session).learner;
        (learner.fields().clone(), learner.position())
    };
    let source = BufReader::new(files::decoded(std::io::stdin().lock()));
    let feed = match settings.learner.strategy {
        Strategy::Particle => Feed::of_traces(source, settings)?,
        _ if reached.records() > 0 => Feed::of_records(source, &fields, Purpose::Predict)?,
        _ => Feed::of_records(source, &fields, Purpose::Learn)?,
    };
    let Some(mut feed) = feed else { return Ok(()) };
    let mut out = LineWriter::new(std::io::stdout().lock());
    write_header(&mut out, &lock(session).learner).map_err(io::stdout_failed)?;

    let mut replayed =
        if args.resume == Some(Resume::Replay) { Position::default() } else { reached };
    let mut malformed = 0u64;
    let mut refuse = |line: usize, cause: &dyn std::fmt::Display| {
        malformed += 1;
        io::say(format_args!("warning: {NAME}:{line}: skipped: {cause}"));
    };
    while let Some((line, parsed)) = feed.next()? {
        let records = parsed.inspect_err(|cause| refuse(line, cause)).unwrap_or_default();
        for record in records {
            if replayed.records() < reached.records() {
                replayed.advance(&record);
                continue;
            }
            check_replay(replayed, reached)?;
            let mut session = lock(session);
            session.unsaved += 1;
            let classes = session.learner.labels().len();
            match session.learner.observe(&record) {
                Ok(observation) => report(&mut out, &session.learner, line, &record, &observation)
                    .map_err(io::stdout_failed)?,
                Err(cause) => refuse(line, &cause),
            }
            io::warn_of_twins(session.learner.labels(), classes);
            if session.unsaved >= args.checkpoint_every
                || session.saved_at.elapsed() > LONGEST_UNSAVED
            {
                session.save()?;
            }
        }
    }
    if malformed > 0 {
        io::say(format_args!("warning: malformed lines skipped: {malformed}"));
    }
    check_replay(replayed, reached)
}

fn check_replay(replayed: Position, reached: Position) -> Result<()> {
    if replayed == reached {
        return Ok(());
    }
    Err(Error::Data(format!(
        "{NAME} does not start with the {} records that the checkpoint has seen; if these are \
         new records, use --resume continue",
        reached.records()
    )))
}

fn write_header(out: &mut impl Write, learner: &Mixture) -> std::io::Result<()> {
    write!(out, "{},log_odds,drift,line", mixture::FIRST_COLUMNS)?;
    mixture::write_estimate_columns(out, learner)
}

fn report(
    out: &mut impl Write,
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
    mixture::write_first_cells(out, learner, row, record, forecast)?;
    let odds = forecast.predicted().and_then(|(class, _)| forecast.log_odds(class));
    write!(out, ",{},{},{line}", mixture::decimals(odds), u8::from(drift.is_some()))?;
    mixture::write_estimates(out, learner, forecast)
}
