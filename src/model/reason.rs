//! Why a model says what it does of a trace, as data and in words.

use std::{fmt, slice};

use crate::Symbol;
use crate::error::{counted, listed};

/// Why a trace got its score, or from a model without scores its label. It displays in words.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reason {
    /// The position of the step that mattered most, from 0; the trace's length if that is its end.
    pub position: usize,
    /// There are none if every step was the likeliest, and the trace's symbols are usual.
    pub causes: Vec<Cause>,
}

/// A part of a [`Reason`]. For an event, `None` is the start of the trace in `after`, and its end
/// elsewhere.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Cause {
    /// Another event was likelier than the one that came.
    Step {
        /// The event before.
        after: Option<String>,
        /// The likeliest event.
        expected: Option<String>,
        /// Its probability.
        probability: f64,
        /// The event that came.
        got: Option<String>,
        /// Whether training never had that event.
        unseen: bool,
    },
    /// The trace lacks an event that traces like it have.
    Absent {
        /// That event.
        symbol: String,
    },
    /// The trace has an event more or less often than traces like it.
    Count {
        /// That event.
        symbol: String,
        /// How often it has it.
        times: u32,
        /// How often they do.
        expected: u32,
    },
    /// The trace has an event that few training traces have, or none.
    Rare {
        /// That event.
        symbol: String,
        /// How many of them have it.
        traces: u32,
    },
    /// No training trace has just these events, in whatever order.
    NewBag,
    /// The steps are unlikely all along the trace.
    Throughout {
        /// The geometric mean of their probabilities.
        probability: f64,
        /// The same for a typical training trace.
        usual: f64,
    },
    /// From this step on, the representative can give no other label.
    Settled {
        /// The event before.
        after: Option<String>,
        /// The event of the step.
        got: String,
        /// The predicted label.
        label: String,
    },
    /// This step was the last to change the label of the trace so far.
    Turned {
        /// The event before.
        after: Option<String>,
        /// The event of the step.
        got: String,
        /// The label before it.
        from: String,
        /// The predicted label.
        label: String,
    },
    /// The trace had its label from the start.
    Unchanged {
        /// The predicted label.
        label: String,
    },
}

/// A trace in a model's alphabet, with the names of its symbols. The model may not know them all.
#[derive(Clone, Copy)]
pub(super) struct Spelled<'a> {
    pub(super) word: &'a [Symbol],
    pub(super) names: &'a dyn Fn(usize) -> String,
}

impl Spelled<'_> {
    /// The name at `position`, unless that is the end.
    pub(super) fn name(self, position: usize) -> Option<String> {
        (position < self.word.len()).then(|| (self.names)(position))
    }

    pub(super) fn name_before(self, position: usize) -> Option<String> {
        self.name(position.checked_sub(1)?)
    }
}

/// Gives the reason for one trace after another, and keeps what they have in common.
pub(super) type Explainer<'m> = Box<dyn Fn(Spelled<'_>) -> Reason + Send + Sync + 'm>;

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some((first, others)) = self.causes.split_first() else {
            return f.write_str("nothing stands out");
        };
        write!(f, "{first}")?;
        others.iter().try_for_each(|cause| write!(f, "; {cause}"))
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = |name: &String| listed(slice::from_ref(name));
        let event = |event: &Option<String>| event.as_ref().map_or("the end".to_owned(), name);
        let place = |after: &Option<String>| match after {
            Some(after) => format!("after {}", name(after)),
            None => "at the start".to_owned(),
        };
        match self {
            Self::Step { after, expected, probability, got, unseen } => {
                let (place, expected, got) = (place(after), event(expected), event(got));
                write!(f, "{place}, expected {expected} ({}), got {got}", percent(*probability))?;
                f.write_str(if *unseen { ", which training never had" } else { "" })
            }
            Self::Absent { symbol } => write!(f, "never had {}", name(symbol)),
            Self::Count { symbol, times, expected } => {
                write!(f, "had {} {}, expected ", name(symbol), how_often(*times))?;
                match expected {
                    0 => f.write_str("none"),
                    _ => f.write_str(&how_often(*expected)),
                }
            }
            Self::Rare { symbol, traces: 0 } => {
                write!(f, "had {}, which training never had", name(symbol))
            }
            Self::Rare { symbol, traces } => {
                let traces = counted(*traces as usize, "training trace");
                write!(f, "had {}, like only {traces}", name(symbol))
            }
            Self::NewBag => f.write_str("no training trace has just these events, in any order"),
            Self::Throughout { probability, usual } => write!(
                f,
                "unusual throughout: a typical step had a probability of {}, against {} in training",
                percent(*probability),
                percent(*usual)
            ),
            Self::Settled { after, got, label } => {
                write!(f, "{}, {} settled the label as {}", place(after), name(got), name(label))
            }
            Self::Turned { after, got, from, label } => {
                let [got, from, label] = [got, from, label].map(name);
                write!(f, "{}, {got} changed the label from {from} to {label}", place(after))
            }
            Self::Unchanged { label } => {
                write!(f, "the label was {} from the start to the end", name(label))
            }
        }
    }
}

fn percent(share: f64) -> String {
    let places = if share < 0.01 { 2 } else { 0 };
    format!("{:.places$}%", 100.0 * share)
}

fn how_often(times: u32) -> String {
    match times {
        1 => "once".to_owned(),
        2 => "twice".to_owned(),
        _ => format!("{times} times"),
    }
}
