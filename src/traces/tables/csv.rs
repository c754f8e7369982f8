//! CSV as people save it: any of four separators, a title above the header, empty rows.

use std::cmp::Reverse;

use csv_core::ReadRecordResult;

use super::table::Table;
use crate::error::quoted;
use crate::traces::checks::margins;
use crate::traces::number;
use crate::{Error, Result, Source, limits};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// The header is among this many of the first lines that are not blank.
pub(crate) const HEADER_LINES: usize = 21;

/// The rows of a CSV file under its header. In a live feed, a row is one line.
pub(crate) struct Csv<'a> {
    source: Source<'a>,
    header: Vec<String>,
    header_line: usize,
    row: Row,
    /// The line on which the current row starts.
    line: usize,
    /// Whether a feed's line with an open quote has been refused, and no row has come since.
    after_open_quote: bool,
    /// The rows of data so far.
    rows: u64,
    /// The line and word of the latest row if that looks like a total, and how many rows did.
    total: Option<(usize, String)>,
    totals: u64,
}

impl<'a> Csv<'a> {
    /// Reads up to the first row that `is_header` accepts, under any separator. If there is
    /// none, the inner error holds the cells of the likeliest header, for a message.
    pub(crate) fn open(
        mut source: Source<'a>,
        is_header: impl Fn(&[String]) -> bool,
    ) -> Result<Result<Self, Vec<String>>> {
        let mut widest = Vec::new();
        for _ in 0..HEADER_LINES {
            match source.advance_to_content() {
                Ok(false) => break,
                Err(Error::Line { .. }) if source.is_live() => continue,
                read => read?,
            };
            for (row, header) in headers(source.line()) {
                if is_header(&header) {
                    let (header_line, line) = (source.number(), source.number());
                    let (after_open_quote, rows, total, totals) = Default::default();
                    return Ok(Ok(Self {
                        source,
                        header,
                        header_line,
                        row,
                        line,
                        after_open_quote,
                        rows,
                        total,
                        totals,
                    }));
                } else if header.len() > widest.len() {
                    widest = header;
                }
            }
        }
        Ok(Err(widest))
    }

    fn read_row(&mut self) -> Result<bool> {
        if !self.source.advance_to_content()? {
            return Ok(false);
        }
        self.line = self.source.number();
        if self.after_open_quote && self.source.line().matches('"').count() % 2 == 1 {
            self.after_open_quote = false;
            return Err(
                self.error("this seems to end a cell from an earlier line; send one record a line")
            );
        }
        self.row.clear();
        while !self.row.add_line(self.source.line()) {
            self.after_open_quote = self.source.is_live();
            let too_long = self.row.used > self.source.longest();
            if self.source.is_live() || too_long || !self.source.advance()? {
                return Err(self.error("a quote that opens here is never closed; close it"));
            }
        }
        Ok(true)
    }

    /// Refuses a first row of units.
    fn check_units(&mut self) -> Result<()> {
        if self.rows > 1 || !margins::may_be_units(self.row.cells()) {
            return Ok(());
        }
        let mut below = Row::new(self.row.separator);
        self.source.peek(1)?.iter().for_each(|(_, line)| _ = below.add_line(line));
        let is_above_number = |(unit, cell): (&str, &str)| !unit.is_empty() && number(cell).is_ok();
        // From the right, since the line below has lost any tabs that it starts with.
        if self.row.cells().rev().zip(below.cells().rev()).any(is_above_number) {
            return Err(self.error("this seems to be a row of units; remove it"));
        }
        Ok(())
    }

    /// Refuses a row of totals. It is one if it is the last and no other is like it, which a feed
    /// cannot wait for.
    fn check_total(&mut self) -> Result<()> {
        let word = margins::total(self.row.cells()).filter(|_| self.header.len() > 1);
        self.total = word.filter(|_| self.rows > 1).map(|word| (self.line, word.to_owned()));
        self.totals += u64::from(word.is_some());
        let Some((line, word)) = &self.total else { return Ok(()) };
        let is_sure = word.starts_with(char::is_uppercase)
            && if self.source.is_live() {
                self.totals == 1
            } else {
                word.eq_ignore_ascii_case("subtotal") && self.row.cells().any(str::is_empty)
            };
        if is_sure { Err(self.total_error(*line, word)) } else { Ok(()) }
    }

    fn total_error(&self, line: usize, word: &str) -> Error {
        let message = format!("this seems to be a row of totals, by {}; remove it", quoted(word));
        Error::at(self.name(), line, message)
    }
}

