//! Groups a file's events into traces or sliding windows. Every reader goes through here, for
//! learning and for predicting alike.

use crate::sample::{Origin, Sample, Trace, check_size};
use crate::settings::Reading;
use crate::{Error, Label, Result, Symbol};

/// A trace in the making: the events that share a line or an id.
#[derive(Clone, Copy)]
pub(super) struct Group(usize);

#[derive(Clone, Copy, Default)]
struct Status {
    length: u32,
    label: Option<Label>,
    line: u32,
}

/// The place where a window ends.
struct Cut {
    group: Group,
    status: Status,
}

pub(super) struct Events<'a> {
    reading: &'a Reading,
    pub(super) sample: Sample,
    groups: Vec<Status>,
    events: Vec<(u32, Symbol)>,
    cuts: Vec<Cut>,
}

impl<'a> Events<'a> {
    pub(super) fn new(name: &str, reading: &'a Reading) -> Self {
        let sample = Sample::named(name);
        Self { reading, sample, groups: Vec::new(), events: Vec::new(), cuts: Vec::new() }
    }

    pub(super) fn open(&mut self) -> Result<Group> {
        check_size(self.sample.name(), self.events.len() + self.groups.len())?;
        self.groups.push(Status::default());
        Ok(Group(self.groups.len() - 1))
    }

    /// Labels the group from `line` on.
    pub(super) fn label(&mut self, group: Group, label: &str, line: usize) -> Result<()> {
        let status = &mut self.groups[group.0];
        (status.label, status.line) = (self.sample.intern_label(label)?, line as u32);
        Ok(())
    }

    pub(super) fn push(&mut self, group: Group, name: &str) -> Result<()> {
        check_size(self.sample.name(), self.events.len() + self.groups.len())?;
        self.events.push((group.0 as u32, Symbol(self.sample.alphabet.intern(name)?)));
        let status = &mut self.groups[group.0];
        status.length += 1;

        let Reading { windows, window_size, window_stride, .. } = *self.reading;
        let past = (status.length as usize).checked_sub(window_size).filter(|_| windows);
        if past.is_some_and(|past| past.is_multiple_of(window_stride)) {
            let mut status = *status;
            if self.reading.label_by_last_symbol {
                status.label = Some(Label(self.sample.labels.intern(name)?));
            }
            check_size(self.sample.name(), (self.cuts.len() + 1) * (window_size + 1))?;
            self.cuts.push(Cut { group, status });
        }
        Ok(())
    }

    pub(super) fn finish(self) -> Result<Sample> {
        let Self { reading, mut sample, groups, events, mut cuts } = self;
        let mut starts = Vec::with_capacity(groups.len());
        groups.iter().fold(0, |start, group| {
            starts.push(start);
            start + group.length as usize
        });
        let mut next = starts.clone();
        let mut symbols = vec![Symbol::default(); events.len()];
        for (group, symbol) in events {
            symbols[next[group as usize]] = symbol;
            next[group as usize] += 1;
        }

        if !reading.windows {
            let whole = |(index, &status)| Cut { group: Group(index), status };
            cuts = groups.iter().enumerate().map(whole).collect();
        } else if cuts.is_empty() && !groups.is_empty() {
            let (name, size) = (sample.name(), reading.window_size);
            return Err(Error::Data(format!(
                "{name}: no trace fills a window of {size}; lower swsize"
            )));
        }
        let mut word = Vec::new();
        for Cut { group, status } in cuts {
            let end = starts[group.0] + status.length as usize;
            let start = if reading.windows { end - reading.window_size } else { starts[group.0] };
            word.clear();
            word.extend_from_slice(&symbols[start..end]);
            if reading.reverse {
                word.reverse();
            }
            let origin = Origin { line: status.line, event: start as u32 };
            sample.push_trace(Trace { symbols: &word, label: status.label, origin })?;
        }
        // A row's label can be overruled by a later row. One that no trace kept is not a label.
        if sample.label_counts().contains(&0) {
            return sample.without_unused_labels();
        }
        Ok(sample)
    }
}
