//! The settings of `particle`, `mixture` and streams.

use super::value::section;
use crate::{Error, Result, limits};

section! {
    /// The online learners.
    pub struct Online in online {
        /// For mixture: COLUMN:KIND,... with the kinds class, gaussian, exponential, poisson, beta,
        /// multinomial and pdfa
        "fields" fields: Vec<String> = Vec::new(),
        /// The most components of a mixture for each class; unset, 16 without a class field, and
        /// with one 8, or 1 if no field holds numbers
        "components" components: Option<usize> = None,
        /// The most states of an automaton; unset, 100 for particle and 8 for a pdfa field
        "states" states: Option<usize> = None,
        /// Symbols that an automaton keeps to revise its transitions with. Once they are exceeded,
        /// only its counts change
        "buffer" buffer: usize = 50_000,
        /// The most distinct tokens of a field. At this size the less used half is forgotten
        "vocabulary" vocabulary: usize = 50_000,
        /// Weight of a record without a label, from 0 (left out) to 1
        "unlabelled" unlabelled: f64 = 0.3,
        /// Records after which a record counts half; unset, nothing fades
        "halflife" half_life: Option<u64> = None,
        /// In a stream, watch for a change of source, report it and learn the new source
        "drift" drift: bool = true,
        /// About what share of the records to learn from, surprising ones first
        "downsample" downsample: f64 = 1.0,
        /// In a stream of events with ids, the symbols that end a trace
        "end-symbol" end_symbols: Vec<String> = Vec::new(),
        /// In a stream of events with ids, a trace is over once this number of events of other
        /// traces have followed it
        "idle-events" idle_events: u64 = 100_000,
    }
}

impl Online {
    pub(super) fn check(&self) -> Result<()> {
        let ranges = [
            ("components", self.components.unwrap_or(1), 1..=1024),
            ("states", self.states.unwrap_or(1), 1..=1024),
            ("buffer", self.buffer, 0..=limits::EVENTS),
            ("vocabulary", self.vocabulary, 2..=limits::NAMES),
        ];
        let broken = match ranges.into_iter().find(|(_, value, range)| !range.contains(value)) {
            Some((key, _, range)) => {
                format!("{key} must be from {} to {}", range.start(), range.end())
            }
            None if !(0.0..=1.0).contains(&self.unlabelled) => {
                "unlabelled must be from 0 to 1".to_owned()
            }
            None if !(0.001..=1.0).contains(&self.downsample) => {
                "downsample must be from 0.001 to 1".to_owned()
            }
            None if self.half_life == Some(0) => "halflife must be above 0".to_owned(),
            None if self.idle_events == 0 => "idle-events must be above 0".to_owned(),
            None => return Ok(()),
        };
        Err(Error::Setting(broken))
    }
}
