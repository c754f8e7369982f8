//! The gains of a blue state's merges as far as they show without folding: along walks only, the
//! nearest pairs first, and with no pair seeing the counts of another.
//!
//! The search spends most of its time here. So the blue state's subtree is gone through once, and
//! each of its nodes meets its partners under all red states in one loop. The turns of that loop
//! are alike and independent, which a processor is several times as fast at.

use std::ops::Range;

use libm::log;

use super::beam::{Guide, Offer};
use super::gain::{Gains, folded, rank};
use super::options::RebuildOptions;
use crate::StateId;
use crate::learn::merged::machine::Visits;
use crate::learn::merged::objective::targets::Surroundings;
use crate::learn::merged::tuning;
use crate::merge::Refinement;
use crate::merge::engine::Engine;

/// A node under the blue state, with the places of its pairs.
#[derive(Clone)]
struct Group {
    right: StateId,
    pairs: Range<usize>,
}

#[derive(Clone, Copy, Default)]
struct Pair {
    left: StateId,
    /// The place of the merge that it is part of, and that of the pair that led here.
    merge: u32,
    parent: u32,
    /// The symbols that leave both.
    shared: u32,
    /// The gain from here down if the two are one state, and if only some pairs further down are.
    same: f32,
    apart: f32,
}

#[derive(Clone, Default)]
pub(super) struct Previewer {
    groups: Vec<Group>,
    /// It only grows, so that a pair can be written before it is known to be needed.
    pairs: Vec<Pair>,
    gains: Vec<f32>,
}

impl Previewer {
    /// The gain of merging `blue` into each of `reds`, and its *prospects*: what it could gain if
    /// it were promoted.
    ///
    /// Two different states often have the same child, and then a merge of the two shows a large
    /// gain that the children would have just as well by themselves, for the price of a transition.
    pub(super) fn gains(
        &mut self,
        engine: &mut Engine<'_, Gains>,
        reds: &[StateId],
        blue: StateId,
        options: &RebuildOptions,
    ) -> (&[f32], f64) {
        self.gains.clear();
        self.gains.resize(reds.len(), 0.0);
        self.make_room(reds.len());
        for ((pair, &left), merge) in self.pairs.iter_mut().zip(reds).zip(0..) {
            *pair = Pair { left, merge, ..Pair::default() };
        }
        self.groups.clear();
        self.groups.push(Group { right: blue, pairs: 0..reds.len() });
        let mut done = 0;
        while done < self.groups.len().min(options.nodes) {
            self.expand(engine, self.groups[done].clone(), reds, blue);
            done += 1;
        }
        let prospects = self.prospects(done, options.transition_cost as f32);
        (&self.gains, prospects)
    }

    fn make_room(&mut self, pairs: usize) {
        if self.pairs.len() < pairs {
            self.pairs.resize(2 * pairs, Pair::default());
        }
    }

    /// Scores the pairs of `group`, and adds a group for each child of its node.
    #[inline(always)]
    fn expand(
        &mut self,
        engine: &mut Engine<'_, Gains>,
        Group { right, pairs }: Group,
        reds: &[StateId],
        blue: StateId,
    ) {
        let (edges, counts) = engine.edges_and_evidence();
        let visits = *counts.visits(right);
        // Most of a tree is single walks, whose terms are known beforehand.
        let is_step = matches!(visits, Visits { total: 1, ends: 0, rejected: 0, censored: 0, .. });
        let mut end = self.groups.last().map_or(0, |last| last.pairs.end);
        self.make_room(end + pairs.len() * visits.distinct as usize + 1);
        let (earlier, later) = self.pairs.split_at_mut(end);
        let (own, first) = (&mut earlier[pairs.clone()], end);
        for (symbol, uses) in counts.uses.row(right) {
            let start = end;
            for (pair, parent) in own.iter_mut().zip(pairs.start as u32..) {
                let count = counts.uses.count_or_zero(pair.left, symbol);
                pair.shared += u32::from(count > 0);
                pair.same += match is_step {
                    true => counts.scorer.ln_repeat(count),
                    false => counts.scorer.ln_joined_uses(count, uses) as f32,
                };
                let target = StateId(edges.count_or_zero(pair.left, symbol));
                let left = if target == blue { reds[pair.merge as usize] } else { target };
                later[end - first] = Pair { left, merge: pair.merge, parent, ..Pair::default() };
                let has_a_chance = self.gains[pair.merge as usize] > tuning::PREVIEW_CUTOFF;
                end += usize::from((count > 0) & has_a_chance);
            }
            if end > start {
                self.groups
                    .push(Group { right: StateId(edges.get(right, symbol)), pairs: start..end });
            }
        }
        counts.work += own.len() as u64 * u64::from(1 + visits.distinct / tuning::ITEMS_PER_WORK);
        for pair in own {
            pair.same += match is_step {
                true => counts.ln_steps(pair.left)[usize::from(pair.shared == 0)],
                false => counts.gain_of_totals(pair.left, right, pair.shared) as f32,
            };
            self.gains[pair.merge as usize] += pair.same;
        }
    }

