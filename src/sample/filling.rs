//! Adds traces to a sample.

use super::labels::{self, ABBADINGO_UNLABELLED, minus_one_is_a_class};
use super::{EventValue, Head, Names, Origin, Sample, Trace};
use crate::error::counted;
use crate::{Error, Label, Output, Result, Symbol, limits};

impl Sample {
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
    pub(super) fn push_named<S: AsRef<str>, O: AsRef<str>>(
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
    pub(super) fn next_trace(&self) -> Trace<'static> {
        let trace = self.len() as u32;
        let origin = Origin { line: trace + 1, trace, event: self.symbols.len() as u32 };
        Trace { origin, ..Trace::new(&[]) }
    }

    /// The error for a next trace that has this `fault`.
    pub(super) fn refusal(&self, fault: &str) -> Error {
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
