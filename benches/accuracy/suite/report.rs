//! A table that has been measured, and its text.

use std::fmt;

use super::Table;
use super::figure::Figure;

pub struct Row {
    pub name: String,
    pub group: Option<String>,
    pub figures: Vec<Figure>,
}

/// It displays as a Markdown table, with a row for each problem and then the means.
pub struct Report {
    pub(super) table: &'static Table,
    pub(super) rows: Vec<Row>,
}

impl Report {
    /// The figure of `column` over all problems: its mean, or its sum for counts and seconds.
    pub fn total(&self, column: &str) -> Option<f64> {
        total(&self.rows, column)?.value
    }

    /// The columns that have a value for some problem.
    fn columns(&self) -> Vec<&'static str> {
        let has_value = |column| {
            self.rows.iter().any(|row| cell(row, column).is_some_and(|it| it.value.is_some()))
        };
        let figures = self.rows.first().into_iter().flat_map(|row| &row.figures);
        figures.map(|figure| figure.column).filter(|&column| has_value(column)).collect()
    }

    fn lines(&self) -> Vec<Vec<String>> {
        let columns = self.columns();
        let line = |title: String, rows: Vec<&Row>| {
            let text = |column| total(rows.iter().copied(), column).map(|it| it.to_string());
            let cells = columns.iter().map(|column| text(column).unwrap_or_default());
            Vec::from_iter([title].into_iter().chain(cells))
        };
        let mut lines = vec![["problem"].iter().chain(&columns).map(|&it| it.into()).collect()];
        lines.extend(self.rows.iter().map(|row| line(row.name.clone(), vec![row])));

        let mut groups = Vec::from_iter(self.rows.iter().filter_map(|row| row.group.as_ref()));
        groups.sort();
        groups.dedup();
        for group in groups {
            let rows = self.rows.iter().filter(|row| row.group.as_ref() == Some(group));
            lines.push(line(format!("mean, {group}"), rows.collect()));
        }
        lines.push(line("mean".to_owned(), self.rows.iter().collect()));
        lines
    }
}

fn cell(row: &Row, column: &str) -> Option<Figure> {
    row.figures.iter().find(|figure| figure.column == column).copied()
}

fn total<'a>(rows: impl IntoIterator<Item = &'a Row>, column: &str) -> Option<Figure> {
    Figure::total(&rows.into_iter().map(|row| cell(row, column)).collect::<Option<Vec<_>>>()?)
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.table.name, self.table.about)?;
        let Some(seconds) = self.total(super::runner::SECONDS) else { return Ok(()) };
        writeln!(f, "problems: {}, seconds in all: {seconds:.1}\n", self.rows.len())?;

        let mut lines = self.lines();
        let width = |column: usize| lines.iter().map(|line| line[column].len()).fold(3, usize::max);
        let widths = Vec::from_iter((0..lines[0].len()).map(width));
        lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        for line in lines {
            write!(f, "| {:1$} |", line[0], widths[0])?;
            for (cell, width) in line.iter().zip(&widths).skip(1) {
                write!(f, " {cell:>width$} |")?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
