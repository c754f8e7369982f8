//! Judges the open traces of a feed by the model that its learner has at the moment.
//!
//! An alert depends only on that model and on the trace so far, so a stream that is resumed gives the same ones.
//! These tests and that of the whole trace share the rate of false alarms, as those of a fixed model do.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::Cursor;
use crate::model::detector::Stage;
use crate::model::verdict::{END_SHARE, Running};
use crate::particle::{Forecast, Mixture};
use crate::predictor::{Alert, Wanted, When};
use crate::traces::Event;
use crate::{Model, Result, Sample};

/// At the end of a feed, a trace is taken to be unfinished if it would end with less than this probability.
const UNUSUAL_END: f64 = 0.05;

const WATCHED: Running = Running { open: true, now: None, watched: true };

#[derive(Debug, Default)]
pub(super) struct Watch {
    pub(super) wanted: Wanted,
    pub(super) alerts: Vec<Alert>,
    /// Where each open trace has come to in one model.
    traces: FxHashMap<String, Watched>,
}

#[derive(Debug)]
struct Watched {
    cursor: Cursor,
    /// The events that the learner holds of it. The cursor has fewer if those could not be read.
    events: usize,
    is_flagged: bool,
}

impl Watched {
    /// The open trace with this `key`, of which `learner` holds some `events`.
    fn new(learner: &Mixture, model: &Model, key: &str, events: usize) -> Result<Self> {
        let held =
            learner.open_traces().map_or(Ok(None), |open| open.trace(key, learner.settings()))?;
        let cursor = held.map_or_else(|| model.start(), |it| follow(model, &it));
        let judge = cursor.judge(WATCHED).filter(|_| events > 0);
        let is_flagged = judge.is_some_and(|judge| judge.at(Stage::Running).score.anomalous);
        Ok(Self { cursor, events, is_flagged })
    }
}

impl Watch {
    /// Judges the `event` on `line`, before `learner` holds it.
    pub(super) fn event(&mut self, learner: &Mixture, line: usize, event: &Event) -> Result<()> {
        let Some(model) = model(learner) else { return Ok(()) };
        let is_current =
            |it: &Watched| Arc::ptr_eq(&it.cursor.model().voters.ensemble, &model.voters.ensemble);
        if !self.traces.values().next().is_none_or(is_current) {
            self.traces.clear();
        }
        let events = learner.open_traces().map_or(0, |open| open.length(&event.key));
        let known = self.traces.remove(&event.key).filter(|it| it.events == events);
        let mut trace =
            known.map_or_else(|| Watched::new(learner, model, &event.key, events), Ok)?;
        trace.cursor.push_name(&event.symbol);
        trace.events += 1;
        let is_whole = trace.cursor.word().len() == trace.events;
        if let Some(judge) = trace.cursor.judge(WATCHED).filter(|_| is_whole) {
            let verdict = judge.at(Stage::Running);
            if self.wanted.steps || verdict.score.anomalous && !trace.is_flagged {
                let subject = (event.id(), line, When::Event);
                self.alerts.push(Alert::new(
                    subject,
                    &trace.cursor,
                    (&judge, &verdict),
                    self.wanted.explain,
                ));
            }
            trace.is_flagged = verdict.score.anomalous;
        }
        self.traces.extend((!event.is_last).then(|| (event.key.clone(), trace)));
        Ok(())
    }

    /// Whether the trace in `sample`, which the end of the feed has cut off, is unfinished. If so it gets an alert.
    pub(super) fn takes_as_unfinished(
        &mut self,
        learner: &Mixture,
        line: usize,
        sample: &Sample,
    ) -> bool {
        let Some(cursor) = model(learner).map(|model| follow(model, sample)) else { return false };
        let Some(judge) =
            cursor.judge(WATCHED).filter(|judge| judge.orders.end_probability < UNUSUAL_END)
        else {
            return false;
        };
        let id =
            sample.iter().next().and_then(|trace| sample.id(trace)).unwrap_or_default().to_owned();
        let verdict = judge.at(Stage::Running);
        self.alerts.push(Alert::new(
            (id, line, When::Open),
            &cursor,
            (&judge, &verdict),
            self.wanted.explain,
        ));
        true
    }
}

/// Flags a whole trace whose events have been tested only at its share of the rate. Its p-value stays that of `predict`.
pub(super) fn share_rate(learner: &Mixture, forecast: &mut Forecast) {
    if let Some(p_value) = forecast.p_value.filter(|_| model(learner).is_some()) {
        forecast.anomalous = p_value <= END_SHARE * learner.settings().false_alarms();
    }
}

/// The learner's model, unless that is of windows or of reversed traces, and so cannot follow events.
fn model(learner: &Mixture) -> Option<&Model> {
    let reading = &learner.settings().reading;
    let is_cut =
        reading.windows || reading.reverse || reading.session_gap.or(reading.time_window).is_some();
    learner.model().filter(|_| !is_cut)
}

fn follow(model: &Model, sample: &Sample) -> Cursor {
    let mut cursor = model.start();
    let symbols = sample.iter().flat_map(|trace| trace.symbols);
    symbols.for_each(|symbol| cursor.push_name(sample.alphabet().name(symbol.0)));
    cursor
}
