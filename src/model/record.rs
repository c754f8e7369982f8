//! How a model was learned.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::{Fingerprint, Part};
use crate::settings::NAMING_A_PART;
use crate::{Result, Settings};

/// The settings that a model was learned with, and which part of an ensemble it is. Of the
/// settings, predicting uses those for reading traces, and `false-alarms`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Record {
    /// The settings by key, including any that only a later release knows.
    pub(crate) text: BTreeMap<String, String>,
    pub(crate) settings: Settings,
    pub(crate) part: Option<Part>,
    /// What it knows its training traces by.
    pub(crate) fingerprint: Option<Arc<Fingerprint>>,
    /// Whether a signal ended the learning.
    pub(crate) unfinished: bool,
}

impl Record {
    /// The record of a whole model with the settings in `text`.
    pub(crate) fn new(text: BTreeMap<String, String>) -> Result<Self> {
        // A later release may have more strategies, which is no reason not to predict.
        let mut readable = text.clone();
        readable.retain(|key, value| {
            !NAMING_A_PART.contains(&key.as_str()) || Settings::default().set(key, value).is_ok()
        });
        Ok(Self { settings: Settings::from_record(&readable)?, text, ..Self::default() })
    }

    /// The record of a whole model that is learned with `settings`.
    pub(crate) fn of(settings: &Settings) -> Result<Self> {
        Self::new(settings.record())
    }

    pub(super) fn with_false_alarms(&self, rate: f64) -> Result<Self> {
        let mut record = self.clone();
        record.text.insert("false-alarms".to_owned(), rate.to_string());
        record.settings.learner.false_alarms = Some(rate);
        record.settings.check().map(|()| record)
    }
}
