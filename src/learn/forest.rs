//! The default learner: several kinds of automata, blended by how well they predict labels that
//! they have not seen. `docs/forest.md` explains the method.

use super::blend::{self, Candidates, Cases};
use super::merged::Screened;
use super::table::Growth;
use super::{Finding, Fit, Kind, Labelled, Learner, Mealy, Merged, SearchOptions, weighted};
use crate::sample::Contradictions;
use crate::{Context, Result};

/// The share of the work that is done once the tables are.
const TABLES_DONE: f64 = 0.2;

/// No later kind is tried once the held-out error is at most this share of a guess's.
const NEGLIGIBLE: f64 = 0.004;

/// Replaces [`NEGLIGIBLE`] if a table fits every training label. The folds' tables had less data
/// and less work, and a weighted automaton that corrected their errors would only blur the rule.
const NEGLIGIBLE_IF_EXACT: f64 = 0.05;

/// Tries [`Tables`](super::Tables), [`Weighted`](super::Weighted) automata and [`Merged`] machines
/// in turn, until one predicts nearly all held-out labels, and blends them. With one label, or more
/// than 1,000, it is `Merged` alone. With outputs it is [`Mealy`].
#[derive(Clone, Debug, Default)]
pub struct Forest(pub SearchOptions);

impl Learner for Forest {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        let Self(options) = self;
        if sample.has_outputs() {
            return Mealy(options.clone()).search(sample, context);
        }
        let labels = sample.labels().len();
        if !(2..=blend::MOST_LABELS).contains(&labels) {
            let mut fit = Merged(options.clone()).search(sample, context)?;
            fit.findings.extend(
                (labels > 1).then_some(Finding::TooManyLabels { labels, most: blend::MOST_LABELS }),
            );
            return Ok(fit);
        }
        context.install(|| {
            let cases = Cases::new(&sample, options.seed);
            let candidates = candidates(&cases, options, context)?;
            let mut fit = blend::fit(
                &cases,
                candidates,
                options.class_weight,
                options.rejecting_label.as_deref(),
            )?;
            fit.findings.extend(Contradictions::of(&sample).map(Finding::Contradictions));
            Ok(fit)
        })
    }

    fn takes_outputs(&self) -> bool {
        true
    }

    fn drops_repeated_exports(&self) -> bool {
        true
    }
}

/// Learns the kinds that are worth trying on `cases`, the tables first.
fn candidates(
    cases: &Cases<'_>,
    options: &SearchOptions,
    context: &Context<'_>,
) -> Result<Candidates> {
    let (growth, search) = (Growth::new(options, cases), context.part(TABLES_DONE, 1.0));
    let screen = || Screened::new(options, cases, &search);
    let mut screened = (!growth.looks_random).then(screen).transpose()?;
    let shows_walks = screened.as_ref().is_some_and(Screened::shows_walks);

    let tables = growth.voters(shows_walks, &context.part(0.0, TABLES_DONE))?;
    let enough = if tables.is_exact(cases) { NEGLIGIBLE_IF_EXACT } else { NEGLIGIBLE };
    let mut candidates = Candidates { voters: vec![tables], experts: None };
    let later = match screened.as_ref().is_some_and(Screened::shows_machine) {
        true => [Kind::Merged, Kind::Weighted],
        false => [Kind::Weighted, Kind::Merged],
    };
    for kind in later {
        let left = candidates.unexplained();
        if left <= enough {
            break;
        } else if kind == Kind::Weighted {
            candidates.experts =
                Some(weighted::experts(cases, options.seed, &context.unmeasured())?);
        } else if search.go_on(0.0)? {
            candidates.voters.extend(screened.take().map_or_else(screen, Ok)?.voters(cases, left)?);
        }
    }
    Ok(candidates)
}
