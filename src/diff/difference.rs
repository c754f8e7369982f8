//! The result of a comparison, as data and as a table.

use serde::Serialize;

use crate::draw::Diagram;
use crate::error::counted;
use crate::model::words::named;
use crate::sample::Trace;
use crate::traces::Note;
use crate::{Sample, Symbol};

/// The most differences that are listed. Each costs a pass over a log, and nobody reads more.
pub(super) const MOST_DIFFERENCES: usize = 200;

/// The most events of an example on either side of the place.
const EXAMPLE_REACH: usize = 20;

/// The most events of a path that are written out in words.
const WRITTEN_EVENTS: usize = 8;

/// The differences between two sides, A and B. It serialises as `diff --json` prints it.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Diff {
    /// The largest first. Between machines, that is the observed ones first and then the shortest.
    pub differences: Vec<Difference>,
    /// The names of the sides.
    #[serde(skip)]
    pub names: [String; 2],
    /// Sentences on what was compared, and on how far the result can be trusted.
    #[serde(skip)]
    pub account: Vec<String>,
    /// What the user may have to act on.
    #[serde(skip)]
    pub notes: Vec<Note>,
    /// Each drawing, with what it shows.
    #[serde(skip)]
    pub(crate) drawings: Vec<(&'static str, Diagram)>,
}

/// The kind of a [`Difference`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// Only B has the event at this place.
    New,
    /// Only A has it.
    Gone,
    /// The event comes next in another share of the cases.
    Share,
    /// The wait before the event is longer or shorter.
    Wait,
    /// The trace gets another label.
    Label,
    /// The input gets another output.
    Output,
}

/// What one side has at the place of a [`Difference`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Quantity {
    /// A share, or a median wait in seconds.
    Number(f64),
    /// A label or an output.
    Name(String),
    /// The machine has no such transition.
    Missing,
}

/// One change from A to B.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// What has changed.
    pub kind: Change,
    /// Events that lead from the start to the place.
    pub after: Vec<String>,
    /// The event there, or `None` for the end of the trace.
    pub event: Option<String>,
    /// What A has there.
    pub a: Quantity,
    /// What B has there.
    pub b: Quantity,
    /// Corrected for the number of places tested. Between two given machines there is none.
    pub p_value: Option<f64>,
    /// False if either side is only a guess of its model.
    pub observed: bool,
    /// The change in words.
    pub what: String,
    /// The place in words.
    pub place: String,
    /// In logs, about how many steps of an average trace the change affects.
    pub size: Option<f64>,
    /// For A and B, the steps or traces that show it.
    pub counts: [u64; 2],
    /// For A and B, the steps or traces that could have shown it.
    pub totals: [u64; 2],
    /// For A and B, a trace that comes to the place, if the side has one.
    pub examples: [Option<Example>; 2],
    /// `a` and `b` in words, with their counts.
    #[serde(skip)]
    pub(crate) cells: [String; 2],
}

/// A trace that comes to the place of a [`Difference`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Example {
    /// Its id, if the traces have ids.
    pub id: Option<String>,
    /// The line on which it starts.
    pub line: u32,
    /// Its events. Of a long trace, these are the ones near the place.
    pub events: Vec<String>,
    /// The number of its events that come before those.
    pub skipped: usize,
    /// The position among `events` of the step at the place. It is their number for the end.
    pub position: usize,
}

impl Example {
    pub(super) fn of(sample: &Sample, trace: Trace<'_>, position: usize) -> Self {
        let skipped = position.saturating_sub(EXAMPLE_REACH);
        let events = trace.symbols.iter().take(position + 1 + EXAMPLE_REACH).skip(skipped);
        let name = |symbol: &Symbol| sample.alphabet().name(symbol.0).to_owned();
        Self {
            id: sample.id(trace).map(str::to_owned),
            line: trace.origin.line,
            events: events.map(name).collect(),
            skipped,
            position: position - skipped,
        }
    }

