//! One line of search: ruin a part of the machine, rebuild it, and keep the result by the
//! Metropolis rule.

use libm::log;
use rand::{Rng as _, SeedableRng};

use super::job::{Budget, GoOn};
use super::options::RebuildOptions;
use super::rebuild::Rebuilder;
use super::ruin::{ruin, thin};
use crate::learn::merged::examples::Hypothesis;
use crate::learn::merged::machine::Machine;
use crate::learn::merged::objective::emission::EmissionPrior;
use crate::learn::merged::objective::problem::Problem;
use crate::learn::merged::objective::scorer::Scorer;
use crate::learn::merged::objective::targets::TargetPrior;
use crate::learn::merged::tuning;
use crate::seed::Rng;
use crate::{Result, parallel};

/// A machine with the priors that suit it, and the log probability of both it and the data.
#[derive(Clone)]
pub(crate) struct Chain {
    pub(crate) machine: Machine,
    pub(crate) emissions: EmissionPrior,
    pub(crate) targets: TargetPrior,
    pub(crate) evidence: f64,
    /// The votes for labels that the machine takes to be wrong.
    pub(crate) mistakes: u32,
    /// The evidence when the priors were last fitted.
    fitted_at: f64,
}

/// How a chain spends a generation.
#[derive(Clone, Copy, Default)]
pub(super) struct Mode {
    /// Whether it tries machines that contradict labels without having met a wrong one.
    pub(super) tolerant: bool,
    /// Whether its ruins are kept small, because a large one would lose what a beam took long to
    /// find.
    pub(super) local: bool,
    /// Whether its machine was scored on these traces. If not, the first round scores it.
    pub(super) scored: bool,
}

impl Chain {
    /// A chain that has no machine yet.
    pub(super) fn new(problem: &Problem) -> Self {
        Self {
            machine: Machine::default(),
            emissions: problem.first_prior().clone(),
            targets: TargetPrior::INITIAL,
            evidence: f64::NEG_INFINITY,
            mistakes: 0,
            fitted_at: f64::NEG_INFINITY,
        }
    }

    /// The same priors with another machine, which the next generation scores.
    pub(super) fn with_machine(&self, machine: Machine) -> Self {
        Self { machine, emissions: self.emissions.clone(), ..*self }
    }

    /// A new chain with the transitions of `machine` that the traces use, and the work done.
    pub(super) fn from_machine(
        problem: &Problem,
        machine: Machine,
        go_on: GoOn<'_>,
        rng: &mut Rng,
    ) -> Result<(Self, u64)> {
        // The first round ruins nothing, and without a budget there is no other.
        let mut chain = Self { machine, ..Self::new(problem) };
        chain.advance(problem, &mut None, Mode::default(), &Budget { work: 0, go_on }, rng)
    }

    /// New chains whose first machines come from the best lines of a beam, and the work done.
    pub(super) fn from_beam(
        problem: &Problem,
        width: usize,
        mode: Mode,
        budget: &Budget<'_>,
        rng: &mut Rng,
    ) -> Result<(Vec<Self>, u64)> {
        let start = Self::new(problem);
        let mut options = start.options(problem, false, rng).with_beam(problem.hypothesis, rng);
        if mode.tolerant {
            options.ln_mistake = log(tuning::BEAM_ERROR_RATE);
        }
        let mut rebuilder = start.rebuilder(problem, None);
        let paths = rebuilder.beam(&options, width, budget.go_on)?;
        let work = rebuilder.work();
        drop(rebuilder);
        let lines = paths.into_iter().map(|path| (path, Rng::from_rng(rng)));
        let found = parallel::try_map(lines, |(path, mut rng)| {
            let mut rebuilder = start.rebuilder(problem, None);
            let machine = rebuilder.build_on(&path, &options, &mut rng, budget.go_on)?;
            let mode = Mode { scored: machine.is_some(), ..mode };
            let scored = machine.map(|machine| start.with(machine, problem, rebuilder.scorer()));
            let mut chain = scored.unwrap_or_else(|| start.clone());
            let (work, scorer) = (rebuilder.work(), &mut Some(rebuilder.into_scorer()));
            chain.advance(problem, scorer, mode, budget, &mut rng).map(|it| (it.0, work + it.1))
        })?;
        let (chains, more): (_, Vec<u64>) = found.into_iter().unzip();
        Ok((chains, work + more.iter().sum::<u64>()))
    }

