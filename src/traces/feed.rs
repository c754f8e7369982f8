//! The traces of a live feed.

use super::builder::Builder;
use super::detect;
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
    reader: Box<dyn Reader + 'a>,
}

impl<'a> Feed<'a> {
    /// Reads as many lines as it takes to tell the format, which is mostly one.
    pub fn open(mut source: Source<'a>, settings: &Settings) -> Result<Self> {
        let (name, rules) = (source.name().to_owned(), Rules::new(settings, Purpose::Learn)?);
        let layout = detect::layout(&mut source, &rules)?;
        if layout.format == Format::Csv {
            return Err(Error::Setting(format!(
                "a stream of traces has one a line, so {name} cannot be a log with columns; use \
                 `mergeforest learn` for a log of events, or set `fields` for CSV records"
            )));
        }
        Ok(Self { reader: layout.reader(source, &rules)?, name, rules })
    }

    /// The next trace, or its windows, as a sample of its own.
    pub fn read_next(&mut self) -> Result<Option<Item<Sample>>> {
        let read = self.next_sample();
        Item::of(self.reader.line(), read)
    }

    fn next_sample(&mut self) -> Result<Option<Sample>> {
        loop {
            let mut builder = Builder::new(&self.name, &self.rules);
            if !self.reader.read_next(&mut builder)? {
                return Ok(None);
            }
            let sample = builder.finish()?;
            if !sample.is_empty() {
                return Ok(Some(sample));
            }
        }
    }
}
