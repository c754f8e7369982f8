//! The probability of a trace, for models that learned how often traces occur.
//!
//! A state gives each outcome its count less a discount, and spreads what is left, and a
//! concentration, by the [`Backoff`] (a Pitman-Yor process). An outcome is a
//! symbol, the end of the trace, or any unknown symbol, so every trace has a probability above 0.
//! A member without the transition goes to the state that the symbol most often leads to.
//! The members' average may be mixed with a [`Markov`] chain.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::anomaly::Scorer;
use super::backoff::{Backoff, Bigram, Counts, bigrams, outcome, steps};
use super::held_out::{Chosen, HeldOut};
use super::markov::{History, Markov, histories};
use super::{Model, Next};
use crate::automaton::Automaton;
use crate::parallel;
use crate::{Sample, StateId, Symbol};

/// About how many training symbols the smoothing is fitted on.
const FITTED_ON: usize = 100_000;

/// What a model file keeps of a density. The rest follows from the members' counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DensityParameters {
    #[serde(flatten)]
    pub(super) smoothing: Smoothing,
    bigrams: Vec<Bigram>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) markov: Option<Markov>,
    #[serde(flatten)]
    pub(super) scorer: Scorer,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Smoothing {
    concentration: f64,
    discount: f64,
}

impl DensityParameters {
    pub(crate) fn suits(&self, symbols: usize) -> bool {
        let Smoothing { concentration, discount } = self.smoothing;
        (1e-9..1e9).contains(&concentration)
            && (0.0..1.0).contains(&discount)
            && self.markov.as_ref().is_none_or(|markov| markov.suits(symbols))
            && self.scorer.suits(symbols)
            && self.bigrams.is_sorted_by(|a, b| a[..2] < b[..2])
            && self.bigrams.iter().all(|&[last, next, _]| last.max(next) as usize <= symbols)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Density {
    pub(crate) parameters: DensityParameters,
    pub(super) backoff: Backoff,
    pub(super) members: Vec<Emitter>,
}

/// What a member needs besides its automaton.
#[derive(Clone, Debug)]
pub(super) struct Emitter {
    /// Its share of the weights.
    pub(super) share: f64,
    states: Vec<Outcomes>,
    /// By symbol, the state that it most often leads to.
    landings: Vec<(Symbol, StateId)>,
}

#[derive(Clone, Copy, Debug)]
struct Outcomes {
    total: f64,
    distinct: f64,
    ends: f64,
}

/// Where a trace has come to: its last outcomes, and the state of each member.
#[derive(Clone, Debug)]
pub(super) struct Position {
    history: History,
    states: Vec<StateId>,
}

/// The log probability of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Chance {
    pub(super) log: f64,
    /// By the members alone. They tell more sharply than a Markov chain what cannot happen.
    pub(super) of_members: f64,
}

/// What a density is fitted to.
#[derive(Clone, Copy)]
pub(crate) struct Training<'a> {
    /// The traces that the members have counted.
    pub(crate) sample: &'a Sample,
    /// The positions of those that are held out together. Each trace is in one group.
    pub(crate) groups: &'a [Vec<usize>],
    /// Whether to mix in a Markov chain, if that predicts held-out traces better.
    pub(crate) with_markov: bool,
}

impl Density {
    pub(crate) fn new(model: &Model, parameters: DensityParameters) -> Self {
        let backoff =
            Backoff::new(model.representative(), model.alphabet.len(), &parameters.bigrams);
        let weight: f64 = model.weights().iter().sum();
        let members = model.members().iter().zip(model.weights());
        let members = members.map(|(member, share)| Emitter::new(member, share / weight)).collect();
        Self { parameters, backoff, members }
    }

    /// The density with the smoothing, the Markov chain and the p-values that suit `training`.
    pub(super) fn fit(model: &Model, training: Training<'_>) -> Self {
        let sample = &training.sample.spelled_in(&model.alphabet);
        let mut density = Self::smoothed(model, sample);
        let chosen = Chosen::new(sample, training.groups);
        let markov = || Markov::of(chosen.words(), model.alphabet.len());
        density.parameters.markov = training.with_markov.then(markov);
        let held_out = HeldOut::new(&density, model, chosen);
        let markov = density.parameters.markov.take();
        density.parameters.markov = markov.and_then(|markov| markov.weighted(held_out.steps()));
        density.parameters.scorer = Scorer::fit(&density, model, sample, &held_out);
        density
    }

