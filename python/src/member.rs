//! One automaton of a model.

use mergeforest::automaton::Automaton;
use mergeforest::flexfringe::dot;
use mergeforest::report::{self, Detail};
use mergeforest::{Model, mealy_dot};
use pyo3::prelude::*;

use crate::work::detached;

/// The source, symbol, target, count and output of a transition.
type Transition<'a> = (u32, &'a str, u32, u64, Option<&'a str>);

#[pyclass(frozen, module = "mergeforest._native")]
pub struct Member {
    model: Model,
    index: usize,
    #[pyo3(get)]
    weight: f64,
    #[pyo3(get)]
    is_representative: bool,
}

impl Member {
    pub fn all(model: &Model) -> Vec<Self> {
        let member = |(index, &weight)| {
            let is_representative = index == model.representative_index();
            Self { model: model.clone(), index, weight, is_representative }
        };
        model.weights().iter().enumerate().map(member).collect()
    }

    fn automaton(&self) -> &Automaton {
        &self.model.members()[self.index]
    }
}

#[pymethods]
impl Member {
    /// The label of each state, the traces that end in it, and its visits.
    fn states(&self) -> Vec<(Option<&str>, u64, u64)> {
        let (automaton, labels) = (self.automaton(), self.model.labels());
        let states = automaton.state_ids().zip(automaton.states());
        states
            .map(|(id, state)| {
                let label = state.label.map(|label| labels.name(label.0));
                (label, automaton.ends(id), automaton.visits(id))
            })
            .collect()
    }

    fn rejecting_label(&self) -> &str {
        self.model.labels().name(self.model.rejecting_label().0)
    }

    fn transitions(&self) -> Vec<Transition<'_>> {
        let (automaton, model) = (self.automaton(), &self.model);
        let edges =
            automaton.state_ids().flat_map(|id| automaton.edges(id).iter().map(move |e| (id, e)));
        edges
            .filter_map(|(source, edge)| {
                let symbol = model.alphabet().name(edge.symbol.0);
                let output = edge.output.map(|output| model.outputs().name(output.0));
                Some((source.0, symbol, edge.target.state()?.0, edge.count, output))
            })
            .collect()
    }

    /// The outputs of a transition, with their training steps.
    fn outputs(&self, source: u32, symbol: &str) -> Vec<(&str, u32)> {
        let (automaton, model) = (self.automaton(), &self.model);
        let state = automaton.state_ids().nth(source as usize).into_iter();
        let outputs = state.flat_map(|state| automaton.outputs(state, model.symbol(symbol)));
        outputs.map(|it| (model.outputs().name(it.output.0), it.count)).collect()
    }

    fn svg(&self, py: Python<'_>, detail: Option<f64>) -> PyResult<String> {
        detached(py, || match detail.map(Detail::new).transpose()? {
            Some(detail) => report::drawing_in_detail(&self.model, self.automaton(), detail),
            None => Ok(report::drawing(&self.model, self.automaton())),
        })
    }

    /// In the dialect of the Automata Wiki, or else as a drawing.
    fn dot(&self, wiki: bool) -> PyResult<String> {
        let mut bytes = Vec::new();
        match wiki {
            true => mealy_dot::write(&mut bytes, &self.model, self.automaton())?,
            false => dot::write(&mut bytes, self.model.view(self.automaton()))?,
        }
        Ok(String::from_utf8_lossy(&bytes).into_owned())
    }
}
