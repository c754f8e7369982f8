//! The places at which two logs are compared, and the tests that are worth making there.
//!
//! A place is a state, an event, a state after an event, or everywhere that an event occurs. An automaton of both logs
//! does not tell two histories apart if their changes cancel out. So the steps after each event are
//! also divided by each of several [`Condition`]s on the earlier events.
//!
//! Which tests there are depends only on the pooled traces, and so their number is a valid factor for
//! Bonferroni's correction. A quick statistic that takes steps to be independent (Mantel and
//! Haenszel, 1959) then picks those that may be significant.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use libm::log;
use rustc_hash::{FxHashMap, FxHashSet};

use super::pool::{EDGE, Pool, Step};
use crate::math::{set_bits, split_mix};
use crate::{Symbol, parallel};

/// How many steps back a condition may name the event. The last event is part of every stratum.
const LAGS: std::ops::RangeInclusive<usize> = 2..=4;

/// The most events that are remembered, and conditions after each event: one for each bit of a word.
const MOST_CONDITIONS: usize = 64;

/// A condition must hold for this number of steps, and fail for as many. Fewer could show little.
const FEWEST_DIVIDED: usize = 20;

/// The share of the false alarms that goes to the places with a condition.
const CONDITIONED_SHARE: f64 = 0.25;

/// Several tests see each change, and the one with the most evidence names it. Some would say less
/// plainly what has changed, so their evidence is multiplied by a discount or has a cost in nats.
///
/// The usual branch is as significant as the other, but 10% to 18% says more than 90% to 82%.
const USUAL_DISCOUNT: f64 = 0.8;
/// The best of many parts of a place often beats the whole, by chance or by being more uniform.
const CONDITION_DISCOUNT: f64 = 0.8;
const CONDITION_COST: f64 = 3.0;
/// A change everywhere, or before any event, must clearly beat its largest part. With a higher cost
/// the rest could be significant too, and get a second row. Both together are the last resort.
const BREADTH_COST: f64 = 3.0;

/// The most conditions that are tried for one change after one event.
const MOST_TRIED: usize = 3;

/// A test is made if its quick statistic has this share of the evidence that is needed, in nats. The
/// statistic understates the evidence of rare events by up to a third.
const PROMISING: f64 = 0.5;

/// A fact about the events before a step.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Condition {
    /// The event has occurred.
    Earlier(Symbol),
    /// The event this number of steps back is this one.
    Back(usize, Symbol),
}

#[derive(Clone, Debug)]
pub(super) struct Place {
    pub(super) strata: Arc<[u32]>,
    /// A condition, and whether it holds here.
    pub(super) condition: Option<(Condition, bool)>,
    pub(super) is_everywhere: bool,
}

/// What is compared at a place.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Measure {
    /// How often this event, or the end, comes next.
    Share(Symbol),
    /// The wait before this event.
    Wait(Symbol),
    /// The wait before whichever event comes next.
    AnyWait,
}

/// A test that may be significant.
#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub(super) place: Place,
    pub(super) measure: Measure,
    /// Whether B has more, or waits longer.
    pub(super) rises: bool,
    /// What its p-value is multiplied by.
    pub(super) correction: f64,
    /// Its evidence in nats by the quick statistic, after the discounts.
    strength: f64,
}

/// What the conditions need to know of each step.
pub(super) struct Places<'a> {
    pub(super) pool: &'a Pool<'a>,
    /// The commonest events, and for each step a bit for each of them that has occurred.
    remembered: Vec<Symbol>,
    occurred: Vec<u64>,
}

impl<'a> Places<'a> {
    pub(super) fn new(pool: &'a Pool<'a>) -> Self {
        let mut counts = vec![0u32; pool.sample.alphabet().len()];
        pool.sample.iter().flat_map(|it| it.symbols).for_each(|it| counts[it.index()] += 1);
        let mut remembered = Vec::from_iter((0..counts.len()).map(Symbol::new));
        remembered.sort_by_key(|symbol| Reverse(counts[symbol.index()]));
        remembered.truncate(MOST_CONDITIONS);
        let mut bits = vec![0; counts.len()];
        (0..).zip(&remembered).for_each(|(bit, symbol)| bits[symbol.index()] = 1u64 << bit);
        let occurred = pool.steps.iter().scan(0, |so_far, step| {
            let before = if step.position == 0 { 0 } else { *so_far };
            *so_far = before | bits.get(step.next.index()).unwrap_or(&0);
            Some(before)
        });
        Self { pool, remembered, occurred: occurred.collect() }
    }

