//! The probabilities of training traces, with the counts of their [group](crate::Sample::groups)
//! taken out of the model.
//!
//! A transition that only this group took is then gone, and a symbol that only it had is unknown.
//! The states stay as they were learned, so this costs one pass and no search.
//! [`optimism`](super::optimism) measures what the traces gain from that.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::backoff::Backoff;
use super::density::{Density, Emitter};
use crate::automaton::Automaton;
use crate::model::Members;
use crate::model::ngrams::{ANY, Counts};
use crate::{StateId, Symbol, parallel};

/// For each word of `groups`, the probabilities that `members` give its steps without the counts of its
/// group. The backoff of `density` must have counted the words. `are_counted` says whether the members have.
pub(super) fn members(
    density: &Density,
    members: &Members,
    groups: &[Vec<&[Symbol]>],
    are_counted: bool,
) -> Vec<Vec<f64>> {
    let emitters = Emitter::of_all(members);
    let group = |at: usize| {
        density.without(members.automata.iter().zip(&emitters), &groups[at], are_counted)
    };
    parallel::map_range(groups.len(), group).into_iter().flatten().collect()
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
    /// Its probability by the backoff.
    base: f64,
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
    ) -> Vec<Vec<f64>> {
        let shared = self.shared(words);
        let mut sums = Vec::from_iter(shared.iter().map(|steps| vec![0.0; steps.len()]));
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
                for (step, sum) in steps.iter().zip(sums) {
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
        let contexts =
            |last, outcome| [(ANY, backoff.overall(outcome)), (last, backoff.after(last, outcome))];
        let mut own = Own::for_words(words);
        for (last, outcome) in words.iter().flat_map(|word| self.steps(word)) {
            for (context, all) in contexts(last, outcome) {
                own.add(context, outcome, all);
            }
        }
        let shared = |(last, outcome)| {
            let rest = |(context, all)| own.rest(context, outcome, all);
            let [overall, after] = contexts(last, outcome).map(rest);
            // The number of possible outcomes does not depend on the traces.
            let distinct = backoff.overall(outcome).distinct;
            let base = Backoff::interpolated(after, Counts { distinct, ..overall });
            Shared { outcome, base, known: overall.count > 0.0 }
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
    use crate::{Label, Sample, sample::Names};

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
        Density::smoothed(Ensemble::over(&sample, members, None).unwrap(), &sample)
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
            let expected = recounted.chances(word, 0.0).into_iter().map(|chance| chance.log);
            assert_eq!(Vec::from_iter(steps.into_iter().map(libm::log)), Vec::from_iter(expected));
        }
    }
}
