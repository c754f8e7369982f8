//! Tables in which a row is a trace, with all its symbols in one cell or a column for each step.

use std::borrow::Cow;

use super::list;
use crate::error::{Fix, quoted};
use crate::sample::is_null;
use crate::traces::advice::Doubt;
use crate::traces::build::{Builder, Heading, Purpose, Reader, Rules, symbols};
use crate::traces::checks::{rows, shape};
use crate::traces::tables::{Columns, Table, columns::column_named, json};
use crate::{Error, Result, Sample};

/// The cells that are looked at for a separator that has not been set.
const FIRST_CELLS: usize = 500;

/// What the user can do about any guess.
const AS_IT_IS: &str = "To split the cells at blanks as they are, set --separator ' '";

pub(crate) struct Cells<'a> {
    table: Box<dyn Table + 'a>,
    columns: Columns,
    /// A column without a role that may hold how often each trace occurred, by its name and the rows so far.
    counts: Option<usize>,
    sums: rows::Numbers,
    lists: Lists,
    /// The first cells that are no lists and their lines, until they have been looked at.
    first: Option<Vec<(usize, String)>>,
}

impl<'a> Cells<'a> {
    pub(crate) fn new(table: Box<dyn Table + 'a>, columns: Columns) -> Self {
        let counts = ["count", "frequency", "freq", "occurrences"]
            .iter()
            .find_map(|name| column_named(table.header(), name));
        let counts = counts.filter(|&column| !columns.has_role(column));
        Self {
            table,
            columns,
            counts,
            sums: rows::Numbers::default(),
            lists: Lists::default(),
            first: Some(Vec::new()),
        }
    }

    fn add_row(&mut self, builder: &mut Builder<'_>) -> Result<()> {
        let Self { table, columns, counts, sums, lists, first } = self;
        let (table, rules, trace) = (&**table, builder.rules, &columns.trace[0]);
        sums.add(table, columns);
        counts.take_if(|&mut column| table.cell(column).parse::<u64>().is_err());
        if columns.trace.len() == 1 && table.lacks(*trace) {
            let name = quoted(&table.header()[*trace]);
            return Err(table.error(&format!(
                "this line has no {name}; remove it, or write [] for an empty trace"
            )));
        }
        let mut values = Vec::new();
        columns.read_values(table, builder, &mut values)?;
        builder.row_values = values;
        let [mut id, mut label, mut group] = Default::default();
        let heading = Heading {
            line: table.line(),
            id: columns.shown_id(table, &mut id),
            label: columns
                .label(table, builder, &mut label)
                .or_else(|| columns.blank_label(table, rules)),
            group: columns.group(table, &mut group),
            count: columns.count(table)?,
        };
        if columns.trace.len() > 1 {
            let is_step = |cell: &&str| !cell.is_empty() && !is_null(cell) && *cell != "NA";
            let steps = |columns: &[usize]| {
                Vec::from_iter(
                    columns.iter().map(|&column| table.cell(column)).filter(is_step).map(Cow::from),
                )
            };
            return match steps(&columns.output) {
                _ if columns.output.is_empty() => {
                    symbols::add_words(builder, heading, &steps(&columns.trace))
                }
                outputs => symbols::add_steps(builder, heading, &steps(&columns.trace), &outputs),
            };
        }
        let (cell, outputs) = (table.cell(*trace), columns.output(table));
        let refused = |cause: String| table.error(&cause);
        let items = lists.items(cell, table.is_list(*trace), rules).map_err(refused)?;
        if items.is_some() {
            *first = None;
        } else if let Some(first) = first.as_mut().filter(|_| !cell.is_empty()) {
            first.push((table.line(), cell.to_owned()));
        }
        if items.is_none() && outputs.is_none() {
            return symbols::add(builder, heading, cell);
        }
        let outputs = outputs.as_deref().map(|cell| {
            lists.items(cell, false, rules)?.map_or_else(|| symbols::words(cell, rules), Ok)
        });
        let inputs = items.map_or_else(|| symbols::words(cell, rules), Ok).map_err(refused)?;
        match outputs.transpose().map_err(refused)? {
            Some(outputs) => symbols::add_steps(builder, heading, &inputs, &outputs),
            None => symbols::add_words(builder, heading, &inputs),
        }
    }

