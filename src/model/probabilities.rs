//! What any model says of the labels of one trace or record.

use crate::Label;

/// A model's verdict on a trace.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The predicted label.
    pub label: Label,
    /// The probability that it is right.
    pub probability: f64,
}

/// The probability of each label, and the label that is predicted.
#[derive(Clone, Debug, PartialEq)]
pub struct Probabilities {
    /// A vote names few of what may be very many labels, so only those are listed.
    listed: Vec<(Label, f64)>,
    /// The probability of each label that is not listed.
    unlisted: f64,
    predicted: Label,
}

impl Probabilities {
    pub(crate) fn new(listed: Vec<(Label, f64)>, unlisted: f64, predicted: Label) -> Self {
        Self { listed, unlisted, predicted }
    }

    /// The probability of `label`, which must be one of the model's.
    pub fn of(&self, label: Label) -> f64 {
        self.listed.iter().find(|entry| entry.0 == label).map_or(self.unlisted, |entry| entry.1)
    }

    /// The predicted label with its probability.
    pub fn prediction(&self) -> Prediction {
        Prediction { label: self.predicted, probability: self.of(self.predicted) }
    }
}
