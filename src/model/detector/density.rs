//! The probability of a trace, for models that learned how often traces occur.
//!
//! An *outcome* is a symbol, the end of the trace, or any unknown symbol. In a state with `n`
//! visits and `d` different outcomes, one that has the count `c` gets
//!
//! ```text
//! P(outcome) = (max(0, c - discount) + (concentration + discount d) backoff(outcome)) / (n + concentration)
//! ```
//!
//! as in a Pitman-Yor process, so every trace has a probability above 0. A member that lacks a
//! transition goes to the state that the symbol most often leads to. The members' weighted average
//! may be mixed with a Markov [`Chain`].

use std::collections::BTreeMap;
use std::sync::Arc;

use super::backoff::Backoff;
use super::chain::Chain;
use crate::automaton::Automaton;
use crate::model::attributes::Track;
use crate::model::ngrams::{Counts, END, History, histories};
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

/// The two parameters of the formula.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PitmanYor {
    pub(crate) concentration: f64,
    pub(crate) discount: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct Density {
    pub(crate) ensemble: Arc<Ensemble>,
    pub(crate) smoothing: PitmanYor,
    pub(crate) backoff: Backoff,
    pub(crate) chain: Option<Chain>,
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

/// Where a trace has come to: its last symbols, and the state of each member.
#[derive(Clone, Debug)]
pub(in crate::model) struct Position {
    history: History,
    states: Vec<StateId>,
}

/// The log probability of a step.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Chance {
    pub(crate) log: f64,
    /// The same by the members alone. They separate impossible steps from rare ones better than a
    /// Markov chain does.
    pub(super) of_members: f64,
}

impl Density {
    pub(crate) fn new(
        ensemble: Ensemble,
        smoothing: PitmanYor,
        bigrams: impl IntoIterator<Item = (Symbol, Symbol, u32)>,
        chain: Option<Chain>,
    ) -> Self {
        let backoff = Backoff::new(ensemble.representative(), ensemble.alphabet.len(), bigrams);
        let emitters = Emitter::of_all(&ensemble.members);
        Self { ensemble: ensemble.into(), smoothing, backoff, chain, emitters }
    }

    /// The density of the members alone. Its smoothing is the one that predicts the steps of
    /// `sample` best, each with its own count left out, and those of its weight's copies. The
    /// sample must use the ensemble's alphabet.
    pub(crate) fn smoothed(ensemble: Ensemble, sample: &Sample) -> Self {
        let steps = sample.iter().flat_map(|trace| histories(trace.symbols.iter().copied()));
        let bigrams = steps.map(|([.., last], next)| (last, next, 1));
        let smoothing = PitmanYor { concentration: 1.0, discount: 0.0 };
        let mut density = Self::new(ensemble, smoothing, bigrams, None);
        if !sample.is_empty() {
            density.smoothing = density.best_smoothing(sample);
        }
        density
    }

