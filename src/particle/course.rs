//! What a mixture remembers of its feed.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::monitor::Alarm;
use super::record::{Cell, Record};
use crate::traces::OpenTraces;

/// How far a feed has been read. Equal positions mean the same records in the same order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    records: u64,
    digest: u32,
}

impl Position {
    /// The number of records.
    pub fn records(&self) -> u64 {
        self.records
    }

    /// Moves past `record`.
    pub fn advance(&mut self, record: &Record) {
        // FNV-1a, because a stored digest must mean the same to every release.
        let mut add = |bytes: &[u8]| {
            for &byte in bytes.iter().chain(&[0xff]) {
                self.digest = (self.digest ^ u32::from(byte)).wrapping_mul(0x0100_0193);
            }
        };
        add(record.label.as_deref().unwrap_or_default().as_bytes());
        for cell in &record.cells {
            match cell {
                Cell::Missing => {}
                Cell::Number(number) => add(&number.to_le_bytes()),
                Cell::Tokens(tokens) => tokens.iter().for_each(|token| add(token.as_bytes())),
            }
            add(&[]);
        }
        self.records += 1;
    }
}

/// The position in the feed, and the state of drift detection.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Course {
    pub(super) position: Position,
    /// The drift alarms: one on the loss of the cells, and one on that of the label given the
    /// cells.
    pub(super) alarms: [Alarm; 2],
    pub(super) trial: Trial,
    pub(super) recent: VecDeque<Record>,
    /// The latest records, and some from before the trial, to say what a drift has changed.
    #[serde(skip)]
    pub(super) lately: VecDeque<Record>,
    #[serde(skip)]
    pub(super) before: Vec<Record>,
    /// The open traces, if the feed is a log of events with ids.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) log: Option<Log>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Log {
    /// The position in events. [`Course::position`] counts the traces that are over.
    pub(super) position: Position,
    pub(super) open: OpenTraces,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Trial {
    pub(super) started: u64,
    pub(super) lead: f64,
    /// Whether this trial follows a change that was already reported. If the challenger wins again,
    /// it only removes what is left of the old source, and no second change is reported.
    pub(super) follows_up: bool,
}
