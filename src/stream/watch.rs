//! Judges the open traces of a feed by the model that its learner has at the moment.
//!
//! An alert depends only on that model and on the trace so far, so a stream that is resumed gives the same ones.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::model::Cursor;
use crate::model::detector::Stage;
use crate::model::verdict::Running;
use crate::particle::Mixture;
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
    /// Where each trace has come to in one model.
    cursors: FxHashMap<String, Cursor>,
}

impl Watch {
    /// Judges the `event` on `line`, before `learner` holds it.
    pub(super) fn event(&mut self, learner: &Mixture, line: usize, event: &Event) -> Result<()> {
        let Some(model) = model(learner) else { return Ok(()) };
        let is_current =
            |cursor: &Cursor| Arc::ptr_eq(&cursor.model().voters.ensemble, &model.voters.ensemble);
        if !self.cursors.values().next().is_none_or(is_current) {
            self.cursors.clear();
        }
        let length = learner.open_length(&event.key);
        let mut cursor =
            match self.cursors.remove(&event.key).filter(|it| it.word().len() == length) {
                Some(cursor) => cursor,
                None => learner
                    .open_trace(&event.key)?
                    .map_or_else(|| model.start(), |sample| follow(model, &sample)),
            };
        let was_flagged =
            cursor.judge(WATCHED).is_some_and(|judge| judge.at(Stage::Running).score.anomalous);
        cursor.push_name(&event.symbol);
        if let Some(judge) = cursor.judge(WATCHED) {
            let is_wanted = |is_anomalous: bool| {
                self.wanted.steps || is_anomalous && !was_flagged && !event.is_last
            };
            self.alerts.extend(Alert::of_event(
                (|| event.id(), line),
                (&cursor, &judge),
                is_wanted,
                self.wanted.explain,
            ));
        }
        self.cursors.insert(event.key.clone(), cursor);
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
