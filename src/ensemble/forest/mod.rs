//! `forest`: a search of the merge tree that is guided by Bayesian evidence. `docs/forest.md`
//! explains the method.
//!
//! From the outside in: a [`race`] between stories of how the traces arose; in each [`story`],
//! a few [`chain`]s; in each round of a chain, a [`ruin`] of its [`machine`] and a [`grower`] that
//! finishes it again on the engine, scoring merges by the [`walks`] under a [`prior`] of a fitted
//! [`style`]. Where the chains are lost, new ones start from a [`beam`].

mod background;
mod beam;
mod chain;
mod doubts;
mod ends;
mod grower;
mod habits;
mod machine;
mod preview;
mod prior;
mod problem;
mod race;
mod ruin;
mod standing;
mod story;
mod style;
#[cfg(test)]
mod tests;
mod walks;

use rayon::prelude::*;

use self::race::Outcome;
use crate::error::quoted;
use crate::model::{Appeal, Court, Members};
use crate::observer::Watch;
use crate::{Label, Result, Sample, Settings, traces};

/// The most members, unless `nrestimators` says otherwise.
const MEMBERS: usize = 32;

/// A member with this many nats less evidence has 1/e of the weight. The search is not a fair
/// sample of the posterior, so the weights are gentler than Bayes's rule would make them.
const TEMPER: f64 = 8.0;

/// With more doubt than this, the data are called too sparse.
const SPARSE: f64 = 0.4;

struct Job<'a> {
    sample: &'a Sample,
    settings: &'a Settings,
    watch: &'a Watch<'a>,
    /// The label that the other strategies would reject by.
    usual_stray: Label,
}

impl Job<'_> {
    fn members(&self) -> usize {
        self.settings.learner.members.unwrap_or(MEMBERS)
    }
}

/// A forest and what it knows of itself.
pub(crate) struct Forest {
    pub(crate) members: Members,
    /// The estimated share of new traces on which its vote is no better than a guess.
    pub(crate) doubt: f64,
    pub(crate) appeal: Option<Appeal>,
    pub(crate) summary: String,
    pub(crate) notes: Vec<String>,
}

/// Learns from a fully labelled sample. With one label, the members are probabilistic.
pub(crate) fn grow(sample: &Sample, settings: &Settings, watch: &Watch<'_>) -> Result<Forest> {
    let named = settings.learner.rejecting_label.as_deref();
    let usual_stray =
        traces::rejecting_label(&mut sample.labels().clone(), named, &sample.label_counts())?;
    let examples = problem::examples(sample, settings.learner.seed);
    let Outcome { origin, finds, agreement, credible, error_rate } =
        race::run(&Job { sample, settings, watch, usual_stray }, &examples)?;

    let probabilistic = sample.labels().len() < 2;
    let finish = |find: &chain::Chain| {
        Ok(find
            .machine
            .states()
            .finish(sample.alphabet().len(), sample.labels().len())?
            .counted(sample))
    };
    // Probabilities gain from averaging over quite different machines, unlike votes.
    let temper = TEMPER + if probabilistic { 0.1 * sample.len() as f64 } else { 0.0 };
    let members = Members {
        automata: finds.par_iter().map(finish).collect::<Result<_>>()?,
        weights: finds
            .iter()
            .map(|find| libm::exp(((find.evidence - finds[0].evidence) / temper).max(-30.0)))
            .collect(),
        representative: 0,
        probabilistic,
        rejecting: (!probabilistic).then(|| origin.stray().unwrap_or(usual_stray)),
    };

    let appeal = origin.stray().and_then(|stray| {
        let court = Court {
            automaton: &members.automata[0],
            symbols: sample.alphabet().len(),
            rejecting: stray,
        };
        let counts = sample.label_counts();
        let commonest = (0..counts.len())
            .map(Label::new)
            .filter(|&label| label != stray)
            .max_by_key(|label| counts[label.index()])?;
        let rejected =
            examples.iter().filter(|example| example.label == stray).map(|example| example.word);
        // Only a machine that has proved itself can tell what its states may still lack.
        let unseen = credible.then(|| doubts::unseen(&finds[0], court.symbols));
        Some(Appeal::new(court, unseen, commonest, &rejected.collect::<Vec<_>>()))
    });

    // Once a machine has proved itself, an island that has not found it says little against it.
    let dissent = if credible || probabilistic {
        (1.0 - agreement).min(0.1)
    } else {
        1.5 * (1.0 - agreement)
    };
    let doubt = (doubts::novelty(&finds[0].machine) + dissent).min(0.95);
    let mut notes = Vec::new();
    if let Some(found) = traces::contradictions(sample) {
        notes.push(format!(
            "{} ({} such in all); forest weighs the evidence",
            found.example, found.count
        ));
    }
    if let Some(stray) = origin.stray().filter(|&stray| stray != usual_stray) {
        let stray = quoted(sample.labels().name(stray.0));
        notes.push(format!("the traces labelled {stray} follow the machine least, so a trace that leaves it gets that label"));
    }
    if doubt > SPARSE {
        notes.push("the data are too sparse to learn from, so predictions are little better than guesses; add traces or raise effort".to_owned());
    }
    let summary = match probabilistic {
        true => "one label, so the model gives probabilities of traces".to_owned(),
        false => format!(
            "separate searches agree on {:.0}% of traces; an estimated {:.1}% of the labels are wrong",
            100.0 * agreement,
            100.0 * error_rate
        ),
    };
    Ok(Forest { members, doubt: if probabilistic { 0.0 } else { doubt }, appeal, summary, notes })
}
