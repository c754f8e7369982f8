//! Ranks the oddest training traces again, with all of them held out at once.
//!
//! A fault that occurs a few times in a log vouches for itself: held out alone, each copy is scored by the
//! counts of the others. Robust statistics calls that *masking* (Rousseeuw and Leroy, 1987). So the oddest
//! traces are also scored by the counts of all the rest, and are ordered by the sum of their two scores. They
//! only swap their scores among themselves, which leaves the share that is flagged as it was.

use rustc_hash::FxHashMap;

use super::training::TrainingScore;

/// The share of the traces that is held out at once. It is twice the usual rate of false alarms. With more,
/// rare normal traces lose the support of their kin and come first.
const ODDEST_SHARE: f64 = 0.02;

/// The positions of the oddest traces by their `scores`, and of half as many by the `rarities` of their
/// symbols, since a model learns the steps of a fault that recurs. Those must occur once: the copies of a rare trace
/// are real evidence for it. Equal traces are all among them, or none is.
pub(super) fn oddest(scores: &[TrainingScore], rarities: Vec<f64>) -> Vec<usize> {
    let bound = |values: Vec<f64>, share: f64| {
        crate::math::quantile(values, 1.0 - share).unwrap_or(f64::INFINITY)
    };
    let of_scores = bound(scores.iter().map(|score| score.anomaly_score).collect(), ODDEST_SHARE);
    let of_rarities = bound(rarities.clone(), ODDEST_SHARE / 2.0);
    let mut copies = FxHashMap::<u64, usize>::default();
    scores.iter().for_each(|score| *copies.entry(score.hash).or_default() += 1);
    (0..scores.len())
        .filter(|&index| {
            scores[index].anomaly_score > of_scores
                || rarities[index] > of_rarities && copies[&scores[index].hash] == 1
        })
        .collect()
}

/// Deals the `scores` of the `oddest` traces again. `together` has those that they get when all are held out.
pub(super) fn rank_again(scores: &mut [TrainingScore], oddest: &[usize], together: &[f64]) {
    let mut dealt = Vec::from_iter(oddest.iter().map(|&index| scores[index].anomaly_score));
    let mut ranked = Vec::from_iter(
        oddest.iter().zip(&dealt).zip(together).map(|((&index, own), other)| (own + other, index)),
    );
    dealt.sort_unstable_by(|a, b| b.total_cmp(a));
    ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let mut end = 0;
    for equal in ranked.chunk_by(|a, b| a.0 == b.0) {
        end += equal.len();
        equal.iter().for_each(|&(_, index)| scores[index].anomaly_score = dealt[end - 1]);
    }
}
