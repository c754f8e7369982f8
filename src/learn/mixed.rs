//! Mixes merged machines with the other kinds that predict next events, where held-out traces gain.

use super::Finding;
use super::hidden::growth::{self, Plan, Rivals};
use crate::automaton::Automaton;
use crate::model::detector::{Corpus, Draft, Refit};
use crate::model::{Detector, Ensemble};
use crate::{Result, Sample};

/// Merged machines to which the chain adds this many nats for each step are likely to be replaced by hidden
/// states, so their refits are put off.
const FAR_BEHIND: f64 = 0.3;

/// They are replaced if hidden states get this share. Their optimism then hardly shows in a score.
const REPLACING_SHARE: f64 = 0.95;

/// The detector of `ensemble`, which was learned from the `groups` of `sample` with this much `work`,
/// and the account of its kinds if they can be compared. `refits` gives those that its representative calls for.
pub(super) fn detector(
    ensemble: Ensemble,
    sample: &Sample,
    groups: &[Vec<usize>],
    refits: impl Fn(&Automaton) -> Result<Vec<Refit>>,
    plan: Plan<'_>,
    work: u64,
) -> Result<(Detector, Option<Finding>)> {
    let corpus = &Corpus::new(sample, groups);
    let mut draft = Draft::new(ensemble, sample, corpus);
    if !corpus.can_hold_out() {
        return Ok((Detector::of_draft(draft), None));
    }
    draft.add_chain();
    let puts_off = draft.gain_of_chain > FAR_BEHIND;
    if !puts_off {
        draft.add_refits(&refits(draft.representative())?);
    }
    let rivals = Rivals { draft: &draft, work };
    if plan.context.go_on(0.0)?
        && let Some(found) = growth::learn(corpus, Some(rivals), plan)?
    {
        draft.add_hidden(found.models, found.held_out);
    }
    if puts_off && draft.shares.hidden < REPLACING_SHARE {
        draft.add_refits(&refits(draft.representative())?);
    }
    let account = Finding::perplexities(&draft);
    Ok((Detector::of_draft(draft), Some(account)))
}
