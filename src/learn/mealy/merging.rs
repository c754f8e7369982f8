//! A first table by state merging, which finds large machines that annealing would not grow.

use crate::automaton::Color;
use crate::merge::evidence::{Evidence, Pair};
use crate::merge::greedy::greedy;
use crate::merge::merger::Merger;
use crate::merge::outputs::Outputs;
use crate::merge::table::{self, NONE, Table};
use crate::merge::tree::PrefixTree;
use crate::settings::{Bound, Merging};
use crate::{Context, Result, Sample, StateId, Symbol, limits};

/// Merging gives up at `MOST_STATES` states, or once their table would have `MOST_COUNTS` counts.
/// Outputs that no machine explains would otherwise take quadratic time.
const MOST_STATES: usize = 3000;
const MOST_COUNTS: usize = 1 << 23;

/// The log odds that two states are one, from an input on which their outputs agree, and from one
/// on which they differ: that happens to 6% of the inputs by noise, and to 40% in different states.
const AGREEING: f64 = 0.45;
const DIFFERING: f64 = -1.9;

/// A merge is refused once its log odds fall below `HOPELESS`, or if two outputs differ that each
/// lead their vote by `SURE` steps.
const HOPELESS: f64 = -6.0;
const SURE: u32 = 3;

/// The targets of the machine that greedy merging finds in `sample`. `pairs` is the number of
/// distinct pairs of an input and an output. Merging is either `exact`, or allows for noise.
pub(super) fn targets(
    sample: &Sample,
    pairs: usize,
    exact: bool,
    context: &Context<'_>,
) -> Result<Option<Vec<u32>>> {
    let (tree, most) = (&PrefixTree::new(sample), MOST_STATES.min(MOST_COUNTS / pairs));
    match exact {
        true => merged(tree, Outputs::new(tree, sample), most, context),
        false => merged(tree, Majorities::new(tree, sample), most, context),
    }
}

fn merged(
    tree: &PrefixTree,
    evidence: impl Evidence,
    most_states: usize,
    context: &Context<'_>,
) -> Result<Option<Vec<u32>>> {
    let most_red_states = Bound(Some(most_states as u32));
    let rules = Merging { largest_blue: true, most_red_states, ..Merging::default() };
    let mut merger = Merger::new(tree, evidence, &rules);
    if !greedy(&mut merger, 0, context)? || merger.engine.reds().len() >= most_states {
        return Ok(None);
    }
    let machine = merger.states_up_to(Color::Red).finish(tree.symbols, 1)?;
    let target = |state, input| machine.next(state, Symbol::new(input)).unwrap_or(state).0 + 1;
    let row = |state| (0..tree.symbols).map(move |input| target(state, input));
    let start = std::iter::repeat_n(1, tree.symbols);
    Ok(Some(start.chain(machine.state_ids().flat_map(row)).collect()))
}

/// For each state and input, a [`Majority`].
#[derive(Clone)]
struct Majorities(Table);

/// An output, and by how many steps it leads all others (Boyer and Moore's vote), in one number.
#[derive(Clone, Copy)]
struct Majority(u32);

impl Majority {
    const OUTPUT_BITS: u32 = limits::NAMES.next_power_of_two().ilog2();

    fn new(output: u32, lead: u32) -> Self {
        Self(output | lead.min(u32::MAX >> (Self::OUTPUT_BITS + 1)) << Self::OUTPUT_BITS)
    }

    fn output(self) -> u32 {
        self.0 & ((1 << Self::OUTPUT_BITS) - 1)
    }

    fn lead(self) -> u32 {
        self.0 >> Self::OUTPUT_BITS
    }

    /// That of two sets of steps. The first may be [`NONE`].
    fn joined(own: u32, other: u32) -> u32 {
        let (own, other) = (Self(own), Self(other));
        let leader = if own.lead() >= other.lead() { own } else { other };
        match own.0 {
            NONE => other.0,
            _ if own.output() == other.output() => {
                Self::new(own.output(), own.lead() + other.lead()).0
            }
            _ => Self::new(leader.output(), own.lead().abs_diff(other.lead())).0,
        }
    }
}

impl Majorities {
    fn new(tree: &PrefixTree, sample: &Sample) -> Self {
        let mut table = Table::new(tree.len(), tree.symbols);
        for trace in sample.iter() {
            trace.symbols.iter().zip(trace.outputs).fold(
                StateId::ROOT,
                |node, (&input, output)| {
                    let step = Majority::new(output.0, 1).0;
                    table.set(node, input, Majority::joined(table.get(node, input), step));
                    StateId(tree.children.get(node, input))
                },
            );
        }
        table.settle();
        Self(table)
    }
}

impl Evidence for Majorities {
    type Sum = f64;
    type Mark = table::Mark;

    fn weigh(&mut self, Pair { left, right, .. }: Pair, sum: &mut f64) -> bool {
        self.0.row(right).all(|(input, other)| {
            let (own, other) = (Majority(self.0.get(left, input)), Majority(other));
            if own.0 == NONE {
                return true;
            } else if own.output() == other.output() {
                *sum += AGREEING;
                return true;
            }
            let lead = own.lead().min(other.lead());
            *sum += DIFFERING * f64::from(lead);
            lead < SURE && *sum > HOPELESS
        })
    }

    /// A new state has its cost too, so a merge that is not hopeless beats a promotion.
    fn total(&self, sum: f64) -> Option<f64> {
        Some(sum - HOPELESS)
    }

    fn join(&mut self, left: StateId, right: StateId) {
        self.0.join_row(left, right, Majority::joined);
    }

    fn mark(&self) -> table::Mark {
        self.0.mark()
    }

    fn rollback(&mut self, mark: table::Mark) {
        self.0.rollback(mark);
    }
}
