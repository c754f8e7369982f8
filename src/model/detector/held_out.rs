//! The probabilities of training traces, with the counts of their [group](crate::Sample::groups)
//! taken out of the model.
//!
//! A transition that only this group took is then gone, and a symbol that only it had is unknown.
//! The states stay as they were learned, so this costs one pass and no search.
//! [`optimism`](super::optimism) measures what the traces gain from that.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::backoff::Backoff;
use super::chain::Chain;
use super::density::{Chance, Density, Emitter};
use crate::automaton::Automaton;
use crate::model::Members;
use crate::model::ngrams::{Counts, History, Smoothing, suffix};
use crate::{Sample, StateId, Symbol, parallel, seed};

/// About the most symbols in distinct groups. Of a larger sample, a part is held out, since more
/// scores would hardly move a p-value.
const MOST_SYMBOLS: usize = 1_000_000;

/// The training traces that are to be held out.
pub(super) struct Chosen<'s> {
    /// The distinct groups. Logs repeat themselves, so there are often few.
    groups: Vec<Distinct<'s>>,
    /// For each trace of the sample that is chosen, its position among the words of those groups.
    pub(super) places: Vec<Option<u32>>,
}

struct Distinct<'s> {
    words: Vec<&'s [Symbol]>,
    copies: u32,
}

impl<'s> Chosen<'s> {
    pub(super) fn new(sample: &'s Sample, groups: &[Vec<usize>]) -> Self {
        let word = |&index: &usize| sample.trace(index).symbols;
        let (equal, mut kinds) = (sample.equal_groups(groups, |_| None), vec![0; groups.len()]);
        for (kind, equal) in equal.iter().enumerate() {
            equal.iter().for_each(|&group| kinds[group] = kind);
        }
        let size: usize =
            equal.iter().flat_map(|equal| &groups[equal[0]]).map(|at| word(at).len()).sum();
        let mut chosen = Self { groups: Vec::new(), places: vec![None; sample.len()] };
        let (mut known, mut words_before) = (FxHashMap::default(), 0);
        for (group, kind) in seed::thinned(groups.iter().zip(kinds), size.div_ceil(MOST_SYMBOLS)) {
            let (place, start) = *known.entry(kind).or_insert_with(|| {
                let words = group.iter().map(word).map(|it| &it[..it.len().min(MOST_SYMBOLS)]);
                chosen.groups.push(Distinct { words: words.collect(), copies: 0 });
                words_before += group.len() as u32;
                (chosen.groups.len() - 1, words_before - group.len() as u32)
            });
            chosen.groups[place].copies += 1;
            group.iter().zip(start..).for_each(|(&index, word)| chosen.places[index] = Some(word));
        }
        chosen
    }

    /// Each distinct word, with its copies.
    pub(super) fn words(&self) -> impl Iterator<Item = (&'s [Symbol], u32)> {
        self.groups.iter().flat_map(|group| group.words.iter().map(|&word| (word, group.copies)))
    }
}

/// The chosen traces, as a density sees each without the counts of its group.
pub(super) struct HeldOut<'s> {
    pub(super) groups: Vec<Group<'s>>,
}

pub(super) struct Group<'s> {
    pub(super) words: Vec<&'s [Symbol]>,
    /// For each step of each word, its probability by the members and by the Markov chain.
    steps: Vec<Vec<[f64; 2]>>,
    copies: f64,
}

impl<'s> HeldOut<'s> {
    /// The backoff and the chain of `density` must have counted the `chosen` traces, which use its
    /// alphabet. `are_counted` says whether `members` have.
    pub(super) fn new(
        density: &Density,
        members: &Members,
        chosen: &Chosen<'s>,
        are_counted: bool,
    ) -> Self {
        let emitters = Emitter::of_all(members);
        let group = |at: usize| {
            let Distinct { words, copies } = &chosen.groups[at];
            let steps = density.without(members.automata.iter().zip(&emitters), words, are_counted);
            Group { words: words.clone(), steps, copies: f64::from(*copies) }
        };
        Self { groups: parallel::map_range(chosen.groups.len(), group) }
    }

    /// For each distinct word, the chances of its steps in the mixture of `density`.
    pub(super) fn chances(&self, density: &Density) -> Vec<Vec<Chance>> {
        let words = Vec::from_iter(self.groups.iter().flat_map(|group| &group.steps));
        let chance = |&[members, chain]: &[f64; 2]| density.mixed(members, |_| chain);
        parallel::map_range(words.len(), |at| words[at].iter().map(chance).collect())
    }

    /// The two probabilities of each distinct step, and how often it occurs.
    pub(super) fn steps(&self) -> impl Iterator<Item = [f64; 3]> + Clone {
        self.groups.iter().flat_map(|group| {
            group.steps.iter().flatten().map(|&[members, chain]| [members, chain, group.copies])
        })
    }
}

/// The part of a table of counts that the held-out traces gave. `K` is the type of a context.
struct Own<K> {
    counts: FxHashMap<(K, Symbol), f64>,
    /// By context: the sum of those counts, and the number of outcomes that no other trace has.
    contexts: FxHashMap<K, [f64; 2]>,
}

impl<K: Copy + Eq + Hash> Own<K> {
    /// With room for the steps of `words`. Long ones repeat most of theirs.
    fn for_words(words: &[&[Symbol]]) -> Self {
        let steps = words.iter().map(|word| word.len() + 1).sum::<usize>().min(256);
        Self {
            counts: FxHashMap::with_capacity_and_hasher(steps, Default::default()),
            contexts: FxHashMap::with_capacity_and_hasher(steps, Default::default()),
        }
    }

