//! The diagram of a Mealy machine.
//!
//! Test traces mostly end up in an error state, so counts do not show which transitions matter.
//! Only the inputs that advance the protocol get arrows, and the other transitions are folded:
//!
//! - a self-loop that most states share is listed once, under the drawing;
//! - other self-loops, and transitions into a *hub* that many states lead to, are written inside
//!   their state;
//! - the largest group of inputs that a state treats alike is called "any other input".

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use super::diagram::{Arrow, Diagram, Folded, Naming};
use super::routes::{Routes, Transition, exits};
use super::selection::{Detail, Selection, Step};
use super::view::View;
use crate::automaton::graph::Graph;
use crate::automaton::{Automaton, Edge};
use crate::model::words::several_outputs;
use crate::{Model, StateId, Symbol};

/// The limits without a `Detail`. They are low because each state and arrow has several lines.
const USUAL_STATES: usize = 20;
const USUAL_ARROWS: usize = 40;

/// The fewest states or inputs that are folded. Naming two takes no more room than folding them.
const FEWEST_FOLDED: usize = 3;

/// A state with `HUB_SOURCES` predecessors is a hub even if they are a minority of the states,
/// because their arrows would cover the drawing.
const HUB_SOURCES: usize = 8;

/// The inputs on which most states loop, each with its output.
type SharedLoops = BTreeMap<Symbol, Option<String>>;

/// A transition, and the arrow that it would have alone.
type Single = (Edge, Arrow);

pub(super) fn diagram(view: View<'_>, detail: Option<Detail>) -> Diagram {
    let machine = Machine::new(view.automaton);
    if let Some(detail) = detail {
        let chosen = Selection::carrying(view.automaton, detail).positions;
        return machine.fold(view, |it| chosen.contains_key(&(it.source, it.edge.symbol)));
    }
    let ranked = machine.ranked();
    let within = |states: usize| {
        let drawn = &ranked[..states];
        machine.fold(view, |it| drawn.contains(&it.source) && drawn.contains(&it.target))
    };
    let mut diagrams = (2..=ranked.len().min(USUAL_STATES)).rev().map(within);
    diagrams.find(|diagram| diagram.arrows.len() <= USUAL_ARROWS).unwrap_or_else(|| within(1))
}

/// An automaton without the transitions that training never took.
struct Machine<'a> {
    automaton: &'a Automaton,
    /// The lowest count of a known transition. It is 0 if the automaton has no counts.
    least_count: u64,
    /// The shortest routes. Among routes of equal length, the one with the rarest outputs wins,
    /// because a common output is usually an error or silence.
    routes: Routes<'a>,
}

impl<'a> Machine<'a> {
    fn new(automaton: &'a Automaton) -> Self {
        let (edges, states) = (automaton.all_edges(), automaton.states().len());
        let least_count = u64::from(edges.iter().any(|edge| edge.count > 0));
        let mut frequencies = BTreeMap::new();
        edges.iter().for_each(|edge| *frequencies.entry(edge.output).or_insert(0.0) += 1.0);
        // One more step costs more than the frequencies along any route, which only break ties.
        let step_cost = states as f64 * edges.len() as f64;
        let routes = Routes::cheapest(states, |state| {
            let known = exits(automaton, state).filter(|exit| exit.edge.count >= least_count);
            known.map(|exit| (exit, step_cost + frequencies[&exit.edge.output]))
        });
        Self { automaton, least_count, routes }
    }

    fn knows(&self, edge: &Edge) -> bool {
        edge.count >= self.least_count
    }

    /// The route to the farthest state that `is_drawn`, last transition first.
    fn main_path(&self, is_drawn: impl Fn(&&StateId) -> bool) -> Vec<Transition<'a>> {
        let farthest = self.routes.reached.iter().rfind(is_drawn);
        self.routes.back_from(*farthest.unwrap_or(&StateId::ROOT)).collect()
    }

    /// The states of the main path, and then the others, the most visited first.
    fn ranked(&self) -> Vec<StateId> {
        let targets = self.main_path(|_| true).into_iter().rev().map(|step| step.target);
        let mut ranked = Vec::from_iter([StateId::ROOT].into_iter().chain(targets));
        let on_path = BTreeSet::from_iter(ranked.iter().copied());
        ranked.extend(self.routes.reached.iter().filter(|state| !on_path.contains(state)));
        ranked[on_path.len()..].sort_by_cached_key(|&state| Reverse(self.automaton.visits(state)));
        ranked
    }

    /// The `chosen` transitions that are reachable through each other, in breadth-first order.
    fn select(&self, chosen: impl Fn(&Transition<'a>) -> bool) -> Selection<'a> {
        let graph = Graph::explore(StateId::ROOT, |state| {
            let taken = exits(self.automaton, state).filter(|it| self.knows(it.edge) && chosen(it));
            taken.map(|exit| (exit, exit.target))
        });
        let transitions = graph.edges.into_iter().flatten().map(|(transition, _)| transition);
        let mut selection = Selection::of(self.automaton, transitions);
        let path = self.main_path(|state| selection.places.contains_key(state));
        selection.mark_main(path.into_iter());
        selection
    }

    /// The diagram of the `chosen` transitions.
    fn fold(&self, view: View<'_>, chosen: impl Fn(&Transition<'a>) -> bool) -> Diagram {
        let (model, mut selection) = (view.model, self.select(chosen));
        selection.measure_support(model);
        let mut diagram = Diagram::new(view, &selection, Vec::new());
        diagram.all_states = self.routes.reached.len();
        diagram.all_transitions =
            self.automaton.all_edges().iter().filter(|e| self.knows(e)).count();

        let arrow = |step: &Step<'_>| {
            let transition = (selection.states[step.from], step.edge.symbol);
            let several = several_outputs(self.automaton, transition, |it| {
                model.outputs().name(it.0).to_owned()
            });
            let arrow = Arrow::of(model, step);
            (*step.edge, Arrow { output: several.or(arrow.output), ..arrow })
        };
        let steps = Vec::from_iter(selection.steps.iter().map(arrow));
        let shared = shared_loops(&steps, selection.states.len());
        let mut arrows = Vec::new();
        for (place, state) in diagram.states.iter_mut().enumerate() {
            let before = |place| steps.partition_point(|step| step.1.from < place);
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
        let named = |(input, output)| Some((input_name(model, input), output?));
        let shared_loops = shared.into_iter().filter_map(named).collect();
        Diagram { folded: Some(Folded { shared_loops, transitions: steps.len() }), ..diagram }
    }
}

