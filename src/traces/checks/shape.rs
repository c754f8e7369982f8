//! Checks that the words of plain lines, or of the cells that hold traces, are symbols and nothing else.
//!
//! Any text can be split at blanks, so without these a table, a raw log or a document would silently give
//! a model. They look at how lines start and how words recur.

use regex::bytes::Regex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::{Fix, quoted};
use crate::traces::advice::Doubt;
use crate::traces::build::{Purpose, Rules, symbols};
use crate::traces::tables::pattern;

/// With fewer lines, a likeness may be chance. To judge by how often words come takes `MANY`.
const FEW: usize = 3;
const MANY: usize = 20;

/// What people write between symbols. Operators such as `+` are symbols of classic languages.
const SEPARATORS: [&str; 11] = [",", ";", "-->", "->", "=>", ">>", ">", "→", "|", "-1", "-"];

/// An entry of a log has a time of day early on, a result, or a message.
const ENTRY: &str = r"^(\S+ +){0,5}[^\s,;]*\d\d[:.]\d\d[:.]\d\d(,\d+)?[^\s,;]* +\S+ |\) += | msg=";

/// A line of a document starts with a bracket that its first word does not close.
const NESTED: &str = r"^[\[{(]\S*[^\]})\s](\s|$)";

/// The share of the `lines` that match the `regex`, unless they are too few to tell.
fn share(lines: &[&str], regex: &str) -> f64 {
    let regex = Regex::new(&format!("(?-u){regex}")).ok().filter(|_| lines.len() >= FEW);
    let count = |regex: Regex| lines.iter().filter(|it| regex.is_match(it.as_bytes())).count();
    regex.map_or(0.0, |regex| count(regex) as f64 / lines.len() as f64)
}

fn most<T>(items: &[T], is: impl Fn(&T) -> bool) -> bool {
    items.iter().filter(|item| is(item)).count() * 4 > items.len() * 3
}

/// The doubt on `lines` that are a raw log. Stack traces may fill most of one.
pub(crate) fn raw_log(lines: &[&str]) -> Option<Doubt> {
    (share(lines, ENTRY) > 0.3).then(pattern::advice)
}

/// The doubt on the first `lines` of a file, each with its number. They may seem to start with signs.
pub(crate) fn of_lines(lines: &[(usize, &str)], are_signed: bool, rules: &Rules) -> Option<Doubt> {
    let (texts, is_learning) =
        (Vec::from_iter(lines.iter().map(|line| line.1)), rules.purpose == Purpose::Learn);
    let is_list = share(&texts, r"^\+") == 0.0
        && (are_signed || share(&texts, "^- ") > 0.3 && share(&texts, ":$") > 0.0);
    if is_learning && is_list && !texts.iter().any(|line| line.starts_with(['+', '?'])) {
        return Some(Doubt::new(
            "these lines are the items of a list, as in YAML; save it as JSON",
        ));
    }
    let words =
        texts.iter().filter(|_| !are_signed).filter_map(|line| symbols::words(line, rules).ok());
    let words =
        Vec::from_iter(words.map(|line| Vec::from_iter(line.iter().map(|word| word.to_string()))));
    let by_blanks = symbols::separator(rules.reading.separator.as_deref()).is_none();
    let of_separator = || separator(&texts, is_learning).filter(|_| by_blanks && !are_signed);
    let of_words = || other_words(&words).filter(|_| is_learning).map(Doubt::new);
    let nested = (share(&texts, NESTED) > 0.75).then(|| {
        Doubt::new("these lines are nested data, and not the symbols of traces; save them as JSON")
    });
    nested
        .or_else(|| divider(lines, &words))
        .or_else(|| of_separator().or_else(of_words).map(Doubt::of_a_table))
}

/// The doubt on `traces` that seem to have something other than blanks between their symbols.
pub(crate) fn separator(traces: &[&str], is_learning: bool) -> Option<Doubt> {
    let are_words = is_learning && share(traces, r"\s") == 0.0 && share(traces, r"\S\S") > 0.0;
    let has = |line: &str, mark: &str| match mark {
        "," | ";" => line.contains(mark) && !line.contains('('),
        _ if are_words => line.contains(mark) && line.starts_with(char::is_alphanumeric),
        _ => mark != "-" && traces.len() >= FEW && line.contains(&format!(" {mark} ")),
    };
    let Some(mark) = SEPARATORS
        .into_iter()
        .find(|mark| 2 * traces.iter().filter(|line| has(line, mark)).count() > traces.len())
    else {
        return are_words.then(|| Doubt::new("there is just one word on each line or in each cell; if it is a whole trace, --separator says what parts its symbols, with `none` for single characters"));
    };
    // With equally many cells on each line, a first one that comes nowhere else is an id.
    let firsts = FxHashSet::from_iter(traces.iter().filter_map(|line| line.split(mark).next()));
    let is_row = |line: &&str| {
        line.split(mark).count() == traces[0].split(mark).count()
            && line.split(mark).skip(1).all(|it| !firsts.contains(it))
    };
    let fix = Fix::new("separator", mark, "if that stands between the symbols of a trace");
    let fixes = Vec::from_iter((firsts.len() == 1 || !traces.iter().all(is_row)).then_some(fix));
    Some(Doubt { cause: format!("{} stands between the words", quoted(mark)), fixes })
}

