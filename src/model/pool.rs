//! Joins the models of separate searches of one sample, by their evidence.
//!
//! Each search weighs its members against its own best. So with the evidence `E` of that best, and
//! the highest `E` of all, a member's weight is multiplied by `exp((E - highest) / temperature)`.

use serde::{Deserialize, Serialize};

use super::{Members, Model};

/// The most members, unless the settings say otherwise. More would only slow predictions down.
const MOST_MEMBERS: usize = 256;

/// A member with less than this share of the best one's weight has no say.
const LEAST_WEIGHT: f64 = 1e-6;

/// How the result of a search compares with that of another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Standing {
    /// What was searched for, and on which traces. Evidence compares only where this is the same.
    pub(crate) search: String,
    /// Within that, what the members have to agree on in order to vote together.
    pub(crate) hypothesis: String,
    /// That of the representative, in nats.
    pub(crate) evidence: f64,
    pub(crate) temperature: f64,
    /// The cost of its predictions of held-out labels, which decides between different searches.
    pub(crate) cost: f64,
}

impl Standing {
    /// That of a `search` that has one hypothesis and no held-out labels.
    pub(crate) fn new(search: &str, evidence: f64, temperature: f64) -> Self {
        let (search, hypothesis) = (search.to_owned(), String::new());
        Self { search, hypothesis, evidence, temperature, cost: 0.0 }
    }
}

/// The model of the best of some `searches`, with the members of those that can vote with it.
pub(super) fn pooled(searches: &[(&Standing, &Model)]) -> Option<Model> {
    let (cheapest, _) = searches.iter().min_by(|a, b| a.0.cost.total_cmp(&b.0.cost))?;
    let mut rivals = Vec::from_iter(searches.iter().filter(|it| it.0.search == cheapest.search));
    rivals.sort_by(|a, b| b.0.evidence.total_cmp(&a.0.evidence));
    let &&(best, leader) = rivals.first()?;

    // The leader's representative stays first, since its vote and its blend were fitted to it.
    let mut members = vec![(1.0, leader.representative())];
    for (standing, model) in rivals.iter().filter(|it| it.0.hypothesis == best.hypothesis) {
        let factor = libm::exp((standing.evidence - best.evidence) / best.temperature)
            / model.weights()[model.representative_index()];
        for (member, weight) in model.members().iter().zip(model.weights()) {
            if factor * weight > LEAST_WEIGHT && members.iter().all(|known| known.1 != member) {
                members.push((factor * weight, member));
            }
        }
    }
    members[1..].sort_by(|a, b| b.0.total_cmp(&a.0));
    members.truncate(leader.settings().learner.members.unwrap_or(MOST_MEMBERS).max(1));
    let (weights, automata) = members.into_iter().map(|(weight, it)| (weight, it.clone())).unzip();
    let members = Members { automata, weights, representative: 0 };
    Some(Model { members, density: None, ..leader.clone() })
}
