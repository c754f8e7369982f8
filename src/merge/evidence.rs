//! What the engine asks of a heuristic, and the two that keep no counts.

use crate::StateId;

/// Two states that a fold is about to join.
#[derive(Clone, Copy)]
pub(crate) struct Pair {
    /// The state on the red side, which stays.
    pub(crate) left: StateId,
    /// The state on the blue side.
    pub(crate) right: StateId,
    /// How many labels end in both.
    pub(crate) agreeing: u32,
}

/// Scores a merge pair by pair, and keeps whatever counts it needs for that.
pub(crate) trait Evidence: Clone + Send + Sync {
    /// Whether [`weigh`](Self::weigh) and [`total`](Self::total) never refuse.
    const ALWAYS_AGREES: bool = false;
    /// A score in the making.
    type Sum: Default;
    /// A moment that the counts can return to.
    type Mark: Copy + Send + Sync;

    /// Adds a pair to `sum`, or refuses the merge.
    fn weigh(&mut self, pair: Pair, sum: &mut Self::Sum) -> bool;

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

    fn total(&self, sum: u32) -> Option<f64> {
        Some(sum.into())
    }

    #[inline(always)]
    fn join(&mut self, _left: StateId, _right: StateId) {}

    fn mark(&self) {}

    fn rollback(&mut self, (): ()) {}
}
