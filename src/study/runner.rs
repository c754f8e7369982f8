//! Carries out the runs of a study, side by side.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use super::cases::{Data, Divided};
use super::plan::PEER;
use super::{
    Dataset, LeftOut, Origin, Plan, Portrait, Problem, Protocol, Run, Scores, Study, Task, peer,
};
use crate::metrics;
use crate::particle::{Families, Mixture, Record};
use crate::{Context, Control, Error, Model, Observer, Result, Sample, Settings};

/// One run that is yet to be made.
#[derive(Clone, Copy)]
struct Job<'a> {
    problem: usize,
    entrant: usize,
    fold: usize,
    repeat: usize,
    data: &'a Data,
    settings: &'a Settings,
    task: Task,
    is_peer: bool,
}

impl Plan {
    /// Runs the study on `datasets`, as many runs at once as `context` has threads. The result does
    /// not depend on their number, apart from the seconds.
    ///
    /// If `context` is [cut short](Context::cut_short), no more runs start and the study lacks them.
    pub fn run(&self, datasets: &[Dataset], context: &Context<'_>) -> Result<Study> {
        let task = self.task(datasets)?;
        let (strategies, entrants) = self.entrants(task)?;
        let mut study = Study {
            grid: self.grid.clone(),
            protocol: self.chosen_protocol(),
            labelled: self.labelled,
            repeats: self.repeats,
            origin: Origin::new(self.settings.run.shard),
            ..Study::new(strategies, &self.settings)
        };
        study.settings.extend(self.normal.clone().map(|label| ("normal".to_owned(), label)));

        // Each dataset is read once for all entrants that read it alike. A log is read as the last
        // would, which by default is as `learn` does.
        let mut readers = Vec::from_iter(entrants.last().filter(|_| task == Task::Anomalies));
        let mut reader_of = Vec::new();
        for settings in &entrants {
            let known = readers.iter().position(|reader| Data::is_read_alike(reader, settings));
            reader_of.push(known.unwrap_or(readers.len()));
            readers.extend(known.is_none().then_some(settings));
        }
        let (mut data, seed) = (Vec::new(), self.settings.learner.seed);
        for dataset in datasets {
            let read =
                |settings: &&Settings| Data::read(dataset, settings, task, &study.protocol, seed);
            let readings = readers.iter().map(read).collect::<Result<Vec<_>>>()?;
            let prints = readings.iter().map(Data::fingerprints).collect::<Result<Vec<_>>>()?;
            study.origin.fingerprints.push(prints.concat());
            let name = dataset.train.name.clone();
            study.problems.push(Problem { name, training_traces: readings[0].training_traces() });
            data.push(readings);
        }

        // One entrant's jobs stand together, so each shard gets its share of the slow ones. The
        // last entrants, which are the slow ones by default, start first.
        let mut jobs = Vec::new();
        for (entrant, settings) in entrants.iter().enumerate().rev() {
            let is_peer = study.entrant(entrant).strategy == PEER;
            let repeats = if !is_peer && draws_at_random(settings) { self.repeats } else { 1 };
            for (problem, readings) in data.iter().enumerate() {
                let data = &readings[reader_of[entrant]];
                if let Some(cause) = self.too_slow(study.entrant(entrant).strategy, data) {
                    study.left_out.push(LeftOut { problem, entrant, cause });
                    continue;
                }
                for fold in 0..data.folds() {
                    let job = |repeat| Job {
                        problem,
                        entrant,
                        fold,
                        repeat,
                        data,
                        settings,
                        task,
                        is_peer,
                    };
                    jobs.extend((0..repeats).map(job));
                }
            }
        }
        let is_ours = |index| self.settings.run.shard.is_none_or(|shard| shard.contains(index));
        let jobs: Vec<_> = (0..).zip(jobs).filter(|job| is_ours(job.0)).map(|job| job.1).collect();

        let outcomes = side_by_side(&jobs, context, |job, observer| {
            match self.carry_out(job, &study.protocol, observer) {
                // The data may suit the other entrants.
                Err(Error::Data(cause)) => {
                    Ok(Err(LeftOut { problem: job.problem, entrant: job.entrant, cause }))
                }
                outcome => outcome.map(Ok),
            }
        })?;
        for outcome in outcomes {
            match outcome {
                Ok(run) => study.runs.push(run),
                Err(left_out) => study.left_out.push(left_out),
            }
        }
        study.tidy();
        Ok(study)
    }

    /// Why `strategy` is left out on `data`, if it was not asked for and would take too long.
    fn too_slow(&self, strategy: &str, data: &Data) -> Option<String> {
        let named =
            self.settings.named_strategy().is_some_and(|named| named.to_string() == strategy);
        let (most, training) = (Task::most_symbols(strategy), data.training()?);
        (self.strategies.is_empty() && !named && training.total_length() > most).then(|| {
            let name = training.name();
            format!("it is slow past {most} symbols, and {name} has more; name it in --strategies")
        })
    }

