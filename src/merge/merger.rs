//! The engine under FlexFringe's rules: which blue states are on offer, and which merges may be
//! tried at all.

use std::cmp::Reverse;

use super::engine::{Engine, Trial};
use super::evidence::Evidence;
use super::table::NONE;
use super::tree::PrefixTree;
use super::{MergeSpace, Refinement};
use crate::automaton::{Builder, Color};
use crate::settings::Merging;
use crate::{Result, StateId};

#[derive(Clone)]
pub(crate) struct Merger<'a, E: Evidence> {
    pub(crate) engine: Engine<'a, E>,
    pub(super) rules: &'a Merging,
    trial: Trial,
    /// Whether any rule can refuse a merge before its trial.
    screens: bool,
    /// Whether labels alone decide that a merge is valid.
    labels_decide: bool,
    /// A state promoted as a sink, or below one, stays a sink however it grows.
    lasting_sinks: Vec<bool>,
    /// The blue states on offer, where the rules narrow them.
    offer: Option<Vec<StateId>>,
}

/// Orders blue states; the greatest comes first.
pub(super) type Rank = (bool, u32, u32, Reverse<StateId>);

impl<'a, E: Evidence> Merger<'a, E> {
    pub(crate) fn new(tree: &'a PrefixTree, evidence: E, rules: &'a Merging) -> Self {
        let trial = Trial::new(rules);
        let screens = rules.sinks
            || !rules.merge_root
            || [rules.markovian, rules.same_futures, rules.farthest]
                .iter()
                .any(|bound| bound.0 > Some(0));
        let narrows = rules.sinks
            || rules.largest_blue
            || rules.most_red_states.0.is_some()
            || rules.fewest_states.0.is_some();
        let mut merger = Self {
            engine: Engine::new(tree, evidence, rules.keep_labels_apart),
            rules,
            trial,
            screens,
            labels_decide: E::ALWAYS_AGREES && trial == Trial::WHOLE && !rules.use_lower_bound,
            lasting_sinks: vec![false; if rules.sinks { tree.len() } else { 0 }],
            offer: narrows.then(Vec::new),
        };
        merger.renew_offer();
        merger
    }

    pub(super) fn is_sink(&self, state: StateId) -> bool {
        // Where folds add no counts, a state has the visits that it had in the prefix tree.
        let visits = || match self.rules.add_counts {
            true => self.engine.size(state),
            false => self.engine.tree.sizes[state.index()],
        };
        self.rules.sinks
            && (i64::from(visits()) < self.rules.sink_count.into()
                || self.engine.color(state) == Color::Red && self.lasting_sinks[state.index()])
    }

    pub(super) fn rank(&self, blue: StateId) -> Rank {
        let depth =
            if self.rules.deepest_first { self.engine.tree.depths[blue.index()] } else { 0 };
        (!self.is_sink(blue), depth, self.engine.size(blue), Reverse(blue))
    }

    /// Whether learning goes on, given the blue state of the highest rank.
    pub(super) fn goes_on(&self, first_blue: StateId) -> bool {
        let Merging { most_red_states, fewest_states, merge_sinks, .. } = *self.rules;
        (merge_sinks || !self.is_sink(first_blue))
            && most_red_states.0.is_none_or(|most| self.engine.reds().len() < most as usize)
            && fewest_states.0.is_none_or(|fewest| self.engine.state_count() > fewest as usize)
    }

    /// Adds the blue states on offer to `offer`. Sinks wait until no other blue state is left.
    fn list_offer(&self, offer: &mut Vec<StateId>) {
        let blues = self.engine.blues().iter().copied();
        let first = blues.clone().max_by_key(|&blue| self.rank(blue));
        match first.filter(|&first| self.goes_on(first)) {
            None => {}
            Some(first) if self.rules.largest_blue => offer.push(first),
            Some(first) => {
                offer.extend(blues.filter(|&blue| self.is_sink(blue) == self.is_sink(first)))
            }
        }
    }

    fn renew_offer(&mut self) {
        if let Some(mut offer) = self.offer.take() {
            offer.clear();
            self.list_offer(&mut offer);
            self.offer = Some(offer);
        }
    }

    /// The score of merging `blue` into `left`, if that is valid.
    #[inline]
    pub(super) fn score(&mut self, left: StateId, blue: StateId) -> Option<f64> {
        if self.screens && !self.may_try(left, blue) {
            return None;
        }
        let score = if self.rules.run_trials {
            self.engine.score(left, blue, &self.trial)?
        } else {
            self.engine
                .evidence
                .total(E::Sum::default())
                .filter(|_| self.engine.keeps_labels(left, blue))?
        };
        (!self.rules.use_lower_bound || score >= self.rules.lower_bound.into()).then_some(score)
    }

    /// Applies a refinement, unless it joins labels that are to be kept apart.
    pub(super) fn refine(&mut self, refinement: Refinement) -> bool {
        if let Refinement::Promote { blue } = refinement
            && self.rules.sinks
        {
            let (parent, _) = self.engine.entry(blue);
            self.lasting_sinks[blue.index()] =
                self.is_sink(blue) || self.lasting_sinks[parent.index()];
        }
        self.engine.apply(refinement, &self.trial)
    }

