//! One trace, a symbol at a time.

use super::density::Position;
use super::{Model, Probabilities};
use crate::{Label, StateId, Symbol};

/// Where a trace has come to in each member of a model. Clone it to try several continuations.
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
pub struct Cursor<'m> {
    model: &'m Model,
    word: Vec<Symbol>,
    states: Vec<Option<StateId>>,
    /// Only in a probabilistic model.
    position: Option<Position>,
}

impl Model {
    /// A cursor at the empty trace.
    pub fn start(&self) -> Cursor<'_> {
        Cursor {
            model: self,
            word: Vec::new(),
            states: vec![Some(StateId::ROOT); self.members().len()],
            position: self.density.as_ref().map(|density| density.start(self)),
        }
    }

    /// The symbol called `name`, or [`Symbol::UNKNOWN`].
    pub fn symbol(&self, name: &str) -> Symbol {
        self.alphabet.number(name).map_or(Symbol::UNKNOWN, Symbol)
    }
}

impl Cursor<'_> {
    /// Adds `symbol` to the trace.
    pub fn push(&mut self, symbol: Symbol) {
        self.word.push(symbol);
        for (state, member) in self.states.iter_mut().zip(self.model.members()) {
            *state = state.and_then(|state| self.model.step(member, state, symbol));
        }
        if let Some((density, position)) = self.model.density.as_ref().zip(self.position.as_mut()) {
            density.advance(self.model, position, symbol);
        }
    }

    /// Each member's state; none once the trace has left that member.
    pub fn states(&self) -> &[Option<StateId>] {
        &self.states
    }

    /// Each member's label for the trace so far.
    pub fn answers(&self) -> impl Iterator<Item = Label> {
        self.states
            .iter()
            .zip(self.model.members())
            .map(|(&end, member)| self.model.answer(member, end))
    }

    /// The probabilities of the labels if the trace ends here. A `forest` looks at the whole
    /// trace again for this.
    pub fn probabilities(&self) -> Probabilities {
        self.model.decide(self.states.iter().copied().enumerate(), &self.model.whole(&self.word))
    }

    /// In a probabilistic model, the log probability that `symbol` comes next, or for `None` that
    /// the trace ends here.
    pub fn log_probability(&self, symbol: Option<Symbol>) -> Option<f64> {
        let (density, position) = self.model.density.as_ref().zip(self.position.as_ref())?;
        Some(density.log_probability(self.model, position, symbol))
    }
}
