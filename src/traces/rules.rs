//! What the settings mean to the readers.

use crate::settings::{Format, Reading};
use crate::{Result, Settings};

/// What traces are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To learn from.
    Learn,
    /// To predict, which needs no labels.
    Predict,
}

#[derive(Clone, Debug)]
pub(super) struct Rules {
    pub(super) reading: Reading,
    /// The format that was asked for.
    pub(super) format: Format,
    pub(super) purpose: Purpose,
    /// Whether to keep the attributes and free data of events.
    pub(super) keep_data: bool,
}

impl Rules {
    pub(super) fn new(settings: &Settings, purpose: Purpose) -> Result<Self> {
        settings.check()?;
        let (reading, format) = (settings.reading.clone(), settings.run.format);
        Ok(Self { reading, format, purpose, keep_data: false })
    }

    /// Whether any setting names a column.
    pub(super) fn names_columns(&self) -> bool {
        let Reading { id_columns, symbol_columns, label_columns, .. } = &self.reading;
        [id_columns, symbol_columns, label_columns].iter().any(|names| !names.is_empty())
    }
}
