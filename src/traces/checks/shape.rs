//! Recognises lines whose words are not all symbols. If they were split at blanks, separators, ids
//! or column names would silently become part of the model.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::error::quoted;

/// With fewer traces, a likeness may be chance.
const FEW: usize = 3;

/// To judge by how often a word comes takes `SOME` lines of a table, and `MANY` other lines.
const SOME: usize = 5;
const MANY: usize = 20;

/// What people write between symbols. Operators such as `+` are symbols of classic languages.
const SEPARATORS: [&str; 9] = [",", ";", "|", ">", ">>", "->", "-->", "=>", "→"];

/// If `traces` have something other than blanks between their symbols: what, and the fix.
pub(crate) fn other_separator(traces: &[&str]) -> Option<String> {
    let words = traces.iter().map(|trace| Vec::from_iter(trace.split_whitespace()));
    let long: Vec<_> = words.filter(|words| words.len() > 1).collect();
    let all = |holds: &dyn Fn(&[&str]) -> bool| {
        long.len() >= FEW && long.iter().all(|words| holds(words))
    };
    let is_between = |separator: &str| {
        let apart = |words: &[&str]| {
            let is_symbol =
                |(place, word): (usize, &&str)| (*word == separator) == (place % 2 == 1);
            words.len() % 2 == 1 && words.iter().enumerate().all(is_symbol)
        };
        let joined = |words: &[&str]| {
            words.iter().rev().skip(1).all(|word| word.len() > 1 && word.ends_with(separator))
        };
        all(&apart) || ([",", ";"].contains(&separator) && all(&joined))
    };
    if traces.last().is_some_and(|trace| trace.ends_with(" -1 -2")) {
        return Some(
            "this seems to be SPMF's format; remove any lines that start with @, and set \
             --separator=-1, under which -2 ends each trace"
                .to_owned(),
        );
    }
    let separator = SEPARATORS.into_iter().find(|separator| is_between(separator))?;
    Some(format!(
        "{} seems to stand between the symbols; set --separator='{separator}'",
        quoted(separator)
    ))
}

/// If each of the `cells` that are to hold traces is one word: the fix.
pub(crate) fn single_words(cells: &[&str]) -> Option<String> {
    let is_word = |cell: &&str| !cell.contains(char::is_whitespace);
    let is_long = |cell: &&str| cell.chars().nth(1).is_some();
    if cells.len() < FEW || !cells.iter().all(is_word) || !cells.iter().any(is_long) {
        return None;
    }
    let within = |separator: &&str| cells.iter().filter(|c| c.contains(separator)).count();
    let likeliest = ["-", ">", "->", "|", ";", ","].into_iter().max_by_key(within);
    let separator = match likeliest.filter(|separator| within(separator) * 2 > cells.len()) {
        Some(separator) => format!("--separator='{separator}' if that stands between the symbols"),
        None => "--separator to what stands between the symbols, or to none for single characters"
            .to_owned(),
    };
    Some(format!(
        "each cell has just one word; set {separator}, or use --symbol-column if a row is an event"
    ))
}

/// If lines with these `words` have more on them than symbols: what, and the fix.
pub(crate) fn other_words(words: &[Vec<&str>]) -> Option<String> {
    let to_csv = "save the file as CSV with a header";
    let lines = Lines::new(words)?;
    Some(if let Some(end) = lines.labelled_end() {
        format!(
            "the {end} word of each line seems to be a label; {to_csv}, and name its columns with \
             --label-column and --trace-column"
        )
    } else if lines.are_events() {
        format!(
            "each line seems to be an id and one event; {to_csv}, and name its columns with \
             --id-column and --symbol-column"
        )
    } else if lines.start_with_ids() {
        format!(
            "the first word of each line seems to be an id; remove it, or {to_csv}, and name its \
             columns with --id-column and --trace-column"
        )
    } else if lines.have_heading() {
        format!(
            "the first line seems to be a title or a header, as none of its words comes again; if \
             each line below it is a trace, remove it. If each is an event, {to_csv}, and name its \
             columns with --id-column and --symbol-column"
        )
    } else {
        return None;
    })
}

/// Lines that are not empty, and how often each word comes in them.
struct Lines<'a> {
    words: &'a [Vec<&'a str>],
    counts: FxHashMap<&'a str, usize>,
}

impl<'a> Lines<'a> {
    fn new(words: &'a [Vec<&'a str>]) -> Option<Self> {
        let mut counts = FxHashMap::default();
        words.iter().flatten().for_each(|word| *counts.entry(*word).or_default() += 1);
        let enough = words.len() >= FEW && words.iter().all(|line| !line.is_empty());
        enough.then_some(Self { words, counts })
    }

    /// Whether `words`, one of each line, come nowhere else.
    fn stand_apart(&self, words: &FxHashSet<&str>) -> bool {
        words.iter().map(|word| self.counts[word]).sum::<usize>() == self.words.len()
    }

    /// Whether the words have few enough different ones to be symbols, but for `left_out`.
    fn recur(&self, left_out: usize) -> bool {
        (self.counts.len() - left_out) * 2 <= self.counts.values().sum::<usize>() - left_out
    }

    /// The end of the lines at which the names of two classes stand, and nowhere else.
    fn labelled_end(&self) -> Option<&'static str> {
        const CLASSES: [[&str; 2]; 6] = [
            ["0", "1"],
            ["-1", "1"],
            ["-1", "+1"],
            ["false", "true"],
            ["False", "True"],
            ["negative", "positive"],
        ];
        let are_labels = |words: FxHashSet<&str>| {
            let are_classes = |names: &[&str; 2]| words == FxHashSet::from_iter(*names);
            words.iter().all(|word| word.starts_with("__label__"))
                || (CLASSES.iter().any(are_classes) && self.stand_apart(&words))
        };
        let [first, last] = [<[_]>::first, <[_]>::last]
            .map(|end| are_labels(self.words.iter().filter_map(|l| end(l).copied()).collect()));
        (first.then_some("first").or(last.then_some("last"))).filter(|_| self.counts.len() > 2)
    }

    /// Whether each line is a pair whose first word stays the same over many different lines.
    fn are_events(&self) -> bool {
        let ids: FxHashSet<_> = self.words.iter().map(|line| line[0]).collect();
        let goes_on = |pair: &&[Vec<&str>]| pair[0][0] == pair[1][0] && pair[0] != pair[1];
        self.words.len() >= MANY
            && self.words.iter().all(|line| line.len() == 2)
            && ids.iter().all(|id| id.contains(|c: char| c.is_ascii_digit()))
            && self.stand_apart(&ids)
            && self.words.windows(2).filter(goes_on).count() * 2 > self.words.len()
    }

    fn start_with_ids(&self) -> bool {
        let marked = self.words.iter().all(|line| line[0].ends_with(':'));
        self.words.iter().all(|line| line.len() > 1 && self.counts[line[0]] == 1)
            && (marked || (self.words.len() >= SOME && self.recur(self.words.len())))
    }

    fn have_heading(&self) -> bool {
        let (first, below) = (&self.words[0], &self.words[1..]);
        let is_alone = |line: &[&str]| line.iter().all(|word| self.counts[word] == 1);
        let is_table = below.iter().all(|line| line.len() == first.len());
        self.words.len() >= if is_table { SOME } else { MANY }
            && first.len() > 1
            && is_alone(first)
            && !below.iter().any(|line| is_alone(line))
            && self.recur(first.len())
    }
}
