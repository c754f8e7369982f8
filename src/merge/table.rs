//! A map from (state, symbol) to a number, with undo, in memory linear in its entries.

use crate::{StateId, Symbol};

/// Stands for no value, and for no entry.
pub(crate) const NONE: u32 = u32::MAX;

/// Up to this many symbols, a full row for each state is smaller and faster than entries.
const WIDEST_DENSE: usize = 6;

/// Holds the transitions of a prefix tree, or counts of them.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Table {
    /// The length of a row, or 0 if the table is sparse.
    width: usize,
    /// Dense: the rows, end to end. Sparse: the value of each entry.
    values: Vec<u32>,
    entries: Vec<Entry>,
    /// For each state, its newest entry.
    newest: Vec<u32>,
    /// For each hash, its newest entry. Entries are removed newest first, so chains unwind.
    buckets: Vec<u32>,
    log: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Entry {
    state: StateId,
    symbol: Symbol,
    next_of_state: u32,
    next_in_bucket: u32,
}

/// A moment that a table can return to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mark {
    log: usize,
    entries: usize,
}

impl Table {
    /// An empty table, sized for about one entry per state.
    pub(crate) fn new(states: usize, symbols: usize) -> Self {
        let dense = symbols <= WIDEST_DENSE;
        let width = if dense { symbols.max(1) } else { 0 };
        Self {
            width,
            values: vec![NONE; states * width],
            entries: Vec::new(),
            newest: vec![NONE; if dense { 0 } else { states }],
            buckets: vec![NONE; if dense { 0 } else { states.next_power_of_two() }],
            log: Vec::new(),
        }
    }

    /// Drops the rows from `states` on, which must be empty, and makes all writes permanent.
    pub(crate) fn settle(&mut self, states: usize) {
        if self.width > 0 {
            self.values.truncate(states * self.width);
            self.values.shrink_to_fit();
        }
        self.newest.truncate(states);
        self.log = Vec::new();
        // A table that was sized for a prefix tree before its size was known may be far too large.
        let buckets = states.max(self.entries.len()).next_power_of_two();
        if buckets < self.buckets.len() {
            self.newest.shrink_to_fit();
            self.buckets = vec![NONE; buckets];
            for (slot, entry) in (0..).zip(&mut self.entries) {
                let newest = &mut self.buckets[bucket(entry.state, entry.symbol, buckets)];
                entry.next_in_bucket = std::mem::replace(newest, slot);
            }
        }
    }

    /// The value, or [`NONE`].
    #[inline(always)]
    pub(crate) fn get(&self, state: StateId, symbol: Symbol) -> u32 {
        if self.width > 0 {
            return self.values[state.index() * self.width + symbol.index()];
        }
        self.find(state, symbol).map_or(NONE, |slot| self.values[slot])
    }

    /// The value as a count, which is 0 where there is none.
    #[inline(always)]
    pub(crate) fn count(&self, state: StateId, symbol: Symbol) -> u32 {
        Some(self.get(state, symbol)).filter(|&count| count != NONE).unwrap_or(0)
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, state: StateId, symbol: Symbol, value: u32) {
        self.update(state, symbol, |_| value);
    }

    /// Adds to a count, and says whether it is new.
    #[inline(always)]
    pub(crate) fn add(&mut self, state: StateId, symbol: Symbol, count: u32) -> bool {
        self.update(state, symbol, |old| if old == NONE { count } else { old + count }) == NONE
    }

    /// Adds all counts of `right` to those of `left`, and says how many are new there.
    #[inline(always)]
    pub(crate) fn add_row(&mut self, left: StateId, right: StateId) -> u32 {
        let mut new = 0;
        let mut cursor = self.cursor(right);
        while let Some((symbol, count)) = self.advance(right, &mut cursor) {
            new += u32::from(self.add(left, symbol, count));
        }
        new
    }

    /// Sets each value of `left` on a symbol of `right` to `join` of the two. The first may be
    /// [`NONE`].
    #[inline(always)]
    pub(crate) fn join_row(
        &mut self,
        left: StateId,
        right: StateId,
        join: impl Fn(u32, u32) -> u32,
    ) {
        let mut cursor = self.cursor(right);
        while let Some((symbol, value)) = self.advance(right, &mut cursor) {
            self.update(left, symbol, |own| join(own, value));
        }
    }

