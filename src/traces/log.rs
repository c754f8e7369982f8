//! CSV event logs: a row is an event, and the header or the settings give columns their roles.

use rustc_hash::FxHashMap;

use super::Purpose;
use super::events::Events;
use super::table::{Row, Table};
use crate::Result;
use crate::error::quoted;
use crate::files::Text;
use crate::settings::Reading;

/// The columns that have each role.
struct Columns {
    id: Vec<usize>,
    symbol: Vec<usize>,
    label: Vec<usize>,
    data: Vec<usize>,
}

/// The role of a header cell `ROLE` or `ROLE:name`.
fn role(cell: &str) -> String {
    cell.split(':').next().unwrap_or_default().trim().to_lowercase()
}

fn with_role(header: &[String], wanted: &str) -> Vec<usize> {
    (0..header.len()).filter(|&column| role(&header[column]) == wanted).collect()
}

/// The column called `name`, with or without its role and in any letter case.
pub fn column_named(header: &[String], name: &str) -> Option<usize> {
    let alike = |cell: &str| cell.trim().to_lowercase() == name.to_lowercase();
    let loosely =
        |cell: &String| alike(cell) || cell.split_once(':').is_some_and(|(_, n)| alike(n));
    header.iter().position(|cell| cell == name).or_else(|| header.iter().position(loosely))
}

/// The columns that the settings name, else those that the header gives `role`. The error is a
/// name that is not there.
fn columns<'a>(header: &[String], names: &'a [String], role: &str) -> Result<Vec<usize>, &'a str> {
    if names.is_empty() {
        return Ok(with_role(header, role));
    }
    names.iter().map(|name| column_named(header, name).ok_or(name.as_str())).collect()
}

fn open<'a>(text: &'a Text, reading: &Reading) -> Result<Result<Table<&'a [u8]>, Vec<String>>> {
    Table::open(&text.name, text.content.as_bytes(), |header| {
        columns(header, &reading.symbol_columns, "symb").is_ok_and(|found| !found.is_empty())
    })
}

pub(super) fn has_symbol_column(text: &Text, reading: &Reading) -> bool {
    matches!(open(text, reading), Ok(Ok(_)))
}

pub(super) fn read(
    text: &Text,
    reading: &Reading,
    purpose: Purpose,
    events: &mut Events<'_>,
) -> Result<()> {
    let missing = |line: usize, header: &[String], name: &str, setting: &str| {
        let (name, found) = (quoted(name), quoted(&header.join(", ")));
        text.error(line, format!("no column is called {name}; set {setting} to one of {found}"))
    };
    let mut table = open(text, reading)?.map_err(|header| {
        let name = columns(&header, &reading.symbol_columns, "symb").err().unwrap_or("symb");
        missing(1, &header, name, "symbol-column")
    })?;
    let (header, line) = (table.header(), table.header_line());
    let find = |names, role, setting| {
        columns(header, names, role).map_err(|name| missing(line, header, name, setting))
    };
    let mut columns = Columns {
        id: find(&reading.id_columns, "id", "id-column")?,
        symbol: find(&reading.symbol_columns, "symb", "symbol-column")?,
        // Traces to predict need not have the label column that the model was learned from.
        label: find(&reading.label_columns, "type", "label-column")
            .or_else(|error| if purpose == Purpose::Learn { Err(error) } else { Ok(Vec::new()) })?,
        data: if purpose == Purpose::Show { with_role(header, "eval") } else { Vec::new() },
    };
    // In an ordinary export a column can be called `type` and hold the symbol.
    let Columns { id, symbol, label, .. } = &mut columns;
    for (found, names) in [(id, &reading.id_columns), (label, &reading.label_columns)] {
        found.retain(|column| !names.is_empty() || !symbol.contains(column));
    }
    events.sample.splittable = header.iter().any(|cell| {
        let role = role(cell);
        matches!(role.split_once('/'), Some(("attr" | "tattr", flags)) if flags.contains('s'))
    });
    read_rows(text, &mut table, &columns, events)
}

fn read_rows(
    text: &Text,
    table: &mut Table<&[u8]>,
    columns: &Columns,
    events: &mut Events<'_>,
) -> Result<()> {
    // For each id, its trace and the line on which it was declared empty.
    let mut traces = FxHashMap::default();
    let mut cell = String::new();
    while let Some(row) = table.next_row()? {
        // NUL is in no text, so different ids stay different when joined.
        join(&row, &columns.id, "\0", &mut cell);
        let blank = columns.symbol.iter().all(|&column| row.cell(column).is_empty());
        let group = match traces.get(cell.as_str()) {
            Some(&(group, None)) if !blank => group,
            Some(&(_, empty_at)) => {
                return Err(text.error(
                    empty_at.unwrap_or(row.line),
                    "the symbol is blank, in a \
                    trace that has other rows; fill it in or remove the row",
                ));
            }
            None => {
                let group = events.open()?;
                traces.insert(cell.clone(), (group, blank.then_some(row.line)));
                group
            }
        };
        join(&row, &columns.label, "__", &mut cell);
        let blank_label = cell.is_empty() && !columns.label.is_empty();
        events.label(group, if blank_label { "0" } else { &cell }, row.line)?;
        if !blank {
            join(&row, &columns.symbol, "__", &mut cell);
            for (position, &column) in columns.data.iter().enumerate() {
                cell.extend([if position == 0 { "/" } else { "," }, row.cell(column)]);
            }
            events.push(group, &cell)?;
        }
    }
    Ok(())
}

fn join(row: &Row<'_>, columns: &[usize], glue: &str, joined: &mut String) {
    joined.clear();
    for (position, &column) in columns.iter().enumerate() {
        joined.extend([if position == 0 { "" } else { glue }, row.cell(column)]);
    }
}
