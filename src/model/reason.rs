//! Why a model says what it does of a trace.

use std::fmt;

use super::attributes::Track;
use super::words::named;
use crate::Symbol;

/// Why a trace got its score, or from a model without scores its label. It displays in words.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reason {
    /// The position of the step that mattered most, from 0; the trace's length if that is its end.
    /// It is a position in the sample's trace, which `reversetraces` has turned round.
    pub position: usize,
    /// A clause for each cause. There are none if every step was the likeliest, and the trace's
    /// symbols are usual.
    pub causes: Vec<String>,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.causes.is_empty() {
            true => f.write_str("nothing stands out"),
            false => f.write_str(&self.causes.join("; ")),
        }
    }
}

/// Gives the reason for one trace after another, and keeps what they have in common.
pub(super) type Explainer<'m> = Box<dyn Fn(Spelled<'_>) -> Reason + Send + Sync + 'm>;

/// A trace in a model's alphabet, with the names of its symbols. The model may not know them all.
#[derive(Clone, Copy)]
pub(super) struct Spelled<'a> {
    pub(super) word: &'a [Symbol],
    pub(super) names: &'a dyn Fn(usize) -> String,
    /// Whether `word` runs from the end of the user's trace to its start.
    pub(super) reversed: bool,
    /// Its times and values, if the model uses any.
    pub(super) track: Option<&'a Track>,
}

impl Spelled<'_> {
    /// The event at `position`, or the end, as a reason names it.
    pub(super) fn event(self, position: usize) -> String {
        self.outcome((position < self.word.len()).then(|| (self.names)(position)).as_deref())
    }

    /// The event with this `name`, or without one the end of the word.
    pub(super) fn outcome(self, name: Option<&str>) -> String {
        name.map_or_else(|| if self.reversed { "the start" } else { "the end" }.to_owned(), named)
    }

    /// Where the step at `position` is taken, as a reason says it.
    pub(super) fn place(self, position: usize) -> String {
        let (first, later) =
            if self.reversed { ("at the end", "before") } else { ("at the start", "after") };
        position
            .checked_sub(1)
            .map_or_else(|| first.to_owned(), |last| format!("{later} {}", self.event(last)))
    }
}
