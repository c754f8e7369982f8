//! Turns the bytes of a file or a live feed into lines of text. All input comes through here.

use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::{decode, workbook};
use crate::error::Fix;
use crate::{Error, Result, limits};

/// The most bytes asked for in one read.
const CHUNK: usize = 1 << 16;

/// Looking ahead stops at the line that passes this number of bytes.
const LOOKAHEAD_BYTES: usize = 4 << 20;

/// A pipe with up to this many bytes is held in memory, so that it can be read [again](Source::again).
const HELD_BYTES: u64 = 16 << 20;

/// Where the bytes are, if they can be read more than once.
#[derive(Clone)]
enum Store<'a> {
    File(PathBuf),
    Held(Rc<[u8]>),
    Text(&'a str),
    None,
}

/// Text that is read a line at a time, in memory that does not grow with it.
///
/// The bytes are UTF-8, or UTF-16 after a byte order mark, unless the setting `encoding` names another.
/// They may be gzipped, or a workbook. LF, CRLF and CR each end a line.
pub struct Source<'a> {
    name: String,
    store: Store<'a>,
    /// The files whose traces follow those of this one.
    later: Vec<Self>,
    /// Those of a pipe as they come, and of any source the text once it `is_decoded`.
    bytes: Box<dyn Read + 'a>,
    is_decoded: bool,
    /// Whether the user could name an encoding, and has not.
    may_have_encoding: bool,
    live: bool,
    /// What has been read, with LF for every line end. The part before `start` is used up.
    buffer: Vec<u8>,
    start: usize,
    /// The number of bytes read, and the last of them.
    total: u64,
    last_byte: Option<u8>,
    ended: bool,
    /// The current line and its number.
    line: String,
    number: usize,
}

