//! The search under one [`Origin`]: chains that work side by side, a generation at a time.
//!
//! An origin is a complete story of the words and their labels. What the machine does not explain,
//! a [`background`](super::background) model does, so the evidence of two stories can be compared.

use rayon::prelude::*;

use super::Job;
use super::background::{Background, categorical, unexplained};
use super::chain::{Chain, Stint};
use super::doubts::{agreement, suspects};
use super::problem::{Example, Problem, SetAside};
use super::walks::Origin;
use crate::{Result, seed};

/// A gain of fewer nats is no progress.
const PROGRESS: f64 = 3.0;

/// Past this many nodes, a larger tree gets no more work in a generation.
const LARGEST_PACED: f64 = 3500.0;

/// Past this many nodes, a larger tree gets a narrower beam.
const LARGEST_SCOUTED: f64 = 16_000.0;

/// The traces of a stage of the search, with the evidence that they have without any machine.
pub(super) struct Stage<'a> {
    pub(super) examples: &'a [Example<'a>],
    pub(super) words: f64,
    pub(super) labels: f64,
    /// The work of a chain in one generation, for each node of the tree.
    pace: f64,
}

impl<'a> Stage<'a> {
    pub(super) fn new(job: &Job<'_>, examples: &'a [Example<'a>], pace: f64) -> Self {
        let mut counts = vec![0; job.sample.labels().len()];
        examples.iter().for_each(|example| counts[example.label.index()] += example.votes);
        let words = if counts.len() < 2 {
            0.0
        } else {
            unexplained(examples, job.sample.alphabet().len(), Origin::Unrelated)
        };
        Self { examples, words, labels: categorical(counts.iter().copied(), counts.len()), pace }
    }
}

pub(super) struct Story<'a> {
    pub(super) job: &'a Job<'a>,
    pub(super) stage: &'a Stage<'a>,
    pub(super) problem: Problem,
    /// The evidence of what the machine leaves unexplained.
    pub(super) background: f64,
    /// A model of the rejected traces. It must not have seen the walks that it is to judge.
    rejected: Option<Background>,
    /// The first half admit no wrong labels of their own accord. Each half is an island.
    pub(super) chains: Vec<Chain>,
    /// The best states that chains have been in, the best first.
    pub(super) finds: Vec<Chain>,
    /// The best of those that agree with every label.
    pub(super) faithful: Vec<Chain>,
    /// How far the island that agrees less agrees with the best machine.
    pub(super) agreement: f64,
    record: f64,
    generation: u64,
    pub(super) stalled: u64,
    /// For each chain, what its last stint gained.
    gains: Vec<f64>,
}

impl<'a> Story<'a> {
    /// A story that starts from `chains`, or afresh.
    pub(super) fn new(
        job: &'a Job<'a>,
        stage: &'a Stage<'a>,
        origin: Origin,
        chains: Option<Vec<Chain>>,
    ) -> Self {
        let symbols = job.sample.alphabet().len();
        let (problem, background) = rayon::join(
            || Problem::new(job.sample, stage.examples, origin, SetAside::default()),
            || {
                if origin.stray().is_some() {
                    unexplained(stage.examples, symbols, origin)
                } else {
                    stage.words
                }
            },
        );
        let chains = chains.unwrap_or_else(|| vec![Chain::new(&problem); 2]);
        let (finds, gains, record) = (Vec::new(), Vec::new(), f64::NEG_INFINITY);
        Self {
            job,
            stage,
            problem,
            background,
            rejected: None,
            chains,
            finds,
            faithful: Vec::new(),
            agreement: 0.0,
            record,
            generation: 0,
            stalled: 0,
            gains,
        }
    }

    /// Lets every chain search for a stint, and gives the work done.
    pub(super) fn advance(&mut self, done: f64) -> Result<u64> {
        let kicks = self.select();
        self.review_labels();
        let (job, problem, generation) = (self.job, &self.problem, self.generation);
        let (seed, work) = (job.options.seed, self.stint_work());
        let half = self.chains.len() / 2;
        let stints =
            self.chains.par_iter_mut().enumerate().with_max_len(1).map(|(number, chain)| {
                let stint = Stint {
                    work,
                    lenient: number >= half,
                    kick: kicks.contains(&number),
                    go_on: &|| job.context.go_on(done),
                };
                let (before, place) =
                    (chain.evidence, [generation, (number + problem.tree.len()) as u64]);
                let (best, work) =
                    chain.advance(problem, &stint, &mut seed::stream(seed, b"forest  ", place))?;
                Ok((best, work, chain.evidence - before))
            });
        let stints = stints.collect::<Result<Vec<_>>>()?;
        let work = stints.iter().map(|stint| stint.1).sum();
        self.gains = stints.iter().map(|stint| stint.2).collect();
        let found = stints.into_iter().map(|stint| stint.0);
        self.faithful
            .extend(found.clone().filter(|chain| self.problem.error_rate(chain.mistakes) == 0.0));
        self.finds.extend(found);
        for finds in [&mut self.finds, &mut self.faithful] {
            finds.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
            finds.truncate(job.members());
        }
        self.take_stock();
        Ok(work)
    }

