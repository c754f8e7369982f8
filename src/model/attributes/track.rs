//! Follows the times and values of one trace, in constant space.

use std::sync::Arc;

use super::features::{BLANK, Feature, MEMORY, narrow};
use super::guard::Guard;
use super::tree::{Forest, Forests};
use super::waits::ANY_STATE;
use super::{Attributes, END};
use crate::error::quoted;
use crate::model::{Ensemble, Probabilities};
use crate::sample::{EventValue, Trace};
use crate::{Error, Label, Output, Result, Sample, StateId, Symbol};

const HOUR: f64 = 3600.0;
pub(crate) const DAY: f64 = 24.0 * HOUR;

/// The first of January 1970 was a Thursday.
const FIRST_WEEKDAY: f64 = 3.0;

/// The time from the last event so far to the trace's final one, in seconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Remaining {
    /// Half of such traces take longer.
    pub median: f64,
    /// A tenth take less than this.
    pub low: f64,
    /// A tenth take more than this.
    pub high: f64,
}

/// The step with the most surprising wait.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Slowest {
    pub(crate) surprise: f64,
    pub(crate) position: usize,
    pub(crate) step: [u32; 3],
    pub(crate) seconds: f64,
}

/// The step that a guard made least likely.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Broken {
    pub(crate) surprise: f64,
    pub(crate) position: usize,
    /// Its position among the guards.
    pub(crate) guard: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub(crate) attributes: Arc<Attributes>,
    ensemble: Arc<Ensemble>,
    /// A number for each feature.
    pub(crate) row: Vec<f32>,
    pub(crate) length: usize,
    /// The latest symbols, the last first.
    latest: [Option<Symbol>; MEMORY],
    /// The state of the representative, until the trace leaves that.
    state: Option<StateId>,
    /// The times of the first event and of the last, if every event has had one.
    times: Option<[f64; 2]>,
    /// Whether the trace comes with the columns of values that are tested, even if they are blank.
    pub(crate) has_values: bool,
    pub(crate) slowest: Slowest,
    pub(crate) broken: Broken,
}

impl Track {
    pub(crate) fn new(attributes: &Arc<Attributes>, ensemble: &Arc<Ensemble>) -> Self {
        let start = |feature: &Feature| match feature {
            Feature::Count(_) | Feature::Length | Feature::State => 0.0,
            _ => BLANK,
        };
        Self {
            attributes: Arc::clone(attributes),
            ensemble: Arc::clone(ensemble),
            row: attributes.features.iter().map(start).collect(),
            length: 0,
            latest: [None; MEMORY],
            state: Some(StateId::ROOT),
            times: None,
            has_values: attributes.columns().next().is_none(),
            slowest: Slowest::default(),
            broken: Broken::default(),
        }
    }

    /// Follows a `trace` of `sample`, which must use the model's alphabet, and calls `visit` after each event.
    pub(crate) fn follow(
        mut self,
        sample: &Sample,
        trace: Trace<'_>,
        mut visit: impl FnMut(&Self),
    ) -> Self {
        let (columns, width) = (self.bind(sample), sample.value_names().len());
        let times = if sample.has_clock() { trace.times } else { &[] };
        for (position, &symbol) in trace.symbols.iter().enumerate() {
            self.push(symbol, times.get(position).copied());
            for &[feature, column] in &columns {
                let value: EventValue = trace.values[position * width + column];
                let number = self.attributes.features[feature].number(value, sample.categories());
                self.row[feature] = number.unwrap_or(self.row[feature]);
            }
            visit(&self);
        }
        self
    }

    /// The position of each feature of values, with that of its column in `sample`.
    fn bind(&mut self, sample: &Sample) -> Vec<[usize; 2]> {
        let features = self.attributes.features.iter().enumerate();
        let columns = Vec::from_iter(
            features
                .filter_map(|(at, feature)| Some([at, sample.value_column(feature.column()?)?])),
        );
        self.has_values = columns.len() == self.attributes.columns().count();
        columns
    }

