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
    /// The red states breadth first, and the place of each in that order.
    reds: Vec<StateId>,
    red_places: Vec<u32>,
    /// Every rank that a blue state has had. It spares `largestblue` a scan at each step.
    queue: BinaryHeap<Rank>,
    rng: seed::Rng,
}

impl<E: Evidence> Greedy<'_, '_, E> {
    fn best(&mut self) -> Option<Refinement> {
        let rules = self.merger.rules;
        let mut best = None;
        let mut highest = (f64::NEG_INFINITY, 0);
        let offer = self.offer();
        let mut other_blues = Vec::new();
        if rules.blue_blue {
            other_blues
                .extend(self.merger.engine.blues().iter().filter(|&&b| !self.merger.is_sink(b)));
            other_blues.sort_unstable_by_key(|&blue| Reverse(self.merger.rank(blue)));
        }
        for blue in offer {
            let (size, sink) = (self.merger.engine.size(blue), self.merger.is_sink(blue));
            let mut consider = |refinement, mut score: f64| {
                if rules.score_noise > 0.0 {
                    score *= 1.0 - rules.score_noise * self.rng.random::<f64>();
                }
                if (score, size) > highest {
                    (highest, best) = ((score, size), Some(refinement));
                }
            };
            let mut mergeable = false;
            let bound = self.merger.engine.evidence.highest(size);
            for &red in self.reds.iter().chain(other_blues.iter().filter(|&&other| other != blue)) {
                if let Some(score) = self.merger.score(red, blue) {
                    consider(Refinement::Merge { red, blue }, score);
                    mergeable = true;
                    // A later merge could only tie, and the first wins a tie.
                    if score >= bound && rules.score_noise == 0.0 {
                        break;
                    }
                }
            }
            if rules.extend && !mergeable && !sink {
                return Some(Refinement::Promote { blue });
            }
            if !mergeable || !sink || rules.promote_sinks {
                consider(Refinement::Promote { blue }, rules.promotion_score.into());
            }
        }
        best
    }

    /// The blue states on offer, in order.
    fn offer(&mut self) -> Vec<StateId> {
        let mut offer = Vec::new();
        if !self.merger.rules.largest_blue {
            self.merger.list_offer(&mut offer);
            offer.sort_unstable_by_key(|&blue| Reverse(self.merger.rank(blue)));
            return offer;
        }
        while let Some(&rank @ (.., Reverse(blue))) = self.queue.peek() {
            if self.merger.engine.color(blue) == Color::Blue && self.merger.rank(blue) == rank {
                offer.extend(self.merger.goes_on(blue).then_some(blue));
                break;
            }
            self.queue.pop();
        }
        offer
    }

    fn apply(&mut self, refinement: Refinement) {
        let applied = self.merger.refine(refinement);
        debug_assert!(applied, "{refinement:?} was scored as valid");
        self.merger.engine.forget();
        let merger = &*self.merger;
        if merger.rules.largest_blue {
            let changed = merger.engine.changed_blues().iter();
            changed.for_each(|&blue| self.queue.push(merger.rank(blue)));
        }
        if let Refinement::Promote { blue } = refinement {
            let key = |state| {
                let (parent, symbol) = merger.engine.entry(state);
                (self.red_places[parent.index()], symbol)
            };
            let place = 1 + self.reds[1..].partition_point(|&red| key(red) < key(blue));
            self.reds.insert(place, blue);
            for (place, red) in self.reds.iter().enumerate().skip(place) {
                self.red_places[red.index()] = place as u32;
            }
        }
    }
}
