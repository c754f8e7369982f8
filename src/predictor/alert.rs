//! What a stream says of a trace before, or apart from, learning it.

use super::rows::{Datum, Results, Rows};
use crate::model::verdict::{Judge, Verdict};
use crate::model::{Cursor, Score};

/// The columns of a stream of events that is judged by a fixed model, and those that a learner adds to its own.
const COLUMNS: [&str; 6] =
    ["id", "anomalous", "p_value", "anomaly_score", "log_probability", "line"];
const OF_EVENTS: [&str; 3] = ["when", "position", "symbol"];

/// The occasion of an [`Alert`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum When {
    /// An event has come.
    Event,
    /// No event has come for too long.
    Overdue,
    /// The trace is over.
    End,
    /// The feed has ended, and the trace may not have.
    Open,
}

/// The verdict on a trace at one moment of a feed.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alert {
    /// The id of the trace.
    pub id: String,
    /// The line of its latest event.
    pub line: usize,
    /// The occasion.
    pub when: When,
    /// Its score.
    pub score: Score,
    /// The number of its events so far, and the name of the latest.
    pub position: usize,
    /// See `position`.
    pub symbol: String,
    /// Why it has that score, if that was asked for.
    pub reason: Option<String>,
}

impl Alert {
    pub(crate) fn new(
        (id, line, when): (String, usize, When),
        cursor: &Cursor,
        (judge, verdict): (&Judge<'_>, &Verdict),
        explain: bool,
    ) -> Self {
        let position = cursor.word().len();
        let symbol = cursor.name(position.saturating_sub(1)).unwrap_or_default().to_owned();
        let reason = explain.then(|| cursor.reason_for(judge, verdict).to_string());
        Self { id, line, when, score: verdict.score, position, symbol, reason }
    }

    /// The names of the columns of a stream of events with a fixed model.
    pub fn header(explain: bool) -> Vec<String> {
        COLUMNS
            .into_iter()
            .chain(OF_EVENTS)
            .chain(explain.then_some("reason"))
            .map(str::to_owned)
            .collect()
    }

    /// Its row under a `header`. A column that it has nothing for is blank.
    pub fn row(&self, header: &[String]) -> Rows<'_> {
        let (mut rows, own) = (Rows::new(1), Results::new([self]));
        rows.add("id", &own, |it| &*it.id);
        rows.add_scores(&Results::new([self.score]));
        rows.add("line", &own, |it| it.line);
        rows.add("when", &own, |it| it.when.name());
        rows.add("position", &own, |it| it.position);
        rows.add("symbol", &own, |it| &*it.symbol);
        rows.add("reason", &own, |it| it.reason.as_deref());
        rows.under(header)
    }
}

impl When {
    /// Its word in the column `when`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Event => "event",
            Self::Overdue => "overdue",
            Self::End => "end",
            Self::Open => "open",
        }
    }
}

impl Rows<'_> {
    /// The row of a learner on a trace that is over, with the columns that [`Alert`]s have besides if the feed
    /// `has_events`, and with a `reason` if there is one.
    #[must_use]
    pub fn as_end(mut self, has_events: bool, reason: Option<String>) -> Self {
        let own = Results::new([reason.clone()]);
        for name in OF_EVENTS.into_iter().filter(|_| has_events) {
            self.add(name, &own, move |_| (name == "when").then_some(When::End.name()));
        }
        if reason.is_some() {
            self.add("reason", &own, |it| Datum::Text(it.clone().unwrap_or_default().into()));
        }
        self
    }
}
