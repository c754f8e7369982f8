//! Small complete tables over classes of symbols, grown from one state by local search.
//! `docs/tables.md` explains the method.
//!
//! From the outside in: [`grow`] shares the work between a [`search`] for each fold and one for the
//! whole sample, and each ends in a [`vote`]. A search works on a [`problem`], which is a bounded
//! part of the traces in byte [`codes`]. Its runs [`anneal`] a table of [`transitions`] by
//! [`moves`] that [`aim`] at errors. A table's score is its [`prior`], the [`dirichlet`] evidence of
//! the labels that the [`kernel`] counts, and at times a [`background`].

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
mod search;
#[cfg(test)]
mod tests;
mod transitions;
mod vote;

pub(super) use self::grow::Growth;
use super::blend::{self, Candidates, Cases};
use super::{Fit, Kind, Labelled, Learner, SearchOptions};
use crate::{Context, Result};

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
#[derive(Clone, Debug, Default)]
pub struct Tables(pub SearchOptions);

impl Learner for Tables {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        blend::check_suits(&sample, Kind::Tables)?;
        context.install(|| {
            let cases = Cases::new(&sample, self.0.seed);
            let voters = vec![Growth::new(&self.0, &cases).voters(false, context)?];
            let candidates = Candidates { voters, experts: None };
            blend::fit(&cases, candidates, self.0.class_weight, self.0.rejecting_label.as_deref())
        })
    }

    fn drops_repeated_exports(&self) -> bool {
        true
    }
}
