//! The reason for a label that a guard has decided.

use super::Classifier;
use crate::model::Prediction;
use crate::model::attributes::guard::outcome;
use crate::model::reason::{Explainer, Reason, Spelled};

impl Classifier {
    /// What gives the reasons for labels, whether the automata or the times and values decided.
    pub(in crate::model) fn guarded_explainer(&self) -> Explainer<'_> {
        let by_automata = self.explainer();
        Box::new(move |trace| self.reason_of_guard(trace).unwrap_or_else(|| by_automata(trace)))
    }

    /// The reason for a label, unless the automata's reason is the true one.
    fn reason_of_guard(&self, trace: Spelled<'_>) -> Option<Reason> {
        let (track, automata) = (trace.track?, self.probabilities_of(trace.word));
        let guard = track.guard_of_label(&automata)?;
        let own = automata.prediction().label;
        let Prediction { label, probability } = track.correct_labels(automata).prediction();
        let share =
            guard.and_then(|guard| guard.shares.iter().find(|it| it.0 == label.0 && it.1 > it.2));
        let cause = guard.zip(share).map(|(guard, share)| {
            let condition = guard.condition(&track.attributes.features, &self.ensemble);
            format!(
                "{condition}, which gives {}",
                outcome(&self.ensemble.labels, (label.0, share.1.into()))
            )
        });
        // The forest weighs more than the guards show.
        let of_forest = || {
            let label = outcome(&self.ensemble.labels, (label.0, probability));
            format!("no single guard decides, but all that is known of it gives {label}")
        };
        let cause =
            cause.or_else(|| (own != label || track.attributes.is_early).then(of_forest))?;
        Some(Reason { position: trace.word.len(), causes: vec![cause] })
    }
}
