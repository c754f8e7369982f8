//! What merged machines predict for traces that they have not seen.
//!
//! Each fold is searched afresh, with one exception. A short search of four fifths of the traces
//! seldom finds a large machine again, and the blend would then throw that machine away. So if the
//! traces are independent and a machine beats the null, its own description included, the folds start
//! from its often used transitions. The labels of one fold are too few to have caused those.

use rustc_hash::FxHashSet;

use super::search::{self, Job, Outcome, Screening};
use super::{examples, tuning, vote};
use crate::learn::blend::{self, Cases, HeldOut, Voters};
use crate::learn::{Finding, Kind, SearchOptions};
use crate::{Context, Result, Sample, Symbol, parallel};

/// A search for merged machines that has had a first look at the data.
pub(crate) struct Screened<'a> {
    job: Job<'a>,
    screening: Screening<'a>,
}

impl<'a> Screened<'a> {
    /// The search is to report to `context`.
    pub(crate) fn new(
        options: &'a SearchOptions,
        cases: &Cases<'a>,
        context: &'a Context<'a>,
    ) -> Result<Self> {
        let job = Job::new(options, cases.sample, context)?;
        let unmeasured = Job { context: &context.unmeasured(), ..job };
        let screening = Screening::new(&unmeasured, examples::of(cases.sample), cases.is_nested)?;
        Ok(Self { screening, job })
    }

    /// Whether the traces have already proved to be walks through a machine.
    pub(crate) fn shows_walks(&self) -> bool {
        self.screening.shows_walks()
    }

    /// Whether that machine also tells most labels.
    pub(crate) fn shows_machine(&self) -> bool {
        self.screening.shows_machine()
    }

    /// Runs the search and its folds. `unexplained` is the error of the best other kind, as a share
    /// of a guess's. Gives nothing if there is no exact machine, and the screening leaves little hope
    /// of one that does better.
    pub(crate) fn voters(self, cases: &Cases<'_>, unexplained: f64) -> Result<Option<Voters>> {
        let Self { job, mut screening } = self;
        // The budget is set for two labels. More tell states apart sooner, and make a step dearer.
        let left = (unexplained / tuning::WHOLE_BUDGET_ERRORS).min(1.0);
        let needed = left * left * 2.0 / cases.labels() as f64;
        let job = Job { budget_share: needed.max(tuning::MIN_BUDGET_SHARE), ..job };
        let is_needed =
            screening.is_promising() || unexplained == 1.0 || needed >= tuning::UNPROMISING_SHARE;
        let outcome = match screening.search_from_exact(&job)? {
            Some(outcome) => outcome,
            None if is_needed && screening.has_a_chance(1.0 - unexplained) => {
                screening.search(&job)?
            }
            None => return Ok(None),
        };
        let mut fit = vote::fit(&job, &screening.examples, &outcome)?;
        // The blend finds out for itself how far the vote can be trusted.
        fit.model.voters.vote.uniform_share = 0.0;
        fit.findings.retain(|finding| matches!(finding, Finding::RejectsBy { .. }));

        // Of a large sample, the cases are enough to get back to the machine.
        let words: FxHashSet<_> = cases.cases.iter().map(|case| case.word).collect();
        let afresh = !outcome.beats_null || cases.related > tuning::MOST_RELATED;
        let of_fold = |fold| predict(&job, (&outcome, afresh), cases, &words, fold);
        let held_out = cases.interleave(parallel::try_map(0..cases.folds.count(), of_fold)?);
        let mut voters = Voters::new(Kind::Merged, cases, fit, &held_out);
        voters.explains_traces = outcome.hypothesis.rejected().is_some();
        Ok(Some(voters))
    }
}

/// The predictions for the cases of `fold`, by a search that starts from `outcome` or `afresh`.
/// It learns from the traces of the other folds that are among `words`.
fn predict(
    job: &Job<'_>,
    (outcome, afresh): (&Outcome, bool),
    cases: &Cases<'_>,
    words: &FxHashSet<&[Symbol]>,
    fold: usize,
) -> Result<Vec<HeldOut>> {
    let mut sample = Sample::over(job.sample.alphabet().clone(), job.sample.labels().clone());
    let traces = cases.folds.train(fold).map(|index| job.sample.trace(index));
    for trace in traces.filter(|trace| words.contains(trace.symbols)) {
        sample.push_numbers(trace.label, trace.symbols)?;
    }
    if sample.is_empty() {
        let probabilities = cases.shares.clone();
        let blind = HeldOut { probabilities, representative: job.usual_rejecting };
        return Ok(vec![blind; cases.in_fold(fold).count()]);
    }
    let budget_share = job.budget_share * tuning::HELD_OUT_VARIANTS;
    let job = Job { sample: &sample, members: None, budget_share, ..*job };
    let examples = examples::of(&sample);
    let outcome = search::again(&job, &examples, outcome, afresh)?;
    let mut model = vote::fit(&job, &examples, &outcome)?.model;
    model.voters.vote.uniform_share = 0.0;
    let held_out = cases.in_fold(fold).map(|case| HeldOut {
        probabilities: blend::probabilities(&model, case.word),
        representative: model.representative().answer(case.word).unwrap_or(model.rejecting_label()),
    });
    Ok(held_out.collect())
}
