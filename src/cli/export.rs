//! `mergeforest export`

use std::io::Write;
use std::path::PathBuf;

use mergeforest::files::{Kind, Outputs, with_suffix};
use mergeforest::flexfringe::{dot, json};
use mergeforest::{Error, Model, Result, report};

use super::{io, mixture};

/// Write one member, or all, as FlexFringe json or dot, or as SVG
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest export model.final.json --format svg > model.svg
  mergeforest export model.final.json --member 7 > member7.json
  mergeforest export model.final.json --all --format dot --outputfile member")]
pub struct Args {
    /// A model of mergeforest or FlexFringe
    model: PathBuf,
    /// The member, from 1; unset, the representative
    #[arg(long, value_name = "N")]
    member: Option<usize>,
    /// Every member, each to PREFIX.N.FORMAT
    #[arg(long, conflicts_with = "member", requires = "outputfile")]
    all: bool,
    /// The kind of file
    #[arg(long, value_enum, default_value = "json")]
    format: Format,
    /// Write to PREFIX.FORMAT and not to stdout
    #[arg(long, value_name = "PREFIX")]
    outputfile: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Dot,
    Svg,
}

impl Format {
    fn extension(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Dot => "dot",
            Self::Svg => "svg",
        }
    }

    fn kind(self) -> Kind {
        match self {
            Self::Json => Kind::Automaton,
            Self::Dot => Kind::Dot,
            Self::Svg => Kind::Svg,
        }
    }

    fn write(self, out: &mut impl Write, model: &Model, member: usize) -> std::io::Result<()> {
        let automaton = &model.members()[member];
        match self {
            Self::Json => json::write(out, model.view(automaton)),
            Self::Dot => dot::write(out, model.view(automaton)),
            Self::Svg => out.write_all(report::drawing(model, automaton).as_bytes()),
        }
    }
}

pub fn run(args: &Args) -> Result<()> {
    let model = mixture::load_automata(&args.model, "export")?;
    let count = model.members().len();
    let member = match args.member {
        None => model.representative_index(),
        Some(number) if (1..=count).contains(&number) => number - 1,
        Some(_) => return Err(Error::Setting(format!("--member must be from 1 to {count}"))),
    };
    let Some(prefix) = &args.outputfile else {
        return io::print(|out| args.format.write(out, &model, member));
    };
    for member in if args.all { 0..count } else { member..member + 1 } {
        let number = if args.all { format!(".{}", member + 1) } else { String::new() };
        let path = with_suffix(prefix, &format!("{number}.{}", args.format.extension()));
        io::check_not_input(&path, &args.model)?;
        Outputs::check_kind(&path, args.format.kind())?;
        Outputs::replace(&path, |out| args.format.write(out, &model, member))?;
    }
    Ok(())
}
