//! The default learner: several kinds of automata, blended by how well they predict labels that
//! they have not seen. `docs/forest.md` explains the method.

use super::blend::{self, Candidate, Cases};
use super::merged::Screened;
use super::table::Growth;
use super::{Finding, Fit, Kind, Labelled, Learner, Mealy, Merged, Tables, weighted};
use crate::sample::Contradictions;
use crate::{Context, Result};

/// The share of the work that is done once the tables are.
const TABLES_DONE: f64 = 0.2;

/// If a kind leaves this share of the errors of a guess, no later kind is tried.
const NEGLIGIBLE: f64 = 0.004;

/// This share is enough if a table fits every training label. The folds' tables had less data and
/// less work, and a weighted automaton that mended their errors would only blur the rule.
const NEGLIGIBLE_IF_EXACT: f64 = 0.05;

/// [`Tables`], [`Weighted`](super::Weighted) automata and [`Merged`] machines, the likeliest
/// to pay first, until nothing is left to explain. With one label, or more than 200, it is `Merged` alone, and
/// with outputs it is [`Mealy`].
#[derive(Clone, Debug)]
pub struct Forest {
    /// The most members; unset, each kind's own choice.
    pub members: Option<usize>,
    /// The seed of all random choices.
    pub seed: u64,
    /// Scales the work that the searches may do.
    pub effort: f64,
    /// The label of traces that the model cannot place; unset, the data decide.
    pub rejecting_label: Option<String>,
}

impl Default for Forest {
    fn default() -> Self {
        Self { members: None, seed: 1, effort: 1.0, rejecting_label: None }
    }
}

impl Learner for Forest {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        let Self { members, seed, effort, rejecting_label } = self.clone();
        if sample.has_outputs() {
            return Mealy { members, seed, effort }.search(sample, context);
        }
        let tables = Tables { members, seed, effort, rejecting_label: rejecting_label.clone() };
        let merged = Merged { members, seed, effort, rejecting_label };
        if !(2..=blend::MOST_LABELS).contains(&sample.labels().len()) {
            return merged.search(sample, context);
        }
        context.install(|| {
            let cases = Cases::new(&sample, seed);
            let candidates = candidates(&cases, &tables, &merged, context)?;
            let mut fit = blend::fit(&cases, candidates, self.rejecting_label.as_deref())?;
            fit.findings.extend(Contradictions::of(&sample).map(Finding::Contradictions));
            Ok(fit)
        })
    }

    fn takes_outputs(&self) -> bool {
        true
    }
}

/// The kinds that are worth trying on `cases`, the tables first.
fn candidates(
    cases: &Cases<'_>,
    tables: &Tables,
    merged: &Merged,
    context: &Context<'_>,
) -> Result<Vec<Candidate>> {
    let (growth, search) = (Growth::new(tables, cases), context.part(TABLES_DONE, 1.0));
    let screen = || Screened::new(merged, cases, &search);
    let mut screened = (!growth.looks_random).then(screen).transpose()?;
    let shows_walks = screened.as_ref().is_some_and(Screened::shows_walks);

    let tables = growth.candidate(shows_walks, &context.part(0.0, TABLES_DONE))?;
    let enough = if tables.is_exact(cases) { NEGLIGIBLE_IF_EXACT } else { NEGLIGIBLE };
    let mut candidates = vec![tables];
    let later = match shows_walks {
        true => [Kind::Merged, Kind::Weighted],
        false => [Kind::Weighted, Kind::Merged],
    };
    for kind in later {
        let left = candidates.iter().map(Candidate::unexplained).fold(1.0, f64::min);
        if left <= enough {
            break;
        } else if kind == Kind::Weighted {
            candidates.push(weighted::candidate(cases, merged.seed, &context.unmeasured())?);
        } else if search.go_on(0.0)? {
            candidates.extend(screened.take().map_or_else(screen, Ok)?.candidate(cases, left)?);
        }
    }
    Ok(candidates)
}
