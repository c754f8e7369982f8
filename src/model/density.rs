//! The probability of a trace, for models that learned how often traces occur.
//!
//! A state gives each outcome its count less a discount, and spreads what is left, and a
//! concentration, by the [`Backoff`] (a Pitman-Yor process). An outcome is a
//! symbol, the end of the trace, or any unknown symbol, so every trace has a probability above 0.
//! A member without the transition goes to the state that the symbol most often leads to.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Model;
use super::backoff::{Backoff, Bigram, bigrams, outcome, steps};
use super::bags::Bags;
use crate::automaton::Automaton;
use crate::context::map_in_pool;
use crate::{Sample, StateId, Symbol};

/// The share of training traces that may score above the threshold.
const FALSE_ALARMS: f64 = 0.001;

/// About how many training symbols the smoothing is fitted on, and the threshold.
const FITTED_ON: usize = 100_000;
const RANKED_ON: usize = 1_000_000;

/// The score that only the share [`FALSE_ALARMS`] of usual `scores` exceed, if there are any.
pub(crate) fn anomaly_threshold(mut scores: Vec<f64>) -> Option<f64> {
    let rank = (scores.len() as f64 * FALSE_ALARMS) as usize;
    (rank < scores.len()).then(|| *scores.select_nth_unstable_by(rank, |a, b| b.total_cmp(a)).1)
}

/// How usual a trace is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The natural logarithm of its probability, end of trace included. Always finite.
    pub log_probability: f64,
    /// In nats, the surprise of its least expected symbol or end, plus that of having these symbols
    /// in any order. It does not grow with length.
    pub anomaly_score: f64,
    /// Whether that is above the threshold that the training traces set.
    pub anomalous: bool,
    /// The position of the least expected symbol, from 0; the trace's length if it is the end.
    pub most_surprising: usize,
}

/// What a model file keeps of a density. The rest follows from the members' counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct DensityParameters {
    #[serde(flatten)]
    smoothing: Smoothing,
    threshold: f64,
    bigrams: Vec<Bigram>,
    bags: Bags,
    /// The least that any bag adds to a score.
    bag_floor: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Smoothing {
    concentration: f64,
    discount: f64,
}