    fn carry_out(&self, job: &Job, protocol: &Protocol, observer: &dyn Observer) -> Result<Run> {
        let Job { problem, entrant, fold, repeat, task, .. } = *job;
        let mut settings = job.settings.clone();
        let seed = settings.learner.seed.wrapping_add(repeat as u64);
        settings.learner.seed = seed;
        let (mut growth, mut portrait) = (Vec::new(), None);
        let (seconds, scores) = match job.data {
            Data::Records(records) => self.test_mixture(records, fold, &settings, observer)?,
            Data::Traces(traces) => {
                let [train, test] = traces.parts(fold)?;
                if let Some(program) = self.flexfringe.as_ref().filter(|_| job.is_peer) {
                    peer::run(program, &train, &test, &settings, protocol)?
                } else {
                    let (seconds, fit) = timed(|| crate::learn(&train, &settings, observer))?;
                    let (model, normal) = (&fit.model, self.normal.as_deref());
                    let scores = Scores::of(model, task, &test, protocol, normal)?;
                    if self.portraits && *protocol == Protocol::HeldOut {
                        growth = growth_at(task, model, &test);
                        let portray = || Portrait::of(model, task, &test, normal);
                        portrait = (repeat == 0).then(portray).transpose()?;
                    }
                    (seconds, scores)
                }
            }
        };
        Ok(Run { problem, entrant, fold, repeat, seed, seconds, scores, growth, portrait })
    }

    fn test_mixture(
        &self,
        records: &Divided<Vec<Record>>,
        fold: usize,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<(f64, Scores)> {
        let [mut train, test] = records.parts(fold)?;
        if let Some(share) = self.labelled {
            hide_labels(train.to_mut(), share, settings.learner.seed.wrapping_add(fold as u64));
        }
        let mut mixture = Mixture::new(settings, &Families::default())?;
        let (seconds, _) = timed(|| mixture.learn(&train, &settings.context(observer)))?;
        let scores = mixture.classification(&test, &mixture.predict_all(&test)?);
        Ok((seconds, Scores::Classification(scores)))
    }
}

impl Study {
    /// The study of one `model` on a `sample` that was read under `settings`. See [`Plan::normal`].
    /// A model does not record how long it took to learn, so the seconds are those of predicting.
    pub fn of_model(
        model: &Model,
        sample: &Sample,
        normal: Option<&str>,
        settings: &Settings,
    ) -> Result<Self> {
        let task = Task::of_model(model, sample);
        let scores = Scores::of(model, task, sample, &Protocol::HeldOut, normal)?;
        let predict = || {
            match task {
                Task::Labels => drop(black_box(model.predict(sample))),
                Task::Anomalies => drop(black_box(model.scores(sample))),
                Task::Outputs => drop(black_box(model.replies(sample)?)),
            }
            Ok(())
        };
        let (seconds, _) = Context::default().threads(1).install(|| timed(predict))?;
        let learner = &model.settings().learner;
        let run = Run {
            problem: 0,
            entrant: 0,
            fold: 0,
            repeat: 0,
            seed: learner.seed,
            seconds,
            scores,
            growth: growth_at(task, model, sample),
            portrait: Some(Portrait::of(model, task, sample, normal)?),
        };
        Ok(Self {
            problems: vec![Problem { name: sample.name().to_owned(), training_traces: None }],
            runs: vec![run],
            ..Self::new(vec![learner.strategy.to_string()], settings)
        })
    }
}

fn growth_at(task: Task, model: &Model, sample: &Sample) -> Vec<(usize, f64)> {
    if task == Task::Labels { metrics::growth(model, sample) } else { Vec::new() }
}

fn draws_at_random(settings: &Settings) -> bool {
    settings.merging.score_noise > 0.0 || settings.learner.strategy.greedy_heuristic().is_none()
}

/// Keeps the same `share` of each label.
fn hide_labels(records: &mut [Record], share: f64, seed: u64) {
    let labels: Vec<_> = records.iter().map(|record| &record.label).collect();
    let kept = metrics::stratified_choice(&labels, share, seed);
    for (record, kept) in records.iter_mut().zip(kept) {
        record.label.take_if(|_| !kept);
    }
}

fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(f64, T)> {
    let clock = Instant::now();
    work().map(|result| (clock.elapsed().as_secs_f64(), result))
}

/// Does `work` on each of `jobs`, in no set order. The first failure cancels the rest.
///
/// Each job has a pool of one thread. In a shared pool a job that waits would take over another's
/// work, and its time would mean nothing.
fn side_by_side<J: Sync, T: Send>(
    jobs: &[J],
    context: &Context<'_>,
    work: impl Fn(&J, &dyn Observer) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let (next, done, failed) = (AtomicUsize::new(0), AtomicUsize::new(0), AtomicBool::new(false));
    let go_on = |part: f64| match failed.load(Relaxed) {
        true => Err(Error::Cancelled),
        false => context.go_on((done.load(Relaxed) as f64 + part) / jobs.len() as f64),
    };
    let observer = |part| go_on(part).map_or(Control::Cancel, |_| Control::Continue);
    let take_jobs = || {
        let mut results = Vec::new();
        while let Some(job) = jobs.get(next.fetch_add(1, Relaxed))
            && go_on(0.0)?
        {
            results.push(work(job, &observer)?);
            done.fetch_add(1, Relaxed);
        }
        Ok(results)
    };
    let worker = || {
        let results = Context::default().threads(1).install(take_jobs);
        results.inspect_err(|_| failed.store(true, Relaxed))
    };
    let threads = context.install(|| Ok(rayon::current_num_threads()))?;
    let mut ends: Vec<Result<Vec<T>>> = std::thread::scope(|scope| {
        let workers: Vec<_> = (0..threads.min(jobs.len())).map(|_| scope.spawn(worker)).collect();
        let joined = workers.into_iter().map(|worker| worker.join());
        joined.map(|end| end.unwrap_or_else(|panic| std::panic::resume_unwind(panic))).collect()
    });
    // The failure comes before the cancellations that it caused.
    ends.sort_by_key(|end| matches!(end, Err(Error::Cancelled)));
    let results = ends.into_iter().collect::<Result<Vec<_>>>()?;
    context.finish();
    Ok(results.into_iter().flatten().collect())
}
