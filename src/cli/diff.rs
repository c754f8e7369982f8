//! `mergeforest diff`

use std::io::Write;
use std::path::PathBuf;

use mergeforest::diff::{self, Operand};
use mergeforest::traces::Note;
use mergeforest::{Error, Result, Settings, report};

use super::flags::{FOR_READING, Flags};
use super::progress::Progress;
use super::{io, table};

/// The exit code of `--check` if anything differs.
const DIFFERS: u8 = 3;

/// The most differences in the table, and the most guesses among them.
const MOST_ROWS: usize = 40;
const MOST_GUESSES: usize = 3;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest diff march.csv april.csv --id-column case --symbol-column activity --report diff.html
  mergeforest diff old.final.json new.final.json --json
  mergeforest diff specification.dot tests.dat --check")]
pub struct Args {
    /// The earlier side: a file of traces, a model or a Mealy dot file, or - for stdin
    a: PathBuf,
    /// The later side
    b: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    /// Also write a report with a drawing: one HTML file that works offline
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Exit with code 3 if anything differs
    #[arg(long)]
    check: bool,
    /// The traces may be unfinished, so where they end is not compared
    #[arg(long)]
    open: bool,
    #[command(flatten)]
    flags: Flags<FOR_READING>,
}

/// Gives the exit code.
pub fn run(args: &Args) -> Result<u8> {
    let (paths, settings) = ([&args.a, &args.b], args.flags.over(&Settings::default())?);
    if paths.iter().all(|path| io::is_stdin(path)) {
        return Err(Error::Setting("only one side can come from stdin; name a file".to_owned()));
    }
    io::check_report(args.report.as_ref(), paths)?;
    let [a, b] = paths.map(|path| io::source(path).map(Operand::File));
    let sides = diff::read([a?, b?], &settings)?;
    sides.iter().filter_map(diff::Side::sample).flat_map(Note::on_training).for_each(io::say);
    let found = diff::diff(&sides, &settings, args.open, &Progress::new("comparing"))?;
    found.notes.iter().for_each(io::say);
    if let Some(path) = &args.report {
        io::write_page(path, &report::diff_page(&found))?;
    }
    let printed = match args.json {
        true => io::print_json(&found),
        false => io::print(|out| write_table(out, &found)),
    };
    // The verdict stands even if the reader of the table has gone.
    if args.check && !found.differences.is_empty() { Ok(DIFFERS) } else { printed.map(|()| 0) }
}

fn write_table(out: &mut impl Write, found: &diff::Diff) -> std::io::Result<()> {
    let [a, b] = found.names.each_ref().map(|name| mergeforest::visible(name));
    writeln!(out, "{} between A, {a}, and B, {b}.\n", found.headline())?;
    if let rows @ [header, _, ..] = &found.table()[..] {
        let observed = found.differences.iter().filter(|it| it.observed).count();
        let shown = MOST_ROWS.min(observed + MOST_GUESSES);
        table::write(out, header.len(), &rows[..rows.len().min(1 + shown)])?;
        if let Some(more @ 1..) = found.differences.len().checked_sub(shown) {
            writeln!(out, "and {more} more, which --json and --report list")?;
        }
        writeln!(out)?;
    }
    found.account.iter().try_for_each(|sentence| writeln!(out, "{sentence}"))
}
