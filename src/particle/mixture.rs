//! The learner: a filter, and what turns records into its input.

use std::collections::VecDeque;

use rand::seq::SliceRandom;

use super::automata;
use super::calibration::Calibration;
use super::course::Course;
use super::families::Families;
use super::family::{Draws, FieldContext, Value};
use super::filter::{Filter, Scene};
use super::forecast::Forecast;
use super::monitor::Scores;
use super::record::{Fields, Record};
use super::summary::FieldSummary;
use crate::error::quoted;
use crate::model::flag::Flag;
use crate::model::{Detector, Score};
use crate::settings::{Format, Strategy};
use crate::{Error, Finding, Model, Result, Settings, seed};

/// The most classes. More are a sign that the wrong column was named.
pub(super) const CLASSES: usize = 1000;

/// Unlabelled records wait until every class has this number of labelled ones. A model that knows
/// little would assign them to the wrong class, and then learn from its own mistakes. At most
/// [`WAITING`] records wait.
const ENOUGH_LABELS: u64 = 30;
const WAITING: usize = 2000;

/// Fading touches every count, so it is done only this many times in a half-life.
const FADES: u64 = 8;

/// A mixture over the fields of records, which can go on learning at any time. Under the strategy
/// `particle` it has one component and one field, the trace.
#[derive(Clone, Debug)]
pub struct Mixture {
    pub(super) settings: Settings,
    pub(super) fields: Fields,
    pub(crate) memory: Memory,
    pub(crate) filter: Filter,
    /// After a drift alarm, a second filter that has forgotten most of the past. See
    /// [`super::stream`].
    pub(crate) challenger: Option<Filter>,
    /// See [`model`](Self::model).
    pub(super) model: Option<Model>,
}

/// All that is learned outside the particles.
#[derive(Clone, Debug, Default)]
pub(crate) struct Memory {
    /// The records offered, whether or not they were learned from.
    pub(crate) records: u64,
    pub(crate) labels: Vec<String>,
    pub(crate) label_counts: Vec<u64>,
    pub(crate) summaries: Vec<FieldSummary>,
    pub(crate) waiting: VecDeque<(Record, f64)>,
    pub(crate) scores: Scores,
    pub(crate) course: Course,
    /// Without one, the filter's probabilities are given as they are.
    pub(crate) calibration: Option<Calibration>,
}

pub(super) fn scene<'a>(settings: &Settings, fields: &'a Fields, memory: &Memory) -> Scene<'a> {
    let (online, traces) = (&settings.online, settings.learner.strategy == Strategy::Particle);
    // `particle` has to find the structure of the traces. The automaton of a field only has to tell
    // components apart, so it is smaller and is revised less.
    let (states, sweeps) = if traces { (100, 60) } else { (8, 2) };
    let (states, buffer) = (online.states.unwrap_or(states), online.buffer);
    let context = |summary: &FieldSummary| {
        let ((mean, variance), tokens) = (summary.scale(), summary.tokens());
        FieldContext { mean, variance, tokens, states, buffer, sweeps, shared_base: !traces }
    };
    let components = match online.components {
        _ if traces => 1,
        Some(components) => components,
        None if fields.class.is_none() => 16,
        None if fields.numeric().next().is_none() => 1,
        None => 8,
    };
    Scene {
        blanks: &fields.blanks,
        contexts: memory.summaries.iter().map(context).collect(),
        classes: memory.labels.len().max(1),
        components,
        seed: settings.learner.seed,
    }
}

impl Mixture {
    /// A mixture over the `fields` of `settings` that has seen nothing, or under the strategy
    /// `particle` a learner of traces.
    pub fn new(settings: &Settings, families: &Families) -> Result<Self> {
        let mut settings = Settings::from_record(&settings.record())?;
        let fields = if settings.learner.strategy == Strategy::Particle {
            Fields::new(&["trace:pdfa".to_owned()], &Families::default())?
        } else {
            settings.learner.strategy = Strategy::Mixture;
            Fields::of(&settings, families)?
        };
        let summaries = vec![FieldSummary::default(); fields.names.len()];
        // The particles of `particle` are few, because each is revised at length.
        let usual = if settings.learner.strategy == Strategy::Particle { 4 } else { 8 };
        let filter = Filter::new(settings.learner.members.unwrap_or(usual));
        let memory =
            Memory { summaries, calibration: Some(Calibration::default()), ..Memory::default() };
        let mut mixture = Self { settings, fields, memory, filter, challenger: None, model: None };
        mixture.refresh_model()?;
        Ok(mixture)
    }

