//! Makes the diagram of an automaton, and decides whether it is small enough to draw whole.

use std::cmp::Reverse;

use super::caption::COLUMNS;
use super::diagram::{Arrow, Diagram};
use super::mark::Mark;
use super::mealy;
use super::pen::support_class;
use super::selection::{Detail, Selection};
use super::view::{Style, View};
use crate::automaton::Automaton;
use crate::model::Members;
use crate::{Model, Result, Sample, StateId, Symbol};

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
        Self::marked(view, detail, &[])
    }

    /// The diagram of an `automaton` over the symbols of `sample`, with `marks` on what has changed.
    /// The first marks are the last to be left out.
    pub(crate) fn of_changes(
        sample: &Sample,
        automaton: Automaton,
        marks: &[Mark],
    ) -> Result<Self> {
        let model = Model::over(sample, Members::equal(vec![automaton]), None)?;
        Ok(Self { compares: true, ..Self::marked(model.view(model.representative()), None, marks) })
    }

    fn marked(view: View<'_>, detail: Option<Detail>, marks: &[Mark]) -> Self {
        let View { model, automaton, style, .. } = view;
        let (most_transitions, is_log) = match style {
            Style::Mealy => return mealy::diagram(view, detail),
            Style::Labels => (WHOLE_LINES * COLUMNS, false),
            Style::Log => (WHOLE_UNLABELLED_TRANSITIONS, true),
        };
        let draw = |mut selection: Selection<'_>| {
            // Without labels the arrows record the log, so the other members have no say in them.
            if !is_log {
                selection.measure_support(model);
            }
            let mut diagram = Self::new(view, &selection, arrows(view, &selection, marks));
            for (state, &id) in diagram.states.iter_mut().zip(&selection.states) {
                state.marks = marks_on(marks, id, None);
            }
            if is_log {
                diagram.fold_chains();
            }
            diagram
        };
        if let Some(detail) = detail {
            return draw(Selection::carrying(automaton, detail));
        }
        let lines = |of: &Self| of.arrows.iter().map(|a| a.lines(COLUMNS).len()).sum::<usize>();
        (automaton.states().len() <= WHOLE_STATES && automaton.edge_count() <= most_transitions)
            .then(|| draw(Selection::carrying(automaton, Detail::ALL)))
            .filter(|whole| whole.arrows.len() <= WHOLE_ARROWS && lines(whole) <= WHOLE_LINES)
            .unwrap_or_else(|| {
                let mut outline = draw(Selection::outline(automaton, is_log, marks));
                if is_log {
                    outline.unclutter();
                }
                outline
            })
    }
}

fn marks_on(marks: &[Mark], state: StateId, symbol: Option<Symbol>) -> Vec<Mark> {
    marks.iter().filter(|mark| (mark.state, mark.symbol) == (state, symbol)).cloned().collect()
}

/// One arrow for each pair of states and class of support, and one for each marked transition. The
/// main path and the most used come first, both among the arrows and among the symbols of each.
fn arrows(view: View<'_>, selection: &Selection<'_>, marks: &[Mark]) -> Vec<Arrow> {
    let importance = |arrow: &Arrow| Reverse((arrow.main, arrow.uses));
    let mut single = Vec::from_iter(selection.steps.iter().map(|step| Arrow {
        marks: marks_on(marks, selection.states[step.from], Some(step.edge.symbol)),
        ..Arrow::of(view.model, step)
    }));
    single.sort_by_key(importance);
    let key = |it: &Arrow| {
        (it.from, it.to, support_class(it.support), it.marks.first().map(|it| it.symbol))
    };
    let mut arrows =
        Vec::from_iter(Arrow::grouped(single.into_iter().map(|it| (key(&it), it))).into_values());
    arrows.sort_by_key(importance);
    arrows
}
