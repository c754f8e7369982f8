//! Reads traces, from a file with [`read`] or from a live feed with a
//! [`Feed`](crate::stream::Feed). Data in memory go through the same rules with [`of_frame`] and
//! [`of_steps`].
//!
//! ```
//! use mergeforest::{Settings, files::Text, traces};
//!
//! let text = Text::new("log.csv", "id,symb\n1,open\n2,ping\n1,close\n");
//! let sample = traces::parse(&text, &Settings::default(), traces::Purpose::Learn)?;
//! assert_eq!((sample.len(), sample.alphabet().len()), (2, 3));
//! # Ok::<(), mergeforest::Error>(())
//! ```
//!
//! Both take one path: a [`Source`] gives lines, the detector tells the
//! [`Format`](crate::settings::Format), that format's reader finds the traces, and the builder cuts
//! them into windows. Time and memory are linear in the events, and the text is never held whole.

mod advice;
mod build;
mod checks;
mod formats;
mod live;
mod memory;
mod tables;
mod templates;
mod times;

use std::path::Path;

pub use self::build::Purpose;
use self::build::{Builder, Rules};
pub use self::checks::note::Note;
use self::formats::detect;
pub use self::live::events::Event;
pub use self::live::feed::Item;
pub(crate) use self::live::feed::{Entry, TraceFeed};
pub(crate) use self::live::open::OpenTraces;
pub use self::memory::{is_label, of_frame, of_steps, used_columns};
pub(crate) use self::tables::Table;
pub(crate) use self::tables::columns::column_named;
pub use self::tables::frame::{Column, Frame};
pub(crate) use self::tables::json::symbols as json_symbols;
pub(crate) use self::tables::open::{format_of_table, joined, open_table};
pub(crate) use self::templates::Templates;
use crate::files::Text;
use crate::{Result, Sample, Settings, Source};

/// Reads the traces in a file.
pub fn read(path: impl AsRef<Path>, settings: &Settings, purpose: Purpose) -> Result<Sample> {
    parse(Source::open(path)?, settings, purpose)
}

/// Reads the traces in a [`Source`], or in a [`Text`](crate::files::Text).
pub fn parse<'a>(
    source: impl Into<Source<'a>>,
    settings: &Settings,
    purpose: Purpose,
) -> Result<Sample> {
    let source = source.into();
    let (again, read) = (source.again(), |source, settings: &Settings| {
        read_all(source, &Rules::new(settings, purpose)?)
    });
    let read_again = |settings: &Settings| Some(read(again.as_ref()?.again()?, settings));
    read(source, settings).map_err(|error| advice::tried(error, settings, &read_again))
}

/// The whole text of a file of traces, decoded as `settings` say. That of a workbook is CSV.
pub fn text(mut source: Source<'_>, settings: &Settings) -> Result<Text> {
    source.decode(settings.reading.encoding.as_deref(), settings.reading.sheet.as_deref())?;
    source.try_into()
}

/// Reads traces to predict, and keeps the attributes and free data of their events.
pub(crate) fn parse_with_data(source: Source<'_>, settings: &Settings) -> Result<Sample> {
    read_all(source, &Rules { keep_data: true, ..Rules::new(settings, Purpose::Predict)? })
}

fn read_all(mut source: Source<'_>, rules: &Rules) -> Result<Sample> {
    let (mut later, first) = (source.take_later(), source.name().to_owned());
    let name = if later.is_empty() {
        first.clone()
    } else {
        format!("{first} and {}", crate::error::counted(later.len(), "other file"))
    };
    let layout = detect::layout(&mut source, rules)?;
    let mut builder = Builder::new(&first, layout.format, rules);
    // The traces of a table may go on in the next file. Any other file stands for itself.
    let joined = if layout.is_table() { std::mem::take(&mut later) } else { Vec::new() };
    let mut reader = layout.reader(source, joined, rules)?;
    reader.read_rest(&mut builder)?;
    for mut source in later {
        builder.rename(source.name());
        let own = detect::layout(&mut source, rules)?;
        if own.format != layout.format && !source.is_blank()? {
            let (name, formats) = (source.name(), [own.format, layout.format]);
            return Err(crate::Error::Data(format!(
                "{name} seems to be {}, and {first} {}; name one format for all with --format",
                formats[0], formats[1]
            )));
        }
        own.reader(source, Vec::new(), rules)?.read_rest(&mut builder)?;
    }
    builder.rename(&name);
    let sample = builder.finish()?;
    reader.check(&sample, rules).map(|()| sample)
}
