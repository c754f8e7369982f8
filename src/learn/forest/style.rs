//! What the states of a machine have in common, and how that is fitted to the data.
//!
//! A style also scores the nodes that are not yet merged. If it underrates them, any merge seems
//! a gain, and the search takes the largest folds for the best. So every style is made to expect
//! that walks end as often as they do.

use std::collections::BTreeMap;

use libm::{exp, log};

use super::prior::{Prior, Status};
use super::walks::Visits;

/// Numbers of symbols below this have a probability of their own; a geometric tail has the rest.
const COUNTED_DEGREES: usize = 16;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Style {
    /// The Dirichlet weight of a symbol. The larger, the more evenly a state chooses.
    pub(super) evenness: f64,
    /// The weight of the end, as a multiple of a symbol's.
    pub(super) ending: f64,
    /// The chance that walks may end in a state.
    pub(super) accepting: f64,
    mean_degree: f64,
    /// The probability of each small number of symbols, besides its share of the tail.
    degrees: [f64; COUNTED_DEGREES],
}

/// What a style has to agree with.
#[derive(Clone, Copy)]
pub(super) struct Facts {
    pub(super) symbols: usize,
    /// The share of visits that are ends.
    pub(super) hazard: f64,
}

impl Style {
    pub(super) const VAGUE: Self =
        Self { evenness: 2.0, ending: 0.5, accepting: 0.5, mean_degree: 2.0, degrees: [0.0; _] };

    /// A style for the busy `nodes` of a prefix tree, each of which shows some state. They cannot
    /// show how many states accept, since a trace ends at a node only once.
    pub(super) fn of_nodes(nodes: &[Visits], evenness: f64, facts: Facts) -> Self {
        let mut style = Self { evenness, ..Self::VAGUE };
        for _ in 0..3 {
            style = style.with_degrees(nodes, facts);
            for _ in 0..6 {
                style.ending = (style.ending * facts.hazard / style.hazard(facts)).clamp(1e-3, 1e3);
            }
        }
        style
    }

    /// This style with its two weights multiplied, within bounds.
    pub(super) fn scaled(&self, evenness: f64, ending: f64, facts: Facts) -> Self {
        let evenness = (self.evenness * evenness).clamp(1.0 / 64.0, 64.0);
        let style = Self { evenness, ending: (self.ending * ending).clamp(1e-3, 1e3), ..*self };
        let accepting = style.accepting * facts.hazard / style.hazard(facts);
        Self { accepting: accepting.clamp(0.02, 0.95), ..style }
    }

    /// This style with numbers of symbols that suit `states` better: a step of EM.
    pub(super) fn with_degrees(&self, states: &[Visits], facts: Facts) -> Self {
        // The prior counts as this many states.
        const PRIOR: f64 = 8.0;
        let mut kinds = BTreeMap::new();
        for state in states {
            *kinds.entry((state.total, state.distinct, state.status())).or_insert(0.0) += 1.0;
        }
        let mut prior = Prior::new(self.clone(), facts.symbols, 1);
        let (mut degrees, mut sum, mut cases) = ([0.0; COUNTED_DEGREES], PRIOR * 2.0, Vec::new());
        for ((visits, distinct, status), count) in kinds {
            let all = prior.totals(visits, distinct, status, |case| cases.push(case));
            for (degree, term) in cases.drain(..) {
                let share = count * exp(term - all);
                sum += share * f64::from(degree);
                degrees.get_mut(degree as usize).into_iter().for_each(|seen| *seen += share);
            }
        }
        let count = PRIOR + states.len() as f64;
        Self { mean_degree: sum / count, degrees: degrees.map(|seen| seen / count), ..*self }
    }

    /// The log probability that a state has `degree` of so many `symbols`.
    pub(super) fn of_degree(&self, degree: u32, symbols: u32) -> f64 {
        let ratio = self.mean_degree / (1.0 + self.mean_degree);
        let within = 1.0 - libm::pow(ratio, f64::from(symbols) + 1.0);
        let share = (1.0 - self.degrees.iter().sum::<f64>()) / within;
        let tail = log(share * (1.0 - ratio)) + f64::from(degree) * log(ratio);
        self.degrees.get(degree as usize).map_or(tail, |own| log(own + exp(tail)))
    }

    /// The chance that a walk ends in a state of which nothing is known.
    fn hazard(&self, facts: Facts) -> f64 {
        let mut prior = Prior::new(self.clone(), facts.symbols, 2);
        exp(prior.of_ends(1) + prior.of_totals(1, 0, Status::Accepting))
    }
}