    /// Searches a grid, for one parameter at a time.
    fn best_smoothing(&self, sample: &Sample) -> PitmanYor {
        let (shown, emitter) =
            (self.ensemble.representative(), &self.emitters[self.ensemble.members.representative]);
        // Most steps recur, so each kind is scored once.
        let mut kinds: BTreeMap<(StateId, Symbol, Symbol, usize), (Counts, f64)> = BTreeMap::new();
        let mut copies = 0..0;
        for index in spread(sample, FITTED_ON) {
            copies = if copies.contains(&index) { copies } else { sample.weight_copies(index) };
            let (mut state, own) = (StateId::ROOT, copies.len());
            for ([.., last], outcome) in self.steps(sample.trace(index).symbols) {
                let (next, counts) = emitter.step(shown, state, outcome);
                kinds.entry((state, last, outcome, own)).or_insert((counts, 0.0)).1 += 1.0;
                state = next;
            }
        }
        let held_out = |((_, last, outcome, own), (counts, times))| {
            (less(counts, own as f64), self.backoff.probability(last, outcome, own as f64), times)
        };
        let kinds: Vec<(Counts, f64, f64)> = kinds.into_iter().map(held_out).collect();
        let likelihood = |smoothing: &PitmanYor| -> f64 {
            let log = |counts, base| libm::log(smoothing.probability(counts, base));
            kinds.iter().map(|&(counts, base, times)| times * log(counts, base)).sum()
        };
        let best = |candidates: &mut dyn Iterator<Item = PitmanYor>| {
            let fits = candidates.map(|smoothing| (likelihood(&smoothing), smoothing));
            fits.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(self.smoothing, |fit| fit.1)
        };
        let mut smoothing = self.smoothing;
        for _ in 0..2 {
            let concentrations = (-4i32..=8).map(|power| libm::exp2(power.into()));
            smoothing = best(
                &mut concentrations.map(|concentration| PitmanYor { concentration, ..smoothing }),
            );
            let discounts = (0..10).map(|tenths| f64::from(tenths) / 10.0);
            smoothing = best(&mut discounts.map(|discount| PitmanYor { discount, ..smoothing }));
        }
        smoothing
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

    /// Each outcome of `word`, its end included, with the history before it.
    pub(super) fn steps(&self, word: &[Symbol]) -> impl Iterator<Item = (History, Symbol)> {
        histories(word.iter().map(|&symbol| self.outcome(Some(symbol))))
    }

    pub(in crate::model) fn position_after(&self, word: &[Symbol]) -> Position {
        let mut position =
            Position { history: [END; 3], states: vec![StateId::ROOT; self.emitters.len()] };
        word.iter().for_each(|&symbol| self.advance(&mut position, symbol));
        position
    }

    pub(in crate::model) fn advance(&self, position: &mut Position, symbol: Symbol) {
        let ([_, before, last], outcome) = (position.history, self.outcome(Some(symbol)));
        position.history = [before, last, outcome];
        for (state, (member, emitter)) in position.states.iter_mut().zip(self.members()) {
            *state = emitter.step(member, *state, outcome).0;
        }
    }

    /// The chance of `symbol`, or of the end, at `position`, with `own` of its count left out.
    pub(super) fn chance(&self, position: &Position, symbol: Option<Symbol>, own: f64) -> Chance {
        let (Position { history, states }, outcome) = (position, self.outcome(symbol));
        let base = self.backoff.probability(history[2], outcome, own);
        let shares = states.iter().zip(self.members()).map(|(&state, (member, emitter))| {
            emitter.share
                * self
                    .smoothing
                    .probability(less(emitter.step(member, state, outcome).1, own), base)
        });
        self.mixed(shares.sum(), |chain| chain.probability(*history, outcome, base))
    }

    /// The chance of each symbol of `word`, then of its end. `own` of each step's count is left out
    /// of the members and the backoff.
    pub(crate) fn chances(&self, word: &[Symbol], own: f64) -> Vec<Chance> {
        let base = |([.., last], outcome): (History, _)| {
            (outcome, self.backoff.probability(last, outcome, own), 0.0)
        };
        let mut steps: Vec<(Symbol, f64, f64)> = self.steps(word).map(base).collect();
        for (member, emitter) in self.members() {
            steps.iter_mut().fold(StateId::ROOT, |state, (outcome, base, sum)| {
                let (next, counts) = emitter.step(member, state, *outcome);
                *sum += emitter.share * self.smoothing.probability(less(counts, own), *base);
                next
            });
        }
        let chance = |((outcome, base, members), (history, _))| {
            self.mixed(members, |chain| chain.probability(history, outcome, base))
        };
        steps.into_iter().zip(self.steps(word)).map(chance).collect()
    }

    /// The chance of a step, given its probability by the `members` and `by_chain`.
    #[inline]
    pub(super) fn mixed(&self, members: f64, by_chain: impl FnOnce(&Chain) -> f64) -> Chance {
        let of_members = libm::log(members);
        let mixed = |chain: &Chain| libm::log(chain.mix(members, by_chain(chain)));
        Chance { log: self.chain.as_ref().map_or(of_members, mixed), of_members }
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
        let (mut all, mut spread) = (vec![0.0; end + 1], 0.0);
        for (&state, (member, emitter)) in position.states.iter().zip(self.members()) {
            let ends = emitter.ends[state.index()];
            let part = |count, base| {
                emitter.share * self.smoothing.probability(Counts { count, ..ends }, base)
            };
            spread += part(0.0, 1.0);
            all[end] += part(ends.count, 0.0);
            for edge in member.edges(state) {
                all[edge.symbol.index()] += part(edge.count as f64, 0.0);
            }
        }
        let mut bases = self.backoff.distribution(position.history[2]);
        all.iter_mut().zip(&bases).for_each(|(probability, base)| *probability += spread * base);
        if let Some(chain) = &self.chain {
            let contexts = Chain::contexts(position.history);
            chain.ngrams.refine(&contexts, &mut bases, |outcome| self.backoff.place(outcome));
            all.iter_mut().zip(bases).for_each(|(own, by_chain)| *own = chain.mix(*own, by_chain));
        }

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

impl PitmanYor {
    /// The probability of an outcome with these `counts`, to which the backoff gives `base`.
    #[inline]
    pub(super) fn probability(self, Counts { count, total, distinct }: Counts, base: f64) -> f64 {
        let Self { concentration, discount } = self;
        let kept = (count - discount).max(0.0);
        (kept + (concentration + discount * distinct) * base) / (total + concentration)
    }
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
