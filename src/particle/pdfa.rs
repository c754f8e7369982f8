//! Sequences from a probabilistic deterministic automaton whose emissions are integrated out.
//!
//! A transition is drawn when it is first needed, and all targets are equally likely beforehand.
//! That alone would make early mistakes permanent, so the first sequences are kept, and the
//! transitions are revised against them each time they have grown by half.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::family::{CellKind, Draws, END, Family, FieldContext, Value, is_count};
use super::moves::{self, Prior};
use super::multinomial::{Multinomial, PSEUDO_COUNT};
use super::states::{Buffer, State, Transition};
use crate::math::Product;

/// The number of states that transitions may lead to at first. More are opened as the data grow. If
/// all were open at once, random draws would use them up before the data showed a need for them.
const FIRST_STATES: usize = 8;
const TOKENS_FOR_A_STATE: usize = 500;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Pdfa {
    /// The first is the start state. Those past the last have emitted nothing.
    pub(super) states: Vec<State>,
    overall: Multinomial,
    /// Gone once it has overflowed.
    buffer: Option<Buffer>,
}

impl Default for Pdfa {
    fn default() -> Self {
        Self {
            states: Vec::new(),
            overall: Multinomial::default(),
            buffer: Some(Buffer::default()),
        }
    }
}

/// The sum of a state's pseudo-counts. A base that is shared by all states is more informative than
/// a uniform one, so it gets more weight.
fn strength(context: &FieldContext) -> f64 {
    let scale = if context.shared_base { 2.0 } else { 1.0 };
    scale * PSEUDO_COUNT * context.tokens as f64
}

fn with_end(value: &Value) -> impl Iterator<Item = u32> {
    value.tokens.iter().copied().chain([END])
}

impl Pdfa {
    /// The number of states that a transition may lead to. Without revisions, that is all of them.
    fn open(&self, context: &FieldContext) -> usize {
        let first = if context.buffer == 0 { context.states } else { FIRST_STATES };
        self.states.len().max(first.min(context.states))
    }

    /// Over a large vocabulary a state sees few of the tokens, so its prior follows the frequencies
    /// in all states.
    fn pseudo_count(&self, token: u32, context: &FieldContext) -> f64 {
        match context.shared_base {
            true => strength(context) * self.overall.probability(token, 0.0, 0.0, context),
            false => PSEUDO_COUNT,
        }
    }

    /// The count of `token` in `state`, the state's total, and the target if it has been drawn.
    #[inline]
    fn look_up(&self, state: usize, token: u32) -> (f64, f64, Option<usize>) {
        let Some(state) = self.states.get(state) else { return (0.0, 0.0, None) };
        match state.position(token).map(|position| state.transitions[position]) {
            Ok(found) => (found.count, state.total, Some(found.target as usize)),
            Err(_) => (0.0, state.total, None),
        }
    }

    /// Gives `step` the probability of each token and of the end, with the counts as they are.
    /// A transition that has not been drawn leads to all states alike.
    fn forward(&self, value: &Value, context: &FieldContext, mut step: impl FnMut(f64)) {
        let (mut masses, mut next) = (vec![(0, 1.0)], Vec::new());
        let (open, strength) = (self.open(context), strength(context));
        for token in with_end(value) {
            let pseudo_count = self.pseudo_count(token, context);
            let (mut sum, mut spread) = (0.0, 0.0);
            for (state, mass) in masses.drain(..) {
                let (count, total, target) = self.look_up(state, token);
                let mass = mass * (count + pseudo_count) / (total + strength);
                sum += mass;
                match target {
                    Some(target) => next.push((target, mass)),
                    None => spread += mass,
                }
            }
            step(sum);
            if let ([(target, _)], 0.0) = (&next[..], spread) {
                masses.push((*target, 1.0));
            } else if token != END {
                let each = spread / sum / open as f64;
                masses.extend((0..open).map(|state| (state, each)));
                next.iter().for_each(|&(target, mass)| masses[target].1 += mass / sum);
                masses.retain(|&(_, mass)| mass > 0.0);
            }
            next.clear();
        }
    }

    /// The states that emit each token and the end, and the log of the walk's weight. A missing
    /// transition is drawn in view of the token after it, and the counts grow along the way.
    fn walk(&self, value: &Value, context: &FieldContext, draws: &mut Draws) -> (Vec<usize>, f64) {
        let mut own: FxHashMap<(usize, u32), (f64, Option<usize>)> = FxHashMap::default();
        own.reserve(value.tokens.len().min(256) + 1);
        let mut visits = vec![0.0; self.open(context)];
        let mut path = Vec::with_capacity(value.tokens.len() + 1);
        let (mut product, strength) = (Product::ONE, strength(context));
        let (mut known, mut last) = (Some(0), (0, END));
        for token in with_end(value) {
            let pseudo_count = self.pseudo_count(token, context);
            let emit = |state: usize| {
                let (count, total, target) = self.look_up(state, token);
                let (extra, drawn) = own.get(&(state, token)).copied().unwrap_or_default();
                let probability =
                    (count + extra + pseudo_count) / (total + visits[state] + strength);
                (probability, target.or(drawn))
            };
            let (state, probability, target) = match known {
                Some(state) => {
                    let (probability, target) = emit(state);
                    (state, probability, target)
                }
                None => {
                    let chances: Vec<f64> = (0..visits.len()).map(|to| emit(to).0).collect();
                    let state = draws.pick(&chances);
                    let target = if (state, token) == last { Some(state) } else { emit(state).1 };
                    own.entry(last).or_default().1 = Some(state);
                    (state, chances.iter().sum::<f64>() / chances.len() as f64, target)
                }
            };
            product.times(probability);
            own.entry((state, token)).or_default().0 += 1.0;
            visits[state] += 1.0;
            path.push(state);
            (known, last) = (target, (state, token));
        }
        (path, product.log())
    }
}

