//! What decided the label of a trace.
//!
//! In a blend, that is the labels of the trace's own copies if they overruled the rest. Otherwise it
//! is the vote or the weighted automata, whichever gave the label more of its lead over the next.
//! Those name their [`signs`](super::signs).
//!
//! The vote names a step: the one after which the representative can give no other label, if there is
//! one, or else the last one that changed the vote on the trace so far. The first rule comes first
//! because many prefixes are rejected only for being unfinished, so the label need not change at the
//! faulty step.

use super::Classifier;
use super::blend::{Blend, vote_score};
use super::signs::{Parts, Sign};
use crate::error::counted;
use crate::model::reason::{Explainer, Reason, Spelled};
use crate::model::words::{named, percent};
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
    /// The same without its blend.
    voters: Classifier,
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
        Self { classifier, voters: classifier.unblended(), settled }
    }

    fn reason(&self, trace: Spelled<'_>) -> Reason {
        let blended = self.classifier.blend.as_ref().and_then(|blend| self.by_blend(blend, trace));
        let (position, cause) = blended.unwrap_or_else(|| self.by_vote(trace));
        Reason { position, causes: vec![cause] }
    }

    /// The position and the cause, unless the vote decided.
    fn by_blend(&self, blend: &Blend, trace: Spelled<'_>) -> Option<(usize, String)> {
        let (word, alphabet) = (trace.word, &self.classifier.ensemble.alphabet);
        let (vote, partial) =
            (self.voters.probabilities_of(word), blend.partial(word, alphabet.len()));
        let predicted =
            blend.finish(&partial, &vote, self.classifier.ensemble.rejecting).prediction().label;
        let (label, mut as_new) = (self.name(predicted), blend.as_new(&partial, &vote));
        let copies = blend.repeats.copies(partial.hash);
        let own = copies.clone().find(|copies| copies.0 == predicted.0).map(|(_, own)| {
            let all = counted(copies.map(|copies| copies.1 as usize).sum(), "time");
            (word.len(), format!("training had this very trace {all}, {own} of them as {label}"))
        });
        if partial.unknown == 1.0 {
            return Some((0, format!("training had none of its events, so {label} is a guess")));
        } else if own.is_some() && blend.balance.choose(&as_new) != predicted {
            return own;
        }

        as_new[predicted.index()] = -1.0;
        let pair = [predicted, blend.balance.choose(&as_new)];
        let lead = |score: &dyn Fn(Label) -> f64| score(pair[0]) - score(pair[1]);
        let of_vote = blend.vote_weight * lead(&|label| vote_score(vote.of(label)));
        let of_experts = lead(&|label| partial.logits[label.index()] - blend.biases[label.index()]);
        if of_vote > of_experts.max(0.0) && vote.prediction().label == predicted {
            return None;
        }
        let mut parts = Parts::default();
        blend.add_parts(word, pair, &mut parts);
        let signs = Sign::strongest(parts);
        let names =
            Vec::from_iter(signs.iter().map(|sign| sign.describe(alphabet, trace.reversed)));
        Some(match (signs.first(), own) {
            (Some(first), _) => (
                first.position(word),
                format!("what weighed most for {label}: {}", names.join(", ")),
            ),
            (None, Some(own)) => own,
            (None, None)
                if blend.vote_weight > 0.0
                    && vote.of(predicted) > blend.shares[predicted.index()] =>
            {
                let [share, usual] =
                    [vote.of(predicted), blend.shares[predicted.index()]].map(percent);
                (
                    word.len(),
                    format!(
                        "the automata give {label} {share} where this trace ends, against {usual} of the training traces"
                    ),
                )
            }
            (None, None) => {
                (word.len(), format!("nothing in it tells the labels apart, so {label} is a guess"))
            }
        })
    }

    fn by_vote(&self, trace: Spelled<'_>) -> (usize, String) {
        let predicted = self.label(trace.word);
        let step = |position| format!("{}, {}", trace.place(position), trace.event(position));
        let label = self.name(predicted);
        if let Some(position) = self.settling(trace.word, predicted) {
            (position, format!("{} settled the label as {label}", step(position)))
        } else if let Some(position) = self.turning(trace.word, predicted) {
            let from = self.name(self.label(&trace.word[..position]));
            (position, format!("{} changed the label from {from} to {label}", step(position)))
        } else {
            (trace.word.len(), format!("the label was {label} from the start to the end"))
        }
    }

    fn name(&self, label: Label) -> String {
        named(self.classifier.ensemble.labels.name(label.0))
    }

    /// The label that the vote gives `word`.
    fn label(&self, word: &[Symbol]) -> Label {
        self.voters.probabilities_of(word).prediction().label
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
        // Where the representative has little say, the vote may disagree.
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
