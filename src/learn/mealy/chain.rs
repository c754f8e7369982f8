//! One run of simulated annealing over tables.

use rand::Rng as _;

use super::likelihood::Likelihood;
use super::moves::{Moves, isolate};
use super::prior::Prior;
use super::steps::Steps;
use super::table::{START, Table};
use crate::automaton::graph::Graph;
use crate::automaton::{Automaton, Builder};
use crate::seed::Rng;
use crate::{Result, Symbol};

/// The prior is slow, so a move is rejected without it if even an optimistic bound would not save
/// the move. The bound is a gain of `MOST_PRIOR_GAIN` plus `MOST_STATE` for each state removed, or
/// a cost of `LEAST_STATE` for each state added.
const MOST_PRIOR_GAIN: f64 = 6.0;
const MOST_STATE: f64 = 30.0;
const LEAST_STATE: f64 = 2.0;

/// The moves after which the entries that no step takes are guessed again.
const MOVES_PER_GUESS: u64 = 1000;

/// The work of drawing a move, in nodes.
const MOVE_WORK: u64 = 20;

/// Where outputs may be wrong, a round starts at the temperature `HOT` with the cost of a miss multiplied by
/// `STRICT`, which grows states. Both then fall to 1, which prunes them again.
const STRICT: f64 = 5.0;
const HOT: f64 = 5.0;

/// Where none is wrong, the cost of a miss rises instead. It starts below that of a state, so states that explain
/// little dissolve, and the cheapest repair comes first. Rounds take turns at the two `LENIENT` costs.
const LENIENT: [f64; 2] = [12.0, 6.0];
const FIRM: f64 = 25.0;
const EXACT_TEMPERATURES: [f64; 3] = [2.5, 1.0, 0.7];

/// A cost of a miss at which a chain makes none.
pub(super) const FORBIDDING: f64 = 1e5;

/// The costs and the temperature of each phase of a round.
#[derive(Clone, Copy)]
pub(super) struct Schedule([(Likelihood, f64); 3]);

impl Schedule {
    /// A round that ends at the costs of `likelihood`.
    pub(super) fn tolerant(likelihood: Likelihood) -> Self {
        Self(
            [1.0, 0.5, 0.0]
                .map(|heat| (likelihood.strict(libm::pow(STRICT, heat)), libm::pow(HOT, heat))),
        )
    }

    /// Round number `round` of a search for a table without misses, at whose end one costs `nats`.
    pub(super) fn exact(round: usize, nats: f64) -> Self {
        let costs = [LENIENT[round % 2], FIRM, nats].map(|cost| Likelihood::fixed(cost.min(nats)));
        Self(std::array::from_fn(|phase| (costs[phase], EXACT_TEMPERATURES[phase])))
    }
}

/// The target and the pair of each entry of a table.
pub(super) struct Machine {
    pub(super) targets: Vec<u32>,
    pub(super) pairs: Vec<u32>,
}

impl Machine {
    /// The states that it can reach, numbered breadth first.
    pub(super) fn automaton(&self, steps: &Steps) -> Result<Automaton> {
        let (Self { targets, pairs }, inputs) = (self, steps.inputs());
        let graph = Graph::explore(targets[START] as usize, |state| {
            (0..inputs).filter(|&input| !steps.pairs_of[input].is_empty()).map(move |input| {
                let entry = state * inputs + input;
                let output = steps.pairs[pairs[entry] as usize].1;
                ((Symbol::new(input), Some(output)), targets[entry] as usize)
            })
        });
        Builder::of_graph(&graph, |&step| step, |_| None).finish(inputs, 1)
    }
}

#[derive(Clone)]
pub(super) struct Chain<'a> {
    pub(super) table: Table<'a>,
    prior: Prior,
    moves: Moves,
    /// The costs of the steps under the table, and of the table.
    misfit: f64,
    pub(super) complexity: f64,
}

impl<'a> Chain<'a> {
    pub(super) fn new(table: Table<'a>) -> Self {
        let (prior, moves) = Default::default();
        let mut chain = Self { table, prior, moves, misfit: 0.0, complexity: 0.0 };
        chain.settle();
        chain
    }

    /// The negative log posterior of its table, up to a constant.
    pub(super) fn cost(&self) -> f64 {
        self.misfit + self.complexity
    }

    pub(super) fn states(&self) -> usize {
        self.table.live().count()
    }

    pub(super) fn set_likelihood(&mut self, likelihood: Likelihood) {
        self.table.set_likelihood(likelihood);
        self.misfit = self.table.cost();
    }

    fn settle(&mut self) {
        (self.misfit, self.complexity) = (self.table.cost(), self.prior.cost(&self.table));
        self.table.keep();
        self.moves.renew(&self.table);
    }

    /// The chain after a round that takes `work`.
    pub(super) fn annealed(mut self, Schedule(phases): Schedule, work: f64, rng: &mut Rng) -> Self {
        for (likelihood, temperature) in phases {
            self.set_likelihood(likelihood);
            self.run((work / phases.len() as f64) as u64, temperature, rng);
        }
        self
    }

    /// Makes moves by the Metropolis rule until they have taken `work`.
    pub(super) fn run(&mut self, work: u64, temperature: f64, rng: &mut Rng) {
        (self.table.work, self.prior.work) = (0, 0);
        let mut moves = 0;
        while self.table.work + self.prior.work < work {
            moves += 1;
            if moves % MOVES_PER_GUESS == 0 {
                self.prior.complete(&mut self.table, Some(rng));
            }
            self.table.work += MOVE_WORK;
            let states = self.states();
            if self.moves.propose(&mut self.table, rng).is_none() {
                continue;
            }
            let highest = self.cost() - temperature * libm::log(rng.random::<f64>());
            let Some(misfit) = self.table.hopeful_cost() else {
                self.table.undo();
                continue;
            };
            let gone = states as f64 - self.states() as f64;
            let hope =
                if gone < 0.0 { LEAST_STATE * gone } else { MOST_PRIOR_GAIN + MOST_STATE * gone };
            let complexity = (misfit + self.complexity - hope < highest)
                .then(|| self.prior.cost(&self.table))
                .filter(|complexity| misfit + complexity < highest);
            if let Some(complexity) = complexity {
                (self.misfit, self.complexity) = (misfit, complexity);
                self.table.keep();
                self.moves.renew(&self.table);
            } else {
                self.table.undo();
            }
        }
    }

    /// Adds states until no step is missed, and says whether it got there before the cost of the
    /// table passed `highest`, or a miss came after more than `deepest` steps. The steps must not contradict each other.
    pub(super) fn fit_exactly(&mut self, highest: f64, deepest: usize, rng: &mut Rng) -> bool {
        while self.complexity < highest
            && let Some(node) = self.moves.missed_step(&mut self.table, rng)
        {
            if self.table.steps.before(node).nth(deepest).is_some() {
                break;
            }
            isolate(&mut self.table, node);
            self.settle();
        }
        self.table.misses() == 0
    }

    /// Its table, with the entries that no step takes drawn by `rng`, or else the likeliest.
    pub(super) fn machine(&mut self, rng: Option<&mut Rng>) -> Machine {
        let pairs = self.prior.complete(&mut self.table, rng);
        Machine { targets: self.table.targets.clone(), pairs }
    }
}
