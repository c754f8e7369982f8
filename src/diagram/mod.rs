//! What a drawing of an automaton shows, without places. Both SVG and dot are written from it.
//!
//! [`selection`] chooses the transitions, [`support`] says how sure the ensemble is of each,
//! [`mealy`] folds what repeats in a Mealy machine, and [`caption`] puts it all in words.

pub(crate) mod caption;
mod mealy;
mod selection;
mod support;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use self::caption::COLUMNS;
pub(crate) use self::selection::Selection;
use self::selection::{Limits, Step};
pub(crate) use self::support::{DEGREES, degree};
use crate::automaton::Automaton;
use crate::{Error, Label, Model, Result};

/// An automaton with more states, arrows or lines of labels than this cannot be read whole.
const WHOLE_STATES: usize = 30;
const WHOLE_ARROWS: usize = 56;
const WHOLE_LINES: usize = 200;

/// Without labels a rare transition decides nothing, so only this many are drawn whole.
const WHOLE_UNLABELLED_TRANSITIONS: usize = 20;

/// What is drawn of a larger one.
const USUAL_SHARE: f64 = 0.95;
const USUAL_LIMITS: Limits = Limits { states: 20, arrows: 32, transitions: 120 };

/// The most arrows that are laid out. The time to untangle them grows with their cube.
pub(crate) const MOST_ARROWS: usize = 400;

/// The colours of the main path and of other arrows.
pub(crate) const MAIN: &str = "#0b5cad";
pub(crate) const OTHER: &str = "#7d8794";

/// How much of an automaton to draw: the most used transitions that together carry a share of the
/// training events, and those that lead to them from the start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Detail(f64);

impl Detail {
    /// Every transition.
    pub const ALL: Self = Self(1.0);

    /// Fails unless `share` is above 0 and at most 1.
    pub fn new(share: f64) -> Result<Self> {
        match share > 0.0 && share <= 1.0 {
            true => Ok(Self(share)),
            false => Err(Error::Setting(format!(
                "--detail is a share of the events, above 0 and at most 1, such as 0.9; not {share}"
            ))),
        }
    }
}

/// States and arrows. State 0 is the start. Studies store it, so a new field needs a default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Diagram {
    pub(crate) states: Vec<State>,
    /// The most important first.
    pub(crate) arrows: Vec<Arrow>,
    /// The size of the whole automaton.
    pub(crate) all_states: usize,
    pub(crate) all_transitions: usize,
    /// The share of the training events that the drawn transitions carry, if it is known.
    #[serde(default)]
    pub(crate) share: Option<f64>,
    pub(crate) members: usize,
    /// None if the model has no labels.
    pub(crate) rejecting: Option<String>,
    /// What a Mealy machine shows without arrows.
    #[serde(default)]
    pub(crate) folded: Option<Folded>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    pub(crate) id: i32,
    pub(crate) visits: u64,
    /// Its label, unless that is the rejecting one.
    pub(crate) accepts: Option<String>,
    /// Without labels, how many traces end here, unless they are too few to draw.
    #[serde(default)]
    pub(crate) ends: Option<u64>,
    /// In a Mealy machine, the transitions that are written inside the state.
    #[serde(default)]
    pub(crate) rules: Vec<Arrow>,
    /// In a Mealy machine, the inputs that training never had here, or that are left out.
    #[serde(default)]
    pub(crate) lacks: Option<(Naming, Vec<String>)>,
}

/// Transitions between two states that have the same output, or the same degree of sureness.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Arrow {
    pub(crate) from: usize,
    pub(crate) to: usize,
    pub(crate) symbols: Vec<String>,
    /// The uses of each symbol. Version 1 stored only their sum.
    #[serde(default)]
    pub(crate) counts: Vec<u64>,
    pub(crate) uses: u64,
    /// The lowest support among them, in percent.
    pub(crate) support: u8,
    /// Whether it is on the main path.
    #[serde(default)]
    pub(crate) main: bool,
    #[serde(default)]
    pub(crate) output: Option<String>,
    #[serde(default)]
    pub(crate) naming: Naming,
}

/// How some inputs of a state are named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Naming {
    #[default]
    Each,
    /// As those that neither the state nor the shared loops name.
    Others,
    /// As all inputs.
    All,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Folded {
    /// The inputs that leave most states as they are, with their outputs.
    pub(crate) shared_loops: Vec<(String, String)>,
    /// The transitions that the drawing stands for.
    pub(crate) transitions: usize,
}

