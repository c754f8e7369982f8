//! Makes traces of the events of a log: puts them in order, and cuts sessions and windows.

use std::ops::Range;

use super::duplicates;
use super::labelling::{self, Labelling};
use crate::error::Fix;
use crate::sample::{EventValue, Origin, Texts, Trace, check_size};
use crate::settings::Reading;
use crate::traces::build::Builder;
use crate::traces::times::{Candidates, Fault, Nanos, Ordered, SECOND, Traces, counts_steps};
use crate::{Error, Label, Output, Result, Symbol};

/// The rows of a log, in the order of the file.
#[derive(Default)]
pub(super) struct Events {
    pub(super) cases: Vec<Case>,
    /// The id of each case as results show it, if cases have ids.
    pub(super) ids: Texts,
    pub(super) events: Vec<Event>,
    /// The output of each event, if they have any.
    pub(super) outputs: Vec<Output>,
    /// The values of one event after the other.
    pub(super) values: Vec<EventValue>,
    /// The free data of each event, if that is asked for.
    pub(super) data: Texts,
    /// The position of the first event of each file, and its name.
    pub(super) files: Vec<(usize, String)>,
    /// The lines of a raw log that belong to no trace.
    pub(super) without_id: usize,
}

/// The rows with one id.
#[derive(Default)]
pub(super) struct Case {
    /// The line of the first.
    pub(super) line: u32,
    /// The number of events. A lone row with a blank symbol has none.
    pub(super) length: u32,
    /// The first label that a row gave it.
    pub(super) label: Option<Label>,
    /// The setting `blank-label`, if a row's label is blank.
    pub(super) blank_label: Option<Label>,
    /// The first group that a row named.
    pub(super) group: Option<u32>,
    /// How many times it occurred.
    pub(super) count: f64,
}

pub(super) struct Event {
    pub(super) case: u32,
    pub(super) line: u32,
    pub(super) symbol: Symbol,
    pub(super) label: Option<Label>,
}

/// The events trace by trace. `times` is empty if the log has none.
struct InOrder {
    positions: Vec<u32>,
    stretches: Vec<Range<usize>>,
    symbols: Vec<Symbol>,
    times: Vec<Nanos>,
}

impl Events {
    /// Adds the traces to `builder`. `are_marked` says whether the format marks out where each starts.
    pub(super) fn into_traces(
        self,
        times: Option<Candidates>,
        are_marked: bool,
        builder: &mut Builder<'_>,
    ) -> Result<()> {
        let (rules, reading) = (builder.rules, &builder.rules.reading);
        let InOrder { positions, stretches, symbols, times } = self.in_order(times, builder)?;
        let is_cut = reading.session_gap.is_some() || reading.time_window.is_some();
        if is_cut && times.is_empty() && self.events.len() > self.cases.len() && !rules.live {
            let name = builder.name();
            return Err(Error::Data(format!(
                "{name}: session-gap and time-window need the times of the events; name their column with --time-column"
            )));
        }
        let event = |place: usize| &self.events[positions[place] as usize];
        let outputs = Vec::from_iter(
            positions.iter().map_while(|&at| self.outputs.get(at as usize).copied()),
        );
        let width = builder.value_count();
        let mut values = Vec::from_iter(
            positions.iter().flat_map(|&at| &self.values[at as usize * width..][..width]).copied(),
        );
        for stretch in stretches.iter().filter(|_| reading.windows) {
            EventValue::carry(&mut values[stretch.start * width..stretch.end * width], width);
        }
        let seconds = Vec::from_iter(times.iter().map(|&time| time as f64 / SECOND as f64));
        let mut labelling = Labelling::new(
            rules.mixed_labels(),
            self.events.iter().filter_map(|event| event.label),
        );

        let (mut windows, mut size) = (Vec::new(), 0);
        let cases = self.cases.iter().zip(stretches).enumerate();
        for (number, case, places) in cases.flat_map(|(number, (case, places))| {
            sessions(places, &times, reading).map(move |places| (number, case, places))
        }) {
            let id = (!self.ids.is_empty()).then(|| self.ids.get(number));
            let origin = builder.begin(case.line as usize, id, places.len())?;
            builder.provenance.positions.extend(is_cut.then_some(number as u32));
            for &position in positions[places.clone()].iter().filter(|_| rules.keep_data) {
                builder.provenance.data.push(self.data.get(position as usize));
                builder.provenance.places.push(position);
            }
            // A window without a label takes the last one so far, or else the first that is to come.
            let mut latest = places
                .clone()
                .find_map(|place| event(place).label)
                .or(case.label.filter(|_| places.is_empty()));
            let group = case.group.or_else(|| builder.group(None));
            for window in builder.windows(places.len()) {
                size += window.len() + 1;
                check_size(builder.name(), size)?;
                let span = places.start + window.start..places.start + window.end;
                let labelled = span
                    .clone()
                    .filter(|_| case.label.is_some())
                    .filter_map(|place| Some((event(place).label?, positions[place])));
                latest = labelled.clone().next_back().map(|(label, _)| label).or(latest);
                let label = labelling
                    .of(labelled)
                    .or(latest.filter(|_| span.is_empty()))
                    .or(case.blank_label)
                    .or(latest);
                // A whole trace starts where its case does, unless sorting moved another event first.
                let is_whole = !rules.cuts_traces() && (times.is_empty() || are_marked);
                let line =
                    if span.is_empty() || is_whole { origin.line } else { event(span.start).line };
                let origin = Origin { line, event: origin.event + window.start as u32, ..origin };
                let completed = span
                    .clone()
                    .next_back()
                    .map_or((line, 0), |last| (event(last).line, positions[last]));
                let (outputs, times) = (
                    outputs.get(span.clone()).unwrap_or_default(),
                    seconds.get(span.clone()).unwrap_or_default(),
                );
                let trace = Trace {
                    outputs,
                    times,
                    values: &values[span.start * width..span.end * width],
                    label,
                    group,
                    origin,
                    weight: case.count,
                    ..Trace::new(&symbols[span])
                };
                // As in FlexFringe, windows come in the order in which the file completes them.
                if reading.windows && seconds.is_empty() && self.files.len() <= 1 {
                    windows.push((completed, trace))
                } else {
                    builder.push(trace)?
                }
            }
        }
        windows.sort_by_key(|&(completed, _)| completed);
        windows.into_iter().try_for_each(|(_, window)| builder.push(window))?;

        builder.provenance.one_trace =
            self.ids.is_empty() && !are_marked && !is_cut && self.events.len() > 1;
        if let Some((labels, position)) = labelling.first_mixed {
            let (cause, fixes) = labelling::mixed(
                labels,
                builder.labels(),
                if reading.windows { "window" } else { "trace" },
            );
            builder.doubt_labels(self.error(position as usize, cause, fixes))?;
        }
        Ok(())
    }

