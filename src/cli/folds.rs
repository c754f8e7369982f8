//! `mergeforest compare` by k-fold cross-validation.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use mergeforest::files::Text;
use mergeforest::metrics::{Ranking, mean, stratified_turns};
use mergeforest::particle::{Families, Mixture, Record};
use mergeforest::settings::Strategy;
use mergeforest::traces::Purpose;
use mergeforest::{Error, Observer, Result, Sample, Settings};
use rayon::prelude::*;
use serde::Serialize;

use super::io;
use super::progress::Progress;
use super::table::{self, figure};

const FOLDS: usize = 10;

/// The most folds, and the most combinations of varied settings.
const MOST: usize = 1000;

#[derive(clap::Args)]
#[group(id = "cross_validation")]
#[command(next_help_heading = "Cross-validation")]
pub struct Args {
    /// Cross-validate on so many random, stratified folds; a mixture gets 10 unless told otherwise
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(2..=MOST as i64))]
    folds: Option<u16>,
    /// Cross-validate a mixture on the folds that this CSV column names
    #[arg(long, value_name = "COLUMN", conflicts_with = "folds")]
    fold_column: Option<String>,
    /// Try each value of a setting: states=1,2,4. Several settings make a grid. For `fields`, give
    /// the flag once for each value
    #[arg(long, value_name = "KEY=VALUES")]
    vary: Vec<String>,
    /// Hide all but this share of a mixture's training labels
    #[arg(long, value_name = "SHARE")]
    labelled: Option<f64>,
}

/// A strategy under one combination of the varied settings.
struct Entrant {
    strategy: String,
    varied: BTreeMap<String, String>,
    settings: Settings,
}

#[derive(Serialize)]
struct Run<'a> {
    data: String,
    strategy: &'a str,
    varied: &'a BTreeMap<String, String>,
    seconds: f64,
    auc: Option<f64>,
    auc_deviation: Option<f64>,
    accuracy: Option<f64>,
    balanced_accuracy: Option<f64>,
    fold_aucs: Vec<Option<f64>>,
}

/// What is cross-validated, with the fold of each case. One without a fold is never tested.
struct Problem {
    name: String,
    cases: Cases,
    folds: Vec<Option<usize>>,
}

enum Cases {
    Records(Vec<Record>),
    Traces(Box<Sample>),
}

impl Args {
    pub fn are_given(&self) -> bool {
        self.folds.is_some()
            || self.fold_column.is_some()
            || !self.vary.is_empty()
            || self.labelled.is_some()
    }

    /// Whether `fields` is among the varied settings.
    pub fn vary_fields(&self) -> bool {
        self.axes().is_ok_and(|axes| axes.contains_key("fields"))
    }

    fn axes(&self) -> Result<BTreeMap<String, Vec<&str>>> {
        let mut axes = BTreeMap::<_, Vec<_>>::new();
        for entry in &self.vary {
            let Some((key, values)) = entry.split_once('=') else {
                return Err(Error::Setting(format!("--vary takes KEY=VALUES, not `{entry}`")));
            };
            let key = key.trim().to_lowercase();
            let splits = key != "fields";
            axes.entry(key)
                .or_default()
                .extend(values.split(|c| splits && c == ',').map(str::trim));
        }
        Ok(axes)
    }

    fn grid(&self, strategies: Vec<(String, Settings)>) -> Result<Vec<Entrant>> {
        let plain = |(strategy, settings)| Entrant { strategy, varied: BTreeMap::new(), settings };
        let mut grid: Vec<Entrant> = strategies.into_iter().map(plain).collect();
        for (key, values) in self.axes()? {
            if grid.len() * values.len() > MOST {
                return Err(Error::Setting(format!("--vary gives more than {MOST} combinations")));
            }
            let with = |entrant: &Entrant, value: &str| {
                let (mut varied, mut settings) = (entrant.varied.clone(), entrant.settings.clone());
                varied.insert(key.clone(), value.to_owned());
                settings.set(&key, value)?;
                Ok(Entrant { strategy: entrant.strategy.clone(), varied, settings })
            };
            let pairs = grid.iter().flat_map(|e| values.iter().map(move |value| (e, value)));
            grid = pairs.map(|(entrant, value)| with(entrant, value)).collect::<Result<_>>()?;
        }
        grid.iter().try_for_each(|entrant| entrant.settings.check())?;
        Ok(grid)
    }

