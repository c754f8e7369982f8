//! The probabilities of training traces, with their own counts taken out of the model.
//!
//! The states and transitions stay as they were learned, so this costs one pass and no search. But
//! a transition that only these traces took is gone, and a symbol that only they had is unknown.
//!
//! Traces that give each other away, such as the windows of one, are taken out as a *group*. Copies
//! of a trace stay apart: a new trace may well repeat a training trace.

use rustc_hash::FxHashMap;

use super::backoff::Counts;
use super::density::Emitter;
use super::markov::histories;
use super::{Density, Model};
use crate::automaton::Automaton;
use crate::parallel;
use crate::{Sample, StateId, Symbol, seed};

/// About the most symbols in distinct groups. Of a larger sample, a part is held out, since more
/// scores would hardly move a p-value.
const MOST_SYMBOLS: usize = 1_000_000;

/// The training traces that are to be held out.
pub(super) struct Chosen<'s> {
    /// The distinct groups, each with its copies. Logs repeat themselves, so there are often few.
    groups: Vec<(Vec<&'s [Symbol]>, u32)>,
    /// For each trace of the sample that is chosen, its position among the words of those groups.
    places: Vec<Option<u32>>,
}

impl<'s> Chosen<'s> {
    pub(super) fn new(sample: &'s Sample, groups: &[Vec<usize>]) -> Self {
        let word = |&index: &usize| sample.trace(index).symbols;
        let firsts = sample.first_copies(groups);
        let distinct = firsts.iter().enumerate().filter(|&(place, &first)| place == first);
        let size: usize = distinct.flat_map(|(at, _)| &groups[at]).map(|at| word(at).len()).sum();
        let mut chosen = Self { groups: Vec::new(), places: vec![None; sample.len()] };
        let (mut known, mut words_before) = (FxHashMap::default(), 0);
        for (group, first) in seed::thinned(groups.iter().zip(firsts), size.div_ceil(MOST_SYMBOLS))
        {
            let (place, start) = *known.entry(first).or_insert_with(|| {
                let words = group.iter().map(word).map(|it| &it[..it.len().min(MOST_SYMBOLS)]);
                chosen.groups.push((words.collect(), 0));
                words_before += group.len() as u32;
                (chosen.groups.len() - 1, words_before - group.len() as u32)
            });
            chosen.groups[place].1 += 1;
            group.iter().zip(start..).for_each(|(&index, word)| chosen.places[index] = Some(word));
        }
        chosen
    }

    /// Each distinct word, with its copies.
    pub(super) fn words(&self) -> impl Iterator<Item = (&'s [Symbol], u32)> {
        self.groups.iter().flat_map(|(words, copies)| words.iter().map(|&word| (word, *copies)))
    }
}

/// The chosen traces, as a density sees each without the counts of its group.
pub(super) struct HeldOut<'s> {
    pub(super) groups: Vec<Group<'s>>,
    /// See [`Chosen::places`].
    pub(super) places: Vec<Option<u32>>,
}

pub(super) struct Group<'s> {
    pub(super) words: Vec<&'s [Symbol]>,
    /// For each step of each word, its probability by the members and by the Markov chain.
    pub(super) steps: Vec<Vec<[f64; 2]>>,
    copies: f64,
}

impl<'s> HeldOut<'s> {
    /// `model` must have counted the `chosen` traces, which are in its alphabet.
    pub(super) fn new(density: &Density, model: &Model, chosen: Chosen<'s>) -> Self {
        let Chosen { groups, places } = chosen;
        let steps = parallel::map_range(groups.len(), |at| density.without(model, &groups[at].0));
        let group = |((words, copies), steps)| Group { words, steps, copies: f64::from(copies) };
        Self { groups: groups.into_iter().zip(steps).map(group).collect(), places }
    }

    /// The two probabilities of each distinct step, and how often it occurs.
    pub(super) fn steps(&self) -> impl Iterator<Item = [f64; 3]> + Clone {
        self.groups.iter().flat_map(|group| {
            group.steps.iter().flatten().map(|&[members, chain]| [members, chain, group.copies])
        })
    }
}

