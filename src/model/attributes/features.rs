//! What a guard or a forest can test in a trace so far. Each feature is one number in a *row*.

use serde::{Deserialize, Serialize};

use crate::sample::{EventValue, Names};

/// The number of a feature that has no value. It is below every threshold.
pub(crate) const BLANK: f32 = f32::NEG_INFINITY;

/// The number of a category that the model does not list. No test accepts it.
pub(crate) const OTHER: f32 = -1.0;

/// The most events that a feature looks back over.
pub(crate) const MEMORY: usize = 3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Feature {
    /// The latest value in a column of numbers.
    Number(String),
    /// The latest value in a column of categories, as a position in this sorted list.
    Category(String, Vec<String>),
    /// The seconds since the first event, and those between the last two.
    Elapsed,
    Wait,
    /// The hour of the day of the last event, and its day of the week from Monday.
    Hour,
    Weekday,
    /// The seconds until the next event. It is known only afterwards, so nothing is predicted from it.
    Timeout,
    /// The symbol that came this many events before the last.
    Event(usize),
    /// How often a symbol has come.
    Count(u32),
    /// The number of events.
    Length,
    /// The state of the representative, and the one before the last event.
    State,
    Source,
    /// The probability that the automata give a label.
    Chance(u32),
}

impl Feature {
    pub(crate) fn column(&self) -> Option<&str> {
        match self {
            Self::Number(name) | Self::Category(name, _) => Some(name),
            _ => None,
        }
    }

    pub(crate) fn is_time(&self) -> bool {
        matches!(self, Self::Elapsed | Self::Wait | Self::Hour | Self::Weekday | Self::Timeout)
    }

    /// Whether it tells something that the symbols do not.
    pub(crate) fn is_attribute(&self) -> bool {
        self.is_time() || self.column().is_some()
    }

    /// Whether its numbers are names, and have no order.
    pub(crate) fn is_categorical(&self) -> bool {
        matches!(
            self,
            Self::Category(..) | Self::Weekday | Self::Event(_) | Self::State | Self::Source
        )
    }

    /// Its number for a `value` in its column, unless that is missing.
    pub(super) fn number(&self, value: EventValue, categories: &Names) -> Option<f32> {
        match (self, value) {
            (_, EventValue::Missing) => None,
            (Self::Number(_), EventValue::Number(number)) => Some(narrow(number)),
            _ => self.number_of_text(&value.text(categories)?),
        }
    }

    /// The same for a `text`. There is none if a column of numbers has something else.
    pub(crate) fn number_of_text(&self, text: &str) -> Option<f32> {
        let Self::Category(_, names) = self else { return EventValue::number(text).map(narrow) };
        let name = EventValue::category(text);
        Some(names.binary_search_by(|it| it.as_str().cmp(&name)).map_or(OTHER, |at| at as f32))
    }

    pub(super) fn is_sound(&self, symbols: usize, labels: usize) -> bool {
        match *self {
            Self::Event(back) => back < MEMORY,
            Self::Count(symbol) => (symbol as usize) < symbols,
            Self::Chance(label) => (label as usize) < labels,
            _ => true,
        }
    }
}

/// `number` in single precision, and finite however large it is.
pub(crate) fn narrow(number: f64) -> f32 {
    number.clamp(-1e37, 1e37) as f32
}
