//! `learn`, `predict` and `evaluate` for a mixture over records.

use std::io::Write;
use std::path::Path;

use mergeforest::files::{Outputs, with_suffix};
use mergeforest::model::most_anomalous;
use mergeforest::particle::{Estimate, Families, Forecast, Mixture, Record};
use mergeforest::settings::{Output, Strategy};
use mergeforest::store::Stored;
use mergeforest::traces::Purpose;
use mergeforest::{CsvWriter, Error, Model, Result, Settings};

use super::io;
use super::progress::{self, Progress};
use super::rows::write_p_value;
use super::table::{self, figure};

pub fn is_asked_for(settings: &Settings) -> bool {
    settings.strategy_or(Strategy::Forest) == Strategy::Mixture
}

pub fn load(path: &Path) -> Result<Stored> {
    Stored::parse(&io::text(path)?, &Families::default())
}

/// The model in `path`, for a `command` that needs automata.
pub fn load_automata(path: &Path, command: &str) -> Result<Model> {
    match load(path)? {
        Stored::Automata(model) => Ok(*model),
        Stored::Mixture(_) => Err(Error::Data(format!(
            "{} is a mixture over records, which has no automata for {command}; use \
             `mergeforest predict` or `evaluate` on it, or learn from traces with particle",
            path.display()
        ))),
    }
}

pub fn learn(train: &Path, prefix: &Path, settings: &Settings) -> Result<()> {
    if settings.run.output == Output::Dot {
        return Err(Error::Setting("a mixture has no automaton to draw; use output=json".into()));
    }
    let mut mixture = Mixture::new(settings, &Families::default())?;
    let records = records(&mixture, train, Purpose::Learn)?;
    let path = with_suffix(prefix, ".final.json");
    io::check_not_input(&path, train)?;
    Outputs::check(&path)?;

    progress::finish_on_interrupt();
    let learned = mixture.learn(&records, &settings.context(&Progress::new("learning")))?;
    mixture.save(&path)?;
    if learned < records.len() {
        io::say("note: learning was stopped early; this is the model so far");
    }
    let (particles, classes) = (mixture.particles(), mixture.labels().len());
    io::say(format_args!(
        "mixture: {particles} particles and {classes} classes, from {learned} records"
    ));
    mixture.note_on_flag().iter().for_each(|note| io::say(format_args!("note: {note}")));
    io::say(format_args!("wrote {}", path.display()));
    Ok(())
}

fn records(mixture: &Mixture, path: &Path, purpose: Purpose) -> Result<Vec<Record>> {
    let (records, notes) = mixture.fields().read(io::source(path)?, purpose)?;
    notes.iter().for_each(io::say);
    Ok(records)
}

pub fn predict(
    mixture: &Mixture,
    path: &Path,
    settings: &Settings,
    top: Option<usize>,
) -> Result<()> {
    let mut reader = mixture.fields().open(io::source(path)?, Purpose::Predict)?;
    reader.take_notes().iter().for_each(io::say);
    let (records, places) = reader.read_all()?;
    let forecasts = settings.context(&()).install(|| mixture.predict_all(&records))?;
    let rows = match top {
        Some(count) => most_anomalous(forecasts.iter().map(|one| one.anomaly_score), count),
        None => (0..records.len()).collect(),
    };
    let mut classes: Vec<_> = mixture.labels().iter().zip(0..).collect();
    classes.sort();
    io::print(|out| {
        let mut csv = CsvWriter::new(out);
        let odds = classes.iter().map(|(label, _)| format!("log_odds_{label}"));
        csv.cells(FIRST_COLUMNS)?.cells(odds)?.cells(estimate_columns(mixture))?;
        csv.row(["id", "line", "unseen", "p_value"])?;
        for row in rows {
            let (place, record, forecast) = (&places[row], &records[row], &forecasts[row]);
            write_first_cells(&mut csv, mixture, row as u64 + 1, record, forecast)?;
            for &(_, class) in &classes {
                csv.number(forecast.log_odds(class), 6)?;
            }
            write_estimates(&mut csv, mixture, forecast)?;
            csv.cell(place.id.as_deref().unwrap_or_default())?;
            csv.cells([place.line, mixture.unseen(record)])?;
            write_p_value(&mut csv, forecast.p_value)?;
            csv.end_row()?;
        }
        csv.finish()
    })
}

pub const FIRST_COLUMNS: [&str; 7] =
    ["row", "label", "predicted", "probability", "log_probability", "anomaly_score", "anomalous"];

/// The cells under [`FIRST_COLUMNS`].
pub fn write_first_cells(
    csv: &mut CsvWriter<impl Write>,
    mixture: &Mixture,
    row: u64,
    record: &Record,
    forecast: &Forecast,
) -> std::io::Result<()> {
    let (class, probability) = forecast.predicted().unzip();
    csv.cell(row)?.cell(record.label.as_deref().unwrap_or_default())?;
    csv.cell(class.map_or("", |class| &mixture.labels()[class]))?.number(probability, 6)?;
    csv.number(Some(forecast.log_probability), 6)?.number(Some(forecast.anomaly_score), 6)?;
    csv.cell(u8::from(forecast.anomalous)).map(drop)
}

/// Three columns for each field of numbers.
pub fn estimate_columns(mixture: &Mixture) -> impl Iterator<Item = String> {
    let names = mixture.fields().numeric().map(|field| &mixture.fields().names()[field]);
    names.flat_map(|name| ["estimate", "low", "high"].map(|part| format!("{part}_{name}")))
}

/// The cells under the [`estimate_columns`], for a record's missing numbers.
pub fn write_estimates(
    csv: &mut CsvWriter<impl Write>,
    mixture: &Mixture,
    forecast: &Forecast,
) -> std::io::Result<()> {
    for field in mixture.fields().numeric() {
        let Some(Estimate { mean, low, high, .. }) = forecast.estimates[field] else {
            csv.cells([""; 3])?;
            continue;
        };
        // Five digits of the interval's width, whatever the unit.
        let unit = (high - low).max(mean.abs() * 1e-9).max(1e-30);
        let places = (4.0 - unit.log10().floor()).max(0.0) as usize;
        csv.cells([mean, low, high].map(|number| format!("{number:.places$}")))?;
    }
    Ok(())
}

pub fn evaluate(mixture: &Mixture, path: &Path, settings: &Settings, json: bool) -> Result<()> {
    let records = records(mixture, path, Purpose::Predict)?;
    let scores = settings.context(&()).install(|| mixture.evaluate(&records))?;
    if json {
        return io::print_json(&scores);
    }
    let row = |name: &str, value: String| vec![name.to_owned(), value];
    let mut rows = vec![
        row("particles", scores.members.to_string()),
        row("records", scores.records.to_string()),
        row("records without a label", scores.unlabelled.to_string()),
        row("accuracy", figure(scores.accuracy, 4)),
        row("balanced accuracy", figure(scores.balanced_accuracy, 4)),
        row("AUC", figure(scores.auc, 4)),
        row("log loss", figure(scores.log_loss, 4)),
        row("anomalous share", figure(scores.anomalous_share, 4)),
    ];
    for (label, &recall) in &scores.recall {
        rows.push(row(&format!("recall of {label}"), figure(recall, 4)));
    }
    for (name, regression) in &scores.regression {
        rows.push(row(&format!("RMSE of {name}"), figure(regression.rmse, 4)));
        rows.push(row(&format!("{name} within its interval"), figure(regression.coverage, 4)));
    }
    io::print(|out| table::write(out, 1, &rows))
}
