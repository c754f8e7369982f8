//! The columns of a log that may be the time of its events. They are known by their values. A name only
//! decides for values that could as well be something else: plain numbers, and times of day.

use super::column::TimeColumn;
use crate::sample::is_null;
use crate::traces::build::Rules;
use crate::traces::tables::{Columns, Table, xes};

/// The names that say "the time of this event", without their punctuation.
const PLAIN_NAMES: [&str; 16] = [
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
    "step",
    "stepno",
    "stepnumber",
    "stepindex",
    "eventindex",
];

/// The words in the name of a column whose numbers or clock readings are not times.
const OTHER_WORDS: [&str; 10] =
    ["id", "no", "number", "phone", "amount", "bytes", "size", "duration", "elapsed", "remaining"];

/// A column that is blank in this many of the first rows is not the time.
const BLANK_ROWS: usize = 100;

pub(super) struct Candidate {
    /// One column, or those of a date and a time of day.
    pub(super) columns: Vec<usize>,
    pub(super) names: Vec<String>,
    pub(super) cells: TimeColumn,
    /// Whether the user or the model has named it, and whether its own name plainly says what it is.
    pub(super) is_chosen: bool,
    pub(super) is_plain: bool,
    /// Whether its name says that it is something else.
    pub(super) is_other: bool,
}

impl Candidate {
    fn new(columns: Vec<usize>, header: &[String], is_chosen: bool) -> Self {
        let names = Vec::from_iter(columns.iter().map(|&column| header[column].clone()));
        let is_plain = names.iter().all(|name| is_plain_name(name));
        let is_other = !is_plain && names.iter().any(|name| is_other_name(name));
        Self { columns, names, cells: TimeColumn::default(), is_chosen, is_plain, is_other }
    }

    /// Its value for `time-column`.
    pub(super) fn name(&self) -> String {
        self.names.join(",")
    }

    /// The current row's time as one text. It is empty if the row has none.
    fn text<'t>(&self, table: &'t dyn Table, room: &'t mut String) -> &'t str {
        let cell = |column: usize| {
            Some(table.cell(column))
                .filter(|cell| !is_null(cell) && !["NaT", "NA", "-"].contains(cell))
        };
        if let [column] = self.columns[..] {
            return cell(column).unwrap_or_default();
        }
        room.clear();
        for cell in self.columns.iter().filter_map(|&column| cell(column)) {
            // As a number, 000104 has lost its zeros.
            let is_number = self.is_plain && cell.bytes().all(|byte| byte.is_ascii_digit());
            let zeros = if is_number { 6usize.saturating_sub(cell.len()) } else { 0 };
            room.extend([if room.is_empty() { "" } else { " " }, &"000000"[..zeros], cell]);
        }
        room
    }

    /// Whether it could still turn out to be the time.
    fn is_open(&self) -> bool {
        let cells = &self.cells;
        let is_sure = |number: &super::column::Reading| !number.is_number() || number.has_dates();
        let has_failed = cells.is_given_up()
            || cells.filled == 0 && cells.events >= BLANK_ROWS
            || cells.filled >= BLANK_ROWS && !cells.is_mostly_read()
            || cells.filled == 1
                && !cells.readings.is_empty()
                && !cells.readings.iter().any(is_sure);
        self.is_chosen || self.is_plain && self.columns.len() == 1 || !has_failed
    }
}

fn is_plain_name(name: &str) -> bool {
    PLAIN_NAMES.contains(&&*words(name).concat())
}

fn is_other_name(name: &str) -> bool {
    words(name).iter().any(|word| OTHER_WORDS.contains(&&**word))
}

/// Whether a column of this `name` numbers the steps, unless it holds dates. It gives an order, and no waits.
pub(crate) fn counts_steps(name: &str) -> bool {
    words(name)
        .iter()
        .any(|word| ["step", "index", "seq", "sequence", "position", "order"].contains(&&**word))
}

/// The words of the part of `name` after any prefix such as `time:`, in lower case.
fn words(name: &str) -> Vec<String> {
    let own = name
        .rsplit([':', '.'])
        .next()
        .unwrap_or_default()
        .replace("Id", " id")
        .replace("ID", " id");
    own.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect()
}