    /// For a learner of traces, the model that scores them and that its checkpoint holds. In a
    /// stream it is rebuilt at intervals, so it can lag a little behind what has been learned.
    pub fn model(&self) -> Option<&Model> {
        self.model.as_ref()
    }

    /// The model of a learner of traces, with all that it has learned up to now.
    pub fn to_model(&self) -> Result<Model> {
        if self.settings.learner.strategy != Strategy::Particle {
            return Err(Error::Unsupported("a mixture over records has no automata".to_owned()));
        }
        let Memory { summaries, course, .. } = &self.memory;
        let stale = self.refresh_period() as usize;
        automata::model(&self.filter, &summaries[0], &course.recent, stale, &self.settings)
    }

    pub(super) fn refresh_model(&mut self) -> Result<()> {
        if self.settings.learner.strategy == Strategy::Particle {
            self.model = Some(self.to_model()?);
        }
        Ok(())
    }

    /// The settings that shape it.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// The same mixture, flagging at another `rate` of false alarms. `None` changes nothing.
    pub fn with_false_alarms(mut self, rate: Option<f64>) -> Result<Self> {
        if rate.is_some() {
            self.settings.learner.false_alarms = rate;
            self.settings.check()?;
            // A fixed threshold cannot follow a rate, so the latest scores are ranked at once.
            if self.memory.scores.flag.ranks().is_none() {
                self.memory.scores.rank();
            }
            if self.flag().ranks().is_none() {
                self.refresh_model()?;
            }
            self.model = self.model.map(|model| model.with_false_alarms(rate)).transpose()?;
        }
        Ok(self)
    }

    /// What flags a record: the model's detector for a learner of traces, and else the latest
    /// scores.
    fn flag(&self) -> &Flag {
        self.detector().map_or(&self.memory.scores.flag, |detector| &detector.scorer.flag)
    }

    fn detector(&self) -> Option<&Detector> {
        self.model()?.detector().ok()
    }

    /// The anomaly score above which a record is flagged. It is infinite while there are too few
    /// scores to flag any.
    pub fn anomaly_threshold(&self) -> f64 {
        self.flag().threshold(self.settings.false_alarms())
    }

    /// A note if it has too few scores for its rate of false alarms.
    pub(crate) fn note_on_flag(&self) -> Option<Finding> {
        Finding::too_few(self.flag().ranks()?.count(), self.settings.false_alarms())
    }

    /// What it models.
    pub fn fields(&self) -> &Fields {
        &self.fields
    }

    /// The classes, in the order in which it met them.
    pub fn labels(&self) -> &[String] {
        &self.memory.labels
    }

    /// The number of particles.
    pub fn particles(&self) -> usize {
        self.filter.particles.len()
    }

    /// Learns from each of `records` once. Their order is taken to mean nothing, unless `halflife`
    /// is set: they are shuffled, and the labelled ones go first.
    ///
    /// Returns how many were learned, which is all unless `context` cuts it short.
    pub fn learn(&mut self, records: &[Record], context: &crate::Context<'_>) -> Result<usize> {
        let mut order = self.order(records.len());
        if self.settings.online.half_life.is_none() {
            order.sort_by_key(|&index| records[index].label.is_none());
        }
        let labelled = records.iter().filter(|record| record.label.is_some()).count();
        let records = order.into_iter().map(|index| &records[index]);
        let learned = context.install(|| self.pass(records, labelled, context))?;
        self.refresh_model().map(|()| learned)
    }

    /// What the mixture makes of `record`, without learning from it.
    pub fn predict(&self, record: &Record) -> Result<Forecast> {
        self.fields.check(record).map_err(Error::Data)?;
        Ok(self.judged(record, self.forecast(&self.filter, record, true)))
    }

    /// How many tokens of `record` it has not learned, or has forgotten.
    pub fn unseen(&self, record: &Record) -> usize {
        let fields = self.memory.summaries.iter().zip(&record.cells);
        fields.map(|(summary, cell)| summary.unknown(cell)).sum()
    }

    /// Records the format of its first feed, so that later files and feeds are read alike.
    pub(crate) fn record_format(&mut self, format: Format) {
        if self.memory.course.position.records() == 0 {
            self.settings.learned.format = format;
        }
    }

