//! One trace, an event at a time, in a model of any kind.

use super::attributes::{Attributes, Remaining, Track};
use super::detector::Stage;
use super::reason::Spelled;
use super::verdict::{Judge, Running, Verdict};
use super::{ClassifierCursor, DetectorCursor, Model, Next, Probabilities, Reason, Score};
use crate::sample::NamedEvent;
use crate::{Error, Result, Symbol};

/// Follows a trace in a model's vote, and in its detector if it has one. Clone it to try several
/// continuations.
///
/// ```
/// use mergeforest::settings::Strategy;
/// use mergeforest::{Sample, Settings, learn};
///
/// let mut sample = Sample::default();
/// sample.push(Some("yes"), ["open", "close"])?;
/// sample.push(Some("no"), ["open"])?;
/// let model = learn(&sample, &Settings::for_strategy(Strategy::EvidenceDriven), &())?.model;
///
/// let mut cursor = model.start();
/// for (symbol, expected) in [("open", "no"), ("close", "yes")] {
///     cursor.push(model.symbol(symbol));
///     let label = cursor.probabilities().prediction().label;
///     assert_eq!(model.labels().name(label.0), expected);
/// }
/// # Ok::<(), mergeforest::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Cursor {
    model: Model,
    voters: ClassifierCursor,
    pub(super) detector: Option<DetectorCursor>,
    pub(super) track: Option<Track>,
    /// The position and name of each unknown symbol that came by name.
    unknown: Vec<(usize, Box<str>)>,
}

impl Model {
    /// A cursor at the empty trace.
    pub fn start(&self) -> Cursor {
        let (voters, track) = (self.voters.start(), self.voters.track());
        let detector = self.detector().ok().map(|detector| detector.start());
        Cursor { model: self.clone(), voters, detector, track, unknown: Vec::new() }
    }
}

impl Cursor {
    /// The model that it follows.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// The trace so far.
    pub fn word(&self) -> &[Symbol] {
        self.voters.word()
    }

    /// Adds `symbol` to the trace, without a time or values.
    pub fn push(&mut self, symbol: Symbol) {
        self.track.iter_mut().for_each(|track| track.push(symbol, None));
        self.advance(symbol, None);
    }

    /// Adds the symbol called `name`. A [`reason`](Self::reason) can name it even if it is unknown.
    pub fn push_name(&mut self, name: &str) {
        let symbol = self.model.symbol(name);
        self.track.iter_mut().for_each(|track| track.push(symbol, None));
        self.advance(symbol, Some(name));
    }

    /// Adds an event with its time and values. It is an error if one of those cannot be read, and the
    /// cursor then stays where it is.
    pub fn push_event(
        &mut self,
        NamedEvent { symbol: name, time, values }: NamedEvent<'_>,
    ) -> Result<()> {
        if time.is_some_and(|time| !time.is_finite()) {
            return Err(Error::Data("the time of an event must be a finite number".to_owned()));
        }
        let symbol = self.model.symbol(name);
        self.track.iter_mut().try_for_each(|track| track.push_named(symbol, time, values))?;
        let start =
            time.filter(|_| self.word().is_empty()).map(|time| Attributes::start(symbol, time));
        if start
            .zip(self.track.as_ref())
            .is_some_and(|(start, track)| track.attributes.suspects.contains(&start))
        {
            self.detector.iter_mut().for_each(DetectorCursor::hold_out);
        }
        self.advance(symbol, Some(name));
        Ok(())
    }

    fn advance(&mut self, symbol: Symbol, name: Option<&str>) {
        let unknown = name.filter(|_| symbol == Symbol::UNKNOWN);
        self.unknown.extend(unknown.map(|name| (self.voters.word().len(), name.into())));
        self.voters.push(symbol);
        self.detector.iter_mut().for_each(|detector| detector.push(symbol));
    }

    /// The probabilities of the labels if the trace ends here, or from an `early` model those of its final
    /// label. Merged machines may read the whole trace again for this.
    pub fn probabilities(&self) -> Probabilities {
        let automata = self.voters.probabilities();
        if let Some(track) = &self.track { track.correct_labels(automata) } else { automata }
    }

    /// [`DetectorCursor::log_probability`], if the model has a detector.
    pub fn log_probability(&self, symbol: Option<Symbol>) -> Option<f64> {
        Some(self.detector.as_ref()?.log_probability(symbol))
    }

    /// The `count` likeliest next events, if the model has a detector.
    pub fn next_events(&self, count: usize) -> Option<Vec<Next>> {
        Some(self.detector.as_ref()?.next_events_by(count, self.track.as_ref()))
    }

    /// The time that is left, if the model predicts that and the events came with all that it needs.
    pub fn remaining(&self) -> Option<Remaining> {
        self.track.as_ref()?.remaining()
    }

    /// The score of the trace if it ends here, if the model has a detector.
    pub fn score(&self) -> Option<Score> {
        Some(self.judge(Running::default())?.at(Stage::Finished).score)
    }

    /// Its score if it may still be running at the time `now`, as under [`Model::for_running`]. Unset, that is the
    /// time of its last event. A normal trace is flagged at no more than the stated rate, however often this is asked.
    pub fn running_score(&self, now: Option<f64>) -> Option<Score> {
        Some(self.judge(Running { open: true, now, watched: false })?.verdict().score)
    }

    /// As [`Model::reasons`], if the trace ends here. It reads the whole trace again.
    pub fn reason(&self) -> Reason {
        match self.judge(Running::default()) {
            Some(judge) => self.reason_for(&judge, &judge.at(Stage::Finished)),
            None => self.spelled(|trace| self.model.explainer()(trace)),
        }
    }

    /// The reason for its [`running_score`](Self::running_score).
    pub fn running_reason(&self, now: Option<f64>) -> Option<Reason> {
        let judge = self.judge(Running { open: true, now, watched: false })?;
        Some(self.reason_for(&judge, &judge.verdict()))
    }

    pub(crate) fn judge(&self, running: Running) -> Option<Judge<'_>> {
        let (detector, orders) = (self.model.detector().ok()?, self.detector.as_ref()?.orders());
        Some(Judge { detector, orders, track: self.track.as_ref(), running })
    }

    pub(crate) fn reason_for(&self, judge: &Judge<'_>, verdict: &Verdict) -> Reason {
        self.spelled(|trace| judge.reason(verdict, trace))
    }

    /// The name of the event at `position`, unless that is the end.
    pub(crate) fn name(&self, position: usize) -> Option<&str> {
        let symbol = self.word().get(position)?;
        let unknown = self.unknown.binary_search_by_key(&position, |entry| entry.0);
        Some(
            unknown.map_or_else(|_| self.model.alphabet().name(symbol.0), |at| &self.unknown[at].1),
        )
    }

    fn spelled(&self, explain: impl FnOnce(Spelled<'_>) -> Reason) -> Reason {
        explain(Spelled {
            word: self.word(),
            names: &|position| self.name(position).unwrap_or_default().to_owned(),
            reversed: self.model.settings().reading.reverse,
            track: self.track.as_ref(),
        })
    }
}
