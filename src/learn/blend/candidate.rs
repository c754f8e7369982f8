//! What a kind of automata has learned, and how well it predicts labels that it has not seen.

use super::cases::Cases;
use super::estimate::Outcomes;
use super::stack::Stack;
use crate::Label;
use crate::learn::{Fit, Kind};
use crate::model::classifier::blend::{Expert, vote_score};

/// A kind has found something if it predicts held-out labels this many nats better than their
/// shares do, after the design effect. Chance gives that about once in fifty samples.
const SIGNIFICANT: f64 = 4.0;

/// Between two blends, each error on a held-out label counts as this many nats more. By the log
/// loss alone, one that is often in doubt would beat one that is right far more often.
const ERROR_COST: f64 = 2.0;

/// A further weighted automaton must also save this share of the loss. Its many features make the
/// model's file larger, and predictions slower.
const WORTH_ADDING: f64 = 0.01;

/// An expert, with the score of each case and label from a fit to the other folds.
pub(crate) struct Scored {
    pub(crate) expert: Expert,
    pub(crate) held_out: Vec<f64>,
}

/// The prediction for a case by members that have not seen it.
#[derive(Clone)]
pub(crate) struct HeldOut {
    /// The probability of each label, by their vote.
    pub(crate) probabilities: Vec<f64>,
    /// The label that the best member gives.
    pub(crate) representative: Label,
}

/// Tables or merged machines: members that vote.
pub(crate) struct Voters {
    pub(super) kind: Kind,
    pub(super) fit: Fit,
    /// The held-out score of the vote for each case and label.
    pub(super) scores: Vec<f64>,
    /// The results of the vote by itself.
    pub(crate) alone: Check,
    /// The held-out balanced accuracy of the representative.
    pub(super) representative: f64,
    /// Whether the members model the traces too, and so have evidence besides the labels.
    pub(crate) explains_traces: bool,
}

impl Voters {
    /// `held_out` has an entry for each case.
    pub(crate) fn new(kind: Kind, cases: &Cases<'_>, fit: Fit, held_out: &[HeldOut]) -> Self {
        let probabilities = held_out.iter().flat_map(|case| &case.probabilities);
        let scores: Vec<f64> = probabilities.map(|&probability| vote_score(probability)).collect();
        let alone = Check::new(cases, &[&scores]);
        let is_right = |place: usize| held_out[place].representative == cases.cases[place].label;
        let representative = Outcomes::of_cases(cases, is_right).balanced_accuracy();
        Self { kind, fit, scores, alone, representative, explains_traces: false }
    }

    /// Whether the representative gives every case its label.
    pub(crate) fn is_exact(&self, cases: &Cases<'_>) -> bool {
        let automaton = self.fit.model.representative();
        cases.cases.iter().all(|case| automaton.answer(case.word) == Some(case.label))
    }
}

/// Weighted automata, each of which gets a weight of its own in the blend.
pub(crate) struct Experts {
    pub(super) scored: Vec<Scored>,
    /// The results of their blend, without any vote.
    alone: Check,
}

impl Experts {
    pub(crate) fn new(cases: &Cases<'_>, scored: Vec<Scored>) -> Self {
        let scores: Vec<&[f64]> = scored.iter().map(|one| &one.held_out[..]).collect();
        Self { alone: Check::new(cases, &scores), scored }
    }

    /// Adds the `next` expert if it clearly lowers the held-out loss, and says whether it did.
    pub(crate) fn add_if_it_pays(&mut self, cases: &Cases<'_>, next: Scored) -> bool {
        let scores = Vec::from_iter(self.scored.iter().chain([&next]).map(|one| &one.held_out[..]));
        let (before, stack) = (self.alone.stack.loss, self.alone.stack.refit(cases, &scores));
        let pays = before - stack.loss > SIGNIFICANT + WORTH_ADDING * before;
        if pays {
            self.alone = Check::of(cases, &scores, stack);
            self.scored.push(next);
        }
        pays
    }
}

/// Everything that has been learned for a blend.
pub(crate) struct Candidates {
    pub(crate) voters: Vec<Voters>,
    pub(crate) experts: Option<Experts>,
}

impl Candidates {
    /// The least [`Check::unexplained`] of any kind.
    pub(crate) fn unexplained(&self) -> f64 {
        self.checks().map(|(_, check)| check.unexplained()).fold(1.0, f64::min)
    }

    /// Each kind with its held-out balanced accuracy, the best first.
    pub(super) fn ranking(&self) -> Vec<(Kind, f64)> {
        let mut ranking =
            Vec::from_iter(self.checks().map(|(kind, it)| (kind, it.balanced_accuracy)));
        ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranking
    }

    fn checks(&self) -> impl Iterator<Item = (Kind, &Check)> {
        let experts = self.experts.iter().map(|experts| (Kind::Weighted, &experts.alone));
        self.voters.iter().map(|voters| (voters.kind, &voters.alone)).chain(experts)
    }
}

/// A blend of some experts, with its results on the held-out cases.
pub(crate) struct Check {
    pub(super) stack: Stack,
    /// For each case, the probability of each label.
    pub(super) probabilities: Vec<Vec<f64>>,
    pub(super) balanced_accuracy: f64,
    /// The balanced accuracy of a guess.
    chance: f64,
    pub(super) significant: bool,
}

impl Check {
    /// The held-out error as a share of the error of guessing: 0 is perfect, and 1 is chance.
    pub(crate) fn unexplained(&self) -> f64 {
        if self.significant { (1.0 - self.balanced_accuracy) / (1.0 - self.chance) } else { 1.0 }
    }

    /// What two blends are compared by, in nats.
    pub(super) fn cost(&self) -> f64 {
        self.stack.loss + ERROR_COST * (1.0 - self.balanced_accuracy) * self.stack.cases
    }

    pub(super) fn new(cases: &Cases<'_>, experts: &[&[f64]]) -> Self {
        Self::of(cases, experts, Stack::fit(cases, experts))
    }

    /// `stack` was fitted to `experts`.
    pub(super) fn of(cases: &Cases<'_>, experts: &[&[f64]], stack: Stack) -> Self {
        let null = Stack::null(cases);
        let probabilities: Vec<_> =
            (0..cases.cases.len()).map(|place| stack.probabilities(experts, place)).collect();
        // Reweighting for a very rare label can hide what is found about the common ones.
        let plain_gains = cases.cases.iter().zip(&probabilities).map(|(case, probabilities)| {
            let label = case.label.index();
            case.weight * libm::log(probabilities[label] / cases.shares[label])
        });
        let gain = (null.loss - stack.loss).max(plain_gains.sum());
        let is_right =
            |place: usize| cases.balance.choose(&probabilities[place]) == cases.cases[place].label;
        let outcomes = Outcomes::of_cases(cases, is_right);
        Self {
            balanced_accuracy: outcomes.balanced_accuracy(),
            chance: cases.chance(),
            significant: gain / outcomes.design_effect() > SIGNIFICANT,
            stack,
            probabilities,
        }
    }
}
