//! Writes FlexFringe's `.result` table.
//!
//! States are the representative's. With several members, labels come from the vote and scores
//! from the whole ensemble.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;

use super::align::Move;
use super::route::{Router, last_state};
use crate::files::{Outputs, is_formula, with_suffix};
use crate::model::Probabilities;
use crate::model::classifier::Answers;
use crate::sample::Trace;
use crate::settings::Strategy;
use crate::{Label, Model, Result, Sample, Settings, Source, StateId, Symbol, traces};

/// The state of a trace that has left the automaton. FlexFringe writes -1, which is also its root.
const OUTSIDE: i32 = -2;

/// Predicts the traces in `source` into `PREFIX.result`, where the prefix is `outputfile` or else
/// `model_file`. Gives the paths that it wrote, and the traces.
pub fn save(
    model_file: &Path,
    model: &Model,
    source: Source<'_>,
    settings: &Settings,
) -> Result<(Vec<PathBuf>, Sample)> {
    let sample = traces::parse_with_data(source, settings)?;
    let path = path(model_file, settings.run.output_file.as_deref());
    let with_rows = settings.results.with_rows.then(|| (with_suffix(&path, ".csv"), true));
    let tables: Vec<_> = [(path, false)].into_iter().chain(with_rows).collect();
    settings.context(&()).install(|| {
        let mut outputs = Outputs::default();
        for (path, with_rows) in &tables {
            outputs.add(path, |out| write_table(out, model, &sample, settings, *with_rows))?;
        }
        outputs.commit()
    })?;
    Ok((tables.into_iter().map(|(path, _)| path).collect(), sample))
}

fn path(model_file: &Path, prefix: Option<&Path>) -> PathBuf {
    // One ini file often serves learning and predicting. Its prefix then only names the model, and
    // FlexFringe's users look for the table beside that.
    let names_model =
        |prefix: &Path| with_suffix(prefix, ".final.json").file_name() == model_file.file_name();
    match prefix.filter(|prefix| !names_model(prefix)) {
        Some(path) if path.extension().is_some_and(|end| end == "result") => path.to_owned(),
        prefix => with_suffix(prefix.unwrap_or(model_file), ".result"),
    }
}

/// Writes a row for each trace of `sample`.
pub fn write(
    out: &mut impl Write,
    model: &Model,
    sample: &Sample,
    settings: &Settings,
) -> io::Result<()> {
    write_table(out, model, sample, settings, false)
}

/// With `with_rows`, writes the variant that `result-csv` asks for.
fn write_table(
    out: &mut impl Write,
    model: &Model,
    sample: &Sample,
    settings: &Settings,
    with_rows: bool,
) -> io::Result<()> {
    let Settings { reading, results, .. } = settings;
    let groups = [
        (true, "row nr"),
        (with_rows, "last row nr"),
        (true, "abbadingo trace; state sequence; score sequence"),
        (reading.windows, "score per sw tail; score first sw tail"),
        (reading.windows, "root cause sw tail score; row nrs first sw tail"),
        (results.align, "alignment; num misaligned"),
        (results.trace, "sum scores; mean scores; min score"),
        (results.label, "trace type; type probability"),
        (results.label, "predicted trace type; predicted type probability"),
        (results.symbol, "next trace symbol; next symbol probability"),
        (results.symbol, "predicted symbol; predicted symbol probability"),
        (with_rows, "type"),
    ];
    let header = groups.into_iter().filter_map(|(wanted, columns)| wanted.then_some(columns));
    writeln!(out, "{}", Vec::from_iter(header).join("; "))?;

    let spelled = sample.spelled_in(model.alphabet());
    let strategy = model.settings().learner.strategy;
    // FlexFringe's rules score a single automaton that FlexFringe could have learned.
    let alone = model.members().len() == 1
        && ![Strategy::Forest, Strategy::Merged, Strategy::Hidden].contains(&strategy)
        && model.voters.blend.is_none();
    let detector = model.detector().ok().filter(|_| !alone && !results.align);
    let ensemble_scores = detector.map(|detector| detector.log_probabilities(sample));
    let mut table = Table {
        model,
        shown: sample,
        settings,
        router: Router::new(model, settings),
        with_rows,
        only_label: only_label(model),
        event_scores: FxHashMap::default(),
    };
    for answers in model.voters.answers(sample) {
        for row in answers.traces() {
            let trace = spelled.trace(row);
            let mut moves = table.router.route(trace.symbols);
            if let Some(scores) = ensemble_scores.as_ref().map(|scores| &scores[row]) {
                // An ensemble always scores the end of a trace, whatever `finalprob` says.
                moves.resize(scores.len(), table.router.end(&moves, trace.symbols));
                moves.iter_mut().zip(scores).for_each(|(step, &score)| step.score = score);
            }
            let fields = table.fields(row, trace, &moves, (!alone).then_some(&answers));
            writeln!(out, "{}", fields.join("; "))?;
        }
    }
    Ok(())
}

