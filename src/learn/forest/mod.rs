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
use super::{Finding, Fit, Labelled, Learner};
use crate::Context;
use crate::model::{Appeal, Court, Members, Vote};
use crate::sample::{self, Contradictions};
use crate::{Label, Model, Result, Sample};

/// The most members, unless `nrestimators` says otherwise.
const MEMBERS: usize = 32;

/// A member with this many nats less evidence has 1/e of the weight. The search is not a fair
/// sample of the posterior, so the weights are gentler than Bayes's rule would make them.
const TEMPER: f64 = 8.0;

/// With more doubt than this, the data are called too sparse.
const SPARSE: f64 = 0.4;

struct Job<'a> {
    sample: &'a Sample,
    options: &'a Forest,
    context: &'a Context<'a>,
    /// The label that the other strategies would reject by.
    usual_stray: Label,
}

impl Job<'_> {
    fn members(&self) -> usize {
        self.options.members.unwrap_or(MEMBERS)
    }
}

/// Members found by a guided search, and weighted by their evidence. With one label, they are
/// probabilistic.
#[derive(Clone, Debug)]
pub struct Forest {
    /// How many members; unset, at most 32.
    pub members: Option<usize>,
    /// The seed of all random choices.
    pub seed: u64,
    /// Scales the work that the search may do.
    pub effort: f64,
    /// The label of traces that do not follow the machine; unset, the data decide.
    pub rejecting_label: Option<String>,
}

impl Default for Forest {
    fn default() -> Self {
        Self { members: None, seed: 1, effort: 1.0, rejecting_label: None }
    }
}

impl Learner for Forest {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        context.install(|| grow(&sample, self, context))
    }
}

fn grow(sample: &Sample, options: &Forest, context: &Context<'_>) -> Result<Fit> {
    let named = options.rejecting_label.as_deref();
    let usual_stray =
        sample::rejecting_label(&mut sample.labels().clone(), named, &sample.label_counts())?;
    let examples = problem::examples(sample, options.seed);
    let Outcome { origin, finds, agreement, credible, error_rate } =
        race::run(&Job { sample, options, context, usual_stray }, &examples)?;

    let probabilistic = sample.labels().len() < 2;
    let finish = |find: &chain::Chain| find.machine.states().count(sample);
    // Probabilities gain from averaging over quite different machines, unlike votes.
    let temper = TEMPER + if probabilistic { 0.1 * sample.len() as f64 } else { 0.0 };
    let members = Members {
        automata: finds.par_iter().map(finish).collect::<Result<_>>()?,
        weights: finds
            .iter()
            .map(|find| libm::exp(((find.evidence - finds[0].evidence) / temper).max(-30.0)))
            .collect(),
        representative: 0,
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
    let rejecting = sample.labels().name(origin.stray().unwrap_or(usual_stray).0);
    if probabilistic {
        let mut fit = Fit::new(Model::over(sample, members, named)?.probabilistic(Some(sample)));
        fit.findings.push(Finding::Probabilistic);
        fit.findings.extend((doubt > SPARSE).then_some(Finding::TooSparse));
        return Ok(fit);
    }
    let mut fit = Fit::new(Model::over(sample, members, Some(rejecting))?);
    fit.model.vote = Vote { uniform_share: doubt, unseen_step: appeal };
    fit.findings.push(Finding::Search { agreement, wrong_labels: error_rate });
    fit.findings.extend(Contradictions::of(sample).map(Finding::Contradictions));
    if fit.model.rejecting_label() != usual_stray {
        fit.findings.push(Finding::RejectsBy { label: rejecting.to_owned() });
    }
    fit.findings.extend((doubt > SPARSE).then_some(Finding::TooSparse));
    Ok(fit)
}