fn input_name(model: &Model, input: Symbol) -> String {
    model.alphabet().name(input.0).to_owned()
}

fn shared_loops(steps: &[Single], states: usize) -> SharedLoops {
    let mut loops = BTreeMap::new();
    for (edge, arrow) in steps.iter().filter(|(_, arrow)| arrow.from == arrow.to) {
        *loops.entry((edge.symbol, arrow.output.clone())).or_insert(0) += 1;
    }
    loops.retain(|_, &mut looping| looping >= FEWEST_FOLDED && 2 * looping > states);
    loops.into_keys().collect()
}

/// The steps of one state as an arrow for each target and output, and the inputs that it lacks.
fn group(
    model: &Model,
    steps: &[Single],
    shared: &SharedLoops,
) -> (Vec<Arrow>, Option<(Naming, Vec<String>)>) {
    let inputs = model.alphabet().len();
    let effect = |(edge, arrow): &Single| (arrow.to, edge.output, arrow.output.clone());
    let is_uniform =
        steps.len() == inputs && steps.iter().all(|it| effect(it) == effect(&steps[0]));
    let is_shared = |(edge, arrow): &Single| {
        arrow.from == arrow.to && shared.get(&edge.symbol) == Some(&arrow.output)
    };
    // "Any other input" never covers the input of a shared loop, so those are grouped apart.
    let is_apart = |step: &Single| !is_uniform && shared.contains_key(&step.0.symbol);
    let own = steps.iter().filter(|step| is_uniform || !is_shared(step));
    let keyed = own.map(|step| ((effect(step), is_apart(step)), step.1.clone()));
    let mut groups = Arrow::grouped(keyed);

    let had = BTreeSet::from_iter(steps.iter().map(|step| step.0.symbol));
    let lacked = |input: Symbol| (!had.contains(&input)).then(|| input_name(model, input));
    let lacked_shared = Vec::from_iter(shared.keys().copied().filter_map(lacked));
    let lacked_others = inputs - had.len() - lacked_shared.len();

    // The phrase goes to the largest group, which may be that of the lacking inputs.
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
        let names = (0..inputs).map(Symbol::new).filter_map(lacked);
        (had.len() < inputs).then(|| (Naming::Each, names.collect()))
    };

    // Groups with the same effect are joined again if both name their inputs. The phrase is last.
    let keyed =
        groups.into_iter().map(|((effect, _), it)| ((it.naming != Naming::Each, effect), it));
    (Arrow::grouped(keyed).into_values().collect(), lacks)
}

/// Each hub, with the one state whose arrows into it are drawn so that the hub stays connected.
///
/// A hub without successors is entered from its farthest predecessor, which puts it at the end of
/// the drawing. Any other hub is entered from the nearest, which cannot be reached only through
/// the hub. The start needs no entrance.
fn hub_entrances(states: usize, arrows: &[Arrow]) -> BTreeMap<usize, usize> {
    let (mut sources, mut is_left) = (vec![BTreeSet::new(); states], vec![false; states]);
    for arrow in arrows.iter().filter(|arrow| arrow.from != arrow.to) {
        sources[arrow.to].insert(arrow.from);
        is_left[arrow.from] = true;
    }
    let entrance = |(hub, sources): (usize, &BTreeSet<usize>)| {
        let count = sources.len();
        let is_hub = count >= HUB_SOURCES || (count >= FEWEST_FOLDED && 2 * count > states);
        let from = match (hub, is_left[hub]) {
            (0, _) => Some(&0),
            (_, true) => sources.first(),
            (_, false) => sources.last(),
        };
        from.filter(|_| is_hub).map(|&from| (hub, from))
    };
    sources.iter().enumerate().filter_map(entrance).collect()
}
