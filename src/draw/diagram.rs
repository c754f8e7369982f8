//! The content of a drawing, without coordinates. Study files store these types as JSON, so a new
//! field must be an `Option` or have a default.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::attributes;
use super::mark::Mark;
use super::selection::{Selection, Step};
use super::view::{Style, View};
use crate::{Label, Model, StateId};

/// The most arrows that are laid out. The time to order them grows with the cube of their number.
pub(super) const MOST_ARROWS: usize = 400;

/// The fewest arrows into a last state that each get a copy of it.
const FEWEST_SPLIT: usize = 3;

/// States and arrows. State 0 is the start.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Diagram {
    pub(super) states: Vec<State>,
    /// The most important first.
    pub(super) arrows: Vec<Arrow>,
    /// The size of the whole automaton.
    pub(super) all_states: usize,
    pub(super) all_transitions: usize,
    /// The share of the training events that the drawn transitions carry, if it is known.
    pub(super) share: Option<f64>,
    /// The size of the ensemble.
    pub(crate) members: usize,
    /// The rejecting label, if the drawing shows labels.
    pub(super) rejecting: Option<String>,
    /// Only a Mealy machine has this.
    pub(super) folded: Option<Folded>,
    /// Sentences on the waits and the guards.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) remarks: Vec<String>,
    /// Whether it shows two sides together. Only their differences then have colours.
    #[serde(skip)]
    pub(super) compares: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) id: i32,
    pub(super) visits: u64,
    /// Its label, unless that is the rejecting one.
    pub(super) accepts: Option<String>,
    /// In a drawing without labels, the number of traces that end here, unless it is negligible.
    pub(super) ends: Option<u64>,
    /// In such a drawing, the number of visits that go on in ways that are not drawn, likewise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) left_out: Option<u64>,
    #[serde(skip)]
    pub(super) marks: Vec<Mark>,
    /// In a Mealy machine, the transitions that are written inside the state.
    #[serde(default)]
    pub(super) rules: Vec<Arrow>,
    /// In a Mealy machine, the inputs that training never had here, or that are left out.
    pub(super) lacks: Option<(Naming, Vec<String>)>,
}

/// Transitions between two states that have the same output, or the same class of support.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Arrow {
    pub(super) from: usize,
    pub(super) to: usize,
    pub(super) symbols: Vec<String>,
    /// The uses of each symbol. Files of version 1 have only their sum.
    #[serde(default)]
    pub(super) counts: Vec<u64>,
    /// For each symbol, its strongest guard and its median wait. There are none without times and values.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) details: Vec<[String; 2]>,
    pub(super) uses: u64,
    /// The lowest support among the transitions, in percent.
    pub(super) support: u8,
    /// Whether it is on the main path.
    #[serde(default)]
    pub(super) main: bool,
    pub(super) output: Option<String>,
    #[serde(default)]
    pub(super) naming: Naming,
    /// In a chain, the later transitions, each with the visits that are left out just before it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) chain: Vec<(Option<u64>, Arrow)>,
    #[serde(skip)]
    pub(super) marks: Vec<Mark>,
}

/// How a group of a state's inputs is named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Naming {
    /// One by one.
    #[default]
    Each,
    /// As "any other input": those that neither the state nor the shared loops name.
    Others,
    /// As "any input".
    All,
}

/// The part of a Mealy machine that has no arrows.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Folded {
    /// The inputs on which most states loop, with their outputs.
    pub(super) shared_loops: Vec<(String, String)>,
    /// The number of transitions that the drawing stands for, folded ones included.
    pub(super) transitions: usize,
}

impl Diagram {
    /// The states of `selection`, with `arrows` between them.
    pub(super) fn new(view: View<'_>, selection: &Selection<'_>, mut arrows: Vec<Arrow>) -> Self {
        let View { model, automaton, rejecting, style, .. } = view;
        let name = |label: Label| model.labels().name(label.0).to_owned();

        for arrow in &mut arrows {
            let from = selection.states[arrow.from];
            arrow.details = arrow
                .symbols
                .iter()
                .map_while(|name| attributes::of_transition(view, from, name))
                .collect();
        }
        let state = |(&id, counts): (&StateId, [Option<u64>; 2])| {
            let [ends, left_out] = counts.map(|count| count.filter(|_| style == Style::Log));
            let state = automaton.states()[id.index()];
            let accepts = state.label.filter(|&label| rejecting.is_some_and(|it| it != label));
            State {
                id: state.id,
                visits: automaton.visits(id),
                accepts: accepts.map(name),
                ends,
                left_out,
                ..State::default()
            }
        };
        Self {
            states: selection.states.iter().zip(selection.ends_and_rest()).map(state).collect(),
            arrows,
            all_states: automaton.states().len(),
            all_transitions: automaton.edge_count(),
            share: selection.share(),
            members: model.members().len(),
            rejecting: rejecting.map(name),
            folded: None,
            remarks: attributes::remarks(view),
            compares: false,
        }
    }

