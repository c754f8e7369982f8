//! Finds a first or last row of a table that is no event, such as one of units or totals.

use crate::settings::Format;
use crate::text::number;
use crate::traces::advice::Doubt;
use crate::traces::build::Rules;
use crate::traces::tables::{Columns, Table};
use crate::{Result, Sample};

/// With fewer traces, one whose id or symbol is of another kind may be chance.
const ENOUGH: usize = 5;

/// In a longer table the numbers are not added up, since that takes time and one row hardly matters.
const MOST_ROWS: usize = 10_000;

/// The columns of numbers that are no part of the traces.
#[derive(Default)]
pub(crate) struct Numbers {
    rows: usize,
    last_line: usize,
    /// For each: its position, whether its first cell was text, its sum, and its latest number.
    columns: Vec<(usize, bool, f64, f64)>,
}

impl Numbers {
    pub(crate) fn add(&mut self, table: &dyn Table, roles: &Columns) {
        (self.rows, self.last_line) = (self.rows + 1, table.line());
        if self.rows == 1 {
            let free = (0..table.header().len())
                .filter(|&it| !roles.has_role(it) || roles.count == Some(it));
            self.columns = free.map(|column| (column, false, 0.0, 0.0)).collect();
        }
        self.columns.retain_mut(|(column, has_text, sum, latest)| {
            let (cell, found) = (table.cell(*column), number(table.cell(*column)));
            let is_text = found.is_err() && !cell.is_empty();
            (*has_text, *latest) = (*has_text || is_text, found.unwrap_or(0.0));
            *sum += *latest;
            (!is_text || self.rows == 1) && self.rows <= MOST_ROWS
        });
    }
}

/// Refuses the `sample` of a CSV file if it has such a row. That is a trace by itself with no known symbol.
/// It also has text above numbers, or the sum of those above it, or another kind of id or symbol than the rest.
pub(crate) fn check(sample: &Sample, numbers: &Numbers, rules: &Rules) -> Result<()> {
    let columns = || numbers.columns.iter().filter(|it| numbers.rows > 2 && it.2 != 0.0);
    let line = |index: usize| sample.trace(index).origin.line as usize;
    let is_sum = sample.len().checked_sub(1).map(line) == Some(numbers.last_line)
        && columns().any(|(.., sum, last)| (sum - 2.0 * last).abs() < 1e-6 * last.abs());
    let kind = |text: &str| (text.contains(char::is_numeric), text.contains(char::is_alphabetic));
    let kinds = |index: usize| {
        let symbol = sample.trace(index).symbols.first().map(|it| sample.alphabet().name(it.0));
        [sample.id(sample.trace(index)).map(kind), symbol.map(kind)]
    };
    let is_margin = |&(index, by_numbers): &(usize, bool)| {
        let (own, others) =
            (sample.trace(index).symbols, || (0..sample.len()).filter(|&it| it != index));
        let differs = |part: usize| {
            kinds(index)[part].is_some() && others().all(|it| kinds(it)[part] != kinds(index)[part])
        };
        let is_known = |symbol| others().any(|it| sample.trace(it).symbols.contains(symbol));
        own.len() <= 1
            && (by_numbers || sample.len() >= ENOUGH && (0..2).any(differs))
            && !own.iter().any(is_known)
    };
    let is_checked = rules.checks_guesses() && sample.provenance.format == Some(Format::Csv);
    let ends = [(0, columns().any(|it| it.1)), (sample.len().saturating_sub(1), is_sum)];
    let found = ends.into_iter().filter(|_| is_checked && !sample.is_empty()).find(is_margin);
    let doubt =
        Doubt::new("this row is unlike all others, as one of units or totals would be; remove it");
    found.map_or(Ok(()), |(index, _)| Err(doubt.refusal(sample.name(), line(index), Format::Csv)))
}
