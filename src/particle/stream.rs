//! Learning from a live feed, whose source may change.
//!
//! A lasting rise of the loss raises an alarm, which starts a trial. A *challenger*, a copy of the
//! filter that has forgotten most of the past, then learns beside the filter. Drift is reported
//! only if the challenger comes to predict clearly better, and it then replaces the filter. So a
//! false alarm costs time, but the filter forgets nothing.

use super::course::{Course, Position, Trial};
use super::forecast::Forecast;
use super::mixture::Mixture;
use super::record::{Cell, Record};
use crate::settings::Strategy;
use crate::traces::{Event, Item, Note, OpenTraces};
use crate::{Finding, Result, Sample};

/// A challenger keeps the past with the weight of this number of records of each class. That keeps
/// the classes apart until new labels come.
const HINT: f64 = 8.0;

/// A trial ends after this number of records.
const TRIAL: u64 = 3000;

/// A challenger wins once its log likelihood leads by `MARGIN` nats. One record adds at most
/// `LARGEST_GAIN` to the lead, so that an outlier cannot decide a trial.
const MARGIN: f64 = 60.0;
const LARGEST_GAIN: f64 = 3.0;

/// The model of `particle` takes its p-values from this many of the latest traces.
const RECENT: usize = 1000;

/// A drift is described by comparing this many records from before it with as many from after it.
const COMPARED: usize = 250;

/// That model is made anew at least `REFRESHES` times while the feed doubles, and after at most
/// `LONGEST_STALE` records. Making it costs about as much as scoring the recent traces.
const REFRESHES: u64 = 16;
const LONGEST_STALE: u64 = 256;

/// What [`Mixture::observe`] made of a record.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Observation {
    /// The forecast from before the record was learned.
    pub forecast: Forecast,
    /// If a change of source was established at this record: the record that rang the alarm.
    pub drift: Option<u64>,
}

impl Mixture {
    /// How far [`observe`](Self::observe) has come.
    pub fn position(&self) -> Position {
        self.memory.course.position
    }

    /// How far its feed has been read: in events if that is a log with ids, and else in records.
    pub(crate) fn feed_position(&self) -> Position {
        self.memory.course.log.as_ref().map_or(self.position(), |log| log.position)
    }

    /// The traces that have begun and are not over, if the feed is a log of events.
    pub(crate) fn open_traces(&self) -> Option<&OpenTraces> {
        Some(&self.memory.course.log.as_ref()?.open)
    }

    /// The note on the traces that have been split since this was last called, if any were.
    pub(crate) fn take_note_on_splits(&mut self) -> Option<Note> {
        self.memory.course.log.as_mut()?.open.take_note_on_splits()
    }

    /// Holds the `event` on `line`, and gives the traces that are over now.
    pub(crate) fn add_event(
        &mut self,
        line: usize,
        event: &Event,
        notes: &mut Vec<Note>,
    ) -> Result<Vec<Item<Sample>>> {
        let log = self.memory.course.log.get_or_insert_default();
        let over = log.open.add(line, event, &self.settings, notes)?;
        log.position.advance(&Record::of_event(event));
        Ok(over)
    }

    /// The finding on the [drift](Observation::drift) that the latest record has established, which the record
    /// `since` first suggested. That was at `time`, in seconds since 1970.
    pub fn drift(&self, since: u64, time: Option<f64>) -> Finding {
        let (Course { lately, before, .. }, row) = (&self.memory.course, self.position().records());
        let after = lately.iter().rev().take(COMPARED.min(row.saturating_sub(since) as usize));
        let change =
            super::change::largest(&self.fields, [&Vec::from_iter(before), &Vec::from_iter(after)]);
        let time = time.and_then(|time| jiff::Timestamp::from_second(time as i64).ok());
        Finding::Drift { row, since, time: time.map(|it| it.strftime("%F %T").to_string()), change }
    }

    /// Ends the trace that has been idle longest, if any is open, and says whether it may have been running.
    pub(crate) fn end_open_trace(&mut self) -> Result<Option<(Item<Sample>, bool)>> {
        self.memory.course.log.as_mut().map_or(Ok(None), |log| log.open.end_one(&self.settings))
    }

    /// Predicts `record`, then learns from it. A record that does not suit the fields is an error,
    /// and the next one is welcome.
    pub fn observe(&mut self, record: &Record) -> Result<Observation> {
        self.observe_and_watch(record, true)
    }

