//! Tests the candidates, and keeps one for each change.
//!
//! A candidate must pass two tests. The first is the permutation test on all steps at its place, which
//! bounds the false alarms. The second is the same test, given the changes that have been found:
//!
//! - steps whose change has been reported are left out;
//! - a branch that fell is counted together with those that rose in its place, and the reverse;
//! - steps are only compared with steps of traces that have taken the same changed branches.

use rustc_hash::FxHashMap;

use super::permutation::{deviate, two_sided};
use super::places::{Candidate, Measure, Places};
use super::pool::{EDGE, Step};
use crate::diff::difference::MOST_DIFFERENCES;
use crate::{Context, Result, Symbol, parallel};

/// A candidate is dropped if its change has been reported for this share of its steps. Its figures
/// would repeat that row, and narrower places can tell of the rest.
const MOST_OVERLAP: f64 = 0.1;

/// The candidates that are tested at the same time.
const BATCH: usize = 4;

/// Another branch is named beside a change if it makes up for this share of it.
const NOTABLE_OFFSET: f64 = 0.3;

/// A change that has passed both tests.
pub(super) struct Found {
    pub(super) test: Candidate,
    pub(super) p_value: f64,
    /// For a share, the branches that changed the other way.
    pub(super) instead: Vec<Symbol>,
}

/// What the changes so far say of each step.
struct Known<'a> {
    places: &'a Places<'a>,
    /// Each step has one of these lists of the events whose share changed there, and whether it rose.
    lists: Vec<Vec<(Symbol, bool)>>,
    list_of: Vec<u32>,
    /// Whether its wait has been reported as shorter, and as longer.
    timed: Vec<[bool; 2]>,
    /// A bit for each changed branch that its trace has taken before it.
    history: Vec<u64>,
    used_bits: u32,
}

/// The changes among `candidates` at this `rate` of false alarms that `describe` has a row for.
/// `is_one_sided` tells whether only one log has an event.
pub(super) fn changes<Row: Send + Sync>(
    places: &Places<'_>,
    mut candidates: Vec<Candidate>,
    is_one_sided: impl Fn(Symbol) -> bool + Sync,
    describe: impl Fn(&Found) -> Option<Row> + Sync,
    rate: f64,
    context: &Context<'_>,
) -> Result<Vec<Row>> {
    // An event that one log lacks is always worth a row, and best names the change at its place.
    let stands_alone = |it: &Candidate| matches!(it.measure, Measure::Share(e) if is_one_sided(e));
    candidates.sort_by_key(|it| !stands_alone(it));
    let steps = places.pool.steps.len();
    let (list_of, timed, history) = (vec![0; steps], vec![[false; 2]; steps], vec![0; steps]);
    let mut known = Known { places, lists: vec![vec![]], list_of, timed, history, used_bits: 0 };

    let (mut changes, mut done) = (Vec::new(), 0);
    while done < candidates.len()
        && changes.len() < MOST_DIFFERENCES
        && context.go_on(done as f64 / candidates.len() as f64)?
    {
        // Most candidates fail, so several are tested at once. Those after a success are tested again.
        let batch = if changes.is_empty() { 1 } else { BATCH };
        let passed = parallel::map(candidates[done..].iter().take(batch), |test| {
            let is_new =
                changes.is_empty() || known.p_value_of_rest(test, stands_alone(test)) <= rate;
            let p_value = is_new.then(|| known.p_value(test, 0)).filter(|&it| it <= rate)?;
            let found = Found { instead: offsets(places, test), test: test.clone(), p_value };
            Some((describe(&found)?, found))
        });
        let first = passed.into_iter().enumerate().find_map(|(at, it)| Some((at, it?)));
        done += first.as_ref().map_or(batch, |it| it.0 + 1);
        changes.extend(first.map(|(_, (row, found))| (known.add(&found), found.test, row)));
    }
    // An effect may have been found before its cause.
    let mut kept = changes.iter().fold(0, |bits, it| bits | it.0);
    for at in (0..changes.len()).rev().filter(|_| !context.cut_short()) {
        let (others, test) = (kept & !changes[at].0, &changes[at].1);
        if others != 0 && !stands_alone(test) && known.p_value(test, others) > rate {
            changes.remove(at);
            kept = others;
        }
    }
    Ok(changes.into_iter().map(|it| it.2).collect())
}

impl Measure {
    /// What `step` adds to it, if anything.
    pub(super) fn value(self, step: &Step) -> Option<f64> {
        match self {
            Self::Share(event) => Some(f64::from(step.next == event)),
            Self::Wait(event) if event != step.next => None,
            Self::Wait(_) | Self::AnyWait => Some(step.rank.into()).filter(|it: &f64| !it.is_nan()),
        }
    }
}

