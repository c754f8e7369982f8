//! One run of simulated annealing.
//!
//! A move is kept with probability `exp(Δ fit / T + Δ prior / T')`. The prior's temperature `T'` is
//! the higher, so that a table can try out states long before they pay for themselves. The run ends
//! cold on both, which prunes those that never do.

use super::aim::Aim;
use super::background::Background;
use super::kernel::Ends;
use super::moves::propose;
use super::prior::log_prior;
use super::problem::Problem;
use super::transitions::Table;
use crate::seed::Rng;

/// The first temperature of the fit: in a run from one state, and in one that must not melt a
/// known table. It falls to 1.
const HOT: f64 = 3.5;
const WARM: f64 = 1.5;

/// How many times hotter the prior is, at first and at last. At 1, large tables are not found.
const PRIOR_RATIO: [f64; 2] = [5.0, 2.5];

/// The share of a run that prunes, and its temperature for both.
const PRUNING: f64 = 0.1;
const COLD: f64 = 0.7;

/// The weight of the background's log ratio. It is to choose among tables that fit the labels, and
/// the background is only roughly right.
const BACKGROUND_WEIGHT: f64 = 0.1;

/// A move that falls short by more nats without the background is not worth the cost of asking it.
const BACKGROUND_SLACK: f64 = 20.0;

/// The moves between two updates of the temperatures and the aim, which cost about ten moves.
const SWEEP: usize = 256;

/// Work is counted in vector steps. Making and scoring a proposal costs about this much, and more
/// for each entry of the table.
const MOVE_WORK: usize = 200;
const ENTRY_WORK: usize = 4;

#[derive(Clone, Copy, Debug)]
struct Temperatures {
    fit: f64,
    prior: f64,
}

impl Temperatures {
    /// Those of a run that started at `hot`, when this share of it is `done`.
    fn at(done: f64, hot: f64) -> Self {
        if done > 1.0 - PRUNING {
            return Self { fit: COLD, prior: COLD };
        }
        let between = |[first, last]: [f64; 2]| first * libm::pow(last / first, done);
        let fit = between([hot, 1.0]);
        Self { fit, prior: fit * between(PRIOR_RATIO) }
    }
}

/// A table with the parts of its log posterior.
#[derive(Clone, Debug)]
pub(super) struct Scored {
    pub(super) table: Table,
    pub(super) prior: f64,
    /// The log evidence of the labels.
    pub(super) labels: f64,
    /// The weighted log ratio of the [`Background`], if there is one.
    pub(super) traces: f64,
}

impl Scored {
    pub(super) fn score(&self) -> f64 {
        self.prior + self.labels + self.traces
    }
}

/// What tables are scored by.
#[derive(Clone, Copy)]
pub(super) struct Objective<'a> {
    pub(super) problem: &'a Problem<'a>,
    pub(super) background: Option<&'a Background>,
}

impl Objective<'_> {
    pub(super) fn score(self, table: Table) -> Scored {
        let ends = self.problem.ends(&table);
        let labels = self.problem.dirichlet.log_evidence(ends.counts());
        Scored { prior: log_prior(&table), labels, traces: self.traces(&table, &ends), table }
    }

    fn traces(self, table: &Table, ends: &Ends) -> f64 {
        self.background
            .map_or(0.0, |source| BACKGROUND_WEIGHT * source.log_ratio(table, ends.counts()))
    }

    /// The best table that a run from `start` meets before it has taken `work`.
    pub(super) fn anneal(self, start: Table, work: usize, rng: &mut Rng) -> Scored {
        let hot = if start.states() == 1 { HOT } else { WARM };
        let mut best = self.score(start);
        if self.problem.is_trivial() {
            return best;
        }
        let mut aim = Aim::new(self.problem, rng);
        let (current, proposal) = (best.clone(), best.table.clone());
        let mut run = Run { objective: self, current, proposal, ends: Ends::default(), work: 0 };
        while run.work < work {
            let temperatures = Temperatures::at(run.work as f64 / work as f64, hot);
            aim.at_errors(&run.current.table);
            for _ in 0..SWEEP {
                if run.step(&mut aim, temperatures).is_some() && run.current.score() > best.score()
                {
                    best = run.current.clone();
                }
            }
        }
        best
    }
}

struct Run<'a> {
    objective: Objective<'a>,
    current: Scored,
    proposal: Table,
    ends: Ends,
    work: usize,
}

impl Run<'_> {
    /// Tries one move, and gives none if it is rejected. The Metropolis threshold is drawn first,
    /// so that each part of the score is computed only if the move can still reach it.
    fn step(&mut self, aim: &mut Aim<'_>, temperatures: Temperatures) -> Option<()> {
        let Objective { problem, background } = self.objective;
        self.work += MOVE_WORK + ENTRY_WORK * self.current.table.entries();
        let table = &mut self.proposal;
        table.copy_from(&self.current.table);
        propose(table, aim)?;
        let prior = log_prior(table);
        let allowed = f64::from(libm::logf(aim.uniform() as f32))
            - (prior - self.current.prior) / temperatures.prior;
        let change = temperatures.fit * allowed;
        let least_labels =
            self.current.labels + change - background.map_or(0.0, |_| BACKGROUND_SLACK);
        if least_labels > 0.0 {
            return None;
        }

        problem.run(table, &mut self.ends);
        self.work += problem.batch.work(table.states());
        let labels = problem.dirichlet.log_evidence(self.ends.counts());
        if labels < least_labels {
            return None;
        }

        self.work += background.map_or(0, |source| source.steps(table));
        let traces = self.objective.traces(table, &self.ends);
        let is_kept = labels + traces >= self.current.labels + self.current.traces + change;
        is_kept.then(|| self.current = Scored { table: table.clone(), prior, labels, traces })
    }
}