    /// Refuses cells to learn from whose symbols do not seem to be parted by blanks.
    fn check_first(&mut self, rules: &Rules) -> Result<()> {
        let is_guess =
            rules.reading.separator.is_none() && rules.purpose == Purpose::Learn && !rules.live;
        let first = self.first.take().filter(|_| is_guess).unwrap_or_default();
        let cells = Vec::from_iter(first.iter().map(|(_, cell)| cell.as_str()));
        let Some(Doubt { cause, mut fixes }) = shape::separator(&cells, true) else {
            return Ok(());
        };
        fixes.push(Fix::new("separator", " ", "to split the cells at blanks as they are"));
        Err(Error::unclear(
            self.table.name(),
            first[0].0,
            format!("{cause}; if a row is an event, use --symbol-column"),
            fixes,
        ))
    }

    /// Refuses to learn from a table that seems to list each different trace once, with its count.
    fn check_counts(&self, builder: &Builder<'_>) -> Result<()> {
        let is_open = builder.rules.reading.count_column.is_none()
            && builder.rules.purpose == Purpose::Learn
            && builder.rules.checks_guesses();
        let Some(column) = self.counts.filter(|_| is_open && builder.has_only_different_traces())
        else {
            return Ok(());
        };
        let name = &self.table.header()[column];
        let fixes = [
            Fix::new("count-column", name, "if that column counts the traces"),
            Fix::new("count-column", "none", "if no column does"),
        ];
        let cause =
            format!("the column {} may say how many times each trace occurred", quoted(name));
        Err(Error::unclear(self.table.name(), self.table.header_line(), cause, fixes))
    }
}

impl Reader for Cells<'_> {
    fn read_next(&mut self, builder: &mut Builder<'_>) -> Result<bool> {
        let more = self.table.advance()?;
        if more { self.add_row(builder) } else { self.columns.finish(&*self.table, builder) }?;
        if !more || self.first.as_ref().is_some_and(|first| first.len() >= FIRST_CELLS) {
            self.check_first(builder.rules)?;
        }
        if more { Ok(true) } else { self.check_counts(builder).map(|()| false) }
    }

    fn check(&self, sample: &Sample, rules: &Rules) -> Result<()> {
        rows::check(sample, &self.sums, rules)
    }

    fn line(&self) -> usize {
        self.table.line()
    }
}

/// Tells the cells that are lists. `[a]` is either a list or a symbol, so it must be one
/// throughout.
#[derive(Default)]
struct Lists {
    /// Whether a cell was a list other than JSON's.
    printed: bool,
    /// Whether a cell started with a bracket and was no list.
    bracketed: bool,
}

impl Lists {
    /// The items of `cell`, if it is a list.
    fn items<'c>(
        &mut self,
        cell: &'c str,
        is_json: bool,
        rules: &Rules,
    ) -> Result<Option<Vec<Cow<'c, str>>>, String> {
        if is_json || json::is_list(cell) {
            return json::symbols(cell).map(Some);
        } else if rules.reading.separator.as_deref().is_some_and(|separator| separator != ",") {
            return Ok(None);
        }
        let items = list::items(cell);
        self.printed |= items.is_some();
        self.bracketed |= items.is_none() && list::starts_as_one(cell);
        if self.printed && self.bracketed {
            return Err(format!(
                "some cells up to here seem to be lists, and others only start with a bracket; write \
                 each list with json.dumps. {AS_IT_IS}"
            ));
        } else if items.iter().flatten().any(|item| matches!(item, Cow::Borrowed("..."))) {
            return Err("this list was shortened by `...` when it was printed; write it with \
                 json.dumps"
                .to_owned());
        }
        Ok(items)
    }
}
