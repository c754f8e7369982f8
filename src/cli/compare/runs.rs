//! Carries out the runs of a study, side by side.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use mergeforest::report::{self, Portrait, Run, Study};
use mergeforest::{Control, Error, Observer, Result, Sample, Settings, metrics};

use super::peer;
use crate::cli::io;
use crate::cli::progress::Progress;

/// What stands behind the name of a strategy.
pub enum Entrant {
    Ours(Box<Settings>),
    FlexFringe(PathBuf),
}

pub struct Bench<'a> {
    pub study: &'a Study,
    /// The training and the test sample of each of the study's problems.
    pub problems: &'a [(Sample, Sample)],
    pub entrants: Vec<Entrant>,
    pub settings: &'a Settings,
    /// Whether to keep what only a report shows.
    pub for_report: bool,
}

#[derive(Clone, Copy)]
struct Job {
    problem: usize,
    strategy: usize,
    repeat: usize,
}

impl Entrant {
    fn draws_at_random(&self) -> bool {
        matches!(self, Self::Ours(settings) if settings.merging.score_noise > 0.0
            || settings.learner.strategy.greedy_heuristic().is_none())
    }
}

impl Bench<'_> {
    /// The runs of this shard. One strategy's stand together, so each shard gets its share of
    /// the slow ones, and the last strategies, which are the slow ones by default, start first.
    fn jobs(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        for (strategy, entrant) in self.entrants.iter().enumerate().rev() {
            let repeats = if entrant.draws_at_random() { self.study.repeats } else { 1 };
            for problem in 0..self.problems.len() {
                jobs.extend((0..repeats).map(|repeat| Job { problem, strategy, repeat }));
            }
        }
        let is_ours = |index| self.settings.run.shard.is_none_or(|shard| shard.contains(index));
        (0..).zip(jobs).filter(|&(index, _)| is_ours(index)).map(|(_, job)| job).collect()
    }

    /// Gives every run a thread to itself. In a shared pool a run that waits would take over
    /// another's work, and its time would mean nothing.
    pub fn run(&self) -> Result<Vec<Run>> {
        let (jobs, progress) = (self.jobs(), Progress::new("comparing"));
        let (next, done, failed) =
            (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
        let observer = |part: f64| {
            progress.progress((done.load(Relaxed) as f64 + part) / jobs.len() as f64);
            if failed.load(Relaxed) { Control::Cancel } else { Control::Continue }
        };
        let mut alone = self.settings.clone();
        alone.run.threads = 1;
        let work = || {
            let mut outcomes = Vec::new();
            while let Some(&job) =
                jobs.get(next.fetch_add(1, Relaxed)).filter(|_| !failed.load(Relaxed))
            {
                let outcome = alone.context(&()).install(|| self.run_one(job, &observer));
                failed.fetch_or(!matches!(outcome, Ok(_) | Err(Error::Data(_))), Relaxed);
                done.fetch_add(1, Relaxed);
                outcomes.push((job, outcome));
            }
            outcomes
        };
        let threads = self.settings.context(&()).install(|| Ok(rayon::current_num_threads()))?;
        let outcomes: Vec<_> = std::thread::scope(|scope| {
            let workers: Vec<_> = (0..threads.min(jobs.len())).map(|_| scope.spawn(work)).collect();
            let joined = workers.into_iter().map(|worker| worker.join());
            joined
                .flat_map(|ended| ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
                .collect()
        });
        drop(progress);

        let (mut runs, mut left_out) = (Vec::new(), BTreeSet::new());
        for (job, outcome) in outcomes {
            match outcome {
                Ok(run) => runs.push(run),
                // The data may suit the other strategies.
                Err(Error::Data(cause)) => {
                    left_out.insert((job.problem, job.strategy, cause));
                }
                // Another run has failed, and says why.
                Err(Error::Cancelled) => {}
                Err(other) => return Err(other),
            }
        }
        for (_, strategy, cause) in left_out {
            let name = &self.study.strategies[strategy];
            io::say(format_args!("warning: {name} is left out: {cause}"));
        }
        Ok(runs)
    }

    fn run_one(
        &self,
        Job { problem, strategy, repeat }: Job,
        observer: &dyn Observer,
    ) -> Result<Run> {
        let (train, test) = &self.problems[problem];
        let seed = self.settings.learner.seed.wrapping_add(repeat as u64);
        let (mut growth, mut portrait) = (Vec::new(), None);
        let (seconds, scores) = match &self.entrants[strategy] {
            Entrant::FlexFringe(program) => peer::run(program, train, test, self.settings)?,
            Entrant::Ours(settings) => {
                let mut settings = Settings::clone(settings);
                // The study is in shards, and its models are whole.
                (settings.learner.seed, settings.run.shard) = (seed, None);
                let clock = Instant::now();
                let model = mergeforest::learn(train, &settings, observer)?.model;
                let seconds = clock.elapsed().as_secs_f64();
                if self.for_report {
                    growth = report::growth(&model, test);
                    portrait = (repeat == 0).then(|| Portrait::of(&model, test));
                }
                (seconds, metrics::evaluate(&model, test)?)
            }
        };
        Ok(Run { problem, strategy, repeat, seed, seconds, scores, growth, portrait })
    }
}
