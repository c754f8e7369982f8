//! Names, shares and durations as reasons and drawings write them.

use crate::automaton::{Automaton, OutputCount};
use crate::error::listed;
use crate::math::rounded;
use crate::{Output, StateId, Symbol};

/// The units of a duration, in seconds, and from how many of each it is used.
const UNITS: [(&str, f64, f64); 5] = [
    ("days", 86_400.0, 2.0),
    ("hours", 3600.0, 2.0),
    ("minutes", 60.0, 2.0),
    ("s", 1.0, 1.0),
    ("ms", 0.001, 0.0),
];

/// A user's `name` within a sentence.
pub(crate) fn named(name: &str) -> String {
    listed(&[name.to_owned()])
}

pub(crate) fn percent(share: f64) -> String {
    let places = if share < 0.01 { 2 } else { 0 };
    format!("{:.places$}%", 100.0 * share)
}

/// `seconds` as a number that keeps at least its first `digits`, and its unit.
fn measured(seconds: f64, digits: usize) -> (f64, &'static str) {
    let fitting =
        UNITS.into_iter().find(|&(_, size, least)| seconds >= least * size && seconds > 0.0);
    let (unit, size, _) = fitting.unwrap_or(("s", 1.0, 0.0));
    let number = seconds / size;
    (if number >= 100.0 { number.round() } else { rounded(number, digits) }, unit)
}

/// Such as `3 days` or `40 ms`.
pub(crate) fn duration(seconds: f64, digits: usize) -> String {
    let (number, unit) = measured(seconds, digits);
    format!("{number} {unit}")
}

/// Such as `9 to 25 minutes`.
pub(crate) fn durations([low, high]: [f64; 2]) -> String {
    match [low, high].map(|seconds| measured(seconds, 2)) {
        [first, last] if first == last => duration(high, 2),
        [first, last] if first.1 == last.1 || low == 0.0 => {
            format!("{} to {}", first.0, duration(high, 2))
        }
        _ => format!("{} to {}", duration(low, 2), duration(high, 2)),
    }
}

/// Such as `ok (52%) or busy (48%)`, if the transition of `automaton` from `state` on `input` has several outputs.
pub(crate) fn several_outputs(
    automaton: &Automaton,
    (state, input): (StateId, Symbol),
    name: impl Fn(Output) -> String,
) -> Option<String> {
    let steps = automaton.edge(state, input)?.count as f64;
    let share =
        |it: OutputCount| format!("{} ({})", name(it.output), percent(f64::from(it.count) / steps));
    automaton.several(state, input).map(share).reduce(|all, next| all + " or " + &next)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_have_the_unit_that_people_would_use() {
        let words =
            [0.0, 0.0421, 90.0, 7200.0, 86_400.0 * 116.4].map(|seconds| duration(seconds, 2));
        assert_eq!(words, ["0 s", "42 ms", "90 s", "2 hours", "116 days"]);
        let words = [[540.0, 1500.0], [0.0, 300.0], [5.0, 9000.0], [60.0, 60.0]].map(durations);
        assert_eq!(words, ["9 to 25 minutes", "0 to 5 minutes", "5 s to 2.5 hours", "60 s"]);
    }
}
