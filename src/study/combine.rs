//! Joins the shards of a study.

use super::Study;
use crate::shard::Shard;
use crate::{Error, Result};

impl Study {
    /// The whole study, if `parts` are all its shards, in any order. Each comes with the name that
    /// messages give it.
    pub fn combine(mut parts: Vec<(String, Self)>) -> Result<Self> {
        parts.sort_by_key(|(_, part)| part.origin.shard);
        for [(a, first), (b, second)] in parts.array_windows() {
            if let Some(what) = first.difference(second) {
                return Err(Error::Data(format!("{a} and {b} were made with different {what}")));
            } else if first.origin.shard.is_none() {
                return Err(Error::Data(format!("{a} is a whole study; give it alone")));
            }
        }
        let shards = parts.iter().map(|(name, part)| Some((name.as_str(), part.origin.shard?)));
        shards.collect::<Option<Vec<_>>>().map_or(Ok(()), Shard::check_complete)?;

        let whole = parts.into_iter().map(|(_, part)| part).reduce(|mut whole, part| {
            whole.runs.extend(part.runs);
            whole.left_out.extend(part.left_out);
            whole.origin.unfinished |= part.origin.unfinished;
            whole
        });
        let mut whole = whole.ok_or_else(|| Error::Setting("give the parts to combine".into()))?;
        whole.origin.shard = None;
        whole.tidy();
        Ok(whole)
    }

    /// What keeps it from being of the same study as `other`.
    fn difference(&self, other: &Self) -> Option<String> {
        let mut keys = self.settings.keys().chain(other.settings.keys());
        if let Some(key) = keys.find(|&key| self.settings.get(key) != other.settings.get(key)) {
            return Some(format!("settings of {key}"));
        }
        let other_data = self.origin.fingerprints != other.origin.fingerprints
            || self.problems.len() != other.problems.len();
        let differences = [
            (self.origin.release != other.origin.release, "releases of mergeforest"),
            (self.protocol != other.protocol, "folds"),
            (self.grid != other.grid, "varied settings"),
            (self.strategies != other.strategies, "strategies"),
            (self.repeats != other.repeats, "numbers of repeats"),
            (self.labelled != other.labelled, "shares of labels"),
            (other_data, "data, or the files in another order"),
        ];
        differences.into_iter().find(|&(differs, _)| differs).map(|(_, what)| what.to_owned())
    }
}