    /// The density of the members alone, without p-values. Its smoothing is the one that predicts
    /// the steps of `sample` best, each with its own count left out.
    pub(super) fn smoothed(model: &Model, sample: &Sample) -> Self {
        let smoothing = Smoothing { concentration: 1.0, discount: 0.0 };
        let (bigrams, scorer) = (bigrams(sample), Scorer::default());
        let mut density =
            Self::new(model, DensityParameters { smoothing, bigrams, markov: None, scorer });
        if !sample.is_empty() {
            density.parameters.smoothing =
                density.best_smoothing(model, &spread(sample, FITTED_ON));
        }
        density
    }

    pub(super) fn scorer(&self) -> &Scorer {
        &self.parameters.scorer
    }

    pub(super) fn smoothing(&self) -> Smoothing {
        self.parameters.smoothing
    }

    fn best_smoothing(&self, model: &Model, words: &[&[Symbol]]) -> Smoothing {
        let (shown, emitter) =
            (model.representative(), &self.members[model.representative_index()]);
        // Most steps recur, so each kind is scored once.
        let mut kinds: BTreeMap<(StateId, [u32; 2]), (Counts, f64)> = BTreeMap::new();
        for word in words {
            let steps = emitter.walk(shown, word).zip(steps(word, model.alphabet.len()));
            steps.for_each(|((state, counts), step)| {
                kinds.entry((state, step)).or_insert((counts, 0.0)).1 += 1.0
            });
        }
        let kinds: Vec<_> = kinds
            .into_iter()
            .map(|((_, step), (counts, times))| {
                (less(counts, 1.0), self.backoff.probability(step, 1.0), times)
            })
            .collect();
        let likelihood = |smoothing: &Smoothing| -> f64 {
            kinds
                .iter()
                .map(|&(counts, base, times)| {
                    times * libm::log(smoothing.probability(counts, base))
                })
                .sum()
        };
        let best = |candidates: &mut dyn Iterator<Item = Smoothing>| {
            let fits = candidates.map(|smoothing| (likelihood(&smoothing), smoothing));
            fits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(self.parameters.smoothing, |fit| fit.1)
        };
        let mut smoothing = self.parameters.smoothing;
        for _ in 0..2 {
            smoothing =
                best(&mut (-4i32..=8).map(|power| Smoothing {
                    concentration: libm::exp2(power.into()),
                    ..smoothing
                }));
            smoothing = best(
                &mut (0..10)
                    .map(|tenths| Smoothing { discount: f64::from(tenths) / 10.0, ..smoothing }),
            );
        }
        smoothing
    }

    pub(super) fn start(&self, model: &Model) -> Position {
        let states = vec![StateId::ROOT; self.members.len()];
        Position { history: [outcome(None, model.alphabet.len()); 3], states }
    }

    pub(super) fn position_after(&self, model: &Model, word: &[Symbol]) -> Position {
        let mut position = self.start(model);
        word.iter().for_each(|&symbol| self.advance(model, &mut position, symbol));
        position
    }

    pub(super) fn advance(&self, model: &Model, position: &mut Position, symbol: Symbol) {
        let [_, before, last] = position.history;
        position.history = [before, last, outcome(Some(symbol), model.alphabet.len())];
        let members = model.members().iter().zip(&self.members);
        for (state, (member, emitter)) in position.states.iter_mut().zip(members) {
            *state = emitter.step(member, *state, Some(symbol)).0;
        }
    }

    /// The chance of `symbol`, or of the end, at `position`.
    pub(super) fn chance(
        &self,
        model: &Model,
        position: &Position,
        symbol: Option<Symbol>,
    ) -> Chance {
        let next = outcome(symbol, model.alphabet.len());
        let base = self.backoff.probability([position.history[2], next], 0.0);
        let smoothing = self.parameters.smoothing;
        let members = model.members().iter().zip(&self.members);
        let shares = position.states.iter().zip(members).map(|(&state, (member, emitter))| {
            emitter.share * smoothing.probability(emitter.step(member, state, symbol).1, base)
        });
        self.mixed(shares.sum(), |markov| markov.probability(position.history, next, base))
    }

