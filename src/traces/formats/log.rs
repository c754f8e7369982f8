//! Event logs: a row is an event, and the rows with one id are a trace wherever they stand.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::order::Order;
use crate::error::quoted;
use crate::sample::{Origin, Texts, Trace, check_size, is_null};
use crate::traces::build::{Builder, Purpose, Reader, Word};
use crate::traces::tables::{Columns, Table, join};
use crate::{Error, Label, Output, Result, Symbol};

pub(crate) struct Log<'a> {
    table: Box<dyn Table + 'a>,
    columns: Columns,
    /// Known from the first event on.
    order: Option<Order>,
    /// The position in `cases` of each id.
    numbers: FxHashMap<Box<str>, u32>,
    cases: Vec<Case>,
    /// The id of each case as results show it, if cases have ids.
    ids: Texts,
    events: Vec<Event>,
    /// The output of each event, if they have any.
    outputs: Vec<Output>,
    /// The free data of each event, if that is asked for.
    data: Texts,
    /// Room to join cells in.
    room: String,
}

/// The rows with one id.
struct Case {
    /// The line of the first.
    line: u32,
    /// The number of events. A lone row with a blank symbol has none.
    length: u32,
    /// The first label that a row gave it, and whether another row gave another.
    label: Option<Label>,
    relabelled: bool,
    /// The setting `blank-label`, if a row's label is blank.
    blank_label: Option<Label>,
    /// The first group that a row named.
    group: Option<u32>,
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

/// Refuses an `id` that would join the events of different traces. NUL parts its cells.
pub(crate) fn check_id(table: &dyn Table, id: &str) -> Result<()> {
    let is_rounded = |cell: &&str| {
        cell.get(1..2) == Some(".") && cell.contains("E+") && cell.parse::<f64>().is_ok()
    };
    let message = match id.split('\0').find(is_rounded) {
        Some(cell) => format!(
            "the id {} has been rounded by a spreadsheet, which joins traces; export the ids as text",
            quoted(cell)
        ),
        None if id.trim_matches('\0').is_empty() => {
            "the id is blank; fill it in or remove the row".to_owned()
        }
        None if is_null(id) => format!("the id is {}; fill it in or remove the row", quoted(id)),
        None => return Ok(()),
    };
    Err(table.error(&message))
}

/// Refuses a row whose symbol is a list.
pub(crate) fn check_symbol(table: &dyn Table, columns: &Columns) -> Result<()> {
    if columns.symbol.iter().any(|&column| table.is_list(column)) {
        return Err(table
            .error("the symbol is a list; if that is a whole trace, name it with --trace-column"));
    }
    Ok(())
}

impl<'a> Log<'a> {
    pub(crate) fn new(table: Box<dyn Table + 'a>, columns: Columns) -> Self {
        let (numbers, cases, ids, events, outputs, data, room) = Default::default();
        Self { table, columns, order: None, numbers, cases, ids, events, outputs, data, room }
    }

    /// The number of the current row's case, and whether this is its first row.
    fn case(&mut self, builder: &Builder<'_>) -> Result<(usize, bool)> {
        let Self { table, columns, numbers, cases, ids, room, .. } = self;
        let (table, group) = (&**table, table.group().filter(|_| columns.id.is_empty()));
        // NUL is in no text, so different ids stay different when joined.
        let id = join(table, &columns.id, "\0", room);
        let known = match group {
            Some(group) => (group.number < cases.len()).then_some(group.number),
            None => numbers.get(id).map(|&number| number as usize),
        };
        if let Some(number) = known {
            return Ok((number, false));
        }
        if !columns.id.is_empty() && !builder.rules.flexfringe {
            check_id(table, id)?;
        }
        numbers.insert(id.into(), cases.len() as u32);
        columns.shown_id(table, room).into_iter().for_each(|id| ids.push(id));
        let line = group.map_or(table.line(), |group| group.line) as u32;
        cases.push(Case {
            line,
            length: 0,
            label: None,
            relabelled: false,
            blank_label: None,
            group: None,
        });
        Ok((cases.len() - 1, true))
    }

    fn add_row(&mut self, builder: &mut Builder<'_>) -> Result<()> {
        check_size(builder.name(), self.cases.len() + self.events.len())?;
        let (number, is_new) = self.case(builder)?;
        let Self { table, columns, order, cases, events, outputs, data, room, .. } = self;
        let (table, case, line, rules) =
            (&**table, &mut cases[number], table.line(), builder.rules);
        let blank = columns.symbol.iter().all(|&column| table.cell(column).is_empty());
        check_symbol(table, columns)?;
        if blank && table.group().is_some_and(|group| !group.is_empty) {
            return Err(table.error("this event has no symbol; fill it in, or name another attribute with --symbol-column"));
        } else if !is_new && (blank || case.length == 0) {
            return Err(Error::at(
                builder.name(),
                if case.length == 0 { case.line as usize } else { line },
                "the symbol is blank, in a trace that has other rows; fill it in or remove the row",
            ));
        }
        let label = columns.label(table, builder, room);
        let label = builder.label(label)?;
        case.blank_label = case.blank_label.or(builder.label(columns.blank_label(table, rules))?);
        case.group = case.group.or_else(|| builder.group(Some(columns.group(table, room)?)));
        case.label = case.label.or(label);
        case.relabelled |= label.is_some() && label != case.label && !rules.reading.windows;
        if case.relabelled && columns.id.is_empty() && table.group().is_none() && !rules.flexfringe
        {
            return Err(table.error(
                "this row has another label than the first, but without ids the file is one trace; \
                 name the ids with --id-column, or use --trace-column if a cell holds a whole trace",
            ));
        } else if blank {
            return Ok(());
        }
        order.get_or_insert_with(|| Order::new(table, columns, rules)).add(table, number)?;
        let output = columns.output(table);
        let Word { symbol, output, data: cut_off } =
            builder.word(join(table, &columns.symbol, "__", room), output.as_deref(), line)?;
        outputs.extend(output);
        events.push(Event { case: number as u32, line: line as u32, symbol, label });
        case.length += 1;
        if rules.keep_data {
            let mark = format!("{cut_off}{}", if columns.data.is_empty() { "" } else { "/" });
            data.push(&(mark + join(table, &columns.data, ",", room)));
        }
        Ok(())
    }

