//! `PREFIX.study.json`: the runs of a study, or of one shard of it.

use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{FORMAT_VERSION, check_version};
use crate::files::{Outputs, Text};
use crate::study::{Origin, Study};
use crate::{Error, Result};

#[derive(Deserialize)]
struct Version {
    mergeforest_study: u32,
}

#[derive(Serialize, Deserialize)]
struct File<O, S> {
    mergeforest_study: u32,
    #[serde(flatten)]
    origin: O,
    study: S,
}

impl Study {
    /// How the name of a study's file ends.
    pub const SUFFIX: &str = ".study.json";

    /// Saves the study, replacing `path` only once the new file is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let file = File { mergeforest_study: FORMAT_VERSION, origin: &self.origin, study: self };
        Outputs::replace(path.as_ref(), |out| {
            serde_json::to_writer(&mut *out, &file)?;
            writeln!(out)
        })
    }

    /// Whether `text` is meant to be a study, even if it has been cut short.
    pub fn is_in(text: &Text) -> bool {
        text.name.ends_with(Self::SUFFIX) || serde_json::from_str::<Version>(&text.content).is_ok()
    }

    /// Reads what [`save`](Self::save) wrote.
    pub fn parse(text: &Text) -> Result<Self> {
        read(&text.content).map_err(|cause| {
            Error::Data(format!("{}: not a usable part of a study: {cause}", text.name))
        })
    }
}

fn read(json: &str) -> Result<Study> {
    let damaged = |cause| Error::Data(format!("{cause}; give what compare --outputfile wrote"));
    check_version(serde_json::from_str::<Version>(json).map_err(damaged)?.mergeforest_study)?;
    let file: File<Origin, Study> = serde_json::from_str(json).map_err(damaged)?;
    let mut study = Study { origin: file.origin, ..file.study };
    if !study.is_sound() {
        return Err(Error::Data("its runs are damaged; run this shard again".to_owned()));
    }
    study.tidy();
    Ok(study)
}
