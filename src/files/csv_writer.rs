//! Writes CSV that is safe to open in a spreadsheet.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

/// Writes rows a cell at a time. A cell is quoted where needed, and text that a spreadsheet would
/// run as a formula gets a leading `'`.
///
/// ```
/// let mut text = Vec::new();
/// let mut csv = mergeforest::CsvWriter::new(&mut text);
/// csv.row(["label", "score"])?;
/// csv.cell("=1+1")?.number(Some(-0.5), 2)?.end_row()?;
/// csv.finish()?;
/// assert_eq!(text, b"label,score\n'=1+1,-0.50\n");
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct CsvWriter<W: Write> {
    writer: csv::Writer<W>,
    cell: String,
}

impl<W: Write> CsvWriter<W> {
    /// A writer with its own buffer.
    pub fn new(out: W) -> Self {
        let writer = csv::WriterBuilder::new().buffer_capacity(1 << 16).from_writer(out);
        Self { writer, cell: String::new() }
    }

    /// Adds a cell to the row.
    pub fn cell(&mut self, value: impl Display) -> io::Result<&mut Self> {
        self.cell.clear();
        write!(self.cell, "{value}").map_err(io::Error::other)?;
        if is_formula(self.cell.trim_start_matches('\'')) {
            self.cell.insert(0, '\'');
        }
        self.writer.write_field(&self.cell).map_err(into_io)?;
        Ok(self)
    }

    /// Adds a cell for each value.
    pub fn cells(&mut self, values: impl IntoIterator<Item: Display>) -> io::Result<&mut Self> {
        values.into_iter().try_fold(self, Self::cell)
    }

    /// Adds a number with this number of decimal `places`, or an empty cell for none.
    pub fn number(&mut self, number: Option<f64>, places: usize) -> io::Result<&mut Self> {
        match number {
            Some(number) => self.cell(format_args!("{number:.places$}")),
            None => self.cell(""),
        }
    }

    /// Ends the row, which must have as many cells as the first.
    pub fn end_row(&mut self) -> io::Result<()> {
        self.writer.write_record([""; 0]).map_err(into_io)
    }

    /// Adds a cell for each value, and ends the row.
    pub fn row(&mut self, values: impl IntoIterator<Item: Display>) -> io::Result<()> {
        self.cells(values)?.end_row()
    }

    /// Passes on the rows so far, for a reader that waits for them.
    pub fn flush(&mut self) -> io::Result<()> {
        self.writer.flush()
    }

    /// Passes on the last rows. Dropping the writer does so too, but hides a failure.
    pub fn finish(mut self) -> io::Result<()> {
        self.flush()
    }
}

/// Whether a spreadsheet would run a cell with this text.
pub(crate) fn is_formula(text: &str) -> bool {
    text.len() > 1
        && text.starts_with(['=', '+', '-', '@', '\t', '\r'])
        && text.parse::<f64>().is_err()
}

/// `cell` without the `'` that a [`CsvWriter`] has put before it, if it has.
pub(crate) fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| is_formula(rest.trim_start_matches('\''))).unwrap_or(cell)
}

/// The crate's own conversion hides the kind, by which callers tell a closed pipe.
fn into_io(error: csv::Error) -> io::Error {
    match error.kind() {
        csv::ErrorKind::Io(cause) => io::Error::new(cause.kind(), error),
        _ => error.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_formulas_are_guarded_and_only_separators_are_quoted() {
        let mut text = Vec::new();
        let mut csv = CsvWriter::new(&mut text);
        csv.row(["-1", "+", "-x", "@a,b", "say \"hi\"", ""]).unwrap();
        csv.finish().unwrap();
        assert_eq!(String::from_utf8(text).unwrap(), "-1,+,'-x,\"'@a,b\",\"say \"\"hi\"\"\",\n");
    }

    #[test]
    fn a_failure_to_write_keeps_its_kind() {
        let mut full = [0; 0];
        let failure = CsvWriter::new(&mut full[..]).row(["x".repeat(1 << 17)]).unwrap_err();
        assert_eq!(failure.kind(), io::ErrorKind::WriteZero);
    }
}
