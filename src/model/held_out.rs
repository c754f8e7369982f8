//! The probabilities of training traces, with their own counts taken out of the model.
//!
//! The states and transitions stay as they were learned, so this costs one pass and no search. But
//! a transition that only these traces took is gone, and a symbol that only they had is unknown.

use rustc_hash::FxHashMap;

use super::backoff::{Counts, steps};
use super::density::Emitter;
use super::{Density, Model};
use crate::automaton::Automaton;
use crate::{StateId, Symbol};

/// The part of a table of counts that the held-out traces gave.
#[derive(Default)]
struct Own {
    /// By context and outcome.
    counts: FxHashMap<[u32; 2], f64>,
    /// By context: the sum of those counts, and the outcomes that have no others.
    contexts: FxHashMap<u32, [f64; 2]>,
}

impl Own {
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
    /// Its probability by the backoff.
    base: f64,
    /// Whether other traces have the outcome.
    known: bool,
}

impl Density {
    /// For each of `words`, the log probabilities of its steps by the counts of all other words.
    pub(super) fn held_out_log_probabilities(
        &self,
        model: &Model,
        words: &[&[Symbol]],
    ) -> Vec<Vec<f64>> {
        let shared = self.shared(words, model.alphabet.len());
        let mut sums: Vec<_> = shared.iter().map(|steps| vec![0.0; steps.len()]).collect();
        let mut own = Own::default();
        for (member, emitter) in model.members().iter().zip(&self.members) {
            own.clear();
            for (word, steps) in words.iter().zip(&shared) {
                count(&mut own, member, emitter, word, steps);
            }
            for ((word, steps), sums) in words.iter().zip(&shared).zip(&mut sums) {
                let mut state = StateId::ROOT;
                for ((symbol, step), sum) in outcomes(word).zip(steps).zip(sums) {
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
        sums.iter_mut().flatten().for_each(|sum| *sum = libm::log(*sum));
        sums
    }

    fn shared(&self, words: &[&[Symbol]], symbols: usize) -> Vec<Vec<Shared>> {
        let (backoff, mut after_last, mut overall) =
            (&self.backoff, Own::default(), Own::default());
        for step in words.iter().flat_map(|word| steps(word, symbols)) {
            after_last.add(step, backoff.after_last(step).count);
            overall.add([0, step[1]], backoff.overall(step[1]).count);
        }
        let shared = |step: [u32; 2]| {
            let overall = overall.taken_from([0, step[1]], backoff.overall(step[1]));
            let base = backoff.of(after_last.taken_from(step, backoff.after_last(step)), overall);
            Shared { outcome: step[1], base, known: overall.count > 0.0 }
        };
        words.iter().map(|word| steps(word, symbols).map(shared).collect()).collect()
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
    use crate::model::{DensityParameters, Members};
    use crate::{Label, Sample, sample::Names};

    /// The model of `words` whose states count the first of three symbols, modulo 3.
    fn model(words: &[Vec<Symbol>]) -> Model {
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
        Model::over(&sample, members, None).unwrap().probabilistic(Some(&sample))
    }

    #[test]
    fn taking_counts_out_is_as_counting_without_them() {
        let rng = &mut crate::seed::stream(1, b"test    ", [0, 0]);
        let mut word =
            |_| (0..rng.random_range(0..9)).map(|_| Symbol(rng.random_range(0..3))).collect();
        let words: Vec<Vec<Symbol>> = (0..200).map(&mut word).collect();
        let (whole, rest) = (model(&words), model(&words[30..]));
        let density = whole.density.as_ref().unwrap();
        let mut parameters: DensityParameters = rest.density.clone().unwrap().parameters;
        parameters.smoothing = density.smoothing();
        let recounted = Density::new(&rest, parameters);

        let held: Vec<&[Symbol]> = words[..30].iter().map(Vec::as_slice).collect();
        for (word, logs) in held.iter().zip(density.held_out_log_probabilities(&whole, &held)) {
            assert_eq!(logs, recounted.log_probabilities(&rest, word, 0.0));
        }
    }
}
