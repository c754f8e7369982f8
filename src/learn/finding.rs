//! What learners find out, as data and in words.

use std::fmt;

use rustc_hash::FxHashSet;

use crate::error::{counted, quoted};
use crate::model::Task;
use crate::sample::{Contradictions, Trace};
use crate::settings::{Heuristic, Strategy};
use crate::{Model, Sample};

/// The most lines with wrong labels that a sentence lists.
const LISTED_LINES: usize = 50;

/// The most training traces that a sentence lists as anomalous.
const LISTED_SUSPECTS: usize = 20;

/// The same for traces with wrong outputs, which `predict` shows in full.
const LISTED_TRACES: usize = 10;

/// The most labels that a sentence lists.
const LISTED_LABELS: usize = 10;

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
        /// The time of that row, if the feed has times.
        time: Option<String>,
        /// The largest change, in words.
        change: Option<String>,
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
    /// As [`NothingFound`](Self::NothingFound), but traces recur, and keep their labels when they do.
    OnlyRepeats,
    /// What to expect of the model, by cross-validation. Labels that are
    /// [`Unchecked`](Self::Unchecked) do not count.
    Expected {
        /// On new traces from the same source, which may repeat training traces.
        balanced_accuracy: f64,
        /// The lowest and the highest that this is likely to be.
        range: [f64; 2],
        /// The same on those that repeat none.
        unseen: f64,
    },
    /// Labels that have too few independent traces to be checked.
    Unchecked {
        /// Their names.
        labels: Vec<String>,
    },
    /// For each label, the events and n-grams that speak most for it, in words.
    Signs(Vec<(String, Vec<String>)>),
    /// One of the strongest guards, in words.
    Guard(String),
    /// The traces have values, but no test of them pays on held-out traces.
    NoGuards,
    /// Which waits take most of the time, in words.
    Waits(String),
    /// The traces have values, but the strategy or the number of labels rules guards out.
    ValuesUnused,
    /// There are more labels than `forest` can blend, so it has learned merged machines alone.
    TooManyLabels {
        /// The labels of the sample.
        labels: usize,
        /// The limit.
        most: usize,
    },
    /// The sample seems to hold its traces several times over, and was learned from as one export.
    Repeated {
        /// How many times.
        times: usize,
        /// The traces that were left.
        traces: usize,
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
        /// Their ids, in the same order, if the traces have ids.
        ids: Vec<String>,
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
        /// Their ids, in the same order, if the traces have ids.
        ids: Vec<String>,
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
    /// Training traces that are flagged when they are held out, and score far above the others.
    AnomalousTraining {
        /// The name of the sample.
        file: String,
        /// Their lines, the worst first.
        lines: Vec<u32>,
        /// Their ids, in the same order, if the traces have ids.
        ids: Vec<String>,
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
        /// The first cell of a label column that was taken for no label, unless the user meant that.
        cell: Option<String>,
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
        let (file, lines, ids) =
            places(sample, detector.suspects(sample).into_iter().map(|at| sample.trace(at)));
        let suspects = (!lines.is_empty()).then_some(Self::AnomalousTraining { file, lines, ids });
        too_few.into_iter().chain(suspects).collect()
    }

    /// [`TooFewToFlag`](Self::TooFewToFlag), if that is so.
    pub(crate) fn too_few(traces: u64, rate: f64) -> Option<Self> {
        (1.0 / (traces as f64 + 1.0) > rate).then_some(Self::TooFewToFlag { traces, rate })
    }

    /// The accuracies that it announces, by name.
    pub fn figures(&self) -> Vec<(&'static str, f64)> {
        match *self {
            Self::Expected { balanced_accuracy, range: [low, high], unseen } => vec![
                ("expected_balanced_accuracy", balanced_accuracy),
                ("expected_balanced_accuracy_low", low),
                ("expected_balanced_accuracy_high", high),
                ("unseen_balanced_accuracy", unseen),
            ],
            Self::Representative { balanced_accuracy, .. } => {
                vec![("representative_balanced_accuracy", balanced_accuracy)]
            }
            _ => Vec::new(),
        }
    }

    /// Whether it no longer holds once times or values decide the label.
    pub(super) fn is_on_automata_alone(&self) -> bool {
        matches!(
            self,
            Self::Kinds { .. }
                | Self::NothingFound
                | Self::OnlyRepeats
                | Self::Expected { .. }
                | Self::WrongLabels { .. }
                | Self::Contradictions(_)
                | Self::TooSparse
        )
    }

    /// Whether the user may have to act on it. The others describe the model.
    pub fn is_note(&self) -> bool {
        !matches!(
            self,
            Self::Size { .. }
                | Self::Mixture { .. }
                | Self::Kinds { .. }
                | Self::Expected { .. }
                | Self::Signs(_)
                | Self::Guard(_)
                | Self::NoGuards
                | Self::Waits(_)
                | Self::Representative { .. }
                | Self::Probabilistic
                | Self::Transitions { .. }
                | Self::AgreesWithAll { .. }
                | Self::Search { .. }
        )
    }
}

