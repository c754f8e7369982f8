//! The probability of a trace, for models that learned how often traces occur.
//!
//! An *outcome* is a symbol, the end of the trace, or any unknown symbol. Each state of a member
//! [smooths](super::smoothing) its counts towards the [`Backoff`]. A member that lacks a transition goes
//! to the state that the symbol most often leads to. The members' weighted average may be
//! [mixed](super::shares) with [`Hidden`] Markov models and a Markov [`Chain`].

use std::collections::BTreeMap;
use std::sync::Arc;

use super::backoff::Backoff;
use super::chain::{Chain, History, MOST_ORDER};
use super::shares::between;
use super::smoothing::{Case, PitmanYor};
use crate::automaton::Automaton;
use crate::model::attributes::Track;
use crate::model::hidden::{Belief, Hidden};
use crate::model::ngrams::{Counts, END};
use crate::model::{Ensemble, Members};
use crate::{Sample, StateId, Symbol};

/// About how many training symbols the smoothing is fitted on.
const FITTED_ON: usize = 100_000;

/// An event that may come next.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Next {
    /// A symbol of the model's alphabet, or `None` for the end of the trace.
    pub symbol: Option<Symbol>,
    /// Its probability, given that no unknown symbol comes. Those of all events sum to 1.
    pub probability: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Density {
    pub(crate) ensemble: Arc<Ensemble>,
    pub(crate) smoothing: PitmanYor,
    pub(crate) backoff: Backoff,
    pub(crate) chain: Option<Chain>,
    /// They have equal parts of their share.
    pub(crate) hidden: Vec<Hidden>,
    pub(crate) hidden_share: f64,
    emitters: Vec<Emitter>,
}

/// What a member needs besides its automaton.
#[derive(Clone, Debug)]
pub(super) struct Emitter {
    /// Its share of the weights.
    pub(super) share: f64,
    /// For each state, the counts of the end.
    ends: Vec<Counts>,
    /// By symbol, the state that it most often leads to.
    landings: Vec<(Symbol, StateId)>,
}

/// Where a trace has come to: its last symbols, the state of each member, and the belief of each hidden
/// Markov model.
#[derive(Clone, Debug)]
pub(in crate::model) struct Position {
    last: Symbol,
    history: History,
    states: Vec<StateId>,
    beliefs: Vec<Belief>,
}

/// The log probability of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Chance {
    pub(crate) log: f64,
    /// The same by the automata alone. They separate impossible steps from rare ones better than a
    /// Markov chain does.
    pub(crate) of_automata: f64,
}

impl Chance {
    /// From the probabilities by the automata and by all kinds.
    #[inline]
    pub(super) fn new([automata, all]: [f64; 2]) -> Self {
        let of_automata = libm::log(automata);
        Self { log: if all == automata { of_automata } else { libm::log(all) }, of_automata }
    }
}

impl Density {
    /// The density of the members alone.
    pub(crate) fn new(
        ensemble: Ensemble,
        smoothing: PitmanYor,
        bigrams: impl IntoIterator<Item = (Symbol, Symbol, u32)>,
    ) -> Self {
        let backoff = Backoff::new(ensemble.representative(), ensemble.alphabet.len(), bigrams);
        let (emitters, ensemble) = (Emitter::of_all(&ensemble.members), ensemble.into());
        let (chain, hidden, hidden_share) = (None, Vec::new(), 0.0);
        Self { ensemble, smoothing, backoff, chain, hidden, hidden_share, emitters }
    }

    /// The same with the members of `ensemble`, which have counted the same traces.
    pub(super) fn with_ensemble(&self, ensemble: Ensemble) -> Self {
        let (chain, hidden, hidden_share) =
            (self.chain.clone(), self.hidden.clone(), self.hidden_share);
        let alone = Self::new(ensemble, self.smoothing, self.backoff.bigrams.entries());
        Self { chain, hidden, hidden_share, ..alone }
    }

