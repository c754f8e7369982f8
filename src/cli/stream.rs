//! `mergeforest stream`

use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use mergeforest::particle::Families;
use mergeforest::predictor::{Alert, Observed, Wanted};
use mergeforest::stream::{self, Batch, Checkpoint, Feed, Follower, Session, Step};
use mergeforest::traces::Item;
use mergeforest::{CsvWriter, Error, Result, Settings, Source};

use super::flags::{ALL, Flags};
use super::io::{self, STDIN};
use super::monitor::{self, Skipped};
use super::signals;

#[derive(clap::Args)]
#[command(after_help = "\
With `fields`, stdin is CSV and the learner is mixture. Without, it is traces for particle:
one on each line, or a log of events with ids. With a MODEL, nothing is learned.

Examples:
  tail -n +1 -f log.csv | mergeforest stream model.final.json --explain
  mergeforest stream --ini ini/mixture.ini < examples/data/sessions.csv
  tail -f traces.log | mergeforest stream --checkpoint model.json --resume continue
  tail -n +1 -f log.csv | mergeforest stream --id-column session --symbol-column event --end-symbol logout")]
pub struct Args {
    /// Judge the feed by this model, which learn wrote
    #[arg(conflicts_with = "checkpoint")]
    model: Option<PathBuf>,
    /// Add the reason in words
    #[arg(long)]
    explain: bool,
    /// In a log of events, print a row for each event, and not only for the one that raises an alarm
    #[arg(long)]
    steps: bool,
    /// Keep the learner in this file, which is also a model for predict and evaluate
    #[arg(long, value_name = "FILE")]
    checkpoint: Option<PathBuf>,
    /// Records or events between checkpoints. One is also written each minute, on Ctrl-C, SIGTERM
    /// or SIGHUP, and at the end
    #[arg(long, value_name = "N", default_value_t = 10_000, requires = "checkpoint")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    checkpoint_every: u64,
    /// Start from the checkpoint, if it exists
    #[arg(long, value_enum, value_name = "HOW", requires = "checkpoint")]
    resume: Option<Resume>,
    /// At the end of a log of events, end its open traces, which a checkpoint would keep open
    #[arg(long, requires = "checkpoint")]
    flush: bool,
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
    let wanted = Wanted { explain: args.explain, steps: args.steps, ..Wanted::default() };
    if let Some(path) = &args.model {
        let (model, settings) = args.flags.model(path)?;
        return monitor::run(model.automata()?, &settings, &wanted);
    }
    let change = |settings: &Settings| args.flags.over(settings);
    let mut session = match Follower::open(args.checkpoint(), &Families::default(), change)? {
        Follower::Learning(session) => *session,
        Follower::Fixed(fixed) => {
            io::say(
                "note: the checkpoint was learned all at once, so it judges the feed and stays as it is",
            );
            return monitor::run(&fixed.0, &fixed.1, &wanted);
        }
    };
    session.want(&wanted)?;
    let settings = session.settings().clone();
    let session = Arc::new(Mutex::new(session));
    if args.checkpoint.is_some() {
        close_on_stop(&session);
    }
    let followed = settings.context(&()).install(|| follow(args, &session, &settings));
    let mut session = lock(&session);
    close(&mut session).and(followed).and_then(|()| session.finish())
}

fn close(session: &mut Session) -> Result<()> {
    let notes = [session.note_on_splits(), session.note_on_open_traces()];
    session.close().map(|()| notes.iter().flatten().for_each(io::say))
}

fn close_on_stop(session: &Arc<Mutex<Session>>) {
    let session = Arc::clone(session);
    signals::on_stop(move || {
        let mut session = lock(&session);
        close(&mut session).unwrap_or_else(|error| io::say(format_args!("error: {error}")));
        std::process::exit(signals::INTERRUPTED);
    });
}

fn follow(args: &Args, session: &Arc<Mutex<Session>>, settings: &Settings) -> Result<()> {
    let learner = lock(session).learner().clone();
    let mut feed = Feed::open(Source::live(STDIN, std::io::stdin().lock())?, &learner, settings)?;
    let has_events = feed.gives_events();
    if args.steps && !has_events {
        return Err(Error::Setting(
            "--steps is for a log of events with ids, or needs a MODEL".to_owned(),
        ));
    }
    let reason = args.explain.then(String::new);
    let header = Vec::from_iter(
        learner.stream_row(None).as_end(has_events, reason).names().map(str::to_owned),
    );
    let mut rows = Rows {
        csv: CsvWriter::new(io::Stdout::lock()),
        header,
        has_events,
        skipped: Skipped::default(),
    };
    let header = rows.csv.row(&rows.header);
    header.and_then(|()| rows.csv.flush()).map_err(io::stdout_failed)?;
    drop(learner);
    lock(session).follow(&feed);
    if args.checkpoint.is_none() && feed.gives_events() {
        close_on_stop(session);
    }

    while let Some(item) = feed.read_next()? {
        feed.take_notes().iter().for_each(io::say);
        let mut session = lock(session);
        let batches = session.gather(item)?;
        session.take_notes().iter().for_each(io::say);
        rows.write(&mut session, batches)?;
    }
    // With a checkpoint, the end of this input need not be the end of the log.
    if args.flush || args.checkpoint.is_none() {
        loop {
            let mut session = lock(session);
            let Some(batch) = session.flush_one()? else { break };
            rows.write(&mut session, vec![batch])?;
        }
    }
    rows.skipped.report();
    Ok(())
}

/// The output, and the lines that gave none.
struct Rows<W: Write> {
    csv: CsvWriter<W>,
    header: Vec<String>,
    has_events: bool,
    skipped: Skipped,
}

impl<W: Write> Rows<W> {
    /// Scores and learns `batches`, and saves if that is due.
    fn write(&mut self, session: &mut Session, batches: Vec<Item<Batch>>) -> Result<()> {
        // A trace that is no longer open must be learned, even if the output has been closed.
        let write = |alert: &Alert| alert.row(&self.header).append_to(&mut self.csv);
        let mut written = session.take_alerts().iter().try_for_each(write);
        for Item { line, content } in batches {
            let batch =
                content.inspect_err(|cause| self.skipped.add(line, cause)).unwrap_or_default();

            for record in &batch.records {
                let reason = session.reason(record);
                match session.take(record)? {
                    Step::Replayed => {}
                    Step::Refused(cause) => self.skipped.add(line, &cause),
                    Step::Observed { observation, notes } => {
                        let (id, observation) = (batch.id.as_deref(), &observation);
                        let observed = Observed { id, line, record, observation };
                        session.drift(observation).iter().for_each(io::say);
                        let cells = session
                            .learner()
                            .stream_row(Some(observed))
                            .as_end(self.has_events, reason);
                        written = written.and_then(|()| cells.append_to(&mut self.csv));
                        notes.iter().for_each(io::say);
                    }
                }
            }
        }
        written.map_err(io::stdout_failed).and_then(|()| session.save_if_due())
    }
}
