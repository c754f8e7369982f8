//! The shortest inputs on which two Mealy machines give different outputs.
//!
//! A machine that is learned from traces has guessed some transitions, and may have merged a state
//! that it rarely met into another. So the traces are run through the product of both machines. An
//! answer is *observed* if traces of its side took every transition of the product on the way to it,
//! and the members of its ensemble agree.

use std::collections::BTreeMap;

use libm::pow;
use rustc_hash::{FxHashMap, FxHashSet};

use super::product::{GUESS_COST, Pair, Paths, Product, learned};
use crate::diff::difference::{
    Change, Diff, Difference, Example, MOST_DIFFERENCES, Quantity, after_words,
};
use crate::diff::side::Side;
use crate::error::{counted, listed};
use crate::model::words::named;
use crate::sample::Recurring;
use crate::traces::Note;
use crate::{Context, Result, Sample, Settings, StateId, Symbol};

/// The share of an ensemble's weight that must give an answer for it to be observed.
const AGREEMENT: f64 = 0.95;

/// The cost in a path of a transition whose outputs differ. A witness passes one only if it must.
const DIFFERENCE_COST: f64 = 1e7;

/// The most witnesses that are examined. Many are one difference, met in several pairs of states.
const MOST_WITNESSES: usize = 25 * MOST_DIFFERENCES;

/// The steps of one side that take a transition of the product.
#[derive(Clone, Copy, Default)]
struct Steps {
    all: u64,
    /// Those with the output of their own machine, and the trace and position of the earliest.
    agreeing: u64,
    example: Option<(usize, usize)>,
    /// The number of groups of traces with an agreeing step, and the last of them.
    groups: u64,
    last_group: usize,
}

impl Steps {
    /// The independent steps that speak for the output, less the steps that speak against it.
    fn margin(&self) -> u64 {
        self.groups.min(self.agreeing.saturating_sub(self.all - self.agreeing))
    }
}

/// The traces of one side, in the product.
struct Evidence<'a> {
    sample: &'a Sample,
    steps: FxHashMap<(usize, Symbol), Steps>,
    /// For each margin, the number of transitions that have it.
    margins: BTreeMap<u64, f64>,
    /// The chance that an output is wrong, by Laplace's rule.
    noise: f64,
}

struct Comparison<'a> {
    product: Product<'a>,
    evidence: [Option<Evidence<'a>>; 2],
    rate: f64,
}

/// Adds the differences between two sides with outputs to `found`.
pub(in crate::diff) fn compare(
    sides: &[Side; 2],
    settings: &Settings,
    context: &Context<'_>,
    found: &mut Diff,
) -> Result<()> {
    let model = |side: usize| match &sides[side] {
        Side::Traces(sample) => learned(sample, side, settings, context),
        Side::Model { model, .. } => Ok(model.clone()),
    };
    let models = [model(0)?, model(1)?];
    let product = Product::new(models.each_ref(), |pair| !pair.contains(&None))?;
    let evidence = [0, 1].map(|side| Some(Evidence::of(sides[side].sample()?, side, &product)));
    let comparison = Comparison { product, evidence, rate: settings.false_alarms() };
    let mut witnesses = comparison.witnesses();
    for side in [0, 1] {
        comparison.check_specification(side, &mut witnesses, found);
    }

    let [a, b] = models.each_ref().map(|it| counted(it.representative().states().len(), "state"));
    found.account.push(format!("The Mealy machine of A has {a}, and that of B has {b}."));
    if sides.iter().any(|side| side.sample().is_some()) {
        found
            .notes
            .extend([0, 1].into_iter().filter_map(|side| comparison.on_untested(sides, side)));
        // Learned machines nearly always differ somewhere, so guesses alone are no finding.
        if !witnesses.iter().any(|it| it.1.observed) {
            found.account.extend(witnesses.iter().min_by_key(|it| it.1.after.len()).map(|(_, it)| {
                format!(
                    "They differ only where a machine has guessed, or where the steps are too few to \
                     rule out noise. To settle the shortest such input, test {} {}.",
                    named(it.event.as_deref().unwrap_or_default()),
                    it.place
                )
            }));
            witnesses.clear();
        }
    }
    comparison.product.list(witnesses, found)
}