impl DensityParameters {
    pub(crate) fn suits(&self, symbols: usize) -> bool {
        let Smoothing { concentration, discount } = self.smoothing;
        (1e-9..1e9).contains(&concentration)
            && (0.0..1.0).contains(&discount)
            && (0.0..1e9).contains(&self.bag_floor)
            && self.bigrams.is_sorted_by(|a, b| a[..2] < b[..2])
            && self.bigrams.iter().all(|&[last, next, _]| last.max(next) as usize <= symbols)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Density {
    pub(crate) parameters: DensityParameters,
    backoff: Backoff,
    members: Vec<Emitter>,
}

/// What a member needs besides its automaton.
#[derive(Clone, Debug)]
struct Emitter {
    /// Its share of the weights.
    share: f64,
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

/// Where a trace has come to: its last outcome, and the state of each member.
#[derive(Clone, Debug)]
pub(super) struct Position {
    last: u32,
    states: Vec<StateId>,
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

    /// Chooses the smoothing and the threshold by how well each training trace is predicted with
    /// its own counts left out. Without the traces, both have fixed values.
    pub(super) fn fit(model: &Model, training: Option<&Sample>) -> Self {
        let smoothing = Smoothing { concentration: 1.0, discount: 0.0 };
        let training = training.map(|sample| sample.spelled_in(&model.alphabet));
        let training = training.as_deref();
        let bigrams = training.map(bigrams).unwrap_or_default();
        let bags = training.map(Bags::of).unwrap_or_default();
        let mut density = Self::new(
            model,
            DensityParameters {
                smoothing,
                threshold: -libm::log(FALSE_ALARMS),
                bigrams,
                bags,
                bag_floor: 0.0,
            },
        );
        let Some(sample) = training.filter(|sample| !sample.is_empty()) else { return density };
        let spread = |most: usize| {
            let stride = sample.total_length().div_ceil(most).max(1);
            sample.iter().step_by(stride).map(|trace| trace.symbols).collect::<Vec<_>>()
        };

        density.parameters.smoothing = density.best_smoothing(model, &spread(FITTED_ON));
        let surprises = spread(RANKED_ON).into_iter().map(|word| {
            let score = density.score(model, word, 1.0).anomaly_score;
            (score, score - density.parameters.bags.surprise(word, 1.0))
        });
        let (scores, of_symbols): (Vec<f64>, Vec<f64>) = surprises.unzip();
        let Some(threshold) = anomaly_threshold(scores) else { return density };
        // However usual its bag, a trace is anomalous if a symbol is more surprising than any in training.
        let bag_floor = (threshold - of_symbols.into_iter().fold(0.0, f64::max)).max(0.0);
        (density.parameters.threshold, density.parameters.bag_floor) = (threshold, bag_floor);
        density
    }

    fn best_smoothing(&self, model: &Model, words: &[&[Symbol]]) -> Smoothing {
        let (shown, emitter) =
            (model.representative(), &self.members[model.representative_index()]);
        // Most steps recur, so each kind is scored once.
        let mut kinds: BTreeMap<(StateId, [u32; 2]), (f64, f64)> = BTreeMap::new();
        for word in words {
            let steps = emitter.walk(shown, word).zip(steps(word, model.alphabet.len()));
            steps.for_each(|((state, count), step)| {
                kinds.entry((state, step)).or_insert((count, 0.0)).1 += 1.0
            });
        }
        let kinds: Vec<_> = kinds
            .into_iter()
            .map(|((state, step), (count, times))| {
                (emitter.states[state.index()], count, self.backoff.probability(step, 1.0), times)
            })
            .collect();
        let likelihood = |smoothing: &Smoothing| -> f64 {
            kinds
                .iter()
                .map(|&(outcomes, count, base, times)| {
                    times * libm::log(outcomes.probability(count, base, *smoothing, 1.0))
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
        Position { last: outcome(None, model.alphabet.len()), states }
    }

    pub(super) fn advance(&self, model: &Model, position: &mut Position, symbol: Symbol) {
        position.last = outcome(Some(symbol), model.alphabet.len());
        let members = model.members().iter().zip(&self.members);
        for (state, (member, emitter)) in position.states.iter_mut().zip(members) {
            *state = emitter.step(member, *state, Some(symbol)).0;
        }
    }

    /// The log probability of `symbol`, or of the end, at `position`.
    pub(super) fn log_probability(
        &self,
        model: &Model,
        position: &Position,
        symbol: Option<Symbol>,
    ) -> f64 {
        let step = [position.last, outcome(symbol, model.alphabet.len())];
        let (base, smoothing) = (self.backoff.probability(step, 0.0), self.parameters.smoothing);
        let members = model.members().iter().zip(&self.members);
        let shares = position.states.iter().zip(members).map(|(&state, (member, emitter))| {
            let (_, count) = emitter.step(member, state, symbol);
            emitter.share * emitter.states[state.index()].probability(count, base, smoothing, 0.0)
        });
        libm::log(shares.sum())
    }

    fn score(&self, model: &Model, word: &[Symbol], own: f64) -> Score {
        let steps = self.log_probabilities(model, word, own);
        let lowest = steps.iter().copied().enumerate().min_by(|a, b| a.1.total_cmp(&b.1));
        let (most_surprising, lowest) = lowest.unwrap_or_default();
        let anomaly_score =
            self.parameters.bags.surprise(word, own).max(self.parameters.bag_floor) - lowest;
        let anomalous = anomaly_score > self.parameters.threshold;
        Score { log_probability: steps.iter().sum(), anomaly_score, anomalous, most_surprising }
    }

    /// The log probability of each symbol of `word`, then of its end. `own` is 1 for a training
    /// trace, whose own counts are then left out, and otherwise 0.
    fn log_probabilities(&self, model: &Model, word: &[Symbol], own: f64) -> Vec<f64> {
        let bases: Vec<f64> = steps(word, model.alphabet.len())
            .map(|step| self.backoff.probability(step, own))
            .collect();
        let mut sums = vec![0.0; bases.len()];
        for (member, emitter) in model.members().iter().zip(&self.members) {
            for ((sum, &base), (state, count)) in
                sums.iter_mut().zip(&bases).zip(emitter.walk(member, word))
            {
                *sum += emitter.share
                    * emitter.states[state.index()].probability(
                        count,
                        base,
                        self.parameters.smoothing,
                        own,
                    );
            }
        }
        sums.into_iter().map(libm::log).collect()
    }
}

impl Outcomes {
    #[inline]
    fn probability(self, count: f64, base: f64, smoothing: Smoothing, own: f64) -> f64 {
        let Smoothing { concentration, discount } = smoothing;
        let own = own.min(count);
        let distinct = self.distinct - f64::from(u8::from(own > 0.0 && count == own));
        let kept = (count - own - discount).max(0.0);
        (kept + (concentration + discount * distinct) * base) / (self.total - own + concentration)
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
        let edges = member.state_ids().flat_map(|state| member.edges(state));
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

    /// For each outcome of `word`, its end included: the state that emits it, and its count there.
    #[inline]
    fn walk(&self, member: &Automaton, word: &[Symbol]) -> impl Iterator<Item = (StateId, f64)> {
        word.iter().copied().map(Some).chain([None]).scan(StateId::ROOT, |state, symbol| {
            let (next, count) = self.step(member, *state, symbol);
            Some((std::mem::replace(state, next), count))
        })
    }

    /// The state after `symbol`, and how often `state` has emitted that symbol or the end.
    #[inline]
    fn step(&self, member: &Automaton, state: StateId, symbol: Option<Symbol>) -> (StateId, f64) {
        let Some(symbol) = symbol else { return (state, self.states[state.index()].ends) };
        let edge = member.edge(state, symbol);
        let next = edge.and_then(|edge| edge.target.state()).or_else(|| self.landing(symbol));
        (next.unwrap_or(state), edge.map_or(0.0, |edge| edge.count as f64))
    }

    fn landing(&self, symbol: Symbol) -> Option<StateId> {
        let found = self.landings.binary_search_by_key(&symbol, |&(symbol, _)| symbol);
        found.ok().map(|position| self.landings[position].1)
    }
}

impl Model {
    /// How usual each trace of `sample` is, if the model is probabilistic.
    pub fn scores(&self, sample: &Sample) -> Option<Vec<Score>> {
        self.map_traces(sample, |density, word| density.score(self, word, 0.0))
    }

    /// As [`scores`](Self::scores), for one trace that is given by the names of its symbols.
    pub fn score(&self, trace: impl IntoIterator<Item: AsRef<str>>) -> Option<Score> {
        let symbol = |name: &str| self.alphabet.number(name).map_or(Symbol::UNKNOWN, Symbol);
        let word: Vec<Symbol> = trace.into_iter().map(|name| symbol(name.as_ref())).collect();
        Some(self.density.as_ref()?.score(self, &word, 0.0))
    }

    /// For each trace, the log probability of each symbol given those before it, then of the end.
    pub fn log_probabilities(&self, sample: &Sample) -> Option<Vec<Vec<f64>>> {
        self.map_traces(sample, |density, word| density.log_probabilities(self, word, 0.0))
    }

    /// The [`Score::anomaly_score`] above which a trace is anomalous.
    pub fn anomaly_threshold(&self) -> Option<f64> {
        Some(self.density.as_ref()?.parameters.threshold)
    }

    /// The same model with another [`anomaly_threshold`](Self::anomaly_threshold).
    pub(crate) fn with_threshold(mut self, threshold: f64) -> Self {
        self.density.iter_mut().for_each(|density| density.parameters.threshold = threshold);
        self
    }

    fn map_traces<T: Send>(
        &self,
        sample: &Sample,
        map: impl Fn(&Density, &[Symbol]) -> T + Sync,
    ) -> Option<Vec<T>> {
        let density = self.density.as_ref()?;
        let sample = sample.spelled_in(&self.alphabet);
        let of_trace = |index| map(density, sample.trace(index).symbols);
        Some(map_in_pool(sample.len(), of_trace))
    }
}
