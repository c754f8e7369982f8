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

mod build;
mod checks;
mod formats;
mod live;
mod memory;
mod number;
mod tables;

use std::path::Path;

pub use self::build::Purpose;
use self::build::{Builder, Rules};
pub use self::checks::note::Note;
use self::formats::detect;
pub(crate) use self::formats::detect::table_format;
pub use self::live::events::Event;
pub use self::live::feed::Item;
pub(crate) use self::live::feed::{Entry, TraceFeed};
pub(crate) use self::live::open::OpenTraces;
pub use self::memory::{is_label, of_frame, of_steps, used_columns};
pub(crate) use self::number::number;
pub(crate) use self::tables::Table;
pub(crate) use self::tables::columns::{column_named, open_table};
pub use self::tables::frame::{Column, Frame};
pub(crate) use self::tables::json::symbols as json_symbols;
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
    let builder = Builder::new(source.name(), layout.format, rules);
    layout.reader(source, rules)?.read_all(builder)
}