    /// Searches for about `budget.work`. Gives the best state on the way, and the work done.
    /// `scorer` is kept between generations, for the terms that it has worked out.
    pub(super) fn advance(
        &mut self,
        problem: &Problem,
        scorer: &mut Option<Scorer>,
        mode: Mode,
        budget: &Budget<'_>,
        rng: &mut Rng,
    ) -> Result<(Self, u64)> {
        let mut rebuilder = self.rebuilder(problem, scorer.take());
        let (mut gains, mut best) = (None, mode.scored.then(|| self.clone()));
        loop {
            let (mut dropped, cached) = (Vec::new(), gains.is_some());
            if best.is_some() {
                dropped = ruin(&self.machine, problem, &mut gains, rng);
            }
            if mode.local {
                thin(&mut dropped, rng);
            }
            if !cached && gains.is_some() {
                // That took a pass over the tree, which can be far more than a round folds.
                rebuilder.add_work(problem.tree.len() as u64 / u64::from(tuning::ITEMS_PER_WORK));
            }
            let options = self.options(problem, mode.tolerant, rng);
            let rebuilt =
                rebuilder.rebuild(&self.machine, &dropped, &options, rng, budget.go_on)?;
            let Some(machine) = rebuilt else { break };
            let proposal = self.with(machine, problem, rebuilder.scorer());
            if best.is_none() || proposal.evidence - self.evidence >= log(rng.random()) {
                (*self, gains) = (proposal, None);
                if best.as_ref().is_none_or(|best| self.evidence > best.evidence) {
                    best = Some(self.clone());
                }
            }
            if rebuilder.work() >= budget.work || !(budget.go_on)()? {
                break;
            }
        }
        let Some(mut best) = best else {
            // Time ran out in the first round. A part of a machine is better than none.
            if self.machine.states.is_empty() {
                self.machine = rebuilder.machine();
            }
            self.evidence = f64::MIN;
            return Ok((self.clone(), rebuilder.work()));
        };
        if (best.evidence - best.fitted_at).abs() > tuning::REFIT_GAIN {
            best.refit(problem);
            *self = best.clone();
        }
        let work = rebuilder.work();
        *scorer = Some(rebuilder.into_scorer());
        Ok((best, work))
    }

    /// Draws `count` machines that differ from this one in rarely used transitions, roughly from
    /// the posterior. The search itself is too greedy to show how uncertain those transitions are.
    pub(super) fn variants(
        &self,
        problem: &Problem,
        count: usize,
        rng: &mut Rng,
        go_on: GoOn<'_>,
    ) -> Result<Vec<Self>> {
        let (mut rebuilder, mut variants) = (self.rebuilder(problem, None), Vec::new());
        while variants.len() < count && go_on()? {
            let few = 1.0 + tuning::VARIANT_USES * rng.random::<f64>();
            let transitions = self.machine.transitions.iter();
            let dropped: Vec<bool> = transitions.map(|step| f64::from(step.uses) <= few).collect();
            // Gumbel noise of scale 1 draws each decision in proportion to its probability.
            let options = RebuildOptions { noise: 1.0, ..self.options(problem, false, rng) };
            let rebuilt = rebuilder.rebuild(&self.machine, &dropped, &options, rng, go_on)?;
            variants.extend(rebuilt.map(|machine| self.with(machine, problem, rebuilder.scorer())));
        }
        Ok(variants)
    }

    fn rebuilder<'t>(&self, problem: &'t Problem, earlier: Option<Scorer>) -> Rebuilder<'t> {
        let cache =
            problem.tree.len().next_power_of_two().clamp(tuning::SMALL_CACHE, tuning::LARGE_CACHE);
        let scorer = earlier.filter(|scorer| scorer.has(&self.emissions));
        Rebuilder::new(
            problem,
            scorer.unwrap_or_else(|| problem.scorer(self.emissions.clone(), cache)),
        )
    }

    /// `machine` under this chain's priors, which `scorer` must hold.
    fn with(&self, machine: Machine, problem: &Problem, scorer: &mut Scorer) -> Self {
        let (evidence, mistakes) = problem.evidence(&machine, scorer, self.targets);
        Self { machine, emissions: self.emissions.clone(), evidence, mistakes, ..*self }
    }

    fn options(&self, problem: &Problem, tolerant: bool, rng: &mut Rng) -> RebuildOptions {
        // A chain that has needed no wrong labels tries now and then whether they would pay.
        let tries = tolerant
            && (self.machine.states.is_empty() || rng.random_bool(tuning::TOLERANT_ROUNDS));
        let rate = if tries { tuning::MAX_ERROR_RATE } else { problem.error_rate(self.mistakes) };
        RebuildOptions::draw(problem.hypothesis, self.targets, rate, rng)
    }

    /// Moves both priors towards those that suit the machine best.
    fn refit(&mut self, problem: &Problem) {
        let Self { machine, emissions, targets, evidence, .. } = self;
        *targets = targets.fitted(machine);
        let evidence_under = |prior: &EmissionPrior| {
            let scorer = &mut problem.scorer(prior.clone(), tuning::SMALL_CACHE);
            problem.evidence(machine, scorer, *targets).0
        };
        (*emissions, *evidence) = match problem.hypothesis {
            Hypothesis::LabelsOnly => (emissions.clone(), evidence_under(emissions)),
            Hypothesis::Walks(_) => {
                emissions.fitted(&machine.states, problem.constraints, evidence_under)
            }
        };
        self.fitted_at = self.evidence;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::generate::Recipe;
    use crate::learn::merged::tests::problem;
    use crate::seed;

    #[test]
    fn a_beam_finds_more_evidence_than_a_greedy_round() {
        let budget = Budget { work: 0, go_on: &|| Ok(true) };
        let gains = [1, 2, 3, 4].map(|number| {
            let problem = problem(&Recipe::stamina(50, 2, 450).generate(number).unwrap().train);
            let rng = &mut seed::stream(number, b"testing ", [0, 0]);
            let [greedy, beam] = [1, 40].map(|width| {
                Chain::from_beam(&problem, width, Mode::default(), &budget, rng).unwrap().0[0]
                    .evidence
            });
            beam - greedy
        });
        assert!(gains.iter().sum::<f64>() > 4.0 * 25.0, "{gains:?}");
    }
}
