//! Chooses the time of a log among its [`Candidates`], and puts the events of each trace in that order.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::candidates::{Candidate, Candidates};
use super::column::NO_TIME;
use super::spelling::{Nanos, OR, is_real};
use crate::Symbol;
use crate::error::{Fix, quoted};
use crate::traces::build::Rules;

/// A log runs in one direction if at most one step in this many goes against it.
const STEPS_PER_EXCEPTION: usize = 20;

/// One order is clearly more regular than another if it gains this many times `sqrt(events)` nats under a
/// Markov chain of the symbols. Chance gives about one.
const CLEAR_GAIN: f64 = 3.0;

/// Why the events cannot be put in order.
pub(crate) struct Fault {
    /// The position, in the file, of the event that shows it.
    pub(crate) event: usize,
    pub(crate) cause: String,
    pub(crate) fixes: Vec<Fix>,
}

/// The events of a log, trace by trace.
pub(crate) struct Traces<'a> {
    /// The positions of all events in the file, and for each trace its stretch of those.
    pub(crate) positions: &'a mut [u32],
    pub(crate) stretches: &'a [Range<usize>],
    /// The symbol of the event at each position.
    pub(crate) symbol: &'a dyn Fn(u32) -> Symbol,
    /// Whether they come from a feed, which never has the newest first.
    pub(crate) is_live: bool,
}

/// The time that orders a log.
pub(crate) struct Ordered {
    pub(crate) columns: Vec<String>,
    /// Its pattern or unit. Where several fit, it has them all with [`OR`] between them, and so settles no later file.
    pub(crate) format: String,
    pub(crate) has_dates: bool,
    /// Whether its times lack the year, or several patterns fit. The waits are right even so.
    pub(crate) is_vague: bool,
    /// That of the event at each position in the file.
    pub(crate) times: Vec<Nanos>,
    /// Whether the order of a trace was not that of the file.
    pub(crate) has_moved: bool,
}

/// How the times move from each row of a trace to its next.
#[derive(Clone, Copy, Default)]
struct Trend {
    rises: usize,
    falls: usize,
    /// The sum of the steps, and the time from the first event of the log to its last.
    distance: u128,
    span: u64,
}

impl Trend {
    fn is_steady(self) -> bool {
        self.rises == 0 || self.falls == 0
    }

    fn is_backwards(self) -> bool {
        self.falls > STEPS_PER_EXCEPTION * self.rises
    }
}

/// A candidate with one reading.
struct Timed {
    candidate: Candidate,
    trend: Trend,
}

impl Timed {
    fn times(&self) -> &[Nanos] {
        &self.candidate.cells.readings[0].times
    }

    fn has_dates(&self) -> bool {
        self.candidate.cells.readings[0].has_dates()
    }

    fn fix(&self) -> Fix {
        Fix::new("time-column", self.candidate.name(), "to sort by that")
    }
}

fn keep_order() -> Fix {
    Fix::new("time-column", "none", "to keep the file's order")
}

