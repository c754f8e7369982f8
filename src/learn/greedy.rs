//! One automaton, by FlexFringe's greedy loop.

use super::rules::MergerJob;
use super::{Fit, Labelled, Learner, Rules};
use crate::automaton::Color;
use crate::merge::evidence::Evidence;
use crate::merge::greedy::greedy;
use crate::merge::merger::Merger;
use crate::settings::Heuristic;
use crate::{Context, Result, Sample};

/// If learning is cut short, the states that are not red are kept only of a tree up to this size.
const MOST_UNFINISHED_NODES: usize = 100_000;

/// Applies the best refinement until none is left.
#[derive(Clone, Debug)]
pub struct Greedy {
    /// Which merges are valid, and how good each is.
    pub rules: Rules,
    /// The seed of the noise on scores, if the rules add any.
    pub seed: u64,
    /// Whether to fill [`Fit::with_sinks`].
    pub with_sinks: bool,
}

impl Learner for Greedy {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        self.rules.run(self, &sample, context)
    }

    fn takes_outputs(&self) -> bool {
        self.rules.heuristic == Heuristic::Mealy
    }
}

impl MergerJob for Greedy {
    fn run<E: Evidence>(
        &self,
        mut merger: Merger<'_, E>,
        sample: &Sample,
        context: &Context<'_>,
    ) -> Result<Fit> {
        let Self { rules, seed, with_sinks } = self;
        let complete = greedy(&mut merger, *seed, context)?;
        // The red states alone would forget the traces that learning did not get to. But the rest of a
        // large prefix tree only spells out those traces, and takes long to write.
        let palest = if complete || merger.engine.tree.len() > MOST_UNFINISHED_NODES {
            merger.palest_kept()
        } else {
            Color::White
        };
        let mut fit =
            Fit::new(rules.model(vec![merger.states_up_to(palest).count(sample)?], sample)?);
        if *with_sinks && !rules.merging.keep_white {
            fit.with_sinks = Some(merger.states_up_to(Color::White).count(sample)?);
        }
        Ok(fit)
    }
}
