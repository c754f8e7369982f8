//! Which column of a table has which role. The settings say so, or else the header.

use std::borrow::Cow;

use super::csv::Csv;
use super::json::JsonLines;
use super::table::Table;
use super::xes::{self, Xes};
use crate::error::{listed, quoted};
use crate::sample;
use crate::settings::Format;
use crate::traces::build::{Builder, Purpose, Rules};
use crate::{Error, Result, Source};

/// The columns that have each role.
pub(crate) struct Columns {
    pub(crate) id: Vec<usize>,
    pub(crate) symbol: Vec<usize>,
    pub(crate) trace: Option<usize>,
    pub(crate) time: Option<usize>,
    pub(crate) data: Vec<usize>,
    pub(crate) output: Vec<usize>,
    label: Vec<usize>,
    group: Vec<usize>,
    /// Where the format groups events by itself: the column that names a group, if there is one.
    name: Option<usize>,
    /// A label column that the first rows lack, and the message if no later row has it either.
    awaited: Option<String>,
}

/// The role of a header cell `ROLE` or `ROLE:name`.
fn role(cell: &str, rules: &Rules) -> String {
    let role = cell.split(':').next().unwrap_or_default().trim();
    // To FlexFringe, `ID` and `Type` are plain columns.
    if rules.flexfringe { role.to_owned() } else { role.to_lowercase() }
}

/// The columns to which the header itself gives the role `wanted`.
fn with_role(header: &[String], wanted: &str, rules: &Rules) -> Vec<usize> {
    let role = |cell: &str| role(cell, rules);
    let matching =
        |is: &dyn Fn(&str) -> bool| (0..header.len()).filter(|&c| is(&header[c])).collect();
    let is_xes =
        header.iter().all(|cell| role(cell) != "symb") && header.iter().any(|c| c == xes::SYMBOL);
    match wanted {
        _ if !is_xes => matching(&|cell| role(cell) == wanted),
        "id" => matching(&|cell| cell == xes::ID),
        "symb" => matching(&|cell| cell == xes::SYMBOL),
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
pub(crate) fn has_symbols(header: &[String], rules: &Rules) -> bool {
    match symbol_setting(rules).1 {
        [] => !with_role(header, "symb", rules).is_empty(),
        names => names.iter().all(|name| column_named(header, name).is_some()),
    }
}

/// What to do about a table that does not say where its symbols are.
pub(crate) fn advice(header: &[String]) -> String {
    format!(
        "name one of {} with --symbol-column if a row is an event, or with --trace-column if a \
         cell holds a whole trace",
        listed(header)
    )
}

fn missing(header: &[String], name: &str, setting: &str) -> String {
    format!("no column is called {}; set {setting} to one of {}", quoted(name), listed(header))
}

/// Reads `source` up to its rows. If `is_header` accepts none of the headers that it may have, the
/// inner error holds the likeliest one, for a message.
pub(crate) fn open_table<'a>(
    source: Source<'a>,
    format: Format,
    is_header: impl Fn(&[String]) -> bool,
) -> Result<Result<Box<dyn Table + 'a>, Vec<String>>> {
    let table: Box<dyn Table> = match format {
        Format::Jsonl => Box::new(JsonLines::open(source)?),
        Format::Xes => Box::new(Xes::open(source)?),
        _ => return Ok(Csv::open(source, is_header)?.map(|table| Box::new(table) as _)),
    };
    Ok(if is_header(table.header()) { Ok(table) } else { Err(table.header().to_vec()) })
}

/// The message for a `header` that lacks the columns of the symbols.
pub(crate) fn no_symbols(header: &[String], format: Format, rules: &Rules) -> String {
    let (setting, names) = symbol_setting(rules);
    match names.iter().find(|name| column_named(header, name).is_none()) {
        _ if header.is_empty() => "the file is empty; give one with traces".to_owned(),
        Some(name) => missing(header, name, setting),
        None if format != Format::Csv => {
            format!("no column is called symb; {}", advice(header))
        }
        None => format!(
            "no column is called symb; {}. If each line is a trace, set --separator to what \
                 stands between its symbols",
            advice(header)
        ),
    }
}

