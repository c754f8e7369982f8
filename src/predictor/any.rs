//! A model of whichever kind the settings or a file call for.

use std::ops::Deref;

use super::data::Data;
use super::interface::Predictor;
use crate::particle::{Families, Mixture};
use crate::settings::Strategy;
use crate::{Finding, Fit, Model, Observer, Result, Settings};

/// Any model that can be learned or loaded. It dereferences to its [`Predictor`].
#[derive(Clone, Debug)]
pub enum AnyModel {
    /// Automata that were learned all at once.
    Finished(Model),
    /// A learner that can go on: a mixture over records, or `particle` with its automata.
    Online(Box<Mixture>),
}

impl Deref for AnyModel {
    type Target = dyn Predictor;

    fn deref(&self) -> &Self::Target {
        match self {
            Self::Finished(model) => model,
            Self::Online(mixture) => mixture.model().map_or(&**mixture, |model| model),
        }
    }
}

impl From<Fit> for Fit<AnyModel> {
    fn from(fit: Fit) -> Self {
        fit.map(AnyModel::Finished)
    }
}

impl AnyModel {
    /// Learns from `data` as the command `learn` does, with any strategy.
    pub fn learn(
        data: &Data<'_>,
        settings: &Settings,
        observer: &dyn Observer,
    ) -> Result<Fit<Self>> {
        if settings.strategy_or(Strategy::Forest) != Strategy::Mixture {
            return crate::learn(data.sample()?, settings, observer).map(From::from);
        }
        let mut mixture = Mixture::new(settings, &Families::default())?;
        let records = mixture.learn(&data.records(), &settings.context(observer))?;
        let (particles, classes) = (mixture.particles(), mixture.labels().len());
        let mut findings = vec![Finding::Mixture { particles, classes, records }];
        findings.extend((records < data.len()).then_some(Finding::StoppedEarly));
        findings.extend(mixture.note_on_flag());
        Ok(Fit { findings, ..Fit::new(Self::Online(mixture.into())) })
    }

    /// Lets `mixture` learn from `data` in order, as the command `stream` does.
    pub fn observe(
        mut mixture: Mixture,
        data: &Data<'_>,
        context: &crate::Context<'_>,
    ) -> Result<Fit<Self>> {
        let (records, mut findings) = (data.records(), Vec::new());
        context.install(|| {
            for (done, record) in records.iter().enumerate() {
                if !context.go_on(done as f64 / records.len() as f64)? {
                    findings.push(Finding::StoppedEarly);
                    break;
                }
                let drift = mixture.observe(record)?.drift;
                findings.extend(drift.map(|since| mixture.drift(since, None)));
            }
            Ok(())
        })?;
        Ok(Fit { findings, ..Fit::new(Self::Online(mixture.into())) })
    }

    /// The same model, ready for parts of `data`: see [`Model::for_sample`].
    #[must_use]
    pub fn for_data(self, data: &Data<'_>) -> Self {
        match (self, data.sample()) {
            (Self::Finished(model), Ok(sample)) => Self::Finished(model.for_sample(sample)),
            (other, _) => other,
        }
    }

    /// The same model, for the traces of `data` that may be unfinished: see [`Model::for_running`]. `now` is
    /// a time as people write it.
    pub fn for_running(self, data: &Data<'_>, open: bool, now: Option<&str>) -> Result<Self> {
        if !open && now.is_none() {
            return Ok(self);
        }
        let (model, sample) = (self.automata()?, data.sample()?);
        Ok(Self::Finished(model.for_running(open, now.map(|text| sample.time(text)).transpose()?)))
    }

    /// The same model, marked in its file as one whose learning was interrupted. An online learner
    /// is never finished, and is not marked.
    #[must_use]
    pub fn unfinished(self) -> Self {
        if let Self::Finished(model) = self { Self::Finished(model.unfinished()) } else { self }
    }

    /// The same model, flagging at another `rate` of false alarms. `None` changes nothing.
    pub fn with_false_alarms(self, rate: Option<f64>) -> Result<Self> {
        Ok(match self {
            Self::Finished(model) => Self::Finished(model.with_false_alarms(rate)?),
            Self::Online(mixture) => Self::Online(mixture.with_false_alarms(rate)?.into()),
        })
    }
}
