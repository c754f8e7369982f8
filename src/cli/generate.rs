//! `mergeforest generate`

use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mergeforest::files::{Outputs, with_suffix};
use mergeforest::flexfringe::{dot, json};
use mergeforest::generate::{Problem, Recipe, Runs, Style};
use mergeforest::{Error, Result, mealy_dot};

use super::io;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest generate --outputfile sparse --states 50 --alphabet 10 --traces 800
  mergeforest generate --outputfile random --style abbadingo --states 64 --traces 3000
  mergeforest generate --outputfile mail --machine examples/data/mail.dot --traces 100")]
pub struct Args {
    /// Prefix of the files
    #[arg(long, value_name = "PREFIX")]
    outputfile: PathBuf,
    /// Sample inputs and outputs from this Mealy machine instead, to PREFIX.train.csv and .test.csv
    #[arg(long, value_name = "FILE.dot", conflicts_with_all = ["style", "states", "alphabet"])]
    machine: Option<PathBuf>,
    /// With --machine: the fewest and the most steps of a trace
    #[arg(long, num_args = 2, value_names = ["MIN", "MAX"], default_values_t = [5, 25], requires = "machine")]
    length: Vec<usize>,
    /// stamina: sparse machines and walks through them; abbadingo: complete machines and uniform
    /// words
    #[arg(long, default_value = "stamina", value_parser = style())]
    style: Style,
    /// About how many states the machine has
    #[arg(long, default_value_t = 50)]
    states: usize,
    /// Symbols; unset, 5 for stamina and 2 for abbadingo
    #[arg(long)]
    alphabet: Option<usize>,
    /// Training traces
    #[arg(long, default_value_t = 2000)]
    traces: usize,
    /// Test traces; unset, a quarter as many
    #[arg(long)]
    test_traces: Option<usize>,
    /// Share of training labels to flip, or of training outputs to replace
    #[arg(long, default_value_t = 0.0)]
    noise: f64,
    /// Seed of all random choices
    #[arg(long, default_value_t = 1)]
    seed: u64,
}

fn style() -> impl TypedValueParser<Value = Style> {
    let names = PossibleValuesParser::new(Style::ALL.iter().map(|style| style.name()));
    names.try_map(|name| name.parse::<Style>())
}

pub fn run(args: &Args) -> Result<()> {
    let test = args.test_traces.unwrap_or(args.traces.div_ceil(4));
    if let Some(machine) = &args.machine {
        return sample(args, machine, test);
    }
    let recipe = Recipe {
        style: args.style,
        states: args.states,
        symbols: args.alphabet.unwrap_or(if args.style == Style::Stamina { 5 } else { 2 }),
        train: args.traces,
        test,
        noise: args.noise,
    };
    let path = |suffix| with_suffix(&args.outputfile, suffix);
    Outputs::check(&path(".train.dat"))?;
    let Problem { train, test, target } = recipe.generate(args.seed)?;
    let machine = target.view(target.representative());

    let mut outputs = Outputs::default();
    for (suffix, sample) in [(".train.dat", train), (".test.dat", test)] {
        let mut text = Vec::new();
        sample.write_abbadingo(&mut text).map_err(|cause| Error::Data(cause.to_string()))?;
        outputs.add_new(&path(suffix), &text)?;
    }
    outputs.add(&path(".target.json"), |out| json::write(out, machine))?;
    outputs.add(&path(".target.dot"), |out| dot::write(out, machine))?;
    outputs.commit()?;
    let (prefix, states) = (args.outputfile.display(), target.representative().states().len());
    io::say(format_args!(
        "wrote {prefix}.train.dat, .test.dat, .target.json and .target.dot ({states} states)"
    ));
    Ok(())
}

fn sample(args: &Args, machine: &Path, test: usize) -> Result<()> {
    let lengths = args.length[0]..=args.length[1];
    let runs = Runs { train: args.traces, test, lengths, noise: args.noise };
    let samples = runs.generate(&mealy_dot::read(machine)?, args.seed)?;
    let mut outputs = Outputs::default();
    for (suffix, sample) in [".train.csv", ".test.csv"].into_iter().zip(samples) {
        let mut text = Vec::new();
        sample.write_steps(&mut text).map_err(|cause| Error::Data(cause.to_string()))?;
        outputs.add_new(&with_suffix(&args.outputfile, suffix), &text)?;
    }
    outputs.commit()?;
    io::say(format_args!(
        "wrote {}.train.csv and .test.csv; learn with --id-column id --symbol-column input \
         --output-column output",
        args.outputfile.display()
    ));
    Ok(())
}
