//! The likeliest next events, and what a model says after each event of a trace.

use super::{Model, Prediction};
use crate::{Error, Result, Sample, Symbol};

/// The longest trace that is followed by a model which looks at the whole trace again after each
/// event. The time is quadratic: a few seconds at this length.
const LONGEST_REREAD: usize = 5000;

/// An event that may come next.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Next {
    /// A symbol of the model's alphabet, or `None` for the end of the trace.
    pub symbol: Option<Symbol>,
    /// Its probability, given that no unknown symbol comes. Those of all events sum to 1.
    pub probability: f64,
}

/// What a model says after one event of a trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Step {
    /// The label if the trace ended here.
    pub prediction: Prediction,
    /// In a probabilistic model, the log probability of the event given those before it.
    pub log_probability: Option<f64>,
    /// In a probabilistic model, the log probability that the trace ends here.
    pub end_log_probability: Option<f64>,
    /// In a probabilistic model, the likeliest events after this one.
    pub next: Vec<Next>,
}

impl Model {
    /// For each trace of `sample`, the `count` events that are likeliest to come after its last
    /// one, the likeliest first. The model must be probabilistic.
    pub fn next_events(&self, sample: &Sample, count: usize) -> Option<Vec<Vec<Next>>> {
        self.map_traces(sample, |density, word| {
            density.likeliest(self, &density.position_after(self, word), count)
        })
    }

    /// For each trace of `sample`, how many of its steps, the end included, were the likeliest.
    pub(crate) fn foreseen(&self, sample: &Sample) -> Option<Vec<usize>> {
        self.map_traces(sample, |density, word| {
            let mut position = density.start(self);
            let was_likeliest = |outcome: &Option<Symbol>| {
                let likeliest = density.likeliest(self, &position, 1)[0].symbol;
                outcome.iter().for_each(|&symbol| density.advance(self, &mut position, symbol));
                likeliest == *outcome
            };
            word.iter().copied().map(Some).chain([None]).filter(was_likeliest).count()
        })
    }

    /// For each trace of `sample`, a [`Step`] for each event, with so many `next` events.
    ///
    /// A labelled `forest` looks at the whole trace again after each event, so it refuses a trace
    /// of more than 5,000.
    pub fn steps<'a>(
        &'a self,
        sample: &'a Sample,
        next: usize,
    ) -> Result<impl Iterator<Item = Vec<Step>> + 'a> {
        let rereads = self.blend.is_some() || self.vote.unseen_step.is_some();
        if let Some(long) = sample.iter().find(|t| rereads && t.symbols.len() > LONGEST_REREAD) {
            return Err(Error::Data(format!(
                "{}:{}: this model labels the steps of traces with up to {LONGEST_REREAD} events, \
                 and this one has {}; cut it into windows",
                sample.name(),
                long.origin.line,
                long.symbols.len()
            )));
        }
        let spelled = sample.spelled_in(&self.alphabet);
        Ok((0..sample.len()).map(move |index| {
            let mut cursor = self.start();
            let step = |&symbol: &Symbol| {
                let log_probability = cursor.log_probability(Some(symbol));
                cursor.push(symbol);
                Step {
                    prediction: cursor.probabilities().prediction(),
                    log_probability,
                    end_log_probability: cursor.log_probability(None),
                    next: cursor.next_events(next).unwrap_or_default(),
                }
            };
            spelled.trace(index).symbols.iter().map(step).collect()
        }))
    }
}
