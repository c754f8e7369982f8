//! What marks a model as one part of an ensemble that is learned in shards.

use super::detector::Training;
use super::{Detector, Ensemble};
use crate::Symbol;
use crate::shard::Shard;

#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub(crate) shard: Shard,
    pub(crate) share: Share,
    /// The training sample's fingerprint.
    pub(crate) data: String,
    /// The release that built it, since another may draw other members from the same seed.
    pub(crate) release: String,
    /// The training traces, in the first part of a detector whose p-values depend on all members,
    /// and so can only be fitted once the parts are combined.
    pub(crate) traces: Vec<Vec<Symbol>>,
    /// Which of those traces are held out together. It is empty if each is on its own.
    pub(crate) groups: Vec<Vec<usize>>,
    /// Fits the detector of the whole ensemble as the part's own detector was fitted.
    pub(crate) fit_detector: fn(Ensemble, Training<'_>) -> Detector,
}

/// How a part belongs to the whole.
#[derive(Clone, Debug)]
pub(crate) enum Share {
    /// The parts take turns to build this number of members.
    Members(usize),
    /// Each part is a whole search with a seed of its own.
    Search(Standing),
}

/// How the result of a search compares with that of another.
#[derive(Clone, Debug)]
pub(crate) struct Standing {
    /// What was searched for, and on which traces. Evidence compares only where this is the same.
    pub(crate) search: String,
    /// Within that search, what the members have to agree on in order to vote together.
    pub(crate) hypothesis: String,
    /// The log evidence of the representative, in nats.
    pub(crate) evidence: f64,
    /// A member with this many nats less evidence has `1 / e` of the weight.
    pub(crate) temperature: f64,
    /// The cost of its predictions of held-out labels, which decides between different searches.
    pub(crate) cost: f64,
}

impl Standing {
    /// The standing of a `search` that has one hypothesis and no held-out labels.
    pub(crate) fn new(search: &str, evidence: f64, temperature: f64) -> Self {
        let (search, hypothesis) = (search.to_owned(), String::new());
        Self { search, hypothesis, evidence, temperature, cost: 0.0 }
    }
}