/// The label of all training traces, if they had one. Such a model also has a label to reject with.
fn only_label(model: &Model) -> Option<Label> {
    match model.representative().tallies(StateId::ROOT) {
        [only] if model.labels().len() <= 2 => Some(only.label),
        _ => None,
    }
}

/// The index, among all events of the file, of the event at `position` in `trace`.
fn event(trace: Trace<'_>, position: usize, reversed: bool) -> u32 {
    trace.origin.event + if reversed { trace.symbols.len() - 1 - position } else { position } as u32
}

struct Table<'a> {
    model: &'a Model,
    /// The traces as they were read, with their own names for symbols.
    shown: &'a Sample,
    settings: &'a Settings,
    router: Router<'a>,
    with_rows: bool,
    only_label: Option<Label>,
    /// For each event, its scores in the windows so far.
    event_scores: FxHashMap<u32, f64>,
}

impl Table<'_> {
    /// The fields of one row, in the order of the header.
    fn fields(
        &mut self,
        row: usize,
        trace: Trace<'_>,
        moves: &[Move],
        vote: Option<&Answers<'_>>,
    ) -> Vec<String> {
        let Self { model, shown, settings, .. } = *self;
        let (results, automaton) = (&settings.results, model.representative());
        let word = |(position, symbol): (usize, &Symbol)| {
            let event = event(trace, position, settings.reading.reverse);
            let data = shown.provenance.data.get(event as usize);
            // An output that came with attributes is among the data already.
            let output = shown.trace(row).outputs.get(position).filter(|_| !data.contains('/'));
            let output = output
                .map_or(String::new(), |output| format!("/{}", shown.outputs().name(output.0)));
            escaped(&[shown.alphabet().name(symbol.0), data, &output].concat())
        };
        let words: Vec<_> = shown.trace(row).symbols.iter().enumerate().map(word).collect();
        let label = shown.trace(row).label.map(|label| shown.labels().name(label.0));
        // FlexFringe gives traces the label 0 where a file has none at all.
        let missing = if shown.labels().is_empty() && !results.label { "0" } else { "?" };
        let label_cell = cell(label.unwrap_or(missing));
        let id =
            |state: StateId| settings.learner.root_id.rename(automaton.states()[state.index()].id);
        let mut scores = Vec::from_iter(moves.iter().map(|step| step.score));
        // An empty list would break FlexFringe's Python wrapper.
        scores.resize(scores.len().max(1), 0.0);

        let mut fields = Vec::from_iter(self.row_numbers(row, trace).iter().map(usize::to_string));
        fields.push(format!("\"{label_cell} {} {}\"", words.len(), words.join(" ")));
        fields.push(list(moves.iter().map(|step| step.state.map_or(OUTSIDE, id))));
        fields.push(list(scores.iter().copied().map(short)));
        if settings.reading.windows {
            let totals = self.add_event_scores(trace, moves);
            fields.push(list(totals.iter().copied().map(short)));
            fields.push(short(totals.first().copied().unwrap_or(0.0)));
            fields.push(format!("\"{}\"", guarded(words.first().map_or("", |word| word))));
            fields.push(format!("[{row},{}]", trace.origin.trace));
        }
        if results.align {
            fields.push(list(moves.iter().map(|step| u8::from(step.aligned))));
            fields.push(moves.iter().filter(|step| !step.aligned).count().to_string());
        }
        if results.trace {
            // Adding 0 turns a sum of -0 into 0.
            let sum = scores.iter().sum::<f64>() + 0.0;
            let least = scores.iter().copied().fold(0.0, f64::min);
            fields.extend([sum, sum / scores.len() as f64, least].map(short));
        }
        let end = last_state(moves);
        if results.label {
            let truth = label.and_then(|name| model.labels().number(name)).map(Label);
            let probabilities = match (self.only_label.filter(|_| end.is_some()), vote) {
                (Some(only), _) => Probabilities::new(vec![(only, 1.0)], 0.0, only),
                (None, Some(vote)) => vote.probabilities(row),
                (None, None) => self.probabilities(end),
            };
            let best = probabilities.prediction();
            let of_truth = truth.map_or(0.0, |truth| probabilities.of(truth));
            fields.extend([label_cell.clone(), short(of_truth)]);
            fields.extend([cell(model.labels().name(best.label.0)), short(best.probability)]);
        }
        if results.symbol {
            let likeliest = end.and_then(|state| self.router.likeliest(state));
            let name = likeliest.map_or("fin", |symbol| model.alphabet().name(symbol.0));
            fields.push(guarded(words.last().map_or("fin", |word| word)));
            fields.push(short(self.router.score(end, trace.symbols.last().copied())));
            fields.extend([cell(name), short(self.router.score(end, likeliest))]);
        }
        fields.extend(self.with_rows.then_some(label_cell));
        fields
    }

    /// `row nr`, and `last row nr` if the table has that column.
    fn row_numbers(&self, row: usize, trace: Trace<'_>) -> Vec<usize> {
        let place = |position: usize| {
            let event = trace.origin.event as usize + position;
            self.shown.provenance.places.get(event).map_or(event, |&place| place as usize)
        };
        match (self.with_rows, self.settings.reading.windows) {
            (false, _) => vec![row + 1],
            (true, false) => vec![row, row],
            (true, true) => vec![place(0), place(trace.symbols.len().saturating_sub(1))],
        }
    }

    /// Adds a window's scores to those of its events, and returns their totals.
    fn add_event_scores(&mut self, window: Trace<'_>, moves: &[Move]) -> Vec<f64> {
        let length = window.symbols.len();
        let reversed = self.settings.reading.reverse;
        let event = |position: usize| event(window, position, reversed);
        for step in moves.iter().filter(|step| step.position < length) {
            *self.event_scores.entry(event(step.position)).or_default() += step.score;
        }
        let total = |position| self.event_scores.get(&event(position)).copied().unwrap_or(0.0);
        (0..length).map(total).collect()
    }

    /// FlexFringe's rule for one automaton: the smoothed shares of the labels in the last state.
    fn probabilities(&self, end: Option<StateId>) -> Probabilities {
        let automaton = self.model.representative();
        let tallies = end.map_or(&[][..], |state| automaton.tallies(state));
        let correction = f64::from(self.settings.statistics.correction);
        let (labels, by_path) =
            (self.model.labels().len() as f64, self.settings.results.label_by_path);
        let totals =
            [end.map_or(0, |end| automaton.ends(end)), end.map_or(0, |end| automaton.passes(end))];
        let share = |count: u64, total: u64| match total as f64 + correction * labels {
            0.0 => 1.0 / labels,
            total => (count as f64 + correction) / total,
        };
        let probability = |ends, passes| match by_path {
            true => share(ends, totals[0]).midpoint(share(passes, totals[1])),
            false => share(ends, totals[0]),
        };
        let listed = tallies.iter().map(|it| (it.label, probability(it.ends, it.passes)));
        let listed = Vec::from_iter(listed);
        let predicted = match by_path {
            true => listed.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|entry| entry.0),
            false => end.and_then(|state| automaton.states()[state.index()].label),
        };
        let predicted = predicted.unwrap_or(self.model.rejecting_label());
        Probabilities::new(listed, probability(0, 0), predicted)
    }
}

