//! Reads the records of a mixture from a table, in a file or a live feed.

use super::family::Input;
use super::record::{Cell, Fields, Record};
use crate::error::quoted;
use crate::sample::table_label;
use crate::traces::{Item, Note, Purpose, Table, column_named};
use crate::{Error, Result, Source};

/// The records of a file or a feed, one at a time.
pub struct Records<'a> {
    file: String,
    table: Table<'a>,
    fields: Fields,
    /// The column of the class, and that of each other field.
    class: Option<usize>,
    cells: Vec<Option<usize>>,
    notes: Vec<Note>,
}

impl Fields {
    /// Reads `source` up to its header, the first row that names one of the fields. To learn, all
    /// fields must be there; to predict, an absent one is missing from every record.
    pub fn open<'a>(&self, source: impl Into<Source<'a>>, purpose: Purpose) -> Result<Records<'a>> {
        let source = source.into();
        let file = source.name().to_owned();
        let names = || self.names.iter().chain(&self.class);
        let is_header = |header: &[String]| {
            (header.len() > 1 || names().count() == 1 || purpose != Purpose::Learn)
                && self.names.iter().any(|name| column_named(header, name).is_some())
        };
        let table = Table::open(source, is_header)?.map_err(|header| {
            Error::Data(format!("{file}: {}", lacks(&header, &self.names[0], "`fields`")))
        })?;
        let header = table.header();
        for name in names() {
            let fault = match column_named(header, name) {
                None if purpose == Purpose::Learn => lacks(header, name, "`fields`"),
                Some(column) if header[column + 1..].contains(&header[column]) => {
                    format!("two columns are called {}; rename one", quoted(name))
                }
                _ => continue,
            };
            return Err(table.header_error(fault));
        }
        let column = |name: &String| column_named(header, name);
        let class = self.class.as_ref().and_then(column);
        let cells = self.names.iter().map(column).collect();
        let absent = self.names.iter().filter(|name| column(name).is_none()).cloned();
        let notes =
            absent.map(|column| Note::AbsentColumn { file: file.clone(), column }).collect();
        Ok(Records { file, table, fields: self.clone(), class, cells, notes })
    }

    /// All records of `source`, and the notes on it. To learn, there must be some.
    pub fn read<'a>(
        &self,
        source: impl Into<Source<'a>>,
        purpose: Purpose,
    ) -> Result<(Vec<Record>, Vec<Note>)> {
        let mut reader = self.open(source, purpose)?;
        let records: Vec<_> =
            std::iter::from_fn(|| reader.next_record().transpose()).collect::<Result<_>>()?;
        if records.is_empty() && purpose == Purpose::Learn {
            return Err(Error::Data(format!("{} has no records to learn from", reader.file)));
        }
        Ok((records, reader.notes))
    }

    /// For each record that [`read`](Self::read) gives, its cell in a `column` that need not be a
    /// field. If there is no such column, the message asks to correct `setting`.
    pub fn read_column<'a>(
        &self,
        source: impl Into<Source<'a>>,
        column: &str,
        setting: &str,
    ) -> Result<Vec<String>> {
        let mut table = self.open(source, Purpose::Learn)?.table;
        let position = column_named(table.header(), column)
            .ok_or_else(|| table.header_error(lacks(table.header(), column, setting)))?;
        let mut cells = Vec::new();
        while table.advance()? {
            cells.push(table.cell(position).to_owned());
        }
        Ok(cells)
    }
}

fn lacks(header: &[String], name: &str, setting: &str) -> String {
    let (name, header) = (quoted(name), quoted(&header.join(", ")));
    format!("there is no column {name} among {header}; correct the header or {setting}")
}

impl Records<'_> {
    /// The notes on the header, the first time that they are asked for.
    pub fn take_notes(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.notes)
    }

    /// The next record.
    pub fn read_next(&mut self) -> Result<Option<Item<Record>>> {
        let read = self.next_record();
        Item::of(self.table.line(), read)
    }

    fn next_record(&mut self) -> Result<Option<Record>> {
        if !self.table.advance()? {
            return Ok(None);
        }
        self.record().map(Some).map_err(|cause| self.table.error(cause))
    }

    /// The record in the current row.
    fn record(&self) -> Result<Record, String> {
        let text = |column: Option<usize>| column.map_or("", |column| self.table.cell(column));
        let cell = |(field, &column): (usize, &Option<usize>)| match text(column) {
            "" | "?" => Ok(Cell::Missing),
            text if self.fields.blanks[field].input() == Input::Number => {
                number(text).map_err(|fix| {
                    format!("{} is {}; {fix}", quoted(&self.fields.names[field]), quoted(text))
                })
            }
            text => Ok(Cell::Tokens(text.split_whitespace().map(Box::from).collect())),
        };
        let record = Record {
            label: table_label(text(self.class)).map(str::to_owned),
            cells: self.cells.iter().enumerate().map(cell).collect::<Result<_, _>>()?,
        };
        self.fields.check(&record).map(|()| record)
    }
}

/// A number with a decimal point or comma, or one of the usual words for a missing one.
fn number(text: &str) -> Result<Cell, &'static str> {
    const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "nan", "null", "none"];
    if MISSING.iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Ok(Cell::Missing);
    }
    if let Some((whole, rest)) = text.trim_start_matches(['-', '+']).split_once(',')
        && (rest.len() == 3 && whole.len() <= 3 && !whole.starts_with('0'))
    {
        return Err("the comma may mark decimals or thousands, so write a point or leave it out");
    }
    let number = text.replacen(',', ".", 1).parse().map(Cell::Number);
    number.map_err(|_| "write a plain number such as 1234.5, or nothing if it is missing")
}
