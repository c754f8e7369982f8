//! Which column of a table has which role. The settings say so, or else the header.

use super::builder::Builder;
use super::rules::{Purpose, Rules};
use super::table::Table;
use crate::error::{listed, quoted};
use crate::sample::{self, Role};
use crate::{Error, Result, Source};

/// The columns that have each role.
pub(super) struct Columns {
    pub(super) id: Vec<usize>,
    pub(super) symbol: Vec<usize>,
    pub(super) trace: Option<usize>,
    pub(super) time: Option<usize>,
    pub(super) data: Vec<usize>,
    label: Vec<usize>,
}

/// The names that the XES standard, and logs exported from it, give the id and the symbol.
pub(super) const XES_ID: &str = "case:concept:name";
pub(super) const XES_SYMBOL: &str = "concept:name";

/// The role of a header cell `ROLE` or `ROLE:name`.
fn role(cell: &str) -> String {
    cell.split(':').next().unwrap_or_default().trim().to_lowercase()
}

/// The columns to which the header itself gives the role `wanted`.
fn with_role(header: &[String], wanted: &str) -> Vec<usize> {
    let matching =
        |is: &dyn Fn(&str) -> bool| (0..header.len()).filter(|&c| is(&header[c])).collect();
    let is_xes =
        header.iter().all(|cell| role(cell) != "symb") && header.iter().any(|c| c == XES_SYMBOL);
    match wanted {
        _ if !is_xes => matching(&|cell| role(cell) == wanted),
        "id" => matching(&|cell| cell == XES_ID),
        "symb" => matching(&|cell| cell == XES_SYMBOL),
        _ => Vec::new(),
    }
}

/// The column called `name`, with or without its role and in any letter case.
pub(crate) fn column_named(header: &[String], name: &str) -> Option<usize> {
    let alike = |cell: &str| cell.trim().to_lowercase() == name.to_lowercase();
    let loosely =
        |cell: &String| alike(cell) || cell.split_once(':').is_some_and(|(_, n)| alike(n));
    header.iter().position(|cell| cell == name).or_else(|| header.iter().position(loosely))
}

/// The setting that names the columns of the symbols, and those names.
fn symbol_setting(rules: &Rules) -> (&'static str, &[String]) {
    match &rules.reading.trace_column {
        Some(name) => ("--trace-column", std::slice::from_ref(name)),
        None => ("--symbol-column", &rules.reading.symbol_columns),
    }
}

/// Whether `header` has the columns that hold the symbols.
pub(super) fn has_symbols(header: &[String], rules: &Rules) -> bool {
    match symbol_setting(rules).1 {
        [] => !with_role(header, "symb").is_empty(),
        names => names.iter().all(|name| column_named(header, name).is_some()),
    }
}

/// What to do about a table that does not say where its symbols are.
pub(super) fn advice(header: &[String]) -> String {
    format!(
        "name one of {} with --symbol-column if a row is an event, or with --trace-column if a \
         cell holds a whole trace",
        listed(header)
    )
}

fn missing(header: &[String], name: &str, setting: &str) -> String {
    format!("no column is called {}; set {setting} to one of {}", quoted(name), listed(header))
}

/// Reads `source` up to its header, and finds the columns in that.
pub(super) fn open<'a>(source: Source<'a>, rules: &Rules) -> Result<(Table<'a>, Columns)> {
    let file = source.name().to_owned();
    let table = Table::open(source, |header| has_symbols(header, rules))?.map_err(|header| {
        let (setting, names) = symbol_setting(rules);
        let message = match names.iter().find(|name| column_named(&header, name).is_none()) {
            Some(name) => missing(&header, name, setting),
            None => format!(
                "no column is called symb; {}. If each line is a trace, set --separator to what \
                 stands between its symbols",
                advice(&header)
            ),
        };
        Error::at(&file, 1, message)
    })?;
    let columns = Columns::find(&table, rules)?;
    Ok((table, columns))
}

