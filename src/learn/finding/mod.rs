//! What learners find out, as data. [`wording`] puts it into words.

mod wording;

use rustc_hash::FxHashSet;

use crate::model::Task;
use crate::model::detector::Draft;
use crate::model::detector::shares::{Step, loss};
use crate::sample::{Contradictions, Trace};
use crate::settings::{Heuristic, Strategy};
use crate::{Model, Sample};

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
    /// Those of [`HiddenStates`](super::HiddenStates).
    Hidden,
    /// A Markov chain of variable order.
    Chain,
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
    /// Some training traces were still running at the latest time of the log.
    Running {
        /// How many.
        traces: usize,
        /// Whether they were left out. If they have most of the events, they were not.
        are_left_out: bool,
    },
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
    /// Transitions of the representative that have more than one output.
    SeveralOutputs {
        /// How many there are.
        transitions: usize,
        /// The most used one, in words.
        example: String,
    },
    /// The traces hold a complete test suite, which the representative passes.
    Complete {
        /// It is exact if the system has at most this many more states.
        extra: usize,
        /// Whether the same inputs have had different outputs.
        is_noisy: bool,
    },
    /// The tests that were run on a live system.
    Probed {
        /// How many there are.
        tests: usize,
        /// How many of them earlier runs made.
        earlier: usize,
        /// Their inputs and resets.
        cost: u64,
        /// Why no more were run.
        ending: Ending,
    },
    /// The tests of a live system are no complete suite.
    Unproved,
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
    /// How well each kind predicts the next event of held-out traces, as a perplexity.
    Perplexities {
        /// The kinds that the model mixes, the best first.
        ranking: Vec<(Kind, f64)>,
        /// That of the whole model.
        model: f64,
        /// That of the representative, which is the automaton that is drawn.
        representative: f64,
    },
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
    /// The perplexities of `draft`, and of the kinds that it uses.
    pub(super) fn perplexities(draft: &Draft<'_>) -> Self {
        let (steps, shares) = (draft.trial_steps(), draft.shares);
        let of = |probability: fn(&Step) -> f64| libm::exp(loss(&steps, probability));
        let mut ranking = Vec::new();
        ranking.extend((shares.hidden < 1.0).then(|| (Kind::Merged, of(|step| step.members))));
        ranking.extend((shares.hidden > 0.0).then(|| (Kind::Hidden, of(|it| it.hidden.into()))));
        ranking.extend(shares.has_chain().then(|| (Kind::Chain, of(|step| step.chain.into()))));
        ranking.sort_by(|a, b| a.1.total_cmp(&b.1));
        let [model, representative] =
            [shares.loss(&steps), draft.loss_of_representative()].map(libm::exp);
        Self::Perplexities { ranking, model, representative }
    }

    /// What to know of the flag of a `model` that has just learned from `sample`.
    pub(crate) fn on_flag(model: &Model, sample: &Sample) -> Vec<Self> {
        let (Task::Anomalies, Ok(detector)) = (model.task(), model.detector()) else {
            return Vec::new();
        };
        let too_few =
            detector.held_out_scores().and_then(|n| Self::too_few(n, detector.false_alarms));
        let mut suspects = detector.suspects(sample);
        // A running trace may have the very events of one that got stuck.
        if !suspects.is_empty() && model.may_be_running(sample) {
            let running = sample.running();
            suspects.retain(|&at| !running[at]);
        }
        let (file, lines, ids) = places(sample, suspects.into_iter().map(|at| sample.trace(at)));
        let suspects = (!lines.is_empty()).then_some(Self::AnomalousTraining { file, lines, ids });
        too_few.into_iter().chain(suspects).collect()
    }

    /// [`TooFewToFlag`](Self::TooFewToFlag), if that is so.
    pub(crate) fn too_few(traces: u64, rate: f64) -> Option<Self> {
        (1.0 / (traces as f64 + 1.0) > rate).then_some(Self::TooFewToFlag { traces, rate })
    }

    /// The figures that it announces, by name.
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
            Self::Perplexities { model, representative, .. } => {
                vec![("perplexity", model), ("representative_perplexity", representative)]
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
                | Self::Running { are_left_out: true, .. }
                | Self::Representative { .. }
                | Self::Probabilistic
                | Self::Perplexities { .. }
                | Self::Transitions { .. }
                | Self::AgreesWithAll { .. }
                | Self::SeveralOutputs { .. }
                | Self::Complete { .. }
                | Self::Probed { .. }
                | Self::Search { .. }
        )
    }
}

/// Why the tests of a live system ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The model passed its suite.
    Complete,
    /// The budget was spent.
    Budget,
    /// An interruption, the time limit or a failure ended them.
    Stopped,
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
