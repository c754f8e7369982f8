//! The shortest traces to which two classifiers give different labels.
//!
//! The product of the representatives proposes a word for each pair of states, and the whole models
//! label it. Two classifiers that are learned from one source differ by chance. So a side with traces
//! holds some out, and a change from one label to another is listed only if, of the held-out traces
//! on which the models differ in that way, significantly more than half have their own side's label.

use std::collections::BTreeMap;

use rand::seq::SliceRandom;
use rustc_hash::FxHashMap;

use super::product::{GUESS_COST, Product, Witness, learned};
use crate::diff::difference::{Diff, Difference, Example};
use crate::diff::side::Side;
use crate::math::beta_cumulative;
use crate::sample::Recurring;
use crate::traces::Note;
use crate::{Context, Model, Result, Sample, Settings, Symbol, parallel, seed};

/// One group of traces in this number is held out.
const HELD_OUT_EVERY: usize = 3;

/// The most pairs of states whose words are labelled. Each costs a prediction of both models.
const MOST_WORDS: usize = 50_000;

/// The probability that a model must give a label for it to be observed.
const CONFIDENCE: f64 = 0.9;

/// The label of each side.
type Labels<'a> = [&'a str; 2];

/// The traces of one side in some class: how many there are, and which have that side's label.
#[derive(Clone, Default)]
struct Votes {
    all: u64,
    own: Vec<usize>,
}

impl Votes {
    fn add(&mut self, index: usize, is_own: bool) {
        self.all += 1;
        self.own.extend(is_own.then_some(index));
    }

    /// The chance of as many own labels among tosses of a fair coin.
    fn p_value(&self) -> f64 {
        let (own, others) = (self.own.len() as f64, self.all as f64 - self.own.len() as f64);
        if own == 0.0 { 1.0 } else { beta_cumulative(own, others + 1.0, 0.5) }
    }
}

