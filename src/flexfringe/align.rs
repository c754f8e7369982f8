//! `predictalign`: a way through an automaton for a trace that does not fit it.
//!
//! A way follows a transition wherever there is one. Where there is none, it adds the score of the
//! miss, and then either skips the symbol or jumps to a state that has it. As in FlexFringe, the
//! whole score so far is then multiplied by a penalty:
//!
//! ```text
//! skip: 1 + alignskippenalty
//! jump: 1 + aligndistancepenalty × the edges between the two states in the tree
//! ```
//!
//! The search is FlexFringe's too. It extends the best way first, and drops a way that enters a
//! state which a better one has entered with as much of the trace read. So a trace that fits costs
//! one step for each symbol.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rustc_hash::FxHashMap;

use super::route::Move;
use crate::automaton::Automaton;
use crate::settings::Results;
use crate::{StateId, Symbol};

pub(super) struct Aligner<'a> {
    automaton: &'a Automaton,
    settings: &'a Results,
    /// For each symbol, the states with a transition on it.
    takers: FxHashMap<Symbol, Vec<StateId>>,
    /// For each state, its parent and its depth in the tree of shortest paths.
    tree: Vec<(StateId, u32)>,
}

/// A way that has come to `state` with `read` symbols read, or one more once it has ended.
#[derive(Clone, Copy)]
struct Way {
    total: f64,
    state: StateId,
    read: usize,
    /// Its last move, and the place of the way before that among those that were extended.
    last: Option<(Move, usize)>,
}

/// The higher score goes first. Among equals, the way that is nearer to its end does.
impl Ord for Way {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_score = self.total.total_cmp(&other.total);
        by_score.then(self.read.cmp(&other.read)).then(other.state.cmp(&self.state))
    }
}

impl PartialOrd for Way {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Way {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Way {}

impl<'a> Aligner<'a> {
    pub(super) fn new(automaton: &'a Automaton, settings: &'a Results) -> Self {
        let mut takers: FxHashMap<_, Vec<_>> = FxHashMap::default();
        let mut tree = vec![(StateId::ROOT, 0); automaton.states().len()];
        let mut queue = std::collections::VecDeque::from([StateId::ROOT]);
        while let Some(state) = queue.pop_front() {
            for edge in automaton.edges(state) {
                let Some(target) = edge.target.state() else { continue };
                takers.entry(edge.symbol).or_default().push(state);
                if target != StateId::ROOT && tree[target.index()].1 == 0 {
                    tree[target.index()] = (state, tree[state.index()].1 + 1);
                    queue.push_back(target);
                }
            }
        }
        Self { automaton, settings, takers, tree }
    }

    /// The moves of `word`. `score` is that of a symbol, or of the end, in a state.
    pub(super) fn align(
        &self,
        word: &[Symbol],
        score: impl Fn(StateId, Option<Symbol>) -> f64,
    ) -> Vec<Move> {
        let start = Way { total: 0.0, state: StateId::ROOT, read: 0, last: None };
        let mut queue = BinaryHeap::from([start]);
        let mut extended: Vec<Way> = Vec::new();
        // For each state, the most that an extended way had read in it.
        let mut furthest: FxHashMap<StateId, usize> = FxHashMap::default();
        // The best jump so far to each state at each position, which keeps the queue short.
        let mut jumps: FxHashMap<(StateId, usize), f64> = FxHashMap::default();
        while let Some(way @ Way { total, state, read, .. }) = queue.pop() {
            if read > word.len() {
                let back = std::iter::successors(way.last, |&(_, before)| extended[before].last);
                return listed(back.map(|(step, _)| step).collect());
            } else if furthest.get(&state) >= Some(&read) {
                continue;
            }
            furthest.insert(state, read);
            let Some(&symbol) = word.get(read) else {
                queue.push(Way { total: total + score(state, None), read: read + 1, ..way });
                continue;
            };
            let (score, before) = (score(state, Some(symbol)), extended.len());
            extended.push(way);
            let step = |to, read_then, penalty: f64, aligned| Way {
                total: (total + score) * penalty,
                state: to,
                read: read_then,
                last: Some((Move { state: Some(to), score, position: read, aligned }, before)),
            };
            if let Some(next) = self.automaton.next(state, symbol) {
                queue.push(step(next, read + 1, 1.0, true));
                continue;
            }
            queue.push(step(state, read + 1, 1.0 + self.settings.skip_penalty, false));
            let takers = self.takers.get(&symbol).into_iter().flatten();
            for &taker in takers.filter(|taker| furthest.get(taker) < Some(&read)) {
                let distance = f64::from(self.distance(state, taker));
                let jump =
                    step(taker, read, 1.0 + self.settings.distance_penalty * distance, false);
                let best = jumps.entry((taker, read)).or_insert(f64::NEG_INFINITY);
                if jump.total > *best {
                    *best = jump.total;
                    queue.push(jump);
                }
            }
        }
        // The way that has read the most is never dropped, and can always go on.
        Vec::new()
    }

    fn distance(&self, mut a: StateId, mut b: StateId) -> u32 {
        let mut edges = 0;
        while a != b {
            let depth = |state: StateId| self.tree[state.index()].1;
            let deeper = if depth(b) > depth(a) { &mut b } else { &mut a };
            *deeper = self.tree[deeper.index()].0;
            edges += 1;
        }
        edges
    }
}

/// The entries of the lists for `moves`, which come last first. FlexFringe lists no state for a
/// jump that opens the trace, so such a jump is charged to the first symbol.
fn listed(mut moves: Vec<Move>) -> Vec<Move> {
    if let [.., first, jump] = &mut moves[..]
        && first.position == jump.position
    {
        *first = Move { score: jump.score + first.score, aligned: false, ..*first };
        moves.pop();
    }
    moves.reverse();
    moves
}
