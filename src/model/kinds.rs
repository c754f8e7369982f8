//! The one type that holds a model of any kind.

use std::sync::{Arc, LazyLock};

use super::attributes::Attributes;
use super::classifier::blend::HeldOutFigures;
use super::reason::Explainer;
use super::verdict::Running;
use super::{Classifier, Detector, Ensemble, Members, Prediction, Record};
use super::{Overlap, Reply, Transducer};
use crate::automaton::Automaton;
use crate::sample::{Names, UNLABELLED};
use crate::{Error, Label, Result, Sample, Settings, Symbol};

/// What a model is for. It follows from the training traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// Tell two or more labels apart.
    Labels,
    /// Predict the events of normal traces, and flag other traces.
    Anomalies,
    /// Answer each input with its output.
    Outputs,
}

impl Task {
    /// The task that these training traces set.
    pub fn of(training: &Sample) -> Self {
        match training.labels().len() {
            _ if training.has_outputs() => Self::Outputs,
            0 | 1 => Self::Anomalies,
            _ => Self::Labels,
        }
    }
}

/// An ensemble of automata, or a single one, with the settings that it was learned with.
#[derive(Clone, Debug)]
pub struct Model {
    task: Task,
    /// The vote of the members. In a model without labels it says whether they accept a trace.
    pub(crate) voters: Classifier,
    pub(super) head: Head,
    record: Arc<Record>,
    pub(super) running: Running,
}

/// What a model has besides the vote of its members.
#[derive(Clone, Debug)]
pub(super) enum Head {
    None,
    Detector(Detector),
    Transducer(Transducer),
}

impl From<Classifier> for Model {
    fn from(voters: Classifier) -> Self {
        let Ensemble { labels, .. } = &*voters.ensemble;
        let is_unlabelled = labels.iter().eq(UNLABELLED) && !voters.ensemble.has_labels();
        let task = if is_unlabelled { Task::Anomalies } else { Task::Labels };
        Self { task, voters, head: Head::None, record: Arc::default(), running: Running::default() }
    }
}

impl From<Detector> for Model {
    fn from(detector: Detector) -> Self {
        let voters = Classifier::plain(Arc::clone(detector.ensemble()));
        let task = if voters.ensemble.has_labels() { Task::Labels } else { Task::Anomalies };
        Self { task, head: Head::Detector(detector), ..voters.into() }
    }
}

impl From<Transducer> for Model {
    fn from(transducer: Transducer) -> Self {
        let voters = Classifier::plain(Arc::clone(transducer.ensemble()));
        Self { task: Task::Outputs, head: Head::Transducer(transducer), ..voters.into() }
    }
}

impl Model {
    /// The model in which `members` vote, over the symbols and labels of `sample`. It is a
    /// transducer if the sample has outputs, and else a classifier.
    ///
    /// Unless `rejecting` names the [rejecting label](Self::rejecting_label), that is a plain word
    /// for rejection such as `0`, or else the label of most traces that the representative has
    /// counted.
    pub fn over(sample: &Sample, members: Members, rejecting: Option<&str>) -> Result<Self> {
        Self::voting(Ensemble::over(sample, members, rejecting)?, sample.outputs().clone())
    }

    /// The plain vote of `ensemble`: on its `outputs` if it has any, and else on its labels.
    pub(crate) fn voting(ensemble: Ensemble, outputs: Names) -> Result<Self> {
        let has_outputs =
            |member: &Automaton| member.all_edges().iter().any(|e| e.output.is_some());
        if outputs.is_empty() && !ensemble.automata().iter().any(has_outputs) {
            return Ok(Classifier::plain(ensemble.into()).into());
        }
        Transducer::new(ensemble, outputs).map(Self::from)
    }

    /// The same model with this `record`, from which a detector takes its rate of false alarms.
    pub(crate) fn with_record(mut self, mut record: Record) -> Self {
        record.settings.know_templates(self.alphabet().iter());
        if let Head::Detector(detector) = &mut self.head {
            detector.false_alarms = record.settings.false_alarms();
            detector.fingerprint.clone_from(&record.fingerprint);
        }
        Self { record: record.into(), ..self }
    }

    /// The same model with what it has learned of times and values. Held-out figures of its automata no longer
    /// hold if those decide the label.
    pub(crate) fn with_attributes(mut self, attributes: Option<Arc<Attributes>>) -> Self {
        let decides = attributes.as_ref().is_some_and(|it| !it.label.is_empty());
        if let Some(blend) = self.voters.blend.as_mut().filter(|_| decides) {
            Arc::make_mut(blend).held_out = None;
        }
        if let Head::Transducer(transducer) = &mut self.head {
            transducer.attributes.clone_from(&attributes);
        }
        self.voters.attributes = attributes;
        self
    }

    /// The same model, flagging at another `rate` of false alarms. `None` changes nothing. It is an
    /// error if the model gives no p-values.
    pub fn with_false_alarms(self, rate: Option<f64>) -> Result<Self> {
        let is_new = |&rate: &f64| Some(rate) != self.settings().learner.false_alarms;
        let Some(rate) = rate.filter(is_new) else { return Ok(self) };
        if self.detector().ok().and_then(Detector::held_out_scores).is_none() {
            return Err(Error::Setting(
                "false-alarms needs p-values, and this model gives none; learn one with this \
                 release from normal traces"
                    .to_owned(),
            ));
        }
        let record = self.record.with_false_alarms(rate)?;
        Ok(self.with_record(record))
    }

