//! The file of a mixture, which is also a stream's checkpoint.

use std::io::Write;
use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;

use super::{FORMAT_VERSION, Learner};
use crate::files::{Outputs, Text};
use crate::flexfringe::dialects;
use crate::particle::{Families, Mixture};
use crate::settings::Strategy;
use crate::{Error, Result};

#[derive(Serialize)]
struct File<T> {
    mergeforest: Key<T>,
}

#[derive(Serialize)]
struct Key<T> {
    version: u32,
    mixture: T,
}

pub(super) fn read(state: &RawValue, families: &Families) -> Result<Mixture> {
    Mixture::restore(dialects::parse(state.get())?, families)
}

impl Mixture {
    /// Loads what [`save`](Self::save) wrote. `families` must have the kinds of its fields.
    pub fn parse(text: &Text, families: &Families) -> Result<Self> {
        super::parse(text, |file| match file.learner {
            Some(Learner::Mixture(state) | Learner::Stream(state)) => read(state, families),
            None => {
                Err(Error::Data("it is neither a mixture nor a stream's checkpoint".to_owned()))
            }
        })
    }

    /// Saves all that it knows, replacing `path` only once the new file is complete. The file of a
    /// learner of traces is also a [`Model`](crate::Model).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let traces = self.settings().learner.strategy == Strategy::Particle;
        let model = traces.then(|| self.to_model()).transpose()?;
        Outputs::replace(path.as_ref(), |out| {
            if let Some(model) = model {
                return model.write_json_with(out, Some(self.snapshot()));
            }
            let key = Key { version: FORMAT_VERSION, mixture: self.snapshot() };
            serde_json::to_writer(&mut *out, &File { mergeforest: key })?;
            writeln!(out)
        })
    }
}
