//! Random minimal machines.

use rand::Rng as _;
use rand::seq::{IndexedRandom, SliceRandom};

use super::{Style, Word};
use crate::automaton::graph::{Graph, shortest_paths};
use crate::seed::Rng;

/// STAMINA's parameters of the forest-fire model (Leskovec, Kleinberg and Faloutsos, 2007).
const FORWARD: f64 = 0.31;
const BACKWARD: f64 = FORWARD * 0.385;
const SELF_LOOP: f64 = 0.2;
const PARALLEL_EDGE: f64 = 0.2;

/// The chance of a link back to the state that enters a new one.
const RETURN: f64 = 0.25;

/// The most random machines that are tried, and the longest walk. Both only bound the time.
const ATTEMPTS: usize = 500;
const LONGEST_WALK: usize = 1000;

/// For each state, its symbols and targets, by symbol.
type Edges = Vec<Vec<(usize, usize)>>;

/// A minimal deterministic machine whose start is state 0.
pub(super) struct Machine {
    /// Its `states` say whether each state accepts, and its edges are labelled with symbols.
    pub(super) graph: Graph<bool, usize>,
}

impl Machine {
    /// A minimal machine within a tenth of `states` in size, if one turns up.
    pub(super) fn random(
        style: Style,
        states: usize,
        symbols: usize,
        rng: &mut Rng,
    ) -> Option<Self> {
        // Minimisation removes states, so the size before it is adjusted after each attempt.
        let mut raw = states;
        for _ in 0..ATTEMPTS {
            let edges = match style {
                Style::Stamina => forest_fire(raw, symbols, rng),
                Style::Abbadingo => (0..raw).map(|_| uniform_edges(raw, symbols, rng)).collect(),
            };
            let accepting = Vec::from_iter((0..raw).map(|_| rng.random()));
            let machine = Self::minimal(&edges, &accepting);
            let size = machine.graph.states.len();
            if size.abs_diff(states) <= states / 10 && machine.graph.states.contains(&false) {
                return Some(machine);
            }
            raw = if size < states {
                (raw + 1 + states / 20).min(20 * states)
            } else {
                (raw - 1 - states / 20).max(states)
            };
        }
        None
    }

    pub(super) fn accepts(&self, word: &[usize]) -> bool {
        let next = |state: usize, symbol| {
            let edges = &self.graph.edges[state];
            edges.binary_search_by_key(symbol, |edge| edge.0).ok().map(|found| edges[found].1)
        };
        word.iter().try_fold(0, next).is_some_and(|state| self.graph.states[state])
    }

    /// A uniform walk that stops in an accepting state with probability 1 / (1 + 2 x out-degree).
    pub(super) fn walk(&self, rng: &mut Rng) -> Option<Word> {
        let Graph { states: accepting, edges } = &self.graph;
        let (mut word, mut state) = (Word::new(), 0);
        while !(accepting[state] && rng.random_range(0..=2 * edges[state].len()) == 0) {
            let &(symbol, target) =
                edges[state].choose(rng).filter(|_| word.len() < LONGEST_WALK)?;
            word.push(symbol);
            state = target;
        }
        Some(word)
    }

    /// The smallest machine of the same language, without a dead state.
    fn minimal(edges: &Edges, accepting: &[bool]) -> Self {
        let mut sources = vec![Vec::new(); edges.len()];
        for (state, edges) in edges.iter().enumerate() {
            edges.iter().for_each(|&(_, target)| sources[target].push(((), state, 0.0)));
        }
        let ends = (0..edges.len()).filter(|&state| accepting[state]).map(|state| (state, 0.0));
        let mut is_live = vec![false; edges.len()];
        for (state, _) in shortest_paths(edges.len(), ends, |to| sources[to].iter().copied()) {
            is_live[state] = true;
        }
        let live = |state: usize| edges[state].iter().copied().filter(|edge| is_live[edge.1]);
        let Graph { states, edges } = Graph::explore(0, live).minimal(|state| accepting[state]);
        let states = states.into_iter().map(|state| accepting[state]).collect();
        Self { graph: Graph { states, edges } }
    }
}

/// An edge on each symbol, to a target that is drawn uniformly.
fn uniform_edges(states: usize, symbols: usize, rng: &mut Rng) -> Vec<(usize, usize)> {
    (0..symbols).map(|symbol| (symbol, rng.random_range(0..states))).collect()
}

/// Each new state is entered from an earlier one, and links to states near that one.
fn forest_fire(states: usize, symbols: usize, rng: &mut Rng) -> Edges {
    let mut graph =
        Forest { edges: vec![Vec::new(); states], sources: vec![Vec::new(); states], symbols };
    // The entries come first, or a small alphabet would leave no symbol free for them.
    let mut ambassadors = Vec::new();
    for new in 1..states {
        let open: Vec<usize> =
            (0..new).filter(|&state| graph.edges[state].len() < symbols).collect();
        let ambassador = open.choose(rng).copied().unwrap_or(0);
        graph.link(ambassador, new, rng);
        ambassadors.push(ambassador);
    }
    for (new, ambassador) in (1..).zip(ambassadors) {
        let mut burnt = vec![ambassador];
        let mut spreading = 0;
        while let Some(&state) = burnt.get(spreading) {
            spreading += 1;
            let targets = graph.edges[state].iter().map(|edge| edge.1).collect();
            for (mut neighbours, chance) in
                [(targets, FORWARD), (graph.sources[state].clone(), BACKWARD)]
            {
                neighbours.retain(|&neighbour| neighbour < new);
                neighbours.shuffle(rng);
                for neighbour in neighbours.into_iter().take_while(|_| rng.random_bool(chance)) {
                    burnt.extend((!burnt.contains(&neighbour)).then_some(neighbour));
                }
            }
        }
        if rng.random_bool(SELF_LOOP) {
            graph.link(new, new, rng);
        }
        // The first link usually has a uniform target, so that distant states can be reached again.
        if !rng.random_bool(RETURN) {
            burnt[0] = rng.random_range(0..new);
        }
        burnt.into_iter().for_each(|state| graph.link(new, state, rng));
    }
    graph.edges.iter_mut().for_each(|edges| edges.sort_unstable());
    graph.edges
}

/// The graph that [`forest_fire`] grows.
struct Forest {
    edges: Edges,
    sources: Vec<Vec<usize>>,
    symbols: usize,
}

impl Forest {
    /// Adds an edge, and maybe parallel ones, on symbols that `from` has free.
    fn link(&mut self, from: usize, to: usize, rng: &mut Rng) {
        while self.edges[from].len() < self.symbols {
            let symbol = rng.random_range(0..self.symbols);
            if self.edges[from].iter().all(|edge| edge.0 != symbol) {
                self.edges[from].push((symbol, to));
                self.sources[to].push(from);
                if !rng.random_bool(PARALLEL_EDGE) {
                    break;
                }
            }
        }
    }
}
