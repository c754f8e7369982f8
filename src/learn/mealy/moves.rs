//! The changes that a chain proposes. Some are blind, and some aim at a step that the table misses.

use rand::Rng as _;
use rand::seq::IndexedRandom;
use rustc_hash::FxHashMap;

use super::odds;
use super::table::{START, Table};
use crate::seed::Rng;

/// The shares of the moves: one aimed at a miss; merging two states; leading each entry into a
/// state to the target that fits it best; doing so for one entry; redirecting a group of entries;
/// and copying a state. What is left redirects one entry blindly.
const AIMED: f64 = 0.35;
const MERGE: f64 = 0.08;
const DISSOLVE: f64 = 0.08;
const FITTING: f64 = 0.1;
const GROUP: f64 = 0.1;
const SPLIT: f64 = 0.07;

/// The share of aimed moves that copy states. The others redirect an entry.
const COPYING: f64 = 0.5;

/// The chance that an aimed move goes back one more step, and the most steps that it goes back.
const FURTHER: f64 = 0.6;
const FARTHEST: usize = 32;

/// A target is judged on `LOOKED_AT` of the entry's nodes, and `LOOKAHEAD` steps after each.
const LOOKED_AT: usize = 16;
const LOOKAHEAD: usize = 20;

/// Scales the odds of the target that an entry has, so that others are tried too.
const STAY: f32 = 0.3;

/// An entry with more steps than this is changed blindly less often, since that takes long and
/// seldom helps.
const BUSY: f64 = 30.0;

/// What the moves choose among. It is renewed whenever the table has changed.
#[derive(Clone, Default)]
pub(super) struct Moves {
    states: Vec<u32>,
    /// The entries whose targets matter, and those with misses.
    entries: Vec<usize>,
    missing: Vec<usize>,
    nodes: Vec<u32>,
    /// For each state, its odds as the target of one entry.
    odds: Vec<f32>,
    /// The missed nodes of some of the `missing` entries.
    missed: FxHashMap<usize, Vec<u32>>,
}

impl Moves {
    pub(super) fn renew(&mut self, table: &Table<'_>) {
        let Self { states, entries, missing, missed, .. } = self;
        missed.clear();
        entries.clear();
        missing.clear();
        states.clear();
        states.extend(table.live());
        entries.push(START);
        for (entry, tally) in table.tallies.iter().enumerate() {
            entries.extend((tally.onward > 0).then_some(entry));
            missing.extend((tally.misses > 0).then_some(entry));
        }
    }

    /// Changes `table`, unless the move that was drawn does not apply.
    pub(super) fn propose(&mut self, table: &mut Table<'_>, rng: &mut Rng) -> Option<()> {
        let mut draw: f64 = rng.random();
        let mut is = |share: f64| {
            draw -= share;
            draw < 0.0
        };
        if is(AIMED) {
            return self.aimed(table, rng);
        }
        let entry = *self.entries.choose(rng)?;
        let uses =
            if entry == START { table.steps.nodes[0].weight } else { table.tallies[entry].uses };
        (rng.random::<f64>() * f64::from(uses) < BUSY).then_some(())?;
        if is(MERGE) {
            let (state, other) = (table.targets[entry], self.target(table, entry, rng)?);
            let fewer = table.visits[state as usize] < table.visits[other as usize];
            let (goes, stays) = if fewer { (state, other) } else { (other, state) };
            merge(table, goes, stays, rng.random_range(0..3));
        } else if is(DISSOLVE) {
            self.dissolve(table, rng)?;
        } else if is(FITTING) {
            let target = self.fitting(table, entry, true, rng);
            table.set(entry, target.filter(|&it| it != table.targets[entry])?);
        } else if is(GROUP) {
            self.redirect_group(table, entry, rng)?;
        } else if is(SPLIT) {
            let copy = copies(table, &[table.targets[entry]], rng.random())[0];
            table.set(entry, copy);
        } else {
            table.set(entry, self.target(table, entry, rng)?);
        }
        Some(())
    }

    /// Another target for `entry`: its own state, one that its input or its state leads to, or any.
    fn target(&self, table: &Table<'_>, entry: usize, rng: &mut Rng) -> Option<u32> {
        let (state, inputs) = (table.source(entry), table.steps.inputs());
        let other = *self.states.choose(rng)?;
        let target = match rng.random_range(0..6) {
            0 => state,
            1 | 2 => table.targets[table.row(other).start + entry % inputs],
            3 => table.targets[rng.random_range(table.row(state))],
            _ => other,
        };
        (target != table.targets[entry] && table.visits[target as usize] > 0).then_some(target)
    }