impl<'a> Evidence<'a> {
    fn of(sample: &'a Sample, side: usize, product: &Product<'_>) -> Self {
        let (spelled, model) = (sample.spelled_in(&product.inputs), product.models[side]);
        let own = Vec::from_iter(sample.outputs().iter().map(|name| model.outputs().number(name)));
        let mut steps = FxHashMap::<_, Steps>::default();
        for (group, traces) in (1..).zip(sample.groups(Recurring::Together)) {
            for (index, trace) in traces.into_iter().map(|index| (index, spelled.trace(index))) {
                let mut pair = Some(0);
                for (position, (&input, output)) in
                    trace.symbols.iter().zip(trace.outputs).enumerate()
                {
                    let Some(at) = pair else { break };
                    let expected = product.edge(side, at, input).and_then(|edge| edge.output);
                    let steps = steps.entry((at, input)).or_default();
                    steps.all += 1;
                    if expected.map(|it| it.0) == own[output.index()] {
                        steps.agreeing += 1;
                        steps.groups +=
                            u64::from(std::mem::replace(&mut steps.last_group, group) != group);
                        steps.example =
                            steps.example.filter(|it| it.1 <= position).or(Some((index, position)));
                    }
                    pair = product.next(at, input);
                }
            }
        }
        let mut margins = BTreeMap::new();
        steps.values().for_each(|steps| *margins.entry(steps.margin()).or_default() += 1.0);
        let edges = model.representative().all_edges().iter();
        let [misses, all] = edges.fold([1.0, 2.0], |[misses, all], edge| {
            [misses + f64::from(edge.misses), all + edge.count as f64]
        });
        Self { sample, steps, margins, noise: misses / all }
    }

    /// A bound on the chance that noise alone gives any transition a wrong output with this `margin`.
    fn p_value(&self, margin: u64) -> f64 {
        self.margins
            .iter()
            .map(|(&own, count)| count * pow(self.noise, own.max(margin) as f64))
            .sum()
    }
}

