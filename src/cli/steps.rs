//! The table of `predict --steps`: a row for each event.

use std::io::Write;

use mergeforest::model::Step;
use mergeforest::{CsvWriter, Result};

use super::io;
use super::rows::{Table, write_probability};

pub fn print(table: &Table<'_>) -> Result<()> {
    let steps = table.model.steps(table.sample, table.next)?;
    io::print(|out| write(out, table, steps))
}

fn write(
    out: &mut impl Write,
    table: &Table<'_>,
    steps: impl Iterator<Item = Vec<Step>>,
) -> std::io::Result<()> {
    let (labelled, sample) = (!table.model.is_detector(), table.sample);
    let mut csv = CsvWriter::new(out);
    csv.cells(["row", "position", "symbol"])?;
    csv.cells(["label", "predicted"].iter().filter(|_| labelled))?.cell("probability")?;
    if table.model.is_probabilistic() {
        csv.cells(["log_probability", "end_log_probability"])?;
    }
    csv.cells(["id", "line"])?.row(table.next_columns())?;

    for ((row, trace), steps) in table.rows.iter().zip(sample.iter()).zip(steps) {
        for ((position, symbol), step) in (1..).zip(trace.symbols).zip(steps) {
            csv.cells([row + 1, position])?.cell(sample.alphabet().name(symbol.0))?;
            match step.log_probability.filter(|_| !labelled) {
                Some(log) => write_probability(&mut csv, log.exp())?,
                None => {
                    csv.cells([table.own_label(trace), table.label(step.prediction.label)])?;
                    csv.number(Some(step.prediction.probability), 6)?;
                }
            }
            for log in step.log_probability.into_iter().chain(step.end_log_probability) {
                csv.number(Some(log), 6)?;
            }
            table.write_place(&mut csv, trace)?;
            table.write_next(&mut csv, &step.next)?;
            csv.end_row()?;
        }
    }
    csv.finish()
}