    /// Leads the entries into some state elsewhere.
    fn dissolve(&mut self, table: &mut Table<'_>, rng: &mut Rng) -> Option<()> {
        let goes = *self.states.choose(rng)?;
        (rng.random::<f64>() * f64::from(table.visits[goes as usize]) < BUSY).then_some(())?;
        let enters = |&entry: &usize| table.targets[entry] == goes && table.source(entry) != goes;
        for entry in Vec::from_iter(self.entries.iter().copied().filter(enters)) {
            let target = self.fitting(table, entry, false, rng)?;
            table.set(entry, target);
        }
        Some(())
    }

    /// The target for `entry` from which the table misses the fewest of the next steps. It is another
    /// than it has, unless it `may_stay`.
    fn fitting(
        &mut self,
        table: &mut Table<'_>,
        entry: usize,
        may_stay: bool,
        rng: &mut Rng,
    ) -> Option<u32> {
        odds::of_targets(table, &self.states, entry, &mut self.odds);
        self.odds[table.targets[entry] as usize] *= STAY;
        let nodes = &table.steps.nodes;
        self.nodes.clear();
        self.nodes.extend(table.nodes(entry).take(LOOKED_AT));
        let (mut best, mut work) = (None, 0);
        let others = self.states.iter().filter(|&&state| may_stay || state != table.targets[entry]);
        for &target in others {
            // Among equals, each wins by its odds, since this is a race of exponential clocks.
            let clock = -libm::logf(1.0 - rng.random::<f32>()) / self.odds[target as usize];
            let mut cost = f64::from(clock / (1.0 + clock));
            let bound = best.map_or(f64::INFINITY, |(cost, _)| cost);
            for &top in &self.nodes {
                let mut state = target;
                for (before, node) in (top..).zip(&nodes[top as usize + 1..]).take(LOOKAHEAD) {
                    if cost >= bound || node.parent != before {
                        break;
                    }
                    let entry = table.row(state).start + node.input as usize;
                    let tally = &table.tallies[entry];
                    cost += f64::from(tally.uses > 0 && tally.pair != node.pair);
                    (state, work) = (table.targets[entry], work + 1);
                }
            }
            best = if cost < bound { Some((cost, target)) } else { best };
        }
        table.work += work + 10 * self.states.len() as u64;
        best.map(|(_, target)| target)
    }

    /// Redirects `entry` with those that share its target, and its input, output or state.
    fn redirect_group(&self, table: &mut Table<'_>, entry: usize, rng: &mut Rng) -> Option<()> {
        let (old, inputs, kind) =
            (table.targets[entry], table.steps.inputs(), rng.random_range(0..3));
        let key = |entry: usize| match kind {
            0 => entry % inputs,
            1 => table.steps.pairs[table.tallies[entry].pair as usize].1.index(),
            _ => entry / inputs,
        };
        let alike = |&other: &usize| table.targets[other] == old && key(other) == key(entry);
        let group: Vec<usize> = self.entries.iter().copied().filter(alike).collect();
        (group.len() > 1).then_some(())?;
        let target = match rng.random() {
            true => copies(table, &[old], rng.random())[0],
            false => self.target(table, entry, rng)?,
        };
        group.into_iter().for_each(|entry| table.set(entry, target));
        Some(())
    }

    /// A step that takes an entry with misses. Mostly it is one of the misses, but the steps that
    /// are in the wrong state may as well be the majority.
    pub(super) fn missed_step(&mut self, table: &mut Table<'_>, rng: &mut Rng) -> Option<u32> {
        let entry = *self.missing.choose(rng)?;
        let tally = table.tallies[entry];
        if rng.random_range(0..tally.uses) < tally.misses {
            table.work += u64::from(tally.uses);
            self.nodes.clear();
            self.nodes.extend(table.nodes(entry));
            return self.nodes.choose(rng).copied();
        }
        let missed = self.missed.entry(entry).or_insert_with(|| {
            table.work += u64::from(tally.uses);
            table
                .nodes(entry)
                .filter(|&node| table.steps.nodes[node as usize].pair != tally.pair)
                .collect()
        });
        missed.choose(rng).copied()
    }

