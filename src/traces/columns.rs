//! Which column of a table has which role. The settings say so, or else the header.

use super::rules::{Purpose, Rules};
use super::table::Table;
use crate::error::quoted;
use crate::settings::Reading;
use crate::{Error, Result, Source};

/// The columns that have each role.
pub(super) struct Columns {
    pub(super) id: Vec<usize>,
    pub(super) symbol: Vec<usize>,
    pub(super) label: Vec<usize>,
    pub(super) data: Vec<usize>,
    /// Whether an attribute is marked as splittable.
    pub(super) splittable: bool,
}

/// The role of a header cell `ROLE` or `ROLE:name`.
fn role(cell: &str) -> String {
    cell.split(':').next().unwrap_or_default().trim().to_lowercase()
}

fn with_role(header: &[String], wanted: &str) -> Vec<usize> {
    (0..header.len()).filter(|&column| role(&header[column]) == wanted).collect()
}

/// The column called `name`, with or without its role and in any letter case.
pub(crate) fn column_named(header: &[String], name: &str) -> Option<usize> {
    let alike = |cell: &str| cell.trim().to_lowercase() == name.to_lowercase();
    let loosely =
        |cell: &String| alike(cell) || cell.split_once(':').is_some_and(|(_, n)| alike(n));
    header.iter().position(|cell| cell == name).or_else(|| header.iter().position(loosely))
}

/// The columns that the settings name, else those that the header gives `role`. The error is a
/// name that is not there.
fn find<'a>(header: &[String], names: &'a [String], role: &str) -> Result<Vec<usize>, &'a str> {
    if names.is_empty() {
        return Ok(with_role(header, role));
    }
    names.iter().map(|name| column_named(header, name).ok_or(name.as_str())).collect()
}

/// Whether `header` has the columns that hold the symbols.
pub(super) fn has_symbols(header: &[String], reading: &Reading) -> bool {
    find(header, &reading.symbol_columns, "symb").is_ok_and(|found| !found.is_empty())
}

fn missing(header: &[String], name: &str, setting: &str) -> String {
    let (name, found) = (quoted(name), quoted(&header.join(", ")));
    format!("no column is called {name}; set {setting} to one of {found}")
}

/// Reads `source` up to its header, and finds the columns in that.
pub(super) fn open<'a>(source: Source<'a>, rules: &Rules) -> Result<(Table<'a>, Columns)> {
    let (file, reading) = (source.name().to_owned(), &rules.reading);
    let table = Table::open(source, |header| has_symbols(header, reading))?.map_err(|header| {
        let name = find(&header, &reading.symbol_columns, "symb").err().unwrap_or("symb");
        Error::at(&file, 1, missing(&header, name, "symbol-column"))
    })?;
    let header = table.header();
    let find = |names, role, setting| {
        find(header, names, role).map_err(|name| table.header_error(missing(header, name, setting)))
    };
    let mut columns = Columns {
        id: find(&reading.id_columns, "id", "id-column")?,
        symbol: find(&reading.symbol_columns, "symb", "symbol-column")?,
        label: match find(&reading.label_columns, "type", "label-column") {
            // Traces to predict need not have the label column that the model was learned from.
            Err(_) if rules.purpose == Purpose::Predict => Vec::new(),
            found => found?,
        },
        data: with_role(header, "eval"),
        splittable: header.iter().map(|cell| role(cell)).any(|role| {
            matches!(role.split_once('/'), Some(("attr" | "tattr", flags)) if flags.contains('s'))
        }),
    };
    // In an ordinary export a column can be called `type` and hold the symbol.
    let Columns { id, symbol, label, .. } = &mut columns;
    for (found, names) in [(id, &reading.id_columns), (label, &reading.label_columns)] {
        found.retain(|column| !names.is_empty() || !symbol.contains(column));
    }
    Ok((table, columns))
}
