//! What a report shows of the anomaly scores of test traces.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::Excerpt;
use super::excerpt::MOST_TRACES;
use crate::model::detector::most_anomalous;
use crate::{Model, Result, Sample, metrics};

/// About how many bars the scores are divided into.
const BINS: f64 = 48.0;

/// The least range of the bars, so that equal scores do not fill the whole width.
const LEAST_SPAN: f64 = 2.0;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Anomalies {
    /// The bins that have traces, in order.
    pub(crate) bins: Vec<Bin>,
    /// The score above which a trace is flagged, if any is.
    pub(crate) threshold: Option<f64>,
    pub(crate) flagged: usize,
    /// Distinct traces, the highest score first.
    pub(crate) worst: Vec<Suspect>,
}

/// The traces whose score is above `low`, and at most `high`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Bin {
    pub(crate) low: f64,
    pub(crate) high: f64,
    /// Those that are normal or have no label, and those that are faulty.
    pub(crate) traces: [usize; 2],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Suspect {
    pub(crate) excerpt: Excerpt,
    /// How many test traces have these events.
    pub(crate) copies: usize,
    pub(crate) label: Option<String>,
    pub(crate) score: f64,
    pub(crate) p_value: Option<f64>,
    pub(crate) flagged: bool,
}

impl Anomalies {
    /// See [`metrics::faults`] for `normal`.
    pub(super) fn of(model: &Model, sample: &Sample, normal: Option<&str>) -> Result<Self> {
        let detector = model.detector()?;
        let scores = model.checked_scores(sample)?;
        let values: Vec<f64> = scores.iter().map(|score| score.anomaly_score).collect();
        let threshold = Some(detector.threshold()).filter(|threshold| threshold.is_finite());

        let (mut copies, mut ranked) =
            (FxHashMap::default(), most_anomalous(values.clone(), usize::MAX));
        ranked.retain(|&index| {
            let count = copies.entry(sample.trace(index).symbols).or_insert(0);
            *count += 1;
            *count == 1
        });
        ranked.truncate(MOST_TRACES);
        let reasons = model.for_sample(sample).reasons(&sample.select(ranked.iter().copied())?);
        let worst = ranked.into_iter().zip(reasons).map(|(index, reason)| {
            let (trace, score) = (sample.trace(index), scores[index]);
            Suspect {
                excerpt: Excerpt::of(sample, trace, reason.position, reason.to_string()),
                copies: copies[trace.symbols],
                label: trace.label.map(|label| sample.labels().name(label.0).to_owned()),
                score: score.anomaly_score,
                p_value: score.p_value,
                flagged: score.anomalous,
            }
        });
        Ok(Self {
            bins: bins(&values, &metrics::faults(model, sample, normal)?, threshold),
            threshold,
            flagged: scores.iter().filter(|score| score.anomalous).count(),
            worst: worst.collect(),
        })
    }

    /// Whether the labels of some test traces say that they are faulty.
    pub(crate) fn has_faults(&self) -> bool {
        self.bins.iter().any(|bin| bin.traces[1] > 0)
    }
}

/// Bins of one width in asinh(score), which is linear near 0 and logarithmic in the long tail. The
/// threshold is a border between two.
fn bins(scores: &[f64], faults: &[Option<bool>], threshold: Option<f64>) -> Vec<Bin> {
    let places = scores.iter().map(|&score| libm::asinh(score));
    let origin = libm::asinh(threshold.unwrap_or(0.0));
    let span = places.clone().fold(origin, f64::max) - places.clone().fold(origin, f64::min);
    let width = span.max(LEAST_SPAN) / BINS;
    let mut counts = BTreeMap::<i32, [usize; 2]>::new();
    for (place, &fault) in places.zip(faults) {
        let bin = counts.entry(((place - origin) / width).ceil() as i32).or_default();
        bin[usize::from(fault == Some(true))] += 1;
    }
    let border = |number: i32| libm::sinh(origin + width * f64::from(number));
    let bin = |(number, traces)| Bin { low: border(number - 1), high: border(number), traces };
    counts.into_iter().map(bin).collect()
}

#[cfg(test)]
mod tests {
    use super::bins;

    #[test]
    fn each_score_is_in_one_bin_and_the_threshold_is_a_border() {
        let scores = [-0.5, 0.0, 0.0, 3.0, 3.000_001, 900.0];
        let faults = [None, Some(false), Some(false), Some(false), Some(true), Some(true)];
        let found = bins(&scores, &faults, Some(3.0));
        let counts: Vec<_> = found.iter().map(|bin| bin.traces).collect();
        assert_eq!(counts, [[1, 0], [2, 0], [1, 0], [0, 1], [0, 1]]);
        assert!((found[2].high - 3.0).abs() < 1e-9 && found[2].high == found[3].low);
        assert!(found[4].low < 900.0 && 900.0 < found[4].high + 1e-6);
    }
}
