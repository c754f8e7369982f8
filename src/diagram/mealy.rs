//! The diagram of a Mealy machine.
//!
//! Test traces mostly end up in an error state, so use is no guide to what matters. What matters
//! is which inputs move the protocol on, and only those get arrows. The rest is folded:
//!
//! - a self-loop that most states share is said once;
//! - other self-loops, and the ways into a *hub* that most states lead to, are written inside
//!   their state;
//! - the inputs that a state most often treats alike are "any other input".

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::selection::{Step, Transition};
use super::{Arrow, Detail, Diagram, Folded, Naming, Selection, support};
use crate::automaton::{Automaton, Edge};
use crate::{Model, Output, StateId, Symbol};

/// The most that is drawn unasked. Each state and arrow holds several lines of text.
const USUAL_STATES: usize = 20;
const USUAL_ARROWS: usize = 40;

/// Fewer states than this are no pattern, and fewer inputs are as quickly named.
const FEWEST_FOLDED: usize = 3;

/// Where so many states lead into one, their arrows cover the drawing even if they are not most.
const CROWD: usize = 8;

pub(super) fn diagram(model: &Model, automaton: &Automaton, detail: Option<Detail>) -> Diagram {
    let machine = Machine::new(automaton);
    if let Some(detail) = detail {
        let chosen = Selection::carrying(automaton, detail);
        return fold(
            model,
            &machine,
            &machine.select(|state, edge| chosen.has(state, edge.symbol)),
        );
    }
    let ranked = machine.ranked();
    let within = |states: usize| {
        let drawn = &ranked[..states];
        let is_drawn = |state| drawn.contains(&state);
        let chosen =
            |state, edge: &Edge| is_drawn(state) && edge.target.state().is_some_and(is_drawn);
        fold(model, &machine, &machine.select(chosen))
    };
    let mut diagrams = (2..=ranked.len().min(USUAL_STATES)).rev().map(within);
    diagrams.find(|diagram| diagram.arrows.len() <= USUAL_ARROWS).unwrap_or_else(|| within(1))
}

/// An automaton, without the transitions that training never took.
struct Machine<'a> {
    automaton: &'a Automaton,
    has_counts: bool,
    /// The states in reach, the nearest first.
    reached: Vec<StateId>,
    /// The last transition of a shortest route to each state.
    entries: Vec<Option<Transition<'a>>>,
}

impl<'a> Machine<'a> {
    /// Of equally short routes it takes the one whose outputs are the rarest, since those answer
    /// something, where a common one is an error or silence.
    fn new(automaton: &'a Automaton) -> Self {
        let edges = || automaton.all_edges().iter();
        let mut machine = Self {
            automaton,
            has_counts: edges().any(|edge| edge.count > 0),
            reached: Vec::new(),
            entries: vec![None; automaton.states().len()],
        };
        let mut commonness = BTreeMap::new();
        edges().for_each(|edge| *commonness.entry(edge.output).or_insert(0usize) += 1);

        let mut layer = vec![(0, StateId::ROOT)];
        while !layer.is_empty() {
            // The most telling route of a layer comes last.
            machine.reached.extend(layer.iter().rev().map(|&(_, state)| state));
            let mut onward: Vec<_> = (layer.iter())
                .flat_map(|&(cost, state)| machine.exits(state).map(move |exit| (cost, exit)))
                .map(|(cost, exit)| (cost + commonness[&exit.1.output], exit))
                .collect();
            onward.sort_by_key(|&(cost, _)| cost);
            layer.clear();
            for (cost, exit) in onward {
                let target = exit.1.target.state().filter(|&target| target != StateId::ROOT);
                if let Some(target) = target.filter(|t| machine.entries[t.index()].is_none()) {
                    machine.entries[target.index()] = Some(exit);
                    layer.push((cost, target));
                }
            }
        }
        machine
    }

    fn exits(&self, state: StateId) -> impl Iterator<Item = Transition<'a>> + use<'a> {
        let has_counts = self.has_counts;
        let edges = self.automaton.edges(state).iter();
        edges.filter(move |edge| edge.count > 0 || !has_counts).map(move |edge| (state, edge))
    }

