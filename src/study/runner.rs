//! Carries out the runs of a study, side by side.

use std::hint::black_box;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use super::cases::Divided;
use super::plan::PEER;
use super::{Dataset, LeftOut, Origin, Plan, Portrait, ProblemFile, Protocol, Study, Trial, peer};
use crate::metrics;
use crate::model::Task;
use crate::predictor::{Scoring, Wanted};
use crate::text::file_names;
use crate::{
    AnyModel, Context, Control, Data, Error, Model, Observer, Predictor, Result, Settings,
};

/// One run that is yet to be made.
#[derive(Clone, Copy)]
struct Job<'a> {
    problem: usize,
    entrant: usize,
    fold: usize,
    repeat: usize,
    data: &'a Divided,
    settings: &'a Settings,
    task: Task,
    is_peer: bool,
}

impl Plan {
    /// Runs the study on `datasets`, as many runs at once as `context` has threads. The result does
    /// not depend on their number, apart from the seconds.
    ///
    /// If `context` is [cut short](Context::cut_short), the study has only the runs that were
    /// finished by then.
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

        // Each dataset is read once for all entrants that read it alike. Unlabelled traces are
        // first read with the last entrant's settings, which by default are those of `learn`.
        let mut readers = Vec::from_iter(entrants.last().filter(|_| task.profile().is_log));
        let mut reader_of = Vec::new();
        for settings in &entrants {
            let known = readers.iter().position(|reader| Divided::is_read_alike(reader, settings));
            reader_of.push(known.unwrap_or(readers.len()));
            readers.extend(known.is_none().then_some(settings));
        }
        let (mut data, seed) = (Vec::new(), self.settings.learner.seed);
        let names = file_names(&Vec::from_iter(datasets.iter().map(|it| &*it.train.name)));
        for (dataset, name) in datasets.iter().zip(names) {
            let read = |settings: &&Settings| {
                Divided::read(dataset, settings, task, &study.protocol, seed)
            };
            let readings = readers.iter().map(read).collect::<Result<Vec<_>>>()?;
            let prints = readings.iter().map(Divided::fingerprints).collect::<Result<Vec<_>>>()?;
            study.origin.fingerprints.push(prints.concat());
            let training =
                readings[0].cases.sample().ok().filter(|_| study.protocol == Protocol::HeldOut);
            study.problems.push(ProblemFile { name, training_traces: training.map(|it| it.len()) });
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
                if let Some(cause) = self.too_slow(study.entrant(entrant).strategy, task, data) {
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
        let mut jobs: Vec<_> =
            (0..).zip(jobs).filter(|job| is_ours(job.0)).map(|job| job.1).collect();
        // A study that is interrupted then has about the same runs of every entrant.
        jobs.sort_by_key(|job| (job.repeat, job.fold, job.problem));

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
        for LeftOut { problem, cause, .. } in &mut study.left_out {
            let (Dataset { train, test }, name) =
                (&datasets[*problem], &study.problems[*problem].name);
            *cause = cause.replace(&train.name, name);
            test.iter()
                .for_each(|test| *cause = cause.replace(&test.name, &file_names(&[&test.name])[0]));
        }
        study.origin.unfinished = context.cut_short();
        study.tidy();
        Ok(study)
    }

    /// Why `strategy` is left out on `data`, if it was not asked for and would take too long.
    fn too_slow(&self, strategy: &str, task: Task, data: &Divided) -> Option<String> {
        let named =
            self.settings.named_strategy().is_some_and(|named| named.to_string() == strategy);
        let &(_, most) = task.profile().strategies.iter().find(|usual| usual.0 == strategy)?;
        let training = data.cases.sample().ok()?;
        (self.strategies.is_empty() && !named && training.total_length() > most).then(|| {
            let name = training.name();
            format!("it is slow past {most} symbols, and {name} has more; name it in --strategies")
        })
    }

    fn carry_out(&self, job: &Job, protocol: &Protocol, observer: &dyn Observer) -> Result<Trial> {
        let Job { problem, entrant, fold, repeat, task, .. } = *job;
        let mut settings = job.settings.clone();
        let seed = settings.learner.seed.wrapping_add(repeat as u64);
        settings.learner.seed = seed;
        let [mut train, test] = job.data.parts(fold)?;
        if let Some(share) = self.labelled {
            *train.to_mut() = with_few_labels(&train, share, seed.wrapping_add(fold as u64))?;
        }
        let brief = *protocol != Protocol::HeldOut || train.sample().is_err();
        let scoring = Scoring { task: Some(task), normal: self.normal.as_deref(), brief };
        let trial = |seconds, figures| {
            let (growth, portrait) = Default::default();
            Trial { problem, entrant, fold, repeat, seed, seconds, figures, growth, portrait }
        };
        if let Some(program) = self.flexfringe.as_ref().filter(|_| job.is_peer) {
            let (seconds, figures) =
                peer::run(program, train.sample()?, test.sample()?, &settings, &scoring)?;
            return Ok(trial(seconds, figures));
        }
        let (seconds, fit) = timed(|| AnyModel::learn(&train, &settings, observer))?;
        // A strategy that cannot do the task is left out, as one that does not suit the data is.
        let figures =
            fit.model.evaluate(&test, &scoring).map_err(|cause| Error::Data(cause.to_string()))?;
        let mut trial = trial(seconds, figures);
        if self.portraits && !brief {
            trial.portray(fit.model.automata()?, &test, scoring.normal)?;
        }
        Ok(trial)
    }
}

impl Trial {
    /// Adds what a report shows of its `model`. Only the first repeat has a portrait.
    fn portray(&mut self, model: &Model, test: &Data<'_>, normal: Option<&str>) -> Result<()> {
        let (task, test) = (self.figures.task, test.sample()?);
        if self.figures.get("positive_share").is_some() {
            self.growth = metrics::growth(model, test);
        }
        if self.repeat > 0 {
            return Ok(());
        }
        (task.profile().portray)(self.portrait.insert(Portrait::new(model)), model, test, normal)
    }
}

impl Study {
    /// The study of one `model` on `data` that was read under `settings`. A model does not record
    /// how long it took to learn, so the seconds are those of predicting.
    pub fn of_model(
        model: &Model,
        data: &Data<'_>,
        scoring: &Scoring<'_>,
        settings: &Settings,
    ) -> Result<Self> {
        let figures = settings.context(&()).install(|| model.evaluate(data, scoring))?;
        let wanted = Wanted::default();
        let predict =
            || model.rows(data, &wanted).map(|rows| rows.for_each(|row| drop(black_box(row))));
        let (seconds, ()) = Context::default().threads(1).install(|| timed(predict))?;
        let learner = &model.settings().learner;
        let (problem, entrant, fold, repeat, growth, portrait) = Default::default();
        let seed = learner.seed;
        let mut trial =
            Trial { problem, entrant, fold, repeat, seed, seconds, figures, growth, portrait };
        trial.portray(model, data, scoring.normal)?;
        let name = file_names(&[data.sample()?.name()]).remove(0);
        Ok(Self {
            problems: vec![ProblemFile { name, training_traces: None }],
            runs: vec![trial],
            ..Self::new(vec![learner.strategy.to_string()], settings)
        })
    }
}

fn draws_at_random(settings: &Settings) -> bool {
    settings.merging.score_noise > 0.0 || settings.learner.strategy.greedy_heuristic().is_none()
}

/// `data` with only a `share` of the cases of each label keeping it.
fn with_few_labels(data: &Data<'_>, share: f64, seed: u64) -> Result<Data<'static>> {
    let labels = Vec::from_iter((0..data.len()).map(|case| data.label(case)));
    let kept = metrics::stratified_choice(&labels, share, seed).into_iter().zip(labels);
    data.with_labels(&Vec::from_iter(kept.map(|(kept, label)| label.filter(|_| kept))))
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
    let observer =
        |part| if matches!(go_on(part), Ok(true)) { Control::Continue } else { Control::Cancel };
    let take_jobs = || {
        let mut results = Vec::new();
        while let Some(job) = jobs.get(next.fetch_add(1, Relaxed))
            && go_on(0.0)?
        {
            match work(job, &observer) {
                Err(Error::Cancelled) if !go_on(0.0)? => break,
                result => results.push(result?),
            }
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
