//! `mergeforest generate`

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use mergeforest::files::{Outputs, with_suffix};
use mergeforest::flexfringe::{dot, json};
use mergeforest::generate::{Problem, Recipe, Style};
use mergeforest::{Error, Result};

use super::io;

/// Make a random problem: PREFIX.train.dat, PREFIX.test.dat and its machine, PREFIX.target.json and .dot
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest generate --outputfile sparse --states 50 --alphabet 10 --traces 800
  mergeforest generate --outputfile random --style abbadingo --states 64 --traces 3000")]
pub struct Args {
    /// Prefix of the files
    #[arg(long, value_name = "PREFIX")]
    outputfile: PathBuf,
    /// stamina: sparse machines and walks through them; abbadingo: complete machines and uniform words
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
    /// Share of training labels to flip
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
    let recipe = Recipe {
        style: args.style,
        states: args.states,
        symbols: args.alphabet.unwrap_or(if args.style == Style::Stamina { 5 } else { 2 }),
        train: args.traces,
        test: args.test_traces.unwrap_or(args.traces.div_ceil(4)),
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
