//! Tells the format of a file or a feed from its first lines. Where they leave doubt, the stricter
//! format is chosen, so that a wrong guess ends in an error with a line number and not in a wrong
//! model.

use std::collections::HashMap;
use std::path::Path;

use super::cells::Cells;
use super::counted::{Counted, Header, is_comment, length, words};
use super::lines::{Blocks, Lines, Lists};
use super::log::Log;
use super::signed::{self, Signed};
use crate::settings::Format;
use crate::traces::build::{Reader, Rules};
use crate::traces::checks::shape;
use crate::traces::tables::items::{self, Items};
use crate::traces::tables::{Columns, Table, columns, csv, open};
use crate::{Error, Result, Source};

/// The lines of a file that are looked at, which keeps the guess quick on any file.
const FILE_LINES: usize = 500;

/// The most traces of a feed that are waited for, and only while they leave doubt.
const FEED_LINES: usize = 3;

/// Lines of title that may stand above the header of a format with lengths.
const TITLE_LINES: usize = 8;

/// With fewer lines than this, a file's first line of two numbers is always a header.
const ENOUGH_TO_OVERRULE_A_HEADER: usize = 20;

/// How a source is to be read.
pub(crate) struct Layout {
    pub(crate) format: Format,
    /// The first line of two numbers, with its line number.
    header: Option<(usize, Header)>,
    /// Whether JSON Lines are lists, and not objects.
    lists: bool,
}

impl Layout {
    pub(crate) fn is_table(&self) -> bool {
        self.format.has_columns() && !self.lists
    }

    /// The reader of `source`. A table goes on in the `later` files.
    pub(crate) fn reader<'a>(
        &self,
        source: Source<'a>,
        later: Vec<Source<'a>>,
        rules: &Rules,
    ) -> Result<Box<dyn Reader + 'a>> {
        Ok(match self.format {
            Format::Abbadingo | Format::Pautomac => Box::new(Counted {
                attributes: [0; 2],
                source,
                labelled: self.format == Format::Abbadingo,
                header: self.header.unwrap_or_default(),
            }),
            Format::Jsonl if self.lists => Box::new(Lists(Items::open(source)?)),
            Format::Csv | Format::Jsonl | Format::Xes | Format::Log => {
                let (table, columns) = open::open(source, later, self.format, rules)?;
                table_reader(table, columns)
            }
            Format::Signed => Box::new(Signed(source)),
            Format::Lines | Format::Auto if rules.reading.divider.is_some() => {
                Box::new(Blocks(source))
            }
            Format::Lines | Format::Auto => {
                let guessed = rules.format == Format::Auto
                    && rules.learned.format != Format::Lines
                    && !source.is_live();
                let header = self.header.filter(|_| guessed);
                Box::new(Lines::new(source, header.map(|(line, header)| (line, header.count))))
            }
        })
    }
}

/// The reader of a `table` whose rows are traces, or else events.
pub(crate) fn table_reader<'a>(
    table: Box<dyn Table + 'a>,
    columns: Columns,
) -> Box<dyn Reader + 'a> {
    match columns.trace.is_empty() {
        false => Box::new(Cells::new(table, columns)),
        true => Box::new(Log::new(table, columns)),
    }
}

/// The layout of `source`, which stays unread.
pub(crate) fn layout(source: &mut Source<'_>, rules: &Rules) -> Result<Layout> {
    if let Some(format) = open::marked_format(source, rules.format, &rules.reading)? {
        let is_list = |start: Vec<u8>| start.starts_with(b"[") && !start.starts_with(b"[{");
        let lists =
            format == Format::Jsonl && is_list(items::opening(source)?) && !rules.needs_columns();
        return Ok(Layout { format, header: None, lists });
    }
    let mut count = if source.is_live() { 1 } else { FILE_LINES };
    loop {
        let lines = source.peek(count)?;
        let head = Head::new(source, &lines, rules);
        let format = head.format(rules);
        let no_more = lines.len() < count || count == FILE_LINES;
        if no_more || head.settles(&format, rules) {
            return Ok(Layout { format: format?, header: head.header, lists: false });
        }
        count += 1;
    }
}

