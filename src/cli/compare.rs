//! `mergeforest compare`

use std::io::Write;
use std::path::{Path, PathBuf};

use mergeforest::files::{Outputs, with_suffix};
use mergeforest::report::{self, Subject, Table};
use mergeforest::study::{Dataset, Plan, Protocol, Study};
use mergeforest::{Context, Error, Result, Settings, visible};

use super::flags::{ALL, Flags};
use super::progress::{self, Progress};
use super::{io, table};

#[derive(clap::Args)]
#[command(after_help = "\
Each run has one thread, and several run at once. Its seconds are the wall time of learning.

Examples:
  mergeforest compare examples/data/protocol.train.dat --report report.html
  mergeforest compare data/*.train.dat --strategies edsm,bmte --repeats 10 --csv
  mergeforest compare data/*.train.dat --shard 1/4 --outputfile part1
  mergeforest compare examples/data/sessions.csv --ini ini/mixture.ini --vary states=1,8")]
pub struct Args {
    /// The traces. X.train.dat is tested on X.test.dat; any other file is split 80/20
    #[arg(required = true)]
    data: Vec<PathBuf>,
    /// edsm (FlexFringe's stock setting), edsm_allblue (its best), or any heuristic-name. One that
    /// the settings name joins them [default:
    /// edsm,edsm_allblue,random_walk,bmte,bmte_pruned,forest; without labels,
    /// alergia,aic,likelihoodratio,particle,forest; with outputs,
    /// mealy,random_walk,bmte,bmte_pruned,forest; with `fields`, mixture]
    #[arg(long, value_delimiter = ',')]
    strategies: Vec<String>,
    /// Run each strategy that draws at random N times, with the seeds from `seed` up
    #[arg(long, value_name = "N", default_value_t = 1)]
    repeats: usize,
    /// Where training has only normal traces: their label in the test file. Any other marks a fault
    #[arg(long, value_name = "LABEL")]
    normal: Option<String>,
    /// Also run the stock EDSM of this FlexFringe binary
    #[arg(long, value_name = "PATH")]
    flexfringe: Option<PathBuf>,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    flags: Flags<ALL>,
    #[command(flatten)]
    cross_validation: CrossValidation,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Cross-validation")]
struct CrossValidation {
    /// Cross-validate on K random, stratified folds; a mixture or a grid gets 10 unless told
    /// otherwise
    #[arg(long, value_name = "K", value_parser = clap::value_parser!(u16).range(2..=1000))]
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

#[derive(Clone, clap::Args)]
#[group(id = "study_output")]
pub struct Output {
    /// Print every run, and the means and standard deviations, as JSON
    #[arg(long)]
    json: bool,
    /// Print the means and standard deviations as CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
    /// Also write a report with figures: one HTML file that works offline
    #[arg(long, value_name = "FILE.html")]
    pub report: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<()> {
    let mut plan = args.plan()?;
    let run = &plan.settings.run;
    let (shard, threads) = (run.shard, run.threads);
    let file = run.output_file.as_ref().map(|prefix| with_suffix(prefix, Study::SUFFIX));
    if shard.is_some() && (file.is_none() || args.output.is_given()) {
        return Err(Error::Setting(
            "--shard needs --outputfile PREFIX; give --json, --csv and --report to combine".into(),
        ));
    }
    plan.portraits = file.is_some() || args.output.report.is_some();

    let is_held_out = plan.chosen_protocol() == Protocol::HeldOut;
    let test_of = |train: &PathBuf| test_file(train).filter(|_| is_held_out);
    let tests: Vec<PathBuf> = args.data.iter().filter_map(test_of).collect();
    let inputs = args.data.iter().chain(&tests);
    if let Some(path) = &file {
        io::check_not_input(path, inputs.clone()).and_then(|()| Outputs::check(path))?;
    }
    io::check_report(args.output.report.as_ref(), inputs)?;
    let open = |train: &PathBuf| {
        let text = |path: &PathBuf| mergeforest::traces::text(io::source(path)?, &plan.settings);
        let test = test_of(train).map(|test| text(&test));
        Ok(Dataset { train: text(train)?, test: test.transpose()? })
    };
    let datasets = args.data.iter().filter(|&path| !tests.contains(path)).map(open);
    let datasets = datasets.collect::<Result<Vec<_>>>()?;

    progress::finish_on_interrupt();
    let progress = Progress::new("comparing");
    let context = Context::new(&progress).threads(threads);
    let study = plan.run(&datasets, &context)?;
    let (is_unfinished, mut output) = (context.cut_short(), args.output.clone());
    drop(progress);
    study.warnings().for_each(io::say);
    // What an interrupted study has must not replace a whole one.
    let rename = |prefix: &PathBuf| with_suffix(prefix, &[".unfinished", Study::SUFFIX].concat());
    let file =
        if is_unfinished { plan.settings.run.output_file.as_ref().map(rename) } else { file };
    if is_unfinished {
        output.report = output
            .report
            .filter(|path| !path.exists() || path.is_file())
            .map(|path| path.with_extension("unfinished.html"));
    }
    if let Some(path) = &file {
        study.save(path)?;
        io::say(format_args!("wrote {}", path.display()));
    }
    if shard.is_none() && !(is_unfinished && study.runs.is_empty()) {
        output.write(&study)?;
    }
    if is_unfinished { Err(Error::Cancelled) } else { Ok(()) }
}

impl Args {
    fn plan(&self) -> Result<Plan> {
        let CrossValidation { folds, fold_column, vary, labelled } = &self.cross_validation;
        let mut plan = Plan::new(self.flags.over(&Settings::default())?);
        plan.strategies.clone_from(&self.strategies);
        plan.normal.clone_from(&self.normal);
        plan.flexfringe.clone_from(&self.flexfringe);
        (plan.repeats, plan.labelled) = (self.repeats, *labelled);
        plan.protocol = (folds.map(|count| Protocol::Folds(count.into())))
            .or(fold_column.clone().map(Protocol::FoldColumn));
        for entry in vary {
            let Some((key, values)) = entry.split_once('=') else {
                return Err(Error::Setting(format!("--vary takes KEY=VALUES, not `{entry}`")));
            };
            // One value of `fields` has commas in it.
            let splits = !key.trim().eq_ignore_ascii_case("fields");
            plan.grid.vary(key, values.split(|c| splits && c == ','));
        }
        Ok(plan)
    }
}

/// The file that holds the test part of `train`, if it has one.
fn test_file(train: &Path) -> Option<PathBuf> {
    let (name, extension) = train.file_name()?.to_str()?.rsplit_once(".train.")?;
    Some(train.with_file_name(format!("{name}.test.{extension}"))).filter(|test| test.exists())
}

impl Output {
    pub fn is_given(&self) -> bool {
        self.json || self.csv || self.report.is_some()
    }

    pub fn write(&self, study: &Study) -> Result<()> {
        if study.runs.is_empty() {
            return Err(Error::Data("no strategy could learn from these data".to_owned()));
        }
        // Neither a closed pipe nor a full disk should cost the other output.
        let printed = match self {
            Self { json: true, .. } => io::print_json(&report::json(study)),
            Self { csv: true, .. } => io::print(|out| report::write_csv(study, out)),
            _ => io::print(|out| {
                for means in Table::all(study) {
                    writeln!(out, "{}", visible(means.title()))?;
                    table::write(out, means.name_columns(), &means.text())?;
                    writeln!(out)?;
                }
                writeln!(out, "{}", Table::footnote(study))
            }),
        };
        if let Some(path) = &self.report {
            write_report(path, study, Subject::Strategies)?;
        }
        printed
    }
}

pub fn write_report(path: &Path, study: &Study, subject: Subject<'_>) -> Result<()> {
    io::write_page(path, &report::page(study, subject))
}
