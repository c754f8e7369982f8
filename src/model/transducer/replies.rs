//! What an ensemble of Mealy machines answers to inputs.
//!
//! Each member votes by the training steps of its current transition. Of these `steps`, `agreeing`
//! had the transition's output, which gets the share `(agreeing + 1) / (steps + 1 + DOUBT)` of the
//! member's weight. The share of the disagreeing steps goes to no output. What remains is divided
//! as the outputs of that input are over the whole machine.
//!
//! A member that has never taken its transition can only guess one of the outputs that the input has elsewhere. If
//! `k` transitions have `d` different ones, the truth is among them with the probability `k / (k + θ d)`, as in
//! Witten and Bell's smoothing. That scales the probability of a guess.

use std::cmp::Reverse;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::automaton::{Automaton, Edge};
use crate::model::Ensemble;
use crate::model::attributes::{Attributes, Track};
use crate::model::ensemble::add_vote;
use crate::sample::{Names, Trace};
use crate::{Error, Output, Result, Sample, StateId, Symbol, parallel};

/// The pseudocount of steps with another output, which keeps a rare transition from being certain.
const DOUBT: f64 = 0.25;

/// A member without a transition on an input stays where it is, and keeps this share of its trust.
const TRUST_WHEN_LOST: f64 = 0.5;

/// `θ` for tests and for recorded traffic, fitted to the first guesses in runs of machines of real systems. A
/// client avoids what would be refused, so there a transition that was never taken mostly has a new output.
const NOVELTY_IN_TESTS: f64 = 0.7;
const NOVELTY_IN_TRAFFIC: f64 = 20.0;

/// What kind of traces a transducer was learned from, and how far they verify its representative.
#[derive(Clone, Debug, Default)]
pub(crate) struct Testing {
    pub(crate) is_traffic: bool,
    /// The most extra states for which the traces hold a complete suite.
    pub(crate) complete_for: Option<usize>,
    /// The first tests that they lack of the next suite.
    pub(crate) untested: Vec<Vec<Symbol>>,
}

/// The likeliest output for an input.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// One of the transducer's [`outputs`](Transducer::outputs).
    pub output: Output,
    /// Its probability.
    pub probability: f64,
    /// Whether it rests on a transition of the representative that no training step took.
    pub guessed: bool,
}

/// The first step of a trace whose output is neither the predicted one nor a further one of its transition.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Deviation {
    /// The step, from 0.
    pub position: usize,
    /// What the model predicts there.
    pub expected: Reply,
}

/// Predicts the output of each input, by an ensemble of Mealy machines.
#[derive(Clone, Debug)]
pub struct Transducer {
    ensemble: Arc<Ensemble>,
    outputs: Arc<Outputs>,
    pub(crate) testing: Option<Arc<Testing>>,
    pub(in crate::model) attributes: Option<Arc<Attributes>>,
}

/// The outputs of a transducer, and how common they are.
#[derive(Debug)]
struct Outputs {
    names: Names,
    /// For each input, its outputs with their shares of the training steps, the commonest first.
    shares: Vec<Vec<(Output, f64)>>,
    /// For each input, its different outputs for each transition that training took: `d / k`.
    variety: Vec<f64>,
    /// The guess for an input that training never had.
    commonest: Output,
}

impl Outputs {
    fn of(automaton: &Automaton, inputs: usize, names: Names) -> Self {
        let mut counts: FxHashMap<(Symbol, Output), u64> = FxHashMap::default();
        let (mut steps, mut overall) = (vec![1.0; inputs], vec![0; names.len()]);
        for &Edge { symbol, output, count, misses, .. } in automaton.all_edges() {
            let (output, agreeing) = (output.unwrap_or_default(), count - u64::from(misses));
            *counts.entry((symbol, output)).or_default() += agreeing;
            overall[output.index()] += agreeing;
            steps[symbol.index()] += count as f64;
        }
        let mut taken = vec![0.0; inputs];
        automaton
            .all_edges()
            .iter()
            .for_each(|it| taken[it.symbol.index()] += f64::from(it.count > 0));
        let mut counts = Vec::from_iter(counts);
        counts.sort_unstable_by_key(|&(pair, count)| (Reverse(count), pair));
        let mut shares = vec![Vec::new(); inputs];
        for ((input, output), count) in counts {
            shares[input.index()].push((output, count as f64 / steps[input.index()]));
        }
        let commonest = (0..names.len()).min_by_key(|&output| Reverse(overall[output]));
        let different =
            shares.iter().map(|it| it.iter().filter(|share| share.1 > 0.0).count() as f64);
        let variety =
            different.zip(taken).map(|(outputs, taken)| outputs / f64::max(taken, 1.0)).collect();
        Self { names, shares, variety, commonest: Output::new(commonest.unwrap_or(0)) }
    }
}

