//! What a report shows of one model, beyond its scores.

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::diagram::Diagram;
use crate::metrics::Agreement;
use crate::{Model, Sample};

/// The most members in a heat map.
const MOST_MEMBERS: usize = 50;

/// The most disputed traces, and the most symbols kept of each.
const MOST_TRACES: usize = 8;
const MOST_SYMBOLS: usize = 40;

/// How a model's members agree on a sample, and its representative.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Portrait {
    /// The members in `agreement`, from 1: all, or an evenly spaced choice.
    pub(crate) members: Vec<usize>,
    /// For each two of them, the percentage of traces that they answer alike.
    pub(crate) agreement: Vec<Vec<u8>>,
    pub(crate) disputes: Vec<Dispute>,
    pub(crate) diagram: Diagram,
}

/// A trace on which the members disagree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Dispute {
    pub(crate) line: u32,
    pub(crate) length: usize,
    /// Its first symbols.
    pub(crate) symbols: Vec<String>,
    pub(crate) label: Option<String>,
    pub(crate) predicted: String,
    /// The share of the weights that is behind `predicted`.
    pub(crate) share: f64,
}

impl Dispute {
    pub(crate) fn is_wrong(&self) -> bool {
        self.label.as_ref().is_some_and(|label| *label != self.predicted)
    }
}

impl Portrait {
    /// The portrait of `model` on `sample`.
    pub(super) fn of(model: &Model, sample: &Sample) -> Self {
        let (all, agreement) = (model.members().len(), Agreement::of(model, sample));
        let shown = all.min(MOST_MEMBERS);
        let members = (0..shown).map(|place| place * (all - 1) / (shown - 1).max(1));
        let percent = |a, b| Some((100.0 * agreement.between(a, b)?).round() as u8);
        let rows = members.clone().map(|a| members.clone().map(|b| percent(a, b)).collect());
        Self {
            agreement: rows.collect::<Option<_>>().unwrap_or_default(),
            members: members.map(|member| member + 1).collect(),
            disputes: disputes(model, sample),
            diagram: Diagram::of(model, model.representative(), None),
        }
    }

    pub(super) fn is_sound(&self) -> bool {
        self.diagram.is_sound() && self.agreement.len() <= self.members.len()
    }
}

/// The distinct traces whose leading label has the smallest share of the vote.
fn disputes(model: &Model, sample: &Sample) -> Vec<Dispute> {
    let mut split = Vec::new();
    for answers in model.answers(sample) {
        for trace in answers.traces() {
            let shares = answers.shares(trace);
            if shares.len() > 1 {
                let lead = shares.iter().map(|share| share.1).fold(0.0, f64::max);
                let label = answers.prediction(trace).label;
                let behind = shares.iter().find(|share| share.0 == label);
                split.push((lead, sample.trace(trace), label, behind.map_or(0.0, |share| share.1)));
            }
        }
    }
    split.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.symbols.len().cmp(&b.1.symbols.len())));
    let mut seen = FxHashSet::default();
    let distinct = split.into_iter().filter(|(_, trace, ..)| seen.insert(trace.symbols));
    let disputes = distinct.take(MOST_TRACES).map(|(_, trace, predicted, share)| {
        let symbols = trace.symbols.iter().take(MOST_SYMBOLS);
        Dispute {
            line: trace.origin.line,
            length: trace.symbols.len(),
            symbols: symbols.map(|symbol| sample.alphabet().name(symbol.0).to_owned()).collect(),
            label: trace.label.map(|label| sample.labels().name(label.0).to_owned()),
            predicted: model.labels().name(predicted.0).to_owned(),
            share,
        }
    });
    disputes.collect()
}
