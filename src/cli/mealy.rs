//! What `predict` and `evaluate` print for a model of Mealy machines.

use mergeforest::metrics::Conformance;
use mergeforest::sample::Trace;
use mergeforest::{CsvWriter, Model, Result, Sample};

use super::io;
use super::table::{self, figure};

/// The input and the recorded output at `position`. The output is empty if the file has none.
fn step<'a>(sample: &'a Sample, trace: Trace<'_>, position: usize) -> [&'a str; 2] {
    let output = trace.outputs.get(position).map_or("", |output| sample.outputs().name(output.0));
    [sample.alphabet().name(trace.symbols[position].0), output]
}

/// A row for each trace: whether it conforms, and else the first step that does not.
pub fn print_traces(model: &Model, sample: &Sample) -> Result<()> {
    let (deviations, unseen) = (model.deviations(sample)?, sample.unseen(model.alphabet()));
    io::print(|out| {
        let mut csv = CsvWriter::new(out);
        csv.cells(["row", "conforms", "position", "symbol", "output", "predicted_output"])?;
        csv.row(["probability", "id", "line", "unseen"])?;
        for (row, (trace, deviation)) in sample.iter().zip(deviations).enumerate() {
            csv.cell(row + 1)?.cell(u8::from(deviation.is_none()))?;
            if let Some(deviation) = deviation {
                csv.cell(deviation.position + 1)?.cells(step(sample, trace, deviation.position))?;
                csv.cell(model.outputs().name(deviation.expected.output.0))?;
                csv.number(Some(deviation.expected.probability), 6)?;
            } else {
                csv.cells([""; 5])?;
            }
            csv.cell(sample.id(trace).unwrap_or_default())?;
            csv.cell(trace.origin.line)?.cell(unseen[row])?.end_row()?;
        }
        csv.finish()
    })
}

/// A row for each step, with the output that the inputs so far predict.
pub fn print_steps(model: &Model, sample: &Sample) -> Result<()> {
    let replies = model.replies(sample)?;
    io::print(|out| {
        let mut csv = CsvWriter::new(out);
        csv.cells(["row", "position", "symbol", "output", "predicted_output", "probability"])?;
        csv.row(["id", "line", "unseen"])?;
        for (row, (trace, replies)) in sample.iter().zip(replies).enumerate() {
            for (position, reply) in replies.into_iter().enumerate() {
                let [input, output] = step(sample, trace, position);
                csv.cells([row + 1, position + 1])?.cells([input, output])?;
                csv.cell(model.outputs().name(reply.output.0))?;
                csv.number(Some(reply.probability), 6)?;
                csv.cell(sample.id(trace).unwrap_or_default())?.cell(trace.origin.line)?;
                csv.cell(u8::from(model.alphabet().number(input).is_none()))?.end_row()?;
            }
        }
        csv.finish()
    })
}

pub fn print_figures(model: &Model, sample: &Sample, json: bool) -> Result<()> {
    let found = Conformance::of(model, sample)?;
    if json {
        return io::print_json(&found);
    }
    let figures = [
        ("members", found.members.to_string()),
        ("states (mean)", figure(found.states, 1)),
        ("traces scored", found.traces.to_string()),
        ("steps scored", found.steps.to_string()),
        ("trace accuracy", figure(found.trace_accuracy, 4)),
        ("step accuracy", figure(found.step_accuracy, 4)),
        ("double fault", figure(found.double_fault, 4)),
        ("entropy", figure(found.entropy, 4)),
        ("agreement connectivity", figure(found.agreement_connectivity, 2)),
    ];
    let rows = figures.map(|(name, value)| vec![name.to_owned(), value]);
    io::print(|out| table::write(out, 1, &rows))
}
