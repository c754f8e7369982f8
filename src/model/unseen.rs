//! A second look at a trace that a forest rejects only because it goes where no training walk did.
//!
//! A state that few walks visited may well have a transition, or an end, that none of them showed.
//! So two explanations are weighed on the representative, by the forward algorithm: a walk that
//! takes such an unseen step and then goes on from any state, and a known walk with symbols
//! inserted, dropped or replaced. If the first is the likelier, the trace gets a walk's label.

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::automaton::{Automaton, Edge};
use crate::{Label, StateId, Symbol};

/// The share of a rejected trace's steps that are taken to be edits.
const EDIT_RATE: f64 = 0.2;

/// The chance that an unseen transition leads to an unseen state.
const NEW_STATE: f64 = 0.15;

/// An unseen step that is less likely than this is not worth the work.
const NEGLIGIBLE: f64 = 1e-4;

/// The work on a trace grows with the transitions, and past this many it is not done.
const MOST_TRANSITIONS: usize = 5_000;

/// The most rejected training traces that the bar is set by.
const MOST_HEARD: usize = 10_000;

/// A trace that a member accepts is about this many times likelier as its walk than as an edit.
const LEAN: f64 = 20.0;

/// The share of rejected traces that appeals may overturn.
const FALSE_APPEALS: f64 = 0.02;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Appeal {
    /// For each state, the chance that a walk leaves it by an unseen symbol, and that it ends
    /// there although none did.
    unseen: Vec<[f64; 2]>,
    /// The label of a walk that ends where none did.
    label: u32,
    /// The log odds that a walk has to exceed.
    bar: f64,
    /// How many rejections a member's acceptance outweighs.
    pub(crate) lean: f64,
    /// Training words that are known to be rejected, though an appeal would succeed.
    upheld: Vec<Vec<u32>>,
}

/// What an appeal needs of a model.
#[derive(Clone, Copy)]
pub(crate) struct Court<'a> {
    pub(crate) automaton: &'a Automaton,
    pub(crate) symbols: usize,
    pub(crate) rejecting: Label,
}

impl Appeal {
    /// Sets the bar by the `rejected` training words, and notes those that would still pass it.
    /// Without `unseen`, no appeal is heard and only the lean is left.
    pub(crate) fn new(
        court: Court<'_>,
        unseen: Option<Vec<[f64; 2]>>,
        label: Label,
        rejected: &[&[Symbol]],
    ) -> Self {
        let unseen =
            unseen.filter(|_| court.automaton.edge_count() <= MOST_TRANSITIONS).unwrap_or_default();
        let mut appeal = Self { unseen, label: label.0, bar: 0.0, lean: LEAN, upheld: Vec::new() };
        let rejected = &rejected[..rejected.len().min(MOST_HEARD)];
        let mut won: Vec<_> = rejected
            .par_iter()
            .filter_map(|&word| Some((appeal.hear(court, word)?.1, word)))
            .collect();
        won.sort_by(|a, b| b.0.total_cmp(&a.0));
        let allowed = (rejected.len() as f64 * FALSE_APPEALS) as usize;
        appeal.bar = won.get(allowed).map_or(0.0, |&(odds, _)| odds);
        appeal.upheld = won
            .iter()
            .take(allowed)
            .map(|(_, word)| word.iter().map(|symbol| symbol.0).collect())
            .collect();
        appeal
    }

    pub(crate) fn suits(&self, automaton: &Automaton, labels: usize) -> bool {
        [0, automaton.states().len()].contains(&self.unseen.len())
            && self.unseen.as_flattened().iter().all(|chance| (0.0..=1.0).contains(chance))
            && (self.label as usize) < labels
            && self.bar >= 0.0
            && (1.0..1e6).contains(&self.lean)
    }

