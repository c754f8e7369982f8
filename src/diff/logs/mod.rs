//! Compares two logs.
//!
//! [`pool`] gives each step of both logs its place in one automaton. [`places`] lists the tests,
//! [`search`] makes them with [`permutation`], and [`describe`] words the changes. A model stands for
//! its log by a [`replay`].

mod describe;
mod permutation;
mod places;
mod pool;
mod replay;
mod search;

use std::borrow::Cow;

use self::places::Places;
use self::pool::{EDGE, Map, Pool};
use super::difference::{Diff, Difference, Quantity};
use super::side::Side;
use crate::draw::{Diagram, Mark};
use crate::error::{counted, listed};
use crate::learn::SearchOptions;
use crate::traces::Note;
use crate::{Context, Result, Settings, Symbol, parallel};

/// The share of the work that is done once the automaton is learned.
const LEARNED: f64 = 0.8;

/// With fewer independent traces in a log, only the grossest change can be told from chance.
const FEW_UNITS: usize = 15;

/// A log has many running traces if they are this share of all.
const MANY_RUNNING: f64 = 0.05;

const DRAWING: &str = "One automaton of both logs. The coloured steps have changed from A to B.";

/// Adds the differences between two logs, or models of logs, to `found`.
pub(super) fn compare(
    sides: &[Side; 2],
    settings: &Settings,
    (rate, open): (f64, bool),
    context: &Context<'_>,
    found: &mut Diff,
) -> Result<()> {
    let (seed, effort) = (settings.learner.seed, settings.learner.effort);
    let options = SearchOptions { seed, effort, ..SearchOptions::default() };
    let mut maps = Vec::new();
    let [a, b] = sides.each_ref().map(|side| match side {
        Side::Traces(sample) => Ok(Cow::Borrowed(sample)),
        Side::Model { name, model } => {
            maps.push(Map::Given(model.representative(), model.alphabet()));
            replay::replay(name, model, seed).map(Cow::Owned)
        }
    });
    let logs = [&*a?, &*b?];
    let pool_of = |map| Pool::new(logs, map, open, &context.part(0.0, LEARNED));
    let pool = pool_of(maps.first().copied().unwrap_or(Map::Learned(&options)))?;
    let (mut rows, tests) = differences(&pool, rate, &context.part(LEARNED, 1.0))?;
    // A replay is true to its log only at the states of its own model. So a change between two
    // models must show at the states of each.
    if let Some(&other) = maps.get(1) {
        let confirmed = differences(&pool_of(other)?, rate, &context.unmeasured())?.0;
        let step = |row: &Difference| (row.after.last().cloned(), row.event.clone(), rises(row));
        rows.retain(|(row, _)| confirmed.iter().any(|(other, _)| step(other) == step(row)));
    }

    let (mut rows, marks): (Vec<_>, Vec<_>) = rows.into_iter().unzip();
    for (side, _) in sides.iter().enumerate().filter(|(_, side)| side.sample().is_none()) {
        rows.iter_mut().for_each(|row| row.examples[side] = None);
    }
    let [a, b] = pool.logs.each_ref().map(|log| counted(log.len(), "trace"));
    let has_waits = pool.steps.iter().any(|step| !step.wait.is_nan());
    found.account.push(format!(
        "The {} of {a} in A and {b} in B were compared in {}.",
        if has_waits { "events and waits" } else { "events" },
        counted(tests, "test")
    ));
    if !maps.is_empty() {
        found
            .account
            .push("A model keeps only counts, so the p-values are approximate.".to_owned());
    }
    found.account.extend([0, 1].into_iter().filter_map(|side| on_own_events(&pool, side)));
    found.notes.extend(notes(&pool, sides, &rows, open));
    let diagram = Diagram::of_changes(&pool.sample, pool.automaton, &marks.concat())?;
    found.drawings.push((DRAWING, diagram));
    found.differences.extend(rows);
    Ok(())
}

/// A difference, and where the drawing shows it.
type Row = (Difference, Vec<Mark>);

/// The differences in `pool`, the largest first, and the number of tests.
fn differences(pool: &Pool<'_>, rate: f64, context: &Context<'_>) -> Result<(Vec<Row>, usize)> {
    let (places, has) = (Places::new(pool), occurrences(pool));
    let (candidates, tests) = places.candidates(rate);
    let is_one_sided = |event: Symbol| event != EDGE && has[event.index()] != [true; 2];
    let describe = |found: &_| describe::describe(&places, found);
    let mut rows = search::changes(&places, candidates, is_one_sided, describe, rate, context)?;
    rows.sort_by(|a, b| b.0.size.unwrap_or(0.0).total_cmp(&a.0.size.unwrap_or(0.0)));
    Ok((rows, tests))
}

/// For each event, whether A has it and whether B has.
fn occurrences(pool: &Pool<'_>) -> Vec<[bool; 2]> {
    let mut has = vec![[false; 2]; pool.sample.alphabet().len()];
    for (index, trace) in pool.sample.iter().enumerate() {
        let side = usize::from(index >= pool.logs[0].len());
        trace.symbols.iter().for_each(|event| has[event.index()][side] = true);
    }
    has
}

fn rises(row: &Difference) -> bool {
    matches!((&row.a, &row.b), (Quantity::Number(a), Quantity::Number(b)) if b > a)
}

/// The sentence on the events that only this `side` has, however rare they are.
fn on_own_events(pool: &Pool<'_>, side: usize) -> Option<String> {
    let events = pool.sample.alphabet().iter().zip(occurrences(pool));
    let own = events.filter(|(_, has)| has[side] && !has[1 - side]);
    let own = Vec::from_iter(own.map(|(name, _)| name.to_owned()));
    (!own.is_empty()).then(|| format!("Only {} has {}.", ["A", "B"][side], listed(&own)))
}

fn notes(pool: &Pool<'_>, sides: &[Side; 2], rows: &[Difference], open: bool) -> Vec<Note> {
    let (mut notes, may_mislead) = (Vec::new(), !open && !rows.is_empty());
    let running = parallel::map(&pool.logs, |log| match may_mislead {
        true => log.running().into_iter().map(f64::from).sum(),
        false => 0.0,
    });
    for (side, (log, name)) in pool.logs.iter().zip(sides.iter().map(Side::name)).enumerate() {
        let (units, other) = (pool.units[side], &pool.logs[1 - side]);
        if units < FEW_UNITS {
            let units =
                counted(units, if units < log.len() { "independent group" } else { "trace" });
            notes.push(format!(
                "{name} has only {units}, so few changes can be told from chance; give more, or cut \
                 long traces with --session-gap or --time-window"
            ));
        }
        if other.has_clock() && !log.has_clock() {
            notes
                .push(format!("{name} keeps no times of single events, so waits are not compared"));
        }
        let ends_early = |row: &Difference| side == 1 && row.event.is_none() && rises(row);
        if may_mislead
            && log.has_clock()
            && (rows.iter().any(ends_early) || running[side] > MANY_RUNNING * log.len() as f64)
        {
            notes.push(format!(
                "traces of {name} may be still running; if so they end early, which --open leaves \
                 out, and they lack the longest waits"
            ));
        }
    }
    notes.dedup();
    notes.into_iter().map(Note::remark).collect()
}
