//! A first table by state merging, which finds large machines that annealing would not grow.

use std::borrow::Cow;

use super::steps::Steps;
use super::table::Table;
use crate::automaton::Color;
use crate::merge::greedy::greedy;
use crate::merge::merger::Merger;
use crate::merge::outputs::Outputs;
use crate::merge::tree::PrefixTree;
use crate::settings::{Bound, Merging};
use crate::{Context, Result, Sample, Symbol};

/// Merging gives up at so many states, or once a table of them would have so many counts. Outputs
/// that no machine explains would otherwise take quadratic time.
const MOST_STATES: usize = 5000;
const MOST_COUNTS: usize = 1 << 23;

/// The targets of the machine that the heuristic `mealy` finds in `sample`, with the outputs that
/// `table` leaves after denoising.
pub(super) fn targets(
    sample: &Sample,
    steps: &Steps,
    table: Option<&Table<'_>>,
    context: &Context<'_>,
) -> Result<Option<Vec<u32>>> {
    let tree = PrefixTree::new(sample);
    let traces = sample.iter().map(|trace| {
        let denoised = table.map(|table| table.denoised(trace.symbols, trace.outputs));
        (trace.symbols, denoised.map_or(Cow::Borrowed(trace.outputs), Cow::Owned))
    });
    let most = MOST_STATES.min(MOST_COUNTS / steps.pairs.len());
    let most_red_states = Bound(Some(most as u32));
    let rules = Merging { largest_blue: true, most_red_states, ..Merging::default() };
    let mut merger = Merger::new(&tree, Outputs::new(&tree, traces), &rules);
    if !greedy(&mut merger, 0, &context.part(0.0, 0.0))? || merger.engine.reds().len() >= most {
        return Ok(None);
    }
    let machine = merger.states_up_to(Color::Red).finish(steps.inputs(), 1)?;
    let target = |state, input| machine.next(state, Symbol::new(input)).unwrap_or(state).0 + 1;
    let rows =
        machine.state_ids().flat_map(|state| (0..steps.inputs()).map(move |i| target(state, i)));
    Ok(Some(std::iter::repeat_n(1, steps.inputs()).chain(rows).collect()))
}
