//! The formats whose lines state their length: Abbadingo and PAutomaC.

use std::io::{self, Write};

use crate::error::quoted;
use crate::sample::{self, ABBADINGO_UNLABELLED, minus_one_is_a_class};
use crate::traces::build::{Builder, Heading, Reader};
use crate::{Result, Sample, Source};

/// The first line of an Abbadingo or PAutomaC file: `COUNT[:DECL,...] ALPHABET[:DECL,...]`.
#[derive(Clone, Copy, Default)]
pub(crate) struct Header {
    /// The number of traces that it claims. Real files get it wrong, so it is only a hint.
    pub(crate) count: u64,
    symbol_attributes: bool,
    splittable: bool,
}

impl Header {
    pub(crate) fn parse(line: &str) -> Option<Self> {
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

    /// `SYMBOL[:ATTRIBUTES]` as its two parts. A colon that leads the word is part of the symbol.
    fn split(self, word: &str) -> (&str, &str) {
        let colon = self.symbol_attributes.then(|| word.find(':')).flatten();
        word.split_at(colon.filter(|&end| end > 0).unwrap_or(word.len()))
    }
}

/// The number in `LENGTH[:ATTRIBUTES][/DATA]`.
pub(crate) fn length(word: &str) -> Option<usize> {
    word.split([':', '/']).next()?.parse().ok()
}

pub(crate) fn is_comment(line: &str) -> bool {
    line.starts_with('#') || line.starts_with("//")
}

pub(crate) struct Counted<'a> {
    pub(crate) source: Source<'a>,
    /// Whether a label comes before the length.
    pub(crate) labelled: bool,
    /// The header and its line, which is 0 if there is none.
    pub(crate) header: (usize, Header),
}

impl Reader for Counted<'_> {
    fn read_next(&mut self, builder: &mut Builder<'_>) -> Result<bool> {
        let Self { source, labelled, header: (header_line, header) } = self;
        builder.provenance.splittable = header.splittable;
        if !source.advance_to_content()? {
            let is_short = builder.traces() < header.count && !source.is_live();
            builder.provenance.claimed = is_short.then_some(header.count);
            return Ok(false);
        } else if source.number() <= *header_line {
            return Ok(true);
        }
        let mut words = source.line().split_whitespace();
        let label = if *labelled { words.next().and_then(sample::label) } else { None };
        let word = words.next().unwrap_or_default();
        let Some(length) = length(word) else {
            if is_comment(source.line().trim_start()) {
                return Ok(true);
            }
            let found = if word.is_empty() { "nothing".to_owned() } else { quoted(word) };
            let layout = if *labelled { "LABEL LENGTH SYMBOL..." } else { "LENGTH SYMBOL..." };
            return Err(
                source.error(format!("{found} is where the length belongs; write {layout}"))
            );
        };
        let heading = Heading { label, ..Heading::at(source.number()) };
        let found = builder.add(heading, words.map(|word| header.split(word)))?;
        if found != length {
            return Err(source.error(format!(
                "the length is given as {length} but {found} symbols follow; correct it, or set \
                 format=lines if the file has no lengths"
            )));
        }
        Ok(true)
    }

    fn line(&self) -> usize {
        self.source.number()
    }
}

impl Sample {
    /// Writes the sample in Abbadingo format, which cannot hold a name with a blank or a `/`. An
    /// output follows its input after a `/`.
    pub fn write_abbadingo(&self, out: &mut impl Write) -> io::Result<()> {
        let unfit =
            |name: &&str| name.is_empty() || name.contains(|c: char| c == '/' || c.is_whitespace());
        let is_class = minus_one_is_a_class(self.labels());
        let lost = self.labels().iter().find(|&name| name == ABBADINGO_UNLABELLED && !is_class);
        let unlabelled = if is_class { "?" } else { ABBADINGO_UNLABELLED };
        let lost = lost.or(self.outputs().iter().find(|name| name.contains(char::is_whitespace)));
        if let Some(name) = self.alphabet().iter().chain(self.labels().iter()).find(unfit).or(lost)
        {
            return Err(io::Error::other(format!(
                "the Abbadingo format cannot hold {}",
                quoted(name)
            )));
        }
        writeln!(out, "{} {}", self.len(), self.alphabet().len())?;
        for trace in self.iter() {
            let label = trace.label.map_or(unlabelled, |label| self.labels().name(label.0));
            write!(out, "{label} {}", trace.symbols.len())?;
            for (position, symbol) in trace.symbols.iter().enumerate() {
                write!(out, " {}", self.alphabet().name(symbol.0))?;
                if let Some(output) = trace.outputs.get(position) {
                    write!(out, "/{}", self.outputs().name(output.0))?;
                }
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