    /// The route to the farthest of the states that `counts`.
    fn main_path(&self, counts: impl Fn(StateId) -> bool) -> Vec<Transition<'a>> {
        let entry = |state: StateId| self.entries[state.index()];
        let last = self.reached.iter().rfind(|&&state| counts(state)).and_then(|&s| entry(s));
        let mut path: Vec<_> = std::iter::successors(last, |&(source, _)| entry(source)).collect();
        path.reverse();
        path
    }

    /// The states of the main path, and then the others, the most visited first.
    fn ranked(&self) -> Vec<StateId> {
        let path = self.main_path(|_| true);
        let targets = path.iter().filter_map(|(_, edge)| edge.target.state());
        let mut ranked: Vec<_> = [StateId::ROOT].into_iter().chain(targets).collect();
        let on_path: BTreeSet<_> = ranked.iter().copied().collect();
        let mut others: Vec<_> = self.reached.iter().filter(|s| !on_path.contains(s)).collect();
        others.sort_by_cached_key(|&&state| Reverse(self.automaton.visits(state)));
        ranked.extend(others);
        ranked
    }

    /// The `chosen` transitions that are in reach by others.
    fn select(&self, chosen: impl Fn(StateId, &Edge) -> bool) -> Selection<'a> {
        let (mut selection, mut place) = (Selection::new(self.automaton), 0);
        while let Some(&state) = selection.states.get(place) {
            let exits = self.exits(state).filter(|&(state, edge)| chosen(state, edge));
            exits.for_each(|exit| selection.add(exit));
            place += 1;
        }
        selection.mark(self.main_path(|state| selection.has_state(state)).into_iter());
        selection
    }
}

fn fold(model: &Model, machine: &Machine<'_>, selection: &Selection<'_>) -> Diagram {
    let mut diagram = Diagram::without_arrows(model, selection);
    let known = machine.automaton.state_ids().flat_map(|state| machine.exits(state));
    (diagram.all_states, diagram.all_transitions) = (machine.reached.len(), known.count());

    let shared = shared_loops(selection);
    let steps: Vec<_> = selection.steps.iter().zip(support::of(model, selection)).collect();
    let mut arrows = Vec::new();
    for (place, state) in diagram.states.iter_mut().enumerate() {
        let before = |place| steps.partition_point(|(step, _)| step.from < place);
        let (own, lacks) = group(model, &steps[before(place)..before(place + 1)], &shared);
        arrows.extend(own);
        state.lacks = lacks;
    }

    let entrances = hub_entrances(diagram.states.len(), &arrows);
    for arrow in arrows {
        let is_folded = entrances.get(&arrow.to).is_some_and(|&from| from != arrow.from);
        match arrow.from == arrow.to || (is_folded && !arrow.main) {
            true => diagram.states[arrow.from].rules.push(arrow),
            false => diagram.arrows.push(arrow),
        }
    }
    diagram.arrows.sort_by_key(|arrow| !arrow.main);
    let named = |(&symbol, &output): (&Symbol, &Option<Output>)| {
        (model.alphabet().name(symbol.0).to_owned(), output_name(model, output))
    };
    let shared_loops = shared.iter().map(named).collect();
    diagram.folded = Some(Folded { shared_loops, transitions: steps.len() });
    diagram
}

fn output_name(model: &Model, output: Option<Output>) -> String {
    output.map_or("?", |output| model.outputs().name(output.0)).to_owned()
}

/// The inputs on which more than half of the states loop with one output.
fn shared_loops(selection: &Selection<'_>) -> BTreeMap<Symbol, Option<Output>> {
    let mut loops = BTreeMap::new();
    for Step { edge, .. } in selection.steps.iter().filter(|step| step.from == step.to) {
        *loops.entry((edge.symbol, edge.output)).or_insert(0) += 1;
    }
    loops.retain(|_, &mut states| states >= FEWEST_FOLDED && 2 * states > selection.states.len());
    loops.into_keys().collect()
}

