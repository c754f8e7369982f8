//! The weighted vote of a model's members.
//!
//! Traces go in blocks, and a member takes a whole block before the next member starts, so that
//! its table and the block both stay in cache.

use std::ops::Range;

use rayon::prelude::*;

use crate::{Label, Model, Sample};

const BLOCK: usize = 256;

/// A model's verdict on a trace.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Prediction {
    /// The label with the most weight. A tie is a rejection. A forest overturns a rejection if
    /// the trace looks like a walk that takes one step which training happened not to show.
    pub label: Label,
    /// How sure the model is of that label.
    pub probability: f64,
}

/// What each member says of each trace in a block.
#[derive(Clone, Debug)]
pub struct Answers<'m> {
    model: &'m Model,
    traces: Range<usize>,
    /// Member by member.
    labels: Vec<Label>,
    /// For each trace, the label and log odds of a successful appeal.
    appeals: Vec<Option<(Label, f64)>>,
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
        let appeals =
            traces.clone().map(|index| model.appeal(sample.trace(index).symbols)).collect();
        Self { model, traces, labels, appeals }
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
        let mut shares = Vec::with_capacity(2);
        for member in members {
            let answer = self.labels[member * self.traces.len() + trace - self.traces.start];
            add(&mut shares, answer, self.model.weights()[member]);
        }
        normalize(&mut shares);
        shares
    }

    /// The verdict on one of the block's traces.
    pub fn prediction(&self, trace: usize) -> Prediction {
        self.prediction_among(trace, 0..self.model.members().len())
    }

    /// The verdict if only some `members` voted.
    pub fn prediction_among(
        &self,
        trace: usize,
        members: impl Iterator<Item = usize>,
    ) -> Prediction {
        let support = self.support(trace, self.shares_among(trace, members));
        let most = support.iter().map(|share| share.1).fold(0.0, f64::max);
        let mut leaders = support.iter().filter(|share| share.1 == most);
        let sole = leaders.next().filter(|_| leaders.next().is_none());
        let label = sole.map_or(self.model.rejecting_label(), |share| share.0);
        Prediction { label, probability: self.probability_in(&support, label) }
    }

    /// The probability that one of the block's traces has `label`.
    pub fn probability(&self, trace: usize, label: Label) -> f64 {
        self.probability_in(&self.support(trace, self.shares(trace)), label)
    }

    /// `shares`, after a forest has had its second thoughts about rejections.
    fn support(&self, trace: usize, mut shares: Vec<(Label, f64)>) -> Vec<(Label, f64)> {
        let rejections = shares.iter().position(|share| share.0 == self.model.rejecting_label());
        if let Some(rejections) = rejections.filter(|_| self.model.lean() > 1.0) {
            shares[rejections].1 /= self.model.lean();
            normalize(&mut shares);
        }
        if let Some(((label, odds), rejections)) =
            self.appeals[trace - self.traces.start].zip(rejections)
        {
            let moved = shares[rejections].1 / (1.0 + libm::exp(-odds));
            shares[rejections].1 -= moved;
            add(&mut shares, label, moved);
        }
        shares
    }

    fn probability_in(&self, support: &[(Label, f64)], label: Label) -> f64 {
        let share = support.iter().find(|share| share.0 == label).map_or(0.0, |share| share.1);
        let doubt = self.model.doubt();
        (1.0 - doubt) * share + doubt / self.model.labels().len() as f64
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
    /// The vote on each trace of `sample`, on all threads. Its labels are not looked at.
    pub fn predict(&self, sample: &Sample) -> Vec<Prediction> {
        let sample = sample.spelled_in(self.alphabet());
        let block = |traces: Range<usize>| {
            let answers = Answers::new(self, &sample, traces.clone());
            traces.map(move |trace| answers.prediction(trace))
        };
        if sample.len() <= BLOCK {
            return blocks(&sample).flat_map(block).collect();
        }
        blocks(&sample).collect::<Vec<_>>().into_par_iter().flat_map_iter(block).collect()
    }

    /// The members' answers to the traces of `sample`, block by block, so that memory stays small.
    pub fn answers<'m>(&'m self, sample: &'m Sample) -> impl Iterator<Item = Answers<'m>> {
        let spelled = sample.spelled_in(self.alphabet());
        blocks(sample).map(move |traces| Answers::new(self, &spelled, traces))
    }
}

fn blocks(sample: &Sample) -> impl Iterator<Item = Range<usize>> + use<> {
    let count = sample.len();
    (0..count).step_by(BLOCK).map(move |start| start..count.min(start + BLOCK))
}
