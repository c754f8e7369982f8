//! The events of a log that comes as a live feed.

use std::sync::Arc;

use super::held::Held;
use crate::traces::build::Rules;
use crate::traces::formats::log;
use crate::traces::tables::{Columns, Table};
use crate::traces::times::Candidates;
use crate::{Error, Result, Sample};

/// A row of a log whose traces may interleave.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The columns that are used, and its cells in them.
    pub(crate) header: Arc<[String]>,
    pub(crate) cells: Vec<Box<str>>,
    /// What tells its trace from others.
    pub(crate) key: String,
    /// Whether its symbol is one that ends a trace.
    pub(crate) is_last: bool,
}

pub(crate) struct Events<'a> {
    pub(crate) table: Box<dyn Table + 'a>,
    columns: Columns,
    /// The columns that are used and their names, which are known from the first row on.
    used: Vec<usize>,
    header: Arc<[String]>,
}

impl<'a> Events<'a> {
    pub(crate) fn new(table: Box<dyn Table + 'a>, columns: Columns) -> Result<Self> {
        if columns.id.is_empty() && table.group().is_none() {
            return Err(Error::Setting(format!(
                "{} has a row for each event, but no column says which trace it belongs to; name \
                 one with --id-column, or use --trace-column if a cell holds a whole trace, or \
                 --fields for records",
                table.name()
            )));
        }
        Ok(Self { table, columns, used: Vec::new(), header: Arc::default() })
    }

    /// Whether ids tell the traces apart. Otherwise the format marks them out.
    pub(crate) fn has_ids(&self) -> bool {
        !self.columns.id.is_empty()
    }

    /// Moves to the next row, if there is one.
    pub(crate) fn advance(&mut self, rules: &Rules) -> Result<bool> {
        let more = self.table.advance()?;
        let (table, columns) = (&*self.table, &self.columns);
        if more && self.used.is_empty() {
            let mut times = Candidates::new(table, columns, rules);
            times.add(table, rules);
            let is_used = |&column: &usize| columns.is_used(column) || times.uses(column, false);
            self.used = (0..table.header().len()).filter(is_used).collect();
            self.header = self.used.iter().map(|&column| table.header()[column].clone()).collect();
        }
        Ok(more)
    }

    /// The current row. Its trace ends with it if its symbol is among `end_symbols`.
    pub(crate) fn event(&self, end_symbols: &[String]) -> Result<Event> {
        let (table, mut key, mut symbol) = (&*self.table, String::new(), String::new());
        log::check_id(table, log::key(table, &self.columns, &mut key))?;
        log::check_symbol(table, &self.columns)?;
        log::symbol(table, &self.columns, &mut symbol);
        let cells = self.used.iter().map(|&column| table.cell(column).into()).collect();
        Ok(Event {
            header: self.header.clone(),
            cells,
            key,
            is_last: end_symbols.contains(&symbol),
        })
    }

    /// Reads the trace that starts at the current row, in a format that marks it out. The inner
    /// error is about that trace alone.
    pub(crate) fn group(&mut self, rules: &Rules) -> Result<Result<Sample>> {
        let (mut held, group) = (Held::default(), self.table.group());
        loop {
            held.lines.push(self.table.line());
            self.used.iter().for_each(|&column| held.cells.push(self.table.cell(column)));
            if self.table.group().is_none_or(|group| group.is_last) || !self.table.advance()? {
                return Ok(held.read(&self.header, group, rules));
            }
        }
    }
}
