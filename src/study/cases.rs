//! The traces or records of a problem, divided for training and testing.

use std::borrow::Cow;

use super::plan::MOST;
use super::{Protocol, Task};
use crate::files::Text;
use crate::metrics::{Folds, split};
use crate::particle::{Families, Fields, Mixture, Position, Record};
use crate::sample::Names;
use crate::settings::Strategy;
use crate::traces::{self, Purpose};
use crate::{Error, Result, Sample, Settings};

/// Without a test file, one case in so many is held out.
const HELD_OUT_OF: usize = 5;

/// The files of one problem. They are text, since entrants may read them in different ways.
#[derive(Clone, Debug)]
pub struct Dataset {
    /// The traces or records to learn from.
    pub train: Text,
    /// Those for a held-out test. Cross-validation does not use them.
    pub test: Option<Text>,
}

/// A dataset as one kind of entrant reads it.
pub(super) enum Data {
    Traces(Box<Divided<Sample>>),
    Records(Divided<Vec<Record>>),
}

pub(super) enum Divided<C> {
    HeldOut { train: C, test: C },
    Folds { all: C, folds: Folds },
}

/// What traces and records have in common.
pub(super) trait Cases: Clone {
    fn subset(&self, indices: impl Iterator<Item = usize>) -> Result<Self>;

    /// A hash of the cases and their order, which is the same on every machine.
    fn hash(&self) -> String;
}

impl Cases for Sample {
    fn subset(&self, indices: impl Iterator<Item = usize>) -> Result<Self> {
        self.select(indices)
    }

    fn hash(&self) -> String {
        self.fingerprint()
    }
}

impl Cases for Vec<Record> {
    fn subset(&self, indices: impl Iterator<Item = usize>) -> Result<Self> {
        Ok(indices.map(|index| self[index].clone()).collect())
    }

    fn hash(&self) -> String {
        let mut position = Position::default();
        self.iter().for_each(|record| position.advance(record));
        serde_json::json!(position).to_string()
    }
}

impl<C: Cases> Divided<C> {
    fn in_folds(name: &str, all: C, folds: Folds) -> Result<Self> {
        match folds.count() {
            2..=MOST => Ok(Self::Folds { all, folds }),
            count => Err(Error::Data(format!(
                "cross-validation needs from 2 to {MOST} folds with cases to score, and {name} has {count}"
            ))),
        }
    }

    /// The number of tests that each model takes: 1, or one for each fold.
    fn folds(&self) -> usize {
        match self {
            Self::HeldOut { .. } => 1,
            Self::Folds { folds, .. } => folds.count(),
        }
    }

    /// The training and the test cases of `fold`.
    pub(super) fn parts(&self, fold: usize) -> Result<[Cow<'_, C>; 2]> {
        Ok(match self {
            Self::HeldOut { train, test } => [train, test].map(Cow::Borrowed),
            Self::Folds { all, folds } => {
                [all.subset(folds.train(fold))?, all.subset(folds.test(fold))?].map(Cow::Owned)
            }
        })
    }

    fn fingerprints(&self) -> Result<Vec<String>> {
        match self {
            Self::HeldOut { train, test } => Ok(vec![train.hash(), test.hash()]),
            Self::Folds { all, folds } => {
                let tests = (0..folds.count()).map(|fold| Ok(all.subset(folds.test(fold))?.hash()));
                [Ok(all.hash())].into_iter().chain(tests).collect()
            }
        }
    }
}

impl Data {
    /// Reads `dataset` under `settings`. The `seed` of the division is the same for all entrants.
    pub(super) fn read(
        dataset: &Dataset,
        settings: &Settings,
        task: Task,
        protocol: &Protocol,
        seed: u64,
    ) -> Result<Self> {
        match settings.learner.strategy {
            Strategy::Mixture => records(dataset, settings, protocol, seed).map(Self::Records),
            _ => Ok(Self::Traces(traces(dataset, settings, task, protocol, seed)?.into())),
        }
    }

    /// Whether [`read`](Self::read) gives the same under both settings.
    pub(super) fn is_read_alike(a: &Settings, b: &Settings) -> bool {
        let key = |of: &Settings| {
            let fields =
                (of.learner.strategy == Strategy::Mixture).then(|| of.online.fields.clone());
            (fields, of.reading.clone(), of.run.format)
        };
        key(a) == key(b)
    }

