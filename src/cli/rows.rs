//! The table of `predict`: a row for each trace.

use std::io::{Result, Write};

use mergeforest::model::{Answers, Next, Reason, Score};
use mergeforest::sample::Trace;
use mergeforest::{CsvWriter, Label, Model, Sample};

/// The traces to print, and the columns that were asked for.
pub struct Table<'a> {
    pub model: &'a Model,
    pub sample: &'a Sample,
    /// The position of each trace in its file, from 0.
    pub rows: &'a [usize],
    pub members: bool,
    pub explain: bool,
    pub next: usize,
}

impl Table<'_> {
    pub fn write(&self, out: &mut impl Write) -> Result<()> {
        let Self { model, sample, .. } = *self;
        let mut csv = CsvWriter::new(out);
        csv.row(self.header())?;

        let (predictions, scores) = (model.predict(sample), model.scores(sample));
        let reasons = self.explain.then(|| model.reasons(sample));
        let next = (self.next > 0).then(|| model.next_events(sample, self.next)).flatten();
        let unseen = sample.unseen(model.alphabet());
        let mut blocks = model.answers(sample);
        let mut block: Option<Answers<'_>> = None;
        for (at, (trace, prediction)) in sample.iter().zip(predictions).enumerate() {
            let score = scores.as_ref().map(|all| all[at]);
            let reason = reasons.as_ref().map(|all| &all[at]);
            csv.cell(self.rows[at] + 1)?;
            csv.cells([self.own_label(trace), self.label(prediction.label)])?;
            csv.number(Some(prediction.probability), 6)?;
            if let Some(score) = score {
                self.write_score(&mut csv, trace, score, reason)?;
            }
            if self.members {
                block =
                    block.filter(|block| block.traces().contains(&at)).or_else(|| blocks.next());
                let answers = block.iter().flat_map(|block| block.of_trace(at));
                csv.cells(answers.map(|label| self.label(label)))?;
            }
            self.write_place(&mut csv, trace)?;
            csv.cell(unseen[at])?;
            match (score, reason) {
                (Some(score), _) => write_p_value(&mut csv, score.p_value)?,
                (None, Some(reason)) => self.write_step(&mut csv, trace, reason)?,
                (None, None) => {}
            }
            csv.cells(reason)?;
            self.write_next(&mut csv, next.as_ref().map_or(&[], |all| &all[at]))?;
            csv.end_row()?;
        }
        csv.finish()
    }

    fn header(&self) -> impl Iterator<Item = String> {
        let (scores, explain) = (self.model.is_probabilistic(), self.explain);
        let columns = |wanted: bool, names: &'static str| {
            names.split(' ').filter(move |_| wanted).map(str::to_owned)
        };
        let members = if self.members { self.model.members().len() } else { 0 };
        columns(true, "row label predicted probability")
            .chain(columns(scores, "log_probability anomaly_score anomalous"))
            .chain(columns(scores && explain, "surprise_position surprise_symbol"))
            .chain((1..=members).map(|member| format!("member_{member}")))
            .chain(columns(true, "id line unseen"))
            .chain(columns(scores, "p_value"))
            .chain(columns(!scores && explain, "deciding_position deciding_symbol"))
            .chain(columns(explain, "reason"))
            .chain(self.next_columns())
    }

    fn write_score(
        &self,
        csv: &mut CsvWriter<impl Write>,
        trace: Trace<'_>,
        score: Score,
        reason: Option<&Reason>,
    ) -> Result<()> {
        csv.number(Some(score.log_probability), 6)?.number(Some(score.anomaly_score), 6)?;
        csv.cell(u8::from(score.anomalous))?;
        reason.map_or(Ok(()), |reason| self.write_step(csv, trace, reason))
    }

    /// The position and symbol of the step that a reason is about.
    fn write_step(
        &self,
        csv: &mut CsvWriter<impl Write>,
        trace: Trace<'_>,
        reason: &Reason,
    ) -> Result<()> {
        let symbol = trace.symbols.get(reason.position);
        let name = symbol.map_or("", |symbol| self.sample.alphabet().name(symbol.0));
        csv.cell(reason.position + 1)?.cell(name).map(drop)
    }

    /// The cells under `id` and `line`.
    pub fn write_place(&self, csv: &mut CsvWriter<impl Write>, trace: Trace<'_>) -> Result<()> {
        csv.cell(self.sample.id(trace).unwrap_or_default())?.cell(trace.origin.line).map(drop)
    }

    /// Two columns for each next event. There are no more events than the symbols and the end.
    pub fn next_columns(&self) -> impl Iterator<Item = String> + use<> {
        let ranks = 1..=self.next.min(self.model.alphabet().len() + 1);
        ranks.flat_map(|rank| [format!("next_{rank}"), format!("next_probability_{rank}")])
    }

    pub fn write_next(&self, csv: &mut CsvWriter<impl Write>, events: &[Next]) -> Result<()> {
        events.iter().try_for_each(|event| {
            csv.cell(event.symbol.map_or("", |symbol| self.model.alphabet().name(symbol.0)))?;
            write_probability(csv, event.probability)
        })
    }

    pub fn own_label(&self, trace: Trace<'_>) -> &str {
        trace.label.map_or("", |label| self.sample.labels().name(label.0))
    }

    pub fn label(&self, label: Label) -> &str {
        self.model.labels().name(label.0)
    }
}

pub fn write_p_value(csv: &mut CsvWriter<impl Write>, p_value: Option<f64>) -> Result<()> {
    match p_value {
        Some(p_value) => write_probability(csv, p_value),
        None => csv.cell("").map(drop),
    }
}

/// Six decimals, or as many as it takes to show three digits.
pub fn write_probability(csv: &mut CsvWriter<impl Write>, probability: f64) -> Result<()> {
    let places = (2.0 - probability.log10().floor()).clamp(6.0, 30.0);
    csv.number(Some(probability), places as usize).map(drop)
}
