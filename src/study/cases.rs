//! The traces or records of a problem, divided for training and testing.

use std::borrow::Cow;

use super::plan::MOST;
use super::{Dataset, Protocol};
use crate::metrics::{Folds, split};
use crate::model::Task;
use crate::particle::{Families, Fields};
use crate::sample::Names;
use crate::settings::{Format, Strategy};
use crate::{Data, Error, Result, Sample, Settings};

/// Without a test file, one of this many equal parts is held out.
const HELD_OUT_OF: usize = 5;

/// A dataset as one kind of entrant reads it.
pub(super) struct Divided {
    /// The training cases of a held-out test, or all cases of a cross-validation.
    pub(super) cases: Data<'static>,
    test: Test,
}

enum Test {
    HeldOut(Data<'static>),
    Folds(Folds),
}

impl Divided {
    /// Reads `dataset` under `settings`. The `seed` of the division is the same for all entrants.
    pub(super) fn read(
        dataset: &Dataset,
        settings: &Settings,
        task: Task,
        protocol: &Protocol,
        seed: u64,
    ) -> Result<Self> {
        let (name, cases) = (&dataset.train.name, Data::read((&dataset.train).into(), settings)?);
        // Each time that a trace occurred is dealt on its own.
        let cases = if cases.sample().is_ok_and(|it| it.provenance.counted) {
            cases.weighted(&vec![1.0; cases.len()])?
        } else {
            cases
        };
        let count = if let Protocol::Folds(count) = protocol { *count } else { HELD_OUT_OF };
        let folds = match cases.sample() {
            Ok(sample) => folds_of_traces(sample, task, count, seed)?,
            Err(_) => folds_of_records(dataset, &cases, settings, protocol, count, seed)?,
        };
        if *protocol != Protocol::HeldOut {
            return match folds.count() {
                2..=MOST => Ok(Self { cases, test: Test::Folds(folds) }),
                count => Err(Error::Data(format!(
                    "cross-validation needs from 2 to {MOST} folds with cases to score, and {name} has {count}"
                ))),
            };
        } else if let Some(test) = &dataset.test {
            let mut settings =
                cases.sample().map_or(settings.clone(), |it| it.settings_for_later_files(settings));
            settings.learned.format = Format::Auto;
            return Ok(Self { cases, test: Test::HeldOut(Data::read(test.into(), &settings)?) });
        }

        let (train, test) = match cases.sample() {
            Ok(sample) if !task.profile().is_log => {
                let (train, test) = split(sample, 1.0 / HELD_OUT_OF as f64, seed)?;
                (train.into(), test.into())
            }
            _ => (cases.select(folds.train(0))?, cases.select(folds.test(0))?),
        };
        let is_scored = |case| !task.profile().needs_labels || test.label(case).is_some();
        if train.is_empty() || !(0..test.len()).any(is_scored) {
            return Err(Error::Data(format!(
                "{name} has too few different traces to set a test part aside"
            )));
        }
        Ok(Self { cases: train, test: Test::HeldOut(test) })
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

    /// The number of tests that each model takes: 1, or one for each fold.
    pub(super) fn folds(&self) -> usize {
        match &self.test {
            Test::HeldOut(_) => 1,
            Test::Folds(folds) => folds.count(),
        }
    }

    /// The training and the test cases of `fold`.
    pub(super) fn parts(&self, fold: usize) -> Result<[Cow<'_, Data<'static>>; 2]> {
        let Self { cases, test } = self;
        Ok(match test {
            Test::HeldOut(test) => [cases, test].map(Cow::Borrowed),
            Test::Folds(folds) => {
                [cases.select(folds.train(fold))?, cases.select(folds.test(fold))?].map(Cow::Owned)
            }
        })
    }

    /// What tells whether another shard had the same cases, divided in the same way.
    pub(super) fn fingerprints(&self) -> Result<Vec<String>> {
        let tests = (0..self.folds()).map(|fold| match &self.test {
            Test::HeldOut(test) => Ok(test.fingerprint()),
            Test::Folds(folds) => Ok(self.cases.select(folds.test(fold))?.fingerprint()),
        });
        [Ok(self.cases.fingerprint())].into_iter().chain(tests).collect()
    }
}

fn folds_of_traces(sample: &Sample, task: Task, count: usize, seed: u64) -> Result<Folds> {
    if Task::of(sample) == task {
        return (task.profile().folds)(sample, count, seed);
    }
    let (name, [own, first]) =
        (sample.name(), [Task::of(sample), task].map(|it| it.profile().sign));
    Err(Error::Data(format!(
        "{name} has {own}, and the first file has {first}; compare them one at a time"
    )))
}

/// Stratified folds, or those that a column names, in order of first appearance.
fn folds_of_records(
    dataset: &Dataset,
    cases: &Data<'_>,
    settings: &Settings,
    protocol: &Protocol,
    count: usize,
    seed: u64,
) -> Result<Folds> {
    let fields = Fields::of(settings, &Families::default())?;
    if fields.class().is_none() {
        return Err(Error::Setting("compare needs a field of the kind class".to_owned()));
    }
    let Protocol::FoldColumn(column) = protocol else {
        let labels = Vec::from_iter((0..cases.len()).map(|case| cases.label(case)));
        return Ok(Folds::stratified(&labels, count, seed));
    };
    let (cells, mut names) =
        (fields.read_column(&dataset.train, column, "--fold-column")?, Names::default());
    let fold = |cell: &String| (!cell.is_empty()).then(|| names.intern(cell)).transpose();
    Ok(Folds::by_key(&cells.iter().map(fold).collect::<Result<Vec<_>>>()?))
}
