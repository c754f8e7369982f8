//! What a search found: its best machines, and variants of them.

use super::chain::Chain;
use super::job::Job;
use super::population::{Population, keep_distinct};
use crate::learn::merged::examples::Hypothesis;
use crate::learn::merged::objective::problem::Problem;
use crate::learn::merged::tuning;
use crate::{Result, parallel, seed};

pub(crate) struct Outcome {
    pub(crate) hypothesis: Hypothesis,
    /// The best distinct machines, the best first. There is at least one.
    pub(crate) elite: Vec<Chain>,
    /// The evidence by which the best compares with that of another search on as many `traces`.
    pub(crate) score: f64,
    pub(crate) traces: usize,
    /// The share of walks on which both islands agree with the best machine.
    pub(crate) agreement: f64,
    /// Whether the best machine explains the data better than the null model does.
    pub(crate) beats_null: bool,
    /// The log probability per trace by which the best machine exceeds the null.
    pub(crate) surplus: f64,
    /// The share of labels that it takes to be wrong.
    pub(crate) error_rate: f64,
    /// The work done, in pairs of states.
    pub(crate) work: u64,
}

impl Outcome {
    pub(super) fn of(job: &Job<'_>, winner: Population<'_>, work: u64) -> Result<Self> {
        let (agreement, beats_null, surplus) =
            (winner.agreement, winner.beats_null(), winner.surplus());
        let (overrules, is_solved) = (overrules_labels(&winner), winner.is_solved());
        let (score, traces) = (winner.score(), winner.stage.examples.len());
        let error_rate = if overrules { winner.error_rate() } else { 0.0 };
        let Population { problem, elite, consistent, .. } = winner;
        let mut elite = if overrules { elite } else { consistent };
        match job.members {
            Some(members) => fill(job, &problem, &mut elite, members)?,
            None if is_solved || problem.hypothesis == Hypothesis::Walks(None) => {}
            None => {
                let affordable =
                    tuning::VARIANT_NODES * job.budget_share / problem.tree.len() as f64;
                let count = (affordable as usize).min(tuning::VARIANTS);
                add_variants(job, &problem, &mut elite, count, 0)?;
            }
        }
        let hypothesis = problem.hypothesis;
        Ok(Self {
            hypothesis,
            elite,
            score,
            traces,
            agreement,
            beats_null,
            surplus,
            error_rate,
            work,
        })
    }
}

/// Whether the best machine is clearly better than the best that agrees with every label.
fn overrules_labels(population: &Population<'_>) -> bool {
    let best = &population.elite[0];
    let margin = if population.beats_null() || population.agreement > tuning::OVERRULE_AGREEMENT {
        tuning::OVERRULE_MARGIN
    } else {
        tuning::UNFOUND_OVERRULE_MARGIN
            + tuning::UNFOUND_MARGIN_PER_LABEL * f64::from(best.mistakes)
    };
    population.consistent.first().is_none_or(|rival| rival.evidence < best.evidence - margin)
}

/// Adds variants until `elite` has `members` machines, or no new one turns up.
fn fill(job: &Job<'_>, problem: &Problem, elite: &mut Vec<Chain>, members: usize) -> Result<()> {
    for round in 0.. {
        let known = elite.len();
        if known < members {
            let count = (members - known).max(tuning::VARIANT_REPEATS);
            add_variants(job, problem, elite, count, round)?;
        }
        if elite.len() == known {
            break;
        }
    }
    elite.truncate(members);
    Ok(())
}

/// Draws about `count` variants of the best machines, and adds those that are new.
fn add_variants(
    job: &Job<'_>,
    problem: &Problem,
    elite: &mut Vec<Chain>,
    count: usize,
    round: u64,
) -> Result<()> {
    let bases = &elite[..elite.len().min(tuning::VARIANT_BASES)];
    let variants = parallel::try_map(0..count / tuning::VARIANTS_OF_A_TASK, |task| {
        let rng = &mut seed::stream(job.seed, b"variants", [round, task as u64]);
        let go_on = || job.context.go_on(1.0);
        bases[task % bases.len()].variants(problem, tuning::VARIANTS_OF_A_TASK, rng, &go_on)
    })?;
    elite.extend(variants.into_iter().flatten());
    keep_distinct(elite);
    Ok(())
}
