//! Reads trace files. [`read`] takes any [`Format`], in time and memory linear in the file.
//!
//! ```
//! use mergeforest::{Settings, files::Text, traces};
//!
//! let text = Text::new("log.csv", "id,symb\n1,open\n2,ping\n1,close\n");
//! let sample = traces::parse(&text, &Settings::default(), traces::Purpose::Learn)?;
//! assert_eq!((sample.len(), sample.alphabet().len()), (2, 3));
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod detect;
mod events;
mod lines;
mod log;
mod table;

use std::path::Path;

pub use self::log::column_named;
pub use self::table::{Row, Table};
use crate::files::Text;
use crate::settings::Format;
use crate::{Result, Sample, Settings};

/// What traces are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To learn from.
    Learn,
    /// To predict, which needs no labels.
    Predict,
    /// To show: symbols keep their attributes and free data.
    Show,
}

/// Reads the traces in a file.
pub fn read(path: impl AsRef<Path>, settings: &Settings, purpose: Purpose) -> Result<Sample> {
    parse(&Text::open(path.as_ref())?, settings, purpose)
}

/// Reads the traces in `text`.
pub fn parse(text: &Text, settings: &Settings, purpose: Purpose) -> Result<Sample> {
    settings.check()?;
    let reading = &settings.reading;
    let mut events = events::Events::new(&text.name, reading);
    match detect::detect(text, settings.run.format, reading)? {
        (Format::Csv, _) => log::read(text, reading, purpose, &mut events)?,
        (Format::Lines, _) => lines::read_plain(text, &mut events)?,
        (format, header) => lines::read_counted(text, format, header, purpose, &mut events)?,
    }
    events.finish()
}
