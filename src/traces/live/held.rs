//! The rows of one trace, held until a feed has given them all. They are a table of their own, so
//! that the trace is read exactly as a file would be.

use serde::{Deserialize, Serialize};

use crate::sample::Texts;
use crate::settings::Format;
use crate::traces::build::{Builder, Reader, Rules};
use crate::traces::formats::log::Log;
use crate::traces::tables::{Columns, Group, Table};
use crate::{Result, Sample};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Held {
    /// What tells it from other traces.
    pub(crate) key: String,
    /// The line of each row.
    pub(crate) lines: Vec<usize>,
    /// The cells of all rows, in the columns that are used.
    pub(crate) cells: Texts,
}

impl Held {
    /// About how much memory it takes.
    pub(crate) fn bytes(&self) -> usize {
        const OF_ANY_TRACE: usize = 256;
        let numbers = self.lines.len() + self.cells.len();
        OF_ANY_TRACE + 2 * self.key.len() + numbers * size_of::<usize>() + self.cells.bytes()
    }

    /// The trace, or its windows. In XES it is a `group`.
    pub(crate) fn read(
        &self,
        header: &[String],
        group: Option<Group>,
        rules: &Rules,
    ) -> Result<Sample> {
        let group = group.map(|group| Group { number: 0, ..group });
        let rows = Rows { held: self, header, group, read: 0 };
        let columns = Columns::find(&rows, rules)?;
        let builder = Builder::new(rows.name(), Format::Csv, rules);
        Log::new(Box::new(rows), columns).read_all(builder)
    }
}

struct Rows<'a> {
    held: &'a Held,
    header: &'a [String],
    group: Option<Group>,
    /// The rows up to the current one.
    read: usize,
}

impl Table for Rows<'_> {
    fn name(&self) -> &str {
        "the trace"
    }

    fn header(&self) -> &[String] {
        self.header
    }

    fn advance(&mut self) -> Result<bool> {
        let more = self.read < self.held.lines.len();
        self.read += usize::from(more);
        Ok(more)
    }

    fn line(&self) -> usize {
        self.held.lines.get(self.read.saturating_sub(1)).copied().unwrap_or_default()
    }

    fn cell(&self, column: usize) -> &str {
        self.held.cells.get(self.read.saturating_sub(1) * self.header.len() + column)
    }

    fn group(&self) -> Option<Group> {
        self.group
    }
}
