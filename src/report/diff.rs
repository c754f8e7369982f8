//! The differences between two sides as one HTML file.

use askama::Template;

use super::page::finished;
use crate::diff::{Diff, Difference};
use crate::draw::markup;

/// The differences that stand above the drawing. The rest are folded away.
const FIRST_ROWS: usize = 6;

/// The report of a comparison.
pub fn diff_page(diff: &Diff) -> String {
    let title = format!("{} against {}", diff.names[0], diff.names[1]);
    let (first, rest) = diff.differences.split_at(diff.differences.len().min(FIRST_ROWS));
    finished(&Page { diff, title, first, rest })
}

#[derive(Template)]
#[template(path = "diff.html", config = "src/report/askama.toml")]
struct Page<'a> {
    diff: &'a Diff,
    title: String,
    first: &'a [Difference],
    rest: &'a [Difference],
}

/// The parts of a sentence, each with whether it is a name in backticks.
fn parts(sentence: &str) -> impl Iterator<Item = (&str, bool)> {
    sentence.split('`').zip([false, true].into_iter().cycle())
}
