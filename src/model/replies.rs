//! What a model of Mealy machines answers to inputs.
//!
//! A member gives its transition's output the share `(agreeing + 1) / (steps + 1 + DOUBT)` of its
//! weight, by the training steps of that transition. The share of the other steps goes to no output,
//! and the rest to the outputs that the input has overall.

use rustc_hash::FxHashMap;

use super::Model;
use super::vote::add;
use crate::automaton::{Automaton, Edge};
use crate::parallel;
use crate::sample::Names;
use crate::{Error, Output, Result, Sample, StateId, Symbol};

/// The pseudocount of steps with another output, which keeps a rare transition from being certain.
const DOUBT: f64 = 0.25;

/// A member without a transition on an input stays where it is, and keeps this share of its trust.
const TRUST_WHEN_LOST: f64 = 0.5;

/// The likeliest output for an input.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// One of the model's [`outputs`](Model::outputs).
    pub output: Output,
    /// Its probability.
    pub probability: f64,
}

/// The first step of a trace whose output is not the one that the model predicts.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Deviation {
    /// The step, from 0.
    pub position: usize,
    /// What the model predicts there.
    pub expected: Reply,
}

/// The outputs of a model, and how common they are.
#[derive(Clone, Debug, Default)]
pub(super) struct Outputs {
    pub(super) names: Names,
    /// For each input, its outputs with their shares of the training steps, the commonest first.
    shares: Vec<Vec<(Output, f64)>>,
    /// The guess for an input that training never had.
    commonest: Output,
}

/// Where the inputs so far have led each member of a model of Mealy machines.
#[derive(Clone, Debug)]
pub(super) struct Run {
    pub(super) states: Vec<StateId>,
    trust: Vec<f64>,
}

impl Model {
    /// The same model, whose members' transitions have outputs with these `names`.
    pub fn with_outputs(mut self, names: Names) -> Result<Self> {
        let mut edges = self.members().iter().flat_map(|member| member.all_edges());
        let is_named = |edge: &Edge| edge.output.is_some_and(|it| it.index() < names.len());
        if edges.any(|edge| !is_named(edge) && (edge.output.is_some() || !names.is_empty())) {
            return Err(Error::Data(
                "a transition has no output, or one that is not listed".into(),
            ));
        }
        let mut counts: FxHashMap<(Symbol, Output), u64> = FxHashMap::default();
        for edge in self.representative().all_edges() {
            if let Some(output) = edge.output {
                *counts.entry((edge.symbol, output)).or_default() +=
                    edge.count - u64::from(edge.misses);
            }
        }
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by_key(|&(pair, count)| (!count, pair));
        let inputs = if names.is_empty() { 0 } else { self.alphabet.len() };
        let (mut shares, mut totals) = (vec![Vec::new(); inputs], vec![1.0; inputs]);
        let mut overall = vec![0; names.len()];
        counts.iter().for_each(|&((_, output), count)| overall[output.index()] += count);
        for edge in self.representative().all_edges().iter().filter(|edge| edge.output.is_some()) {
            totals[edge.symbol.index()] += edge.count as f64;
        }
        for ((input, output), count) in counts {
            shares[input.index()].push((output, count as f64 / totals[input.index()]));
        }
        let commonest = (0..names.len()).min_by_key(|&output| !overall[output]).unwrap_or(0);
        self.outputs = Outputs { names, shares, commonest: Output::new(commonest) };
        Ok(self)
    }

    /// The names of the outputs. Only a model of Mealy machines has any.
    pub fn outputs(&self) -> &Names {
        &self.outputs.names
    }

    /// Whether its members are Mealy machines, which give [`replies`](Self::replies).
    pub fn is_mealy(&self) -> bool {
        !self.outputs.names.is_empty()
    }

    /// For each trace of `sample`, the reply to each of its inputs. The sample's own outputs are
    /// not looked at.
    pub fn replies(&self, sample: &Sample) -> Result<Vec<Vec<Reply>>> {
        self.require_mealy()?;
        let sample = sample.spelled_in(&self.alphabet);
        Ok(parallel::map_range(sample.len(), |trace| {
            self.replies_to(sample.trace(trace).symbols).collect()
        }))
    }

    /// For each trace of `sample`, where it first deviates. A trace that does not, conforms. An
    /// input that training never had is a deviation.
    pub fn deviations(&self, sample: &Sample) -> Result<Vec<Option<Deviation>>> {
        self.map_steps(sample, |steps| {
            let (position, (expected, _)) =
                steps.enumerate().find(|(_, (_, is_right))| !is_right)?;
            Some(Deviation { position, expected })
        })
    }