    /// Notes one use of a step that has `all` these counts. Counts that have faded may be too few.
    fn add(&mut self, context: K, outcome: Symbol, all: Counts) {
        let own = self.counts.entry((context, outcome)).or_default();
        if *own < all.count {
            *own += 1.0;
            let [total, gone] = self.contexts.entry(context).or_default();
            *total += 1.0;
            *gone += f64::from(u8::from(*own >= all.count));
        }
    }

    /// What the other traces gave to `all` the counts of a step.
    fn rest(&self, context: K, outcome: Symbol, all: Counts) -> Counts {
        let count = all.count - self.counts.get(&(context, outcome)).unwrap_or(&0.0);
        let [total, gone] = self.contexts.get(&context).copied().unwrap_or_default();
        // For a new trace, an unseen step is divided by the whole total. If a held-out trace got a
        // smaller total, its unseen steps would be less surprising than those of new traces. In a
        // log where such steps are common, all new traces would then be flagged.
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
    outcome: Symbol,
    /// Its probability by the backoff, and by the Markov chain.
    base: f64,
    chain: f64,
    /// Whether other traces have the outcome.
    known: bool,
}

impl Density {
    /// The probabilities of the steps of `words` in these `members`, by the counts of all other words.
    fn without<'m>(
        &self,
        members: impl Iterator<Item = (&'m Automaton, &'m Emitter)>,
        words: &[&[Symbol]],
        are_counted: bool,
    ) -> Vec<Vec<[f64; 2]>> {
        let shared = self.shared(words);
        let start = |steps: &Vec<Shared>| steps.iter().map(|step| [0.0, step.chain]).collect();
        let mut sums: Vec<Vec<_>> = shared.iter().map(start).collect();
        let mut own = Own::for_words(words);
        for (member, emitter) in members {
            own.clear();
            for steps in shared.iter().filter(|_| are_counted) {
                // A member has counted the steps of a word for as long as it stays inside.
                steps.iter().try_fold(StateId::ROOT, |state, &Shared { outcome, .. }| {
                    own.add(state, outcome, emitter.step(member, state, outcome).1);
                    member.next(state, outcome)
                });
            }
            for (steps, sums) in shared.iter().zip(&mut sums) {
                let mut state = StateId::ROOT;
                for (step, [sum, _]) in steps.iter().zip(sums) {
                    let (next, all) = emitter.step(member, state, step.outcome);
                    let rest = own.rest(state, step.outcome, all);
                    *sum += emitter.share * self.smoothing.probability(rest, step.base);
                    state = match (step.known, rest.count > 0.0) {
                        (false, _) => state,
                        (true, false) => emitter.landing(step.outcome).unwrap_or(state),
                        (true, true) => next,
                    };
                }
            }
        }
        sums
    }

    fn shared(&self, words: &[&[Symbol]]) -> Vec<Vec<Shared>> {
        let backoff = &self.backoff;
        let short = |history: History, outcome| {
            let after = backoff.after(history[2], outcome);
            [(suffix(history, 0), backoff.overall(outcome)), (suffix(history, 1), after)]
        };
        let long = |history, outcome| {
            Chain::contexts(history).into_iter().map_while(move |context| {
                Some((context, self.chain.as_ref()?.ngrams.counts(&context, outcome)?))
            })
        };
        let mut own = Own::for_words(words);
        for (history, outcome) in words.iter().flat_map(|word| self.steps(word)) {
            let contexts = short(history, outcome).into_iter().chain(long(history, outcome));
            contexts.for_each(|(context, all)| own.add(context, outcome, all));
        }
        let shared = |(history, outcome)| {
            let rest = |(context, all)| own.rest(context, outcome, all);
            let [overall, after] = short(history, outcome).map(rest);
            // The number of possible outcomes does not depend on the traces.
            let distinct = backoff.overall(outcome).distinct;
            let base = Backoff::interpolated(after, Counts { distinct, ..overall });
            let chain = long(history, outcome)
                .map(rest)
                .fold(base, |shorter, counts| Smoothing::WITTEN_BELL.probability(counts, shorter));
            Shared { outcome, base, chain, known: overall.count > 0.0 }
        };
        words.iter().map(|word| self.steps(word).map(shared).collect()).collect()
    }
}

#[cfg(test)]
mod tests {
    use rand::Rng as _;

    use super::*;
    use crate::automaton::Builder;
    use crate::model::Ensemble;
    use crate::{Label, sample::Names};

    /// The density of `words` whose states count the first of three symbols, modulo 3.
    fn density(words: &[Vec<Symbol>]) -> Density {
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
        let mut density =
            Density::smoothed(Ensemble::over(&sample, members, None).unwrap(), &sample);
        let steps = words.iter().flat_map(|word| density.steps(word));
        density.chain = Some(Chain::new(0.95, steps.map(|(history, next)| (history, next, 1))));
        density
    }

    #[test]
    fn taking_counts_out_is_as_counting_without_them() {
        let rng = &mut crate::seed::stream(1, b"test    ", [0, 0]);
        let mut word =
            |_| (0..rng.random_range(0..9)).map(|_| Symbol(rng.random_range(0..3))).collect();
        let words: Vec<Vec<Symbol>> = (0..2000).map(&mut word).collect();
        let (density, mut recounted) = (density(&words), density(&words[30..]));
        recounted.smoothing = density.smoothing;

        let held: Vec<&[Symbol]> = words[..30].iter().map(Vec::as_slice).collect();
        for (word, steps) in held.iter().zip(density.without(density.members(), &held, true)) {
            let chances = steps.iter().map(|&[members, chain]| density.mixed(members, |_| chain));
            let expected = recounted.chances(word, 0.0);
            assert_eq!(chances.collect::<Vec<_>>(), expected);
            assert!(expected.iter().all(|chance| chance.log != chance.of_members));
        }
    }
}
