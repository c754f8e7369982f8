//! Learns again without parts of the sample, where the p-values of a detector need that: see [`Refit`].

use crate::automaton::Automaton;
use crate::metrics::Folds;
use crate::model::Members;
use crate::model::detector::Refit;
use crate::{Result, Sample, parallel};

/// States can gain no more on their own training traces than it takes to describe them (Blumer et al.,
/// 1987). Below this many nats for each group of traces, that is not worth measuring.
const NEGLIGIBLE: f64 = 0.05;

/// A refit leaves out one of this many folds. With much less data than the members had, it would
/// find other machines, and overfit in other ways.
const FOLDS: usize = 8;

/// There are enough refits to leave out about this many groups in all, and at least two.
const ENOUGH_LEFT_OUT: usize = 200;

/// The refits for the representative `shown`, which was learned from the `groups` of `sample`. `learn`
/// does the same with a part of the sample.
pub(super) fn of(
    shown: &Automaton,
    sample: &Sample,
    groups: &[Vec<usize>],
    learn: impl Fn(&Sample) -> Result<Members> + Sync,
) -> Result<Vec<Refit>> {
    let description = shown.edge_count() as f64 * libm::log(shown.states().len() as f64);
    let is_needed = groups.len() > 1 && description > NEGLIGIBLE * groups.len() as f64;

    let folds = Folds::of_groups(groups, FOLDS, 1);
    let count = (ENOUGH_LEFT_OUT * FOLDS).div_ceil(groups.len()).max(2).min(folds.count());
    parallel::try_map((0..count).filter(|_| is_needed), |fold| {
        let members = learn(&sample.part(folds.train(fold))?)?;
        Ok(Refit { left_out: folds.test(fold).collect(), members })
    })
}
