//! Chooses a label from the probabilities of all.

use crate::Label;

/// The predicted label has the highest `probability / share^BALANCE`. At 1 that gives the best
/// balanced accuracy. A little less lets the commoner label win where nothing tells them apart.
const BALANCE: f64 = 0.9;

/// For each label, what its probability is multiplied by when the prediction is chosen.
#[derive(Clone, Debug)]
pub(crate) struct Balance(pub(crate) Vec<f64>);

impl Balance {
    /// For labels that have these `shares` of the distinct traces, and these `counts` of cases.
    pub(crate) fn new(shares: &[f64], counts: &[f64]) -> Self {
        let most = shares.iter().copied().fold(0.0, f64::max);
        // The small probabilities of a label with few traces are unreliable, so its factor is
        // capped.
        let factor =
            |(share, count): (&f64, &f64)| libm::pow(most / share, BALANCE).min(count + 1.0);
        Self(shares.iter().zip(counts).map(factor).collect())
    }

    /// The balance under which the likeliest label is predicted.
    pub(crate) fn even(labels: usize) -> Self {
        Self(vec![1.0; labels])
    }

    pub(super) fn is_even(&self) -> bool {
        self.0.iter().all(|&factor| factor == 1.0)
    }

    /// The label to predict. Of equals, it is the first.
    pub(crate) fn choose(&self, probabilities: &[f64]) -> Label {
        let claims = probabilities.iter().zip(&self.0).map(|(p, factor)| p * factor);
        let best = (0..).map(Label).zip(claims).min_by(|a, b| b.1.total_cmp(&a.1));
        best.map_or_else(Label::default, |(label, _)| label)
    }
}
