//! Files that hold nothing but symbols: a trace on each line, in each list, or in each block of lines.

use super::list;

use crate::settings::Format;
use crate::traces::build::{Builder, Heading, Reader, symbols};
use crate::traces::tables::items::Items;
use crate::traces::tables::json;
use crate::{Error, Result, Source};

pub(crate) struct Lines<'a> {
    source: Source<'a>,
    /// A line that may be a header after all, and the number of traces that it would claim.
    doubtful: Option<(usize, u64)>,
    /// The lines below that one.
    below: u64,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(source: Source<'a>, doubtful: Option<(usize, u64)>) -> Self {
        Self { source, doubtful, below: 0 }
    }

    fn check_no_header(&self) -> Result<()> {
        let Some((line, _)) = self.doubtful.filter(|&(_, count)| count == self.below) else {
            return Ok(());
        };
        Err(Error::at(
            self.source.name(),
            line,
            "this seems to be a header, since it counts the lines below it, but those do not state \
             their lengths; remove it, or set format=lines if it is a trace",
        ))
    }
}

/// Whether words follow a `#` or `//` that stands alone. Traces may start with a `#tag`.
fn is_remark(line: &str) -> bool {
    line.starts_with("# ") || line.starts_with("// ")
}

impl Reader for Lines<'_> {
    fn read_next(&mut self, builder: &mut Builder<'_>) -> Result<bool> {
        if !self.source.advance_to_content()? {
            return self.check_no_header().map(|()| false);
        }
        self.below += u64::from(self.doubtful.is_some_and(|(line, _)| self.source.number() > line));
        let rules = builder.rules;
        let is_guess = rules.format == Format::Auto && rules.learned.format != Format::Lines;
        if is_guess && is_remark(self.source.line()) {
            return Err(self.source.error(
                "this seems to be a comment, which plain lines cannot have; remove it, or set \
                 --format lines if it is a trace",
            ));
        }
        let heading = Heading::at(self.source.number());
        symbols::add(builder, heading, self.source.line()).map(|()| true)
    }

    fn line(&self) -> usize {
        self.source.number()
    }
}

/// Lists of symbols, as JSON or as Python prints them.
pub(crate) struct Lists<'a>(pub(crate) Items<'a>);

impl Reader for Lists<'_> {
    fn read_next(&mut self, builder: &mut Builder<'_>) -> Result<bool> {
        if !self.0.advance()? {
            return Ok(false);
        }
        let text = self.0.text().trim();
        let printed = || {
            list::items(text)
                .filter(|items| text.starts_with("['") && !items.contains(&"...".into()))
        };
        let words =
            json::symbols(text).or_else(|cause| printed().ok_or_else(|| self.0.error(cause)))?;
        symbols::add_words(builder, Heading::at(self.line()), &words).map(|()| true)
    }

    fn line(&self) -> usize {
        self.0.line()
    }
}

/// An event on each line, with the setting `divider` between two traces.
pub(crate) struct Blocks<'a>(pub(crate) Source<'a>);

impl Reader for Blocks<'_> {
    fn read_next(&mut self, builder: &mut Builder<'_>) -> Result<bool> {
        let divider =
            builder.rules.reading.divider.as_deref().filter(|&divider| divider != "blank");
        let (mut events, mut first) = (Vec::new(), 0);
        while self.0.advance()? {
            match self.0.line().trim() {
                line if line == divider.unwrap_or_default() && !events.is_empty() => break,
                line if line.is_empty() || Some(line) == divider => {}
                line => {
                    first = if events.is_empty() { self.0.number() } else { first };
                    events.push(line.to_owned().into());
                }
            }
        }
        if !events.is_empty() {
            symbols::add_words(builder, Heading::at(first), &events)?;
        }
        Ok(!events.is_empty())
    }

    fn line(&self) -> usize {
        self.0.number()
    }
}
