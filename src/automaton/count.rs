//! Counts a sample's traces in an automaton.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::{Automaton, Builder, NOWHERE, OutputCount, StateTally, majority, span};
use crate::{Label, Output, Result, Sample, StateId};

impl Builder {
    /// The automaton over the symbols and labels of `sample`, with its
    /// [counts](Automaton::counted).
    pub fn count(self, sample: &Sample) -> Result<Automaton> {
        Ok(self.finish(sample.alphabet().len(), sample.labels().len())?.counted(sample))
    }
}

impl Automaton {
    /// Replaces all counts, and so the states' labels, with those of `sample`, which must number
    /// its symbols as the automaton does. A trace counts for as long as it stays inside;
    /// unlabelled traces do not count. If the sample has outputs, a transition gets the commonest
    /// among its steps. It keeps its own on a tie, and if no step takes it.
    #[must_use]
    pub fn counted(self, sample: &Sample) -> Self {
        self.counted_with(sample, |_, _| false)
    }

    /// The same automaton with these further outputs, unless they do not fit its transitions.
    pub(crate) fn with_further(self, further: Vec<(u32, OutputCount)>) -> Option<Self> {
        let fit = |same: &[(u32, OutputCount)]| {
            let steps: u64 = same.iter().map(|it| u64::from(it.1.count)).sum();
            self.edges.get(same[0].0 as usize).is_some_and(|edge| steps <= edge.misses.into())
        };
        let are_sound =
            further.is_sorted_by_key(|it| it.0) && further.chunk_by(|a, b| a.0 == b.0).all(fit);
        are_sound.then_some(Self { further, ..self })
    }

    /// As [`counted`](Self::counted). Another output than the commonest is a further one if
    /// `is_further` says so of its steps and those of its transition.
    pub(crate) fn counted_with(
        mut self,
        sample: &Sample,
        is_further: impl Fn(u32, u32) -> bool,
    ) -> Self {
        let mut words = vec![Vec::new(); sample.labels().len()];
        for (label, word) in sample.iter().filter_map(|trace| Some((trace.label?, trace.symbols))) {
            words[label.index()].push(word);
        }

        // One label at a time, so that memory does not grow with states times labels.
        let mut uses = vec![0u32; self.edges.len()];
        let mut visits = vec![[0u32; 2]; self.states.len()];
        let mut visited = Vec::new();
        let mut tallies = Vec::new();
        for (label, same_label) in (0..).map(Label).zip(words) {
            let mut visit = |state: StateId, kind: usize| {
                if visits[state.index()] == [0, 0] {
                    visited.push(state);
                }
                visits[state.index()][kind] += 1;
            };
            for word in same_label {
                let end = word.iter().try_fold(StateId::ROOT, |state, &symbol| {
                    let step = self.step(state, symbol);
                    visit(state, PASSES);
                    *uses.get_mut(step.edge as usize)? += 1;
                    (step.target != NOWHERE).then_some(StateId(step.target))
                });
                if let Some(state) = end {
                    visit(state, ENDS);
                }
            }
            for state in visited.drain(..) {
                let counts = std::mem::take(&mut visits[state.index()]).map(u64::from);
                tallies.push((
                    state,
                    StateTally { label, ends: counts[ENDS], passes: counts[PASSES] },
                ));
            }
        }

        self.edges.iter_mut().zip(uses).for_each(|(edge, count)| edge.count = count.into());
        tallies.sort_by_key(|&(state, _)| state);
        self.tally_starts = vec![0; self.states.len() + 1];
        tallies.iter().for_each(|(state, _)| self.tally_starts[state.index() + 1] += 1);
        (1..=self.states.len()).for_each(|at| self.tally_starts[at] += self.tally_starts[at - 1]);
        self.tallies = tallies.into_iter().map(|(_, tally)| tally).collect();
        for (position, state) in (0..).map(StateId).zip(&mut self.states) {
            state.label = majority(&self.tallies[span(&self.tally_starts, position)]);
        }
        if sample.has_outputs() {
            self.count_outputs(sample, is_further);
        }
        self
    }

    fn count_outputs(&mut self, sample: &Sample, is_further: impl Fn(u32, u32) -> bool) {
        let mut counts: FxHashMap<(u32, Output), u32> = FxHashMap::default();
        for trace in sample.iter().filter(|trace| trace.label.is_some()) {
            let mut steps = trace.symbols.iter().zip(trace.outputs);
            steps.try_fold(StateId::ROOT, |state, (&symbol, &output)| {
                let step = Some(self.step(state, symbol)).filter(|step| step.edge != NOWHERE)?;
                *counts.entry((step.edge, output)).or_default() += 1;
                (step.target != NOWHERE).then_some(StateId(step.target))
            });
        }
        let mut best = vec![None; self.edges.len()];
        for (&(edge, output), &count) in &counts {
            let (edge, best) = (&self.edges[edge as usize], &mut best[edge as usize]);
            *best = (*best).max(Some((count, edge.output == Some(output), Reverse(output))));
        }
        for (edge, best) in self.edges.iter_mut().zip(best) {
            edge.misses = best.map_or(0, |(count, ..)| edge.count as u32 - count);
            edge.output = best.map(|(.., Reverse(output))| output).or(edge.output);
        }
        let further =
            counts.into_iter().map(|((edge, output), count)| (edge, OutputCount { output, count }));
        self.further = Vec::from_iter(further.filter(|&(edge, OutputCount { output, count })| {
            let edge = &self.edges[edge as usize];
            edge.output != Some(output) && is_further(count, edge.count as u32)
        }));
        self.further.sort_unstable_by_key(|&(edge, it)| (edge, Reverse(it.count), it.output));
    }
}

const ENDS: usize = 0;
const PASSES: usize = 1;
