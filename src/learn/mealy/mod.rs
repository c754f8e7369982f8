//! Learns an ensemble of Mealy machines. `docs/mealy-search.md` explains the method.
//!
//! [`steps`] holds the data and [`table`] a machine. [`likelihood`] and [`prior`] score it,
//! [`moves`] change it, and a [`chain`] anneals it. [`search`] runs the chains, which now and then
//! jump to what [`merging`] finds.

mod chain;
mod likelihood;
mod merging;
mod moves;
mod prior;
mod reduce;
mod search;
mod steps;
mod table;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use self::chain::Machine;
use self::search::Search;
use self::steps::Steps;
use self::table::START;
use super::{Finding, Fit, Labelled, Learner, SearchOptions};
use crate::automaton::graph::Graph;
use crate::automaton::{Automaton, Builder};
use crate::model::{Members, Standing};
use crate::{Context, Error, Model, Result, Sample, Symbol, parallel, seed};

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
        let traces = part.iter().map(|trace| (trace.symbols, trace.outputs));
        let steps = Steps::new(traces, sample.alphabet().len());
        if steps.pairs.len() > MOST_PAIRS {
            return Err(Error::Data(format!(
                "{} has more than the limit of {} different pairs of an input and an output; leave \
                 times, counters and ids out of them",
                sample.name(),
                MOST_PAIRS
            )));
        }
        context.install(|| {
            let unmeasured = context.unmeasured();
            let merge = |exact| merging::targets(&part, steps.pairs.len(), exact, &unmeasured);
            let draws = self.0.members.unwrap_or(MEMBERS).saturating_sub(1);
            let (machines, cost) =
                Search::new(&steps, &merge, context, self.0.seed, self.0.effort).run(draws)?;
            let model = Model::over(&sample, members(&machines, &steps, &sample)?, None)?;
            let findings = findings(&model, &sample)?;
            let standing = Some(Standing::new("Mealy machines", -cost, TEMPERATURE));
            Ok(Fit { findings, standing, ..Fit::new(model) })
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

/// Each different one of `machines`, weighted by its repeats. The first represents them.
fn members(machines: &[Machine], steps: &Steps, sample: &Sample) -> Result<Members> {
    let (mut automata, mut weights) = (Vec::new(), Vec::new());
    for machine in machines {
        let automaton = automaton(machine, steps)?;
        match automata.iter().position(|other| *other == automaton) {
            Some(place) => weights[place] += 1.0,
            None => {
                automata.push(automaton);
                weights.push(1.0);
            }
        }
    }
    let automata = parallel::map(automata, |automaton| automaton.counted(sample));
    Ok(Members { automata, weights, representative: 0 })
}

/// The states that `machine` can reach, numbered breadth first.
fn automaton(Machine { targets, pairs }: &Machine, steps: &Steps) -> Result<Automaton> {
    let inputs = steps.inputs();
    let graph = Graph::explore(targets[START] as usize, |state| {
        (0..inputs).filter(|&input| !steps.pairs_of[input].is_empty()).map(move |input| {
            let entry = state * inputs + input;
            let output = steps.pairs[pairs[entry] as usize].1;
            ((Symbol::new(input), Some(output)), targets[entry] as usize)
        })
    });
    Builder::of_graph(&graph, |&step| step, |_| None).finish(inputs, 1)
}

fn findings(model: &Model, sample: &Sample) -> Result<Vec<Finding>> {
    let shown = model.representative();
    let edges = || shown.all_edges().iter();
    let guessed = edges().filter(|edge| edge.count == 0).count();
    let mut findings = vec![Finding::Transitions { all: shown.edge_count(), guessed }];
    let wrong: u64 = edges().map(|edge| u64::from(edge.misses)).sum();
    let steps = sample.total_length();
    let wrong_outputs = || {
        let deviations = model.transducer()?.deviations(sample)?.into_iter().zip(sample.iter());
        let mut traces = Vec::from_iter(deviations.filter_map(|(it, trace)| it.map(|_| trace)));
        traces.sort_by_key(|trace| trace.origin.line);
        let (file, lines, ids) = super::finding::places(sample, traces);
        Ok::<_, Error>(Finding::WrongOutputs { file, steps, wrong: wrong as usize, lines, ids })
    };
    findings.push(match wrong {
        0 => Finding::AgreesWithAll { steps },
        _ => wrong_outputs()?,
    });
    Ok(findings)
}
