//! Refuses, without a fold, most merges that would join different labels.
//!
//! Refinements only ever add labels and edges. So until something is undone, a refused merge stays
//! refused, and a short suffix that leads from a state to a label keeps doing so. Both are
//! remembered, by the states' places in the engine's lists.

use crate::StateId;
use crate::merge::table::{NONE, Table};

/// Whether two states end different labels.
#[inline(always)]
pub(super) fn clash(a: u32, b: u32) -> bool {
    (a != b) & (a != 0) & (b != 0)
}

/// Of the 64 shortest suffixes, those known to lead to an even label and those to an odd one.
type Signature = [u64; 2];

#[derive(Clone, Copy, Default)]
struct Blue {
    signature: Signature,
    /// A bit for each of the first red states, which keeps memory linear in the blue ones.
    refused: [u64; 14],
}

#[derive(Clone, Default)]
pub(super) struct Refusals {
    reds: Vec<Signature>,
    blues: Vec<Blue>,
}

/// A suffix that leads two states to different labels.
#[derive(Clone, Copy)]
pub(super) struct Witness {
    /// Its position among all suffixes, by length and then by symbols.
    suffix: u32,
    endings: [u32; 2],
}

impl Refusals {
    /// This runs for every draw of a random walk, and its one branch is nearly always taken.
    #[inline(always)]
    pub(super) fn contains(&self, red: usize, blue: usize) -> bool {
        let (Some(left), Some(Blue { signature: right, refused })) =
            (self.reds.get(red), self.blues.get(blue))
        else {
            return false;
        };
        let bit = refused.get(red / 64).map_or(0, |word| word >> (red % 64) & 1);
        left[0] & right[1] | left[1] & right[0] | bit != 0
    }

    pub(super) fn insert(&mut self, red: usize, blue: usize, witness: Option<Witness>) {
        self.reds.resize(self.reds.len().max(red + 1), Signature::default());
        self.blues.resize(self.blues.len().max(blue + 1), Blue::default());
        let Blue { signature, refused } = &mut self.blues[blue];
        if let Some(word) = refused.get_mut(red / 64) {
            *word |= 1 << (red % 64);
        }
        if let Some(Witness { suffix: suffix @ ..64, endings: [left, right] }) = witness {
            self.reds[red][left as usize % 2] |= 1 << suffix;
            signature[right as usize % 2] |= 1 << suffix;
        }
    }

    /// Follows the list of blue states, in which the `last` takes the place of `blue`.
    pub(super) fn swap_remove(&mut self, blue: usize, last: usize) {
        if last < self.blues.len() {
            self.blues.swap_remove(blue);
        } else if let Some(known) = self.blues.get_mut(blue) {
            *known = Blue::default();
        }
    }

    pub(super) fn clear(&mut self) {
        self.reds.clear();
        self.blues.clear();
    }
}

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
        edges: &Table,
        endings: &[u32],
        left: StateId,
        right: StateId,
    ) -> Option<Witness> {
        self.queue[0] = [left.0, right.0, 0];
        // With a constant width the inner loop unrolls, which matters most where it is shortest.
        match edges.dense().unwrap_or_default() {
            (2, targets) => self.search(2, targets, endings),
            (width, targets) => self.search(width, targets, endings),
        }
    }

    #[inline(always)]
    fn search(&mut self, width: usize, targets: &[u32], endings: &[u32]) -> Option<Witness> {
        const PAIRS: u8 = 240;
        let (mut head, mut tail) = (0u8, 1u8);
        while head < tail && tail < PAIRS {
            let [left, right, suffix] = self.queue[usize::from(head)];
            head += 1;
            let endings = [left, right].map(|state| endings[state as usize]);
            if clash(endings[0], endings[1]) {
                return Some(Witness { suffix, endings });
            }
            let [lefts, rights] =
                [left, right].map(|state| &targets[state as usize * width..][..width]);
            for ((&left, &right), longer) in
                lefts.iter().zip(rights).zip(suffix.min(64) * width as u32 + 1..)
            {
                self.queue[usize::from(tail)] = [left, right, longer];
                tail += u8::from(left.max(right) != NONE);
            }
        }
        None
    }
}
