//! Judges a live feed of events by a fixed model.
//!
//! Every trace is tested after each event, when it becomes overdue, and at its end. Those tests share the
//! rate of false alarms. Time is that of the feed and never of a clock, so a replay gives the same alerts.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::model::Cursor;
use crate::model::detector::Stage;
use crate::model::verdict::{Running, Silences};
use crate::predictor::{Alert, Wanted, When};
use crate::sample::NamedEvent;
use crate::traces::{Event, Templates};
use crate::{Error, Model, Result, Settings};

/// Deadlines are ordered in microseconds.
const TICKS: f64 = 1e6;

/// A trace that has begun and is not forgotten.
#[derive(Debug)]
struct Followed {
    key: String,
    cursor: Cursor,
    line: usize,
    time: Option<f64>,
    deadline: Option<i64>,
    /// Whether it has had an alarm, and whether its end has been reported since its latest event.
    is_flagged: bool,
    has_ended: bool,
}

/// Follows the traces of a feed in a model that `learn` wrote.
///
/// ```
/// use mergeforest::stream::{Feed, Input, Monitor};
/// use mergeforest::{Sample, Settings, Source, learn, predictor::Wanted};
///
/// let mut sample = Sample::default();
/// (0..300).try_for_each(|_| sample.push(None, ["open", "pay", "close"]))?;
/// let model = learn(&sample, &Settings::default(), &())?.model;
///
/// let source = Source::live("feed", &b"id,symb\n1,open\n2,open\n2,close\n1,pay\n"[..])?;
/// let mut feed = Feed::for_model(source, model.settings())?;
/// let mut monitor = Monitor::new(&model, model.settings(), &Wanted::default())?;
/// let mut lines = Vec::new();
/// while let Some(item) = feed.read_next()? {
///     if let Ok(Input::Event(event)) = item.content {
///         lines.extend(monitor.add(item.line, &event)?.iter().map(|alert| alert.line));
///     }
/// }
/// assert_eq!(lines, [4]);
/// # Ok::<(), mergeforest::Error>(())
/// ```
#[derive(Debug)]
pub struct Monitor {
    model: Model,
    wanted: Wanted,
    idle_events: u64,
    end_symbols: Vec<String>,
    session_gap: Option<f64>,
    templates: Option<Templates>,
    silences: Silences,
    /// The number of events so far, and the latest time.
    events: u64,
    now: Option<f64>,
    /// Each trace by the number of its latest event, and that number by its key and by its deadline.
    traces: BTreeMap<u64, Box<Followed>>,
    numbers: FxHashMap<String, u64>,
    deadlines: BTreeSet<(i64, u64)>,
}

impl Monitor {
    /// Of `wanted`, it takes `explain` and `steps`.
    pub fn new(model: &Model, settings: &Settings, wanted: &Wanted) -> Result<Self> {
        let reading = &settings.reading;
        if reading.windows || reading.reverse || reading.time_window.is_some() {
            let refusal =
                "a model of windows or of reversed traces cannot follow single events; use predict";
            return Err(Error::Setting(refusal.to_owned()));
        }
        model.detector()?;
        let (events, now, traces, numbers, deadlines) = Default::default();
        Ok(Self {
            model: model.clone(),
            wanted: *wanted,
            idle_events: settings.online.idle_events,
            end_symbols: settings.online.end_symbols.clone(),
            session_gap: reading.session_gap.map(|gap| gap.as_secs_f64()),
            templates: settings.learned.templates.as_deref().map(Templates::new),
            silences: Silences::default(),
            events,
            now,
            traces,
            numbers,
            deadlines,
        })
    }

    /// Takes the `event` on `line`, and gives the alerts on its trace and on those that its time shows to be
    /// overdue or over. An error is about that event alone, which is then left out.
    pub fn add(&mut self, line: usize, event: &Event) -> Result<Vec<Alert>> {
        let values = Vec::from_iter(
            event.header.iter().zip(&event.cells).map(|(name, cell)| (&**name, &**cell)),
        );
        let named = NamedEvent { symbol: &event.symbol, time: event.time, values: &values };
        self.follow(line, &event.key, named, event.is_last)
    }

    /// As [`add`](Self::add), for an `event` of the trace `id` that comes from no file. Its line is its number. For a
    /// model of templates, its symbol may be a message.
    pub fn add_named(&mut self, id: &str, event: NamedEvent<'_>) -> Result<Vec<Alert>> {
        let templates = self
            .templates
            .as_ref()
            .filter(|_| self.model.alphabet().number(event.symbol).is_none());
        let template = templates.map(|templates| templates.of_message(event.symbol));
        let symbol = template.as_deref().unwrap_or(event.symbol);
        let is_last = self.end_symbols.iter().any(|end| end == symbol || end == event.symbol);
        self.follow(self.events as usize + 1, id, NamedEvent { symbol, ..event }, is_last)
    }