/// Reads `source` up to its rows, and finds its columns.
pub(crate) fn open<'a>(
    source: Source<'a>,
    format: Format,
    rules: &Rules,
) -> Result<(Box<dyn Table + 'a>, Columns)> {
    let file = source.name().to_owned();
    let table = open_table(source, format, |header| has_symbols(header, rules))?;
    let mut table =
        table.map_err(|header| Error::at(&file, 1, no_symbols(&header, format, rules)))?;
    // The label of a trace may stand on its last event alone.
    let mut awaited = None;
    for name in &rules.reading.label_columns {
        if column_named(table.header(), name).is_none() {
            let message = missing(table.header(), name, "--label-column");
            awaited = table.add_column(name).map(|_| message).or(awaited);
        }
    }
    let columns = Columns { awaited, ..Columns::find(&*table, rules)? };
    Ok((table, columns))
}

impl Columns {
    pub(crate) fn find(table: &dyn Table, rules: &Rules) -> Result<Self> {
        let (header, reading) = (table.header(), &rules.reading);
        let grouped = table.group().is_some();
        // In XES, a trace and its events both have a `concept:name`.
        let of_trace = |name: &String| {
            let of_trace = format!("{}{name}", xes::OF_TRACE);
            if grouped && header.contains(&of_trace) { of_trace } else { name.clone() }
        };
        let [ids, labels, groups]: [Vec<_>; 3] =
            [&reading.id_columns, &reading.label_columns, &reading.group_columns]
                .map(|names| names.iter().map(of_trace).collect());
        let named =
            |name: &String, setting: &str| match column_named(header, name) {
                Some(column) if header[column + 1..].contains(&header[column]) => Err(table
                    .header_error(&format!("two columns are called {}; rename one", quoted(name)))),
                found => found.ok_or_else(|| table.header_error(&missing(header, name, setting))),
            };
        // In an ordinary export, `id` may number the rows and `type` be a log level.
        let by_header = symbol_setting(rules).1.is_empty() || rules.learned.header_roles;
        let all = |names: &[String], setting: &str, role: &str| match names {
            [] if role.is_empty() || (grouped && role == "id") => Ok(Vec::new()),
            [] if by_header || role == "eval" => Ok(with_role(header, role, rules)),
            names => names.iter().map(|name| named(name, setting)).collect(),
        };
        // Traces to predict need not have the label column that the model was learned from.
        let lacks_label = rules.purpose == Purpose::Predict
            && reading.label_columns.iter().any(|name| column_named(header, name).is_none());
        // Nor need they have outputs, unless they are to be checked.
        let lacks_output = rules.purpose == Purpose::Predict
            && reading.output_columns.iter().all(|name| column_named(header, name).is_none());
        let mut columns = Self {
            output: match &reading.output_columns[..] {
                [] if rules.data_are_outputs => with_role(header, "eval", rules),
                _ if lacks_output => Vec::new(),
                names => all(names, "--output-column", "")?,
            },
            id: all(&ids, "--id-column", "id")?,
            symbol: all(&reading.symbol_columns, "--symbol-column", "symb")?,
            trace: reading.trace_column.as_ref().map(|n| named(n, "--trace-column")).transpose()?,
            time: rules.time_column().map(|name| named(name, "--time-column")).transpose()?,
            name: header.iter().position(|cell| grouped && cell == xes::ID),
            // Groups matter only where traces are held out.
            group: all(
                if rules.purpose == Purpose::Learn { &groups } else { &[] },
                "--group-column",
                "",
            )?,
            awaited: None,
            data: all(&[], "", "eval")?,
            label: match lacks_label {
                true => Vec::new(),
                false => all(&labels, "--label-column", "type")?,
            },
        };
        let Self { id, symbol, label, output, .. } = &mut columns;
        for (found, names) in [(id, &reading.id_columns), (label, &reading.label_columns)] {
            found.retain(|column| {
                !names.is_empty() || !(symbol.contains(column) || output.contains(column))
            });
        }
        Ok(columns)
    }

