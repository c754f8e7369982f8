//! The kinds of report. This is the only place where a report asks for the task of its study.

use crate::model::Task;
use crate::study::{Protocol, Study};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A held-out test of automata on labelled traces, with charts of accuracy and diversity.
    Classifiers,
    /// A held-out test of models of normal traces, or of Mealy machines.
    Unlabelled,
    /// A cross-validation, or a held-out test of mixtures, with the spread of the main metric.
    Spread { has_labels: bool },
}

impl Kind {
    pub(super) fn of(study: &Study) -> Self {
        match (study.task() == Task::Labels, &study.protocol) {
            _ if study.has_evaluations() => Self::Classifiers,
            (false, Protocol::HeldOut) => Self::Unlabelled,
            (has_labels, _) => Self::Spread { has_labels },
        }
    }
}