    pub(super) fn folds(&self) -> usize {
        match self {
            Self::Traces(traces) => traces.folds(),
            Self::Records(records) => records.folds(),
        }
    }

    /// What tells whether another shard had the same cases, divided in the same way.
    pub(super) fn fingerprints(&self) -> Result<Vec<String>> {
        match self {
            Self::Traces(traces) => traces.fingerprints(),
            Self::Records(records) => records.fingerprints(),
        }
    }

    /// The traces that models learn from, all or most of them at a time.
    pub(super) fn training(&self) -> Option<&Sample> {
        let Self::Traces(traces) = self else { return None };
        let (Divided::HeldOut { train: all, .. } | Divided::Folds { all, .. }) = &**traces;
        Some(all)
    }

    /// The number of training traces of a held-out test.
    pub(super) fn training_traces(&self) -> Option<usize> {
        let Self::Traces(traces) = self else { return None };
        let Divided::HeldOut { train, .. } = &**traces else { return None };
        Some(train.len())
    }
}

fn traces(
    dataset: &Dataset,
    settings: &Settings,
    task: Task,
    protocol: &Protocol,
    seed: u64,
) -> Result<Divided<Sample>> {
    let read = |text| traces::parse(text, settings, Purpose::Learn);
    let (name, all) = (&dataset.train.name, read(&dataset.train)?);
    if Task::of(&all) != task {
        let (here, first) = (Task::of(&all).sign(), task.sign());
        return Err(Error::Data(format!(
            "{name} has {here}, and the first file has {first}; compare them one at a time"
        )));
    } else if let Protocol::Folds(count) = *protocol {
        let folds = match task {
            Task::Labels => Folds::of_traces(&all, count, seed),
            Task::Anomalies => Folds::of_log(&all, count, seed),
            Task::Outputs => Folds::of_traces(&*all.fully_labelled()?, count, seed),
        };
        return Divided::in_folds(name, all, folds);
    } else if let Some(test) = &dataset.test {
        return Ok(Divided::HeldOut { train: all, test: read(test)? });
    }
    let (train, test) = if task == Task::Anomalies {
        let folds = Folds::of_log(&all, HELD_OUT_OF, seed);
        (all.select(folds.train(0))?, all.select(folds.test(0))?)
    } else {
        split(&all, 1.0 / HELD_OUT_OF as f64, seed)?
    };
    if train.is_empty() || test.is_empty() || (task == Task::Labels && test.labels().is_empty()) {
        return Err(Error::Data(format!(
            "{name} has too few different traces to set a test part aside"
        )));
    }
    Ok(Divided::HeldOut { train, test })
}

fn records(
    dataset: &Dataset,
    settings: &Settings,
    protocol: &Protocol,
    seed: u64,
) -> Result<Divided<Vec<Record>>> {
    let blank = Mixture::new(settings, &Families::default())?;
    if blank.fields().class().is_none() {
        return Err(Error::Setting("compare needs a field of the kind class".to_owned()));
    }
    let read = |text| blank.fields().read(text, Purpose::Learn).map(|(records, _)| records);
    let (name, all) = (&dataset.train.name, read(&dataset.train)?);
    let labels: Vec<_> = all.iter().map(|record| record.label.as_ref()).collect();
    let folds = match (protocol, &dataset.test) {
        (Protocol::FoldColumn(column), _) => named_folds(&dataset.train, blank.fields(), column)?,
        (Protocol::Folds(count), _) => Folds::stratified(&labels, *count, seed),
        (Protocol::HeldOut, Some(test)) => {
            return Ok(Divided::HeldOut { train: all, test: read(test)? });
        }
        (Protocol::HeldOut, None) => {
            let folds = Folds::stratified(&labels, HELD_OUT_OF, seed);
            let (train, test) = (all.subset(folds.train(0))?, all.subset(folds.test(0))?);
            return Ok(Divided::HeldOut { train, test });
        }
    };
    Divided::in_folds(name, all, folds)
}

/// The folds that `column` names, in order of first appearance.
fn named_folds(text: &Text, fields: &Fields, column: &str) -> Result<Folds> {
    let (cells, mut names) = (fields.read_column(text, column, "--fold-column")?, Names::default());
    let fold = |cell: &String| (!cell.is_empty()).then(|| names.intern(cell)).transpose();
    Ok(Folds::by_key(&cells.iter().map(fold).collect::<Result<Vec<_>>>()?))
}
