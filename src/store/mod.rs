//! The files that mergeforest keeps: models, mixtures, checkpoints and studies.
//!
//! Each is JSON with a format version, is checked in full when it is read, and replaces an earlier
//! file only once it is complete. Files of every released version stay readable; `tests/stored`
//! holds some. `docs/model-file.md` describes the format.

mod mixture;
mod model;
mod outputs;
mod study;

use serde::Deserialize;
use serde_json::value::RawValue;

pub use self::outputs::ModelFiles;
use crate::files::Text;
use crate::flexfringe::dialects::{self, Keys};
use crate::particle::{Families, Mixture};
use crate::{Error, Model, Result};

/// The version of the files that this release writes, and the newest that it reads.
pub const FORMAT_VERSION: u32 = 2;

/// What a model file can hold.
#[derive(Clone, Debug)]
pub enum Stored {
    /// A model of traces.
    Automata(Box<Model>),
    /// A mixture over records.
    Mixture(Box<Mixture>),
}

impl Stored {
    /// Reads either. `families` must have the kinds of a mixture's fields.
    pub fn parse(text: &Text, families: &Families) -> Result<Self> {
        parse(text, |file| match file.learner {
            Some(Learner::Mixture(state)) => {
                Ok(Self::Mixture(mixture::read(state, families)?.into()))
            }
            _ => Ok(Self::Automata(Model::from_file(file)?.into())),
        })
    }
}

/// Refuses a file whose format this release does not know.
fn check_version(version: u32) -> Result<()> {
    if (1..=FORMAT_VERSION).contains(&version) {
        return Ok(());
    }
    Err(Error::Data(format!(
        "it has format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade mergeforest"
    )))
}

/// A model file whose version is known to be readable.
#[derive(Clone, Copy)]
struct File<'a> {
    keys: &'a Keys,
    /// The text of the key `mergeforest`, which FlexFringe's files lack.
    ours: Option<&'a str>,
    learner: Option<Learner<'a>>,
}

/// The text of an online learner that can go on.
#[derive(Clone, Copy)]
enum Learner<'a> {
    Mixture(&'a RawValue),
    /// A learner of traces, which stands beside the members of its model.
    Stream(&'a RawValue),
}

fn parse<T>(text: &Text, read: impl FnOnce(File<'_>) -> Result<T>) -> Result<T> {
    #[derive(Deserialize)]
    struct Head<'a> {
        version: u32,
        #[serde(borrow)]
        mixture: Option<&'a RawValue>,
        stream: Option<&'a RawValue>,
    }

    let read = dialects::top_level(&text.content).and_then(|keys| {
        let (ours, mut learner) = (keys.get("mergeforest").map(|ours| ours.get()), None);
        if let Some(Head { version, mixture, stream }) = ours.map(dialects::parse).transpose()? {
            check_version(version)?;
            learner = mixture.map(Learner::Mixture).or(stream.map(Learner::Stream));
        }
        read(File { keys: &keys, ours, learner })
    });
    read.map_err(|cause| Error::Model { file: text.name.clone(), message: cause.to_string() })
}