/// The part of a table of counts that the held-out traces gave.
struct Own {
    /// By context and outcome.
    counts: FxHashMap<[u32; 2], f64>,
    /// By context: the sum of those counts, and the outcomes that have no others.
    contexts: FxHashMap<u32, [f64; 2]>,
}

impl Own {
    /// With room for the steps of `words`. Long ones repeat most of theirs.
    fn for_words(words: &[&[Symbol]]) -> Self {
        let steps = words.iter().map(|word| word.len() + 1).sum::<usize>().min(256);
        Self {
            counts: FxHashMap::with_capacity_and_hasher(steps, Default::default()),
            contexts: FxHashMap::with_capacity_and_hasher(steps, Default::default()),
        }
    }

    /// Notes one use of `step`, which has this `count` in all. Counts that have faded may be too few.
    fn add(&mut self, step: [u32; 2], count: f64) {
        let own = self.counts.entry(step).or_default();
        if *own < count {
            *own += 1.0;
            let [total, gone] = self.contexts.entry(step[0]).or_default();
            *total += 1.0;
            *gone += f64::from(u8::from(*own >= count));
        }
    }

    fn taken_from(&self, step: [u32; 2], all: Counts) -> Counts {
        let count = all.count - self.counts.get(&step).unwrap_or(&0.0);
        let [total, gone] = self.contexts.get(&step[0]).copied().unwrap_or_default();
        // A new trace's unseen step meets the whole total. With less, each held-out one would be a
        // little less surprising, and where such steps are usual all new traces would be flagged.
        let total = if count > 0.0 { all.total - total } else { all.total };
        Counts { count, total, distinct: all.distinct - gone }
    }

    fn clear(&mut self) {
        self.counts.clear();
        self.contexts.clear();
    }
}

/// What all members share at a step.
#[derive(Clone, Copy)]
struct Shared {
    outcome: u32,
    /// Its probability by the backoff, and by the Markov chain.
    base: f64,
    chain: f64,
    /// Whether other traces have the outcome.
    known: bool,
}

impl Density {
    /// The probabilities of the steps of `words`, by the counts of all other words.
    fn without(&self, model: &Model, words: &[&[Symbol]]) -> Vec<Vec<[f64; 2]>> {
        let shared = self.shared(words, model.alphabet.len());
        let start = |steps: &Vec<Shared>| steps.iter().map(|step| [0.0, step.chain]).collect();
        let mut sums: Vec<Vec<_>> = shared.iter().map(start).collect();
        let mut own = Own::for_words(words);
        for (member, emitter) in model.members().iter().zip(&self.members) {
            own.clear();
            for (word, steps) in words.iter().zip(&shared) {
                count(&mut own, member, emitter, word, steps);
            }
            for ((word, steps), sums) in words.iter().zip(&shared).zip(&mut sums) {
                let mut state = StateId::ROOT;
                for ((symbol, step), [sum, _]) in outcomes(word).zip(steps).zip(sums) {
                    let (next, all) = emitter.step(member, state, symbol);
                    let left = own.taken_from([state.0, step.outcome], all);
                    *sum += emitter.share * self.smoothing().probability(left, step.base);
                    state = match symbol {
                        Some(_) if !step.known => state,
                        Some(symbol) if left.count == 0.0 => {
                            emitter.landing(symbol).unwrap_or(state)
                        }
                        _ => next,
                    };
                }
            }
        }
        sums
    }