impl Transducer {
    /// Every transition of `ensemble` must have an output among `names`.
    pub(crate) fn new(ensemble: Ensemble, names: Names) -> Result<Self> {
        let mut edges = ensemble.automata().iter().flat_map(Automaton::all_edges);
        let mut further = ensemble.automata().iter().flat_map(Automaton::all_further);
        let is_listed = |output: Output| output.index() < names.len();
        if !edges.all(|edge| edge.output.is_some_and(is_listed))
            || !further.all(|it| is_listed(it.1.output))
        {
            return Err(Error::Data(
                "a transition has no output, or one that is not listed".into(),
            ));
        }
        let outputs = Outputs::of(ensemble.representative(), ensemble.alphabet.len(), names);
        Ok(Self {
            ensemble: ensemble.into(),
            outputs: outputs.into(),
            testing: None,
            attributes: None,
        })
    }

    pub(crate) fn with_testing(self, testing: Option<Arc<Testing>>) -> Self {
        Self { testing, ..self }
    }

    /// If the training traces hold a complete test suite, for how many extra states. A deterministic system with
    /// at most that many more states than the representative is then equivalent to it.
    pub fn complete_for(&self) -> Option<usize> {
        self.testing.as_ref()?.complete_for
    }

    /// The names of the outputs.
    pub fn outputs(&self) -> &Names {
        &self.outputs.names
    }

    /// A cursor in the start state.
    pub fn start(&self) -> TransducerCursor {
        let members = self.ensemble.automata().len();
        let (states, trust) = (vec![StateId::ROOT; members], vec![1.0; members]);
        TransducerCursor { transducer: self.clone(), states, trust, has_guessed: false }
    }

    /// For each trace of `sample`, the reply to each of its inputs. The sample's own outputs are
    /// not looked at.
    pub fn replies(&self, sample: &Sample) -> Vec<Vec<Reply>> {
        let sample = sample.spelled_in(&self.ensemble.alphabet);
        parallel::map_range(sample.len(), |index| {
            self.replies_to(&sample, index).map(|it| it.0).collect()
        })
    }

    /// For each trace of `sample`, where it first deviates. A trace that does not, conforms. An
    /// input that training never had is a deviation.
    pub fn deviations(&self, sample: &Sample) -> Result<Vec<Option<Deviation>>> {
        let (spelled, truths) = (sample.spelled_in(&self.ensemble.alphabet), self.truths(sample)?);
        Ok(parallel::map_range(sample.len(), |index| {
            self.wrong_steps(&spelled, index, &truths).next()
        }))
    }

    /// Whether the reply to the last of `inputs` is [guessed](Reply::guessed).
    pub(crate) fn guesses(&self, inputs: &[Symbol]) -> bool {
        let shown = self.ensemble.representative();
        let taken = |state, &input| {
            shown.edge(state, input).filter(|it| !shown.is_guess(it))?.target.state()
        };
        inputs.iter().try_fold(StateId::ROOT, taken).is_none()
    }

    /// For each output of `sample`, the transducer's number for it, if it has that output.
    pub(crate) fn truths(&self, sample: &Sample) -> Result<Vec<Option<Output>>> {
        if !sample.has_outputs() && sample.total_length() > 0 {
            return Err(Error::Data(format!(
                "{} has no outputs to check; give it some, or predict them with --steps",
                sample.name()
            )));
        }
        Ok(sample.outputs().iter().map(|name| self.outputs().number(name).map(Output)).collect())
    }

    /// The steps of the trace at `index` whose reply is not its output, as numbered by [`truths`](Self::truths).
    pub(crate) fn wrong_steps(
        &self,
        sample: &Sample,
        index: usize,
        truths: &[Option<Output>],
    ) -> impl Iterator<Item = Deviation> {
        let Trace { symbols: inputs, outputs, .. } = sample.trace(index);
        let truths = outputs.iter().map(|output| truths[output.index()]);
        let steps = self.replies_to(sample, index).zip(inputs.iter().zip(truths)).enumerate();
        steps.filter_map(|(position, ((expected, state), (&input, truth)))| {
            let several = |state| self.ensemble.representative().several(state, input);
            let is_further =
                || state.into_iter().flat_map(several).any(|it| Some(it.output) == truth);
            let is_right =
                input != Symbol::UNKNOWN && (truth == Some(expected.output) || is_further());
            (!is_right).then_some(Deviation { position, expected })
        })
    }

    pub(crate) fn ensemble(&self) -> &Arc<Ensemble> {
        &self.ensemble
    }

