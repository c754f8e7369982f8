//! What a sample keeps of its file besides symbols and labels.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::error::Fix;
use crate::settings::Format;

/// The part of a sample that only a file gives. Parts of the sample share it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Provenance {
    pub(crate) format: Option<Format>,
    /// The columns that were used, by role.
    pub(crate) columns: Vec<(&'static str, Vec<String>)>,
    /// The pattern or the unit of the times, if the events have any.
    pub(crate) time_format: Option<String>,
    /// Whether those times lack the year, or their dates can be read in more than one way.
    pub(crate) has_vague_times: bool,
    /// Whether those times only number the steps.
    pub(crate) counts_steps: bool,
    /// Whether the weights of the traces are the numbers of times that they occurred.
    pub(crate) counted: bool,
    /// The id of each trace, if the file has ids.
    pub(crate) ids: Texts,
    /// If traces were cut by their times, the position of each one's id among those of the file.
    pub(crate) positions: Vec<u32>,
    /// If they were asked for, the attributes and free data after each event's symbol.
    pub(crate) data: Texts,
    /// With `data`, the place of each event among those of a log, whose traces may interleave.
    pub(crate) places: Vec<u32>,
    /// Set if the file marks an attribute as splittable, which FlexFringe would split states on.
    pub(crate) splittable: bool,
    /// The number of traces, if they were cut into windows, and that of the events.
    pub(crate) windowed: Option<usize>,
    pub(crate) events: usize,
    /// Whether each trace runs from the end of the file's trace to its start.
    pub(crate) reversed: bool,

    // What the notes are made from.
    /// The first word that was cut at a slash unasked, and what was left of it.
    pub(crate) first_cut: Option<[String; 2]>,
    /// The number of traces that a header claims, if the file has fewer.
    pub(crate) claimed: Option<u64>,
    /// Whether a log has no ids.
    pub(crate) one_trace: bool,
    /// The first cell of the label column that gave no label, unless the user meant that.
    pub(crate) first_missing: Option<String>,
    /// Why the labels cannot be trusted: the file, the line, the cause and the fixes.
    pub(crate) unclear_labels: Option<(String, usize, String, Vec<Fix>)>,
    /// The traces that are shorter than a window.
    pub(crate) short_kept: usize,
    pub(crate) short_left_out: usize,
    /// What else a reader has to say.
    pub(crate) remarks: Vec<String>,
}

/// A list of strings in one allocation.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Texts {
    joined: String,
    ends: Vec<usize>,
}

impl Texts {
    pub(crate) fn push(&mut self, text: &str) {
        self.push_parts(&[text]);
    }

    /// Adds one string that is made of `parts`.
    pub(crate) fn push_parts(&mut self, parts: &[&str]) {
        self.joined.extend(parts.iter().copied());
        self.ends.push(self.joined.len());
    }

    pub(crate) fn len(&self) -> usize {
        self.ends.len()
    }

    /// The length of all strings together.
    pub(crate) fn bytes(&self) -> usize {
        self.joined.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &str> {
        (0..self.len()).map(|index| self.get(index))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// The string at `index`, which is empty past the end.
    pub(crate) fn get(&self, index: usize) -> &str {
        let Some(&end) = self.ends.get(index) else { return "" };
        &self.joined[index.checked_sub(1).map_or(0, |before| self.ends[before])..end]
    }
}

impl Serialize for Texts {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.iter())
    }
}

impl<'de> Deserialize<'de> for Texts {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let mut texts = Self::default();
        Vec::<String>::deserialize(deserializer)?.iter().for_each(|text| texts.push(text));
        Ok(texts)
    }
}
