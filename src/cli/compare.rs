//! `mergeforest compare`

use std::path::{Path, PathBuf};
use std::time::Instant;

use mergeforest::metrics::{self, Evaluation};
use mergeforest::settings::{Merging, Strategy};
use mergeforest::traces::{self, Purpose};
use mergeforest::{Error, Observer, Result, Sample, Settings};
use serde::Serialize;

use super::flags::{ALL, Flags};
use super::progress::Progress;
use super::table::{self, figure};
use super::{folds, io, mixture};

const TEST_SHARE: f64 = 0.2;

const STRATEGIES: [&str; 5] = ["edsm", "edsm_allblue", "random_walk", "bmte", "bmte_pruned"];

/// Learn with several strategies, EDSM among them, and score them side by side
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest compare examples/data/protocol.train.dat
  mergeforest compare traces.dat --strategies edsm,bmte --json
  mergeforest compare examples/data/sessions.csv --ini ini/mixture.ini --vary states=1,8")]
pub struct Args {
    /// Labelled traces. X.train.dat is tested on X.test.dat; any other file is split 80/20
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// edsm (FlexFringe's stock setting), edsm_allblue (its best), or any heuristic-name.
    /// With `fields`, the default is mixture
    #[arg(long, value_delimiter = ',', default_values = STRATEGIES)]
    strategies: Vec<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    flags: Flags<ALL>,
    #[command(flatten)]
    folds: folds::Args,
}

#[derive(Serialize)]
struct Run {
    data: String,
    strategy: String,
    seconds: f64,
    #[serde(flatten)]
    scores: Evaluation,
}

pub fn run(args: &Args) -> Result<()> {
    let settings = args.flags.over(&Settings::default())?;
    let of_records = mixture::is_asked_for(&settings) || args.folds.vary_fields();
    let names = match of_records && args.strategies == STRATEGIES {
        true => vec![Strategy::Mixture.to_string()],
        false => args.strategies.clone(),
    };
    let entrants = names.iter().map(|name| entrant(name, &settings)).collect::<Result<Vec<_>>>()?;
    if args.folds.are_given() || entrants.iter().any(|e| e.learner.strategy == Strategy::Mixture) {
        let entrants = names.into_iter().zip(entrants).collect();
        return folds::run(&args.folds, &args.data, entrants, &settings, args.json);
    }
    let problems = args
        .data
        .iter()
        .filter(|&path| !args.data.iter().any(|train| test_file(train).as_ref() == Some(path)));
    let problems = problems.map(|path| problem(path, &settings)).collect::<Result<Vec<_>>>()?;

    let progress = Progress::new("comparing");
    let (mut runs, mut started, total) =
        (Vec::new(), 0.0, (problems.len() * entrants.len()) as f64);
    for (train, test) in &problems {
        for (name, settings) in args.strategies.iter().zip(&entrants) {
            let clock = Instant::now();
            let learned = mergeforest::learn(train, settings, &|done| {
                progress.progress((started + done) / total)
            });
            let seconds = clock.elapsed().as_secs_f64();
            started += 1.0;
            match learned {
                Ok(learned) => {
                    let scores = metrics::evaluate(&learned.model, test)?;
                    runs.push(Run {
                        data: train.name().to_owned(),
                        strategy: name.clone(),
                        seconds,
                        scores,
                    });
                }
                // The data may suit the other strategies.
                Err(Error::Data(cause)) => {
                    progress.say(format_args!("warning: {name} is left out: {cause}"))
                }
                Err(other) => return Err(other),
            }
        }
    }
    drop(progress);
    if runs.is_empty() {
        return Err(Error::Data("no strategy could learn from these traces".to_owned()));
    }
    if args.json {
        io::print_json(&serde_json::json!({ "runs": runs }))
    } else {
        print_tables(&runs)
    }
}

/// The settings that `name` stands for.
fn entrant(name: &str, given: &Settings) -> Result<Settings> {
    let mut settings = given.clone();
    if name == "edsm" || name == "edsm_allblue" {
        settings.learner.strategy = Strategy::EvidenceDriven;
        settings.merging = Merging::default();
        settings.merging.keep_labels_apart = given.merging.keep_labels_apart;
        settings.merging.largest_blue = name == "edsm";
        settings.merging.extend = name != "edsm";
    } else {
        let unknown = |choices| {
            Error::Setting(format!("unknown strategy `{name}`: {choices}, edsm, edsm_allblue"))
        };
        settings.learner.strategy = name.parse().map_err(unknown)?;
    }
    Ok(settings)
}

/// The file that holds the test part of `train`, if it has one.
fn test_file(train: &Path) -> Option<PathBuf> {
    let (name, extension) = train.file_name()?.to_str()?.rsplit_once(".train.")?;
    Some(train.with_file_name(format!("{name}.test.{extension}"))).filter(|test| test.exists())
}

fn problem(path: &Path, settings: &Settings) -> Result<(Sample, Sample)> {
    let sample = io::sample(path, settings, Purpose::Learn)?;
    let name = sample.name();
    if sample.labels().len() < 2 {
        return Err(Error::Data(format!(
            "{name} needs two or more labels for strategies to be compared"
        )));
    }
    if let Some(test) = test_file(path) {
        return Ok((sample, io::sample(&test, settings, Purpose::Learn)?));
    }
    let parts = traces::split(&sample, TEST_SHARE, settings.learner.seed)?;
    if parts.1.labels().is_empty() {
        return Err(Error::Data(format!(
            "{name} has too few different traces to set a test part aside"
        )));
    }
    Ok(parts)
}

fn print_tables(runs: &[Run]) -> Result<()> {
    use std::io::Write;
    let header = "strategy,members,states,seconds,sensitivity,specificity,balanced acc.,double fault,entropy,connectivity";
    let row = |Run { strategy, seconds, scores, .. }: &Run| {
        vec![
            strategy.clone(),
            scores.members.to_string(),
            figure(scores.states, 0),
            figure(*seconds, 3),
            figure(scores.sensitivity, 3),
            figure(scores.specificity, 3),
            figure(scores.balanced_accuracy, 3),
            figure(scores.double_fault, 3),
            figure(scores.entropy, 3),
            figure(scores.agreement_connectivity, 1),
        ]
    };
    io::print(|out| {
        for runs in runs.chunk_by(|a, b| a.data == b.data) {
            writeln!(out, "{} ({} test traces)", runs[0].data, runs[0].scores.traces)?;
            let header = header.split(',').map(str::to_owned).collect();
            table::write(
                out,
                1,
                &[header].into_iter().chain(runs.iter().map(row)).collect::<Vec<_>>(),
            )?;
            writeln!(out)?;
        }
        Ok(())
    })
}
