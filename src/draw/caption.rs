//! The text of a diagram, broken into lines. Names are never truncated, and different names never
//! look the same.

use super::diagram::{Arrow, Diagram, Naming, State};
use super::mark::Mark;

/// The characters in a line of a label, where there is room.
pub(super) const COLUMNS: usize = 44;

/// The characters in a line under the drawing.
const REMARK_COLUMNS: usize = 110;

/// The indentation of a continued line.
const INDENT: &str = "  ";

/// Stands before each later step of a chain.
pub(super) const THEN: &str = "→ ";

/// Stands before the number of steps that are not drawn.
const OTHER: &str = "other";

/// Each symbol of an arrow has its own line and count, unless there are more than `MOST_LISTED`
/// and none is longer than `SHORT_NAME`. Then they share lines, which keeps the label compact.
const MOST_LISTED: usize = 4;
const SHORT_NAME: usize = 8;

/// A line of text. Its parts are set in different styles, in this order.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Line {
    /// Names of symbols.
    pub(super) symbols: String,
    /// Words that stand for symbols.
    pub(super) phrase: String,
    pub(super) output: String,
    /// A count or a state.
    pub(super) note: String,
    /// The colour of a line that tells of a change.
    pub(super) colour: Option<&'static str>,
}

impl Line {
    pub(super) fn text(&self) -> String {
        [&self.symbols, &self.phrase, &self.output, &self.note].map(String::as_str).concat()
    }

    fn of_symbols(symbols: String) -> Self {
        Self { symbols, ..Self::default() }
    }

    fn of_note(note: String) -> Self {
        Self { note, ..Self::default() }
    }
}

impl Arrow {
    /// Its label, in lines of about `columns` characters.
    pub(super) fn lines(&self, columns: usize) -> Vec<Line> {
        let mut lines = self.first_lines("", columns);
        for (left_out, next) in &self.chain {
            lines.extend(
                left_out.map(|it| Line::of_note(format!("{INDENT}({OTHER}{})", times(it)))),
            );
            lines.extend(next.first_lines(THEN, columns));
        }
        lines.extend(marked(&self.marks, columns));
        lines
    }

    /// The lines of its own transitions, each after the `lead`.
    fn first_lines(&self, lead: &str, columns: usize) -> Vec<Line> {
        let is_short = |name: &String| {
            length(name) <= SHORT_NAME && !name.contains([',', ' ']) && !name.is_empty()
        };
        let shares_lines = self.symbols.len() > MOST_LISTED
            && self.symbols.iter().all(is_short)
            && self.details.iter().flatten().all(String::is_empty);
        if let Some(output) = &self.output {
            let lines = answered(inputs(self.naming, &self.symbols, columns), output, columns);
            noted(lines, times(self.uses))
        } else if shares_lines || self.counts.len() != self.symbols.len() {
            // Sorting by length first puts numbers in numerical order.
            let mut names = self.symbols.clone();
            names.sort_by_cached_key(|name| (length(name), name.clone()));
            noted(inputs(Naming::Each, &names, columns), times(self.uses))
        } else {
            let entry = |(at, (symbol, &count)): (usize, (&String, &u64))| {
                let [guard, wait] = self.details.get(at).cloned().unwrap_or_default();
                let lines = wrapped(&format!("{lead}{}{guard}", visible(symbol)), columns)
                    .into_iter()
                    .map(Line::of_symbols);
                noted(lines.collect(), times(count) + &wait)
            };
            self.symbols.iter().zip(&self.counts).enumerate().flat_map(entry).collect()
        }
    }
}

impl Diagram {
    fn name(&self, place: usize) -> String {
        if place == 0 { "start".to_owned() } else { self.states[place].id.to_string() }
    }

    /// The name of the state at `place`, and any numbers of traces that end there and of steps that are left out.
    pub(super) fn heading(&self, place: usize) -> Vec<String> {
        let ends = self.states[place].ends.map(|ends| format!("end{}", times(ends)));
        let left_out = self.states[place].left_out.map(|rest| format!("{OTHER}{}", times(rest)));
        [self.name(place)].into_iter().chain(ends).chain(left_out).collect()
    }