    fn error(&self, position: usize, cause: String, fixes: Vec<Fix>) -> Error {
        let file = self.files.iter().rfind(|file| file.0 <= position).map_or("", |file| &file.1);
        Error::unclear(file, self.events[position].line as usize, cause, fixes)
    }

    /// The events in order and without duplicates. `builder` hears what was done to them.
    fn in_order(
        &self,
        candidates: Option<Candidates>,
        builder: &mut Builder<'_>,
    ) -> Result<InOrder> {
        let mut stretches = stretches(self.cases.iter().map(|case| case.length as usize));
        let (mut positions, mut next) =
            (vec![0; self.events.len()], Vec::from_iter(stretches.iter().map(|it| it.start)));
        for (position, event) in (0..).zip(&self.events) {
            positions[next[event.case as usize]] = position;
            next[event.case as usize] += 1;
        }
        let (rules, symbol) =
            (builder.rules, |position: u32| self.events[position as usize].symbol);
        let mut traces = Traces {
            positions: &mut positions,
            stretches: &stretches,
            symbol: &symbol,
            is_live: rules.live,
        };
        let ordered = candidates.map(|candidates| traces.sort(candidates, rules)).transpose();
        let ordered = ordered
            .map_err(|Fault { event, cause, fixes }| self.error(event, cause, fixes))?
            .flatten();

        let (provenance, mut times) = (&mut builder.provenance, Vec::new());
        if let Some(Ordered { columns, format, times: of_events, has_moved, has_dates, is_vague }) =
            ordered
        {
            times = positions.iter().map(|&at| of_events[at as usize]).collect();
            let name = crate::error::listed(&columns);
            let remark = format!(
                "the rows of each trace were put in the order of {name}; --time-column none keeps the file's order"
            );
            provenance
                .remarks
                .extend((has_moved && rules.reading.time_column.is_none()).then_some(remark));
            provenance.counts_steps = format == "s"
                && !has_dates
                && columns.iter().all(|name| counts_steps(name))
                && rules.reading.time_format.is_none();
            provenance.columns.push(("time", columns));
            (provenance.time_format, provenance.has_vague_times) = (Some(format), is_vague);
        }
        let remark = format!("lines that have no id: {}; they belong to no trace", self.without_id);
        provenance.remarks.extend((self.without_id > 0).then_some(remark));

        let mut symbols = Vec::from_iter(positions.iter().copied().map(symbol));
        if rules.checks_guesses()
            && let Some((copies, are_first)) = duplicates::firsts(&symbols, &times, &stretches)
        {
            provenance
                .remarks
                .push(format!("the log has every row {copies} times, so each counts once"));
            keep(&mut positions, &are_first);
            keep(&mut symbols, &are_first);
            keep(&mut times, &are_first);
            stretches = self::stretches(stretches.iter().map(|stretch| stretch.len() / copies));
        }
        Ok(InOrder { positions, stretches, symbols, times })
    }
}

/// Ranges of these `lengths`, one after the other.
fn stretches(lengths: impl Iterator<Item = usize>) -> Vec<Range<usize>> {
    lengths.scan(0, |end, length| Some(std::mem::replace(end, *end + length)..*end)).collect()
}

fn keep<T>(items: &mut Vec<T>, are_kept: &[bool]) {
    let mut are_kept = are_kept.iter();
    items.retain(|_| are_kept.next() == Some(&true));
}

/// The parts of the trace at `places` that `session-gap` and `time-window` leave whole.
fn sessions(
    places: Range<usize>,
    times: &[Nanos],
    reading: &Reading,
) -> impl Iterator<Item = Range<usize>> + use<> {
    let [gap, period] = [reading.session_gap, reading.time_window]
        .map(|it| it.map(|duration| duration.as_nanos() as i128));
    let is_same = |a: &Nanos, b: &Nanos| {
        let [a, b] = [*a, *b].map(i128::from);
        gap.is_none_or(|gap| b - a <= gap)
            && period.is_none_or(|period| a.div_euclid(period) == b.div_euclid(period))
    };
    let own = times.get(places.clone()).filter(|_| gap.or(period).is_some()).unwrap_or_default();
    let (start, parts) = (places.start, stretches(own.chunk_by(is_same).map(<[_]>::len)));
    let whole = parts.is_empty().then_some(places);
    parts.into_iter().map(move |part| start + part.start..start + part.end).chain(whole)
}
