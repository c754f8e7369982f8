//! The gain of a merge as far as it shows without folding: along walks only, the nearest pairs
//! first, and with no pair seeing the counts of another. The search spends most of its time here.

use super::gain::Gains;
use crate::learn::merged::machine::Visits;
use crate::learn::merged::tuning;
use crate::merge::engine::Engine;
use crate::{StateId, Symbol};

#[derive(Clone, Copy)]
struct Pair {
    left: StateId,
    right: StateId,
    /// The place of the pair that led here.
    parent: usize,
    /// The gain from here down if the two are one state, and if only some pairs further down are.
    same: f64,
    apart: f64,
}

pub(super) struct Previewer {
    pairs: Vec<Pair>,
    /// For each symbol, the most that the blue state's child has shown it could gain by itself.
    prospects: Vec<f64>,
    promising: Vec<Symbol>,
}

impl Previewer {
    pub(super) fn new(symbols: usize) -> Self {
        Self { pairs: Vec::new(), prospects: vec![0.0; symbols], promising: Vec::new() }
    }

    /// The gain of merging `blue` into `red`, over at most `pairs` pairs where walks branch.
    #[inline]
    pub(super) fn gain(
        &mut self,
        engine: &mut Engine<'_, Gains>,
        red: StateId,
        blue: StateId,
        pairs: usize,
        transition_cost: f64,
    ) -> f64 {
        let entries = &engine.tree.entries;
        let (edges, gains) = engine.edges_and_evidence();
        let step = |left, right, symbol| {
            let target = StateId(edges.get(left, symbol));
            (if target == blue { red } else { target }, StateId(edges.get(right, symbol)))
        };
        self.pairs.clear();
        self.pairs.push(Pair { left: red, right: blue, parent: 0, same: 0.0, apart: 0.0 });
        let (mut sum, mut next) = (0.0, 0);
        while next < self.pairs.len().min(pairs) && sum > tuning::PREVIEW_CUTOFF {
            let Pair { mut left, mut right, .. } = self.pairs[next];
            let (mut gain, mut lowest) = (0.0, f64::INFINITY);
            // Most of a tree is single walks, which need no queue.
            for _ in 0..tuning::PREVIEW_RUN {
                let (Visits { total: 1, ends: 0, rejected: 0, censored: 0, exit, .. }, 1..) =
                    (gains.visits.get(right), next)
                else {
                    gain += gains.gain(left, right, |symbol| {
                        let (left, right) = step(left, right, symbol);
                        self.pairs.push(Pair { left, right, parent: next, same: 0.0, apart: 0.0 });
                    });
                    break;
                };
                let count = gains.uses.count(left, exit);
                gain += gains.gain_of_step(left, count);
                if count == 0 || gain < tuning::PREVIEW_CUTOFF {
                    break;
                }
                lowest = if gain < lowest { gain } else { lowest };
                (left, right) = step(left, right, exit);
            }
            (self.pairs[next].same, self.pairs[next].apart) =
                (gain, larger(gain - lowest - transition_cost, 0.0));
            sum += gain;
            next += 1;
        }

        for place in (1..next).rev() {
            let Pair { right, parent, same, apart, .. } = self.pairs[place];
            let prospect = larger(apart, same - transition_cost);
            self.pairs[parent].same += same;
            self.pairs[parent].apart += prospect;
            if parent == 0 && prospect > self.prospects[entries[right.index()].index()] {
                self.prospects[entries[right.index()].index()] = prospect;
                self.promising.push(entries[right.index()]);
            }
        }
        sum
    }

    /// What the blue state of the previews since the last call could gain if it were promoted.
    ///
    /// Two different states often have the same child, and then a merge of the two shows a large
    /// gain that the children would have just as well by themselves, for the price of a transition.
    pub(super) fn take_prospects(&mut self) -> f64 {
        self.promising
            .drain(..)
            .map(|symbol| std::mem::take(&mut self.prospects[symbol.index()]))
            .sum()
    }
}

/// `f64::max` without its care for NaN, which costs time here.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
