//! A test trace as a report quotes it.

use serde::{Deserialize, Serialize};

use crate::Sample;
use crate::sample::Trace;

/// The most traces that a report quotes.
pub(super) const MOST_TRACES: usize = 8;

/// The most events that are kept before the marked step, and after it.
const BEFORE: usize = 14;
const AFTER: usize = 7;

/// The events round the step at which a trace goes wrong.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Excerpt {
    pub(crate) line: u32,
    pub(crate) id: Option<String>,
    /// How many events are left out at the start, and at the end.
    pub(crate) earlier: usize,
    pub(crate) later: usize,
    pub(crate) before: Vec<String>,
    /// None if the step is the end of the trace.
    pub(crate) marked: Option<String>,
    pub(crate) after: Vec<String>,
    /// What is wrong, in words.
    pub(crate) reason: String,
}

impl Excerpt {
    pub(super) fn of(sample: &Sample, trace: Trace<'_>, position: usize, reason: String) -> Self {
        // A trace that was read backwards is quoted as the user has it. Its last step is its start.
        let (length, mut symbols) = (trace.symbols.len(), trace.symbols.to_vec());
        let position = if sample.provenance.reversed {
            symbols.reverse();
            length.saturating_sub(position + 1)
        } else {
            position
        };
        let (first, end) = (position.saturating_sub(BEFORE), length.min(position + 1 + AFTER));
        let name = |at: usize| sample.alphabet().name(symbols[at].0).to_owned();
        Self {
            line: trace.origin.line,
            id: sample.id(trace).map(str::to_owned),
            earlier: first,
            later: length - end,
            before: (first..position.min(length)).map(name).collect(),
            marked: (position < length).then(|| name(position)),
            after: (position + 1..end).map(name).collect(),
            reason,
        }
    }
}