    /// The sum over the blue state's children of the most that each has shown it could gain by
    /// itself, among the first `groups` groups.
    fn prospects(&mut self, groups: usize, transition_cost: f32) -> f64 {
        let (mut sum, merges) = (0.0, self.gains.len() as u32);
        for group in self.groups[..groups].iter().skip(1).rev() {
            let (earlier, own) = self.pairs[..group.pairs.end].split_at_mut(group.pairs.start);
            let mut best = 0.0;
            for &Pair { parent, same, apart, .. } in &*own {
                let prospect = larger(apart, same - transition_cost);
                let above = &mut earlier[parent as usize];
                above.same += same;
                above.apart += prospect;
                best = larger(best, prospect);
            }
            sum += if own[0].parent < merges { best } else { 0.0 };
        }
        sum.into()
    }
}

/// Guides a beam by previews.
#[derive(Clone)]
pub(super) struct Previews<'a>(pub(super) Previewer, pub(super) &'a RebuildOptions);

impl Guide for Previews<'_> {
    type Evidence = Gains;
    const LAG: f64 = tuning::BEAM_LAG;

    fn work<'e>(engine: &'e mut Engine<'_, Gains>) -> &'e mut u64 {
        &mut engine.evidence.work
    }

    fn fold(engine: &mut Engine<'_, Gains>, red: StateId, blue: StateId) -> Option<f64> {
        folded(engine, red, blue)
    }

    /// Offers the promotion and the likely merges of the busiest blue state.
    fn offer(
        &mut self,
        engine: &mut Engine<'_, Gains>,
        least: f64,
        mut offer: impl FnMut(Offer),
    ) -> Option<()> {
        let Self(previewer, options) = self;
        let busiest = engine.blues().iter().filter_map(|&blue| rank(engine, blue)).max();
        let (_, std::cmp::Reverse(blue)) = busiest?;
        let reds = engine.reds().to_vec();
        let states = reds.len() as f64 + tuning::BEAM_UNMET_STATES;
        let gain = log(tuning::BEAM_UNMET_STATES / states) + options.promotion;
        offer(Offer { decision: Refinement::Promote { blue }, gain, estimate: None });

        let (previews, prospects) = previewer.gains(engine, &reds, blue, options);
        // Some of a merge's gain is not its own: the children would have it after a promotion too.
        let cost = log(states) + options.caution * prospects;
        let least = (least + cost - tuning::BELOW_PROMOTION).max(tuning::BEAM_MIN_PREVIEW);
        let surroundings = Surroundings::of(engine, blue);
        for (&red, &preview) in reds.iter().zip(previews) {
            let estimate = f64::from(preview) + tuning::BEAM_FOLD_EXCESS;
            if estimate > least {
                let prior = options.targets.ln_odds(surroundings.choice(red), states);
                let (decision, gain) = (Refinement::Merge { red, blue }, estimate + prior - cost);
                offer(Offer { decision, gain, estimate: Some(estimate) });
                engine.evidence.work += tuning::WORK_PER_OFFER;
            }
        }
        Some(())
    }
}

/// `f32::max` without its care for NaN, which costs time here.
#[inline(always)]
fn larger(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}