/// The doubt on `lines` that seem to be an event each, in blocks that are the traces.
fn divider(lines: &[(usize, &str)], words: &[Vec<String>]) -> Option<Doubt> {
    let is_rule = |line: &&str| line.len() > 1 && line.chars().all(|c| "-=*#_~".contains(c));
    let rules = Vec::from_iter(lines.iter().map(|line| line.1).filter(is_rule));
    let starts = Vec::from_iter(
        lines.windows(2).filter(|pair| pair[1].0 > pair[0].0 + 1).map(|pair| pair[1].1),
    );
    let are_alike = words.iter().all(|line| line.len() == words[0].len())
        || most(&starts, |start| *start == lines[0].1)
            && lines.iter().filter(|line| line.1 == lines[0].1).count() <= starts.len() + 1;
    let are_dividers = |count: usize| count >= 2 && count * 2 < lines.len() && !words.is_empty();
    let mark = rules.first().copied().filter(|_| are_dividers(rules.len()));
    let mark = mark.or((are_dividers(starts.len()) && are_alike).then_some("blank"))?;
    let cause = "each line seems to be an event, in blocks that are the traces".to_owned();
    Some(Doubt { cause, fixes: vec![Fix::new("divider", mark, "to read it so")] })
}

/// What lines with these `words` have on them besides symbols.
fn other_words(words: &[Vec<String>]) -> Option<&'static str> {
    let mut counts = FxHashMap::<&str, usize>::default();
    words.iter().flatten().for_each(|word| *counts.entry(word).or_default() += 1);
    let first = words
        .first()
        .filter(|_| words.len() >= FEW && words.iter().all(|line| !line.is_empty()))?;
    let is_alone = |word: &String| counts[&**word] == 1;
    let is_value = |word: &str| {
        word.contains(char::is_numeric)
            || word.ends_with(':')
            || word.to_lowercase().parse::<bool>().is_ok()
    };
    let has_key = |at: usize| {
        most(words, |line| {
            line.get(at)
                .is_some_and(|word| is_alone(word) && (is_value(word) || words.len() >= MANY))
        })
    };
    let numbers = Vec::from_iter(
        words.iter().map(|line| line[0].parse::<u32>().map(i64::from).unwrap_or(-9)),
    );
    let counts_up = words.len() > FEW
        && most(&Vec::from_iter(numbers.windows(2)), |pair| pair[1] == pair[0] + 1);
    // The words at one end of the lines come nowhere else. They are many, in pairs, binary or the only values.
    let stands_apart = |end: fn(&[String]) -> Option<&String>| {
        let own = FxHashSet::from_iter(words.iter().filter_map(|line| Some(&**end(line)?)));
        let is_telling = own.len() * 2 >= MANY
            || words.len() >= MANY && words.iter().all(|line| line.len() == 2)
            || own
                .iter()
                .all(|word| word.parse::<i8>().is_ok_and(|number| (-1..=1).contains(&number)))
            || counts.keys().all(|word| own.contains(word) || !is_value(word));
        (2..counts.len()).contains(&own.len())
            && own.iter().all(|word| is_value(word))
            && is_telling
            && own.iter().map(|word| counts[word]).sum::<usize>() == words.len()
    };
    let has_heading = first.len() > 1
        && (words.len() >= MANY || words.iter().all(|line| line.len() == first.len()))
        && words.iter().rposition(|line| line.iter().all(is_alone)) == Some(0);
    let causes = [
        (
            counts_up || (0..FEW).any(has_key),
            "nearly every line has a word of its own in the same place, such as an id or a time",
        ),
        (
            words.iter().all(|line| line.len() == 1) && first[0].len() > 1,
            "there is just one symbol on each line",
        ),
        (
            stands_apart(<[_]>::first) || stands_apart(<[_]>::last),
            "the first or the last word of each line seems to be an id or a label",
        ),
        (
            has_heading,
            "the first line seems to be a title or a header, as none of its words comes again",
        ),
    ];
    causes.into_iter().find_map(|(holds, cause)| holds.then_some(cause))
}
