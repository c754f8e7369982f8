//! Makes the diagram of an automaton, and decides whether it is small enough to draw whole.

use std::cmp::Reverse;

use super::caption::COLUMNS;
use super::diagram::{Arrow, Diagram};
use super::mealy;
use super::pen::support_class;
use super::selection::{Detail, Selection};
use super::view::View;
use crate::model::Task;

/// A drawing with more states, arrows or lines of labels than these is no longer legible.
const WHOLE_STATES: usize = 30;
const WHOLE_ARROWS: usize = 56;
const WHOLE_LINES: usize = 200;

/// The most transitions of an automaton without labels that is drawn whole. It is low because a
/// rare transition decides no label there.
const WHOLE_UNLABELLED_TRANSITIONS: usize = 20;

impl Diagram {
    /// Without a `detail`, a small automaton is drawn whole and a large one in outline.
    pub(crate) fn of(view: View<'_>, detail: Option<Detail>) -> Self {
        let View { model, automaton, task, .. } = view;
        // Without labels the arrows record the log, so the other members have no say in them.
        let (most_transitions, shows_support) = match task {
            Task::Outputs => return mealy::diagram(view, detail),
            Task::Labels => (WHOLE_LINES * COLUMNS, true),
            Task::Anomalies => (WHOLE_UNLABELLED_TRANSITIONS, false),
        };
        let draw = |mut selection: Selection<'_>| {
            if shows_support {
                selection.measure_support(model);
            }
            Self::new(view, &selection, arrows(view, &selection))
        };
        if let Some(detail) = detail {
            return draw(Selection::carrying(automaton, detail));
        }
        let lines = |of: &Self| of.arrows.iter().map(|a| a.lines(COLUMNS).len()).sum::<usize>();
        (automaton.states().len() <= WHOLE_STATES && automaton.edge_count() <= most_transitions)
            .then(|| draw(Selection::carrying(automaton, Detail::ALL)))
            .filter(|whole| whole.arrows.len() <= WHOLE_ARROWS && lines(whole) <= WHOLE_LINES)
            .unwrap_or_else(|| draw(Selection::outline(automaton)))
    }
}

/// One arrow for each pair of states and class of support. The main path and the most used come
/// first, both among the arrows and among the symbols of each.
fn arrows(view: View<'_>, selection: &Selection<'_>) -> Vec<Arrow> {
    let importance = |arrow: &Arrow| Reverse((arrow.main, arrow.uses));
    let mut single = Vec::from_iter(selection.steps.iter().map(|step| Arrow::of(view.model, step)));
    single.sort_by_key(importance);
    let keyed = single.into_iter().map(|it| ((it.from, it.to, support_class(it.support)), it));
    let mut arrows = Vec::from_iter(Arrow::grouped(keyed).into_values());
    arrows.sort_by_key(importance);
    arrows
}
