//! What learners find out, as data and in words.

use std::fmt;

use crate::error::quoted;
use crate::sample::Contradictions;
use crate::settings::{Heuristic, Strategy};

/// Something that a learner found out. It displays as a sentence for the user.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Finding {
    /// The size of what was learned.
    Size {
        /// The strategy that learned it.
        strategy: Strategy,
        /// The traces that it learned from.
        traces: usize,
        /// The model's members.
        members: usize,
        /// The states of its representative.
        states: usize,
    },
    /// There is one label, so the model gives probabilities of traces.
    Probabilistic,
    /// How a search for merged machines ended.
    Search {
        /// The share of traces on which separate searches agree.
        agreement: f64,
        /// The estimated share of wrong labels.
        wrong_labels: f64,
    },
    /// Traces without a label were left out.
    Unlabelled {
        /// How many.
        traces: usize,
    },
    /// Some traces stand under two labels.
    Contradictions(Contradictions),
    /// The data show that another label than the usual one is that of rejection.
    RejectsBy {
        /// That label.
        label: String,
    },
    /// The data are too sparse to learn from.
    TooSparse,
    /// There is one label, so nothing keeps a heuristic that goes by labels from merging all states.
    NothingToKeepApart(Heuristic),
    /// The merge tree has fewer leaves than there were to be members.
    FewLeaves {
        /// Its leaves.
        leaves: usize,
        /// The members that were asked for.
        wanted: usize,
    },
    /// The observer or the time limit ended the work.
    StoppedEarly,
}

impl Finding {
    /// Whether the user may have to act on it. The others describe the model.
    pub fn is_note(&self) -> bool {
        !matches!(self, Self::Size { .. } | Self::Probabilistic | Self::Search { .. })
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Size { strategy, traces, members: 1, states } => {
                write!(f, "{strategy}: one automaton of {states} states, from {traces} traces")
            }
            Self::Size { strategy, traces, members, states } => write!(
                f,
                "{strategy}: {members} members from {traces} traces; the representative has \
                 {states} states"
            ),
            Self::Probabilistic => {
                write!(f, "one label, so the model gives probabilities of traces")
            }
            Self::Search { agreement, wrong_labels } => write!(
                f,
                "separate searches agree on {:.0}% of traces; an estimated {:.1}% of the labels \
                 are wrong",
                100.0 * agreement,
                100.0 * wrong_labels
            ),
            Self::Unlabelled { traces } => {
                write!(f, "{traces} traces without a label were left out")
            }
            Self::Contradictions(found) => write!(f, "{found}; forest weighs the evidence"),
            Self::RejectsBy { label } => write!(
                f,
                "the traces labelled {} follow the machine least, so a trace that leaves it gets \
                 that label",
                quoted(label)
            ),
            Self::TooSparse => write!(
                f,
                "the data are too sparse to learn from, so predictions are little better than \
                 guesses; add traces or raise effort"
            ),
            Self::NothingToKeepApart(heuristic) => write!(
                f,
                "all traces have one label, and {heuristic} keeps states apart only by their \
                 labels, so nothing stops it from merging all into one state; use \
                 heuristic-name=forest, alergia or aic"
            ),
            Self::FewLeaves { leaves, wanted } => write!(
                f,
                "the merge tree has only {leaves} leaves, so there are that many members and not \
                 {wanted}"
            ),
            Self::StoppedEarly => {
                write!(f, "learning was stopped early; this is the best model so far")
            }
        }
    }
}
