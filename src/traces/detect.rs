//! Tells a trace file's format. Where the content leaves doubt, the stricter format is chosen, so
//! that a wrong guess ends in an error with a line number and not in a wrong model.

use std::collections::HashMap;
use std::path::Path;

use super::lines::{Header, find_header, is_comment, length};
use super::{log, table};
use crate::Result;
use crate::files::Text;
use crate::settings::{Format, Reading};

/// Lines looked at, which keeps the guess quick on any file.
const LOOKED_AT: usize = 500;

/// With fewer lines than this, a first line of two numbers is always a header.
const ENOUGH_TO_OVERRULE_A_HEADER: usize = 20;

/// The format, and the header of one that counts its symbols.
pub(super) fn detect(
    text: &Text,
    asked: Format,
    reading: &Reading,
) -> Result<(Format, Option<(usize, Header)>)> {
    let header = find_header(text);
    if asked != Format::Auto {
        return Ok((asked, header));
    }
    let first_line = header.map_or(0, |(line, _)| line);
    let body = text.lines().filter(|&(line, content)| line > first_line && !is_comment(content));
    let looked_at: Vec<&str> = body.clone().take(LOOKED_AT).map(|(_, line)| line).collect();
    let abbadingo = Fit::of(&looked_at, 1);
    let pautomac = Fit::of(&looked_at, 0);
    let all = looked_at.len();

    let extension = Path::new(&text.name).extension().unwrap_or_default().to_ascii_lowercase();
    let named_csv = extension == "csv" || extension == "tsv";
    let surely_counted = header.is_some() && all > 0 && abbadingo.exact == all;
    if !surely_counted && (named_csv || log::has_symbol_column(text, reading)) {
        return Ok((Format::Csv, None));
    }
    if let Some((_, declared)) = header {
        let counted = all < ENOUGH_TO_OVERRULE_A_HEADER
            || abbadingo.steady.max(pautomac.steady) * 2 > all
            || declared.count == body.count() as u64;
        if counted {
            let format =
                if pautomac.exact > abbadingo.exact { Format::Pautomac } else { Format::Abbadingo };
            return Ok((format, header));
        }
    } else if abbadingo.exact * 2 > all {
        return Ok((Format::Abbadingo, None));
    } else if pautomac.exact == all && all > 0 {
        return Err(text.error(
            1,
            "each line starts with its length but there is no header; set \
            format=pautomac, or format=lines if the numbers are symbols",
        ));
    } else if table::looks_like_one(&looked_at) {
        return Err(text.error(
            1,
            "this looks like CSV, but no column is called symb; name it with \
            symbol-column, or set format=lines if each line is a trace",
        ));
    }
    Ok((Format::Lines, None))
}

/// How well lines agree with a length that stands at a given position.
struct Fit {
    /// Lines whose length is right.
    exact: usize,
    /// Lines whose length is off by the most common amount, as when a program miscounts.
    steady: usize,
}

impl Fit {
    fn of(lines: &[&str], position: usize) -> Self {
        let mut errors: HashMap<isize, (usize, Option<usize>, bool)> = HashMap::new();
        for line in lines {
            let mut words = line.split_whitespace();
            if let Some(claimed) = words.nth(position).and_then(length) {
                let error = claimed.wrapping_sub(words.count()) as isize;
                let (lines, first, varied) = errors.entry(error).or_default();
                *lines += 1;
                *varied |= *first.get_or_insert(claimed) != claimed;
            }
        }
        let exact = errors.get(&0).map_or(0, |&(lines, ..)| lines);
        // Plain lines that all look alike are also off by one amount, but claim one length.
        let steady = errors.values().filter(|(.., varied)| *varied).map(|&(lines, ..)| lines).max();
        Self { exact, steady: steady.unwrap_or(0).max(exact) }
    }
}
