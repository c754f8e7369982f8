//! What the engine keeps of each state besides its edges.

use crate::StateId;
use crate::merge::tree::PrefixTree;

/// Suffixes are numbered by length and then by symbols. The first `SUFFIXES` have a bit in a
/// signature.
pub(super) const SUFFIXES: u32 = 32;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Node {
    /// The short suffixes that are known to lead from here to an even label, and in the upper half
    /// those to an odd one. Refinements only ever add labels and edges, so a bit stays true.
    signature: u64,
    /// The visits, ends included.
    pub(super) size: u32,
    /// The label that ends here plus one, or 0. So joining two that do not clash is a bitwise or.
    pub(super) ending: u32,
}

impl Node {
    /// The nodes of `tree`. They know of labels only if those are to be kept apart.
    pub(super) fn all(tree: &PrefixTree, keep_labels_apart: bool) -> Vec<Self> {
        let mut nodes =
            Vec::from_iter(tree.sizes.iter().map(|&size| Self { size, ..Self::default() }));
        for &(mut state, label) in tree.ends.iter().filter(|_| keep_labels_apart) {
            nodes[state.index()].ending = label.0 + 1;
            let (mut suffix, mut step) = (0, 1);
            while suffix < SUFFIXES.into() {
                nodes[state.index()] = nodes[state.index()].leading(suffix as u32, label.0 + 1);
                if state == StateId::ROOT {
                    break;
                }
                suffix += (u64::from(tree.entries[state.index()].0) + 1) * step;
                (state, step) = (tree.parents[state.index()], step * tree.symbols as u64);
            }
        }
        nodes
    }

    /// With the knowledge that `suffix` leads to `ending`.
    #[inline]
    pub(super) fn leading(self, suffix: u32, ending: u32) -> Self {
        let bit = u64::from(1u32.checked_shl(suffix).unwrap_or(0)) << (ending % 2 * SUFFIXES);
        Self { signature: self.signature | bit, ..self }
    }

    #[inline(always)]
    pub(super) fn joined(self, other: Self) -> Self {
        Self {
            signature: self.signature | other.signature,
            size: self.size + other.size,
            ending: self.ending | other.ending,
        }
    }

    /// Whether the two end different labels.
    #[inline(always)]
    pub(super) fn clashes(self, other: Self) -> bool {
        (self.ending != other.ending) & (self.ending != 0) & (other.ending != 0)
    }

    /// The first suffix that is known to lead the two to different labels, and the parity of this
    /// one's ending there.
    #[inline(always)]
    pub(super) fn parting(self, other: Self) -> Option<(u32, u32)> {
        let clashes = self.signature & other.signature.rotate_left(SUFFIXES);
        let first = std::num::NonZero::new(clashes)?.trailing_zeros();
        Some((first % SUFFIXES, first / SUFFIXES))
    }
}