/// The name of `sample`, and the lines and ids of some of its `traces` in order, each line once.
pub(super) fn places<'s>(
    sample: &'s Sample,
    traces: impl IntoIterator<Item = Trace<'s>>,
) -> (String, Vec<u32>, Vec<String>) {
    let mut seen = FxHashSet::default();
    let traces = Vec::from_iter(traces.into_iter().filter(|trace| seen.insert(trace.origin.line)));
    let ids = traces.iter().filter_map(|&trace| sample.id(trace).map(str::to_owned)).collect();
    (sample.name().to_owned(), traces.iter().map(|trace| trace.origin.line).collect(), ids)
}

/// At most `most` of some traces: by their `ids` if they have any, and else by their `lines`.
fn listed(lines: &[u32], ids: &[String], most: usize) -> String {
    let (noun, mut names) = match ids {
        [] => ("on line", Vec::from_iter(lines.iter().take(most).map(u32::to_string))),
        _ => ("with the id", ids.iter().take(most).map(|id| quoted(id)).collect()),
    };
    // The windows of a trace have its id.
    let mut seen = FxHashSet::default();
    names.retain(|name| seen.insert(name.clone()));
    format!("{noun}{} {}", if names.len() == 1 { "" } else { "s" }, names.join(", "))
}

/// At most [`LISTED_LABELS`] of `items` on labels, with `glue` between them.
fn some_of(items: impl ExactSizeIterator<Item = String>, glue: &str) -> String {
    let others = items.len().checked_sub(LISTED_LABELS).filter(|&others| others > 0);
    let others = others.map(|others| format!("and {}", counted(others, "more label")));
    Vec::from_iter(items.take(LISTED_LABELS).chain(others)).join(glue)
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
            Self::Drift { row, since, time, change } => {
                let time = time.as_ref().map(|time| format!(" ({time})")).unwrap_or_default();
                let change =
                    change.as_ref().map(|change| format!(": {change}")).unwrap_or_default();
                write!(
                    f,
                    "drift: the source changed by row {since}{time}{change}. From row {row} on, the model is of the new source"
                )
            }
            Self::NoGuards => f.write_str(
                "no guards: no single test of a value or a time pays on held-out traces",
            ),
            Self::Guard(words) => write!(f, "guard: {words}"),
            Self::Waits(words) => f.write_str(words),
            Self::ValuesUnused => f.write_str(
                "the values are not used; guards need the strategy forest, and at most 31 labels",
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
            Self::OnlyRepeats => write!(
                f,
                "the same traces recur with the same labels, so the model knows those by heart; any \
                 other trace gets a guess at about the labels' shares"
            ),
            Self::Unchecked { labels } => write!(
                f,
                "too few independent traces to check {}, so the accuracy to expect leaves {} out; add traces",
                some_of(labels.iter().map(|label| quoted(label)), ", "),
                if labels.len() == 1 { "that label" } else { "these labels" }
            ),
            Self::Signs(labels) => {
                let signs = labels
                    .iter()
                    .map(|(label, signs)| format!("of {}: {}", quoted(label), signs.join(", ")));
                write!(f, "the strongest signs {}", some_of(signs, "; "))
            }
            Self::TooManyLabels { labels, most } => write!(
                f,
                "there are {labels} labels, and forest can check and blend {most}, so it has learned \
                 only merged machines, which may be far less accurate; join the rarest labels"
            ),
            Self::Repeated { times, traces } => write!(
                f,
                "the traces come in sets of {times} copies, as in a log that was exported {times} \
                 times, so each set counts as one trace; that leaves {traces}"
            ),
            Self::Expected { balanced_accuracy, range: [low, high], unseen } => {
                write!(
                    f,
                    "expect a balanced accuracy of about {balanced_accuracy:.2} on new traces (likely {low:.2} to {high:.2})"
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
            Self::WrongLabels { file, lines, ids } => {
                let listed = listed(lines, ids, LISTED_LINES);
                match lines.len() {
                    1 => write!(f, "{file}: the label of the trace {listed} looks wrong"),
                    all @ ..=LISTED_LINES => {
                        write!(f, "{file}: {all} labels look wrong, those of the traces {listed}")
                    }
                    all => write!(
                        f,
                        "{file}: {all} labels look wrong, first those of the traces {listed}"
                    ),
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
            Self::WrongOutputs { file, steps, wrong, lines, ids } => {
                write!(
                    f,
                    "{file}: {wrong} of {steps} outputs look wrong, or depend on more than the \
                     inputs; they are in the {} {}{}. `mergeforest predict` on the file shows them",
                    if lines.len() == 1 { "trace" } else { "traces" },
                    listed(lines, ids, LISTED_TRACES),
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
            Self::AnomalousTraining { file, lines, ids } => {
                let listed = listed(lines, ids, LISTED_SUSPECTS);
                match lines.len() {
                    1 => write!(f, "{file}: the training trace {listed} looks anomalous")?,
                    all => write!(
                        f,
                        "{file}: {all} training traces look anomalous, the worst {listed}"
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
            Self::Unlabelled { traces, cell } => {
                write!(f, "{traces} traces without a label were left out")?;
                match cell.as_deref() {
                    Some("") => write!(f, "; if a blank is a label, name it with --blank-label"),
                    Some(cell) => write!(f, "; if {} is a label, set --missing ''", quoted(cell)),
                    None => Ok(()),
                }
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