/// Reads the columns that may be the time, row by row.
pub(crate) struct Candidates {
    pub(super) list: Vec<Candidate>,
    room: String,
}

impl Candidates {
    /// Those of a `table` whose current row is its first event.
    pub(crate) fn new(table: &dyn Table, columns: &Columns, rules: &Rules) -> Self {
        let header = table.header();
        let free = Vec::from_iter((0..header.len()).filter(|&it| {
            !columns.has_role(it)
                || columns.time.contains(&it)
                || columns.is_value(it) && is_plain_name(&header[it])
        }));
        let named = |wanted: &str| {
            free.iter().copied().find(|&column| words(&header[column]).concat() == wanted)
        };
        let beside = free.windows(2).flat_map(|pair| [[pair[0], pair[1]], [pair[1], pair[0]]]);
        let by_name = named("date").zip(named("time")).map(<[usize; 2]>::from);
        let is_packed = |cell: &str| {
            [6, 8].contains(&cell.len()) && cell.bytes().all(|byte| byte.is_ascii_digit())
        };
        let is_pair = |pair: &[usize; 2]| {
            let [date, time] = pair.map(|column| table.cell(column));
            !date.is_empty()
                && !date.contains(':')
                && !is_other_name(&header[pair[1]])
                && (Some(*pair) == by_name
                    || time.contains(':')
                    || is_packed(date) && is_packed(time))
        };
        let pairs = by_name
            .into_iter()
            .chain(beside.filter(|&pair| Some(pair) != by_name))
            .filter(is_pair)
            .map(Vec::from);
        let all = pairs.chain(free.iter().map(|&column| vec![column]));

        let earlier = rules
            .learned
            .time_columns
            .iter()
            .map(|name| header.iter().position(|cell| cell == name));
        let earlier = earlier.collect::<Option<Vec<_>>>().filter(|found| !found.is_empty());
        let standard =
            free.iter().find(|&&column| header[column] == xes::TIME).map(|&column| vec![column]);
        let list = match (&columns.time[..], earlier.or(standard)) {
            ([], _)
                if rules.reading.time_column.is_some() && rules.time_column().is_none()
                    || rules.flexfringe =>
            {
                Vec::new()
            }
            ([], Some(known)) => {
                vec![Candidate { is_plain: true, ..Candidate::new(known, header, false) }]
            }
            ([], None) => all.map(|columns| Candidate::new(columns, header, false)).collect(),
            // A date or a time of day that is named alone still has its other half.
            ([own], _) if rules.reading.time_format.is_none() => all
                .filter(|it| it.contains(own))
                .map(|it| Candidate::new(it, header, true))
                .collect(),
            (own, _) => vec![Candidate::new(own.to_vec(), header, true)],
        };
        Self { list, room: String::new() }
    }

    /// Takes in the current row, which is the next event.
    pub(crate) fn add(&mut self, table: &dyn Table, rules: &Rules) {
        let format = rules.reading.time_format.as_deref();
        self.list.retain_mut(|candidate| {
            let text = candidate.text(table, &mut self.room);
            candidate.cells.add(text, format);
            candidate.is_open()
        });
    }

    /// The current row's time as it is written, in the columns of a model's training file if it has those.
    pub(crate) fn text<'t>(&'t mut self, table: &'t dyn Table, rules: &Rules) -> Option<&'t str> {
        let learned = self.list.iter().find(|it| it.names == rules.learned.time_columns);
        let own = learned.or_else(|| self.list.iter().find(|it| it.is_chosen || it.is_plain))?;
        Some(own.text(table, &mut self.room)).filter(|text| !text.is_empty())
    }

    /// Whether the order may depend on `column`, by the rows so far. One that has been blank counts only
    /// `if_blank`.
    pub(crate) fn uses(&self, column: usize, if_blank: bool) -> bool {
        let is_likely = |it: &Candidate| {
            it.is_plain || !it.cells.readings.is_empty() || if_blank && it.cells.filled == 0
        };
        self.list
            .iter()
            .any(|candidate| candidate.columns.contains(&column) && is_likely(candidate))
    }
}