    /// Deals the cases with a label into folds that each have their share of every label.
    fn deal<S: Ord>(&self, labels: &[Option<S>], seed: u64) -> Vec<Option<usize>> {
        let count = self.folds.map_or(FOLDS, usize::from);
        let turns = stratified_turns(labels, seed).into_iter().zip(labels);
        turns.map(|(turn, label)| label.as_ref().map(|_| turn % count)).collect()
    }
}

/// Cross-validates each of `strategies` on each file. `settings` are what they have in common.
pub fn run(
    args: &Args,
    data: &[PathBuf],
    strategies: Vec<(String, Settings)>,
    settings: &Settings,
    json: bool,
) -> Result<()> {
    if args.labelled.is_some_and(|share| !(share > 0.0 && share <= 1.0)) {
        return Err(Error::Setting("--labelled must be above 0 and at most 1".to_owned()));
    }
    let entrants = args.grid(strategies)?;
    let texts = data.iter().map(|path| io::text(path)).collect::<Result<Vec<_>>>()?;
    let progress = Progress::new("cross-validating");
    let mut runs = Vec::new();
    for (text, entrant) in texts.iter().flat_map(|text| entrants.iter().map(move |e| (text, e))) {
        let problem = Problem::new(text, &entrant.settings, settings.learner.seed, args)?;
        let mut folds: Vec<usize> = problem.folds.iter().flatten().copied().collect();
        folds.sort_unstable();
        folds.dedup();
        if !(2..=MOST).contains(&folds.len()) {
            return Err(Error::Data(format!(
                "cross-validation needs from 2 to {MOST} folds with labels, and {} has {}",
                problem.name,
                folds.len()
            )));
        }
        let (clock, done) = (Instant::now(), AtomicUsize::new(1));
        let test = |&fold: &usize| {
            let ranking = problem.test(fold, &entrant.settings, args.labelled.unwrap_or(1.0));
            let part = done.fetch_add(1, Ordering::Relaxed) as f64 / folds.len() as f64;
            progress.progress((runs.len() as f64 + part) / (texts.len() * entrants.len()) as f64);
            ranking
        };
        let rankings: Vec<_> =
            settings.context(&()).install(|| Ok(folds.par_iter().map(test).collect()))?;
        match rankings.into_iter().collect::<Result<Vec<_>>>() {
            Ok(rankings) => runs.push(Run::new(problem.name, entrant, &rankings, clock)),
            // The data may suit the other strategies.
            Err(Error::Data(cause)) => {
                progress.say(format_args!("warning: {} is left out: {cause}", entrant.strategy));
            }
            Err(other) => return Err(other),
        }
    }
    drop(progress);
    if runs.is_empty() {
        return Err(Error::Data("no strategy could learn from these data".to_owned()));
    }
    if json { io::print_json(&serde_json::json!({ "runs": runs })) } else { print_tables(&runs) }
}

impl Problem {
    fn new(text: &Text, settings: &Settings, seed: u64, args: &Args) -> Result<Self> {
        let name = text.name.clone();
        if settings.learner.strategy != Strategy::Mixture {
            if args.fold_column.is_some() || args.labelled.is_some() {
                return Err(Error::Setting(
                    "--fold-column and --labelled are for a mixture; set `fields`".to_owned(),
                ));
            }
            let sample = mergeforest::traces::parse(text, settings, Purpose::Learn)?;
            // Copies of a trace share a fold, so that none is tested after it was learned from.
            let distinct: BTreeMap<_, _> = sample.iter().map(|t| (t.symbols, t.label)).collect();
            let dealt = args.deal(&distinct.values().copied().collect::<Vec<_>>(), seed);
            let fold_of: BTreeMap<_, _> = distinct.into_keys().zip(dealt).collect();
            let folds = sample.iter().map(|trace| fold_of[trace.symbols]).collect();
            return Ok(Self { name, cases: Cases::Traces(sample.into()), folds });
        }
        let blank = Mixture::new(settings, &Families::default())?;
        if blank.fields().class().is_none() {
            return Err(Error::Setting("compare needs a field of the kind class".to_owned()));
        }
        let (records, _) = blank.fields().read(text, Purpose::Learn)?;
        let folds = match &args.fold_column {
            Some(column) => named_folds(text, &blank, column)?,
            None => args.deal(&records.iter().map(|r| r.label.as_ref()).collect::<Vec<_>>(), seed),
        };
        Ok(Self { name, cases: Cases::Records(records), folds })
    }

