//! Turns training traces into rows of features, by the place at which each is.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::table::{self, Column, Row, commonest};
use crate::math::hash_word;
use crate::model::attributes::features::{BLANK, Feature, MEMORY, narrow};
use crate::model::attributes::{Attributes, END, Track};
use crate::model::{Model, Task};
use crate::sample::{EventValue, Trace};
use crate::{Sample, parallel, seed};

/// The most symbols that are counted, and the most categories of a column. Both are the commonest.
const COUNTED_SYMBOLS: usize = 48;
const MOST_CATEGORIES: usize = 250;

/// About the most rows, and the most numbers in all of them. Of a larger sample, a part is used.
const MOST_ROWS: usize = 150_000;
const MOST_NUMBERS: usize = 20_000_000;

/// The rows that have one last event, or all rows if the label is to be predicted.
pub(super) struct Place {
    pub(super) place: u32,
    pub(super) rows: Vec<Row>,
    pub(super) columns: Vec<Column>,
}

impl Place {
    pub(super) fn parts(&self) -> (u32, &[Row], &[Column]) {
        (self.place, &self.rows, &self.columns)
    }
}

/// The training traces, in the alphabet of the model that has learned their symbols.
pub(super) struct Training<'a> {
    pub(super) model: &'a Model,
    pub(super) sample: &'a Sample,
    /// The traces that are held out together.
    pub(super) groups: Vec<Vec<usize>>,
    pub(super) has_times: bool,
    pub(super) is_early: bool,
    /// By the hash of a word, the probabilities of its labels when it was held out.
    pub(super) held_out: &'a FxHashMap<u64, Vec<f64>>,
}

impl Training<'_> {
    pub(super) fn features(&self) -> Vec<Feature> {
        let Self { model, sample, .. } = *self;
        let mut features =
            Vec::from_iter((0..sample.value_names().len()).map(|column| self.column(column)));
        if self.has_times {
            features.extend([Feature::Elapsed, Feature::Wait]);
        }
        let labels = model.labels().len() as u32;
        match model.task() {
            // The traces of one label are often recorded on one day, so only events may depend on the calendar.
            Task::Anomalies => {
                let of_times = [Feature::Hour, Feature::Weekday, Feature::Timeout];
                features.extend(
                    of_times.into_iter().filter(|_| self.has_times).chain([Feature::State]),
                );
            }
            Task::Outputs => features.push(Feature::Source),
            // The states have been fitted to these very labels, and would seem to tell them.
            Task::Labels if self.is_early => {}
            Task::Labels => features.extend((u32::from(labels == 2)..labels).map(Feature::Chance)),
        }
        let symbols = sample.iter().flat_map(|trace| trace.symbols);
        features.extend((0..MEMORY).map(Feature::Event));
        features.extend(
            commonest(symbols.map(|it| it.0), COUNTED_SYMBOLS).into_iter().map(Feature::Count),
        );
        features.push(Feature::Length);
        features
    }

    fn column(&self, column: usize) -> Feature {
        let (sample, name) =
            (self.sample, self.sample.value_names().name(column as u32).to_owned());
        if sample.has_numbers_in(column) {
            return Feature::Number(name);
        }
        let texts = sample.values_in(column).filter_map(|value| value.text(sample.categories()));
        let mut names =
            commonest(texts.map(|text| EventValue::category(&text).into_owned()), MOST_CATEGORIES);
        names.sort_unstable();
        Feature::Category(name, names)
    }

    /// The traces of some groups, each with the number of its group, with about `most` events in all.
    pub(super) fn thinned(&self, most: usize) -> Vec<(u32, Trace<'_>)> {
        let stride = self.sample.total_length().div_ceil(most);
        let (mut traces, mut room) = (Vec::new(), most.saturating_mul(2));
        for (group, members) in seed::thinned((0..).zip(&self.groups), stride) {
            // One long trace cannot be thinned, so it is cut.
            for trace in members.iter().map(|&index| self.sample.trace(index)) {
                let length = trace.symbols.len().min(room);
                traces.extend(
                    (room > 0)
                        .then(|| (group, Trace { symbols: &trace.symbols[..length], ..trace })),
                );
                room -= length;
            }
        }
        traces
    }

    pub(super) fn places(&self, features: &[Feature]) -> Vec<Place> {
        let attributes =
            Arc::new(Attributes { features: features.to_vec(), ..Attributes::default() });
        let mut most = MOST_ROWS.min(MOST_NUMBERS / features.len()).max(1);
        if self.model.task() == Task::Labels && !self.is_early {
            most =
                most.saturating_mul(self.sample.total_length().div_ceil(self.sample.len()).max(1));
        }
        let traces = self.thinned(most);
        let rows = parallel::map_range(traces.len(), |at| {
            let (group, trace) = traces[at];
            self.rows(Track::new(&attributes, &self.model.voters.ensemble), group, trace)
        });
        let mut places = BTreeMap::<u32, Vec<Row>>::new();
        rows.into_iter()
            .flatten()
            .for_each(|(place, row)| places.entry(place).or_default().push(row));
        parallel::map(places, |(place, rows)| Place {
            place,
            columns: table::columns(&rows, features),
            rows,
        })
    }

    fn rows(&self, track: Track, group: u32, trace: Trace<'_>) -> Vec<(u32, Row)> {
        let Self { model, sample, .. } = *self;
        let row = |numbers: Vec<f32>, outcome: u32| Row {
            group,
            numbers,
            outcome,
            log_probability: 0.0,
            remaining: 0.0,
        };
        let mut rows = Vec::new();
        match model.task() {
            Task::Labels => {
                let name = trace.label.map(|label| sample.labels().name(label.0));
                let Some(label) = name.and_then(|name| model.labels().number(name)) else {
                    return rows;
                };
                let visit = |track: &Track| {
                    rows.extend(self.is_early.then(|| (0, row(track.row.clone(), label))))
                };
                let track = track.follow(sample, trace, visit);
                if let Some(chances) =
                    self.held_out.get(&hash_word(trace.symbols)).filter(|_| !self.is_early)
                {
                    let log_probability = libm::log(chances[label as usize]);
                    rows.push((
                        0,
                        Row {
                            log_probability,
                            ..row(track.row_with(|it| chances[it as usize]), label)
                        },
                    ));
                }
            }
            Task::Outputs => drop(track.follow(sample, trace, |track| {
                let at = track.length - 1;
                let output = model.outputs().number(sample.outputs().name(trace.outputs[at].0));
                rows.extend(
                    output.map(|output| (trace.symbols[at].0, row(track.row.clone(), output))),
                );
            })),
            Task::Anomalies => {
                let chances = model
                    .detector()
                    .map(|it| it.density.chances(trace.symbols, 1.0))
                    .unwrap_or_default();
                let timeout =
                    track.attributes.features.iter().position(|it| *it == Feature::Timeout);
                track.follow(sample, trace, |track| {
                    let next = track.length;
                    let until = |time: Option<&f64>| Some(narrow(time? - track.time()?).max(0.0));
                    let mut row =
                        row(track.row.clone(), trace.symbols.get(next).map_or(END, |it| it.0));
                    timeout.into_iter().for_each(|at| {
                        row.numbers[at] = until(trace.times.get(next)).unwrap_or(BLANK)
                    });
                    row.remaining = until(trace.times.last()).unwrap_or(0.0);
                    row.log_probability = chances.get(next).map_or(0.0, |chance| chance.log);
                    rows.push((trace.symbols[next - 1].0, row));
                });
            }
        }
        rows
    }
}
