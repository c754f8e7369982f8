//! Draws an automaton for Graphviz.
//!
//! The automaton of one of FlexFringe's heuristics is written as FlexFringe writes it. Any other
//! has counts, lines as wide as they are used, and its main path in blue.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::View;
use crate::StateId;
use crate::automaton::{Color, Edge};
use crate::diagram::caption::{Line, times, visible, wrapped};
use crate::diagram::{Detail, Diagram, MAIN, OTHER, Selection, has_labels, line_width};
use crate::settings::RootId;

const OPENING: &str = "// produced with mergeforest // \ndigraph DFA {";

/// The characters in a line of a label. A Mealy machine has more text side by side.
const COLUMNS: usize = 60;
const MEALY_COLUMNS: usize = 40;

/// Graphviz refuses a quoted string of 16 KiB, and a label may hold two texts of this length.
const LONGEST: usize = 7000;

/// Writes all of `view`, largest states first.
pub fn write(out: &mut impl Write, view: View<'_>) -> io::Result<()> {
    let is_flexfringes = view.model.settings().learner.strategy.greedy_heuristic().is_some();
    match !view.with_red || (is_flexfringes && !view.model.transducer().is_ok()) {
        true => write_as_flexfringe(out, view),
        false => write_in_detail(out, view, Detail::ALL),
    }
}

/// Writes so much of the view's automaton, and says what is left out.
pub fn write_in_detail(out: &mut impl Write, view: View<'_>, detail: Detail) -> io::Result<()> {
    writeln!(out, "{OPENING}\n\tgraph [fontname=Helvetica labeljust=l];")?;
    writeln!(out, "\tnode [fontname=Helvetica shape=box style=rounded];")?;
    writeln!(out, "\tedge [fontname=Helvetica color=\"{OTHER}\"];\n\tI [shape=point];")?;
    writeln!(out, "\t\tI -> {};", view.id_of(StateId::ROOT))?;
    let notes = match view.model.transducer().is_ok() {
        false => write_transitions(out, view, detail)?,
        true => write_mealy(
            out,
            &Diagram::of(view.model, view.automaton, Some(detail)),
            view.model.settings().learner.root_id,
        )?,
    };
    if !notes.is_empty() {
        writeln!(out, "\tlabel={};", label(notes))?;
    }
    writeln!(out, "}}")
}

/// A line for each state and transition. Gives the notes.
fn write_transitions(
    out: &mut impl Write,
    view: View<'_>,
    detail: Detail,
) -> io::Result<Vec<String>> {
    let View { model, automaton, .. } = view;
    let (selection, labelled) =
        (Selection::carrying(automaton, detail), has_labels(model, automaton));
    let edges = automaton.all_edges().iter();
    let most = edges.map(|edge| edge.count).max().unwrap_or(0);
    for id in largest_first(view).into_iter().filter(|&id| selection.has_state(id)) {
        let state = automaton.states()[id.index()];
        let name = if id == StateId::ROOT { "start".to_owned() } else { state.id.to_string() };
        let (text, is_final) = if labelled {
            let accepts = state.label.is_some_and(|label| label != model.rejecting_label());
            (text_of_state(view, id), accepts)
        } else if selection.shows_ends(id) {
            (format!("{name}\\nend{}", times(automaton.ends(id))), true)
        } else {
            (name, false)
        };
        let style = if state.color == Color::Red { "" } else { " style=dotted" };
        let rings = if is_final { " peripheries=2" } else { "" };
        writeln!(out, "\t{} [label=\"{text}\"{style}{rings}];", view.id_of(id))?;
        for edge in automaton.edges(id).iter().filter(|edge| selection.has(id, edge.symbol)) {
            let name = visible(model.alphabet().name(edge.symbol.0));
            let mut lines = wrapped(&name, COLUMNS);
            lines.iter_mut().rev().take(1).for_each(|last| *last += &times(edge.count));
            let pen = pen(line_width(edge.count, most), selection.is_main(id, edge.symbol));
            let target = view.id(edge.target);
            writeln!(out, "\t\t{} -> {target} [label={} {pen}];", view.id_of(id), label(lines))?;
        }
    }
    Ok(selection.omission().into_iter().collect())
}