    /// The positions of the steps at `place`, with the steps.
    pub(super) fn steps(&self, place: &Place) -> impl Iterator<Item = (usize, &'a Step)> {
        let all = place.strata.iter().flat_map(|&it| &self.pool.strata[it as usize].steps);
        let (steps, condition) = (&self.pool.steps, place.condition);
        let is_named =
            |&event: &Symbol| condition.is_some_and(|it| it.0 == Condition::Earlier(event));
        let bit = self.remembered.iter().position(is_named).map_or(0, |bit| 1 << bit);
        let is_here = move |&at: &usize| match condition {
            None => true,
            Some((Condition::Earlier(_), holds)) => (self.occurred[at] & bit != 0) == holds,
            Some((Condition::Back(lag, event), holds)) => {
                (lag <= steps[at].position as usize && steps[at - lag].next == event) == holds
            }
        };
        all.map(|&at| at as usize).filter(is_here).map(|at| (at, &self.pool.steps[at]))
    }

    /// The conditions that hold for the step at `at`.
    fn facts(&self, at: usize) -> impl Iterator<Item = Condition> {
        let steps = &self.pool.steps;
        let lags = LAGS.filter(move |&lag| lag <= steps[at].position as usize);
        let back = lags.map(move |lag| Condition::Back(lag, steps[at - lag].next));
        back.chain(
            set_bits(self.occurred[at].into()).map(|bit| Condition::Earlier(self.remembered[bit])),
        )
    }

    /// The tests that may be significant at this `rate` of false alarms, the strongest first, and the number of all tests.
    pub(super) fn candidates(&self, rate: f64) -> (Vec<Candidate>, usize) {
        let Pool { strata, units, .. } = self.pool;
        let (mut by_last, mut by_state) = (BTreeMap::new(), BTreeMap::new());
        for (number, stratum) in (0..).zip(strata) {
            by_last.entry(stratum.last).or_insert_with(Vec::new).push(number);
            by_state.entry(stratum.state).or_insert_with(Vec::new).push(number);
        }
        by_last.remove(&None);
        // A test on fewer steps could not be significant even if all were in the smaller log, so it
        // is not counted (Tarone, 1990).
        let smaller = units[0].min(units[1]) as f64 / (units[0] + units[1]) as f64;
        let fewest = 1.0 + log(rate / 10.0) / log(smaller);

        let whole = parallel::map_range(strata.len(), |it| self.tables(it as u32, &[]).remove(0));
        let everywhere = Vec::from_iter(0..strata.len() as u32);
        let alone = everywhere.iter().map(|&stratum| vec![stratum]);
        let plain = by_last.values().cloned().chain(by_state.into_values()).chain(alone);
        let mut tests = Vec::new();
        for strata in plain {
            let found = scores(strata.iter().map(|&it| &whole[it as usize]), fewest);
            let place = Place { strata: strata.into(), condition: None, is_everywhere: false };
            tests.extend(found.into_iter().map(|(measure, score)| (place.clone(), measure, score)));
        }
        let mut homes = FxHashMap::<Symbol, Vec<u32>>::default();
        for (stratum, table) in (0..).zip(&whole) {
            table.iter().for_each(|it| homes.entry(it.0).or_default().push(stratum));
        }
        tests.extend(scores(whole.iter(), fewest).into_iter().map(|(measure, score)| {
            let strata = match measure {
                Measure::Share(event) | Measure::Wait(event) => &homes[&event][..],
                Measure::AnyWait => &everywhere,
            };
            (Place { strata: strata.into(), condition: None, is_everywhere: true }, measure, score)
        }));
        // Of the places that give the same test, the narrowest names it.
        tests.sort_by_key(|(_, measure, score)| match measure {
            Measure::Share(_) => score.steps,
            Measure::Wait(_) | Measure::AnyWait => 0,
        });
        let divided = parallel::map(by_last.values(), |strata| self.divided(strata, fewest));
        for (strata, divided) in by_last.into_values().zip(divided) {
            let place = Place { strata: strata.into(), condition: None, is_everywhere: false };
            tests.extend(divided.into_iter().map(|(condition, measure, score)| {
                (Place { condition: Some(condition), ..place.clone() }, measure, score)
            }));
        }
        promising(tests, rate)
    }

