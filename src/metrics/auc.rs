//! The area under the ROC curve.

use std::collections::BTreeMap;

use super::mean;

/// The chance that a random positive case scores above a random negative one, a tie counting
/// half. Each case is its score and whether it is positive. Both kinds must occur.
pub fn auc(cases: impl IntoIterator<Item = (f64, bool)>) -> Option<f64> {
    // Adding zero makes the two zeros one, which `total_cmp` would tell apart.
    let mut cases: Vec<_> = cases.into_iter().map(|(score, kind)| (score + 0.0, kind)).collect();
    cases.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut positives, mut negatives, mut wins) = (0.0, 0.0, 0.0);
    for tied in cases.chunk_by(|a, b| a.0 == b.0) {
        let positive = tied.iter().filter(|case| case.1).count() as f64;
        let negative = tied.len() as f64 - positive;
        wins += positive * (negatives + negative / 2.0);
        positives += positive;
        negatives += negative;
    }
    (positives * negatives > 0.0).then(|| wins / (positives * negatives))
}

/// A classifier's scores for labelled cases.
#[derive(Clone, Debug)]
pub struct Ranking {
    classes: Vec<String>,
    /// For each true label, its cases: whether the prediction was right, and each class's score.
    cases: BTreeMap<String, Vec<(bool, Vec<f64>)>>,
}

impl Ranking {
    /// For a classifier that knows `classes`.
    pub fn new<'a>(classes: impl IntoIterator<Item = &'a str>) -> Self {
        Self { classes: classes.into_iter().map(str::to_owned).collect(), cases: BTreeMap::new() }
    }

    /// Adds a case: its true label, the class predicted, and the score of any class.
    pub fn add(&mut self, label: &str, predicted: Option<usize>, score: impl Fn(usize) -> f64) {
        let right = predicted.and_then(|class| self.classes.get(class)).is_some_and(|c| c == label);
        let scores = (0..self.classes.len()).map(score).collect();
        self.cases.entry(label.to_owned()).or_default().push((right, scores));
    }

    /// The mean over the labels of the [`auc`] of each against the rest. A label that the
    /// classifier does not know has 0.5.
    pub fn auc(&self) -> Option<f64> {
        mean(self.cases.keys().filter_map(|label| {
            let class = self.classes.iter().position(|class| class == label);
            auc(self.cases.iter().flat_map(|(truth, cases)| {
                let score = move |scores: &[f64]| class.map_or(0.0, |class| scores[class]);
                cases.iter().map(move |(_, scores)| (score(scores), truth == label))
            }))
        }))
    }

    /// The share of cases that were predicted right.
    pub fn accuracy(&self) -> Option<f64> {
        share_right(self.cases.values().flatten())
    }

    /// For each label, the share of its cases that were predicted right.
    pub fn recall(&self) -> BTreeMap<String, f64> {
        let recall =
            |(label, cases): (&String, &Vec<_>)| Some((label.clone(), share_right(cases)?));
        self.cases.iter().filter_map(recall).collect()
    }

    /// The mean [`recall`](Self::recall).
    pub fn balanced_accuracy(&self) -> Option<f64> {
        mean(self.recall().into_values())
    }
}

fn share_right<'a>(cases: impl IntoIterator<Item = &'a (bool, Vec<f64>)>) -> Option<f64> {
    mean(cases.into_iter().map(|&(right, _)| f64::from(u8::from(right))))
}