/// Adds the differences between two sides with labels to `found`.
pub(in crate::diff) fn compare(
    sides: &[Side; 2],
    settings: &Settings,
    rate: f64,
    context: &Context<'_>,
    found: &mut Diff,
) -> Result<()> {
    let model = |side: usize| match &sides[side] {
        Side::Traces(sample) => {
            let (training, held_out) = divided(sample, settings.learner.seed);
            Ok((learned(&sample.select(training)?, side, settings, context)?, held_out))
        }
        Side::Model { model, .. } => Ok::<_, crate::Error>((model.clone(), Vec::new())),
    };
    let [(a, held_out_a), (b, held_out_b)] = [model(0)?, model(1)?];
    let product = Product::new([&a, &b], |pair| *pair != [None; 2])?;
    let samples = sides.each_ref().map(Side::sample);
    let spelled = samples.map(|it| it.map(|sample| sample.spelled_in(&product.inputs)));
    let traced = || (0..2).filter_map(|side| Some((side, spelled[side].as_deref()?)));

    let mut classes = BTreeMap::<Labels<'_>, [Votes; 2]>::new();
    let mut ending = FxHashMap::<usize, [Vec<usize>; 2]>::default();
    for (side, sample) in traced() {
        let held_out = [&held_out_a, &held_out_b][side];
        let answers = parallel::map_range(held_out.len(), |at| {
            answers(&product, sample.trace(held_out[at]).symbols).0
        });
        for (&index, labels) in held_out.iter().zip(answers).filter(|(_, [a, b])| a != b) {
            classes.entry(labels).or_default()[side]
                .add(index, label(sample, index) == Some(labels[side]));
        }
        for index in (0..sample.len()).filter(|&index| label(sample, index).is_some()) {
            let end = sample
                .trace(index)
                .symbols
                .iter()
                .try_fold(0, |at, &input| product.next(at, input));
            end.into_iter().for_each(|end| ending.entry(end).or_default()[side].push(index));
        }
    }
    // One source cannot favour both labels, so it is enough that each side passes its own test.
    let p_value = |labels: &Labels<'_>| {
        let of_side = |(side, _): (usize, _)| {
            classes.get(labels).map_or(1.0, |votes: &[Votes; 2]| votes[side].p_value())
        };
        traced().map(of_side).reduce(f64::max).map(|it| (it * classes.len().max(1) as f64).min(1.0))
    };
    let row = |word: &[Symbol], labels: Labels<'_>, votes: [&Votes; 2]| {
        let example = |side: usize| {
            let sample = samples[side]?;
            let traces = votes[side].own.iter().map(|&index| sample.trace(index));
            traces
                .min_by_key(|it| it.symbols.len())
                .map(|it| Example::of(sample, it, it.symbols.len()))
        };
        let counts = votes.map(|it| [it.own.len() as u64, it.all]);
        let row = Difference::of_machines(product.names(word), None, labels.map(Some), counts);
        Difference { p_value: p_value(&labels), examples: [0, 1].map(example), ..row }
    };

    let is_taken = |at, input| {
        (0..2).all(|side| {
            product.are_exact[side] || product.edge(side, at, input).is_some_and(|it| it.count > 0)
        })
    };
    let paths = product.paths(|at, input| GUESS_COST * f64::from(!is_taken(at, input)));
    if paths.reached.len() > MOST_WORDS {
        found.notes.push(Note::remark("the classifiers are too large to compare on long traces"));
    }
    let witnesses = parallel::map_range(paths.reached.len().min(MOST_WORDS), |rank| {
        let (at, word) = (paths.reached[rank], paths.word(paths.reached[rank]));
        let (pair, (labels, confidence)) = (product.graph.states[at], answers(&product, &word));
        if labels[0] == labels[1] || p_value(&labels).is_some_and(|it| it > rate) {
            return None;
        }
        let mut votes = [Votes::default(), Votes::default()];
        for (side, sample) in traced() {
            for &index in ending.get(&at).map_or(&[][..], |it| &it[side]) {
                votes[side].add(index, label(sample, index) == Some(labels[side]));
            }
        }
        let is_seen = |side: usize| match samples[side] {
            Some(_) => 2 * votes[side].own.len() as u64 > votes[side].all,
            None if product.are_exact[side] => true,
            None => {
                has_ended(product.models[side], pair[side], labels[side])
                    && product.is_familiar(side, &product.spelled(side, &word))
            }
        };
        let observed = paths.back_from(at).all(|(at, input)| is_taken(at, input))
            && (0..2).all(|side| is_seen(side) && confidence[side] >= CONFIDENCE);
        let row = Difference { observed, ..row(&word, labels, votes.each_ref()) };
        Some(Witness { states: pair.map(Some), row })
    });
    let mut witnesses = Vec::from_iter(witnesses.into_iter().flatten());

    // The representatives may not show what decides a label. Then a held-out trace is the witness.
    for (labels, votes) in classes.iter().filter(|it| p_value(it.0).is_some_and(|it| it <= rate)) {
        let is_shown =
            |it: &Difference| it.observed && [it.a.name(), it.b.name()] == labels.map(Some);
        if !witnesses.iter().any(|it| is_shown(&it.row)) {
            let words = traced().flat_map(|(side, sample)| {
                votes[side].own.iter().map(|&it| sample.trace(it).symbols)
            });
            let shortest = words.min_by_key(|word| word.len());
            let rows = shortest.map(|word| row(word, *labels, votes.each_ref()));
            witnesses.extend(rows.map(|row| Witness { states: [None; 2], row }));
        }
    }
    found.account.push("The labels that a classifier of each side gives were compared.".to_owned());
    product.list(witnesses, found)
}

/// The traces to learn from, and one trace of each group that is held out.
fn divided(sample: &Sample, seed: u64) -> (Vec<usize>, Vec<usize>) {
    let mut groups = sample.groups(Recurring::Apart);
    groups.shuffle(&mut seed::stream(seed, b"diff    ", [0, 0]));
    let (held_out, training) = groups.split_at(groups.len() / HELD_OUT_EVERY);
    let labelled =
        |group: &Vec<usize>| group.iter().copied().find(|&it| label(sample, it).is_some());
    let mut training = training.concat();
    training.sort_unstable();
    (training, held_out.iter().filter_map(labelled).collect())
}

fn label(sample: &Sample, index: usize) -> Option<&str> {
    sample.trace(index).label.map(|label| sample.labels().name(label.0))
}

/// The label that each model gives `word`, and its probability.
fn answers<'a>(product: &Product<'a>, word: &[Symbol]) -> (Labels<'a>, [f64; 2]) {
    let models = product.models;
    let best = [0, 1].map(|side| {
        models[side].voters.probabilities_of(&product.spelled(side, word)).prediction()
    });
    (
        [0, 1].map(|side| models[side].labels().name(best[side].label.0)),
        best.map(|it| it.probability),
    )
}

/// Whether most training traces of `model` that end in `state` have this `label`.
fn has_ended(model: &Model, state: Option<crate::StateId>, label: &str) -> bool {
    let own = state.and_then(|state| model.representative().states()[state.index()].label);
    own.is_some_and(|own| model.labels().name(own.0) == label)
}
