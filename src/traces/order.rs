//! The order of a log's events: by the time column, or else that of the file, which is checked.

use super::columns::Columns;
use super::rules::Rules;
use super::table::Table;
use super::time::{Clock, Time, is_date};
use crate::Result;
use crate::error::quoted;

pub(super) enum Order {
    /// By a column, with the time of each event.
    ByTime { column: usize, clock: Clock, times: Vec<Time> },
    /// The file's, under a column that is plainly the time, with the latest time of each trace.
    Checked { column: usize, clock: Clock, latest: Vec<Option<Time>> },
    /// The file's. If a column seemed to be the time but could not be read, that one.
    Unchecked(Option<usize>),
}

impl Order {
    /// The order for a table whose current row is its first event.
    pub(super) fn new(table: &dyn Table, columns: &Columns, rules: &Rules) -> Self {
        let checks = rules.reading.time_column.is_none() && !rules.flexfringe;
        match (columns.time, checks.then(|| plain_time(table, columns)).flatten()) {
            (Some(column), _) => {
                Self::ByTime { column, clock: Clock::default(), times: Vec::new() }
            }
            (_, Some(column)) => {
                Self::Checked { column, clock: Clock::default(), latest: Vec::new() }
            }
            _ => Self::Unchecked(None),
        }
    }

    /// Takes in the current row, which is an event of the trace numbered `trace`.
    pub(super) fn add(&mut self, table: &dyn Table, trace: usize) -> Result<()> {
        match self {
            Self::ByTime { column, clock, times } => {
                let text = table.cell(*column);
                times.push(clock.read(text).map_err(|fix| {
                    let name = quoted(&table.header()[*column]);
                    let found = if text.is_empty() { "blank".to_owned() } else { quoted(text) };
                    table.error(&format!("the time in {name} is {found}; {fix}"))
                })?);
            }
            Self::Checked { column, .. } if table.cell(*column).is_empty() => {}
            Self::Checked { column, clock, latest } => {
                let Ok(time) = clock.read(table.cell(*column)) else {
                    *self = Self::Unchecked(Some(*column));
                    return Ok(());
                };
                latest.resize(latest.len().max(trace + 1), None);
                if latest[trace].replace(time) > Some(time) {
                    let name = &table.header()[*column];
                    let flag = if name.contains(' ') { format!("'{name}'") } else { name.clone() };
                    return Err(table.error(&format!(
                        "by {}, this row comes before an earlier row of its trace; set \
                         --time-column {flag} to sort by it, or --time-column none to keep the \
                         file's order",
                        quoted(name)
                    )));
                }
            }
            Self::Unchecked(_) => {}
        }
        Ok(())
    }

    /// The time of each event, if that is what orders them.
    pub(super) fn times(&self) -> Option<&[Time]> {
        match self {
            Self::ByTime { times, .. } => Some(times),
            _ => None,
        }
    }
}

/// The column without a role that is plainly the time of an event, by its name or its first value.
fn plain_time(table: &dyn Table, columns: &Columns) -> Option<usize> {
    const NAMES: [&str; 6] = ["timestamp", "time", "datetime", "eventtime", "ts", "date"];
    let name = |column: usize| {
        let own = table.header()[column].rsplit(':').next().unwrap_or_default();
        own.replace(['_', '-', '@', ' '], "").to_lowercase()
    };
    let free = (0..table.header().len()).filter(|&column| !columns.has_role(column));
    let mut dates = free.clone().filter(|&column| is_date(table.cell(column)));
    let named = NAMES.iter().find_map(|wanted| free.clone().find(|&c| name(c) == *wanted));
    named.or(match dates.clone().count() {
        1 => dates.next(),
        _ => dates.find(|&column| name(column).contains("time")),
    })
}
