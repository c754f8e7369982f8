//! The formats with one trace on a line: Abbadingo, PAutomaC and plain lines.

use std::io::{self, Write};

use super::Purpose;
use super::events::Events;
use crate::error::quoted;
use crate::files::Text;
use crate::settings::Format;
use crate::{Result, Sample};

/// The first line of an Abbadingo or PAutomaC file: `COUNT[:DECL,...] ALPHABET[:DECL,...]`.
#[derive(Clone, Copy, Default)]
pub(super) struct Header {
    /// The number of traces that it claims. Real files get it wrong, so it is only a hint.
    pub(super) count: u64,
    symbol_attributes: bool,
    splittable: bool,
}

impl Header {
    pub(super) fn parse(line: &str) -> Option<Self> {
        let mut parts =
            line.split_whitespace().map(|part| part.split_once(':').unwrap_or((part, "")));
        let (Some(traces), Some(symbols), None) = (parts.next(), parts.next(), parts.next()) else {
            return None;
        };
        let declarations = traces.1.split(',').chain(symbols.1.split(','));
        let mut flags = declarations.filter_map(|declaration| Some(declaration.split_once('/')?.0));
        symbols.0.parse::<u64>().ok()?;
        Some(Self {
            count: traces.0.parse().ok()?,
            symbol_attributes: !symbols.1.is_empty(),
            splittable: flags.any(|flags| flags.contains('s')),
        })
    }

    /// The symbol in `SYMBOL[:ATTRIBUTES][/DATA]`. A mark that leads the word is part of it.
    fn symbol(self, word: &str) -> &str {
        let ends = |byte: u8| byte == b'/' || (byte == b':' && self.symbol_attributes);
        match word.bytes().position(ends) {
            Some(0) | None => word,
            Some(end) => &word[..end],
        }
    }
}

/// The number in `LENGTH[:ATTRIBUTES]`.
pub(super) fn length(word: &str) -> Option<usize> {
    word.split(':').next()?.parse().ok()
}

pub(super) fn is_comment(line: &str) -> bool {
    line.starts_with('#') || line.starts_with("//")
}

/// Finds the header, which may stand under a few lines of title. Gives its line.
pub(super) fn find_header(text: &Text) -> Option<(usize, Header)> {
    const TITLE_LINES: usize = 8;
    let is_title = |line: &str| {
        let mut first_words = line.split_whitespace().take(2);
        !first_words.any(|word| length(word).is_some())
    };
    let lines = text.lines().filter(|(_, line)| !is_comment(line));
    let (number, line) = lines.take(TITLE_LINES).find(|(_, line)| !is_title(line))?;
    Some((number, Header::parse(line)?))
}

/// Reads the Abbadingo or PAutomaC format. `header` is what [`find_header`] gave.
pub(super) fn read_counted(
    text: &Text,
    format: Format,
    header: Option<(usize, Header)>,
    purpose: Purpose,
    events: &mut Events<'_>,
) -> Result<()> {
    let (header_line, header) = header.unwrap_or_default();
    events.sample.splittable = header.splittable;
    let labelled = format == Format::Abbadingo;
    let layout = if labelled { "LABEL LENGTH SYMBOL..." } else { "LENGTH SYMBOL..." };
    for (line, content) in text.lines().filter(|&(line, _)| line > header_line) {
        let mut words = content.split_whitespace();
        let label = if labelled { words.next().unwrap_or_default() } else { "" };
        let word = words.next().unwrap_or_default();
        let Some(length) = length(word) else {
            if is_comment(content) {
                continue;
            }
            let found = if word.is_empty() { "nothing".to_owned() } else { quoted(word) };
            return Err(
                text.error(line, format!("{found} is where the length belongs; write {layout}"))
            );
        };
        let group = events.open()?;
        events.label(group, label, line)?;
        let mut found = 0;
        for word in words {
            events
                .push(group, if purpose == Purpose::Show { word } else { header.symbol(word) })?;
            found += 1;
        }
        if found != length {
            return Err(text.error(line, format!(
                "the length is given as {length} but {found} symbols follow; correct it, or set \
                 format=lines if the file has no lengths"
            )));
        }
    }
    Ok(())
}

/// Reads a file whose lines hold nothing but symbols.
pub(super) fn read_plain(text: &Text, events: &mut Events<'_>) -> Result<()> {
    for (line, content) in text.lines() {
        let group = events.open()?;
        events.label(group, "", line)?;
        content.split_whitespace().try_for_each(|word| events.push(group, word))?;
    }
    Ok(())
}

impl Sample {
    /// Writes the sample in Abbadingo format, which cannot hold a name with a blank or a `/`.
    pub fn write_abbadingo(&self, out: &mut impl Write) -> io::Result<()> {
        let unfit =
            |name: &&str| name.is_empty() || name.contains(|c: char| c == '/' || c.is_whitespace());
        if let Some(name) = self.alphabet().iter().chain(self.labels().iter()).find(unfit) {
            return Err(io::Error::other(format!(
                "the Abbadingo format cannot hold {}",
                quoted(name)
            )));
        }
        writeln!(out, "{} {}", self.len(), self.alphabet().len())?;
        for trace in self.iter() {
            let label = trace.label.map_or("-1", |label| self.labels().name(label.0));
            write!(out, "{label} {}", trace.symbols.len())?;
            for symbol in trace.symbols {
                write!(out, " {}", self.alphabet().name(symbol.0))?;
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
