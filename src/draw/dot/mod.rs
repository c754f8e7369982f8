//! Draws an automaton for Graphviz.
//!
//! The automaton of one of FlexFringe's heuristics is written as FlexFringe writes it. Any other
//! has counts, lines whose width grows with their use, and its main path in blue.

pub(crate) mod wiki;

use std::cmp::Reverse;
use std::io::{self, Write};

use super::caption::Line;
use super::diagram::{Arrow, Diagram};
use super::pen::{OTHER, Pen};
use super::selection::{Detail, Selection};
use super::view::{Style, View};
use crate::StateId;
use crate::automaton::Edge;

/// The first line of a drawing.
pub(crate) const SIGNATURE: &str = "// produced with mergeforest // ";

/// The characters in a line of a label. A Mealy machine has more text side by side.
const COLUMNS: usize = 60;
const MEALY_COLUMNS: usize = 40;

/// Graphviz refuses a quoted string of 16 KiB, and a label may hold two texts of this length.
const LONGEST: usize = 7000;

/// Writes all of `view`, largest states first.
pub fn write(out: &mut impl Write, view: View<'_>) -> io::Result<()> {
    let is_flexfringes = view.model.settings().learner.strategy.greedy_heuristic().is_some();
    match !view.with_red || (is_flexfringes && view.style != Style::Mealy) {
        true => write_as_flexfringe(out, view),
        false => write_in_detail(out, view, Detail::ALL),
    }
}

/// Writes the view's automaton at the given `detail`, with a note on what is left out.
pub fn write_in_detail(out: &mut impl Write, view: View<'_>, detail: Detail) -> io::Result<()> {
    writeln!(out, "{SIGNATURE}\ndigraph DFA {{\n\tgraph [fontname=Helvetica labeljust=l];")?;
    writeln!(out, "\tnode [fontname=Helvetica shape=box style=rounded];")?;
    writeln!(out, "\tedge [fontname=Helvetica color=\"{OTHER}\"];\n\tI [shape=point];")?;
    writeln!(out, "\t\tI -> {};", view.id_of(StateId::ROOT))?;
    let diagram = match view.style {
        Style::Mealy => write_mealy(out, view, detail)?,
        Style::Labels | Style::Log => write_transitions(out, view, detail)?,
    };
    let notes = Vec::from_iter(texts(diagram.shared_loops(2 * COLUMNS)).chain(diagram.notes()));
    if !notes.is_empty() {
        writeln!(out, "\tlabel={};", label(notes))?;
    }
    writeln!(out, "}}")
}

/// Writes each state, followed by an edge for each of its transitions.
fn write_transitions(out: &mut impl Write, view: View<'_>, detail: Detail) -> io::Result<Diagram> {
    let (automaton, selection) = (view.automaton, Selection::carrying(view.automaton, detail));
    let arrows = selection.steps.iter().map(|step| Arrow::of(view.model, step));
    let diagram = Diagram::new(view, &selection, arrows.collect());
    let most_uses = automaton.all_edges().iter().map(|edge| edge.count).max().unwrap_or(0);
    for id in largest_first(view) {
        let Some(&place) = selection.places.get(&id) else { continue };
        let text = match diagram.rejecting {
            Some(_) => text_of_state(view, id),
            None => diagram.heading(place).join("\\n"),
        };
        let rings = if diagram.states[place].is_final() { " peripheries=2" } else { "" };
        writeln!(out, "\t{} [label=\"{text}\"{}{rings}];", view.id_of(id), style(view, id))?;
        for edge in automaton.edges(id) {
            if let Some(&position) = selection.positions.get(&(id, edge.symbol)) {
                let ends = [view.id_of(id), view.id(edge.target)];
                write_arrow(out, ends, &diagram.arrows[position], COLUMNS, most_uses)?;
            }
        }
    }
    Ok(diagram)
}

/// Writes the states with the transitions that are folded into them, and then the arrows.
fn write_mealy(out: &mut impl Write, view: View<'_>, detail: Detail) -> io::Result<Diagram> {
    let diagram = Diagram::of(view, Some(detail));
    let id = |place: usize| view.model.settings().learner.root_id.rename(diagram.states[place].id);
    for (place, state) in diagram.states.iter().enumerate() {
        let mut lines = diagram.heading(place);
        lines.extend(texts(diagram.rules(state, MEALY_COLUMNS)));
        writeln!(out, "\t{} [label={}];", id(place), label(lines))?;
    }
    for arrow in &diagram.arrows {
        write_arrow(out, [arrow.from, arrow.to].map(id), arrow, MEALY_COLUMNS, 0)?;
    }
    Ok(diagram)
}

fn write_arrow(
    out: &mut impl Write,
    [from, to]: [i32; 2],
    arrow: &Arrow,
    columns: usize,
    most_uses: u64,
) -> io::Result<()> {
    let label = label(texts(arrow.lines(columns)).collect());
    writeln!(out, "\t\t{from} -> {to} [label={label} {}];", Pen::of(arrow, most_uses).dot())
}

fn texts(lines: Vec<Line>) -> impl Iterator<Item = String> {
    lines.into_iter().map(|line| line.text())
}

fn style(view: View<'_>, state: StateId) -> &'static str {
    if view.is_red(state) { "" } else { " style=dotted" }
}

/// A quoted label. Each line starts with a space, which keeps it off a wide edge, and several lines
/// are aligned left. A label longer than `LONGEST` is written as a concatenation of strings.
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
    writeln!(
        out,
        "{SIGNATURE}\ndigraph DFA {{\n\t{root} [label=\"root\" shape=box];\n\t\tI -> {root};"
    )?;
    for id in largest_first(view) {
        write!(out, "\t{} [ label=\"{}", view.id_of(id), text_of_state(view, id))?;
        if view.with_counts {
            write!(out, "\n{} {}", automaton.passes(id), automaton.ends(id))?;
        }
        writeln!(out, "\" {}, penwidth=1];", style(view, id))?;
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

/// FlexFringe's text of a state: its id, its visits, and its counts by label.
fn text_of_state(view: View<'_>, id: StateId) -> String {
    let [ends, passes] = view.counts(id).map(|counts| escaped(&counts));
    format!("{} #{} fin: {ends}\n path: {passes}", view.id_of(id), view.automaton.visits(id))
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
            control if crate::text::is_invisible(control) => escaped.push(' '),
            other => escaped.push(other),
        }
    }
    escaped
}