    /// The symbols and values of `state`, in no fixed order unless [`is_sorted`](Self::is_sorted).
    #[inline(always)]
    pub(crate) fn row(&self, state: StateId) -> impl Iterator<Item = (Symbol, u32)> {
        let mut cursor = self.cursor(state);
        std::iter::from_fn(move || self.advance(state, &mut cursor))
    }

    /// The length of a row and all rows end to end, holes included, if the table is dense.
    #[inline(always)]
    pub(crate) fn dense(&self) -> Option<(usize, &[u32])> {
        (self.width > 0).then_some((self.width, &self.values))
    }

    /// Whether rows come by rising symbol.
    #[inline(always)]
    pub(crate) fn is_sorted(&self) -> bool {
        self.width > 0
    }

    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        Mark { log: self.log.len(), entries: self.entries.len() }
    }

    #[inline]
    pub(crate) fn rollback(&mut self, mark: Mark) {
        for (slot, old) in self.log.drain(mark.log..).rev() {
            self.values[slot as usize] = old;
        }
        if self.entries.len() > mark.entries {
            let buckets = self.buckets.len();
            for entry in self.entries.drain(mark.entries..).rev() {
                self.newest[entry.state.index()] = entry.next_of_state;
                self.buckets[bucket(entry.state, entry.symbol, buckets)] = entry.next_in_bucket;
            }
            self.values.truncate(mark.entries);
        }
    }

    #[inline(always)]
    fn cursor(&self, state: StateId) -> u32 {
        if self.width > 0 { 0 } else { self.newest[state.index()] }
    }

    #[inline(always)]
    fn advance(&self, state: StateId, cursor: &mut u32) -> Option<(Symbol, u32)> {
        if self.width == 0 {
            let entry = self.entries.get(*cursor as usize)?;
            let slot = std::mem::replace(cursor, entry.next_of_state);
            return Some((entry.symbol, self.values[slot as usize]));
        }
        while (*cursor as usize) < self.width {
            let symbol = Symbol(*cursor);
            *cursor += 1;
            match self.values[state.index() * self.width + symbol.index()] {
                NONE => {}
                value => return Some((symbol, value)),
            }
        }
        None
    }

    #[inline(always)]
    fn find(&self, state: StateId, symbol: Symbol) -> Option<usize> {
        let mut slot = self.buckets[bucket(state, symbol, self.buckets.len())] as usize;
        loop {
            let entry = self.entries.get(slot)?;
            if (entry.state, entry.symbol) == (state, symbol) {
                return Some(slot);
            }
            slot = entry.next_in_bucket as usize;
        }
    }

    /// Replaces a value with a function of it, and returns the old one.
    #[inline(always)]
    fn update(&mut self, state: StateId, symbol: Symbol, change: impl FnOnce(u32) -> u32) -> u32 {
        let dense = (self.width > 0).then(|| state.index() * self.width + symbol.index());
        if let Some(slot) = dense.or_else(|| self.find(state, symbol)) {
            let old = self.values[slot];
            self.values[slot] = change(old);
            self.log.push((slot as u32, old));
            return old;
        }
        let (slot, bucket) = (self.entries.len() as u32, bucket(state, symbol, self.buckets.len()));
        self.entries.push(Entry {
            state,
            symbol,
            next_of_state: std::mem::replace(&mut self.newest[state.index()], slot),
            next_in_bucket: std::mem::replace(&mut self.buckets[bucket], slot),
        });
        self.values.push(change(NONE));
        NONE
    }
}

/// Linear in the state, so that a chain of nodes, numbered in a row, stays within a few cache
/// lines per symbol.
#[inline(always)]
fn bucket(state: StateId, symbol: Symbol, buckets: usize) -> usize {
    state.0.wrapping_add(symbol.0.wrapping_mul(0x9E37_79B1)) as usize & (buckets - 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_settled_table_has_the_size_of_its_states_and_keeps_its_entries() {
        let mut table = Table::new(1_000_000, 50);
        (0..20).for_each(|n| table.set(StateId(n), Symbol(n + 7), n + 1));
        table.settle(21);
        assert_eq!(table.buckets.len(), 32);
        assert!((0..20).all(|n| table.get(StateId(n), Symbol(n + 7)) == n + 1));
    }
}
