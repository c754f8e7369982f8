//! A map from (state, symbol) to a number, with undo, in memory linear in its entries.

use std::hint::select_unpredictable;

use crate::{StateId, Symbol};

/// Stands for no value, and for no entry.
pub(crate) const NONE: u32 = u32::MAX;

/// Up to this many symbols, each has a bit of its own in a row's mask, and nothing is hashed.
const MASK_BITS: usize = 64;

/// Holds the transitions of a prefix tree, or counts of them.
///
/// Over few symbols, a state with one entry has one cell, and a state with more has a cell for
/// every symbol. Most states of a tree are of the first kind. Over many, the entries are hashed.
#[derive(Clone, Debug)]
pub(crate) struct Table {
    /// The number of symbols, or 0 if entries are hashed.
    width: usize,
    rows: Vec<Row>,
    /// The cells, or the value of each entry.
    values: Vec<u32>,
    entries: Vec<Entry>,
    /// For each hash, its newest entry. Entries are removed newest first, so chains unwind.
    buckets: Vec<u32>,
    old_rows: Vec<(StateId, Row)>,
    old_values: Vec<(u32, u32)>,
}

#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(4))]
struct Row {
    /// A bit for each of its symbols, modulo 64.
    mask: u64,
    /// Where the cell of symbol 0 is or would be, or else its newest entry.
    start: u32,
}

#[derive(Clone, Copy, Debug)]
struct Entry {
    state: StateId,
    symbol: Symbol,
    next_of_state: u32,
    next_in_bucket: u32,
}

/// A moment that a table can return to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mark {
    old_rows: usize,
    old_values: usize,
    values: usize,
}

impl Table {
    /// An empty table, sized for about one entry per state.
    pub(crate) fn new(states: usize, symbols: usize) -> Self {
        let is_hashed = symbols > MASK_BITS;
        Self {
            width: if is_hashed { 0 } else { symbols.max(1) },
            rows: vec![Row::EMPTY; states],
            values: Vec::with_capacity(states),
            entries: Vec::new(),
            buckets: vec![NONE; if is_hashed { states.next_power_of_two() } else { 0 }],
            old_rows: Vec::new(),
            old_values: Vec::new(),
        }
    }

    /// A table of one state, with `room` for more.
    pub(crate) fn growing(room: usize, symbols: usize) -> Self {
        let mut table = Self::new(1, symbols);
        table.rows.reserve(room);
        table.values.reserve(2 * room);
        table
    }

    /// Adds a state without entries, and makes all writes permanent.
    #[inline]
    pub(crate) fn add_state(&mut self) {
        self.rows.push(Row::EMPTY);
        self.forget();
        if self.width == 0 && self.rows.len() > self.buckets.len() {
            self.rehash(2 * self.buckets.len());
        }
    }

    /// Makes all writes permanent.
    #[inline]
    pub(crate) fn forget(&mut self) {
        self.old_rows.clear();
        self.old_values.clear();
    }

    /// Makes all writes permanent, and frees the undo log. Call it once the table is filled.
    pub(crate) fn settle(&mut self) {
        (self.old_rows, self.old_values) = Default::default();
    }

    /// The value, or [`NONE`].
    #[inline(always)]
    pub(crate) fn get(&self, state: StateId, symbol: Symbol) -> u32 {
        self.find(state, symbol).map_or(NONE, |slot| self.values[slot])
    }

    /// The value as a count, which is 0 where there is none.
    #[inline(always)]
    pub(crate) fn count(&self, state: StateId, symbol: Symbol) -> u32 {
        self.find(state, symbol).map_or(0, |slot| self.values[slot])
    }

    /// As [`count`](Self::count), for where it cannot be foreseen whether there is a value.
    #[inline(always)]
    pub(crate) fn count_or_zero(&self, state: StateId, symbol: Symbol) -> u32 {
        if self.width == 0 {
            return self.count(state, symbol);
        }
        let row = self.rows[state.index()];
        let has = row.mask & bit(symbol) != 0;
        let cell = self.values.get(select_unpredictable(has, row.cell(symbol), 0));
        select_unpredictable(has, cell.copied().unwrap_or(0), 0)
    }

    #[inline(always)]
    pub(crate) fn set(&mut self, state: StateId, symbol: Symbol, value: u32) {
        self.update(state, symbol, |_| value);
    }

    /// Adds to a count, and says whether it is new.
    #[inline(always)]
    pub(crate) fn add(&mut self, state: StateId, symbol: Symbol, count: u32) -> bool {
        self.update(state, symbol, |old| if old == NONE { count } else { old + count })
    }

