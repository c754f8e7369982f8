//! Measures accuracy with default settings on every family of public data, beside its baselines.
//!
//!     cargo bench --bench accuracy -- [--shared PATH] [--only PROBLEM,...] [FAMILY...]
//!
//! `docs/results.md` explains the data and the measures. `suite/mod.rs` lists the tables.

mod suite;

use std::path::PathBuf;
use std::process::ExitCode;
use std::thread;

use clap::Parser;

use self::suite::{Report, Result, Selection};

#[derive(Parser)]
struct Args {
    /// The folder that holds `data`
    #[arg(long, default_value = "../shared")]
    shared: PathBuf,
    /// Run only the problems with these names
    #[arg(long, value_delimiter = ',', value_name = "PROBLEM")]
    only: Vec<String>,
    /// How many problems run side by side; unset, one for each core
    #[arg(long)]
    jobs: Option<usize>,
    /// A family such as `further`, or one of its tables such as `further/mealy`; unset, all
    families: Vec<String>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

fn measure(args: Args) -> Result<()> {
    let selection = Selection { tables: suite::named(&args.families)?, problems: args.only };
    let jobs = args.jobs.unwrap_or_else(|| thread::available_parallelism().map_or(1, usize::from));
    selection.run(&args.shared.join("data"), jobs, |table: Report| println!("{table}"))
}

fn main() -> ExitCode {
    match measure(Args::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            eprintln!("error: {cause}");
            ExitCode::FAILURE
        }
    }
}
