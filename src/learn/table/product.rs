//! The product of two tables, minimised by the labels of its states.

use super::codes::OTHER;
use super::problem::Problem;
use super::transitions::{LARGEST, Table};
use crate::automaton::graph::Graph;

/// A pair of states starts with this many traces' worth of its first state's labels, so that one
/// stray trace does not give it a label of its own.
const INHERITED: f64 = 2.0;

/// The minimal product of `first` and `second`, if it fits in a table.
pub(super) fn product(problem: &Problem<'_>, first: &Table, second: &Table) -> Option<Table> {
    let pair = |code| (first.class_of(code), second.class_of(code));
    let mut classes = vec![pair(OTHER)];
    let mut table = problem.one_state();
    for code in 0..problem.codes.own().len() as u8 {
        let class = number(&mut classes, pair(code));
        if class == table.classes() {
            table.copy_class(LARGEST)?;
        }
        table.set_class(code, class);
    }

    let pairs = Graph::explore((first.start(), second.start()), |(p, q)| {
        classes.iter().map(move |&(c, d)| ((), (first.next(p, c), second.next(q, d))))
    });
    let minimal = pairs.minimal(labels(problem, first, second));
    for (state, row) in minimal.edges.iter().enumerate() {
        if state == table.states() {
            table.add_sink()?;
        }
        row.iter().enumerate().for_each(|(class, &((), next))| table.set_next(state, class, next));
    }
    table.tidy();
    Some(table)
}

/// The position of `item` in `items`, to which it is added if it is new.
fn number<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|other| *other == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

/// Gives the likeliest label of a pair of states.
fn labels(
    problem: &Problem<'_>,
    first: &Table,
    second: &Table,
) -> impl Fn((usize, usize)) -> usize {
    let labels = problem.batch.labels();
    let ends = [first, second].map(|table| problem.ends(table));
    let cell = move |p: usize, q: usize| (p * second.states() + q) * labels;
    let mut counts = vec![0.0; cell(first.states(), 0)];
    for (trace, (_, label)) in problem.batch.traces().iter().enumerate() {
        counts[cell(ends[0].state(trace), ends[1].state(trace)) + usize::from(*label)] += 1.0;
    }
    move |(p, q)| {
        let inherited = &ends[0].counts()[p * labels..][..labels];
        let scale = INHERITED / f64::from(inherited.iter().sum::<u32>() + 1);
        let count = |label: usize| counts[cell(p, q) + label] + scale * f64::from(inherited[label]);
        (0..labels).rev().max_by(|&a, &b| count(a).total_cmp(&count(b))).unwrap_or(0)
    }
}