    /// `map` of each trace's steps: the reply, and whether that is the output in `sample`.
    pub(crate) fn map_steps<T: Send>(
        &self,
        sample: &Sample,
        map: impl Fn(&mut dyn Iterator<Item = (Reply, bool)>) -> T + Sync + Send,
    ) -> Result<Vec<T>> {
        self.require_mealy()?;
        if !sample.has_outputs() && sample.total_length() > 0 {
            return Err(Error::Data(format!(
                "{} has no outputs to check; give it some, or predict them with --steps",
                sample.name()
            )));
        }
        let ours = |name| self.outputs().number(name).map(Output);
        let ours: Vec<_> = sample.outputs().iter().map(ours).collect();
        let sample = sample.spelled_in(&self.alphabet);
        Ok(parallel::map_range(sample.len(), |trace| {
            let trace = sample.trace(trace);
            let steps = self.replies_to(trace.symbols).zip(trace.symbols.iter().zip(trace.outputs));
            map(&mut steps.map(|(reply, (&input, output))| {
                (reply, input != Symbol::UNKNOWN && ours[output.index()] == Some(reply.output))
            }))
        }))
    }

    /// Fails unless it [is of Mealy machines](Self::is_mealy).
    pub fn require_mealy(&self) -> Result<()> {
        let refusal = "the model has no outputs; learn it with --slash output or --output-column";
        if self.is_mealy() { Ok(()) } else { Err(Error::Setting(refusal.to_owned())) }
    }

    /// The outputs that `member` alone gives to `inputs`; none where it has no transition.
    pub(crate) fn outputs_of(
        member: &Automaton,
        inputs: &[Symbol],
    ) -> impl Iterator<Item = Option<Output>> {
        inputs.iter().scan(StateId::ROOT, |state, &input| {
            let edge = member.edge(*state, input);
            *state = edge.and_then(|edge| edge.target.state()).unwrap_or(*state);
            Some(edge.and_then(|edge| edge.output))
        })
    }

    fn replies_to(&self, inputs: &[Symbol]) -> impl Iterator<Item = Reply> {
        inputs.iter().scan(Run::new(self), |run, &input| {
            let reply = run.reply(self, input);
            run.advance(self, input);
            Some(reply)
        })
    }
}

impl Run {
    pub(super) fn new(model: &Model) -> Self {
        let members = model.members().len();
        Self { states: vec![StateId::ROOT; members], trust: vec![1.0; members] }
    }

    pub(super) fn advance(&mut self, model: &Model, input: Symbol) {
        let members = self.states.iter_mut().zip(&mut self.trust).zip(model.members());
        for ((state, trust), member) in members {
            match member.next(*state, input) {
                Some(next) => *state = next,
                None => *trust *= TRUST_WHEN_LOST,
            }
        }
    }

    /// The members' outputs for `input`, each with its share of the weights, scaled by `belief`
    /// in the transition of the member at some place.
    pub(super) fn votes(
        &self,
        model: &Model,
        input: Symbol,
        mut belief: impl FnMut(usize, &Edge) -> f64,
    ) -> Vec<(Output, f64)> {
        let total: f64 = model.weights().iter().sum();
        let mut votes: Vec<(Output, f64)> = Vec::new();
        for (place, member) in model.members().iter().enumerate() {
            let Some(edge) = member.edge(self.states[place], input) else { continue };
            let Some(output) = edge.output else { continue };
            add(&mut votes, output, model.weights()[place] / total * belief(place, edge));
        }
        votes
    }

    pub(super) fn reply(&self, model: &Model, input: Symbol) -> Reply {
        let Outputs { names, shares, commonest } = &model.outputs;
        let mut missed = 0.0;
        let mut votes = self.votes(model, input, |place, edge| {
            let (steps, misses) = (edge.count as f64 + 1.0, f64::from(edge.misses));
            let per_step = self.trust[place] / (steps + DOUBT);
            missed += model.weights()[place] * per_step * misses;
            per_step * (steps - misses)
        });
        let missed = missed / model.weights().iter().sum::<f64>();
        let rest = 1.0 - missed - votes.iter().map(|vote| vote.1).sum::<f64>();
        for &(output, share) in shares.get(input.index()).into_iter().flatten() {
            add(&mut votes, output, rest * share);
        }
        let best = votes.into_iter().reduce(|best, vote| if vote.1 > best.1 { vote } else { best });
        let (output, probability) = best.unwrap_or((*commonest, 1.0 / (names.len() + 1) as f64));
        Reply { output, probability }
    }
}
