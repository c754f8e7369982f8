//! What the settings mean to the readers.

use crate::settings::{Format, Heuristic, Learned, MixedLabels, Reading, Slash};
use crate::{Error, Result, Settings};

/// What traces are read for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// To learn from.
    Learn,
    /// To predict, which needs no labels.
    Predict,
}

#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub(crate) reading: Reading,
    /// The format that was asked for.
    pub(crate) format: Format,
    pub(crate) learned: Learned,
    pub(crate) purpose: Purpose,
    /// See [`Settings::with_flexfringe_rules`].
    pub(crate) flexfringe: bool,
    /// Whether the learner is one of FlexFringe's heuristics.
    pub(crate) greedy: bool,
    /// Whether the learner is FlexFringe's `mealy`, which takes free data as outputs.
    pub(crate) data_are_outputs: bool,
    /// Whether the traces come from a live feed, so that a sample has only one of them.
    pub(crate) live: bool,
    /// Whether to keep the attributes and free data of events.
    pub(crate) keep_data: bool,
}

/// What becomes of a symbol that has a `/`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cut {
    Never,
    /// It is cut there, and the rest is its output.
    AtOutput,
    /// It is cut there, as the user asked.
    Silently,
    WithNote,
    /// It is cut with a note, but if that joins two symbols the user has to choose.
    UnlessItJoins,
}

impl Rules {
    pub(crate) fn new(settings: &Settings, purpose: Purpose) -> Result<Self> {
        settings.check()?;
        let rules = Self {
            reading: settings.reading.clone(),
            format: settings.run.format,
            learned: settings.learned.clone(),
            purpose,
            flexfringe: settings.flexfringe_rules,
            greedy: settings.learner.strategy.greedy_heuristic().is_some(),
            data_are_outputs: settings.heuristic() == Some(Heuristic::Mealy)
                && settings.reading.slash.is_none(),
            live: false,
            keep_data: false,
        };
        let Reading { symbol_columns, template_column, session_gap, time_window, .. } =
            &rules.reading;
        let of_events = !symbol_columns.is_empty()
            || template_column.is_some()
            || rules.time_column().is_some()
            || session_gap.or(*time_window).is_some();
        if of_events && rules.reading.trace_column.is_some() {
            return Err(Error::Setting(
                "trace-column is for a trace in each row, and symbol-column, template-column and times are for \
                 an event in each; set one or the other to ''"
                    .to_owned(),
            ));
        }
        if rules.reading.slash == Some(Slash::Output) && !rules.reading.output_columns.is_empty() {
            return Err(Error::Setting(
                "outputs come from output-column or from after the slash; set one or the other to ''"
                    .to_owned(),
            ));
        }
        Ok(rules)
    }

    /// The rules for a live feed.
    pub(crate) fn of_feed(settings: &Settings) -> Result<Self> {
        Ok(Self { live: true, ..Self::new(settings, Purpose::Learn)? })
    }

    /// The column that orders events.
    pub(crate) fn time_column(&self) -> Option<&String> {
        self.reading.time_column.as_ref().filter(|name| !name.eq_ignore_ascii_case("none"))
    }

    /// The names in that setting.
    pub(crate) fn time_columns(&self) -> impl Iterator<Item = &str> {
        self.time_column().into_iter().flat_map(|names| names.split(','))
    }

    pub(crate) fn count_column(&self) -> Option<&String> {
        self.reading.count_column.as_ref().filter(|name| !name.eq_ignore_ascii_case("none"))
    }

    /// Which of several labels counts. FlexFringe takes the last, and a feed uses none.
    pub(crate) fn mixed_labels(&self) -> Option<MixedLabels> {
        let Reading { mixed_labels, windows, label_by_last_symbol, .. } = self.reading;
        mixed_labels.or((self.flexfringe || self.live || windows && label_by_last_symbol)
            .then_some(MixedLabels::Last))
    }

    /// Whether the setting `time-column` only repeats the columns of a model's training file. A later
    /// file may have its times elsewhere, or have none.
    pub(crate) fn has_learned_times(&self) -> bool {
        let is_learned = |name: &str| {
            self.learned.time_columns.iter().any(|it| it.eq_ignore_ascii_case(name.trim()))
        };
        self.purpose == Purpose::Predict && self.time_columns().all(is_learned)
    }

    /// Whether the attributes that FlexFringe's formats declare are values. Its own heuristics and `particle` have no use
    /// for them.
    pub(crate) fn reads_attributes(&self) -> bool {
        let is_learned_live = self.live && self.purpose == Purpose::Learn;
        !self.flexfringe
            && !self.greedy
            && !is_learned_live
            && self.reading.value_columns.is_empty()
    }

    /// Whether traces are cut into windows or sessions.
    pub(crate) fn cuts_traces(&self) -> bool {
        self.reading.windows || self.reading.session_gap.or(self.reading.time_window).is_some()
    }

    /// Whether to look for signs that the file is not what it was taken for.
    pub(crate) fn checks_guesses(&self) -> bool {
        self.format == Format::Auto && !self.flexfringe && !self.live
    }

    /// The columns that the settings name.
    pub(crate) fn named_columns(&self) -> impl Iterator<Item = &String> {
        let Reading { id_columns, symbol_columns, label_columns, trace_column, .. } = &self.reading;
        let lists = [
            id_columns,
            symbol_columns,
            label_columns,
            &self.reading.output_columns,
            &self.reading.group_columns,
        ];
        let lists = lists.into_iter().flatten();
        let single = [
            trace_column.as_ref(),
            self.reading.template_column.as_ref(),
            self.time_column(),
            self.count_column(),
        ];
        lists.chain(single.into_iter().flatten())
    }

    /// Whether the settings name columns that are meant for this very file. Those of a model may
    /// have been meant for its training file alone.
    pub(crate) fn needs_columns(&self) -> bool {
        let from_model = self.purpose == Purpose::Predict
            && (self.learned.format.has_columns() || self.learned.format == Format::Auto);
        self.named_columns().next().is_some() && !from_model
    }

    /// Whether the events are to have outputs.
    pub(crate) fn asks_for_outputs(&self) -> bool {
        self.reading.slash == Some(Slash::Output) || !self.reading.output_columns.is_empty()
    }

    /// What becomes of a `/` in a file of `format`. A model's traces are cut as in training.
    pub(crate) fn cut(&self, format: Format) -> Cut {
        let learned = Some(self.learned.format).filter(|&format| format != Format::Auto);
        match self.reading.slash {
            Some(Slash::Symbol) => Cut::Never,
            Some(Slash::Output) => Cut::AtOutput,
            Some(Slash::Data) => Cut::Silently,
            None if self.data_are_outputs && !format.has_columns() => Cut::AtOutput,
            None if !learned.unwrap_or(format).states_lengths() => Cut::Never,
            None if self.flexfringe => Cut::Silently,
            None if self.greedy || self.live || self.purpose == Purpose::Predict => Cut::WithNote,
            None => Cut::UnlessItJoins,
        }
    }
}
