//! The columns that several kinds of model have.

use super::data::Data;
use super::rows::{Datum, Results, Rows};
use crate::Label;
use crate::model::{Probabilities, Score};

/// Which case a row is about, and for a row of an event its position in that trace.
#[derive(Clone, Copy)]
pub(super) struct Subject {
    pub(super) case: usize,
    pub(super) position: usize,
}

/// A table that starts with the id of each case, and the subjects of its rows.
pub(super) fn of_cases<'a>(data: &'a Data<'_>) -> (Rows<'a>, Results<'a, Subject>) {
    with_ids(data, (0..data.len()).map(|case| Subject { case, position: 0 }))
}

/// A table of `subjects` that starts with their ids.
pub(super) fn with_ids<'a>(
    data: &'a Data<'_>,
    subjects: impl Iterator<Item = Subject> + Clone + 'a,
) -> (Rows<'a>, Results<'a, Subject>) {
    let (mut rows, subjects) = (Rows::new(subjects.clone().count()), Results::new(subjects));
    rows.add("id", &subjects, |it| data.place(it.case).0);
    (rows, subjects)
}

impl<'a> Rows<'a> {
    /// `predicted` and `probability`, and if `each` is set `probability_LABEL` for all `labels`.
    pub(super) fn add_labels(
        &mut self,
        votes: &Results<'a, Option<Probabilities>>,
        labels: Vec<&'a str>,
        each: bool,
    ) {
        let prediction = |vote: &Option<Probabilities>| Some(vote.as_ref()?.prediction());
        let names = labels.clone();
        self.add("predicted", votes, move |vote| Some(names[prediction(vote)?.label.index()]));
        self.add("probability", votes, move |vote| Some(prediction(vote)?.probability));
        for (label, name) in (0..).map(Label).zip(labels).filter(|_| each) {
            self.add(format!("probability_{name}"), votes, move |it| Some(it.as_ref()?.of(label)));
        }
    }

    /// The flag, and the numbers behind it.
    pub(super) fn add_scores(&mut self, scores: &Results<'a, Score>) {
        self.add("anomalous", scores, |score| score.anomalous);
        self.add("p_value", scores, |score| score.p_value.map(Datum::probability));
        self.add("anomaly_score", scores, |score| score.anomaly_score);
        self.add("log_probability", scores, |score| score.log_probability);
    }

    /// `row` and `line`, which say where a case stands in its file.
    pub(super) fn add_places(&mut self, data: &'a Data<'_>, subjects: &Results<'a, Subject>) {
        self.add("row", subjects, |it| data.row(it.case) + 1);
        self.add("line", subjects, |it| data.place(it.case).1);
    }
}