    /// The density of the members alone. Its smoothing is the one that predicts the steps of
    /// `sample` best, each with its own count left out, and those of its weight's copies. The
    /// sample must use the ensemble's alphabet.
    pub(crate) fn smoothed(ensemble: Ensemble, sample: &Sample) -> Self {
        let steps = sample.iter().flat_map(|trace| pairs(trace.symbols.iter().copied()));
        let bigrams = steps.map(|(last, next)| (last, next, 1));
        let density = Self::new(ensemble, PitmanYor::START, bigrams);
        Self { smoothing: PitmanYor::fitted(&density.cases(sample), &[0.0]), ..density }
    }

    fn cases(&self, sample: &Sample) -> Vec<Case> {
        let (shown, emitter) =
            (self.ensemble.representative(), &self.emitters[self.ensemble.members.representative]);
        // Most steps recur, so each kind is scored once.
        let mut kinds: BTreeMap<(StateId, Symbol, Symbol, usize), (Counts, f64)> = BTreeMap::new();
        let mut copies = 0..0;
        for index in spread(sample, FITTED_ON) {
            copies = if copies.contains(&index) { copies } else { sample.weight_copies(index) };
            let (mut state, own) = (StateId::ROOT, copies.len());
            for (last, outcome) in self.steps(sample.trace(index).symbols) {
                let (next, counts) = emitter.step(shown, state, outcome);
                kinds.entry((state, last, outcome, own)).or_insert((counts, 0.0)).1 += 1.0;
                state = next;
            }
        }
        let held_out = |((_, last, outcome, own), (counts, times))| {
            (less(counts, own as f64), self.backoff.probability(last, outcome, own as f64), times)
        };
        kinds.into_iter().map(held_out).collect()
    }

    pub(super) fn members(&self) -> impl Iterator<Item = (&Automaton, &Emitter)> {
        self.ensemble.automata().iter().zip(&self.emitters)
    }

    /// The outcome that `symbol` stands for. `None` is the end.
    #[inline]
    fn outcome(&self, symbol: Option<Symbol>) -> Symbol {
        let is_known = |symbol: &Symbol| symbol.index() < self.ensemble.alphabet.len();
        symbol.map_or(END, |symbol| if is_known(&symbol) { symbol } else { Symbol::UNKNOWN })
    }

    /// Each outcome of `word`, its end included, after the one before it.
    pub(super) fn steps(&self, word: &[Symbol]) -> impl Iterator<Item = (Symbol, Symbol)> {
        pairs(word.iter().map(|&symbol| self.outcome(Some(symbol))))
    }

    pub(in crate::model) fn position_after(&self, word: &[Symbol]) -> Position {
        let mut position = Position {
            last: END,
            history: [self.backoff.place(END) as u32; _],
            states: vec![StateId::ROOT; self.emitters.len()],
            beliefs: self.hidden.iter().map(Hidden::start).collect(),
        };
        word.iter().for_each(|&symbol| self.advance(&mut position, symbol));
        position
    }

    pub(in crate::model) fn advance(&self, position: &mut Position, symbol: Symbol) {
        let outcome = self.outcome(Some(symbol));
        for (state, (member, emitter)) in position.states.iter_mut().zip(self.members()) {
            *state = emitter.step(member, *state, outcome).0;
        }
        self.pass(position, outcome, 1.0);
    }

    /// Moves `position` past `symbol`, and gives the [`chance`](Self::chance) that it had.
    pub(super) fn take(&self, position: &mut Position, symbol: Symbol, own: f64) -> Chance {
        let outcome = self.outcome(Some(symbol));
        let (base, mut members) = (self.backoff.probability(position.last, outcome, own), 0.0);
        for (state, (member, emitter)) in position.states.iter_mut().zip(self.members()) {
            let (next, counts) = emitter.step(member, *state, outcome);
            members += emitter.share * self.smoothing.probability(less(counts, own), base);
            *state = next;
        }
        Chance::new(self.pass(position, outcome, members))
    }

