//! The records of a live feed, one a line. A damaged line, even one with an open quote, never
//! affects the next, and no line is waited for that the record in hand does not need.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

use mergeforest::files::Text;
use mergeforest::particle::{Columns, Fields, Record};
use mergeforest::settings::Format;
use mergeforest::traces::{self, Purpose, Table};
use mergeforest::{Error, Result, Settings};

/// What messages call the feed.
pub const NAME: &str = "stdin";

/// The longest line, in bytes.
const LONGEST: usize = 1 << 20;

/// The header of a CSV feed must be among its first so many lines.
const HEADER_LINES: usize = 21;

/// What one line held. An error here concerns that line alone.
pub type Parsed = Result<Vec<Record>, String>;

/// Lines that are not blank, ended by LF, CRLF or CR.
struct Lines<R> {
    source: R,
    number: usize,
    after_cr: bool,
}

impl<R: BufRead> Lines<R> {
    fn next(&mut self) -> Result<Option<(usize, Result<String, String>)>> {
        let failed = |source| Error::Io { action: "read", path: NAME.to_owned(), source };
        let mut line = Vec::new();
        loop {
            let byte = self.source.by_ref().bytes().next().transpose().map_err(failed)?;
            match (byte, std::mem::replace(&mut self.after_cr, byte == Some(b'\r'))) {
                (Some(b'\n'), true) => {}
                (None | Some(b'\n' | b'\r'), _) => {
                    self.number += 1;
                    if !line.trim_ascii().is_empty() {
                        return Ok(Some((self.number, text(line))));
                    }
                    if byte.is_none() {
                        return Ok(None);
                    }
                    line.clear();
                }
                (Some(byte), _) if line.len() <= LONGEST => line.push(byte),
                (Some(_), _) => {}
            }
        }
    }
}

fn text(line: Vec<u8>) -> Result<String, String> {
    if line.len() > LONGEST {
        return Err(format!("this line is longer than the limit of {} MiB", LONGEST >> 20));
    }
    let text = String::from_utf8(line).ok().filter(|text| !text.contains('\0'));
    text.ok_or_else(|| "this is not UTF-8 text; send it as UTF-8".to_owned())
}

/// The cause alone, since a parser that sees one line does not know its number.
fn cause(error: Error) -> String {
    match error {
        Error::Line { message, .. } => message,
        other => other.to_string(),
    }
}

/// Bytes that a [`Table`] reads as they are handed over. It ends whenever they run out.
#[derive(Clone, Default)]
struct Tray(Rc<RefCell<VecDeque<u8>>>);

impl Tray {
    fn put(&self, line: &str) {
        self.0.borrow_mut().extend(line.bytes().chain([b'\n']));
    }
}

impl Read for Tray {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.borrow_mut().read(buffer)
    }
}

struct Csv {
    header: String,
    fields: Fields,
    tray: Tray,
    table: Table<BufReader<Tray>>,
    columns: Columns,
    /// Whether a line with an open quote has been refused, and no record has come since.
    in_quote: bool,
}

impl Csv {
    fn open(header: &str, fields: &Fields, purpose: Purpose) -> Result<Self> {
        let tray = Tray::default();
        tray.put(header);
        let (table, columns) = fields.open(NAME, BufReader::new(tray.clone()), purpose)?;
        Ok(Self {
            header: header.to_owned(),
            fields: fields.clone(),
            tray,
            table,
            columns,
            in_quote: false,
        })
    }

    fn parse(&mut self, line: &str) -> Result<Option<Record>> {
        let unpaired = line.matches('"').count() % 2 == 1;
        if self.in_quote && unpaired {
            self.in_quote = false;
            return Err(Error::Data(
                "this seems to end a cell from an earlier line; send one record a line".to_owned(),
            ));
        }
        let in_quote = std::mem::take(&mut self.in_quote) || unpaired;
        self.tray.put(line);
        let no_row = match self.table.next_row() {
            Ok(Some(row)) => return self.columns.record(&row).map(Some),
            other => other.map(|_| None),
        };
        // The table may have run into the end of the tray.
        *self = Self { in_quote, ..Self::open(&self.header, &self.fields, Purpose::Predict)? };
        no_row
    }
}

