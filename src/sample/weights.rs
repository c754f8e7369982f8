//! Weights of traces. Learners count traces, so a weight is a number of copies.

use crate::{Error, Result, limits};

/// Scaling makes at most about this many copies of the average case, which bounds time and memory.
const MOST_MEAN_COPIES: f64 = 10.0;

/// The position of each case, as often as its weight says. Pass them to
/// [`Sample::select`](super::Sample::select).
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
