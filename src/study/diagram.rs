//! The part of an automaton that is worth drawing, and how sure its ensemble is of it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::automaton::{Automaton, Edge};
use crate::{Model, StateId, Symbol};

/// An automaton with more states or arrows than this cannot be read whole.
const MOST_STATES: usize = 30;
const MOST_ARROWS: usize = 56;

/// What is left of it then.
const KEPT_STATES: usize = 16;
const KEPT_ARROWS: usize = 30;

/// The lowest support, in percent, of each degree of sureness but the last.
pub(crate) const DEGREES: [u8; 2] = [90, 50];

/// States and arrows, without places. State 0 is the start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Diagram {
    pub(crate) states: Vec<State>,
    pub(crate) arrows: Vec<Arrow>,
    /// The size of the whole automaton.
    pub(crate) all_states: usize,
    pub(crate) all_transitions: usize,
    pub(crate) members: usize,
    pub(crate) rejecting: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) id: i32,
    pub(crate) visits: u64,
    /// Its label, unless that is the rejecting one.
    pub(crate) accepts: Option<String>,
}

/// The transitions between two states that have the same degree of sureness.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Arrow {
    pub(crate) from: usize,
    pub(crate) to: usize,
    /// The most used first.
    pub(crate) symbols: Vec<String>,
    pub(crate) uses: u64,
    /// The lowest support among them, in percent.
    pub(crate) support: u8,
}

/// A drawn state, and the drawn state and symbol through which its route enters it.
type Stop = (StateId, Option<(usize, Symbol)>);

/// A transition between two drawn states.
struct Transition<'a> {
    from: usize,
    to: usize,
    edge: &'a Edge,
}

/// The position of `support` among the [`DEGREES`], from sure to unsure.
pub(crate) fn degree(support: u8) -> usize {
    DEGREES.iter().filter(|&&lowest| support < lowest).count()
}

impl Diagram {
    pub(crate) fn of(model: &Model, automaton: &Automaton) -> Self {
        let whole = (automaton.states().len() <= MOST_STATES)
            .then(|| Self::within(model, automaton, MOST_STATES, usize::MAX));
        let whole = whole.filter(|whole| whole.arrows.len() <= MOST_ARROWS);
        whole.unwrap_or_else(|| Self::within(model, automaton, KEPT_STATES, KEPT_ARROWS))
    }

    fn within(model: &Model, automaton: &Automaton, states: usize, arrows: usize) -> Self {
        let stops = most_used(automaton, states);
        let places: FxHashMap<_, _> = stops.iter().map(|stop| stop.0).zip(0..).collect();
        let mut transitions = Vec::new();
        for (from, &(state, _)) in stops.iter().enumerate() {
            transitions.extend(automaton.edges(state).iter().filter_map(|edge| {
                Some(Transition { from, to: *places.get(&edge.target.state()?)?, edge })
            }));
        }
        transitions.sort_by_key(|transition| Reverse(transition.edge.count));

        let mut grouped = BTreeMap::new();
        for (transition, support) in transitions.iter().zip(supports(model, &stops, &transitions)) {
            let Transition { from, to, edge } = *transition;
            let (on_route, arrow) = grouped
                .entry((from, to, degree(support)))
                .or_insert((false, Arrow { from, to, symbols: Vec::new(), uses: 0, support }));
            *on_route |= stops[to].1 == Some((from, edge.symbol));
            arrow.symbols.push(model.alphabet().name(edge.symbol.0).to_owned());
            arrow.uses = arrow.uses.saturating_add(edge.count);
            arrow.support = arrow.support.min(support);
        }
        // The routes come first, so that every drawn state can be reached.
        let mut grouped: Vec<(bool, Arrow)> = grouped.into_values().collect();
        grouped.sort_by_key(|(on_route, arrow)| Reverse((*on_route, arrow.uses)));

        let name = |label: crate::Label| model.labels().name(label.0).to_owned();
        let state = |&(id, _): &Stop| {
            let state = automaton.states()[id.index()];
            let accepts = state.label.filter(|&label| label != model.rejecting_label());
            State { id: state.id, visits: automaton.visits(id), accepts: accepts.map(name) }
        };
        Self {
            states: stops.iter().map(state).collect(),
            arrows: grouped.into_iter().take(arrows).map(|(_, arrow)| arrow).collect(),
            all_states: automaton.states().len(),
            all_transitions: automaton.edge_count(),
            members: model.members().len(),
            rejecting: name(model.rejecting_label()),
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        (1..=MOST_STATES).contains(&self.states.len())
            && self.arrows.len() <= MOST_ARROWS
            && self.arrows.iter().all(|arrow| arrow.from.max(arrow.to) < self.states.len())
    }
}

/// Grows a tree from the start, always to the most visited state, by its most used transition.
fn most_used(automaton: &Automaton, count: usize) -> Vec<Stop> {
    let mut stops: Vec<Stop> = Vec::new();
    let mut reached = BinaryHeap::from([(0, 0, Reverse((None, StateId::ROOT)))]);
    while let Some((.., Reverse((entry, state)))) = reached.pop().filter(|_| stops.len() < count) {
        if stops.iter().all(|stop| stop.0 != state) {
            reached.extend(automaton.edges(state).iter().filter_map(|edge| {
                let (target, entry) = (edge.target.state()?, Some((stops.len(), edge.symbol)));
                Some((automaton.visits(target), edge.count, Reverse((entry, target))))
            }));
            stops.push((state, entry));
        }
    }
    stops
}

/// For each transition, the percentage of the members' weight that has it too.
///
/// Members share no states, so routes stand in for them: a member's state is the first drawn
/// state whose route ends there.
fn supports(model: &Model, stops: &[Stop], transitions: &[Transition<'_>]) -> Vec<u8> {
    let mut weights = vec![0.0; transitions.len()];
    for (member, weight) in model.members().iter().zip(model.weights()) {
        let mut ends: Vec<Option<StateId>> = Vec::new();
        for (_, entry) in stops {
            let step = |(from, symbol): (usize, Symbol)| member.next(ends[from]?, symbol);
            ends.push(entry.map_or(Some(StateId::ROOT), step));
        }
        for (sum, Transition { from, to, edge }) in weights.iter_mut().zip(transitions) {
            let end = ends[*from].and_then(|state| member.next(state, edge.symbol));
            if end.is_some() && ends.iter().position(|&other| other == end) == Some(*to) {
                *sum += weight;
            }
        }
    }
    let total: f64 = model.weights().iter().sum();
    weights.into_iter().map(|weight| (100.0 * weight / total).round() as u8).collect()
}
