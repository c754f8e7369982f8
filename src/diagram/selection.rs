//! Chooses the transitions to draw.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Detail;
use crate::automaton::graph::shortest_paths;
use crate::automaton::{Automaton, Edge};
use crate::{StateId, Symbol};

/// The main path is drawn whole up to this length, whatever the limits.
const LONGEST_MAIN_PATH: usize = 50;

/// A transition and the state that it leaves.
pub(super) type Transition<'a> = (StateId, &'a Edge);

/// Some transitions of an automaton, all in reach of the start.
pub(crate) struct Selection<'a> {
    pub(super) automaton: &'a Automaton,
    /// In the order in which the steps enter them, from the start.
    pub(super) states: Vec<StateId>,
    pub(super) steps: Vec<Step<'a>>,
    places: FxHashMap<StateId, usize>,
    /// The position of each transition among the steps.
    taken: FxHashMap<(StateId, Symbol), usize>,
    /// The uses of the last transition that was chosen for its uses.
    least_uses: u64,
}

/// A transition between two places in [`Selection::states`].
#[derive(Clone, Copy)]
pub(super) struct Step<'a> {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) edge: &'a Edge,
    pub(super) main: bool,
}

/// The most that is drawn beside the main path.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) states: usize,
    /// The pairs of states that are joined.
    pub(super) arrows: usize,
    pub(super) transitions: usize,
}

impl<'a> Selection<'a> {
    /// The start alone.
    pub(super) fn new(automaton: &'a Automaton) -> Self {
        Self {
            automaton,
            states: vec![StateId::ROOT],
            steps: Vec::new(),
            places: FxHashMap::from_iter([(StateId::ROOT, 0)]),
            taken: FxHashMap::default(),
            least_uses: 0,
        }
    }

    /// What `detail` asks for. The likeliest trace is its main path, if all of that is there.
    pub(crate) fn carrying(automaton: &'a Automaton, detail: Detail) -> Self {
        let (mut selection, routes) = (Self::new(automaton), Routes::of(automaton));
        for transition in routes.most_used(detail) {
            selection.add_with_route(transition, &routes);
        }
        selection.mark(Endings::of(automaton).from(StateId::ROOT));
        selection
    }

    /// The likeliest trace, and then what `detail` asks for as far as `limits` allow. Each
    /// transition comes with its likeliest way on, so that no branch stops in mid-air.
    pub(super) fn outline(automaton: &'a Automaton, detail: Detail, limits: Limits) -> Self {
        let (routes, endings) = (Routes::of(automaton), Endings::of(automaton));
        let mut all = Self::new(automaton);
        endings.from(StateId::ROOT).for_each(|transition| all.add(transition));
        let main = all.steps.len().min(LONGEST_MAIN_PATH);
        let mut chosen = Vec::new();
        for transition in routes.most_used(detail) {
            let known = all.states.len();
            all.add_with_route(transition, &routes);
            let mut last = all.states.get(known..).and_then(|new| new.last().copied());
            while let Some(onward) = last.and_then(|state| endings.from(state).next()) {
                last = onward.1.target.state().filter(|target| !all.has_state(*target));
                all.add(onward);
            }
            chosen.push((all.steps.len(), transition.1.count));
        }

        let mut pairs = FxHashSet::default();
        let fitting = all.steps[main..].iter().take(limits.transitions).take_while(|step| {
            pairs.insert((step.from, step.to));
            step.to <= main + limits.states && pairs.len() <= limits.arrows
        });
        let room = main + fitting.count();
        let (whole, least_uses) =
            chosen.into_iter().rfind(|&(steps, _)| steps <= room).unwrap_or((0, u64::MAX));
        // The last branch is left out if it is unfinished, unless it is much of the drawing.
        let kept = if room - whole <= limits.states / 2 { whole.max(main) } else { room };
        let mut selection = Self { least_uses, ..Self::new(automaton) };
        all.steps[..kept].iter().for_each(|step| selection.add((all.states[step.from], step.edge)));
        selection.mark(endings.from(StateId::ROOT));
        selection
    }

    /// Adds a transition, if it leaves a state that is there and stays in the automaton.
    pub(super) fn add(&mut self, (source, edge): Transition<'a>) {
        if let (Some(&from), Some(target)) = (self.places.get(&source), edge.target.state())
            && !self.has(source, edge.symbol)
        {
            let to = *self.places.entry(target).or_insert(self.states.len());
            self.states.extend((to == self.states.len()).then_some(target));
            self.taken.insert((source, edge.symbol), self.steps.len());
            self.steps.push(Step { from, to, edge, main: false });
        }
    }

