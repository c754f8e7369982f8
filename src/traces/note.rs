//! What a user should hear about their data, though it can be read.

use std::collections::HashMap;
use std::fmt;

use crate::{Model, Sample};

/// A remark on what was read. It displays as one line of English.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// Two labels differ only in letter case or a final point.
    TwinLabels([String; 2]),
    /// A model knows no symbol of a file, as when that is read the wrong way.
    NoCommonSymbols {
        /// The file.
        file: String,
    },
    /// A file lacks a field of a mixture.
    AbsentColumn {
        /// The file.
        file: String,
        /// The field.
        column: String,
    },
}

impl Note {
    /// The notes on a sample to learn from.
    pub fn on_training(sample: &Sample) -> Vec<Self> {
        Self::on_labels(sample.labels().iter(), 0)
    }

    /// The notes on a sample that `model` is to predict.
    pub fn on_test(sample: &Sample, model: &Model) -> Vec<Self> {
        let mut symbols = sample.alphabet().iter();
        let foreign =
            symbols.len() > 0 && symbols.all(|name| model.alphabet().number(name).is_none());
        Vec::from_iter(foreign.then(|| Self::NoCommonSymbols { file: sample.name().to_owned() }))
    }

    /// The notes on `labels`, from the one at `first` on.
    pub fn on_labels<'a>(labels: impl IntoIterator<Item = &'a str>, first: usize) -> Vec<Self> {
        let mut spellings = HashMap::new();
        let twins = labels.into_iter().enumerate().filter_map(|(place, label)| {
            let twin = spellings.entry(label.trim_end_matches('.').to_lowercase()).or_insert(label);
            (*twin != label && place >= first).then(|| [*twin, label].map(str::to_owned))
        });
        twins.map(Self::TwinLabels).collect()
    }
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TwinLabels([one, other]) => write!(
                f,
                "warning: {one:?} and {other:?} count as two classes; if they are one, spell them \
                 alike"
            ),
            Self::NoCommonSymbols { file } => {
                write!(f, "warning: the model knows none of the symbols in {file}")
            }
            Self::AbsentColumn { file, column } => {
                write!(f, "note: {file} has no column `{column}`, so it counts as missing")
            }
        }
    }
}