enum Layout {
    Csv(Box<Csv>),
    /// The settings name the format.
    Traces(Box<Settings>),
}

pub struct Feed<R> {
    lines: Lines<R>,
    /// Lines that were read to tell the format.
    ahead: VecDeque<(usize, Result<String, String>)>,
    layout: Layout,
}

impl<R: BufRead> Feed<R> {
    /// Reads up to the header of a feed of CSV records. An empty feed gives nothing.
    pub fn of_records(source: R, fields: &Fields, purpose: Purpose) -> Result<Option<Self>> {
        let (mut lines, mut head) = (Lines { source, number: 0, after_cr: false }, String::new());
        for _ in 0..HEADER_LINES {
            let Some((number, line)) = lines.next()? else { break };
            let line = line.unwrap_or_default();
            match Csv::open(&line, fields, purpose) {
                Ok(csv) => {
                    super::mixture::warn_of_absent(&csv.columns, NAME);
                    let layout = Layout::Csv(csv.into());
                    return Ok(Some(Self { lines, ahead: VecDeque::new(), layout }));
                }
                Err(Error::Line { file, message, .. }) => {
                    return Err(Error::Line { file, line: number, message });
                }
                Err(_) => head += &(line + "\n"),
            }
        }
        match fields.open(NAME, head.as_bytes(), purpose) {
            Err(no_header) if !head.is_empty() => Err(no_header),
            _ => Ok(None),
        }
    }

    /// A feed of traces. Under `format=auto` it is plain lines, unless it starts with two numbers
    /// and then a trace that states its length.
    pub fn of_traces(source: R, settings: &Settings) -> Result<Option<Self>> {
        let (mut settings, asked) = (settings.clone(), settings.run.format);
        if asked == Format::Csv {
            return Err(Error::Setting(
                "a stream of traces has one a line; for CSV records, set `fields`".to_owned(),
            ));
        }
        let mut lines = Lines { source, number: 0, after_cr: false };
        let Some(first) = lines.next()? else { return Ok(None) };
        let numbers = |line: &Result<String, String>| -> Vec<Option<usize>> {
            let words = line.as_deref().unwrap_or_default().split_whitespace();
            words.map(|word| word.split(':').next()?.parse().ok()).collect()
        };
        let headed = asked != Format::Lines && matches!(numbers(&first.1)[..], [Some(_), Some(_)]);
        let mut ahead = VecDeque::from([first]);
        if asked == Format::Auto {
            ahead.extend(if headed { lines.next()? } else { None });
            let second = ahead.get(1).map(|(_, line)| numbers(line)).unwrap_or_default();
            settings.run.format = match second[..] {
                [_, Some(length), ref rest @ ..] if length == rest.len() => Format::Abbadingo,
                [Some(length), ref rest @ ..] if length == rest.len() => Format::Pautomac,
                _ => Format::Lines,
            };
        }
        if headed && settings.run.format != Format::Lines {
            ahead.pop_front();
        }
        Ok(Some(Self { lines, ahead, layout: Layout::Traces(settings.into()) }))
    }

    /// The next line's number and records. It has several if it is cut into windows.
    pub fn next(&mut self) -> Result<Option<(usize, Parsed)>> {
        let line = self.ahead.pop_front().map_or_else(|| self.lines.next(), |line| Ok(Some(line)));
        let Some((number, line)) = line? else { return Ok(None) };
        let parse = |line: String| match &mut self.layout {
            Layout::Csv(csv) => csv.parse(&line).map(Vec::from_iter).map_err(cause),
            Layout::Traces(settings) => traces_in(&line, settings).map_err(cause),
        };
        Ok(Some((number, line.and_then(parse))))
    }
}

fn traces_in(line: &str, settings: &Settings) -> Result<Vec<Record>> {
    // Without a header above it, an empty trace would be taken for one.
    let header = if settings.run.format == Format::Lines { "" } else { "1 1\n" };
    let text = Text::new(NAME, &format!("{header}{line}"));
    let sample = traces::parse(&text, settings, Purpose::Learn)?;
    Ok((0..sample.len()).map(|index| Record::of_trace(&sample, index)).collect())
}
