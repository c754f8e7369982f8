//! The smallest machine for a complete test suite.
//!
//! Such a suite takes every transition, and proves that the smallest machine which agrees with it
//! is the true one. The prior may still favour a few more states, so those are merged away.

use super::moves::merge;
use super::table::Table;

/// With more entries unused than this share, the steps are no complete suite.
const UNUSED: f64 = 0.2;

/// `table` with all states merged that can be without a miss, if the steps then take every entry.
pub(super) fn reduced<'a>(table: &Table<'a>) -> Option<Table<'a>> {
    let unused = |table: &Table<'_>| {
        let entries = table.live().flat_map(|state| table.row(state));
        entries.filter(|&entry| table.tallies[entry].uses == 0).count()
    };
    let mut states = Vec::from_iter(table.live());
    let most_unused = UNUSED * (states.len() * table.steps.inputs()) as f64;
    if table.misses() > 0 || table.steps.traffic.is_some() || unused(table) as f64 > most_unused {
        return None;
    }
    states.sort_by_key(|&state| table.visits[state as usize]);
    let mut table = table.clone();
    for (place, &goes) in states.iter().enumerate() {
        for &stays in states[place + 1..].iter().rev() {
            if !look_alike(&table, [goes, stays], 2) {
                continue;
            }
            merge(&mut table, goes, stays, 0);
            table.cost();
            if table.misses() == 0 {
                table.keep();
                break;
            }
            table.undo();
        }
    }
    (unused(&table) == 0).then_some(table)
}

/// Whether the steps show no other output for the two `states`, within `depth` more inputs.
fn look_alike(table: &Table<'_>, states: [u32; 2], depth: usize) -> bool {
    let agree = |(a, b): (usize, usize)| {
        let (one, other) = (table.tallies[a], table.tallies[b]);
        let ends = depth == 0 || one.onward == 0 || other.onward == 0;
        (one.uses == 0 || other.uses == 0 || one.pair == other.pair)
            && (ends || look_alike(table, [table.targets[a], table.targets[b]], depth - 1))
    };
    states[0] == states[1] || table.row(states[0]).zip(table.row(states[1])).all(agree)
}
