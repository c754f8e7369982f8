//! The search for tables, and the sample of them that becomes the ensemble.
//!
//! A few chains anneal side by side, in rounds. In the first rounds one of them *jumps* to a table
//! that merging found. If the steps could be free of noise, a second stage looks for a table that
//! misses none.

use super::chain::{Chain, Machine};
use super::likelihood::Likelihood;
use super::reduce::reduced;
use super::steps::Steps;
use super::table::Table;
use crate::seed::{self, Rng};
use crate::{Context, Result, parallel};

const CHAINS: usize = 6;

/// The work of a chain in one round is `WORK × sqrt(nodes / USUAL_NODES)`.
const WORK: f64 = 1.2e6;
const USUAL_NODES: f64 = 1000.0;

/// A stage ends after `ROUNDS` rounds, or after `PATIENCE` rounds in a row that lower the cost by
/// less than `PROGRESS` nats.
const ROUNDS: usize = 12;
const PATIENCE: usize = 3;
const PROGRESS: f64 = 2.0;

/// A round starts at the temperature `HOT`, with the cost of a miss multiplied by `STRICT`, which
/// grows states. Both fall to 1 in `STEPS` steps, which prunes the states again.
const STRICT: f64 = 2.5;
const HOT: f64 = 2.0;
const STEPS: usize = 3;

/// A chain keeps the result of a round unless that is `SLACK` nats worse, and is replaced if it is
/// `BEHIND` nats behind the best chain.
const SLACK: f64 = 4.0;
const BEHIND: f64 = 15.0;

/// Multiplies the work of a round with a jump, whose table starts out too large.
const JUMP: f64 = 2.0;

/// The steps count as free of noise if a table without misses costs at most `MARGIN + MARGIN_SHARE
/// × prior cost` more than the best table. The margin makes up for the harder search.
const MARGIN: f64 = 20.0;
const MARGIN_SHARE: f64 = 0.2;

/// A few misses are mostly rare behaviour, since noise makes more. So the margin is widened by
/// `max(0, FEW_MISSES - PER_MISS × misses)`.
const FEW_MISSES: f64 = 60.0;
const PER_MISS: f64 = 8.0;

/// The factors on the cost of a miss while a table without any is sought, and once it is found.
const PRESSING: f64 = 3.0;
const EXACT: f64 = 1e4;

/// The work between two members from one chain, as a share of a round.
const THINNING: f64 = 0.1;

/// Gives the targets that merging finds: if asked exactly, and else allowing for noise.
pub(super) type Merge<'m> = &'m dyn Fn(bool) -> Result<Option<Vec<u32>>>;

pub(super) struct Search<'a> {
    steps: &'a Steps,
    merge: Merge<'a>,
    /// What exact merging finds, unless the steps contradict each other.
    merged: Option<Vec<u32>>,
    context: &'a Context<'a>,
    seed: u64,
    work: f64,
    rounds: u64,
}

/// Chains, the best first, and the costs that they are ranked by.
#[derive(Clone)]
struct Population<'a> {
    chains: Vec<Chain<'a>>,
    likelihood: Likelihood,
    strictness: f64,
}

impl<'a> Search<'a> {
    pub(super) fn new(
        steps: &'a Steps,
        merge: Merge<'a>,
        context: &'a Context<'a>,
        seed: u64,
        effort: f64,
    ) -> Self {
        let work = effort * WORK * (steps.nodes.len() as f64 / USUAL_NODES).max(0.1).sqrt();
        Self { steps, merge, merged: None, context, seed, work, rounds: 0 }
    }

    /// The best machine that it finds, and then up to `samples` that are drawn by their posterior.
    /// It also gives the cost of the best.
    pub(super) fn run(mut self, samples: usize) -> Result<(Vec<Machine>, f64)> {
        let (steps, likelihood) = (self.steps, Likelihood::new(self.steps, self.steps.total / 50));
        let one_state = Table::new(steps, vec![1; 2 * steps.inputs()], likelihood);
        let chains = vec![Chain::new(one_state); CHAINS];
        let mut population = Population { chains, likelihood, strictness: 1.0 };
        if !steps.contradictory {
            self.merged = (self.merge)(true)?;
        }
        self.stage(&mut population, [0.0, 0.6], f64::INFINITY)?;
        if !steps.contradictory {
            population = self.exact(&population)?.unwrap_or(population);
        }
        let smallest = self.smallest(&population);
        if let Some(smallest) =
            smallest.as_ref().filter(|it| it.states() < population.chains[0].states())
        {
            population.chains.fill(smallest.clone());
        }

        let (work, mut best) = ((THINNING * self.work) as u64, population.chains[0].clone());
        let mut machines = Vec::new();
        while machines.len() < samples
            && self.context.go_on(0.85 + 0.15 * machines.len() as f64 / samples as f64)?
        {
            machines.extend(self.in_parallel(&mut population, |chain, _, rng| {
                chain.run(work, 1.0, rng);
                chain.machine(Some(rng))
            }));
            if population.chains[0].cost() < best.cost() {
                best = population.chains[0].clone();
            }
        }
        machines.truncate(samples);
        let mut best = smallest.unwrap_or_else(|| {
            best.run(self.work as u64, 0.0, &mut seed::stream(self.seed, b"mealy   ", [0, 0]));
            best
        });
        machines.insert(0, best.machine(None));
        Ok((machines, best.cost()))
    }