    /// The replies to the trace at `index` of a `sample` in this alphabet. A guard that holds overrules the vote.
    /// A reply that the vote decides comes with the state of the representative.
    fn replies_to(
        &self,
        sample: &Sample,
        index: usize,
    ) -> impl Iterator<Item = (Reply, Option<StateId>)> {
        let (trace, mut guarded) = (sample.trace(index), Vec::new());
        if let Some(attributes) = &self.attributes {
            Track::new(attributes, &self.ensemble)
                .follow(sample, trace, |track| guarded.push(track.output()));
        }
        let mut guarded = guarded.into_iter();
        trace.symbols.iter().scan(self.start(), move |cursor, &input| {
            let own = guarded.next().flatten().map(|(output, probability)| Reply {
                output,
                probability,
                guessed: cursor.guesses(input),
            });
            let reply =
                own.map_or_else(|| (cursor.reply(input), Some(cursor.shown())), |own| (own, None));
            cursor.push(input);
            Some(reply)
        })
    }
}

/// Where the inputs so far have led each member of a transducer.
#[derive(Clone, Debug)]
pub struct TransducerCursor {
    transducer: Transducer,
    pub(super) states: Vec<StateId>,
    trust: Vec<f64>,
    has_guessed: bool,
}

impl TransducerCursor {
    /// The state of the representative.
    pub(super) fn shown(&self) -> StateId {
        self.states[self.transducer.ensemble.members.representative]
    }

    /// Whether the representative has to guess, at `input` or before it.
    fn guesses(&self, input: Symbol) -> bool {
        let shown = self.transducer.ensemble.representative();
        self.has_guessed || shown.edge(self.shown(), input).is_none_or(|edge| shown.is_guess(edge))
    }

    /// Goes on with `input`.
    pub fn push(&mut self, input: Symbol) {
        self.has_guessed = self.guesses(input);
        let members = self.transducer.ensemble.automata();
        for ((state, trust), member) in self.states.iter_mut().zip(&mut self.trust).zip(members) {
            match member.next(*state, input) {
                Some(next) => *state = next,
                None => *trust *= TRUST_WHEN_LOST,
            }
        }
    }

    /// The likeliest output if `input` comes next.
    pub fn reply(&self, input: Symbol) -> Reply {
        let Transducer { ensemble, outputs, testing, .. } = &self.transducer;
        let (mut missed, mut guessing) = (0.0, 0.0);
        let mut votes = self.votes(input, |member, edge| {
            let (steps, misses) = (edge.count as f64 + 1.0, f64::from(edge.misses));
            let per_step = self.trust[member] / (steps + DOUBT);
            missed += ensemble.weights()[member] * per_step * misses;
            guessing += if ensemble.automata()[member].is_guess(edge) {
                ensemble.weights()[member]
            } else {
                0.0
            };
            per_step * (steps - misses)
        });
        let voted: f64 = votes.iter().map(|vote| vote.1).sum();
        let rest = 1.0 - missed / ensemble.total_weight - voted;
        for &(output, share) in outputs.shares.get(input.index()).into_iter().flatten() {
            add_vote(&mut votes, output, rest * share);
        }
        let best = votes.into_iter().reduce(|best, vote| if vote.1 > best.1 { vote } else { best });
        let guess = (outputs.commonest, 1.0 / (outputs.names.len() + 1) as f64);
        let (output, probability) = best.unwrap_or(guess);
        let theta =
            |it: &Arc<Testing>| if it.is_traffic { NOVELTY_IN_TRAFFIC } else { NOVELTY_IN_TESTS };
        // A file of release 0.2.0 does not say what it was learned from, and predicts as it did.
        let novelty = testing.as_ref().map_or(0.0, theta)
            * outputs.variety.get(input.index()).unwrap_or(&0.0);
        let doubt = guessing / ensemble.total_weight * novelty / (1.0 + novelty);
        Reply { output, probability: probability * (1.0 - doubt), guessed: self.guesses(input) }
    }

    /// The members' outputs for `input`, each with its share of the weights. A member's weight is
    /// scaled by the `belief` in its transition.
    pub(super) fn votes(
        &self,
        input: Symbol,
        mut belief: impl FnMut(usize, &Edge) -> f64,
    ) -> Vec<(Output, f64)> {
        let (ensemble, mut votes) = (&self.transducer.ensemble, Vec::new());
        for (member, automaton) in ensemble.automata().iter().enumerate() {
            let Some(edge) = automaton.edge(self.states[member], input) else { continue };
            let share = ensemble.weights()[member] / ensemble.total_weight;
            add_vote(&mut votes, edge.output.unwrap_or_default(), share * belief(member, edge));
        }
        votes
    }
}
