//! What a user should hear about their data, though it can be read.

use std::collections::HashMap;
use std::fmt;

use unicode_normalization::UnicodeNormalization;

use super::summary::Summary;
use crate::error::{counted, listed, quoted};
use crate::sample::Provenance;
use crate::{Model, Sample, limits};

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
    /// The header counts so many traces, and the file has fewer.
    FewerThanClaimed(u64),
    /// When a trace of a live log is over.
    Ending {
        /// After so many events of other traces.
        idle_events: u64,
        /// Or at one of these.
        end_symbols: Vec<String>,
    },
    /// An event came for a trace that had been taken to be over.
    Reopened {
        /// The id of the trace.
        id: String,
        /// The line of the event.
        line: usize,
    },
    /// A trace was ended to keep the open traces within their limits.
    EndedEarly {
        /// Its id.
        id: String,
        /// The line that had been reached.
        line: usize,
    },
    /// A stream stopped with traces that are not over.
    StillOpen {
        /// How many.
        traces: usize,
        /// Whether a checkpoint keeps them.
        kept: bool,
    },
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
            sample.provenance.claimed.map(Self::FewerThanClaimed),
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
            Self::FewerThanClaimed(count) => write!(
                f,
                "note: the header counts {count} traces, which is more than the file has; check \
                 that it was not cut short"
            ),
            Self::Ending { idle_events, end_symbols } if end_symbols.is_empty() => write!(
                f,
                "note: a trace is scored once {idle_events} events of other traces have followed \
                 it; --end-symbol or a lower --idle-events gives answers sooner"
            ),
            Self::Ending { idle_events, end_symbols } => write!(
                f,
                "note: a trace is over at {}, or once {idle_events} events of other traces have \
                 followed it; a later event with its id starts another",
                listed(end_symbols)
            ),
            Self::Reopened { id, line } => write!(
                f,
                "warning: the trace {} is split, as it was taken to be over and goes on at line \
                 {line}; a higher --idle-events keeps idle traces whole",
                quoted(id)
            ),
            Self::EndedEarly { id, line } => write!(
                f,
                "warning: the trace {} is ended at line {line}, to stay within {} MiB for an open \
                 trace and {} MiB for all; --end-symbol or a lower --idle-events ends traces sooner",
                quoted(id),
                limits::OPEN_TRACE_BYTES >> 20,
                limits::OPEN_BYTES >> 20
            ),
            Self::StillOpen { traces, kept: true } => write!(
                f,
                "note: the checkpoint keeps {}, not yet scored or learned; if no more events \
                 will come, run again with --resume continue --flush < /dev/null",
                counted(*traces, "open trace")
            ),
            Self::StillOpen { traces, kept: false } => write!(
                f,
                "warning: stopped without scoring {}; --checkpoint would keep them",
                counted(*traces, "open trace")
            ),
        }
    }
}
