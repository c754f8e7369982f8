//! What a model says after each event of a trace.

use super::{Model, Next, Prediction};
use crate::{Error, Result, Sample};

/// The longest trace that is followed by a classifier which reads the whole trace again after each
/// event. The time is quadratic: a few seconds at this length.
const LONGEST_REREAD: usize = 5000;

/// What a model says after one event of a trace.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AfterEvent {
    /// The vote if the trace ended here.
    pub prediction: Prediction,
    /// From a detector, the log probability of the event given those before it.
    pub log_probability: Option<f64>,
    /// From a detector, the log probability that the trace ends here.
    pub end_log_probability: Option<f64>,
    /// From a detector, the likeliest events after this one.
    pub next: Vec<Next>,
}

impl Model {
    /// For each trace of `sample`, what the model says after each event, with the `next` likeliest
    /// events.
    ///
    /// Merged machines with an unseen-step test read the whole trace again after each event, so they
    /// refuse a trace of more than 5,000 events.
    pub fn steps<'a>(
        &'a self,
        sample: &'a Sample,
        next: usize,
    ) -> Result<impl Iterator<Item = Vec<AfterEvent>> + 'a> {
        let rereads = self.voters.unblended().reads_whole_traces();
        if let Some(long) = sample.iter().find(|t| rereads && t.symbols.len() > LONGEST_REREAD) {
            return Err(Error::Data(format!(
                "{}:{}: this model labels the steps of traces with up to {LONGEST_REREAD} events, \
                 and this one has {}; cut it into windows",
                sample.name(),
                long.origin.line,
                long.symbols.len()
            )));
        }
        let spelled = sample.spelled_in(self.alphabet());
        Ok((0..sample.len()).map(move |index| {
            let (mut cursor, mut steps) = (self.start(), Vec::new());
            cursor.track = None;
            self.each_event(&spelled, index, |symbol, track| {
                let log_probability = cursor.log_probability(Some(symbol));
                cursor.push(symbol);
                let automata = cursor.probabilities();
                steps.push(AfterEvent {
                    prediction: if let Some(track) = track {
                        track.correct_labels(automata)
                    } else {
                        automata
                    }
                    .prediction(),
                    log_probability,
                    end_log_probability: cursor.log_probability(None),
                    next: cursor
                        .detector
                        .as_ref()
                        .map_or(Vec::new(), |it| it.next_events_by(next, track)),
                });
            });
            steps
        }))
    }
}
