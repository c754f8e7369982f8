//! The weighted vote of a model's members.
//!
//! Traces go in blocks, and a member takes a whole block before the next member starts, so that
//! its table and the block both stay in cache.

use std::ops::Range;

use super::blend::Partial;
use super::{Prediction, Probabilities, Reference, UnseenStepTest};
use crate::automaton::Automaton;
use crate::parallel;
use crate::{Label, Model, Sample, StateId, Symbol};

const BLOCK: usize = 256;

/// Added to each label's count of ends in a [soft](Vote::soft) vote.
pub(crate) const PSEUDO_COUNT: f64 = 0.1;

/// What a model adds to the shares of its members' weights. By default, nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Vote {
    /// The part of the probability that is spread evenly over the labels, because the members may
    /// all be wrong together.
    pub(crate) uniform_share: f64,
    pub(crate) unseen_step: Option<UnseenStepTest>,
    /// Whether a member splits its weight over the labels as the training traces that end in its
    /// state do, and stays where it is on an unknown symbol. That suits small complete tables,
    /// whose states may end several labels.
    pub(crate) soft: bool,
}

/// What a model makes of a whole trace besides the states in which it ends.
#[derive(Clone, Debug)]
pub(super) struct Whole {
    /// The label and log odds of passing the unseen-step test.
    unseen_step: Option<(Label, f64)>,
    blend: Option<Partial>,
}

/// What each member says of each trace in a block.
#[derive(Clone, Debug)]
pub struct Answers<'m> {
    model: &'m Model,
    traces: Range<usize>,
    /// Both member by member.
    ends: Vec<Option<StateId>>,
    labels: Vec<Label>,
    wholes: Vec<Whole>,
}

impl<'m> Answers<'m> {
    /// `sample` must use the model's alphabet.
    fn new(model: &'m Model, sample: &Sample, traces: Range<usize>) -> Self {
        let words = traces.clone().map(|index| sample.trace(index).symbols);
        let size = model.members().len() * traces.len();
        let (mut ends, mut labels) = (Vec::with_capacity(size), Vec::with_capacity(size));
        for member in model.members() {
            for end in words.clone().map(|word| model.run(member, word)) {
                ends.push(end);
                labels.push(model.answer(member, end));
            }
        }
        Self { model, traces, ends, labels, wholes: words.map(|word| model.whole(word)).collect() }
    }

    /// The positions of the block's traces in the sample.
    pub fn traces(&self) -> Range<usize> {
        self.traces.clone()
    }

    /// For each member, its answers to the block's traces.
    pub fn by_member(&self) -> impl ExactSizeIterator<Item = &[Label]> + Clone {
        self.labels.chunks(self.traces.len())
    }

    /// Each member's answer to one of the block's [`traces`](Self::traces).
    pub fn of_trace(&self, trace: usize) -> impl Iterator<Item = Label> {
        self.by_member().map(move |answers| answers[trace - self.traces.start])
    }

    /// The labels given to one of the block's traces, each with its share of the weights.
    pub fn shares(&self, trace: usize) -> Vec<(Label, f64)> {
        self.model.shares(self.of_trace(trace).enumerate())
    }

    /// The verdict on one of the block's traces.
    pub fn prediction(&self, trace: usize) -> Prediction {
        self.probabilities(trace).prediction()
    }

    /// The probabilities of the labels for one of the block's traces.
    pub fn probabilities(&self, trace: usize) -> Probabilities {
        self.probabilities_among(trace, 0..self.model.members().len())
    }

    /// The probabilities if only some `members` voted.
    pub fn probabilities_among(
        &self,
        trace: usize,
        members: impl Iterator<Item = usize>,
    ) -> Probabilities {
        let column = trace - self.traces.start;
        let ends = members.map(|member| (member, self.ends[member * self.traces.len() + column]));
        self.model.decide(ends, &self.wholes[column])
    }
}

fn normalize(shares: &mut [(Label, f64)]) {
    let total: f64 = shares.iter().map(|share| share.1).sum();
    shares.iter_mut().for_each(|share| share.1 /= total);
}

pub(super) fn add<T: PartialEq>(shares: &mut Vec<(T, f64)>, answer: T, weight: f64) {
    match shares.iter_mut().find(|share| share.0 == answer) {
        Some(share) => share.1 += weight,
        None => shares.push((answer, weight)),
    }
}

impl Model {
    /// The label of each trace of `sample`. Its own labels are not looked at.
    pub fn predict(&self, sample: &Sample) -> Vec<Prediction> {
        self.map_votes(sample, |probabilities| probabilities.prediction())
    }

    /// The probabilities of the labels for each trace of `sample`.
    pub fn probabilities(&self, sample: &Sample) -> Vec<Probabilities> {
        self.map_votes(sample, |probabilities| probabilities)
    }

    fn map_votes<T: Send>(&self, sample: &Sample, map: fn(Probabilities) -> T) -> Vec<T> {
        let sample = sample.spelled_in(self.alphabet());
        let blocks: Vec<_> = blocks(&sample).collect();
        let of_block = |block: usize| {
            let answers = Answers::new(self, &sample, blocks[block].clone());
            answers.traces().map(|trace| map(answers.probabilities(trace))).collect::<Vec<_>>()
        };
        parallel::map_range(blocks.len(), of_block).into_iter().flatten().collect()
    }

