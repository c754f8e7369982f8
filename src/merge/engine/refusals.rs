//! Refuses, without a fold, most merges that would join different labels.
//!
//! Refinements only ever add labels and edges. So until something is undone, a refused merge stays
//! refused.

use super::node::{Node, SUFFIXES};
use crate::StateId;
use crate::merge::table::Table;

/// The merges that were refused, by the states' places in the engine's lists.
#[derive(Clone, Default)]
pub(super) struct Refusals {
    /// For each blue state, a bit for each of the first red states. That keeps memory linear.
    blues: Vec<[u64; 16]>,
}

impl Refusals {
    #[inline(always)]
    pub(super) fn contains(&self, red: usize, blue: usize) -> bool {
        let word = self.blues.get(blue).and_then(|refused| refused.get(red / 64));
        word.is_some_and(|word| word >> (red % 64) & 1 == 1)
    }

    #[inline]
    pub(super) fn insert(&mut self, red: usize, blue: usize) {
        if blue >= self.blues.len() {
            self.blues.resize(blue + 1, Default::default());
        }
        if let Some(word) = self.blues[blue].get_mut(red / 64) {
            *word |= 1 << (red % 64);
        }
    }

    /// Follows the list of blue states, in which the `last` takes the place of `blue`.
    pub(super) fn swap_remove(&mut self, blue: usize, last: usize) {
        if last < self.blues.len() {
            self.blues.swap_remove(blue);
        } else if let Some(known) = self.blues.get_mut(blue) {
            *known = Default::default();
        }
    }

    pub(super) fn clear(&mut self) {
        self.blues.clear();
    }
}

/// A suffix that leads two states to different labels.
#[derive(Clone, Copy)]
pub(super) struct Witness {
    /// Its number, if that is below [`SUFFIXES`].
    pub(super) suffix: u32,
    pub(super) endings: [u32; 2],
}

/// The pairs that a lookahead compares. More seldom find a witness, and delay every valid merge.
const PAIRS: u8 = 30;

/// Looks for a witness among the first pairs of a merge, breadth first, and changes nothing.
#[derive(Clone)]
pub(super) struct Lookahead {
    /// A left state, a right state, and the suffix that leads to them.
    queue: [[u32; 3]; 256],
}

impl Lookahead {
    pub(super) fn new() -> Self {
        Self { queue: [[0; 3]; _] }
    }

    #[inline(always)]
    pub(super) fn witness(
        &mut self,
        (edges, symbols): (&Table, u32),
        nodes: &[Node],
        left: StateId,
        right: StateId,
    ) -> Option<Witness> {
        self.queue[0] = [left.0, right.0, 0];
        let (mut head, mut tail) = (0u8, 1u8);
        while head < tail.min(PAIRS) {
            let [left, right, suffix] = self.queue[usize::from(head)];
            head += 1;
            let [a, b] = [left, right].map(|state| nodes[state as usize]);
            if let Some((rest, parity)) = a.parting(b) {
                let suffix = followed_by(suffix, rest, symbols);
                return Some(Witness { suffix, endings: [parity, 1 - parity] });
            } else if a.clashes(b) {
                return Some(Witness { suffix, endings: [a.ending, b.ending] });
            }
            edges.offer_shared(
                StateId(left),
                StateId(right),
                |symbol, [left, right], is_shared| {
                    let longer = suffix.min(SUFFIXES) * symbols + symbol.0 + 1;
                    self.queue[usize::from(tail)] = [left, right, longer];
                    tail = tail.saturating_add(is_shared.into());
                },
            );
        }
        None
    }
}

/// The number of one suffix followed by another, or at least [`SUFFIXES`].
#[inline]
fn followed_by(mut first: u32, second: u32, symbols: u32) -> u32 {
    let mut longest = 0;
    while longest < second {
        (first, longest) = (first.min(SUFFIXES) * symbols, (longest + 1) * symbols);
    }
    first + second
}