    /// Takes out the trace with this `key` once it has had `event`. That may be a new trace, which ends the earlier one.
    fn pushed(
        &mut self,
        key: &str,
        event: NamedEvent<'_>,
        alerts: &mut Vec<Alert>,
    ) -> Result<Box<Followed>> {
        let known = self.numbers.get(key).copied();
        let goes_on = |trace: &Followed| {
            let wait = trace.time.zip(event.time).map(|(last, time)| time - last);
            wait.zip(self.session_gap).is_none_or(|(wait, gap)| wait <= gap)
        };
        if let Some(trace) = known.and_then(|it| self.traces.get_mut(&it)).filter(|it| goes_on(it))
        {
            trace.cursor.push_event(event)?;
            if let Some(trace) = known.and_then(|number| self.remove(number)) {
                return Ok(trace);
            }
        }
        let mut cursor = self.model.start();
        cursor.push_event(event)?;
        alerts.extend(known.and_then(|number| self.remove(number)).and_then(|it| self.ended(&it)));
        let (line, time, deadline, is_flagged, has_ended) = Default::default();
        Ok(Followed { key: key.to_owned(), cursor, line, time, deadline, is_flagged, has_ended }
            .into())
    }

    fn follow(
        &mut self,
        line: usize,
        key: &str,
        event: NamedEvent<'_>,
        is_last: bool,
    ) -> Result<Vec<Alert>> {
        let mut alerts = Vec::new();
        let mut trace = self.pushed(key, event, &mut alerts)?;
        (trace.line, trace.time, trace.has_ended) = (line, event.time, false);
        self.events += 1;
        self.now = self.now.into_iter().chain(event.time).reduce(f64::max);
        self.pass_deadlines(&mut alerts);

        if let Some(judge) = trace.cursor.judge(Running { watched: true, ..Running::default() }) {
            let verdict = judge.at(Stage::Running);
            if self.wanted.steps || verdict.score.anomalous && !trace.is_flagged {
                let subject = (Event::id_of(key), line, When::Event);
                alerts.push(Alert::new(
                    subject,
                    &trace.cursor,
                    (&judge, &verdict),
                    self.wanted.explain,
                ));
            }
            trace.is_flagged |= verdict.score.anomalous;
            trace.deadline =
                judge.deadline(&mut self.silences).map(|time| (time * TICKS).ceil() as i64);
        }
        if is_last {
            alerts.extend(self.ended(&trace));
        } else {
            self.numbers.insert(trace.key.clone(), self.events);
            self.deadlines.extend(trace.deadline.map(|deadline| (deadline, self.events)));
            self.traces.insert(self.events, trace);
        }
        while let Some(&number) =
            self.traces.keys().next().filter(|&&it| self.events - it >= self.idle_events)
        {
            alerts.extend(self.remove(number).and_then(|it| self.left(&it, true)));
        }
        Ok(alerts)
    }

    /// After the feed's last event, the alerts on the traces whose ends have not been reported.
    pub fn finish(&mut self) -> Vec<Alert> {
        (self.numbers, self.deadlines) = Default::default();
        std::mem::take(&mut self.traces)
            .values()
            .filter_map(|trace| self.left(trace, false))
            .collect()
    }

    /// A trace that is past its deadline is over if it is at a usual end, and otherwise overdue. That is no
    /// news once it has had an alarm.
    fn pass_deadlines(&mut self, alerts: &mut Vec<Alert>) {
        let now = self.now.map_or(i64::MIN, |now| (now * TICKS) as i64);
        while let Some(&(_, number)) = self.deadlines.first().filter(|it| it.0 < now) {
            self.deadlines.pop_first();
            let Some(trace) = self.traces.get(&number) else { continue };
            let alert = self.alert(
                trace,
                |is_running| if is_running { When::Overdue } else { When::End },
                None,
            );
            let alert =
                alert.filter(|it| it.when == When::End || it.score.anomalous && !trace.is_flagged);
            if let Some((trace, alert)) = self.traces.get_mut(&number).zip(alert.as_ref()) {
                trace.is_flagged |= alert.score.anomalous;
                trace.has_ended = true;
            }
            alerts.extend(alert);
        }
    }

    fn ended(&self, trace: &Followed) -> Option<Alert> {
        self.alert(trace, |_| When::End, Some(Stage::Finished))
    }

    /// The alert on a trace that is forgotten. Without times, one that `is_idle` is taken to be over.
    fn left(&self, trace: &Followed, is_idle: bool) -> Option<Alert> {
        let is_over = trace.cursor.judge(Running::default())?.is_at_usual_end()
            || is_idle && trace.time.is_none();
        match trace.time {
            _ if is_over => self.ended(trace),
            time => self.alert(trace, |_| When::Open, time.is_none().then_some(Stage::Running)),
        }
    }

    /// The alert on `trace` at a `stage`, or without one at that which its end and its times suggest.
    fn alert(
        &self,
        trace: &Followed,
        when: fn(bool) -> When,
        stage: Option<Stage>,
    ) -> Option<Alert> {
        let running = Running { open: false, now: self.now, watched: true };
        let judge = trace.cursor.judge(running).filter(|_| !trace.has_ended)?;
        let verdict = stage.map_or_else(|| judge.verdict(), |stage| judge.at(stage));
        let subject = (Event::id_of(&trace.key), trace.line, when(verdict.score.running));
        Some(Alert::new(subject, &trace.cursor, (&judge, &verdict), self.wanted.explain))
    }

    fn remove(&mut self, number: u64) -> Option<Box<Followed>> {
        let trace = self.traces.remove(&number)?;
        self.numbers.remove(&trace.key);
        trace.deadline.map(|deadline| self.deadlines.remove(&(deadline, number)));
        Some(trace)
    }
}
