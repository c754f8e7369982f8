//! The JSON values of a file, one at a time: a value on each line, or the items of one array.

use std::collections::VecDeque;

use crate::{Error, Result, Source};

/// The lines that are looked at to tell how the values are laid out.
const FIRST_LINES: usize = 3;

pub(crate) struct Items<'a> {
    pub(crate) source: Source<'a>,
    /// Unless each line is a value: the current one, and those that were read ahead, with their lines.
    spread: Option<Spread>,
}

#[derive(Default)]
struct Spread {
    current: (usize, String),
    ahead: VecDeque<(usize, String)>,
    /// Whether the values are the items of an array, and whether that is open.
    is_array: bool,
    is_open: bool,
}

/// The first few characters of `source` that are not blank.
pub(crate) fn opening(source: &mut Source<'_>) -> Result<Vec<u8>> {
    let mut start = source.peek_start()?.to_vec();
    if start.trim_ascii().len() < FIRST_LINES
        && start.starts_with(b"[") | start.starts_with(b"{")
        && !source.is_live()
    {
        start =
            source.peek(FIRST_LINES)?.into_iter().flat_map(|line| line.1.into_bytes()).collect();
    }
    Ok(start.into_iter().filter(|byte| !byte.is_ascii_whitespace()).take(FIRST_LINES).collect())
}

/// Whether a file with this [`opening`] is one array of objects or of lists.
pub(crate) fn is_array(opening: &[u8]) -> bool {
    matches!(opening, [b'[', b'{', b'"'] | [b'[', b'[', b'"' | b'0'..=b'9'])
}

impl<'a> Items<'a> {
    pub(crate) fn open(mut source: Source<'a>) -> Result<Self> {
        let is_array = is_array(&opening(&mut source)?);
        let is_spread =
            (is_array || source.peek_start()?.trim_ascii() == b"{") && !source.is_live();
        Ok(Self { source, spread: is_spread.then(|| Spread { is_array, ..Spread::default() }) })
    }

    /// The next `count` values with their lines. They stay unread.
    pub(crate) fn peek(&mut self, count: usize) -> Result<Vec<(usize, String)>> {
        let Some(spread) = &mut self.spread else { return self.source.peek(count) };
        while spread.ahead.len() < count
            && let Some(item) = spread.next(&mut self.source)?
        {
            spread.ahead.push_back(item);
        }
        Ok(spread.ahead.clone().into())
    }

    /// Moves to the next value, if there is one.
    pub(crate) fn advance(&mut self) -> Result<bool> {
        let Some(spread) = &mut self.spread else { return self.source.advance_to_content() };
        let next =
            spread.ahead.pop_front().map(Ok).or_else(|| spread.next(&mut self.source).transpose());
        Ok(next.transpose()?.map(|item| spread.current = item).is_some())
    }

    pub(crate) fn text(&self) -> &str {
        self.spread.as_ref().map_or(self.source.line(), |spread| &spread.current.1)
    }

    /// The line on which the current value starts.
    pub(crate) fn line(&self) -> usize {
        self.spread.as_ref().map_or(self.source.number(), |spread| spread.current.0)
    }

    pub(crate) fn error(&self, message: String) -> Error {
        Error::at(self.source.name(), self.line(), message)
    }
}

impl Spread {
    /// Finds where the next object or list ends. The parser checks all that is within it.
    fn next(&mut self, source: &mut Source<'_>) -> Result<Option<(usize, String)>> {
        let fault = |source: &Source<'_>, message: &str| {
            Err(Error::at(source.name(), source.number() + 1, message))
        };
        loop {
            match source.unread()?.first() {
                None if self.is_open => {
                    return fault(
                        source,
                        "the file ends within its JSON array, so it was cut short; export it again",
                    );
                }
                None => return Ok(None),
                Some(b'[') if self.is_array && !self.is_open => self.is_open = true,
                Some(b']') if self.is_open => self.is_open = false,
                Some(b'{' | b'[') => break,
                Some(b',' | b' ' | b'\t' | b'\n') => {}
                Some(_) => return fault(source, "this is no JSON object or list; correct it"),
            }
            source.consume(1);
        }
        let (line, mut text) = (source.number() + 1, Vec::new());
        let (mut depth, mut in_string, mut escaped) = (0usize, false, false);
        loop {
            let is_last = |&byte: &u8| {
                in_string ^= byte == b'"' && !escaped;
                escaped = byte == b'\\' && !escaped;
                depth += usize::from(!in_string && b"{[".contains(&byte));
                depth -= usize::from(!in_string && b"}]".contains(&byte));
                depth == 0
            };
            let unread = source.unread()?;
            let end = unread.iter().position(is_last).map(|last| last + 1);
            let length = end.unwrap_or(unread.len());
            text.extend_from_slice(&unread[..length]);
            source.consume(length);
            if end.is_some() || length == 0 || text.len() > source.longest() {
                return source.text_of(&text, line).map(|text| Some((line, text.to_owned())));
            }
        }
    }
}
