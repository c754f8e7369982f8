//! The search under one hypothesis: chains that work side by side, a generation at a time.
//!
//! The chains form two islands that never exchange machines, so their agreement is a sign that
//! the machine is found. Only the second admits wrong labels of its own accord.

use rustc_hash::FxHashSet;

use super::chain::{Chain, Mode};
use super::job::{Budget, Job};
use super::suspects::suspects;
use crate::learn::merged::examples::{Example, Hypothesis};
use crate::learn::merged::machine::{Machine, Visits};
use crate::learn::merged::objective::background::{Background, Null, ln_unexplained};
use crate::learn::merged::objective::problem::{Problem, SetAside};
use crate::learn::merged::objective::scorer::Scorer;
use crate::learn::merged::tuning;
use crate::{Result, parallel, seed};

pub(super) const ISLANDS: usize = 2;

/// The part of the sample that a stage of the search runs on.
pub(super) struct Stage<'a> {
    pub(super) examples: &'a [Example<'a>],
    pub(super) standard: Standard,
    /// The work of a chain in one generation, for each node of the tree.
    pace: f64,
}

/// What a machine's evidence is compared with.
#[derive(Clone, Copy)]
pub(super) enum Standard {
    Null(Null),
    /// The surplus that an earlier stage found, whose machine this one only adapts.
    Surplus(f64),
}

impl<'a> Stage<'a> {
    pub(super) fn new(job: &Job<'_>, examples: &'a [Example<'a>], pace: f64) -> Self {
        Self { examples, standard: Standard::Null(Null::new(job.sample, examples)), pace }
    }

    pub(super) fn adapting(examples: &'a [Example<'a>], surplus: f64, pace: f64) -> Self {
        Self { examples, standard: Standard::Surplus(surplus), pace }
    }
}

pub(super) struct Population<'a> {
    job: &'a Job<'a>,
    pub(super) stage: &'a Stage<'a>,
    pub(super) problem: Problem,
    /// The evidence of what the machine leaves unexplained.
    ln_background: f64,
    /// A model of the rejected traces. It must not have seen the walks that it is to judge.
    rejected: Option<Background>,
    /// Island by island.
    pub(super) chains: Vec<Chain>,
    scorers: Vec<Option<Scorer>>,
    /// The best distinct machines that chains have held, the best first.
    pub(super) elite: Vec<Chain>,
    /// The best of those that agree with every label.
    pub(super) consistent: Vec<Chain>,
    /// The share of random walks on which an island agrees with the best machine, for the worse
    /// island.
    pub(super) agreement: f64,
    /// Whether only labels count, and the chains improve on an [exact](super::exact) machine.
    pub(super) refines: bool,
    generation: u64,
    /// The best evidence when there last was progress, and the generations since.
    record: f64,
    stalled: u64,
}

impl<'a> Population<'a> {
    /// A population that starts from `chains`, or afresh.
    pub(super) fn new(
        job: &'a Job<'a>,
        stage: &'a Stage<'a>,
        hypothesis: Hypothesis,
        chains: Option<Vec<Chain>>,
    ) -> Self {
        let (problem, ln_background) = parallel::join(
            || Problem::new(job.sample, stage.examples, hypothesis, SetAside::default()),
            || match (stage.standard, hypothesis.rejected()) {
                (Standard::Surplus(_), _) => 0.0,
                (Standard::Null(null), None) => null.ln_words,
                _ => ln_unexplained(stage.examples, job.sample.alphabet().len(), hypothesis),
            },
        );
        Self {
            job,
            stage,
            chains: chains.unwrap_or_else(|| vec![Chain::new(&problem); ISLANDS]),
            scorers: Vec::new(),
            problem,
            ln_background,
            rejected: None,
            elite: Vec::new(),
            consistent: Vec::new(),
            agreement: 0.0,
            refines: false,
            generation: 0,
            record: f64::NEG_INFINITY,
            stalled: 0,
        }
    }

