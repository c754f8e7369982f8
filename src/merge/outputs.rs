//! The heuristic `mealy`: states must agree on the output of each input, and score the agreements.

use super::evidence::{Evidence, Pair};
use super::table::{self, NONE, Table};
use super::tree::PrefixTree;
use crate::{Sample, StateId, Symbol};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Outputs {
    /// By state and input. As in FlexFringe, the end of a trace is one more input.
    outputs: Table,
}

impl Outputs {
    /// The outputs of `sample`, whose tree is `tree`. Where they contradict each other, the last counts.
    pub(crate) fn new(tree: &PrefixTree, sample: &Sample) -> Self {
        let mut outputs = Table::new(tree.len(), tree.symbols + 1);
        for trace in sample.iter() {
            let steps = trace.symbols.iter().zip(trace.outputs);
            let end = steps.fold(StateId::ROOT, |node, (&input, output)| {
                outputs.set(node, input, output.0);
                StateId(tree.children.get(node, input))
            });
            outputs.set(end, Symbol::new(tree.symbols), 0);
        }
        outputs.settle();
        Self { outputs }
    }
}

impl Evidence for Outputs {
    const REFUSALS_LAST: bool = true;
    type Sum = u32;
    type Mark = table::Mark;

    #[inline]
    fn weigh(&mut self, Pair { left, right, .. }: Pair, sum: &mut u32) -> bool {
        self.outputs.row(right).all(|(input, output)| {
            let own = self.outputs.get(left, input);
            *sum += u32::from(own == output);
            own == output || own == NONE
        })
    }

    fn total(&self, sum: u32) -> Option<f64> {
        Some(sum.into())
    }

    #[inline]
    fn join(&mut self, left: StateId, right: StateId) {
        self.outputs.join_row(left, right, |own, other| if own == NONE { other } else { own });
    }

    fn mark(&self) -> table::Mark {
        self.outputs.mark()
    }

    fn rollback(&mut self, mark: table::Mark) {
        self.outputs.rollback(mark);
    }
}
