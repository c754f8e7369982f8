//! A model's parts and results as plain structs, which C and C++ share.

use std::ffi::CString;
use std::path::Path;

use super::status::{Failure, Outcome, c_string};
use crate::automaton::Automaton;
use crate::files::Outputs;
use crate::flexfringe::{dot, ini::Ini};
use crate::model::Task;
use crate::predictor::Scoring;
use crate::sample::Names;
use crate::{Context, Error, Finding, Fit, Label, Predictor, Sample, Settings};

/// The label of a state that has none. A trace that ends there is rejected.
pub const NO_LABEL: u32 = 0xFFFF_FFFF;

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

/// A model with the text that its callers borrow.
pub struct Handle {
    pub model: crate::Model,
    pub labels: Vec<CString>,
    pub symbols: Vec<CString>,
    pub outputs: Vec<CString>,
    pub notes: Vec<CString>,
    pub summary: CString,
}

impl Handle {
    fn new(model: crate::Model, findings: &[Finding]) -> Box<Self> {
        let all = |names: &Names| names.iter().map(c_string).collect();
        let (labels, symbols) = (all(model.labels()), all(model.alphabet()));
        let outputs = all(model.outputs());
        let (notes, facts): (Vec<_>, Vec<_>) =
            findings.iter().partition(|finding| finding.is_note());
        let notes = notes.iter().map(|note| c_string(&note.to_string())).collect();
        let summary = c_string(&facts.iter().map(|fact| format!("{fact}\n")).collect::<String>());
        Box::new(Self { model, labels, symbols, outputs, notes, summary })
    }

    pub fn learned(fit: Fit) -> Box<Self> {
        Self::new(fit.model, &fit.findings)
    }

    pub fn load(path: &str) -> Outcome<Box<Self>> {
        Ok(Self::new(crate::Model::load(path)?, &[]))
    }

    pub fn save_dot(&self, path: &str) -> Outcome {
        let view = self.model.view(self.model.representative());
        Ok(Outputs::replace(Path::new(path), |out| dot::write(out, view))?)
    }

    pub fn info(&self) -> Info {
        let model = &self.model;
        Info {
            members: model.members().len(),
            representative: model.representative_index(),
            labels: model.labels().len() as u32,
            symbols: model.alphabet().len() as u32,
            rejecting_label: model.rejecting_label().0,
            probabilistic: model.detector().is_ok(),
        }
    }

    pub fn member(&self, member: usize) -> Outcome<Member> {
        let (states, transitions) =
            (self.automaton(member)?.states().len(), self.transitions(member)?.len());
        Ok(Member { weight: self.model.weights()[member], states, transitions })
    }

    pub fn state_labels(&self, member: usize) -> Outcome<Vec<u32>> {
        let states = self.automaton(member)?.states().iter();
        Ok(states.map(|state| state.label.map_or(NO_LABEL, |label| label.0)).collect())
    }

    pub fn transitions(&self, member: usize) -> Outcome<Vec<Transition>> {
        let automaton = self.automaton(member)?;
        let transitions = automaton.state_ids().flat_map(|source| {
            automaton.edges(source).iter().filter_map(move |edge| {
                let (symbol, target) = (edge.symbol.0, edge.target.state()?.0);
                Some(Transition { source: source.0, symbol, target, count: edge.count })
            })
        });
        Ok(transitions.collect())
    }

    pub fn predictions(&self, sample: &Sample) -> Outcome<Vec<Prediction>> {
        let votes = on_threads(sample, || self.model.predict(sample))?.into_iter();
        Ok(votes
            .map(|vote| Prediction { label: vote.label.0, probability: vote.probability })
            .collect())
    }

    /// For each trace in turn, the probability of each label.
    pub fn probabilities(&self, sample: &Sample) -> Outcome<Vec<f64>> {
        let labels = (0..self.model.labels().len()).map(Label::new);
        let all = on_threads(sample, || self.model.voters.probabilities(sample))?;
        Ok(all.iter().flat_map(|one| labels.clone().map(|label| one.of(label))).collect())
    }

    pub fn answers(&self, member: usize, sample: &Sample) -> Outcome<Vec<u32>> {
        let (automaton, rejecting) = (self.automaton(member)?, self.model.rejecting_label());
        let sample = sample.spelled_in(self.model.alphabet());
        let answers = sample.iter().map(|trace| automaton.answer(trace.symbols));
        Ok(answers.map(|answer| answer.unwrap_or(rejecting).0).collect())
    }

    pub fn scores(&self, sample: &Sample) -> Outcome<Vec<Score>> {
        let scores = scored(on_threads(sample, || self.model.scores(sample))?)?;
        Ok(scores.into_iter().map(Score::from).collect())
    }

    pub fn p_values(&self, sample: &Sample) -> Outcome<Vec<f64>> {
        scored(on_threads(sample, || self.model.scores(sample))?)?
            .into_iter()
            .map(p_value)
            .collect()
    }

    pub fn metrics(&self, sample: &Sample) -> Outcome<Metrics> {
        let figure = self.figures(sample, Task::Labels)?;
        Ok(Metrics {
            traces: figure("traces") as usize,
            accuracy: figure("accuracy"),
            sensitivity: figure("sensitivity"),
            specificity: figure("specificity"),
            balanced_accuracy: figure("balanced_accuracy"),
            double_fault: figure("double_fault"),
            entropy: figure("entropy"),
            agreement_connectivity: figure("agreement_connectivity"),
        })
    }

    /// Gives the model's figures at `task` by their keys, and NaN for one that is not defined.
    pub fn figures(&self, sample: &Sample, task: Task) -> Outcome<impl Fn(&str) -> f64> {
        let scoring = Scoring { task: Some(task), ..Scoring::default() };
        let figures = on_threads(sample, || self.model.evaluate(&sample.into(), &scoring))??;
        Ok(move |key: &str| figures.get(key).unwrap_or(f64::NAN))
    }

    pub fn automaton(&self, member: usize) -> Outcome<&Automaton> {
        let members = self.model.members();
        members.get(member).ok_or_else(|| out_of_range("member", member, members.len()))
    }
}

/// Runs `work` on all cores if `sample` is large enough to pay for starting them.
pub fn on_threads<T: Send>(sample: &Sample, work: impl FnOnce() -> T + Send) -> Outcome<T> {
    const WORTH_THREADS: usize = 1000;
    if sample.len() < WORTH_THREADS {
        return Ok(work());
    }
    Ok(Context::default().install(|| Ok(work()))?)
}

/// A `result` that only a probabilistic model has.
pub fn scored<T>(result: Option<T>) -> Outcome<T> {
    let cause =
        "this model gives labels and no scores; learn one from traces with one label or none";
    Ok(result.ok_or_else(|| Error::Unsupported(cause.to_owned()))?)
}

pub fn p_value(score: crate::model::Score) -> Outcome<f64> {
    let cause = "this model gives no p-values; learn it again with this release";
    Ok(score.p_value.ok_or_else(|| Error::Unsupported(cause.to_owned()))?)
}

pub fn out_of_range(what: &str, index: usize, count: usize) -> Failure {
    Failure::argument(format!("there is no {what} {index}; there are {count}, counted from 0"))
}

/// Applies all of an ini file or none of it, and returns warnings about what was ignored.
pub fn read_ini(settings: &mut Settings, path: &str) -> Outcome<Vec<String>> {
    let mut changed = settings.clone();
    let warnings = Ini::open(Path::new(path))?.apply(&mut changed)?;
    *settings = changed;
    Ok(warnings)
}