    /// As [`observe`](Self::observe), where the record counts towards a drift only if it `is_watched`.
    pub(crate) fn observe_and_watch(
        &mut self,
        record: &Record,
        is_watched: bool,
    ) -> Result<Observation> {
        self.memory.course.position.advance(record);
        self.admit(record)?;
        let forecast = self.forecast(&self.filter, record, true);
        let judged = self.judged(record, forecast.clone());
        self.calibrate(record, &forecast);
        let drift = if self.settings.online.drift && is_watched {
            self.watch(record, &forecast)
        } else {
            None
        };
        self.offer(record, Some(forecast.anomaly_score));
        if self.settings.learner.strategy == Strategy::Particle {
            self.remember(record)?;
        }
        Ok(Observation { forecast: judged, drift })
    }

    /// Keeps a trace among the recent ones, and refreshes the model if that is due. This depends on
    /// the records alone, and never on when a checkpoint was saved.
    fn remember(&mut self, record: &Record) -> Result<()> {
        let recent = &mut self.memory.course.recent;
        if recent.len() >= RECENT {
            recent.pop_front();
        }
        recent.push_back(record.clone());
        let is_due = self.memory.scores.seen.is_multiple_of(self.refresh_period());
        if is_due { self.refresh_model() } else { Ok(()) }
    }

    /// The records from one model of `particle` to the next.
    pub(super) fn refresh_period(&self) -> u64 {
        1 << (self.memory.scores.seen / REFRESHES).clamp(1, LONGEST_STALE).ilog2()
    }

    /// `record` without its unknown tokens, if it has any. The less a model has seen, the less
    /// they surprise it, so a challenger would win on any feed with ids or rare words.
    fn known_part(&self, record: &Record) -> Option<Record> {
        let mut known = None;
        for (field, cell) in record.cells.iter().enumerate() {
            let input = self.fields.blanks[field].input();
            if let Some(part) = self.memory.summaries[field].known_part(cell, input) {
                known.get_or_insert_with(|| record.clone()).cells[field] = part;
            }
        }
        known
    }

    fn watch(&mut self, record: &Record, forecast: &Forecast) -> Option<u64> {
        let lately = &mut self.memory.course.lately;
        if lately.len() >= 2 * COMPARED {
            lately.pop_front();
        }
        lately.push_back(record.clone());
        let known = self.known_part(record).map(|known| (self.score(&self.filter, &known), known));
        let (forecast, record) = known.as_ref().map_or((forecast, record), |(f, r)| (f, r));
        let class = self.class(record);
        let joint =
            |of: &Forecast| of.log_probability + class.map_or(0.0, |class| of.classes[class]);
        let Some(challenger) = &self.challenger else {
            let size = |cell: &Cell| match cell {
                Cell::Missing => 0,
                Cell::Number(_) => 1,
                Cell::Tokens(tokens) => tokens.len() + 1,
            };
            let size: usize = record.cells.iter().map(size).sum();
            let [cells, label] = &mut self.memory.course.alarms;
            let cells = size > 0 && cells.add(-forecast.log_probability / size as f64);
            let label = class.is_some_and(|c| label.add(1.0 - libm::exp(forecast.classes[c])));
            if cells || label {
                self.start_trial(false);
            }
            return None;
        };

        let gain = joint(&self.score(challenger, record)) - joint(forecast);
        let Course { position, alarms, trial, .. } = &mut self.memory.course;
        trial.lead = (trial.lead + gain.clamp(-LARGEST_GAIN, LARGEST_GAIN)).max(0.0);
        let Trial { started, lead, follows_up } = *trial;
        if lead > MARGIN {
            self.filter = self.challenger.take()?;
            self.start_afresh();
            self.start_trial(true);
            return (!follows_up).then_some(started);
        }
        if position.records().saturating_sub(started) >= if follows_up { TRIAL / 10 } else { TRIAL }
        {
            (self.challenger, *alarms) = (None, Default::default());
        }
        None
    }

    fn start_trial(&mut self, follows_up: bool) {
        self.challenger = Some(self.filter.renewed(HINT, self.labels().len().max(1)));
        // The alarm comes late, so the latest records may be of the new source already.
        let Course { lately, before, .. } = &mut self.memory.course;
        if !follows_up {
            *before = lately.iter().take(lately.len() / 2).cloned().collect();
        }
        self.memory.course.trial =
            Trial { started: self.position().records(), lead: 0.0, follows_up };
    }
}