impl Columns {
    fn find(table: &Table<'_>, rules: &Rules) -> Result<Self> {
        let (header, reading) = (table.header(), &rules.reading);
        let named =
            |name: &String, setting: &str| match column_named(header, name) {
                Some(column) if header[column + 1..].contains(&header[column]) => Err(table
                    .header_error(format!("two columns are called {}; rename one", quoted(name)))),
                found => found.ok_or_else(|| table.header_error(missing(header, name, setting))),
            };
        // In an ordinary export, `id` may number the rows and `type` be a log level.
        let by_header = symbol_setting(rules).1.is_empty() || rules.learned.header_roles;
        let all = |names: &[String], setting: &str, role: &str| match names {
            [] if by_header || role == "eval" => Ok(with_role(header, role)),
            names => names.iter().map(|name| named(name, setting)).collect(),
        };
        // Traces to predict need not have the label column that the model was learned from.
        let lacks_label = rules.purpose == Purpose::Predict
            && reading.label_columns.iter().any(|name| column_named(header, name).is_none());
        let mut columns = Self {
            id: all(&reading.id_columns, "--id-column", "id")?,
            symbol: all(&reading.symbol_columns, "--symbol-column", "symb")?,
            trace: reading.trace_column.as_ref().map(|n| named(n, "--trace-column")).transpose()?,
            time: rules.time_column().map(|name| named(name, "--time-column")).transpose()?,
            data: all(&[], "", "eval")?,
            label: match lacks_label {
                true => Vec::new(),
                false => all(&reading.label_columns, "--label-column", "type")?,
            },
        };
        let Self { id, symbol, label, .. } = &mut columns;
        for (found, names) in [(id, &reading.id_columns), (label, &reading.label_columns)] {
            found.retain(|column| !names.is_empty() || !symbol.contains(column));
        }
        Ok(columns)
    }

    fn by_role(&self) -> [(Role, &[usize]); 5] {
        [
            (Role::Id, &self.id),
            (Role::Symbol, &self.symbol),
            (Role::Trace, self.trace.as_slice()),
            (Role::Label, &self.label),
            (Role::Time, self.time.as_slice()),
        ]
    }

    pub(super) fn has_role(&self, column: usize) -> bool {
        self.by_role().iter().any(|(_, columns)| columns.contains(&column))
    }

    /// The id of the current row as results show it, if rows have ids.
    pub(super) fn shown_id<'a>(&self, table: &Table<'_>, room: &'a mut String) -> Option<&'a str> {
        (!self.id.is_empty()).then(|| join(table, &self.id, "__", room))
    }

    /// The label of the current row, if it has one.
    pub(super) fn label<'a>(
        &self,
        table: &Table<'_>,
        rules: &Rules,
        room: &'a mut String,
    ) -> Option<&'a str> {
        let given = self.label.iter().any(|&c| sample::table_label(table.cell(c)).is_some());
        match join(table, &self.label, "__", room) {
            "" if rules.flexfringe && !self.label.is_empty() => Some("0"),
            text if rules.flexfringe => sample::label(text),
            text => given.then_some(text),
        }
    }

    /// At the end of the table, tells `builder` what its header said.
    pub(super) fn finish(&self, table: &Table<'_>, builder: &mut Builder<'_>) -> Result<()> {
        let header = table.header();
        let names = |columns: &[usize]| columns.iter().map(|&c| header[c].clone()).collect();
        let used = self.by_role().into_iter().filter(|(_, columns)| !columns.is_empty());
        builder.provenance.columns = used.map(|(role, columns)| (role, names(columns))).collect();
        builder.provenance.splittable = header.iter().map(|cell| role(cell)).any(|role| {
            matches!(role.split_once('/'), Some(("attr" | "tattr", flags)) if flags.contains('s'))
        });
        Ok(())
    }
}

/// The current row's cells in `columns`, with `glue` between them.
pub(super) fn join<'a>(
    table: &Table<'_>,
    columns: &[usize],
    glue: &str,
    room: &'a mut String,
) -> &'a str {
    room.clear();
    for (position, &column) in columns.iter().enumerate() {
        room.extend([if position == 0 { "" } else { glue }, table.cell(column)]);
    }
    room
}