    /// The chance of a step to which the `members` and the `chain` give these probabilities.
    #[inline]
    pub(super) fn mixed(&self, members: f64, chain: impl FnOnce(&Markov) -> f64) -> Chance {
        let (markov, of_members) = (self.parameters.markov.as_ref(), libm::log(members));
        let log = markov.map_or(of_members, |markov| libm::log(markov.mix(members, chain(markov))));
        Chance { log, of_members }
    }

    /// The `count` likeliest events at `position`. Of equals, the first in the alphabet comes first.
    pub(super) fn likeliest(&self, model: &Model, position: &Position, count: usize) -> Vec<Next> {
        let (smoothing, end) = (self.parameters.smoothing, model.alphabet.len());
        if count == 0 {
            return Vec::new();
        }
        // What the members keep is sparse, and what they spread goes by the same backoff.
        let (mut all, mut spread) = (vec![0.0; end + 1], 0.0);
        let members = model.members().iter().zip(&self.members);
        for (&state, (member, emitter)) in position.states.iter().zip(members) {
            let outcomes = emitter.states[state.index()];
            let part =
                |count, base| emitter.share * smoothing.probability(outcomes.of(count), base);
            spread += part(0.0, 1.0);
            all[end] += part(outcomes.ends, 0.0);
            for edge in member.edges(state) {
                all[edge.symbol.index()] += part(edge.count as f64, 0.0);
            }
        }
        let mut bases = self.backoff.distribution(position.history[2]);
        all.iter_mut().zip(&bases).for_each(|(probability, base)| *probability += spread * base);
        if let Some(markov) = &self.parameters.markov {
            markov.contexts(position.history).for_each(|(_, context)| context.refine(&mut bases));
            all.iter_mut().zip(bases).for_each(|(own, chain)| *own = markov.mix(*own, chain));
        }

        let (total, mut ranked): (f64, Vec<usize>) = (all.iter().sum(), (0..=end).collect());
        let order = |&a: &usize, &b: &usize| all[b].total_cmp(&all[a]).then(a.cmp(&b));
        if (1..=end).contains(&count) {
            ranked.select_nth_unstable_by(count - 1, order);
        }
        ranked.truncate(count);
        ranked.sort_unstable_by(order);
        let next = |&outcome: &usize| Next {
            symbol: (outcome < end).then(|| Symbol::new(outcome)),
            probability: all[outcome] / total,
        };
        ranked.iter().map(next).collect()
    }

    /// The chance of each symbol of `word`, then of its end. `own` of each step's count is left out
    /// of the members and the backoff.
    pub(super) fn chances(&self, model: &Model, word: &[Symbol], own: f64) -> Vec<Chance> {
        let bases: Vec<f64> = steps(word, model.alphabet.len())
            .map(|step| self.backoff.probability(step, own))
            .collect();
        let mut sums = vec![0.0; bases.len()];
        for (member, emitter) in model.members().iter().zip(&self.members) {
            for ((sum, &base), (_, counts)) in
                sums.iter_mut().zip(&bases).zip(emitter.walk(member, word))
            {
                *sum += emitter.share * self.smoothing().probability(less(counts, own), base);
            }
        }
        let steps = sums.into_iter().zip(bases).zip(histories(word, model.alphabet.len()));
        let chance = |((members, base), (history, next))| {
            self.mixed(members, |markov| markov.probability(history, next, base))
        };
        steps.map(chance).collect()
    }
}

/// Traces from all over `sample`, with about `most` symbols in all.
pub(super) fn spread(sample: &Sample, most: usize) -> Vec<&[Symbol]> {
    let stride = sample.total_length().div_ceil(most).max(1);
    sample.iter().step_by(stride).map(|trace| trace.symbols).collect()
}

