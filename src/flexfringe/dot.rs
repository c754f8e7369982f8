//! Draws an automaton for Graphviz, laid out as FlexFringe's dot files are.

use std::cmp::Reverse;
use std::io::{self, Write};

use super::View;
use crate::automaton::Color;

/// Writes `view`, largest states first. In an ensemble's members, accepting states are doubled.
pub fn write(out: &mut impl Write, view: View<'_>) -> io::Result<()> {
    let View { model, automaton, .. } = view;
    let doubles = model.settings().learner.strategy.greedy_heuristic().is_none();
    writeln!(out, "// produced with mergeforest // \ndigraph DFA {{")?;
    writeln!(out, "\t-1 [label=\"root\" shape=box];\n\t\tI -> -1;")?;
    let mut states: Vec<_> = view.states().map(|id| (id, automaton.states()[id.index()])).collect();
    states.sort_by_cached_key(|&(id, state)| (Reverse(automaton.visits(id)), state.id));
    for (id, state) in states {
        let (ends, passes) =
            (escaped(&view.counts(id, |t| t.ends)), escaped(&view.counts(id, |t| t.passes)));
        write!(
            out,
            "\t{0} [ label=\"{0} #{1} fin: {ends}\n path: {passes}",
            state.id,
            automaton.visits(id)
        )?;
        if model.is_probabilistic() {
            write!(out, "\n{} {}", automaton.passes(id), automaton.ends(id))?;
        }
        let style = if state.color == Color::Red { "" } else { " style=dotted" };
        let accepts = state.label.is_some_and(|label| label != model.rejecting_label());
        writeln!(
            out,
            "\" {style}, penwidth=1{}];",
            if doubles && accepts { ", peripheries=2" } else { "" }
        )?;
        for edge in automaton.edges(id).iter().filter(|edge| view.shows(edge.target)) {
            let symbol = escaped(model.alphabet().name(edge.symbol.0));
            write!(out, "\t\t{} -> {} [label=\"{symbol} ", state.id, automaton.id_of(edge.target))?;
            if model.is_probabilistic() {
                write!(out, "{} ", edge.count)?;
            }
            writeln!(out, "\" , penwidth=1 ];")?;
        }
    }
    writeln!(out, "}}")
}

/// `text` for the inside of a quoted string, in which Graphviz reads escapes and HTML entities.
fn escaped(text: &str) -> String {
    // Graphviz refuses a string of 16 KiB, and a state's holds two of these.
    const LONGEST: usize = 7000;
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
