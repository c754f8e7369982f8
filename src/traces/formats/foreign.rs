//! Recognises files that are clearly not lines of symbols. Any text can be read in that format, so
//! without these checks a wrong file would silently give a model.

use super::list;
use super::time;
use crate::limits;
use crate::traces::build::{Purpose, Rules, symbols};
use crate::traces::checks::shape;
use crate::traces::tables::{columns, csv};

/// With fewer lines, a likeness may be chance.
const FEWEST_LINES: usize = 3;

/// If the first `lines` of a file are something else: what it seems to be, and what to do.
pub(crate) fn recognise<'a>(lines: &[&'a str], rules: &Rules) -> Option<String> {
    let by_blanks = symbols::separator(rules.reading.separator.as_deref()).is_none();
    let has_blanks = |line: &&str| line.contains(char::is_whitespace);
    let seems = if let Some(document) = document(lines) {
        document.to_owned()
    } else if most(lines, is_printed_list) && lines.iter().any(|line| line.contains(',')) {
        "each line seems to be a list as Python prints it; write each with json.dumps".to_owned()
    } else if lines.len() >= FEWEST_LINES && most(lines, is_log_entry) {
        "this seems to be a raw log, with an event on each line; parse it into CSV with a column for \
         the trace and one for the kind of event, and name them with --id-column and --symbol-column"
            .to_owned()
    } else if let Some(separator) = separator_of_table(lines).filter(|_| by_blanks) {
        let header = csv::headers(lines[0]).next().map(|(_, cells)| cells).unwrap_or_default();
        return Some(format!(
            "this looks like CSV, but no column is called symb; {}, after adding a header if there \
             is none. If each line is a trace, set --separator {separator}",
            columns::advice(&header)
        ));
    } else if by_blanks
        && rules.purpose == Purpose::Learn
        && lines.len() >= FEWEST_LINES
        && !lines.iter().any(has_blanks)
    {
        "each line has just one word; if a line is an event, add the header `event` and set \
         --symbol-column event. If a word is a trace, set --separator to what stands between its \
         symbols, or --separator none for single characters"
            .to_owned()
    } else if rules.purpose == Purpose::Learn {
        let words = |line: &&'a str| match symbols::separator(rules.reading.separator.as_deref()) {
            None => line.split_whitespace().collect(),
            Some("") => Vec::new(),
            Some(separator) => line.split(separator).map(str::trim).collect(),
        };
        let other_words = || shape::other_words(&Vec::from_iter(lines.iter().map(words)));
        shape::other_separator(lines).filter(|_| by_blanks).or_else(other_words)?
    } else {
        return None;
    };
    Some(seems + ". To read it as it is, a trace on each line, set --format lines")
}

fn most(lines: &[&str], is: impl Fn(&str) -> bool) -> bool {
    lines.iter().filter(|line| is(line)).count() * 4 > lines.len() * 3
}

fn is_printed_list(line: &str) -> bool {
    line.starts_with('[') && list::items(line).is_some()
}

/// Formats that their first line gives away.
pub(crate) fn document(lines: &[&str]) -> Option<&'static str> {
    let first = lines.first()?.to_lowercase();
    let starts = |starts: &[&str]| starts.iter().any(|start| first.starts_with(start));
    let after_bracket = first.strip_prefix(['{', '[']).map(str::trim_start);
    // Brackets alone may be traces, but not more in one word than the limit on nesting.
    let is_deep = first.bytes().take_while(|byte| b"[{".contains(byte)).count() > limits::NESTING;
    let has_values = lines.iter().any(|line| line.contains(['"', ',']));
    let after_bracket = after_bracket.filter(|_| has_values || is_deep);
    let is_one_tag = first.starts_with('<') && first.find('>') == Some(first.len() - 1);
    Some(
        if after_bracket.is_some_and(|rest| rest.is_empty() || rest.starts_with(['"', '{', '['])) {
            "this seems to be JSON, but not JSON Lines; if it is a list, write an item on each line, as \
         `jq -c '.[]'` does. If it is a model, name the traces in its place"
        } else if starts(&["<!doctype", "<html"])
            || (is_one_tag && lines.iter().any(|line| line.contains("</")))
        {
            "this seems to be XML or HTML; export the events as XES or CSV"
        } else if starts(&["{'"]) {
            "this seems to be Python's way to print objects; write each with json.dumps"
        } else if starts(&["version https://git-lfs"]) {
            "this is a pointer of Git LFS, and not the data; fetch that with `git lfs pull`"
        } else if starts(&["digraph ", "digraph{", "strict digraph "]) {
            "this seems to be a Graphviz drawing; name the traces in its place"
        } else if first == "[default]"
            || (starts(&["["]) && most(&lines[1..], |line| line.contains('=')))
        {
            "this seems to be an ini file; give it with --ini, and name the traces in its place"
        } else if lines.iter().any(|line| line.to_lowercase().starts_with("@relation ")) {
            "this seems to be ARFF; save it as CSV"
        } else if starts(&[">"])
            && lines.get(1).is_some_and(|line| line.chars().all(char::is_alphabetic))
        {
            "this seems to be FASTA; write each sequence on one line without its name, and set \
         --separator none"
        } else {
            return None;
        },
    )
}

