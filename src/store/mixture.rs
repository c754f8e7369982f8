//! The file of a mixture, which is also a stream's checkpoint.

use std::io::{self, Write};
use std::path::Path;

use serde::Serialize;
use serde_json::value::RawValue;

use super::{FORMAT_VERSION, Learner};
use crate::files::{Outputs, Text};
use crate::flexfringe::dialects;
use crate::particle::{Families, Mixture};
use crate::{Error, Model, Result};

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
    Mixture::restore(dialects::parse(state.get())?, None, families)
}

impl Mixture {
    /// Loads what [`save`](Self::save) wrote. `families` must have the kinds of its fields.
    pub fn parse(text: &Text, families: &Families) -> Result<Self> {
        super::parse(text, |file| match file.learner {
            Some(Learner::Mixture(state)) => read(state, families),
            Some(Learner::Stream(state)) => {
                let model = Model::from_file(file)?;
                Self::restore(dialects::parse(state.get())?, Some(model), families)
            }
            None => {
                Err(Error::Data("it is neither a mixture nor a stream's checkpoint".to_owned()))
            }
        })
    }

    /// Saves all that it knows, replacing `path` only once the new file is complete. The file of a
    /// learner of traces is also its [`model`](Self::model).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Outputs::replace(path.as_ref(), |out| self.write_json(out))
    }

    /// Writes what [`save`](Self::save) would.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        if let Some(model) = self.model() {
            return model.write_json_with(out, Some(self.snapshot()));
        }
        let key = Key { version: FORMAT_VERSION, mixture: self.snapshot() };
        serde_json::to_writer(&mut *out, &File { mergeforest: key })?;
        writeln!(out)
    }
}
