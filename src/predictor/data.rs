//! What a model learns from or predicts: traces, or the records of a mixture.

use std::borrow::Cow;

use crate::particle::{Families, Fields, Position, Record, RecordTable};
use crate::sample::repeat_by_weight;
use crate::settings::Strategy;
use crate::traces::{self, Note, Purpose};
use crate::{Error, Model, Result, Sample, Settings, Source};

/// A list of *cases*, each of which is a trace or a record.
#[derive(Clone, Debug)]
pub struct Data<'a> {
    cases: Cases<'a>,
    /// If the cases were [selected](Self::select), the position that each had before.
    rows: Vec<usize>,
}

#[derive(Clone, Debug)]
enum Cases<'a> {
    Traces(Box<Cow<'a, Sample>>),
    Records(RecordTable),
}

impl<'a> From<&'a Sample> for Data<'a> {
    fn from(sample: &'a Sample) -> Self {
        Self { cases: Cases::Traces(Cow::Borrowed(sample).into()), rows: Vec::new() }
    }
}

impl From<Sample> for Data<'_> {
    fn from(sample: Sample) -> Self {
        Self { cases: Cases::Traces(Box::new(Cow::Owned(sample))), rows: Vec::new() }
    }
}

impl From<RecordTable> for Data<'_> {
    fn from(table: RecordTable) -> Self {
        Self { cases: Cases::Records(table), rows: Vec::new() }
    }
}

impl Data<'_> {
    /// Reads what the strategy of `settings` learns from: records for a mixture, and else traces.
    pub fn read(source: Source<'_>, settings: &Settings) -> Result<Self> {
        if settings.strategy_or(Strategy::Forest) != Strategy::Mixture {
            return traces::parse(source, settings, Purpose::Learn).map(Self::from);
        }
        let fields = Fields::of(settings, &Families::default())?;
        fields.read(source, Purpose::Learn).map(Self::from)
    }

    /// The traces, unless the cases are records.
    pub fn sample(&self) -> Result<&Sample> {
        match &self.cases {
            Cases::Traces(sample) => Ok(sample),
            Cases::Records(_) => Err(Error::Setting("fields is for the strategy mixture".into())),
        }
    }

    /// The records. A trace is a record with one field.
    pub fn records(&self) -> Cow<'_, [Record]> {
        match &self.cases {
            Cases::Records(table) => Cow::Borrowed(&table.records),
            Cases::Traces(sample) => (0..sample.len())
                .map(|case| Record {
                    label: self.label(case).map(str::to_owned),
                    ..Record::of_trace(sample, case)
                })
                .collect(),
        }
    }

    /// The number of cases.
    pub fn len(&self) -> usize {
        match &self.cases {
            Cases::Traces(sample) => sample.len(),
            Cases::Records(table) => table.records.len(),
        }
    }

    /// Whether there are no cases.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The label of a `case`, which must be below [`len`](Self::len).
    pub fn label(&self, case: usize) -> Option<&str> {
        match &self.cases {
            Cases::Traces(sample) => Some(sample.labels().name(sample.trace(case).label?.0)),
            Cases::Records(table) => table.records[case].label.as_deref(),
        }
    }

    /// The id of a `case` if it has one, and the line on which it starts.
    pub fn place(&self, case: usize) -> (Option<&str>, usize) {
        match &self.cases {
            Cases::Traces(sample) => {
                (sample.id(sample.trace(case)), sample.trace(case).origin.line as usize)
            }
            Cases::Records(table) => (table.places[case].0.as_deref(), table.places[case].1),
        }
    }

    /// The position that a `case` has in its file, from 0.
    pub(super) fn row(&self, case: usize) -> usize {
        self.rows.get(case).copied().unwrap_or(case)
    }

    /// These `cases` alone, in this order.
    pub fn select(&self, cases: impl IntoIterator<Item = usize>) -> Result<Data<'static>> {
        let cases = Vec::from_iter(cases);
        let chosen: Data<'_> = match &self.cases {
            Cases::Traces(sample) => sample.select(cases.iter().copied())?.into(),
            Cases::Records(table) => table.select(&cases).into(),
        };
        Ok(Data { rows: cases.into_iter().map(|case| self.row(case)).collect(), ..chosen })
    }

    /// The cases with copies by their `weights`: see [`Sample::weighted`].
    pub fn weighted(&self, weights: &[f64]) -> Result<Data<'static>> {
        match &self.cases {
            Cases::Traces(sample) => sample.weighted(weights).map(Data::from),
            Cases::Records(_) => self.select(repeat_by_weight(weights)?),
        }
    }

    /// The same cases with other labels, one for each.
    pub fn with_labels(&self, labels: &[Option<&str>]) -> Result<Data<'static>> {
        Ok(match &self.cases {
            Cases::Traces(sample) => Sample::clone(sample).with_labels(labels)?.into(),
            Cases::Records(table) => {
                let mut table = table.clone();
                for (record, label) in table.records.iter_mut().zip(labels) {
                    record.label = label.map(str::to_owned);
                }
                table.into()
            }
        })
    }

    /// What was read, and what may be wrong with it for learning.
    pub fn notes(&self) -> Vec<Note> {
        match &self.cases {
            Cases::Traces(sample) => Note::on_training(sample),
            Cases::Records(table) => table.notes.clone(),
        }
    }

    /// What may be wrong with it for a predictor that has these `automata`, or none.
    pub fn notes_for(&self, automata: Option<&Model>) -> Vec<Note> {
        match &self.cases {
            Cases::Traces(sample) => automata.map_or(Vec::new(), |it| Note::on_test(sample, it)),
            Cases::Records(table) => table.notes.clone(),
        }
    }

    /// A hash of the cases and their order, which is the same on every machine.
    pub(crate) fn fingerprint(&self) -> String {
        match &self.cases {
            Cases::Traces(sample) => sample.fingerprint(),
            Cases::Records(table) => {
                let mut position = Position::default();
                table.records.iter().for_each(|record| position.advance(record));
                serde_json::json!(position).to_string()
            }
        }
    }
}