    /// The automaton with the states up to the color `palest`.
    pub(crate) fn states_up_to(&self, palest: Color) -> Builder {
        self.engine.snapshot(palest, |state| self.is_sink(state))
    }

    /// The palest states that the settings keep in a model.
    pub(crate) fn palest_kept(&self) -> Color {
        match (self.rules.keep_white, self.rules.keep_blue) {
            (true, _) => Color::White,
            (false, true) => Color::Blue,
            (false, false) => Color::Red,
        }
    }

    fn may_try(&self, left: StateId, blue: StateId) -> bool {
        let rules = self.rules;
        let (left_sink, blue_sink) = (self.is_sink(left), self.is_sink(blue));
        let left_is_core = !left_sink && self.engine.color(left) == Color::Red;
        let is_collector =
            || rules.collector_sources.0.is_some_and(|many| self.sources(left) >= many as usize);
        (rules.merge_root || left != StateId::ROOT)
            && (rules.merge_sinks || !(left_sink || blue_sink))
            && (rules.merge_sinks_with_core || !(left_is_core && blue_sink))
            && rules.markovian.0.is_none_or(|length| self.share_past(left, blue, length))
            && rules.same_futures.0.is_none_or(|depth| self.has_futures_of(left, blue, depth))
            && rules
                .farthest
                .0
                .is_none_or(|far| far == 0 || self.are_within(left, blue, far) || is_collector())
    }

    /// Whether both are entered by the same last `length` symbols.
    fn share_past(&self, mut a: StateId, mut b: StateId, length: u32) -> bool {
        for _ in 0..length {
            let ((before_a, symbol_a), (before_b, symbol_b)) =
                (self.engine.entry(a), self.engine.entry(b));
            if a == b || symbol_a != symbol_b {
                return a == b;
            }
            (a, b) = (before_a, before_b);
        }
        true
    }

    /// Whether every path of up to `depth` symbols from `blue` also leads on from `left`.
    fn has_futures_of(&self, left: StateId, blue: StateId, depth: u32) -> bool {
        let mut stack = vec![(left, blue, depth)];
        while let Some((left, right, depth)) = stack.pop() {
            for (symbol, child) in self.engine.edges().row(right).filter(|_| depth > 0) {
                match self.engine.edges().get(left, symbol) {
                    NONE => return false,
                    target => stack.push((StateId(target), StateId(child), depth - 1)),
                }
            }
        }
        true
    }

    /// Whether at most `steps` tree edges separate them. As in FlexFringe, the state that was
    /// deeper in the prefix tree climbs first.
    fn are_within(&self, mut a: StateId, mut b: StateId, steps: u32) -> bool {
        let depth = |state: StateId| self.engine.tree.depths[state.index()];
        for _ in 0..steps {
            if a == b {
                break;
            }
            let deeper = if depth(b) > depth(a) { &mut b } else { &mut a };
            *deeper = self.engine.entry(*deeper).0;
        }
        a == b
    }

    /// The states with an edge into `state`, and `state` itself.
    fn sources(&self, state: StateId) -> usize {
        let enters = |&&red: &&StateId| {
            red != state && self.engine.edges().row(red).any(|(_, to)| to == state.0)
        };
        1 + self.engine.reds().iter().filter(enters).count()
    }
}

impl<E: Evidence> MergeSpace for Merger<'_, E> {
    #[inline]
    fn reds(&self) -> &[StateId] {
        self.engine.reds()
    }

    #[inline]
    fn blues(&self) -> &[StateId] {
        self.offer.as_deref().unwrap_or(self.engine.blues())
    }

    fn allows(&mut self, red: StateId, blue: StateId) -> Result<bool> {
        if self.labels_decide && !self.screens {
            return Ok(self.engine.keeps_labels(red, blue));
        }
        Ok(self.score(red, blue).is_some())
    }

    fn apply(&mut self, refinement: Refinement) -> Result<()> {
        let applied = self.refine(refinement);
        debug_assert!(applied, "{refinement:?} was not allowed");
        self.renew_offer();
        Ok(())
    }

    /// Where labels alone decide, the merge is its own trial.
    #[inline(always)]
    fn apply_if_allowed(&mut self, refinement: Refinement) -> Result<bool> {
        let applied = match refinement {
            Refinement::Merge { red, blue } if self.screens || !self.labels_decide => {
                self.score(red, blue).is_some() && self.refine(refinement)
            }
            Refinement::Merge { red, blue } => self.engine.merge(red, blue, &self.trial),
            Refinement::Promote { .. } => self.refine(refinement),
        };
        if applied {
            self.renew_offer();
        }
        Ok(applied)
    }

    fn undo(&mut self) -> Result<()> {
        self.engine.undo();
        self.renew_offer();
        Ok(())
    }

    fn snapshot(&mut self) -> Result<Builder> {
        Ok(self.states_up_to(self.palest_kept()))
    }
}
