//! The way of a trace through one automaton, scored as in FlexFringe's `.result` file.

use rustc_hash::FxHashMap;

use crate::automaton::Automaton;
use crate::{Model, Settings, StateId, Symbol};

/// One entry of the state, score and alignment lists.
#[derive(Clone, Copy)]
pub(super) struct Move {
    /// The state after the move; none once the trace has left the automaton.
    pub(super) state: Option<StateId>,
    pub(super) score: f64,
    /// The position of the symbol that it is about; the trace's length for the end.
    pub(super) position: usize,
    /// Whether the automaton had the transition.
    pub(super) aligned: bool,
}

pub(super) struct Router<'a> {
    automaton: &'a Automaton,
    settings: &'a Settings,
    /// For a probabilistic model, each state's smoothing: what is added to a count, and the total.
    smoothing: Option<Vec<(f64, f64)>>,
    /// The score of an outcome after the trace has left the automaton: a blind guess.
    guess: f64,
    /// For each symbol, the states with a transition on it, under `predictalign`.
    takers: FxHashMap<Symbol, Vec<StateId>>,
}

impl<'a> Router<'a> {
    pub(super) fn new(model: &'a Model, settings: &'a Settings) -> Self {
        let automaton = model.representative();
        let Settings { statistics, results, .. } = settings;
        let smoothing = |state| {
            let ends = automaton.ends(state) * u64::from(statistics.final_prob);
            let counts = automaton.edges(state).iter().map(|edge| edge.count).chain([ends]);
            let seen = counts.clone().filter(|&count| count > 0).count() as f64;
            let common =
                f64::from(statistics.correction) + seen * f64::from(results.correction_per_seen);
            let added = common + f64::from(results.correction_unseen);
            (
                added,
                counts.sum::<u64>() as f64
                    + seen * (common + f64::from(results.correction_seen))
                    + added,
            )
        };
        let mut takers: FxHashMap<_, Vec<_>> = FxHashMap::default();
        for state in automaton.state_ids().filter(|_| results.align) {
            let inside = automaton.edges(state).iter().filter(|edge| edge.target.state().is_some());
            inside.for_each(|edge| takers.entry(edge.symbol).or_default().push(state));
        }
        let probabilistic = model.is_probabilistic();
        Self {
            automaton,
            settings,
            smoothing: probabilistic.then(|| automaton.state_ids().map(smoothing).collect()),
            guess: if probabilistic {
                -libm::log((model.alphabet().len() + 2) as f64)
            } else {
                0.0
            },
            takers,
        }
    }

    /// The score of `symbol`, or of the end, in `state`. Without probabilities it is 0.
    pub(super) fn score(&self, state: Option<StateId>, symbol: Option<Symbol>) -> f64 {
        let (Some(state), Some(smoothing)) = (state, &self.smoothing) else { return self.guess };
        let count = match symbol {
            Some(symbol) => self.automaton.edge(state, symbol).map_or(0, |edge| edge.count),
            None => self.automaton.ends(state),
        };
        let (added, total) = smoothing[state.index()];
        if total == 0.0 { 0.0 } else { libm::log((count as f64 + added) / total) }
    }

    /// The likeliest symbol in `state`; none if that is the end.
    pub(super) fn likeliest(&self, state: StateId) -> Option<Symbol> {
        let edge = self.automaton.edges(state).iter().rev().max_by_key(|edge| edge.count)?;
        let ends = self.settings.statistics.final_prob && self.automaton.ends(state) > edge.count;
        (!ends).then_some(edge.symbol)
    }

    /// The moves of `word`, with one for its end under `finalprob`.
    pub(super) fn route(&self, word: &[Symbol]) -> Vec<Move> {
        let mut moves =
            if self.settings.results.align { self.align(word) } else { self.follow(word) };
        if self.settings.statistics.final_prob {
            let state = last_state(&moves);
            moves.push(Move {
                state,
                score: self.score(state, None),
                position: word.len(),
                aligned: true,
            });
        }
        moves
    }

    fn follow(&self, word: &[Symbol]) -> Vec<Move> {
        let results = &self.settings.results;
        let mut state = Some(StateId::ROOT);
        let step = |(position, &symbol)| {
            let score = self.score(state, Some(symbol));
            let next = state.and_then(|state| self.automaton.next(state, symbol));
            let instead =
                if results.reset { Some(StateId::ROOT) } else { state.filter(|_| results.remain) };
            state = next.or(instead);
            Move { state, score, position, aligned: next.is_some() }
        };
        word.iter().enumerate().map(step).collect()
    }

    /// The best-scoring way that follows a transition wherever there is one, and otherwise skips
    /// the symbol or jumps to a state that has it (Viterbi's algorithm).
    fn align(&self, word: &[Symbol]) -> Vec<Move> {
        // Each move with the one before it; and for each state reached, its best score and move.
        let mut trail: Vec<(Move, Option<usize>)> = Vec::new();
        let mut reached: Vec<(StateId, f64, Option<usize>)> = vec![(StateId::ROOT, 0.0, None)];
        for (position, &symbol) in word.iter().enumerate() {
            let mut extend = |&(from, total, last): &(StateId, f64, Option<usize>),
                              to: StateId,
                              aligned: bool| {
                let miss = self.smoothing.is_none() && !aligned;
                let score = if miss { -1.0 } else { self.score(Some(from), Some(symbol)) };
                trail.push((Move { state: Some(to), score, position, aligned }, last));
                (to, total + score, Some(trail.len() - 1))
            };
            let (mut going, stuck): (Vec<_>, Vec<_>) =
                reached.iter().partition(|way| self.automaton.next(way.0, symbol).is_some());
            reached = stuck.iter().map(|way| extend(way, way.0, false)).collect();
            let best_stuck =
                (0..stuck.len()).rev().max_by(|&a, &b| reached[a].1.total_cmp(&reached[b].1));
            if let (Some(best), Some(takers)) = (best_stuck, self.takers.get(&symbol)) {
                going.extend(takers.iter().map(|&taker| extend(&stuck[best], taker, false)));
            }
            for way in &going {
                reached
                    .extend(self.automaton.next(way.0, symbol).map(|next| extend(way, next, true)));
            }
            reached.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
            reached.dedup_by_key(|way| way.0);
        }
        let with_end = |way: &(StateId, f64, _)| {
            way.1
                + if self.settings.statistics.final_prob {
                    self.score(Some(way.0), None)
                } else {
                    0.0
                }
        };
        let best = reached.iter().rev().max_by(|a, b| with_end(a).total_cmp(&with_end(b)));
        let back = std::iter::successors(best.and_then(|way| way.2), |&last| trail[last].1);
        let mut moves: Vec<Move> = back.map(|index| trail[index].0).collect();
        moves.reverse();
        moves
    }
}

/// The state in which `moves` end, unless they have left the automaton.
pub(super) fn last_state(moves: &[Move]) -> Option<StateId> {
    moves.last().map_or(Some(StateId::ROOT), |last| last.state)
}
