//! Chooses and blends kinds of automata by how well they predict labels that they have not seen.
//!
//! [`cases`] deals the distinct traces into folds. Each kind learns from all traces, and also
//! scores each fold after learning from the others: see [`Candidates`]. [`stack`] fits weights to
//! those scores, [`repeats`] adds what copies of a trace say, and [`account`] makes the findings,
//! with the range that [`estimate`] gives.

mod account;
mod candidate;
mod cases;
mod estimate;
mod repeats;
mod stack;

use std::sync::Arc;

use self::account::Account;
use self::candidate::Check;
pub(super) use self::candidate::{Candidates, Experts, HeldOut, Scored, Voters};
pub(super) use self::cases::{Cases, FOLDS};
pub(super) use self::estimate::expected;
use self::stack::Stack;
use super::{Finding, Fit, Kind};
use crate::automaton::Builder;
use crate::math::hash_word;
use crate::model::Members;
use crate::model::balance::Balance;
use crate::model::classifier::blend::Blend;
use crate::model::classifier::repeats::Repeats;
use crate::settings::ClassWeight;
use crate::{Error, Label, Model, Result, Sample, Symbol, parallel};

/// The most labels of a blend, whose memory grows with their square.
pub(super) const MOST_LABELS: usize = 1000;

/// An expert stays only if it gains this many nats on the held-out labels. One that does not is
/// likely to be noise, and costs time and space.
const WORTH_KEEPING: f64 = 2.0;

/// The weight of a vote that the labels do not bear out, but the traces do. It decides between
/// labels that are about equally common, and moves a probability by 0.05 at most.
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
    candidates: Candidates,
    class_weight: ClassWeight,
    rejecting: Option<&str>,
) -> Result<Fit> {
    let ranking = candidates.ranking();
    let experts = candidates.experts.map_or_else(Vec::new, |experts| experts.scored);
    let scores: Vec<&[f64]> = experts.iter().map(|one| &one.held_out[..]).collect();
    let (voters, is_guess) = choose_voters(cases, candidates.voters, &scores);
    let vote_scores = voters.iter().map(|voters| &voters.scores[..]);
    let (mut weights, check) = select(cases, &Vec::from_iter(vote_scores.chain(scores)));

    let least = if is_guess { GUESS_WEIGHT } else { 0.0 };
    let vote_weight = weights.drain(..voters.iter().len()).sum::<f64>().max(least);
    let experts = weights.into_iter().zip(experts.into_iter().map(|one| one.expert));
    let experts: Vec<_> = experts.filter(|(weight, _)| *weight > 0.0).collect();
    let (mut fit, kind, representative) = match voters {
        Some(Voters { fit, kind, representative, .. }) => (fit, kind, representative),
        None => (one_state(cases.sample, rejecting)?, Kind::Weighted, cases.chance()),
    };
    // Among shards that found nothing, the costs differ only by chance, and a guess should win.
    let cost = check.cost() - if is_guess { WORTH_KEEPING } else { 0.0 };
    fit.standing.iter_mut().for_each(|standing| standing.cost = cost);

    let blended = [(kind, vote_weight > 0.0), (Kind::Weighted, !experts.is_empty())];
    let blended = blended.into_iter().filter_map(|(kind, used)| used.then_some(kind)).collect();
    let concentration = repeats::concentration(cases, &check.probabilities);
    let balance = match class_weight {
        ClassWeight::Balanced => cases.balance.clone(),
        ClassWeight::None => Balance::even(cases.labels()),
    };
    let Account { expected, beats_chance, figures } =
        Account::new(cases, &check, &balance, concentration);
    let counts = cases.sample.label_counts();
    let blend = Blend {
        vote_weight,
        experts,
        biases: check.stack.biases.clone(),
        balance,
        shares: counts.iter().map(|&count| count as f64 / cases.sample.len() as f64).collect(),
        repeats: Repeats { concentration, counts: Vec::new() },
        signs: Vec::new(),
        held_out: Some(figures),
    };
    let fitted = add_blend(&mut fit.model, cases, blend);

    let winner = ranking.first().map_or(kind, |best| best.0);
    let verdict = match (check.significant, beats_chance) {
        (true, _) => Finding::Kinds { ranking, blended },
        (false, true) => Finding::OnlyRepeats,
        (false, false) => Finding::NothingFound,
    };
    let representative = Finding::Representative { kind, balanced_accuracy: representative };
    let representative = (check.significant && expected.is_some()).then_some(representative);
    let signs =
        Some(fit.model.voters.strongest_signs()).filter(|it| !it.is_empty()).map(Finding::Signs);
    let account = [Some(verdict), expected, representative, signs, account::unchecked(cases)];
    fit.findings.splice(0..0, account.into_iter().flatten());
    fit.findings.extend(account::wrong_labels(cases, &check, &fitted, concentration, winner));
    fit.held_out =
        cases.cases.iter().map(|case| hash_word(case.word)).zip(check.probabilities).collect();
    Ok(fit)
}