/// The steps of one state as an arrow for each target and output, and the inputs that it lacks.
fn group(
    model: &Model,
    steps: &[(&Step<'_>, u8)],
    shared: &BTreeMap<Symbol, Option<Output>>,
) -> (Vec<Arrow>, Option<(Naming, Vec<String>)>) {
    let inputs = model.alphabet().len();
    let effect = |step: &Step<'_>| (step.to, step.edge.output);
    let is_uniform =
        steps.len() == inputs && steps.iter().all(|s| effect(s.0) == effect(steps[0].0));
    let is_shared = |step: &Step<'_>| {
        step.from == step.to && shared.get(&step.edge.symbol) == Some(&step.edge.output)
    };
    // "Any other input" never covers one of the shared loops, so those stand apart.
    let is_apart = |symbol| !is_uniform && shared.contains_key(&symbol);

    let mut groups = BTreeMap::new();
    for &(step, support) in steps.iter().filter(|(step, _)| is_uniform || !is_shared(step)) {
        let output = Some(output_name(model, step.edge.output));
        let arrow = groups.entry((effect(step), is_apart(step.edge.symbol)));
        arrow.or_insert_with(|| Arrow { output, ..Arrow::along(step) }).add(model, step, support);
    }
    let had: BTreeSet<Symbol> = steps.iter().map(|(step, _)| step.edge.symbol).collect();
    let lacking = |symbol: &Symbol| !had.contains(symbol);
    let name = |symbol: Symbol| model.alphabet().name(symbol.0).to_owned();
    let lacked_shared: Vec<String> = shared.keys().copied().filter(lacking).map(name).collect();
    let lacked_others = inputs - had.len() - lacked_shared.len();

    let others = groups.iter_mut().filter(|((_, is_apart), _)| !is_apart).map(|(_, arrow)| arrow);
    let largest = others.max_by_key(|arrow| arrow.symbols.len());
    let size = largest.as_ref().map_or(0, |arrow| arrow.symbols.len());
    let lacks = if had.is_empty() {
        Some((Naming::All, Vec::new()))
    } else if lacked_others > size.max(FEWEST_FOLDED - 1) {
        Some((Naming::Others, lacked_shared))
    } else {
        if let Some(arrow) = largest.filter(|_| size >= FEWEST_FOLDED) {
            arrow.naming = if is_uniform { Naming::All } else { Naming::Others };
        }
        let lacked = (0..inputs).map(Symbol::new).filter(lacking).map(name);
        (had.len() < inputs).then(|| (Naming::Each, lacked.collect()))
    };

    // What stood apart rejoins the inputs that do the same, where those are named too.
    let mut arrows: Vec<Arrow> = Vec::new();
    for arrow in groups.into_values() {
        let is_alike = |last: &&mut Arrow| {
            (last.to, &last.output, last.naming) == (arrow.to, &arrow.output, Naming::Each)
        };
        match arrows.last_mut().filter(is_alike) {
            Some(last) => last.join(arrow),
            None => arrows.push(arrow),
        }
    }
    arrows.sort_by_key(|arrow| arrow.naming != Naming::Each);
    (arrows, lacks)
}

impl Arrow {
    fn join(&mut self, other: Self) {
        self.symbols.extend(other.symbols);
        self.counts.extend(other.counts);
        self.uses = self.uses.saturating_add(other.uses);
        self.support = self.support.min(other.support);
        self.main |= other.main;
    }
}

/// Each hub, with the one state whose arrows into it are drawn, so that it stays in reach.
///
/// A hub that nothing leaves hangs from the farthest state, at the end of the drawing. Any other
/// hangs from the nearest, which its own successors cannot be. The start needs none.
fn hub_entrances(states: usize, arrows: &[Arrow]) -> BTreeMap<usize, usize> {
    let (mut sources, mut is_left) = (vec![BTreeSet::new(); states], vec![false; states]);
    for arrow in arrows.iter().filter(|arrow| arrow.from != arrow.to) {
        sources[arrow.to].insert(arrow.from);
        is_left[arrow.from] = true;
    }
    let entrance = |(hub, sources): (usize, &BTreeSet<usize>)| {
        let count = sources.len();
        let is_hub = count >= CROWD || (count >= FEWEST_FOLDED && 2 * count > states);
        let from = match (hub, is_left[hub]) {
            (0, _) => Some(&0),
            (_, true) => sources.first(),
            (_, false) => sources.last(),
        };
        from.filter(|_| is_hub).map(|&from| (hub, from))
    };
    sources.iter().enumerate().filter_map(entrance).collect()
}
