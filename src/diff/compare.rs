//! Chooses the comparison that suits two sides.

use super::difference::{Diff, MOST_DIFFERENCES};
use super::side::Side;
use super::{logs, machines};
use crate::error::listed;
use crate::model::Task;
use crate::text::file_names;
use crate::traces::Note;
use crate::{Error, Observer, Result, Settings};

/// Two alphabets are nearly disjoint if less than this share of each is in the other.
const LEAST_SHARED: f64 = 0.25;

/// Compares two `sides`, A and B. If the traces are `open`, they may be unfinished, and where they
/// end is not compared.
///
/// If both sides are traces from one source, the chance of any difference in the result is at most
/// the setting `false-alarms`.
pub fn diff(
    sides: &[Side; 2],
    settings: &Settings,
    open: bool,
    observer: &dyn Observer,
) -> Result<Diff> {
    settings.check()?;
    if let Some(empty) = sides.iter().filter_map(Side::sample).find(|sample| sample.is_empty()) {
        return Err(Error::Data(format!("{} has no traces to compare", empty.name())));
    }
    let names = file_names(&sides.each_ref().map(Side::name));
    let mut found = Diff { names: [0, 1].map(|side| names[side].clone()), ..Diff::default() };
    found.notes.extend(on_alphabets(sides));

    let (context, rate) = (settings.context(observer), settings.false_alarms());
    let are_traces = sides.iter().all(|side| side.sample().is_some());
    let is_log = |side: &Side| match side.task() {
        Task::Anomalies => true,
        Task::Labels => side.sample().is_some(),
        Task::Outputs => false,
    };
    context.install(|| match sides.each_ref().map(Side::task) {
        [Task::Outputs, Task::Outputs] => machines::outputs(sides, settings, &context, &mut found),
        [Task::Labels, Task::Labels] if are_traces => {
            machines::labels(sides, settings, rate / 2.0, &context.part(0.0, 0.7), &mut found)?;
            logs::compare(sides, settings, (rate / 2.0, open), &context.part(0.7, 1.0), &mut found)
        }
        [Task::Labels, Task::Labels] => {
            machines::labels(sides, settings, rate, &context, &mut found)
        }
        _ if sides.iter().all(is_log) => {
            logs::compare(sides, settings, (rate, open), &context, &mut found)
        }
        _ => Err(mismatch(sides)),
    })?;

    if are_traces {
        found.account.push(format!(
            "If both came from one source, the chance of any difference here would be at most {}%.",
            crate::math::rounded(100.0 * rate, 6)
        ));
    }
    if found.differences.len() >= MOST_DIFFERENCES {
        found.differences.truncate(MOST_DIFFERENCES);
        found.notes.push(Note::remark(format_args!(
            "the list stops at {MOST_DIFFERENCES} differences, and there may be more"
        )));
    }
    if context.cut_short() {
        found.notes.push(Note::warning("the comparison was cut short, and may lack differences"));
    }
    context.finish();
    Ok(found)
}

fn mismatch(sides: &[Side; 2]) -> Error {
    let [a, b] = sides.each_ref().map(|side| {
        let what = match (side.task(), side.sample()) {
            (Task::Outputs, Some(_)) => "has inputs with outputs",
            (Task::Outputs, None) => "is a Mealy machine",
            (Task::Labels, Some(_)) => "has labelled traces without outputs",
            (Task::Labels, None) => "is a classifier",
            (Task::Anomalies, Some(_)) => "is a log without outputs or different labels",
            (Task::Anomalies, None) => "is a model of a log without outputs or labels",
        };
        format!("{}, {what}", side.name())
    });
    let fix = match sides.iter().any(|side| side.task() == Task::Outputs) {
        true => {
            "both need outputs, which a file of traces gives with --slash output or --output-column"
        }
        false => "both need labels, which a table gives with --label-column",
    };
    Error::Data(format!("cannot compare the two: A, {a}, and B, {b}; {fix}"))
}

fn on_alphabets(sides: &[Side; 2]) -> Option<Note> {
    let [a, b] = sides.each_ref().map(Side::alphabet);
    let shared = a.iter().filter(|name| b.number(name).is_some()).count();
    ((shared as f64) < LEAST_SHARED * a.len().min(b.len()) as f64).then(|| {
        let first =
            [a, b].map(|names| listed(&Vec::from_iter(names.iter().take(3).map(From::from))));
        Note::remark(format_args!(
            "the two share only {shared} of their {} and {} symbols, such as {} against {}; check \
             that both are read from the same columns and spell their symbols alike",
            a.len(),
            b.len(),
            first[0],
            first[1]
        ))
    })
}
