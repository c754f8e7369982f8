//! What a kind of automata has learned, and how well it predicts labels that it has not seen.

use super::cases::Cases;
use super::stack::Stack;
use crate::Label;
use crate::learn::{Fit, Kind};
use crate::metrics::Tally;
use crate::model::classifier::blend::{Expert, vote_score};

/// A kind has found something if it predicts held-out labels this many nats better than their
/// shares do. Chance gives that about once in fifty samples.
const SIGNIFICANT: f64 = 4.0;

/// Between two blends, each error on a held-out label counts as this many nats more. By the log loss
/// alone, one that is often in doubt would beat one that is right far more often.
const ERROR_COST: f64 = 2.0;

/// An expert, with the score of each case and label under its like from the other folds.
pub(crate) struct Scored {
    pub(crate) expert: Expert,
    pub(crate) held_out: Vec<f64>,
}

/// What members that have not seen a case make of it.
#[derive(Clone)]
pub(crate) struct HeldOut {
    /// Of each label, by their vote.
    pub(crate) probabilities: Vec<f64>,
    /// The answer of the best one.
    pub(crate) representative: Label,
}

pub(crate) struct Candidate {
    pub(super) kind: Kind,
    /// The members with their vote, unless the kind has experts instead.
    pub(super) voters: Option<Fit>,
    pub(super) experts: Vec<Expert>,
    /// The held-out scores of the vote, or of each expert.
    pub(super) scores: Vec<Vec<f64>>,
    /// How it does by itself.
    pub(super) alone: Check,
    /// The balanced accuracy of its representative.
    pub(super) representative: f64,
    /// Whether its members are models of the traces too, and so have evidence besides the labels.
    pub(crate) explains_traces: bool,
}

impl Candidate {
    /// `held_out` has an entry for each case.
    pub(crate) fn of_members(
        kind: Kind,
        cases: &Cases<'_>,
        fit: Fit,
        held_out: &[HeldOut],
    ) -> Self {
        let probabilities = held_out.iter().flat_map(|case| &case.probabilities);
        let scores: Vec<f64> = probabilities.map(|&probability| vote_score(probability)).collect();
        Self {
            kind,
            voters: Some(fit),
            experts: Vec::new(),
            alone: Check::new(cases, &[&scores]),
            scores: vec![scores],
            representative: balanced_accuracy(cases, |place| held_out[place].representative),
            explains_traces: false,
        }
    }

    pub(crate) fn of_experts(cases: &Cases<'_>, experts: Vec<Scored>) -> Self {
        let (experts, scores): (_, Vec<_>) =
            experts.into_iter().map(|one| (one.expert, one.held_out)).unzip();
        let alone = Check::new(cases, &scores.iter().map(Vec::as_slice).collect::<Vec<_>>());
        let representative = 1.0 / cases.labels() as f64;
        Self {
            kind: Kind::Weighted,
            voters: None,
            experts,
            scores,
            alone,
            representative,
            explains_traces: false,
        }
    }

    /// Whether its representative gives every case its label.
    pub(crate) fn is_exact(&self, cases: &Cases<'_>) -> bool {
        self.voters.as_ref().map(|fit| fit.model.representative()).is_some_and(|automaton| {
            cases.cases.iter().all(|case| automaton.answer(case.word) == Some(case.label))
        })
    }

    /// Its errors on held-out labels, as a share of those of a guess.
    pub(crate) fn unexplained(&self) -> f64 {
        let guess = 1.0 / self.alone.stack.biases.len() as f64;
        match self.alone.significant {
            true => (1.0 - self.alone.balanced_accuracy) / (1.0 - guess),
            false => 1.0,
        }
    }
}

/// A blend of some experts, with its results on the held-out cases.
pub(super) struct Check {
    pub(super) stack: Stack,
    /// For each case, the probability of each label.
    pub(super) probabilities: Vec<Vec<f64>>,
    pub(super) balanced_accuracy: f64,
    pub(super) significant: bool,
}

impl Check {
    /// What two blends are compared by, in nats.
    pub(super) fn cost(&self) -> f64 {
        self.stack.loss + ERROR_COST * (1.0 - self.balanced_accuracy) * self.stack.cases
    }

    pub(super) fn new(cases: &Cases<'_>, experts: &[&[f64]]) -> Self {
        let (stack, null) = (Stack::fit(cases, experts), Stack::null(cases));
        let probabilities: Vec<_> =
            (0..cases.cases.len()).map(|place| stack.probabilities(experts, place)).collect();
        // Reweighting for a very rare label can hide what is found about the common ones.
        let plain_gains = cases.cases.iter().zip(&probabilities).map(|(case, probabilities)| {
            let label = case.label.index();
            case.weight * libm::log(probabilities[label] / cases.shares[label])
        });
        let gain = (null.loss - stack.loss).max(plain_gains.sum());
        let balance = &cases.balance;
        Self {
            balanced_accuracy: balanced_accuracy(cases, |place| {
                balance.choose(&probabilities[place])
            }),
            significant: gain > SIGNIFICANT,
            stack,
            probabilities,
        }
    }
}

/// That of the label which `answer` gives the case at each position.
fn balanced_accuracy(cases: &Cases<'_>, answer: impl Fn(usize) -> Label) -> f64 {
    let results = cases
        .cases
        .iter()
        .enumerate()
        .map(|(place, case)| (case.label, answer(place) == case.label));
    results.collect::<Tally<_>>().balanced_accuracy().unwrap_or(0.0)
}