    /// Lets every chain search for a generation, and gives the work done. `done` is the progress
    /// to report.
    pub(super) fn advance(&mut self, done: f64) -> Result<u64> {
        let scored = !self.review_labels() && self.generation > 0;
        let (job, problem, generation) = (self.job, &self.problem, self.generation);
        let (work, island_size) = (self.work_of_a_chain(), self.island_size());
        let is_adapting = matches!(self.stage.standard, Standard::Surplus(known) if known > 0.0);
        let local = self.refines || is_adapting && problem.hypothesis == Hypothesis::LabelsOnly;
        self.scorers.resize(self.chains.len(), None);
        let chains = self.chains.iter_mut().zip(&mut self.scorers).enumerate();
        let results = parallel::try_map(chains, |(number, (chain, scorer))| {
            let budget = Budget { work, go_on: &|| job.context.go_on(done) };
            let mode = Mode { tolerant: number >= island_size, local, scored };
            let place = [generation, (number + problem.tree.len()) as u64];
            let rng = &mut seed::stream(job.seed, b"chains  ", place);
            chain.advance(problem, scorer, mode, &budget, rng)
        })?;
        let (found, work): (Vec<_>, Vec<_>) = results.into_iter().unzip();
        self.admit(found);
        self.note_progress();
        Ok(work.iter().sum())
    }

    /// Fits the chains to traces that are new to them, and gives the work done.
    pub(super) fn settle(&mut self) -> Result<u64> {
        let is_noisy = self.error_rate() > 0.0 && self.problem.hypothesis.rejected().is_some();
        // A second generation is what sets aside the wrong labels among them.
        (0..1 + usize::from(is_noisy)).map(|_| self.advance(1.0)).sum()
    }

    /// The best machines, as chains for another population.
    pub(super) fn into_best_chains(self) -> Vec<Chain> {
        self.elite.into_iter().cycle().take(tuning::MOST_CHAINS).collect()
    }

    /// Starts the first island from `machine`, and gives the work done. With labels alone, no
    /// rebuild finds a large one from scratch, so an empty second island starts there too.
    pub(super) fn start_from(&mut self, machine: &Machine) -> Result<u64> {
        let rng = &mut seed::stream(self.job.seed, b"start   ", [0, 0]);
        let go_on = || self.job.context.go_on(0.0);
        let (start, work) = Chain::from_machine(&self.problem, machine.clone(), &go_on, rng)?;
        let island_size = self.island_size();
        for (number, chain) in self.chains.iter_mut().enumerate() {
            if number < island_size || self.refines && chain.machine.states.is_empty() {
                *chain = start.clone();
            }
        }
        self.admit(vec![start]);
        Ok(work)
    }

    /// Starts chains from a beam on each island, where they replace worse ones. Gives the work done.
    pub(super) fn restart_from_beams(&mut self, width: f64, done: f64) -> Result<u64> {
        let (job, problem, generation) = (self.job, &self.problem, self.generation);
        let narrowing = (tuning::BEAM_NODES / problem.tree.len() as f64).min(1.0);
        let width = (width * narrowing) as usize;
        if width < tuning::MIN_BEAM_WIDTH {
            return Ok(0);
        }
        let (work, island_size) = (self.work_of_a_chain(), self.island_size());
        // On clean data a beam that allows for wrong labels finds far less.
        let is_noisy = self.error_rate() > tuning::NOISY_RATE;
        let is_proven = self.beats_null();
        let islands = self.chains.chunks_mut(island_size).enumerate();
        let restarts = parallel::try_map(islands, |(number, island)| {
            let rng = &mut seed::stream(job.seed, b"beams   ", [generation, number as u64]);
            let budget = Budget { work, go_on: &|| job.context.go_on(done) };
            let mode = Mode { tolerant: is_noisy && (number > 0 || is_proven), ..Mode::default() };
            let (found, work) = Chain::from_beam(problem, width, mode, &budget, rng)?;
            let mut all = [&*island, &found].concat();
            all.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
            island.clone_from_slice(&all[..island_size]);
            Ok((found, work))
        })?;
        let (found, work): (Vec<_>, Vec<u64>) = restarts.into_iter().unzip();
        self.admit(found.concat());
        Ok(work.iter().sum())
    }