    /// The lines inside a state: the transitions of a Mealy machine, or marks.
    pub(super) fn rules(&self, state: &State, columns: usize) -> Vec<Line> {
        let rule = |rule: &Arrow| {
            let inputs = inputs(rule.naming, &rule.symbols, columns);
            let lines = answered(inputs, rule.output.as_deref().unwrap_or_default(), columns);
            let target = (rule.to != rule.from).then(|| format!(" → {}", self.name(rule.to)));
            noted(lines, target.unwrap_or_default())
        };
        let mut lines: Vec<Line> = state.rules.iter().flat_map(rule).collect();
        if let Some((naming, names)) = &state.lacks {
            let mut names: Vec<String> = names.iter().map(|name| visible(name)).collect();
            names.extend(naming.phrase().map(str::to_owned));
            let cause = if self.omission().is_some() { "not shown" } else { "never seen" };
            let words = wrapped(&format!("{cause}: {}", names.join(", ")), columns);
            lines.extend(words.into_iter().map(Line::of_note));
        }
        lines.extend(marked(&state.marks, columns));
        lines
    }

    /// The self-loops that most states of a Mealy machine share, under their heading.
    pub(super) fn shared_loops(&self, columns: usize) -> Vec<Line> {
        let loops = self.folded.iter().flat_map(|folded| &folded.shared_loops);
        let entry = |(input, output): &(String, String)| {
            answered(inputs(Naming::Each, std::slice::from_ref(input), columns), output, columns)
        };
        let mut lines: Vec<Line> = loops.flat_map(entry).collect();
        if !lines.is_empty() {
            let heading = "Self-loops of every state, unless it says otherwise:";
            lines.insert(0, Line::of_note(heading.to_owned()));
        }
        lines
    }

    /// The sentences under the drawing: how to read the lines inside states, and what is left out.
    pub(super) fn notes(&self) -> impl Iterator<Item = String> {
        let rules = self.states.iter().flat_map(|state| &state.rules);
        let key = rules.map(|rule| rule.from != rule.to).max().map(|any_leaves| match any_leaves {
            true => "A line inside a state is a self-loop, or leads to the state after “→”.",
            false => "A line inside a state is a self-loop.",
        });
        let remarks = self.remarks.iter().flat_map(|remark| wrapped(remark, REMARK_COLUMNS));
        let chained = self.arrows.iter().flat_map(|arrow| &arrow.chain).map(|it| it.0);
        let left_out =
            self.states.iter().map(|state| state.left_out).chain(chained).flatten().next();
        let left_out = left_out
            .map(|_| format!("“{OTHER} ×n” counts the steps from there that are not drawn."));
        key.map(str::to_owned).into_iter().chain(self.omission()).chain(left_out).chain(remarks)
    }

    fn omission(&self) -> Option<String> {
        let ([states, transitions], Self { all_states, all_transitions, .. }) = (self.size(), self);
        let transitions = self.folded.as_ref().map_or(transitions, |folded| folded.transitions);
        // The percentage is rounded down, so that it is 100 only if no event is left out.
        let carried = self.share.map_or_else(String::new, |share| {
            format!(", which carry {:.1}% of the events", (1000.0 * share).floor() / 10.0)
        });
        (states < *all_states || transitions < *all_transitions).then(|| {
            format!(
                "Cut down to {states} of {all_states} states and {transitions} of \
                 {all_transitions} transitions{carried}."
            )
        })
    }
}

impl Naming {
    fn phrase(self) -> Option<&'static str> {
        match self {
            Self::Each => None,
            Self::Others => Some("any other input"),
            Self::All => Some("any input"),
        }
    }
}

/// ` ×12`, or nothing for an automaton without counts.
fn times(count: u64) -> String {
    if count > 0 { format!(" ×{count}") } else { String::new() }
}

fn marked(marks: &[Mark], columns: usize) -> impl Iterator<Item = Line> {
    marks.iter().flat_map(move |mark| {
        let (word, colour) = mark.tone.style();
        let lines = wrapped(&format!("{word}: {}", visible(&mark.text)), columns).into_iter();
        lines.map(move |symbols| Line { colour: Some(colour), ..Line::of_symbols(symbols) })
    })
}

