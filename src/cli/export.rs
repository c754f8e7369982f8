//! `mergeforest export`

use std::io::Write;
use std::path::PathBuf;

use mergeforest::files::{FileKind, Outputs, with_suffix};
use mergeforest::flexfringe::{dot, json};
use mergeforest::report::{self, Detail};
use mergeforest::{Error, Model, Result, mealy_dot};

use super::io;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  mergeforest export model.final.json --format svg > model.svg
  mergeforest export model.final.json --format dot --detail 0.9 | dot -Tpng > model.png
  mergeforest export model.final.json --member 7 > member7.json
  mergeforest export model.final.json --all --format dot --outputfile member")]
pub struct Args {
    /// A model of mergeforest or FlexFringe, or a Mealy dot file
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
    /// Draw the most used transitions that together carry this share of the events; 1 is all.
    /// Unset, dot has all, and SVG what can be read at a glance
    #[arg(long, value_name = "SHARE")]
    detail: Option<f64>,
    /// Write to PREFIX.FORMAT and not to stdout
    #[arg(long, value_name = "PREFIX")]
    outputfile: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Json,
    Dot,
    Svg,
    /// The dot dialect that AALpy and LearnLib load
    Mealy,
}

impl Format {
    fn extension(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Dot => "dot",
            Self::Svg => "svg",
            Self::Mealy => "mealy.dot",
        }
    }

    fn kind(self) -> FileKind {
        match self {
            Self::Json => FileKind::Automaton,
            Self::Dot | Self::Mealy => FileKind::Dot,
            Self::Svg => FileKind::Svg,
        }
    }

    fn content(self, model: &Model, member: usize, detail: Option<Detail>) -> Result<Vec<u8>> {
        let (automaton, mut bytes) = (&model.members()[member], Vec::new());
        let view = model.view(automaton);
        let written = match (self, detail) {
            (Self::Json, None) => json::write(&mut bytes, view),
            (Self::Dot, None) => dot::write(&mut bytes, view),
            (Self::Dot, Some(detail)) => dot::write_in_detail(&mut bytes, view, detail),
            (Self::Svg, None) => return Ok(report::drawing(model, automaton).into()),
            (Self::Svg, Some(detail)) => {
                return report::drawing_in_detail(model, automaton, detail).map(From::from);
            }
            (Self::Mealy, None) => {
                model.transducer()?;
                mealy_dot::write(&mut bytes, model, automaton)
            }
            (_, Some(_)) => {
                return Err(Error::Setting("--detail needs --format svg or dot".to_owned()));
            }
        };
        written.map(|()| bytes).map_err(|cause| Error::Data(cause.to_string()))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let detail = args.detail.map(Detail::new).transpose()?;
    let model = io::automata(&args.model)?;
    let count = model.members().len();
    let member = match args.member {
        None => model.representative_index(),
        Some(number) if (1..=count).contains(&number) => number - 1,
        Some(_) => return Err(Error::Setting(format!("--member must be from 1 to {count}"))),
    };
    let Some(prefix) = &args.outputfile else {
        let content = args.format.content(&model, member, detail)?;
        return io::print(|out| out.write_all(&content));
    };
    for member in if args.all { 0..count } else { member..member + 1 } {
        let number = if args.all { format!(".{}", member + 1) } else { String::new() };
        let path = with_suffix(prefix, &format!("{number}.{}", args.format.extension()));
        io::check_not_input(&path, [&args.model])?;
        Outputs::check_kind(&path, args.format.kind())?;
        let content = args.format.content(&model, member, detail)?;
        Outputs::replace(&path, |out| out.write_all(&content))?;
    }
    Ok(())
}