impl Diagram {
    /// Without a `detail`, as much as can be read at a glance.
    pub(crate) fn of(model: &Model, automaton: &Automaton, detail: Option<Detail>) -> Self {
        if model.transducer().is_ok() {
            return mealy::diagram(model, automaton, detail);
        } else if let Some(detail) = detail {
            return Self::plain(model, &Selection::carrying(automaton, detail));
        }
        let transitions = match has_labels(model, automaton) {
            true => WHOLE_LINES * COLUMNS,
            false => WHOLE_UNLABELLED_TRANSITIONS,
        };
        let lines = |of: &Self| of.arrows.iter().map(|a| a.lines(COLUMNS).len()).sum::<usize>();
        (automaton.states().len() <= WHOLE_STATES && automaton.edge_count() <= transitions)
            .then(|| Self::plain(model, &Selection::carrying(automaton, Detail::ALL)))
            .filter(|whole| whole.arrows.len() <= WHOLE_ARROWS && lines(whole) <= WHOLE_LINES)
            .unwrap_or_else(|| {
                let outline = Selection::outline(automaton, Detail(USUAL_SHARE), USUAL_LIMITS);
                Self::plain(model, &outline)
            })
    }

    fn plain(model: &Model, selection: &Selection<'_>) -> Self {
        let automaton = selection.automaton;
        let labelled = has_labels(model, automaton);
        // Without labels the arrows are a record of the log, whatever other members make of it.
        let supports = match labelled {
            true => support::of(model, selection),
            false => vec![100; selection.steps.len()],
        };
        let mut steps: Vec<_> = selection.steps.iter().zip(supports).collect();
        steps.sort_by_key(|(step, _)| Reverse((step.main, step.edge.count)));
        let mut grouped = BTreeMap::new();
        for (step, support) in steps {
            let key = (step.from, step.to, degree(support));
            grouped.entry(key).or_insert_with(|| Arrow::along(step)).add(model, step, support);
        }
        let mut diagram = Self::without_arrows(model, selection);
        diagram.arrows = grouped.into_values().collect();
        diagram.arrows.sort_by_key(|arrow| Reverse((arrow.main, arrow.uses)));

        let name = |label: Label| model.labels().name(label.0).to_owned();
        diagram.rejecting = labelled.then(|| name(model.rejecting_label()));
        for (state, &id) in diagram.states.iter_mut().zip(&selection.states) {
            if labelled {
                let label = automaton.states()[id.index()].label;
                state.accepts = label.filter(|&label| label != model.rejecting_label()).map(name);
            } else {
                state.ends = selection.shows_ends(id).then(|| automaton.ends(id));
            }
        }
        diagram
    }

    fn without_arrows(model: &Model, selection: &Selection<'_>) -> Self {
        let automaton = selection.automaton;
        let state = |&id: &crate::StateId| State {
            id: automaton.states()[id.index()].id,
            visits: automaton.visits(id),
            accepts: None,
            ends: None,
            rules: Vec::new(),
            lacks: None,
        };
        Self {
            states: selection.states.iter().map(state).collect(),
            arrows: Vec::new(),
            all_states: automaton.states().len(),
            all_transitions: automaton.edge_count(),
            share: selection.share(),
            members: model.members().len(),
            rejecting: None,
            folded: None,
        }
    }

    /// How many transitions it stands for.
    fn transitions(&self) -> usize {
        match &self.folded {
            Some(folded) => folded.transitions,
            None => self.arrows.iter().map(|arrow| arrow.symbols.len()).sum(),
        }
    }

    /// Whether it can be laid out. One from a file may be damaged.
    pub(crate) fn is_sound(&self) -> bool {
        let mut arrows = self.arrows.iter().chain(self.states.iter().flat_map(|s| &s.rules));
        (1..=MOST_ARROWS + 1).contains(&self.states.len())
            && self.arrows.len() <= MOST_ARROWS
            && arrows.all(|arrow| arrow.from.max(arrow.to) < self.states.len())
    }
}

impl Arrow {
    /// An arrow where `step` runs, as yet without symbols.
    fn along(step: &Step<'_>) -> Self {
        Self { from: step.from, to: step.to, support: 100, ..Self::default() }
    }

    /// The width of its line in a Mealy machine, where uses tell more of the tests than of it.
    pub(crate) fn mealy_width(&self) -> f64 {
        if self.main { 4.0 } else { 1.3 }
    }

    fn add(&mut self, model: &Model, step: &Step<'_>, support: u8) {
        self.symbols.push(model.alphabet().name(step.edge.symbol.0).to_owned());
        self.counts.push(step.edge.count);
        self.uses = self.uses.saturating_add(step.edge.count);
        self.support = self.support.min(support);
        self.main |= step.main;
    }
}

/// Whether labels tell the automaton's traces apart. A model that was learned without labels has
/// two all the same, which nobody gave it.
pub(crate) fn has_labels(model: &Model, automaton: &Automaton) -> bool {
    let mut labels = automaton.state_ids().flat_map(|id| automaton.tallies(id)).map(|t| t.label);
    let first = labels.next();
    model.labels().len() > 2 || labels.any(|label| Some(label) != first)
}

/// The width of the line of an arrow with so many `uses`, where the most used has `most`.
pub(crate) fn line_width(uses: u64, most: u64) -> f64 {
    const WIDEST: f64 = 7.0;
    1.0 + (WIDEST - 1.0) * uses as f64 / most.max(1) as f64
}
