//! Follows a feed of events in a fixed model.

use mergeforest::predictor::{Alert, Wanted};
use mergeforest::sample::NamedEvent;
use pyo3::prelude::*;

use crate::error::exception;
use crate::model::Model;

/// The id, the occasion, the flag, the p-value, the score, the position, the symbol and the reason.
type Fields = (String, &'static str, bool, Option<f64>, f64, usize, String, Option<String>);

#[pyclass(module = "mergeforest._native")]
pub struct Monitor(mergeforest::stream::Monitor);

fn fields(alerts: Vec<Alert>) -> Vec<Fields> {
    let fields = |Alert { id, when, score, position, symbol, reason, .. }| {
        (
            id,
            when.name(),
            score.anomalous,
            score.p_value,
            score.anomaly_score,
            position,
            symbol,
            reason,
        )
    };
    alerts.into_iter().map(fields).collect()
}

#[pymethods]
impl Monitor {
    #[new]
    fn new(model: &Model, steps: bool) -> PyResult<Self> {
        let mut wanted = Wanted::default();
        (wanted.explain, wanted.steps) = (true, steps);
        let monitor = |own| mergeforest::stream::Monitor::new(own, model.0.settings(), &wanted);
        model.0.automata().and_then(monitor).map(Self).map_err(exception)
    }

    fn add(
        &mut self,
        id: &str,
        symbol: &str,
        time: Option<f64>,
        values: Vec<(String, String)>,
    ) -> PyResult<Vec<Fields>> {
        let values = Vec::from_iter(values.iter().map(|(name, text)| (&**name, &**text)));
        self.0
            .add_named(id, NamedEvent { symbol, time, values: &values })
            .map(fields)
            .map_err(exception)
    }

    fn finish(&mut self) -> Vec<Fields> {
        fields(self.0.finish())
    }
}
