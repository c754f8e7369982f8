//! A learned model: one or more automata, their weights and the names that they use.
//!
//! A [`Model`] is immutable, so threads can share it. [`Model::predict`] gives labels, and
//! [`Model::probabilities`] the probability of each. A probabilistic model also gives a [`Score`]
//! for how usual each trace is, and the likeliest [`Next`] events. [`Model::reasons`] says why. A
//! [`Cursor`] follows one trace a symbol at a time. A model of Mealy machines gives
//! [`replies`](Model::replies) to inputs.
//!
//! A batch is predicted on the threads of the caller's pool, as within
//! [`Context::install`](crate::Context::install), and otherwise on the calling thread.
//!
//! ```
//! use mergeforest::settings::Strategy;
//! use mergeforest::{Model, Sample, Settings, files::Text, learn};
//!
//! let mut sample = Sample::default();
//! sample.push(Some("yes"), ["open", "close"])?;
//! sample.push(Some("no"), ["open"])?;
//! let model = learn(&sample, &Settings::for_strategy(Strategy::EvidenceDriven), &())?.model;
//!
//! let loaded = Model::parse(&Text::new("model", &model.to_json()))?;
//! let first = loaded.predict(&sample)[0];
//! assert_eq!(loaded.labels().name(first.label.0), "yes");
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod anomaly;
mod backoff;
pub(crate) mod blend;
pub(crate) mod chains;
mod cursor;
mod deciding;
mod density;
mod held_out;
pub(crate) mod linear;
mod markov;
mod next;
pub(crate) mod ngrams;
mod part;
mod pool;
mod probabilities;
mod reason;
mod record;
pub(crate) mod repeats;
mod replies;
mod suggestions;
mod unseen;
mod vote;

pub(crate) use self::anomaly::{Ranks, top_thousandth};
pub use self::anomaly::{Score, most_anomalous};
pub use self::cursor::Cursor;
pub(crate) use self::density::{Density, DensityParameters, Training};
pub use self::next::{Next, Step};
pub(crate) use self::part::{Part, Share};
pub(crate) use self::pool::Standing;
pub use self::probabilities::{Prediction, Probabilities};
pub use self::reason::{Cause, Reason};
pub(crate) use self::record::Record;
pub use self::replies::{Deviation, Reply};
pub use self::suggestions::Suggestion;
pub(crate) use self::unseen::{Rates, Reference, UnseenStepTest};
pub use self::vote::Answers;
pub(crate) use self::vote::{PSEUDO_COUNT, Vote};
use crate::automaton::Automaton;
use crate::sample::{self, Names};
use crate::{Error, Label, Result, Sample, Settings, limits};

/// An ensemble of automata, or a single one.
#[derive(Clone, Debug)]
pub struct Model {
    alphabet: Names,
    labels: Names,
    rejecting: Label,
    members: Members,
    outputs: replies::Outputs,
    /// How the members' answers become probabilities of labels.
    pub(crate) vote: Vote,
    /// What is added to that vote, and how the sum is calibrated.
    pub(crate) blend: Option<blend::Blend>,
    /// How their counts become probabilities of traces.
    pub(crate) density: Option<Density>,
    /// Where it came from. Predicting needs none of this.
    pub(crate) record: Record,
}

/// Automata with weights.
#[derive(Clone, Debug)]
pub struct Members {
    /// The automata.
    pub automata: Vec<Automaton>,
    /// The say of each in the vote. Only their ratios matter.
    pub weights: Vec<f64>,
    /// The position of the one that FlexFringe sees, and that drawings show.
    pub representative: usize,
}

impl Members {
    /// Members with an equal say. The smallest represents them, being the easiest to read.
    pub fn equal(automata: Vec<Automaton>) -> Self {
        let smallest = (0..automata.len()).min_by_key(|&member| automata[member].states().len());
        Self { weights: vec![1.0; automata.len()], representative: smallest.unwrap_or(0), automata }
    }

    fn check(&self, symbols: usize, labels: usize) -> Result<()> {
        let Self { automata, weights, representative } = self;
        let fault = if !(1..=limits::MEMBERS).contains(&automata.len()) {
            &format!("a model has from 1 to {} members", limits::MEMBERS)
        } else if *representative >= automata.len() {
            "the representative is not one of the members"
        } else if weights.len() != automata.len()
            || !weights.iter().all(|weight| (1e-100..1e100).contains(weight))
        {
            "each member needs a weight above 0"
        } else if !automata.iter().all(|automaton| automaton.fits(symbols, labels)) {
            "a member has a symbol or a label that is not listed"
        } else {
            return Ok(());
        };
        Err(Error::Data(fault.to_owned()))
    }
}

