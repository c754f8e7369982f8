//! Several files as one table, such as one for each day. Their columns are matched by name.

use super::columns::column_named;
use super::table::{Group, Table};
use crate::{Result, Source};

/// Opens a later file, unless that is empty.
type Opener<'a> = Box<dyn Fn(Source<'a>) -> Result<Option<Box<dyn Table + 'a>>> + 'a>;

pub(crate) struct Files<'a> {
    current: Box<dyn Table + 'a>,
    later: std::vec::IntoIter<Source<'a>>,
    earlier_files: usize,
    open: Opener<'a>,
    /// The header of the first file, and where the current one has each of its columns.
    header: Vec<String>,
    columns: Vec<Option<usize>>,
    /// Whether each file is a trace, unless its format marks out traces itself.
    are_traces: bool,
    /// The traces that were marked out so far, and the number that the current file gives the latest.
    groups: usize,
    latest: Option<usize>,
    remarks: Vec<String>,
}

impl<'a> Files<'a> {
    pub(crate) fn new(
        first: Box<dyn Table + 'a>,
        later: Vec<Source<'a>>,
        open: Opener<'a>,
        are_traces: bool,
    ) -> Self {
        let (header, (groups, latest, remarks)) = (first.header().to_vec(), Default::default());
        let (columns, later) = ((0..header.len()).map(Some).collect(), later.into_iter());
        Self {
            current: first,
            later,
            earlier_files: 0,
            open,
            header,
            columns,
            are_traces,
            groups,
            latest,
            remarks,
        }
    }
}

impl Table for Files<'_> {
    fn name(&self) -> &str {
        self.current.name()
    }

    fn earlier_files(&self) -> usize {
        self.earlier_files
    }

    fn header(&self) -> &[String] {
        &self.header
    }

    fn advance(&mut self) -> Result<bool> {
        while !self.current.advance()? {
            let name = self.current.name();
            self.remarks
                .extend(self.current.remarks().iter().map(|remark| format!("{name}: {remark}")));
            let next = self.later.by_ref().find_map(|source| (self.open)(source).transpose());
            let Some(next) = next.transpose()? else { return Ok(false) };
            (self.current, self.latest) = (next, None);
            self.earlier_files += 1;
            let table = &mut self.current;
            let column = |name: &String| {
                column_named(table.header(), name).or_else(|| table.add_column(name))
            };
            self.columns = self.header.iter().map(column).collect();
        }
        let number = Some(self.current.group().map_or(0, |group| group.number));
        self.groups += usize::from(std::mem::replace(&mut self.latest, number) != number);
        Ok(true)
    }

    fn line(&self) -> usize {
        self.current.line()
    }

    fn cell(&self, column: usize) -> &str {
        self.columns[column].map_or("", |column| self.current.cell(column))
    }

    fn is_list(&self, column: usize) -> bool {
        self.columns[column].is_some_and(|column| self.current.is_list(column))
    }

    fn lacks(&self, column: usize) -> bool {
        self.columns[column].is_none_or(|column| self.current.lacks(column))
    }

    fn group(&self) -> Option<Group> {
        let whole = self.are_traces.then(|| Group {
            number: 0,
            line: self.line(),
            is_empty: false,
            is_last: false,
        });
        self.current
            .group()
            .or(whole)
            .map(|group| Group { number: self.groups.saturating_sub(1), ..group })
    }

    fn classifier(&self) -> Option<&[String]> {
        self.current.classifier()
    }

    fn remarks(&self) -> Vec<String> {
        self.remarks.iter().take(3).cloned().collect()
    }
}
