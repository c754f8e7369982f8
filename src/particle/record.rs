//! Records, the fields that they have, and how they are read from CSV.

use std::io::BufRead;

use serde::{Deserialize, Serialize};

use super::family::{Families, Input, Slot};
use crate::error::quoted;
use crate::files::Text;
use crate::settings::same_name;
use crate::traces::{Purpose, Row, Table, column_named};
use crate::{Error, Result, Sample};

/// Larger numbers could overflow when they are squared and summed.
const LARGEST: f64 = 1e100;

/// What a record has in one field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    /// Nothing.
    Missing,
    /// A number.
    Number(f64),
    /// A category, the words of a text or the symbols of a trace.
    Tokens(Vec<Box<str>>),
}

/// One thing to learn from or to predict.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// Its class, if that is known.
    pub label: Option<String>,
    /// A cell for each field other than the class, in the order of `fields`.
    pub cells: Vec<Cell>,
}

impl Record {
    /// The trace at `index` of `sample`, as `particle` takes it.
    pub fn of_trace(sample: &Sample, index: usize) -> Self {
        let symbols = sample.trace(index).symbols.iter();
        let tokens = symbols.map(|symbol| sample.alphabet().name(symbol.0).into());
        Self { label: None, cells: vec![Cell::Tokens(tokens.collect())] }
    }
}

/// The columns that a mixture models, each with its family.
#[derive(Clone, Debug)]
pub struct Fields {
    pub(super) class: Option<String>,
    pub(super) names: Vec<String>,
    pub(super) blanks: Vec<Slot>,
}

/// Where the [`Fields`] stand in one file.
#[derive(Clone, Debug)]
pub struct Columns {
    file: String,
    fields: Fields,
    class: Option<usize>,
    cells: Vec<Option<usize>>,
}

impl Fields {
    pub(super) fn new(entries: &[String], families: &Families) -> Result<Self> {
        let mut fields = Self { class: None, names: Vec::new(), blanks: Vec::new() };
        let wrong = |message: String| Err(Error::Setting(message));
        for entry in entries {
            let Some((name, kind)) = entry.rsplit_once(':') else {
                return wrong(format!(
                    "fields has {} without a kind; write COLUMN:KIND",
                    quoted(entry)
                ));
            };
            let (name, kind) = (name.trim().to_owned(), kind.trim());
            if !same_name(kind, "class") {
                fields.blanks.push(families.blank(kind)?);
                fields.names.push(name);
            } else if fields.class.replace(name).is_some() {
                return wrong("fields has two columns of the kind class; keep one".to_owned());
            }
        }
        if let Some(class) = &fields.class
            && column_named(&fields.names, class).is_some()
        {
            return wrong(format!("fields has the class {} twice; keep one", quoted(class)));
        }
        if fields.names.is_empty() {
            return wrong(
                "a mixture needs columns to model; name them, as in fields=label:class,size:gaussian"
                    .to_owned(),
            );
        }
        Ok(fields)
    }

    /// The column of the labels, if there is one.
    pub fn class(&self) -> Option<&str> {
        self.class.as_deref()
    }

    /// The other columns, in the order of a record's cells.
    pub fn names(&self) -> &[String] {
        &self.names
    }

    /// The positions of the cells that hold numbers.
    pub fn numeric(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.names.len()).filter(|&field| self.blanks[field].input() == Input::Number)
    }

    /// Refuses a record whose cells do not suit the fields.
    pub(super) fn check(&self, record: &Record) -> Result<(), String> {
        let (found, expected) = (record.cells.len(), self.names.len());
        if found != expected {
            return Err(format!("a record has {found} cells, and the mixture {expected} fields"));
        }
        for ((cell, name), blank) in record.cells.iter().zip(&self.names).zip(&self.blanks) {
            let admitted = match (cell, blank.input()) {
                (Cell::Number(number), Input::Number) if number.abs() <= LARGEST => {
                    blank.admit(*number)
                }
                (Cell::Number(_) | Cell::Tokens(_), Input::Number) => Err("a number within 1e100"),
                (Cell::Number(_), _) => Err("tokens"),
                _ => Ok(()),
            };
            admitted.map_err(|expected| format!("{} must be {expected}", quoted(name)))?;
        }
        Ok(())
    }

    /// Reads `source` up to its header, the first row that names one of the fields. To learn, all
    /// fields must be there; to predict, an absent one is missing from every record.
    pub fn open<R: BufRead>(
        &self,
        file: &str,
        source: R,
        purpose: Purpose,
    ) -> Result<(Table<R>, Columns)> {
        let names = || self.names.iter().chain(&self.class);
        let is_header = |header: &[String]| {
            (header.len() > 1 || names().count() == 1 || purpose != Purpose::Learn)
                && self.names.iter().any(|name| column_named(header, name).is_some())
        };
        let lacks = |name: &str, header: &[String]| {
            let (name, header) = (quoted(name), quoted(&header.join(", ")));
            format!("there is no column {name} among {header}; correct the header or `fields`")
        };
        let table = Table::open(file, source, is_header)?
            .map_err(|header| Error::Data(format!("{file}: {}", lacks(&self.names[0], &header))))?;
        let (header, line) = (table.header(), table.header_line());
        for name in names() {
            match column_named(header, name) {
                None if purpose == Purpose::Learn => {
                    return Err(Error::at(file, line, lacks(name, header)));
                }
                Some(column) if header[column + 1..].contains(&header[column]) => {
                    let message = format!("two columns are called {}; rename one", quoted(name));
                    return Err(Error::at(file, line, message));
                }
                _ => {}
            }
        }
        let column = |name: &String| column_named(header, name);
        let (class, cells) = (self.class.as_ref().and_then(column), self.names.iter().map(column));
        let columns =
            Columns { file: file.to_owned(), fields: self.clone(), class, cells: cells.collect() };
        Ok((table, columns))
    }

    /// All records of `text`, and where their columns were.
    pub fn read(&self, text: &Text, purpose: Purpose) -> Result<(Vec<Record>, Columns)> {
        let (mut table, columns) = self.open(&text.name, text.content.as_bytes(), purpose)?;
        let mut records = Vec::new();
        while let Some(row) = table.next_row()? {
            records.push(columns.record(&row)?);
        }
        Ok((records, columns))
    }
}

impl Columns {
    /// The fields other than the class that the file lacks.
    pub fn absent(&self) -> impl Iterator<Item = &str> {
        let fields = self.fields.names.iter().zip(&self.cells);
        fields.filter(|(_, column)| column.is_none()).map(|(name, _)| name.as_str())
    }

    /// The record in `row`.
    pub fn record(&self, row: &Row<'_>) -> Result<Record> {
        let text = |column: Option<usize>| column.map_or("", |column| row.cell(column));
        let cell = |(field, &column): (usize, &Option<usize>)| match text(column) {
            "" | "?" => Ok(Cell::Missing),
            text if self.fields.blanks[field].input() == Input::Number => {
                number(text).map_err(|fix| {
                    format!("{} is {}; {fix}", quoted(&self.fields.names[field]), quoted(text))
                })
            }
            text => Ok(Cell::Tokens(text.split_whitespace().map(Box::from).collect())),
        };
        let label = Some(text(self.class)).filter(|label| !["", "?", "NA"].contains(label));
        let cells = self.cells.iter().enumerate().map(cell).collect::<Result<_, _>>();
        let record = cells.map(|cells| Record { label: label.map(str::to_owned), cells });
        let checked = record.and_then(|record| self.fields.check(&record).map(|()| record));
        checked.map_err(|message| Error::at(&self.file, row.line, message))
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
