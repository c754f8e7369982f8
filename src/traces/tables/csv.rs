//! CSV as people save it: any of several separators, a title above the header, empty rows.

use std::cmp::Reverse;

use csv_core::ReadRecordResult;

use super::table::Table;
use crate::files::unguarded;
use crate::{Error, Result, Source, limits};

const SEPARATORS: [u8; 5] = *b",;\t| ";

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
    /// Whether the header stood in a comment, as in the logs of Zeek and the W3C. Lines that start with `#` are
    /// then no rows, and `-` is no value.
    has_comments: bool,
    /// Whether a rule has been drawn, as SQL clients do.
    has_rules: bool,
    /// Whether a `'` before a formula is part of its cell, as it is for FlexFringe.
    keeps_guards: bool,
}

impl<'a> Csv<'a> {
    /// Reads up to the first row that `is_header` accepts, under any separator. If there is
    /// none, the inner error holds the cells of the likeliest header, for a message.
    pub(crate) fn open(
        mut source: Source<'a>,
        has_header: bool,
        keeps_guards: bool,
        is_header: impl Fn(&[String]) -> bool,
    ) -> Result<Result<Self, Vec<String>>> {
        let (mut widest, mut count, mut tried) =
            ((false, Vec::new()), if source.is_live() { 1 } else { HEADER_LINES }, 0);
        let (header_line, last_line, row, header, has_comments) = loop {
            let lines = source.peek(count)?;
            let mut found = Vec::new();
            for (place, (number, line)) in
                lines.iter().enumerate().skip(tried).take(if has_header { count } else { 1 })
            {
                // A cell of the header may have line breaks.
                let mut open = false;
                let more = lines[place..].iter().position(|(_, line)| {
                    open ^= line.matches('"').count() % 2 == 1;
                    !open
                });
                let own = &lines[place..=place + more.unwrap_or(0)];
                let (comment, text) =
                    (commented(line), Vec::from_iter(own.iter().map(|line| &*line.1)).join(" "));
                for (row, mut header) in headers(comment.unwrap_or(&text)) {
                    if !has_header {
                        header = (1..=row.len).map(|column| column.to_string()).collect();
                    }
                    if is_header(&header) {
                        found.push((*number, own[own.len() - 1].0, row, header, comment.is_some()));
                    } else if (comment.is_some(), header.len()) > (widest.0, widest.1.len())
                        && (row.separator != b' ' || comment.is_some())
                    {
                        widest = (comment.is_some(), header);
                    }
                }
            }
            // The words of a title could pass for a header with blanks between its cells.
            if let Some(first) =
                found.into_iter().min_by_key(|it| (it.2.separator == b' ' && !it.4, it.0))
            {
                break first;
            } else if lines.len() < count || count == HEADER_LINES || !has_header {
                return Ok(Err(widest.1));
            }
            (tried, count) = (count, count + 1);
        };
        let mut table = Self {
            source,
            header,
            header_line,
            row,
            line: header_line,
            after_open_quote: false,
            has_comments,
            has_rules: false,
            keeps_guards,
        };
        // Trimming has taken any tabs from the start of the line, though they part blank cells.
        while table.source.number() < last_line && has_header {
            match table.source.advance() {
                Ok(false) => break,
                Err(Error::Line { .. }) if table.source.is_live() => {}
                read => drop(read?),
            }
            if table.source.number() == header_line && table.row.separator == b'\t' && !has_comments
            {
                let blanks = table.source.line().bytes().take_while(|&byte| byte == b'\t').count();
                table.header.splice(0..0, vec![String::new(); blanks]);
            }
        }
        Ok(Ok(table))
    }

    /// Whether the current line holds no data, though it is not blank.
    fn is_aside(&mut self) -> Result<bool> {
        let line = self.source.line().trim();
        if self.has_comments && line.starts_with('#') {
            let is_other = |fields| headers(fields).all(|(_, header)| header != self.header);
            if commented(line).is_some_and(is_other) {
                return Err(self.error(
                    "the columns change here; split the file at this line, and give both parts",
                ));
            }
            return Ok(true);
        }
        let is_rule =
            line.bytes().all(|byte| b"-+|:= \t,;".contains(&byte)) && line.contains("---");
        self.has_rules |= is_rule;
        let is_count = || {
            line.trim_start_matches('(')
                .split_once(" row")
                .is_some_and(|(rows, _)| rows.parse::<u64>().is_ok())
        };
        Ok(is_rule || self.has_rules && is_count())
    }

    fn read_row(&mut self) -> Result<bool> {
        loop {
            if !self.source.advance_to_content()? {
                return Ok(false);
            }
            self.line = self.source.number();
            if !self.is_aside()? {
                break;
            }
        }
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
            if blank_from(0) || (expected > 1 && self.row.cells().eq(&self.header)) {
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
            return Ok(true);
        }
        Ok(false)
    }

    fn line(&self) -> usize {
        self.line
    }

    fn cell(&self, column: usize) -> &str {
        match self.row.cell(column) {
            "-" if self.has_comments => "",
            cell if self.keeps_guards => cell,
            cell => unguarded(cell),
        }
    }
}

/// The names in `line`, if it is a comment that lists the fields.
pub(crate) fn commented(line: &str) -> Option<&str> {
    let (mark, names) = line.split_at_checked("#fields".len())?;
    mark.eq_ignore_ascii_case("#fields").then(|| names.trim_start_matches(':').trim())
}

/// The cells that `line` has as a header under each separator: the most first, and blanks last.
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
    splits.sort_by_key(|(row, cells)| (row.separator == b' ', Reverse(cells.len())));
    splits.into_iter()
}

/// The cells of one row, parsed a line at a time so that the source alone decides where lines end.
pub(crate) struct Row {
    parser: csv_core::Reader,
    pub(crate) separator: u8,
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
        let aligned;
        let line = if self.separator == b' ' {
            aligned = Vec::from_iter(line.split_whitespace()).join(" ");
            &aligned
        } else {
            line
        };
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

    fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.len).map(|column| self.cell(column))
    }
}

/// `cell` without blanks around it. The parser keeps quotes that follow a blank.
fn trimmed(cell: &str) -> &str {
    let inside = || cell.trim().strip_prefix('"')?.strip_suffix('"');
    cell.starts_with(' ').then(inside).flatten().unwrap_or(cell).trim()
}
