//! Rows whose cells have names, whichever format they come in.

use rustc_hash::FxHashMap;

use crate::Error;

/// The rows of a CSV, JSON or XES file or of a raw log, one at a time.
pub(crate) trait Table {
    /// What messages call the file.
    fn name(&self) -> &str;

    /// How many files came before that of the current row.
    fn earlier_files(&self) -> usize {
        0
    }

    /// The names of the columns. A format without a header gives those of its first rows.
    fn header(&self) -> &[String];

    /// The line of the header.
    fn header_line(&self) -> usize {
        1
    }

    /// Adds a column that the first rows lack, if the format lets later rows have it.
    fn add_column(&mut self, _name: &str) -> Option<usize> {
        None
    }

    /// Moves to the next row that is not empty, if there is one.
    fn advance(&mut self) -> Result<bool, Error>;

    /// The line on which the current row starts.
    fn line(&self) -> usize;

    /// The current row's cell in `column`, trimmed. It is empty where the row has no value.
    fn cell(&self, column: usize) -> &str;

    /// Whether that cell is a JSON list.
    fn is_list(&self, _column: usize) -> bool {
        false
    }

    /// Whether the row has no such cell at all, not even a blank one.
    fn lacks(&self, _column: usize) -> bool {
        false
    }

    /// The trace of the current row, in a format that groups events by itself.
    fn group(&self) -> Option<Group> {
        None
    }

    /// The columns that the file itself says make the kind of an event, if they are not just its name.
    fn classifier(&self) -> Option<&[String]> {
        None
    }

    /// What the user should hear about it, once all rows are read.
    fn remarks(&self) -> Vec<String> {
        Vec::new()
    }

    /// An error in the current row.
    fn error(&self, message: &str) -> Error {
        Error::at(self.name(), self.line(), message)
    }

    /// An error in the header.
    fn header_error(&self, message: &str) -> Error {
        Error::at(self.name(), self.header_line(), message)
    }
}

/// The columns of a format without a header, in the order in which they were met.
#[derive(Default)]
pub(crate) struct Keys {
    names: Vec<String>,
    columns: FxHashMap<String, usize>,
}

impl Keys {
    pub(crate) fn names(&self) -> &[String] {
        &self.names
    }

    pub(crate) fn column(&self, name: &str) -> Option<usize> {
        self.columns.get(name).copied()
    }

    /// The column called `name`. If it is new, the row of `cells` gets an empty one for it.
    pub(crate) fn add<T: Default>(&mut self, name: &str, cells: &mut Vec<T>) -> usize {
        self.column(name).unwrap_or_else(|| {
            self.columns.insert(name.to_owned(), self.names.len());
            self.names.push(name.to_owned());
            cells.push(T::default());
            self.names.len() - 1
        })
    }
}

/// A trace that the format marks out.
#[derive(Clone, Copy)]
pub(crate) struct Group {
    /// Its number in the file, from 0.
    pub(crate) number: usize,
    pub(crate) line: usize,
    /// Whether it has no events, and the row only stands for it.
    pub(crate) is_empty: bool,
    /// Whether the row is its last.
    pub(crate) is_last: bool,
}
