//! The structs in which C and C++ get results.

/// The label of a state that has none. A trace that ends there is rejected.
pub const NO_LABEL: u32 = 0xFFFF_FFFF;

/// In place of a symbol: the end of the trace.
pub const END: u32 = 0xFFFF_FFFF;

/// The sizes and special parts of a model.
#[repr(C)]
pub struct Info {
    /// The number of members; at least 1.
    pub members: usize,
    /// The position of the member that FlexFringe sees and the dot file draws.
    pub representative: usize,
    /// The number of labels.
    pub labels: u32,
    /// The number of symbols.
    pub symbols: u32,
    /// The label of a trace that leaves an automaton, and of a tied vote.
    pub rejecting_label: u32,
    /// Whether it gives scores.
    pub probabilistic: bool,
}

/// One automaton of a model.
#[repr(C)]
pub struct Member {
    /// Its say in the vote. Only the ratios matter.
    pub weight: f64,
    /// The number of states. State 0 is the start state.
    pub states: usize,
    /// The number of transitions.
    pub transitions: usize,
}

/// A transition of a member.
#[repr(C)]
pub struct Transition {
    /// The state that it leaves.
    pub source: u32,
    /// The number of its symbol.
    pub symbol: u32,
    /// The state that it enters.
    pub target: u32,
    /// How often the training traces took it.
    pub count: u64,
}

/// The vote on a trace.
#[repr(C)]
pub struct Prediction {
    /// The number of the predicted label.
    pub label: u32,
    /// The probability that it is right.
    pub probability: f64,
}

impl From<crate::model::Prediction> for Prediction {
    fn from(vote: crate::model::Prediction) -> Self {
        Self { label: vote.label.0, probability: vote.probability }
    }
}

/// How usual a trace is.
#[repr(C)]
pub struct Score {
    /// The natural logarithm of its probability, end of trace included.
    pub log_probability: f64,
    /// Higher is more anomalous. It is about 0 for a typical trace of any length.
    pub anomaly_score: f64,
    /// The position of the step at which it goes most wrong; the trace's length if it is the end.
    pub most_surprising: usize,
    /// Whether its p-value is at most the setting `false-alarms`.
    pub anomalous: bool,
}

impl From<crate::model::Score> for Score {
    fn from(score: crate::model::Score) -> Self {
        Self {
            log_probability: score.log_probability,
            anomaly_score: score.anomaly_score,
            most_surprising: score.most_surprising,
            anomalous: score.anomalous,
        }
    }
}

/// A model's figures on labelled traces. One that is not defined there is NaN.
#[repr(C)]
pub struct Metrics {
    /// The labelled traces, which are the ones that are scored.
    pub traces: usize,
    /// The share of them that the vote gets right.
    pub accuracy: f64,
    /// The mean recall of the labels other than the rejecting one.
    pub sensitivity: f64,
    /// The recall of the rejecting label.
    pub specificity: f64,
    /// The mean recall of all labels.
    pub balanced_accuracy: f64,
    /// The share of traces that two members both get wrong, averaged over pairs.
    pub double_fault: f64,
    /// The entropy of the vote in bits, averaged over traces.
    pub entropy: f64,
    /// The algebraic connectivity of the members' agreement graph.
    pub agreement_connectivity: f64,
}

/// An event that may come next.
#[repr(C)]
pub struct Next {
    /// The number of its symbol, or MERGEFOREST_END.
    pub symbol: u32,
    /// Its probability. Those of all symbols and the end sum to 1.
    pub probability: f64,
}

impl From<crate::model::Next> for Next {
    fn from(event: crate::model::Next) -> Self {
        Self { symbol: event.symbol.map_or(END, |it| it.0), probability: event.probability }
    }
}

/// The likeliest output for an input.
#[repr(C)]
pub struct Reply {
    /// The number of the output.
    pub output: u32,
    /// The probability that it is right.
    pub probability: f64,
}

/// How well a model predicts the outputs of traces from their inputs.
#[repr(C)]
pub struct Conformance {
    /// The share of traces with every output right.
    pub trace_accuracy: f64,
    /// The share of steps with the right output.
    pub step_accuracy: f64,
}