impl Comparison<'_> {
    fn output(&self, side: usize, at: usize, input: Symbol) -> Option<&str> {
        let output = self.product.edge(side, at, input)?.output?;
        Some(self.product.models[side].outputs().name(output.0))
    }

    /// Whether the machines answer differently. A transition that a learned machine lacks is untested.
    fn differs(&self, at: usize, input: Symbol) -> bool {
        match [0, 1].map(|side| self.output(side, at, input)) {
            [Some(a), Some(b)] => {
                let outputs = self.product.models[0].outputs();
                a != b && outputs.number(a) != outputs.number(b)
            }
            [None, None] => false,
            [a, _] => self.product.are_exact[usize::from(a.is_some())],
        }
    }

    /// The steps of a side on a transition. Those of a model are known only by its own transition.
    fn steps(&self, side: usize, at: usize, input: Symbol) -> Steps {
        let Some(evidence) = &self.evidence[side] else {
            let (all, misses) =
                self.product.edge(side, at, input).map_or((0, 0), |it| (it.count, it.misses));
            let agreeing = all - u64::from(misses);
            return Steps { all, agreeing, groups: agreeing, ..Steps::default() };
        };
        evidence.steps.get(&(at, input)).copied().unwrap_or_default()
    }

    fn is_taken(&self, at: usize, input: Symbol) -> bool {
        (0..2).all(|side| self.product.are_exact[side] || self.steps(side, at, input).margin() > 0)
    }

    /// A witness for each transition of the product whose outputs differ, except for those that only
    /// follow from an earlier difference.
    fn witnesses(&self) -> Vec<(Pair, Difference)> {
        let paths = self.product.paths(|at, input| {
            GUESS_COST * f64::from(!self.is_taken(at, input))
                + DIFFERENCE_COST * f64::from(self.differs(at, input))
        });
        let (mut witnesses, mut met) =
            (Vec::new(), FxHashSet::<(usize, Option<StateId>)>::default());
        let mut is_in_step = vec![false; paths.entries.len()];
        for &at in &paths.reached {
            let pair = self.product.graph.states[at];
            // After a difference, the machines are only compared in states that neither has been in.
            let is_fresh = (0..2).all(|side| !met.contains(&(side, pair[side])));
            is_in_step[at] = paths.entries[at].is_none_or(|(from, input)| {
                is_in_step[from] && (is_fresh || !self.differs(from, input))
            });
            if is_in_step[at] && witnesses.len() < MOST_WITNESSES {
                met.extend(pair.into_iter().enumerate());
                let inputs = (0..self.product.inputs.len()).map(Symbol::new);
                let differing = inputs.filter(|&input| self.differs(at, input));
                witnesses.extend(differing.map(|input| self.witness(&paths, at, input)));
            }
        }
        witnesses
    }

    fn witness(&self, paths: &Paths, at: usize, input: Symbol) -> (Pair, Difference) {
        let (word, steps) = (paths.word(at), [0, 1].map(|side| self.steps(side, at, input)));
        let p_values = self
            .evidence
            .iter()
            .zip(steps)
            .filter_map(|(it, steps)| Some(it.as_ref()?.p_value(steps.margin())));
        let p_value = p_values.reduce(|a, b| a + b).map(|sum| sum.min(1.0));
        let observed =
            paths.back_from(at).chain([(at, input)]).all(|(at, input)| self.is_taken(at, input))
                && (0..2).all(|side| self.agreement(side, &word, input) >= AGREEMENT)
                && p_value.is_none_or(|it| it <= self.rate);
        let example = |side: usize| {
            let (sample, (index, position)) =
                (self.evidence[side].as_ref()?.sample, steps[side].example?);
            Some(Example::of(sample, sample.trace(index), position))
        };
        let outputs = [0, 1].map(|side| self.output(side, at, input));
        let row = row(self.product.names(&word), self.product.inputs.name(input.0), outputs, steps);
        let mut pair = self.product.graph.states[at];
        // An input that a machine lacks altogether is one difference, in whichever state.
        for side in (0..2).filter(|&side| self.product.spelled(side, &[input]) == [Symbol::UNKNOWN])
        {
            pair[side] = None;
        }
        (pair, Difference { p_value, observed, examples: [0, 1].map(example), ..row })
    }

    /// The share of an ensemble's weight that answers `input` after `word` as its representative does.
    fn agreement(&self, side: usize, word: &[Symbol], input: Symbol) -> f64 {
        let (model, word) = (self.product.models[side], self.product.spelled(side, word));
        let input = self.product.spelled(side, &[input])[0];
        let answer =
            |member: &crate::automaton::Automaton| member.edge(member.run(&word)?, input)?.output;
        let (own, members) = (answer(model.representative()), model.members().iter());
        let agreeing = members.zip(model.weights()).filter(|(member, _)| answer(member) == own);
        agreeing.map(|(_, weight)| weight).sum::<f64>() / model.ensemble().total_weight
    }

    /// If this `side` has traces and the other is a specification, adds the first step of each trace
    /// that breaks it. The learner takes a rare fault for noise, but a system that never gave two
    /// answers to the same inputs has none.
    fn check_specification(
        &self,
        side: usize,
        witnesses: &mut Vec<(Pair, Difference)>,
        found: &mut Diff,
    ) {
        let (specification, is_exact) =
            (self.product.models[1 - side], self.product.are_exact[1 - side]);
        let Some(sample) = self.evidence[side].as_ref().filter(|_| is_exact).map(|it| it.sample)
        else {
            return;
        };
        let (spelled, machine) =
            (sample.spelled_in(specification.alphabet()), specification.representative());
        let (mut faults, mut broken) = (BTreeMap::<_, (u64, (usize, usize))>::new(), 0);
        for (index, trace) in spelled.iter().enumerate() {
            let mut state = StateId::ROOT;
            for (position, (&input, output)) in trace.symbols.iter().zip(trace.outputs).enumerate()
            {
                let (expected, given) = (
                    machine.edge(state, input).and_then(|it| it.output),
                    sample.outputs().name(output.0),
                );
                if expected.is_none_or(|it| Some(it.0) != specification.outputs().number(given)) {
                    let key = (state, sample.trace(index).symbols[position], expected, given);
                    let (count, first) = faults.entry(key).or_insert((0, (position, index)));
                    (*count, *first, broken) =
                        (*count + 1, (*first).min((position, index)), broken + 1);
                    break;
                }
                state = machine.next(state, input).unwrap_or(state);
            }
        }
        found.account.push(format!(
            "{broken} of {} break the specification.",
            counted(sample.len(), "trace")
        ));
        if !is_deterministic(sample) {
            found.notes.push(Note::remark(format_args!(
                "{} has different outputs for the same inputs, so only consistent differences are \
                 listed; `mergeforest predict` with the dot file lists each trace that breaks it",
                sample.name()
            )));
            return;
        }
        for ((state, input, expected, given), (count, (position, index))) in faults {
            let name = |symbol: &Symbol| sample.alphabet().name(symbol.0).to_owned();
            let after = sample.trace(index).symbols[..position].iter().map(name).collect();
            let (mut outputs, mut steps) = ([Some(given); 2], [Steps::default(); 2]);
            outputs[1 - side] = expected.map(|it| specification.outputs().name(it.0));
            (steps[side].all, steps[side].agreeing) = (count, count);
            let mut row =
                Difference { p_value: Some(0.0), ..row(after, &name(&input), outputs, steps) };
            row.examples[side] = Some(Example::of(sample, sample.trace(index), position));
            // The trace has no state, so its side gets a number that no state has.
            let mut pair = [Some(StateId(u32::MAX - state.0)); 2];
            pair[1 - side] =
                Some(state).filter(|_| specification.alphabet().number(&name(&input)).is_some());
            witnesses.push((pair, row));
        }
    }

    /// The note on the inputs that the traces on this `side` never have.
    fn on_untested(&self, sides: &[Side; 2], side: usize) -> Option<Note> {
        let own = sides[side].sample()?.alphabet();
        let lacking = self.product.inputs.iter().filter(|name| own.number(name).is_none());
        let lacking = Vec::from_iter(lacking.map(str::to_owned));
        (!lacking.is_empty()).then(|| {
            Note::remark(format_args!(
                "{} never tests {}, so that is not compared",
                sides[side].name(),
                listed(&lacking)
            ))
        })
    }
}

