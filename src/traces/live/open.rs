//! The traces of a live log that have begun and are not over.
//!
//! A trace is over at one of the end symbols, or once `idle-events` events of other traces have
//! followed it. Both depend on the events alone and never on a clock, so a replay finds the same
//! traces.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::events::Event;
use super::feed::Item;
use super::held::Held;
use crate::error::{listed, quoted};
use crate::math::fnv;
use crate::traces::build::Rules;
use crate::traces::checks::note::Note;
use crate::{Error, Result, Sample, Settings, limits};

/// Of the traces that were taken to be over, at least this many of the latest are remembered.
const REMEMBERED: usize = 100_000;

/// Split traces are reported at the end of the feed, or once there are this many.
const MOST_UNREPORTED: usize = 10_000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct OpenTraces {
    /// The columns that are held.
    header: Vec<String>,
    /// The number of events so far.
    events: u64,
    /// Each trace, by the number of its latest event.
    traces: BTreeMap<u64, Held>,
    /// Digests of the keys of traces that ended without an end symbol: the newer, and the older.
    ended: [BTreeSet<u64>; 2],
    /// The most events of other traces that have come between two of one trace.
    #[serde(default)]
    longest_pause: u64,
    /// The traces that were split and are not reported yet: their number, and the first's key and line.
    #[serde(skip)]
    splits: Option<(usize, String, usize)>,
    /// The number of the latest event of each key, and the size of all traces.
    #[serde(skip)]
    latest: FxHashMap<String, u64>,
    #[serde(skip)]
    bytes: usize,
}

impl OpenTraces {
    /// Restores what a file leaves out, and says whether the rest is sound.
    pub(crate) fn index(&mut self) -> bool {
        self.latest = self.traces.iter().map(|(&at, held)| (held.key.clone(), at)).collect();
        self.bytes = self.traces.values().map(Held::bytes).sum();
        let is_sound = |(&at, held): (&u64, &Held)| {
            at <= self.events
                && !held.lines.is_empty()
                && held.cells.len() == held.lines.len() * self.header.len()
        };
        self.events < 1 << 50
            && self.latest.len() == self.traces.len()
            && self.traces.iter().all(is_sound)
    }

    pub(crate) fn len(&self) -> usize {
        self.traces.len()
    }

    /// Adds the `event` on `line`, and gives the traces that are over now.
    pub(crate) fn add(
        &mut self,
        line: usize,
        event: &Event,
        settings: &Settings,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<Item<Sample>>> {
        let cells = self.cells(event)?;

        let latest = self.latest.get(&event.key).copied();
        self.longest_pause = self.longest_pause.max(latest.map_or(0, |at| self.events - at));
        let mut held = latest.and_then(|at| self.remove(at)).unwrap_or_else(|| {
            if self.ended.iter_mut().any(|ended| ended.remove(&fnv(event.key.bytes()))) {
                let count = &mut self.splits.get_or_insert_with(|| (0, event.key.clone(), line)).0;
                *count += 1;
                notes.extend(
                    (*count >= MOST_UNREPORTED).then(|| self.take_note_on_splits()).flatten(),
                );
            }
            Held { key: event.key.clone(), ..Held::default() }
        });
        held.lines.push(line);
        cells.into_iter().for_each(|cell| held.cells.push(cell));
        self.events += 1;

        let mut over = Vec::new();
        if event.is_last {
            over.push(held);
        } else if held.bytes() > limits::OPEN_TRACE_BYTES {
            notes.push(ended_early(&held.key, line));
            over.push(self.remember(held));
        } else {
            self.bytes += held.bytes();
            self.latest.insert(held.key.clone(), self.events);
            self.traces.insert(self.events, held);
        }
        while let Some((&at, held)) = self.traces.first_key_value() {
            if self.events - at < settings.online.idle_events {
                if self.bytes <= limits::OPEN_BYTES {
                    break;
                }
                notes.push(ended_early(&held.key, line));
            }
            over.extend(self.remove(at).map(|held| self.remember(held)));
        }
        over.iter().map(|held| self.read(held, settings)).collect()
    }

    /// Ends the trace that has been idle longest, if any is open. It may have been running if others have
    /// gone on after as long a pause.
    pub(crate) fn end_one(&mut self, settings: &Settings) -> Result<Option<(Item<Sample>, bool)>> {
        let Some(&at) = self.traces.keys().next() else { return Ok(None) };
        let may_be_running = self.events - at <= self.longest_pause;
        let held = self.remove(at).map(|held| self.remember(held));
        held.map(|held| Ok((self.read(&held, settings)?, may_be_running))).transpose()
    }

    pub(crate) fn length(&self, key: &str) -> usize {
        self.held(key).map_or(0, |held| held.lines.len())
    }

    /// The open trace with this `key`, unless it cannot be read.
    pub(crate) fn trace(&self, key: &str, settings: &Settings) -> Result<Option<Sample>> {
        self.held(key).map_or(Ok(None), |held| Ok(self.read(held, settings)?.content.ok()))
    }

    fn held(&self, key: &str) -> Option<&Held> {
        self.traces.get(self.latest.get(key)?)
    }

    pub(crate) fn take_note_on_splits(&mut self) -> Option<Note> {
        let (count, key, line) = self.splits.take()?;
        Some(Note::warning(format_args!(
            "traces that were split, as they were taken to be over and went on: {count}, first {} at line {line}; a \
             higher --idle-events keeps idle traces whole",
            shown(&key)
        )))
    }

    /// The cells of `event` in the columns that are held. A resumed feed may order them otherwise.
    fn cells<'e>(&mut self, event: &'e Event) -> Result<Vec<&'e str>> {
        let is_same = self.header == *event.header;
        if is_same || self.traces.is_empty() {
            if !is_same {
                self.header = event.header.to_vec();
            }
            return Ok(event.cells.iter().map(|cell| &**cell).collect());
        }
        let cell = |name: &String| match event.header.iter().position(|other| other == name) {
            Some(column) => Ok(&*event.cells[column]),
            None => Err(Error::Data(format!(
                "the open traces have the columns {}, and the feed lacks {}; add it, or first end \
                 them with --flush on an empty feed",
                listed(&self.header),
                quoted(name)
            ))),
        };
        self.header.iter().map(cell).collect()
    }

    fn remove(&mut self, at: u64) -> Option<Held> {
        let held = self.traces.remove(&at)?;
        self.latest.remove(&held.key);
        self.bytes -= held.bytes();
        Some(held)
    }

    fn remember(&mut self, held: Held) -> Held {
        if self.ended[0].len() >= REMEMBERED {
            self.ended[1] = std::mem::take(&mut self.ended[0]);
        }
        self.ended[0].insert(fnv(held.key.bytes()));
        held
    }

    fn read(&self, held: &Held, settings: &Settings) -> Result<Item<Sample>> {
        let read = held.read(&self.header, None, &Rules::of_feed(settings)?);
        let id = shown(&held.key);
        Ok(Item::of_trace(held.lines[0], &format!("the whole trace {id}"), read))
    }
}

/// The id of the trace with this `key`, for a message.
fn shown(key: &str) -> String {
    quoted(&Event::id_of(key))
}

fn ended_early(key: &str, line: usize) -> Note {
    Note::warning(format_args!(
        "the trace {} is ended at line {line}, to stay within {} MiB for an open trace and {} MiB \
         for all; --end-symbol or a lower --idle-events ends traces sooner",
        shown(key),
        limits::OPEN_TRACE_BYTES >> 20,
        limits::OPEN_BYTES >> 20
    ))
}
