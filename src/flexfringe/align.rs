//! `predictalign`: a path through an automaton for a trace that does not fit it.
//!
//! A path follows a transition wherever there is one. Where there is none, it adds the score of the
//! miss, and then either skips the symbol or jumps to a state that has it. As in FlexFringe, the
//! whole score so far is then multiplied by a penalty:
//!
//! ```text
//! skip: 1 + alignskippenalty
//! jump: 1 + aligndistancepenalty × the edges between the two states in the tree
//! ```
//!
//! The search is FlexFringe's best-first search. It drops a path on entering a state that a better
//! path has entered with at least as many symbols read. A trace that fits therefore costs one step
//! for each symbol.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::automaton::Automaton;
use crate::settings::Results;
use crate::{StateId, Symbol};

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

pub(super) struct Aligner<'a> {
    automaton: &'a Automaton,
    settings: &'a Results,
    /// The symbols that some state has a transition on.
    taken: FxHashSet<Symbol>,
    /// For each state, its parent and children in the tree of shortest paths.
    neighbours: Vec<Vec<StateId>>,
}

/// A path that has come to `state` with `read` symbols read, or one more once it has ended.
#[derive(Clone, Copy)]
struct Path {
    total: f64,
    state: StateId,
    read: usize,
    /// Its last move, and the index of the path before that move among the extended paths.
    last: Option<(Move, usize)>,
    jump: Option<Jump>,
}

/// A jump in progress. It spreads through the tree an edge at a time, so the work does not grow
/// with the pairs of states.
#[derive(Clone, Copy)]
struct Jump {
    /// The score that its penalty multiplies.
    base: f64,
    edges: u32,
}

/// For each state and position, the highest base of a jump that has passed there.
type Passed = FxHashMap<(StateId, usize), f64>;

/// The higher score goes first. Among equals, the path that is nearer to its end does.
impl Ord for Path {
    fn cmp(&self, other: &Self) -> Ordering {
        let by_score = self.total.total_cmp(&other.total);
        by_score.then(self.read.cmp(&other.read)).then(other.state.cmp(&self.state))
    }
}

impl PartialOrd for Path {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Path {}

impl<'a> Aligner<'a> {
    pub(super) fn new(automaton: &'a Automaton, settings: &'a Results) -> Self {
        let edges = automaton.all_edges().iter();
        let taken = edges.filter(|edge| edge.target.state().is_some()).map(|edge| edge.symbol);
        let mut neighbours = vec![Vec::new(); automaton.states().len()];
        for (state, entry) in automaton.state_ids().zip(automaton.shortest_paths()) {
            let Some((parent, _)) = entry else { continue };
            neighbours[state.index()].push(parent);
            neighbours[parent.index()].push(state);
        }
        Self { automaton, settings, taken: taken.collect(), neighbours }
    }

    /// The moves of `word`. `score` is that of a symbol, or of the end, in a state.
    pub(super) fn align(
        &self,
        word: &[Symbol],
        score: impl Fn(StateId, Option<Symbol>) -> f64,
    ) -> Vec<Move> {
        let start = Path { total: 0.0, state: StateId::ROOT, read: 0, last: None, jump: None };
        let mut queue = BinaryHeap::from([start]);
        let mut extended: Vec<Path> = Vec::new();
        // For each state, the most that an extended path had read in it.
        let mut furthest: FxHashMap<StateId, usize> = FxHashMap::default();
        let mut passed = Passed::default();
        while let Some(path @ Path { total, state, read, .. }) = queue.pop() {
            if read > word.len() {
                let back = std::iter::successors(path.last, |&(_, before)| extended[before].last);
                return listed(back.map(|(step, _)| step).collect());
            }
            let next = word.get(read).and_then(|&symbol| self.automaton.next(state, symbol));
            let lands = |jump| self.spread(path, jump, &mut passed, &mut queue) && next.is_some();
            if !path.jump.is_none_or(lands) || furthest.get(&state) >= Some(&read) {
                continue;
            }
            furthest.insert(state, read);
            let Some(&symbol) = word.get(read) else {
                queue.push(Path { total: total + score(state, None), read: read + 1, ..path });
                continue;
            };
            let (score, to) = (score(state, Some(symbol)), next.unwrap_or(state));
            let step = Move { state: Some(to), score, position: read, aligned: next.is_some() };
            let (total, last) = (total + score, Some((step, extended.len())));
            extended.push(path);
            let after = Path { total, state: to, read: read + 1, last, jump: None };
            if next.is_some() {
                queue.push(after);
                continue;
            }
            queue.push(Path { total: total * (1.0 + self.settings.skip_penalty), ..after });
            if self.taken.contains(&symbol) {
                queue.push(Path { read, jump: Some(Jump { base: total, edges: 0 }), ..after });
            }
        }
        // The path that has read the most is never dropped, and can always go on.
        Vec::new()
    }

    /// Moves a jump one edge further in each direction, or returns false if it is dominated. An
    /// earlier jump scored higher in this state, so if its base is as high it does so everywhere.
    fn spread(
        &self,
        path: Path,
        jump: Jump,
        passed: &mut Passed,
        queue: &mut BinaryHeap<Path>,
    ) -> bool {
        let is_dominated = |passed: &Passed, state| {
            passed.get(&(state, path.read)).is_some_and(|&base| base >= jump.base)
        };
        if is_dominated(passed, path.state) {
            return false;
        }
        passed.insert((path.state, path.read), jump.base);
        let further = Jump { edges: jump.edges + 1, ..jump };
        let total = jump.base * (1.0 + self.settings.distance_penalty * f64::from(further.edges));
        let neighbours = self.neighbours[path.state.index()].iter();
        for &state in neighbours.filter(|&&to| !is_dominated(passed, to)) {
            let last =
                path.last.map(|(step, before)| (Move { state: Some(state), ..step }, before));
            queue.push(Path { total, state, last, jump: Some(further), ..path });
        }
        true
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
