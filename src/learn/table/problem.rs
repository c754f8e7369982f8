//! What a search works on: a bounded part of the examples, spelled in bytes.

use std::cmp::Reverse;

use rand::seq::SliceRandom;

use super::codes::{Codes, Example};
use super::dirichlet::Dirichlet;
use super::kernel::{Ends, Kernel, TraceBatch};
use super::transitions::Table;
use crate::Label;
use crate::sample::common_length;
use crate::seed::Rng;

/// The symbols and traces in a part. More would not fit the first-level cache.
const EVENTS: usize = 48_000;

/// The least traces of a part, however long they are.
const TRACES: usize = 128;

/// Longer traces are left out of the search: a run would have time for too few moves.
const LONGEST: usize = 1 << 14;

/// A trace longer than both `SHORT` and `OUTLIER` times the median of its label is left out too,
/// since the longest trace sets the cost of a move.
const OUTLIER: usize = 16;
const SHORT: usize = 256;

/// The most labels that a search tells apart. The rarest of any more count as one.
const LABELS: usize = 64;

/// Examples that are ready for the kernel.
pub(super) struct Problem<'a> {
    /// The part, with its labels numbered from the commonest.
    part: Vec<Example<'a>>,
    /// The sample's label for each number.
    pub(super) labels: Vec<Label>,
    pub(super) codes: Codes,
    pub(super) batch: TraceBatch,
    pub(super) dirichlet: Dirichlet,
    kernel: Kernel,
}

impl<'a> Problem<'a> {
    /// The problem of `examples`, over an alphabet of size `symbols`.
    pub(super) fn new(examples: Vec<Example<'a>>, symbols: usize, rng: &mut Rng) -> Self {
        let (part, labels) = draw_part(examples, rng);
        let count = labels.len().max(1);
        let codes = Codes::new(&part, symbols, count);
        let spell = |example: &Example<'_>| {
            (codes.spell(example.symbols).collect(), example.label.index() as u8)
        };
        let batch = TraceBatch::new(part.iter().map(spell).collect(), count);
        let dirichlet = Dirichlet::new(count, part.len());
        Self { part, labels, codes, batch, dirichlet, kernel: Kernel::fastest() }
    }

    /// Whether no table can beat that of one state, for lack of symbols or of a second label.
    pub(super) fn is_trivial(&self) -> bool {
        self.labels.len() < 2 || self.codes.own().is_empty()
    }

    /// The share of the symbols that a prefix tree would save.
    pub(super) fn shared_prefixes(&self) -> f64 {
        let mut words: Vec<_> = self.part.iter().map(|example| example.symbols).collect();
        words.sort_unstable();
        let shared: usize = words.windows(2).map(|pair| common_length(pair[0], pair[1])).sum();
        shared as f64 / words.iter().map(|word| word.len()).sum::<usize>().max(1) as f64
    }

    pub(super) fn one_state(&self) -> Table {
        Table::one_state(self.codes.symbols())
    }

    /// A `table` of the `other` problem, in this one's codes.
    pub(super) fn adopt(&self, table: &Table, other: &Self) -> Table {
        table.recoded(other.codes.spell(self.codes.own()))
    }

    /// Overwrites `ends` with where the traces end in `table`.
    pub(super) fn run(&self, table: &Table, ends: &mut Ends) {
        self.kernel.run(&table.packed(), &self.batch, ends);
    }

    /// Where the traces end in `table`.
    pub(super) fn ends(&self, table: &Table) -> Ends {
        let mut ends = Ends::default();
        self.run(table, &mut ends);
        ends
    }
}

/// Takes random examples of each label in turn until the part is full, so that a rare label keeps
/// all of its own. Returns them with their labels renumbered, and the old label of each number.
fn draw_part<'a>(mut examples: Vec<Example<'a>>, rng: &mut Rng) -> (Vec<Example<'a>>, Vec<Label>) {
    examples.retain(|example| example.symbols.len() <= LONGEST);
    examples.shuffle(rng);
    examples.sort_by_key(|example| example.label);
    let mut groups: Vec<_> = examples.chunk_by(|a, b| a.label == b.label).collect();
    groups.sort_by_key(|group| Reverse(group.len()));

    let mut turns = Vec::with_capacity(examples.len());
    for (number, group) in groups.iter().enumerate() {
        let mut lengths: Vec<_> = group.iter().map(|example| example.symbols.len()).collect();
        let (_, &mut median, _) = lengths.select_nth_unstable(group.len() / 2);
        let longest = SHORT.max(OUTLIER * median);
        let label = Label::new(number.min(LABELS - 1));
        let usual = group.iter().filter(|example| example.symbols.len() <= longest);
        turns.extend(usual.map(|example| Example { label, ..*example }).enumerate());
    }
    turns.sort_by_key(|&(turn, _)| turn);

    let (mut part, mut events) = (Vec::new(), 0);
    for (_, example) in turns {
        events += example.symbols.len() + 1;
        if events > EVENTS && part.len() >= TRACES {
            break;
        }
        part.push(example);
    }
    (part, groups.iter().take(LABELS).map(|group| group[0].label).collect())
}