    /// The filter's `forecast` calibrated, with its flag. A trace gets the scores of the model.
    pub(super) fn judged(&self, record: &Record, mut forecast: Forecast) -> Forecast {
        if let Some(calibration) = &self.memory.calibration {
            calibration.apply(&mut forecast.classes, &self.memory.label_counts);
        }
        if let Some(((model, detector), trace)) =
            self.model().zip(self.detector()).zip(record.trace())
        {
            let word = Vec::from_iter(trace.iter().map(|name| model.symbol(name)));
            let Score { log_probability, anomaly_score, p_value, anomalous, .. } =
                detector.score(&word);
            let vote = model.voters.probabilities_of(&word).prediction();
            let accepted = Some(vote.label != model.rejecting_label());
            return Forecast {
                log_probability,
                anomaly_score,
                p_value,
                anomalous,
                accepted,
                ..forecast
            };
        }
        let (p_value, anomalous) =
            self.flag().judge(forecast.anomaly_score, self.settings.false_alarms());
        Forecast { p_value, anomalous, ..forecast }
    }

    /// The forecast of one filter, without its flag and estimates.
    pub(super) fn score(&self, filter: &Filter, record: &Record) -> Forecast {
        self.forecast(filter, record, false)
    }

    pub(super) fn forecast(&self, filter: &Filter, record: &Record, estimates: bool) -> Forecast {
        let scene = scene(&self.settings, &self.fields, &self.memory);
        Forecast::new(filter, &self.values(record), &scene, self.labels().len(), estimates)
    }

