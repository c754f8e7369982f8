//! What learners find out, as data and in words.

use std::fmt;

use crate::error::{counted, quoted};
use crate::model::Task;
use crate::sample::Contradictions;
use crate::settings::{Heuristic, Strategy};
use crate::{Model, Sample};

/// The most lines with wrong labels that a sentence lists.
const LISTED_LINES: usize = 50;

/// The most training traces that a sentence lists as anomalous.
const LISTED_SUSPECTS: usize = 20;

/// The same for traces with wrong outputs, which `predict` shows in full.
const LISTED_TRACES: usize = 10;

/// Two accuracies that are closer than this are not both worth telling.
const SAME_ACCURACY: f64 = 0.02;

/// A kind of automata that `forest` tries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// Those of [`Tables`](super::Tables).
    Tables,
    /// Those of [`Weighted`](super::Weighted).
    Weighted,
    /// Those of [`Merged`](super::Merged).
    Merged,
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Tables => "small tables",
            Self::Weighted => "weighted automata",
            Self::Merged => "merged machines",
        })
    }
}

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
    /// The size of a mixture.
    Mixture {
        /// Its particles.
        particles: usize,
        /// Its classes.
        classes: usize,
        /// The records that it learned from.
        records: usize,
    },
    /// The source of a stream has changed.
    Drift {
        /// The row at which that was established.
        row: u64,
        /// The row at which it was first suspected.
        since: u64,
    },
    /// Which kinds of automata were tried, and which the model uses.
    Kinds {
        /// Each with its balanced accuracy on held-out traces, the best first.
        ranking: Vec<(Kind, f64)>,
        /// Those that have a say in the model.
        blended: Vec<Kind>,
    },
    /// No kind predicts held-out labels better than chance.
    NothingFound,
    /// What to expect of the model, by cross-validation.
    Expected {
        /// On new traces from the same source, which may repeat training traces.
        balanced_accuracy: f64,
        /// The same on those that repeat none.
        unseen: f64,
    },
    /// What to expect of the representative alone.
    Representative {
        /// Its kind.
        kind: Kind,
        /// On traces that it has not seen.
        balanced_accuracy: f64,
    },
    /// Training traces whose labels the model takes to be wrong.
    WrongLabels {
        /// The name of the sample.
        file: String,
        /// Their lines, rising.
        lines: Vec<u32>,
    },
    /// The transitions of the representative of Mealy machines.
    Transitions {
        /// How many it has.
        all: usize,
        /// Those that no training step takes.
        guessed: usize,
    },
    /// The Mealy machines give the output of every training step.
    AgreesWithAll {
        /// The number of steps.
        steps: usize,
    },
    /// Training steps whose outputs the model takes to be wrong.
    WrongOutputs {
        /// The name of the sample.
        file: String,
        /// The number of all steps.
        steps: usize,
        /// The number of those that look wrong.
        wrong: usize,
        /// The lines on which their traces start, rising.
        lines: Vec<u32>,
    },
    /// The same inputs have different outputs, which the heuristic `mealy` does not allow for.
    ContradictoryOutputs,
    /// The traces have outputs, so their labels are not learned.
    LabelsUnused,
    /// There is one label, so the model gives probabilities of traces.
    Probabilistic,
    /// There are too few training traces to rank a score at the rate of false alarms.
    TooFewToFlag {
        /// The held-out scores.
        traces: u64,
        /// The setting `false-alarms`.
        rate: f64,
    },
    /// Training traces that score far above the others when they are held out.
    AnomalousTraining {
        /// The name of the sample.
        file: String,
        /// Their lines, the worst first.
        lines: Vec<u32>,
    },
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
    /// What to know of the flag of a `model` that has just learned from `sample`.
    pub(crate) fn on_flag(model: &Model, sample: &Sample) -> Vec<Self> {
        let (Task::Anomalies, Ok(detector)) = (model.task(), model.detector()) else {
            return Vec::new();
        };
        let too_few =
            detector.held_out_scores().and_then(|n| Self::too_few(n, detector.false_alarms));
        let (file, lines) = (sample.name().to_owned(), detector.suspects.to_vec());
        let suspects = (!lines.is_empty()).then_some(Self::AnomalousTraining { file, lines });
        too_few.into_iter().chain(suspects).collect()
    }

    /// [`TooFewToFlag`](Self::TooFewToFlag), if that is so.
    pub(crate) fn too_few(traces: u64, rate: f64) -> Option<Self> {
        (1.0 / (traces as f64 + 1.0) > rate).then_some(Self::TooFewToFlag { traces, rate })
    }

    /// The accuracies that it announces, by name.
    pub fn figures(&self) -> Vec<(&'static str, f64)> {
        match *self {
            Self::Expected { balanced_accuracy, unseen } => vec![
                ("expected_balanced_accuracy", balanced_accuracy),
                ("unseen_balanced_accuracy", unseen),
            ],
            Self::Representative { balanced_accuracy, .. } => {
                vec![("representative_balanced_accuracy", balanced_accuracy)]
            }
            _ => Vec::new(),
        }
    }

    /// Whether the user may have to act on it. The others describe the model.
    pub fn is_note(&self) -> bool {
        !matches!(
            self,
            Self::Size { .. }
                | Self::Mixture { .. }
                | Self::Kinds { .. }
                | Self::Expected { .. }
                | Self::Representative { .. }
                | Self::Probabilistic
                | Self::Transitions { .. }
                | Self::AgreesWithAll { .. }
                | Self::Search { .. }
        )
    }
}

