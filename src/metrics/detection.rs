//! How well a probabilistic model foresees traces, and tells faulty ones from normal ones.

use serde::Serialize;

use super::{Tally, auc, mean};
use crate::error::{listed, quoted};
use crate::model::{Detector, Score};
use crate::{Error, Label, Model, Result, Sample};

/// Labels that say which traces are normal, and which are not, in any letter case.
const NORMAL: [&str; 8] = ["normal", "ok", "good", "benign", "success", "valid", "usual", "inlier"];
const FAULTY: [&str; 12] = [
    "abnormal",
    "anomaly",
    "anomalous",
    "fault",
    "faulty",
    "attack",
    "malicious",
    "bad",
    "fail",
    "failure",
    "error",
    "outlier",
];

/// How well a probabilistic model foresees the steps of traces. The end of a trace is a step.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Foresight {
    /// `exp` of the mean surprise of a step. At 4, the model is as uncertain as a choice among four
    /// equally likely events.
    pub perplexity: f64,
    /// The share of steps that were the likeliest.
    pub next_event_accuracy: f64,
}

impl Foresight {
    /// The figures of `detector` on all of `sample`, unless that is empty.
    pub fn of(detector: &Detector, sample: &Sample) -> Option<Self> {
        Self::of_model(&detector.clone().into(), sample)
    }

    /// As [`of`](Self::of), with what `model` knows of times and values.
    pub(super) fn of_model(model: &Model, sample: &Sample) -> Option<Self> {
        Self::of_scored(model, sample, model.scores(sample)?.iter())
    }

    /// As [`of`](Self::of), where the `scores` of the traces are known.
    fn of_scored<'a>(
        model: &Model,
        sample: &Sample,
        scores: impl Iterator<Item = &'a Score>,
    ) -> Option<Self> {
        let steps = (sample.total_length() + sample.len()) as f64;
        let log: f64 = scores.map(|score| score.log_probability).sum();
        let foreseen: usize = model.foreseen(sample).ok()?.iter().sum();
        (!sample.is_empty()).then(|| Self {
            perplexity: libm::exp(-log / steps),
            next_event_accuracy: foreseen as f64 / steps,
        })
    }
}

/// The figures of a model's anomaly score and flag. One that is not defined there is `None`.
///
/// ```
/// use mergeforest::{Sample, Settings, learn, metrics::Detection};
///
/// let (mut train, mut test) = (Sample::default(), Sample::default());
/// for _ in 0..200 {
///     train.push(None, ["open", "close"])?;
/// }
/// test.push(Some("normal"), ["open", "close"])?;
/// test.push(Some("leak"), ["open"])?;
/// let found = Detection::of(&learn(&train, &Settings::default(), &())?.model, &test, None)?;
/// assert_eq!((found.auc, found.f1, found.false_alarm_rate), (Some(1.0), Some(1.0), Some(0.0)));
/// # Ok::<(), mergeforest::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Detection {
    /// The number of members.
    pub members: usize,
    /// Their mean number of states.
    pub states: f64,
    /// The number of traces.
    pub traces: usize,
    /// Those that are not known to be normal or faulty.
    pub unlabelled: usize,
    /// Those that are faulty.
    pub faulty: usize,
    /// The label of the normal traces. Every other label marks a faulty one.
    pub normal_label: Option<String>,
    /// See [`Foresight::perplexity`]. The faulty traces are left out.
    pub perplexity: Option<f64>,
    /// See [`Foresight::next_event_accuracy`]. The faulty traces are left out.
    pub next_event_accuracy: Option<f64>,
    /// With times, the mean absolute error of the remaining time after each event, in seconds. The faulty
    /// traces are left out, and longer ones stand in for those that are still running.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remaining_error: Option<f64>,
    /// The share of those times that are within their intervals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remaining_coverage: Option<f64>,
    /// The share of all traces that are flagged.
    pub anomalous_share: f64,
    /// The chance that a faulty trace scores above a normal one.
    pub auc: Option<f64>,
    /// The harmonic mean of precision and recall.
    pub f1: Option<f64>,
    /// The share of the flagged, labelled traces that are faulty.
    pub precision: Option<f64>,
    /// The share of faulty traces that are flagged.
    pub recall: Option<f64>,
    /// The share of normal traces that are flagged.
    pub false_alarm_rate: Option<f64>,
    /// The share of labelled traces whose flag is right.
    pub accuracy: Option<f64>,
    /// The mean of that share over the normal and over the faulty traces.
    pub balanced_accuracy: Option<f64>,
}