    fn by_role(&self) -> [(&'static str, &[usize]); 7] {
        [
            ("id", &self.id),
            ("symbol", &self.symbol),
            ("trace", self.trace.as_slice()),
            ("output", &self.output),
            ("label", &self.label),
            ("group", &self.group),
            ("time", self.time.as_slice()),
        ]
    }

    pub(crate) fn has_role(&self, column: usize) -> bool {
        self.by_role().iter().any(|(_, columns)| columns.contains(&column))
    }

    /// Whether traces or their ids depend on `column`.
    pub(crate) fn is_used(&self, column: usize) -> bool {
        self.has_role(column) || self.name == Some(column)
    }

    /// The id of the current row as results show it, if rows have ids.
    pub(crate) fn shown_id<'a>(&self, table: &dyn Table, room: &'a mut String) -> Option<&'a str> {
        let columns = if self.id.is_empty() { self.name.as_slice() } else { &self.id };
        (!columns.is_empty()).then(|| join(table, columns, "__", room))
    }

    /// The output of the current row, if a column holds outputs. It is empty if the cells are.
    pub(crate) fn output<'a>(&self, table: &'a dyn Table) -> Option<Cow<'a, str>> {
        let cells = || self.output.iter().map(|&column| table.cell(column));
        match self.output[..] {
            [] => None,
            [column] => Some(table.cell(column).into()),
            _ if cells().all(str::is_empty) => Some("".into()),
            _ => Some(Vec::from_iter(cells()).join("__").into()),
        }
    }

    /// The label of the current row, if it has one. Otherwise `builder` hears what stood in its place.
    pub(crate) fn label<'a>(
        &self,
        table: &dyn Table,
        builder: &mut Builder<'_>,
        room: &'a mut String,
    ) -> Option<&'a str> {
        let (rules, mut cells) =
            (builder.rules, self.label.iter().map(|&column| table.cell(column)));
        let given =
            cells.clone().any(|cell| sample::table_label(cell, &rules.reading.missing).is_some());
        if !given && builder.provenance.first_missing.is_none() {
            let is_meant =
                |cell: &str| cell == "?" || cell.is_empty() && rules.reading.blank_label.is_some();
            builder.provenance.first_missing =
                cells.next().filter(|cell| !is_meant(cell)).map(str::to_owned);
        }
        match join(table, &self.label, "__", room) {
            "" if rules.flexfringe
                && !self.label.is_empty()
                && rules.reading.blank_label.is_none() =>
            {
                Some("0")
            }
            text if rules.flexfringe => sample::label(text),
            text => given.then_some(text),
        }
    }

    /// The label that the current row's cells stand for, if they are blank.
    pub(crate) fn blank_label<'r>(&self, table: &dyn Table, rules: &'r Rules) -> Option<&'r str> {
        let is_blank = !self.label.is_empty()
            && self.label.iter().all(|&column| table.cell(column).is_empty());
        rules.reading.blank_label.as_deref().filter(|_| is_blank).and_then(sample::label)
    }

    /// The name of the current row's group, if it has one.
    pub(crate) fn group<'a>(&self, table: &dyn Table, room: &'a mut String) -> Option<&'a str> {
        let is_given = |&column: &usize| {
            !table.cell(column).is_empty() && !sample::is_null(table.cell(column))
        };
        self.group.iter().any(is_given).then(|| join(table, &self.group, "\0", room))
    }

    /// At the end of the table, tells `builder` what its header said.
    pub(crate) fn finish(&self, table: &dyn Table, builder: &mut Builder<'_>) -> Result<()> {
        let unmet =
            builder.rules.purpose == Purpose::Learn && !builder.rules.live && !builder.has_labels();
        if let Some(message) = self.awaited.as_ref().filter(|_| unmet) {
            return Err(table.header_error(message));
        }
        let header = table.header();
        let names = |columns: &[usize]| columns.iter().map(|&c| header[c].clone()).collect();
        let used = self.by_role().into_iter().filter(|(_, columns)| !columns.is_empty());
        builder.provenance.columns = used.map(|(role, columns)| (role, names(columns))).collect();
        let mut roles = header.iter().map(|cell| role(cell, builder.rules));
        builder.provenance.splittable = roles.any(|role| {
            matches!(role.split_once('/'), Some(("attr" | "tattr", flags)) if flags.contains('s'))
        });
        Ok(())
    }
}

/// The current row's cells in `columns`, with `glue` between them.
pub(crate) fn join<'a>(
    table: &dyn Table,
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
