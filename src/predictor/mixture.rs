//! The rows and figures of a mixture, and the rows of a stream.

use super::columns;
use super::data::Data;
use super::figures::Figures;
use super::interface::{Predictor, Scoring, Wanted};
use super::rows::{Datum, Results, Rows};
use crate::model::Task;
use crate::particle::{Estimate, Forecast, Mixture, Observation, Record};
use crate::traces::Purpose;
use crate::{Error, Model, Result, Settings, Source};

impl Predictor for Mixture {
    fn task(&self) -> Task {
        if self.fields().class().is_some() { Task::Labels } else { Task::Anomalies }
    }

    fn settings(&self) -> &Settings {
        self.settings()
    }

    fn label_names(&self) -> Vec<&str> {
        self.labels().iter().map(String::as_str).collect()
    }

    fn automata(&self) -> Result<&Model> {
        let lacking = || Error::Unsupported("this needs automata, and a mixture has none".into());
        self.model().ok_or_else(lacking)
    }

    fn threshold(&self) -> Option<f64> {
        Some(self.anomaly_threshold())
    }

    fn read(&self, source: Source<'_>, _: &Settings) -> Result<Data<'static>> {
        self.fields().read(source, Purpose::Predict).map(Data::from)
    }

    fn rows<'a>(&'a self, data: &'a Data<'_>, wanted: &Wanted) -> Result<Rows<'a>> {
        if wanted.members || wanted.explain || wanted.steps || wanted.remaining || wanted.next > 0 {
            let refusal =
                "--members, --explain, --next, --remaining and --steps are not for a mixture";
            return Err(Error::Setting(refusal.to_owned()));
        }
        let (records, (mut rows, subjects)) = (data.records(), columns::of_cases(data));
        let forecasts = self.add_forecasts(&mut rows, self.predict_all(&records)?, wanted);
        let mut classes: Vec<_> = self.labels().iter().zip(0..).collect();
        classes.sort();
        for (label, class) in classes {
            rows.add(format!("log_odds_{label}"), &forecasts, move |it| it.log_odds(class));
        }
        rows.add("label", &subjects, |it| data.label(it.case));
        rows.add_places(data, &subjects);
        rows.add("unseen", &subjects, move |it| self.unseen(&records[it.case]));
        Ok(rows)
    }

    fn evaluate(&self, data: &Data<'_>, scoring: &Scoring<'_>) -> Result<Figures> {
        let (task, records) = (Predictor::task(self), data.records());
        Ok(match scoring.brief {
            true => Figures::of(task, &self.classification(&records, &self.predict_all(&records)?)),
            false => Figures::of(task, &self.evaluation(&records)?),
        })
    }
}

/// A record of a feed that a mixture has just [observed](Mixture::observe).
#[derive(Clone, Copy, Debug)]
pub struct Observed<'a> {
    /// The id of its trace, if the feed has ids.
    pub id: Option<&'a str>,
    /// The line on which it starts.
    pub line: usize,
    /// The record.
    pub record: &'a Record,
    /// What the mixture made of it.
    pub observation: &'a Observation,
}

impl Mixture {
    /// The row that `stream` prints for the record that was `observed` last. Without one, the table
    /// has only its header.
    pub fn stream_row<'a>(&'a self, observed: Option<Observed<'a>>) -> Rows<'a> {
        let (mut rows, subject) = (Rows::new(observed.iter().len()), Results::new(observed));
        rows.add("id", &subject, |it| it.id);
        let forecasts = observed.iter().map(|it| it.observation.forecast.clone()).collect();
        let forecasts = self.add_forecasts(&mut rows, forecasts, &Wanted::default());
        if self.fields().class().is_some() {
            rows.add("log_odds", &forecasts, |it| it.log_odds(it.predicted()?.0));
        }
        rows.add("drift", &subject, |it| it.observation.drift.is_some());
        rows.add("label", &subject, |it| it.record.label.as_deref());
        rows.add("row", &subject, |_| Datum::Integer(self.position().records()));
        rows.add("line", &subject, |it| it.line);
        rows
    }

    /// Adds the class, the flag, and three columns for each field of numbers.
    fn add_forecasts<'a>(
        &'a self,
        rows: &mut Rows<'a>,
        forecasts: Vec<Forecast>,
        wanted: &Wanted,
    ) -> Results<'a, Forecast> {
        if self.fields().class().is_some() {
            let votes = Results::new(Vec::from_iter(forecasts.iter().map(Forecast::probabilities)));
            rows.add_labels(&votes, self.label_names(), wanted.probabilities);
        }
        rows.add_scores(&Results::new(Vec::from_iter(forecasts.iter().map(Forecast::score))));
        let forecasts = Results::new(forecasts);
        if self.model().is_some() {
            rows.add("accepted", &forecasts, |it| it.accepted);
        }
        for field in self.fields().numeric() {
            for (place, part) in ["estimate", "low", "high"].into_iter().enumerate() {
                let name = format!("{part}_{}", self.fields().names()[field]);
                rows.add(name, &forecasts, move |it| {
                    Some(cells(it.estimates[field]?)[place].clone())
                });
            }
        }
        forecasts
    }
}

/// An estimate and its interval, with five digits of the interval's width whatever the unit.
fn cells(Estimate { mean, low, high, .. }: Estimate) -> [Datum<'static>; 3] {
    let unit = (high - low).max(mean.abs() * 1e-9).max(1e-30);
    let places = (4.0 - unit.log10().floor()).max(0.0) as usize;
    [mean, low, high].map(|number| Datum::Number(number, places))
}
