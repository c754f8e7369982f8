//! CSV as people save it: any of four separators, a title above the header, empty rows.

use std::io::{self, BufRead, BufReader, Read};

use csv::{ByteRecord, StringRecord};

use crate::{Error, Result};

const SEPARATORS: [u8; 4] = *b",;\t|";

/// Rows of title that may stand above the header.
const TITLE_ROWS: usize = 20;

/// The rows of a CSV file under its header. It reads no further than asked, so it suits a pipe.
pub struct Table<R> {
    name: String,
    header: Vec<String>,
    header_line: usize,
    reader: csv::Reader<io::Chain<BufReader<LineFeeds<R>>, &'static [u8]>>,
    record: StringRecord,
}

/// A row of a [`Table`], with a cell for each column.
pub struct Row<'a> {
    /// The line on which it starts.
    pub line: usize,
    record: &'a StringRecord,
}

impl<'a> Row<'a> {
    /// The cell in `column`, trimmed.
    pub fn cell(&self, column: usize) -> &'a str {
        trimmed(self.record.get(column).unwrap_or_default())
    }
}

impl<R: Read> Table<R> {
    /// Reads up to the first row that `is_header` accepts, under any separator. If there is
    /// none, the inner error holds the cells of the likeliest header, for a message.
    pub fn open(
        name: &str,
        source: R,
        is_header: impl Fn(&[String]) -> bool,
    ) -> Result<Result<Self, Vec<String>>> {
        let mut source = BufReader::new(LineFeeds { source, after_cr: false });
        let mut widest = Vec::new();
        let (mut header_line, mut titles) = (0, 0);
        while titles <= TITLE_ROWS {
            let mut line = Vec::new();
            if source.read_until(b'\n', &mut line).map_err(|cause| failed(name, cause))? == 0 {
                break;
            }
            header_line += 1;
            titles += usize::from(!line.trim_ascii().is_empty());
            let mut splits = SEPARATORS.map(|separator| (separator, cells(&line, separator)));
            splits.sort_by_key(|(_, cells)| std::cmp::Reverse(cells.len()));
            for (separator, header) in splits {
                if is_header(&header) {
                    // The added line end and mark show whether the last quote was closed.
                    let reader = dialect(separator).from_reader(source.chain(END.as_bytes()));
                    let (name, record) = (name.to_owned(), StringRecord::new());
                    return Ok(Ok(Self { name, header, header_line, reader, record }));
                }
                if header.len() > widest.len() {
                    widest = header;
                }
            }
        }
        Ok(Err(widest))
    }

    /// The cells of the header, trimmed.
    pub fn header(&self) -> &[String] {
        &self.header
    }

    /// The line of the header.
    pub fn header_line(&self) -> usize {
        self.header_line
    }

    /// The next row that is not empty. After an [`Error::Line`], the rows below can still be read.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>> {
        loop {
            let read = self.reader.read_record(&mut self.record);
            let line = self.line_of_record();
            match read.map_err(csv::Error::into_kind) {
                Ok(true) => {}
                Ok(false) => return Ok(None),
                Err(csv::ErrorKind::Io(cause)) => return Err(failed(&self.name, cause)),
                Err(_) => {
                    return Err(Error::at(
                        &self.name,
                        line,
                        "this is not UTF-8 text; save it as UTF-8",
                    ));
                }
            }
            let (found, expected) = (self.record.len(), self.header.len());
            let blank_from =
                |first| self.record.iter().skip(first).all(|cell| cell.trim().is_empty());
            let repeats_header =
                || expected > 1 && self.record.iter().map(str::trim).eq(&self.header);
            let problem = match self.record.as_slice() {
                "\0" => continue,
                row if row.ends_with(END) => {
                    "a quote that opens here is never closed; close it".to_owned()
                }
                _ if blank_from(0) || repeats_header() => continue,
                _ if found < expected => format!(
                    "this row has {found} of the header's {expected} fields; add the missing ones"
                ),
                _ if !blank_from(expected) => format!(
                    "this row has {found} fields and the header {expected}; quote cells that hold the separator"
                ),
                _ => return Ok(Some(Row { line, record: &self.record })),
            };
            return Err(Error::at(&self.name, line, problem));
        }
    }

    /// The reader places a record before the blank lines that precede it, so count back from
    /// its end.
    fn line_of_record(&self) -> usize {
        let start = self.record.position().map_or(1, |start| start.line() as usize);
        let inside = self.record.as_slice().bytes().filter(|&byte| byte == b'\n').count();
        let end = self.reader.position().line() as usize;
        let closed = !self.record.as_slice().ends_with(END);
        self.header_line + start.max(end.saturating_sub(inside + usize::from(closed)))
    }
}

const END: &str = "\n\0";

fn failed(name: &str, cause: io::Error) -> Error {
    Error::reading(name.as_ref(), cause)
}

fn dialect(separator: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder
}

fn cells(line: &[u8], separator: u8) -> Vec<String> {
    let mut record = ByteRecord::new();
    // Reading from memory with flexible rows cannot fail.
    let _ = dialect(separator).from_reader(line).read_byte_record(&mut record);
    let mut cells: Vec<String> =
        record.iter().map(|cell| trimmed(&String::from_utf8_lossy(cell)).to_owned()).collect();
    // Spreadsheets pad rows with empty cells.
    while cells.last().is_some_and(String::is_empty) {
        cells.pop();
    }
    cells
}

/// Reads CRLF and CR as LF, which is the only line end that the CSV reader counts.
struct LineFeeds<R> {
    source: R,
    after_cr: bool,
}

impl<R: Read> Read for LineFeeds<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            let (read, mut kept) = (self.source.read(buffer)?, 0);
            for position in 0..read {
                let byte = buffer[position];
                buffer[kept] = if byte == b'\r' { b'\n' } else { byte };
                kept += usize::from(!(self.after_cr && byte == b'\n'));
                self.after_cr = byte == b'\r';
            }
            if kept > 0 || read == 0 {
                return Ok(kept);
            }
        }
    }
}

/// `cell` without blanks around it. The CSV reader keeps quotes that follow a blank.
fn trimmed(cell: &str) -> &str {
    let inside = cell.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inside.filter(|_| cell.starts_with(' ')).unwrap_or(cell).trim()
}

/// Whether most `lines` have commas or semicolons that could separate columns: equally many on
/// each, or with no blank that would separate symbols.
pub(super) fn looks_like_one(lines: &[&str]) -> bool {
    [',', ';'].into_iter().any(|separator| {
        let count = |line: &str| line.matches(separator).count();
        let last = lines.last().map_or(0, |line| count(line));
        let tabular =
            |line: &&&str| count(line) > 0 && (count(line) == last || !line.contains(' '));
        lines.iter().filter(tabular).count() * 4 > lines.len() * 3
    })
}
