//! The states that a learner left alone, grown back from its sample.

use std::collections::BTreeMap;

use crate::automaton::{Automaton, Builder, Color, Target};
use crate::{Result, Sample, StateId, Symbol};

/// `automaton`, with a tree of the rest of the traces behind each transition that leads out of it.
/// A state of these trees is a sink if it has fewer than `sink_count` visits.
pub(crate) fn with_sinks(
    automaton: &Automaton,
    sample: &Sample,
    sink_count: Option<i32>,
) -> Result<Automaton> {
    let edges = || automaton.all_edges().iter();
    if edges().all(|edge| edge.target.state().is_some()) {
        return Ok(automaton.clone());
    }
    let mut last_id = edges().map(|edge| automaton.id_of(edge.target)).max().unwrap_or(0);
    let mut grown: BTreeMap<i32, Grown> = BTreeMap::new();
    for trace in sample.iter() {
        let Some((mut color, mut id, rest)) = exit(automaton, trace.symbols) else { continue };
        for symbol in rest.iter().map(Some).chain([None]) {
            let state =
                grown.entry(id).or_insert(Grown { color, visits: 0, edges: BTreeMap::new() });
            state.visits += 1;
            let Some(&symbol) = symbol else { break };
            color = Color::White;
            id = *state.edges.entry(symbol).or_insert_with(|| {
                last_id += 1;
                last_id
            });
        }
    }

    let mut builder = Builder::default();
    for (position, state) in automaton.state_ids().zip(automaton.states()) {
        builder.colored_state(state.id, state.color, state.sink);
        for edge in automaton.edges(position) {
            builder.edge(edge.symbol, automaton.id_of(edge.target), 0);
        }
    }
    for (id, Grown { color, visits, edges }) in grown {
        builder.colored_state(id, color, Some(visits) < sink_count);
        for (symbol, target) in edges {
            builder.edge(symbol, target, 0);
        }
    }
    builder.count(sample)
}

struct Grown {
    color: Color,
    visits: i32,
    edges: BTreeMap<Symbol, i32>,
}

/// The color and id of the state at which `word` leaves `automaton`, and what is left of `word`.
fn exit<'a>(automaton: &Automaton, mut word: &'a [Symbol]) -> Option<(Color, i32, &'a [Symbol])> {
    let mut state = StateId::ROOT;
    loop {
        match automaton.edge(state, *word.split_off_first()?)?.target {
            Target::State(next) => state = next,
            Target::Outside(id) => {
                let from_red = automaton.states()[state.index()].color == Color::Red;
                return Some((if from_red { Color::Blue } else { Color::White }, id, word));
            }
        }
    }
}
