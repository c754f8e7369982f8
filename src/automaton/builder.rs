//! Makes an automaton, and checks it: every automaton passes through here.

use rustc_hash::FxHashMap;

use super::{Automaton, Color, Edge, State, StateTally, Step, Target, majority, span};
use crate::{Error, Output, Result, StateId, Symbol};

/// Counts up to this size add up without overflow.
const LARGEST_COUNT: u64 = 1 << 40;

/// Collects states, each followed by its edges and tallies. The first state is the start state.
#[derive(Clone, Debug, Default)]
pub struct Builder {
    states: Vec<State>,
    edges: Vec<Edge>,
    edge_starts: Vec<u32>,
    tallies: Vec<StateTally>,
    tally_starts: Vec<u32>,
}

impl Builder {
    /// Starts a red state. Ids are free, but must differ.
    pub fn state(&mut self, id: i32) -> &mut Self {
        self.colored_state(id, Color::Red, false)
    }

    /// Starts a state of any color.
    pub fn colored_state(&mut self, id: i32, color: Color, sink: bool) -> &mut Self {
        self.states.push(State { id, color, sink, label: None });
        self.edge_starts.push(self.edges.len() as u32);
        self.tally_starts.push(self.tallies.len() as u32);
        self
    }

    /// Adds a transition to the state with the id `target`, which need not be added.
    pub fn edge(&mut self, symbol: Symbol, target: i32, count: u64) -> &mut Self {
        let target = Target::Outside(target);
        self.edges.push(Edge { symbol, target, count, output: None, misses: 0 });
        self
    }

    /// Gives the last transition an output. `misses` of its steps had another.
    pub fn output(&mut self, output: Output, misses: u32) -> &mut Self {
        if let Some(edge) = self.edges.last_mut() {
            (edge.output, edge.misses) = (Some(output), misses);
        }
        self
    }

    /// Adds the visits of one label.
    pub fn tally(&mut self, tally: StateTally) -> &mut Self {
        self.tallies.push(tally);
        self
    }

    /// The automaton, given the number of `symbols` and of `labels`.
    pub fn finish(self, symbols: usize, labels: usize) -> Result<Automaton> {
        let Self { mut states, mut edges, mut edge_starts, mut tallies, mut tally_starts } = self;
        if edge_starts.first() != Some(&0) || tally_starts.first() != Some(&0) {
            return Err(Error::Data("an automaton must begin with its start state".to_owned()));
        }
        edge_starts.push(edges.len() as u32);
        tally_starts.push(tallies.len() as u32);
        let positions: FxHashMap<i32, StateId> =
            (0..).zip(&states).map(|(position, state)| (state.id, StateId(position))).collect();

        for (position, state) in (0..).map(StateId).zip(&mut states) {
            let edges = &mut edges[span(&edge_starts, position)];
            let tallies = &mut tallies[span(&tally_starts, position)];
            edges.sort_unstable_by_key(|edge| edge.symbol);
            tallies.sort_unstable_by_key(|tally| tally.label);
            let repeated = (positions[&state.id] != position).then_some("is listed twice");
            if let Some(fault) = repeated.or_else(|| fault(edges, tallies, symbols, labels)) {
                return Err(Error::Data(format!("state {} {fault}", state.id)));
            }
            state.label = majority(tallies);
            for edge in edges {
                if let Target::Outside(id) = edge.target {
                    edge.target = positions.get(&id).map_or(edge.target, |&to| Target::State(to));
                }
            }
        }
        // FlexFringe knows the root by the id -1.
        if states[0].id != -1 {
            let root = std::mem::replace(&mut states[0].id, -1);
            states[1..].iter_mut().filter(|state| state.id == -1).for_each(|state| state.id = root);
            let outside = edges.iter_mut().filter(|edge| edge.target == Target::Outside(-1));
            outside.for_each(|edge| edge.target = Target::Outside(root));
        }
        let table = table(&edges, &edge_starts, symbols);
        Ok(Automaton {
            states,
            edges,
            edge_starts,
            further: Vec::new(),
            tallies,
            tally_starts,
            table,
            symbols,
        })
    }
}

fn fault(
    edges: &[Edge],
    tallies: &[StateTally],
    symbols: usize,
    labels: usize,
) -> Option<&'static str> {
    let visits = tallies.iter().flat_map(|tally| [tally.ends, tally.passes]);
    let counts = edges.iter().map(|edge| edge.count).chain(visits);
    if edges.last().is_some_and(|edge| edge.symbol.index() >= symbols) {
        Some("has a transition on a symbol that is not in the alphabet")
    } else if edges.windows(2).any(|pair| pair[0].symbol == pair[1].symbol) {
        Some("has two transitions on one symbol")
    } else if edges.iter().any(|edge| u64::from(edge.misses) > edge.count) {
        Some("has a transition with more wrong outputs than steps")
    } else if tallies.last().is_some_and(|tally| tally.label.index() >= labels) {
        Some("counts a label that is not listed")
    } else if tallies.windows(2).any(|pair| pair[0].label == pair[1].label) {
        Some("counts a label twice")
    } else if counts.fold(0, u64::saturating_add) > LARGEST_COUNT {
        Some("has impossibly large counts")
    } else {
        None
    }
}

/// The dense table, as long as it stays linear in the automaton's size.
fn table(edges: &[Edge], starts: &[u32], symbols: usize) -> Vec<Step> {
    let states = starts.len() - 1;
    if states.saturating_mul(symbols) > (1 << 14) + 4 * (states + edges.len()) {
        return Vec::new();
    }
    let mut table = vec![Step::NONE; states * symbols];
    for state in 0..states {
        for position in span(starts, StateId::new(state)) {
            let edge = &edges[position];
            table[state * symbols + edge.symbol.index()] = Step::along(position, edge);
        }
    }
    table
}
