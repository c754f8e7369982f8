//! Model selection: the hypotheses that passed the screening compete on a large part of the sample,
//! and the winner takes in what is new in the rest. If the labels alone show an exact machine, they
//! start from there.

use super::competition::{compete, drop_laggards};
use super::exact::{self, Peak};
use super::job::Job;
use super::outcome::Outcome;
use super::population::{ISLANDS, Population, Stage};
use super::screening::{Finalist, Screening};
use crate::learn::merged::examples::{self, Example, Hypothesis};
use crate::learn::merged::tuning;
use crate::{Result, parallel};

impl Screening<'_> {
    /// Searches from an [`exact`] machine, if that is needed and beats the null.
    pub(crate) fn search_from_exact(&mut self, job: &Job<'_>) -> Result<Option<Outcome>> {
        if !may_need_exact(&self.finalists[0]) {
            return Ok(None);
        }
        let part = examples::within_nodes(job.sample, &self.examples, tuning::EXACT_NODES);
        // Walks say more than labels do, so their own search gets the work unless the peak is clear.
        let leader = self.finalists[0].hypothesis;
        let budget = (tuning::WIDENING_WORK_PER_SYMBOL * examples::size(part) as f64)
            .min(tuning::WIDENING_BUDGET);
        let budget = leader.choose([0.0, budget * self.overlap * job.budget_share * job.effort]);
        let (peak, spent) = exact::search(job, part, budget)?;
        self.work += spent;
        if peak.share < leader.choose([tuning::CLEAR_SHARE, tuning::FOUND_SHARE]) {
            return Ok(None);
        }
        let stage = Stage::new(job, part, tuning::SEARCH_PACE);
        let (populations, spent) = start_from(job, &stage, &self.finalists, &peak)?;
        self.work += spent;
        (!populations.is_empty()).then(|| self.conclude(job, populations)).transpose()
    }

    /// Searches from the machines of the screening, or from none.
    pub(crate) fn search(&self, job: &Job<'_>) -> Result<Outcome> {
        let size =
            if self.is_promising() { tuning::SEARCH_SYMBOLS } else { tuning::UNPROVEN_SYMBOLS };
        let part = examples::first(&self.examples, size);
        let stage = Stage::new(job, part, tuning::SEARCH_PACE);
        let populations = parallel::map(&self.finalists, |finalist| {
            Population::new(job, &stage, finalist.hypothesis, finalist.chains.clone())
        });
        self.conclude(job, populations)
    }

    /// Restarts the other hypotheses of walks from the machine of `winner`, since they may have
    /// lost only because it found the machine first. Gives the best population, and the work done.
    fn reconsider<'a>(
        &self,
        job: &'a Job<'a>,
        winner: Population<'a>,
    ) -> Result<(Population<'a>, u64)> {
        let own = winner.problem.hypothesis;
        if own == self.hypotheses[0] || !winner.beats_null() || winner.refines {
            return Ok((winner, 0));
        }
        let others =
            self.hypotheses.iter().filter(|&&one| one != own && one != Hypothesis::LabelsOnly);
        let tried = parallel::try_map(others, |&hypothesis| {
            let mut population = Population::new(job, winner.stage, hypothesis, None);
            let start = population.start_from(&winner.elite[0].machine)?;
            population.advance(1.0).map(|work| (population, start + work))
        })?;
        let (mut rivals, work): (Vec<_>, Vec<u64>) = tried.into_iter().unzip();
        let work: u64 = work.iter().sum();
        rivals.retain(|rival| rival.score() > winner.score() - tuning::HYPOTHESIS_LAG);
        if rivals.is_empty() {
            return Ok((winner, work));
        }
        let (rival, more) = compete(job, rivals)?;
        Ok((if rival.score() > winner.score() { rival } else { winner }, work + more))
    }

    /// Lets `populations` compete on their part of the examples, and the winner take in the rest.
    fn conclude<'a>(&self, job: &'a Job<'a>, populations: Vec<Population<'a>>) -> Result<Outcome> {
        let (winner, first) = compete(job, populations)?;
        let (winner, second) = self.reconsider(job, winner)?;
        let spent = first + second;
        let (part, rest) = self.examples.split_at(winner.stage.examples.len());
        // What a machine of chance gets wrong has nothing to teach it.
        let is_chance = winner.problem.hypothesis == Hypothesis::LabelsOnly && !winner.beats_null();
        let goes_on = !is_chance && !job.context.cut_short();
        let added = if goes_on { additions(&winner, rest) } else { Vec::new() };
        if added.is_empty() {
            return Outcome::of(job, winner, self.work + spent);
        }
        let examples = [part, &added].concat();
        let stage = Stage::adapting(&examples, winner.surplus(), tuning::SEARCH_PACE);
        let (hypothesis, agreement) = (winner.problem.hypothesis, winner.agreement);
        let (score, traces) = (winner.score(), part.len());
        let best = winner.into_best_chains();
        let mut whole = Population::new(job, &stage, hypothesis, Some(best));
        let work = self.work + spent + whole.settle()?;
        Ok(Outcome { agreement, score, traces, ..Outcome::of(job, whole, work)? })
    }
}

