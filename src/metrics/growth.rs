//! How accuracy grows with the number of members that vote.

use rand::seq::SliceRandom;

use super::{Tally, labels_in_model};
use crate::{Model, Sample, seed};

/// The random orders of the members over which [`growth`] averages.
const ORDERS: u64 = 8;

/// The balanced accuracy of `model` if 1, 3, 7, ... members drawn at random vote, and if all do.
pub fn growth(model: &Model, sample: &Sample) -> Vec<(usize, f64)> {
    let all = model.members().len();
    let odd = std::iter::successors(Some(1), |size| Some(2 * size + 1));
    let sizes: Vec<usize> = odd.take_while(|&size| size < all).chain([all]).collect();
    let order = |number| {
        let mut order: Vec<usize> = (0..all).collect();
        order.shuffle(&mut seed::stream(0, b"growth  ", [number, 0]));
        order
    };
    let orders: Vec<_> = (0..ORDERS).map(order).collect();
    let truths = labels_in_model(model, sample);

    let mut tallies = vec![Tally::default(); sizes.len()];
    for answers in model.voters.answers(sample) {
        for trace in answers.traces() {
            let Some(label) = sample.trace(trace).label else { continue };
            for (tally, &size) in tallies.iter_mut().zip(&sizes) {
                for order in &orders {
                    let vote = answers.probabilities_among(trace, order[..size].iter().copied());
                    tally.add(label, Some(vote.prediction().label) == truths[label.index()]);
                }
            }
        }
    }
    let step = |(size, tally): (usize, Tally<_>)| Some((size, tally.balanced_accuracy()?));
    sizes.into_iter().zip(tallies).filter_map(step).collect()
}
