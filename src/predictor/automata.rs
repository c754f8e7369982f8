//! The rows and figures of a model of automata.

use super::columns::{self, Subject};
use super::data::Data;
use super::figures::Figures;
use super::interface::{Predictor, Scoring, Wanted, needs_scores};
use super::rows::{Datum, Results, Rows};
use crate::metrics::{self, Classification, Conformance, Detection};
use crate::model::{Deviation, Next, Remaining, Reply, Task, Transducer};
use crate::traces::{self, Purpose};
use crate::{Error, Label, Model, Result, Sample, Settings, Source};

impl Predictor for Model {
    fn task(&self) -> Task {
        self.task()
    }

    fn settings(&self) -> &Settings {
        self.settings()
    }

    fn label_names(&self) -> Vec<&str> {
        self.labels().iter().collect()
    }

    fn automata(&self) -> Result<&Model> {
        Ok(self)
    }

    fn threshold(&self) -> Option<f64> {
        Some(self.detector().ok()?.threshold())
    }

    fn read(&self, source: Source<'_>, settings: &Settings) -> Result<Data<'static>> {
        traces::parse(source, settings, Purpose::Predict).map(Data::from)
    }

    fn rows<'a>(&'a self, data: &'a Data<'_>, wanted: &Wanted) -> Result<Rows<'a>> {
        let sample = data.sample()?;
        let events = (0..sample.len()).flat_map(|case| {
            (0..sample.trace(case).symbols.len()).map(move |position| Subject { case, position })
        });
        let (rows, subjects) =
            if wanted.steps { columns::with_ids(data, events) } else { columns::of_cases(data) };
        let mut table = Table { model: self, data, sample, wanted: *wanted, rows, subjects };
        match self.transducer() {
            Ok(_) if wanted.members || wanted.explain || wanted.remaining || wanted.next > 0 => {
                let refusal =
                    "--members, --explain, --next and --remaining are not for a model with outputs";
                return Err(Error::Setting(refusal.to_owned()));
            }
            Ok(transducer) if wanted.steps => table.add_replies(transducer),
            Ok(transducer) => table.add_deviations(transducer)?,
            Err(_) if wanted.next > 0 && self.threshold().is_none() => return Err(needs_scores()),
            Err(_) if wanted.steps => table.add_steps()?,
            Err(_) => table.add_traces(),
        }
        if wanted.remaining {
            table.add_remaining(if wanted.steps {
                self.remaining_by_step(sample)?.concat()
            } else {
                self.remaining(sample)?
            });
        }
        Ok(table.finish())
    }

    fn evaluate(&self, data: &Data<'_>, scoring: &Scoring<'_>) -> Result<Figures> {
        let sample = &*data.sample()?.with_weights_as_copies()?;
        sample.check_labels()?;
        // Without labels to compare, a classifier that has scores too is tested on those.
        let scores_only = self.threshold().is_some() && sample.iter().all(|it| it.label.is_none());
        let task = scoring.task.unwrap_or(if scores_only { Task::Anomalies } else { self.task() });
        let figures = match task {
            Task::Anomalies => Figures::of(task, &Detection::of(self, sample, scoring.normal)?),
            _ if scoring.normal.is_some() => {
                let refusal = "--normal is for a model that was learned from one label or none";
                return Err(Error::Setting(refusal.to_owned()));
            }
            Task::Labels if scoring.brief => Figures::of(task, &Classification::of(self, sample)),
            Task::Labels => Figures::of(task, &metrics::evaluate(self, sample)?),
            Task::Outputs => Figures::of(task, &Conformance::of(self, sample)?),
        };
        let is_held_out = match task {
            Task::Anomalies => self.has_held_out_scores(),
            _ => !scoring.brief && self.held_out_figures(sample).is_some(),
        };
        Ok(match (self.overlap(sample), is_held_out) {
            (None, _) => figures,
            (Some(_), true) => figures.scored_on("training traces, held out"),
            (Some(_), false) => figures.scored_on("training traces"),
        })
    }
}

