//! Traces that a program holds in memory, read by the rules for files.

use super::advice;
use super::build::{Builder, Heading, Purpose, Rules};
use super::formats::detect::table_reader;
use super::tables::{Columns, Table, columns::has_symbols, columns::no_symbols, frame::Frame};
use super::times::Candidates;
use crate::sample::label;
use crate::settings::{Format, missing_words};
use crate::{Error, Result, Sample, Settings};

/// Reads `frame` as a CSV file with its cells would be read.
///
/// ```
/// use mergeforest::traces::{self, Column, Frame, Purpose};
///
/// let column = |name: &str, cells: [&str; 3]| {
///     let mut column = Column::default();
///     cells.iter().for_each(|cell| column.push(cell));
///     (name.to_owned(), column)
/// };
/// let columns = [column("id", ["1", "2", "1"]), column("symb", ["open", "ping", "close"])];
/// let frame = Frame::new("events", columns)?;
/// let sample = traces::of_frame(&frame, &Default::default(), Purpose::Learn)?;
/// assert_eq!(sample.trace(0).symbols.len(), 2);
/// # Ok::<(), mergeforest::Error>(())
/// ```
pub fn of_frame(frame: &Frame, settings: &Settings, purpose: Purpose) -> Result<Sample> {
    let read = |settings: &Settings| {
        let (rules, rows) = (Rules::new(settings, purpose)?, frame.rows());
        let columns = find_columns(&rows, &rules)?;
        let builder = Builder::new(rows.name(), Format::Csv, &rules);
        table_reader(Box::new(rows), columns).read_all(builder)
    };
    read(settings).map_err(|error| advice::tried(error, settings, &|settings| Some(read(settings))))
}

/// The positions of the columns that [`of_frame`] looks at. The first hundred rows tell, so a
/// caller need not convert the other columns.
pub fn used_columns(frame: &Frame, settings: &Settings, purpose: Purpose) -> Result<Vec<usize>> {
    let (rules, mut rows) = (Rules::new(settings, purpose)?, frame.rows());
    let columns = find_columns(&rows, &rules)?;
    let mut times = None;
    while columns.trace.is_empty() && rows.advance()? {
        times.get_or_insert_with(|| Candidates::new(&rows, &columns, &rules)).add(&rows, &rules);
    }
    let is_used = |&column: &usize| {
        columns.is_used(column) || times.as_ref().is_some_and(|times| times.uses(column, true))
    };
    Ok((0..rows.header().len()).filter(is_used).collect())
}

fn find_columns(table: &dyn Table, rules: &Rules) -> Result<Columns> {
    if !has_symbols(table.header(), rules) {
        return Err(table.header_error(&no_symbols(table.header(), rules)));
    }
    Columns::find(table, rules)
}

/// The sample called `name` of `traces`, in which each step is a symbol and perhaps its output.
/// Unlike [`Sample::push`], this follows the settings: it cuts windows, for one.
/// [`Sample::with_labels`] adds labels.
pub fn of_steps<'a>(
    name: &str,
    traces: impl IntoIterator<Item = impl Iterator<Item = (&'a str, Option<&'a str>)> + Clone>,
    settings: &Settings,
    purpose: Purpose,
) -> Result<Sample> {
    let rules = Rules::new(settings, purpose)?;
    // As in a JSON list, the symbols are whole unless `slash` says otherwise.
    let mut builder = Builder::new(name, Format::Jsonl, &rules);
    builder.provenance.format = None;
    for (line, steps) in (1..).zip(traces) {
        if steps.clone().any(|(symbol, _)| symbol.is_empty()) {
            return Err(Error::at(name, line, "a symbol is blank; fill it in or remove it"));
        }
        let steps = steps.map(|(symbol, output)| (symbol, "", output));
        builder.add_steps(Heading::at(line), steps)?;
    }
    builder.finish()
}

/// Whether a cell with this `text` is that very label. `?`, `NA` and the like mean no label.
pub fn is_label(text: &str) -> bool {
    label(text.trim()) == Some(text) && missing_words().all(|word| word != text)
}