    /// The members' answers to the traces of `sample`, block by block, so that memory stays small.
    pub fn answers<'m>(&'m self, sample: &'m Sample) -> impl Iterator<Item = Answers<'m>> {
        let spelled = sample.spelled_in(self.alphabet());
        blocks(sample).map(move |traces| Answers::new(self, &spelled, traces))
    }

    /// The probabilities of the labels for one word over the model's alphabet.
    pub(crate) fn probabilities_of(&self, word: &[Symbol]) -> Probabilities {
        let ends = self.members().iter().map(|member| self.run(member, word));
        self.decide(ends.enumerate(), &self.whole(word))
    }

    /// The state of `member` after `symbol`.
    #[inline]
    pub(super) fn step(
        &self,
        member: &Automaton,
        state: StateId,
        symbol: Symbol,
    ) -> Option<StateId> {
        member.next(state, symbol).or(self.vote.soft.then_some(state))
    }

    #[inline]
    fn run(&self, member: &Automaton, word: &[Symbol]) -> Option<StateId> {
        word.iter().try_fold(StateId::ROOT, |state, &symbol| self.step(member, state, symbol))
    }

    /// The label that `member` gives a trace with this `end`.
    pub(super) fn answer(&self, member: &Automaton, end: Option<StateId>) -> Label {
        end.and_then(|end| member.states()[end.index()].label).unwrap_or(self.rejecting)
    }

    pub(super) fn whole(&self, word: &[Symbol]) -> Whole {
        let blend = self.blend.as_ref().map(|blend| blend.partial(word, self.alphabet.len()));
        Whole { unseen_step: self.unseen_step(word), blend }
    }

    /// The probabilities of the labels, if some members have these `ends`.
    pub(super) fn decide(
        &self,
        ends: impl Iterator<Item = (usize, Option<StateId>)>,
        whole: &Whole,
    ) -> Probabilities {
        let shares = match self.vote.soft {
            true => self.soft_shares(ends),
            false => self.shares(
                ends.map(|(member, end)| (member, self.answer(&self.members()[member], end))),
            ),
        };
        let vote = self.adjusted(shares, whole.unseen_step);
        match self.blend.as_ref().zip(whole.blend.as_ref()) {
            Some((blend, partial)) => blend.finish(partial, &vote, self.rejecting),
            None => vote,
        }
    }

    fn soft_shares(
        &self,
        ends: impl Iterator<Item = (usize, Option<StateId>)>,
    ) -> Vec<(Label, f64)> {
        let mut shares: Vec<_> =
            (0..self.labels.len()).map(|label| (Label::new(label), 0.0)).collect();
        for (member, end) in ends {
            let (automaton, end) = (&self.members()[member], end.unwrap_or_default());
            // A state in which no training trace ends leans to the label that it answers with.
            let lean = if automaton.ends(end) == 0 { PSEUDO_COUNT } else { 0.0 };
            let total = automaton.ends(end) as f64 + PSEUDO_COUNT * shares.len() as f64 + lean;
            let unit = self.weights()[member] / total;
            shares.iter_mut().for_each(|share| share.1 += unit * PSEUDO_COUNT);
            shares[self.rejecting.index()].1 += unit * lean;
            for tally in automaton.tallies(end) {
                shares[tally.label.index()].1 += unit * tally.ends as f64;
            }
        }
        normalize(&mut shares);
        shares
    }

    /// The labels among some members' `answers`, each with its share of their weights.
    fn shares(&self, answers: impl Iterator<Item = (usize, Label)>) -> Vec<(Label, f64)> {
        let mut shares = Vec::with_capacity(2);
        answers.for_each(|(member, answer)| add(&mut shares, answer, self.weights()[member]));
        normalize(&mut shares);
        shares
    }

    /// The label and log odds of a rejected word that is likelier a walk with an unseen step.
    fn unseen_step(&self, word: &[Symbol]) -> Option<(Label, f64)> {
        let reference = Reference {
            automaton: self.representative(),
            symbols: self.alphabet.len(),
            rejecting: self.rejecting,
        };
        self.vote.unseen_step.as_ref()?.apply(reference, word)
    }

    /// Applies the [`Vote`] to the `shares`. The likeliest label is predicted, and a tie is a
    /// rejection.
    fn adjusted(
        &self,
        mut shares: Vec<(Label, f64)>,
        unseen_step: Option<(Label, f64)>,
    ) -> Probabilities {
        let rejections = shares.iter().position(|share| share.0 == self.rejecting);
        if let Some((rejections, test)) = rejections.zip(self.vote.unseen_step.as_ref()) {
            shares[rejections].1 /= test.acceptance_weight;
            normalize(&mut shares);
            if let Some((label, odds)) = unseen_step {
                let moved = shares[rejections].1 / (1.0 + libm::exp(-odds));
                shares[rejections].1 -= moved;
                add(&mut shares, label, moved);
            }
        }
        let most = shares.iter().map(|share| share.1).fold(0.0, f64::max);
        let mut leaders = shares.iter().filter(|share| share.1 == most);
        let sole = leaders.next().filter(|_| leaders.next().is_none());
        let predicted = sole.map_or(self.rejecting, |share| share.0);

        let uniform_share = self.vote.uniform_share;
        let even = uniform_share / self.labels.len() as f64;
        shares.iter_mut().for_each(|share| share.1 = (1.0 - uniform_share) * share.1 + even);
        Probabilities::new(shares, even, predicted)
    }
}

fn blocks(sample: &Sample) -> impl Iterator<Item = Range<usize>> + use<> {
    let count = sample.len();
    (0..count).step_by(BLOCK).map(move |start| start..count.min(start + BLOCK))
}
