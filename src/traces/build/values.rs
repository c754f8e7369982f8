//! Reads the cells of the columns of values, and tells numbers from categories.

use super::rules::{Purpose, Rules};
use crate::error::{Fix, quoted};
use crate::sample::{EventValue, Names};
use crate::{Error, Result};

/// What follows the name of a column in `value-column` to make it one of categories.
pub(crate) const AS_TEXT: &str = ":text";

/// What people write around the digits of an amount.
const TRIMMINGS: &str = "$€£¥%, \u{a0}'";

#[derive(Default)]
pub(crate) struct Values {
    pub(crate) names: Names,
    pub(crate) categories: Names,
    columns: Vec<Column>,
}

#[derive(Default)]
struct Column {
    /// Whether it holds numbers, if the settings or the model say so.
    holds_numbers: Option<bool>,
    /// How many of its cells are filled, and how many of those look like numbers.
    filled: usize,
    numbers: usize,
    /// The first that is no number, with its file and line.
    first_text: Option<(String, usize, String)>,
}

impl Values {
    /// Takes these for the columns, each with whether it is declared to hold categories. Later files must have
    /// the same.
    pub(crate) fn declare(
        &mut self,
        columns: &[(String, bool)],
        file: &str,
        rules: &Rules,
    ) -> Result<()> {
        if !self.names.is_empty() {
            let is_same = self.names.iter().eq(columns.iter().map(|it| &it.0));
            return is_same.then_some(()).ok_or_else(|| {
                Error::Data(format!(
                    "{file} has other attributes than the file before it; give them the same"
                ))
            });
        }
        for (name, is_text) in columns {
            if self.names.intern(name)? as usize != self.columns.len() {
                return Err(Error::Data(format!(
                    "{file} has two values called {}; name each once",
                    quoted(name)
                )));
            }
            let learned =
                rules.learned.number_columns.iter().any(|it| it.eq_ignore_ascii_case(name));
            let holds_numbers = if *is_text {
                Some(false)
            } else {
                (rules.purpose == Purpose::Predict).then_some(learned)
            };
            self.columns.push(Column { holds_numbers, ..Column::default() });
        }
        Ok(())
    }

    /// The value of a `cell` in `column`, on `line` of `file`.
    pub(crate) fn read(
        &mut self,
        column: usize,
        cell: &str,
        (file, line): (&str, usize),
    ) -> Result<EventValue> {
        let own = &mut self.columns[column];
        if EventValue::is_blank(cell) {
            return Ok(EventValue::Missing);
        }
        own.filled += 1;
        if own.holds_numbers != Some(false) {
            if let Some(number) = EventValue::number(cell) {
                own.numbers += 1;
                return Ok(EventValue::Number(number));
            }
            let digits = || cell.replace(|character| TRIMMINGS.contains(character), "");
            own.numbers += usize::from(
                cell.contains(|it: char| it.is_ascii_digit()) && digits().parse::<f64>().is_ok(),
            );
            own.first_text.get_or_insert_with(|| (file.to_owned(), line, cell.to_owned()));
        }
        self.categories.intern(cell).map(EventValue::Category)
    }

    /// Refuses a column of numbers that has a cell of something else.
    pub(crate) fn check(&self, rules: &Rules) -> Result<()> {
        for (name, column) in self.names.iter().zip(&self.columns) {
            let holds_numbers =
                column.holds_numbers.unwrap_or(2 * column.numbers > column.filled && !rules.live);
            let Some((file, line, cell)) = column.first_text.as_ref().filter(|_| holds_numbers)
            else {
                continue;
            };
            let fix = crate::text::number(cell).err().unwrap_or("write a finite number");
            let cause =
                format!("{} holds numbers, and this one is {}; {fix}", quoted(name), quoted(cell));
            let named = &rules.reading.value_columns;
            let as_text = |own: &String| {
                if own.eq_ignore_ascii_case(name) { format!("{own}{AS_TEXT}") } else { own.clone() }
            };
            let changed = Vec::from_iter(named.iter().map(as_text));
            let is_open = rules.purpose == Purpose::Learn && changed != *named;
            let fixes = is_open
                .then(|| Fix::new("value-column", changed.join(","), "if they are categories"));
            return Err(Error::unclear(file, *line, cause, Vec::from_iter(fixes)));
        }
        Ok(())
    }
}
