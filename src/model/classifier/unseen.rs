//! The unseen-step test: a second look at a trace that merged machines reject only because it goes
//! where no training walk did.
//!
//! A state that few walks visited may well have a transition, or an end, that none of them showed.
//! So the forward algorithm compares two explanations of the trace on the representative. In the
//! first, a walk takes such an unseen step and goes on from any state. In the second, a known walk
//! has had symbols inserted, dropped or replaced. If the first is likelier, the trace gets the
//! label of a walk.
//!
//! Saved models predict by the constants here, so they are part of the format.

use crate::automaton::{Automaton, Edge};
use crate::{Label, StateId, Symbol, parallel};

/// The largest share of steps that are taken to be edits, however short the trace.
const MAX_EDIT_RATE: f64 = 0.5;

/// The chance that an unseen transition leads to an unseen state.
const NEW_STATE: f64 = 0.15;

/// An unseen step that is less likely than this is not worth the work.
const NEGLIGIBLE: f64 = 1e-4;

/// A transition with more uses than this leads where it should.
const SURE_USES: u64 = 8;

/// An edit is an insertion, a deletion or a replacement.
const EDIT_KINDS: f64 = 3.0;

/// How often traces and transitions are taken to be wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Rates {
    /// The edits in a rejected trace, whatever its length.
    pub(crate) edits: f64,
    /// The chance that a transition with one use leads to the wrong state. It falls with the square
    /// of the uses.
    pub(crate) misplaced: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct UnseenStepTest {
    /// For each state, the chance that a walk leaves it by an unseen symbol, and that it ends
    /// there although none did. If this is empty, only the acceptance weight applies.
    pub(crate) unseen: Vec<[f64; 2]>,
    /// The label of a walk that ends where none did.
    pub(crate) label: Label,
    /// Subtracted from the log odds of a walk.
    pub(crate) threshold: f64,
    /// A trace whose log odds are then no higher than this is left rejected.
    pub(crate) least_odds: f64,
    /// How many rejections a member's acceptance outweighs.
    pub(crate) acceptance_weight: f64,
    /// Training words that are known to be rejected, though they would pass.
    pub(crate) exceptions: Vec<Vec<Symbol>>,
    pub(crate) rates: Rates,
    /// The largest share of a trace's steps that are taken to be edits.
    pub(crate) max_edit_rate: f64,
}

/// The automaton that the test is made on, with what else it needs of a model.
#[derive(Clone, Copy)]
pub(crate) struct Reference<'a> {
    pub(crate) automaton: &'a Automaton,
    pub(crate) symbols: usize,
    pub(crate) rejecting: Label,
}

impl UnseenStepTest {
    pub(crate) fn new(
        unseen: Vec<[f64; 2]>,
        label: Label,
        acceptance_weight: f64,
        rates: Rates,
    ) -> Self {
        Self {
            unseen,
            label,
            threshold: 0.0,
            least_odds: f64::NEG_INFINITY,
            acceptance_weight,
            exceptions: Vec::new(),
            rates,
            max_edit_rate: MAX_EDIT_RATE,
        }
    }

    /// Raises the threshold until at most a `share` of the `rejected` training words pass, and
    /// makes exceptions of those.
    pub(crate) fn calibrated(
        self,
        reference: Reference<'_>,
        rejected: &[&[Symbol]],
        share: f64,
    ) -> Self {
        let odds = |at: usize| Some((self.apply(reference, rejected[at])?.1, rejected[at]));
        let all = parallel::map_range(rejected.len(), odds);
        let mut passing: Vec<_> =
            all.into_iter().flatten().filter(|(odds, _)| *odds > 0.0).collect();
        passing.sort_by(|a, b| b.0.total_cmp(&a.0));
        let allowed = (rejected.len() as f64 * share) as usize;
        let exceptions = passing.iter().take(allowed).map(|(_, word)| word.to_vec());
        Self {
            threshold: passing.get(allowed).map_or(0.0, |&(odds, _)| odds),
            exceptions: exceptions.collect(),
            ..self
        }
    }