    pub(super) fn order(&self, records: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..records).collect();
        if self.settings.online.half_life.is_none() {
            order.shuffle(&mut seed::stream(self.settings.learner.seed, b"order   ", [0, 0]));
        }
        order
    }

    /// Learns from `records`, of which the number `labelled` have a label.
    pub(super) fn pass<R: std::borrow::Borrow<Record>>(
        &mut self,
        records: impl ExactSizeIterator<Item = R>,
        labelled: usize,
        context: &crate::Context<'_>,
    ) -> Result<usize> {
        let (total, mut done, mut labels_left) = (records.len(), 0, labelled);
        // A model of traces ranks its own scores, and a mixture needs only the last scores.
        let unscored = match self.settings.learner.strategy {
            _ if self.settings.online.downsample < 1.0 => 0,
            Strategy::Particle => total,
            _ => total.saturating_sub(2 * Scores::KEPT),
        };
        for record in records {
            if !context.go_on(done as f64 / total as f64)? && done > 0 {
                break;
            }
            let record = record.borrow();
            self.admit(record)?;
            labels_left -= usize::from(record.label.is_some());
            let calibrates = record.label.is_some() && labels_left < 2 * Calibration::MEMORY;
            let forecast =
                (calibrates || done >= unscored).then(|| self.score(&self.filter, record));
            forecast.iter().for_each(|forecast| self.calibrate(record, forecast));
            self.offer(record, forecast.filter(|_| done >= unscored).map(|of| of.anomaly_score));
            done += 1;
        }
        self.release(0);
        self.filter.revise(&scene(&self.settings, &self.fields, &self.memory), true);
        Ok(done)
    }

    /// Checks the filter's `forecast` against the label of `record`, before that is learned.
    pub(super) fn calibrate(&mut self, record: &Record, forecast: &Forecast) {
        if let (Some(class), Some(calibration)) = (self.class(record), &mut self.memory.calibration)
        {
            calibration.add(&forecast.classes, &self.memory.label_counts, class);
        }
    }

    /// Refuses a record that cannot be learned from.
    pub(super) fn admit(&self, record: &Record) -> Result<()> {
        self.fields.check(record).map_err(Error::Data)?;
        match &record.label {
            Some(label) if self.labels().len() >= CLASSES && self.class(record).is_none() => {
                Err(Error::Data(format!(
                    "the label {} is past the limit of {CLASSES} classes; name a column with \
                     fewer values as the class",
                    quoted(label)
                )))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn class(&self, record: &Record) -> Option<usize> {
        let label = record.label.as_ref()?;
        self.labels().iter().position(|known| known == label)
    }

    pub(super) fn values(&self, record: &Record) -> Vec<Option<Value>> {
        let fields = self.memory.summaries.iter().zip(&self.fields.blanks).zip(&record.cells);
        fields.map(|((summary, blank), cell)| summary.value(cell, blank.input())).collect()
    }

    /// Learns from `record` now, later or, when down-sampling, perhaps never.
    pub(super) fn offer(&mut self, record: &Record, anomaly_score: Option<f64>) {
        self.memory.records += 1;
        self.fade();
        let chance = self.chance(record, anomaly_score);
        anomaly_score.into_iter().for_each(|score| self.memory.scores.add(score));
        let place = [self.memory.records, 0];
        if Draws::new(self.settings.learner.seed, b"sample  ", place).uniform() >= chance {
            return;
        }
        // The weight makes up for the records that were passed over.
        let weight = 1.0 / chance;
        match (&self.fields.class, &record.label) {
            (None, _) => self.absorb(record, None, weight),
            (Some(_), Some(label)) => {
                let class = self.class(record).unwrap_or_else(|| self.add_class(label));
                self.memory.label_counts[class] += 1;
                self.absorb(record, Some(class), weight);
            }
            (Some(_), None) if self.settings.online.unlabelled > 0.0 => {
                let weight = weight * self.settings.online.unlabelled;
                if self.labels().is_empty() {
                    // This gives anomaly scores before any label. The first label resets the
                    // particles.
                    self.absorb(record, None, weight);
                }
                self.memory.waiting.push_back((record.clone(), weight));
            }
            (Some(_), None) => {}
        }
        let Memory { label_counts: counts, .. } = &self.memory;
        let ready = counts.len() > 1
            && (counts.iter().all(|&count| count >= ENOUGH_LABELS)
                || counts.iter().sum::<u64>() >= 10 * ENOUGH_LABELS * counts.len() as u64);
        self.release(if ready { 0 } else { WAITING });
    }

    /// The chance of learning from `record`. Labels are all kept while they are scarce.
    fn chance(&self, record: &Record, anomaly_score: Option<f64>) -> f64 {
        let (share, memory) = (self.settings.online.downsample, &self.memory);
        let labelled: u64 = memory.label_counts.iter().sum();
        let scarce = record.label.is_some()
            && ((labelled as f64) < share * memory.records as f64 / 2.0
                || self.class(record).is_none_or(|c| memory.label_counts[c] < ENOUGH_LABELS));
        match (anomaly_score, memory.scores.mean) {
            (Some(score), Some(mean)) if share < 1.0 && mean > 0.0 && !scarce => {
                (share * score / mean).clamp(share / 4.0, 1.0)
            }
            _ => 1.0,
        }
    }

    fn add_class(&mut self, label: &str) -> usize {
        if self.labels().is_empty() {
            self.filter = Filter::new(self.particles());
            self.start_afresh();
        }
        self.memory.labels.push(label.to_owned());
        self.memory.label_counts.push(0);
        self.labels().len() - 1
    }

    /// Drops all that was measured with a filter that has been replaced.
    pub(super) fn start_afresh(&mut self) {
        self.challenger = None;
        self.memory.course.alarms = Default::default();
        self.memory.course.recent.clear();
        self.memory.scores = Scores::default();
    }

    /// Learns from the unlabelled records that have waited longest, until `left` are left.
    fn release(&mut self, left: usize) {
        while self.memory.waiting.len() > left
            && let Some((record, weight)) = self.memory.waiting.pop_front()
        {
            if !self.labels().is_empty() {
                self.absorb(&record, None, weight);
            }
        }
    }

    fn filters(&mut self) -> impl Iterator<Item = &mut Filter> {
        [&mut self.filter].into_iter().chain(&mut self.challenger)
    }

    fn fade(&mut self) {
        let Some(half_life) = self.settings.online.half_life else { return };
        let period = half_life.div_ceil(FADES);
        if self.memory.records.is_multiple_of(period) {
            let factor = libm::exp2(-(period as f64) / half_life as f64);
            self.filters().for_each(|filter| filter.fade(factor));
        }
    }

    fn absorb(&mut self, record: &Record, class: Option<usize>, weight: f64) {
        let most = self.settings.online.vocabulary;
        for (field, cell) in record.cells.iter().enumerate() {
            if let Some(kept) = self.memory.summaries[field].make_room(most) {
                self.filters().for_each(|filter| filter.keep_tokens(field, &kept));
            }
            self.memory.summaries[field].add(cell, most);
        }
        let values = self.values(record);
        let scene = scene(&self.settings, &self.fields, &self.memory);
        for filter in [&mut self.filter].into_iter().chain(&mut self.challenger) {
            filter.learn(&values, class, weight, &scene);
        }
    }
}
