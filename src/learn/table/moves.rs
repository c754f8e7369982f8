//! The changes that the search tries on a table.
//!
//! A new state alone seldom changes the score, so the moves that add one also give it a use.

use super::aim::{Aim, Site};
use super::transitions::{LARGEST, Table};

/// Changes a table, or gives up if the table has no room or nothing to change.
type Move = fn(&mut Table, &mut Aim<'_>) -> Option<()>;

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
pub(super) fn propose(table: &mut Table, aim: &mut Aim<'_>) -> Option<()> {
    let drawn = aim.below(MOVES.iter().map(|(_, weight)| weight).sum());
    let mut total = 0;
    let (change, _) = MOVES.iter().find(|(_, weight)| {
        total += weight;
        drawn < total
    })?;
    change(table, aim)?;
    table.tidy();
    Some(())
}

/// Gives an entry another target.
fn redirect(table: &mut Table, aim: &mut Aim<'_>) -> Option<()> {
    let Site { state, code, .. } = aim.site(table);
    let class = class_to_change(table, aim, code)?;
    table.set_next(state, class, other_target(table, aim, state, class)?);
    Some(())
}

/// Leads an entry to a copy of its target, which differs on a symbol that comes later.
fn split(table: &mut Table, aim: &mut Aim<'_>) -> Option<()> {
    let Site { state, code, rest } = aim.site(table);
    let class = class_to_change(table, aim, code)?;
    let copy = copy_state(table, aim, table.next(state, class))?;
    table.set_next(state, class, copy);
    if aim.chance(DIVERGE) {
        let later = aim.code_from(table, rest);
        let class = class_to_change(table, aim, later)?;
        let target =
            if aim.chance(SINK) { table.add_sink() } else { other_target(table, aim, copy, class) };
        table.set_next(copy, class, target?);
    }
    Some(())
}

/// Makes a transition need one more symbol, before or after its own.
fn lengthen(table: &mut Table, aim: &mut Aim<'_>) -> Option<()> {
    let code = aim.code(table);
    let added = class_to_change(table, aim, code)?;
    let (state, class) = unusual_entry(table, aim)?;
    let target = table.next(state, class);
    let otherwise = match aim.chance(0.5) {
        true => table.next(state, LARGEST),
        false => other_target(table, aim, state, class)?,
    };
    table.set_next(state, class, otherwise);
    let between = copy_state(table, aim, state)?;
    let (first, second) = if aim.chance(0.5) { (class, added) } else { (added, class) };
    if aim.chance(0.5) {
        table.set_next(between, first, between);
    }
    table.set_next(state, first, between);
    table.set_next(between, second, target);
    Some(())
}

/// Multiplies the table by a counter of one class, which wraps around or stops at its top, and
/// counts in all states or in one.
fn count(table: &mut Table, aim: &mut Aim<'_>) -> Option<()> {
    let code = aim.code(table);
    let counted = class_to_change(table, aim, code)?;
    let states = table.states();
    let values = 2 + if aim.chance(0.5) { aim.below(COUNTER_VALUES - 1) } else { 0 };
    let after_top = if aim.chance(0.5) { 0 } else { values - 1 };
    let only = aim.chance(0.5).then(|| aim.below(states));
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
fn merge_states(table: &mut Table, aim: &mut Aim<'_>) -> Option<()> {
    let state = aim.below(table.states());
    let next = table.next(state, aim.below(table.classes()));
    let other =
        if next != state && aim.chance(0.5) { next } else { aim.other(table.states(), state)? };
    let (dropped, kept) = if aim.chance(0.5) { (state, other) } else { (other, state) };
    table.merge_state(dropped, kept);
    Some(())
}

/// Moves a symbol to another class.
fn reclassify(table: &mut Table, aim: &mut Aim<'_>) -> Option<()> {
    let code = if aim.chance(0.5) { aim.any_code() } else { aim.site(table).code };
    table.set_class(code, aim.other(table.classes(), table.class_of(code))?);
    Some(())
}

fn merge_classes(table: &mut Table, aim: &mut Aim<'_>) -> Option<()> {
    let class = aim.below(table.classes());
    table.merge_class(class, aim.other(table.classes(), class)?);
    Some(())
}

/// The class of `code`, which may first be given one of its own.
fn class_to_change(table: &mut Table, aim: &mut Aim<'_>, code: u8) -> Option<usize> {
    let class = table.class_of(code);
    if table.sizes()[class] > 1 && aim.chance(ISOLATE[usize::from(class != LARGEST)]) {
        let own = table.copy_class(class)?;
        table.set_class(code, own);
    }
    Some(table.class_of(code))
}

/// A target that the entry does not have.
fn other_target(table: &Table, aim: &mut Aim<'_>, state: usize, class: usize) -> Option<usize> {
    if aim.chance(NEARBY) {
        let neighbour = table.next(state, aim.below(table.classes()));
        let target = match aim.below(4) {
            0 => state,
            1 => neighbour,
            2 => table.next(neighbour, class),
            _ => table.next(aim.below(table.states()), class),
        };
        if target != table.next(state, class) {
            return Some(target);
        }
    }
    aim.other(table.states(), table.next(state, class))
}

/// Adds a copy of `state`. Where that loops, the copy loops too, so that it is remembered; or leads
/// back, so that it lasts one step; or loops only on the classes that change no state.
fn copy_state(table: &mut Table, aim: &mut Aim<'_>, state: usize) -> Option<usize> {
    let copy = table.add_sink()?;
    let memory = aim.below(3);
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
fn unusual_entry(table: &Table, aim: &mut Aim<'_>) -> Option<(usize, usize)> {
    const TRIES: usize = 8;
    let mut entries = (0..TRIES).map(|_| (aim.below(table.states()), aim.below(table.classes())));
    entries.find(|&(state, class)| {
        let target = table.next(state, class);
        target != state && (class == LARGEST || target != table.next(state, LARGEST))
    })
}
