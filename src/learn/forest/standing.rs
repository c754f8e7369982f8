//! How a story stands: against the others, against no machine at all, and in its own search.

use super::story::Story;
use super::walks::Origin;

/// The nats that it takes to reject by another label than the one that other strategies would.
const UNUSUAL: f64 = 25.0;

/// With this surplus the machine is found, and what the islands differ on is left open by the data.
const AMPLE: f64 = 0.8;

impl Story<'_> {
    fn evidence(&self) -> f64 {
        self.background
            + self.problem.of_sparing
            + self.finds.first().map_or(f64::NEG_INFINITY, |best| best.evidence)
    }

    /// By how many nats a trace the data are likelier with the machine than without any. Walks have
    /// to clear a higher bar, since even a wrong machine catches some of their habits.
    fn surplus(&self) -> f64 {
        let unexplained = if self.problem.origin == Origin::Unrelated { 0.9 } else { 0.7 };
        (self.evidence() - self.stage.words - unexplained * self.stage.labels)
            / self.stage.examples.len() as f64
    }

    /// Whether the machine pays for itself.
    pub(super) fn is_credible(&self) -> bool {
        self.surplus() > 0.0
    }

    /// The evidence by which stories are ranked. Until their machines are found, they differ mostly
    /// by chance, and walks look worse than they will, since they have to explain the words too.
    pub(super) fn standing(&self) -> f64 {
        let unproven = if self.is_credible() { 0.0 } else { self.stage.examples.len() as f64 };
        self.evidence()
            - match self.problem.origin {
                Origin::Unrelated => 0.4 * unproven,
                Origin::Walks(Some(stray)) if stray != self.job.usual_stray => {
                    UNUSUAL + 0.1 * unproven
                }
                Origin::Walks(_) => 0.0,
            }
    }

    /// Whether the chains may have gone wrong in their first decisions, so that scouts could help.
    pub(super) fn needs_scouts(&self) -> bool {
        let found = self.surplus() > AMPLE || self.is_credible() && self.agreement > 0.95;
        !found && self.problem.origin != Origin::Walks(None)
    }

    /// Whether more search is unlikely to help: soon if the islands agree, else after long.
    pub(super) fn is_settled(&self) -> bool {
        let patience = match self.problem.origin {
            Origin::Walks(None) => 2.0,
            _ if self.agreement > 0.995 => 3.0,
            _ if self.agreement > 0.95 => 8.0,
            _ if self.surplus() > AMPLE => 14.0,
            _ => 50.0,
        };
        self.stalled as f64 >= patience * self.job.options.effort.max(1.0)
    }
}