/// The rows of a model on a sample, as their columns are added.
struct Table<'a, 'd> {
    model: &'a Model,
    data: &'a Data<'d>,
    sample: &'a Sample,
    wanted: Wanted,
    rows: Rows<'a>,
    subjects: Results<'a, Subject>,
}

impl<'a> Table<'a, '_> {
    fn add_traces(&mut self) {
        let Self { model, data, sample, wanted, .. } = *self;
        let (classifier, detector) = (model.classifier().ok(), model.detector().ok());
        if let Some(classifier) = classifier {
            let votes = || classifier.probabilities(sample).into_iter().map(Some).collect();
            self.rows.add_labels(&Results::lazy(votes), model.label_names(), wanted.probabilities);
        }
        let judge = model.for_running(wanted.implies_open(), None);
        let (own, may_run) = (judge.clone(), judge.may_be_running(sample));
        let scores = Results::lazy(move || own.scores(sample).unwrap_or_default());
        if detector.is_some() {
            self.rows.add_scores(&scores);
        }
        let (name, rejecting) =
            (|label: Label| model.labels().name(label.0), model.rejecting_label());
        // Without labels, a vote only says whether the automata accept the trace.
        let answer = move |label: Label| match classifier {
            Some(_) => Datum::from(name(label)),
            None => Datum::from(label != rejecting),
        };
        if classifier.is_none() {
            let votes = Results::lazy(|| model.predict(sample));
            self.rows.add("accepted", &votes, move |vote| answer(vote.label));
        }
        if wanted.explain {
            self.add_reasons(judge, if detector.is_some() { "surprise" } else { "deciding" });
        }
        let next =
            Results::lazy(move || model.next_events(sample, wanted.next).unwrap_or_default());
        self.add_next(&next, |events| events);
        if wanted.members {
            let votes = Results::new(model.voters.answers(sample).flat_map(|block| {
                block.traces().map(move |trace| Vec::from_iter(block.of_trace(trace)))
            }));
            for member in 0..model.members().len() {
                self.rows
                    .add(format!("member_{}", member + 1), &votes, move |it| answer(it[member]));
            }
        }
        self.rows.add("label", &self.subjects, |it| data.label(it.case));
        if may_run && detector.is_some() {
            self.rows.add("running", &scores, |score| score.running);
        }
    }

    fn add_remaining(&mut self, times: Vec<Option<Remaining>>) {
        let times = Results::new(times);
        self.rows.add("remaining", &times, |it| it.map(|it| it.median));
        self.rows.add("remaining_low", &times, |it| it.map(|it| it.low));
        self.rows.add("remaining_high", &times, |it| it.map(|it| it.high));
    }

    /// The reason, and the position and symbol of its step in columns that start with `prefix`.
    fn add_reasons(&mut self, model: Model, prefix: &str) {
        let sample = self.sample;
        let reasons =
            Results::lazy(move || model.reasons(sample).into_iter().enumerate().collect());
        self.rows.add("reason", &reasons, |(_, reason)| Datum::Text(reason.to_string().into()));
        self.rows.add(format!("{prefix}_position"), &reasons, |(case, reason)| {
            position(sample, Subject { case: *case, position: reason.position })
        });
        self.rows.add(format!("{prefix}_symbol"), &reasons, |(case, reason)| {
            symbol(sample, Subject { case: *case, position: reason.position })
        });
    }

    fn add_steps(&mut self) -> Result<()> {
        let Self { model, data, sample, wanted, .. } = *self;
        let steps = Results::new(model.steps(sample, wanted.next)?.flatten());
        let (has_labels, has_scores) = (model.classifier().is_ok(), model.detector().is_ok());
        self.add_event();
        if has_labels {
            self.rows.add("predicted", &steps, |it| model.labels().name(it.prediction.label.0));
            self.rows.add("probability", &steps, |it| it.prediction.probability);
            self.rows.add("label", &self.subjects, |it| data.label(it.case));
        } else if has_scores {
            let probability = |log: f64| Datum::probability(log.exp());
            self.rows.add("probability", &steps, move |it| it.log_probability.map(probability));
        } else {
            self.rows.add("accepted", &steps, |it| it.prediction.label != model.rejecting_label());
        }
        if has_scores {
            self.rows.add("log_probability", &steps, |it| it.log_probability);
            self.rows.add("end_log_probability", &steps, |it| it.end_log_probability);
        }
        self.add_next(&steps, |step| &step.next);
        Ok(())
    }

    /// Two columns for each next event. There are no more events than the symbols and the end.
    fn add_next<T: 'a>(&mut self, results: &Results<'a, T>, events: fn(&T) -> &[Next]) {
        let alphabet = self.model.alphabet();
        for rank in 0..self.wanted.next.min(alphabet.len() + 1) {
            self.rows.add(format!("next_{}", rank + 1), results, move |result| {
                Some(alphabet.name(events(result).get(rank)?.symbol?.0))
            });
            self.rows.add(format!("next_probability_{}", rank + 1), results, move |result| {
                Some(Datum::probability(events(result).get(rank)?.probability))
            });
        }
    }

    fn add_event(&mut self) {
        let sample = self.sample;
        self.rows.add("position", &self.subjects, |&it| position(sample, it));
        self.rows.add("symbol", &self.subjects, |&it| symbol(sample, it));
    }

    fn add_replies(&mut self, transducer: &'a Transducer) {
        let sample = self.sample;
        let replies = Results::new(transducer.replies(sample).into_iter().flatten());
        self.add_event();
        self.add_reply(&replies, |&reply| Some(reply));
        self.rows.add("output", &self.subjects, |&it| output(sample, it));
    }

    /// Whether each trace conforms, and else the first step that does not.
    fn add_deviations(&mut self, transducer: &Transducer) -> Result<()> {
        let sample = self.sample;
        let found = Results::new(transducer.deviations(sample)?.into_iter().enumerate());
        let step = |&(case, first): &(usize, Option<Deviation>)| {
            Some(Subject { case, position: first?.position })
        };
        self.rows.add("conforms", &found, |(_, first)| first.is_none());
        self.rows.add("position", &found, move |it| Some(position(sample, step(it)?)));
        self.rows.add("symbol", &found, move |it| symbol(sample, step(it)?));
        self.rows.add("output", &found, move |it| output(sample, step(it)?));
        self.add_reply(&found, |(_, first)| Some(first.as_ref()?.expected));
        Ok(())
    }

    fn add_reply<T: 'a>(&mut self, results: &Results<'a, T>, reply: fn(&T) -> Option<Reply>) {
        let outputs = self.model.outputs();
        self.rows
            .add("predicted_output", results, move |it| Some(outputs.name(reply(it)?.output.0)));
        self.rows.add("probability", results, move |it| Some(reply(it)?.probability));
    }

    /// Adds where each row's events stand in the file, and how many of them the model does not
    /// know.
    fn finish(mut self) -> Rows<'a> {
        let Self { model, data, sample, wanted, .. } = self;
        self.rows.add_places(data, &self.subjects);
        let is_new = sample.alphabet().iter().map(|name| model.alphabet().number(name).is_none());
        let is_new = Vec::from_iter(is_new);
        self.rows.add("unseen", &self.subjects, move |&Subject { case, position }| {
            let symbols = sample.trace(case).symbols;
            let symbols = if wanted.steps { &symbols[position..=position] } else { symbols };
            symbols.iter().filter(|symbol| is_new[symbol.index()]).count()
        });
        self.rows
    }
}

/// The position of an event in the user's trace, from 1. The end is one past the last event, and in a
/// trace that was read backwards it is 0.
fn position(sample: &Sample, Subject { case, position }: Subject) -> usize {
    if sample.provenance.reversed {
        sample.trace(case).symbols.len() - position
    } else {
        position + 1
    }
}

/// The name of an event, unless the position is the end of the trace.
fn symbol(sample: &Sample, Subject { case, position }: Subject) -> Option<&str> {
    Some(sample.alphabet().name(sample.trace(case).symbols.get(position)?.0))
}

/// The recorded output of an event, if the sample has outputs.
fn output(sample: &Sample, Subject { case, position }: Subject) -> Option<&str> {
    Some(sample.outputs().name(sample.trace(case).outputs.get(position)?.0))
}
