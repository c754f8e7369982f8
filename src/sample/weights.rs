//! Weights of traces. Learners count traces, so a weight is a number of copies.

use std::borrow::Cow;
use std::ops::Range;

use super::repeats::FEW_TRACES;
use super::{Sample, Trace};
use crate::{Error, Result, limits};

/// Scaling makes at most about this many copies of the average case, which bounds time and memory.
const MOST_MEAN_COPIES: f64 = 10.0;

/// Counts of how often traces occurred are nearly always skewed. If no weight is above this, then
/// whole weights too only say how much each trace matters.
const LOW_WEIGHT: f64 = 10.0;

impl Sample {
    /// The sample with [copies](repeat_by_weight) of its traces by their `weights`, times any
    /// [of their own](Trace::weight).
    ///
    /// Whole weights of which some are above 10 count how often each trace occurred, and so do those
    /// of a handful of traces. Other weights make no trace more usual than one that occurred once,
    /// so the copies that they make are held out together.
    pub fn weighted(&self, weights: &[f64]) -> Result<Self> {
        if weights.len() != self.len() {
            return Err(Error::Data(format!("{} needs one weight for each trace", self.name())));
        }
        let weights = &Vec::from_iter(
            weights.iter().zip(self.iter()).map(|(weight, trace)| weight * trace.weight),
        );
        let are_counts = weights.iter().all(|weight| weight.fract() == 0.0)
            && (self.provenance.counted
                || weights.len() < FEW_TRACES
                || weights.iter().any(|&weight| weight > LOW_WEIGHT));
        // Equal weights are a repeated export, which is told from counts in the same way.
        let are_apart = are_counts || weights.iter().all(|&weight| weight == weights[0]);
        let unused = self.unused_group();
        let indices = repeat_by_weight(weights)?;
        let mut weighted = self.without_traces();
        for index in indices {
            let trace = self.trace(index);
            let group = trace.group.or((!are_apart).then(|| unused.wrapping_add(index as u32)));
            weighted.append(Trace { weight: 1.0, group, ..trace })?;
        }
        // A trace of weight 0 must leave no symbol or label behind.
        if weights.contains(&0.0) { weighted.select(0..weighted.len()) } else { Ok(weighted) }
    }

    /// The first number of a group that is above all those of its traces.
    pub(super) fn unused_group(&self) -> u32 {
        self.iter().filter_map(|trace| trace.group).max().map_or(0, |last| last.wrapping_add(1))
    }

    /// The sample with copies in place of the [weights](Trace::weight) of its traces.
    pub(crate) fn with_weights_as_copies(&self) -> Result<Cow<'_, Self>> {
        if self.weights.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        self.weighted(&vec![1.0; self.len()]).map(Cow::Owned)
    }

    /// Whether the trace at `index` is the one before it again, for the sake of a weight.
    pub(crate) fn is_weight_copy(&self, index: usize) -> bool {
        let trace = self.trace(index);
        index > 0 && trace.group.is_some() && self.trace(index - 1) == trace
    }

    /// The positions of the copies that the weight of the trace at `index` has made, itself included.
    pub(crate) fn weight_copies(&self, index: usize) -> Range<usize> {
        let is_own = |index: &usize| !self.is_weight_copy(*index);
        (0..=index).rfind(is_own).unwrap_or(0)
            ..(index + 1..self.len()).find(is_own).unwrap_or(self.len())
    }
}

/// The position of each case, as often as its weight says.
///
/// Whole numbers are taken as they are, and 0 leaves a case out. Other weights give only ratios:
/// they are scaled so that the lightest is 1, or else so that their mean is 10 if that is less,
/// and rounded to at least 1.
///
/// ```
/// use mergeforest::sample::repeat_by_weight;
///
/// assert_eq!(repeat_by_weight(&[2.0, 0.0, 1.0])?, [0, 0, 2]);
/// assert_eq!(repeat_by_weight(&[0.25, 0.75])?, [0, 1, 1, 1]);
/// assert!(repeat_by_weight(&[1.0, -1.0]).is_err());
/// # Ok::<(), mergeforest::Error>(())
/// ```
pub fn repeat_by_weight(weights: &[f64]) -> Result<Vec<usize>> {
    let refused = |message: String| Err(Error::Data(message));
    if let Some(weight) = weights.iter().find(|weight| !(0.0..f64::INFINITY).contains(weight)) {
        return refused(format!("a weight is {weight}; each must be a finite number from 0"));
    }
    let positive = weights.iter().copied().filter(|&weight| weight > 0.0);
    let Some(lightest) = positive.clone().reduce(f64::min) else {
        return refused("all weights are zero; give at least one above 0".to_owned());
    };
    let mean = positive.clone().sum::<f64>() / positive.count() as f64;
    let are_whole = weights.iter().all(|weight| weight.fract() == 0.0);
    let unit = if are_whole { 1.0 } else { lightest.max(mean / MOST_MEAN_COPIES) };
    let copies = |&weight: &f64| if weight > 0.0 { (weight / unit).round().max(1.0) } else { 0.0 };
    if weights.iter().map(copies).sum::<f64>() > limits::EVENTS as f64 {
        let limit = limits::EVENTS;
        return refused(format!("the weights add up to more than {limit}; scale them down"));
    }
    let counts = weights.iter().map(|weight| copies(weight) as usize).enumerate();
    Ok(counts.flat_map(|(position, count)| std::iter::repeat_n(position, count)).collect())
}
