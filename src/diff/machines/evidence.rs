//! What the traces of one side show of the outputs that its machine gives.
//!
//! A learned machine has guessed some transitions, and may have merged a state that it rarely met into
//! another. So its counts say little about a given word. Traces that begin with that very word do, and
//! so, less surely, do traces that come to the same pair of states in the product of both machines.

use std::borrow::Cow;
use std::collections::BTreeMap;

use libm::pow;
use rustc_hash::FxHashMap;

use super::product::Product;
use crate::diff::difference::Example;
use crate::sample::Recurring;
use crate::{Sample, Symbol};

/// The chance that a trace which comes to the same pair of states as a word was truly in another
/// state. In protocols, one or two such traces misled a quarter of the time, and five never did.
const MISPLACED: f64 = 0.1;

/// Some steps of one side that have the same input.
#[derive(Clone, Copy, Default)]
pub(super) struct Steps {
    pub(super) all: u64,
    /// Those with the output of their own machine, and the position and trace of the earliest.
    pub(super) agreeing: u64,
    pub(super) earliest: Option<(usize, usize)>,
    /// The number of groups of traces with an agreeing step, and the last of them.
    groups: u64,
    last_group: Option<usize>,
}

impl Steps {
    /// Steps that are known only by their numbers.
    pub(super) fn counted(all: u64, agreeing: u64) -> Self {
        Self { all, agreeing, groups: agreeing, ..Self::default() }
    }

    /// Adds the step at this position of this trace. The steps of a `group` must come together.
    pub(super) fn add(&mut self, step: (usize, usize), group: usize, agrees: bool) {
        self.all += 1;
        if agrees {
            self.agreeing += 1;
            self.groups += u64::from(self.last_group.replace(group) != Some(group));
            self.earliest = Some(self.earliest.map_or(step, |earliest| earliest.min(step)));
        }
    }

    /// The independent steps that speak for the output, less the steps that speak against it.
    pub(super) fn margin(&self) -> u64 {
        self.groups.min(self.agreeing.saturating_sub(self.all - self.agreeing))
    }

    pub(super) fn example(&self, sample: &Sample) -> Option<Example> {
        self.earliest.map(|(position, index)| Example::of(sample, sample.trace(index), position))
    }
}

/// The traces of one side, in the product.
pub(super) struct Evidence<'a> {
    /// Its inputs are numbered as in the product.
    pub(super) sample: Cow<'a, Sample>,
    /// The number of each trace and of its group, by its inputs.
    sorted: Vec<(usize, usize)>,
    steps: FxHashMap<(usize, Symbol), Steps>,
    /// For each margin, the number of transitions of the product that have it.
    margins: BTreeMap<u64, f64>,
    /// The chance that an output is wrong, by Laplace's rule.
    noise: f64,
}

impl<'a> Evidence<'a> {
    pub(super) fn of(sample: &'a Sample, side: usize, product: &Product<'_>) -> Self {
        let (sample, model) = (sample.spelled_in(&product.inputs), product.models[side]);
        let own = Vec::from_iter(sample.outputs().iter().map(|name| model.outputs().number(name)));
        let groups = sample.groups(Recurring::Together).into_iter().enumerate();
        let mut sorted = Vec::from_iter(
            groups.flat_map(|(group, all)| all.into_iter().map(move |it| (it, group))),
        );
        let mut steps = FxHashMap::<_, Steps>::default();
        for &(index, group) in &sorted {
            let trace = sample.trace(index);
            let mut numbered = trace.symbols.iter().zip(trace.outputs).enumerate();
            numbered.try_fold(0, |at, (position, (&input, output))| {
                let expected = product.edge(side, at, input).and_then(|edge| edge.output);
                let agrees = expected.map(|it| it.0) == own[output.index()];
                steps.entry((at, input)).or_default().add((position, index), group, agrees);
                product.next(at, input)
            });
        }
        sorted.sort_by_key(|it| sample.trace(it.0).symbols);
        let mut margins = BTreeMap::new();
        steps.values().for_each(|steps| *margins.entry(steps.margin()).or_default() += 1.0);
        let edges = model.representative().all_edges().iter();
        let [misses, all] = edges.fold([1.0, 2.0], |[misses, all], edge| {
            [misses + f64::from(edge.misses), all + edge.count as f64]
        });
        Self { sample, sorted, steps, margins, noise: misses / all }
    }

    /// The steps on `input` from the pair of states numbered `at`.
    pub(super) fn steps(&self, at: usize, input: Symbol) -> Steps {
        self.steps.get(&(at, input)).copied().unwrap_or_default()
    }

    /// The p-value of the claim that the last input of `word`, which comes in the pair of states `at`,
    /// gets this `output`. It comes with an example, which begins with the word if any trace does.
    pub(super) fn test(&self, word: &[Symbol], at: usize, output: &str) -> (f64, Option<Example>) {
        let (sample, last, mut literal) = (&*self.sample, word.len() - 1, Steps::default());
        let first = self.sorted.partition_point(|it| sample.trace(it.0).symbols < word);
        let alike = self.sorted[first..]
            .iter()
            .take_while(|it| sample.trace(it.0).symbols.starts_with(word));
        for &(index, group) in alike {
            let given = sample.outputs().name(sample.trace(index).outputs[last].0);
            literal.add((last, index), group, given == output);
        }
        let placed = self.steps(at, word[last]);
        let p_value =
            self.chance(literal, self.noise).min(self.chance(placed, self.noise + MISPLACED));
        (p_value, literal.example(sample).or_else(|| placed.example(sample)))
    }

    /// A bound on the chance that any transition has a wrong output with the margin of `steps`, if each
    /// step misleads with this `probability`.
    fn chance(&self, steps: Steps, probability: f64) -> f64 {
        let wrong = |(&margin, count): (&u64, &f64)| {
            count * pow(probability, margin.max(steps.margin()) as f64)
        };
        if steps.margin() == 0 { 1.0 } else { self.margins.iter().map(wrong).sum() }
    }
}
