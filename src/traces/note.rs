//! What a user should hear about their data, though it can be read.

use std::collections::HashMap;
use std::fmt;

use unicode_normalization::UnicodeNormalization;

use super::summary::Summary;
use crate::error::quoted;
use crate::sample::Provenance;
use crate::{Model, Sample};

/// The most characters of a short symbol.
const SHORT: usize = 3;

/// A remark on what was read. It displays as one line of English.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Note {
    /// What a file to learn from held.
    Read(Summary),
    /// Two labels differ only in letter case, a final point, their Unicode form or how a number is
    /// written.
    TwinLabels([String; 2]),
    /// The first two symbols that differ only so. Short symbols often do, and do not count.
    TwinSymbols([String; 2]),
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
    /// Words were cut at a slash, though no setting asked for that.
    CutAtSlash {
        /// The first such word.
        word: String,
        /// What is left of it.
        symbol: String,
    },
    /// A log has no ids, so all its rows are one trace.
    OneTrace,
    /// The rows of so many traces disagree on the label, and the last counts.
    Relabelled(usize),
    /// So many traces are shorter than a window, and each is a window of its own.
    ShortKept(usize),
    /// So many traces are shorter than a window, and FlexFringe's rule leaves them out.
    ShortLeftOut(usize),
    /// This column seems to be the time, but the order of the rows could not be checked by it.
    UnreadTime(String),
}

impl Note {
    /// The notes on a sample to learn from. The first says what was read.
    pub fn on_training(sample: &Sample) -> Vec<Self> {
        let words = sample.alphabet().iter().filter(|name| name.chars().nth(SHORT).is_some());
        let mut notes = vec![Self::Read(Summary::of(sample))];
        notes.extend(Self::on_reading(sample));
        notes.extend(twins(words, 0).next().map(Self::TwinSymbols));
        notes.extend(Self::on_labels(sample.labels().iter(), 0));
        notes
    }

    /// The notes on a sample that `model` is to predict.
    pub fn on_test(sample: &Sample, model: &Model) -> Vec<Self> {
        let mut symbols = sample.alphabet().iter();
        let foreign =
            symbols.len() > 0 && symbols.all(|name| model.alphabet().number(name).is_none());
        let foreign = foreign.then(|| Self::NoCommonSymbols { file: sample.name().to_owned() });
        Self::on_reading(sample).chain(foreign).collect()
    }

    /// The notes on `labels`, from the one at `first` on.
    pub fn on_labels<'a>(labels: impl IntoIterator<Item = &'a str>, first: usize) -> Vec<Self> {
        twins(labels, first).map(Self::TwinLabels).collect()
    }

    pub(super) fn on_cut(sample: &Sample) -> Option<Self> {
        let [word, symbol] = sample.provenance.first_cut.clone()?;
        Some(Self::CutAtSlash { word, symbol })
    }

    fn on_reading(sample: &Sample) -> impl Iterator<Item = Self> {
        let Provenance {
            one_trace, relabelled, short_kept, short_left_out, ref unread_time, ..
        } = *sample.provenance;
        let notes = [
            Self::on_cut(sample),
            one_trace.then_some(Self::OneTrace),
            (relabelled > 0).then_some(Self::Relabelled(relabelled)),
            (short_kept > 0).then_some(Self::ShortKept(short_kept)),
            (short_left_out > 0).then_some(Self::ShortLeftOut(short_left_out)),
            unread_time.clone().map(Self::UnreadTime),
        ];
        notes.into_iter().flatten()
    }
}

/// Each of `names`, from the one at `first` on, that respells an earlier one, after that one.
fn twins<'a>(
    names: impl IntoIterator<Item = &'a str>,
    first: usize,
) -> impl Iterator<Item = [String; 2]> {
    let plain = |name: &str| {
        let name = name.nfkc().collect::<String>().to_lowercase();
        let name = name.trim_end_matches('.');
        // A longer number may be an id, whose last digits a float would lose.
        let number = name.parse::<f64>().ok().filter(|number| number.abs() < 1e15);
        number.map_or_else(|| name.to_owned(), |number| number.to_string())
    };
    let mut spellings = HashMap::new();
    names.into_iter().enumerate().filter_map(move |(place, name)| {
        let twin = *spellings.entry(plain(name)).or_insert(name);
        (twin != name && place >= first).then(|| [twin, name].map(str::to_owned))
    })
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(summary) => summary.fmt(f),
            Self::TwinLabels([one, other]) => write!(
                f,
                "warning: {one:?} and {other:?} count as two classes; if they are one, spell them \
                 alike"
            ),
            Self::TwinSymbols([one, other]) => write!(
                f,
                "note: {one:?} and {other:?} count as two symbols; if they are one, spell them alike"
            ),
            Self::NoCommonSymbols { file } => {
                write!(f, "warning: the model knows none of the symbols in {file}")
            }
            Self::AbsentColumn { file, column } => {
                write!(f, "note: {file} has no column `{column}`, so it counts as missing")
            }
            Self::CutAtSlash { word, symbol } => write!(
                f,
                "note: symbols end at a slash, so {} is {}; learn with --slash symbol to keep them \
                 whole",
                quoted(word),
                quoted(symbol)
            ),
            Self::OneTrace => write!(
                f,
                "note: no column gives ids, so the file is one trace; --id-column names one"
            ),
            Self::Relabelled(count) => write!(
                f,
                "note: traces whose rows have different labels: {count}; the last label counts"
            ),
            Self::ShortKept(count) => write!(
                f,
                "note: traces shorter than a window: {count}; each is a window of its own"
            ),
            Self::ShortLeftOut(count) => write!(
                f,
                "note: traces shorter than a window: {count}; they are left out, as in FlexFringe"
            ),
            Self::UnreadTime(column) => write!(
                f,
                "note: the rows keep the file's order, unchecked, because the times in {} are not \
                 all ISO dates or all numbers",
                quoted(column)
            ),
        }
    }
}