    fn shared(&self, words: &[&[Symbol]], symbols: usize) -> Vec<Vec<Shared>> {
        let (backoff, markov) = (&self.backoff, &self.parameters.markov);
        let longer = |history, next| {
            let contexts = markov.iter().flat_map(move |markov| markov.contexts(history));
            contexts.map(move |(context, followers)| ([context, next], followers.counts(next)))
        };
        let [mut overall, mut after_last, mut after_more] = [(); 3].map(|()| Own::for_words(words));
        for (history, next) in words.iter().flat_map(|word| histories(word, symbols)) {
            overall.add([0, next], backoff.overall(next).count);
            after_last.add([history[2], next], backoff.after_last([history[2], next]).count);
            longer(history, next).for_each(|(step, all)| after_more.add(step, all.count));
        }
        let shared = |(history, outcome): ([u32; 3], u32)| {
            let overall = overall.taken_from([0, outcome], backoff.overall(outcome));
            let step = [history[2], outcome];
            let after_last = after_last.taken_from(step, backoff.after_last(step));
            let base = after_last.witten_bell(backoff.laplace(overall));
            let chain = longer(history, outcome).fold(base, |shorter, (step, all)| {
                after_more.taken_from(step, all).witten_bell(shorter)
            });
            Shared { outcome, base, chain, known: overall.count > 0.0 }
        };
        words.iter().map(|word| histories(word, symbols).map(shared).collect()).collect()
    }
}

/// Adds to `own` what `member` has counted of `word`: its steps for as long as it stays inside.
fn count(own: &mut Own, member: &Automaton, emitter: &Emitter, word: &[Symbol], steps: &[Shared]) {
    outcomes(word).zip(steps).try_fold(StateId::ROOT, |state, (symbol, step)| {
        own.add([state.0, step.outcome], emitter.step(member, state, symbol).1.count);
        member.next(state, symbol?)
    });
}

/// The symbols of `word`, then `None` for its end.
fn outcomes(word: &[Symbol]) -> impl Iterator<Item = Option<Symbol>> {
    word.iter().copied().map(Some).chain([None])
}

#[cfg(test)]
mod tests {
    use rand::Rng as _;

    use super::*;
    use crate::automaton::Builder;
    use crate::model::Members;
    use crate::model::markov::Markov;
    use crate::{Label, sample::Names};

    /// The model of `words` whose states count the first of three symbols, modulo 3.
    fn model(words: &[Vec<Symbol>]) -> (Model, Density) {
        let [alphabet, labels] = [&["a", "b", "c"][..], &["0"]]
            .map(|names| Names::distinct(names.iter().copied()).unwrap());
        let mut sample = Sample::over(alphabet, labels);
        words.iter().for_each(|word| sample.push_numbers(Some(Label(0)), word).unwrap());
        let mut builder = Builder::default();
        for state in 0..3 {
            builder.state(state).edge(Symbol(0), (state + 1) % 3, 0);
            builder.edge(Symbol(1), state, 0).edge(Symbol(2), state, 0);
        }
        let members = Members::equal(vec![builder.count(&sample).unwrap()]);
        let model = Model::over(&sample, members, None).unwrap();
        let mut density = Density::smoothed(&model, &sample);
        // A step that only the chain foresees gives it the highest weight.
        density.parameters.markov = Markov::of(words.iter().map(|word| (&word[..], 1)), 3)
            .weighted([[0.0, 1.0, 1.0]].into_iter());
        (model, density)
    }

    #[test]
    fn taking_counts_out_is_as_counting_without_them() {
        let rng = &mut crate::seed::stream(1, b"test    ", [0, 0]);
        let mut word =
            |_| (0..rng.random_range(0..9)).map(|_| Symbol(rng.random_range(0..3))).collect();
        let words: Vec<Vec<Symbol>> = (0..2000).map(&mut word).collect();
        let ((whole, density), (rest, mut recounted)) = (model(&words), model(&words[30..]));
        recounted.parameters.smoothing = density.smoothing();

        let held: Vec<&[Symbol]> = words[..30].iter().map(Vec::as_slice).collect();
        for (word, steps) in held.iter().zip(density.without(&whole, &held)) {
            let chances = steps.iter().map(|&[members, chain]| density.mixed(members, |_| chain));
            let expected = recounted.chances(&rest, word, 0.0);
            assert_eq!(chances.collect::<Vec<_>>(), expected);
            assert!(expected.iter().all(|chance| chance.log != chance.of_members));
        }
    }
}
