//! The traces of a live feed.

use super::events::{Event, Events};
use crate::error::listed;
use crate::settings::{Format, Online};
use crate::traces::build::{Builder, Purpose, Reader, Rules};
use crate::traces::checks::note::Note;
use crate::traces::formats::detect;
use crate::traces::tables::open;
use crate::{Error, Result, Sample, Settings, Source};

/// What one line of a feed held.
#[derive(Clone, Debug, PartialEq)]
pub struct Item<T> {
    /// Its number, from 1.
    pub line: usize,
    /// Its content, or why that cannot be read. The lines after it are not affected.
    pub content: Result<T, String>,
}

impl<T> Item<T> {
    pub(crate) fn map<U>(self, map: impl FnOnce(T) -> U) -> Item<U> {
        Item { line: self.line, content: self.content.map(map) }
    }

    /// The item for what was read at `line`. Only a failure of the source itself ends a feed.
    pub(crate) fn of(line: usize, read: Result<Option<T>>) -> Result<Option<Self>> {
        match read {
            Ok(content) => Ok(content.map(|content| Self { line, content: Ok(content) })),
            Err(failure @ Error::Io { .. }) => Err(failure),
            Err(other) => {
                let (line, message) = other.on_line().unwrap_or_else(|| (line, other.to_string()));
                Ok(Some(Self { line, content: Err(message) }))
            }
        }
    }

    /// The item for a trace of many lines, which starts at `line` and messages call `name`.
    pub(crate) fn of_trace(line: usize, name: &str, read: Result<T>) -> Self {
        let cause = |error: Error| match error.on_line() {
            Some((line, message)) => format!("{name}, as on line {line} {message}"),
            None => format!("{name}, as {error}"),
        };
        Self { line, content: read.map_err(cause) }
    }
}

/// What a feed of traces gives.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Entry {
    /// A trace, or its windows, as a sample of its own.
    Trace(Box<Sample>),
    /// An event of a log with ids. A [`Session`](crate::stream::Session) gathers these into traces.
    Event(Event),
}

enum Rows<'a> {
    Traces(Box<dyn Reader + 'a>),
    Events(Box<Events<'a>>),
}

/// Reads a [live](Source::live) source with the formats and settings of a file, a trace at a time.
pub(crate) struct TraceFeed<'a> {
    name: String,
    rules: Rules,
    format: Format,
    rows: Rows<'a>,
    end_symbols: Vec<String>,
    /// The note on when a trace is over, until it is taken.
    ending: Option<Note>,
    /// The note on the first word that was cut at a slash, and whether it has been taken.
    cut: Option<Note>,
    cut_taken: bool,
}

impl<'a> TraceFeed<'a> {
    /// Reads as many lines as it takes to tell the format, which is mostly one.
    pub(crate) fn open(
        mut source: Source<'a>,
        settings: &Settings,
        purpose: Purpose,
    ) -> Result<Self> {
        let name = source.name().to_owned();
        let rules = Rules { purpose, ..Rules::of_feed(settings)? };
        if rules.asks_for_outputs() {
            return Err(Error::Setting(
                "a stream cannot learn outputs; use `mergeforest learn`, or set --slash symbol"
                    .into(),
            ));
        }
        let layout = detect::layout(&mut source, &rules)?;
        let format = layout.format;
        let rows = if layout.is_table() && rules.reading.trace_column.is_none() {
            let (table, columns) = open::open(source, Vec::new(), format, &rules)?;
            Rows::Events(Events::new(table, columns)?.into())
        } else {
            Rows::Traces(layout.reader(source, Vec::new(), &rules)?)
        };
        let end_symbols = settings.online.end_symbols.clone();
        let (ending, cut, cut_taken) = Default::default();
        let mut feed = Self { name, rules, format, rows, end_symbols, ending, cut, cut_taken };
        feed.ending = (feed.gives_events() && purpose == Purpose::Learn)
            .then(|| ending_note(&settings.online));
        Ok(feed)
    }

    /// Whether it gives events, and not whole traces.
    pub(crate) fn gives_events(&self) -> bool {
        matches!(&self.rows, Rows::Events(events) if events.has_ids())
    }

    /// The format that it is read in.
    pub(crate) fn format(&self) -> Format {
        self.format
    }

    /// The notes on the traces so far that have not been taken yet.
    pub(crate) fn take_notes(&mut self) -> Vec<Note> {
        let note = self.cut.take().filter(|_| !self.cut_taken);
        self.cut_taken |= note.is_some();
        self.ending.take().into_iter().chain(note).collect()
    }

    /// The next trace or event.
    pub(crate) fn read_next(&mut self) -> Result<Option<Item<Entry>>> {
        let Self { name, rules, format, rows, end_symbols, cut, .. } = self;
        // Unlike lines, XML cannot be taken up again after a fault.
        let is_xml = *format == Format::Xes;
        let trace = |sample: Sample| Entry::Trace(sample.into());
        match rows {
            Rows::Traces(reader) => match next_sample(&mut **reader, name, *format, rules) {
                Err(fault) if is_xml => Err(fault),
                read => {
                    let sample = read.as_ref().ok().and_then(Option::as_ref);
                    *cut = cut.take().or_else(|| Note::on_cut(sample?));
                    Item::of(reader.line(), read.map(|sample| sample.map(trace)))
                }
            },
            Rows::Events(events) => match events.advance(rules) {
                Ok(false) => Ok(None),
                Err(fault) if is_xml => Err(fault),
                Err(fault) => Item::of(events.table.line(), Err(fault)),
                Ok(true) => match events.table.group().filter(|_| !events.has_ids()) {
                    Some(group) => {
                        let read = events.group(rules)?.map(trace);
                        Ok(Some(Item::of_trace(group.line, "the whole trace", read)))
                    }
                    None => {
                        let event = events.event(end_symbols, rules).map(Entry::Event);
                        Item::of(events.table.line(), event.map(Some))
                    }
                },
            },
        }
    }
}

/// Says when a trace of a live log is over.
fn ending_note(Online { idle_events, end_symbols, .. }: &Online) -> Note {
    if end_symbols.is_empty() {
        return Note::remark(format_args!(
            "a whole trace is scored once {idle_events} events of other traces have followed it; \
             --end-symbol or a lower --idle-events gives answers sooner"
        ));
    }
    Note::remark(format_args!(
        "a trace is over at {}, or once {idle_events} events of other traces have followed it; a \
         later event with its id starts another",
        listed(end_symbols)
    ))
}

fn next_sample(
    reader: &mut dyn Reader,
    name: &str,
    format: Format,
    rules: &Rules,
) -> Result<Option<Sample>> {
    loop {
        let mut builder = Builder::new(name, format, rules);
        if !reader.read_next(&mut builder)? {
            return Ok(None);
        }
        let sample = builder.finish()?;
        if !sample.is_empty() {
            return Ok(Some(sample));
        }
    }
}