    /// Goes back from a missed step, and leads its trace another way from there.
    fn aimed(&mut self, table: &mut Table<'_>, rng: &mut Rng) -> Option<()> {
        let (missed, steps) = (self.missed_step(table, rng)?, table.steps);
        // A self-loop that hides a change of state can lie far back, so half the moves go anywhere.
        let length = match rng.random() {
            true => {
                1 + std::iter::repeat_with(|| rng.random_bool(FURTHER)).take_while(|&on| on).count()
            }
            false => rng.random_range(1..=steps.before(missed).take(FARTHEST).count().max(1)),
        };
        let mut path: Vec<u32> =
            [missed].into_iter().chain(steps.before(missed).take(length)).collect();
        path.reverse();
        let (entry, rest) = (table.entry(path[0]), &path[1..]);

        if !rng.random_bool(COPYING) {
            table.work += (self.states.len() * rest.len()) as u64;
            let fits = |&state: &u32| state != table.targets[entry] && follows(table, state, rest);
            self.nodes.clear();
            self.nodes.extend(self.states.iter().copied().filter(fits));
            odds::of_targets(table, &self.states, entry, &mut self.odds);
            table.set(entry, *self.nodes.choose_weighted(rng, |&it| self.odds[it as usize]).ok()?);
            return Some(());
        }
        let mut originals: Vec<u32> = Vec::new();
        for state in rest.iter().map(|&node| table.states[node as usize]) {
            originals.extend((!originals.contains(&state)).then_some(state));
        }
        let closed = rng.random_ratio(2, 3);
        let copies = copies(table, &originals, closed);
        let copy = |table: &Table<'_>, node: u32| {
            let place = originals.iter().position(|&state| state == table.states[node as usize]);
            copies[place.unwrap_or_default()]
        };
        for link in rest.windows(2).filter(|_| !closed) {
            let input = steps.nodes[link[0] as usize].input as usize;
            table.set(table.row(copy(table, link[0])).start + input, copy(table, link[1]));
        }
        table.set(entry, copies[0]);
        Some(())
    }
}

/// Whether from `state`, no entry has another output than its step on `path`.
fn follows(table: &Table<'_>, state: u32, path: &[u32]) -> bool {
    let step = |state: u32, &node: &u32| {
        let node = table.steps.nodes[node as usize];
        let entry = table.row(state).start + node.input as usize;
        let tally = table.tallies[entry];
        (tally.uses == 0 || tally.pair == node.pair).then_some(table.targets[entry])
    };
    path.iter().try_fold(state, step).is_some()
}

/// New states with the rows of `originals`. If they are `closed`, an entry between two originals
/// becomes one between their copies.
fn copies(table: &mut Table<'_>, originals: &[u32], closed: bool) -> Vec<u32> {
    let mut copies = Vec::with_capacity(originals.len());
    originals.iter().for_each(|_| copies.push(table.spare(&copies)));
    for (&original, &copy) in originals.iter().zip(&copies) {
        for (from, to) in table.row(original).zip(table.row(copy)) {
            let target = table.targets[from];
            let place = originals.iter().position(|&state| closed && state == target);
            table.set(to, place.map_or(target, |place| copies[place]));
        }
    }
    copies
}

/// Merges one state into another, and then up to `more` pairs of states that the two lead to.
pub(super) fn merge(table: &mut Table<'_>, goes: u32, stays: u32, more: usize) {
    let mut next = Vec::new();
    for (from, to) in table.row(goes).zip(table.row(stays)) {
        let (its, own) = (table.targets[from], table.targets[to]);
        match (table.tallies[from].onward, table.tallies[to].onward) {
            (0, _) => {}
            (_, 0) => table.set(to, its),
            _ => next.push((its, own)),
        }
    }
    for entry in 0..table.targets.len() {
        if table.targets[entry] == goes {
            table.set(entry, stays);
        }
    }
    let visits = |state: u32| table.visits[state as usize];
    let is_open = |&(its, own): &(u32, u32)| (1..visits(own)).contains(&visits(its));
    let merged = |state| if state == goes { stays } else { state };
    if let Some((its, own)) = next
        .into_iter()
        .map(|(its, own)| (merged(its), merged(own)))
        .find(is_open)
        .filter(|_| more > 0)
    {
        merge(table, its, own, more - 1);
    }
}

/// Gives the step of `node` an entry of its own, by copying each state on its way from the start.
pub(super) fn isolate(table: &mut Table<'_>, node: u32) {
    let mut path: Vec<u32> = table.steps.before(node).collect();
    path.reverse();
    for node in path {
        let entry = table.entry(node);
        let copy = copies(table, &[table.targets[entry]], false)[0];
        table.set(entry, copy);
        table.cost();
        table.keep();
    }
}
