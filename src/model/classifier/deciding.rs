//! The step that decided the label of a trace.
//!
//! That is the step after which the representative can give no other label, if there is one.
//! Otherwise it is the last step that changed the model's label for the trace so far. The first
//! rule comes first because many prefixes are rejected only for being unfinished, so the label need
//! not change at the faulty step.

use super::Classifier;
use crate::model::reason::{Explainer, Reason, Spelled, named};
use crate::{Label, StateId, Symbol};

/// This many of the longest prefixes are each tried, and shorter ones at doubling distances. Each
/// costs a pass over the trace, so trying all would take quadratic time.
const TRIED_IN_TURN: usize = 64;

impl Classifier {
    pub(in crate::model) fn explainer(&self) -> Explainer<'_> {
        let decider = Decider::new(self);
        Box::new(move |trace| decider.reason(trace))
    }
}

struct Decider<'m> {
    classifier: &'m Classifier,
    /// For each state of the representative, whether all traces through it get one label.
    settled: Vec<bool>,
}

impl<'m> Decider<'m> {
    fn new(classifier: &'m Classifier) -> Self {
        let shown = classifier.ensemble.representative();
        let (mut sources, mut open) = (vec![Vec::new(); shown.states().len()], Vec::new());
        for state in shown.state_ids() {
            let edges = shown.edges(state);
            let mut targets: Vec<_> = edges.iter().map(|edge| edge.target.state()).collect();
            if edges.len() < classifier.ensemble.alphabet.len() {
                targets.push(classifier.step(shown, state, Symbol::UNKNOWN));
            }
            targets.iter().flatten().for_each(|target| sources[target.index()].push(state));
            let label = classifier.answer(shown, Some(state));
            if targets.iter().any(|&target| classifier.answer(shown, target) != label) {
                open.push(state);
            }
        }
        let mut settled = vec![true; sources.len()];
        while let Some(state) = open.pop() {
            settled[state.index()] = false;
            open.append(&mut sources[state.index()]);
        }
        Self { classifier, settled }
    }

    fn reason(&self, trace: Spelled<'_>) -> Reason {
        let predicted = self.label(trace.word);
        let name = |label: Label| named(self.classifier.ensemble.labels.name(label.0));
        let step = |position| format!("{}, {}", trace.place(position), trace.event(position));
        let label = name(predicted);
        let (position, cause) = if let Some(position) = self.settling(trace.word, predicted) {
            (position, format!("{} settled the label as {label}", step(position)))
        } else if let Some(position) = self.turning(trace.word, predicted) {
            let from = name(self.label(&trace.word[..position]));
            (position, format!("{} changed the label from {from} to {label}", step(position)))
        } else {
            (trace.word.len(), format!("the label was {label} from the start to the end"))
        };
        Reason { position, causes: vec![cause] }
    }

    fn label(&self, word: &[Symbol]) -> Label {
        self.classifier.probabilities_of(word).prediction().label
    }

    /// The position of the step after which the representative can only give `label`.
    fn settling(&self, word: &[Symbol], label: Label) -> Option<usize> {
        let (classifier, shown) = (self.classifier, self.classifier.ensemble.representative());
        let mut state = Some(StateId::ROOT);
        let is_settled = |state: Option<StateId>| state.is_none_or(|at| self.settled[at.index()]);
        if is_settled(state) {
            return None;
        }
        let position = word.iter().position(|&symbol| {
            state = state.and_then(|state| classifier.step(shown, state, symbol));
            is_settled(state)
        })?;
        // Where the representative has little say, the model may disagree.
        (classifier.answer(shown, state) == label && self.label(&word[..=position]) == label)
            .then_some(position)
    }

    /// The position of a step that changed the label to `label`, searching back from the end.
    fn turning(&self, word: &[Symbol], label: Label) -> Option<usize> {
        let agrees = |length: usize| self.label(&word[..length]) == label;
        let mut agreeing = word.len();
        let mut differing = loop {
            let back = word.len() - agreeing;
            let stride = if back < TRIED_IN_TURN { 1 } else { back };
            let shorter = agreeing.checked_sub(1)?.saturating_sub(stride - 1);
            if !agrees(shorter) {
                break shorter;
            }
            agreeing = shorter;
        };
        while agreeing - differing > 1 {
            let middle = differing.midpoint(agreeing);
            if agrees(middle) { agreeing = middle } else { differing = middle }
        }
        Some(differing)
    }
}
