//! Opens the table of a file, or of several, in any format that has columns.

use super::columns::{Columns, column_named, has_symbols, missing, no_symbols};
use super::csv::Csv;
use super::files::Files;
use super::items;
use super::json::{self, JsonLines};
use super::pattern::Pattern;
use super::table::Table;
use super::xes::Xes;
use crate::error::{Fix, listed};
use crate::settings::{Format, Reading};
use crate::traces::build::Rules;
use crate::{Error, Result, Source};

/// Decodes `source`, and gives its format if that is a raw log, XES or JSON: as `asked`, or by its start.
pub(crate) fn marked_format(
    source: &mut Source<'_>,
    asked: Format,
    reading: &Reading,
) -> Result<Option<Format>> {
    const XML: [&[u8]; 5] = [b"<?xml", b"<!--", b"<!DOCTYPE log", b"<log>", b"<log "];
    source.decode(reading.encoding.as_deref(), reading.sheet.as_deref())?;
    if asked == Format::Log || asked == Format::Auto && reading.pattern.is_some() {
        return Ok(Some(Format::Log));
    } else if asked != Format::Auto {
        return Ok(matches!(asked, Format::Xes | Format::Jsonl).then_some(asked));
    }
    // XES and arrays may be all on one line, which is too long to look at.
    let start = source.peek_start()?;
    if start == b"<log" || XML.iter().any(|mark| start.starts_with(mark)) {
        return Ok(Some(Format::Xes));
    }
    let opening = items::opening(source)?;
    if items::is_array(&opening) || opening.starts_with(b"{\"") {
        return Ok(Some(Format::Jsonl));
    }
    // Brackets alone, with blanks between them, are a trace of a classic language.
    let is_brackets =
        |line: &str| line.contains(' ') && line.trim_matches(['[', ']', '{', '}', ' ']).is_empty();
    let first = source.peek(1)?.pop().filter(|(_, line)| !is_brackets(line));
    let is_json = first.is_some_and(|(_, line)| {
        json::is_object(&line) || json::is_list(&line) || line.starts_with("['")
    });
    Ok(is_json.then_some(Format::Jsonl))
}

/// The format of a `source` that is known to be a table.
pub(crate) fn format_of_table(source: &mut Source<'_>, reading: &Reading) -> Result<Format> {
    Ok(marked_format(source, Format::Auto, reading)?.unwrap_or(Format::Csv))
}

/// Reads `source` up to its rows. If `is_header` accepts none of the headers that it may have, the
/// inner error holds the likeliest one, for a message. `flexfringe` asks for that program's rules.
pub(crate) fn open_table<'a>(
    source: Source<'a>,
    format: Format,
    reading: &Reading,
    flexfringe: bool,
    is_header: impl Fn(&[String]) -> bool,
) -> Result<Result<Box<dyn Table + 'a>, Vec<String>>> {
    let table: Box<dyn Table> = match format {
        Format::Jsonl => Box::new(JsonLines::open(source)?),
        Format::Xes => Box::new(Xes::open(source)?),
        Format::Log => {
            Box::new(Pattern::open(source, reading.pattern.as_deref().unwrap_or_default())?)
        }
        _ => {
            return Ok(Csv::open(source, reading.header, flexfringe, is_header)?
                .map(|table| Box::new(table) as _));
        }
    };
    Ok(if is_header(table.header()) { Ok(table) } else { Err(table.header().to_vec()) })
}

/// The rows of `first`, and then those of the `later` files. If they `are_traces`, each file is one.
pub(crate) fn joined<'a>(
    first: Box<dyn Table + 'a>,
    later: Vec<Source<'a>>,
    reading: &Reading,
    is_header: impl Fn(&[String]) -> bool + 'a,
    are_traces: bool,
) -> Box<dyn Table + 'a> {
    if later.is_empty() {
        return first;
    }
    let (reading, columns) = (reading.clone(), listed(first.header()));
    let open = move |mut source: Source<'a>| {
        let (name, format) = (source.name().to_owned(), format_of_table(&mut source, &reading)?);
        if source.is_blank()? {
            return Ok(None);
        }
        let other = |_| {
            Error::at(
                &name,
                1,
                format!(
                    "this file lacks the columns of the first, which are {columns}; leave it out"
                ),
            )
        };
        open_table(source, format, &reading, false, &is_header)?.map(Some).map_err(other)
    };
    Box::new(Files::new(first, later, Box::new(open), are_traces))
}

/// Reads `source` up to its rows, which go on in the `later` files, and finds its columns.
pub(crate) fn open<'a>(
    source: Source<'a>,
    later: Vec<Source<'a>>,
    format: Format,
    rules: &Rules,
) -> Result<(Box<dyn Table + 'a>, Columns)> {
    let (file, own_rules) = (source.name().to_owned(), rules.clone());
    let is_header = move |header: &[String]| has_symbols(header, &own_rules);
    let mut table = open_table(source, format, &rules.reading, rules.flexfringe, &is_header)?
        .map_err(|header| {
            let mut cause = no_symbols(&header, rules);
            let may_be_data = format == Format::Csv && rules.reading.header && !header.is_empty();
            cause.extend(may_be_data.then_some(
                "; if the file has no header, set --header 0 and number its columns from 1",
            ));
            let as_lines = |mark| Fix::new("separator", mark, "if each line is a trace");
            Error::unclear(
                &file,
                1,
                cause,
                [",", ";", "tab"]
                    .map(as_lines)
                    .into_iter()
                    .filter(|_| may_be_data && !rules.needs_columns()),
            )
        })?;
    // The label of a trace may stand on its last event alone.
    let mut awaited = None;
    for name in &rules.reading.label_columns {
        if column_named(table.header(), name).is_none() {
            let message = missing(table.header(), name, "--label-column");
            awaited = table.add_column(name).map(|_| message).or(awaited);
        }
    }
    let mut columns = Columns::find(&*table, rules)?;
    columns.awaited = awaited;
    let are_traces = columns.id.is_empty() && !rules.cuts_traces();
    Ok((joined(table, later, &rules.reading, is_header, are_traces), columns))
}
