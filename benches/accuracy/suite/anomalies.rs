//! Families with normal traces to learn from, and normal and faulty ones to tell apart.

use std::path::{Path, PathBuf};

use mergeforest::metrics::Detection;
use mergeforest::{Model, Sample};
use rand::SeedableRng;
use rand::seq::index;
use rand_chacha::ChaCha8Rng;

use super::baselines::Baselines;
use super::figure::Figure;
use super::files::{Word, learn_normal, names, read_words};
use super::{Problem, Result, next_events};

/// The normal test traces behind the published F1 scores on HDFS. The folder has a sample of them.
const HDFS_NORMAL_TRACES: f64 = 553_366.0;

/// The rate of false alarms for the F1 score on HDFS, where normal traces far outnumber faults.
const HDFS_FALSE_ALARMS: f64 = 0.001;

struct Log {
    train: Vec<Word>,
    normal: Vec<Word>,
    faulty: Vec<Word>,
}

impl Log {
    fn read(files: &[PathBuf; 3]) -> Result<Self> {
        let [train, normal, faulty] = files.each_ref().map(|path| read_words(path, &[]));
        Ok(Self { train: train?, normal: normal?, faulty: faulty? })
    }

    /// Moves one faulty trace for every 1,000 training traces from the test into training, where
    /// nothing marks it as a fault.
    fn contaminated(mut self) -> Self {
        let (rng, count) = (&mut ChaCha8Rng::seed_from_u64(1), self.train.len().div_ceil(1000));
        let mut drawn = index::sample(rng, self.faulty.len(), count).into_vec();
        drawn.sort_unstable();
        self.train.extend(drawn.into_iter().rev().map(|place| self.faulty.remove(place)));
        self
    }

    fn detection(&self, model: &Model) -> Result<Detection> {
        let mut test = Sample::default();
        for (label, words) in [("normal", &self.normal), ("faulty", &self.faulty)] {
            words.iter().try_for_each(|word| test.push(Some(label), word))?;
        }
        Ok(Detection::of(model, &test, Some("normal"))?)
    }
}

fn flag(found: &Detection) -> Vec<Figure> {
    vec![
        Figure::new("AUC", found.auc).places(4),
        Figure::new("false alarms", found.false_alarm_rate),
        Figure::new("recall", found.recall),
    ]
}

fn contaminated(name: &str, files: [PathBuf; 3]) -> Problem {
    Problem::new(name, Vec::new(), move || {
        let log = Log::read(&files)?.contaminated();
        Ok(flag(&log.detection(&learn_normal(&log.train)?)?))
    })
}

fn hdfs_files(folder: &Path) -> [PathBuf; 3] {
    ["train", "normal_sample", "test_abnormal"].map(|part| folder.join(format!("hdfs_{part}.txt")))
}

pub fn hdfs(folder: &Path) -> Result<Vec<Problem>> {
    let peer = Baselines::read(folder)?.of("either", &[("F1 of new event or length", "Estimate")]);
    let files = hdfs_files(folder);
    Ok(vec![Problem::new("hdfs", peer, move || {
        let log = Log::read(&files)?;
        let model = learn_normal(&log.train)?;
        let mut figures = flag(&log.detection(&model)?);
        let strict = log.detection(&model.with_false_alarms(Some(HDFS_FALSE_ALARMS))?)?;
        let f1 = strict.recall.zip(strict.false_alarm_rate).map(|(recall, rate)| {
            2.0 * recall / (recall + 1.0 + rate * HDFS_NORMAL_TRACES / log.faulty.len() as f64)
        });
        figures.push(Figure::new("F1", f1));
        Ok(figures)
    })])
}

pub fn contaminated_hdfs(folder: &Path) -> Result<Vec<Problem>> {
    Ok(vec![contaminated("hdfs", hdfs_files(folder))])
}

/// The name and the files of each log, which has a folder of its own.
fn log_files(folder: &Path) -> Result<impl Iterator<Item = (String, [PathBuf; 3])>> {
    let logs = names(folder, "")?.into_iter().filter(|name| folder.join(name).is_dir());
    Ok(logs.map(|name| {
        let file = |part| folder.join(format!("{name}/{part}.txt"));
        (name.clone(), ["train", "normal", "abnormal"].map(file))
    }))
}

pub fn logs(folder: &Path) -> Result<Vec<Problem>> {
    let baselines = Baselines::read(folder)?;
    let problem = |(name, files): (String, _)| {
        Problem::new(&name, baselines.of(&name, &[("peer's AUC", "Best simple peer")]), move || {
            let log = Log::read(&files)?;
            let found = log.detection(&learn_normal(&log.train)?)?;
            let next = vec![
                Figure::new("next event", found.next_event_accuracy),
                next_events::four_gram(&log.train, &log.normal, 0),
            ];
            Ok([flag(&found), next].concat())
        })
    };
    Ok(log_files(folder)?.map(problem).collect())
}

pub fn contaminated_logs(folder: &Path) -> Result<Vec<Problem>> {
    Ok(log_files(folder)?.map(|(name, files)| contaminated(&name, files)).collect())
}