    /// The tests of the steps in `strata` under each condition, and then under its opposite.
    fn divided(&self, strata: &[u32], fewest: f64) -> Vec<((Condition, bool), Measure, Score)> {
        let steps = strata.iter().flat_map(|&it| &self.pool.strata[it as usize].steps);
        let (mut all, mut counts) = (0, FxHashMap::default());
        for &at in steps {
            let copies = self.pool.steps[at as usize].copies as usize;
            self.facts(at as usize).for_each(|it| *counts.entry(it).or_insert(0) += copies);
            all += copies;
        }
        let balance = |(condition, count): (_, usize)| (Reverse(count.min(all - count)), condition);
        let mut balanced = Vec::from_iter(counts.into_iter().map(balance));
        balanced.retain(|it| it.0.0 >= FEWEST_DIVIDED);
        balanced.sort_unstable();
        let mut conditions = Vec::from_iter(balanced.iter().take(MOST_CONDITIONS).map(|it| it.1));
        conditions.sort_unstable();

        let tables = Vec::from_iter(strata.iter().map(|&it| self.tables(it, &conditions)));
        let mut tests = Vec::new();
        for holds in [true, false] {
            for (at, &condition) in (1..).zip(&conditions) {
                let part = |of: &Vec<Table>| match holds {
                    true => of[at].clone(),
                    false => {
                        of[0].iter().zip(&of[at]).map(|(a, b)| (a.0, a.1.plus(&b.1, -1))).collect()
                    }
                };
                let found = scores(Vec::from_iter(tables.iter().map(part)).iter(), fewest);
                tests.extend(found.into_iter().map(|it| ((condition, holds), it.0, it.1)));
            }
        }
        tests
    }

    /// The table of a `stratum`, and then that of its steps under each of `conditions`.
    fn tables(&self, stratum: u32, conditions: &[Condition]) -> Vec<Table> {
        let (steps, all) = (&self.pool.strata[stratum as usize].steps, &self.pool.steps);
        let events = FxHashSet::from_iter(steps.iter().map(|&at| all[at as usize].next));
        let mut empty = Vec::from_iter(events.into_iter().map(|event| (event, Cell::default())));
        empty.sort_unstable_by_key(|it| it.0);
        let mut tables = vec![empty; 1 + conditions.len()];
        let numbers = FxHashMap::from_iter(conditions.iter().zip(1..));
        for &at in steps {
            let step = &all[at as usize];
            let (column, cell) =
                (tables[0].partition_point(|it| it.0 < step.next), Cell::of(at, step));
            let facts = self.facts(at as usize).take_while(|_| !conditions.is_empty());
            for table in facts.filter_map(|it| numbers.get(&it).copied()).chain([0]) {
                tables[table][column].1 = tables[table][column].1.plus(&cell, 1);
            }
        }
        tables
    }
}

/// The sums over some steps of a stratum, for each event that comes next there.
type Table = Vec<(Symbol, Cell)>;

#[derive(Clone, Copy, Default)]
struct Cell {
    /// For A and B: the steps, those with a wait, and the sum of their ranks.
    steps: [i32; 2],
    waits: [i32; 2],
    ranks: [f64; 2],
    squares: f64,
    /// Equal sets of steps have equal hashes.
    hash: u64,
}

impl Cell {
    fn of(at: u32, step: &Step) -> Self {
        let (mut cell, side) =
            (Self { hash: split_mix(0, at), ..Self::default() }, step.side as usize);
        cell.steps[side] = step.copies as i32;
        if !step.rank.is_nan() {
            let rank = f64::from(step.rank);
            (cell.waits[side], cell.ranks[side], cell.squares) = (1, rank, rank * rank);
        }
        cell
    }

    #[inline]
    fn plus(&self, other: &Self, sign: i32) -> Self {
        Self {
            steps: [0, 1].map(|side| self.steps[side] + sign * other.steps[side]),
            waits: [0, 1].map(|side| self.waits[side] + sign * other.waits[side]),
            ranks: [0, 1].map(|side| self.ranks[side] + f64::from(sign) * other.ranks[side]),
            squares: self.squares + f64::from(sign) * other.squares,
            hash: self.hash.wrapping_add(other.hash.wrapping_mul(i64::from(sign) as u64)),
        }
    }
}

/// The quick statistic of one measure at one place.
#[derive(Clone, Copy, Default)]
struct Score {
    /// What B has more than expected, and the variance of that.
    excess: f64,
    variance: f64,
    /// The steps that could differ from the rest.
    support: f64,
    /// The steps at the place, and those with the event.
    steps: i32,
    taken: i32,
    /// Two tests of the same division of the same steps have equal hashes.
    hash: u64,
}

