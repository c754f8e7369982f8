//! Reads traces, from a file with [`read`] or from a live feed with [`Feed`]. Data in memory
//! go through the same rules with [`of_frame`] and [`of_steps`].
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

mod builder;
mod cells;
mod columns;
mod counted;
mod csv;
mod detect;
mod events;
mod feed;
mod foreign;
mod frame;
mod held;
mod json;
mod lines;
mod list;
mod log;
mod margins;
mod memory;
mod note;
mod open;
mod order;
mod outputs;
mod reader;
mod rules;
mod shape;
mod signed;
mod summary;
mod symbols;
mod table;
mod time;
mod xes;

use std::path::Path;

use self::builder::Builder;
pub(crate) use self::columns::{column_named, open_table};
pub(crate) use self::detect::table_format;
pub use self::events::Event;
pub use self::feed::{Entry, Feed, Item};
pub use self::frame::{Column, Frame};
pub(crate) use self::json::symbols as json_symbols;
pub use self::memory::{is_label, of_frame, of_steps, used_columns};
pub use self::note::Note;
pub(crate) use self::open::OpenTraces;
pub use self::rules::Purpose;
use self::rules::Rules;
pub use self::summary::{Size, Summary};
pub(crate) use self::table::{Table, number};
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
    read_all(source.into(), &Rules::new(settings, purpose)?)
}

/// Reads traces to predict, and keeps the attributes and free data of their events.
pub(crate) fn parse_with_data(source: Source<'_>, settings: &Settings) -> Result<Sample> {
    read_all(source, &Rules { keep_data: true, ..Rules::new(settings, Purpose::Predict)? })
}

fn read_all(mut source: Source<'_>, rules: &Rules) -> Result<Sample> {
    let layout = detect::layout(&mut source, rules)?;
    let mut builder = Builder::new(source.name(), layout.format, rules);
    let mut reader = layout.reader(source, rules)?;
    while reader.read_next(&mut builder)? {}
    builder.finish()
}
