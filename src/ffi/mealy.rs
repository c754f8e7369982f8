//! The outputs of a model of Mealy machines as plain structs, which C and C++ share.

use super::plain::{Handle, on_threads};
use super::status::Outcome;
use crate::Sample;
use crate::model::Task;

/// The likeliest output for an input.
#[repr(C)]
pub struct Reply {
    /// The number of the output.
    pub output: u32,
    /// The probability that it is right.
    pub probability: f64,
}

/// How well a model predicts the outputs of traces from their inputs.
#[repr(C)]
pub struct Conformance {
    /// The share of traces with every output right.
    pub trace_accuracy: f64,
    /// The share of steps with the right output.
    pub step_accuracy: f64,
}

impl Handle {
    /// For each trace in turn, the reply to each input.
    pub fn replies(&self, sample: &Sample) -> Outcome<Vec<Reply>> {
        let replies = on_threads(sample, || self.model.replies(sample))??.into_iter().flatten();
        Ok(replies.map(|it| Reply { output: it.output.0, probability: it.probability }).collect())
    }

    pub fn conformance(&self, sample: &Sample) -> Outcome<Conformance> {
        let figure = self.figures(sample, Task::Outputs)?;
        Ok(Conformance {
            trace_accuracy: figure("trace_accuracy"),
            step_accuracy: figure("step_accuracy"),
        })
    }

    /// The output of each of the member's [`transitions`](Self::transitions), if they have any.
    pub fn transition_outputs(&self, member: usize) -> Outcome<Vec<u32>> {
        let edges = self.automaton(member)?.all_edges().iter();
        let inside = edges.filter(|edge| edge.target.state().is_some());
        Ok(inside.filter_map(|edge| Some(edge.output?.0)).collect())
    }
}
