//! JSON: each [item](super::items) is an object, whose keys are the columns, or a list of symbols.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserializer as _};
use serde_json::value::RawValue;

use super::items::Items;
use super::table::{Keys, Table};
use crate::error::quoted;
use crate::{Error, Result, Source, limits};

/// The lines of a file whose keys make the header. Of a feed, only the first is waited for.
const HEADER_LINES: usize = 500;

/// The objects of a file. The key `b` within the object `a` is the column `a.b`.
pub(crate) struct JsonLines<'a> {
    items: Items<'a>,
    keys: Keys,
    /// The current row.
    cells: Vec<(String, Kind)>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Kind {
    /// No key, or `null`.
    #[default]
    Absent,
    Plain,
    List,
}

impl<'a> JsonLines<'a> {
    pub(crate) fn open(source: Source<'a>) -> Result<Self> {
        let mut items = Items::open(source)?;
        let first = items.peek(if items.source.is_live() { 1 } else { HEADER_LINES })?;
        let (keys, cells) = Default::default();
        let mut table = Self { items, keys, cells };
        for (number, line) in first {
            let mut add = |key: &str, _: &RawValue| {
                table.add_column(key);
                Ok(())
            };
            visit_line(&line, &mut add).map_err(|cause| Error::at(table.name(), number, cause))?;
        }
        Ok(table)
    }
}

impl Table for JsonLines<'_> {
    fn name(&self) -> &str {
        self.items.source.name()
    }

    fn header(&self) -> &[String] {
        self.keys.names()
    }

    fn add_column(&mut self, name: &str) -> Option<usize> {
        Some(self.keys.add(name, &mut self.cells))
    }

    fn advance(&mut self) -> Result<bool> {
        let Self { items, keys, cells } = self;
        if !items.advance()? {
            return Ok(false);
        }
        for (text, kind) in cells.iter_mut() {
            text.clear();
            *kind = Kind::Absent;
        }
        let mut keep = |key: &str, value: &RawValue| {
            if let Some((cell, kind)) = keys.column(key).map(|column| &mut cells[column]) {
                text(value)?.trim().clone_into(cell);
                *kind = match value.get() {
                    "null" => Kind::Absent,
                    list if list.starts_with('[') => Kind::List,
                    _ => Kind::Plain,
                };
            }
            Ok(())
        };
        visit_line(items.text(), &mut keep).map(|()| true).map_err(|cause| items.error(cause))
    }

    fn line(&self) -> usize {
        self.items.line()
    }

    fn cell(&self, column: usize) -> &str {
        &self.cells[column].0
    }

    fn is_list(&self, column: usize) -> bool {
        self.cells[column].1 == Kind::List
    }

    fn lacks(&self, column: usize) -> bool {
        self.cells[column].1 == Kind::Absent
    }
}

/// Whether `line` is a whole JSON object.
pub(crate) fn is_object(line: &str) -> bool {
    line.starts_with('{') && serde_json::from_str::<&RawValue>(&standard(line)).is_ok()
}

/// `json` with `null` for `NaN` and a string for `Infinity`, which Python writes though JSON has
/// neither.
fn standard(json: &str) -> Cow<'_, str> {
    const WORDS: [(&str, &str); 3] =
        [("NaN", "null"), ("Infinity", "\"inf\""), ("-Infinity", "\"-inf\"")];
    if !json.contains("NaN") && !json.contains("Infinity") {
        return json.into();
    }
    let (mut text, mut copied) = (String::new(), 0);
    for (at, _) in outside_strings(json).filter(|(_, byte)| b"NI-".contains(byte)) {
        let word = WORDS.iter().find(|(word, _)| at >= copied && json[at..].starts_with(word));
        if let Some((word, standard)) = word {
            text.extend([&json[copied..at], standard]);
            copied = at + word.len();
        }
    }
    (text + &json[copied..]).into()
}

