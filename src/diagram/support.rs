//! How sure an ensemble is of the transitions of one member.

use rustc_hash::FxHashMap;

use super::Selection;
use crate::{Model, StateId};

/// The lowest support, in percent, of each degree of sureness but the last.
pub(crate) const DEGREES: [u8; 2] = [90, 50];

/// The position of `support` among the [`DEGREES`], from sure to unsure.
pub(crate) fn degree(support: u8) -> usize {
    DEGREES.iter().filter(|&&lowest| support < lowest).count()
}

/// For each step, the percentage of the members' weight that has it too.
///
/// Members share no states, so routes stand in for them: a member's state is the first drawn
/// state whose route ends there. A state's route is made of the steps that first entered it.
pub(super) fn of(model: &Model, selection: &Selection<'_>) -> Vec<u8> {
    let mut weights = vec![0.0; selection.steps.len()];
    for (member, weight) in model.members().iter().zip(model.weights()) {
        let mut ends = vec![Some(StateId::ROOT)];
        let mut places = FxHashMap::from_iter([(StateId::ROOT, 0)]);
        for (sum, step) in weights.iter_mut().zip(&selection.steps) {
            let edge = ends[step.from].and_then(|state| member.edge(state, step.edge.symbol));
            let end = edge.and_then(|edge| edge.target.state());
            if step.to == ends.len() {
                ends.push(end);
                end.map(|state| places.entry(state).or_insert(step.to));
            }
            if end.is_some_and(|state| places.get(&state) == Some(&step.to))
                && edge.is_some_and(|edge| edge.output == step.edge.output)
            {
                *sum += weight;
            }
        }
    }
    let total: f64 = model.weights().iter().sum();
    weights.into_iter().map(|weight| (100.0 * weight / total).round() as u8).collect()
}
