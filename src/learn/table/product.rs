//! The product of two tables, minimised by the labels of its states.

use rustc_hash::FxHashMap;

use super::codes::OTHER;
use super::problem::Problem;
use super::transitions::{LARGEST, Table};

/// A pair of states starts with so many traces' worth of its first state's labels, so that one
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

    let mut states = vec![(first.start(), second.start())];
    let mut rows: Vec<Vec<usize>> = Vec::new();
    while let Some(&(p, q)) = states.get(rows.len()) {
        let next = |&(c, d)| number(&mut states, (first.next(p, c), second.next(q, d)));
        rows.push(classes.iter().map(next).collect());
    }
    let blocks = equivalent(&rows, labels(problem, first, second, &states));

    for (row, &block) in rows.iter().zip(&blocks) {
        if block == table.states() {
            table.add_sink()?;
        }
        row.iter()
            .enumerate()
            .for_each(|(class, &next)| table.set_next(block, class, blocks[next]));
    }
    table.tidy();
    Some(table)
}

/// The position of `item` in `items`, to which it is added if it is new.
pub(super) fn number<T: PartialEq>(items: &mut Vec<T>, item: T) -> usize {
    items.iter().position(|other| *other == item).unwrap_or_else(|| {
        items.push(item);
        items.len() - 1
    })
}

/// The likeliest label of each pair of `states`.
fn labels(
    problem: &Problem<'_>,
    first: &Table,
    second: &Table,
    states: &[(usize, usize)],
) -> Vec<usize> {
    let labels = problem.batch.labels();
    let ends = [first, second].map(|table| problem.ends(table));
    let cell = |p: usize, q: usize| (p * second.states() + q) * labels;
    let mut counts = vec![0.0; cell(first.states(), 0)];
    for (trace, (_, label)) in problem.batch.traces().iter().enumerate() {
        counts[cell(ends[0].state(trace), ends[1].state(trace)) + usize::from(*label)] += 1.0;
    }
    let likeliest = |&(p, q): &(usize, usize)| {
        let inherited = &ends[0].counts()[p * labels..][..labels];
        let scale = INHERITED / f64::from(inherited.iter().sum::<u32>() + 1);
        let count = |label: usize| counts[cell(p, q) + label] + scale * f64::from(inherited[label]);
        (0..labels).rev().max_by(|&a, &b| count(a).total_cmp(&count(b))).unwrap_or(0)
    };
    states.iter().map(likeliest).collect()
}

/// Moore's algorithm: splits `blocks` of states until the states of each lead to the same blocks.
/// The result numbers the blocks in the order of their first states.
fn equivalent(rows: &[Vec<usize>], mut blocks: Vec<usize>) -> Vec<usize> {
    loop {
        let mut numbers = FxHashMap::default();
        let number = |(row, &block): (&Vec<usize>, &usize)| {
            let targets: Vec<usize> = row.iter().map(|&next| blocks[next]).collect();
            let fresh = numbers.len();
            *numbers.entry((block, targets)).or_insert(fresh)
        };
        let finer: Vec<usize> = rows.iter().zip(&blocks).map(number).collect();
        if finer == blocks {
            return blocks;
        }
        blocks = finer;
    }
}
