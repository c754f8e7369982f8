//! A learned model: one or more automata, their weights and the names that they use.
//!
//! A [`Model`] is immutable, so threads can share it. [`Model::predict`] gives labels; a
//! probabilistic model also gives a [`Score`] for how usual each trace is.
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

mod appeal;
mod backoff;
mod bags;
mod density;
mod part;
mod store;

pub(crate) use self::appeal::{Appeal, Court};
pub(crate) use self::density::Density;
pub use self::density::Score;
use self::part::Part;
pub use self::store::FORMAT_VERSION;
pub(crate) use self::store::check_version;
use crate::automaton::Automaton;
pub use crate::ensemble::vote::{Answers, Prediction};
use crate::traces::{self, Names};
use crate::{Error, Label, Result, Sample, Settings, Symbol, limits};

/// An ensemble of automata, or a single one.
#[derive(Clone, Debug)]
pub struct Model {
    alphabet: Names,
    labels: Names,
    rejecting: Label,
    members: Vec<Automaton>,
    weights: Vec<f64>,
    representative: usize,
    doubt: f64,
    settings: Settings,
    density: Option<Density>,
    appeal: Option<Appeal>,
    part: Option<Part>,
}

/// What a learner found.
#[derive(Clone, Debug)]
pub(crate) struct Members {
    pub(crate) automata: Vec<Automaton>,
    pub(crate) weights: Vec<f64>,
    pub(crate) representative: usize,
    pub(crate) probabilistic: bool,
    /// The label that the learner took for rejection, if it had a view.
    pub(crate) rejecting: Option<Label>,
}

impl Members {
    /// Members with an equal say. The smallest represents them, being the easiest to read.
    pub(crate) fn equal(automata: Vec<Automaton>, probabilistic: bool) -> Self {
        let smallest = (0..automata.len()).min_by_key(|&member| automata[member].states().len());
        let (weights, representative) = (vec![1.0; automata.len()], smallest.unwrap_or(0));
        Self { automata, weights, representative, probabilistic, rejecting: None }
    }
}

impl Model {
    /// The model of `members` that were learned from `sample`.
    pub(crate) fn trained(members: Members, sample: &Sample, settings: &Settings) -> Result<Self> {
        let probabilistic = members.probabilistic;
        let mut model =
            Self::new(members, sample.alphabet().clone(), sample.labels().clone(), settings)?;
        if probabilistic {
            model.density = Some(Density::fit(&model, Some(sample)));
        }
        Ok(model)
    }

    /// A model without a density, checked.
    pub(crate) fn new(
        members: Members,
        alphabet: Names,
        mut labels: Names,
        settings: &Settings,
    ) -> Result<Self> {
        let Members { automata: members, weights, representative, rejecting, .. } = members;
        if !(1..=limits::MEMBERS).contains(&members.len()) {
            return Err(Error::Data(format!("a model has from 1 to {} members", limits::MEMBERS)));
        }
        let Some(shown) = members.get(representative) else {
            return Err(Error::Data("the representative is not one of the members".to_owned()));
        };
        if weights.len() != members.len()
            || !weights.iter().all(|weight| (1e-100..1e100).contains(weight))
        {
            return Err(Error::Data("each member needs a weight above 0".to_owned()));
        }
        let rejecting = match rejecting {
            Some(label) if label.index() < labels.len() => label,
            Some(_) => return Err(Error::Data("the rejecting label is not listed".to_owned())),
            None => {
                let mut ends = vec![0u64; labels.len()];
                for tally in shown.state_ids().flat_map(|state| shown.tallies(state)) {
                    ends[tally.label.index()] =
                        ends[tally.label.index()].saturating_add(tally.ends);
                }
                traces::rejecting_label(
                    &mut labels,
                    settings.learner.rejecting_label.as_deref(),
                    &ends,
                )?
            }
        };
        let settings = Settings::from_record(&settings.record())?;
        Ok(Self {
            alphabet,
            labels,
            rejecting,
            members,
            weights,
            representative,
            doubt: 0.0,
            settings,
            density: None,
            appeal: None,
            part: None,
        })
    }

    /// Makes a model that came without its training traces probabilistic.
    pub(crate) fn with_density_of_counts(mut self) -> Self {
        self.density = Some(Density::fit(&self, None));
        self
    }

    /// Adds what a forest knows of its own limits.
    pub(crate) fn with_reservations(self, doubt: f64, appeal: Option<Appeal>) -> Result<Self> {
        let misfits = |appeal: &Appeal| !appeal.suits(self.representative(), self.labels.len());
        if !(0.0..=1.0).contains(&doubt) || appeal.as_ref().is_some_and(misfits) {
            return Err(Error::Data("its doubt or its appeal is out of range".to_owned()));
        }
        Ok(Self { doubt, appeal, ..self })
    }

    /// The label and log odds of a word that the vote rejects, if a forest takes it for a walk.
    pub(crate) fn appeal(&self, word: &[Symbol]) -> Option<(Label, f64)> {
        let court = Court {
            automaton: self.representative(),
            symbols: self.alphabet.len(),
            rejecting: self.rejecting,
        };
        self.appeal.as_ref()?.hear(court, word)
    }

    /// How many rejections a member's acceptance outweighs.
    pub(crate) fn lean(&self) -> f64 {
        self.appeal.as_ref().map_or(1.0, |appeal| appeal.lean)
    }

    /// The share of a prediction's probability that is spread evenly over the labels, because
    /// the members may all be wrong together. Only `forest` estimates it; otherwise it is 0.
    pub fn doubt(&self) -> f64 {
        self.doubt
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
        &self.members
    }

    /// Each member's say in the vote. Only their ratios matter.
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// The member that FlexFringe sees, and that the dot file draws.
    pub fn representative(&self) -> &Automaton {
        &self.members[self.representative]
    }

    /// The position of the [`representative`](Self::representative) among the members.
    pub fn representative_index(&self) -> usize {
        self.representative
    }

    /// The settings that shaped it. Read traces with these to have them cut as in training.
    pub fn settings(&self) -> &Settings {
        &self.settings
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
            members: vec![self.members.get(index)?.clone()],
            weights: vec![1.0],
            representative: 0,
            doubt: self.doubt,
            settings: self.settings.clone(),
            density: None,
            appeal: None,
            part: None,
        };
        alone.density =
            self.density.as_ref().map(|density| Density::new(&alone, density.stored.clone()));
        Some(alone)
    }
}
