//! `learn`, `predict` and `evaluate` for a mixture over records.

use std::io::Write;
use std::path::Path;

use mergeforest::files::{Outputs, Text, with_suffix};
use mergeforest::particle::{Columns, Estimate, Families, Forecast, Mixture, Record};
use mergeforest::settings::{Output, Strategy};
use mergeforest::store::Stored;
use mergeforest::traces::Purpose;
use mergeforest::{Error, Model, Result, Settings};

use super::io::{self, csv_field};
use super::progress::{self, Progress};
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

/// The records of `text`, which must have some, and all of the mixture's columns.
pub fn training_records(mixture: &Mixture, text: &Text) -> Result<Vec<Record>> {
    let (records, _) = mixture.fields().read(text, Purpose::Learn)?;
    if records.is_empty() {
        return Err(Error::Data(format!("{} has no records to learn from", text.name)));
    }
    Ok(records)
}

pub fn learn(train: &Path, prefix: &Path, settings: &Settings) -> Result<()> {
    if settings.run.output == Output::Dot {
        return Err(Error::Setting("a mixture has no automaton to draw; use output=json".into()));
    }
    let mut mixture = Mixture::new(settings, &Families::default())?;
    let records = training_records(&mixture, &io::text(train)?)?;
    let path = with_suffix(prefix, ".final.json");
    io::check_not_input(&path, train)?;
    Outputs::check(&path)?;

    progress::finish_on_interrupt();
    let learned = mixture.learn(&records, &settings.context(&Progress::new("learning")))?;
    mixture.save(&path)?;
    io::warn_of_twins(mixture.labels(), 0);
    if learned < records.len() {
        io::say("note: learning was stopped early; this is the model so far");
    }
    let (particles, classes) = (mixture.particles(), mixture.labels().len());
    io::say(format_args!(
        "mixture: {particles} particles and {classes} classes, from {learned} records"
    ));
    io::say(format_args!("wrote {}", path.display()));
    Ok(())
}

pub fn warn_of_absent(columns: &Columns, file: &str) {
    for name in columns.absent() {
        io::say(format_args!("note: {file} has no column `{name}`, so it counts as missing"));
    }
}

fn test_records(mixture: &Mixture, path: &Path) -> Result<Vec<Record>> {
    let text = io::text(path)?;
    let (records, columns) = mixture.fields().read(&text, Purpose::Predict)?;
    warn_of_absent(&columns, &text.name);
    Ok(records)
}

pub fn predict(mixture: &Mixture, path: &Path, settings: &Settings) -> Result<()> {
    let records = test_records(mixture, path)?;
    let forecasts = settings.context(&()).install(|| mixture.predict_all(&records))?;
    let mut classes: Vec<_> = mixture.labels().iter().zip(0..).collect();
    classes.sort();
    io::print(|out| {
        write!(out, "{FIRST_COLUMNS}")?;
        for (label, _) in &classes {
            write!(out, ",{}", csv_field(&format!("log_odds_{label}")))?;
        }
        write_estimate_columns(out, mixture)?;
        for (row, (record, forecast)) in (1..).zip(records.iter().zip(&forecasts)) {
            write_first_cells(out, mixture, row, record, forecast)?;
            for &(_, class) in &classes {
                write!(out, ",{}", decimals(forecast.log_odds(class)))?;
            }
            write_estimates(out, mixture, forecast)?;
        }
        Ok(())
    })
}

pub const FIRST_COLUMNS: &str =
    "row,label,predicted,probability,log_probability,anomaly_score,anomalous";

/// A cell with six decimals, which is empty where there is no number.
pub fn decimals(number: Option<f64>) -> String {
    number.map(|number| format!("{number:.6}")).unwrap_or_default()
}

/// The cells under [`FIRST_COLUMNS`].
pub fn write_first_cells(
    out: &mut impl Write,
    mixture: &Mixture,
    row: u64,
    record: &Record,
    forecast: &Forecast,
) -> std::io::Result<()> {
    let predicted = forecast.predicted();
    write!(
        out,
        "{row},{},{},{},{:.6},{:.6},{}",
        csv_field(record.label.as_deref().unwrap_or_default()),
        csv_field(predicted.map_or("", |(class, _)| &mixture.labels()[class])),
        decimals(predicted.map(|(_, probability)| probability)),
        forecast.log_probability,
        forecast.anomaly_score,
        u8::from(forecast.anomalous)
    )
}

/// Ends the header with three columns for each field of numbers.
pub fn write_estimate_columns(out: &mut impl Write, mixture: &Mixture) -> std::io::Result<()> {
    for name in mixture.fields().numeric().map(|field| &mixture.fields().names()[field]) {
        for part in ["estimate", "low", "high"] {
            write!(out, ",{}", csv_field(&format!("{part}_{name}")))?;
        }
    }
    writeln!(out)
}

/// Ends a row with the estimates of its missing numbers.
pub fn write_estimates(
    out: &mut impl Write,
    mixture: &Mixture,
    forecast: &Forecast,
) -> std::io::Result<()> {
    for field in mixture.fields().numeric() {
        let Some(Estimate { mean, low, high, .. }) = forecast.estimates[field] else {
            write!(out, ",,,")?;
            continue;
        };
        // Five digits of the interval's width, whatever the unit.
        let unit = (high - low).max(mean.abs() * 1e-9).max(1e-30);
        let places = (4.0 - unit.log10().floor()).max(0.0) as usize;
        write!(out, ",{mean:.places$},{low:.places$},{high:.places$}")?;
    }
    writeln!(out)
}

pub fn evaluate(mixture: &Mixture, path: &Path, settings: &Settings, json: bool) -> Result<()> {
    let records = test_records(mixture, path)?;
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
