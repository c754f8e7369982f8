//! What a file held, in figures by which a user can tell that it was read as meant.

use std::fmt;

use crate::Sample;
use crate::error::{counted, listed, quoted};
use crate::sample::Role;
use crate::settings::Format;

/// The labels that are listed. A file may have a million.
const SHOWN_LABELS: usize = 10;

/// What was read. It displays as one line of English.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The file.
    pub file: String,
    /// Its format, if it was a file.
    pub format: Option<Format>,
    /// How much it held.
    pub size: Size,
    /// Each label, with its number of traces, windows or records.
    pub labels: Vec<(String, u64)>,
    /// The number of those without a label.
    pub unlabelled: u64,
    /// The columns that were used, by role.
    pub columns: Vec<(Role, Vec<String>)>,
}

/// How much a file held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    /// So many records, for a mixture.
    Records(usize),
    /// Traces.
    Traces {
        /// How many.
        traces: usize,
        /// The windows that they were cut into, if they were.
        windows: Option<usize>,
        /// Their total length.
        events: usize,
        /// The different symbols.
        symbols: usize,
        /// The different outputs. If there are any, the symbols are inputs.
        outputs: usize,
    },
}

impl Summary {
    /// That of `sample`.
    pub fn of(sample: &Sample) -> Self {
        let (provenance, counts) = (&sample.provenance, sample.label_counts());
        let size = Size::Traces {
            traces: provenance.windowed.unwrap_or(sample.len()),
            windows: provenance.windowed.map(|_| sample.len()),
            events: provenance.windowed.map_or(sample.total_length(), |_| provenance.events),
            symbols: sample.alphabet().len(),
            outputs: sample.outputs().len(),
        };
        Self {
            file: sample.name().to_owned(),
            format: provenance.format,
            size,
            unlabelled: sample.len() as u64 - counts.iter().sum::<u64>(),
            labels: sample.labels().iter().map(str::to_owned).zip(counts).collect(),
            columns: provenance.columns.clone(),
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { file, format, size, labels, unlabelled, columns } = self;
        let format = format.map(|format| format!(" as {format}")).unwrap_or_default();
        let mut parts = vec![size.to_string()];

        let shown = labels.iter().take(SHOWN_LABELS);
        let mut counts: Vec<_> = shown.map(|(name, n)| format!("{} ({n})", quoted(name))).collect();
        if labels.len() > SHOWN_LABELS {
            counts.push(format!("{} others", labels.len() - SHOWN_LABELS));
        }
        counts.extend((*unlabelled > 0).then(|| format!("none ({unlabelled})")));
        let counts = format!("labels {}", counts.join(", "));
        parts.push(if labels.is_empty() { "no labels".to_owned() } else { counts });

        let used = columns.iter().map(|(role, names)| format!("{role} {}", listed(names)));
        let used = used.collect::<Vec<_>>().join(", ");
        parts.extend((!used.is_empty()).then(|| format!("columns: {used}")));
        write!(f, "read {file}{format}: {}", parts.join("; "))
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Records(records) => f.write_str(&counted(records, "record")),
            Self::Traces { traces, windows, events, symbols, outputs } => {
                let windows = windows.map(|n| format!(" in {}", counted(n, "window")));
                let [traces, events, symbols] = [
                    counted(traces, "trace"),
                    counted(events, "event"),
                    match outputs {
                        0 => counted(symbols, "symbol"),
                        _ => {
                            format!("{}, {}", counted(symbols, "input"), counted(outputs, "output"))
                        }
                    },
                ];
                write!(f, "{traces}{}, {events}, {symbols}", windows.unwrap_or_default())
            }
        }
    }
}
