//! Chooses and blends kinds of automata by how well they predict labels that they have not seen.
//!
//! [`cases`] deals the distinct traces into folds. Each kind makes a [`Candidate`]: what it learned
//! from all traces, and its scores for each fold from the other folds. [`stack`] fits weights to
//! those scores, [`repeats`] adds what copies of a trace say, and [`account`] tells the user.

mod account;
mod candidate;
mod cases;
mod repeats;
mod stack;

use std::sync::Arc;

use self::candidate::Check;
pub(super) use self::candidate::{Candidate, HeldOut, Scored};
pub(super) use self::cases::Cases;
use self::stack::Stack;
use super::{Finding, Fit, Kind};
use crate::automaton::Builder;
use crate::model::Members;
use crate::model::classifier::blend::Blend;
use crate::model::classifier::repeats::Repeats;
use crate::{Error, Label, Model, Result, Sample, Symbol, parallel};

/// The most labels of a blend, whose work for each trace grows with their square.
pub(super) const MOST_LABELS: usize = 200;

/// An expert stays only if it gains this many nats on the held-out labels. One that does not is
/// likely to be noise, and costs time and space.
const WORTH_KEEPING: f64 = 2.0;

/// The weight of a vote that the labels do not bear out, but the traces do. It decides between labels
/// that are about equally common, and moves a probability by 0.05 at most.
const GUESS_WEIGHT: f64 = 0.028;

/// Refuses a sample on which `kind` cannot be checked.
pub(super) fn check_suits(sample: &Sample, kind: Kind) -> Result<()> {
    match sample.labels().len() {
        2..=MOST_LABELS => Ok(()),
        labels => Err(Error::Data(format!(
            "{kind} need from 2 to {MOST_LABELS} labels, and {} has {labels}; use heuristic-name=forest",
            sample.name()
        ))),
    }
}

/// The model of the best blend of `candidates`, with its findings. It has the members of one kind.
pub(super) fn fit(
    cases: &Cases<'_>,
    candidates: Vec<Candidate>,
    rejecting: Option<&str>,
) -> Result<Fit> {
    let mut ranking: Vec<_> =
        candidates.iter().map(|one| (one.kind, one.alone.balanced_accuracy)).collect();
    ranking.sort_by(|a, b| b.1.total_cmp(&a.1));
    let (voting, weighted): (Vec<_>, Vec<_>) =
        candidates.into_iter().partition(|one| one.voters.is_some());
    let (experts, scores) =
        weighted.into_iter().next().map_or_else(Default::default, |one| (one.experts, one.scores));
    let scores: Vec<&[f64]> = scores.iter().map(Vec::as_slice).collect();

    let nothing_found = !voting.iter().any(|one| one.alone.significant);
    let guess = voting.iter().position(|one| nothing_found && one.explains_traces);
    let chosen = match guess {
        Some(place) => voting.into_iter().nth(place),
        None => best_voters(cases, voting, &scores),
    };
    let (voters, vote_scores, kind, representative) = match chosen {
        Some(Candidate { voters: Some(voters), scores, kind, representative, .. }) => {
            (voters, scores, kind, representative)
        }
        _ => (
            one_state(cases.sample, rejecting)?,
            Vec::new(),
            Kind::Weighted,
            1.0 / cases.labels() as f64,
        ),
    };
    let all: Vec<&[f64]> = vote_scores.iter().map(Vec::as_slice).chain(scores).collect();
    let (mut weights, check) = select(cases, &all);
    let least = if guess.is_some() { GUESS_WEIGHT } else { 0.0 };
    let vote_weight = weights.drain(..vote_scores.len()).sum::<f64>().max(least);
    let experts: Vec<_> =
        weights.into_iter().zip(experts).filter(|(weight, _)| *weight > 0.0).collect();
    let blended = [(kind, vote_weight > 0.0), (Kind::Weighted, !experts.is_empty())];
    let blended = blended.into_iter().filter_map(|(kind, used)| used.then_some(kind)).collect();

    let concentration = repeats::concentration(cases, &check.probabilities);
    let counts = cases.sample.label_counts();
    let mut fit = voters;
    // Where nothing is found, the costs differ only by chance, and a guess is the best there is.
    let cost = check.cost() - if guess.is_some() { WORTH_KEEPING } else { 0.0 };
    fit.standing.iter_mut().for_each(|standing| standing.cost = cost);
    let blend = Blend {
        vote_weight,
        experts,
        biases: check.stack.biases.clone(),
        balance: cases.balance.clone(),
        shares: counts.iter().map(|&count| count as f64 / cases.sample.len() as f64).collect(),
        repeats: Repeats { concentration, counts: Vec::new() },
    };
    fit.model.voters.blend = Some(blend.into());
    let of_case = |place: usize| probabilities(&fit.model, cases.cases[place].word);
    let fitted = parallel::map_range(cases.cases.len(), of_case);
    if let Some(blend) = &mut fit.model.voters.blend {
        Arc::make_mut(blend).repeats = repeats::worth_keeping(cases, &fitted, concentration);
    }

    let (held_out, accuracy) = (&check.probabilities[..], check.balanced_accuracy);
    let winner = ranking.first().map_or(kind, |best| best.0);
    let verdict =
        if check.significant { Finding::Kinds { ranking, blended } } else { Finding::NothingFound };
    let account = [
        verdict,
        account::expected(cases, held_out, concentration, accuracy),
        Finding::Representative { kind, balanced_accuracy: representative },
    ];
    fit.findings.splice(0..0, account);
    fit.findings.extend(account::wrong_labels(
        cases,
        [held_out, &fitted],
        concentration,
        (winner, accuracy),
    ));
    Ok(fit)
}

