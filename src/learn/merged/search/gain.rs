//! The gain of a merge: how much likelier the traces become when two states are one.

use std::cmp::Reverse;

use crate::learn::merged::machine::Visits;
use crate::learn::merged::objective::counts::Counts;
use crate::learn::merged::objective::scorer::Scorer;
use crate::learn::merged::tuning;
use crate::merge::engine::{Engine, Trial};
use crate::merge::evidence::{Evidence, Pair};
use crate::merge::logged::Logged;
use crate::merge::table::{self, Table};
use crate::{StateId, Symbol};

/// The counts of the states on the engine, and their scorer.
#[derive(Clone)]
pub(super) struct Gains {
    pub(super) scorer: Scorer,
    pub(super) visits: Logged<Visits>,
    pub(super) uses: Table,
    /// Pairs weighed or joined: the measure of effort, which unlike time is the same on every run.
    pub(super) work: u64,
    /// The gain of the last trial, if it was ended for its length.
    pub(super) cut_short: Option<f64>,
}

impl Gains {
    pub(super) fn new(Counts { visits, uses, .. }: Counts, scorer: Scorer) -> Self {
        Self { scorer, visits: Logged::new(visits), uses, work: 0, cut_short: None }
    }

    /// The [`gain`](Self::gain) of a state that one walk passes, by a symbol that `left` has
    /// emitted `count` times.
    #[inline(always)]
    pub(super) fn gain_of_step(&mut self, left: StateId, count: u32) -> f64 {
        self.work += 1;
        let left = self.visits.get(left);
        self.scorer.emissions.as_mut().map_or(0.0, |emissions| {
            emissions.ln_step(left.total, left.distinct, left.status(), count)
        })
    }

    /// What joining two states gains. `shared` is called with each symbol that leaves both.
    #[inline(always)]
    pub(super) fn gain(
        &mut self,
        left: StateId,
        right: StateId,
        mut shared: impl FnMut(Symbol),
    ) -> f64 {
        self.work += 1;
        let (a, b) = (self.visits.get(left), self.visits.get(right));
        if a.total + a.rejected == 0 && b.ends == 0 || b.total + b.rejected == 0 {
            return 0.0;
        }
        self.work += u64::from(b.distinct / tuning::ITEMS_PER_WORK);
        let (mut gain, mut common) = (0.0, 0);
        for (symbol, y) in self.uses.row(right) {
            let x = self.uses.count(left, symbol);
            if x > 0 {
                gain +=
                    self.scorer.ln_uses(x + y) - self.scorer.ln_uses(x) - self.scorer.ln_uses(y);
                common += 1;
                shared(symbol);
            }
        }
        gain + self.scorer.value(a.joined(b, common)) - self.scorer.value(a) - self.scorer.value(b)
    }
}

impl Evidence for Gains {
    /// The gain, and the pairs since the last with a label.
    type Sum = (f64, u32);
    type Mark = (usize, table::Mark);

    #[inline(always)]
    fn weigh(&mut self, pair: Pair, (sum, run): &mut (f64, u32)) -> bool {
        *sum += self.gain(pair.left, pair.right, |_| {});
        let Visits { ends, rejected, .. } = self.visits.get(pair.right);
        *run = if ends + rejected == 0 { *run + 1 } else { 0 };
        self.cut_short = (*run > tuning::FOLD_RUN).then_some(*sum);
        *sum > tuning::FOLD_CUTOFF && self.cut_short.is_none()
    }

    fn total(&self, (sum, _): (f64, u32)) -> Option<f64> {
        Some(sum)
    }

    #[inline(always)]
    fn join(&mut self, left: StateId, right: StateId) {
        self.work += 1;
        let other = self.visits.get(right);
        if other.total > 0 || other.rejected > 0 {
            let new = if other.distinct > 0 { self.uses.add_row(left, right) } else { 0 };
            self.visits.set(left, self.visits.get(left).joined(other, other.distinct - new));
        }
    }

    #[inline]
    fn mark(&self) -> Self::Mark {
        (self.visits.mark(), self.uses.mark())
    }

    #[inline]
    fn rollback(&mut self, (visits, uses): Self::Mark) {
        self.visits.rollback(visits);
        self.uses.rollback(uses);
    }
}

/// What a real fold of `blue` into `red` gains, as far as it is tried, unless it is hopeless.
pub(super) fn folded(engine: &mut Engine<'_, Gains>, red: StateId, blue: StateId) -> Option<f64> {
    engine.score(red, blue, &Trial::WHOLE).or(engine.evidence.cut_short)
}

/// Orders blue states, the busiest first. Those that no walk reaches are left alone.
pub(super) fn rank(engine: &Engine<'_, Gains>, blue: StateId) -> Option<(u32, Reverse<StateId>)> {
    Some((engine.evidence.visits.get(blue).total, Reverse(blue))).filter(|&(visits, _)| visits > 0)
}
