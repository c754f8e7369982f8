//! Model selection: spends the budget on the hypotheses that the data have not ruled out.
//!
//! They are first screened on a small part of the sample. Those that are not far behind go on to a
//! large part, where the leader gets most of the work, and the winner is fitted to all of it.
//! But if EDSM finds a machine in all of it, the search starts from there and stays on all of it.

use std::cmp::Reverse;

use rand::Rng as _;
use rayon::prelude::*;

use super::chain::Chain;
use super::edsm;
use super::job::Job;
use super::population::{ISLANDS, Population, Stage};
use crate::learn::merged::examples::{self, Example, Hypothesis};
use crate::learn::merged::machine::Machine;
use crate::learn::merged::tuning;
use crate::{Label, Result, seed};

/// What a search found.
pub(crate) struct Outcome {
    pub(crate) hypothesis: Hypothesis,
    /// The best distinct machines, the best first. There is at least one.
    pub(crate) elite: Vec<Chain>,
    /// The share of walks on which both islands agree with the best machine.
    pub(crate) agreement: f64,
    /// Whether the best machine pays for itself.
    pub(crate) beats_null: bool,
    /// By how many nats a trace it does.
    pub(crate) surplus: f64,
    /// The share of labels that it takes to be wrong.
    pub(crate) error_rate: f64,
    /// The work done, in pairs of states.
    pub(crate) work: u64,
}

/// A hypothesis that passed the screening.
struct Finalist {
    hypothesis: Hypothesis,
    beats_null: bool,
    /// Its chains, if they are worth keeping.
    chains: Option<Vec<Chain>>,
}

/// Searches for the machines that explain `examples` best. It must run within a thread pool.
pub(crate) fn run(job: &Job<'_>, examples: &[Example<'_>]) -> Result<Outcome> {
    match (job.sample.labels().len(), job.sample.is_nested()) {
        (..2, false) => select(job, examples, &[Hypothesis::Walks(None)]),
        (..2, true) => {
            select(job, &examples::without_prefixes(examples), &[Hypothesis::Walks(None)])
        }
        (_, false) => select(job, examples, &hypotheses(job)),
        // The words are no separate walks, and a label at every step makes up for that.
        (_, true) => select(job, examples, &[Hypothesis::LabelsOnly]),
    }
}

/// Searches under the best of `hypotheses`.
fn select(job: &Job<'_>, examples: &[Example<'_>], hypotheses: &[Hypothesis]) -> Result<Outcome> {
    let part = examples::first(examples, tuning::SEARCH_SYMBOLS);
    let (finalists, mut work) = screen(job, part, hypotheses)?;
    if may_need_edsm(&finalists[0]) {
        let (machine, spent) = edsm::machine(job, examples)?;
        work += spent;
        if let Some(machine) = machine {
            let stage = Stage::new(job, examples, tuning::SEARCH_PACE);
            let (populations, spent) = start_from(job, &stage, &finalists, &machine)?;
            work += spent;
            if !populations.is_empty() {
                let (winner, spent) = compete(job, populations)?;
                return outcome(job, winner, work + spent);
            }
        }
    }

    let stage = Stage::new(job, part, tuning::SEARCH_PACE);
    let populations = finalists
        .into_par_iter()
        .map(|finalist| Population::new(job, &stage, finalist.hypothesis, finalist.chains));
    let (winner, spent) = compete(job, populations.collect())?;
    work += spent;
    match part.len() == examples.len() || job.context.cut_short() {
        true => outcome(job, winner, work),
        false => extend(job, examples, &winner, work),
    }
}

/// Walks that beat the null show far more than the labels that EDSM goes by.
fn may_need_edsm(leader: &Finalist) -> bool {
    match leader.hypothesis {
        Hypothesis::LabelsOnly => true,
        Hypothesis::Walks(rejected) => rejected.is_some() && !leader.beats_null,
    }
}