impl<'a> Source<'a> {
    /// Opens a file.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let name = path.display().to_string();
        let file = File::open(path).map_err(|cause| Error::reading(path, cause))?;
        match file.metadata() {
            Ok(metadata) if metadata.len() > limits::FILE_BYTES => Err(too_large(&name)),
            // It is closed until it is read, since there may be thousands.
            Ok(metadata) if metadata.is_file() && !path.starts_with("/dev") => {
                Ok(Self::of(&name, Store::File(path.to_owned())))
            }
            _ => Self::new(&name, file),
        }
    }

    /// The `bytes` of a file that messages call `name`. This waits for the first few million.
    pub fn new(name: &str, mut bytes: impl Read + 'a) -> Result<Self> {
        let mut first = Vec::new();
        let read = bytes.by_ref().take(HELD_BYTES).read_to_end(&mut first);
        if (read.map_err(|cause| Error::reading(name.as_ref(), cause))? as u64) < HELD_BYTES {
            return Ok(Self::of(name, Store::Held(first.into())));
        }
        Ok(Self {
            bytes: Box::new(io::Cursor::new(first).chain(bytes)),
            ..Self::of(name, Store::None)
        })
    }

    /// As [`new`](Self::new), for a feed that may never end. No line is waited for before it is
    /// needed, and a damaged line does not affect the next.
    pub fn live(name: &str, bytes: impl Read + 'a) -> Result<Self> {
        Ok(Self { live: true, bytes: Box::new(bytes), ..Self::of(name, Store::None) })
    }

    /// The same source, whose traces go on in the `later` ones. Rows with one id are one trace in
    /// whichever of them they stand.
    #[must_use]
    pub fn followed_by(mut self, later: impl IntoIterator<Item = Self>) -> Self {
        self.later.extend(later);
        self
    }

    pub(crate) fn of_text(name: &str, text: &'a str) -> Self {
        Self::of(name, Store::Text(text))
    }

    fn of(name: &str, store: Store<'a>) -> Self {
        Self {
            name: name.to_owned(),
            store,
            later: Vec::new(),
            bytes: Box::new(io::empty()),
            is_decoded: false,
            may_have_encoding: false,
            live: false,
            buffer: Vec::new(),
            start: 0,
            total: 0,
            last_byte: None,
            ended: false,
            line: String::new(),
            number: 0,
        }
    }

    /// The same source from its start, if it can be read twice.
    pub(crate) fn again(&self) -> Option<Self> {
        let later = self.later.iter().map(Self::again).collect::<Option<_>>()?;
        (!matches!(self.store, Store::None))
            .then(|| Self { later, ..Self::of(&self.name, self.store.clone()) })
    }

    /// Takes away the sources that follow it.
    pub(crate) fn take_later(&mut self) -> Vec<Self> {
        std::mem::take(&mut self.later)
    }

    /// Says which `encoding` the bytes have, or which `sheet` to read if they are a workbook. It has no
    /// effect once reading has begun.
    pub(crate) fn decode(&mut self, encoding: Option<&str>, sheet: Option<&str>) -> Result<()> {
        if std::mem::replace(&mut self.is_decoded, true) {
            return Ok(());
        }
        let (name, piped) = (&self.name, std::mem::replace(&mut self.bytes, Box::new(io::empty())));
        let failed = |cause| Error::reading(name.as_ref(), cause);
        let mut bytes: Box<dyn Read + 'a> = match &self.store {
            Store::File(path) => Box::new(File::open(path).map_err(failed)?),
            Store::Held(bytes) => Box::new(io::Cursor::new(bytes.clone())),
            Store::None => piped,
            &Store::Text(text) => {
                self.bytes = Box::new(text.as_bytes());
                return Ok(());
            }
        };
        if !self.live {
            bytes = decode::within(bytes, limits::FILE_BYTES)
                .map_err(failed)?
                .ok_or_else(|| too_large(name))?;
        }
        let mut bytes = decode::unpacked(bytes).map_err(failed)?;
        let start = bytes.fill_buf().map_err(failed)?;
        self.bytes = if !self.live && workbook::MARKS.iter().any(|mark| start.starts_with(mark)) {
            let mut book = Vec::new();
            bytes.take(limits::WORKBOOK_BYTES).read_to_end(&mut book).map_err(failed)?;
            Box::new(io::Cursor::new(workbook::as_csv(name, &book, sheet)?))
        } else {
            decode::as_utf8(bytes, encoding).map_err(failed)?
        };
        self.may_have_encoding = encoding.is_none() && !self.live;
        Ok(())
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn is_live(&self) -> bool {
        self.live
    }

    /// The current line, without its end.
    pub(crate) fn line(&self) -> &str {
        &self.line
    }

    /// The number of the current line, from 1.
    pub(crate) fn number(&self) -> usize {
        self.number
    }

    /// An error in the current line.
    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        Error::at(&self.name, self.number, message)
    }

    /// Moves to the next line, if there is one. After an [`Error::Line`], it can go on.
    pub(crate) fn advance(&mut self) -> Result<bool> {
        let Some(length) = self.line_length(0, self.longest())? else { return Ok(false) };
        self.number += 1;
        self.line.clear();
        let bytes = &self.buffer[self.start..][..length];
        let read = self.text_of(bytes, self.number).map(|text| self.line.push_str(text));
        if read.is_ok() {
            self.start += length + 1;
        } else if self.live {
            self.skip_line()?;
        }
        read.map(|()| true)
    }

    /// Moves to the next line that is not blank, if there is one.
    pub(crate) fn advance_to_content(&mut self) -> Result<bool> {
        while self.advance()? {
            if !self.line.trim_start().is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The next `count` lines that are not blank, trimmed and with their numbers. They stay unread.
    /// There are fewer at the end of the text, and where they are very long.
    pub(crate) fn peek(&mut self, count: usize) -> Result<Vec<(usize, String)>> {
        let (mut lines, mut offset, mut number) = (Vec::new(), 0, self.number);
        while lines.len() < count
            && offset < LOOKAHEAD_BYTES
            && let Some(length) = self.line_length(offset, self.longest())?
        {
            number += 1;
            match self.text_of(&self.buffer[self.start + offset..][..length], number) {
                Ok(text) if text.trim_start().is_empty() => {}
                Ok(text) => lines.push((number, text.trim().to_owned())),
                Err(cause) if !self.live => return Err(cause),
                Err(_) if length > self.longest() => break,
                Err(_) => {}
            }
            offset += length + 1;
        }
        Ok(lines)
    }

    /// The first few bytes of the next line that is not blank, however long that is. The blank
    /// lines are used up.
    pub(crate) fn peek_start(&mut self) -> Result<&[u8]> {
        const FEW: usize = 1024;
        while let Some(length) = self.line_length(0, FEW)? {
            let line = self.start..self.start + length;
            if length > FEW || !self.buffer[line.clone()].trim_ascii().is_empty() {
                return Ok(self.buffer[line].trim_ascii_start());
            }
            self.consume(length + 1);
        }
        Ok(&[])
    }

    /// Some of the bytes that are left, for a format that is not made of lines. There are none only
    /// at the end.
    pub(crate) fn unread(&mut self) -> Result<&[u8]> {
        while self.start == self.buffer.len() && self.fill()? {}
        Ok(&self.buffer[self.start..])
    }

    /// Uses up some of the [`unread`](Self::unread) `bytes`, and counts the lines that they end.
    pub(crate) fn consume(&mut self, bytes: usize) {
        self.number += memchr::memchr_iter(b'\n', &self.buffer[self.start..][..bytes]).count();
        self.start += bytes;
    }

    /// Whether nothing but blank lines is left. This waits for one that is not.
    pub(crate) fn is_blank(&mut self) -> Result<bool> {
        self.peek_start().map(<[u8]>::is_empty)
    }

    /// All the text, however long its lines are.
    pub(crate) fn into_string(mut self) -> Result<String> {
        while self.fill()? {}
        let bytes = std::mem::take(&mut self.buffer);
        let not_text = |bytes: &[u8], at: usize| {
            self.not_text(&bytes[at..=at], memchr::memchr_iter(b'\n', &bytes[..at]).count() + 1)
        };
        if let Some(position) = memchr::memchr(0, &bytes) {
            return Err(not_text(&bytes, position));
        }
        String::from_utf8(bytes)
            .map_err(|bad| not_text(bad.as_bytes(), bad.utf8_error().valid_up_to()))
    }

    /// Some of its `bytes`, which start on `line`, as text.
    pub(crate) fn text_of<'b>(&self, bytes: &'b [u8], line: usize) -> Result<&'b str> {
        let is_binary = memchr::memchr(0, bytes).is_some();
        if bytes.len() > self.longest() && !is_binary {
            let message =
                format!("this line is longer than the limit of {} MiB", self.longest() >> 20);
            return Err(Error::at(&self.name, line, message));
        }
        simdutf8::basic::from_utf8(bytes)
            .ok()
            .filter(|_| !is_binary)
            .ok_or_else(|| self.not_text(bytes, line))
    }

    fn not_text(&self, bytes: &[u8], line: usize) -> Error {
        if !self.may_have_encoding {
            return Error::at(&self.name, line, format!("{NOT_TEXT}; save it as UTF-8"));
        }
        let fix = Fix::new(
            "encoding",
            "windows-1252",
            "if it is in a language of Western Europe or the Americas",
        );
        let cause = format!("{NOT_TEXT}; if it is text, name its encoding with --encoding");
        Error::unclear(&self.name, line, cause, (!bytes.contains(&0)).then_some(fix))
    }

    /// The most bytes in a line.
    pub(crate) fn longest(&self) -> usize {
        if self.live { limits::FEED_LINE_BYTES } else { limits::LINE_BYTES }
    }

    /// The length of the line that starts `offset` bytes ahead, if there is one. The search gives
    /// up with any length above `longest`.
    fn line_length(&mut self, offset: usize, longest: usize) -> Result<Option<usize>> {
        let mut searched = 0;
        loop {
            let rest = &self.buffer[self.start + offset..];
            if let Some(position) = memchr::memchr(b'\n', &rest[searched..]) {
                return Ok(Some(searched + position));
            }
            searched = rest.len();
            if searched > longest {
                return Ok(Some(searched));
            } else if !self.fill()? {
                return Ok(None);
            }
        }
    }

    /// Drops the rest of a line without holding it in memory.
    fn skip_line(&mut self) -> Result<()> {
        while let Some(length) = self.line_length(0, 0)? {
            self.start += length;
            if self.buffer.get(self.start).is_some() {
                self.start += 1;
                break;
            }
        }
        Ok(())
    }

    /// Reads more bytes, unless the end was reached before. The last line gets an end too.
    fn fill(&mut self) -> Result<bool> {
        if self.ended {
            return Ok(false);
        } else if !self.is_decoded {
            self.decode(None, None)?;
            self.may_have_encoding = false;
        }
        self.buffer.drain(..std::mem::take(&mut self.start));
        let mut chunk = [0; CHUNK];
        let chunk = match self.bytes.read(&mut chunk) {
            Ok(read) => &chunk[..read],
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => return Ok(true),
            Err(cause) => return Err(Error::reading(self.name.as_ref(), cause)),
        };
        self.total += chunk.len() as u64;
        if self.total > limits::FILE_BYTES && !self.live {
            return Err(too_large(&self.name));
        }
        self.ended = chunk.is_empty();
        if self.ended && !matches!(self.last_byte, None | Some(b'\n' | b'\r')) {
            self.buffer.push(b'\n');
        }
        // A CR ends its line at once, since an LF may never come. An LF that does is dropped.
        let (mut from, mut after_cr) = (0, self.last_byte == Some(b'\r'));
        for to in memchr::memchr_iter(b'\r', chunk).chain([chunk.len()]) {
            let piece = &chunk[from..to];
            self.buffer.extend(piece.strip_prefix(b"\n").filter(|_| after_cr).unwrap_or(piece));
            self.buffer.extend((to < chunk.len()).then_some(b'\n'));
            (from, after_cr) = (to + 1, true);
        }
        self.last_byte = chunk.last().copied();
        Ok(true)
    }
}

