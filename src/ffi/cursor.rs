//! A cursor whose results are plain structs, which C and C++ share.

use std::ffi::CString;

use super::plain::{self, Handle, Prediction, Score};
use super::status::Outcome;
use crate::Label;

/// In place of a symbol: the end of the trace.
pub const END: u32 = 0xFFFF_FFFF;

/// An event that may come next.
#[repr(C)]
pub struct Next {
    /// The number of its symbol, or MERGEFOREST_END.
    pub symbol: u32,
    /// Its probability. Those of all symbols and the end sum to 1.
    pub probability: f64,
}

/// A cursor with the text that its caller borrows.
#[derive(Clone)]
pub struct Cursor {
    pub inner: crate::model::Cursor,
    pub reason: CString,
}

impl Cursor {
    pub fn new(model: &Handle) -> Box<Self> {
        Box::new(Self { inner: model.model.start(), reason: CString::default() })
    }

    pub fn prediction(&self) -> Prediction {
        let vote = self.inner.probabilities().prediction();
        Prediction { label: vote.label.0, probability: vote.probability }
    }

    pub fn probabilities(&self) -> Vec<f64> {
        let (all, labels) = (self.inner.probabilities(), self.inner.model().labels().len());
        (0..labels).map(|label| all.of(Label::new(label))).collect()
    }

    pub fn log_probability(&self, name: Option<&str>) -> Outcome<f64> {
        let symbol = name.map(|name| self.inner.model().symbol(name));
        plain::scored(self.inner.log_probability(symbol))
    }

    pub fn next(&self, count: usize) -> Outcome<Vec<Next>> {
        let next = |event: crate::model::Next| Next {
            symbol: event.symbol.map_or(END, |symbol| symbol.0),
            probability: event.probability,
        };
        Ok(plain::scored(self.inner.next_events(count))?.into_iter().map(next).collect())
    }

    pub fn score(&self) -> Outcome<Score> {
        plain::scored(self.inner.score()).map(Score::from)
    }

    pub fn p_value(&self) -> Outcome<f64> {
        plain::p_value(plain::scored(self.inner.score())?)
    }
}