/// The first lines of a source that are not blank.
struct Head<'a> {
    name: &'a str,
    live: bool,
    lines: &'a [(usize, String)],
    header: Option<(usize, Header)>,
    /// The lines below that header which are no comments.
    body: Vec<&'a str>,
}

impl<'a> Head<'a> {
    fn new(source: &'a Source<'_>, lines: &'a [(usize, String)], rules: &Rules) -> Self {
        let content = lines.iter().filter(|(_, line)| !is_comment(line));
        let is_title = |line: &str| line.split_whitespace().take(2).all(|w| length(w).is_none());
        let first = content.clone().take(TITLE_LINES).find(|(_, line)| !is_title(line));
        // A feed that goes on after a checkpoint may start with a trace such as `1 0`.
        let goes_on = source.is_live() && rules.learned.format.states_lengths();
        let position = usize::from(rules.learned.format == Format::Abbadingo);
        let first = first.filter(|(_, line)| !goes_on || Fit::of(&[line], position).exact == 0);
        let header = first.and_then(|(number, line)| Some((*number, Header::parse(line)?)));
        let body = content.filter(|(number, _)| header.is_none_or(|(line, _)| *number > line));
        let body = body.map(|(_, line)| line.as_str()).collect();
        Self { name: source.name(), live: source.is_live(), lines, header, body }
    }

    fn format(&self, rules: &Rules) -> Result<Format> {
        match rules.format {
            Format::Auto => self.guess(rules),
            asked if rules.needs_columns() && !asked.has_columns() => Err(Error::Setting(format!(
                "the format {asked} has no columns; leave out either the format or the columns"
            ))),
            asked => Ok(asked),
        }
    }

    fn guess(&self, rules: &Rules) -> Result<Format> {
        let (abbadingo, pautomac) = (Fit::of(&self.body, 1), Fit::of(&self.body, 0));
        let (all, learned) = (self.body.len(), rules.learned.format);
        let unlabelled = pautomac.exact > abbadingo.exact
            || (pautomac.exact == abbadingo.exact && learned == Format::Pautomac);
        let counted = if unlabelled { Format::Pautomac } else { Format::Abbadingo };
        let surely_counted = self.header.is_some() && all > 0 && abbadingo.exact == all;
        if !surely_counted && self.is_csv(rules) {
            return Ok(Format::Csv);
        } else if rules.needs_columns() {
            // Unless it is a raw log, the reader says which columns there are.
            let doubt = shape::raw_log(&self.body).filter(|_| rules.reading.header);
            return doubt.map_or(Ok(Format::Csv), |doubt| {
                Err(doubt.refusal(self.name, self.first_line(), Format::Csv))
            });
        } else if rules.reading.divider.is_some() {
            return Ok(Format::Lines);
        } else if learned == Format::Lines {
            let fits = all > 0 && abbadingo.exact.max(pautomac.exact) == all && self.header_fits();
            return Ok(if fits { counted } else { Format::Lines });
        } else if self.header.is_some() {
            let is_header = (all < ENOUGH_TO_OVERRULE_A_HEADER && !self.live)
                || abbadingo.steady.max(pautomac.steady) * 2 > all
                || (self.live && !self.is_all_numbers());
            return if is_header { Ok(counted) } else { self.checked(Format::Lines, rules) };
        }
        if self.is_signed(rules) && (abbadingo.exact < all || learned == Format::Signed) {
            self.checked(Format::Signed, rules)
        } else if learned == Format::Pautomac && unlabelled && pautomac.exact * 2 > all {
            Ok(Format::Pautomac)
        } else if abbadingo.exact * 2 > all {
            Ok(Format::Abbadingo)
        } else if pautomac.exact == all && all > 0 {
            Err(self.error(
                "each line starts with its length but there is no header; set format=pautomac, or \
                 format=lines if the numbers are symbols",
            ))
        } else {
            self.checked(Format::Lines, rules)
        }
    }

