//! Event logs: a row is an event, and the rows with one id are a trace wherever they stand.

use rustc_hash::FxHashMap;

use super::builder::Builder;
use super::columns::Columns;
use super::reader::Reader;
use super::table::Table;
use crate::sample::{Origin, Texts, Trace, check_size};
use crate::{Error, Label, Result, Symbol};

pub(super) struct Log<'a> {
    table: Table<'a>,
    columns: Columns,
    /// The position in `cases` of each id.
    ids: FxHashMap<Box<str>, u32>,
    cases: Vec<Case>,
    events: Vec<Event>,
    /// The free data of each event, if that is asked for.
    data: Texts,
    /// Room to join cells in.
    joined: String,
}

/// The rows with one id.
struct Case {
    /// The line of the first.
    line: u32,
    /// The number of events. A lone row with a blank symbol has none, but may have a label.
    length: u32,
    label: Option<Label>,
}

struct Event {
    case: u32,
    line: u32,
    symbol: Symbol,
    label: Option<Label>,
}

impl Reader for Log<'_> {
    fn read_next(&mut self, builder: &mut Builder<'_>) -> Result<bool> {
        let more = self.table.advance()?;
        if more { self.add_row(builder) } else { self.add_traces(builder) }.map(|()| more)
    }

    fn line(&self) -> usize {
        self.table.line()
    }
}

impl<'a> Log<'a> {
    pub(super) fn new(table: Table<'a>, columns: Columns) -> Self {
        let (ids, cases, events, data, joined) = Default::default();
        Self { table, columns, ids, cases, events, data, joined }
    }

    fn add_row(&mut self, builder: &mut Builder<'_>) -> Result<()> {
        let Self { table, columns, ids, cases, events, data, joined } = self;
        check_size(builder.name(), cases.len() + events.len())?;
        let line = table.line() as u32;
        let blank = columns.symbol.iter().all(|&column| table.cell(column).is_empty());
        // NUL is in no text, so different ids stay different when joined.
        let id = join(table, &columns.id, "\0", joined);
        let number = ids.get(id).copied().unwrap_or_else(|| {
            ids.insert(id.into(), cases.len() as u32);
            cases.push(Case { line, length: 0, label: None });
            cases.len() as u32 - 1
        });
        let case = &mut cases[number as usize];
        if case.line != line && (blank || case.length == 0) {
            return Err(Error::at(
                builder.name(),
                if case.length == 0 { case.line } else { line } as usize,
                "the symbol is blank, in a trace that has other rows; fill it in or remove the row",
            ));
        }
        case.label = match join(table, &columns.label, "__", joined) {
            "" if !columns.label.is_empty() => builder.label("0")?,
            label => builder.label(label)?,
        };
        if blank {
            return Ok(());
        }
        let symbol = builder.symbol(join(table, &columns.symbol, "__", joined))?;
        events.push(Event { case: number, line, symbol, label: case.label });
        case.length += 1;
        if builder.rules.keep_data && !columns.data.is_empty() {
            data.push(&format!("/{}", join(table, &columns.data, ",", joined)));
        }
        Ok(())
    }

    /// The positions of the events, with those of each case together.
    fn events_by_case(&self) -> Vec<u32> {
        let start =
            |next: &mut u32, case: &Case| Some(std::mem::replace(next, *next + case.length));
        let mut places: Vec<u32> = self.cases.iter().scan(0, start).collect();
        let mut order = vec![0; self.events.len()];
        for (position, event) in (0..).zip(&self.events) {
            let place = &mut places[event.case as usize];
            order[*place as usize] = position;
            *place += 1;
        }
        order
    }

    /// Hands over the traces, which only the end of the file completes.
    fn add_traces(&mut self, builder: &mut Builder<'_>) -> Result<()> {
        builder.provenance.splittable = self.columns.splittable;
        let order = self.events_by_case();
        let event = |place: usize| &self.events[order[place] as usize];
        let symbols: Vec<Symbol> = (0..order.len()).map(|place| event(place).symbol).collect();
        order.iter().for_each(|&position| builder.keep_data(self.data.get(position as usize)));

        let (mut windows, mut size) = (Vec::new(), 0);
        for case in &self.cases {
            let first = builder.begin(case.line as usize, case.length as usize)?.event as usize;
            for window in builder.windows(case.length as usize) {
                size += window.len() + 1;
                check_size(builder.name(), size)?;
                let places = first + window.start..first + window.end;
                let last = places.clone().last().map(event);
                let (line, label) = last.map_or((case.line, case.label), |e| (e.line, e.label));
                let origin = Origin { line, event: places.start as u32 };
                windows.push(Trace { symbols: &symbols[places], label, origin });
            }
        }
        if builder.rules.reading.windows {
            // As in FlexFringe, windows come in the order in which the file completes them.
            windows.sort_by_key(|window| window.origin.line);
        }
        windows.into_iter().try_for_each(|window| builder.push(window))
    }
}

/// The current row's cells in `columns`, with `glue` between them.
fn join<'a>(table: &Table<'_>, columns: &[usize], glue: &str, room: &'a mut String) -> &'a str {
    room.clear();
    for (position, &column) in columns.iter().enumerate() {
        room.extend([if position == 0 { "" } else { glue }, table.cell(column)]);
    }
    room
}
