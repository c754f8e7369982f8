//! The order of a log's events: by the time column, or else that of the file, which is checked.

use super::time::{Clock, Time, both_readings, is_date};
use crate::Result;
use crate::error::quoted;
use crate::traces::build::Rules;
use crate::traces::tables::{Columns, Table};

pub(crate) enum Order {
    /// By a column, with the time of each event.
    ByTime { column: usize, clock: Clock, times: Vec<Time> },
    /// The file's, under a column that is plainly the time, with the latest time of each trace.
    Checked { column: usize, clock: Clock, latest: Vec<Option<Time>> },
    /// The file's, under dates that may be day-first or month-first. For each reading that has kept
    /// all traces in order so far, the latest time of each.
    Doubtful { column: usize, latest: [Option<Vec<Option<Time>>>; 2] },
    /// The file's. If a column seemed to be the time but could not be read, that one.
    Unchecked(Option<usize>),
}

impl Order {
    /// The order for a table whose current row is its first event.
    pub(crate) fn new(table: &dyn Table, columns: &Columns, rules: &Rules) -> Self {
        let checks = rules.reading.time_column.is_none() && !rules.flexfringe;
        match (columns.time, checks.then(|| plain_time(table, columns)).flatten()) {
            (Some(column), _) => {
                Self::ByTime { column, clock: Clock::default(), times: Vec::new() }
            }
            (_, Some(column)) if both_readings(table.cell(column)) != [None; 2] => {
                Self::Doubtful { column, latest: [Some(Vec::new()), Some(Vec::new())] }
            }
            (_, Some(column)) => {
                Self::Checked { column, clock: Clock::default(), latest: Vec::new() }
            }
            _ => Self::Unchecked(None),
        }
    }

    /// Takes in the current row, which is an event of the trace numbered `trace`.
    pub(crate) fn add(&mut self, table: &dyn Table, trace: usize) -> Result<()> {
        match self {
            Self::ByTime { column, clock, times } => {
                let text = table.cell(*column);
                times.push(clock.read(text).map_err(|fix| {
                    let name = quoted(&table.header()[*column]);
                    let found = if text.is_empty() { "blank".to_owned() } else { quoted(text) };
                    table.error(&format!("the time in {name} is {found}; {fix}"))
                })?);
            }
            Self::Checked { column, .. } | Self::Doubtful { column, .. }
                if table.cell(*column).is_empty() => {}
            Self::Checked { column, clock, latest } => {
                let Ok(time) = clock.read(table.cell(*column)) else {
                    *self = Self::Unchecked(Some(*column));
                    return Ok(());
                };
                if goes_back(latest, trace, time) {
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
            Self::Doubtful { column, latest } => {
                let times = both_readings(table.cell(*column));
                if times == [None; 2] {
                    *self = Self::Unchecked(Some(*column));
                    return Ok(());
                }
                for (latest, time) in latest.iter_mut().zip(times) {
                    latest.take_if(|latest| time.is_none_or(|time| goes_back(latest, trace, time)));
                }
                if *latest == [None, None] {
                    return Err(table.error(&format!(
                        "by {}, the rows up to this one are out of order, whether its dates are \
                         day-first or month-first; write them as 2030-12-31 and name the column \
                         with --time-column, or set --time-column none to keep the file's order",
                        quoted(&table.header()[*column])
                    )));
                }
            }
            Self::Unchecked(_) => {}
        }
        Ok(())
    }

    /// The column that is the time, or seems to be.
    pub(crate) fn column(&self) -> Option<usize> {
        match *self {
            Self::ByTime { column, .. }
            | Self::Checked { column, .. }
            | Self::Doubtful { column, .. } => Some(column),
            Self::Unchecked(column) => column,
        }
    }

    /// That column, if the order may be wrong by it.
    pub(crate) fn unchecked(&self) -> Option<usize> {
        match self {
            Self::Doubtful { latest: [Some(_), Some(_)], .. } => None,
            Self::Doubtful { .. } | Self::Unchecked(_) => self.column(),
            _ => None,
        }
    }

    /// The time of each event, if that is what orders them.
    pub(crate) fn times(&self) -> Option<&[Time]> {
        match self {
            Self::ByTime { times, .. } => Some(times),
            _ => None,
        }
    }
}

/// Makes `time` the `latest` of a `trace`, and says whether it had a later one.
fn goes_back(latest: &mut Vec<Option<Time>>, trace: usize, time: Time) -> bool {
    latest.resize(latest.len().max(trace + 1), None);
    latest[trace].replace(time) > Some(time)
}

/// The column without a role that is plainly the time of an event, by its name or its first value.
fn plain_time(table: &dyn Table, columns: &Columns) -> Option<usize> {
    const NAMES: [&str; 11] = [
        "timestamp",
        "time",
        "datetime",
        "eventtime",
        "eventtimestamp",
        "unixtime",
        "ts",
        "date",
        "eventdate",
        "occurredat",
        "createdat",
    ];
    const STEP_NAMES: [&str; 5] = ["step", "stepno", "stepnumber", "stepindex", "eventindex"];
    let name = |column: usize| {
        let own = table.header()[column].rsplit(':').next().unwrap_or_default();
        own.replace(['_', '-', '@', ' '], "").to_lowercase()
    };
    let free = (0..table.header().len()).filter(|&column| !columns.has_role(column));
    let mut dates = free.clone().filter(|&column| is_date(table.cell(column)));
    let named = NAMES.iter().find_map(|wanted| free.clone().find(|&c| name(c) == *wanted));
    let dated = match dates.clone().count() {
        1 => dates.next(),
        _ => dates.find(|&column| name(column).contains("time")),
    };
    let counts_steps = |&column: &usize| {
        STEP_NAMES.contains(&&*name(column)) && table.cell(column).parse::<u64>().is_ok()
    };
    named.or(dated).or_else(|| free.clone().find(counts_steps))
}