    /// Adds an event with `values` by the names of their columns. After an error, nothing has changed.
    pub(crate) fn push_named(
        &mut self,
        symbol: Symbol,
        time: Option<f64>,
        values: &[(&str, &str)],
    ) -> Result<()> {
        let (mut numbers, mut has_values) = (Vec::new(), self.has_values);
        for (at, feature) in self.attributes.features.iter().enumerate() {
            let is_own = |it: &&(&str, &str)| {
                feature.column().is_some_and(|own| own.eq_ignore_ascii_case(it.0))
            };
            let Some(&(name, text)) = values.iter().find(is_own) else { continue };
            has_values = true;
            if !EventValue::is_blank(text) {
                let unread = || {
                    Error::Data(format!(
                        "{} is {}, and the model needs a number",
                        quoted(name),
                        quoted(text)
                    ))
                };
                numbers.push((at, feature.number_of_text(text).ok_or_else(unread)?));
            }
        }
        self.push(symbol, time);
        self.has_values = has_values;
        numbers.into_iter().for_each(|(at, number)| self.row[at] = number);
        Ok(())
    }

    /// Adds an event, which keeps the values of the one before. A time that runs backwards stands still.
    pub(crate) fn push(&mut self, symbol: Symbol, time: Option<f64>) {
        self.broken = self.broken_after(symbol.0);
        let wait = self.times.zip(time).map(|([_, last], time)| (time - last).max(0.0));
        if let Some((seconds, [state, last])) = wait.zip(self.place()) {
            let step = [state, last, symbol.0];
            let surprise = self.attributes.waits.surprise(step, seconds);
            if surprise > self.slowest.surprise {
                self.slowest = Slowest { surprise, position: self.length, step, seconds };
            }
        }
        self.times = match self.length {
            0 => time.map(|time| [time; 2]),
            _ => self.times.zip(time).map(|([first, last], time)| [first, last.max(time)]),
        };
        let source = self.state;
        self.state = source.and_then(|state| self.ensemble.representative().next(state, symbol));
        self.latest.rotate_right(1);
        (self.latest[0], self.length) = (Some(symbol), self.length + 1);

        let last = self.times.map(|[_, last]| last);
        for (feature, number) in self.attributes.features.iter().zip(&mut self.row) {
            let new = match *feature {
                Feature::Count(counted) if counted == symbol.0 => Some(f64::from(*number) + 1.0),
                Feature::Elapsed => self.times.map(|[first, last]| last - first),
                Feature::Wait => wait,
                Feature::Hour => last.map(|time| (time.rem_euclid(DAY) / HOUR).floor()),
                Feature::Weekday => {
                    last.map(|time| ((time / DAY).floor() + FIRST_WEEKDAY).rem_euclid(7.0))
                }
                Feature::Event(back) => self.latest[back].map(|symbol| symbol.0.into()),
                Feature::Length => Some(self.length as f64),
                Feature::State => self.state.map(|state| state.0.into()),
                Feature::Source => source.map(|state| state.0.into()),
                _ => continue,
            };
            *number = new.map_or(BLANK, narrow);
        }
    }

    /// The state and the last event, which together say what may come next and when.
    pub(crate) fn place(&self) -> Option<[u32; 2]> {
        Some([self.state.map_or(ANY_STATE, |state| state.0), self.latest[0]?.0])
    }

    /// The time of the last event.
    pub(crate) fn time(&self) -> Option<f64> {
        self.times.map(|[_, last]| last)
    }

    /// Whether the trace has all that the guards test.
    pub(crate) fn suits_guards(&self) -> bool {
        self.has_values && (self.times.is_some() || !self.attributes.guards_need_times)
    }

