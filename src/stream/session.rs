//! Learns from a feed, and keeps the learner in a checkpoint.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::feed::{Batch, Feed, Input};
use super::watch::{self, Watch};
use crate::error::counted;
use crate::files::{Lock, Outputs, Text};
use crate::particle::{Families, Mixture, Observation, Position, Record};
use crate::predictor::{Alert, Wanted};
use crate::settings::{Reading, SECTIONS, Strategy};
use crate::traces::{Item, Note};
use crate::{AnyModel, Error, Finding, Model, Result, Sample, Settings};

/// A slow feed is saved at the first record after this time.
const LONGEST_UNSAVED: Duration = Duration::from_secs(60);

/// The times of this many traces are kept, which is more than a trial for drift lasts.
const TIMES_KEPT: usize = 4000;

/// The file that keeps a stream's learner.
#[derive(Clone, Debug)]
pub struct Checkpoint {
    /// Where it is.
    pub path: PathBuf,
    /// The records between two saves.
    pub every: u64,
    /// How to go on if the file exists. Without this, that is an error.
    pub resume: Option<Resume>,
}

/// How a feed relates to the records that a checkpoint has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Resume {
    /// It goes on with new records.
    Continue,
    /// It starts again from its beginning.
    Replay,
}

/// What became of a record.
#[derive(Debug)]
pub enum Step {
    /// The checkpoint has seen it.
    Replayed,
    /// It was scored, and then learned.
    Observed {
        /// Its scores.
        observation: Observation,
        /// The notes on its label, if that is new.
        notes: Vec<Note>,
    },
    /// It cannot be learned from. The next record is welcome.
    Refused(Error),
}

/// What follows a feed, by the kind of file that is given as its checkpoint.
#[derive(Debug)]
pub enum Follower {
    /// An online learner.
    Learning(Box<Session>),
    /// A model that was learned all at once, for a [`Monitor`](super::Monitor), with the changed settings.
    Fixed(Box<(Model, Settings)>),
}

impl Follower {
    /// As [`Session::open`], where the file may also be a fixed model.
    pub fn open(
        checkpoint: Option<Checkpoint>,
        families: &Families,
        change: impl FnOnce(&Settings) -> Result<Settings>,
    ) -> Result<Self> {
        // A fixed model is never written, so it can do without the lock.
        let lock = checkpoint.as_ref().map(|file| Lock::take(&file.path)).transpose();
        let file = checkpoint.as_ref().filter(|file| file.path.is_file());
        let stored = file
            .map(|it| (it, Text::open(&it.path).and_then(|text| AnyModel::parse(&text, families))));
        let (lock, learner) = match stored {
            None => (lock?, fresh(change(&Settings::default())?, families)?),
            Some((_, Ok(AnyModel::Finished(model)))) => {
                let settings = change(model.settings())?;
                let model = model.with_false_alarms(settings.learner.false_alarms)?;
                return Ok(Self::Fixed((model, settings).into()));
            }
            Some((file, Ok(AnyModel::Online(learner)))) => {
                (lock?, resumed(file, *learner, families, change)?)
            }
            Some((_, Err(cause))) => return lock.and(Err(cause)),
        };
        Ok(Self::Learning(Session::new(learner, checkpoint, lock)?.into()))
    }
}

/// An online learner and its checkpoint.
#[derive(Debug)]
pub struct Session {
    learner: Mixture,
    settings: Settings,
    checkpoint: Option<Checkpoint>,
    lock: Option<Lock>,
    /// While the feed repeats what the checkpoint has seen: how far it has come.
    replayed: Option<Position>,
    notes: Vec<Note>,
    watch: Watch,
    /// Whether the traces that come next were gathered from events.
    has_events: bool,
    /// The row and the last time of the latest traces, and whether the next ones may show a drift.
    times: VecDeque<(u64, f64)>,
    may_drift: bool,
    unsaved: u64,
    saved_at: Instant,
}

impl Session {
    /// Resumes from `checkpoint` if its file exists, and otherwise starts afresh. `change` is given
    /// the checkpoint's settings or the defaults, and may not change one that shaped the learner.
    ///
    /// It is an error if another session has the same checkpoint open.
    pub fn open(
        checkpoint: Option<Checkpoint>,
        families: &Families,
        change: impl FnOnce(&Settings) -> Result<Settings>,
    ) -> Result<Self> {
        match Follower::open(checkpoint, families, change)? {
            Follower::Learning(session) => Ok(*session),
            Follower::Fixed(_) => Err(Error::Data(
                "the checkpoint is a model that was learned all at once; name a new checkpoint"
                    .into(),
            )),
        }
    }

