//! A quick likeness of the prior, by which moves propose targets. It expects the target that similar
//! states have for the same input and output, or that the same output has elsewhere in the row.

use super::table::{START, Table};

/// The odds of two states being similar, from an input on which they have the same output and target, only
/// the same output, or another output.
const SIMILAR: [f32; 3] = [2.0, 0.7, 0.2];

/// The shares of the odds that come from similar states and from the row. The rest is chance.
const FROM_STATES: f32 = 0.7;
const FROM_ROW: f32 = 0.15;

/// Fills `odds` with those of each state as the target of `entry`, given the `live` states.
pub(super) fn of_targets(table: &mut Table<'_>, live: &[u32], entry: usize, odds: &mut Vec<f32>) {
    let (state, inputs) = (table.source(entry), table.steps.inputs());
    table.work += (live.len() * inputs / 4) as u64;
    let Table { tallies, targets, steps, .. } = &*table;
    // A loop of another state foretells a loop of this one.
    let copied =
        |entry: usize, other: u32| if targets[entry] == other { state } else { targets[entry] };
    odds.clear();
    odds.resize(table.visits.len(), 0.0);
    let mut total = f32::MIN_POSITIVE;
    for &other in live.iter().filter(|&&other| other != state && entry != START) {
        let its = table.row(other).start + entry % inputs;
        if tallies[its].onward == 0 || tallies[its].pair != tallies[entry].pair {
            continue;
        }
        let both = table.row(state).zip(table.row(other));
        let known = both.filter(|&(a, b)| a != entry && tallies[a].uses > 0 && tallies[b].uses > 0);
        let difference = |(a, b): (usize, usize)| match tallies[a].pair == tallies[b].pair {
            true => usize::from(targets[a] != targets[b] && targets[a] != copied(b, other)),
            false => 2,
        };
        let similarity =
            known.fold(1.0, |all: f32, it| (all * SIMILAR[difference(it)]).clamp(1e-20, 1e20));
        odds[copied(its, other) as usize] += similarity;
        total += similarity;
    }
    let chance = (1.0 - FROM_STATES - FROM_ROW) / live.len() as f32;
    odds.iter_mut().for_each(|odds| *odds = chance + FROM_STATES * (*odds / total));
    let output = |entry: usize| steps.pairs[tallies[entry].pair as usize].1;
    let is_alike = |&other: &usize| {
        other != entry && tallies[other].onward > 0 && output(other) == output(entry)
    };
    let alike = table.row(state).filter(is_alike);
    let share = FROM_ROW / alike.clone().count() as f32;
    alike.for_each(|other| odds[targets[other] as usize] += share);
}
