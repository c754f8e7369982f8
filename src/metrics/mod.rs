//! How accurate a model is on labelled traces, and how much its members differ.
//!
//! ```
//! use mergeforest::settings::Strategy;
//! use mergeforest::{Settings, generate::Recipe, learn, metrics};
//!
//! let problem = Recipe::stamina(6, 3, 200).generate(1)?;
//! let model = learn(&problem.train, &Settings::for_strategy(Strategy::RandomWalk), &())?.model;
//! let scores = metrics::evaluate(&model, &problem.train)?;
//! assert_eq!((scores.balanced_accuracy, scores.entropy), (1.0, 0.0));
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod auc;
mod split;
mod tally;
mod variety;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub use self::auc::{Ranking, auc};
pub use self::split::{Folds, split, stratified_turns};
pub use self::tally::Tally;
pub use self::variety::Agreement;
use crate::error::quoted;
use crate::{Error, Label, Model, Result, Sample, sample};

/// A model's figures on a test sample. One that is not defined there is `None`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evaluation {
    /// The number of members.
    pub members: usize,
    /// Their mean number of states.
    pub states: f64,
    /// The labelled traces, which are the ones that are scored.
    pub traces: usize,
    /// The traces without a label.
    pub unlabelled: usize,
    /// The share of scored traces whose label is not the rejecting one.
    pub positive_share: f64,
    /// The share of scored traces that the vote gets right.
    pub accuracy: f64,
    /// The mean recall of the labels other than the rejecting one.
    pub sensitivity: Option<f64>,
    /// The recall of the rejecting label.
    pub specificity: Option<f64>,
    /// The mean recall of all labels in the sample.
    pub balanced_accuracy: f64,
    /// The share of traces that two members both get wrong, averaged over pairs.
    pub double_fault: Option<f64>,
    /// The entropy of the vote in bits, averaged over traces.
    pub entropy: f64,
    /// See [`Agreement::connectivity`].
    pub agreement_connectivity: Option<f64>,
    /// For each label, the share of its traces that the vote gets right.
    pub recall: BTreeMap<String, f64>,
}

/// Scores `model` on the labelled traces of `sample`.
pub fn evaluate(model: &Model, sample: &Sample) -> Result<Evaluation> {
    let labelled =
        &sample.select((0..sample.len()).filter(|&index| sample.trace(index).label.is_some()))?;
    let truths = labels_in_model(model, labelled)?;
    let members = model.members().len();
    let mut right = vec![0u64; truths.len()];
    let (mut entropy, mut wrong_pairs) = (0.0, 0.0);
    let mut agreement = Agreement::new(members);
    for answers in model.answers(labelled) {
        agreement.add(&answers);
        for trace in answers.traces() {
            let label = labelled.trace(trace).label.unwrap_or_default().index();
            right[label] += u64::from(answers.prediction(trace).label == truths[label]);
            entropy -= answers
                .shares(trace)
                .iter()
                .map(|&(_, share)| share * libm::log2(share))
                .sum::<f64>();
            wrong_pairs +=
                pairs(answers.of_trace(trace).filter(|&answer| answer != truths[label]).count());
        }
    }

    let (traces, counts) = (labelled.len() as f64, labelled.label_counts());
    let recall = |label: usize| right[label] as f64 / counts[label] as f64;
    // A forest may reject by another label, but a label such as `0` is still the negative one.
    let plain = sample::plain_rejecting_label(model.labels())
        .filter(|_| model.settings().learner.rejecting_label.is_none());
    let rejecting =
        truths.iter().position(|&truth| truth == plain.unwrap_or(model.rejecting_label()));
    let positive = (0..truths.len()).filter(|&label| Some(label) != rejecting);
    Ok(Evaluation {
        members,
        states: mean(model.members().iter().map(|member| member.states().len() as f64))
            .unwrap_or(0.0),
        traces: labelled.len(),
        unlabelled: sample.len() - labelled.len(),
        positive_share: positive.clone().map(|label| counts[label]).sum::<u64>() as f64 / traces,
        accuracy: right.iter().sum::<u64>() as f64 / traces,
        sensitivity: mean(positive.map(recall)),
        specificity: rejecting.map(recall),
        balanced_accuracy: mean((0..truths.len()).map(recall)).unwrap_or(0.0),
        double_fault: (members > 1).then(|| wrong_pairs / pairs(members) / traces),
        entropy: entropy / traces,
        agreement_connectivity: agreement.connectivity(),
        recall: labelled
            .labels()
            .iter()
            .enumerate()
            .map(|(label, name)| (name.to_owned(), recall(label)))
            .collect(),
    })
}

/// The model's number for each of the sample's labels. One that it lacks is never predicted.
fn labels_in_model(model: &Model, sample: &Sample) -> Result<Vec<Label>> {
    let name = sample.name();
    if sample.is_empty() {
        return Err(Error::Data(format!("{name} has no labelled traces to score; use predict")));
    }
    let numbers: Vec<_> =
        sample.labels().iter().map(|label| model.labels().number(label)).collect();
    if numbers.iter().all(Option::is_none) {
        let [theirs, ours] = [sample.labels(), model.labels()]
            .map(|labels| quoted(&labels.iter().collect::<Vec<_>>().join(", ")));
        return Err(Error::Data(format!(
            "{name} has the labels {theirs} and the model {ours}; spell them alike"
        )));
    }
    Ok(numbers.into_iter().map(|number| Label(number.unwrap_or(u32::MAX))).collect())
}

fn pairs(count: usize) -> f64 {
    (count * count.saturating_sub(1) / 2) as f64
}

/// The mean, unless there are no values.
pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (count, sum) =
        values.into_iter().fold((0u32, 0.0), |(count, sum), value| (count + 1, sum + value));
    (count > 0).then(|| sum / f64::from(count))
}
