//! Makes a sample of the traces that a reader finds: numbers their names, and cuts windows.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::outputs::Outputs;
use super::rules::{Cut, Purpose, Rules};
use super::values::Values;
use crate::error::quoted;
use crate::sample::{EventValue, Names, Origin, Provenance, Sample, Trace, check_size};
use crate::settings::{Format, Reading};
use crate::{Error, Label, Output, Result, Symbol};

pub(crate) struct Builder<'a> {
    pub(crate) rules: &'a Rules,
    pub(crate) provenance: Provenance,
    sample: Sample,
    outputs: Outputs,
    values: Values,
    /// The values of the events of a trace on one line, until it is added. Any that are lacking are missing.
    pub(crate) row_values: Vec<EventValue>,
    cut: Cut,
    /// Whether `200` and `200.0` are one name, as they are in a table to learn from.
    joins_numbers: bool,
    /// Under [`Cut::UnlessItJoins`], what was cut off each symbol when it first came.
    cut_off: Vec<Box<str>>,
    /// The traces and events so far, before windows are cut.
    traces: u32,
    events: u32,
    /// The groups so far, and the numbers of those that have names.
    groups: u32,
    named_groups: FxHashMap<Box<str>, u32>,
    /// Room for the symbols of one trace.
    symbols: Vec<Symbol>,
}

/// What stands on the line of a trace besides its symbols.
#[derive(Clone, Copy)]
pub(crate) struct Heading<'a> {
    pub(crate) line: usize,
    pub(crate) id: Option<&'a str>,
    pub(crate) label: Option<&'a str>,
    pub(crate) group: Option<&'a str>,
    /// How many times it occurred.
    pub(crate) count: f64,
}

impl Heading<'_> {
    /// That of a trace on `line` that has nothing but its symbols.
    pub(crate) fn at(line: usize) -> Self {
        Self { line, id: None, label: None, group: None, count: 1.0 }
    }
}

/// A word that has been taken apart.
pub(crate) struct Word<'a> {
    pub(crate) symbol: Symbol,
    pub(crate) output: Option<Output>,
    /// The free data that was cut off, with its slash.
    pub(crate) data: &'a str,
}

impl<'a> Builder<'a> {
    pub(crate) fn new(name: &str, format: Format, rules: &'a Rules) -> Self {
        Self {
            rules,
            provenance: Provenance { format: Some(format), ..Provenance::default() },
            sample: Sample::named(name),
            outputs: Outputs::default(),
            values: Values::default(),
            row_values: Vec::new(),
            cut: rules.cut(format),
            joins_numbers: format.has_columns()
                && !rules.flexfringe
                && rules.purpose == Purpose::Learn,
            cut_off: Vec::new(),
            traces: 0,
            events: 0,
            groups: 0,
            named_groups: FxHashMap::default(),
            symbols: Vec::new(),
        }
    }

    pub(crate) fn name(&self) -> &str {
        self.sample.name()
    }

    /// Gives messages another `name` for the file.
    pub(crate) fn rename(&mut self, name: &str) {
        name.clone_into(&mut self.sample.name);
    }

    pub(crate) fn labels(&self) -> &Names {
        self.sample.labels()
    }

    /// Takes `columns` for those of the values, each with whether it is declared to hold categories.
    pub(crate) fn declare_values(&mut self, columns: &[(String, bool)]) -> Result<()> {
        self.values.declare(columns, self.sample.name(), self.rules)?;
        self.sample.value_names.clone_from(&self.values.names);
        Ok(())
    }

    pub(crate) fn value_count(&self) -> usize {
        self.values.names.len()
    }

    /// The value of a `cell` in one of those columns, at a `place` in a file.
    pub(crate) fn value(
        &mut self,
        column: usize,
        cell: &str,
        place: (&str, usize),
    ) -> Result<EventValue> {
        self.values.read(column, cell, place)
    }

    /// Takes an `error` that makes the labels unusable. Traces to predict can do without them.
    pub(crate) fn doubt_labels(&mut self, error: Error) -> Result<()> {
        match error {
            Error::Unclear { file, line, cause, fixes }
                if self.rules.purpose == Purpose::Predict =>
            {
                self.provenance.unclear_labels = Some((file, line, cause, fixes));
                Ok(())
            }
            other => Err(other),
        }
    }