/// A name that starts a field.
fn cell(name: &str) -> String {
    guarded(&escaped(name))
}

/// `text` with a leading `'` if a spreadsheet would run it as a formula.
fn guarded(text: &str) -> String {
    [if is_formula(text) { "'" } else { "" }, text].concat()
}

/// A name as a part of a field. Readers split rows at every `;`, whatever the quotes.
fn escaped(name: &str) -> String {
    let mut cell = String::with_capacity(name.len());
    for character in name.chars() {
        match character {
            ';' => cell.push_str("\\x3b"),
            '"' => cell.push_str("\"\""),
            control if control.is_control() => cell.extend(control.escape_default()),
            other => cell.push(other),
        }
    }
    cell
}

fn list(items: impl Iterator<Item = impl Display>) -> String {
    format!("[{}]", items.map(|item| item.to_string()).collect::<Vec<_>>().join(","))
}

/// A number with six significant digits, as C's `%g` prints it.
fn short(number: f64) -> String {
    let scientific = format!("{number:.5e}");
    let Some((digits, exponent)) = scientific.split_once('e') else { return scientific };
    match exponent.parse().unwrap_or(0) {
        -4..6 => scientific.parse().unwrap_or(number).to_string(),
        exponent => {
            format!("{}e{exponent:+03}", digits.trim_end_matches('0').trim_end_matches('.'))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::short;

    #[test]
    fn numbers_print_as_in_c() {
        let cases = [
            (0.0, "0"),
            (-1.829_150_2, "-1.82915"),
            (0.000_123_456_78, "0.000123457"),
            (0.000_012_5, "1.25e-05"),
            (999_999.5, "1e+06"),
            (f64::NEG_INFINITY, "-inf"),
        ];
        for (number, text) in cases {
            assert_eq!(short(number), text);
        }
    }
}
