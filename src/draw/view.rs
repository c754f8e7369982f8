//! The input of every drawing and of FlexFringe's files.

use crate::automaton::{Automaton, Color, StateTally, Target};
use crate::model::Task;
use crate::{Label, Model, StateId};

/// The most labels whose counts are listed in the text of a state.
const MOST_LABELS: usize = 50;

/// An automaton, or a part of it, with the model that names its symbols and labels.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    pub(crate) model: &'a Model,
    pub(crate) automaton: &'a Automaton,
    /// Decides how a drawing is composed.
    pub(super) style: Style,
    /// The rejecting label, if a drawing shows labels.
    pub(super) rejecting: Option<Label>,
    pub(super) with_red: bool,
    /// Whether FlexFringe's files have the counts of transitions, as for a probabilistic heuristic.
    pub(crate) with_counts: bool,
}

/// What a drawing shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Style {
    /// How often the traces take each transition, and where they end.
    Log,
    /// The label of each state.
    Labels,
    /// The output of each transition.
    Mealy,
}

impl Model {
    /// A view of `automaton`, which must be over this model's symbols and labels.
    pub fn view<'a>(&'a self, automaton: &'a Automaton) -> View<'a> {
        let style = match self.task() {
            Task::Outputs => Style::Mealy,
            // A classifier of traces that all had one label has no labels worth drawing.
            Task::Labels if self.labels().len() > 2 || self.ensemble().has_labels() => {
                Style::Labels
            }
            Task::Labels | Task::Anomalies => Style::Log,
        };
        let rejecting = (style == Style::Labels).then(|| self.rejecting_label());
        let with_counts = self.detector().is_ok();
        View { model: self, automaton, style, rejecting, with_red: true, with_counts }
    }
}

impl View<'_> {
    /// The states that are not red, which is what FlexFringe's sinks files hold.
    pub(crate) fn without_red_states(self) -> Self {
        Self { with_red: false, ..self }
    }

    pub(crate) fn states(self) -> impl Iterator<Item = StateId> {
        self.automaton.state_ids().filter(move |&state| self.shows(Target::State(state)))
    }

    /// The id that files give `target`.
    pub(crate) fn id(self, target: Target) -> i32 {
        self.model.settings().learner.root_id.rename(self.automaton.id_of(target))
    }

    pub(crate) fn id_of(self, state: StateId) -> i32 {
        self.id(Target::State(state))
    }

    pub(super) fn is_red(self, state: StateId) -> bool {
        self.automaton.states()[state.index()].color == Color::Red
    }

    pub(crate) fn shows(self, target: Target) -> bool {
        target.state().is_some_and(|state| self.with_red || !self.is_red(state))
    }

    /// FlexFringe's lists of `LABEL:COUNT , ` for the traces that end in `state`, and for those
    /// that pass through it.
    pub(crate) fn counts(self, state: StateId) -> [String; 2] {
        let list = |count: fn(&StateTally) -> u64| {
            let mut counted = self.automaton.tallies(state).iter().filter(|tally| count(tally) > 0);
            let entry = |tally: &StateTally| {
                format!("{}:{} , ", self.model.labels().name(tally.label.0), count(tally))
            };
            let listed: String = counted.by_ref().take(MOST_LABELS).map(entry).collect();
            if counted.next().is_some() { listed + "… " } else { listed }
        };
        [list(|tally| tally.ends), list(|tally| tally.passes)]
    }
}
