//! What every kind of model has: weighted automata, and the names that they use.

use crate::automaton::Automaton;
use crate::sample::{self, Names};
use crate::{Error, Label, Result, Sample, Symbol, limits, parallel};

/// Automata with weights.
#[derive(Clone, Debug)]
pub struct Members {
    /// The automata.
    pub automata: Vec<Automaton>,
    /// The weight of each in the vote. Only their ratios matter.
    pub weights: Vec<f64>,
    /// The position of the one that FlexFringe sees, and that drawings show.
    pub representative: usize,
}

impl Members {
    /// Members of equal weight. The smallest represents them, because it is the easiest to read.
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

/// Members that have been checked against the names of their symbols and labels.
#[derive(Clone, Debug)]
pub(crate) struct Ensemble {
    pub(crate) alphabet: Names,
    pub(crate) labels: Names,
    /// The label of a trace that leaves an automaton, or ends in a state without a label.
    pub(crate) rejecting: Label,
    pub(crate) members: Members,
    pub(crate) total_weight: f64,
}

impl Ensemble {
    /// Unless `rejecting` names the rejecting label, that is a plain word for rejection such as
    /// `0`, or else the label of most traces that the representative has counted.
    pub(crate) fn new(
        members: Members,
        alphabet: Names,
        mut labels: Names,
        rejecting: Option<&str>,
    ) -> Result<Self> {
        members.check(alphabet.len(), labels.len())?;
        let mut ends = vec![0u64; labels.len()];
        for tally in members.automata[members.representative].all_tallies() {
            ends[tally.label.index()] = ends[tally.label.index()].saturating_add(tally.ends);
        }
        let rejecting = sample::rejecting_label(&mut labels, rejecting, &ends)?;
        let total_weight = members.weights.iter().sum();
        Ok(Self { alphabet, labels, rejecting, members, total_weight })
    }

    /// As [`new`](Self::new), with the symbols and labels of `sample`.
    pub(crate) fn over(sample: &Sample, members: Members, rejecting: Option<&str>) -> Result<Self> {
        Self::new(members, sample.alphabet().clone(), sample.labels().clone(), rejecting)
    }

    /// The same names, with other `members`.
    pub(crate) fn with_members(&self, members: Members) -> Result<Self> {
        let rejecting = Some(self.labels.name(self.rejecting.0));
        Self::new(members, self.alphabet.clone(), self.labels.clone(), rejecting)
    }

    pub(crate) fn automata(&self) -> &[Automaton] {
        &self.members.automata
    }

    pub(crate) fn weights(&self) -> &[f64] {
        &self.members.weights
    }

    pub(crate) fn representative(&self) -> &Automaton {
        &self.automata()[self.members.representative]
    }

    /// Whether the training traces had two or more different labels.
    pub(crate) fn has_labels(&self) -> bool {
        let counted = self.representative().all_tallies().iter();
        let mut labels = counted.filter(|it| it.ends > 0 || it.passes > 0).map(|it| it.label);
        labels.next().is_some_and(|first| labels.any(|label| label != first))
    }

    pub(crate) fn symbol(&self, name: &str) -> Symbol {
        self.alphabet.number(name).map_or(Symbol::UNKNOWN, Symbol)
    }

    /// `map` of each trace of `sample`, spelled in this alphabet.
    pub(crate) fn map_words<T: Send>(
        &self,
        sample: &Sample,
        map: impl Fn(&[Symbol]) -> T + Sync,
    ) -> Vec<T> {
        let sample = sample.spelled_in(&self.alphabet);
        parallel::map_range(sample.len(), |index| map(sample.trace(index).symbols))
    }
}

/// Adds `weight` to the share of `answer` in a vote.
pub(super) fn add_vote<T: PartialEq>(shares: &mut Vec<(T, f64)>, answer: T, weight: f64) {
    match shares.iter_mut().find(|share| share.0 == answer) {
        Some(share) => share.1 += weight,
        None => shares.push((answer, weight)),
    }
}