/// The populations that start from EDSM's `machine` and are not far behind, and the work done.
/// There are none if it does not beat the null.
fn start_from<'a>(
    job: &'a Job<'a>,
    stage: &'a Stage<'a>,
    finalists: &[Finalist],
    machine: &Machine,
) -> Result<(Vec<Population<'a>>, u64)> {
    let start = |hypothesis| {
        let finalist = finalists.iter().find(|finalist| finalist.hypothesis == hypothesis);
        let chains = finalist
            .filter(|finalist| finalist.beats_null)
            .and_then(|finalist| finalist.chains.clone());
        let mut population = Population::new(job, stage, hypothesis, chains);
        population.start_from(machine).map(|work| (population, work))
    };
    let (labels_only, mut work) = start(Hypothesis::LabelsOnly)?;
    if !labels_only.beats_null() {
        return Ok((Vec::new(), work));
    }
    let mut populations = vec![labels_only];
    for finalist in finalists.iter().filter(|one| one.hypothesis != Hypothesis::LabelsOnly) {
        let (walks, spent) = start(finalist.hypothesis)?;
        populations.push(walks);
        work += spent;
    }
    drop_laggards(&mut populations, stage.examples.len());
    Ok((populations, work))
}

/// Fits the best machine of `winner`, which has seen a part of `examples`, to all of them.
fn extend(
    job: &Job<'_>,
    examples: &[Example<'_>],
    winner: &Population<'_>,
    mut work: u64,
) -> Result<Outcome> {
    // At this pace a generation is one round, which places the new traces.
    let (stage, best) = (Stage::new(job, examples, 1.0), &winner.elite[0]);
    let chains = vec![best.clone(); ISLANDS];
    let mut whole = Population::new(job, &stage, winner.problem.hypothesis, Some(chains));
    work += settle(&mut whole, best)?;
    Ok(Outcome { agreement: winner.agreement, ..outcome(job, whole, work)? })
}

/// Fits a `population` that starts from `best` to traces that are new to it, and gives the work done.
fn settle(population: &mut Population<'_>, best: &Chain) -> Result<u64> {
    let mut work = population.advance(1.0)?;
    if best.mistakes > 0 {
        // A second generation is what sets aside the wrong labels among them.
        work += population.advance(1.0)?;
    }
    Ok(work)
}

/// A short search of `examples`, which are a part of those that gave the `earlier` outcome. It
/// starts from what the left-out labels cannot have shaped: see [`held_out`](super::super::held_out).
pub(crate) fn again(
    job: &Job<'_>,
    examples: &[Example<'_>],
    earlier: &Outcome,
    dropped: f64,
) -> Result<Outcome> {
    let (best, rng) =
        (&earlier.elite[0], &mut seed::stream(job.seed, b"held out", [examples.len() as u64, 0]));
    let chains = (0..ISLANDS).map(|_| {
        let keep = |uses| uses > tuning::HELD_OUT_USES && !rng.random_bool(dropped);
        Chain { machine: best.machine.keeping(keep), ..best.clone() }
    });
    let stage = Stage::new(job, examples, tuning::HELD_OUT_PACE);
    let mut population = Population::new(job, &stage, earlier.hypothesis, Some(chains.collect()));
    let mut work = settle(&mut population, best)?;
    let budget = if earlier.beats_null { 0.0 } else { tuning::HELD_OUT_WORK * earlier.work as f64 };
    while (work as f64) < budget && job.context.go_on(1.0)? {
        work += population.advance(1.0)?;
    }
    outcome(job, population, work)
}

/// The hypotheses that survive a generation on a small part of `examples`, the leader first, and
/// the work done.
fn screen(
    job: &Job<'_>,
    examples: &[Example<'_>],
    hypotheses: &[Hypothesis],
) -> Result<(Vec<Finalist>, u64)> {
    if let [hypothesis] = *hypotheses {
        return Ok((vec![Finalist { hypothesis, beats_null: false, chains: None }], 0));
    }
    let part = examples::for_screening(examples, job.sample.labels().len());
    let stage = Stage::new(job, &part, tuning::SCREENING_PACE);
    let attempt = |hypothesis| {
        let mut population = Population::new(job, &stage, hypothesis, None);
        population.advance(0.0).map(|work| (population, work))
    };
    let walks = hypotheses.par_iter().with_max_len(1).filter(|&&one| one != Hypothesis::LabelsOnly);
    let mut tried = walks.copied().map(attempt).collect::<Result<Vec<_>>>()?;
    // Labels only lower the evidence of the words, so that hypothesis is often beaten untried.
    if tried.iter().all(|(population, _)| population.score() < stage.null.ln_words) {
        tried.push(attempt(Hypothesis::LabelsOnly)?);
    }
    let (mut populations, work): (Vec<_>, Vec<_>) = tried.into_iter().unzip();
    drop_laggards(&mut populations, part.len());
    let finalists = populations.into_iter().map(|population| {
        let (hypothesis, beats_null) = (population.problem.hypothesis, population.beats_null());
        let chains = (beats_null || part.len() == examples.len()).then_some(population.chains);
        Finalist { hypothesis, beats_null, chains }
    });
    Ok((finalists.collect(), work.iter().sum()))
}

/// Walks with each likely label as that of the traces that are none, and labels alone.
fn hypotheses(job: &Job<'_>) -> Vec<Hypothesis> {
    let counts = job.sample.label_counts();
    let mut labels: Vec<Label> = (0..counts.len()).map(Label::new).collect();
    labels.sort_by_key(|&label| (label != job.usual_rejecting, Reverse(counts[label.index()])));
    labels.truncate(if job.named_rejecting.is_some() { 1 } else { tuning::REJECTED_CANDIDATES });
    let walks = labels.into_iter().map(|label| Hypothesis::Walks(Some(label)));
    walks.chain([Hypothesis::LabelsOnly]).collect()
}

/// Sorts the leader first, and drops those that are behind by more than the luck of a search.
fn drop_laggards(populations: &mut Vec<Population<'_>>, traces: usize) {
    populations.sort_by(|a, b| b.score().total_cmp(&a.score()));
    let least = populations[0].score()
        - tuning::HYPOTHESIS_LAG
        - tuning::HYPOTHESIS_LAG_PER_TRACE * traces as f64;
    let rivals = populations[1..].partition_point(|rival| rival.score() >= least);
    populations.truncate(1 + rivals);
}

/// Searches until the leader has converged or the budget is spent. Gives it, and the work done.
fn compete<'a>(
    job: &Job<'_>,
    mut populations: Vec<Population<'a>>,
) -> Result<(Population<'a>, u64)> {
    let budget = tuning::BUDGET * job.effort * job.budget_share;
    let traces = populations[0].problem.tree.ends.len();
    let mut work = 0;
    for turn in 0.. {
        let done = work as f64 / budget;
        let mut working = if turn % tuning::RIVAL_PERIOD == 0 { populations.len() } else { 1 };
        if turn % tuning::BEAM_PERIOD == 1 && populations[0].needs_beams() {
            let earlier = turn / tuning::BEAM_PERIOD;
            let width = tuning::BEAM_WIDTH + tuning::BEAM_WIDENING * earlier as f64;
            // A rival gets one beam, unless the leader has already proved itself.
            working =
                if earlier == 0 && !populations[0].beats_null() { populations.len() } else { 1 };
            let active = populations[..working].par_iter_mut();
            work += active.map(|one| one.restart_from_beams(width, done)).sum::<Result<u64>>()?;
        }
        let active = populations[..working].par_iter_mut().with_max_len(1);
        work += active.map(|one| one.advance(done)).sum::<Result<u64>>()?;
        drop_laggards(&mut populations, traces);
        if populations[0].has_converged() || work as f64 >= budget || !job.context.go_on(done)? {
            break;
        }
        if let [only] = &mut populations[..] {
            only.grow();
        }
    }
    Ok((populations.swap_remove(0), work))
}

/// Whether contradicting some labels clearly pays.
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

/// The best machines of `winner`, and variants of the very best if more members are asked for.
fn outcome(job: &Job<'_>, winner: Population<'_>, work: u64) -> Result<Outcome> {
    let (agreement, beats_null, surplus) =
        (winner.agreement, winner.beats_null(), winner.surplus());
    let overrules = overrules_labels(&winner);
    let mut elite = if overrules { winner.elite } else { winner.consistent };
    let (problem, best) = (&winner.problem, &elite[0]);
    let error_rate = if overrules { problem.error_rate(best.mistakes) } else { 0.0 };

    let wanted = job.members.unwrap_or(0).saturating_sub(elite.len());
    if wanted > 0 {
        let rng = &mut seed::stream(job.seed, b"variants", [0, 0]);
        elite.extend(best.variants(problem, &elite, wanted, rng, &|| job.context.go_on(1.0))?);
        elite.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    }
    Ok(Outcome {
        hypothesis: problem.hypothesis,
        elite,
        agreement,
        beats_null,
        surplus,
        error_rate,
        work,
    })
}