    /// Adds all counts of `right` to those of `left`, and says how many are new there.
    #[inline(always)]
    pub(crate) fn add_row(&mut self, left: StateId, right: StateId) -> u32 {
        let (mut new, mut rest) = (0, self.rows[right.index()]);
        while let Some((symbol, count)) = self.advance(&mut rest) {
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
        let mut rest = self.rows[right.index()];
        while let Some((symbol, value)) = self.advance(&mut rest) {
            self.update(left, symbol, |own| join(own, value));
        }
    }

    /// The symbols and values of `state`, in no fixed order.
    #[inline(always)]
    pub(crate) fn row(&self, state: StateId) -> impl Iterator<Item = (Symbol, u32)> {
        let mut rest = self.rows[state.index()];
        std::iter::from_fn(move || self.advance(&mut rest))
    }

    /// Adds an `item` for each entry of `state` to `stack`, with the lowest symbol on top.
    #[inline(always)]
    pub(crate) fn push_row<T>(
        &self,
        state: StateId,
        stack: &mut Vec<T>,
        item: impl Fn(Symbol, u32) -> T,
        symbol_of: impl Fn(&T) -> Symbol,
    ) {
        if self.width == 0 {
            let first = stack.len();
            stack.extend(self.row(state).map(|(symbol, value)| item(symbol, value)));
            return stack[first..].sort_unstable_by_key(|item| std::cmp::Reverse(symbol_of(item)));
        }
        let mut row = self.rows[state.index()];
        while let Some(highest) = { row.mask }.checked_ilog2() {
            stack.push(item(Symbol(highest), self.values[row.cell(Symbol(highest))]));
            row.mask ^= 1 << highest;
        }
    }

    /// Calls `visit` with each symbol that both states have, and with their values.
    #[inline(always)]
    pub(crate) fn for_each_shared(
        &self,
        left: StateId,
        right: StateId,
        mut visit: impl FnMut(Symbol, [u32; 2]),
    ) {
        let (own, mut rest) = (self.rows[left.index()], self.rows[right.index()]);
        if self.width == 0 {
            while let Some((symbol, value)) = self.advance(&mut rest) {
                if let Some(slot) = self.find(left, symbol) {
                    visit(symbol, [self.values[slot], value]);
                }
            }
            return;
        }
        rest.mask &= own.mask;
        while let Some((symbol, value)) = self.advance(&mut rest) {
            visit(symbol, [self.values[own.cell(symbol)], value]);
        }
    }

    /// As [`for_each_shared`](Self::for_each_shared), but `visit` may also be called with other
    /// symbols, and is told which. Over two symbols that saves a branch which cannot be foreseen.
    #[inline(always)]
    pub(crate) fn offer_shared(
        &self,
        left: StateId,
        right: StateId,
        mut visit: impl FnMut(Symbol, [u32; 2], bool),
    ) {
        if self.width != 2 {
            return self.for_each_shared(left, right, |symbol, both| visit(symbol, both, true));
        }
        let rows = [left, right].map(|state| self.rows[state.index()]);
        for symbol in [Symbol(0), Symbol(1)] {
            let value = |row: Row| self.values.get(row.cell(symbol)).copied().unwrap_or(NONE);
            visit(symbol, rows.map(value), rows[0].mask & rows[1].mask & bit(symbol) != 0);
        }
    }

    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        let (old_rows, old_values) = (self.old_rows.len(), self.old_values.len());
        Mark { old_rows, old_values, values: self.values.len() }
    }

    #[inline(always)]
    pub(crate) fn rollback(&mut self, mark: Mark) {
        for &(slot, old) in self.old_values[mark.old_values..].iter().rev() {
            self.values[slot as usize] = old;
        }
        for &(state, old) in self.old_rows[mark.old_rows..].iter().rev() {
            self.rows[state.index()] = old;
        }
        self.old_values.truncate(mark.old_values);
        self.old_rows.truncate(mark.old_rows);
        self.values.truncate(mark.values);
        let buckets = self.buckets.len();
        while self.entries.len() > mark.values
            && let Some(entry) = self.entries.pop()
        {
            self.buckets[bucket(entry.state, entry.symbol, buckets)] = entry.next_in_bucket;
        }
    }

    /// Takes the first entry off the `rest` of a row.
    #[inline(always)]
    fn advance(&self, rest: &mut Row) -> Option<(Symbol, u32)> {
        if self.width == 0 {
            let entry = self.entries.get(rest.start as usize)?;
            let slot = rest.start as usize;
            rest.start = entry.next_of_state;
            return Some((entry.symbol, self.values[slot]));
        }
        let symbol = Symbol(std::num::NonZero::new(rest.mask)?.trailing_zeros());
        rest.mask &= rest.mask - 1;
        Some((symbol, self.values[rest.cell(symbol)]))
    }

    #[inline(always)]
    fn find(&self, state: StateId, symbol: Symbol) -> Option<usize> {
        let row = self.rows[state.index()];
        if row.mask & bit(symbol) == 0 {
            return None;
        } else if self.width > 0 {
            return Some(row.cell(symbol));
        }
        let mut slot = self.buckets[bucket(state, symbol, self.buckets.len())] as usize;
        loop {
            let entry = self.entries.get(slot)?;
            if (entry.state, entry.symbol) == (state, symbol) {
                return Some(slot);
            }
            slot = entry.next_in_bucket as usize;
        }
    }

