//! What all model files have in common: a version, and a key that tells what they hold.

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::files::Text;
use crate::flexfringe::dialects::{self, Keys};
use crate::{Error, Result};

/// The version of the files that this release writes, and the newest that it reads.
pub(super) const FORMAT_VERSION: u32 = 3;

/// A model file whose version is known to be readable.
#[derive(Clone, Copy)]
pub(super) struct Envelope<'a> {
    pub(super) keys: &'a Keys,
    /// The text of the key `mergeforest`, which FlexFringe's files lack.
    pub(super) ours: Option<&'a str>,
    pub(super) contents: Contents<'a>,
}

/// An online learner comes with the text of its state.
#[derive(Clone, Copy)]
pub(super) enum Contents<'a> {
    Model,
    Mixture(&'a RawValue),
    /// A model, and beside its members the learner of traces that made it.
    Stream(&'a RawValue),
}

#[derive(Deserialize)]
struct Head<'a> {
    version: u32,
    #[serde(borrow)]
    mixture: Option<&'a RawValue>,
    stream: Option<&'a RawValue>,
}

/// Calls `read` on the file in `text`, and names that file in any error.
pub(super) fn open<T>(text: &Text, read: impl FnOnce(Envelope<'_>) -> Result<T>) -> Result<T> {
    let read = dialects::top_level(&text.content).and_then(|keys| {
        let (ours, mut contents) = (keys.get("mergeforest").map(|ours| ours.get()), None);
        if let Some(Head { version, mixture, stream }) = ours.map(dialects::parse).transpose()? {
            check_version(version)?;
            contents = mixture.map(Contents::Mixture).or(stream.map(Contents::Stream));
        }
        read(Envelope { keys: &keys, ours, contents: contents.unwrap_or(Contents::Model) })
    });
    read.map_err(|cause| Error::Model { file: text.name.clone(), message: cause.to_string() })
}

/// Refuses a file whose format this release does not know.
pub(super) fn check_version(version: u32) -> Result<()> {
    if (1..=FORMAT_VERSION).contains(&version) {
        return Ok(());
    }
    Err(Error::Data(format!(
        "it has format version {version}, and this release reads up to {FORMAT_VERSION}; upgrade mergeforest"
    )))
}
