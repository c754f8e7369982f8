//! A raw log as a table. The named groups of a regular expression are its columns.

use regex::{CaptureLocations, Regex};

use super::table::Table;
use crate::error::{counted, quoted};
use crate::traces::advice::Doubt;
use crate::traces::templates::without_colours;
use crate::{Error, Fix, Result, Source};

/// The patterns that have names. `docs/raw-logs.md` shows a line of each.
const NAMED: [(&str, &str); 3] = [
    (
        "syslog",
        r"^(?<time>[A-Z][a-z]{2} +[0-9]+ [0-9:.]+|[0-9]{4}-[^ ]+) (?<host>[^ ]+) (?<program>[^ :\[]+)(?:\[(?<pid>[0-9]+)\])?: ?(?<message>.*)",
    ),
    (
        "apache",
        r#"^(?<client>[^ ]+) [^ ]+ (?<user>[^ ]+) \[(?<time>[^\]]+)\] "(?<request>(?<method>[^ "]*) ?(?<path>[^ "?]*)(?:[^"\\]|\\.)*)" (?<status>[0-9]{3}) (?<bytes>[^ ]+)"#,
    ),
    (
        "python",
        r"^\[?(?<time>[0-9]{4}-[0-9-]+ [0-9:,.]+)\]?[ :|-]+(?:(?<logger>[^ ]+) - )?\[?(?<level>DEBUG|INFO|WARNING|ERROR|CRITICAL)\]?[ :|-]+(?<message>.*)",
    ),
];

/// What to say of a raw log that has been given no pattern.
pub(crate) fn advice() -> Doubt {
    let named = |name| Fix::new("pattern", name, "for these lines");
    let fixes = vec![
        named("syslog").and("id-column", "pid").and("template-column", "message"),
        named("apache").and("id-column", "client").and("symbol-column", "method,status"),
        named("python").and("template-column", "message"),
    ];
    let cause = "this seems to be a raw log; cut its lines into columns with --pattern, for which \
        docs/raw-logs.md has patterns";
    Doubt { fixes, ..Doubt::new(cause) }
}

/// Too few lines match if fewer than one in this many does, of those that are not indented. A message
/// with a traceback of Python has three such lines.
const LINES_PER_MATCH: usize = 4;

/// A feed may never end, so it is checked at this many lines that do not match, and whenever they have doubled.
const FIRST_CHECK: usize = 16;

/// Lines are taken to start alike if they have digits and blanks in the same of this many first places.
const START: usize = 8;

pub(crate) struct Pattern<'a> {
    source: Source<'a>,
    /// The current line without its colour codes, if it has any.
    uncoloured: Option<String>,
    regex: Regex,
    found: CaptureLocations,
    /// The name of each column, and its group.
    header: Vec<String>,
    groups: Vec<usize>,
    /// Whether the last column goes on to the end of the line: see [`without_tail`].
    has_tail: bool,
    /// The lines that match, and how the first starts.
    matched: usize,
    start: [u8; START],
    /// The lines that do not match: all, those that are not indented, and those that start as an entry does.
    unmatched: [Unmatched; 3],
}

#[derive(Clone, Copy, Default)]
struct Unmatched {
    lines: usize,
    first: usize,
}

impl<'a> Pattern<'a> {
    /// `pattern` is a regular expression or one of the [`NAMED`].
    pub(crate) fn open(source: Source<'a>, pattern: &str) -> Result<Self> {
        let named = NAMED.iter().find(|named| named.0.eq_ignore_ascii_case(pattern));
        let (pattern, has_tail) = without_tail(named.map_or(pattern, |named| named.1));
        let regex = Regex::new(&pattern).map_err(|cause| {
            let cause = cause.to_string();
            let cause = cause.lines().last().unwrap_or_default().trim_start_matches("error: ");
            Error::Setting(format!(
                "pattern is no usable regular expression, as the parser says {}; correct it",
                quoted(cause)
            ))
        })?;
        let names = regex
            .capture_names()
            .enumerate()
            .filter_map(|(group, name)| Some((name?.to_owned(), group)));
        let (header, groups): (Vec<_>, Vec<_>) = names.unzip();
        if header.is_empty() {
            return Err(Error::Setting(
                "pattern has no named group such as (?<message>.*); add one for each column, or use syslog, apache or python".to_owned(),
            ));
        }
        let (found, (matched, start, unmatched)) = (regex.capture_locations(), Default::default());
        Ok(Self {
            source,
            uncoloured: None,
            regex,
            found,
            header,
            groups,
            has_tail,
            matched,
            start,
            unmatched,
        })
    }

