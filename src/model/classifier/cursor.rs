//! Predicts the label of one trace, a symbol at a time.

use super::Classifier;
use crate::model::Probabilities;
use crate::{StateId, Symbol};

/// Where a trace has come to in each member of a classifier.
#[derive(Clone, Debug)]
pub struct ClassifierCursor {
    classifier: Classifier,
    word: Vec<Symbol>,
    /// `None` once the trace has left that member.
    states: Vec<Option<StateId>>,
}

impl Classifier {
    /// A cursor at the empty trace.
    pub fn start(&self) -> ClassifierCursor {
        let states = vec![Some(StateId::ROOT); self.ensemble.automata().len()];
        ClassifierCursor { classifier: self.clone(), word: Vec::new(), states }
    }
}

impl ClassifierCursor {
    /// Adds `symbol` to the trace.
    pub fn push(&mut self, symbol: Symbol) {
        self.word.push(symbol);
        for (state, member) in self.states.iter_mut().zip(self.classifier.ensemble.automata()) {
            *state = state.and_then(|state| self.classifier.step(member, state, symbol));
        }
    }

    /// The trace so far.
    pub fn word(&self) -> &[Symbol] {
        &self.word
    }

    /// The probabilities of the labels if the trace ends here. A `forest` reads the whole trace
    /// again for this.
    pub fn probabilities(&self) -> Probabilities {
        let whole = self.classifier.whole(&self.word);
        self.classifier.decide(self.states.iter().copied().enumerate(), &whole)
    }
}
