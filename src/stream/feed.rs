//! Reads a live feed of rows, traces or events.

use crate::particle::{Mixture, Record, Records};
use crate::settings::Strategy;
use crate::traces::{Entry, Event, Item, Note, Purpose, TraceFeed};
use crate::{Model, Result, Sample, Settings, Source};

/// What a [`Feed`] gives.
#[derive(Clone, Debug, PartialEq)]
pub enum Input {
    /// Records that are complete.
    Batch(Batch),
    /// An event of a trace that may go on.
    Event(Event),
    /// A whole trace or its windows, in a feed [for a model](Feed::for_model).
    Trace(Box<Sample>),
}

impl Input {
    /// The warning if its feed, which is called `name`, lacks the times or the values that `model` uses.
    pub fn note_on_lack(&self, name: &str, model: &Model) -> Option<Note> {
        match self {
            Self::Batch(_) => None,
            Self::Event(event) => Note::on_lack(&event.columns(name).ok()?, model),
            Self::Trace(sample) => Note::on_lack(sample, model),
        }
    }
}

/// The record of one row or trace, or those of its windows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// The id of the trace, if the feed has ids.
    pub id: Option<String>,
    /// The records.
    pub records: Vec<Record>,
}

impl Batch {
    pub(super) fn of_trace(sample: Sample) -> Self {
        let id = sample.iter().next().and_then(|trace| sample.id(trace)).map(str::to_owned);
        Self { id, records: (0..sample.len()).map(|n| Record::of_trace(&sample, n)).collect() }
    }
}

/// The records of a live feed, as a [`Session`](super::Session) takes them.
pub struct Feed<'a>(Reader<'a>);

enum Reader<'a> {
    Empty,
    Traces(Box<TraceFeed<'a>>),
    ForModel(Box<TraceFeed<'a>>),
    Records(Box<Records<'a>>),
}

impl<'a> Feed<'a> {
    /// Reads `source` up to its first record: a trace for `particle`, and a row for a mixture.
    /// `learner` and `settings` are those of the [`Session`](super::Session).
    pub fn open(mut source: Source<'a>, learner: &Mixture, settings: &Settings) -> Result<Self> {
        // Once a mixture has learned, its feed may lack a column.
        let started = learner.position().records() > 0;
        let purpose = if started { Purpose::Predict } else { Purpose::Learn };
        Ok(Self(match settings.learner.strategy {
            _ if source.is_blank()? => Reader::Empty,
            Strategy::Particle => {
                Reader::Traces(TraceFeed::open(source, settings, Purpose::Learn)?.into())
            }
            _ => Reader::Records(learner.fields().open(source, purpose)?.into()),
        }))
    }

    /// As [`open`](Self::open), for a model that was learned with `settings`.
    pub fn for_model(mut source: Source<'a>, settings: &Settings) -> Result<Self> {
        Ok(Self(match source.is_blank()? {
            true => Reader::Empty,
            false => Reader::ForModel(TraceFeed::open(source, settings, Purpose::Predict)?.into()),
        }))
    }

    /// Its reader, if it gives a learner traces or events.
    pub(super) fn of_traces(&self) -> Option<&TraceFeed<'a>> {
        if let Reader::Traces(feed) = &self.0 { Some(feed) } else { None }
    }

    /// The notes on the feed that have not been taken yet.
    pub fn take_notes(&mut self) -> Vec<Note> {
        match &mut self.0 {
            Reader::Records(records) => records.take_notes(),
            Reader::Traces(feed) | Reader::ForModel(feed) => feed.take_notes(),
            Reader::Empty => Vec::new(),
        }
    }

    /// Whether it gives events, and not whole traces or records.
    pub fn gives_events(&self) -> bool {
        matches!(&self.0, Reader::Traces(feed) | Reader::ForModel(feed) if feed.gives_events())
    }

    /// The next row, trace or event.
    pub fn read_next(&mut self) -> Result<Option<Item<Input>>> {
        let is_for_model = matches!(self.0, Reader::ForModel(_));
        let of_entry = |entry| match entry {
            Entry::Trace(sample) if is_for_model => Input::Trace(sample),
            Entry::Trace(sample) => Input::Batch(Batch::of_trace(*sample)),
            Entry::Event(event) => Input::Event(event),
        };
        let of_record = |record| Input::Batch(Batch { id: None, records: vec![record] });
        Ok(match &mut self.0 {
            Reader::Empty => None,
            Reader::Traces(feed) | Reader::ForModel(feed) => {
                feed.read_next()?.map(|item| item.map(of_entry))
            }
            Reader::Records(rows) => rows.read_next()?.map(|item| item.map(of_record)),
        })
    }
}