    fn new(
        (learner, settings): (Mixture, Settings),
        checkpoint: Option<Checkpoint>,
        lock: Option<Lock>,
    ) -> Result<Self> {
        if settings.run.output_file.is_some() {
            return Err(Error::Setting(
                "a stream keeps its model in --checkpoint FILE, not in outputfile".to_owned(),
            ));
        }
        checkpoint.iter().try_for_each(|checkpoint| Outputs::check(&checkpoint.path))?;
        let replays = checkpoint.as_ref().is_some_and(|file| file.resume == Some(Resume::Replay));
        let replayed = (replays && learner.feed_position().records() > 0).then(Position::default);
        Ok(Self {
            learner,
            settings,
            checkpoint,
            lock,
            replayed,
            notes: Vec::new(),
            watch: Watch::default(),
            times: VecDeque::new(),
            has_events: false,
            may_drift: true,
            unsaved: 0,
            saved_at: Instant::now(),
        })
    }

    /// The learner as it stands.
    pub fn learner(&self) -> &Mixture {
        &self.learner
    }

    /// The settings of this run.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Makes the learner record the format of `feed`, if that is its first.
    pub fn follow(&mut self, feed: &Feed<'_>) {
        if let Some(feed) = feed.of_traces() {
            self.learner.record_format(feed.format());
        }
    }

    /// Asks for reasons in its alerts with `explain`, and for an alert on every event with `steps`.
    pub fn want(&mut self, wanted: &Wanted) -> Result<()> {
        if (wanted.explain || wanted.steps) && self.settings.learner.strategy == Strategy::Mixture {
            return Err(Error::Setting("--explain and --steps are not for a mixture".to_owned()));
        }
        self.watch.wanted = *wanted;
        Ok(())
    }

    /// The alerts on open traces since this was last called.
    pub fn take_alerts(&mut self) -> Vec<Alert> {
        std::mem::take(&mut self.watch.alerts)
    }

    /// Why the trace in `record` gets its score, if reasons are wanted. Ask before it is taken.
    pub fn reason(&self, record: &Record) -> Option<String> {
        let of_model = |model: &Model| {
            let mut cursor = model.start();
            record.trace().into_iter().flatten().for_each(|name| cursor.push_name(name));
            cursor.reason().to_string()
        };
        self.watch.wanted.explain.then(|| self.learner.model().map(of_model).unwrap_or_default())
    }

    /// What to say of the drift that the latest `observation` has established, if it has.
    pub fn drift(&self, observation: &Observation) -> Option<Finding> {
        let since = observation.drift?;
        Some(self.learner.drift(since, self.times.iter().rfind(|it| it.0 <= since).map(|it| it.1)))
    }

    /// The batches of traces that are `over`, whose times it notes.
    fn batches(&mut self, over: Vec<Item<Sample>>) -> Vec<Item<Batch>> {
        let traces = over.iter().flat_map(|item| &item.content).flat_map(|sample| {
            sample.iter().map(|trace| trace.span().filter(|_| sample.has_clock()))
        });
        let rows = self.learner.position().records() + 1..;
        self.times.extend(rows.zip(traces).filter_map(|(row, time)| Some((row, time?[1]))));
        self.times.drain(..self.times.len().saturating_sub(TIMES_KEPT));
        over.into_iter().map(|item| item.map(Batch::of_trace)).collect()
    }

    /// Takes in the feed's next item, and gives what that completes. An event is held until its
    /// trace is over. [`take`](Self::take) all the records before the session is saved.
    pub fn gather(&mut self, Item { line, content }: Item<Input>) -> Result<Vec<Item<Batch>>> {
        self.has_events = matches!(content, Ok(Input::Event(_)));
        let event = match content {
            Ok(Input::Event(event)) => event,
            Ok(Input::Batch(batch)) => return Ok(vec![Item { line, content: Ok(batch) }]),
            Ok(Input::Trace(sample)) => {
                return Ok(self.batches(vec![Item { line, content: Ok(*sample) }]));
            }
            Err(cause) => return Ok(vec![Item { line, content: Err(cause) }]),
        };
        if self.replayed.is_some() {
            return self.replay(&Record::of_event(&event)).map(|()| Vec::new());
        }
        self.may_drift = true;
        self.watch.event(&self.learner, line, &event)?;
        let over = self.learner.add_event(line, &event, &mut self.notes)?;
        self.unsaved += 1;
        Ok(self.batches(over))
    }

    /// After the feed's last event, ends one of the open traces, if any is left. One that the end of the feed
    /// has cut short gets an [alert](Self::take_alerts) and an empty batch, so that it is not learned.
    pub fn flush_one(&mut self) -> Result<Option<Item<Batch>>> {
        self.end_replay()?;
        let Some((item, may_be_running)) = self.learner.end_open_trace()? else { return Ok(None) };
        (self.unsaved, self.has_events) = (self.unsaved + 1, true);
        // With end symbols, all that is left has failed to end, and comes in one run that is no change of source.
        self.may_drift = !may_be_running && self.settings.online.end_symbols.is_empty();
        match &item.content {
            Ok(sample)
                if may_be_running
                    && self.watch.takes_as_unfinished(&self.learner, item.line, sample) =>
            {
                Ok(Some(item.map(|_| Batch::default())))
            }
            _ => Ok(self.batches(vec![item]).pop()),
        }
    }

