//! A table of predictions, whose cells are computed as they are read.

use std::borrow::Cow;
use std::cell::RefCell;
use std::io::{self, Write};
use std::iter::{Enumerate, Peekable};
use std::rc::Rc;

use crate::{CsvWriter, Error, Result};

/// The content of one cell.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum<'a> {
    /// Nothing.
    Blank,
    /// A count, a position, or 0 or 1 for false and true.
    Integer(u64),
    /// A number, and the decimal places that are worth printing.
    Number(f64, usize),
    /// A name or a sentence.
    Text(Cow<'a, str>),
}

/// The decimal places of a number, unless it needs more.
const PLACES: usize = 6;

impl Datum<'_> {
    /// A probability that is printed with at least three digits, however small it is.
    pub(super) fn probability(probability: f64) -> Self {
        let places = (2.0 - probability.log10().floor()).clamp(PLACES as f64, 30.0);
        Self::Number(probability, places as usize)
    }
}

impl From<f64> for Datum<'_> {
    fn from(number: f64) -> Self {
        Self::Number(number, PLACES)
    }
}

impl From<usize> for Datum<'_> {
    fn from(integer: usize) -> Self {
        Self::Integer(integer as u64)
    }
}

impl From<bool> for Datum<'_> {
    fn from(truth: bool) -> Self {
        Self::Integer(truth.into())
    }
}

impl<'a> From<&'a str> for Datum<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text.into())
    }
}

impl<T: Into<Self>> From<Option<T>> for Datum<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Blank, Into::into)
    }
}

/// One result for each row, which several columns share. Only the current row's is kept, unless
/// the iterator keeps more, and none is computed if no column asks for it.
pub(super) struct Results<'a, T>(Rc<RefCell<Peekable<Enumerate<Items<'a, T>>>>>);

type Items<'a, T> = Box<dyn Iterator<Item = T> + 'a>;

impl<'a, T: 'a> Results<'a, T> {
    pub(super) fn new(items: impl IntoIterator<Item = T, IntoIter: 'a>) -> Self {
        let items: Items<'a, T> = Box::new(items.into_iter());
        Self(Rc::new(items.enumerate().peekable().into()))
    }

    /// Results that are computed all at once, when the first is needed.
    pub(super) fn lazy(compute: impl FnOnce() -> Vec<T> + 'a) -> Self {
        Self::new(std::iter::once_with(compute).flatten())
    }
}

/// What `predict` prints. Iterate over it for the cells of each row.
pub struct Rows<'a> {
    left: std::ops::Range<usize>,
    columns: Vec<Column<'a>>,
}

struct Column<'a> {
    name: String,
    /// The cell in a row. Rows are asked for in order.
    cell: Box<dyn Fn(usize) -> Datum<'a> + 'a>,
}

impl<'a> Rows<'a> {
    /// A table of `count` rows and no columns.
    pub(super) fn new(count: usize) -> Self {
        Self { left: 0..count, columns: Vec::new() }
    }

    /// Adds the column `name`, which has a `cell` for each of `results`.
    pub(super) fn add<T: 'a, D: Into<Datum<'a>>>(
        &mut self,
        name: impl Into<String>,
        results: &Results<'a, T>,
        cell: impl Fn(&T) -> D + 'a,
    ) {
        let results = Rc::clone(&results.0);
        let cell = move |row| {
            let mut results = results.borrow_mut();
            while results.next_if(|(at, _)| *at < row).is_some() {}
            results.peek().map(|(_, result)| cell(result)).into()
        };
        self.columns.push(Column { name: name.into(), cell: Box::new(cell) });
    }

    /// The names of the columns.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// Keeps the columns with these `names`, in this order. The others are never computed.
    pub fn only(mut self, names: &[impl AsRef<str>]) -> Result<Self> {
        let take = |name: &str| {
            let position = self.columns.iter().position(|column| column.name == name);
            let lacking = || Error::Unsupported(format!("this model gives no `{name}`"));
            Ok(self.columns.swap_remove(position.ok_or_else(lacking)?))
        };
        let columns = names.iter().map(AsRef::as_ref).map(take).collect::<Result<_>>()?;
        Ok(Self { columns, ..self })
    }

    /// The columns of `header`, of which those that it lacks are blank.
    pub(super) fn under(mut self, header: &[String]) -> Self {
        let column =
            |name: &String| match self.columns.iter().position(|column| column.name == *name) {
                Some(position) => self.columns.swap_remove(position),
                None => Column { name: name.clone(), cell: Box::new(|_| Datum::Blank) },
            };
        let columns = header.iter().map(column).collect();
        Self { columns, ..self }
    }

    /// Writes the header and the rows as CSV.
    pub fn write_csv(self, out: impl Write) -> io::Result<()> {
        let mut csv = CsvWriter::new(out);
        csv.row(self.names())?;
        self.append_to(&mut csv)
    }

    /// Writes the rows without a header, and passes them on.
    pub fn append_to(self, csv: &mut CsvWriter<impl Write>) -> io::Result<()> {
        for row in self.left {
            for column in &self.columns {
                match (column.cell)(row) {
                    Datum::Blank => csv.cell(""),
                    Datum::Integer(integer) => csv.cell(integer),
                    Datum::Number(number, places) => csv.number(Some(number), places),
                    Datum::Text(text) => csv.cell(text),
                }?;
            }
            csv.end_row()?;
        }
        csv.flush()
    }
}

impl<'a> Iterator for Rows<'a> {
    type Item = Vec<Datum<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        let row = self.left.next()?;
        Some(self.columns.iter().map(|column| (column.cell)(row)).collect())
    }
}