    /// The chance of `symbol`, or of the end, at `position`, with `own` of its count left out of the
    /// members and the backoff.
    pub(super) fn chance(&self, position: &Position, symbol: Option<Symbol>, own: f64) -> Chance {
        let outcome = self.outcome(symbol);
        let (base, place) =
            (self.backoff.probability(position.last, outcome, own), self.backoff.place(outcome));
        let members =
            position.states.iter().zip(self.members()).map(|(&state, (member, emitter))| {
                let counts = less(emitter.step(member, state, outcome).1, own);
                emitter.share * self.smoothing.probability(counts, base)
            });
        let hidden = self.hidden.iter().zip(&position.beliefs);
        let hidden = hidden.map(|(model, belief)| model.probability(belief, place)).sum();
        Chance::new(self.mixed(members.sum(), hidden, &position.history, place))
    }

    /// The [`chance`](Self::chance) of each symbol of `word`, then of its end.
    pub(crate) fn chances(&self, word: &[Symbol], own: f64) -> Vec<Chance> {
        let base = |(last, outcome)| (outcome, self.backoff.probability(last, outcome, own), 0.0);
        let mut steps: Vec<(Symbol, f64, f64)> = self.steps(word).map(base).collect();
        // One member at a time, which keeps its tables in the cache.
        for (member, emitter) in self.members() {
            steps.iter_mut().fold(StateId::ROOT, |state, (outcome, base, sum)| {
                let (next, counts) = emitter.step(member, state, *outcome);
                *sum += emitter.share * self.smoothing.probability(less(counts, own), *base);
                next
            });
        }
        let mut position = self.position_after(&[]);
        let chance =
            |(outcome, _, members)| Chance::new(self.pass(&mut position, outcome, members));
        steps.into_iter().map(chance).collect()
    }

    /// Moves all of `position` but the members' states past `outcome`, and gives its
    /// [`mixed`](Self::mixed) probabilities.
    #[inline]
    fn pass(&self, position: &mut Position, outcome: Symbol, members: f64) -> [f64; 2] {
        let place = self.backoff.place(outcome);
        let hidden = self.hidden.iter().zip(&mut position.beliefs);
        let hidden = hidden.map(|(model, belief)| model.advance(belief, place)).sum();
        let mixed = self.mixed(members, hidden, &position.history, place);
        position.history.copy_within(..MOST_ORDER - 1, 1);
        (position.history[0], position.last) = (place as u32, outcome);
        mixed
    }

    /// The probability of the outcome at `place` by the automata and by all kinds, given that by the
    /// `members` and the sum of those by the `hidden` Markov models.
    #[inline]
    fn mixed(&self, members: f64, hidden: f64, history: &History, place: usize) -> [f64; 2] {
        let hidden = hidden / self.hidden.len().max(1) as f64;
        let automata = between(members, hidden, self.hidden_share);
        let chain = self.chain.as_ref().map(|chain| chain.probability(history, place as u32));
        [automata, chain.map_or(automata, |[chain, share]| between(automata, chain, share))]
    }

    /// The `count` likeliest events at `position`. Of equals, the first in the alphabet comes
    /// first. A `track` adds what times and values tell.
    pub(in crate::model) fn likeliest(
        &self,
        position: &Position,
        count: usize,
        track: Option<&Track>,
    ) -> Vec<Next> {
        let end = self.ensemble.alphabet.len();
        if count == 0 {
            return Vec::new();
        }
        // Each member's own counts are sparse, and all members share the backoff for the rest.
        let (mut all, mut spread) = (vec![0.0; end + 2], 0.0);
        for (&state, (member, emitter)) in position.states.iter().zip(self.members()) {
            let ends = emitter.ends[state.index()];
            let share = (1.0 - self.hidden_share) * emitter.share;
            let part =
                |count, base| share * self.smoothing.probability(Counts { count, ..ends }, base);
            spread += part(0.0, 1.0);
            all[end] += part(ends.count, 0.0);
            for edge in member.edges(state) {
                all[edge.symbol.index()] += part(edge.count as f64, 0.0);
            }
        }
        let bases = self.backoff.distribution(position.last);
        all.iter_mut().zip(bases).for_each(|(probability, base)| *probability += spread * base);
        for (model, belief) in self.hidden.iter().zip(&position.beliefs) {
            model.add_distribution(belief, self.hidden_share / self.hidden.len() as f64, &mut all);
        }
        self.chain.iter().for_each(|chain| chain.mix_into(&position.history, &mut all));

        all.pop();
        let total: f64 = all.iter().sum();
        all.iter_mut().for_each(|probability| *probability /= total);
        track.into_iter().for_each(|track| track.correct_next(&mut all));
        let mut ranked = Vec::from_iter(0..=end);
        let order = |&a: &usize, &b: &usize| all[b].total_cmp(&all[a]).then(a.cmp(&b));
        if (1..=end).contains(&count) {
            ranked.select_nth_unstable_by(count - 1, order);
        }
        ranked.truncate(count);
        ranked.sort_unstable_by(order);
        let next = |&outcome: &usize| Next {
            symbol: (outcome < end).then(|| Symbol::new(outcome)),
            probability: all[outcome],
        };
        ranked.iter().map(next).collect()
    }
}

