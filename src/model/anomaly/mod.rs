//! How anomalous a trace is. `docs/anomalies.md` explains the method.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`profile`] | Sums up the surprises of a trace's steps |
//! | [`bags`] | How odd its symbols are in any order |
//! | [`ranks`] | From a score to a p-value |
//! | [`norms`] | The score |
//! | [`threshold`] | The score of a model that has no held-out traces to go by |
//! | [`fit`] | Fits all that to the held-out training traces |
//! | [`causes`] | What made a score high |

pub(super) mod bags;
mod causes;
mod fit;
mod norms;
mod profile;
mod ranks;
mod threshold;

use serde::{Deserialize, Serialize};

use self::bags::Bags;
pub(super) use self::bags::Contents;
use self::norms::Norms;
pub(super) use self::profile::Profile;
pub(crate) use self::ranks::Ranks;
use self::threshold::Threshold;
pub(crate) use self::threshold::top_thousandth;
use super::{Density, Model, Record};
use crate::{Error, Result, Sample, Symbol};

/// How usual a trace is.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Score {
    /// The natural logarithm of its probability, end of trace included. Always finite.
    pub log_probability: f64,
    /// Higher is more anomalous. It is about 0 for a typical trace of any length.
    pub anomaly_score: f64,
    /// The share of normal traces that score as high. A model of format version 1 has none, and
    /// neither has one of FlexFringe.
    pub p_value: Option<f64>,
    /// Whether that is at most `false-alarms`. Without a p-value, whether the score is above the
    /// model's [threshold](Model::anomaly_threshold).
    pub anomalous: bool,
    /// The position of the step at which it goes most wrong, from 0; its length if that is the end.
    pub most_surprising: usize,
}

/// The positions of the `count` highest of `anomaly_scores`, the highest first. Equals keep their order.
pub fn most_anomalous(anomaly_scores: impl IntoIterator<Item = f64>, count: usize) -> Vec<usize> {
    let mut ranked: Vec<_> = anomaly_scores.into_iter().enumerate().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    ranked.into_iter().take(count).map(|(position, _)| position).collect()
}