impl Detection {
    /// Scores the detector of `model` on `sample`, which needs no labels. `normal` is the label of
    /// the normal traces, if their labels do not make that plain.
    pub fn of(model: &Model, sample: &Sample, normal: Option<&str>) -> Result<Self> {
        let scores = model.checked_scores(sample)?;
        let Some(anomalous_share) = share(scores.iter().map(|score| score.anomalous)) else {
            return Err(Error::Data(format!("{} has no traces to score", sample.name())));
        };
        let truths = faults(model, sample, normal)?;
        let cases: Vec<(Score, bool)> = scores
            .iter()
            .zip(&truths)
            .filter_map(|(&score, &truth)| Some((score, truth?)))
            .collect();
        let flags = || cases.iter().map(|(score, faulty)| (score.anomalous, *faulty));
        let flagged_among = |kind| share(flags().filter(|case| case.1 == kind).map(|case| case.0));
        let tally: Tally<_> = flags().map(|(flag, faulty)| (faulty, flag == faulty)).collect();
        let count = |case| flags().filter(|&other| other == case).count() as f64;
        let (found, wrong) = (count((true, true)), count((true, false)) + count((false, true)));
        let (recall, false_alarm_rate) = (flagged_among(true), flagged_among(false));

        let not_faulty = (0..sample.len()).filter(|&at| truths[at] != Some(true));
        let usual = sample.select(not_faulty.clone())?;
        let foresight = Foresight::of_scored(model, &usual, not_faulty.map(|at| &scores[at]));
        let remaining = remaining(model, &usual);
        let normal = truths.iter().position(|&truth| truth == Some(false));
        let normal = normal.and_then(|index| sample.trace(index).label);
        Ok(Self {
            members: model.members().len(),
            states: super::mean_states(model),
            traces: sample.len(),
            unlabelled: sample.len() - cases.len(),
            faulty: sample.len() - usual.len(),
            normal_label: normal.map(|label| sample.labels().name(label.0).to_owned()),
            perplexity: foresight.map(|figures| figures.perplexity),
            next_event_accuracy: foresight.map(|figures| figures.next_event_accuracy),
            remaining_error: remaining.map(|it| it[0]),
            remaining_coverage: remaining.map(|it| it[1]),
            anomalous_share,
            auc: auc(cases.iter().map(|(score, faulty)| (score.anomaly_score, *faulty))),
            f1: recall.and(false_alarm_rate).map(|_| 2.0 * found / (2.0 * found + wrong)),
            precision: recall.and(share(flags().filter(|case| case.0).map(|case| case.1))),
            recall,
            false_alarm_rate,
            accuracy: tally.accuracy(),
            balanced_accuracy: tally.balanced_accuracy(),
        })
    }
}

/// The error of the remaining times in `sample`, and the coverage of their intervals.
fn remaining(model: &Model, sample: &Sample) -> Option<[f64; 2]> {
    let sample = sample.has_clock().then(|| sample.with_stand_ins(&sample.running()))?.ok()?;
    let predicted = model.remaining_by_step(&sample).ok()?;
    let steps = sample.iter().zip(&predicted).flat_map(|(trace, steps)| {
        // The model keeps times in single precision.
        trace.times.iter().zip(steps).filter_map(move |(time, step)| {
            let truth = f64::from((trace.times.last()? - time) as f32);
            step.filter(|_| !truth.is_nan()).map(|step| (truth, step))
        })
    });
    let error = mean(steps.clone().map(|(truth, it)| (truth - it.median).abs()));
    Some([error?, share(steps.map(|(truth, it)| (it.low..=it.high).contains(&truth)))?])
}

/// For each trace of `sample`, whether its label says that it is faulty.
///
/// All labels but the normal one mark a fault. The normal label is the first of these that exists:
/// `normal`; the label that `model` learned from, which is `0` if its traces had none; a word such
/// as `ok`; the only label that is not a word such as `attack`. If none exists, a lone label is
/// ignored, and several labels are an error.
pub(crate) fn faults(
    model: &Model,
    sample: &Sample,
    normal: Option<&str>,
) -> Result<Vec<Option<bool>>> {
    let counts = sample.label_counts();
    let labels: Vec<(Label, &str)> =
        (0..).map(Label).zip(sample.labels().iter()).filter(|l| counts[l.0.index()] > 0).collect();
    let those = |test: &dyn Fn(&str) -> bool| -> Vec<Label> {
        labels.iter().filter(|label| test(label.1)).map(|label| label.0).collect()
    };
    let is_among = |words: &[&str], name: &str| words.iter().any(|w| w.eq_ignore_ascii_case(name));
    let was_learned = |name: &str| {
        model
            .labels()
            .number(name)
            .is_some_and(|own| model.labels().len() == 1 || Label(own) != model.rejecting_label())
    };
    let not_faulty = those(&|name| !is_among(&FAULTY, name));
    let choices = match normal {
        Some(normal) => vec![those(&|name| name == normal)],
        None => vec![those(&was_learned), those(&|name| is_among(&NORMAL, name))],
    };
    let names = || listed(&labels.iter().map(|label| label.1.to_owned()).collect::<Vec<_>>());
    let normal = match (choices.into_iter().find(|choice| !choice.is_empty()), normal) {
        (Some(choice), _) => choice,
        (None, Some(normal)) if labels.len() > 1 => {
            let (file, names, normal) = (sample.name(), names(), quoted(normal));
            return Err(Error::Data(format!("{file} has the labels {names}, and no {normal}")));
        }
        (None, Some(_)) => Vec::new(),
        (None, None) if labels.len() == 1 && not_faulty.len() == 1 => {
            return Ok(vec![None; sample.len()]);
        }
        (None, None) if not_faulty.len() <= 1 => not_faulty,
        (None, None) => {
            return Err(Error::Data(format!(
                "{} has the labels {}; name that of the normal traces with --normal LABEL",
                sample.name(),
                names()
            )));
        }
    };
    Ok(sample.iter().map(|trace| Some(!normal.contains(&trace.label?))).collect())
}

fn share(cases: impl Iterator<Item = bool>) -> Option<f64> {
    mean(cases.map(|case| f64::from(u8::from(case))))
}