    /// Whether `sample` holds the traces that this model learned from. It does not know them if it
    /// comes from a stream, from FlexFringe or from a release before 0.3.0.
    pub fn overlap(&self, sample: &Sample) -> Option<Overlap> {
        self.record.fingerprint.as_ref()?.overlap(sample)
    }

    /// The figures of its cross-validation, if it had one and `sample` is its training traces.
    pub(crate) fn held_out_figures(&self, sample: &Sample) -> Option<&HeldOutFigures> {
        let figures = self.voters.blend.as_ref()?.held_out.as_ref();
        figures.filter(|_| self.overlap(sample) == Some(Overlap::Same))
    }

    /// The same model, marked as one whose learning was interrupted.
    pub(crate) fn unfinished(self) -> Self {
        let record = Record { unfinished: true, ..self.record().clone() };
        self.with_record(record)
    }

    /// The same model, ready for parts of `sample`. If that [holds training traces](Self::overlap), they
    /// get their held-out scores even in a part that is too small to show it. Running traces are judged at the
    /// latest time of the whole.
    #[must_use]
    pub fn for_sample(&self, sample: &Sample) -> Self {
        let head = self
            .detector()
            .map_or_else(|_| self.head.clone(), |it| Head::Detector(it.for_sample(sample)));
        let running =
            Running { now: self.running.now.or_else(|| sample.latest_time()), ..self.running };
        Self { head, running, ..self.clone() }
    }

    /// What it is for.
    pub fn task(&self) -> Task {
        self.task
    }

    /// Its classifier, unless it has no labels to predict.
    pub fn classifier(&self) -> Result<&Classifier> {
        let lacking = match self.task {
            Task::Labels => return Ok(&self.voters),
            Task::Anomalies => "this model was learned without labels",
            Task::Outputs => "this model gives outputs and no labels",
        };
        Err(Error::Unsupported(format!("{lacking}; learn one from traces with two or more labels")))
    }

    /// Its detector, unless it gives no probabilities of traces.
    pub fn detector(&self) -> Result<&Detector> {
        let Head::Detector(detector) = &self.head else {
            return Err(Error::Unsupported(
                "this model gives no scores; learn one from traces with one label or none".into(),
            ));
        };
        Ok(detector)
    }

    /// Its transducer, unless its members are not Mealy machines.
    pub fn transducer(&self) -> Result<&Transducer> {
        let Head::Transducer(transducer) = &self.head else {
            return Err(Error::Setting(
                "the model has no outputs; learn it with --slash output or --output-column".into(),
            ));
        };
        Ok(transducer)
    }

    /// The names of the symbols.
    pub fn alphabet(&self) -> &Names {
        &self.ensemble().alphabet
    }

    /// The symbol called `name`, or [`Symbol::UNKNOWN`].
    pub fn symbol(&self, name: &str) -> Symbol {
        self.ensemble().symbol(name)
    }

    /// The names of the labels. FlexFringe's formats need a label on every trace, so a model
    /// without labels lists one for the traces that it accepts and one for those that it rejects.
    pub fn labels(&self) -> &Names {
        &self.ensemble().labels
    }

    /// The label of a trace that leaves an automaton, or ends in a state without a label.
    pub fn rejecting_label(&self) -> Label {
        self.ensemble().rejecting
    }

    /// The names of the outputs. Only a transducer has any.
    pub fn outputs(&self) -> &Names {
        static NONE: LazyLock<Names> = LazyLock::new(Names::default);
        self.transducer().map_or(&NONE, Transducer::outputs)
    }

    /// The automata. There is at least one.
    pub fn members(&self) -> &[Automaton] {
        self.ensemble().automata()
    }

    /// Each member's weight in the vote. Only their ratios matter.
    pub fn weights(&self) -> &[f64] {
        self.ensemble().weights()
    }

    /// The member that FlexFringe sees, and that drawings show.
    pub fn representative(&self) -> &Automaton {
        self.ensemble().representative()
    }

    /// The position of the [`representative`](Self::representative) among the members.
    pub fn representative_index(&self) -> usize {
        self.ensemble().members.representative
    }

    /// The settings that it was learned with, or the defaults if it was made without any. Read
    /// traces with these to have them cut as in training.
    pub fn settings(&self) -> &Settings {
        &self.record.settings
    }

    /// The vote on each trace of `sample`, as from [`Classifier::predict`]. A model without labels
    /// answers with the [rejecting label](Self::rejecting_label) unless it accepts the trace.
    pub fn predict(&self, sample: &Sample) -> Vec<Prediction> {
        self.voters.predict(sample)
    }

    /// [`Transducer::replies`], if it has a transducer.
    pub fn replies(&self, sample: &Sample) -> Result<Vec<Vec<Reply>>> {
        Ok(self.transducer()?.replies(sample))
    }

    /// Whether it gives its training traces the anomaly scores that they had when they were held out.
    pub(crate) fn has_held_out_scores(&self) -> bool {
        self.detector().is_ok_and(|detector| !detector.training.is_empty())
    }

    /// Whether it gives labels whose probabilities are only shares of a vote.
    pub(crate) fn only_votes(&self) -> bool {
        self.task == Task::Labels && !self.voters.is_calibrated()
    }

    /// What explains its scores, or if it has none its labels.
    pub(super) fn explainer(&self) -> Explainer<'_> {
        self.detector().map_or_else(
            |_| self.voters.guarded_explainer(),
            |detector| detector.explainer(self.running),
        )
    }

    pub(crate) fn ensemble(&self) -> &Ensemble {
        &self.voters.ensemble
    }

    pub(crate) fn record(&self) -> &Record {
        &self.record
    }
}
