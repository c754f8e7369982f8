//! Two shortcuts to refusing a merge that would join different labels, which most merges do.

use crate::StateId;
use crate::merge::table::{NONE, Table};

/// Whether two states end different labels.
#[inline(always)]
pub(super) fn clash(a: u32, b: u32) -> bool {
    (a != b) & (a != 0) & (b != 0)
}

/// Looks at the first pairs of a merge, breadth first. It changes nothing and hardly branches, so
/// it costs a fraction of a fold.
#[derive(Clone)]
pub(super) struct Lookahead {
    queue: [[u32; 2]; 256],
}

impl Lookahead {
    pub(super) fn new() -> Self {
        Self { queue: [[0; 2]; _] }
    }

    #[inline(always)]
    pub(super) fn finds_clash(&mut self, edges: &Table, endings: &[u32], left: StateId, right: StateId) -> bool {
        // With a constant width the inner loop unrolls, which matters most where it is shortest.
        match edges.dense() {
            None => clash(endings[left.index()], endings[right.index()]),
            Some((2, targets)) => self.search(2, targets, endings, [left.0, right.0]),
            Some((width, targets)) => self.search(width, targets, endings, [left.0, right.0]),
        }
    }

    #[inline(always)]
    fn search(&mut self, width: usize, targets: &[u32], endings: &[u32], first: [u32; 2]) -> bool {
        const PAIRS: u8 = 240;
        self.queue[0] = first;
        let (mut head, mut tail) = (0u8, 1u8);
        while head < tail && tail < PAIRS {
            let [left, right] = self.queue[usize::from(head)].map(|state| state as usize);
            head += 1;
            if clash(endings[left], endings[right]) {
                return true;
            }
            for (&left, &right) in targets[left * width..][..width].iter().zip(&targets[right * width..][..width]) {
                self.queue[usize::from(tail)] = [left, right];
                tail += u8::from(left.max(right) != NONE);
            }
        }
        false
    }
}

/// Remembers refused merges: refinements only ever add labels and edges, so they stay refused
/// until something is undone. It has a bit for each blue and red state, by their places in the
/// engine's lists.
#[derive(Clone, Default)]
pub(super) struct Refusals {
    rows: Vec<Row>,
}

/// Only the first red states have a bit, which keeps memory linear in the blue states.
type Row = [u64; 16];

impl Refusals {
    #[inline]
    pub(super) fn contains(&self, red: usize, blue: usize) -> bool {
        let word = self.rows.get(blue).and_then(|row| row.get(red / 64));
        word.is_some_and(|word| word >> (red % 64) & 1 == 1)
    }

    #[inline]
    pub(super) fn insert(&mut self, red: usize, blue: usize) {
        if self.rows.len() <= blue {
            self.rows.resize(blue + 1, Row::default());
        }
        if let Some(word) = self.rows[blue].get_mut(red / 64) {
            *word |= 1 << (red % 64);
        }
    }

    /// Follows the list of blue states, in which the `last` takes the place of `blue`.
    pub(super) fn swap_remove(&mut self, blue: usize, last: usize) {
        if last < self.rows.len() {
            self.rows.swap_remove(blue);
        } else if let Some(row) = self.rows.get_mut(blue) {
            *row = Row::default();
        }
    }

    pub(super) fn clear(&mut self) {
        self.rows.clear();
    }
}
