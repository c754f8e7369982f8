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

        let walker = Walker::new(self, reference);
        let ([walk, edited], unknown) = walker.forward(word, self.edit_rate(word));
        let stops = &walker.stops;
        let as_edited: f64 = edited.iter().zip(stops).map(|(mass, stop)| mass * stop).sum();
        let endings = (0..walk.len())
            .map(|state| (walk[state] * (stops[state] + self.unseen[state][1]), state));
        let as_walk = endings.clone().map(|(mass, _)| mass).sum::<f64>()
            + unknown * stops.iter().sum::<f64>() / walk.len() as f64;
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

/// A transition, with the chance that a walk in its state takes it.
#[derive(Clone, Copy, Default)]
struct Move {
    from: u32,
    /// A transition out of the machine leads to a last state, which has no others.
    to: u32,
    chance: f64,
    /// The chance that the walk takes it and is then in any state, less the [`Walker::openings`] of its state.
    jump: f64,
}

/// An automaton's counts as the chances of a walk.
struct Walker {
    /// Symbol by symbol, and where those of each symbol end.
    moves: Vec<Move>,
    ends: Vec<usize>,
    /// For each state, the chance of stopping, and that of leaving by one symbol that it has no transition for.
    stops: Vec<f64>,
    openings: Vec<f64>,
}

impl Walker {
    fn new(test: &UnseenStepTest, reference: Reference<'_>) -> Self {
        let Reference { automaton, symbols, rejecting } = reference;
        let (states, mut ends) = (automaton.states().len(), vec![0; symbols + 1]);
        automaton.all_edges().iter().for_each(|edge| ends[edge.symbol.index() + 1] += 1);
        (0..symbols).for_each(|symbol| ends[symbol + 1] += ends[symbol]);
        let mut moves = vec![Move::default(); ends[symbols]];
        let (mut stops, mut openings) = (Vec::with_capacity(states), Vec::with_capacity(states));
        for (state, [unseen, _]) in automaton.state_ids().zip(&test.unseen) {
            let (edges, tallies) = (automaton.edges(state), automaton.tallies(state).iter());
            let stopped: u64 = tallies.filter(|it| it.label != rejecting).map(|it| it.ends).sum();
            let visits = stopped + edges.iter().map(|edge| edge.count).sum::<u64>();
            let opening = unseen / (symbols - edges.len()).max(1) as f64;
            stops.push(stopped as f64 / visits.max(1) as f64);
            openings.push(opening);
            for edge in edges {
                let chance = edge.count as f64 / visits.max(1) as f64;
                let to = edge.target.state().map_or(states as u32, |target| target.0);
                let jump = chance * test.misplaced(edge) - opening;
                let end = &mut ends[edge.symbol.index()];
                moves[*end] = Move { from: state.0, to, chance, jump };
                *end += 1;
            }
        }
        Self { moves, ends, stops, openings }
    }

    /// The forward algorithm. It gives the mass in each state after `word`, as a walk and as an edited one,
    /// and the mass of walks that are in a state of which nothing is known.
    fn forward(&self, word: &[Symbol], edit_rate: f64) -> ([Vec<f64>; 2], f64) {
        let (states, any_symbol) = (self.stops.len(), 1.0 / (self.ends.len() - 1) as f64);
        let per_kind = edit_rate / EDIT_KINDS;
        let mut walk = vec![0.0; states + 1];
        walk[0] = 1.0;
        let (mut edited, mut next, mut unknown) = (walk.clone(), walk.clone(), 0.0);
        let after_a_drop = |edited: &[f64], here: &mut [f64]| {
            here.copy_from_slice(edited);
            carry(&self.moves, edited, per_kind, here);
        };
        for symbol in word {
            let first = symbol.index().checked_sub(1).map_or(0, |before| self.ends[before]);
            let own = &self.moves[first..self.ends[symbol.index()]];

            let leaving = walk.iter().zip(&self.openings).map(|(mass, opening)| mass * opening);
            let leaving = leaving.chain(own.iter().map(|it| walk[it.from as usize] * it.jump));
            let jumping = leaving.sum::<f64>().max(0.0) + unknown * any_symbol;
            next.fill(jumping * (1.0 - NEW_STATE) / states as f64);
            carry(own, &walk, 1.0, &mut next);
            std::mem::swap(&mut walk, &mut next);

            // The symbol was inserted, has replaced another, or was kept.
            after_a_drop(&edited, &mut next);
            edited.iter_mut().zip(&next).for_each(|(it, here)| *it = per_kind * any_symbol * here);
            carry(&self.moves, &next, per_kind * any_symbol, &mut edited);
            carry(own, &next, 1.0 - edit_rate, &mut edited);

            let total: f64 = walk[..states].iter().zip(&edited).map(|(a, b)| a + b).sum();
            let scale = 1.0 / total;
            walk.iter_mut().zip(&mut edited).for_each(|(a, b)| (*a, *b) = (*a * scale, *b * scale));
            unknown = jumping * NEW_STATE * scale;
        }
        after_a_drop(&edited, &mut next);
        walk.pop();
        ([walk, next], unknown)
    }
}

/// Adds to `after` what `moves` carry of the `masses`, times a `factor`.
fn carry(moves: &[Move], masses: &[f64], factor: f64, after: &mut [f64]) {
    for Move { from, to, chance, .. } in moves {
        after[*to as usize] += factor * chance * masses[*from as usize];
    }
}