    /// The label of `word` as a walk and its log odds over the threshold, if it may be one.
    pub(crate) fn apply(&self, reference: Reference<'_>, word: &[Symbol]) -> Option<(Label, f64)> {
        let automaton = reference.automaton;
        let mut misplacement: f64 = 0.0;
        let last_known = word.iter().try_fold(StateId::ROOT, |state, &symbol| {
            let edge = automaton.edge(state, symbol).ok_or(state)?;
            misplacement = misplacement.max(self.misplaced(edge));
            edge.target.state().ok_or(state)
        });
        let chance = match last_known {
            Ok(state)
                if automaton.states()[state.index()]
                    .label
                    .is_some_and(|label| label != reference.rejecting) =>
            {
                0.0
            }
            Ok(state) => self.unseen.get(state.index())?[1] + misplacement,
            Err(state) => self.unseen.get(state.index())?[0] + misplacement,
        };
        if chance < NEGLIGIBLE || word.iter().any(|symbol| symbol.index() >= reference.symbols) {
            return None;
        }

        let (machine, edit_rate) = (Walker::new(reference), self.edit_rate(word));
        let mut start = vec![0.0; automaton.states().len()];
        start[0] = 1.0;
        // The third is the mass of walks that are in a state of which nothing is known.
        let (mut walk, mut edited, mut unknown) = (start.clone(), start, 0.0);
        let any_symbol = 1.0 / reference.symbols as f64;
        for &symbol in word {
            let leaving = |state: StateId| {
                walk[state.index()]
                    * match automaton.edge(state, symbol) {
                        Some(edge) => {
                            machine.units[state.index()] * edge.count as f64 * self.misplaced(edge)
                        }
                        None => {
                            self.unseen[state.index()][0]
                                / (reference.symbols - automaton.edges(state).len()) as f64
                        }
                    }
            };
            let jumping = automaton.state_ids().map(leaving).sum::<f64>() + unknown * any_symbol;
            walk = machine.step(&walk, Some(symbol));
            let each = jumping * (1.0 - NEW_STATE) / walk.len() as f64;
            walk.iter_mut().for_each(|mass| *mass += each);
            unknown = jumping * NEW_STATE;

            let here = machine.after_a_drop(&edited, edit_rate);
            let (kept, replaced) = (machine.step(&here, Some(symbol)), machine.step(&here, None));
            let edit = edit_rate / EDIT_KINDS * any_symbol;
            edited = (0..here.len())
                .map(|state| {
                    (1.0 - edit_rate) * kept[state] + edit * (replaced[state] + here[state])
                })
                .collect();

            let scale: f64 = edited.iter().chain(&walk).sum();
            edited
                .iter_mut()
                .chain(&mut walk)
                .chain([&mut unknown])
                .for_each(|mass| *mass /= scale);
        }

        let as_edited: f64 = machine
            .after_a_drop(&edited, edit_rate)
            .iter()
            .zip(&machine.stops)
            .map(|(mass, stop)| mass * stop)
            .sum();
        let endings = (0..walk.len())
            .map(|state| (walk[state] * (machine.stops[state] + self.unseen[state][1]), state));
        let as_walk = endings.clone().map(|(mass, _)| mass).sum::<f64>()
            + unknown * machine.stops.iter().sum::<f64>() / walk.len() as f64;
        let (_, likeliest) = endings.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let label =
            automaton.states()[likeliest].label.filter(|&label| label != reference.rejecting);
        let odds = libm::log(as_walk / as_edited.max(1e-100)) - self.threshold;
        (odds > self.least_odds && self.exceptions.iter().all(|known| known != word))
            .then_some((label.unwrap_or(self.label), odds))
    }

    /// The chance of an edit at each step of `word`, if it is a rejected trace.
    fn edit_rate(&self, word: &[Symbol]) -> f64 {
        // An edit can also come before the first symbol, or after the last.
        let places = word.len() as f64 + 2.0;
        (self.rates.edits / places).min(self.max_edit_rate)
    }

    /// The chance that a transition leads to the wrong state, which is real only if few used it.
    fn misplaced(&self, edge: &Edge) -> f64 {
        let once = self.rates.misplaced;
        if edge.count > SURE_USES { 0.0 } else { once / (edge.count * edge.count).max(1) as f64 }
    }
}

/// An automaton's counts as the chances of a walk.
struct Walker<'a> {
    automaton: &'a Automaton,
    /// For each state, the chance of one use of a transition, and that of stopping.
    units: Vec<f64>,
    stops: Vec<f64>,
}

impl<'a> Walker<'a> {
    fn new(Reference { automaton, rejecting, .. }: Reference<'a>) -> Self {
        let chances = automaton.state_ids().map(|state| {
            let ends: u64 = automaton
                .tallies(state)
                .iter()
                .filter(|tally| tally.label != rejecting)
                .map(|tally| tally.ends)
                .sum();
            let unit = 1.0
                / (ends + automaton.edges(state).iter().map(|edge| edge.count).sum::<u64>()).max(1)
                    as f64;
            (unit, ends as f64 * unit)
        });
        let (units, stops) = chances.unzip();
        Self { automaton, units, stops }
    }

    /// Moves `masses` along the transitions on `symbol`, or on any symbol.
    fn step(&self, masses: &[f64], symbol: Option<Symbol>) -> Vec<f64> {
        let mut next = vec![0.0; masses.len()];
        for state in self.automaton.state_ids().filter(|state| masses[state.index()] > 0.0) {
            let one =
                |symbol| self.automaton.edge(state, symbol).map_or(&[][..], std::slice::from_ref);
            for edge in symbol.map_or(self.automaton.edges(state), one) {
                if let Some(target) = edge.target.state() {
                    next[target.index()] +=
                        masses[state.index()] * self.units[state.index()] * edge.count as f64;
                }
            }
        }
        next
    }

    /// `masses` if a step may have been dropped here.
    fn after_a_drop(&self, masses: &[f64], edit_rate: f64) -> Vec<f64> {
        self.step(masses, None)
            .iter()
            .zip(masses)
            .map(|(dropped, stayed)| stayed + edit_rate / EDIT_KINDS * dropped)
            .collect()
    }
}
