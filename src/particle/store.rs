//! The file of a mixture, which is also a stream's checkpoint. `docs/stream.md` describes it.
//! Files of every released version must stay readable.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::family::Families;
use super::filter::Filter;
use super::mixture::{CLASSES, Memory, Mixture, scene};
use crate::files::{Outputs, Text};
use crate::flexfringe::dialects;
use crate::model::{FORMAT_VERSION, check_version};
use crate::settings::Strategy;
use crate::{Error, Result, Settings};

#[derive(Serialize, Deserialize)]
struct File<T> {
    mergeforest: Key<T>,
}

/// A mixture stands alone. A learner of traces stands beside the members of its model.
#[derive(Serialize, Deserialize)]
struct Key<T> {
    version: u32,
    mixture: Option<T>,
    #[serde(skip_serializing)]
    stream: Option<T>,
}

#[derive(Serialize, Deserialize)]
struct Learner<'a, F> {
    settings: BTreeMap<String, String>,
    memory: Cow<'a, Memory>,
    filter: F,
    challenger: Option<F>,
}

impl Mixture {
    /// Whether `text` is the file of a mixture over records, rather than of a model of traces.
    pub fn is_in(text: &Text) -> bool {
        let file = serde_json::from_str::<File<IgnoredAny>>(&text.content);
        file.is_ok_and(|file| file.mergeforest.mixture.is_some())
    }

    /// Loads what [`save`](Self::save) wrote. `families` must have the kinds of its fields.
    pub fn parse(text: &Text, families: &Families) -> Result<Self> {
        Self::from_json(&text.content, families)
            .map_err(|cause| Error::Model { file: text.name.clone(), message: cause.to_string() })
    }

    fn from_json(json: &str, families: &Families) -> Result<Self> {
        let File::<&RawValue> { mergeforest: Key { version, mixture, stream } } =
            dialects::parse(json)?;
        check_version(version)?;
        let Some(learner) = mixture.or(stream) else {
            return Err(Error::Data(
                "it is neither a mixture nor a stream's checkpoint".to_owned(),
            ));
        };
        let stored: Learner<'_, Filter<Box<RawValue>>> = dialects::parse(learner.get())?;
        let Self { settings, fields, .. } =
            Self::new(&Settings::from_record(&stored.settings)?, families)?;
        let damaged = || Error::Data("its statistics are damaged; learn it again".to_owned());

        let mut memory = stored.memory.into_owned();
        let mut counts = memory.label_counts.clone();
        counts.extend([memory.records, memory.course.position.records()]);
        let sound = memory.summaries.len() == fields.names.len()
            && memory.summaries.iter_mut().all(|summary| summary.index())
            && memory.labels.len() == memory.label_counts.len()
            && memory.labels.len() <= CLASSES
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
        Ok(Self { settings, fields, memory, filter, challenger })
    }

    /// Saves all that it knows, replacing `path` only once the new file is complete. The file of a
    /// learner of traces is also a [`Model`](crate::Model).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let learner = Learner {
            settings: self.settings.record(),
            memory: Cow::Borrowed(&self.memory),
            filter: &self.filter,
            challenger: self.challenger.as_ref(),
        };
        let traces = self.settings.learner.strategy == Strategy::Particle;
        let model = traces.then(|| self.to_model()).transpose()?;
        Outputs::replace(path.as_ref(), |out| {
            if let Some(model) = model {
                model.write_json_with(out, Some(learner))?;
            } else {
                let key = Key { version: FORMAT_VERSION, mixture: Some(learner), stream: None };
                serde_json::to_writer(&mut *out, &File { mergeforest: key })?;
                writeln!(out)?;
            }
            // A checkpoint must outlast a power cut too.
            out.flush()?;
            out.get_ref().sync_data()
        })
    }
}
