//! Fits what the copies of a trace say of its next copy.

use std::cmp::Reverse;

use libm::log;

use super::cases::{Case, Cases};
use crate::Label;
use crate::math::ln_rising;
use crate::model::classifier::repeats::{Repeats, add_copies, hash};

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
    let repeated: Vec<_> = cases.words().filter(|(_, cases)| copies(cases) > 1).collect();
    let ln_posterior = |concentration: f64| {
        let ln_word = |&(place, cases): &(usize, &[Case<'_>])| {
            let prior =
                |case: &Case<'_>| concentration * held_out[place][case.label.index()].max(1e-9);
            cases.iter().map(|case| ln_rising(prior(case), case.copies)).sum::<f64>()
                - ln_rising(concentration, copies(cases))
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
    probabilities: &[Vec<f64>],
    concentration: f64,
) -> Repeats {
    let balance = &cases.balance;
    let matters = |&(place, cases): &(usize, &[Case<'_>])| {
        let before = &probabilities[place];
        let after = with_copies(before, cases, None, concentration);
        // A single copy that agrees with the model is no reason to keep every trace of the sample.
        let moved = before.iter().zip(&after).any(|(a, b)| (a - b).abs() > LEAST_CHANGE);
        moved && copies(cases) > 1 || balance.choose(before) != balance.choose(&after)
    };
    let mut words: Vec<_> = cases.words().filter(matters).map(|(_, cases)| cases).collect();
    words.sort_by_key(|cases| Reverse(copies(cases)));
    let kept = words.into_iter().take(MOST_KEPT).flatten();
    let mut counts: Vec<_> =
        kept.map(|case| (hash(case.word), case.label.0, case.copies)).collect();
    counts.sort_unstable();
    Repeats { concentration, counts }
}

/// `probabilities` after the copies of a word, but for one with the label `left_out`.
pub(super) fn with_copies(
    probabilities: &[f64],
    cases: &[Case<'_>],
    left_out: Option<Label>,
    concentration: f64,
) -> Vec<f64> {
    let count = |case: &Case<'_>| f64::from(case.copies - u32::from(Some(case.label) == left_out));
    let mut probabilities = probabilities.to_vec();
    add_copies(
        &mut probabilities,
        cases.iter().map(|case| (case.label.index(), count(case))),
        concentration,
    );
    probabilities
}

fn copies(cases: &[Case<'_>]) -> u32 {
    cases.iter().map(|case| case.copies).sum()
}