    /// Takes apart a `word` on `line`. If its `output` stands elsewhere, that is given.
    #[inline(always)]
    pub(crate) fn word<'w>(
        &mut self,
        word: &'w str,
        output: Option<&str>,
        line: usize,
    ) -> Result<Word<'w>> {
        let (input, output) = if self.cut == Cut::AtOutput && output.is_none() {
            let slash = word.bytes().skip(1).position(|byte| byte == b'/');
            let parts = |at: usize| (word[..=at].trim_end(), word[at + 2..].trim_start());
            let (input, output) = slash.map_or((word, ""), parts);
            (input, Some(output))
        } else {
            (word, output)
        };
        let (symbol, data) = self.symbol(input, line)?;
        Ok(Word { symbol, output: self.output(input, output, line)?, data })
    }

    /// The `output` of the event `input` on `line`.
    #[inline(always)]
    pub(crate) fn output(
        &mut self,
        input: &str,
        output: Option<&str>,
        line: usize,
    ) -> Result<Option<Output>> {
        let output = output.map(|name| self.outputs.of(self.sample.name(), line, [input, name]));
        Ok(output.transpose()?.flatten())
    }

    /// The symbol with this `name`, of which nothing is cut off.
    #[inline(always)]
    pub(crate) fn whole_symbol(&mut self, name: &str) -> Result<Symbol> {
        Self::number(&mut self.sample.alphabet, name, self.joins_numbers).map(Symbol)
    }

    #[inline(always)]
    fn number(names: &mut Names, name: &str, joins_numbers: bool) -> Result<u32> {
        if joins_numbers { names.intern_cell(name) } else { names.intern(name) }
    }

    /// The symbol of a `word` on `line`, and the free data that is cut off it. A `/` that leads
    /// the word is part of the symbol.
    #[inline(always)]
    fn symbol<'w>(&mut self, word: &'w str, line: usize) -> Result<(Symbol, &'w str)> {
        let slash = || word.bytes().position(|byte| byte == b'/').filter(|&at| at > 0);
        let end = if matches!(self.cut, Cut::Never | Cut::AtOutput) { None } else { slash() };
        let (name, data) = word.split_at(end.unwrap_or(word.len()));
        let symbol = self.whole_symbol(name)?;
        if end.is_some() && self.cut != Cut::Silently {
            self.provenance.first_cut.get_or_insert_with(|| [word, name].map(str::to_owned));
        }
        if self.cut == Cut::UnlessItJoins {
            match self.cut_off.get(symbol.index()) {
                None => self.cut_off.push(data.into()),
                Some(earlier) if **earlier == *data => {}
                Some(earlier) => return Err(self.joined(line, name, [earlier, data])),
            }
        }
        Ok((symbol, data))
    }

    #[cold]
    fn joined(&self, line: usize, name: &str, ends: [&str; 2]) -> Error {
        let [one, other] = ends.map(|end| quoted(&[name, end].concat()));
        let message = format!(
            "{one} and {other} are both {} when cut at the slash; set --slash symbol to keep them \
             apart, --slash output if what follows it is the reply to an input, or --slash data if \
             it is to be ignored",
            quoted(name)
        );
        Error::at(self.name(), line, message)
    }

    pub(crate) fn label(&mut self, name: Option<&str>) -> Result<Option<Label>> {
        name.map(|name| Self::number(&mut self.sample.labels, name, self.joins_numbers).map(Label))
            .transpose()
    }

    /// The [`Trace::group`] of a trace whose group has this `name`, if any. Without one, its windows
    /// are a group of their own.
    pub(crate) fn group(&mut self, name: Option<&str>) -> Option<u32> {
        let next = self.groups;
        let group = match name {
            Some(name) => *self.named_groups.entry(name.into()).or_insert(next),
            None => self.rules.reading.windows.then_some(next)?,
        };
        self.groups += u32::from(group == next);
        Some(group)
    }

    /// The number of traces so far.
    pub(crate) fn traces(&self) -> u64 {
        self.traces.into()
    }

    pub(crate) fn has_only_different_traces(&self) -> bool {
        let mut seen = rustc_hash::FxHashSet::default();
        self.sample.iter().all(|trace| seen.insert((trace.symbols, trace.label)))
    }

    pub(crate) fn has_labels(&self) -> bool {
        !self.sample.labels.is_empty()
    }

    /// Adds a trace that stands on one line, and gives its length. Each of its `words` comes with
    /// its attributes.
    pub(crate) fn add<'w>(
        &mut self,
        heading: Heading<'_>,
        words: impl Iterator<Item = (&'w str, &'w str)>,
    ) -> Result<usize> {
        // In `SYMBOL:ATTRIBUTES/OUTPUT`, the output comes with the attributes.
        let cuts = self.cut == Cut::AtOutput;
        let output =
            move |attributes: &'w str| Some(attributes.split_once('/').filter(|_| cuts)?.1);
        self.add_steps(
            heading,
            words.map(|(word, attributes)| (word, attributes, output(attributes))),
        )
    }

    /// As [`add`](Self::add), where a word may also come with its output.
    pub(crate) fn add_steps<'w>(
        &mut self,
        Heading { line, id, label, group, count }: Heading<'_>,
        words: impl Iterator<Item = (&'w str, &'w str, Option<&'w str>)>,
    ) -> Result<usize> {
        let (label, group) = (self.label(label)?, self.group(group));
        let mut symbols = std::mem::take(&mut self.symbols);
        symbols.clear();
        let mut outputs = Vec::new();
        for (word, attributes, output) in words {
            check_size(self.name(), self.events as usize + symbols.len())?;
            let Word { symbol, output, data } = self.word(word, output, line)?;
            symbols.push(symbol);
            outputs.extend(output);
            if self.rules.keep_data {
                self.provenance.data.push_parts(&[data, attributes]);
            }
        }
        let (length, origin) = (symbols.len(), self.begin(line, id, symbols.len())?);
        let (mut values, width) =
            (std::mem::take(&mut self.row_values), self.sample.value_names.len());
        values.resize(length * width, EventValue::Missing);
        if self.rules.reading.windows {
            EventValue::carry(&mut values, width);
        }
        for window in self.windows(length) {
            let values = &values[window.start * width..window.end * width];
            let origin = Origin { event: origin.event + window.start as u32, ..origin };
            let outputs = outputs.get(window.clone()).unwrap_or_default();
            self.push(Trace {
                outputs,
                values,
                label,
                group,
                origin,
                weight: count,
                ..Trace::new(&symbols[window])
            })?;
        }
        self.symbols = symbols;
        Ok(length)
    }

    /// Counts a trace of `length` events, and gives its origin.
    pub(crate) fn begin(&mut self, line: usize, id: Option<&str>, length: usize) -> Result<Origin> {
        check_size(self.name(), (self.traces + self.events) as usize + length)?;
        let origin = Origin { line: line as u32, event: self.events, trace: self.traces };
        self.traces += 1;
        self.events += length as u32;
        id.into_iter().for_each(|id| self.provenance.ids.push(id));
        if self.rules.reading.windows && length < self.rules.reading.window_size {
            let Provenance { short_left_out, short_kept, .. } = &mut self.provenance;
            *(if self.rules.flexfringe { short_left_out } else { short_kept }) += 1;
        }
        Ok(origin)
    }

    /// The windows of a trace of `length` events. Without windows that is the whole trace, and so
    /// it is for one that is shorter than a window, which only FlexFringe leaves out.
    pub(crate) fn windows(&self, length: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let Reading { windows, window_size, window_stride, .. } = self.rules.reading;
        let is_cut = windows && (length >= window_size || self.rules.flexfringe);
        let (size, stride) = if is_cut { (window_size, window_stride) } else { (length, 1) };
        (size..=length).step_by(stride).map(move |end| end - size..end)
    }

    /// Adds one of the [`windows`](Self::windows) of a trace.
    pub(crate) fn push(&mut self, mut window: Trace<'_>) -> Result<()> {
        if self.labels_by_last_symbol() {
            let Sample { alphabet, labels, .. } = &mut self.sample;
            let label = |last: &Symbol| labels.intern(alphabet.name(last.0)).map(Label);
            window.label = window.symbols.last().map(label).transpose()?;
        }
        if self.rules.reading.reverse {
            let symbols: Vec<_> = window.symbols.iter().rev().copied().collect();
            let outputs: Vec<_> = window.outputs.iter().rev().copied().collect();
            let times: Vec<_> = window.times.iter().rev().copied().collect();
            let values = window
                .values
                .rchunks(self.sample.value_names.len().max(1))
                .collect::<Vec<_>>()
                .concat();
            return self.sample.append(Trace {
                symbols: &symbols,
                values: &values,
                outputs: &outputs,
                times: &times,
                ..window
            });
        }
        self.sample.append(window)
    }

    fn labels_by_last_symbol(&self) -> bool {
        self.rules.reading.windows && self.rules.reading.label_by_last_symbol
    }

    pub(crate) fn finish(mut self) -> Result<Sample> {
        self.values.check(self.rules)?;
        let Provenance { short_kept, short_left_out, format, .. } = self.provenance;
        let must_fill = self.rules.purpose == Purpose::Learn && !self.rules.live;
        let short = if must_fill { short_kept + short_left_out } else { short_left_out };
        if short > 0 && short == self.traces as usize {
            let (name, size) = (self.name(), self.rules.reading.window_size);
            return Err(Error::Data(format!(
                "{name}: no trace fills a window of {size}; lower swsize"
            )));
        }
        if must_fill && (self.rules.asks_for_outputs() || self.rules.data_are_outputs) {
            self.outputs.require(self.name())?;
        }
        if format == Some(Format::Abbadingo) && !self.labels_by_last_symbol() {
            self.sample.unlabel_as_abbadingo();
        }
        self.provenance.windowed = self.rules.reading.windows.then_some(self.traces as usize);
        self.provenance.events = self.events as usize;
        self.provenance.reversed = self.rules.reading.reverse;
        let mut sample = self.sample;
        sample.provenance = self.provenance.into();
        (sample.output_names, sample.categories) = (self.outputs.names, self.values.categories);
        // A row's label can be overruled by a later row. One that no trace kept is not a label.
        if sample.label_counts().contains(&0) { sample.without_unused_labels() } else { Ok(sample) }
    }
}
