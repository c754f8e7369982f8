//! One line of search: ruin a part of the machine, grow it back, and keep the result by the
//! Metropolis rule.

use libm::log;
use rand::Rng as _;

use super::grower::{Grower, Manner};
use super::habits::Habits;
use super::machine::Machine;
use super::problem::{HIGHEST_RATE, LARGE_MEMO, Problem, SMALL_MEMO};
use super::ruin::ruin;
use super::style::Style;
use super::walks::{Judge, Origin, VETO};
use crate::Result;
use crate::seed::Rng;

/// The rate of wrong labels that a lenient scout allows for. A higher one lets wrong merges pass.
const SCOUTED_RATE: f64 = 0.02;

/// A machine with the style that suits it, and the log probability of both it and the data.
#[derive(Clone)]
pub(super) struct Chain {
    pub(super) machine: Machine,
    pub(super) style: Style,
    pub(super) habits: Habits,
    pub(super) evidence: f64,
    /// The labels that the machine takes to be wrong.
    pub(super) mistakes: u32,
}

/// A stretch of search.
pub(super) struct Stint<'a> {
    pub(super) work: u64,
    /// Whether the chain tries machines that contradict labels without having met a wrong one.
    pub(super) lenient: bool,
    /// Whether to begin with a ruin that is accepted whatever comes of it.
    pub(super) kick: bool,
    pub(super) go_on: &'a dyn Fn() -> Result<bool>,
}

impl Chain {
    /// A chain that has yet to grow a machine.
    pub(super) fn new(problem: &Problem) -> Self {
        Self {
            machine: Machine::default(),
            style: problem.style.clone(),
            habits: Habits::VAGUE,
            evidence: f64::NEG_INFINITY,
            mistakes: 0,
        }
    }

    /// A new chain whose first machine comes from a beam of so many `lines`, and the work done.
    /// It searches for two stints, to be a match for chains that have polished theirs.
    pub(super) fn scout(
        problem: &Problem,
        lines: usize,
        stint: &Stint<'_>,
        rng: &mut Rng,
    ) -> Result<(Self, u64)> {
        let mut chain = Self::new(problem);
        let mut grower = chain.grower(problem);
        let usual = chain.manner(problem, false, rng);
        let manner = Manner {
            lines,
            of_mistake: if stint.lenient { log(SCOUTED_RATE) } else { usual.of_mistake },
            promotion: 0.3 * usual.promotion,
            caution: 0.15 + 0.35 * rng.random::<f64>(),
            edge_cost: if problem.origin == Origin::Unrelated { usual.edge_cost } else { 3.5 },
            ..usual
        };
        if let Some(machine) = grower.grow(&chain.machine, &[], &manner, rng, stint.go_on)? {
            (chain.evidence, chain.mistakes) = chain.assess(&machine, problem, grower.judge());
            chain.machine = machine;
            chain.refit(problem);
        }
        let mut work = grower.work();
        drop(grower);
        for _ in 0..2 {
            work += chain.advance(problem, stint, rng)?.1;
        }
        Ok((chain, work))
    }

    /// Searches for about `stint.work`. Gives the best state on the way, and the work done.
    pub(super) fn advance(
        &mut self,
        problem: &Problem,
        stint: &Stint<'_>,
        rng: &mut Rng,
    ) -> Result<(Self, u64)> {
        let mut grower = self.grower(problem);
        // The traces may have changed since the last stint, so the first round is always accepted.
        let (mut dropped, mut fits, mut best) = (Vec::new(), None, None::<Self>);
        if stint.kick {
            dropped = self.machine.transitions.iter().map(|_| rng.random_bool(0.5)).collect();
        }
        loop {
            let manner = self.manner(problem, stint.lenient, rng);
            let Some(machine) = grower.grow(&self.machine, &dropped, &manner, rng, stint.go_on)?
            else {
                break;
            };
            let (evidence, mistakes) = self.assess(&machine, problem, grower.judge());
            if best.is_none() || evidence - self.evidence >= log(rng.random()) {
                (self.machine, self.evidence, self.mistakes, fits) =
                    (machine, evidence, mistakes, None);
                if best.as_ref().is_none_or(|best| evidence > best.evidence) {
                    best = Some(self.clone());
                }
            }
            if grower.work() >= stint.work || !(stint.go_on)()? {
                break;
            }
            let unfitted = fits.is_none();
            dropped = ruin(&self.machine, problem, &mut fits, rng);
            if unfitted && fits.is_some() {
                // That took a pass over the tree, which can be far more than a round folds.
                grower.add_work(problem.tree.len() as u64 / 8);
            }
        }
        let Some(mut best) = best else {
            // Time ran out in the first round. A part of a machine is better than none.
            if self.machine.states.is_empty() {
                self.machine = grower.machine();
            }
            self.evidence = f64::MIN;
            return Ok((self.clone(), grower.work()));
        };
        self.refit(problem);
        best.refit(problem);
        Ok((best, grower.work()))
    }