impl Model {
    /// The model in which `members` vote. Unless `rejecting` names the
    /// [rejecting label](Self::rejecting_label), that is a plain word for rejection such as `0`,
    /// or else the label of most traces that the representative has counted.
    pub fn new(
        members: Members,
        alphabet: Names,
        mut labels: Names,
        rejecting: Option<&str>,
    ) -> Result<Self> {
        members.check(alphabet.len(), labels.len())?;
        let shown = &members.automata[members.representative];
        let mut ends = vec![0u64; labels.len()];
        for tally in shown.state_ids().flat_map(|state| shown.tallies(state)) {
            ends[tally.label.index()] = ends[tally.label.index()].saturating_add(tally.ends);
        }
        let rejecting = sample::rejecting_label(&mut labels, rejecting, &ends)?;
        let (outputs, vote, record) = Default::default();
        Ok(Self {
            alphabet,
            labels,
            rejecting,
            members,
            outputs,
            vote,
            blend: None,
            density: None,
            record,
        })
    }

    /// As [`new`](Self::new), with the symbols, labels and outputs of `sample`.
    pub fn over(sample: &Sample, members: Members, rejecting: Option<&str>) -> Result<Self> {
        Self::new(members, sample.alphabet().clone(), sample.labels().clone(), rejecting)?
            .with_outputs(sample.outputs().clone())
    }

    /// Lets the model give [`scores`](Self::scores). The smoothing and the p-values are fitted to
    /// the `training` traces that the members have counted. Without those there are no p-values.
    #[must_use]
    pub fn probabilistic(mut self, training: Option<&Sample>) -> Self {
        if let Some(sample) = training {
            let groups = &sample.window_groups();
            return self.fitted(Training { sample, groups, with_markov: false });
        }
        self.density = Some(Density::smoothed(&self, &Sample::default()));
        self
    }

    /// As [`probabilistic`](Self::probabilistic), with more say in how.
    pub(crate) fn fitted(mut self, training: Training<'_>) -> Self {
        self.density = Some(Density::fit(&self, training));
        self
    }

    /// The names of the symbols.
    pub fn alphabet(&self) -> &Names {
        &self.alphabet
    }

    /// The names of the labels that it can predict.
    pub fn labels(&self) -> &Names {
        &self.labels
    }

    /// The label of a word that leaves an automaton or ends in a state without a label.
    pub fn rejecting_label(&self) -> Label {
        self.rejecting
    }

    /// The automata. There is at least one.
    pub fn members(&self) -> &[Automaton] {
        &self.members.automata
    }

    /// Each member's say in the vote. Only their ratios matter.
    pub fn weights(&self) -> &[f64] {
        &self.members.weights
    }

    /// The member that FlexFringe sees, and that the dot file draws.
    pub fn representative(&self) -> &Automaton {
        &self.members()[self.representative_index()]
    }

    /// The position of the [`representative`](Self::representative) among the members.
    pub fn representative_index(&self) -> usize {
        self.members.representative
    }

    /// The settings that it was learned with, or the defaults if it was made without any. Read
    /// traces with these to have them cut as in training.
    pub fn settings(&self) -> &Settings {
        self.record.settings()
    }

    /// Whether it gives [`scores`](Self::scores).
    pub fn is_probabilistic(&self) -> bool {
        self.density.is_some()
    }

    /// The model of one member alone, if there is such a member.
    pub fn member(&self, index: usize) -> Option<Self> {
        let mut alone = Self {
            alphabet: self.alphabet.clone(),
            labels: self.labels.clone(),
            rejecting: self.rejecting,
            members: Members::equal(vec![self.members().get(index)?.clone()]),
            outputs: self.outputs.clone(),
            vote: Vote { unseen_step: None, ..self.vote },
            blend: None,
            density: None,
            record: self.record.of_whole(),
        };
        alone.density =
            (self.density.as_ref()).map(|density| Density::new(&alone, density.parameters.clone()));
        Some(alone)
    }
}