/// The probability that `model` gives each label for `word`.
pub(super) fn probabilities(model: &Model, word: &[Symbol]) -> Vec<f64> {
    let probabilities = model.voters.probabilities_of(word);
    (0..model.labels().len()).map(|label| probabilities.of(Label::new(label))).collect()
}

/// The kind whose vote adds most to the weighted `experts`, or else does best by itself. A later
/// kind has larger automata, and so has to be clearly better.
fn best_voters(
    cases: &Cases<'_>,
    candidates: Vec<Candidate>,
    experts: &[&[f64]],
) -> Option<Candidate> {
    if candidates.len() < 2 {
        return candidates.into_iter().next();
    }
    let scored = parallel::map(candidates, |one| {
        let blended = Check::new(cases, &[&[&one.scores[0][..]], experts].concat());
        ([&blended, &one.alone].map(Check::cost), one)
    });
    let best = scored.into_iter().reduce(|best, next| {
        let mut gains = best.0.iter().zip(next.0).map(|(best, next)| best - next);
        let clear = gains.find(|gain| gain.abs() > WORTH_KEEPING);
        if clear > Some(0.0) { next } else { best }
    });
    best.map(|(_, candidate)| candidate)
}

/// The weight of each of `experts`, after those that do not pay have gone, the last first.
fn select(cases: &Cases<'_>, experts: &[&[f64]]) -> (Vec<f64>, Check) {
    let scores = |kept: &[usize]| kept.iter().map(|&expert| experts[expert]).collect::<Vec<_>>();
    let all = Stack::fit(cases, experts);
    let mut kept: Vec<usize> =
        (0..experts.len()).filter(|&expert| all.weights[expert] > 0.0).collect();
    let mut loss = all.loss;
    for expert in kept.clone().into_iter().rev() {
        let others: Vec<usize> = kept.iter().copied().filter(|&other| other != expert).collect();
        let without = Stack::fit(cases, &scores(&others)).loss;
        if without < loss + WORTH_KEEPING {
            (kept, loss) = (others, without);
        }
    }
    let (check, mut weights) = (Check::new(cases, &scores(&kept)), vec![0.0; experts.len()]);
    if !check.significant {
        return (weights, Check::new(cases, &[]));
    }
    kept.iter().zip(&check.stack.weights).for_each(|(&expert, &weight)| weights[expert] = weight);
    (weights, check)
}

/// A model always has a member. This one says nothing but the commonest label.
fn one_state(sample: &Sample, rejecting: Option<&str>) -> Result<Fit> {
    let mut builder = Builder::default();
    builder.state(0);
    for symbol in (0..sample.alphabet().len()).map(Symbol::new) {
        builder.edge(symbol, 0, 0);
    }
    Ok(Fit::new(Model::over(sample, Members::equal(vec![builder.count(sample)?]), rejecting)?))
}
