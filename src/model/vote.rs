//! The weighted vote of a model's members.
//!
//! Traces go in blocks, and a member takes a whole block before the next member starts, so that
//! its table and the block both stay in cache.

use std::ops::Range;

use super::{Prediction, Probabilities, Reference, UnseenStepTest};
use crate::context::map_in_pool;
use crate::{Label, Model, Sample, Symbol};

const BLOCK: usize = 256;

/// What a model adds to the shares of its members' weights. By default, nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct Vote {
    /// The part of the probability that is spread evenly over the labels, because the members may
    /// all be wrong together.
    pub(crate) uniform_share: f64,
    pub(crate) unseen_step: Option<UnseenStepTest>,
}

/// What each member says of each trace in a block.
#[derive(Clone, Debug)]
pub struct Answers<'m> {
    model: &'m Model,
    traces: Range<usize>,
    /// Member by member.
    labels: Vec<Label>,
    /// For each trace, the label and log odds of passing the unseen-step test.
    unseen_steps: Vec<Option<(Label, f64)>>,
}

impl<'m> Answers<'m> {
    /// `sample` must use the model's alphabet.
    fn new(model: &'m Model, sample: &Sample, traces: Range<usize>) -> Self {
        let mut labels = Vec::with_capacity(model.members().len() * traces.len());
        for member in model.members() {
            let answer = |index| {
                member.answer(sample.trace(index).symbols).unwrap_or(model.rejecting_label())
            };
            labels.extend(traces.clone().map(answer));
        }
        let unseen_steps =
            traces.clone().map(|index| model.unseen_step(sample.trace(index).symbols)).collect();
        Self { model, traces, labels, unseen_steps }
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
        self.shares_among(trace, 0..self.model.members().len())
    }

    fn shares_among(
        &self,
        trace: usize,
        members: impl Iterator<Item = usize>,
    ) -> Vec<(Label, f64)> {
        let column = trace - self.traces.start;
        self.model.shares(
            members.map(|member| (member, self.labels[member * self.traces.len() + column])),
        )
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
        let unseen_step = self.unseen_steps[trace - self.traces.start];
        self.model.decide(self.shares_among(trace, members), unseen_step)
    }
}

fn normalize(shares: &mut [(Label, f64)]) {
    let total: f64 = shares.iter().map(|share| share.1).sum();
    shares.iter_mut().for_each(|share| share.1 /= total);
}

fn add(shares: &mut Vec<(Label, f64)>, label: Label, weight: f64) {
    match shares.iter_mut().find(|share| share.0 == label) {
        Some(share) => share.1 += weight,
        None => shares.push((label, weight)),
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
        map_in_pool(blocks.len(), of_block).into_iter().flatten().collect()
    }

    /// The members' answers to the traces of `sample`, block by block, so that memory stays small.
    pub fn answers<'m>(&'m self, sample: &'m Sample) -> impl Iterator<Item = Answers<'m>> {
        let spelled = sample.spelled_in(self.alphabet());
        blocks(sample).map(move |traces| Answers::new(self, &spelled, traces))
    }

    /// The labels among some members' `answers`, each with its share of their weights.
    pub(super) fn shares(
        &self,
        answers: impl Iterator<Item = (usize, Label)>,
    ) -> Vec<(Label, f64)> {
        let mut shares = Vec::with_capacity(2);
        answers.for_each(|(member, answer)| add(&mut shares, answer, self.weights()[member]));
        normalize(&mut shares);
        shares
    }

    /// The label and log odds of a rejected word that is likelier a walk with an unseen step.
    pub(super) fn unseen_step(&self, word: &[Symbol]) -> Option<(Label, f64)> {
        let reference = Reference {
            automaton: self.representative(),
            symbols: self.alphabet.len(),
            rejecting: self.rejecting,
        };
        self.vote.unseen_step.as_ref()?.apply(reference, word)
    }

    /// Applies the [`Vote`] to the `shares`. The likeliest label is predicted, and a tie is a
    /// rejection.
    pub(super) fn decide(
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
