//! The changes that the search tries on a table.
//!
//! A new state alone seldom changes the score, so the moves that add one also give it a use.

use super::draws::Draws;
use super::transitions::{LARGEST, Table};

/// Changes a table, or gives up if the table has no room or nothing to change.
type Move = fn(&mut Table, &mut Draws<'_>) -> Option<()>;

/// The moves, each with its weight. Those that add states gain most, so they are tried most.
const MOVES: [(Move, usize); 7] = [
    (redirect, 22),
    (split, 30),
    (lengthen, 14),
    (count, 6),
    (merge_states, 12),
    (reclassify, 9),
    (merge_classes, 4),
];

/// The chances that a symbol leaves the largest class, or another, to be changed on its own. The
/// other classes have mostly earned their members.
const ISOLATE: [f64; 2] = [0.6, 0.25];

/// The chance that a new target is one that the table already uses nearby, as the prior expects.
const NEARBY: f64 = 0.6;

/// The chance that a split also changes the copy. A plain copy helps only where traces end.
const DIVERGE: f64 = 0.95;

/// The chance that this change leads to a new sink, which finds a pair of symbols in one move.
const SINK: f64 = 0.15;

/// The most values of a counter. Larger products are nearly always rejected.
const COUNTER_VALUES: usize = 5;

/// Makes one random move in `table`, and tidies it. If there is none, `table` may be spoiled.
pub(super) fn propose(table: &mut Table, draws: &mut Draws<'_>) -> Option<()> {
    let drawn = draws.below(MOVES.iter().map(|(_, weight)| weight).sum());
    let mut total = 0;
    let (change, _) = MOVES.iter().find(|(_, weight)| {
        total += weight;
        drawn < total
    })?;
    change(table, draws)?;
    table.tidy();
    Some(())
}

/// Gives an entry another target.
fn redirect(table: &mut Table, draws: &mut Draws<'_>) -> Option<()> {
    let state = draws.below(table.states());
    let class = class_to_change(table, draws)?;
    table.set_next(state, class, other_target(table, draws, state, class)?);
    Some(())
}

/// Leads an entry to a copy of its target, which differs from it on one class.
fn split(table: &mut Table, draws: &mut Draws<'_>) -> Option<()> {
    let state = draws.below(table.states());
    let class = class_to_change(table, draws)?;
    let copy = copy_state(table, draws, table.next(state, class))?;
    table.set_next(state, class, copy);
    if draws.chance(DIVERGE) {
        let class = class_to_change(table, draws)?;
        let target = if draws.chance(SINK) {
            table.add_sink()
        } else {
            other_target(table, draws, copy, class)
        };
        table.set_next(copy, class, target?);
    }
    Some(())
}

/// Makes a transition need one more symbol, before or after its own.
fn lengthen(table: &mut Table, draws: &mut Draws<'_>) -> Option<()> {
    let added = class_to_change(table, draws)?;
    let (state, class) = unusual_entry(table, draws)?;
    let target = table.next(state, class);
    let otherwise = match draws.chance(0.5) {
        true => table.next(state, LARGEST),
        false => other_target(table, draws, state, class)?,
    };
    table.set_next(state, class, otherwise);
    let between = copy_state(table, draws, state)?;
    let (first, second) = if draws.chance(0.5) { (class, added) } else { (added, class) };
    if draws.chance(0.5) {
        table.set_next(between, first, between);
    }
    table.set_next(state, first, between);
    table.set_next(between, second, target);
    Some(())
}

/// Multiplies the table by a counter of one class, which wraps around or stops at its top, and
/// counts in all states or in one.
fn count(table: &mut Table, draws: &mut Draws<'_>) -> Option<()> {
    let counted = class_to_change(table, draws)?;
    let states = table.states();
    let values = 2 + if draws.chance(0.5) { draws.below(COUNTER_VALUES - 1) } else { 0 };
    let after_top = if draws.chance(0.5) { 0 } else { values - 1 };
    let only = draws.chance(0.5).then(|| draws.below(states));
    while table.states() < states * values {
        table.add_sink()?;
    }
    // The rows of value 0 are the old table, so they are overwritten last.
    for value in (0..values).rev() {
        let raised = if value + 1 < values { value + 1 } else { after_top };
        for state in 0..states {
            for class in 0..table.classes() {
                let counts = class == counted && only.is_none_or(|only| only == state);
                let base = states * if counts { raised } else { value };
                table.set_next(states * value + state, class, base + table.next(state, class));
            }
        }
    }
    Some(())
}

/// Drops a state for another, which is often its neighbour.
fn merge_states(table: &mut Table, draws: &mut Draws<'_>) -> Option<()> {
    let state = draws.below(table.states());
    let next = table.next(state, draws.below(table.classes()));
    let other = if next != state && draws.chance(0.5) {
        next
    } else {
        draws.other(table.states(), state)?
    };
    let (dropped, kept) = if draws.chance(0.5) { (state, other) } else { (other, state) };
    table.merge_state(dropped, kept);
    Some(())
}

/// Moves a symbol to another class.
fn reclassify(table: &mut Table, draws: &mut Draws<'_>) -> Option<()> {
    let code = if draws.chance(0.5) { draws.any_code() } else { draws.code(table) };
    table.set_class(code, draws.other(table.classes(), table.class_of(code))?);
    Some(())
}

fn merge_classes(table: &mut Table, draws: &mut Draws<'_>) -> Option<()> {
    let class = draws.below(table.classes());
    table.merge_class(class, draws.other(table.classes(), class)?);
    Some(())
}

/// The class of a random symbol, which may first be given a class of its own.
fn class_to_change(table: &mut Table, draws: &mut Draws<'_>) -> Option<usize> {
    let code = draws.code(table);
    let class = table.class_of(code);
    if table.sizes()[class] > 1 && draws.chance(ISOLATE[usize::from(class != LARGEST)]) {
        let own = table.copy_class(class)?;
        table.set_class(code, own);
    }
    Some(table.class_of(code))
}

/// A target that the entry does not have.
fn other_target(table: &Table, draws: &mut Draws<'_>, state: usize, class: usize) -> Option<usize> {
    if draws.chance(NEARBY) {
        let neighbour = table.next(state, draws.below(table.classes()));
        let target = match draws.below(4) {
            0 => state,
            1 => neighbour,
            2 => table.next(neighbour, class),
            _ => table.next(draws.below(table.states()), class),
        };
        if target != table.next(state, class) {
            return Some(target);
        }
    }
    draws.other(table.states(), table.next(state, class))
}

/// Adds a copy of `state`. Where that loops, the copy loops too, so that it is remembered; or leads
/// back, so that it lasts one step; or loops only on the classes that change no state.
fn copy_state(table: &mut Table, draws: &mut Draws<'_>, state: usize) -> Option<usize> {
    let copy = table.add_sink()?;
    let memory = draws.below(3);
    for class in 0..table.classes() {
        let target = table.next(state, class);
        let is_idle = || (0..).zip(table.column(class)).all(|(from, &to)| from == to);
        if target != state || memory == 0 || memory == 1 && !is_idle() {
            table.set_next(copy, class, target);
        }
    }
    Some(copy)
}

/// An entry that neither loops nor just follows the largest class, if a few tries find one.
fn unusual_entry(table: &Table, draws: &mut Draws<'_>) -> Option<(usize, usize)> {
    const TRIES: usize = 8;
    let mut entries =
        (0..TRIES).map(|_| (draws.below(table.states()), draws.below(table.classes())));
    entries.find(|&(state, class)| {
        let target = table.next(state, class);
        target != state && (class == LARGEST || target != table.next(state, LARGEST))
    })
}
