//! All that a mixture knows, as plain data for its file.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::calibration::Calibration;
use super::families::Families;
use super::filter::Filter;
use super::mixture::{CLASSES, Memory, Mixture, scene};
use crate::model::Ranks;
use crate::{Error, Model, Result, Settings};

/// A family's statistics are read as text, until `Families` says what they are.
#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot<'a, F = Filter<Box<RawValue>>> {
    settings: BTreeMap<String, String>,
    memory: Cow<'a, Memory>,
    filter: F,
    challenger: Option<F>,
}

impl Mixture {
    /// The mixture of a snapshot, unless that is damaged. A learner of traces needs its `model`.
    pub(crate) fn restore(
        stored: Snapshot<'_>,
        model: Option<Model>,
        families: &Families,
    ) -> Result<Self> {
        let Self { settings, fields, model: blank, .. } =
            Self::new(&Settings::from_record(&stored.settings)?, families)?;
        let damaged = || Error::Data("its statistics are damaged; learn it again".to_owned());

        let mut memory = stored.memory.into_owned();
        let mut counts = memory.label_counts.clone();
        counts.extend([memory.records, memory.course.position.records()]);
        counts.extend(memory.course.log.iter().map(|log| log.position.records()));
        let sound = memory.summaries.len() == fields.names.len()
            && memory.summaries.iter_mut().all(|summary| summary.index())
            && memory.course.log.as_mut().is_none_or(|log| log.open.index())
            && memory.labels.len() == memory.label_counts.len()
            && memory.labels.len() <= CLASSES
            && memory.calibration.as_ref().is_none_or(Calibration::is_sound)
            && memory.scores.ranks.as_ref().is_none_or(Ranks::is_sound)
            && model.as_ref().map(Model::is_probabilistic) == blank.map(|_| true)
            && counts.iter().all(|&count| count < 1 << 50)
            && memory.waiting.iter().all(|(record, weight)| {
                fields.check(record).is_ok() && *weight > 0.0 && *weight < 1e9
            });
        if !sound {
            return Err(damaged());
        }
        let scene = scene(&settings, &fields, &memory);
        let load = |filter: Filter<_>| filter.load(&scene).ok_or_else(damaged);
        let (filter, challenger) = (load(stored.filter)?, stored.challenger.map(load).transpose()?);
        Ok(Self { settings, fields, memory, filter, challenger, model: model.map(Into::into) })
    }

    pub(crate) fn snapshot(&self) -> impl Serialize {
        Snapshot {
            settings: self.settings.record(),
            memory: Cow::Borrowed(&self.memory),
            filter: &self.filter,
            challenger: self.challenger.as_ref(),
        }
    }
}
