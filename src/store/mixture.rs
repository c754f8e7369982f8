//! The file of a mixture, which is also a stream's checkpoint.
//!
//! A [`Family`](crate::particle::Family) may be the user's own, so the statistics of fields and
//! particles are stored as they serialise themselves.

use std::borrow::Cow;
use std::collections::{BTreeMap, VecDeque};
use std::io::{self, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::detector::RanksFile;
use super::envelope::{self, Contents, Envelope, FORMAT_VERSION};
use crate::files::{Outputs, Text};
use crate::flexfringe::dialects;
use crate::model::flag::Flag;
use crate::particle::{Calibration, Course, Families, FieldSummary, Filter, Memory, Mixture};
use crate::particle::{Record, Scores};
use crate::{AnyModel, Error, Model, Result, Settings};

/// A filter's statistics are read as text, until [`Families`] says what they are.
#[derive(Serialize, Deserialize)]
struct MixtureFile<'a, F = Filter<Box<RawValue>>> {
    settings: BTreeMap<String, String>,
    memory: MemoryFile<'a>,
    filter: F,
    challenger: Option<F>,
}

#[derive(Serialize, Deserialize)]
struct MemoryFile<'a> {
    records: u64,
    labels: Vec<String>,
    label_counts: Vec<u64>,
    summaries: Cow<'a, [FieldSummary]>,
    waiting: Cow<'a, VecDeque<(Record, f64)>>,
    scores: ScoresFile,
    course: Cow<'a, Course>,
    /// Version 1 has none.
    calibration: Option<Calibration>,
}

#[derive(Serialize, Deserialize)]
struct ScoresFile {
    seen: u64,
    latest: VecDeque<f64>,
    ranks: Option<RanksFile>,
    /// What version 1 has in place of the ranks.
    #[serde(skip_serializing_if = "Option::is_none")]
    threshold: Option<f64>,
    mean: Option<f64>,
}

impl<'a> MemoryFile<'a> {
    fn of(memory: &'a Memory) -> Self {
        let Scores { seen, latest, flag, mean } = memory.scores.clone();
        let ranks = flag.ranks().filter(|ranks| ranks.count() > 0).map(RanksFile::of);
        let threshold = if let Flag::Above(threshold) = flag { Some(threshold) } else { None };
        Self {
            records: memory.records,
            labels: memory.labels.clone(),
            label_counts: memory.label_counts.clone(),
            summaries: Cow::Borrowed(&memory.summaries),
            waiting: Cow::Borrowed(&memory.waiting),
            scores: ScoresFile { seen, latest, ranks, threshold, mean },
            course: Cow::Borrowed(&memory.course),
            calibration: memory.calibration.clone(),
        }
    }

    fn load(self) -> Option<Memory> {
        let ScoresFile { seen, latest, ranks, threshold, mean } = self.scores;
        let ranks = ranks.map_or(Some(Default::default()), RanksFile::load)?;
        let flag = threshold.map_or(Flag::Ranked(ranks), Flag::Above);
        Some(Memory {
            records: self.records,
            labels: self.labels,
            label_counts: self.label_counts,
            summaries: self.summaries.into_owned(),
            waiting: self.waiting.into_owned(),
            scores: Scores { seen, latest, flag, mean },
            course: self.course.into_owned(),
            calibration: self.calibration,
        })
    }
}

impl Mixture {
    /// Loads what [`save`](Self::save) wrote. `families` must have the kinds of its fields.
    pub fn parse(text: &Text, families: &Families) -> Result<Self> {
        envelope::open(text, |file| Self::from_file(file, families))
    }

    fn from_file(file: Envelope<'_>, families: &Families) -> Result<Self> {
        let (state, model) = match file.contents {
            Contents::Mixture(state) => (state, None),
            Contents::Stream(state) => (state, Some(Model::from_file(file)?)),
            Contents::Model => {
                return Err(Error::Data(
                    "it is neither a mixture nor a stream's checkpoint".into(),
                ));
            }
        };
        let MixtureFile { settings, memory, filter, challenger } = dialects::parse(state.get())?;
        let blank = Self::new(&Settings::from_record(&settings)?, families)?;
        let restored = memory.load().and_then(|it| blank.restored(it, filter, challenger, model));
        restored.ok_or_else(|| Error::Data("its statistics are damaged; learn it again".to_owned()))
    }

    /// Saves all that it knows, replacing `path` only once the new file is complete. The file of a
    /// learner of traces is also its [`model`](Self::model).
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Outputs::replace(path.as_ref(), |out| self.write_json(out))
    }

    /// Writes what [`save`](Self::save) would.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        let state = MixtureFile {
            settings: self.settings().record(),
            memory: MemoryFile::of(&self.memory),
            filter: &self.filter,
            challenger: self.challenger.as_ref(),
        };
        if let Some(model) = self.model() {
            return model.write_json_with(out, Some(state));
        }
        write!(out, r#"{{"mergeforest":{{"version":{FORMAT_VERSION},"mixture":"#)?;
        serde_json::to_writer(&mut *out, &state)?;
        writeln!(out, "}}}}")
    }
}

impl AnyModel {
    /// Loads any model file of ours or of FlexFringe's, a Mealy dot file, or a stream's checkpoint. `families` must
    /// have the kinds of a mixture's fields.
    pub fn parse(text: &Text, families: &Families) -> Result<Self> {
        if let Some(machine) = Model::from_dot(text)? {
            return Ok(Self::Finished(machine));
        }
        envelope::open(text, |file| match file.contents {
            Contents::Model => Model::from_file(file).map(Self::Finished),
            _ => Ok(Self::Online(Mixture::from_file(file, families)?.into())),
        })
    }

    /// Saves it, replacing `path` only once the new file is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        Outputs::replace(path.as_ref(), |out| self.write_json(out))
    }

    /// Writes what [`save`](Self::save) would.
    pub fn write_json(&self, out: &mut impl Write) -> io::Result<()> {
        match self {
            Self::Finished(model) => model.write_json(out),
            Self::Online(mixture) => mixture.write_json(out),
        }
    }
}
