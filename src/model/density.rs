//! The probability of a trace, for models that learned how often traces occur.
//!
//! A state gives each outcome its count less a discount, and spreads what is left, and a
//! concentration, by the outcomes' overall frequencies (a Pitman-Yor process). An outcome is a
//! symbol, the end of the trace, or any unknown symbol, so every trace has a probability above 0.
//! A member without the transition goes to the state that the symbol most often leads to.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Model;
use crate::automaton::Automaton;
use crate::{Sample, StateId, Symbol};

/// The share of training traces that may score above the threshold.
const FALSE_ALARMS: f64 = 0.001;

/// How usual a trace is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The natural logarithm of its probability, end of trace included. Always finite.
    pub log_probability: f64,
    /// The surprise, in nats, of its least expected symbol or end. It does not grow with length.
    pub anomaly_score: f64,
    /// Whether that is above the threshold that the training traces set.
    pub anomalous: bool,
    /// The position of that symbol, from 0; the trace's length if it is the end.
    pub most_surprising: usize,
}

/// What a model file keeps of a density. The rest follows from the members' counts.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Parameters {
    concentration: f64,
    discount: f64,
    threshold: f64,
}

impl Parameters {
    pub(super) fn are_valid(&self) -> bool {
        (1e-9..1e9).contains(&self.concentration) && (0.0..1.0).contains(&self.discount)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Density {
    pub(super) parameters: Parameters,
    /// The overall frequency of each symbol, then of the end, then of unknown symbols.
    base: Vec<f64>,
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

impl Density {
    pub(super) fn new(model: &Model, parameters: Parameters) -> Self {
        let symbols = model.alphabet.len();
        let mut base = vec![1.0; symbols + 2];
        let shown = model.representative();
        for state in shown.state_ids() {
            shown
                .edges(state)
                .iter()
                .for_each(|edge| base[edge.symbol.index()] += edge.count as f64);
            base[symbols] += shown.ends(state) as f64;
        }
        let total: f64 = base.iter().sum();
        base.iter_mut().for_each(|count| *count /= total);
        let weight: f64 = model.weights.iter().sum();
        let members = model.members.iter().zip(&model.weights);
        let members = members.map(|(member, share)| Emitter::new(member, share / weight)).collect();
        Self { parameters, base, members }
    }

    /// Chooses the smoothing from the counts, and the threshold from the training traces.
    pub(super) fn fit(model: &Model, training: Option<&Sample>) -> Self {
        let mut density =
            Self::new(model, Parameters { concentration: 1.0, discount: 0.0, threshold: 0.0 });
        let grid = (-8..=6).flat_map(|power| (0..10).map(move |tenths| (power, tenths)));
        let fits = grid.map(|(power, tenths)| {
            let (concentration, discount) = (libm::exp2(power.into()), f64::from(tenths) / 10.0);
            let parameters = Parameters { concentration, discount, threshold: 0.0 };
            (density.left_out_likelihood(model, parameters), parameters)
        });
        density.parameters =
            fits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(density.parameters, |fit| fit.1);

        density.parameters.threshold = match training {
            Some(sample) => {
                let score = |index| {
                    worst(&density.log_probabilities(model, sample.trace(index).symbols, 1.0)).1
                };
                let mut scores: Vec<f64> = (0..sample.len()).map(score).collect();
                scores.sort_by(|a, b| b.total_cmp(a));
                scores[(scores.len() as f64 * FALSE_ALARMS) as usize]
            }
            None => -libm::log(FALSE_ALARMS),
        };
        density
    }

    /// How well the representative predicts each of its counts from all the others.
    fn left_out_likelihood(&self, model: &Model, parameters: Parameters) -> f64 {
        let (shown, emitter) = (model.representative(), &self.members[model.representative]);
        let of_state = |state: StateId| {
            let outcomes = emitter.states[state.index()];
            let edges = shown
                .edges(state)
                .iter()
                .map(|edge| (edge.count as f64, self.base[edge.symbol.index()]));
            let counts =
                edges.chain([(outcomes.ends, self.end())]).filter(|&(count, _)| count > 0.0);
            counts
                .map(|(count, base)| {
                    count * libm::log(outcomes.probability(count, base, parameters, 1.0))
                })
                .sum::<f64>()
        };
        shown.state_ids().map(of_state).sum()
    }

    fn end(&self) -> f64 {
        self.base[self.base.len() - 2]
    }

    /// The log probability of each symbol of `word`, then of its end. `own` is 1 for a training
    /// trace, whose own counts are then left out, and otherwise 0.
    fn log_probabilities(&self, model: &Model, word: &[Symbol], own: f64) -> Vec<f64> {
        let mut sums = vec![0.0; word.len() + 1];
        for (member, emitter) in model.members.iter().zip(&self.members) {
            let mut state = StateId::ROOT;
            let probability = |state: StateId, count: f64, base: f64| {
                emitter.share
                    * emitter.states[state.index()].probability(count, base, self.parameters, own)
            };
            for (sum, &symbol) in sums.iter_mut().zip(word) {
                let edge = member.edge(state, symbol);
                let base = self.base[symbol.index().min(self.base.len() - 1)];
                *sum += probability(state, edge.map_or(0.0, |edge| edge.count as f64), base);
                let target = edge.and_then(|edge| edge.target.state());
                state = target.or_else(|| emitter.landing(symbol)).unwrap_or(state);
            }
            sums[word.len()] += probability(state, emitter.states[state.index()].ends, self.end());
        }
        sums.into_iter().map(libm::log).collect()
    }
}

impl Outcomes {
    #[inline]
    fn probability(self, count: f64, base: f64, parameters: Parameters, own: f64) -> f64 {
        let Parameters { concentration, discount, .. } = parameters;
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

    fn landing(&self, symbol: Symbol) -> Option<StateId> {
        let found = self.landings.binary_search_by_key(&symbol, |&(symbol, _)| symbol);
        found.ok().map(|position| self.landings[position].1)
    }
}

/// The position and surprise of the first of the least likely outcomes.
fn worst(log_probabilities: &[f64]) -> (usize, f64) {
    let lowest = log_probabilities.iter().enumerate().min_by(|a, b| a.1.total_cmp(b.1));
    lowest.map_or((0, 0.0), |(position, &lowest)| (position, 0.0 - lowest))
}

impl Model {
    /// How usual each trace of `sample` is, if the model is probabilistic.
    pub fn scores(&self, sample: &Sample) -> Option<Vec<Score>> {
        let threshold = self.anomaly_threshold()?;
        self.map_log_probabilities(sample, |steps| {
            let (most_surprising, anomaly_score) = worst(&steps);
            let anomalous = anomaly_score > threshold;
            Score { log_probability: steps.iter().sum(), anomaly_score, anomalous, most_surprising }
        })
    }

    /// For each trace, the log probability of each symbol given those before it, then of the end.
    pub fn log_probabilities(&self, sample: &Sample) -> Option<Vec<Vec<f64>>> {
        self.map_log_probabilities(sample, |steps| steps)
    }

    /// The [`Score::anomaly_score`] above which a trace is anomalous.
    pub fn anomaly_threshold(&self) -> Option<f64> {
        Some(self.density.as_ref()?.parameters.threshold)
    }

    fn map_log_probabilities<T: Send>(
        &self,
        sample: &Sample,
        map: impl Fn(Vec<f64>) -> T + Sync,
    ) -> Option<Vec<T>> {
        let density = self.density.as_ref()?;
        let sample = sample.spelled_in(&self.alphabet);
        let steps = |index| map(density.log_probabilities(self, sample.trace(index).symbols, 0.0));
        Some((0..sample.len()).into_par_iter().with_min_len(64).map(steps).collect())
    }
}
