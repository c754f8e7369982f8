//! A study as one HTML file, without scripts.
//!
//! Each kind of page chooses what to show, and `templates/` has its words and markup. A template
//! escapes every value but an [`Svg`](super::markup::Svg).

use super::folds::Folds;
use super::held_out::HeldOut;
use super::unlabelled::Unlabelled;
use crate::error::counted;
use crate::model::Task;
use crate::study::{Protocol, Study};

/// What a report is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject<'a> {
    /// Strategies, whose seconds are those of learning.
    Strategies,
    /// The model in the file of this name, whose seconds are those of predicting.
    Model(&'a str),
}

/// The report of a study.
pub fn page(study: &Study, subject: Subject<'_>) -> String {
    let problems = match &study.problems[..] {
        [only] => only.name.clone(),
        all => counted(all.len(), "problem"),
    };
    let (title, timed) = match (subject, &study.strategies[..]) {
        (Subject::Model(name), _) => (format!("{name} on {problems}"), "predict"),
        (_, [only]) => (format!("{only} on {problems}"), "learn"),
        (_, all) => (format!("{} strategies on {problems}", all.len()), "learn"),
    };
    if study.has_evaluations() {
        HeldOut::new(study, title, timed).to_string()
    } else if study.task() != Task::Labels && study.protocol == Protocol::HeldOut {
        Unlabelled::new(study, title, timed).to_string()
    } else {
        Folds::new(study, title).to_string()
    }
}