    /// Learns from the other folds, of whose labels the share `labelled` is kept, and scores `fold`.
    fn test(&self, fold: usize, settings: &Settings, labelled: f64) -> Result<Ranking> {
        let part = |test: bool| {
            (0..self.folds.len()).filter(move |&case| (self.folds[case] == Some(fold)) == test)
        };
        match &self.cases {
            Cases::Records(records) => {
                let [mut train, test] = [false, true]
                    .map(|test| part(test).map(|case| records[case].clone()).collect::<Vec<_>>());
                hide_labels(&mut train, labelled, settings.learner.seed.wrapping_add(fold as u64));
                let mut mixture = Mixture::new(settings, &Families::default())?;
                mixture.learn(&train, &settings.context(&()))?;
                Ok(mixture.ranking(&test, &mixture.predict_all(&test)?))
            }
            Cases::Traces(sample) => {
                let model = mergeforest::learn(&sample.select(part(false))?, settings, &())?.model;
                let test = sample.select(part(true))?;
                let mut ranking = Ranking::new(model.labels().iter());
                for answers in model.answers(&test) {
                    for trace in answers.traces() {
                        let Some(label) = test.trace(trace).label else { continue };
                        let (shares, vote) = (answers.shares(trace), answers.prediction(trace));
                        let share = |class: usize| {
                            shares.iter().find(|s| s.0.index() == class).map_or(0.0, |s| s.1)
                        };
                        ranking.add(test.labels().name(label.0), Some(vote.label.index()), share);
                    }
                }
                Ok(ranking)
            }
        }
    }
}

/// The fold of each record, numbered by first appearance in `column`.
fn named_folds(text: &Text, blank: &Mixture, column: &str) -> Result<Vec<Option<usize>>> {
    let mut names = mergeforest::sample::Names::default();
    let mut fold = |name: &str| names.intern(name).map(|fold| fold as usize);
    let cells = blank.fields().read_column(text, column, "--fold-column")?;
    cells.iter().map(|cell| (!cell.is_empty()).then(|| fold(cell)).transpose()).collect()
}

/// Keeps the same `share` of each label.
fn hide_labels(records: &mut [Record], share: f64, seed: u64) {
    let turns = stratified_turns(&records.iter().map(|r| &r.label).collect::<Vec<_>>(), seed);
    let kept_before = |turn: usize| (turn as f64 * share).ceil();
    for (record, turn) in records.iter_mut().zip(turns) {
        record.label.take_if(|_| kept_before(turn) == kept_before(turn + 1));
    }
}

impl<'a> Run<'a> {
    fn new(data: String, entrant: &'a Entrant, rankings: &[Ranking], started: Instant) -> Self {
        let fold_aucs: Vec<_> = rankings.iter().map(Ranking::auc).collect();
        let aucs: Vec<f64> = fold_aucs.iter().flatten().copied().collect();
        let auc = mean(aucs.iter().copied());
        let deviation = |mean: f64| {
            let squares: f64 = aucs.iter().map(|auc| (auc - mean) * (auc - mean)).sum();
            (squares / (aucs.len() - 1) as f64).sqrt()
        };
        Self {
            data,
            strategy: &entrant.strategy,
            varied: &entrant.varied,
            seconds: started.elapsed().as_secs_f64(),
            auc,
            auc_deviation: auc.filter(|_| aucs.len() > 1).map(deviation),
            accuracy: mean(rankings.iter().filter_map(Ranking::accuracy)),
            balanced_accuracy: mean(rankings.iter().filter_map(Ranking::balanced_accuracy)),
            fold_aucs,
        }
    }
}

fn print_tables(runs: &[Run<'_>]) -> Result<()> {
    let row = |run: &Run<'_>| {
        let figures = [run.auc, run.auc_deviation, run.accuracy, run.balanced_accuracy];
        let names = [run.strategy.to_owned()].into_iter().chain(run.varied.values().cloned());
        names.chain([figure(run.seconds, 3)]).chain(figures.map(|value| figure(value, 3))).collect()
    };
    io::print(|out| {
        for runs in runs.chunk_by(|a, b| a.data == b.data) {
            let Run { data, varied, fold_aucs, .. } = &runs[0];
            writeln!(out, "{data} (means of {} folds)", fold_aucs.len())?;
            let names = ["strategy"].into_iter().chain(varied.keys().map(String::as_str));
            let figures = ["seconds", "AUC", "deviation", "accuracy", "balanced acc."];
            let header = names.chain(figures).map(str::to_owned).collect();
            let rows: Vec<_> = [header].into_iter().chain(runs.iter().map(row)).collect();
            table::write(out, 1 + varied.len(), &rows)?;
            writeln!(out)?;
        }
        Ok(())
    })
}
