//! FlexFringe's files: [`ini`] settings, [`json`] and [`dot`] models, and [`result`] tables.
//!
//! [`Model::load`] reads every dialect of its models. The writers take a [`View`].
//!
//! ```
//! use mergeforest::flexfringe::{dot, ini::Ini};
//! use mergeforest::{Sample, Settings, files::Text, learn};
//!
//! let mut settings = Settings::default();
//! Ini::parse(&Text::new("edsm.ini", "heuristic-name = evidence_driven"))?.apply(&mut settings)?;
//! let mut sample = Sample::default();
//! sample.push(Some("1"), ["a"])?;
//! let model = learn(&sample, &settings, &())?.model;
//!
//! let mut drawing = Vec::new();
//! dot::write(&mut drawing, model.view(model.representative()))?;
//! assert!(String::from_utf8(drawing)?.contains("-1 -> -1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
pub(crate) mod dialects;
pub mod dot;
pub mod ini;
pub mod json;
mod overrides;
pub mod result;
mod route;
mod vintage;

pub use self::overrides::Overrides;
use crate::automaton::{Automaton, Color, StateTally, Target};
use crate::{Model, StateId};

/// An automaton, or a part of it, with the model that names its symbols and labels.
#[derive(Clone, Copy, Debug)]
pub struct View<'a> {
    model: &'a Model,
    automaton: &'a Automaton,
    with_red: bool,
    /// Whether the counts of transitions are written, as FlexFringe's probabilistic heuristics do.
    with_counts: bool,
}

impl Model {
    /// A view of `automaton`, which must be over this model's symbols and labels.
    pub fn view<'a>(&'a self, automaton: &'a Automaton) -> View<'a> {
        View { model: self, automaton, with_red: true, with_counts: self.detector().is_ok() }
    }
}

impl View<'_> {
    /// The states that are not red, which is what FlexFringe's sinks files hold.
    #[must_use]
    pub fn without_red_states(self) -> Self {
        Self { with_red: false, ..self }
    }

    fn states(self) -> impl Iterator<Item = StateId> + Clone {
        self.automaton.state_ids().filter(move |&state| self.shows(Target::State(state)))
    }

    /// The id that files give `target`.
    fn id(self, target: Target) -> i32 {
        self.model.settings().learner.root_id.rename(self.automaton.id_of(target))
    }

    fn id_of(self, state: StateId) -> i32 {
        self.id(Target::State(state))
    }

    fn shows(self, target: Target) -> bool {
        let is_red = |state: StateId| self.automaton.states()[state.index()].color == Color::Red;
        target.state().is_some_and(|state| self.with_red || !is_red(state))
    }

    /// `LABEL:COUNT , ` for each label with a count, as in the text of a state.
    fn counts(self, state: StateId, count: fn(&StateTally) -> u64) -> String {
        const LISTED: usize = 50;
        let mut counted = self.automaton.tallies(state).iter().filter(|tally| count(tally) > 0);
        let entry = |tally: &StateTally| {
            format!("{}:{} , ", self.model.labels().name(tally.label.0), count(tally))
        };
        let listed: String = counted.by_ref().take(LISTED).map(entry).collect();
        if counted.next().is_some() { listed + "… " } else { listed }
    }
}