    /// Machines that differ from this one where few traces decide, drawn roughly as the evidence
    /// would have it. The search is too greedy to show how open those decisions are.
    pub(super) fn variants(
        &self,
        problem: &Problem,
        count: usize,
        rng: &mut Rng,
        go_on: &dyn Fn() -> Result<bool>,
    ) -> Result<Vec<Self>> {
        let (mut grower, mut variants) = (self.grower(problem), Vec::new());
        while variants.len() < count && go_on()? {
            let few = 6.0 * rng.random::<f64>();
            let dropped: Vec<bool> = self
                .machine
                .transitions
                .iter()
                .map(|step| f64::from(step.uses) <= 1.0 + few)
                .collect();
            let manner = Manner { noise: 1.0, ..self.manner(problem, false, rng) };
            let Some(machine) = grower.grow(&self.machine, &dropped, &manner, rng, go_on)? else {
                break;
            };
            let (evidence, mistakes) = self.assess(&machine, problem, grower.judge());
            variants.push(Self {
                machine,
                evidence,
                mistakes,
                style: self.style.clone(),
                habits: self.habits,
            });
        }
        Ok(variants)
    }

    fn grower<'t>(&self, problem: &'t Problem) -> Grower<'t> {
        let memo = problem.tree.len().next_power_of_two().clamp(SMALL_MEMO, LARGE_MEMO);
        Grower::new(&problem.tree, problem.walks(problem.judge(self.style.clone(), memo)))
    }

    fn assess(&self, machine: &Machine, problem: &Problem, judge: &mut Judge) -> (f64, u32) {
        let (likelihood, mistakes) = machine.likelihood(judge);
        (likelihood + self.habits.plausibility(machine) + problem.of_mistakes(mistakes), mistakes)
    }

    fn manner(&self, problem: &Problem, lenient: bool, rng: &mut Rng) -> Manner {
        // A chain that has needed no wrong labels tries now and then whether they would pay.
        let lenient = lenient && (self.machine.states.is_empty() || rng.random_bool(0.1));
        let rate = if lenient {
            HIGHEST_RATE
        } else {
            problem.error_rate(self.mistakes).min(HIGHEST_RATE)
        };
        let (habits, of_mistake) = (self.habits, log(rate).max(VETO));
        // Varying the manner makes the rounds fail in different ways.
        let (pairs, promotion) =
            ((40.0 * libm::exp10(rng.random())) as usize, 2.0 * rng.random::<f64>());
        let for_walks = Manner {
            habits,
            of_mistake,
            lines: 1,
            caution: 0.0,
            window: 6,
            pairs,
            promotion,
            noise: 0.1,
            edge_cost: 5.0,
        };
        match problem.origin {
            Origin::Walks(_) => for_walks,
            // Only labels tell, and they lie deep in the tree. This is close to all-blue EDSM.
            Origin::Unrelated => Manner {
                window: 40,
                pairs: 2000,
                promotion: -1.0,
                noise: 0.2,
                edge_cost: f64::INFINITY,
                ..for_walks
            },
        }
    }

    /// Moves the style and the habits towards those that suit the machine best.
    fn refit(&mut self, problem: &Problem) {
        self.habits = self.habits.fitted(&self.machine);
        if problem.origin != Origin::Unrelated {
            let style = self.style.with_degrees(&self.machine.states, problem.facts);
            self.style = style.scaled(1.0, 1.0, problem.facts);
        }
        let assess = |chain: &Self, style: &Style| {
            chain.assess(&chain.machine, problem, &mut problem.judge(style.clone(), SMALL_MEMO)).0
        };
        self.evidence = assess(self, &self.style);
        if problem.origin == Origin::Unrelated {
            return;
        }
        for (evenness, ending) in [(2.0, 1.0), (0.5, 1.0), (1.0, 1.3), (1.0, 1.0 / 1.3)] {
            loop {
                let style = self.style.scaled(evenness, ending, problem.facts);
                let evidence = assess(self, &style);
                if evidence <= self.evidence {
                    break;
                }
                (self.style, self.evidence) = (style, evidence);
            }
        }
    }
}
