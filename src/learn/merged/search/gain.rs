//! The gain of a merge: how much likelier the traces become when two states are one.

use std::cmp::Reverse;

use crate::StateId;
use crate::learn::merged::machine::Visits;
use crate::learn::merged::objective::counts::Counts;
use crate::learn::merged::objective::scorer::Scorer;
use crate::learn::merged::tuning;
use crate::merge::engine::{Engine, Trial};
use crate::merge::evidence::{Evidence, Pair};
use crate::merge::logged::Logged;
use crate::merge::table::{self, Table};

/// The counts of the states on the engine, and their scorer.
#[derive(Clone)]
pub(super) struct Gains {
    pub(super) scorer: Scorer,
    states: Logged<State>,
    pub(super) uses: Table,
    /// Pairs weighed or joined: the measure of effort, which unlike time is the same on every run.
    pub(super) work: u64,
    /// The gain of the last trial, if it was ended for its length.
    pub(super) cut_short: Option<f64>,
}

/// The counts of a state, with the terms that follow from them. Those are NaN until they are needed.
#[derive(Clone, Copy)]
struct State {
    visits: Visits,
    ln_likelihood: f64,
    ln_steps: [f32; 2],
}

impl State {
    #[inline(always)]
    fn new(visits: Visits) -> Self {
        Self { visits, ln_likelihood: f64::NAN, ln_steps: [f32::NAN; 2] }
    }
}

impl Gains {
    pub(super) fn new(counts: &Counts, scorer: Scorer) -> Self {
        let states = Logged::new(counts.visits.iter().copied().map(State::new).collect());
        Self { scorer, states, uses: counts.uses.clone(), work: 0, cut_short: None }
    }

    #[inline(always)]
    pub(super) fn visits(&self, state: StateId) -> &Visits {
        &self.states.values()[state.index()].visits
    }

    /// The [`gain_of_totals`](Self::gain_of_totals) of a state that one walk passes: by a symbol
    /// that `left` has too, and by one that it lacks. It goes with [`Scorer::ln_repeat`].
    #[inline(always)]
    pub(super) fn ln_steps(&mut self, left: StateId) -> [f32; 2] {
        let State { visits, ln_steps, .. } = self.states.unlogged(left);
        if ln_steps[0].is_nan() {
            *ln_steps = self.scorer.ln_steps(*visits);
        }
        *ln_steps
    }

    /// What joining two states gains, besides the terms of the symbols, of which they have `shared`
    /// in common.
    #[inline(always)]
    pub(super) fn gain_of_totals(&mut self, left: StateId, right: StateId, shared: u32) -> f64 {
        let (a, b) = (*self.visits(left), *self.visits(right));
        if (a.total | a.rejected | b.ends == 0) | (b.total | b.rejected == 0) {
            return 0.0;
        }
        let joined = a.joined(b, shared);
        let mistakes = f64::from(joined.mistakes()) - f64::from(a.mistakes() + b.mistakes());
        self.scorer.ln_state(joined) - self.ln_state(left) - self.ln_state(right)
            + mistakes * self.scorer.ln_mistake
    }

    /// What joining two states gains.
    #[inline(always)]
    fn gain(&mut self, left: StateId, right: StateId) -> f64 {
        self.work += u64::from(1 + self.visits(right).distinct / tuning::ITEMS_PER_WORK);
        let (mut gain, mut shared) = (0.0, 0);
        self.uses.for_each_shared(left, right, |_, [x, y]| {
            gain += self.scorer.ln_joined_uses(x, y);
            shared += 1;
        });
        gain + self.gain_of_totals(left, right, shared)
    }

    #[inline(always)]
    fn ln_state(&mut self, state: StateId) -> f64 {
        #[inline(never)]
        fn score(state: &mut State, scorer: &mut Scorer) {
            state.ln_likelihood = scorer.ln_state(state.visits);
        }
        let state = self.states.unlogged(state);
        if state.ln_likelihood.is_nan() {
            score(state, &mut self.scorer);
        }
        state.ln_likelihood
    }
}

impl Evidence for Gains {
    /// The gain, and the pairs since the last with a label.
    type Sum = (f64, u32);
    type Mark = (usize, table::Mark);

    #[inline(always)]
    fn weigh(&mut self, pair: Pair, (sum, run): &mut (f64, u32)) -> bool {
        *sum += self.gain(pair.left, pair.right);
        let Visits { ends, rejected, .. } = *self.visits(pair.right);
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
        let other = *self.visits(right);
        if other.total > 0 || other.rejected > 0 {
            let shared = other.distinct - self.uses.add_row(left, right);
            self.states.set(left, State::new(self.visits(left).joined(other, shared)));
        }
    }

    #[inline]
    fn mark(&self) -> Self::Mark {
        (self.states.mark(), self.uses.mark())
    }

    #[inline]
    fn rollback(&mut self, (states, uses): Self::Mark) {
        self.states.rollback(states);
        self.uses.rollback(uses);
    }
}

/// What a real fold of `blue` into `red` gains, as far as it is tried, unless it is hopeless.
pub(super) fn folded(engine: &mut Engine<'_, Gains>, red: StateId, blue: StateId) -> Option<f64> {
    engine.score(red, blue, &Trial::WHOLE).or(engine.evidence.cut_short)
}

/// Orders blue states, the busiest first. Those that no walk reaches are left alone.
pub(super) fn rank(engine: &Engine<'_, Gains>, blue: StateId) -> Option<(u32, Reverse<StateId>)> {
    Some((engine.evidence.visits(blue).total, Reverse(blue))).filter(|&(visits, _)| visits > 0)
}