    /// Doubles the chains of each island, if there are fewer than there should be.
    pub(super) fn grow(&mut self) {
        // On a large tree, a single round takes more than a chain's share of the work.
        let divides = self.may_need_beams() && self.problem.tree.len() < tuning::DIVIDED_NODES;
        let most = if divides { tuning::MOST_CHAINS } else { tuning::CHAINS };
        // A short search of walks alone has no work to spare for more chains.
        let is_short =
            self.job.budget_share < 1.0 && self.problem.hypothesis == Hypothesis::Walks(None);
        if self.chains.len() < most && !is_short {
            self.chains = self.chains.drain(..).flat_map(|chain| [chain.clone(), chain]).collect();
        }
    }

    /// The evidence of the best machine, with the terms that make hypotheses comparable.
    fn evidence(&self) -> f64 {
        let best = self.elite.first().map_or(f64::NEG_INFINITY, |best| best.evidence);
        self.ln_background + self.problem.counts.ln_censoring + best
    }

    /// The log probability per trace by which the best machine exceeds the null model.
    pub(super) fn surplus(&self) -> f64 {
        let Null { ln_words, ln_labels } = match self.stage.standard {
            Standard::Null(null) => null,
            Standard::Surplus(known) => return known,
        };
        let share = self.problem.hypothesis.choose(tuning::NULL_LABEL_SHARE);
        (self.evidence() - ln_words - share * ln_labels) / self.stage.examples.len() as f64
    }

    /// The share of labels that the best machine takes to be wrong. Before the first generation,
    /// that is the machine of the first chain.
    pub(super) fn error_rate(&self) -> f64 {
        self.problem.error_rate(self.elite.first().unwrap_or(&self.chains[0]).mistakes)
    }

    /// Whether the best machine gives `example` its label.
    pub(super) fn is_right(&self, example: &Example<'_>) -> bool {
        let verdict = self.elite[0].machine.end(example.word).and_then(Visits::verdict);
        verdict.or(self.problem.hypothesis.rejected()) == Some(example.label)
    }

    pub(super) fn beats_null(&self) -> bool {
        self.surplus() > 0.0
    }

    /// Whether the core of the machine is found, whatever the islands differ on. An exact machine is
    /// only refined if it beats the null, which it does not after a wrong early merge.
    fn is_past_doubt(&self) -> bool {
        self.refines || self.surplus() > tuning::AMPLE_SURPLUS
    }

    /// The evidence by which hypotheses are ranked. Until their machines are found, they differ
    /// mostly by chance, and walks look worse than they will, since they explain the words too.
    pub(super) fn score(&self) -> f64 {
        let unproven = if self.beats_null() { 0.0 } else { self.stage.examples.len() as f64 };
        let handicap = match self.problem.hypothesis {
            Hypothesis::LabelsOnly => tuning::UNPROVEN_LABELS * unproven,
            Hypothesis::Walks(Some(rejected)) if rejected != self.job.usual_rejecting => {
                tuning::UNUSUAL_REJECTION + tuning::UNPROVEN_UNUSUAL * unproven
            }
            Hypothesis::Walks(_) => 0.0,
        };
        self.evidence() - handicap
    }

    /// Whether the chains may have gone wrong in their first decisions.
    pub(super) fn needs_beams(&self) -> bool {
        self.may_need_beams() && !(self.beats_null() && self.agreement > tuning::BEAM_AGREEMENT)
    }

    /// Labels alone have had their beams in the search for an [exact](super::exact) machine.
    fn may_need_beams(&self) -> bool {
        !self.is_past_doubt() && self.problem.hypothesis.rejected().is_some()
    }

    /// Whether the machine is found, and the data leave next to nothing open.
    pub(super) fn is_solved(&self) -> bool {
        self.is_past_doubt() && self.agreement > tuning::FULL_AGREEMENT
    }

