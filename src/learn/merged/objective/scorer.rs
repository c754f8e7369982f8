//! The whole term of a state: what it emits, its label, and the labels that it contradicts.

use std::hint::select_unpredictable;

use super::emission::{EmissionPrior, Emissions};
use crate::learn::merged::examples::Hypothesis;
use crate::learn::merged::machine::{Machine, Status, Visits};
use crate::learn::merged::tuning;

/// Turns the counts of a state into its log likelihood.
#[derive(Clone)]
pub(crate) struct Scorer {
    /// Absent if the words are not walks.
    pub(crate) emissions: Option<Emissions>,
    /// The log probability of a state's label, and that of one wrong label among all.
    ln_label: f64,
    ln_dissent: f64,
    /// What a rejected trace gains by ending in a rejecting state.
    ln_rejection_bonus: f64,
    /// The log odds of a wrong label.
    pub(crate) ln_mistake: f64,
}

impl Scorer {
    /// `votes` has those of each label.
    pub(crate) fn new(
        hypothesis: Hypothesis,
        votes: &[u32],
        symbols: usize,
        prior: EmissionPrior,
        cache: usize,
    ) -> Self {
        let total = f64::from(votes.iter().sum::<u32>());
        let rejected = hypothesis.rejected().map_or(total, |label| votes[label.index()].into());
        let labels = votes.len() as f64 - f64::from(u8::from(hypothesis.rejected().is_some()));
        Self {
            emissions: (hypothesis != Hypothesis::LabelsOnly)
                .then(|| Emissions::new(prior, symbols, cache)),
            ln_label: -libm::log(labels.max(1.0)),
            ln_dissent: -libm::log((labels - 1.0).max(1.0)),
            // It cannot gain more than its label has cost, which is little if most are rejected.
            ln_rejection_bonus: libm::log(total / rejected).min(tuning::LN_REJECTION_BONUS),
            ln_mistake: tuning::LN_VETO,
        }
    }

    /// Whether it was made with `prior`.
    pub(crate) fn has(&self, prior: &EmissionPrior) -> bool {
        self.emissions.as_ref().is_none_or(|emissions| emissions.prior == *prior)
    }

    /// The log likelihood of the walks through `machine`, and the labels that it takes to be wrong.
    pub(crate) fn ln_likelihood(&mut self, machine: &Machine) -> (f64, u32) {
        let uses: f64 = machine.transitions.iter().map(|step| self.ln_uses(step.uses)).sum();
        let states: f64 = machine.states.iter().map(|&visits| self.ln_state(visits)).sum();
        (uses + states, machine.states.iter().map(|state| state.mistakes()).sum())
    }

    /// The terms of a state other than those of its symbols' counts and of its mistakes.
    #[inline(always)]
    pub(crate) fn ln_state(&mut self, visits: Visits) -> f64 {
        let Visits { ends, votes, support, rejected, .. } = visits;
        let bonus = f64::from(rejected) * self.ln_rejection_bonus;
        if visits.total == 0 {
            0.0
        } else if (ends == 0) | (rejected <= votes) {
            let label = self.ln_label + f64::from(votes - support) * self.ln_dissent;
            select_unpredictable(ends == 0, bonus, label) + self.ln_totals(visits)
        } else {
            // The walks that end here are the mistakes, and no longer explain their own ends.
            let passing = Visits { total: visits.total - ends, ends: 0, ..visits };
            self.ln_totals(passing) + f64::from(ends) * tuning::LN_UNEXPLAINED_END + bonus
        }
    }

    /// The terms of a state's totals and ends.
    #[inline(always)]
    pub(crate) fn ln_totals(&mut self, visits: Visits) -> f64 {
        let Some(emissions) = self.emissions.as_mut().filter(|_| visits.total > 0) else {
            return 0.0;
        };
        let (Visits { total, distinct, ends, censored, .. }, status) = (visits, visits.status());
        if (censored == 0) | (status == Status::Rejecting) {
            return emissions.ln_ends(ends) + emissions.ln_totals(total, distinct, status);
        }
        // The symbols of all visits, and then the ends of those that are not censored.
        emissions.ln_totals(total - ends, distinct, Status::Rejecting)
            + emissions.ln_ends(ends)
            + emissions.ln_totals(total - censored, distinct, status)
            - emissions.ln_totals(total - censored - ends, distinct, Status::Rejecting)
    }

    /// See [`Emissions::ln_steps`].
    pub(crate) fn ln_steps(&mut self, visits: Visits) -> [f32; 2] {
        let (Visits { total, distinct, .. }, status) = (visits, visits.status());
        self.emissions.as_mut().map_or([0.0; 2], |all| all.ln_steps(total, distinct, status))
    }

    /// See [`Emissions::ln_repeat`].
    #[inline(always)]
    pub(crate) fn ln_repeat(&self, count: u32) -> f32 {
        self.emissions.as_ref().map_or(0.0, |emissions| emissions.ln_repeat(count))
    }

    /// What the term of a symbol gains if two states with these counts of it are one.
    #[inline(always)]
    pub(crate) fn ln_joined_uses(&self, left: u32, right: u32) -> f64 {
        self.ln_uses(left + right) - self.ln_uses(left) - self.ln_uses(right)
    }

    /// The term of a symbol that a state emitted `count` times.
    #[inline(always)]
    pub(crate) fn ln_uses(&self, count: u32) -> f64 {
        self.emissions.as_ref().map_or(0.0, |emissions| emissions.ln_uses(count))
    }
}
