//! `PREFIX.study.json`: the runs of a study, or of one shard of it.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::{Map, Value};

use super::envelope::{FORMAT_VERSION, check_version};
use crate::files::{Outputs, Text};
use crate::model::Task;
use crate::predictor::Figures;
use crate::study::{Grid, LeftOut, Origin, Portrait, ProblemFile, Protocol, Study, Trial};
use crate::{Error, Result};

#[derive(Deserialize)]
struct Version {
    mergeforest_study: u32,
}

#[derive(Serialize, Deserialize)]
struct File {
    mergeforest_study: u32,
    #[serde(flatten)]
    origin: Origin,
    #[serde(with = "StudyFile")]
    study: Study,
}

/// Version 1 had only held-out tests, with no grid and no entrant left out.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Study")]
struct StudyFile {
    problems: Vec<ProblemFile>,
    strategies: Vec<String>,
    #[serde(default)]
    grid: Grid,
    #[serde(default)]
    protocol: Protocol,
    labelled: Option<f64>,
    repeats: usize,
    settings: BTreeMap<String, String>,
    #[serde(serialize_with = "write_runs", deserialize_with = "read_runs")]
    runs: Vec<Trial>,
    #[serde(default)]
    left_out: Vec<LeftOut>,
    #[serde(skip)]
    origin: Origin,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Trial")]
struct TrialFile {
    problem: usize,
    #[serde(rename = "strategy")]
    entrant: usize,
    #[serde(default)]
    fold: usize,
    repeat: usize,
    seed: u64,
    seconds: f64,
    #[serde(rename = "scores", deserialize_with = "read_figures")]
    figures: Figures,
    growth: Vec<(usize, f64)>,
    portrait: Option<Portrait>,
}

#[derive(Serialize, Deserialize)]
struct Run(#[serde(with = "TrialFile")] Trial);

fn write_runs<S: Serializer>(runs: &[Trial], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(runs.iter().cloned().map(Run))
}

fn read_runs<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Trial>, D::Error> {
    Ok(Vec::deserialize(deserializer)?.into_iter().map(|Run(trial)| trial).collect())
}

/// A file does not name the task, but each has a figure that no other has.
fn read_figures<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Figures, D::Error> {
    let mut values = Map::<String, Value>::deserialize(deserializer)?;
    if values.contains_key("positive_share") && !values.contains_key("auc") {
        // Version 1 did not measure these.
        values.extend(["auc", "f1"].map(|key| (key.to_owned(), Value::Null)));
    }
    let signs = [("trace_accuracy", Task::Outputs), ("anomalous_share", Task::Anomalies)];
    let sign = signs.into_iter().find(|sign| values.contains_key(sign.0));
    Ok(Figures { task: sign.map_or(Task::Labels, |sign| sign.1), values })
}

impl Study {
    /// How the name of a study's file ends.
    pub const SUFFIX: &str = ".study.json";

    /// Saves the study, replacing `path` only once the new file is complete.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        let file = File {
            mergeforest_study: FORMAT_VERSION,
            origin: self.origin.clone(),
            study: self.clone(),
        };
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
    let file: File = serde_json::from_str(json).map_err(damaged)?;
    let mut study = Study { origin: file.origin, ..file.study };
    if !study.is_sound() {
        return Err(Error::Data("its runs are damaged; run this shard again".to_owned()));
    }
    study.tidy();
    Ok(study)
}