    /// Sends a scout from each island, and takes it in if it does better than a chain there.
    /// Gives the work done.
    pub(super) fn scout(&mut self, lines: f64, done: f64) -> Result<u64> {
        let (job, problem) = (self.job, &self.problem);
        let narrowing = (LARGEST_SCOUTED / problem.tree.len() as f64).min(1.0);
        let lines @ 4.. = (lines * narrowing * job.options.effort.min(1.0)) as usize else {
            return Ok(0);
        };
        let (work, generation) = (self.stint_work(), self.generation);
        let half = self.chains.len() / 2;
        let islands = self.chains.par_chunks_mut(half).enumerate().with_max_len(1);
        let scouts = islands.map(|(number, island)| {
            let rng = &mut seed::stream(job.options.seed, b"scouts  ", [generation, number as u64]);
            let stint = Stint {
                work,
                lenient: number > 0,
                kick: false,
                go_on: &|| job.context.go_on(done),
            };
            let (scout, work) = Chain::scout(problem, lines, &stint, rng)?;
            let worst = island.iter_mut().min_by(|a, b| a.evidence.total_cmp(&b.evidence));
            if let Some(worst) = worst.filter(|worst| worst.evidence < scout.evidence) {
                *worst = scout;
            }
            Ok(work)
        });
        scouts.sum()
    }

    fn stint_work(&self) -> u64 {
        let nodes = (self.problem.tree.len() as f64).min(LARGEST_PACED);
        (self.stage.pace * nodes * self.job.options.effort.min(1.0)) as u64
    }

    fn take_stock(&mut self) {
        let best = &self.finds[0];
        (self.generation, self.stalled) = (self.generation + 1, self.stalled + 1);
        // Probabilities can always be polished, so there a gain has to show in each trace's.
        let polish = if self.problem.origin == Origin::Walks(None) {
            0.005 * self.stage.examples.len() as f64
        } else {
            0.0
        };
        if best.evidence > self.record + PROGRESS + polish {
            (self.record, self.stalled) = (best.evidence, 0);
        }
        let rng = &mut seed::stream(self.job.options.seed, b"probes  ", [self.generation, 0]);
        let closest = |island: &[Chain]| {
            island
                .iter()
                .map(|chain| agreement(&best.machine, &chain.machine, rng))
                .fold(0.0, f64::max)
        };
        self.agreement = self.chains.chunks(self.chains.len() / 2).map(closest).fold(1.0, f64::min);
    }

    /// Chains that lag start again from a better one. Gives those that are to ruin it first.
    fn select(&mut self) -> Vec<usize> {
        let Some(leader) = self.finds.first() else { return Vec::new() };
        let (credible, half) = (self.is_credible(), self.chains.len() / 2);
        for island in self.chains.chunks_mut(half) {
            let Some(best) =
                island.iter().max_by(|a, b| a.evidence.total_cmp(&b.evidence)).cloned()
            else {
                continue;
            };
            island
                .iter_mut()
                .filter(|chain| chain.evidence < best.evidence - 10.0)
                .for_each(|chain| *chain = best.clone());
        }
        // An island that is far behind and not catching up has to find the leader again from a
        // ruin, so that its agreement still means something.
        let mut kicks = Vec::new();
        for (number, (chain, gain)) in self.chains.iter_mut().zip(&self.gains).enumerate() {
            let gap = leader.evidence - chain.evidence;
            let lost = gap > 40.0 && gap > gain * 10.0 && self.generation.is_multiple_of(4);
            if lost && (credible || leader.mistakes == 0 || number >= half) {
                *chain = leader.clone();
                kicks.push(number);
            }
        }
        kicks
    }

    /// Sets aside the traces that the best machine takes for rejected ones with a wrong label.
    fn review_labels(&mut self) {
        let origin = self.problem.origin;
        let Some(stray) = origin.stray().filter(|_| self.is_credible()) else { return };
        let examples = self.stage.examples;
        let rejected = self.rejected.get_or_insert_with(|| {
            let mut model = Background::new(self.problem.tree.symbols);
            model.learn(
                examples
                    .iter()
                    .filter(|example| example.label == stray)
                    .map(|example| example.word),
            );
            model
        });
        let suspects = suspects(&self.finds[0], &self.problem, examples, rejected);
        if suspects != self.problem.set_aside {
            self.problem = Problem::new(self.job.sample, self.stage.examples, origin, suspects);
            // Their counts are of other traces.
            self.finds.clear();
        }
    }
}