    /// The positions of all events, and for each case the stretch of them that is its trace.
    fn sorted_events(&self) -> (Vec<u32>, Vec<Range<usize>>) {
        let empty = |next: &mut usize, case: &Case| {
            let start = std::mem::replace(next, *next + case.length as usize);
            Some(start..start)
        };
        let mut stretches: Vec<_> = self.cases.iter().scan(0, empty).collect();
        let mut positions = vec![0; self.events.len()];
        for (position, event) in (0..).zip(&self.events) {
            let stretch = &mut stretches[event.case as usize];
            positions[stretch.end] = position;
            stretch.end += 1;
        }
        if let Some(times) = self.order.as_ref().and_then(Order::times) {
            for stretch in &stretches {
                positions[stretch.clone()].sort_by_key(|&position| times[position as usize]);
            }
        }
        (positions, stretches)
    }

    /// Hands over the traces, which only the end of the file completes.
    fn add_traces(&mut self, builder: &mut Builder<'_>) -> Result<()> {
        self.describe(builder)?;
        let (rules, times) = (builder.rules, self.order.as_ref().and_then(Order::times));
        let (positions, stretches) = self.sorted_events();
        let event = |place: usize| &self.events[positions[place] as usize];
        let symbols: Vec<Symbol> = (0..positions.len()).map(|place| event(place).symbol).collect();
        let outputs: Vec<Output> =
            positions.iter().map_while(|&at| self.outputs.get(at as usize).copied()).collect();

        let mut cases: Vec<_> = self.cases.iter().zip(stretches).enumerate().collect();
        if let Some(times) = times.filter(|_| rules.purpose == Purpose::Learn) {
            // Then no shuffling of the rows can change the model.
            let start =
                |places: &Range<usize>| Some(times[positions[places.clone().next()?] as usize]);
            cases.sort_by_key(|(number, (_, places))| (start(places), self.ids.get(*number)));
            builder.renumber = true;
            builder.provenance.positions = cases.iter().map(|case| case.0 as u32).collect();
        }

        let (mut windows, mut size) = (Vec::new(), 0);
        for (number, (case, places)) in cases {
            let id = (!self.ids.is_empty()).then(|| self.ids.get(number));
            let origin = builder.begin(case.line as usize, id, places.len())?;
            for &position in positions[places.clone()].iter().filter(|_| rules.keep_data) {
                builder.provenance.data.push(self.data.get(position as usize));
                builder.provenance.places.push(position);
            }
            // The last label so far counts, and before there is one, the first that is to come.
            let mut label = places.clone().find_map(|place| event(place).label).or(case.label);
            let (mut labelled_to, group) =
                (places.start, case.group.or_else(|| builder.group(None)));
            for window in builder.windows(places.len()) {
                size += window.len() + 1;
                check_size(builder.name(), size)?;
                let (start, end) = (places.start + window.start, places.start + window.end);
                label = (labelled_to..end).rev().find_map(|place| event(place).label).or(label);
                labelled_to = end;
                // If a blank stands for a label, a window without a labelled event has that one.
                let is_blank = || {
                    (start..end).all(|place| event(place).label.is_none())
                        && (start < end || label.is_none())
                };
                let label = case.blank_label.filter(|_| is_blank()).or(label);
                // A whole trace starts where its case does, unless sorting moved another event
                // first.
                let is_whole =
                    !rules.reading.windows && (times.is_none() || self.table.group().is_some());
                let line = if start == end || is_whole { origin.line } else { event(start).line };
                let origin = Origin { line, event: origin.event + window.start as u32, ..origin };
                let completed =
                    if start < end { (event(end - 1).line, positions[end - 1]) } else { (line, 0) };
                let (symbols, outputs) = (&symbols[start..end], outputs.get(start..end));
                let outputs = outputs.unwrap_or_default();
                windows.push((
                    completed,
                    Trace { outputs, label, group, origin, ..Trace::new(symbols) },
                ));
            }
        }
        if rules.reading.windows && times.is_none() {
            // As in FlexFringe, windows come in the order in which the file completes them.
            windows.sort_by_key(|&(completed, _)| completed);
        }
        windows.into_iter().try_for_each(|(_, window)| builder.push(window))
    }

    /// Tells `builder` what the user should hear about the log.
    fn describe(&self, builder: &mut Builder<'_>) -> Result<()> {
        let provenance = &mut builder.provenance;
        provenance.one_trace =
            self.ids.is_empty() && self.table.group().is_none() && self.events.len() > 1;
        provenance.relabelled = self.cases.iter().filter(|case| case.relabelled).count();
        if let Some(column) = self.order.as_ref().and_then(Order::unchecked) {
            provenance.unread_time = Some(self.table.header()[column].clone());
        }
        self.columns.finish(&*self.table, builder)
    }
}
