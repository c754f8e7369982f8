//! Small complete tables over classes of symbols, grown from one state by local search.
//! `docs/tables.md` explains the method.
//!
//! From the outside in: [`grow`] shares the work between a [`search`] for each fold and one for the
//! whole sample, and each ends in a [`vote`]. A search works on a [`problem`], which is a bounded
//! part of the traces in byte [`codes`]. Its runs [`anneal`] a table of [`transitions`], or the
//! [`product`] of two, by [`moves`] that [`aim`] at errors. A table's score is its [`prior`], the
//! [`dirichlet`] evidence of the labels that the [`kernel`] counts, and at times a [`background`].

mod aim;
mod anneal;
mod background;
mod codes;
mod dirichlet;
mod grow;
pub mod kernel;
mod moves;
mod prior;
mod problem;
mod product;
mod search;
#[cfg(test)]
mod tests;
mod transitions;
mod vote;

use self::grow::{Grown, HeldOut};
use super::{Finding, Fit, Labelled, Learner};
use crate::metrics::Folds;
use crate::{Context, Model, Result, Sample};

/// The folds' searches are also the restarts of the whole search, so fewer would save little.
const FOLDS: usize = 5;

/// Small complete automata, weighted by their evidence. They find the few events that decide a
/// label, in long traces over any number of symbols.
///
/// ```
/// use mergeforest::learn::Tables;
/// use mergeforest::{Context, Learner, Sample};
///
/// // A trace is faulty if it pays twice in a row.
/// let mut sample = Sample::default();
/// for number in 0..243 {
///     let event = |place| ["view", "cart", "pay"][number / 3usize.pow(place) % 3];
///     let events = [0, 1, 2, 3, 4].map(event);
///     let faulty = events.windows(2).any(|pair| pair == ["pay", "pay"]);
///     sample.push(Some(if faulty { "faulty" } else { "normal" }), events)?;
/// }
/// let model = Tables::default().fit(&sample, &Context::default())?.model;
/// assert_eq!(model.representative().states().len(), 3);
/// # Ok::<(), mergeforest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tables {
    /// The seed of all random choices.
    pub seed: u64,
    /// Scales the work that the search may do.
    pub effort: f64,
    /// The most members; unset, 8.
    pub members: Option<usize>,
}

impl Default for Tables {
    fn default() -> Self {
        Self { seed: 1, effort: 1.0, members: None }
    }
}

impl Learner for Tables {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        let folds = Folds::of_traces(&sample, FOLDS, self.seed);
        let Grown { members, log_evidence, usual_label, held_out } =
            self.grow(&sample, &folds, context)?;
        // The model gives the rejecting label to a state in which no training trace ends.
        let rejecting = usual_label.map(|label| sample.labels().name(label.0));
        let mut fit = Fit::new(Model::over(&sample, members, rejecting)?);
        fit.model.vote.uniform_share = doubt(&sample, &held_out);
        fit.findings.extend((log_evidence <= 0.0).then_some(Finding::TooSparse));
        Ok(fit)
    }
}

/// The share of probability to spread over all labels, so that a unanimous vote gets as much as
/// held-out traces gave their own labels on average.
fn doubt(sample: &Sample, held_out: &HeldOut<'_>) -> f64 {
    let missed =
        |index| Some(1.0 - held_out.probabilities(index)?[sample.trace(index).label?.index()]);
    let mean = (0..sample.len()).filter_map(missed).sum::<f64>() / sample.len() as f64;
    let labels = sample.labels().len() as f64;
    (mean * labels / (labels - 1.0).max(1.0)).min(1.0)
}
