//! Samples that are made from another: its parts, and copies with other labels or another alphabet.

use std::borrow::Cow;
use std::sync::Arc;

use super::{Names, Sample, UNLABELLED, label};
use crate::error::counted;
use crate::{Error, Label, Result, Settings, Symbol};

impl Sample {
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

    pub(super) fn without_traces(&self) -> Self {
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