impl Traces<'_> {
    /// Sorts each trace by its time, if the log has one.
    pub(crate) fn sort(
        &mut self,
        candidates: Candidates,
        rules: &Rules,
    ) -> Result<Option<Ordered>, Fault> {
        let mut timed = self.usable(candidates.list, rules)?;
        let Some(first) = timed.first() else { return Ok(None) };
        let sorted = self.sorted(first);
        if let Some((other, event)) =
            timed[1..].iter().find_map(|it| Some((it, self.conflict(&sorted, first, it)?)))
        {
            // The file's own order decides for the one column that is plainly called the time.
            let plain =
                Vec::from_iter((0..timed.len()).filter(|&place| timed[place].candidate.is_plain));
            let [place] = plain[..] else { return Err(disagreement(first, other, event)) };
            if !timed[place].trend.is_steady() {
                return Err(disagreement(first, other, event));
            }
            let chosen = timed.swap_remove(place);
            return self.adopt(self.sorted(&chosen), chosen).map(Some);
        }
        self.adopt(sorted, timed.swap_remove(0)).map(Some)
    }

    /// The `candidates` that are times and say something of the order, the finest first.
    fn usable(&self, mut candidates: Vec<Candidate>, rules: &Rules) -> Result<Vec<Timed>, Fault> {
        // A date and a time of day that fit together are not times of their own.
        let is_whole = |it: &Candidate| {
            it.cells.is_mostly_read()
                && it.cells.readings[0].period.is_none_or(|_| it.cells.readings[0].has_dates())
        };
        candidates.retain(|it| {
            it.columns.len() == 1
                || is_whole(it)
                || it.is_chosen && rules.time_columns().count() > 1
        });
        let paired = Vec::from_iter(
            candidates.iter().filter(|it| it.columns.len() > 1).flat_map(|it| it.columns.clone()),
        );
        candidates.retain(|it| it.columns.len() > 1 || !paired.contains(&it.columns[0]));

        let (mut timed, mut faults) = (Vec::new(), Vec::new());
        for mut candidate in candidates {
            candidate.cells.settle(rules.learned.time_format.as_deref());
            // A model's times matter even if they order nothing, as in traces that have only just begun.
            let is_learned = candidate.names == rules.learned.time_columns;
            let Candidate { cells, is_chosen, is_plain, is_other, .. } = &mut candidate;
            let is_named = *is_chosen || *is_plain;
            let unwrapped =
                cells.readings.first().map_or(Vec::new(), |reading| reading.unwrapped());
            let trend = cells
                .readings
                .first_mut()
                .map(|reading| self.smoothest(&mut reading.times, unwrapped))
                .unwrap_or_default();
            let is_time = cells.is_mostly_read() && {
                let reading = &cells.readings[0];
                let is_date = reading.has_dates() && !reading.is_number();
                is_named || is_date || !*is_other && (reading.has_dates() || !reading.is_number())
            };
            let has_figures = !cells.readings.is_empty()
                || cells.unread.iter().any(|cell| cell.1.contains(|c: char| c.is_ascii_digit()));
            let varies = trend.rises + trend.falls > 0 || cells.rounded.is_some();
            let matters = if is_time { varies || is_learned } else { *is_plain && has_figures };
            if *is_chosen || matters && 2 * cells.filled >= cells.events {
                match fault(&candidate, trend) {
                    Some(fault) => faults.push((is_named && is_time, fault)),
                    None => timed.push(Timed { candidate, trend }),
                }
            }
        }
        let has_dates = timed.iter().any(Timed::has_dates);
        if let Some((_, fault)) = faults.into_iter().find(|(is_named, _)| *is_named || !has_dates) {
            return Err(fault);
        }
        // A time of day could be a duration, unless the rows or the regularity of the traces vouch for it.
        let is_vouched = |it: &Timed| {
            it.candidate.is_chosen
                || it.candidate.is_plain
                || it.trend.is_steady()
                || self.gain(&self.sorted(it)) > CLEAR_GAIN
        };
        timed.retain(|it| if has_dates { it.has_dates() } else { is_vouched(it) });
        timed.sort_by_key(|it| {
            std::cmp::Reverse((it.trend.rises + it.trend.falls, it.candidate.is_plain))
        });
        Ok(timed)
    }

    /// Makes `times` the one of itself and its `unwrapped` forms in which the traces move most steadily.
    fn smoothest(&self, times: &mut Vec<Nanos>, unwrapped: Vec<Vec<Nanos>>) -> Trend {
        let mut best = self.trend(times);
        let last = unwrapped.len().saturating_sub(1);
        for (place, other) in unwrapped.into_iter().enumerate() {
            let trend = self.trend(&other);
            let is_better = match best.is_steady() {
                true => {
                    trend.is_steady() && (trend.distance, trend.span) < (best.distance, best.span)
                }
                // Rows in any order are taken to lie within one period.
                false => trend.is_steady() || place == last,
            };
            if is_better {
                (best, *times) = (trend, other);
            }
        }
        best
    }

    fn trend(&self, times: &[Nanos]) -> Trend {
        let all = times.iter().copied().filter(|&time| time != NO_TIME);
        let span = all.clone().max().zip(all.min()).map_or(0, |(last, first)| last.abs_diff(first));
        let mut trend = Trend { span, ..Trend::default() };
        for stretch in self.stretches {
            let known = self.positions[stretch.clone()]
                .iter()
                .map(|&at| times[at as usize])
                .filter(|&it| it != NO_TIME);
            known.reduce(|before, time| {
                trend.rises += usize::from(time > before);
                trend.falls += usize::from(time < before);
                trend.distance += u128::from(time.abs_diff(before));
                time
            });
        }
        trend
    }

    /// The positions with each trace in the order of `timed`. Equal times keep the file's direction, and an
    /// event without one stays behind the event before it.
    fn sorted(&self, timed: &Timed) -> Vec<u32> {
        let (mut sorted, times, mut keyed) = (self.positions.to_vec(), timed.times(), Vec::new());
        for stretch in self.stretches.iter().filter(|_| timed.trend.falls > 0) {
            let trace = &mut sorted[stretch.clone()];
            if timed.trend.is_backwards() && !self.is_live {
                trace.reverse();
            }
            let mut latest = NO_TIME;
            keyed.clear();
            keyed.extend(trace.iter().map(|&at| {
                latest = Some(times[at as usize]).filter(|&time| time != NO_TIME).unwrap_or(latest);
                (latest, at)
            }));
            keyed.sort_by_key(|&(time, _)| time);
            trace.iter_mut().zip(&keyed).for_each(|(position, key)| *position = key.1);
        }
        sorted
    }

    /// An event that is later than the one before it by `first`, which gave the order `sorted`, and earlier
    /// by `other`.
    fn conflict(&self, sorted: &[u32], first: &Timed, other: &Timed) -> Option<usize> {
        let pairs = self.stretches.iter().flat_map(|stretch| sorted[stretch.clone()].windows(2));
        let mut pairs = pairs.map(|pair| [pair[0] as usize, pair[1] as usize]);
        let (first, other) = (first.times(), other.times());
        pairs
            .find(|&[a, b]| first[a] < first[b] && other[b] != NO_TIME && other[b] < other[a])
            .map(|pair| pair[1])
    }

    /// How much more regular the traces are in the order `sorted` than in the file's: see [`CLEAR_GAIN`].
    fn gain(&self, sorted: &[u32]) -> f64 {
        let regularity = |positions: &[u32]| {
            let mut counts = FxHashMap::<_, f64>::default();
            for stretch in self.stretches {
                let symbols = positions[stretch.clone()].iter().map(|&at| Some((self.symbol)(at)));
                let nexts = symbols.clone().chain([None]);
                [None]
                    .into_iter()
                    .chain(symbols)
                    .zip(nexts)
                    .for_each(|pair| *counts.entry(pair).or_default() += 1.0);
            }
            counts.values().map(|count| count * libm::log(*count)).sum::<f64>()
        };
        (regularity(sorted) - regularity(self.positions)) / (sorted.len() as f64).sqrt()
    }

    /// Takes the order `sorted` of `timed`, unless the file's own order speaks against that column.
    fn adopt(&mut self, sorted: Vec<u32>, mut timed: Timed) -> Result<Ordered, Fault> {
        let Candidate { is_chosen, is_plain, .. } = timed.candidate;
        let moved = sorted.iter().zip(&*self.positions).find(|(new, old)| new != old);
        // A column called `time` may hold durations, and a date may be that on which something is due.
        let is_sure = is_chosen || timed.trend.is_steady() || is_plain && timed.has_dates();
        let is_duration = timed.candidate.name().eq_ignore_ascii_case("time") && !timed.has_dates();
        let least_gain = if is_duration { CLEAR_GAIN } else { -CLEAR_GAIN };
        if let Some((&event, _)) = moved.filter(|_| !is_sure && self.gain(&sorted) < least_gain) {
            let name = quoted(&timed.candidate.name());
            let cause = format!(
                "the rows of a trace are not in the order of {name}, but that may not be the time of the events"
            );
            return Err(Fault {
                event: event as usize,
                cause,
                fixes: vec![keep_order(), timed.fix()],
            });
        }
        let has_moved = moved.is_some();
        self.positions.copy_from_slice(&sorted);
        let cells = &mut timed.candidate.cells;
        let (reading, rivals) = (cells.readings.swap_remove(0), &cells.rivals);
        let format = rivals.iter().fold(reading.format().to_owned(), |all, rival| all + OR + rival);
        let is_vague = reading.period.is_some() || !rivals.is_empty();
        let (has_dates, mut times) = (reading.has_dates(), reading.times);
        // An event without a real time takes that of the event before it, or else that of the first to have one.
        let any = times.iter().copied().find(|&time| is_real(time)).unwrap_or_default();
        for trace in self.stretches.iter().map(|stretch| &sorted[stretch.clone()]) {
            let mut latest =
                trace.iter().map(|&at| times[at as usize]).find(|&it| is_real(it)).unwrap_or(any);
            for &at in trace {
                let time = &mut times[at as usize];
                latest = if is_real(*time) { latest.max(*time) } else { latest };
                *time = latest;
            }
        }
        Ok(Ordered {
            columns: timed.candidate.names,
            format,
            has_dates,
            is_vague,
            times,
            has_moved,
        })
    }
}