/// `counts` with `own` of the outcome's count left out.
#[inline]
fn less(Counts { count, total, distinct }: Counts, own: f64) -> Counts {
    let own = own.min(count);
    let distinct = distinct - f64::from(u8::from(own > 0.0 && count == own));
    Counts { count: count - own, total: total - own, distinct }
}

impl Smoothing {
    /// The probability of an outcome with these `counts`, to which the backoff gives `base`.
    #[inline]
    pub(super) fn probability(self, Counts { count, total, distinct }: Counts, base: f64) -> f64 {
        let Self { concentration, discount } = self;
        let kept = (count - discount).max(0.0);
        (kept + (concentration + discount * distinct) * base) / (total + concentration)
    }
}

impl Outcomes {
    #[inline]
    fn of(self, count: f64) -> Counts {
        Counts { count, total: self.total, distinct: self.distinct }
    }
}

impl Emitter {
    fn new(member: &Automaton, share: f64) -> Self {
        let outcomes = |state| {
            let ends = member.ends(state) as f64;
            let counts = member.edges(state).iter().map(|edge| edge.count as f64).chain([ends]);
            let distinct = counts.clone().filter(|&count| count > 0.0).count() as f64;
            Outcomes { total: counts.sum(), distinct, ends }
        };
        let edges = member.all_edges().iter();
        let mut entries: Vec<_> = edges
            .filter_map(|edge| Some((edge.symbol, edge.target.state()?, edge.count)))
            .collect();
        entries.sort_unstable();
        let landings = entries.chunk_by(|a, b| a.0 == b.0).filter_map(|same_symbol| {
            let same_target = same_symbol.chunk_by(|a, b| a.1 == b.1);
            let busiest = same_target.max_by_key(|edges| {
                edges.iter().fold(0u64, |sum, edge| sum.saturating_add(edge.2))
            })?;
            Some((busiest[0].0, busiest[0].1))
        });
        Self {
            share,
            states: member.state_ids().map(outcomes).collect(),
            landings: landings.collect(),
        }
    }

    /// For each outcome of `word`, its end included: the state that emits it, and its counts there.
    #[inline]
    fn walk(&self, member: &Automaton, word: &[Symbol]) -> impl Iterator<Item = (StateId, Counts)> {
        word.iter().copied().map(Some).chain([None]).scan(StateId::ROOT, |state, symbol| {
            let (next, counts) = self.step(member, *state, symbol);
            Some((std::mem::replace(state, next), counts))
        })
    }

    /// The state after `symbol`, and how often `state` has emitted that symbol or the end.
    #[inline]
    pub(super) fn step(
        &self,
        member: &Automaton,
        state: StateId,
        symbol: Option<Symbol>,
    ) -> (StateId, Counts) {
        let outcomes = self.states[state.index()];
        let Some(symbol) = symbol else { return (state, outcomes.of(outcomes.ends)) };
        let edge = member.edge(state, symbol);
        let next = edge.and_then(|edge| edge.target.state()).or_else(|| self.landing(symbol));
        (next.unwrap_or(state), outcomes.of(edge.map_or(0.0, |edge| edge.count as f64)))
    }

    pub(super) fn landing(&self, symbol: Symbol) -> Option<StateId> {
        let found = self.landings.binary_search_by_key(&symbol, |&(symbol, _)| symbol);
        found.ok().map(|position| self.landings[position].1)
    }
}

impl Model {
    /// For each trace, the log probability of each symbol given those before it, then of the end.
    pub fn log_probabilities(&self, sample: &Sample) -> Option<Vec<Vec<f64>>> {
        self.map_traces(sample, |density, word| {
            density.chances(self, word, 0.0).iter().map(|chance| chance.log).collect()
        })
    }

    pub(super) fn map_traces<T: Send>(
        &self,
        sample: &Sample,
        map: impl Fn(&Density, &[Symbol]) -> T + Sync,
    ) -> Option<Vec<T>> {
        let density = self.density.as_ref()?;
        let sample = sample.spelled_in(&self.alphabet);
        let of_trace = |index| map(density, sample.trace(index).symbols);
        Some(parallel::map_range(sample.len(), of_trace))
    }
}
