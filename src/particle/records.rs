//! Reads the records of a mixture from a table, in a file or a live feed.

use super::family::CellKind;
use super::record::{Cell, Fields, Record};
use crate::error::{counted, listed, quoted};
use crate::sample::{Names, label, table_label};
use crate::settings::Format;
use crate::traces::{self, Frame, Item, Note, Purpose, Table, column_named};
use crate::{Error, Result, Source};

/// The records of a file or a feed, one at a time.
pub(crate) struct Records<'a> {
    file: String,
    format: Format,
    table: Box<dyn Table + 'a>,
    fields: Fields,
    /// The column of the class, and that of each other field.
    class: Option<usize>,
    cells: Vec<Option<usize>>,
    notes: Vec<Note>,
}

/// The records of a file, with what is known of their rows.
#[derive(Clone, Debug, Default)]
pub struct RecordTable {
    /// The records.
    pub records: Vec<Record>,
    /// For each record, its cell in the column `id` if there is one, and the line on which it
    /// starts.
    pub(crate) places: Vec<(Option<String>, usize)>,
    pub(crate) notes: Vec<Note>,
}

impl RecordTable {
    pub(crate) fn select(&self, positions: &[usize]) -> Self {
        let row = |&at: &usize| (self.records[at].clone(), self.places[at].clone());
        let (records, places) = positions.iter().map(row).unzip();
        Self { records, places, notes: self.notes.clone() }
    }
}

impl Fields {
    /// Reads `source` up to its header, the first row that names one of the fields. To learn, all
    /// fields must be there; to predict, an absent one is missing from every record.
    pub(crate) fn open<'a>(
        &self,
        source: impl Into<Source<'a>>,
        purpose: Purpose,
    ) -> Result<Records<'a>> {
        let mut source = source.into();
        let (file, live) = (source.name().to_owned(), source.is_live());
        let (later, reading) = (source.take_later(), &self.reading);
        let format = traces::format_of_table(&mut source, reading)?;
        if live && format == Format::Xes {
            return Err(Error::Data(format!(
                "{file} is XES; a feed of records is CSV or JSON Lines"
            )));
        }
        let names = || self.names.iter().chain(&self.class);
        let is_header = |header: &[String]| {
            (header.len() > 1
                || format != Format::Csv
                || names().count() == 1
                || purpose != Purpose::Learn)
                && self.names.iter().any(|name| column_named(header, name).is_some())
        };
        let table =
            traces::open_table(source, format, reading, false, is_header)?.map_err(|header| {
                Error::Data(format!("{file}: {}", lacks(&header, &self.names[0], "`fields`")))
            })?;
        let names = self.names.clone();
        let is_header =
            move |header: &[String]| names.iter().any(|name| column_named(header, name).is_some());
        self.over(traces::joined(table, later, reading, is_header, false), format, live, purpose)
    }

    /// The records in the rows of `table`.
    fn over<'a>(
        &self,
        mut table: Box<dyn Table + 'a>,
        format: Format,
        live: bool,
        purpose: Purpose,
    ) -> Result<Records<'a>> {
        let (file, names) = (table.name().to_owned(), || self.names.iter().chain(&self.class));
        // JSON leaves out the keys that a record lacks, and a feed's first record may lack any.
        let late = names().filter(|name| column_named(table.header(), name).is_none());
        let late: Vec<_> = late.filter(|_| live || purpose == Purpose::Predict).collect();
        let absent = late.iter().filter(|&&name| Some(name) != self.class.as_ref());
        let note = |name: &&String| {
            Note::remark(format_args!("{file} has no column `{name}`, so it counts as missing"))
        };
        let notes = absent.map(note).collect();
        for name in late {
            table.add_column(name);
        }
        let header = table.header();
        for name in names() {
            let fault = match column_named(header, name) {
                None if purpose == Purpose::Learn => lacks(header, name, "`fields`"),
                Some(column) if header[column + 1..].contains(&header[column]) => {
                    format!("two columns are called {}; rename one", quoted(name))
                }
                _ => continue,
            };
            return Err(table.header_error(&fault));
        }
        let column = |name: &String| column_named(header, name);
        let class = self.class.as_ref().and_then(column);
        let cells = self.names.iter().map(column).collect();
        Ok(Records { file, format, table, fields: self.clone(), class, cells, notes })
    }

    /// All records of `source`. To learn, there must be some.
    pub fn read<'a>(&self, source: impl Into<Source<'a>>, purpose: Purpose) -> Result<RecordTable> {
        self.open(source, purpose)?.read_all(purpose)
    }

    /// As [`read`](Self::read), from the rows of `frame`.
    pub fn read_frame(&self, frame: &Frame, purpose: Purpose) -> Result<RecordTable> {
        let rows = frame.rows();
        if self.names.iter().all(|name| column_named(rows.header(), name).is_none()) {
            return Err(rows.header_error(&lacks(rows.header(), &self.names[0], "`fields`")));
        }
        self.over(Box::new(rows), Format::Csv, false, purpose)?.read_all(purpose)
    }

    /// For each record that [`read`](Self::read) gives, its cell in a `column` that need not be a
    /// field. If there is no such column, the message asks to correct `setting`.
    pub(crate) fn read_column<'a>(
        &self,
        source: impl Into<Source<'a>>,
        column: &str,
        setting: &str,
    ) -> Result<Vec<String>> {
        let mut table = self.open(source, Purpose::Learn)?.table;
        let position = column_named(table.header(), column)
            .ok_or_else(|| table.header_error(&lacks(table.header(), column, setting)))?;
        let mut cells = Vec::new();
        while table.advance()? {
            cells.push(table.cell(position).to_owned());
        }
        Ok(cells)
    }
}