    /// The note on the traces that were split. Ask for it at the end of the feed.
    pub fn note_on_splits(&mut self) -> Option<Note> {
        self.learner.take_note_on_splits()
    }

    /// The notes on traces that were ended early, since this was last called.
    pub fn take_notes(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.notes)
    }

    /// What would become of the open traces if the session were closed now, if there are any.
    pub fn note_on_open_traces(&self) -> Option<Note> {
        let open = Some(self.learner.open_traces()?.len()).filter(|&open| open > 0)?;
        let open = counted(open, "open trace");
        Some(match self.checkpoint {
            Some(_) => Note::remark(format_args!(
                "the checkpoint keeps {open}, not yet scored or learned; if no more events will \
                 come, run again with --resume continue --flush < /dev/null"
            )),
            None => Note::warning(format_args!(
                "stopped without scoring {open}; --checkpoint would keep them"
            )),
        })
    }

    /// Takes the feed's next record. It is an error if a replay differs from the first run.
    pub fn take(&mut self, record: &Record) -> Result<Step> {
        if self.replayed.is_some() {
            self.replay(record)?;
            return Ok(Step::Replayed);
        }
        self.unsaved += 1;
        let known = self.learner.labels().len();
        let mut observation = match self.learner.observe_and_watch(record, self.may_drift) {
            Ok(observation) => observation,
            Err(cause) => return Ok(Step::Refused(cause)),
        };
        if self.has_events {
            watch::share_rate(&self.learner, &mut observation.forecast);
        }
        let labels = self.learner.labels();
        let notes = match labels.len() > known {
            true => Note::on_labels(labels.iter().map(String::as_str), known),
            false => Vec::new(),
        };
        Ok(Step::Observed { observation, notes })
    }

    /// Saves if enough records or time have passed. Call it once a record's scores are passed on,
    /// because a replay does not repeat them.
    pub fn save_if_due(&mut self) -> Result<()> {
        let due = self.checkpoint.as_ref().is_some_and(|checkpoint| {
            self.unsaved >= checkpoint.every || self.saved_at.elapsed() > LONGEST_UNSAVED
        });
        if due { self.save() } else { Ok(()) }
    }

    /// Replaces the checkpoint, if there is one and it lacks a record.
    pub fn save(&mut self) -> Result<()> {
        if let Some(checkpoint) = self.checkpoint.as_ref().filter(|_| self.unsaved > 0) {
            self.learner.save(&checkpoint.path)?;
        }
        (self.unsaved, self.saved_at) = (0, Instant::now());
        Ok(())
    }

    /// Saves for the last time, and leaves the checkpoint to any other session.
    pub fn close(&mut self) -> Result<()> {
        let saved = self.save();
        (self.checkpoint, self.lock) = (None, None);
        saved
    }

    /// Closes at the end of the feed. It is an error if that came in the middle of a replay.
    pub fn finish(&mut self) -> Result<()> {
        self.close()?;
        self.end_replay()
    }

    fn replay(&mut self, record: &Record) -> Result<()> {
        let replayed = self.replayed.get_or_insert_default();
        replayed.advance(record);
        let is_over = replayed.records() == self.learner.feed_position().records();
        if is_over { self.end_replay() } else { Ok(()) }
    }

    fn end_replay(&mut self) -> Result<()> {
        let reached = self.learner.feed_position();
        match self.replayed {
            // A feed without records leaves nothing to compare.
            Some(replayed) if replayed != reached && replayed.records() > 0 => {
                Err(Error::Data(format!(
                    "the feed does not start with the {} records that the checkpoint has seen; if \
                     these are new records, use --resume continue",
                    reached.records()
                )))
            }
            _ => {
                self.replayed = None;
                Ok(())
            }
        }
    }
}

fn fresh(mut settings: Settings, families: &Families) -> Result<(Mixture, Settings)> {
    let strategy = settings.strategy_or(Strategy::Particle);
    if ![Strategy::Particle, Strategy::Mixture].contains(&strategy) {
        return Err(Error::Setting(format!(
            "{strategy} needs all traces at once; a stream takes particle or mixture"
        )));
    }
    if strategy == Strategy::Mixture && settings.reading != Reading::default() {
        return Err(Error::Setting(
            "a mixture reads the columns that `fields` names; leave out the settings for reading \
             traces"
                .to_owned(),
        ));
    }
    settings.learner.strategy = strategy;
    Ok((Mixture::new(&settings, families)?, settings))
}

fn resumed(
    checkpoint: &Checkpoint,
    learner: Mixture,
    families: &Families,
    change: impl FnOnce(&Settings) -> Result<Settings>,
) -> Result<(Mixture, Settings)> {
    let name = checkpoint.path.display();
    if checkpoint.resume.is_none() {
        return Err(Error::Setting(format!(
            "{name} exists; add --resume continue if the feed goes on, or --resume replay if it \
             starts again from its beginning"
        )));
    }
    let settings = change(learner.settings())?;
    let learner = learner.with_false_alarms(settings.learner.false_alarms)?;
    let (before, now) = (learner.settings(), Mixture::new(&settings, families)?);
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