impl Known<'_> {
    /// The p-value of `test`, given these bits of the `history`.
    fn p_value(&self, test: &Candidate, history: u64) -> f64 {
        self.permuted(test, |at, step| {
            Some((test.measure.value(step)?, 0, self.history[at] & history))
        })
    }

    /// The p-value of what the changes so far leave of `test`.
    fn p_value_of_rest(&self, test: &Candidate, stands_alone: bool) -> f64 {
        let changed = |at: usize| &self.lists[self.list_of[at] as usize];
        let is_reported = |at: usize| match test.measure {
            Measure::Share(event) => changed(at).contains(&(event, test.rises)),
            Measure::Wait(_) | Measure::AnyWait => self.timed[at][usize::from(test.rises)],
        };
        let steps = self.places.steps(&test.place).filter(|it| test.measure.value(it.1).is_some());
        let (mut reported, mut all) = (0.0, 0.0);
        for (at, step) in steps {
            reported += f64::from(step.copies * u32::from(is_reported(at)));
            all += f64::from(step.copies);
        }
        if reported > MOST_OVERLAP * all {
            return 1.0;
        }
        self.permuted(test, |at, step| {
            let value = test.measure.value(step).filter(|_| !is_reported(at))?;
            Some(match test.measure {
                Measure::Share(_) if stands_alone => (value, 0, 0),
                Measure::Share(_) => {
                    let offsets = changed(at).contains(&(step.next, !test.rises));
                    (if offsets { 1.0 } else { value }, self.list_of[at], self.history[at])
                }
                Measure::Wait(_) | Measure::AnyWait => (value, 0, self.history[at]),
            })
        })
    }

    /// The corrected p-value of a change in the direction of `test`. `value` gives the value of a step,
    /// and two numbers that divide its stratum further.
    ///
    /// A unit's score is the sum of its values, each less the mean of its stratum. Only the units that
    /// come to the place are permuted, so it does not matter how many of each log do.
    fn permuted(
        &self,
        test: &Candidate,
        value: impl Fn(usize, &Step) -> Option<(f64, u32, u64)>,
    ) -> f64 {
        let (mut numbers, mut strata, mut values) = (FxHashMap::default(), Vec::new(), Vec::new());
        for (at, step) in self.places.steps(&test.place) {
            let Some((value, list, history)) = value(at, step) else { continue };
            let next = if test.measure == Measure::AnyWait { step.next } else { EDGE };
            let number =
                *numbers.entry((step.stratum, next, list, history)).or_insert(strata.len());
            strata.resize(strata.len().max(number + 1), [0.0; 4]);
            let added = [1.0, f64::from(step.side), value, value * value];
            (0..4).for_each(|at| strata[number][at] += f64::from(step.copies) * added[at]);
            values.push((step, number, value));
        }
        let scatter = |&[count, _, sum, squares]: &[f64; 4]| squares - sum * sum / count;
        let [of_a, of_b] = self.places.pool.units;
        let mut scores = vec![(0.0, 0.0); of_a + of_b];
        for (step, number, value) in values {
            let stratum @ [count, _, sum, _] = &strata[number];
            if scatter(stratum) > 1e-9 {
                let score = &mut scores[step.unit as usize];
                *score = (score.0 + value - sum / count, f64::from(step.copies));
            }
        }
        let totals = |of: &[(f64, f64)]| {
            of.iter().fold([0.0; 2], |[n, sum], it| [n + it.1, sum + it.0 * it.1])
        };
        let ([units, _], [chosen, sum]) = (totals(&scores), totals(&scores[of_a..]));
        scores.retain(|score| score.1 > 0.0);
        if scores.is_empty() || (sum > 0.0) != test.rises {
            return 1.0;
        }
        // After a change elsewhere, the units of one log may have more steps here than those of the
        // other. The sum then varies more than under permutation.
        let balance = |share: f64| share * (1.0 - share);
        let expected = balance(chosen / units) * strata.iter().map(scatter).sum::<f64>();
        let actual: f64 = strata.iter().map(|it| balance(it[1] / it[0]) * scatter(it)).sum();
        let deviate = deviate(&scores, chosen, sum) * (expected / actual).sqrt().min(1.0);
        (two_sided(deviate) * test.correction).min(1.0)
    }

    /// Records a change, and gives the bits of a step's history that stand for its branches.
    fn add(&mut self, Found { test, instead, .. }: &Found) -> u64 {
        let (places, mut bits) = (self.places, 0);
        let Measure::Share(event) = test.measure else {
            let timed = places.steps(&test.place).filter(|it| test.measure.value(it.1).is_some());
            timed.for_each(|(at, _)| self.timed[at][usize::from(test.rises)] = true);
            return bits;
        };
        let mut longer = FxHashMap::default();
        for (at, _) in places.steps(&test.place) {
            let old = self.list_of[at];
            self.list_of[at] = *longer.entry(old).or_insert_with(|| {
                self.lists.push([&self.lists[old as usize][..], &[(event, test.rises)]].concat());
                self.lists.len() as u32 - 1
            });
        }
        for &branch in [event].iter().chain(instead).filter(|&&it| it != EDGE) {
            let Some(bit) = 1u64.checked_shl(self.used_bits) else { break };
            (bits, self.used_bits) = (bits | bit, self.used_bits + 1);
            for (at, _) in places.steps(&test.place).filter(|it| it.1.next == branch) {
                let later = places.pool.steps[at + 1..].iter().zip(&mut self.history[at + 1..]);
                let unmarked =
                    later.take_while(|(step, bits)| step.position > 0 && **bits & bit == 0);
                unmarked.for_each(|(_, bits)| *bits |= bit);
            }
        }
        bits
    }
}

/// The other branches that make up for much of a change of a share, the largest first.
fn offsets(places: &Places<'_>, Candidate { place, measure, .. }: &Candidate) -> Vec<Symbol> {
    let (&Measure::Share(event), false) = (measure, place.is_everywhere) else { return Vec::new() };
    let (mut counts, mut totals) = (FxHashMap::<Symbol, [f64; 2]>::default(), [0.0; 2]);
    for (_, step) in places.steps(place) {
        counts.entry(step.next).or_default()[step.side as usize] += f64::from(step.copies);
        totals[step.side as usize] += f64::from(step.copies);
    }
    let change =
        |event: &Symbol| counts.get(event).map_or(0.0, |[a, b]| b / totals[1] - a / totals[0]);
    let mut parts =
        Vec::from_iter(counts.keys().map(|other| (-change(other) / change(&event), *other)));
    parts.retain(|part| part.0 >= NOTABLE_OFFSET);
    parts.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    parts.into_iter().take(2).map(|part| part.1).collect()
}
