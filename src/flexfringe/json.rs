//! Writes an automaton in the JSON dialect of FlexFringe's main branch.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use crate::automaton::{Color, StateTally};
use crate::draw::View;
use crate::{Label, StateId, Symbol};

/// Longer access traces are left out, or a chain of states would take quadratic space.
const LONGEST_TRACE: usize = 64;

#[derive(Serialize)]
struct Node<'a> {
    id: i32,
    source: i32,
    label: String,
    size: u64,
    level: usize,
    style: &'a str,
    isred: u8,
    issink: u8,
    isblue: u8,
    trace: String,
    data: Data<'a>,
}

#[derive(Serialize)]
struct Data<'a> {
    final_counts: BTreeMap<u32, u64>,
    path_counts: BTreeMap<u32, u64>,
    total_final: u64,
    total_paths: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    trans_counts: Option<BTreeMap<&'a str, String>>,
}

#[derive(Serialize)]
struct Edge<'a> {
    id: String,
    source: String,
    target: String,
    name: &'a str,
    appearances: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<&'a str>,
    /// The training steps of each output, if it has several.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    outputs: BTreeMap<&'a str, u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    guessed: bool,
}

/// Writes `view` as a plain FlexFringe model.
pub fn write(out: &mut impl Write, view: View<'_>) -> io::Result<()> {
    write_with(out, view, None::<&()>)
}

/// Writes `view` with a node or an edge on each line, and then `ensemble` under our own key.
pub(crate) fn write_with(
    out: &mut impl Write,
    view: View<'_>,
    ensemble: Option<&impl Serialize>,
) -> io::Result<()> {
    let writer = Writer::new(view);
    let types: Vec<&str> =
        writer.types.iter().map(|label| view.model.labels().name(label.0)).collect();
    out.write_all(b"{\n\"types\": ")?;
    serde_json::to_writer(&mut *out, &types)?;
    out.write_all(b",\n\"alphabet\": ")?;
    serde_json::to_writer(&mut *out, &view.model.alphabet().iter().collect::<Vec<_>>())?;
    list(out, "nodes", view.states().map(|state| writer.node(state)))?;
    list(out, "edges", view.states().flat_map(|state| writer.edges(state)))?;
    if let Some(ensemble) = ensemble {
        out.write_all(b",\n\"mergeforest\": ")?;
        serde_json::to_writer(&mut *out, ensemble)?;
    }
    out.write_all(b"\n}\n")
}

fn list(
    out: &mut impl Write,
    key: &str,
    items: impl Iterator<Item = impl Serialize>,
) -> io::Result<()> {
    write!(out, ",\n\"{key}\": [")?;
    for (position, item) in items.enumerate() {
        out.write_all(if position == 0 { b"\n  " } else { b",\n  " })?;
        serde_json::to_writer(&mut *out, &item)?;
    }
    out.write_all(b"\n]")
}

struct Writer<'a> {
    view: View<'a>,
    types: Vec<Label>,
    /// For each label, its position in `types`.
    positions: Vec<u32>,
    /// For each state, the last step of a shortest path to it.
    entries: Vec<Option<(StateId, Symbol)>>,
}

impl<'a> Writer<'a> {
    fn new(view: View<'a>) -> Self {
        let View { model, automaton, .. } = view;
        let rejecting = model.rejecting_label();
        let mut types: Vec<Label> = (0..model.labels().len()).map(Label::new).collect();
        if view.with_counts && automaton.all_tallies().iter().all(|it| it.label != rejecting) {
            types.retain(|&label| label != rejecting);
        } else if automaton.states().iter().any(|state| state.label.is_none()) {
            // FlexFringe gives the first type to a state without a label, where we reject.
            types.sort_by_key(|&label| label != rejecting);
        }
        let mut positions = vec![0; model.labels().len()];
        (0..).zip(&types).for_each(|(position, label)| positions[label.index()] = position);
        Self { view, types, positions, entries: automaton.shortest_paths() }
    }

    fn node(&self, id: StateId) -> Node<'a> {
        let View { model, automaton, .. } = self.view;
        let state = automaton.states()[id.index()];
        let counts = |count: fn(&StateTally) -> u64| {
            let counted = automaton.tallies(id).iter().filter(|tally| count(tally) > 0);
            counted.map(|tally| (self.positions[tally.label.index()], count(tally))).collect()
        };
        let edges = automaton.edges(id).iter();
        let uses = edges.map(|it| (model.alphabet().name(it.symbol.0), it.count.to_string()));
        let entry = |state: StateId| self.entries[state.index()];
        let back = std::iter::successors(entry(id), |&(state, _)| entry(state));
        let back: Vec<_> = back.take(LONGEST_TRACE + 1).collect();
        let [ends, passes] = self.view.counts(id);
        Node {
            id: self.view.id_of(id),
            source: back.first().map_or(-1, |(parent, _)| self.view.id_of(*parent)),
            label: format!("fin: {ends} path: {passes}"),
            size: automaton.visits(id),
            level: back.len(),
            style: "",
            isred: (state.color == Color::Red).into(),
            issink: state.sink.into(),
            isblue: (state.color == Color::Blue).into(),
            trace: self.access_trace(id, &back).unwrap_or_else(|| "0 0".to_owned()),
            data: Data {
                final_counts: counts(|tally| tally.ends),
                path_counts: counts(|tally| tally.passes),
                total_final: automaton.ends(id),
                total_paths: automaton.passes(id),
                trans_counts: self.view.with_counts.then(|| uses.collect()),
            },
        }
    }

    /// A trace that reaches `state`, if FlexFringe's parser can read it back.
    fn access_trace(&self, state: StateId, back: &[(StateId, Symbol)]) -> Option<String> {
        let View { model, automaton, .. } = self.view;
        let commonest =
            automaton.tallies(state).iter().max_by_key(|tally| tally.ends + tally.passes)?;
        let length = back.len().to_string();
        let mut words = vec![model.labels().name(commonest.label.0), &length];
        words.extend(back.iter().rev().map(|(_, symbol)| model.alphabet().name(symbol.0)));
        let is_plain = |word: &&str| {
            !word.is_empty() && word.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_')
        };
        ((1..=LONGEST_TRACE).contains(&back.len()) && words.iter().all(is_plain))
            .then(|| words.join(" "))
    }

    /// As in FlexFringe, a state has no edges at all unless one of them leads to a written state.
    fn edges(&self, state: StateId) -> impl Iterator<Item = Edge<'a>> {
        let View { model, automaton, .. } = self.view;
        let source = self.view.id_of(state);
        let edges = automaton.edges(state);
        let written = edges.iter().any(|edge| self.view.shows(edge.target));
        edges.iter().filter(move |_| written).map(move |edge| {
            let target = self.view.id(edge.target);
            Edge {
                id: format!("{source}_{target}"),
                source: source.to_string(),
                target: target.to_string(),
                name: model.alphabet().name(edge.symbol.0),
                appearances: "",
                output: edge.output.map(|output| model.outputs().name(output.0)),
                outputs: automaton
                    .several(state, edge.symbol)
                    .map(|it| (model.outputs().name(it.output.0), it.count))
                    .collect(),
                guessed: edge.output.is_some() && automaton.is_guess(edge),
            }
        })
    }
}