/// Whether a line starts with a date, has a time of day early on, has a log level after a number,
/// or is one of logfmt or strace.
fn is_log_entry(line: &str) -> bool {
    const LEVELS: [&str; 6] = ["DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL"];
    let words = line.split_whitespace().map(|word| word.trim_matches(['[', ']', ':'])).take(6);
    let is_clock = |bytes: &[u8]| {
        bytes.iter().zip(b"00:00:00").all(|(a, b)| a == b || (a.is_ascii_digit() && *b == b'0'))
    };
    let first = words.clone().next().unwrap_or_default();
    let is_logfmt = first.contains('=') && words.clone().any(|word| word.starts_with("msg="));
    if is_logfmt || is_call(line) {
        return true;
    }
    // A table's row may start with a time too.
    !line.split(' ').take(2).any(|word| word.contains([';', '\t']) || word.matches(',').count() > 1)
        && (time::is_date(first)
            || words.clone().any(|word| word.as_bytes().windows(8).any(is_clock))
            || (first.starts_with(|c: char| c.is_ascii_digit())
                && words.clone().any(|word| LEVELS.contains(&word))))
}

/// Whether a line ends as `close(3) = 0` does.
fn is_call(line: &str) -> bool {
    line.rsplit_once(" = ").is_some_and(|(call, result)| {
        let name = call.split('(').next().unwrap_or_default();
        name.ends_with(char::is_alphanumeric)
            && call.trim_end().ends_with(')')
            && result.starts_with(|c: char| c.is_ascii_digit() || c == '-' || c == '?')
    })
}

/// The separator, as a flag would name it, if the lines seem to be the rows of a table.
fn separator_of_table(lines: &[&str]) -> Option<&'static str> {
    let count = |line: &str, separator: char| line.matches(separator).count();
    // Equally many on each line, or no blank that would separate symbols.
    let in_most = |separator| {
        let last = lines.last().map_or(0, |line| count(line, separator));
        let found = |line: &str| count(line, separator);
        most(lines, |line| found(line) > 0 && (found(line) == last || !line.contains(' ')))
    };
    // Tabs may also be the blanks between symbols, so a table needs another sign: a pair on each
    // line, blanks within cells, or a header, whose cells never come again.
    let columns_of = |separator: char| {
        let (first, rest) = lines.split_first()?;
        let each = count(first, separator);
        let even = each > 0 && rest.iter().all(|line| count(line, separator) == each);
        let recurs = |cell: &str| rest.iter().any(|line| line.split(separator).any(|c| c == cell));
        let has_header = !first.split(separator).any(recurs);
        let has_pairs = separator == '\t' && (each == 1 || lines.iter().any(|l| l.contains(' ')));
        Some(lines.len() >= FEWEST_LINES && even && (has_header || has_pairs))
    };
    let separators = [
        (in_most(','), ","),
        (in_most(';'), "';'"),
        (columns_of('\t')?, "tab"),
        (columns_of('|')?, "'|'"),
    ];
    separators.into_iter().find_map(|(found, name)| found.then_some(name))
}
