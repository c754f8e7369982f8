//! Traces in memory.
//!
//! A [`Sample`] holds traces as flat lists of numbers, with the [`Names`] behind them. Fill one by
//! name with [`Sample::push`], by number with [`Sample::push_numbers`], or from a file with
//! [`traces::read`](crate::traces::read). In a sample for a Mealy machine each symbol is an input
//! and has an output; see [`Sample::push_steps`].

mod attributes;
mod derived;
mod filling;
mod groups;
mod labels;
mod names;
mod nesting;
mod now;
mod overlaps;
mod provenance;
mod repeats;
mod running;
mod trace;
mod value;
mod weights;

use std::sync::Arc;

pub(crate) use self::filling::check_size;
pub(crate) use self::groups::Recurring;
pub use self::labels::Contradictions;
pub(crate) use self::labels::{
    ABBADINGO_UNLABELLED, UNLABELLED, is_null, label, minus_one_is_a_class, plain_rejecting_label,
    rejecting_label, table_label,
};
pub use self::names::Names;
pub(crate) use self::names::whole_number;
pub(crate) use self::nesting::common_length;
pub(crate) use self::now::Clock;

pub use self::attributes::NamedEvent;
pub(crate) use self::provenance::{Provenance, Texts};
pub use self::trace::{Origin, Trace};
pub use self::value::EventValue;
pub use self::weights::repeat_by_weight;
use crate::math::fnv;
use crate::{Label, Output, Symbol};

/// A list of traces, with the names of their symbols and labels.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sample {
    pub(crate) name: String,
    pub(crate) alphabet: Names,
    pub(crate) labels: Names,
    pub(crate) output_names: Names,
    pub(crate) provenance: Arc<Provenance>,
    symbols: Vec<Symbol>,
    /// The names of the values of an event, and those of their categories.
    pub(crate) value_names: Names,
    pub(crate) categories: Names,
    /// `outputs` and `times` have an entry for each symbol, or none at all.
    outputs: Vec<Output>,
    times: Vec<f64>,
    /// For each symbol, one for each of the `value_names`.
    values: Vec<EventValue>,
    /// The weight of each trace, up to the last whose weight is not 1.
    weights: Vec<f64>,
    heads: Vec<Head>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Head {
    end: u32,
    label: Option<Label>,
    group: Option<u32>,
    origin: Origin,
}

impl Sample {
    /// An empty sample that messages call `name`.
    pub fn named(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// An empty sample over these symbols and labels, for [`push_numbers`](Self::push_numbers).
    pub fn over(alphabet: Names, labels: Names) -> Self {
        Self { alphabet, labels, ..Self::default() }
    }

    /// The same sample with these names of outputs, for [`push_trace`](Self::push_trace). It must
    /// have no outputs yet.
    #[must_use]
    pub fn with_outputs(self, names: Names) -> Self {
        if self.has_outputs() { self } else { Self { output_names: names, ..self } }
    }

    /// An empty sample like [`over`](Self::over), whose events each have a value for each of
    /// `value_names`. A value that is no number is a position in `categories`.
    pub fn with_values(
        alphabet: Names,
        labels: Names,
        value_names: Names,
        categories: Names,
    ) -> Self {
        Self { value_names, categories, ..Self::over(alphabet, labels) }
    }

    /// What messages call this sample.
    pub fn name(&self) -> &str {
        if self.name.is_empty() { "the sample" } else { &self.name }
    }

    /// The names of the symbols.
    pub fn alphabet(&self) -> &Names {
        &self.alphabet
    }

    /// The names of the labels.
    pub fn labels(&self) -> &Names {
        &self.labels
    }

    /// The names of the outputs.
    pub fn outputs(&self) -> &Names {
        &self.output_names
    }

    /// The names of the [`values`](Trace::values) of an event.
    pub fn value_names(&self) -> &Names {
        &self.value_names
    }

    /// The names of the values that are [categories](EventValue::Category).
    pub fn categories(&self) -> &Names {
        &self.categories
    }

    /// Whether each symbol has an output.
    pub fn has_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }

    /// The number of traces.
    pub fn len(&self) -> usize {
        self.heads.len()
    }

    /// Whether there are no traces.
    pub fn is_empty(&self) -> bool {
        self.heads.is_empty()
    }

    /// The number of symbols in all traces.
    pub fn total_length(&self) -> usize {
        self.symbols.len()
    }

    /// A hash of the traces, their labels and their order, which is the same on every machine.
    pub fn fingerprint(&self) -> String {
        let names = self
            .alphabet
            .iter()
            .chain(self.labels.iter())
            .chain(self.output_names.iter())
            .flat_map(|name| name.bytes().map(u32::from).chain([u32::MAX]));
        let heads = self
            .heads
            .iter()
            .flat_map(|head| [head.end, head.label.map_or(u32::MAX, |label| label.0)]);
        let numbers = names.chain(heads).chain(self.symbols.iter().map(|symbol| symbol.0));
        format!("{:016x}", fnv(numbers.chain(self.outputs.iter().map(|output| output.0))))
    }

    /// The trace at `index`, which must be below [`len`](Self::len).
    #[inline]
    pub fn trace(&self, index: usize) -> Trace<'_> {
        let Head { end, label, group, origin } = self.heads[index];
        let start = index.checked_sub(1).map_or(0, |before| self.heads[before].end);
        let span = start as usize..end as usize;
        let width = self.value_names.len();
        Trace {
            outputs: self.outputs.get(span.clone()).unwrap_or_default(),
            times: self.times.get(span.clone()).unwrap_or_default(),
            values: self.values.get(span.start * width..span.end * width).unwrap_or_default(),
            symbols: &self.symbols[span],
            label,
            weight: self.weights.get(index).copied().unwrap_or(1.0),
            group,
            origin,
        }
    }

    /// The id of one of its traces, if the file has ids. Windows have that of their trace.
    pub fn id(&self, trace: Trace<'_>) -> Option<&str> {
        let ids = &self.provenance.ids;
        (!ids.is_empty()).then(|| ids.get(trace.origin.trace as usize))
    }

    /// The position of one of its traces among those of the file, by their first rows. Windows and
    /// sessions have that of their trace.
    pub fn position(&self, trace: Trace<'_>) -> usize {
        let number = trace.origin.trace;
        *self.provenance.positions.get(number as usize).unwrap_or(&number) as usize
    }

    /// The traces, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Trace<'_>> + Clone {
        (0..self.len()).map(|index| self.trace(index))
    }

    /// How many traces have each label.
    pub fn label_counts(&self) -> Vec<u64> {
        let mut counts = vec![0; self.labels.len()];
        self.heads
            .iter()
            .filter_map(|head| head.label)
            .for_each(|label| counts[label.index()] += 1);
        counts
    }
}