    /// Makes one arrow of each chain: a run of single transitions through states that have no other arrow.
    pub(super) fn fold_chains(&mut self) {
        let (mut entries, mut exits) =
            (vec![Vec::new(); self.states.len()], vec![Vec::new(); self.states.len()]);
        for (at, arrow) in self.arrows.iter().enumerate() {
            entries[arrow.to].push(at);
            exits[arrow.from].push(at);
        }
        let is_plain = |arrow: &Arrow| arrow.symbols.len() == 1 && arrow.marks.is_empty();
        let onward = |(place, state): (usize, &State)| {
            let (&[entry], &[exit]) = (&entries[place][..], &exits[place][..]) else { return None };
            let [entry_arrow, exit_arrow] = [entry, exit].map(|at| &self.arrows[at]);
            let is_bare = place > 0 && !state.is_final() && state.marks.is_empty();
            (is_bare
                && is_plain(entry_arrow)
                && is_plain(exit_arrow)
                && entry_arrow.main == exit_arrow.main)
                .then_some(exit)
        };
        let onward = Vec::from_iter(self.states.iter().enumerate().map(onward));
        let kept = Vec::from_iter((0..onward.len()).filter(|&place| onward[place].is_none()));
        let folded = |arrow: &Arrow| {
            let mut arrow = arrow.clone();
            while let Some(next) = onward[arrow.to].map(|at| &self.arrows[at]) {
                arrow.chain.push((self.states[arrow.to].left_out, next.clone()));
                (arrow.to, arrow.uses) = (next.to, arrow.uses.min(next.uses));
            }
            [arrow.from, arrow.to] =
                [arrow.from, arrow.to].map(|it| kept.partition_point(|&place| place < it));
            arrow
        };
        self.arrows =
            self.arrows.iter().filter(|it| onward[it.from].is_none()).map(folded).collect();
        self.states = kept.iter().map(|&place| self.states[place].clone()).collect();
    }

    /// Makes the outline of a log plainer. Its guards are left to the remarks. A state in which many arrows
    /// end is drawn once for each, so that those need not cross the drawing.
    pub(super) fn unclutter(&mut self) {
        for arrow in &mut self.arrows {
            let later = arrow.chain.iter_mut().flat_map(|it| &mut it.1.details);
            arrow.details.iter_mut().chain(later).for_each(|[guard, _]| guard.clear());
        }
        for place in 1..self.states.len() {
            let State { ends, left_out, marks, .. } = &self.states[place];
            let is_last = ends.is_some()
                && left_out.is_none()
                && marks.is_empty()
                && self.arrows.iter().all(|it| it.from != place);
            if !is_last || self.arrows.iter().filter(|it| it.to == place).count() < FEWEST_SPLIT {
                continue;
            }
            for (copy, arrow) in self.arrows.iter_mut().filter(|it| it.to == place).enumerate() {
                if copy > 0 {
                    arrow.to = self.states.len();
                    self.states.push(self.states[place].clone());
                }
                self.states[arrow.to].ends =
                    Some(arrow.chain.last().map_or(arrow.uses, |it| it.1.uses));
            }
        }
    }

    /// The numbers of states and of transitions that its arrows show, those within chains included.
    pub(super) fn size(&self) -> [usize; 2] {
        let chained: usize = self.arrows.iter().map(|arrow| arrow.chain.len()).sum();
        let listed: usize = self.arrows.iter().map(|arrow| arrow.symbols.len()).sum();
        [
            BTreeSet::from_iter(self.states.iter().map(|state| state.id)).len() + chained,
            listed + chained,
        ]
    }

    /// Whether it can be laid out. A diagram from a file may be damaged.
    pub(crate) fn is_sound(&self) -> bool {
        let mut arrows = self.arrows.iter().chain(self.states.iter().flat_map(|s| &s.rules));
        (1..=MOST_ARROWS + 1).contains(&self.states.len())
            && self.arrows.len() <= MOST_ARROWS
            && arrows.all(|arrow| arrow.from.max(arrow.to) < self.states.len())
    }
}

impl State {
    /// Whether it is drawn with a double ring.
    pub(super) fn is_final(&self) -> bool {
        self.accepts.is_some() || self.ends.is_some()
    }
}

impl Arrow {
    /// The arrow of a single transition.
    pub(super) fn of(model: &Model, step: &Step<'_>) -> Self {
        let Step { from, to, edge, main, support } = *step;
        Self {
            from,
            to,
            symbols: vec![model.alphabet().name(edge.symbol.0).to_owned()],
            counts: vec![edge.count],
            details: Vec::new(),
            uses: edge.count,
            support,
            main,
            output: edge.output.map(|output| model.outputs().name(output.0).to_owned()),
            naming: Naming::Each,
            chain: Vec::new(),
            marks: Vec::new(),
        }
    }

    /// Joins the arrows that have the same key into one.
    pub(super) fn grouped<K: Ord>(arrows: impl Iterator<Item = (K, Self)>) -> BTreeMap<K, Self> {
        let mut groups = BTreeMap::<K, Self>::new();
        for (key, arrow) in arrows {
            let Some(group) = groups.get_mut(&key) else {
                groups.insert(key, arrow);
                continue;
            };
            group.symbols.extend(arrow.symbols);
            group.counts.extend(arrow.counts);
            group.uses = group.uses.saturating_add(arrow.uses);
            group.support = group.support.min(arrow.support);
            group.main |= arrow.main;
        }
        groups
    }
}
