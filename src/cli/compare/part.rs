//! `PREFIX.study.json`: the runs of one shard, and what tells whether shards belong together.

use std::io::Write;
use std::path::Path;

use mergeforest::files::{Outputs, Text};
use mergeforest::report::Study;
use mergeforest::shard::Shard;
use mergeforest::{Error, Result, Sample};
use serde::{Deserialize, Serialize};

/// The version that this release writes, and the newest that it reads.
const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub struct Part {
    mergeforest_study: u32,
    /// The release that made it. Another may learn other models.
    release: String,
    /// None for a whole study.
    shard: Option<Shard>,
    /// Of the training and the test sample of each problem.
    fingerprints: Vec<[String; 2]>,
    study: Study,
}

#[derive(Deserialize)]
struct Version {
    mergeforest_study: u32,
}

impl Part {
    pub fn new(study: Study, problems: &[(Sample, Sample)], shard: Option<Shard>) -> Self {
        let prints = |(train, test): &(Sample, Sample)| [train.fingerprint(), test.fingerprint()];
        Self {
            mergeforest_study: VERSION,
            release: env!("CARGO_PKG_VERSION").to_owned(),
            shard,
            fingerprints: problems.iter().map(prints).collect(),
            study,
        }
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        Outputs::replace(path, |out| {
            serde_json::to_writer(&mut *out, self)?;
            writeln!(out)
        })
    }

    /// Whether `text` is meant to be a part of a study, even if it has been cut short.
    pub fn is_in(text: &Text) -> bool {
        text.name.ends_with(".study.json") || serde_json::from_str::<Version>(&text.content).is_ok()
    }

    fn parse(text: &Text) -> Result<Self> {
        let unusable = |cause: String| {
            Error::Data(format!("{}: not a usable part of a study: {cause}", text.name))
        };
        let damaged = |cause| unusable(format!("{cause}; give what compare --outputfile wrote"));
        let Version { mergeforest_study: version } =
            serde_json::from_str(&text.content).map_err(damaged)?;
        if !(1..=VERSION).contains(&version) {
            return Err(unusable(format!(
                "it has format version {version}, and this release reads up to {VERSION}; upgrade mergeforest"
            )));
        }
        let part: Self = serde_json::from_str(&text.content).map_err(damaged)?;
        if !part.study.is_sound() || part.fingerprints.len() != part.study.problems.len() {
            return Err(unusable("its runs are damaged; run this shard again".to_owned()));
        }
        Ok(part)
    }

    /// What keeps it from being of the same study as `other`. Files may have moved in between.
    fn difference(&self, other: &Self) -> Option<String> {
        let (ours, theirs) = (&self.study, &other.study);
        let mut keys = ours.settings.keys().chain(theirs.settings.keys());
        if let Some(key) = keys.find(|&key| ours.settings.get(key) != theirs.settings.get(key)) {
            return Some(format!("settings of {key}"));
        }
        let differences = [
            (self.release != other.release, "releases of mergeforest"),
            (self.fingerprints != other.fingerprints, "data, or the files in another order"),
            (ours.strategies != theirs.strategies, "strategies"),
            (ours.repeats != theirs.repeats, "numbers of repeats"),
        ];
        differences.into_iter().find(|&(differs, _)| differs).map(|(_, what)| what.to_owned())
    }

    /// The whole study, if `texts` are all its parts.
    pub fn combine(texts: &[Text]) -> Result<Study> {
        let parts = texts.iter().map(|text| Ok((&*text.name, Self::parse(text)?)));
        let mut parts = parts.collect::<Result<Vec<_>>>()?;
        parts.sort_by_key(|(_, part)| part.shard);
        for [(a, first), (b, second)] in parts.array_windows() {
            if let Some(what) = first.difference(second) {
                return Err(Error::Data(format!("{a} and {b} were made with different {what}")));
            } else if first.shard.is_none() {
                return Err(Error::Data(format!("{a} is a whole study; give it alone")));
            }
        }
        if parts.iter().all(|(_, part)| part.shard.is_some()) {
            Shard::check_complete(
                parts.iter().filter_map(|(name, part)| Some((*name, part.shard?))),
            )?;
        }
        let whole = parts.into_iter().map(|(_, part)| part.study).reduce(|mut whole, part| {
            whole.add(part.runs);
            whole
        });
        whole.ok_or_else(|| Error::Setting("give the parts to combine".to_owned()))
    }
}
