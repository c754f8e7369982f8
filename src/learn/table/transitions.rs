//! The table itself: a row for each state, and a column for each class of codes.

use super::codes::OTHER;
use super::kernel::{CODES, ENTRIES, Packed};

/// The most states, so that a set of them is one word.
pub(super) const STATES: usize = 64;

/// The most classes. People cannot read a table with more.
pub(super) const CLASSES: usize = 12;

/// The class with the most symbols, once a table is [tidy](Table::tidy).
pub(super) const LARGEST: usize = 0;

/// A complete deterministic automaton over codes, without labels.
#[derive(Clone, Debug)]
pub(super) struct Table {
    columns: [[u8; STATES]; CLASSES],
    class_of: [u8; CODES],
    /// The number of symbols in each class. One code may stand for many.
    sizes: [u32; CLASSES],
    states: usize,
    classes: usize,
    start: usize,
}

impl Table {
    /// The table with one state, and one class for an alphabet of size `symbols`.
    pub(super) fn one_state(symbols: usize) -> Self {
        let mut sizes = [0; CLASSES];
        sizes[LARGEST] = symbols as u32;
        let columns = [[0; STATES]; CLASSES];
        Self { columns, class_of: [0; CODES], sizes, states: 1, classes: 1, start: 0 }
    }

    /// As `clone_from`, without the columns that are not in use.
    pub(super) fn copy_from(&mut self, other: &Self) {
        for class in 0..other.classes {
            self.columns[class] = other.columns[class];
        }
        (self.class_of, self.sizes) = (other.class_of, other.sizes);
        (self.states, self.classes, self.start) = (other.states, other.classes, other.start);
    }

    pub(super) fn states(&self) -> usize {
        self.states
    }

    pub(super) fn classes(&self) -> usize {
        self.classes
    }

    pub(super) fn entries(&self) -> usize {
        self.states * self.classes
    }

    pub(super) fn start(&self) -> usize {
        self.start
    }

    /// The number of symbols in each class.
    pub(super) fn sizes(&self) -> &[u32] {
        &self.sizes[..self.classes]
    }

    pub(super) fn class_of(&self, code: u8) -> usize {
        self.class_of[usize::from(code)].into()
    }

    /// For each state, where `class` leads.
    pub(super) fn column(&self, class: usize) -> &[u8] {
        &self.columns[class][..self.states]
    }

    pub(super) fn next(&self, state: usize, class: usize) -> usize {
        self.columns[class][state].into()
    }

    /// The state in which `codes` end.
    pub(super) fn run(&self, codes: impl IntoIterator<Item = u8>) -> usize {
        codes.into_iter().fold(self.start, |state, code| self.next(state, self.class_of(code)))
    }

    pub(super) fn set_next(&mut self, state: usize, class: usize, target: usize) {
        self.columns[class][state] = target as u8;
    }

    /// Moves a code that stands for one symbol.
    pub(super) fn set_class(&mut self, code: u8, class: usize) {
        self.sizes[self.class_of(code)] -= 1;
        self.sizes[class] += 1;
        self.class_of[usize::from(code)] = class as u8;
    }

    /// Adds a state that no class leaves, if there is room.
    pub(super) fn add_sink(&mut self) -> Option<usize> {
        let sink = self.states;
        (sink < STATES && self.entries() + self.classes <= ENTRIES).then(|| {
            self.states += 1;
            (0..self.classes).for_each(|class| self.set_next(sink, class, sink));
            sink
        })
    }

    /// Adds an empty class with the column of `original`, if there is room.
    pub(super) fn copy_class(&mut self, original: usize) -> Option<usize> {
        let copy = self.classes;
        (copy < CLASSES && self.entries() + self.states <= ENTRIES).then(|| {
            self.classes += 1;
            (self.columns[copy], self.sizes[copy]) = (self.columns[original], 0);
            copy
        })
    }

    /// Leads everything that enters `state` to `other` instead.
    pub(super) fn merge_state(&mut self, state: usize, other: usize) {
        for column in &mut self.columns[..self.classes] {
            replace(column, state, other);
        }
        if self.start == state {
            self.start = other;
        }
    }

    /// Moves all symbols of `class` to `other`.
    pub(super) fn merge_class(&mut self, class: usize, other: usize) {
        replace(&mut self.class_of, class, other);
        let size = std::mem::take(&mut self.sizes[class]);
        self.sizes[other] += size;
    }

    /// Drops empty classes and unreachable states, and puts the largest class first.
    pub(super) fn tidy(&mut self) {
        for class in (0..self.classes).rev() {
            if self.sizes[class] == 0 && self.classes > 1 {
                self.classes -= 1;
                self.swap_classes(class, self.classes);
                // Codes that stand for no symbol may still be in it.
                replace(&mut self.class_of, self.classes, LARGEST);
            }
        }
        for class in 1..self.classes {
            if self.sizes[class] > self.sizes[LARGEST] {
                self.swap_classes(class, LARGEST);
            }
        }
        let reachable = self.reachable();
        for state in (0..self.states).rev().filter(|state| reachable >> state & 1 == 0) {
            self.states -= 1;
            for column in &mut self.columns[..self.classes] {
                column[state] = column[self.states];
            }
            self.merge_state(self.states, state);
        }
    }

    /// The same table over other codes. `old_codes` gives the old code of each new one that stands
    /// for one symbol. All other symbols go where those without a code of their own were.
    pub(super) fn recoded(&self, old_codes: impl Iterator<Item = u8>) -> Self {
        let rest = self.class_of(OTHER);
        let mut table = Self { class_of: [rest as u8; CODES], sizes: [0; CLASSES], ..*self };
        table.sizes[rest] = self.sizes().iter().sum();
        (0..).zip(old_codes).for_each(|(code, old)| table.set_class(code, self.class_of(old)));
        table.tidy();
        table
    }

    /// The table as the kernel reads it.
    pub(super) fn packed(&self) -> Packed {
        // Copies of a fixed size are much faster. Each overwrites the excess of the one before.
        let mut padded = [0; ENTRIES + STATES];
        for (class, column) in self.columns[..self.classes].iter().enumerate() {
            padded[class * self.states..][..STATES].copy_from_slice(column);
        }
        Packed {
            offsets: self.class_of.map(|class| class.wrapping_mul(self.states as u8)),
            next: std::array::from_fn(|entry| padded[entry]),
            classes: self.classes,
            states: self.states,
            start: self.start as u8,
        }
    }

    fn swap_classes(&mut self, a: usize, b: usize) {
        self.columns.swap(a, b);
        self.sizes.swap(a, b);
        let (a, b) = (a as u8, b as u8);
        for class in &mut self.class_of {
            *class ^= if *class == a || *class == b { a ^ b } else { 0 };
        }
    }

    /// A bit for each state that the start leads to.
    fn reachable(&self) -> u64 {
        let (mut seen, mut expanded) = (1u64 << self.start, 0);
        while seen != expanded {
            let state = (seen ^ expanded).trailing_zeros() as usize;
            expanded |= 1 << state;
            for column in &self.columns[..self.classes] {
                seen |= 1 << column[state];
            }
        }
        seen
    }
}

fn replace(bytes: &mut [u8], old: usize, new: usize) {
    for byte in bytes {
        *byte = if *byte == old as u8 { new as u8 } else { *byte };
    }
}