fn disagreement(first: &Timed, other: &Timed, event: usize) -> Fault {
    let [a, b] = [first, other].map(|it| quoted(&it.candidate.name()));
    let cause =
        format!("the times in {a} and in {b} put this event in different places of its trace");
    Fault { event, cause, fixes: vec![first.fix(), other.fix(), keep_order()] }
}

/// Why `candidate`, whose times have this `trend`, cannot give the order.
fn fault(candidate: &Candidate, trend: Trend) -> Option<Fault> {
    let (cells, name) = (&candidate.cells, quoted(&candidate.name()));
    let reading = cells.readings.first();
    let about = |(event, text): &(usize, String), cause: &str| {
        let cause = format!("the time in {name} is {}, {cause}", quoted(text));
        Some(Fault { event: *event, cause, fixes: vec![keep_order()] })
    };
    if let Some(rounded) = &cells.rounded {
        return about(
            rounded,
            "so a spreadsheet has rounded it and the order is lost; export the times in full",
        );
    } else if let Some(miss) = reading.and_then(|reading| reading.first_miss.as_ref()) {
        return about(
            miss,
            "which is not written as the others are; correct it, and give all times a zone or none",
        );
    } else if let Some(unread) = cells.unread.first() {
        return about(unread, "which cannot be read; give its strftime pattern with --time-format");
    }
    let blank =
        reading.map_or(Some(0), |reading| reading.times.iter().position(|&time| time == NO_TIME));
    if let Some(event) = blank.filter(|_| candidate.is_chosen || !trend.is_steady()) {
        let cause = format!("the time in {name} is blank; fill it in or remove the row");
        return Some(Fault { event, cause, fixes: vec![keep_order()] });
    }
    let fix = |reading: &super::column::Reading| {
        let first = [("%d", "day"), ("%m", "month")]
            .into_iter()
            .find(|it| reading.format().starts_with(it.0));
        Fix::new(
            "time-format",
            reading.format(),
            &format!("if the {} comes first", first.map_or("year", |it| it.1)),
        )
    };
    (cells.readings.len() > 1).then(|| Fault {
        event: 0,
        cause: format!("every date in {name} can be read in more than one way"),
        fixes: cells.readings.iter().map(fix).collect(),
    })
}
