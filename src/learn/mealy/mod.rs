//! Learns an ensemble of Mealy machines. `docs/mealy-search.md` explains the method.
//!
//! [`steps`] holds the data, in which [`chance`] finds the random outputs.
//! [`table`] holds a machine. [`likelihood`] and [`prior`] score it,
//! [`moves`] change it, and a [`chain`] anneals it. [`search`] runs the chains, which now and then
//! jump to what [`merging`] finds, and [`outcome`](mod@outcome) makes the model. While a system is tested, a
//! [`follower`] keeps one chain going, and [`answers`] holds the vote of the tests.

mod answers;
mod chain;
mod chance;
mod follower;
mod likelihood;
mod lists;
mod merging;
mod moves;
mod odds;
mod outcome;
mod prior;
mod reduce;
mod search;
mod steps;
mod table;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use rustc_hash::FxHashSet;

pub(crate) use self::answers::Answers;
pub(crate) use self::follower::{Follower, LAST_ATTEMPT};
pub(crate) use self::outcome::outcome;
use self::search::Search;
pub(crate) use self::steps::Step;
use self::steps::Steps;
use super::{Fit, Labelled, Learner, SearchOptions};
use crate::model::Standing;
use crate::{Context, Error, Result, Sample, seed};

/// Enough draws for the vote on a transition that no step shows to be steady.
const MEMBERS: usize = 48;

/// Among shards, one whose best machine costs this much more has 1/e of the weight. That is about
/// how far the costs of draws from one posterior lie apart.
const TEMPERATURE: f64 = 5.0;

/// About the most steps that the search sees. The members count all.
const SEARCHED_STEPS: usize = 400_000;

/// Each state has a count for each pair of an input and an output, so there must not be many.
const MOST_PAIRS: usize = 20_000;

/// Complete Mealy machines, drawn by their posterior. Some outputs of the sample may be wrong.
/// This is what [`Forest`](super::Forest) does with a sample that has outputs.
///
/// ```
/// use mergeforest::learn::Mealy;
/// use mergeforest::{Context, Learner, Sample};
///
/// let mut sample = Sample::default();
/// sample.push_steps(["list", "login", "list"], ["denied", "ok", "files"])?;
/// sample.push_steps(["login", "list", "list"], ["ok", "files", "files"])?;
/// let model = Mealy::default().fit(&sample, &Context::default())?.model;
///
/// let replies = model.replies(&sample)?;
/// assert_eq!(model.outputs().name(replies[0][2].output.0), "files");
/// # Ok::<(), mergeforest::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Mealy(pub SearchOptions);

impl Learner for Mealy {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        super::require_outputs(&sample)?;
        let part = searched_part(&sample)?;
        let traces = Vec::from_iter(part.iter().map(steps::paired));
        let mut steps = Steps::new(traces.iter().map(Vec::as_slice), sample.alphabet().len());
        if steps.pairs.len() > MOST_PAIRS {
            return Err(Error::Data(format!(
                "{} has more than the limit of {} different pairs of an input and an output; leave \
                 times, counters and ids out of them",
                sample.name(),
                MOST_PAIRS
            )));
        }
        steps.random = chance::random_pairs(&steps);
        context.install(|| {
            let unmeasured = context.unmeasured();
            let merge = |exact| merging::targets(&part, steps.pairs.len(), exact, &unmeasured);
            let draws = self.0.members.unwrap_or(MEMBERS).saturating_sub(1);
            let (machines, cost) =
                Search::new(&steps, &merge, context, self.0.seed, self.0.effort).run(draws)?;
            let machines = machines.iter().map(|it| it.automaton(&steps)).collect::<Result<_>>()?;
            let standing = Some(Standing::new("Mealy machines", -cost, TEMPERATURE));
            Ok(Fit {
                standing,
                ..outcome(machines, &sample, &Answers::of(&part), steps.traffic.is_some())?
            })
        })
    }

    fn takes_outputs(&self) -> bool {
        true
    }
}

/// Traces from all over a large `sample`, and any other that has a new pair of an input and an output.
fn searched_part(sample: &Sample) -> Result<Cow<'_, Sample>> {
    let stride = sample.total_length().div_ceil(SEARCHED_STEPS);
    if stride < 2 {
        return Ok(Cow::Borrowed(sample));
    }
    let (alphabet, labels) = (sample.alphabet().clone(), sample.labels().clone());
    let mut part = Sample::over(alphabet, labels).with_outputs(sample.outputs().clone());
    let (mut drawn, mut seen) =
        (seed::thinned(0..sample.len(), stride).peekable(), FxHashSet::default());
    for (index, trace) in sample.iter().enumerate() {
        let known = seen.len();
        seen.extend(trace.symbols.iter().zip(trace.outputs));
        if drawn.next_if_eq(&index).is_some() || seen.len() > known {
            part.append(trace)?;
        }
    }
    Ok(Cow::Owned(part))
}
