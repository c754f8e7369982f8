//! What a drawing says of waits and guards.

use super::view::View;
use crate::StateId;
use crate::automaton::Target;
use crate::model::attributes::Attributes;
use crate::model::words::duration;

/// A longer condition is left to the remarks.
const LONGEST_CONDITION: usize = 44;

/// Those of the model, which belong to the states of its representative.
fn attributes(view: View<'_>) -> Option<&Attributes> {
    view.model
        .voters
        .attributes
        .as_deref()
        .filter(|_| std::ptr::eq(view.automaton, view.model.representative()))
}

/// The guard and the median wait of the transition on the symbol `name`, if the model has either kind.
pub(super) fn of_transition(view: View<'_>, from: StateId, name: &str) -> Option<[String; 2]> {
    let (attributes, symbol) = (attributes(view)?, view.model.symbol(name).0);
    let enters = |last: u32| {
        view.automaton
            .all_edges()
            .iter()
            .any(|edge| edge.symbol.0 == last && edge.target == Target::State(from))
    };
    let guard = attributes.statements.iter().find(|it| {
        it.step.is_some_and(|[last, next]| next == symbol && enters(last))
            && it.condition.chars().count() <= LONGEST_CONDITION
    });
    let guard = guard.map(|it| format!(" [{}]", it.condition.replace('`', "")));
    let wait = attributes
        .waits
        .median(from.0, symbol)
        .map(|seconds| format!(" · {}", duration(seconds, 2)));
    Some([guard, wait].map(Option::unwrap_or_default))
}

/// The sentences under the drawing.
pub(super) fn remarks(view: View<'_>) -> Vec<String> {
    let Some(attributes) = attributes(view) else { return Vec::new() };
    let waits = attributes.waits.words_on_most_time(view.model.alphabet());
    let waits =
        waits.map(|words| format!("After “·” stands the median wait before an event; {words}."));
    waits
        .into_iter()
        .chain(attributes.statements.iter().map(|it| format!("Guard: {}.", it.text)))
        .collect()
}
