//! The shortest inputs on which two Mealy machines give different outputs.

use rustc_hash::FxHashSet;

use super::evidence::{Evidence, Steps};
use super::product::{GUESS_COST, Paths, Product, Witness, learned};
use super::specification;
use crate::automaton::Automaton;
use crate::diff::difference::{Diff, Difference, MOST_DIFFERENCES};
use crate::diff::side::Side;
use crate::error::{counted, listed};
use crate::model::words::named;
use crate::traces::Note;
use crate::{Context, Result, Settings, Symbol};

/// The share of an ensemble's weight that must give an answer for it to be observed.
const AGREEMENT: f64 = 0.95;

/// The cost in a path of a transition whose outputs differ. A witness passes one only if it must.
const DIFFERENCE_COST: f64 = 1e7;

/// The most witnesses that are examined. Many are one difference, met in several pairs of states.
const MOST_WITNESSES: usize = 25 * MOST_DIFFERENCES;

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
    let (models, samples) = ([model(0)?, model(1)?], sides.each_ref().map(Side::sample));
    let [a, b] = models.each_ref().map(|it| counted(it.representative().states().len(), "state"));
    found.account.push(format!("The Mealy machine of A has {a}, and that of B has {b}."));

    let product = Product::new(models.each_ref(), |pair| !pair.contains(&None))?;
    let evidence = [0, 1].map(|side| Some(Evidence::of(samples[side]?, side, &product)));
    let comparison = Comparison { product, evidence, rate: settings.false_alarms() };
    let (mut witnesses, product) = (comparison.witnesses(), &comparison.product);
    for side in (0..2).filter(|&side| !product.are_exact[side]) {
        let lacking =
            product.inputs.iter().filter(|name| models[side].alphabet().number(name).is_none());
        if let lacking @ [_, ..] = &Vec::from_iter(lacking.map(str::to_owned))[..] {
            let (name, lacking) = (sides[side].name(), listed(lacking));
            found.notes.push(Note::remark(format_args!(
                "{name} never tested {lacking}, so that is not compared"
            )));
        }
        if let Some(sample) = samples[side].filter(|_| product.are_exact[1 - side]) {
            witnesses.extend(specification::check(&models[1 - side], sample, side, found));
        }
    }
    // Machines that are learned from traces nearly always differ, so guesses alone are no finding.
    if samples.iter().any(Option::is_some) && !witnesses.iter().any(|it| it.row.observed) {
        let shortest = witnesses.drain(..).map(|it| it.row).min_by_key(|row| row.after.len());
        found.account.extend(shortest.map(|Difference { event, place, .. }| {
            format!(
                "They differ only where a machine has guessed, or where the steps are too few to \
                 rule out noise. To settle the shortest such case, test {} {place}.",
                named(&event.unwrap_or_default())
            )
        }));
    }
    product.list(witnesses, found)
}

