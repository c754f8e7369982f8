//! One trace, and all that it can carry.

use super::EventValue;
use crate::{Label, Output, Symbol};

/// One trace of a [`Sample`](super::Sample).
#[derive(Clone, Copy, Debug)]
pub struct Trace<'a> {
    /// Its symbols.
    pub symbols: &'a [Symbol],
    /// The output of each symbol. It is empty in a sample without outputs.
    pub outputs: &'a [Output],
    /// The time of each symbol, in seconds. It is empty in a sample without times, and NaN where
    /// a log has left one blank.
    pub times: &'a [f64],
    /// For one symbol after the other, a value for each of the sample's
    /// [`value_names`](super::Sample::value_names).
    pub values: &'a [EventValue],
    /// Its label, if it has one.
    pub label: Option<Label>,
    /// How much it counts: see [`Sample::weighted`](super::Sample::weighted). It is 1 by default.
    pub weight: f64,
    /// Traces with the same number are held out together, as are the windows of one trace.
    pub group: Option<u32>,
    /// Where it came from.
    pub origin: Origin,
}

impl<'a> Trace<'a> {
    /// A trace of `symbols` and nothing else.
    pub fn new(symbols: &'a [Symbol]) -> Self {
        let (outputs, times, values, label, group, origin) = Default::default();
        Self { symbols, outputs, times, values, label, weight: 1.0, group, origin }
    }

    /// The seconds from the event before `position` to the one there, if both have times.
    pub(crate) fn wait(self, position: usize) -> Option<f64> {
        let wait = self.times.get(position)? - self.times[position.checked_sub(1)?];
        (!wait.is_nan()).then(|| wait.max(0.0))
    }

    /// The first and the last of its times that are not blank.
    pub(crate) fn span(self) -> Option<[f64; 2]> {
        let known = self.times.iter().copied().filter(|time| !time.is_nan());
        Some([known.clone().next()?, known.clone().next_back()?])
    }
}

/// Blank times are equal, so that every trace equals its copies.
impl PartialEq for Trace<'_> {
    fn eq(&self, other: &Self) -> bool {
        let rest = |it: &Self| {
            (it.origin, it.label, it.weight, it.group, it.symbols, it.outputs, it.values)
        };
        let times = |it: &Self| it.times.iter().map(|time| time.to_bits());
        rest(self) == rest(other) && times(self).eq(times(other))
    }
}

/// Where a trace came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Origin {
    /// The line of the file on which it starts, or its position (from 1) if it has no file.
    pub line: u32,
    /// The number of the file's trace, from 0, that it is or is a window of.
    pub trace: u32,
    /// The number of its first event among the file's events, ordered by trace. Windows that
    /// overlap share events.
    pub event: u32,
}
