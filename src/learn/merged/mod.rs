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
//! | [`detector`] | The searches for a sample with one label |
//! | [`held_out`] | What they predict for traces that they have not seen |

mod detector;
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
use super::{Fit, Labelled, Learner, SearchOptions};
use crate::automaton::Automaton;
use crate::{Context, Result, Sample};

/// Members found by a guided search of the merge tree, and weighted by their evidence. With one
/// label, they are probabilistic.
#[derive(Clone, Debug, Default)]
pub struct Merged(pub SearchOptions);

impl Merged {
    /// The best automaton for a `sample` whose traces all have one label, without the rest of a detector.
    pub(crate) fn automaton(&self, sample: &Sample, context: &Context<'_>) -> Result<Automaton> {
        context.install(|| detector::automaton(&Job::new(&self.0, sample, context)?))
    }
}

impl Learner for Merged {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        let job = Job::new(&self.0, &sample, context)?;
        context.install(|| {
            if sample.labels().len() < 2 {
                return detector::fit(&job);
            }
            let mut screening = Screening::new(&job, examples::of(&sample), sample.is_nested())?;
            let outcome = screening.search_from_exact(&job)?;
            let outcome = outcome.map_or_else(|| screening.search(&job), Ok)?;
            vote::fit(&job, &screening.examples, &outcome)
        })
    }

    fn drops_repeated_exports(&self) -> bool {
        true
    }
}
