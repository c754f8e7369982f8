//! The path of a trace through one automaton, scored as in FlexFringe's `.result` file.

use super::align::{Aligner, Move};
use crate::automaton::Automaton;
use crate::{Model, Settings, StateId, Symbol};

pub(super) struct Router<'a> {
    automaton: &'a Automaton,
    settings: &'a Settings,
    /// For a probabilistic model, each state's smoothing: what is added to a count, and the total.
    smoothing: Option<Vec<(f64, f64)>>,
    /// The score of an outcome after the trace has left the automaton: a uniform guess.
    guess: f64,
    /// Set under `predictalign`.
    aligner: Option<Aligner<'a>>,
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
            let added_to_seen = seen * (common + f64::from(results.correction_seen));
            (added, counts.sum::<u64>() as f64 + added_to_seen + added)
        };
        let probabilistic = model.detector().is_ok();
        let outcomes = (model.alphabet().len() + 2) as f64;
        Self {
            automaton,
            settings,
            smoothing: probabilistic.then(|| automaton.state_ids().map(smoothing).collect()),
            guess: if probabilistic { -libm::log(outcomes) } else { 0.0 },
            aligner: results.align.then(|| Aligner::new(automaton, results)),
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
        let score = |state, symbol| self.alignment_score(state, symbol);
        let mut moves = match &self.aligner {
            Some(aligner) => aligner.align(word, score),
            None => self.follow(word),
        };
        if self.settings.statistics.final_prob {
            moves.push(self.end(&moves, word));
        }
        moves
    }

    /// The move for the end of `word`, after its other `moves`.
    pub(super) fn end(&self, moves: &[Move], word: &[Symbol]) -> Move {
        let state = last_state(moves);
        Move { state, score: self.score(state, None), position: word.len(), aligned: true }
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

    /// What a symbol, or the end, adds to an alignment. Without probabilities a miss costs 1.
    fn alignment_score(&self, state: StateId, symbol: Option<Symbol>) -> f64 {
        let is_miss = |symbol| self.automaton.next(state, symbol).is_none();
        match symbol {
            None if !self.settings.statistics.final_prob => 0.0,
            Some(symbol) if self.smoothing.is_none() && is_miss(symbol) => -1.0,
            _ => self.score(Some(state), symbol),
        }
    }
}

/// The state in which `moves` end, unless they have left the automaton.
pub(super) fn last_state(moves: &[Move]) -> Option<StateId> {
    moves.last().map_or(Some(StateId::ROOT), |last| last.state)
}
