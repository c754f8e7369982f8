//! FlexFringe's greedy loop, with its ties: the highest score wins, then the larger blue state,
//! then the refinement that was generated first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::Rng as _;

use super::Refinement;
use super::evidence::Evidence;
use super::merger::{Merger, Rank};
use crate::Context;
use crate::automaton::Color;
use crate::{Result, StateId, seed};

/// Refines until no blue state is on offer. Says `false` if `context` stopped it before that.
pub(crate) fn greedy<E: Evidence>(
    merger: &mut Merger<'_, E>,
    seed: u64,
    context: &Context<'_>,
) -> Result<bool> {
    let mut search = Greedy {
        reds: vec![StateId::ROOT],
        red_places: vec![0; merger.engine.tree.len()],
        queue: merger.engine.blues().iter().map(|&blue| merger.rank(blue)).collect(),
        rng: seed::stream(seed, b"greedy  ", [0, 0]),
        merger,
    };
    while let Some(refinement) = search.best() {
        if !context.go_on(search.merger.engine.settled_share())? {
            return Ok(false);
        }
        // Under `blueblue`, the state merged into is promoted first.
        if let Refinement::Merge { red, .. } = refinement
            && search.merger.engine.color(red) == Color::Blue
        {
            search.apply(Refinement::Promote { blue: red });
        }
        search.apply(refinement);
    }
    Ok(true)
}

struct Greedy<'m, 'a, E: Evidence> {
    merger: &'m mut Merger<'a, E>,
    /// The red states breadth first, and the place of each in that order. The latest ones are added
    /// only when a merge is to be tried.
    reds: Vec<StateId>,
    red_places: Vec<u32>,
    /// Every rank that a blue state has had. It spares each step a scan of all blue states.
    queue: BinaryHeap<Rank>,
    rng: seed::Rng,
}

impl<E: Evidence> Greedy<'_, '_, E> {
    fn best(&mut self) -> Option<Refinement> {
        let rules = self.merger.rules;
        let first = self.next_blue().filter(|&first| self.merger.goes_on(first))?;
        let (mut best, mut highest) = (None, (f64::NEG_INFINITY, 0));
        let (sink, mut other_blues) = (self.merger.is_sink(first), Vec::new());
        if rules.blue_blue {
            other_blues
                .extend(self.merger.engine.blues().iter().filter(|&&b| !self.merger.is_sink(b)));
            other_blues.sort_unstable_by_key(|&blue| Reverse(self.merger.rank(blue)));
        }
        let mut taken = Vec::new();
        // Sinks wait until no other blue state is left.
        while let Some(blue) = self.next_blue().filter(|&blue| self.merger.is_sink(blue) == sink) {
            let size = self.merger.engine.size(blue);
            let bound = self.merger.engine.evidence.highest(size);
            let is_beaten = rules.score_noise == 0.0
                && (bound.max(rules.promotion_score.into()), size) <= highest;
            // The later blue states are no larger, so they are beaten too.
            if is_beaten && !rules.extend && !rules.deepest_first {
                break;
            }
            let may_merge = bound > f64::NEG_INFINITY;
            if may_merge {
                self.order_reds();
            }
            // Unless folds add their counts, a state may have more of them than its parent.
            if may_merge && rules.add_counts {
                let (edges, evidence) = self.merger.engine.edges_and_evidence();
                evidence.aim_at(blue, edges);
            }
            let mut consider = |refinement, mut score: f64| {
                if rules.score_noise > 0.0 {
                    score *= 1.0 - rules.score_noise * self.rng.random::<f64>();
                }
                if (score, size) > highest {
                    (highest, best) = ((score, size), Some(refinement));
                }
            };
            let mut mergeable = false;
            let lefts = self.reds.iter().chain(other_blues.iter().filter(|&&other| other != blue));
            for &red in lefts.take_while(|_| may_merge) {
                if let Some(score) = self.merger.score(red, blue) {
                    consider(Refinement::Merge { red, blue }, score);
                    mergeable = true;
                    // A later merge could only tie, and the first wins a tie.
                    if is_beaten || score >= bound && rules.score_noise == 0.0 {
                        break;
                    }
                }
            }
            if rules.extend && !mergeable && !sink {
                best = Some(Refinement::Promote { blue });
                break;
            }
            if !mergeable || !sink || rules.promote_sinks {
                consider(Refinement::Promote { blue }, rules.promotion_score.into());
            }
            if rules.largest_blue {
                break;
            }
            let rank = self.merger.rank(blue);
            while self.queue.peek() == Some(&rank) {
                self.queue.pop();
            }
            taken.push(rank);
        }
        self.queue.extend(taken);
        best
    }

    /// The blue state of the highest rank in the queue, where it stays.
    fn next_blue(&mut self) -> Option<StateId> {
        loop {
            let &rank @ (.., Reverse(blue)) = self.queue.peek()?;
            if self.merger.engine.color(blue) == Color::Blue && self.merger.rank(blue) == rank {
                return Some(blue);
            }
            self.queue.pop();
        }
    }

    fn order_reds(&mut self) {
        let engine = &self.merger.engine;
        for &new in &engine.reds()[self.reds.len()..] {
            let key = |state| {
                let (parent, symbol) = engine.entry(state);
                (self.red_places[parent.index()], symbol)
            };
            let place = 1 + self.reds[1..].partition_point(|&red| key(red) < key(new));
            self.reds.insert(place, new);
            for (place, red) in self.reds.iter().enumerate().skip(place) {
                self.red_places[red.index()] = place as u32;
            }
        }
    }

    fn apply(&mut self, refinement: Refinement) {
        let applied = self.merger.refine(refinement);
        debug_assert!(applied, "{refinement:?} was scored as valid");
        self.merger.engine.forget();
        let changed = self.merger.engine.changed_blues().chunk_by(|a, b| a == b);
        changed.for_each(|same| self.queue.push(self.merger.rank(same[0])));
    }
}
