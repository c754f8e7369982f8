//! Other learners' figures, from a family's `baselines.csv` and the tables in its `ORIGIN.md`.

use std::collections::HashMap;
use std::path::Path;
use std::{fs, io};

use super::Result;
use super::figure::Figure;

/// Each number, by the first cell of its row and the title of its column.
#[derive(Default)]
pub struct Baselines(HashMap<(String, String), f64>);

impl Baselines {
    /// A folder may lack either file.
    pub fn read(folder: &Path) -> Result<Self> {
        let text = |name| match fs::read_to_string(folder.join(name)) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            other => other,
        };
        let mut baselines = Self::default();
        baselines.add(text("baselines.csv")?.lines(), ',');
        for paragraph in text("ORIGIN.md")?.split("\n\n") {
            baselines.add(paragraph.lines().filter_map(|line| line.strip_prefix('|')), '|');
        }
        Ok(baselines)
    }

    /// Adds a table. A cell counts if it starts with a number, as "0.958 in 0.8 s" does.
    fn add<'a>(&mut self, lines: impl Iterator<Item = &'a str>, separator: char) {
        let trimmed = |cell: &'a str| cell.trim().trim_matches('`');
        let mut rows = lines.map(|line| Vec::from_iter(line.split(separator).map(trimmed)));
        let header = rows.next().unwrap_or_default();
        for row in rows {
            for (&column, cell) in header.iter().zip(&row) {
                if let Some(Ok(number)) = cell.split([' ', ',', ';']).next().map(str::parse) {
                    // Of two columns with one title, the first counts.
                    self.0.entry((row[0].to_owned(), column.to_owned())).or_insert(number);
                }
            }
        }
    }

    pub fn get(&self, row: &str, column: &str) -> Option<f64> {
        self.0.get(&(row.to_owned(), column.to_owned())).copied()
    }

    /// The figures of `problem` in some columns, each given as our title and the file's. A table
    /// may also have a column for each problem and a row for each learner.
    pub fn of(&self, problem: &str, columns: &[(&'static str, &str)]) -> Vec<Figure> {
        let value = |learner| self.get(problem, learner).or_else(|| self.get(learner, problem));
        columns.iter().map(|&(title, learner)| Figure::new(title, value(learner))).collect()
    }
}
