//! Tables in which a row is a trace, and one cell holds all its symbols.

use super::builder::{Builder, Heading};
use super::columns::Columns;
use super::reader::Reader;
use super::symbols;
use super::table::Table;
use crate::Result;

pub(super) struct Cells<'a> {
    pub(super) table: Table<'a>,
    pub(super) columns: Columns,
    /// The column of the traces.
    pub(super) trace: usize,
}

impl Reader for Cells<'_> {
    fn read_next(&mut self, builder: &mut Builder<'_>) -> Result<bool> {
        let Self { table, columns, trace } = self;
        if !table.advance()? {
            return columns.finish(table, builder).map(|()| false);
        }
        let (mut id, mut label) = (String::new(), String::new());
        let heading = Heading {
            line: table.line(),
            id: columns.shown_id(table, &mut id),
            label: columns.label(table, builder.rules, &mut label),
        };
        symbols::add(builder, heading, table.cell(*trace)).map(|()| true)
    }

    fn line(&self) -> usize {
        self.table.line()
    }
}
