//! Lines that start with a sign, as the STAMINA competition has them: `+` and `-` are the labels,
//! and `?` is none.

use super::counted::is_comment;
use crate::traces::build::{Builder, Heading, Reader, symbols};
use crate::{Result, Source, sample};

/// The sign that starts a trimmed `line` and the rest, if a blank or the `separator` parts them.
pub(crate) fn split<'a>(line: &'a str, separator: Option<&str>) -> Option<(&'a str, &'a str)> {
    let rest = line.strip_prefix(['+', '-', '?'])?;
    let separator = symbols::separator(separator).filter(|separator| !separator.is_empty());
    let after_separator =
        separator.and_then(|text| rest.trim_start_matches(' ').strip_prefix(text));
    let after_blank = rest.chars().next().is_none_or(char::is_whitespace).then_some(rest);
    Some((&line[..1], after_separator.or(after_blank)?))
}

pub(crate) struct Signed<'a>(pub(crate) Source<'a>);

impl Reader for Signed<'_> {
    fn read_next(&mut self, builder: &mut Builder<'_>) -> Result<bool> {
        let Self(source) = self;
        if !source.advance_to_content()? {
            return Ok(false);
        }
        let line = source.line().trim();
        match split(line, builder.rules.reading.separator.as_deref()) {
            Some((sign, text)) => {
                let heading =
                    Heading { label: sample::label(sign), ..Heading::at(source.number()) };
                symbols::add(builder, heading, text).map(|()| true)
            }
            None if is_comment(line) => Ok(true),
            None => Err(source.error(
                "this line does not start with +, - or ? and a blank; correct it, or set --format \
                 lines if the signs are symbols",
            )),
        }
    }

    fn line(&self) -> usize {
        self.0.number()
    }
}
