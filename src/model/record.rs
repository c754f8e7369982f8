//! Where a model came from.

use std::collections::BTreeMap;

use super::Part;
use crate::settings::NAMING_A_PART;
use crate::{Result, Settings};

/// The settings that a model was learned with, and which part of an ensemble it is.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    /// The settings as the model's file has them.
    pub(crate) text: BTreeMap<String, String>,
    settings: Settings,
    pub(crate) part: Option<Part>,
}

impl Record {
    pub(crate) fn new(text: BTreeMap<String, String>, part: Option<Part>) -> Result<Self> {
        // A later release may have more strategies, which is no reason not to predict.
        let mut readable = text.clone();
        readable.retain(|key, value| {
            !NAMING_A_PART.contains(&key.as_str()) || Settings::default().set(key, value).is_ok()
        });
        Ok(Self { settings: Settings::from_record(&readable)?, text, part })
    }

    /// The record of a whole model that is learned with `settings`.
    pub(crate) fn of(settings: &Settings) -> Result<Self> {
        Self::new(settings.record(), None)
    }

    pub(super) fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The same settings, for a model that is no part of another.
    pub(super) fn of_whole(&self) -> Self {
        Self { text: self.text.clone(), settings: self.settings.clone(), part: None }
    }
}
