//! Traces in memory.
//!
//! A [`Sample`] holds traces as flat lists of numbers, with the [`Names`] behind them. Fill one by
//! name with [`Sample::push`], by number with [`Sample::push_numbers`], or from a file with
//! [`traces::read`](crate::traces::read). In a sample for a Mealy machine each symbol is an input
//! and has an output; see [`Sample::push_steps`].

mod attributes;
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

use std::borrow::Cow;
use std::sync::Arc;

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
use crate::error::counted;
use crate::math::fnv;
use crate::{Error, Label, Output, Result, Settings, Symbol, limits};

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

    /// Adds a trace whose symbols and label are positions in the sample's lists of names.
    pub fn push_numbers(&mut self, label: Option<Label>, symbols: &[Symbol]) -> Result<()> {
        self.push_trace(Trace { label, symbols, ..self.next_trace() })
    }

    /// Adds a `trace` whose numbers are positions in the sample's lists of names. Either all traces
    /// have outputs or none has, and likewise with times.
    pub fn push_trace(&mut self, trace: Trace<'_>) -> Result<()> {
        let is_unlisted = |value: &EventValue| match *value {
            EventValue::Category(number) => number as usize >= self.categories.len(),
            EventValue::Missing | EventValue::Number(_) => false,
        };
        if trace.label.is_some_and(|label| label.index() >= self.labels.len())
            || trace.symbols.iter().any(|symbol| symbol.index() >= self.alphabet.len())
            || trace.outputs.iter().any(|output| output.index() >= self.output_names.len())
            || trace.values.iter().any(is_unlisted)
        {
            return Err(self.refusal("a number without a name; list all names first"));
        } else if !(0.0..f64::INFINITY).contains(&trace.weight) {
            return Err(self.refusal("a weight that is not a finite number from 0"));
        }
        self.append(trace)
    }

    /// Adds a trace. The label `?` and an empty one mean that it has none.
    pub fn push<S: AsRef<str>>(
        &mut self,
        label: Option<&str>,
        symbols: impl IntoIterator<Item = S>,
    ) -> Result<()> {
        self.push_named(label, symbols, [""; 0], self.next_trace())
    }

    /// Adds a trace of `inputs`, with the output of each. Either all traces have outputs, or none.
    ///
    /// ```
    /// let mut sample = mergeforest::Sample::default();
    /// sample.push_steps(["login", "list"], ["ok", "files"])?;
    /// assert!(sample.push_steps(["list"], ["denied", "denied"]).is_err());
    /// # Ok::<(), mergeforest::Error>(())
    /// ```
    pub fn push_steps<I: AsRef<str>, O: AsRef<str>>(
        &mut self,
        inputs: impl IntoIterator<Item = I>,
        outputs: impl IntoIterator<Item = O>,
    ) -> Result<()> {
        let (inputs, outputs) = (Vec::from_iter(inputs), Vec::from_iter(outputs));
        if inputs.len() != outputs.len() {
            return Err(self.unpaired(inputs.len(), outputs.len(), "output"));
        }
        self.push_named(None, inputs, outputs, self.next_trace())
    }

    /// Adds a trace by name, with the rest of what it has from `rest`. If that fails, the names
    /// that it would have added are forgotten.
    fn push_named<S: AsRef<str>, O: AsRef<str>>(
        &mut self,
        label: Option<&str>,
        symbols: impl IntoIterator<Item = S>,
        outputs: impl IntoIterator<Item = O>,
        rest: Trace<'_>,
    ) -> Result<()> {
        let known = [&self.labels, &self.alphabet, &self.output_names].map(Names::len);
        let push = || {
            let label =
                label.and_then(labels::label).map(|name| self.labels.intern(name).map(Label));
            let symbols =
                symbols.into_iter().map(|name| self.alphabet.intern(name.as_ref()).map(Symbol));
            let symbols = &symbols.collect::<Result<Vec<_>>>()?;
            let outputs =
                outputs.into_iter().map(|name| self.output_names.intern(name.as_ref()).map(Output));
            let outputs = &outputs.collect::<Result<Vec<_>>>()?;
            self.append(Trace { symbols, outputs, label: label.transpose()?, ..rest })
        };
        push().inspect_err(|_| {
            let lists = [&mut self.labels, &mut self.alphabet, &mut self.output_names];
            lists.into_iter().zip(known).for_each(|(names, known)| names.truncate(known));
        })
    }

    /// An empty trace with the origin of the next one, if that comes from no file.
    fn next_trace(&self) -> Trace<'static> {
        let trace = self.len() as u32;
        let origin = Origin { line: trace + 1, trace, event: self.symbols.len() as u32 };
        Trace { origin, ..Trace::new(&[]) }
    }

    /// The error for a next trace that has this `fault`.
    fn refusal(&self, fault: &str) -> Error {
        Error::Data(format!("trace {} of {} has {fault}", self.len() + 1, self.name()))
    }

    fn unpaired(&self, inputs: usize, found: usize, noun: &str) -> Error {
        let (inputs, found) = (counted(inputs, "input"), counted(found, noun));
        self.refusal(&format!(
            "{inputs} and {found}; give one {noun} for each input, in every trace"
        ))
    }

    /// Takes away the labels that mean none in an Abbadingo file.
    pub(crate) fn unlabel_as_abbadingo(&mut self) {
        let none = self.labels.number(ABBADINGO_UNLABELLED).map(Label);
        if none.is_some() && !minus_one_is_a_class(&self.labels) {
            self.heads
                .iter_mut()
                .for_each(|head| head.label = head.label.filter(|_| head.label != none));
        }
    }

    /// As [`push_trace`](Self::push_trace), for a trace whose numbers are known to have names.
    pub(crate) fn append(&mut self, trace: Trace<'_>) -> Result<()> {
        let Trace { symbols, outputs, times, values, label, weight, group, origin } = trace;
        let lists = [
            ("output", outputs.len(), self.outputs.len()),
            ("time", times.len(), self.times.len()),
        ];
        for (noun, added, held) in lists {
            if added + held > 0 && (added, held) != (symbols.len(), self.symbols.len()) {
                return Err(self.unpaired(symbols.len(), added, noun));
            }
        }
        if values.len() != symbols.len() * self.value_names.len() {
            return Err(self.refusal("too few or too many values; give all of them for each event"));
        }
        check_size(&self.name, self.symbols.len() + self.len() + symbols.len())?;
        self.symbols.extend_from_slice(symbols);
        self.outputs.extend_from_slice(outputs);
        self.times.extend_from_slice(times);
        self.values.extend_from_slice(values);
        if weight != 1.0 {
            self.weights.resize(self.len(), 1.0);
            self.weights.push(weight);
        }
        self.heads.push(Head { end: self.symbols.len() as u32, label, group, origin });
        Ok(())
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

    /// The traces at `indices`, as a file of them alone would read: symbols and labels are
    /// numbered afresh, so nothing of the other traces shows.
    pub fn select(&self, indices: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut part = Self {
            provenance: Arc::clone(&self.provenance),
            value_names: self.value_names.clone(),
            categories: self.categories.clone(),
            ..Self::named(&self.name)
        };
        for trace in indices.into_iter().map(|index| self.trace(index)) {
            let label = trace.label.map(|label| self.labels.name(label.0));
            let symbols = trace.symbols.iter().map(|symbol| self.alphabet.name(symbol.0));
            let outputs = trace.outputs.iter().map(|output| self.output_names.name(output.0));
            part.push_named(label, symbols, outputs, trace)?;
        }
        Ok(part)
    }

    /// The traces by their first time and then their id, so that the order of a log's rows shapes no model.
    pub(crate) fn in_time_order(&self) -> Result<Cow<'_, Self>> {
        if self.times.is_empty() {
            return Ok(Cow::Borrowed(self));
        }
        let key = |&index: &usize| {
            (
                self.trace(index).span().map_or(f64::MIN, |[first, _]| first),
                self.id(self.trace(index)),
            )
        };
        let mut keyed = Vec::from_iter((0..self.len()).map(|index| (key(&index), index)));
        keyed.sort_by(|(a, _), (b, _)| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        self.select(keyed.into_iter().map(|(_, index)| index)).map(Cow::Owned)
    }

    /// `settings` with what reading this sample has found out, so that later files are read alike.
    pub(crate) fn settings_for_later_files(&self, settings: &Settings) -> Settings {
        let (mut settings, read) = (settings.clone(), &self.provenance);
        let learned = &mut settings.learned;
        learned.format = read.format.unwrap_or(learned.format);
        learned.time_columns = read
            .columns
            .iter()
            .filter(|role| role.0 == "time")
            .flat_map(|role| role.1.clone())
            .collect();
        learned.time_format.clone_from(&read.time_format);
        let numbers =
            self.value_names.iter().enumerate().filter(|&(column, _)| self.has_numbers_in(column));
        learned.number_columns = numbers.map(|(_, name)| name.to_owned()).collect();
        settings.know_templates(self.alphabet.iter());
        settings
    }

    /// The traces at `indices`, with the names and numbers that they have here.
    pub(crate) fn part(&self, indices: impl IntoIterator<Item = usize>) -> Result<Self> {
        let mut part = self.without_traces();
        indices.into_iter().try_for_each(|index| part.append(self.trace(index)))?;
        Ok(part)
    }

    fn without_traces(&self) -> Self {
        let [alphabet, labels, output_names, value_names, categories] =
            [&self.alphabet, &self.labels, &self.output_names, &self.value_names, &self.categories]
                .map(Names::clone);
        let provenance = Arc::clone(&self.provenance);
        Self {
            alphabet,
            labels,
            output_names,
            value_names,
            categories,
            provenance,
            ..Self::named(&self.name)
        }
    }

    /// The same traces with other labels, one for each.
    pub fn with_labels(mut self, labels: &[Option<&str>]) -> Result<Self> {
        if labels.len() != self.len() {
            let (traces, labels) = (counted(self.len(), "trace"), counted(labels.len(), "label"));
            let name = self.name();
            return Err(Error::Data(format!(
                "{name} has {traces} and {labels}; give one for each"
            )));
        }
        for (head, name) in self.heads.iter_mut().zip(labels) {
            let name = name.and_then(label);
            head.label = name.map(|name| self.labels.intern(name).map(Label)).transpose()?;
        }
        self.without_unused_labels()
    }

    pub(crate) fn without_unused_labels(mut self) -> Result<Self> {
        let counts = self.label_counts();
        let all = std::mem::take(&mut self.labels);
        let mut renumbered = vec![Label::default(); all.len()];
        for (old, name) in all.iter().enumerate().filter(|&(old, _)| counts[old] > 0) {
            renumbered[old] = Label(self.labels.intern(name)?);
        }
        for head in &mut self.heads {
            head.label = head.label.map(|old| renumbered[old.index()]);
        }
        Ok(self)
    }

    /// The sample as learners take it, with a label on every trace. Where some have labels,
    /// those without are left out. Where none has, or there are outputs, all are of one kind.
    pub(crate) fn fully_labelled(&self) -> Result<Cow<'_, Self>> {
        if self.has_outputs() {
            return self.of_one_kind().map(Cow::Owned);
        }
        if self.label_counts().contains(&0) {
            let used = self.clone().without_unused_labels()?;
            return Ok(Cow::Owned(used.fully_labelled()?.into_owned()));
        }
        if self.heads.iter().all(|head| head.label.is_some()) {
            return Ok(Cow::Borrowed(self));
        }
        if !self.labels.is_empty() {
            let labelled = (0..self.len()).filter(|&index| self.heads[index].label.is_some());
            return self.select(labelled).map(Cow::Owned);
        }
        self.of_one_kind().map(Cow::Owned)
    }

    fn of_one_kind(&self) -> Result<Self> {
        let mut sample = Self { labels: Names::distinct([UNLABELLED[0]])?, ..self.clone() };
        sample.heads.iter_mut().for_each(|head| head.label = Some(Label(0)));
        Ok(sample)
    }

    /// The same traces with their symbols numbered by `alphabet`, or [`Symbol::UNKNOWN`].
    pub(crate) fn spelled_in(&self, alphabet: &Names) -> Cow<'_, Self> {
        let number = |name| alphabet.number(name).map_or(Symbol::UNKNOWN, Symbol);
        let renumbered: Vec<Symbol> = self.alphabet.iter().map(number).collect();
        if renumbered.iter().copied().eq((0..alphabet.len()).map(Symbol::new)) {
            return Cow::Borrowed(self);
        }
        let mut spelled = Self { alphabet: alphabet.clone(), ..self.clone() };
        spelled.symbols.iter_mut().for_each(|symbol| *symbol = renumbered[symbol.index()]);
        Cow::Owned(spelled)
    }
}

/// Refuses to add to a sample that holds `events` symbols and traces, if that is the limit.
#[inline]
pub(crate) fn check_size(name: &str, events: usize) -> Result<()> {
    if events < limits::EVENTS {
        return Ok(());
    }
    Err(Error::Data(format!(
        "{name} has more than the limit of {} symbols and traces; use a part of it, or smaller \
         windows with a larger stride",
        limits::EVENTS
    )))
}
