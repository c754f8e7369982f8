//! The command line. Each command reads its arguments, calls the library and prints.
//!
//! It is in the library so that the binary and the Python package run the same code.

mod combine;
mod compare;
mod diff;
mod evaluate;
mod export;
mod flags;
mod flexfringe;
mod generate;
mod io;
mod learn;

mod monitor;
mod predict;
mod probe;
mod progress;

mod signals;

mod stream;
mod suggest;
mod table;

use std::ffi::OsString;
use std::io::{ErrorKind, Write};

use clap::{CommandFactory, Parser, Subcommand};
use mergeforest::{Error, Result};

/// Learns ensembles of automata from traces.
#[derive(Parser)]
#[command(
    version,
    arg_required_else_help = true,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    override_usage = "mergeforest <COMMAND> ...\n       mergeforest TRACEFILE [--ini FILE] [--key=value]...",
    after_help = "\
The second form is FlexFringe's command line. `mergeforest learn --help` lists the keys.

Examples:
  mergeforest compare examples/data/protocol.train.dat
  mergeforest learn train.dat --outputfile model
  mergeforest predict model.final.json test.dat
  mergeforest train.dat --ini ini/edsm.ini"
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flexfringe: flexfringe::Args,
}

// Each has a flag for every setting, so only the one that is used is built.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Learn a model, and write PREFIX.final.json and PREFIX.final.dot
    Learn(learn::Args),
    /// Predict each trace's label or score, as CSV on stdout
    Predict(predict::Args),
    /// Score a model on test traces
    Evaluate(evaluate::Args),
    /// Learn with several strategies, and score them side by side
    Compare(compare::Args),
    /// Find what changed between two logs, models or Mealy machines
    Diff(diff::Args),
    /// Write one member, or all, as FlexFringe json or dot, as SVG, or as a Mealy machine
    Export(export::Args),
    /// Learn a Mealy machine by testing a live system
    Probe(probe::Args),
    /// List the tests most worth running on the system of a Mealy model, or a complete suite
    Suggest(suggest::Args),
    /// Make a random problem: PREFIX.train.dat, PREFIX.test.dat and its machine, PREFIX.target.json
    /// and .dot
    Generate(generate::Args),
    /// Read records or traces from stdin; score each as it comes, then learn from it
    Stream(stream::Args),
    /// Join the parts made with --shard I/N into one model or study
    Combine(combine::Args),
    /// Print a completion script for a shell
    #[command(
        after_help = "Example:\n  mergeforest completions bash > ~/.local/share/bash-completion/completions/mergeforest"
    )]
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

/// Gives the exit code.
fn run(cli: Cli) -> Result<u8> {
    let done = match cli.command {
        None => flexfringe::run(&cli.flexfringe),
        Some(Command::Learn(args)) => learn::run(&args),
        Some(Command::Predict(args)) => predict::run(&args),
        Some(Command::Evaluate(args)) => evaluate::run(&args),
        Some(Command::Compare(args)) => compare::run(&args),
        Some(Command::Diff(args)) => return diff::run(&args),
        Some(Command::Export(args)) => export::run(&args),
        Some(Command::Probe(args)) => probe::run(&args),
        Some(Command::Suggest(args)) => suggest::run(&args),
        Some(Command::Generate(args)) => generate::run(&args),
        Some(Command::Stream(args)) => stream::run(&args),
        Some(Command::Combine(args)) => combine::run(&args),
        Some(Command::Completions { shell }) => {
            // The generator panics if it cannot write, so it writes to memory.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "mergeforest", &mut script);
            io::print(|out| out.write_all(&script))
        }
    };
    done.map(|()| 0)
}

/// Runs the command with these `arguments`, its own name first, and gives its exit code. It takes
/// over the process: it prints, handles signals and may exit.
pub fn main(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    match run(Cli::parse_from(arguments)) {
        Ok(code) => code,
        // The reader, such as `head`, has seen enough.
        Err(Error::Io { source, .. }) if source.kind() == ErrorKind::BrokenPipe => 0,
        Err(Error::Cancelled) => signals::INTERRUPTED as u8,
        Err(error) => {
            io::say(format_args!("error: {error}"));
            if matches!(error, Error::Setting(_)) { 2 } else { 1 }
        }
    }
}