    /// The label of `word` as a walk and its log odds over the bar, if the appeal succeeds.
    pub(crate) fn hear(&self, court: Court<'_>, word: &[Symbol]) -> Option<(Label, f64)> {
        let automaton = court.automaton;
        let mut doubt: f64 = 0.0;
        let last_known = word.iter().try_fold(StateId::ROOT, |state, &symbol| {
            let edge = automaton.edge(state, symbol).ok_or(state)?;
            doubt = doubt.max(misplaced(edge));
            edge.target.state().ok_or(state)
        });
        let chance = match last_known {
            Ok(state)
                if automaton.states()[state.index()]
                    .label
                    .is_some_and(|label| label != court.rejecting) =>
            {
                0.0
            }
            Ok(state) => self.unseen.get(state.index())?[1] + doubt,
            Err(state) => self.unseen.get(state.index())?[0] + doubt,
        };
        if chance < NEGLIGIBLE || word.iter().any(|symbol| symbol.index() >= court.symbols) {
            return None;
        }

        let machine = Walker::new(court);
        let mut start = vec![0.0; automaton.states().len()];
        start[0] = 1.0;
        // The third is the mass of walks that are in a state of which nothing is known.
        let (mut walk, mut edited, mut adrift) = (start.clone(), start, 0.0);
        let any_symbol = 1.0 / court.symbols as f64;
        for &symbol in word {
            let leaving = |state: StateId| {
                walk[state.index()]
                    * match automaton.edge(state, symbol) {
                        Some(edge) => {
                            machine.units[state.index()] * edge.count as f64 * misplaced(edge)
                        }
                        None => {
                            self.unseen[state.index()][0]
                                / (court.symbols - automaton.edges(state).len()) as f64
                        }
                    }
            };
            let jumping = automaton.state_ids().map(leaving).sum::<f64>() + adrift * any_symbol;
            walk = machine.step(&walk, Some(symbol));
            let each = jumping * (1.0 - NEW_STATE) / walk.len() as f64;
            walk.iter_mut().for_each(|mass| *mass += each);
            adrift = jumping * NEW_STATE;

            let here = machine.after_a_drop(&edited);
            let (kept, replaced) = (machine.step(&here, Some(symbol)), machine.step(&here, None));
            let stray = EDIT_RATE / 3.0 * any_symbol;
            edited = (0..here.len())
                .map(|state| {
                    (1.0 - EDIT_RATE) * kept[state] + stray * (replaced[state] + here[state])
                })
                .collect();

            let scale: f64 = edited.iter().chain(&walk).sum();
            edited.iter_mut().chain(&mut walk).chain([&mut adrift]).for_each(|mass| *mass /= scale);
        }

        let as_edited: f64 = machine
            .after_a_drop(&edited)
            .iter()
            .zip(&machine.stops)
            .map(|(mass, stop)| mass * stop)
            .sum();
        let endings = (0..walk.len())
            .map(|state| (walk[state] * (machine.stops[state] + self.unseen[state][1]), state));
        let as_walk = endings.clone().map(|(mass, _)| mass).sum::<f64>()
            + adrift * machine.stops.iter().sum::<f64>() / walk.len() as f64;
        let (_, likeliest) = endings.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let label = automaton.states()[likeliest].label.filter(|&label| label != court.rejecting);
        let odds = libm::log(as_walk / as_edited.max(1e-100)) - self.bar;
        let is_upheld = |known: &Vec<u32>| known.iter().eq(word.iter().map(|symbol| &symbol.0));
        (odds > 0.0 && !self.upheld.iter().any(is_upheld))
            .then_some((label.unwrap_or(Label(self.label)), odds))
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
    fn new(Court { automaton, rejecting, .. }: Court<'a>) -> Self {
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
    fn after_a_drop(&self, masses: &[f64]) -> Vec<f64> {
        self.step(masses, None)
            .iter()
            .zip(masses)
            .map(|(dropped, stayed)| stayed + EDIT_RATE / 3.0 * dropped)
            .collect()
    }
}

/// The chance that a transition leads to the wrong state, which is real only if few traces used it.
fn misplaced(edge: &Edge) -> f64 {
    if edge.count > 8 { 0.0 } else { 0.3 / (edge.count * edge.count).max(1) as f64 }
}
