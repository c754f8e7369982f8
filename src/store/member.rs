//! One automaton of a model file.

use serde::{Deserialize, Serialize};

use crate::automaton::{Automaton, Builder, Color, OutputCount, StateTally};
use crate::{Error, Label, Output, Result, Symbol};

/// An automaton as flat lists, which are far smaller and quicker than objects.
#[derive(Serialize, Deserialize)]
pub(super) struct MemberFile {
    pub(super) weight: f64,
    /// For each state: its id, its kind, and its numbers of edges and of tallies.
    states: Vec<i64>,
    /// For each edge: its symbol, the id of its target, and its count.
    edges: Vec<i64>,
    /// For each tally: its label, its ends and its passes.
    tallies: Vec<i64>,
    /// In a Mealy machine, for each edge: its output, and the steps that had another.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    outputs: Vec<u32>,
    /// For each further output: the position of its edge, the output, and its steps.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    further: Vec<[u32; 3]>,
}

const COLORS: [Color; 3] = [Color::Red, Color::Blue, Color::White];

/// Added to the position of a state's color to make its kind.
const SINK: i64 = 3;

impl MemberFile {
    pub(super) fn of(automaton: &Automaton, weight: f64) -> Self {
        let outputs = automaton.all_edges().iter().filter_map(|e| Some([e.output?.0, e.misses]));
        let (states, edges, tallies) = Default::default();
        let further =
            automaton.all_further().iter().map(|&(edge, it)| [edge, it.output.0, it.count]);
        let (outputs, further) = (outputs.flatten().collect(), further.collect());
        let mut member = Self { weight, states, edges, tallies, outputs, further };
        for (id, state) in automaton.state_ids().zip(automaton.states()) {
            let (edges, tallies) = (automaton.edges(id), automaton.tallies(id));
            let kind = state.color as i64 + SINK * i64::from(state.sink);
            member.states.extend([state.id.into(), kind, edges.len() as i64, tallies.len() as i64]);
            for edge in edges {
                member.edges.extend([
                    edge.symbol.0.into(),
                    automaton.id_of(edge.target).into(),
                    edge.count as i64,
                ]);
            }
            for tally in tallies {
                member.tallies.extend([
                    tally.label.0.into(),
                    tally.ends as i64,
                    tally.passes as i64,
                ]);
            }
        }
        member
    }

    /// The automaton, given the number of `symbols` and of `labels`.
    pub(super) fn load(&self, symbols: usize, labels: usize) -> Result<Automaton> {
        let damaged = || Error::Data("its lists are damaged".to_owned());
        let further = |&[edge, output, count]: &[u32; 3]| {
            (edge, OutputCount { output: Output(output), count })
        };
        let automaton = self.unpack().ok_or_else(damaged)?.finish(symbols, labels)?;
        automaton.with_further(self.further.iter().map(further).collect()).ok_or_else(damaged)
    }

    /// The states, unless the lists do not fit each other or hold numbers out of range.
    fn unpack(&self) -> Option<Builder> {
        let ((states, []), (mut edges, []), (mut tallies, [])) =
            (self.states.as_chunks(), self.edges.as_chunks(), self.tallies.as_chunks())
        else {
            return None;
        };
        fn fit<T: TryFrom<i64>>(number: i64) -> Option<T> {
            number.try_into().ok()
        }
        let (mut builder, mut outputs) = (Builder::default(), self.outputs.chunks(2));
        for &[id, kind, edge_count, tally_count] in states {
            let color = COLORS[fit::<usize>(kind).filter(|_| kind < 2 * SINK)? % COLORS.len()];
            builder.colored_state(fit(id)?, color, kind >= SINK);
            for &[symbol, target, count] in edges.split_off(..fit(edge_count)?)? {
                builder.edge(Symbol(fit(symbol)?), fit(target)?, fit(count)?);
                if let Some(&[output, misses]) = outputs.next() {
                    builder.output(Output(output), misses);
                }
            }
            for &[label, ends, passes] in tallies.split_off(..fit(tally_count)?)? {
                builder.tally(StateTally {
                    label: Label(fit(label)?),
                    ends: fit(ends)?,
                    passes: fit(passes)?,
                });
            }
        }
        (edges.is_empty() && tallies.is_empty() && outputs.len() == 0).then_some(builder)
    }
}
