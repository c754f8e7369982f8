//! One trace, a symbol at a time, in a model of any kind.

use super::reason::Spelled;
use super::{ClassifierCursor, DetectorCursor, Model, Next, Probabilities, Reason, Score};
use crate::Symbol;

/// Follows a trace in a model's vote, and in its detector if it has one. Clone it to try several
/// continuations.
///
/// ```
/// use mergeforest::settings::Strategy;
/// use mergeforest::{Sample, Settings, learn};
///
/// let mut sample = Sample::default();
/// sample.push(Some("yes"), ["open", "close"])?;
/// sample.push(Some("no"), ["open"])?;
/// let model = learn(&sample, &Settings::for_strategy(Strategy::EvidenceDriven), &())?.model;
///
/// let mut cursor = model.start();
/// for (symbol, expected) in [("open", "no"), ("close", "yes")] {
///     cursor.push(model.symbol(symbol));
///     let label = cursor.probabilities().prediction().label;
///     assert_eq!(model.labels().name(label.0), expected);
/// }
/// # Ok::<(), mergeforest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cursor {
    model: Model,
    voters: ClassifierCursor,
    detector: Option<DetectorCursor>,
    /// The position and name of each unknown symbol that came by name.
    unknown: Vec<(usize, Box<str>)>,
}

impl Model {
    /// A cursor at the empty trace.
    pub fn start(&self) -> Cursor {
        let detector = self.detector().ok().map(|detector| detector.start());
        Cursor { model: self.clone(), voters: self.voters.start(), detector, unknown: Vec::new() }
    }
}

impl Cursor {
    /// The model that it follows.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Adds `symbol` to the trace.
    pub fn push(&mut self, symbol: Symbol) {
        self.voters.push(symbol);
        self.detector.iter_mut().for_each(|detector| detector.push(symbol));
    }

    /// Adds the symbol called `name`. A [`reason`](Self::reason) can name it even if it is unknown.
    pub fn push_name(&mut self, name: &str) {
        let symbol = self.model.symbol(name);
        if symbol == Symbol::UNKNOWN {
            self.unknown.push((self.voters.word().len(), name.into()));
        }
        self.push(symbol);
    }

    /// See [`ClassifierCursor::probabilities`].
    pub fn probabilities(&self) -> Probabilities {
        self.voters.probabilities()
    }

    /// [`DetectorCursor::log_probability`], if the model has a detector.
    pub fn log_probability(&self, symbol: Option<Symbol>) -> Option<f64> {
        Some(self.detector.as_ref()?.log_probability(symbol))
    }

    /// [`DetectorCursor::next_events`], if the model has a detector.
    pub fn next_events(&self, count: usize) -> Option<Vec<Next>> {
        Some(self.detector.as_ref()?.next_events(count))
    }

    /// [`DetectorCursor::score`], if the model has a detector.
    pub fn score(&self) -> Option<Score> {
        Some(self.detector.as_ref()?.score())
    }

    /// As [`Model::reasons`], if the trace ends here. It reads the whole trace again.
    pub fn reason(&self) -> Reason {
        let word = self.voters.word();
        let names = |position: usize| {
            let unknown = self.unknown.iter().find(|entry| entry.0 == position);
            unknown.map_or(self.model.alphabet().name(word[position].0), |entry| &entry.1).into()
        };
        self.model.explainer()(Spelled {
            word,
            names: &names,
            reversed: self.model.settings().reading.reverse,
        })
    }
}
