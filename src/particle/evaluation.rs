//! How well a mixture does on records that it has not learned from.

use std::collections::BTreeMap;

use serde::Serialize;

use super::forecast::{Forecast, Guess};
use super::mixture::{Mixture, scene};
use super::record::Record;
use crate::error::quoted;
use crate::metrics::{Classification, Verdict, mean};
use crate::parallel;
use crate::{Error, Label, Result};

/// Regression is scored on at most this many records.
const REGRESSED: usize = 2000;

/// A mixture's figures on test records. One that is not defined there is `None`.
#[derive(Clone, Debug, PartialEq, Serialize)]

pub(crate) struct Evaluation {
    /// The number of particles.
    members: usize,
    /// The number of records.
    records: usize,
    /// Those without a label.
    unlabelled: usize,
    /// The share of labelled records whose likeliest class is right.
    accuracy: Option<f64>,
    /// The mean recall of the labels.
    balanced_accuracy: Option<f64>,
    /// See [`Classification::auc`].
    auc: Option<f64>,
    /// The mean of minus the log probability of a record's cells, in nats.
    log_loss: f64,
    /// The share of records that are anomalous.
    anomalous_share: f64,
    /// For each label, the share of its records that are predicted right.
    recall: BTreeMap<String, f64>,
    /// For each field of numbers, how well it is estimated from the others.
    regression: BTreeMap<String, Regression>,
}

/// How well a number is estimated when it is hidden.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]

struct Regression {
    /// The root of the mean squared error.
    rmse: f64,
    /// The share of true values within the 95% interval.
    coverage: f64,
}

impl Verdict for Forecast {
    fn label(&self) -> Option<Label> {
        Some(self.probabilities()?.prediction().label)
    }

    fn score(&self, label: Label) -> f64 {
        self.log_odds(label.index()).unwrap_or(0.0)
    }
}

impl Mixture {
    /// [`predict`](Self::predict) for each of `records`, in the caller's pool.
    pub fn predict_all(&self, records: &[Record]) -> Result<Vec<Forecast>> {
        parallel::map_range(records.len(), |index| self.predict(&records[index]))
            .into_iter()
            .collect()
    }

    /// How well `forecasts` classify the labelled ones among `records`, ranked by log odds.
    pub(crate) fn classification(
        &self,
        records: &[Record],
        forecasts: &[Forecast],
    ) -> Classification {
        let known = |name: &str| self.labels().iter().position(|l| l == name).map(Label::new);
        Classification::new(records.iter().map(|record| record.label.as_deref()), forecasts, known)
    }

    /// Scores the mixture on `records`.
    pub(crate) fn evaluation(&self, records: &[Record]) -> Result<Evaluation> {
        let forecasts = self.predict_all(records)?;
        let Some(log_loss) = mean(forecasts.iter().map(|forecast| -forecast.log_probability))
        else {
            return Err(Error::Data("there are no records to score".to_owned()));
        };
        if let Some(label) = records.iter().find_map(|record| record.label.as_ref())
            && records.iter().all(|record| self.class(record).is_none())
        {
            let (label, known) = (quoted(label), quoted(&self.labels().join(", ")));
            return Err(Error::Data(format!(
                "the records have labels such as {label} and the model {known}; spell them alike"
            )));
        }
        let Classification { cases, accuracy, balanced_accuracy, auc, recall } =
            self.classification(records, &forecasts);
        let anomalous = forecasts.iter().filter(|forecast| forecast.anomalous).count();
        Ok(Evaluation {
            members: self.particles(),
            records: records.len(),
            unlabelled: records.len() - cases,
            accuracy,
            balanced_accuracy,
            auc,
            log_loss,
            anomalous_share: anomalous as f64 / records.len() as f64,
            recall,
            regression: self.regression(records),
        })
    }

    fn regression(&self, records: &[Record]) -> BTreeMap<String, Regression> {
        let scene = &scene(&self.settings, &self.fields, &self.memory);
        let numeric = Vec::from_iter(self.fields.numeric());
        let stride = records.len().div_ceil(REGRESSED);
        let count = if numeric.is_empty() { 0 } else { records.len().div_ceil(stride) };
        let outcomes = parallel::map_range(count, |number| {
            let values = self.values(&records[number * stride]);
            let whole = self.filter.explain(&values, scene);
            let outcome = |&field: &usize| {
                let (value, context) = (values[field].as_ref()?, &scene.contexts[field]);
                let mut causes = whole.clone();
                causes.iter_mut().flatten().for_each(|it| it.leave_out(field, value, context));
                let guess = Guess::new(&causes, field, context)?;
                Some((guess.mean - value.number, guess.covers(value.number)?))
            };
            Vec::from_iter(numeric.iter().map(outcome))
        });
        let of_field = |(place, &field): (usize, &usize)| {
            let own = outcomes.iter().filter_map(|of_record| of_record[place]);
            let rmse = mean(own.clone().map(|(error, _)| error * error))?.sqrt();
            let coverage = mean(own.map(|(_, inside)| f64::from(u8::from(inside))))?;
            Some((self.fields.names[field].clone(), Regression { rmse, coverage }))
        };
        numeric.iter().enumerate().filter_map(of_field).collect()
    }
}
