//! The evidence of a machine on a set of traces: the sum of all terms.

use std::sync::OnceLock;

use libm::{exp, log, log1p};

use super::counts::Counts;
use super::emission::{Constraints, EmissionPrior};
use super::scorer::Scorer;
use super::targets::TargetPrior;
use crate::learn::merged::examples::{Example, Hypothesis, votes_by_label};
use crate::learn::merged::machine::{Machine, Visits};
use crate::learn::merged::tuning;
use crate::math::ln_rising;
use crate::merge::tree::PrefixTree;
use crate::{Sample, StateId};

/// Traces that are labelled as walks, but are left out as rejected traces with a wrong label.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct SetAside {
    /// Their positions among the examples, rising.
    pub(crate) places: Vec<usize>,
    /// Their log probability as rejected traces.
    pub(crate) ln_words: f64,
}

/// Some examples under one hypothesis.
pub(crate) struct Problem {
    pub(crate) hypothesis: Hypothesis,
    pub(crate) tree: PrefixTree,
    pub(crate) counts: Counts,
    pub(crate) set_aside: SetAside,
    /// The votes of each label and of all, those set aside included.
    label_votes: Vec<u32>,
    total_votes: u32,
    pub(crate) constraints: Constraints,
    first_prior: OnceLock<EmissionPrior>,
}

impl Problem {
    pub(crate) fn new(
        sample: &Sample,
        examples: &[Example<'_>],
        hypothesis: Hypothesis,
        set_aside: SetAside,
    ) -> Self {
        let kept = examples
            .iter()
            .enumerate()
            .filter(|(place, _)| set_aside.places.binary_search(place).is_err());
        let kept = kept.map(|(_, example)| example);
        let tree =
            PrefixTree::of(sample, kept.clone().map(|example| (example.word, example.label)));
        let counts = Counts::new(&tree, kept.map(|example| example.votes), hypothesis);
        Self {
            hypothesis,
            label_votes: votes_by_label(sample, examples),
            total_votes: examples.iter().map(|example| example.votes).sum(),
            set_aside,
            constraints: Constraints { symbols: tree.symbols, hazard: counts.hazard() },
            first_prior: OnceLock::new(),
            tree,
            counts,
        }
    }

    /// The log probability of `machine` and the traces, and the votes that it takes to be wrong.
    /// The terms that are the same for all machines are left out.
    pub(crate) fn evidence(
        &self,
        machine: &Machine,
        scorer: &mut Scorer,
        targets: TargetPrior,
    ) -> (f64, u32) {
        let (ln_likelihood, mistakes) = scorer.ln_likelihood(machine);
        let ln_labels = self.ln_mistakes(mistakes) + self.ln_written_off(machine, mistakes);
        (ln_likelihood + targets.ln_machine(machine) + ln_labels, mistakes)
    }

    pub(crate) fn scorer(&self, prior: EmissionPrior, cache: usize) -> Scorer {
        Scorer::new(self.hypothesis, &self.label_votes, self.tree.symbols, prior, cache)
    }

    /// The prior to begin with, before there is a machine to fit one to.
    pub(crate) fn first_prior(&self) -> &EmissionPrior {
        self.first_prior.get_or_init(|| match self.hypothesis {
            Hypothesis::LabelsOnly => EmissionPrior::initial(),
            Hypothesis::Walks(_) => self.prior_of_tree(),
        })
    }

    fn prior_of_tree(&self) -> EmissionPrior {
        let counts = &self.counts;
        let nodes = (0..).map(StateId).zip(&counts.visits);
        let busy = nodes.filter(|(_, visits)| visits.total > 1).take(tuning::FITTED_NODES);
        // Rejected traces end only where walks do not, so they would make such nodes seem common.
        let nodes: Vec<_> =
            busy.clone().map(|(_, &visits)| Visits { rejected: 0, ..visits }).collect();
        let fit = |concentration| {
            let prior = EmissionPrior::of_nodes(&nodes, concentration, self.constraints);
            let mut scorer = self.scorer(prior.clone(), tuning::SMALL_CACHE);
            let symbols = busy.clone().flat_map(|(node, _)| counts.uses.row(node));
            let ln_uses: f64 = symbols.map(|(_, count)| scorer.ln_uses(count)).sum();
            (ln_uses + nodes.iter().map(|&node| scorer.ln_totals(node)).sum::<f64>(), prior)
        };
        let best = tuning::CONCENTRATIONS.into_iter().map(fit).max_by(|a, b| a.0.total_cmp(&b.0));
        best.map_or(EmissionPrior::initial(), |(_, prior)| prior)
    }

    /// The log probability of the traces set aside and of `mistakes` further wrong labels. Most
    /// samples have none; the others have a rate of a few in a hundred, which is integrated out.
    fn ln_mistakes(&self, mistakes: u32) -> f64 {
        let wrong = mistakes + self.set_aside.places.len() as u32;
        let likely =
            wrong.min((tuning::MAX_ERROR_RATE * f64::from(self.total_votes)).ceil() as u32);
        let noisy = tuning::LN_NOISY_ODDS
            + ln_rising(1.0, likely)
            + ln_rising(tuning::NOISE_PRIOR_RIGHT, self.total_votes - likely)
            - ln_rising(1.0 + tuning::NOISE_PRIOR_RIGHT, self.total_votes)
            + f64::from(wrong - likely) * log(tuning::MAX_ERROR_RATE);
        self.set_aside.ln_words + if wrong == 0 { log1p(exp(noisy)) } else { noisy }
    }

    /// The penalty for keeping too few of some label's votes. A rare label costs less as noise than
    /// as states, but noise does not make up labels, and the rare one is often the one that matters.
    fn ln_written_off(&self, machine: &Machine, mistakes: u32) -> f64 {
        if self.error_rate(mistakes) == 0.0 {
            return 0.0;
        }
        let mut kept = vec![0; self.label_votes.len()];
        let mut contradicted_rejections = 0;
        for state in machine.states.iter().filter(|state| state.rejected <= state.votes) {
            kept[state.label.index()] += state.support;
            contradicted_rejections += state.rejected;
        }
        // A rejected trace need not end in a state.
        if let Some(label) = self.hypothesis.rejected() {
            kept[label.index()] = self.label_votes[label.index()] - contradicted_rejections;
        }
        let missing = |(&votes, kept): (&u32, u32)| {
            (tuning::MIN_KEPT_SHARE * f64::from(votes) - f64::from(kept)).max(0.0)
        };
        tuning::LN_WRITTEN_OFF * self.label_votes.iter().zip(kept).map(missing).sum::<f64>()
    }

    /// The share of wrong labels: `mistakes` votes, and the traces set aside.
    pub(crate) fn error_rate(&self, mistakes: u32) -> f64 {
        (f64::from(mistakes) + self.set_aside.places.len() as f64) / f64::from(self.total_votes)
    }
}
