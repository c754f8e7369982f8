//! A table in memory, such as a data frame.

use super::table::Table;
use crate::sample::Texts;
use crate::{Error, Result};

/// The cells of one column of a [`Frame`].
#[derive(Clone, Debug, Default)]
pub struct Column {
    cells: Texts,
    /// The rows whose cells are lists, rising.
    lists: Vec<usize>,
}

impl Column {
    /// Adds a cell, which is empty for no value. As in a file, blanks around it do not count.
    pub fn push(&mut self, text: &str) {
        self.cells.push(text.trim());
    }

    /// Adds a cell that holds a list of symbols.
    pub fn push_list(&mut self, symbols: &[String]) {
        self.lists.push(self.cells.len());
        self.cells.push(&serde_json::Value::from(symbols).to_string());
    }
}

/// Named columns of equal length. Messages count its rows from 1.
#[derive(Clone, Debug)]
pub struct Frame {
    name: String,
    header: Vec<String>,
    columns: Vec<Column>,
}

impl Frame {
    /// The frame that messages call `name`.
    pub fn new(name: &str, columns: impl IntoIterator<Item = (String, Column)>) -> Result<Self> {
        let (header, columns): (Vec<_>, Vec<Column>) = columns.into_iter().unzip();
        if columns.is_empty() || columns.iter().any(|c| c.cells.len() != columns[0].cells.len()) {
            return Err(Error::Data(format!("{name} needs one or more columns of equal length")));
        }
        Ok(Self { name: name.to_owned(), header, columns })
    }

    pub(crate) fn rows(&self) -> Rows<'_> {
        Rows { frame: self, read: 0 }
    }
}

pub(crate) struct Rows<'a> {
    frame: &'a Frame,
    /// The rows up to the current one.
    read: usize,
}

impl Table for Rows<'_> {
    fn name(&self) -> &str {
        &self.frame.name
    }

    fn header(&self) -> &[String] {
        &self.frame.header
    }

    fn advance(&mut self) -> Result<bool> {
        let more = self.read < self.frame.columns[0].cells.len();
        self.read += usize::from(more);
        Ok(more)
    }

    fn line(&self) -> usize {
        self.read
    }

    fn cell(&self, column: usize) -> &str {
        self.frame.columns[column].cells.get(self.read.saturating_sub(1))
    }

    fn is_list(&self, column: usize) -> bool {
        self.frame.columns[column].lists.binary_search(&self.read.saturating_sub(1)).is_ok()
    }

    fn header_error(&self, message: &str) -> Error {
        Error::Data(format!("{}: {message}", self.name()))
    }
}