/// The positions of traces from all over `sample`, with about `most` symbols in all.
pub(crate) fn spread(sample: &Sample, most: usize) -> impl Iterator<Item = usize> + use<> {
    (0..sample.len()).step_by(sample.total_length().div_ceil(most).max(1))
}

/// `counts` with `own` of the outcome's count left out.
#[inline]
fn less(Counts { count, total, distinct }: Counts, own: f64) -> Counts {
    let own = own.min(count);
    let distinct = distinct - f64::from(u8::from(own > 0.0 && count == own));
    Counts { count: count - own, total: total - own, distinct }
}

/// Each of `symbols` and then the end, after the one before it. The end also stands before the start.
fn pairs(symbols: impl Iterator<Item = Symbol>) -> impl Iterator<Item = (Symbol, Symbol)> {
    symbols.chain([END]).scan(END, |last, next| Some((std::mem::replace(last, next), next)))
}

impl Emitter {
    pub(super) fn of_all(Members { automata, weights, .. }: &Members) -> Vec<Self> {
        let total: f64 = weights.iter().sum();
        automata
            .iter()
            .zip(weights)
            .map(|(member, weight)| Self::new(member, weight / total))
            .collect()
    }

    fn new(member: &Automaton, share: f64) -> Self {
        let ends = |state| {
            let count = member.ends(state) as f64;
            let counts = member.edges(state).iter().map(|edge| edge.count as f64).chain([count]);
            let distinct = counts.clone().filter(|&count| count > 0.0).count() as f64;
            Counts { count, total: counts.sum(), distinct }
        };
        let edges = member.all_edges().iter();
        let mut entries: Vec<_> = edges
            .filter_map(|edge| Some((edge.symbol, edge.target.state()?, edge.count)))
            .collect();
        entries.sort_unstable();
        let landings = entries.chunk_by(|a, b| a.0 == b.0).filter_map(|same_symbol| {
            let same_target = same_symbol.chunk_by(|a, b| a.1 == b.1);
            let busiest = same_target.max_by_key(|edges| {
                edges.iter().fold(0u64, |sum, edge| sum.saturating_add(edge.2))
            })?;
            Some((busiest[0].0, busiest[0].1))
        });
        Self { share, ends: member.state_ids().map(ends).collect(), landings: landings.collect() }
    }

    /// The state after `outcome`, and how often `state` has had that outcome.
    #[inline]
    pub(super) fn step(
        &self,
        member: &Automaton,
        state: StateId,
        outcome: Symbol,
    ) -> (StateId, Counts) {
        let ends = self.ends[state.index()];
        if outcome == END {
            return (state, ends);
        }
        let edge = member.edge(state, outcome);
        let next = edge.and_then(|edge| edge.target.state()).or_else(|| self.landing(outcome));
        (
            next.unwrap_or(state),
            Counts { count: edge.map_or(0.0, |edge| edge.count as f64), ..ends },
        )
    }

    pub(super) fn landing(&self, symbol: Symbol) -> Option<StateId> {
        let found = self.landings.binary_search_by_key(&symbol, |&(symbol, _)| symbol);
        found.ok().map(|position| self.landings[position].1)
    }
}