    /// The position of the most specific guard of `place` that holds for `row`.
    fn guard(&self, place: u32, row: &[f32]) -> Option<usize> {
        let guards = &self.attributes.guards;
        let own = guards.partition_point(|it| it.place < place)
            ..guards.partition_point(|it| it.place <= place);
        own.rev().find(|&at| guards[at].holds(row))
    }

    /// Its most broken guard if `outcome` comes next.
    pub(crate) fn broken_after(&self, outcome: u32) -> Broken {
        let last = self.latest[0].filter(|_| self.attributes.broken.is_some());
        let next = last.and_then(|last| self.guard(last.0, &self.row)).map(|guard| Broken {
            surprise: self.attributes.guards[guard].surprise(outcome),
            position: self.length,
            guard,
        });
        next.filter(|next| next.surprise > self.broken.surprise).unwrap_or(self.broken)
    }

    fn forest<'f>(&self, forests: &'f Forests, place: u32) -> Option<&'f Forest> {
        forests
            .at(place)
            .filter(|_| self.has_values && (self.times.is_some() || !forests.need_times))
    }

    /// Corrects the automata's `probabilities` of each symbol and then of the end.
    pub(crate) fn correct_next(&self, probabilities: &mut [f64]) {
        let end = probabilities.len() - 1;
        if let Some(forest) =
            self.latest[0].and_then(|last| self.forest(&self.attributes.next, last.0))
        {
            forest.mix(&self.row, probabilities, |outcome| {
                if outcome == END { end } else { outcome as usize }
            });
        }
    }

    pub(crate) fn remaining(&self) -> Option<Remaining> {
        let forests = &self.attributes.remaining;
        let forest = self
            .forest(forests, self.latest[0]?.0)
            .or_else(|| self.forest(forests, Symbol::UNKNOWN.0));
        let [low, median, high] = forest?.quantiles(&self.row);
        Some(Remaining { median, low, high })
    }

    /// The row, with the probabilities that the automata give the labels.
    pub(crate) fn row_with(&self, chance: impl Fn(u32) -> f64) -> Vec<f32> {
        let number = |(feature, &number): (&Feature, &f32)| match feature {
            Feature::Chance(label) => chance(*label) as f32,
            _ => number,
        };
        self.attributes.features.iter().zip(&self.row).map(number).collect()
    }

    /// The forest of the label, if that decides for this trace. The automata know only whole traces, so
    /// they cannot stand in for an early one.
    fn label_forest(&self) -> Option<&Forest> {
        let Attributes { label, is_early, .. } = &*self.attributes;
        if *is_early { label.at(0) } else { self.forest(label, 0) }
    }

    /// The probabilities of the labels, given those of the `automata`.
    pub(crate) fn correct_labels(&self, automata: Probabilities) -> Probabilities {
        let Some((forest, balance)) = self.label_forest().zip(self.attributes.balance.as_ref())
        else {
            return automata;
        };
        let labels = balance.0.len();
        let mut all = vec![1.0 / labels as f64; labels];
        forest.mix(&self.row_with(|label| automata.of(Label(label))), &mut all, |label| {
            label as usize
        });
        let predicted = balance.choose(&all);
        Probabilities::new((0..).map(Label).zip(all).collect(), 0.0, predicted)
    }

    /// Whether a forest decides the label, and if so the guard that holds.
    pub(crate) fn guard_of_label(&self, automata: &Probabilities) -> Option<Option<&Guard>> {
        let row = self.row_with(|label| automata.of(Label(label)));
        self.label_forest().map(|_| self.guard(0, &row).map(|at| &self.attributes.guards[at]))
    }

    /// The output of the last input and its probability, if a guard decides it.
    pub(crate) fn output(&self) -> Option<(Output, f64)> {
        let guard = self.guard(self.latest[0].filter(|_| self.suits_guards())?.0, &self.row)?;
        let (output, probability) = self.attributes.guards[guard].likeliest();
        Some((Output(output), probability))
    }
}