/// An observed difference without a p-value or examples.
fn row(
    after: Vec<String>,
    input: &str,
    outputs: [Option<&str>; 2],
    steps: [Steps; 2],
) -> Difference {
    let (kind, what) = match outputs {
        [None, _] => (Change::New, "is new"),
        [_, None] => (Change::Gone, "is gone"),
        _ => (Change::Output, "has another output"),
    };
    let [a, b] =
        outputs.map(|it| it.map_or(Quantity::Missing, |name| Quantity::Name(name.to_owned())));
    let (counts, totals) = (steps.map(|it| it.agreeing), steps.map(|it| it.all));
    Difference {
        kind,
        event: Some(input.to_owned()),
        cells: [a.words(counts[0], totals[0]), b.words(counts[1], totals[1])],
        a,
        b,
        p_value: None,
        observed: true,
        what: format!("{} {what}", named(input)),
        place: after_words(&after),
        after,
        size: None,
        counts,
        totals,
        examples: [None, None],
    }
}

/// Whether traces that begin with the same inputs have the same outputs for them.
fn is_deterministic(sample: &Sample) -> bool {
    let mut tree = FxHashMap::default();
    sample.iter().all(|trace| {
        let mut steps = trace.symbols.iter().zip(trace.outputs);
        let end = steps.try_fold(0, |node, (&input, &output)| {
            let new = (tree.len() + 1, output);
            Some(*tree.entry((node, input)).or_insert(new))
                .filter(|it| it.1 == output)
                .map(|it| it.0)
        });
        end.is_some()
    })
}
