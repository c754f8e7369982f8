//! How one rebuild decides. The options are drawn anew for each, so that rounds fail in different
//! ways.

use libm::{exp10, log};
use rand::Rng as _;

use crate::learn::merged::examples::Hypothesis;
use crate::learn::merged::objective::targets::TargetPrior;
use crate::learn::merged::tuning;
use crate::seed::Rng;

#[derive(Clone, Copy)]
pub(super) struct RebuildOptions {
    pub(super) targets: TargetPrior,
    /// The log odds of a wrong label.
    pub(super) ln_mistake: f64,
    /// How many of the busiest blue states compete to be decided next.
    pub(super) window: usize,
    /// How many nodes under a blue state a preview looks at.
    pub(super) nodes: usize,
    /// The score of a promotion, before the prospects of the state's children.
    pub(super) promotion: f64,
    /// The share of those prospects that a beam holds against a merge.
    pub(super) caution: f64,
    /// The scale of the Gumbel noise on a score.
    pub(super) noise: f64,
    /// What it is taken to cost, in nats, to name the target of a transition.
    pub(super) transition_cost: f64,
}

impl RebuildOptions {
    /// Options for a rebuild that expects wrong labels at `error_rate`.
    pub(super) fn draw(
        hypothesis: Hypothesis,
        targets: TargetPrior,
        error_rate: f64,
        rng: &mut Rng,
    ) -> Self {
        let nodes = (tuning::WALK_PREVIEW_NODES * exp10(rng.random())) as usize;
        let promotion = tuning::MAX_WALK_PROMOTION * rng.random::<f64>();
        Self {
            targets,
            ln_mistake: log(error_rate.min(tuning::MAX_ERROR_RATE)).max(tuning::LN_VETO),
            window: hypothesis.choose(tuning::WINDOW),
            nodes: hypothesis.choose([nodes, tuning::LABEL_PREVIEW_NODES]),
            promotion: hypothesis.choose([promotion, tuning::LABEL_PROMOTION]),
            caution: 0.0,
            noise: hypothesis.choose(tuning::SCORE_NOISE),
            transition_cost: hypothesis.choose(tuning::TRANSITION_COST),
        }
    }

    /// These options for a beam.
    pub(super) fn with_beam(self, hypothesis: Hypothesis, rng: &mut Rng) -> Self {
        let transition_cost = [tuning::BEAM_TRANSITION_COST, self.transition_cost];
        Self {
            promotion: tuning::BEAM_PROMOTION * self.promotion,
            caution: tuning::BEAM_MIN_CAUTION + tuning::BEAM_CAUTION_SPREAD * rng.random::<f64>(),
            transition_cost: hypothesis.choose(transition_cost),
            ..self
        }
    }
}