    fn add_with_route(&mut self, transition: Transition<'a>, routes: &Routes<'a>) {
        let before = |&(source, _): &Transition<'a>| {
            routes.entries[source.index()].filter(|_| !self.has_state(source))
        };
        let backwards: Vec<_> = std::iter::successors(Some(transition), before).collect();
        backwards.into_iter().rev().for_each(|transition| self.add(transition));
        self.least_uses = transition.1.count;
    }

    /// Makes `path` the main one, if all of it is there.
    pub(super) fn mark(&mut self, path: impl Iterator<Item = Transition<'a>>) {
        let positions = path.map(|(source, edge)| self.taken.get(&(source, edge.symbol)).copied());
        for position in positions.collect::<Option<Vec<_>>>().unwrap_or_default() {
            self.steps[position].main = true;
        }
    }

    pub(crate) fn has_state(&self, state: StateId) -> bool {
        self.places.contains_key(&state)
    }

    pub(crate) fn has(&self, state: StateId, symbol: Symbol) -> bool {
        self.taken.contains_key(&(state, symbol))
    }

    pub(crate) fn is_main(&self, state: StateId, symbol: Symbol) -> bool {
        self.taken.get(&(state, symbol)).is_some_and(|&position| self.steps[position].main)
    }

    /// Whether traces end in `state` as often as they take a drawn transition, or more often than
    /// they go on from there.
    pub(crate) fn shows_ends(&self, state: StateId) -> bool {
        let ends = self.automaton.ends(state);
        ends > 0 && ends >= self.least_uses.min(self.automaton.passes(state))
    }

    /// The share of the training events that it carries, if there were any.
    pub(super) fn share(&self) -> Option<f64> {
        let drawn: f64 = self.steps.iter().map(|step| step.edge.count as f64).sum();
        Some(events(self.automaton)).filter(|&all| all > 0.0).map(|all| drawn / all)
    }

    /// What it leaves out, in words.
    pub(crate) fn omission(&self) -> Option<String> {
        let states = [self.states.len(), self.automaton.states().len()];
        let transitions = [self.steps.len(), self.automaton.edge_count()];
        super::caption::omission(states, transitions, self.share())
    }
}

fn events(automaton: &Automaton) -> f64 {
    automaton.all_edges().iter().map(|edge| edge.count as f64).sum()
}

/// The route to each state whose least used transition is used most, by Prim's algorithm.
struct Routes<'a> {
    automaton: &'a Automaton,
    /// The last transition of each state's route.
    entries: Vec<Option<Transition<'a>>>,
    /// The states that have a route, in the order in which they got it.
    reached: Vec<StateId>,
}

impl<'a> Routes<'a> {
    fn of(automaton: &'a Automaton) -> Self {
        let mut entries = vec![None; automaton.states().len()];
        let (mut reached, mut queue) = (vec![StateId::ROOT], BinaryHeap::new());
        let exits = |place: usize, state| {
            let edges = automaton.edges(state).iter().enumerate();
            edges.map(move |(position, edge)| (edge.count, Reverse((place, position))))
        };
        queue.extend(exits(0, StateId::ROOT));
        while let Some((_, Reverse((place, position)))) = queue.pop() {
            let (source, edge) = (reached[place], &automaton.edges(reached[place])[position]);
            if let Some(target) = edge.target.state().filter(|&target| target != StateId::ROOT)
                && entries[target.index()].is_none()
            {
                entries[target.index()] = Some((source, edge));
                queue.extend(exits(reached.len(), target));
                reached.push(target);
            }
        }
        Self { automaton, entries, reached }
    }

    /// The fewest transitions that carry the share, the most used first. Without counts, all.
    fn most_used(&self, Detail(share): Detail) -> Vec<Transition<'a>> {
        let automaton = self.automaton;
        let exits = |&state: &StateId| automaton.edges(state).iter().map(move |edge| (state, edge));
        let mut transitions: Vec<_> = self.reached.iter().flat_map(exits).collect();
        transitions.retain(|(_, edge)| edge.target.state().is_some());
        transitions.sort_by_key(|(_, edge)| Reverse(edge.count));
        let mut lacking = share * events(automaton);
        if share < 1.0 && lacking > 0.0 {
            transitions.retain(|(_, edge)| {
                let is_needed = lacking > 0.0;
                lacking -= edge.count as f64;
                is_needed
            });
        }
        transitions
    }
}

/// For each state, the first transition of its likeliest way to the end of a trace. It is
/// Dijkstra's algorithm from the ends backwards, where a step costs -ln(uses / visits).
struct Endings<'a>(Vec<Option<&'a Edge>>);

impl<'a> Endings<'a> {
    fn of(automaton: &'a Automaton) -> Self {
        let visits: Vec<u64> = automaton.state_ids().map(|id| automaton.visits(id)).collect();
        let cost = |state: StateId, uses: u64| {
            libm::log(visits[state.index()].max(uses) as f64 / uses as f64)
        };
        let (mut entering, mut endings) = (vec![Vec::new(); visits.len()], Vec::new());
        for state in automaton.state_ids() {
            for edge in automaton.edges(state).iter().filter(|edge| edge.count > 0) {
                if let Some(target) = edge.target.state() {
                    entering[target.index()].push((edge, state.index(), cost(state, edge.count)));
                }
            }
            let ends = Some(automaton.ends(state)).filter(|&ends| ends > 0);
            endings.extend(ends.map(|ends| (state.index(), cost(state, ends))));
        }
        let mut next = vec![None; visits.len()];
        let back = |state: usize| entering[state].iter().copied();
        for (state, entry) in shortest_paths(visits.len(), endings, back) {
            next[state] = entry.map(|(_, edge)| edge);
        }
        Self(next)
    }

    fn from(&self, state: StateId) -> impl Iterator<Item = Transition<'a>> {
        let step = |state: StateId| Some((state, self.0[state.index()]?));
        std::iter::successors(step(state), move |(_, edge)| step(edge.target.state()?))
    }
}