/// Gives `model` its `blend`, with the repeats and the signs that belong to it. Returns the
/// probabilities of each case before its repeats are counted.
fn add_blend(model: &mut Model, cases: &Cases<'_>, blend: Blend) -> Vec<Vec<f64>> {
    model.voters.blend = Some(blend.into());
    let of_case = |place: usize| probabilities(model, cases.cases[place].word);
    let fitted = parallel::map_range(cases.cases.len(), of_case);
    if let Some(blend) = model.voters.blend.as_mut().map(Arc::make_mut) {
        blend.repeats =
            repeats::worth_keeping(cases, &blend.balance, &fitted, blend.repeats.concentration);
        blend.signs = account::signs(cases, blend, &fitted);
    }
    fitted
}

/// The probability that `model` gives each label for `word`.
pub(super) fn probabilities(model: &Model, word: &[Symbol]) -> Vec<f64> {
    let probabilities = model.voters.probabilities_of(word);
    (0..model.labels().len()).map(|label| probabilities.of(Label::new(label))).collect()
}

/// The voters that add most to the weighted `experts`, or else do best by themselves. A later kind
/// has larger automata, and so has to be clearly better.
///
/// If no vote is significant, voters that explain the traces are chosen as a *guess*. The second
/// result says whether that happened.
fn choose_voters(
    cases: &Cases<'_>,
    mut candidates: Vec<Voters>,
    experts: &[&[f64]],
) -> (Option<Voters>, bool) {
    if !candidates.iter().any(|one| one.alone.significant)
        && let Some(guess) = candidates.iter().position(|one| one.explains_traces)
    {
        return (Some(candidates.swap_remove(guess)), true);
    } else if candidates.len() < 2 {
        return (candidates.pop(), false);
    }
    let scored = parallel::map(candidates, |one| {
        let blended = Check::new(cases, &[&[&one.scores[..]], experts].concat());
        ([&blended, &one.alone].map(Check::cost), one)
    });
    let best = scored.into_iter().reduce(|best, next| {
        let mut gains = best.0.iter().zip(next.0).map(|(best, next)| best - next);
        let clear = gains.find(|gain| gain.abs() > WORTH_KEEPING);
        if clear > Some(0.0) { next } else { best }
    });
    (best.map(|(_, voters)| voters), false)
}

/// The weight of each of `experts`, by backward elimination: from the last to the first, an expert
/// is dropped unless it gains [`WORTH_KEEPING`].
fn select(cases: &Cases<'_>, experts: &[&[f64]]) -> (Vec<f64>, Check) {
    let scores = |kept: &[usize]| kept.iter().map(|&expert| experts[expert]).collect::<Vec<_>>();
    let (mut stack, mut kept) = (Stack::fit(cases, experts), Vec::from_iter(0..experts.len()));
    for expert in (0..experts.len()).rev() {
        let (mut without, mut others) = (stack.clone(), kept.clone());
        others.remove(expert);
        if without.weights.remove(expert) > 0.0 {
            without = without.refit(cases, &scores(&others));
        }
        if without.loss < stack.loss + WORTH_KEEPING {
            (stack, kept) = (without, others);
        }
    }
    let (check, mut weights) = (Check::of(cases, &scores(&kept), stack), vec![0.0; experts.len()]);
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