fn lacks(header: &[String], name: &str, setting: &str) -> String {
    let (name, header) = (quoted(name), listed(header));
    format!("there is no column {name} among {header}; correct the header or {setting}")
}

impl Records<'_> {
    /// The notes on the header, the first time that they are asked for.
    pub(crate) fn take_notes(&mut self) -> Vec<Note> {
        std::mem::take(&mut self.notes)
    }

    /// The next record.
    pub(crate) fn read_next(&mut self) -> Result<Option<Item<Record>>> {
        let read = self.next_record();
        Item::of(self.table.line(), read)
    }

    /// The records that are left. Here a line that cannot be read is an error.
    fn read_all(mut self, purpose: Purpose) -> Result<RecordTable> {
        let id = column_named(self.table.header(), "id");
        let (mut records, mut places) = (Vec::new(), Vec::new());
        while let Some(record) = self.next_record()? {
            records.push(record);
            places.push((id.map(|column| self.table.cell(column).to_owned()), self.table.line()));
        }
        if purpose == Purpose::Predict {
            return Ok(RecordTable { records, places, notes: self.notes });
        } else if records.is_empty() {
            return Err(Error::Data(format!("{} has no records to learn from", self.file)));
        }
        Ok(RecordTable { notes: self.notes_on(&records)?, records, places })
    }

    /// What was read, and any labels that seem to be one.
    fn notes_on(&self, records: &[Record]) -> Result<Vec<Note>> {
        let (mut names, mut counts) = (Names::default(), Vec::new());
        for label in records.iter().filter_map(|record| record.label.as_ref()) {
            let number = names.intern(label)? as usize;
            counts.resize(names.len(), 0);
            counts[number] += 1;
        }
        let class = self.fields.class.iter().map(|name| ("label", vec![name.clone()]));
        let columns = Vec::from_iter(class.chain([("field", self.fields.names.clone())]));
        let (size, labels) = (
            (records.len(), counted(records.len(), "record")),
            Vec::from_iter(names.iter().zip(counts)),
        );
        let read = Note::on_contents(&self.file, Some(self.format), size, &labels, &columns);
        Ok([read].into_iter().chain(Note::on_labels(names.iter(), 0)).collect())
    }

    fn next_record(&mut self) -> Result<Option<Record>> {
        if !self.table.advance()? {
            return Ok(None);
        }
        self.record().map(Some).map_err(|cause| self.table.error(&cause))
    }

    /// The record in the current row.
    fn record(&self) -> Result<Record, String> {
        let text = |column: Option<usize>| column.map_or("", |column| self.table.cell(column));
        let cell = |(field, &column): (usize, &Option<usize>)| match text(column) {
            "" | "?" => Ok(Cell::Missing),
            list if column.is_some_and(|column| self.table.is_list(column)) => {
                Ok(Cell::Tokens(traces::json_symbols(list)?.into_iter().map(Box::from).collect()))
            }
            text if self.fields.blanks[field].input() == CellKind::Number => {
                number(text).map_err(|fix| {
                    format!("{} is {}; {fix}", quoted(&self.fields.names[field]), quoted(text))
                })
            }
            text => Ok(Cell::Tokens(text.split_whitespace().map(Box::from).collect())),
        };
        let record = Record {
            label: match (text(self.class), &self.fields.reading) {
                ("", reading) if self.class.is_some() => {
                    reading.blank_label.as_deref().and_then(label)
                }
                (cell, reading) => table_label(cell, &reading.missing),
            }
            .map(str::to_owned),
            cells: self.cells.iter().enumerate().map(cell).collect::<Result<_, _>>()?,
        };
        self.fields.check(&record).map(|()| record)
    }
}

/// A number, or one of the usual words for a missing one.
fn number(text: &str) -> Result<Cell, &'static str> {
    const MISSING: [&str; 6] = ["na", "n/a", "#n/a", "nan", "null", "none"];
    if MISSING.iter().any(|word| text.eq_ignore_ascii_case(word)) {
        return Ok(Cell::Missing);
    }
    crate::text::number(text).map(Cell::Number)
}
