//! Turns training traces into rows of features, by the place at which each is.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::table::{self, Column, Row, commonest};
use crate::model::Model;
use crate::model::attributes::features::{Feature, MEMORY};
use crate::model::attributes::{Attributes, Track};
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
    pub(super) seed: u64,
}

impl Training<'_> {
    /// The features that every target has, with its `own` among them.
    pub(super) fn features(&self, own: Vec<Feature>) -> Vec<Feature> {
        let sample = self.sample;
        let mut features =
            Vec::from_iter((0..sample.value_names().len()).map(|column| self.column(column)));
        if self.has_times {
            features.extend([Feature::Elapsed, Feature::Wait]);
        }
        features.extend(own);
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

    /// `rows` follows a trace of a group, and gives its rows with their places: about one for `events_per_row`.
    pub(super) fn places(
        &self,
        features: &[Feature],
        events_per_row: usize,
        rows: impl Fn(Track, u32, Trace<'_>) -> Vec<(u32, Row)> + Sync,
    ) -> Vec<Place> {
        let attributes =
            Arc::new(Attributes { features: features.to_vec(), ..Attributes::default() });
        let most =
            MOST_ROWS.min(MOST_NUMBERS / features.len()).saturating_mul(events_per_row).max(1);
        let traces = self.thinned(most);
        let rows = parallel::map_range(traces.len(), |at| {
            let (group, trace) = traces[at];
            rows(Track::new(&attributes, &self.model.voters.ensemble), group, trace)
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
}