impl Comparison<'_> {
    fn output(&self, side: usize, at: usize, input: Symbol) -> Option<&str> {
        let output = self.product.edge(side, at, input)?.output?;
        Some(self.product.models[side].outputs().name(output.0))
    }

    /// Whether `output` is one of several that the machine on this `side` gives at random.
    fn may_give(&self, side: usize, at: usize, input: Symbol, output: &str) -> bool {
        let (model, own) = (self.product.models[side], self.product.spelled(side, &[input])[0]);
        let several = |state| model.representative().several(state, own);
        self.product.graph.states[at][side]
            .into_iter()
            .flat_map(several)
            .any(|it| model.outputs().name(it.output.0) == output)
    }

    /// Whether the machines answer differently. A transition that a learned machine lacks is untested.
    fn differs(&self, at: usize, input: Symbol) -> bool {
        let outputs = self.product.models[0].outputs();
        match [0, 1].map(|side| self.output(side, at, input)) {
            [Some(a), Some(b)] => {
                a != b
                    && outputs.number(a) != outputs.number(b)
                    && !self.may_give(0, at, input, b)
                    && !self.may_give(1, at, input, a)
            }
            [None, None] => false,
            [a, _] => self.product.are_exact[usize::from(a.is_some())],
        }
    }

    /// The steps of a side on a transition of the product. A model has only those of its own transition.
    fn steps(&self, side: usize, at: usize, input: Symbol) -> Steps {
        match (&self.evidence[side], self.product.edge(side, at, input)) {
            (Some(evidence), _) => evidence.steps(at, input),
            (None, Some(edge)) => Steps::counted(edge.count, edge.count - u64::from(edge.misses)),
            (None, None) => Steps::default(),
        }
    }

    fn is_taken(&self, at: usize, input: Symbol) -> bool {
        (0..2).all(|side| self.product.are_exact[side] || self.steps(side, at, input).margin() > 0)
    }

    /// A witness for each transition of the product whose outputs differ, except for those that only
    /// follow from an earlier difference.
    fn witnesses(&self) -> Vec<Witness> {
        let paths = self.product.paths(|at, input| {
            GUESS_COST * f64::from(!self.is_taken(at, input))
                + DIFFERENCE_COST * f64::from(self.differs(at, input))
        });
        let (mut witnesses, mut met) = (Vec::new(), FxHashSet::default());
        let mut is_in_step = vec![false; paths.entries.len()];
        for &at in &paths.reached {
            let mut states = self.product.graph.states[at].into_iter().enumerate();
            // After a difference, the machines are only compared in states that neither has been in.
            let is_fresh = states.clone().all(|state| !met.contains(&state));
            is_in_step[at] = paths.entries[at].is_none_or(|(from, input)| {
                is_in_step[from] && (is_fresh || !self.differs(from, input))
            });
            if is_in_step[at] && witnesses.len() < MOST_WITNESSES {
                met.extend(&mut states);
                let inputs = (0..self.product.inputs.len()).map(Symbol::new);
                let differing = inputs.filter(|&input| self.differs(at, input));
                witnesses.extend(differing.map(|input| self.witness(&paths, at, input)));
            }
        }
        witnesses
    }

    fn witness(&self, paths: &Paths, at: usize, input: Symbol) -> Witness {
        let (product, word) = (&self.product, [paths.word(at), vec![input]].concat());
        let outputs = [0, 1].map(|side| self.output(side, at, input));
        let steps = [0, 1].map(|side| self.steps(side, at, input));
        let (mut after, counts) = (product.names(&word), steps.map(|it| [it.agreeing, it.all]));
        let event = after.pop();
        let mut row = Difference::of_machines(after, event, outputs, counts);
        row.observed =
            paths.back_from(at).chain([(at, input)]).all(|(at, it)| self.is_taken(at, it));
        let mut states = product.graph.states[at].map(Some);
        for side in 0..2 {
            let own = product.spelled(side, &word);
            if let Some((evidence, output)) = self.evidence[side].as_ref().zip(outputs[side]) {
                let (p_value, example) = evidence.test(&word, at, output);
                row.p_value = Some((row.p_value.unwrap_or(0.0) + p_value).min(1.0));
                row.examples[side] = example;
            } else if !product.are_exact[side] {
                row.observed &= product.is_familiar(side, &own) && steps[side].margin() > 1;
            }
            row.observed = row.observed && self.agreement(side, &own) >= AGREEMENT;
            // An input that a machine lacks altogether is one difference, in whichever state.
            if own.last() == Some(&Symbol::UNKNOWN) {
                states[side] = Some(None);
            }
        }
        row.observed &= row.p_value.is_none_or(|it| it <= self.rate);
        Witness { states, row }
    }

    /// The share of an ensemble's weight that answers the end of `word` as its representative does.
    fn agreement(&self, side: usize, word: &[Symbol]) -> f64 {
        let (model, last) = (self.product.models[side], word.len() - 1);
        let answer =
            |member: &Automaton| member.edge(member.run(&word[..last])?, word[last])?.output;
        let (own, members) = (answer(model.representative()), model.members().iter());
        let agreeing = members.zip(model.weights()).filter(|(member, _)| answer(member) == own);
        agreeing.map(|(_, weight)| weight).sum::<f64>() / model.ensemble().total_weight
    }
}
