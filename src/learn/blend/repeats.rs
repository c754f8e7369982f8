//! Fits what the copies of a trace say of its next copy.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use libm::log;

use super::cases::{Case, Cases};
use crate::math::{hash_word, ln_rising};
use crate::model::balance::Balance;
use crate::model::classifier::repeats::{Repeats, add_copies};

/// The concentration where no trace is repeated. One copy then decides a trace that the blend has
/// no view on, and does not overrule a blend that is sure.
const USUAL_CONCENTRATION: f64 = 2.0;

/// The standard deviation of its logarithm under the prior.
const SPREAD: f64 = 2.0;

/// A trace is kept only if its copies change the predicted label, or a probability by this much.
const LEAST_CHANGE: f64 = 0.02;

/// The most traces that are kept, the commonest first, so that a model does not grow with its data.
const MOST_KEPT: usize = 10_000;

/// The likeliest concentration, given the `held_out` probabilities of each case.
pub(super) fn concentration(cases: &Cases<'_>, held_out: &[Vec<f64>]) -> f64 {
    let draws = |(place, cases)| (place, by_label(cases, |case| case.draws));
    let total = |draws: &[(usize, u32)]| draws.iter().map(|entry| entry.1).sum::<u32>();
    let repeated: Vec<_> = cases.words().map(draws).filter(|(_, draws)| total(draws) > 1).collect();
    let ln_posterior = |concentration: f64| {
        let ln_word = |(place, draws): &(usize, Vec<(usize, u32)>)| {
            let prior = |label: usize| concentration * held_out[*place][label].max(1e-9);
            draws.iter().map(|&(label, draws)| ln_rising(prior(label), draws)).sum::<f64>()
                - ln_rising(concentration, total(draws))
        };
        let distance = log(concentration / USUAL_CONCENTRATION) / SPREAD;
        repeated.iter().map(ln_word).sum::<f64>() - distance * distance / 2.0
    };
    let grid =
        (-10..=16).map(|power| libm::exp2(power.into())).map(|value| (ln_posterior(value), value));
    grid.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(USUAL_CONCENTRATION, |best| best.1)
}

/// The traces whose copies add something to the `probabilities` that the model gives each case.
pub(super) fn worth_keeping(
    cases: &Cases<'_>,
    balance: &Balance,
    probabilities: &[Vec<f64>],
    concentration: f64,
) -> Repeats {
    let matters = |&(place, cases): &(usize, &[Case<'_>])| {
        let before = &probabilities[place];
        let after = with_copies(before, cases, None, concentration);
        // A single copy that agrees with the model is no reason to keep every trace of the sample.
        let moved = before.iter().zip(&after).any(|(a, b)| (a - b).abs() > LEAST_CHANGE);
        moved && copies(cases) > 1 || balance.choose(before) != balance.choose(&after)
    };
    let mut words: Vec<_> = cases.words().filter(matters).map(|(_, cases)| cases).collect();
    words.sort_by_key(|cases| Reverse(copies(cases)));
    let entries = |cases: &[Case<'_>]| {
        let hash = hash_word(cases[0].word);
        by_label(cases, |case| case.copies)
            .into_iter()
            .map(move |(label, copies)| (hash, label as u32, copies))
    };
    let mut counts: Vec<_> = words.into_iter().take(MOST_KEPT).flat_map(entries).collect();
    counts.sort_unstable();
    Repeats { concentration, counts }
}

/// `probabilities` after the copies of a word, but for those of one draw of the case `left_out`.
pub(super) fn with_copies(
    probabilities: &[f64],
    cases: &[Case<'_>],
    left_out: Option<&Case<'_>>,
    concentration: f64,
) -> Vec<f64> {
    let count = |case: &Case<'_>| {
        let is_left_out =
            left_out.is_some_and(|own| (own.label, own.fold) == (case.label, case.fold));
        f64::from(case.copies) * (1.0 - f64::from(u8::from(is_left_out)) / f64::from(case.draws))
    };
    let mut probabilities = probabilities.to_vec();
    add_copies(
        &mut probabilities,
        cases.iter().map(|case| (case.label.index(), count(case))),
        concentration,
    );
    probabilities
}

/// Each label of the `cases` of a word, with the sum of their `count`.
fn by_label(cases: &[Case<'_>], count: fn(&Case<'_>) -> u32) -> Vec<(usize, u32)> {
    let mut sums = BTreeMap::new();
    cases.iter().for_each(|case| *sums.entry(case.label.index()).or_default() += count(case));
    sums.into_iter().collect()
}

fn copies(cases: &[Case<'_>]) -> u32 {
    cases.iter().map(|case| case.copies).sum()
}
