//! Merged machines: a search of the merge tree that is guided by Bayesian evidence.
//! `docs/merged.md` explains the method.
//!
//! Each module uses only those before it:
//!
//! | Module | Job |
//! | --- | --- |
//! | [`tuning`] | Every tuned number |
//! | [`examples`] | The traces to explain, and the hypotheses on how they arose |
//! | [`machine`] | A candidate automaton with its counts |
//! | [`objective`] | The evidence of a machine |
//! | [`search`] | Finds the machines with the most evidence |
//! | [`vote`] | Makes a model of them |
//! | [`held_out`] | What they predict for traces that they have not seen |

mod examples;
mod held_out;
mod machine;
mod objective;
mod search;
#[cfg(test)]
mod tests;
mod tuning;
mod vote;

pub(super) use self::held_out::Screened;
use self::search::{Job, Screening};
use super::{Fit, Labelled, Learner};
use crate::{Context, Result, Sample, sample};

/// Members found by a guided search of the merge tree, and weighted by their evidence. With one
/// label, they are probabilistic.
#[derive(Clone, Debug)]
pub struct Merged {
    /// How many members, if there are that many distinct ones; unset, as many as pay.
    pub members: Option<usize>,
    /// The seed of all random choices.
    pub seed: u64,
    /// Scales the work that the search may do.
    pub effort: f64,
    /// The label of traces that do not follow the machine; unset, the data decide.
    pub rejecting_label: Option<String>,
}

impl Default for Merged {
    fn default() -> Self {
        Self { members: None, seed: 1, effort: 1.0, rejecting_label: None }
    }
}

impl Merged {
    fn job<'a>(&'a self, sample: &'a Sample, context: &'a Context<'a>) -> Result<Job<'a>> {
        let Self { members, seed, effort, .. } = *self;
        let named_rejecting = self.rejecting_label.as_deref();
        let (labels, counts) = (&mut sample.labels().clone(), sample.label_counts());
        let usual_rejecting = sample::rejecting_label(labels, named_rejecting, &counts)?;
        Ok(Job {
            sample,
            context,
            members,
            seed,
            effort,
            budget_share: 1.0,
            named_rejecting,
            usual_rejecting,
        })
    }
}

impl Learner for Merged {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        let job = self.job(&sample, context)?;
        context.install(|| {
            let mut screening = Screening::new(&job, examples::of(&sample), sample.is_nested())?;
            let outcome = screening.search_from_edsm(&job)?;
            let outcome = outcome.map_or_else(|| screening.search(&job), Ok)?;
            vote::fit(&job, &screening.examples, &outcome)
        })
    }
}