    /// That `format`, unless the lines are plainly something else.
    fn checked(&self, format: Format, rules: &Rules) -> Result<Format> {
        let lines = self.lines.iter().filter(|(_, line)| !is_comment(line));
        let lines = Vec::from_iter(lines.map(|(number, line)| (*number, line.as_str())));
        // A raw log's lines may start with a dash, but are no signed traces.
        let raw_log = shape::raw_log(&self.body).map(|doubt| (doubt, Format::Lines));
        let doubt = raw_log
            .or_else(|| Some((shape::of_lines(&lines, format == Format::Signed, rules)?, format)));
        match doubt.filter(|_| rules.learned.format != format) {
            Some((doubt, overruled)) => Err(doubt.refusal(self.name, self.first_line(), overruled)),
            None => Ok(format),
        }
    }

    fn first_line(&self) -> usize {
        self.lines.first().map_or(1, |&(number, _)| number)
    }

    /// Whether there is a header that cannot well be a trace: it counts the lines below it, or
    /// those have symbols that are not numbers.
    fn header_fits(&self) -> bool {
        let (all, more) = (self.body.len() as u64, self.lines.len() == FILE_LINES);
        self.header.is_some_and(|(_, Header { count, .. })| {
            !self.is_all_numbers() || (!self.live && (count == all || (more && count > all)))
        })
    }

    fn is_signed(&self, rules: &Rules) -> bool {
        let separator = rules.reading.separator.as_deref();
        let signed = self.body.iter().filter_map(|line| signed::split(line, separator));
        signed.count() * 2 > self.body.len()
    }

    /// Whether a feed can be read as `format` without waiting for another line.
    fn settles(&self, format: &Result<Format>, rules: &Rules) -> bool {
        match format {
            _ if self.body.len() >= FEED_LINES => true,
            Err(Error::Setting(_)) => true,
            Ok(format) if format.has_columns() => true,
            Ok(Format::Lines | Format::Signed) if rules.format != Format::Auto => true,
            Ok(_) if self.body.is_empty() => false,
            // A trace of numbers may state its length by chance.
            Ok(Format::Abbadingo) if rules.format == Format::Auto && self.header.is_none() => {
                !self.is_all_numbers() || rules.learned.format == Format::Abbadingo
            }
            other => other.is_ok(),
        }
    }

    fn is_csv(&self, rules: &Rules) -> bool {
        let unpacked = self.name.strip_suffix(".gz").unwrap_or(self.name);
        let extension = Path::new(unpacked).extension().unwrap_or_default().to_ascii_lowercase();
        // Traces with commas between their symbols are often saved under such a name too.
        let may_be_lines = rules.named_columns().next().is_none()
            && (rules.reading.separator.is_some() || rules.learned.format == Format::Lines);
        let is_header = |header: &[String]| {
            let has = |name: &String| columns::column_named(header, name).is_some();
            columns::has_symbols(header, rules)
                || (header.len() > 1 && rules.named_columns().any(has))
        };
        let first = self.lines.iter().take(csv::HEADER_LINES);
        let headers = first.clone().flat_map(|(_, line)| csv::headers(line));
        (["csv", "tsv", "xlsx", "xlsm", "xlsb", "xls", "ods"].iter().any(|it| extension == *it)
            && !may_be_lines)
            || first.clone().any(|(_, line)| csv::commented(line).is_some())
            || headers
                .filter(|(row, _)| row.separator != b' ' || rules.needs_columns())
                .any(|(_, header)| is_header(&header))
    }

    /// Whether all words are numbers, but for the first of each line, which may be a label.
    fn is_all_numbers(&self) -> bool {
        let mut words = self.body.iter().flat_map(|line| line.split_whitespace().skip(1));
        words.all(|word| length(word).is_some() && !word.contains('/'))
    }

    fn error(&self, message: &str) -> Error {
        Error::at(self.name, self.first_line(), message)
    }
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
            let mut words = words(line);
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