    /// Whether the search has run out of patience, which is shorter the surer the machine is.
    pub(super) fn has_converged(&self) -> bool {
        let patience: f64 = match self.problem.hypothesis {
            Hypothesis::Walks(None) => tuning::PATIENCE_ONE_LABEL,
            _ if self.is_solved() => 0.0,
            _ if self.is_past_doubt() || self.beats_null() => tuning::PATIENCE_FOUND,
            _ => tuning::PATIENCE,
        };
        // Setting wrong labels aside takes some generations, however good the machine is.
        let is_noisy = self.error_rate() > 0.0;
        let patience = if is_noisy { patience.max(tuning::PATIENCE_NOISY) } else { patience };
        self.stalled as f64 >= patience * self.job.effort.max(1.0)
    }

    fn island_size(&self) -> usize {
        self.chains.len() / ISLANDS
    }

    fn work_of_a_chain(&self) -> u64 {
        let nodes = (self.problem.tree.len() as f64).min(tuning::PACED_NODES);
        let share = (tuning::CHAINS as f64 / self.chains.len() as f64).min(1.0);
        let goes_on_alone = self.chains.len() == tuning::CHAINS && !self.may_need_beams();
        let share = if goes_on_alone { tuning::PACE_WITHOUT_BEAMS } else { share };
        (self.stage.pace * nodes * share * self.job.effort.min(1.0)) as u64
    }

    /// Keeps the best of the machines so far and those just `found`.
    fn admit(&mut self, found: Vec<Chain>) {
        let is_consistent = |chain: &&Chain| self.problem.error_rate(chain.mistakes) == 0.0;
        self.consistent.extend(found.iter().filter(is_consistent).cloned());
        self.elite.extend(found);
        for best in [&mut self.elite, &mut self.consistent] {
            keep_distinct(best);
            best.truncate(self.job.members.unwrap_or(tuning::MEMBERS));
        }
    }

    fn note_progress(&mut self) {
        let best = &self.elite[0];
        (self.generation, self.stalled) = (self.generation + 1, self.stalled + 1);
        let polish = match self.problem.hypothesis {
            Hypothesis::Walks(None) => {
                tuning::PROGRESS_PER_TRACE * self.stage.examples.len() as f64
            }
            _ => 0.0,
        };
        if best.evidence > self.record + tuning::PROGRESS + polish {
            (self.record, self.stalled) = (best.evidence, 0);
        }
        let rng = &mut seed::stream(self.job.seed, b"probes  ", [self.generation, 0]);
        let closest = |island: &[Chain]| {
            island
                .iter()
                .map(|chain| best.machine.agreement(&chain.machine, rng))
                .fold(0.0, f64::max)
        };
        self.agreement = self.chains.chunks(self.island_size()).map(closest).fold(1.0, f64::min);
    }

    /// Sets aside the traces that the best machine takes for rejected ones with a wrong label. Says
    /// whether that changed the problem.
    fn review_labels(&mut self) -> bool {
        let (hypothesis, examples) = (self.problem.hypothesis, self.stage.examples);
        let Some(label) = hypothesis.rejected().filter(|_| self.beats_null()) else { return false };
        let Some(best) = self.elite.first() else { return false };
        if best.mistakes < tuning::MIN_MISTAKES_TO_SUSPECT
            && self.problem.set_aside.places.is_empty()
        {
            return false;
        }
        let rejected = self.rejected.get_or_insert_with(|| {
            let mut model = Background::new(self.problem.tree.symbols);
            let rejected = examples.iter().filter(|example| example.label == label);
            model.learn(rejected.map(|example| example.word));
            model
        });
        let suspects = suspects(best, &self.problem, examples, rejected);
        let differs = suspects != self.problem.set_aside;
        if differs {
            self.problem = Problem::new(self.job.sample, examples, hypothesis, suspects);
            // Their counts are of other traces.
            self.elite.clear();
        }
        differs
    }
}

/// Sorts the best of `chains` first, and drops the repeats of a machine.
pub(super) fn keep_distinct(chains: &mut Vec<Chain>) {
    chains.sort_by(|a, b| b.evidence.total_cmp(&a.evidence));
    let mut shapes = FxHashSet::default();
    chains.retain(|chain| shapes.insert(chain.machine.shape()));
}
