//! Remembers the merges that would join different labels. Refinements only ever add labels and
//! edges, so such a merge stays refused until something is undone.

/// A bit for each blue and red state, by their places in the engine's lists.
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
