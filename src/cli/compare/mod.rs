//! `mergeforest compare`

mod output;
mod part;
mod peer;
mod runs;

use std::path::{Path, PathBuf};

use mergeforest::files::{Outputs, with_suffix};
use mergeforest::report::{Problem, Study};
use mergeforest::settings::{Merging, Strategy};
use mergeforest::traces::Purpose;
use mergeforest::{Error, Result, Sample, Settings};

pub use self::output::Output;
pub use self::part::Part;
use self::runs::{Bench, Entrant};
use super::flags::{ALL, Flags};
use super::{folds, io, mixture};

const TEST_SHARE: f64 = 0.2;

const STRATEGIES: [&str; 6] =
    ["edsm", "edsm_allblue", "random_walk", "bmte", "bmte_pruned", "forest"];

/// Learn with several strategies, EDSM among them, and score them side by side
#[derive(clap::Args)]
#[command(after_help = "\
Each run has one thread, and several run at once. Its seconds are the wall time of learning.

Examples:
  mergeforest compare examples/data/protocol.train.dat --report report.html
  mergeforest compare data/*.train.dat --strategies edsm,bmte --repeats 10 --csv
  mergeforest compare data/*.train.dat --shard 1/4 --outputfile part1
  mergeforest compare examples/data/sessions.csv --ini ini/mixture.ini --vary states=1,8")]
pub struct Args {
    /// Labelled traces. X.train.dat is tested on X.test.dat; any other file is split 80/20
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// edsm (FlexFringe's stock setting), edsm_allblue (its best), or any heuristic-name. One
    /// that the settings name joins them. With `fields`, the default is mixture
    #[arg(long, value_delimiter = ',', default_values = STRATEGIES)]
    strategies: Vec<String>,
    /// Run each strategy that draws at random so many times, with the seeds from `seed` up
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u16).range(1..=1000))]
    repeats: u16,
    /// Also run the stock EDSM of this FlexFringe binary
    #[arg(long, value_name = "PATH")]
    flexfringe: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    flags: Flags<ALL>,
    #[command(flatten)]
    folds: folds::Args,
}

pub fn run(args: &Args) -> Result<()> {
    let settings = args.flags.over(&Settings::default())?;
    let strategies = args.strategies(&settings, settings.named_strategy())?;
    let has_mixture = strategies.iter().any(|(_, s)| s.learner.strategy == Strategy::Mixture);
    if args.folds.are_given() || has_mixture {
        args.check_suits_folds(&settings)?;
        return folds::run(&args.folds, &args.data, strategies, &settings, args.output.json);
    }
    let shard = settings.run.shard;
    let part_file = settings.run.output_file.as_ref().map(|at| with_suffix(at, ".study.json"));
    if shard.is_some() && (part_file.is_none() || args.output.is_given()) {
        return Err(Error::Setting(
            "--shard needs --outputfile PREFIX; give --json, --csv and --report to combine".into(),
        ));
    }
    let tests: Vec<PathBuf> = args.data.iter().filter_map(|train| test_file(train)).collect();
    for output in part_file.iter().chain(&args.output.report) {
        args.data.iter().chain(&tests).try_for_each(|input| io::check_not_input(output, input))?;
        Outputs::check(output)?;
    }
    let problems = args.data.iter().filter(|&path| !tests.contains(path));
    let problems = problems.map(|path| problem(path, &settings)).collect::<Result<Vec<_>>>()?;

    let (mut names, mut entrants): (Vec<_>, Vec<_>) =
        strategies.into_iter().map(|(name, own)| (name, Entrant::Ours(Box::new(own)))).unzip();
    if let Some(program) = &args.flexfringe {
        names.push("flexfringe".to_owned());
        entrants.push(Entrant::FlexFringe(program.clone()));
    }
    let described = problems.iter().map(|(train, _)| Problem {
        name: train.name().to_owned(),
        training_traces: Some(train.len()),
    });
    let mut study = Study::new(described.collect(), names, args.repeats.into(), &settings);
    let for_report = part_file.is_some() || args.output.report.is_some();
    let bench =
        Bench { study: &study, problems: &problems, entrants, settings: &settings, for_report };
    let runs = bench.run()?;
    study.add(runs);

    if let Some(path) = &part_file {
        Part::new(study.clone(), &problems, shard).save(path)?;
        io::say(format_args!("wrote {}", path.display()));
    }
    if shard.is_some() { Ok(()) } else { args.output.write(&study) }
}

impl Args {
    /// The name and the settings of each strategy to be compared.
    fn strategies(
        &self,
        settings: &Settings,
        named: Option<Strategy>,
    ) -> Result<Vec<(String, Settings)>> {
        let of_records = mixture::is_asked_for(settings) || self.folds.vary_fields();
        let mut names = match of_records && self.strategies == STRATEGIES {
            true => vec![Strategy::Mixture.to_string()],
            false => self.strategies.clone(),
        };
        names.extend(named.filter(|_| !of_records).map(|strategy| strategy.to_string()));
        let mut strategies: Vec<(String, Settings)> = Vec::new();
        for name in names {
            let (name, settings) = strategy(&name, settings)?;
            if strategies.iter().all(|earlier| earlier.0 != name) {
                strategies.push((name, settings));
            }
        }
        Ok(strategies)
    }

    fn check_suits_folds(&self, settings: &Settings) -> Result<()> {
        let given = [
            ("--repeats", self.repeats > 1),
            ("--flexfringe", self.flexfringe.is_some()),
            ("--csv", self.output.csv),
            ("--report", self.output.report.is_some()),
            ("--shard", settings.run.shard.is_some()),
        ];
        given.into_iter().find(|&(_, given)| given).map_or(Ok(()), |(flag, _)| {
            Err(Error::Setting(format!("{flag} does not go with cross-validation; leave it out")))
        })
    }
}

/// The usual spelling of `name`, and the settings that it stands for.
fn strategy(name: &str, given: &Settings) -> Result<(String, Settings)> {
    let mut settings = given.clone();
    let plain = name.trim().to_lowercase().replace('-', "_");
    if plain == "edsm" || plain == "edsm_allblue" {
        settings.learner.strategy = Strategy::EvidenceDriven;
        settings.merging = Merging::default();
        settings.merging.keep_labels_apart = given.merging.keep_labels_apart;
        settings.merging.largest_blue = plain == "edsm";
        settings.merging.extend = plain != "edsm";
    } else {
        let unknown = |choices| {
            Error::Setting(format!("unknown strategy `{name}`: {choices}, edsm, edsm_allblue"))
        };
        settings.learner.strategy = plain.parse().map_err(unknown)?;
    }
    Ok((plain, settings))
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
    let parts = mergeforest::metrics::split(&sample, TEST_SHARE, settings.learner.seed)?;
    if parts.1.labels().is_empty() {
        return Err(Error::Data(format!(
            "{name} has too few different traces to set a test part aside"
        )));
    }
    Ok(parts)
}
