//! How much more usual the training traces look for having shaped the states.
//!
//! Taking a trace's counts out of the model leaves the states that it helped to choose. On sparse or
//! noisy data it then scores lower than a new trace would. To measure that, the search is run again
//! without each fold of the sample. Every trace is scored by the [`Refit`] that it had no part in, and
//! by one that it had a part in, with its counts taken out of that.
//! The difference is added to the held-out scores of the real members, as in the optimism correction
//! of Efron (1983).
//!
//! It is measured at each level of the tail. A score that a share `q` of the held-out scores reach
//! is raised by
//!
//! ```text
//! mean of the highest 2q of the unseen scores - the same of the seen ones
//! ```
//!
//! with a margin for the error of that estimate.

use crate::model::Members;

/// Nothing is corrected unless unseen traces reach the highest `LEVEL` of the seen ones' scores
/// `TOLERATED` times as often, or their mean score is `TOLERATED_SHIFT` standard deviations higher. A
/// smaller excess is mostly chance, and correcting it would only cost recall.
const LEVEL: f64 = 0.05;
const TOLERATED: f64 = 1.3;
const TOLERATED_SHIFT: f64 = 0.1;

/// A measured difference `d` is raised by `min(d, MARGIN)`. An error towards more alarms would break a
/// promise, and the real search has had more time to overfit than a refit.
const MARGIN: f64 = 0.7;

/// A mean is taken over at least this many of the highest scores. Fewer are too noisy.
const FEWEST: usize = 10;

/// Scores that differed stay at least this far apart.
const APART: f64 = 1e-5;

/// Members that were learned without some training traces.
#[derive(Clone, Debug)]
pub(crate) struct Refit {
    /// The positions of those traces, rising.
    pub(crate) left_out: Vec<usize>,
    /// They have counted the other traces.
    pub(crate) members: Members,
}

/// What is added to the held-out scores.
#[derive(Debug, Default)]
pub(super) struct Optimism {
    /// Falling: a held-out score, and what is added to those from it up to the one before.
    shifts: Vec<[f64; 2]>,
}

impl Optimism {
    /// The correction of the members' `scores`. The same traces have the scores `seen` by refits that
    /// learned from them, and `unseen` by those that did not.
    pub(super) fn new(mut scores: Vec<f64>, [mut seen, mut unseen]: [Vec<f64>; 2]) -> Self {
        for list in [&mut scores, &mut seen, &mut unseen] {
            list.sort_unstable_by(|a, b| b.total_cmp(a));
        }
        let Some(&bound) =
            seen.get((LEVEL * seen.len() as f64) as usize).filter(|_| !unseen.is_empty())
        else {
            return Self::default();
        };
        let [expected, found] =
            [&seen, &unseen].map(|list| list.partition_point(|&score| score > bound) as f64);
        let average = |list: &[f64], term: &dyn Fn(f64) -> f64| {
            list.iter().map(|&it| term(it)).sum::<f64>() / list.len() as f64
        };
        let [usual, of_unseen] = [&seen, &unseen].map(|list| average(list, &|score| score));
        let deviation = average(&seen, &|score| (score - usual).powi(2)).sqrt();
        if found <= TOLERATED * expected && of_unseen - usual <= TOLERATED_SHIFT * deviation {
            return Self::default();
        }
        let sums = unseen.iter().zip(&seen).scan(0.0, |sum, (unseen, seen)| {
            *sum += unseen - seen;
            Some(*sum)
        });
        let (sums, mut shifts, mut floor) = (Vec::from_iter(sums), Vec::new(), f64::NEG_INFINITY);
        let mut difference: f64 = 0.0;
        // From the lowest score up, so that the scores keep their order.
        for (rank, &score) in scores.iter().enumerate().rev() {
            if shifts.last().is_none_or(|&[lower, _]: &[f64; 2]| score > lower) {
                let highest =
                    (2 * (rank + 1) * sums.len() / scores.len()).max(FEWEST).min(sums.len());
                // What the states gain grows towards the tail, where it is also measured least well.
                difference = difference.max(sums[highest - 1] / highest as f64);
                floor = floor.max(score + difference + difference.min(MARGIN));
                shifts.push([score, floor - score]);
                floor += APART;
            }
        }
        shifts.reverse();
        Self { shifts }
    }

    pub(super) fn corrected(&self, score: f64) -> f64 {
        let place = self.shifts.partition_point(|&[from, _]| from > score);
        score + self.shifts.get(place).or(self.shifts.last()).map_or(0.0, |&[_, shift]| shift)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_raised_by_what_unseen_traces_score_more() {
        let scores =
            |shift: f64| Vec::from_iter((0..200).map(|rank| f64::from(rank) / 20.0 + shift));
        let raised = Optimism::new(scores(5.0), [scores(0.0), scores(1.5)]);
        assert!(
            scores(5.0)
                .iter()
                .all(|&score| (raised.corrected(score) - score - 1.5 - MARGIN).abs() < 1e-9)
        );
        let slight = Optimism::new(scores(5.0), [scores(0.0), scores(0.06)]);
        assert_eq!(slight.corrected(14.0), 14.0);
    }
}
