//! Plain lines, which hold nothing but the symbols of a trace.

use crate::settings::Format;
use crate::traces::build::{Builder, Heading, Reader, symbols};
use crate::traces::tables::json;
use crate::{Error, Result, Source};

pub(crate) struct Lines<'a> {
    source: Source<'a>,
    /// Whether each line is a JSON list.
    lists: bool,
    /// A line that may be a header after all, and the number of traces that it would claim.
    doubtful: Option<(usize, u64)>,
    /// The lines below that one.
    below: u64,
}

impl<'a> Lines<'a> {
    pub(crate) fn new(source: Source<'a>, doubtful: Option<(usize, u64)>) -> Self {
        Self { source, lists: false, doubtful, below: 0 }
    }

    pub(crate) fn of_lists(source: Source<'a>) -> Self {
        Self { lists: true, ..Self::new(source, None) }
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
        if is_guess && !self.lists && is_remark(self.source.line()) {
            return Err(self.source.error(
                "this seems to be a comment, which plain lines cannot have; remove it, or set \
                 --format lines if it is a trace",
            ));
        }
        let heading = Heading::at(self.source.number());
        if self.lists {
            let words =
                json::symbols(self.source.line()).map_err(|cause| self.source.error(cause))?;
            return symbols::add_words(builder, heading, &words).map(|()| true);
        }
        symbols::add(builder, heading, self.source.line()).map(|()| true)
    }

    fn line(&self) -> usize {
        self.source.number()
    }
}