    /// Refuses a log of which too little has matched.
    fn check_matches(&self) -> Result<()> {
        let [all, unindented, entries] = self.unmatched;
        let line = match () {
            _ if entries.lines * LINES_PER_MATCH > self.matched => entries.first,
            _ if self.matched * (LINES_PER_MATCH - 1) < unindented.lines => unindented.first,
            _ if self.matched == 0 && all.lines > 0 => all.first,
            _ => return Ok(()),
        };
        let (matched, lines) = (self.matched, counted(self.matched + all.lines, "line"));
        let message = format!(
            "the pattern matches only {matched} of {lines}, and not this one; correct it, or end it with `|$` to leave the other lines out"
        );
        Err(Error::at(self.name(), line, message))
    }
}

/// `pattern` with an empty group in place of a last one that takes the rest of the line, and whether it had
/// one. Most of a line is its message, and to find groups in it takes most of the time.
fn without_tail(pattern: &str) -> (String, bool) {
    let head = pattern.strip_suffix('$').unwrap_or(pattern).strip_suffix(">.*)");
    let opens_group = |head: &&str| {
        let before_name = head.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
        ["(?<", "(?P<"]
            .iter()
            .any(|opening| before_name.strip_suffix(opening).is_some_and(|it| !it.ends_with('\\')))
    };
    // The flag `U` would make the group take nothing.
    let head =
        head.filter(opens_group).filter(|head| !head.contains("U)") && !head.contains("(?U"));
    head.map_or_else(|| (pattern.to_owned(), false), |head| (format!("{head}>)"), true))
}

fn start_of(line: &str) -> [u8; START] {
    let class =
        |byte: &u8| if byte.is_ascii_digit() { b'0' } else { u8::from(byte.is_ascii_alphabetic()) };
    // Syslog pads a day below 10 with a blank, so a digit after a blank counts as one.
    std::array::from_fn(|place| match line.as_bytes().get(place..place + 2) {
        Some([b' ', next]) if next.is_ascii_digit() => b'0',
        _ => line.as_bytes().get(place).map_or(0, class),
    })
}

impl Table for Pattern<'_> {
    fn name(&self) -> &str {
        self.source.name()
    }

    fn header(&self) -> &[String] {
        &self.header
    }

    fn advance(&mut self) -> Result<bool> {
        while self.source.advance_to_content()? {
            self.uncoloured = without_colours(self.source.line());
            let line = self.uncoloured.as_deref().unwrap_or(self.source.line());
            if self.regex.captures_read(&mut self.found, line).is_none() {
                let start = start_of(line);
                let is_entry = start.contains(&b'0')
                    && start.iter().zip(self.start).filter(|(a, b)| **a != *b).count() <= 1;
                for (kind, applies) in
                    self.unmatched.iter_mut().zip([true, !line.starts_with([' ', '\t']), is_entry])
                {
                    kind.first = if kind.lines == 0 { self.source.number() } else { kind.first };
                    kind.lines += usize::from(applies);
                }
                let lines = self.unmatched[0].lines;
                if self.source.is_live() && lines >= FIRST_CHECK && lines.is_power_of_two() {
                    self.check_matches()?;
                }
            } else if self.groups.iter().any(|&group| self.found.get(group).is_some()) {
                self.start = if self.matched == 0 { start_of(line) } else { self.start };
                self.matched += 1;
                return Ok(true);
            }
        }
        // A feed reads on after an error, and must then come to its end.
        self.check_matches().map(|()| false).inspect_err(|_| self.unmatched = Default::default())
    }

    fn line(&self) -> usize {
        self.source.number()
    }

    fn cell(&self, column: usize) -> &str {
        let span = self.found.get(self.groups[column]);
        let (line, is_tail) = (
            self.uncoloured.as_deref().unwrap_or(self.source.line()),
            self.has_tail && column + 1 == self.groups.len(),
        );
        span.and_then(|(start, end)| line.get(start..if is_tail { line.len() } else { end }))
            .unwrap_or_default()
            .trim()
    }

    fn remarks(&self) -> Vec<String> {
        let Unmatched { lines, first } = self.unmatched[0];
        let remark = format!(
            "lines that do not match the pattern: {lines}, from line {first} on; each continues the message before it"
        );
        Vec::from_iter((lines > 0).then_some(remark))
    }
}
