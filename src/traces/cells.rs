//! Tables in which a row is a trace, and one cell holds all its symbols.

use super::builder::{Builder, Heading};
use super::columns::Columns;
use super::reader::Reader;
use super::table::Table;
use super::{json, symbols};
use crate::Result;

pub(super) struct Cells<'a> {
    pub(super) table: Box<dyn Table + 'a>,
    pub(super) columns: Columns,
    /// The column of the traces.
    pub(super) trace: usize,
}

impl Reader for Cells<'_> {
    fn read_next(&mut self, builder: &mut Builder<'_>) -> Result<bool> {
        let Self { table, columns, trace } = self;
        let (more, table) = (table.advance()?, &**table);
        if !more {
            return columns.finish(table, builder).map(|()| false);
        }
        let (mut id, mut label) = (String::new(), String::new());
        let heading = Heading {
            line: table.line(),
            id: columns.shown_id(table, &mut id),
            label: columns.label(table, builder.rules, &mut label),
        };
        let cell = table.cell(*trace);
        // pandas saves a column of lists in this way.
        if cell.starts_with("['") && cell.ends_with("']") {
            return Err(table.error(
                "this cell seems to be a Python list; save each list with json.dumps, or joined by \
                 blanks",
            ));
        }
        let is_list = table.is_list(*trace) || json::is_list(cell);
        if let Some(outputs) = columns.output(table) {
            return symbols::add_steps(builder, heading, [cell, &outputs]).map(|()| true);
        }
        let add = if is_list { symbols::add_list } else { symbols::add };
        add(builder, heading, cell).map(|()| true)
    }

    fn line(&self) -> usize {
        self.table.line()
    }
}
