//! A search that goes on from its last table as more tests arrive.
//!
//! It adds a state only where several steps ask for one. States that are made to fit single long tests are mostly
//! false, and soon cannot be taken away again. So a search may leave misses, for which the caller runs short tests
//! and searches again. Each further attempt doubles the cost of a miss.

use super::chain::{Chain, FORBIDDING, Schedule};
use super::likelihood::Likelihood;
use super::steps::{Step, Steps};
use super::table::Table;
use super::{MEMBERS, SearchOptions};
use crate::Result;
use crate::automaton::Automaton;
use crate::seed::{self, Rng};

/// The work of a round, as a share of that of a search from nothing.
const ROUND: f64 = 0.08;

/// The cost of a miss at the first attempt, which is about half that of a state, and at most.
const FIRST_MISS: f64 = 12.0;
const LAST_MISS: f64 = 60.0;

/// At this attempt, states are added for each miss that is left.
pub(crate) const LAST_ATTEMPT: usize = 5;

/// An attempt ends after `ROUNDS` rounds, or after some in a row that gain less than `PROGRESS` nats: one without
/// misses, and else `PATIENCE`.
const ROUNDS: usize = 8;
const PROGRESS: f64 = 2.0;
const PATIENCE: usize = 2;

/// The machines that are drawn after each search, and the work between two of them as a share of a round.
const DRAWS: usize = 4;
const THINNING: f64 = 0.125;

/// The search is lost if its table costs `LOST` times as much as the outputs do without any states. For real systems
/// that stayed under 1, and for random machines it was about 2. It is judged once there are `JUDGED_STEPS` steps, and
/// `JUDGED_PER_INPUT` for each input.
const LOST: f64 = 1.4;
const JUDGED_STEPS: usize = 600;
const JUDGED_PER_INPUT: usize = 50;

/// Earlier tests are taken in by batches that each add one part in this many.
const BATCHES: usize = 100;

pub(crate) struct Follower {
    inputs: usize,
    targets: Vec<u32>,
    options: SearchOptions,
    rng: Rng,
    /// Whether its machines have come to do little more than list the tests.
    pub(crate) is_lost: bool,
}

impl Follower {
    pub(crate) fn new(inputs: usize, options: SearchOptions) -> Self {
        let rng = seed::stream(options.seed, b"follower", [0, 0]);
        Self { inputs, targets: vec![1; 2 * inputs], options, rng, is_lost: false }
    }

    /// Takes in earlier `tests` in their order, as long as it should `go_on`.
    pub(crate) fn catch_up(
        &mut self,
        tests: &[&[Step]],
        mut go_on: impl FnMut() -> Result<()>,
    ) -> Result<()> {
        let mut taken = 0;
        while taken < tests.len() && !self.is_lost {
            taken = tests.len().min(taken + 1 + taken / BATCHES);
            let steps = Steps::of_tests(tests[..taken].iter().copied(), self.inputs);
            if self.chain(&steps, FIRST_MISS).table.misses() > 0 {
                self.search(&steps, 0);
            }
            go_on()?;
        }
        Ok(())
    }

    /// The best machine for `tests` that this `attempt` finds. If it misses no step, a few others that miss none follow.
    pub(crate) fn update(&mut self, tests: &[Vec<Step>], attempt: usize) -> Result<Vec<Automaton>> {
        let steps = Steps::of_tests(tests.iter().map(Vec::as_slice), self.inputs);
        let chain = self.search(&steps, attempt);
        self.machines(chain, DRAWS)
    }

    /// The members of a model of `tests`. The best is the last one, unless that misses a step.
    pub(crate) fn ensemble(&mut self, tests: &[Vec<Step>]) -> Result<Vec<Automaton>> {
        let steps = Steps::of_tests(tests.iter().map(Vec::as_slice), self.inputs);
        let mut chain = self.chain(&steps, LAST_MISS);
        for attempt in 0..=LAST_ATTEMPT {
            if chain.table.misses() > 0 {
                chain = self.search(&steps, attempt);
            }
        }
        self.machines(chain, self.options.members.unwrap_or(MEMBERS).saturating_sub(1))
    }

    fn chain<'a>(&self, steps: &'a Steps, miss: f64) -> Chain<'a> {
        Chain::new(Table::new(steps, self.targets.clone(), Likelihood::fixed(miss)))
    }

    fn work(&self, steps: &Steps) -> f64 {
        ROUND * steps.work(self.options.effort)
    }

    fn search<'a>(&mut self, steps: &'a Steps, attempt: usize) -> Chain<'a> {
        let miss = libm::ldexp(FIRST_MISS, attempt.min(LAST_ATTEMPT) as i32).min(LAST_MISS);
        let (mut best, work, mut idle) = (self.chain(steps, miss), self.work(steps), 0);
        let insists = attempt >= LAST_ATTEMPT;
        if insists {
            best.fit_exactly(f64::INFINITY, usize::MAX, &mut self.rng);
        }
        for round in 0..ROUNDS {
            let tried = best.clone().annealed(Schedule::exact(round, miss), work, &mut self.rng);
            let gain =
                if insists && tried.table.misses() > 0 { 0.0 } else { best.cost() - tried.cost() };
            idle = if gain > PROGRESS { 0 } else { idle + 1 };
            best = if gain > 0.0 { tried } else { best };
            if idle >= if best.table.misses() == 0 { 1 } else { PATIENCE } {
                break;
            }
        }
        self.targets.clone_from(&best.table.targets);
        let can_judge = steps.nodes.len() >= JUDGED_STEPS.max(JUDGED_PER_INPUT * self.inputs);
        self.is_lost |= can_judge && best.complexity > LOST * steps.entropy();
        best
    }

    fn machines(&mut self, mut chain: Chain<'_>, draws: usize) -> Result<Vec<Automaton>> {
        let (steps, mut machines) = (chain.table.steps, vec![chain.machine(None)]);
        self.targets.clone_from(&chain.table.targets);
        if chain.table.misses() == 0 {
            chain.set_likelihood(Likelihood::fixed(FORBIDDING));
            for _ in 0..draws {
                chain.run((THINNING * self.work(steps)) as u64, 1.0, &mut self.rng);
                machines.push(chain.machine(Some(&mut self.rng)));
            }
        }
        machines.iter().map(|machine| machine.automaton(steps)?.minimal()).collect()
    }
}