/// The states with what is folded into them, and the arrows. Gives the notes.
fn write_mealy(
    out: &mut impl Write,
    diagram: &Diagram,
    root_id: RootId,
) -> io::Result<Vec<String>> {
    let texts = |lines: Vec<Line>| lines.iter().map(Line::text).collect::<Vec<_>>();
    for (place, state) in diagram.states.iter().enumerate() {
        let lines =
            [vec![diagram.name(place)], texts(diagram.rules(state, MEALY_COLUMNS))].concat();
        writeln!(out, "\t{} [label={}];", root_id.rename(state.id), label(lines))?;
    }
    for arrow in &diagram.arrows {
        let [from, to] =
            [arrow.from, arrow.to].map(|place| root_id.rename(diagram.states[place].id));
        let (label, pen) =
            (label(texts(arrow.lines(MEALY_COLUMNS))), pen(arrow.mealy_width(), arrow.main));
        writeln!(out, "\t\t{from} -> {to} [label={label} {pen}];")?;
    }
    let mut notes = texts(diagram.shared_loops(2 * COLUMNS));
    notes.extend(diagram.key_to_rules().map(str::to_owned).into_iter().chain(diagram.omission()));
    Ok(notes)
}

/// Graphviz keeps a heavy edge short and straight.
fn pen(width: f64, is_main: bool) -> String {
    let main = format!(" color=\"{MAIN}\" fontcolor=\"{MAIN}\" weight=100");
    format!("penwidth={width:.2}{}", if is_main { &main } else { "" })
}

/// A quoted label. Its lines start with a blank, which keeps them off a wide edge. Several are
/// flush left, and too many for one string make a sum of strings.
fn label(lines: Vec<String>) -> String {
    let ending = if lines.len() > 1 { "\\l" } else { "" };
    let (mut label, mut opened) = (String::from('"'), 0);
    for line in lines {
        if label.len() - opened > LONGEST {
            label += "\" + \"";
            opened = label.len();
        }
        label += &format!(" {}{ending}", escaped(&line));
    }
    label + "\""
}

fn write_as_flexfringe(out: &mut impl Write, view: View<'_>) -> io::Result<()> {
    let View { model, automaton, .. } = view;
    let root = view.id_of(StateId::ROOT);
    writeln!(out, "{OPENING}\n\t{root} [label=\"root\" shape=box];\n\t\tI -> {root};")?;
    for id in largest_first(view) {
        let state = automaton.states()[id.index()];
        write!(out, "\t{} [ label=\"{}", view.id_of(id), text_of_state(view, id))?;
        if view.with_counts {
            write!(out, "\n{} {}", automaton.passes(id), automaton.ends(id))?;
        }
        let style = if state.color == Color::Red { "" } else { " style=dotted" };
        writeln!(out, "\" {style}, penwidth=1];")?;
        for &Edge { symbol, target, count, .. } in automaton.edges(id) {
            if view.shows(target) {
                let symbol = escaped(model.alphabet().name(symbol.0));
                write!(out, "\t\t{} -> {} [label=\"{symbol} ", view.id_of(id), view.id(target))?;
                if view.with_counts {
                    write!(out, "{count} ")?;
                }
                writeln!(out, "\" , penwidth=1 ];")?;
            }
        }
    }
    writeln!(out, "}}")
}

fn largest_first(view: View<'_>) -> Vec<StateId> {
    let (automaton, mut states) = (view.automaton, view.states().collect::<Vec<_>>());
    states.sort_by_cached_key(|&id| {
        (Reverse(automaton.visits(id)), automaton.states()[id.index()].id)
    });
    states
}

/// Its id and its visits, and for each label those that end there and those that go on.
fn text_of_state(view: View<'_>, id: StateId) -> String {
    let (ends, passes) = (view.counts(id, |t| t.ends), view.counts(id, |t| t.passes));
    let (name, visits) = (view.id_of(id), view.automaton.visits(id));
    format!("{name} #{visits} fin: {}\n path: {}", escaped(&ends), escaped(&passes))
}

/// `text` for the inside of a quoted string, in which Graphviz reads escapes and HTML entities.
fn escaped(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            _ if escaped.len() > LONGEST => return escaped + "…",
            '"' | '\\' => escaped.extend(['\\', character]),
            '&' => escaped.push_str("&amp;"),
            '\n' => escaped.push_str("\\n"),
            control if control.is_control() => escaped.push(' '),
            other => escaped.push(other),
        }
    }
    escaped
}