/// At most `most` of `lines`, separated by commas.
fn listed(lines: &[u32], most: usize) -> String {
    Vec::from_iter(lines.iter().take(most).map(u32::to_string)).join(", ")
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Size { strategy, traces, members: 1, states } => {
                let (states, traces) = (counted(*states, "state"), counted(*traces, "trace"));
                write!(f, "{strategy}: one automaton of {states}, from {traces}")
            }
            Self::Size { strategy, traces, members, states } => write!(
                f,
                "{strategy}: {members} members from {}; the representative has {}",
                counted(*traces, "trace"),
                counted(*states, "state")
            ),
            Self::Mixture { particles, classes, records } => {
                write!(
                    f,
                    "mixture: {particles} particles and {classes} classes, from {records} records"
                )
            }
            Self::Drift { row, since } => write!(
                f,
                "drift: at row {row}, a model of the rows since {since} took over from the old one"
            ),
            Self::Kinds { ranking, blended } => {
                for (place, (kind, accuracy)) in ranking.iter().enumerate() {
                    match place {
                        0 => write!(
                            f,
                            "{kind} won, with a balanced accuracy of {accuracy:.3} on held-out traces"
                        )?,
                        _ => write!(f, "; {kind} had {accuracy:.3}")?,
                    }
                }
                match &blended[..] {
                    [first, second] => write!(f, "; the model blends {first} and {second}"),
                    [only] if ranking.first().is_some_and(|best| best.0 != *only) => {
                        write!(f, "; the model uses {only}, whose probabilities were better")
                    }
                    _ => Ok(()),
                }
            }
            Self::NothingFound => write!(
                f,
                "found nothing that predicts the label of a new trace, so predictions are guesses \
                 at about the labels' shares; add traces, or check what was read"
            ),
            Self::Expected { balanced_accuracy, unseen } => {
                write!(
                    f,
                    "expect a balanced accuracy of about {balanced_accuracy:.2} on new traces"
                )?;
                if (balanced_accuracy - unseen).abs() > SAME_ACCURACY {
                    write!(f, ", and {unseen:.2} on those that repeat no training trace")?;
                }
                Ok(())
            }
            Self::Representative { balanced_accuracy, .. } => write!(
                f,
                "the representative alone, which FlexFringe and the drawing use, would score about \
                 {balanced_accuracy:.2}"
            ),
            Self::WrongLabels { file, lines } => {
                let listed = listed(lines, LISTED_LINES);
                match lines.len() {
                    1 => write!(f, "{file}: the label on line {listed} looks wrong"),
                    all @ ..=LISTED_LINES => {
                        write!(f, "{file}: {all} labels look wrong, on lines {listed}")
                    }
                    all => {
                        write!(f, "{file}: {all} labels look wrong, the first on lines {listed}")
                    }
                }
            }
            Self::Transitions { all, guessed: 0 } => {
                write!(f, "the traces take all of its {}", counted(*all, "transition"))
            }
            Self::Transitions { all, guessed } => write!(
                f,
                "no trace takes {guessed} of its {all} transitions, so those are guesses; \
                 `mergeforest suggest` lists the tests that would tell most"
            ),
            Self::AgreesWithAll { steps } => {
                write!(f, "it agrees with every output, in {}", counted(*steps, "step"))
            }
            Self::WrongOutputs { file, steps, wrong, lines } => {
                write!(
                    f,
                    "{file}: {wrong} of {steps} outputs look wrong, or depend on more than the \
                     inputs; their traces start on {} {}{}. `mergeforest predict` on the file shows \
                     them",
                    if lines.len() == 1 { "line" } else { "lines" },
                    listed(lines, LISTED_TRACES),
                    if lines.len() > LISTED_TRACES { " and later" } else { "" }
                )
            }
            Self::ContradictoryOutputs => write!(
                f,
                "the same inputs have different outputs, and mealy adds states for each wrong one; \
                 use heuristic-name=forest, which allows for noise"
            ),
            Self::LabelsUnused => {
                write!(f, "the traces have outputs, so their labels are not used")
            }
            Self::Probabilistic => {
                write!(
                    f,
                    "there are no labels to tell apart, so the model gives probabilities of traces"
                )
            }
            Self::TooFewToFlag { traces, rate } => write!(
                f,
                "too few traces to promise false-alarms={rate}: that takes {} held-out scores, and \
                 there are {traces}; at most what scores far above them all is flagged, so add \
                 traces or raise false-alarms",
                (1.0 / rate).ceil() - 1.0
            ),
            Self::AnomalousTraining { file, lines } => {
                let listed = listed(lines, LISTED_SUSPECTS);
                match lines.len() {
                    1 => write!(f, "{file}: the training trace on line {listed} looks anomalous")?,
                    all => write!(
                        f,
                        "{file}: {all} training traces look anomalous, the worst on lines {listed}"
                    )?,
                }
                f.write_str("; remove any faults, since they make the flag less sensitive")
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