impl Table for Csv<'_> {
    fn name(&self) -> &str {
        self.source.name()
    }

    fn header(&self) -> &[String] {
        &self.header
    }

    fn header_line(&self) -> usize {
        self.header_line
    }

    fn advance(&mut self) -> Result<bool> {
        while self.read_row()? {
            let (found, expected) = (self.row.len, self.header.len());
            let blank_from = |first| (first..found).all(|column| self.cell(column).is_empty());
            let is_rule = self.rows == 0 && margins::is_rule(self.row.cells());
            if blank_from(0) || is_rule || (expected > 1 && self.row.cells().eq(&self.header)) {
                continue;
            } else if found < expected {
                return Err(self.error(&format!(
                    "this row has {found} of the header's {expected} fields; add the missing ones"
                )));
            } else if !blank_from(expected) {
                return Err(self.error(&format!(
                    "this row has {found} fields and the header {expected}; quote cells that hold \
                     the separator"
                )));
            }
            self.after_open_quote = false;
            self.rows += 1;
            return self.check_units().and_then(|()| self.check_total()).map(|()| true);
        }
        match self.total.take().filter(|_| self.totals == 1 && !self.source.is_live()) {
            Some((line, word)) => Err(self.total_error(line, &word)),
            None => Ok(false),
        }
    }

    fn line(&self) -> usize {
        self.line
    }

    fn cell(&self, column: usize) -> &str {
        self.row.cell(column)
    }
}

/// The cells that `line` has as a header under each separator, the most first.
pub(crate) fn headers(line: &str) -> impl Iterator<Item = (Row, Vec<String>)> + use<> {
    let split = |separator| {
        let mut row = Row::new(separator);
        if line.len() <= limits::FEED_LINE_BYTES {
            row.add_line(line);
        }
        let mut cells: Vec<String> = row.cells().map(str::to_owned).collect();
        // Spreadsheets pad rows with empty cells.
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        (row, cells)
    };
    let mut splits = SEPARATORS.map(split);
    splits.sort_by_key(|(_, cells)| Reverse(cells.len()));
    splits.into_iter()
}

/// The cells of one row, parsed a line at a time so that the source alone decides where lines end.
pub(crate) struct Row {
    parser: csv_core::Reader,
    separator: u8,
    /// The text of the cells, and how much of that room is used.
    text: Vec<u8>,
    used: usize,
    /// Where each cell ends, and how many there are.
    ends: Vec<usize>,
    len: usize,
}

impl Row {
    fn new(separator: u8) -> Self {
        let parser = csv_core::ReaderBuilder::new().delimiter(separator).build();
        Self { parser, separator, text: vec![0; 256], used: 0, ends: vec![0; 16], len: 0 }
    }

    fn clear(&mut self) {
        self.parser.reset();
        (self.used, self.len) = (0, 0);
    }

    /// Takes in a line, and says whether that completes the row. If not, a quote is open.
    fn add_line(&mut self, line: &str) -> bool {
        // To the parser, no input means the end of the file.
        for mut input in [line.as_bytes(), b"\n"] {
            while !input.is_empty() {
                let (text, ends) = (&mut self.text[self.used..], &mut self.ends[self.len..]);
                let (result, read, written, ended) = self.parser.read_record(input, text, ends);
                (input, self.used, self.len) =
                    (&input[read..], self.used + written, self.len + ended);
                match result {
                    ReadRecordResult::InputEmpty => {}
                    ReadRecordResult::OutputFull => self.text.resize(2 * self.text.len(), 0),
                    ReadRecordResult::OutputEndsFull => self.ends.resize(2 * self.ends.len(), 0),
                    ReadRecordResult::Record | ReadRecordResult::End => return true,
                }
            }
        }
        false
    }

    fn cell(&self, column: usize) -> &str {
        let ends = &self.ends[..self.len];
        let Some(&end) = ends.get(column) else { return "" };
        let start = column.checked_sub(1).map_or(0, |before| ends[before]);
        // The parser only removes ASCII from valid text.
        trimmed(str::from_utf8(&self.text[start..end]).unwrap_or_default())
    }

    fn cells(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        (0..self.len).map(|column| self.cell(column))
    }
}

/// `cell` without blanks around it. The parser keeps quotes that follow a blank.
fn trimmed(cell: &str) -> &str {
    let inside = || cell.trim().strip_prefix('"')?.strip_suffix('"');
    cell.starts_with(' ').then(inside).flatten().unwrap_or(cell).trim()
}