    /// Replaces a value with a function of it, and says whether there was none.
    #[inline(always)]
    fn update(&mut self, state: StateId, symbol: Symbol, change: impl FnOnce(u32) -> u32) -> bool {
        let Some(slot) = self.find(state, symbol) else {
            self.insert(state, symbol, change(NONE));
            return true;
        };
        let old = self.values[slot];
        self.values[slot] = change(old);
        self.old_values.push((slot as u32, old));
        false
    }

    /// Adds a value on a symbol that `state` lacks.
    #[inline]
    pub(crate) fn insert(&mut self, state: StateId, symbol: Symbol, value: u32) {
        let (old, end) = (self.rows[state.index()], self.values.len() as u32);
        self.old_rows.push((state, old));
        let mut row = Row { mask: old.mask | bit(symbol), ..old };
        if self.width == 0 {
            let bucket = bucket(state, symbol, self.buckets.len());
            let next_in_bucket = std::mem::replace(&mut self.buckets[bucket], end);
            self.entries.push(Entry { state, symbol, next_of_state: old.start, next_in_bucket });
            self.values.push(value);
            row.start = end;
        } else if old.mask == 0 {
            self.values.push(value);
            row.start = end.wrapping_sub(symbol.0);
        } else {
            if old.mask & (old.mask - 1) == 0 {
                // Every cell gets the value of the one symbol, and the mask hides the others.
                let only = self.values[old.cell(Symbol(old.mask.trailing_zeros()))];
                self.values.resize(self.values.len() + self.width, only);
                row.start = end;
            }
            self.values[row.cell(symbol)] = value;
        }
        self.rows[state.index()] = row;
    }

    fn rehash(&mut self, buckets: usize) {
        self.buckets = vec![NONE; buckets];
        for (slot, entry) in (0..).zip(&mut self.entries) {
            let newest = &mut self.buckets[bucket(entry.state, entry.symbol, buckets)];
            entry.next_in_bucket = std::mem::replace(newest, slot);
        }
    }
}

impl Row {
    const EMPTY: Self = Self { mask: 0, start: NONE };

    #[inline(always)]
    fn cell(self, symbol: Symbol) -> usize {
        self.start.wrapping_add(symbol.0) as usize
    }
}

/// Equal in their entries and their undo, whatever is in the cells that masks hide.
impl PartialEq for Table {
    fn eq(&self, other: &Self) -> bool {
        let mut states = (0..self.rows.len()).map(StateId::new);
        (self.rows.len(), self.mark()) == (other.rows.len(), other.mark())
            && states.all(|state| self.row(state).eq(other.row(state)))
    }
}

#[inline(always)]
fn bit(symbol: Symbol) -> u64 {
    1 << (symbol.index() % MASK_BITS)
}

/// Linear in the state, so that a chain of nodes, numbered in a row, stays within a few cache
/// lines per symbol.
#[inline(always)]
fn bucket(state: StateId, symbol: Symbol, buckets: usize) -> usize {
    state.0.wrapping_add(symbol.0.wrapping_mul(0x9E37_79B1)) as usize & (buckets - 1)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use rand::Rng as _;

    use super::*;

    #[test]
    fn a_table_holds_what_a_map_does_through_writes_and_rollbacks() {
        let rng = &mut crate::seed::stream(1, b"testing ", [0, 0]);
        for symbols in [1, 2, 7, 64, 65, 300] {
            let (mut table, mut map) = (Table::new(0, symbols), BTreeMap::new());
            (0..9).for_each(|_| table.add_state());
            let mut marks = Vec::new();
            for _ in 0..1500 {
                let [state, other] = [0; 2].map(|_| StateId(rng.random_range(0..9)));
                let symbol = Symbol::new(rng.random_range(0..symbols));
                match rng.random_range(0..12) {
                    0 => marks.push((table.mark(), map.clone())),
                    1 if let Some((mark, earlier)) = marks.pop() => {
                        table.rollback(mark);
                        map = earlier;
                    }
                    _ => {
                        let is_new = table.add(state, symbol, 2);
                        assert_eq!(is_new, !map.contains_key(&(state, symbol)));
                        *map.entry((state, symbol)).or_insert(0) += 2;
                    }
                }
                let row = map.range((state, Symbol(0))..=(state, Symbol::UNKNOWN));
                let row: Vec<_> = row.rev().map(|(key, &value)| (key.1, value)).collect();
                let (mut found, mut shared) = (Vec::new(), Vec::new());
                table.push_row(state, &mut found, |symbol, value| (symbol, value), |entry| entry.0);
                assert_eq!(found, row);
                table.for_each_shared(state, other, |symbol, both| shared.push((symbol, both)));
                shared.sort_unstable_by(|a, b| b.cmp(a));
                let both = |&(symbol, own)| Some((symbol, [own, *map.get(&(other, symbol))?]));
                assert_eq!(shared, Vec::from_iter(row.iter().filter_map(both)));
            }
        }
    }
}