/// What turns the probabilities of a trace's steps into a [`Score`].
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Scorer {
    bags: Bags,
    #[serde(flatten)]
    rule: Rule,
    /// The lines of the training traces that look anomalous, the worst first.
    #[serde(skip)]
    suspects: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Rule {
    Ranked { norms: Norms },
    Fixed(Threshold),
}

impl Default for Rule {
    fn default() -> Self {
        Self::Fixed(Threshold::default())
    }
}

impl Scorer {
    /// The profile of no steps.
    pub(super) fn start(&self) -> Profile {
        Profile::new(self.norms().map_or(0.0, |norms| norms.allowance))
    }

    /// Adds `symbol` to the `contents` of a trace.
    pub(super) fn add(&self, contents: &mut Contents, symbol: Symbol) {
        self.bags.add(contents, symbol);
    }

    /// The score of a whole trace, flagged at the `rate` of false alarms.
    pub(super) fn score(&self, profile: &Profile, contents: &Contents, rate: f64) -> Score {
        let (log_probability, oddity) = (-profile.surprise, self.bags.oddity(contents));
        let most_surprising = self.worst_step(profile);
        match &self.rule {
            Rule::Ranked { norms } => {
                let anomaly_score = norms.score(profile, oddity);
                let p_value = norms.ranks.p_value(anomaly_score);
                let (anomalous, p_value) = (p_value <= rate, Some(p_value));
                Score { log_probability, anomaly_score, p_value, anomalous, most_surprising }
            }
            Rule::Fixed(fixed) => {
                let anomaly_score = fixed.score(profile, oddity.bag);
                let anomalous = anomaly_score > fixed.threshold;
                Score { log_probability, anomaly_score, p_value: None, anomalous, most_surprising }
            }
        }
    }

    pub(super) fn suits(&self, symbols: usize) -> bool {
        self.bags.suits(symbols)
            && match &self.rule {
                Rule::Ranked { norms } => norms.is_sound(),
                Rule::Fixed(fixed) => fixed.is_sound(),
            }
    }

    /// The position of the step at which a trace goes most wrong.
    fn worst_step(&self, profile: &Profile) -> usize {
        if self.norms().is_some() { profile.worst.start } else { profile.peak.0 }
    }

    fn norms(&self) -> Option<&Norms> {
        match &self.rule {
            Rule::Ranked { norms } => Some(norms),
            Rule::Fixed(_) => None,
        }
    }
}

impl Density {
    fn profile(&self, model: &Model, word: &[Symbol]) -> Profile {
        self.scorer().start().after(self.chances(model, word, 0.0))
    }

    fn score(&self, model: &Model, word: &[Symbol]) -> Score {
        let mut contents = Contents::default();
        word.iter().for_each(|&symbol| self.scorer().add(&mut contents, symbol));
        self.scorer().score(&self.profile(model, word), &contents, model.false_alarms())
    }
}

impl Model {
    /// How usual each trace of `sample` is, if the model is probabilistic.
    ///
    /// ```
    /// use mergeforest::{Sample, Settings, learn};
    ///
    /// let mut normal = Sample::default();
    /// for reads in (0..4).cycle().take(200) {
    ///     normal.push(None, ["open"].into_iter().chain(vec!["read"; reads]).chain(["close"]))?;
    /// }
    /// let model = learn(&normal, &Settings::default(), &())?.model;
    ///
    /// let mut today = Sample::default();
    /// today.push(None, ["open", "read", "close"])?;
    /// today.push(None, ["read", "close"])?;
    /// let scores = model.scores(&today).unwrap();
    /// assert!(!scores[0].anomalous && scores[1].p_value < Some(0.01));
    /// let reason = model.reasons(&today)[1].to_string();
    /// assert_eq!(reason, "at the start, expected `open` (100%), got `read`; never had `open`");
    /// # Ok::<(), mergeforest::Error>(())
    /// ```
    pub fn scores(&self, sample: &Sample) -> Option<Vec<Score>> {
        self.map_traces(sample, |density, word| density.score(self, word))
    }

    /// As [`scores`](Self::scores), for one trace that is given by the names of its symbols.
    pub fn score(&self, trace: impl IntoIterator<Item: AsRef<str>>) -> Option<Score> {
        let word: Vec<Symbol> = trace.into_iter().map(|name| self.symbol(name.as_ref())).collect();
        Some(self.density.as_ref()?.score(self, &word))
    }

    /// The share of normal traces that may be flagged: the setting `false-alarms`.
    pub fn false_alarms(&self) -> f64 {
        self.settings().false_alarms()
    }

    /// The same model, flagging at another `rate` of false alarms. `None` changes nothing. It is an
    /// error if the model gives no p-values.
    pub fn with_false_alarms(mut self, rate: Option<f64>) -> Result<Self> {
        let is_new = |&rate: &f64| Some(rate) != self.settings().learner.false_alarms;
        let Some(rate) = rate.filter(is_new) else { return Ok(self) };
        if self.held_out_scores().is_none() {
            return Err(Error::Setting(
                "false-alarms needs p-values, and this model gives none; learn one with this \
                 release from normal traces"
                    .to_owned(),
            ));
        }
        let Record { mut text, part, .. } = self.record;
        text.insert("false-alarms".to_owned(), rate.to_string());
        self.record = Record::new(text, part)?;
        Ok(self)
    }

    /// The [`Score::anomaly_score`] above which a trace is anomalous. It is infinite if there were
    /// too few training traces to flag any.
    pub fn anomaly_threshold(&self) -> Option<f64> {
        Some(match &self.density.as_ref()?.scorer().rule {
            Rule::Ranked { norms } => norms.ranks.threshold(self.false_alarms()),
            Rule::Fixed(fixed) => fixed.threshold,
        })
    }

    /// How many held-out scores its p-values rest on, if it gives p-values.
    pub fn held_out_scores(&self) -> Option<u64> {
        Some(self.density.as_ref()?.scorer().norms()?.ranks.count())
    }

    /// Whether it is probabilistic and learned from one label or none, so that its verdict on a
    /// trace is the flag and not a label.
    pub fn is_detector(&self) -> bool {
        let shown = self.representative();
        let tallies = shown.state_ids().flat_map(|state| shown.tallies(state));
        let mut labels = tallies.filter(|one| one.ends > 0 || one.passes > 0).map(|one| one.label);
        self.is_probabilistic() && labels.next().is_none_or(|first| labels.all(|l| l == first))
    }

    /// The lines of the training traces that look anomalous, the worst first. A file keeps none.
    pub(crate) fn suspects(&self) -> &[u32] {
        self.density.as_ref().map_or(&[], |density| &density.scorer().suspects)
    }
}