fn noted(mut lines: Vec<Line>, note: String) -> Vec<Line> {
    if let Some(last) = lines.last_mut() {
        last.note = note;
    }
    lines
}

/// `names` with commas between them, or the phrase that stands for them.
fn inputs(naming: Naming, names: &[String], columns: usize) -> Vec<Line> {
    if let Some(phrase) = naming.phrase() {
        return vec![Line { phrase: phrase.to_owned(), ..Line::default() }];
    }
    let mut lines: Vec<String> = Vec::new();
    for (position, name) in names.iter().enumerate() {
        let name = visible(name);
        let name =
            if name.contains(", ") && names.len() > 1 { format!("“{name}”") } else { name };
        let name = name + if position + 1 < names.len() { "," } else { "" };
        match lines.last_mut().filter(|last| length(last) + 1 + length(&name) <= columns) {
            Some(last) => *last += &format!(" {name}"),
            None => lines.extend(wrapped(&name, columns)),
        }
    }
    lines.into_iter().map(Line::of_symbols).collect()
}

/// `inputs / output`. An output that does not fit beside the inputs starts a line of its own.
fn answered(mut lines: Vec<Line>, output: &str, columns: usize) -> Vec<Line> {
    let output = visible(output);
    let Some(last) = lines.last_mut() else { return lines };
    if length(&last.text()) + length(" / ") + length(&output) <= columns {
        last.output = format!(" / {output}");
        return lines;
    }
    last.output = " /".to_owned();
    let rest = wrapped(&format!("{INDENT}{output}"), columns);
    lines.extend(rest.into_iter().map(|output| Line { output, ..Line::default() }));
    lines
}

fn length(text: &str) -> usize {
    text.chars().count()
}

/// `name` with a visible sign or an escape for each invisible character.
pub(super) fn visible(name: &str) -> String {
    if name.is_empty() {
        return "“”".to_owned();
    }
    let mut shown = String::with_capacity(name.len());
    for (at, character) in name.char_indices() {
        let is_unseen = crate::text::is_invisible(character)
            || character.is_whitespace()
            || matches!(character, '\u{ad}' | '\u{200b}' | '\u{2060}'..='\u{2065}' | '\u{feff}');
        match character {
            ' ' if at == 0 || at + 1 == name.len() || shown.ends_with(' ') => shown.push('␣'),
            ' ' => shown.push(' '),
            _ if is_unseen => shown.extend(character.escape_default()),
            _ => shown.push(character),
        }
    }
    shown
}

/// `text` in lines of at most `columns` characters. It breaks at a space or after punctuation,
/// if there is one in the last two thirds of the line.
pub(super) fn wrapped(text: &str, columns: usize) -> Vec<String> {
    let (mut lines, mut rest, mut indent) = (Vec::new(), text, "");
    while let Some((end, _)) = rest.char_indices().nth(columns - indent.len()) {
        let after = |marks: &str| {
            let found = rest[..end].rfind(|character| marks.contains(character));
            found.map(|at| at + 1).filter(|&at| 3 * at > end)
        };
        let at_blank = rest[end..].starts_with(' ').then_some(end);
        let cut = at_blank.or_else(|| after(" |;")).or_else(|| after("_-/.,:&=+")).unwrap_or(end);
        lines.push(format!("{indent}{}", rest[..cut].trim_end()));
        (rest, indent) = (rest[cut..].trim_start(), INDENT);
    }
    lines.push(format!("{indent}{rest}"));
    lines
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn wrapping_loses_only_blanks(name in "[ab é_|\t]{0,90}", columns in 8..40usize) {
            let (name, bare) = (visible(&name), |text: &str| text.replace(' ', ""));
            let lines = wrapped(&name, columns);
            prop_assert_eq!(bare(&lines.concat()), bare(&name));
            prop_assert!(lines.iter().all(|line| length(line) <= columns && line.trim() != ""));
        }

        #[test]
        fn names_that_differ_in_blanks_look_different(names in ["[a \t\u{a0}\u{200b}]{0,3}"; 2]) {
            let seen = |name| visible(name).split_whitespace().collect::<Vec<_>>().join(" ");
            prop_assert_eq!(seen(&names[0]) == seen(&names[1]), names[0] == names[1]);
        }
    }
}
