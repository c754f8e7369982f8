//! Makes a sample of the traces that a reader finds: numbers their names, and cuts windows.

use std::ops::Range;

use super::rules::Rules;
use crate::sample::{Origin, Provenance, Sample, Trace, check_size};
use crate::settings::Reading;
use crate::{Error, Label, Result, Symbol};

pub(super) struct Builder<'a> {
    pub(super) rules: &'a Rules,
    pub(super) provenance: Provenance,
    sample: Sample,
    /// The traces and events so far, before windows are cut.
    traces: u32,
    events: u32,
    /// Room for the symbols of one trace.
    symbols: Vec<Symbol>,
}

impl<'a> Builder<'a> {
    pub(super) fn new(name: &str, rules: &'a Rules) -> Self {
        let (sample, provenance) = (Sample::named(name), Provenance::default());
        Self { rules, provenance, sample, traces: 0, events: 0, symbols: Vec::new() }
    }

    pub(super) fn name(&self) -> &str {
        self.sample.name()
    }

    pub(super) fn symbol(&mut self, name: &str) -> Result<Symbol> {
        self.sample.alphabet.intern(name).map(Symbol)
    }

    pub(super) fn label(&mut self, text: &str) -> Result<Option<Label>> {
        self.sample.intern_label(text)
    }

    /// Adds a trace that stands on one line, and gives its length. Each of its `words` is a
    /// symbol and the data after that.
    pub(super) fn add<'w>(
        &mut self,
        line: usize,
        label: &str,
        words: impl Iterator<Item = (&'w str, &'w str)>,
    ) -> Result<usize> {
        let label = self.label(label)?;
        let mut symbols = std::mem::take(&mut self.symbols);
        symbols.clear();
        for (name, data) in words {
            symbols.push(self.symbol(name)?);
            self.keep_data(data);
        }
        let (length, origin) = (symbols.len(), self.begin(line, symbols.len())?);
        for window in self.windows(length) {
            let origin = Origin { event: origin.event + window.start as u32, ..origin };
            self.push(Trace { symbols: &symbols[window], label, origin })?;
        }
        self.symbols = symbols;
        Ok(length)
    }

    /// Keeps the data of the next event, if that is asked for.
    pub(super) fn keep_data(&mut self, data: &str) {
        if self.rules.keep_data {
            self.provenance.data.push(data);
        }
    }

    /// Counts a trace of `length` events, and gives its origin.
    pub(super) fn begin(&mut self, line: usize, length: usize) -> Result<Origin> {
        check_size(self.name(), (self.traces + self.events) as usize + length)?;
        let origin = Origin { line: line as u32, event: self.events };
        self.traces += 1;
        self.events += length as u32;
        Ok(origin)
    }

    /// The windows of a trace of `length` events. Without windows, that is the whole trace.
    pub(super) fn windows(&self, length: usize) -> impl Iterator<Item = Range<usize>> + use<> {
        let Reading { windows, window_size, window_stride, .. } = self.rules.reading;
        let (size, stride) = if windows { (window_size, window_stride) } else { (length, 1) };
        (size..=length).step_by(stride).map(move |end| end - size..end)
    }

    /// Adds one of the [`windows`](Self::windows) of a trace.
    pub(super) fn push(&mut self, mut window: Trace<'_>) -> Result<()> {
        let Reading { windows, label_by_last_symbol, reverse, .. } = self.rules.reading;
        if let Some(last) = window.symbols.last().filter(|_| windows && label_by_last_symbol) {
            let Sample { alphabet, labels, .. } = &mut self.sample;
            window.label = Some(Label(labels.intern(alphabet.name(last.0))?));
        }
        if reverse {
            let symbols: Vec<_> = window.symbols.iter().rev().copied().collect();
            return self.sample.push_trace(Trace { symbols: &symbols, ..window });
        }
        self.sample.push_trace(window)
    }

    pub(super) fn finish(self) -> Result<Sample> {
        let Self { rules, provenance, mut sample, traces, .. } = self;
        if sample.is_empty() && traces > 0 {
            let (name, size) = (sample.name(), rules.reading.window_size);
            return Err(Error::Data(format!(
                "{name}: no trace fills a window of {size}; lower swsize"
            )));
        }
        sample.provenance = provenance.into();
        // A row's label can be overruled by a later row. One that no trace kept is not a label.
        if sample.label_counts().contains(&0) {
            return sample.without_unused_labels();
        }
        Ok(sample)
    }
}
