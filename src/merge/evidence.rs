//! What the engine asks of a heuristic, and the heuristics that count pairs of states.

use super::table::{self, Table};
use super::tree::PrefixTree;
use crate::{StateId, Symbol};

/// Two states that a fold is about to join.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    /// The state on the red side, which stays.
    pub(crate) left: StateId,
    /// The state on the blue side.
    pub(crate) right: StateId,
    /// 1 if labels are kept apart and one ends in both, else 0.
    pub(crate) agreeing: u32,
}

/// Scores a merge pair by pair, and keeps whatever counts it needs for that.
pub(crate) trait Evidence: Clone + Send + Sync {
    /// Whether [`weigh`](Self::weigh) and [`total`](Self::total) never refuse.
    const ALWAYS_AGREES: bool = false;
    /// Whether a pair that `weigh` refuses stays refused, whatever else is merged.
    const REFUSALS_LAST: bool = false;
    /// A score in the making.
    type Sum: Default;
    /// A moment that the counts can return to.
    type Mark: Copy + Send + Sync;

    /// Adds a pair to `sum`, or refuses the merge.
    fn weigh(&mut self, pair: Pair, sum: &mut Self::Sum) -> bool;

    /// [`weigh`](Self::weigh) ignores a pair whose right state has fewer visits than this.
    fn fewest_weighed(&self) -> u32 {
        0
    }

    /// A bound on the score of any merge of a blue state, given its visits. It never falls as they grow.
    fn highest(&self, _visits: u32) -> f64 {
        f64::INFINITY
    }

    /// Says that only merges of `blue` are scored from now on, so that hopeless ones can be refused early.
    /// It holds until the next call, which must come after any merge.
    fn aim_at(&mut self, _blue: StateId, _edges: &Table) {}

    /// The score of a whole merge, unless it is refused.
    fn total(&self, sum: Self::Sum) -> Option<f64>;

    /// Adds the counts of `right` to `left`.
    fn join(&mut self, left: StateId, right: StateId);

    fn mark(&self) -> Self::Mark;

    fn rollback(&mut self, mark: Self::Mark);
}

/// `evidence_driven` and `count_driven`, which differ only in the pairs they count.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Pairs {
    /// Pairs that end the same label (Lang, Pearlmutter and Price, 1998).
    Agreeing,
    All,
}

impl Evidence for Pairs {
    const ALWAYS_AGREES: bool = true;
    type Sum = u32;
    type Mark = ();

    #[inline(always)]
    fn weigh(&mut self, pair: Pair, sum: &mut u32) -> bool {
        *sum += if *self == Self::All { 1 } else { pair.agreeing };
        true
    }

    /// A trace through a blue state ends in its subtree, whose states are each joined once.
    fn highest(&self, visits: u32) -> f64 {
        if *self == Self::All { f64::INFINITY } else { visits.into() }
    }

    fn total(&self, sum: u32) -> Option<f64> {
        Some(sum.into())
    }

    #[inline(always)]
    fn join(&mut self, _left: StateId, _right: StateId) {}

    fn mark(&self) {}

    fn rollback(&mut self, (): ()) {}
}

/// `evidence_driven` where labels are not kept apart, so that a state may end any number of them.
/// A pair scores the labels that end in both.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct SharedLabels {
    /// By state and label.
    ends: Table,
}

impl SharedLabels {
    pub(crate) fn new(tree: &PrefixTree) -> Self {
        let mut ends = Table::new(tree.len(), tree.labels);
        for &(node, label) in &tree.ends {
            ends.add(node, Symbol(label.0), 1);
        }
        ends.settle();
        Self { ends }
    }
}

impl Evidence for SharedLabels {
    const ALWAYS_AGREES: bool = true;
    type Sum = u32;
    type Mark = table::Mark;

    fn weigh(&mut self, Pair { left, right, .. }: Pair, sum: &mut u32) -> bool {
        let shared = self.ends.row(right).filter(|&(label, _)| self.ends.count(left, label) > 0);
        *sum += shared.count() as u32;
        true
    }

    fn total(&self, sum: u32) -> Option<f64> {
        Some(sum.into())
    }

    fn join(&mut self, left: StateId, right: StateId) {
        self.ends.add_row(left, right);
    }

    fn mark(&self) -> table::Mark {
        self.ends.mark()
    }

    fn rollback(&mut self, mark: table::Mark) {
        self.ends.rollback(mark);
    }
}
