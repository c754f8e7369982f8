//! The traces of a live feed.

use super::builder::Builder;
use super::detect;
use super::note::Note;
use super::reader::Reader;
use super::rules::{Purpose, Rules};
use crate::settings::Format;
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
            Err(Error::Line { line, message, .. }) => {
                Ok(Some(Self { line, content: Err(message) }))
            }
            Err(failure @ Error::Io { .. }) => Err(failure),
            Err(other) => Ok(Some(Self { line, content: Err(other.to_string()) })),
        }
    }
}

/// Reads a [live](Source::live) source with the formats and settings of a file, a trace at a time.
pub struct Feed<'a> {
    name: String,
    rules: Rules,
    format: Format,
    reader: Box<dyn Reader + 'a>,
    /// The note on the first word that was cut at a slash, and whether it has been taken.
    cut: Option<Note>,
    cut_taken: bool,
}

impl<'a> Feed<'a> {
    /// Reads as many lines as it takes to tell the format, which is mostly one.
    pub fn open(mut source: Source<'a>, settings: &Settings) -> Result<Self> {
        let name = source.name().to_owned();
        let rules = Rules { live: true, ..Rules::new(settings, Purpose::Learn)? };
        let layout = detect::layout(&mut source, &rules)?;
        if layout.format == Format::Xes
            || (layout.is_table() && rules.reading.trace_column.is_none())
        {
            return Err(Error::Setting(format!(
                "a stream of traces has one a line, so {name} cannot be a log of events in columns; \
                 use `mergeforest learn` for that, --trace-column if a cell holds a whole trace, or \
                 --fields for records"
            )));
        }
        let (format, reader) = (layout.format, layout.reader(source, &rules)?);
        Ok(Self { name, rules, format, reader, cut: None, cut_taken: false })
    }

    /// The format that it is read in.
    pub fn format(&self) -> Format {
        self.format
    }

    /// The notes on the traces so far that have not been taken yet.
    pub fn take_notes(&mut self) -> Vec<Note> {
        let note = self.cut.take().filter(|_| !self.cut_taken);
        self.cut_taken |= note.is_some();
        Vec::from_iter(note)
    }

    /// The next trace, or its windows, as a sample of its own.
    pub fn read_next(&mut self) -> Result<Option<Item<Sample>>> {
        let read = self.next_sample();
        Item::of(self.reader.line(), read)
    }

    fn next_sample(&mut self) -> Result<Option<Sample>> {
        loop {
            let mut builder = Builder::new(&self.name, self.format, &self.rules);
            if !self.reader.read_next(&mut builder)? {
                return Ok(None);
            }
            let sample = builder.finish()?;
            if !sample.is_empty() {
                self.cut = self.cut.take().or_else(|| Note::on_cut(&sample));
                return Ok(Some(sample));
            }
        }
    }
}
