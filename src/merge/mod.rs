//! Red-blue state merging.
//!
//! The merge-tree strategies see a state merger only through [`MergeSpace`]. The crate's own
//! engine implements it, and so can yours: pass it to [`learn_in`](crate::learn_in).

pub(crate) mod engine;
pub(crate) mod evidence;
pub(crate) mod frequencies;
pub(crate) mod greedy;
pub(crate) mod logged;
pub(crate) mod merger;
pub(crate) mod outputs;
pub(crate) mod table;
#[cfg(test)]
mod tests;
pub(crate) mod tree;

use crate::automaton::Builder;
use crate::{Result, StateId};

/// One step down the merge tree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Refinement {
    /// Merges a blue state into a red one.
    Merge {
        /// The state that stays.
        red: StateId,
        /// The state that goes.
        blue: StateId,
    },
    /// Makes a blue state red.
    Promote {
        /// The state.
        blue: StateId,
    },
}

impl Refinement {
    /// The blue state that it decides on.
    pub fn blue(self) -> StateId {
        match self {
            Self::Merge { blue, .. } | Self::Promote { blue } => blue,
        }
    }
}

/// Moves from the end of `path` in the merge tree to the end of `target`, by way of the deepest
/// node that the two share. `step` is called with `None` to undo a refinement, and with `Some` to
/// apply one. If it fails, `path` holds the refinements that are still in force.
pub(crate) fn retrace(
    path: &mut Vec<Refinement>,
    target: &[Refinement],
    mut step: impl FnMut(Option<Refinement>) -> Result<()>,
) -> Result<()> {
    let shared = path.iter().zip(target).take_while(|(a, b)| a == b).count();
    while path.len() > shared {
        step(None)?;
        path.pop();
    }
    target[shared..].iter().try_for_each(|&next| step(Some(next)).map(|()| path.push(next)))
}

/// A state merger with undo, as the merge-tree strategies see it.
///
/// States keep their ids throughout, and the order of both lists must depend only on the
/// refinements in force. A method that fails must leave the automaton as it was.
pub trait MergeSpace {
    /// The red states.
    fn reds(&self) -> &[StateId];

    /// The blue states on offer. Without any, the automaton is finished.
    fn blues(&self) -> &[StateId];

    /// Whether `blue` may be merged into `red`. Promoting it is always allowed.
    fn allows(&mut self, red: StateId, blue: StateId) -> Result<bool>;

    /// Applies a refinement that is allowed.
    fn apply(&mut self, refinement: Refinement) -> Result<()>;

    /// Applies a refinement if it is allowed, and says whether it was.
    fn apply_if_allowed(&mut self, refinement: Refinement) -> Result<bool> {
        if let Refinement::Merge { red, blue } = refinement
            && !self.allows(red, blue)?
        {
            return Ok(false);
        }
        self.apply(refinement).map(|()| true)
    }

    /// Takes back the last refinement.
    fn undo(&mut self) -> Result<()>;

    /// The states and transitions of the automaton, start state first. Counts are not needed.
    fn snapshot(&mut self) -> Result<Builder>;
}