    /// If the steps are free of noise, the smallest table found of which they take every entry.
    fn smallest(&self, population: &Population<'a>) -> Option<Chain<'a>> {
        let best = Some(&population.chains[0]).filter(|best| best.table.misses() == 0)?;
        let likelihood = population.likelihood.strict(population.strictness);
        let merged = self
            .merged
            .clone()
            .map(|targets| Chain::new(Table::new(self.steps, targets, likelihood)));
        let tables = [Some(best), merged.as_ref()].into_iter().flatten();
        let smaller = tables.filter_map(|chain| reduced(&chain.table)).map(Chain::new);
        smaller.filter(|chain| chain.states() <= best.states()).min_by_key(Chain::states)
    }

    /// Chains that miss no step, if they explain the steps about as well as noise does.
    fn exact(&mut self, tolerant: &Population<'a>) -> Result<Option<Population<'a>>> {
        let (best, mut population) = (&tolerant.chains[0], tolerant.clone());
        // Noise has one more cost, of about a nat for each miss: the steps that it spared.
        let misses = best.table.misses() as f64;
        let few = (FEW_MISSES - PER_MISS * misses).max(0.0);
        let highest = best.cost() + misses + MARGIN + MARGIN_SHARE * best.complexity + few;
        if best.table.misses() > 0 {
            population.set_costs(tolerant.likelihood, PRESSING);
            self.stage(&mut population, [0.6, 0.85], highest)?;
        }
        population.set_costs(tolerant.likelihood, EXACT);
        let work = self.work;
        self.in_parallel(&mut population, |chain, _, rng| {
            let missed = chain.table.misses() > 0;
            if missed && chain.fit_exactly(2.0 * highest, rng) {
                chain.run(work as u64, 1.0, rng);
            }
        });
        population.chains.retain(|chain| chain.table.misses() == 0 && chain.cost() < highest);
        let found = population.chains.iter().cloned().cycle().take(CHAINS).collect();
        Ok(Some(Population { chains: found, ..population }).filter(|it| !it.chains.is_empty()))
    }

    /// Rounds until they stop paying, or the best table costs more than `highest` without its
    /// misses. The stage has this `span` of the whole work.
    fn stage(
        &mut self,
        population: &mut Population<'a>,
        span: [f64; 2],
        highest: f64,
    ) -> Result<()> {
        let (mut idle, pressing) = (0, population.strictness > 1.0);
        for round in 0..ROUNDS {
            let done = span[0] + (span[1] - span[0]) * round as f64 / ROUNDS as f64;
            let best = &population.chains[0];
            let settled = pressing && (best.table.misses() == 0 || best.complexity > highest);
            if settled || idle >= PATIENCE || !self.context.go_on(done)? {
                break;
            }
            let merged = match round {
                0 => self.merged.clone(),
                1 if !pressing && best.table.misses() > 0 => (self.merge)(false)?,
                _ => None,
            };
            let before = best.cost();
            self.round(population, merged.as_deref());
            let best = &population.chains[0];
            idle = if best.cost() < before - PROGRESS { 0 } else { idle + 1 };
            if !pressing {
                population.set_costs(Likelihood::new(self.steps, best.table.misses()), 1.0);
            }
        }
        Ok(())
    }

    /// Anneals each chain once more. The worst starts from the `merged` targets, if there are any.
    fn round(&mut self, population: &mut Population<'a>, merged: Option<&[u32]>) {
        let Population { likelihood, strictness, .. } = *population;
        let (steps, work) = (self.steps, self.work);
        self.in_parallel(population, |chain, place, rng| {
            let jump = merged.filter(|_| place + 1 == CHAINS).map(|targets| {
                Chain::new(Table::new(steps, targets.to_vec(), likelihood.strict(strictness)))
            });
            if let Some(jump) = jump.as_ref().filter(|jump| jump.cost() < chain.cost()) {
                *chain = jump.clone();
            }
            let work = if jump.is_some() { JUMP * work } else { work };
            let mut tried = jump.unwrap_or_else(|| chain.clone());
            for step in (0..STEPS).rev() {
                let heat = step as f64 / (STEPS - 1) as f64;
                tried.set_likelihood(likelihood.strict(strictness * libm::pow(STRICT, heat)));
                tried.run((work / STEPS as f64) as u64, libm::pow(HOT, heat), rng);
            }
            if tried.cost() < chain.cost() + SLACK {
                *chain = tried;
            }
        });
    }

    /// Does `job` on each chain, with its place. Then the best replace those far behind them.
    fn in_parallel<T: Send>(
        &mut self,
        population: &mut Population<'a>,
        job: impl Fn(&mut Chain<'a>, usize, &mut Rng) -> T + Sync,
    ) -> Vec<T> {
        self.rounds += 1;
        let (seed, round, chains) = (self.seed, self.rounds, &mut population.chains);
        let results = parallel::map(chains.iter_mut().enumerate(), |(place, chain)| {
            job(chain, place, &mut seed::stream(seed, b"mealy   ", [round, place as u64]))
        });
        chains.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
        let good = chains.partition_point(|chain| chain.cost() <= chains[0].cost() + BEHIND).max(1);
        for place in good..chains.len() {
            chains[place] = chains[place % good].clone();
        }
        results
    }
}

impl Population<'_> {
    fn set_costs(&mut self, likelihood: Likelihood, strictness: f64) {
        (self.likelihood, self.strictness) = (likelihood, strictness);
        self.chains
            .iter_mut()
            .for_each(|chain| chain.set_likelihood(likelihood.strict(strictness)));
        self.chains.sort_by(|a, b| a.cost().total_cmp(&b.cost()));
    }
}
