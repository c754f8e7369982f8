//! Many runs on one problem, which build on each other.
//!
//! One run finds a simple pattern. A label that depends on several takes more, so most runs start
//! from a table that an earlier run found.

use rand::Rng as _;

use super::anneal::{Objective, Scored};
use super::background::Background;
use super::codes::Example;
use super::problem::Problem;
use crate::{Context, Label, Result, parallel, seed};

/// Scores that are closer than this are of the same table, or of equivalent ones.
const SAME: f64 = 1e-3;

/// The work of a first run: some 7,000 moves on 1,000 short traces, enough for a simple pattern.
const WORK: f64 = 6e6;

/// Since the tables grow, run `n` has the work `WORK × min(1 + GROWTH × n, LONGEST_RUN)`.
const GROWTH: f64 = 0.075;
const LONGEST_RUN: f64 = 4.0;

/// The chance that a run builds on the best table. Any other may lead out of its local optimum.
const FROM_BEST: f64 = 0.6;

/// A round makes progress if it saves this share of the description length of table and labels.
const PROGRESS: f64 = 0.04;

/// The tables that a search takes over from another.
const ADOPTED: usize = 2;

/// Below this log ratio the sample was hardly selected by label, and the background adds nothing.
const SELECTED: f64 = 50.0;

/// One run in this many starts again from one state. The others start from a known table.
const RESTART_PERIOD: usize = 6;

/// When a search pauses.
#[derive(Clone, Copy, Debug)]
pub(super) struct Rounds {
    /// The runs of a round, which go in parallel.
    runs: usize,
    /// Whether an exact table gets rounds in which to become smaller.
    shrinks: bool,
    /// The rounds in a row without progress after which it pauses.
    patience: usize,
    /// The most rounds before it pauses in any case.
    most: usize,
}

impl Rounds {
    /// Those of a fold. The folds go in parallel, and only their predictions matter.
    pub(super) const fn of_fold(patience: usize, most: usize) -> Self {
        Self { runs: 1, shrinks: false, patience, most }
    }

    pub(super) const fn of_whole(patience: usize, most: usize) -> Self {
        Self { runs: 2, shrinks: true, patience, most }
    }
}

/// The state of a search, which can be taken up again.
pub(super) struct Search<'a> {
    pub(super) problem: Problem<'a>,
    background: Option<Background>,
    /// The tables found, best first.
    found: Vec<Scored>,
    /// The log evidence of the labels in the table of one state.
    baseline: f64,
    seed: u64,
    /// Tells this search's random streams from those of the others.
    place: u64,
    /// Scales both the length of runs and their number: the root of the effort.
    scale: f64,
    runs: usize,
    /// The rounds since the last one that made progress.
    idle: usize,
}

impl<'a> Search<'a> {
    /// A search that knows only the table of one state.
    pub(super) fn new(
        examples: Vec<Example<'a>>,
        symbols: usize,
        seed: u64,
        place: u64,
        effort: f64,
    ) -> Self {
        let problem =
            Problem::new(examples, symbols, &mut seed::stream(seed, b"tab part", [place, 0]));
        let one_state =
            Objective { problem: &problem, background: None }.score(problem.one_state());
        let (baseline, found) = (one_state.labels, vec![one_state]);
        let scale = effort.sqrt();
        Self { problem, background: None, found, baseline, seed, place, scale, runs: 0, idle: 0 }
    }

    /// The tables found, best first. There is at least one.
    pub(super) fn found(&self) -> &[Scored] {
        &self.found
    }

    /// The share of the labels' description length that the best table saves.
    pub(super) fn explained(&self) -> f64 {
        (1.0 - self.found[0].labels / self.baseline.min(-SAME)).max(0.0)
    }

    /// Whether the best table gives each trace its label.
    fn is_exact(&self) -> bool {
        let ends = self.problem.ends(&self.found[0].table);
        let mut states = ends.counts().chunks_exact(self.problem.batch.labels());
        states.all(|counts| counts.iter().filter(|&&count| count > 0).count() < 2)
    }

    /// The label of most traces of the background, if there is one.
    pub(super) fn usual_label(&self) -> Option<Label> {
        let table = &self.found[0].table;
        let label = self.background.as_ref()?.usual_label(table, self.problem.ends(table).counts());
        self.problem.labels.get(label).copied()
    }

    /// Takes over the tables of a search on other examples.
    pub(super) fn adopt(&mut self, other: &Self) {
        for known in other.found.iter().take(ADOPTED) {
            self.add(self.objective().score(self.problem.adopt(&known.table, &other.problem)));
        }
    }

    /// From now on scores tables by the traces too, if these seem selected from a [`Background`].
    /// Says whether they do.
    pub(super) fn use_background(&mut self) -> bool {
        let best = &self.found[0].table;
        let ends = self.problem.ends(best);
        let selected = |source: &Background| source.log_ratio(best, ends.counts()) > SELECTED;
        self.background = Background::fit(&self.problem.batch).filter(selected);
        for known in std::mem::take(&mut self.found) {
            self.add(self.objective().score(known.table));
        }
        self.idle = 0;
        self.background.is_some()
    }

    /// Runs more `rounds`, and tells `context` before each that this share of the work is `done`.
    pub(super) fn advance(
        &mut self,
        rounds: Rounds,
        context: &Context<'_>,
        done: f64,
    ) -> Result<()> {
        let [patience, most] =
            [rounds.patience, rounds.most].map(|count| (count as f64 * self.scale).ceil() as usize);
        for _ in 0..most {
            // An exact table can only get smaller, and that takes no luck.
            let is_solved =
                (self.idle > 0 || !rounds.shrinks) && self.background.is_none() && self.is_exact();
            if is_solved
                || self.idle >= patience
                || self.problem.is_trivial()
                || !context.go_on(done)?
            {
                break;
            }
            let before = &self.found[0];
            let enough = before.score() - PROGRESS * (before.prior + before.labels);
            let runs = parallel::map(self.runs..self.runs + rounds.runs, |run| self.run(run));
            runs.into_iter().for_each(|run| self.add(run));
            self.idle = if self.found[0].score() > enough { 0 } else { self.idle + 1 };
            self.runs += rounds.runs;
        }
        Ok(())
    }

    fn objective(&self) -> Objective<'_> {
        Objective { problem: &self.problem, background: self.background.as_ref() }
    }

    /// Puts `table` in its place among those found, unless it is known.
    fn add(&mut self, table: Scored) {
        let position = self.found.partition_point(|known| known.score() > table.score() + SAME);
        if self.found.get(position).is_none_or(|known| known.score() < table.score() - SAME) {
            self.found.insert(position, table);
        }
    }

    fn run(&self, number: usize) -> Scored {
        let rng = &mut seed::stream(self.seed, b"tab runs", [self.place, number as u64]);
        let work = WORK * self.scale * LONGEST_RUN.min(1.0 + GROWTH * self.runs as f64);
        let known = self.found.len() as u32;
        let rank = if rng.random_bool(FROM_BEST) { 0 } else { rng.random_range(0..known) };
        let restarts =
            self.found[0].table.states() == 1 || (number + 1).is_multiple_of(RESTART_PERIOD);
        let start = match restarts {
            true => self.problem.one_state(),
            false => self.found[rank as usize].table.clone(),
        };
        self.objective().anneal(start, work as usize, rng)
    }
}
