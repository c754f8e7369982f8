//! The events of a log that comes as a live feed.

use std::sync::Arc;

use super::held::Held;
use crate::traces::build::{Purpose, Rules};
use crate::traces::formats::log;
use crate::traces::tables::{Columns, Table};
use crate::traces::templates::Templates;
use crate::traces::times::{Candidates, clock};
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
    pub(crate) symbol: String,
    /// Its time in seconds, if it is read for a model that was learned with times.
    pub(crate) time: Option<f64>,
}

impl Event {
    /// The id of its trace.
    pub fn id(&self) -> String {
        Self::id_of(&self.key)
    }

    pub(crate) fn id_of(key: &str) -> String {
        key.replace('\0', "__")
    }
}

pub(crate) struct Events<'a> {
    pub(crate) table: Box<dyn Table + 'a>,
    columns: Columns,
    /// The columns that are used and their names, which are known from the first row on.
    used: Vec<usize>,
    header: Arc<[String]>,
    /// For a model: the columns of the times, the latest time, and its templates.
    times: Option<Candidates>,
    latest: Option<f64>,
    templates: Option<Templates>,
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
        let (used, header, times, latest, templates) = Default::default();
        Ok(Self { table, columns, used, header, times, latest, templates })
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
            let has_times =
                rules.purpose == Purpose::Predict && rules.learned.time_format.is_some();
            self.times = has_times.then_some(times);
            self.templates = rules.learned.templates.as_deref().map(Templates::new);
        }
        Ok(more)
    }

    /// The current row. Its trace ends with it if its symbol is among `end_symbols`.
    pub(crate) fn event(&mut self, end_symbols: &[String], rules: &Rules) -> Result<Event> {
        let (table, mut key, mut symbol) = (&*self.table, String::new(), String::new());
        log::check_id(table, log::key(table, &self.columns, &mut key))?;
        log::check_symbol(table, &self.columns)?;
        log::symbol(table, &self.columns, &mut symbol);
        let cells = self.used.iter().map(|&column| table.cell(column).into()).collect();
        let is_last = end_symbols.contains(&symbol);
        if let Some(templates) = &self.templates {
            symbol = templates.of_masked(&symbol);
        }
        let format = rules.reading.time_format.as_deref().or(rules.learned.time_format.as_deref());
        if let Some(text) = self.times.as_mut().and_then(|times| times.text(table, rules)) {
            let time =
                clock::seconds(text, format, self.latest).map_err(|cause| table.error(&cause))?;
            self.latest = Some(time).filter(|&time| clock::is_real(time)).or(self.latest);
        }
        Ok(Event {
            header: self.header.clone(),
            cells,
            key,
            is_last: is_last || end_symbols.contains(&symbol),
            symbol,
            time: self.latest,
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