impl Score {
    /// Adds a stratum whose `counts` of values in A and B have these `sums` and this sum of `squares`.
    fn add(&mut self, counts: [i32; 2], sums: [f64; 2], squares: f64, support: f64, hash: u64) {
        let ([a, b], sum) = (counts.map(f64::from), sums[0] + sums[1]);
        let scatter = squares - sum * sum / (a + b);
        // Less is the rounding error of a difference of sums.
        if a + b > 1.0 && scatter > 1e-6 {
            self.excess += sums[1] - sum * b / (a + b);
            self.variance += a * b / ((a + b) * (a + b - 1.0)) * scatter;
            self.support += support;
            self.hash = self.hash.wrapping_add(hash);
        }
    }
}

/// The score of each measure on the strata with these `tables`, unless its support is below `fewest`.
fn scores<'t>(tables: impl Iterator<Item = &'t Table>, fewest: f64) -> Vec<(Measure, Score)> {
    let (mut scores, mut steps) = (BTreeMap::<Measure, Score>::new(), 0);
    for table in tables {
        let all = table.iter().fold(Cell::default(), |sum, it| sum.plus(&it.1, 1));
        let count = all.steps[0] + all.steps[1];
        steps += count;
        for (event, cell) in table.iter().filter(|it| it.1.steps != [0, 0]) {
            let (taken, rest) = (cell.steps[0] + cell.steps[1], all.hash.wrapping_sub(cell.hash));
            let hash = split_mix(cell.hash, 0).wrapping_add(split_mix(rest, 0));
            let share = scores.entry(Measure::Share(*event)).or_default();
            let support = taken.min(count - taken).into();
            share.add(all.steps, cell.steps.map(f64::from), taken.into(), support, hash);
            share.taken += taken;
            let support = f64::from(cell.waits[0] + cell.waits[1]) / 2.0;
            for measure in [Measure::Wait(*event), Measure::AnyWait] {
                if *event != EDGE && support > 0.0 {
                    let wait = scores.entry(measure).or_default();
                    wait.add(
                        cell.waits,
                        cell.ranks,
                        cell.squares,
                        support,
                        split_mix(cell.hash, 1),
                    );
                }
            }
        }
    }
    let supported = scores.into_iter().filter(|(_, score)| score.support >= fewest);
    supported.map(|(measure, score)| (measure, Score { steps, ..score })).collect()
}

/// Those of `tests` that may be significant, and the number of different ones. The first of several
/// equal tests stands for them.
fn promising(mut tests: Vec<(Place, Measure, Score)>, rate: f64) -> (Vec<Candidate>, usize) {
    let (mut different, mut named, mut counts) =
        (FxHashSet::default(), FxHashSet::default(), [0; 2]);
    tests.retain(|(place, measure, score)| {
        counts[usize::from(place.condition.is_some())] += usize::from(different.insert(score.hash));
        // The two branches of a choice are one test, which either may name.
        named.insert((score.hash, Some(*measure).filter(|it| matches!(it, Measure::Share(_)))))
    });
    let conditioned = if counts[1] > 0 { CONDITIONED_SHARE } else { 0.0 };
    let candidate =
        |(place, measure, score): (Place, Measure, Score)| {
            let (correction, mut weight, mut cost) = match place.condition {
                None => (counts[0] as f64 / (1.0 - conditioned), 1.0, 0.0),
                Some(_) => (counts[1] as f64 / conditioned, CONDITION_DISCOUNT, CONDITION_COST),
            };
            match (measure, place.is_everywhere) {
                (Measure::AnyWait, true) => weight = 0.0,
                (Measure::AnyWait, false) | (_, true) => cost += BREADTH_COST,
                (Measure::Share(_), false) if 2 * score.taken > score.steps => {
                    weight *= USUAL_DISCOUNT
                }
                _ => {}
            }
            let nats = score.excess * score.excess / (2.0 * score.variance);
            let (rises, strength) = (score.excess > 0.0, weight * nats - log(correction) - cost);
            (score.variance > 0.0 && nats >= PROMISING * log(correction / rate))
                .then_some(Candidate { place, measure, rises, correction, strength })
        };
    let mut candidates = Vec::from_iter(tests.into_iter().filter_map(candidate));
    candidates.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    let mut tried = FxHashMap::default();
    candidates.retain(|Candidate { place, measure, rises, .. }| {
        let count = tried.entry((place.strata[0], *measure, *rises)).or_insert(0);
        *count += usize::from(place.condition.is_some());
        place.condition.is_none() || *count <= MOST_TRIED
    });
    (candidates, counts[0] + counts[1])
}
