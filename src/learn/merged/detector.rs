//! Merged machines for traces with one label.

use super::search::{self, Job, Outcome};
use super::{examples, tuning, vote};
use crate::automaton::Automaton;
use crate::learn::hidden::growth::Plan;
use crate::learn::{Finding, Fit, Kind, mixed, refits};
use crate::model::Ensemble;
use crate::sample::Recurring;
use crate::{Result, Sample};

fn search_walks(job: &Job<'_>, is_nested: bool, symbols: usize) -> Result<Outcome> {
    let walks = examples::of_walks(job.sample);
    search::walks(job, if is_nested { examples::without_prefixes(&walks) } else { walks }, symbols)
}

/// The representative that [`fit`] would give.
pub(super) fn automaton(job: &Job<'_>) -> Result<Automaton> {
    let outcome = search_walks(job, job.sample.is_nested(), tuning::SEARCH_SYMBOLS)?;
    outcome.elite[0].machine.builder().count(job.sample)
}

pub(super) fn fit(job: &Job<'_>) -> Result<Fit> {
    let (sample, is_nested) = (job.sample, job.sample.is_nested());
    let search = |job: &Job<'_>, symbols: usize| search_walks(job, is_nested, symbols);
    let context = &job.context.part(0.0, tuning::WHOLE_DONE);
    let outcome = search(&Job { context, ..*job }, tuning::SEARCH_SYMBOLS)?;
    let members = vote::members(sample, &outcome.elite, vote::temperature(sample, &outcome))?;
    let ensemble = Ensemble::over(sample, members, job.named_rejecting)?;

    let context = &job.context.part(tuning::WHOLE_DONE, 1.0);
    let traces = sample.len() as f64;
    let of_part = |sample: &Sample| {
        let job =
            Job { sample, context, members: None, budget_share: tuning::REFIT_BUDGET, ..*job };
        // The search sees the same share of the part as it did of the whole.
        let outcome =
            search(&job, (tuning::SEARCH_SYMBOLS as f64 * sample.len() as f64 / traces) as usize)?;
        let best = &outcome.elite[..outcome.elite.len().min(tuning::REFIT_MEMBERS)];
        vote::members(sample, best, vote::temperature(sample, &outcome))
    };
    let groups = &sample.groups(Recurring::Apart);
    let refits = |shown: &Automaton| refits::of(shown, sample, groups, of_part);
    let plan = Plan { seed: job.seed, effort: job.effort, context };
    let (detector, account) =
        mixed::detector(ensemble, sample, groups, refits, plan, outcome.work)?;

    let mut fit =
        Fit { standing: Some(vote::standing(sample, &outcome)), ..Fit::new(detector.into()) };
    // Where another kind wins, it matters little that the islands of the search disagree.
    let has_lost = matches!(&account, Some(Finding::Perplexities { ranking, .. }) if ranking[0].0 != Kind::Merged);
    fit.findings.extend([Finding::Probabilistic].into_iter().chain(account));
    fit.findings.extend(vote::too_sparse(sample, &outcome).filter(|_| !has_lost));
    Ok(fit)
}