/// The bytes of `json` that are in no string, with their positions.
fn outside_strings(json: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut in_string, mut escaped) = (false, false);
    json.bytes().enumerate().filter(move |&(_, byte)| {
        in_string ^= byte == b'"' && !escaped;
        escaped = byte == b'\\' && !escaped;
        !in_string
    })
}

/// Whether `text` is a whole JSON list that could be a trace, since it starts with no list or
/// object.
pub(crate) fn is_list(text: &str) -> bool {
    text.strip_prefix('[').is_some_and(|rest| !rest.trim_start().starts_with(['{', '[']))
        && serde_json::from_str::<&RawValue>(text).is_ok()
}

/// The symbols in a JSON `list` of strings or numbers.
pub(crate) fn symbols(list: &str) -> Result<Vec<Cow<'_, str>>, String> {
    check_nesting(list)?;
    let items: Vec<&RawValue> =
        serde_json::from_str(list).map_err(|cause| not_json("list", &cause))?;
    let symbol = |item| match text(item)? {
        symbol if symbol.is_empty() || item.get().starts_with(['{', '[']) => Err(format!(
            "the list has {} where a symbol belongs; list only strings or numbers",
            quoted(item.get())
        )),
        symbol => Ok(symbol),
    };
    items.into_iter().map(symbol).collect()
}

type Visitor<'a> = dyn FnMut(&str, &RawValue) -> Result<(), String> + 'a;

/// Gives `visit` each value of the object on a line that is no object itself, with its key.
fn visit_line(line: &str, visit: &mut Visitor<'_>) -> Result<(), String> {
    check_nesting(line)?;
    visit_object(&standard(line), "", visit)
}

fn visit_object(object: &str, prefix: &str, visit: &mut Visitor<'_>) -> Result<(), String> {
    let mut parser = serde_json::Deserializer::from_str(object);
    let entries =
        parser.deserialize_map(Entries).and_then(|entries| parser.end().map(|()| entries));
    entries.map_err(|cause| not_json("object", &cause))?.into_iter().try_for_each(|[key, value]| {
        let key = text(key)?;
        let key = if prefix.is_empty() { key } else { [prefix, &key].concat().into() };
        match value.get() {
            inner if inner.starts_with('{') => visit_object(inner, &(key + "."), visit),
            _ => visit(&key, value),
        }
    })
}

/// Takes the keys and values of an object as they are written.
struct Entries;

impl<'de> de::Visitor<'de> for Entries {
    type Value = Vec<[&'de RawValue; 2]>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| map.next_entry().transpose())
            .map(|entry| entry.map(<[_; 2]>::from))
            .collect()
    }
}

/// Takes a string even if it has half a surrogate pair, as one does that was cut short.
struct Lossy;

impl de::Visitor<'_> for Lossy {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}

/// A string without its quotes, nothing for `null`, and any other value as it is written, so that
/// a long number keeps all its digits.
fn text(value: &RawValue) -> Result<Cow<'_, str>, String> {
    match value.get() {
        "null" => Ok("".into()),
        string if string.starts_with('"') && !string.contains('\\') => {
            Ok(string[1..string.len() - 1].into())
        }
        string if string.starts_with('"') => serde_json::Deserializer::from_str(string)
            .deserialize_bytes(Lossy)
            .map(Cow::Owned)
            .map_err(|cause| not_json("string", &cause)),
        other => Ok(other.into()),
    }
}

fn not_json(expected: &str, cause: &serde_json::Error) -> String {
    let cause = cause.to_string();
    let cause = cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause);
    let cause = quoted(cause);
    format!("this is no whole JSON {expected}, as the parser says {cause}; correct it")
}

/// The parser has no limit of its own for values that it leaves as text.
fn check_nesting(json: &str) -> Result<(), String> {
    let mut depth = 0usize;
    for (_, byte) in outside_strings(json) {
        match byte {
            b'{' | b'[' => depth += 1,
            b'}' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > limits::NESTING {
            return Err(format!(
                "this is nested past the limit of {} levels; flatten it",
                limits::NESTING
            ));
        }
    }
    Ok(())
}