impl fmt::Debug for Source<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Source({}:{})", self.name, self.number)
    }
}

const NOT_TEXT: &str = "this is not UTF-8 text";

fn too_large(name: &str) -> Error {
    let limit = limits::FILE_BYTES >> 30;
    Error::Data(format!("{name} is larger than the limit of {limit} GiB; use a part of it"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives its bytes in pieces of this size.
    struct Pieces<'a>(&'a [u8], usize);

    impl Read for Pieces<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            (&mut self.0).take(self.1 as u64).read(buffer)
        }
    }

    fn lines(mut source: Source<'_>) -> Vec<String> {
        let next = || match source.advance() {
            Ok(more) => more.then(|| source.line().to_owned()),
            Err(error) => Some(error.to_string()),
        };
        std::iter::from_fn(next).collect()
    }

    #[test]
    fn lines_do_not_depend_on_how_the_bytes_arrive() {
        let text = "\u{feff}a\r\n\r\r\né\n\rb".as_bytes();
        for size in 1..=text.len() {
            let mut source = Source::live("t", Pieces(text, size)).unwrap();
            assert_eq!(source.peek(2).unwrap(), [(1, "a".into()), (4, "é".into())]);
            assert_eq!(lines(source), ["a", "", "", "é", "", "b"], "{size} at a time");
        }
    }

    #[test]
    fn a_feed_goes_on_after_a_line_that_is_too_long_or_no_text() {
        let text = [&vec![b'x'; 3 << 20][..], b"\n\xff\nend"].concat();
        let found = lines(Source::live("t", &text[..]).unwrap());
        assert!(found[0].starts_with("t:1: this line is longer"), "{found:?}");
        assert_eq!(found[1..], [&format!("t:2: {NOT_TEXT}; save it as UTF-8"), "end"]);
    }
}