impl Family for Pdfa {
    fn log_predictive(&self, value: &Value, context: &FieldContext) -> f64 {
        let mut product = Product::ONE;
        self.forward(value, context, |probability| product.times(probability));
        product.log()
    }

    fn log_estimate(&self, value: &Value, context: &FieldContext, draws: &mut Draws) -> f64 {
        self.walk(value, context, draws).1
    }

    fn learn(&mut self, value: &Value, weight: f64, context: &FieldContext, draws: &mut Draws) {
        let (path, _) = self.walk(value, context, draws);
        self.states.resize_with(self.open(context), State::default);
        for (position, token) in with_end(value).enumerate() {
            let target = path.get(position + 1).map_or(0, |&state| state as u32);
            self.states[path[position]].add(Transition { token, target, count: weight });
            if context.shared_base {
                self.overall.add(token, weight);
            }
        }
        self.buffer.take_if(|_| context.buffer == 0 || context.states == 1);
        if let Some(buffer) = &mut self.buffer {
            buffer.tokens.extend(with_end(value));
            buffer.weights.push(weight);
        }
    }

    fn fade(&mut self, factor: f64) {
        for state in &mut self.states {
            state.total *= factor;
            state.transitions.iter_mut().for_each(|transition| transition.count *= factor);
        }
        self.overall.fade(factor);
        let weights = self.buffer.iter_mut().flat_map(|buffer| &mut buffer.weights);
        weights.for_each(|weight| *weight *= factor);
    }

    fn input(&self) -> CellKind {
        CellKind::Sequence
    }

    fn surprise(&self, value: &Value, context: &FieldContext) -> f64 {
        let mut lowest = 1.0f64;
        self.forward(value, context, |probability| lowest = lowest.min(probability));
        -libm::log(lowest)
    }

    fn wants_revision(&self, context: &FieldContext, last: bool) -> bool {
        self.buffer.as_ref().is_some_and(|Buffer { tokens, revised_at, .. }| {
            let due = (revised_at + revised_at / 2).max(16).min(context.buffer);
            tokens.len() > *revised_at && (last || tokens.len() >= due)
        })
    }

    fn revise(&mut self, context: &FieldContext, draws: &mut Draws) {
        if let Some(mut buffer) = self.buffer.take() {
            let earned = buffer.tokens.len() / TOKENS_FOR_A_STATE;
            let open = earned.min(context.states).max(self.open(context));
            self.states.resize_with(open, State::default);
            let pseudo_count = &|token| self.pseudo_count(token, context);
            let prior = Prior { pseudo_count, strength: strength(context) };
            self.states = moves::revised(&self.states, prior, &buffer, context, draws);
            buffer.revised_at = buffer.tokens.len();
            self.buffer = Some(buffer).filter(|buffer| buffer.revised_at < context.buffer);
        }
    }

    /// The old transitions would hide the new source's structure, so only frequencies are kept.
    fn renew(&mut self, factor: f64) {
        self.overall.fade(factor);
        *self = Self { overall: std::mem::take(&mut self.overall), ..Self::default() };
    }

    fn keep_tokens(&mut self, kept: &[bool]) {
        let number = |next: &mut u32, &kept: &bool| {
            *next += u32::from(kept);
            Some(kept.then(|| *next - 1))
        };
        let numbers: Vec<Option<u32>> = kept.iter().scan(0, number).collect();
        for state in &mut self.states {
            for old in std::mem::take(state).transitions {
                if let Some(token) = numbers[old.token as usize] {
                    state.add(Transition { token, ..old });
                }
            }
        }
        self.overall.keep_tokens(kept);
        self.buffer = None;
    }

    fn is_valid(&self, context: &FieldContext) -> bool {
        let is_token = |token: u32| (token as usize) < context.tokens;
        let fits = |&Transition { token, target, count }: &Transition| {
            is_token(token) && (target as usize) < self.open(context) && is_count(count)
        };
        let state_fits = |State { total, transitions }: &State| {
            is_count(*total)
                && transitions.iter().all(fits)
                && transitions.is_sorted_by(|a, b| a.token < b.token)
        };
        let buffer_fits = |Buffer { tokens, weights, revised_at }: &Buffer| {
            tokens.iter().all(|&token| is_token(token))
                && weights.iter().all(|&weight| is_count(weight))
                && *revised_at <= tokens.len()
        };
        self.states.len() <= context.states
            && self.states.iter().all(state_fits)
            && self.overall.is_valid(context)
            && self.buffer.iter().all(buffer_fits)
    }
}