    /// Its id, or else its line.
    pub fn name(&self) -> String {
        self.id.clone().unwrap_or_else(|| format!("line {}", self.line))
    }
}

impl Difference {
    /// An observed difference between the `answers` of two machines to an input, or without one to the
    /// trace `after`. Each side has the `counts` of the steps that show its answer, and of all.
    pub(super) fn of_machines(
        after: Vec<String>,
        input: Option<String>,
        answers: [Option<&str>; 2],
        counts: [[u64; 2]; 2],
    ) -> Self {
        let (kind, what) = match (input.as_deref().map(named), answers) {
            (None, _) => (Change::Label, "a trace that ends here has another label".to_owned()),
            (Some(input), [None, _]) => (Change::New, format!("{input} is new")),
            (Some(input), [_, None]) => (Change::Gone, format!("{input} is gone")),
            (Some(input), _) => (Change::Output, format!("{input} has another output")),
        };
        let cell = |side: usize| match (answers[side].map(named), counts[side]) {
            (None, _) => "no transition".to_owned(),
            (Some(name), [_, 0]) => name,
            (Some(name), [count, total]) => format!("{name} ({count} of {total})"),
        };
        let [a, b] = answers.map(|it| it.map_or(Quantity::Missing, |it| Quantity::Name(it.into())));
        Self {
            kind,
            event: input,
            a,
            b,
            p_value: None,
            observed: true,
            what,
            place: after_words(&after),
            after,
            size: None,
            counts: counts.map(|it| it[0]),
            totals: counts.map(|it| it[1]),
            examples: [None, None],
            cells: [0, 1].map(cell),
        }
    }

    /// How sure it is, in a word or a number.
    pub(crate) fn evidence(&self) -> String {
        match self.p_value {
            _ if !self.observed => "a guess".to_owned(),
            None => "exact".to_owned(),
            Some(..1e-6) => "p < 1e-6".to_owned(),
            Some(p_value) => format!("p = {}", crate::math::rounded(p_value, 1)),
        }
    }
}

impl Diff {
    /// The number of differences in words.
    pub fn headline(&self) -> String {
        let guessed = self.differences.iter().filter(|it| !it.observed).count();
        match (self.differences.len() - guessed, guessed) {
            (0, 0) => "No differences found".to_owned(),
            (all, 0) => counted(all, "difference"),
            (observed, _) => {
                format!("{}, and {guessed} guessed", counted(observed, "observed difference"))
            }
        }
    }

    pub(crate) fn has_examples(&self) -> bool {
        self.differences.iter().flat_map(|it| &it.examples).any(Option::is_some)
    }

    /// The header, and then a row of words for each difference.
    pub fn table(&self) -> Vec<Vec<String>> {
        let header = ["what changed", "where", "A", "B", "evidence", "examples in A; B"];
        let row = |it: &Difference| {
            let [a, b] = it.cells.clone();
            let name =
                |example: &Option<Example>| example.as_ref().map_or("-".into(), Example::name);
            let examples = it.examples.each_ref().map(name).join("; ");
            [it.what.clone(), it.place.clone(), a, b, it.evidence(), examples]
        };
        let rows = [header.map(str::to_owned)].into_iter().chain(self.differences.iter().map(row));
        rows.map(|row| row[..row.len() - usize::from(!self.has_examples())].to_vec()).collect()
    }
}

/// The place that `events` lead to, in words.
pub(super) fn after_words(events: &[String]) -> String {
    if events.is_empty() {
        return "at the start".to_owned();
    }
    let mut names = Vec::from_iter(events.iter().map(|name| named(name)));
    if let Some(excess @ 1..) = names.len().checked_sub(WRITTEN_EVENTS) {
        names.splice(2..3 + excess, [format!("({} more)", excess + 1)]);
    }
    format!("after {}", names.join(" "))
}

impl Quantity {
    /// The label or the output, if it is one.
    pub fn name(&self) -> Option<&str> {
        if let Self::Name(name) = self { Some(name) } else { None }
    }
}