/// The search of `examples` that are all walks. It runs on about this number of their `symbols`.
pub(crate) fn walks(job: &Job<'_>, examples: Vec<Example<'_>>, symbols: usize) -> Result<Outcome> {
    let hypothesis = Hypothesis::Walks(None);
    let screening = Screening {
        examples,
        hypotheses: vec![hypothesis],
        finalists: Vec::new(),
        work: 0,
        overlap: 0.0,
    };
    let stage = Stage::new(job, examples::first(&screening.examples, symbols), tuning::SEARCH_PACE);
    screening.conclude(job, vec![Population::new(job, &stage, hypothesis, None)])
}

/// The examples among the `rest` that have most to teach the best machine of `winner`: those that
/// it gets wrong. But if some labels are wrong, those would be mostly the wrong ones.
fn additions<'a>(winner: &Population<'_>, rest: &[Example<'a>]) -> Vec<Example<'a>> {
    let is_noisy = winner.error_rate() > 0.0;
    let is_new = parallel::map_range(rest.len(), |at| is_noisy || !winner.is_right(&rest[at]));
    let new = rest.iter().zip(is_new).filter_map(|(&example, is_new)| is_new.then_some(example));
    examples::first(&Vec::from_iter(new), tuning::ADDED_SYMBOLS).to_vec()
}

/// Whether an exact machine is worth seeking. Walks that beat the null say far more than labels.
fn may_need_exact(leader: &Finalist) -> bool {
    match leader.hypothesis {
        Hypothesis::LabelsOnly => true,
        Hypothesis::Walks(rejected) => rejected.is_some() && !leader.beats_null,
    }
}

/// The populations that start from the machine of `peak` and are not far behind, and the work done.
/// There are none if it does not beat the null.
fn start_from<'a>(
    job: &'a Job<'a>,
    stage: &'a Stage<'a>,
    finalists: &[Finalist],
    peak: &Peak,
) -> Result<(Vec<Population<'a>>, u64)> {
    let start = |hypothesis| {
        let finalist = finalists.iter().find(|finalist| finalist.hypothesis == hypothesis);
        let chains = finalist
            .filter(|finalist| finalist.beats_null)
            .and_then(|finalist| finalist.chains.clone());
        let mut population = Population::new(job, stage, hypothesis, chains);
        population.refines =
            hypothesis == Hypothesis::LabelsOnly && peak.share > tuning::CLEAR_SHARE;
        population.start_from(&peak.machine).map(|work| (population, work))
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

/// A short search of `examples`, which are a part of those that gave the `earlier` outcome. It
/// starts `afresh`, or from what the left-out labels cannot have shaped: see
/// [`held_out`](super::super::held_out).
pub(crate) fn again(
    job: &Job<'_>,
    examples: &[Example<'_>],
    earlier: &Outcome,
    afresh: bool,
) -> Result<Outcome> {
    let best = &earlier.elite[0];
    let start =
        best.with_machine(best.machine.keeping(|uses| !afresh && uses > tuning::HELD_OUT_USES));
    let size = if earlier.beats_null { usize::MAX } else { tuning::UNPROVEN_SYMBOLS };
    let examples = examples::first(examples, size);
    let stage = Stage::adapting(examples, earlier.surplus, tuning::HELD_OUT_PACE);
    let mut population =
        Population::new(job, &stage, earlier.hypothesis, Some(vec![start; ISLANDS]));
    let mut work = population.settle()?;
    let budget = if afresh { tuning::HELD_OUT_WORK * earlier.work as f64 } else { 0.0 };
    while (work as f64) < budget && job.context.go_on(1.0)? {
        work += population.advance(1.0)?;
    }
    Outcome::of(job, population, work)
}
