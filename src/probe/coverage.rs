//! What the tests have not yet verified of a machine.
//!
//! A *path* is a short sequence of transitions. If the system has a state that the machine lacks,
//! or a transition with another target, then some path ends in another output or another state than
//! the machine says. So each path has *rivals*: the other states, in which it might truly end. A test
//! that takes the path rules out those from which the rest of the test would have had other outputs.
//!
//! The *doubt* of a path is its weight, times a share that falls as rivals are ruled out.

use rand::Rng as _;
use rustc_hash::FxHashMap;

use crate::math::{set_bits, split_mix};
use crate::model::Minimal;
use crate::seed::QuickRng;
use crate::{StateId, Symbol};

/// The most transitions in a path. Longer paths are taken on the way, and tracking them gains nothing.
const DEPTH: usize = 3;

/// The paths that continue a path by one transition have this share of its weight together.
const DECAY: f64 = 0.7;

/// Scales the weight of going on through a sink. A system that has closed its connection seldom
/// does anything more.
const SINK: f64 = 0.2;

/// The doubt of a path is in proportion to this power of its rivals, since the last ones are the
/// states most like its end.
const RIVAL_POWER: f64 = 0.4;

/// More inputs in a test rule out rivals of paths that ended at most this many steps before them.
const LOOKBACK: usize = 6;

/// A set of states. In a larger machine, only the nearest states are rivals.
type Rivals = u128;

fn bit(state: StateId) -> Rivals {
    Rivals::checked_shl(1, state.0).unwrap_or(0)
}

fn members(rivals: Rivals) -> impl Iterator<Item = StateId> {
    set_bits(rivals).map(StateId::new)
}

/// How likely an entry is as the first, a middle and the last transition of a path that goes wrong.
#[derive(Clone, Copy)]
struct Weights {
    first: f64,
    middle: f64,
    last: f64,
}

pub(super) struct Coverage<'a> {
    machine: &'a Minimal,
    weights: Vec<Weights>,
    /// For each entry, the states that have its output for its input.
    alike: Vec<Rivals>,
    /// For each number of rivals, the share of the doubt that is left.
    shares: Vec<f64>,
    all: Rivals,
    /// For the hash of each path that a test has taken, the states that it may end in.
    taken: FxHashMap<u64, Rivals>,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(machine: &'a Minimal) -> Self {
        let mut states = FxHashMap::<_, Rivals>::default();
        let kind = |entry: usize| (entry % machine.inputs, machine.entries[entry].1);
        let entries = 0..machine.entries.len();
        entries.clone().for_each(|it| {
            *states.entry(kind(it)).or_default() |= bit(StateId::new(it / machine.inputs))
        });
        let others = machine.states().clamp(2, Rivals::BITS as usize) - 1;
        Self {
            machine,
            weights: weights(machine),
            alike: entries.map(|entry| states[&kind(entry)]).collect(),
            shares: (0..=Rivals::BITS)
                .map(|left| libm::pow(f64::from(left) / others as f64, RIVAL_POWER))
                .collect(),
            all: machine.state_ids().map(bit).sum(),
            taken: FxHashMap::default(),
        }
    }

    fn share(&self, rivals: Option<Rivals>, end: StateId) -> f64 {
        rivals.map_or(1.0, |it| self.shares[(it & !bit(end)).count_ones() as usize])
    }

    /// Calls `visit` for each path of a test that ends at the position `from` or later, with its
    /// hash, its weight, its end, and the rivals that the rest of the test leaves.
    #[inline]
    fn paths(&self, test: &[u32], from: usize, mut visit: impl FnMut(u64, f64, StateId, Rivals)) {
        let (machine, mut left) = (self.machine, self.all);
        for position in (from..test.len()).rev() {
            let entry = test[position] as usize;
            let (end, input) = (machine.entries[entry].0, Symbol::new(entry % machine.inputs));
            self.ending(&test[..=position])
                .for_each(|(hash, weight)| visit(hash, weight, end, left));
            let survives = |&state: &StateId| {
                let target = machine.step(state, input).0;
                target == end || left & bit(target) != 0
            };
            left = members(self.alike[entry]).filter(survives).map(bit).sum();
        }
    }

    /// The hash and the weight of each path that `test` ends with, the shortest first.
    #[inline]
    fn ending(&self, test: &[u32]) -> impl Iterator<Item = (u64, f64)> {
        let (mut hash, mut later) = (0, 1.0);
        test.iter().rev().take(DEPTH).enumerate().map(move |(depth, &entry)| {
            let weights = self.weights[entry as usize];
            let weight = weights.first * later;
            (hash, later) = (
                split_mix(hash, entry),
                later * if depth == 0 { weights.last } else { weights.middle },
            );
            (hash, weight)
        })
    }

    /// Takes in a test that the machine passed, given by its entries. The first `done` were taken in before.
    pub(super) fn record(&mut self, test: &[u32], done: usize) {
        let mut taken = std::mem::take(&mut self.taken);
        self.paths(test, done.saturating_sub(LOOKBACK), |hash, _, _, left| {
            *taken.entry(hash).or_insert(left) &= left
        });
        self.taken = taken;
    }

    /// The doubt that [`record`](Self::record) would remove.
    pub(super) fn gain(&self, test: &[u32], done: usize) -> f64 {
        let mut gain = 0.0;
        self.paths(test, done.saturating_sub(LOOKBACK), |hash, weight, end, left| {
            let before = self.taken.get(&hash).copied();
            let after = before.map_or(left, |it| it & left);
            gain += weight * (self.share(before, end) - self.share(Some(after), end));
        });
        gain
    }

    /// A random path from `state`, in which each transition is drawn by its weight.
    pub(super) fn draw(&self, mut state: StateId, path: &mut Vec<u32>, rng: &mut QuickRng) {
        let length = rng.random_range(1..=DEPTH);
        path.clear();
        for place in 0..length {
            let is_last = place > 0 && place + 1 == length;
            let entry = self.machine.entry(state, self.input(state, is_last, rng));
            path.push(entry as u32);
            state = self.machine.entries[entry].0;
        }
    }

    /// A random input in `state`, by the weights of its transitions as the last of a path or as an earlier one.
    #[inline]
    pub(super) fn input(&self, state: StateId, is_last: bool, rng: &mut QuickRng) -> Symbol {
        let row = &self.weights[self.machine.entry(state, Symbol(0))..][..self.machine.inputs - 1];
        let mut left = DECAY * rng.random::<f64>();
        let passed = row.iter().take_while(|it| {
            left -= if is_last { it.last } else { it.middle };
            left > 0.0
        });
        Symbol::new(passed.count())
    }

    /// The weight of `path`, and its rivals if a test has taken it.
    fn of_path(&self, path: &[u32]) -> (f64, Option<Rivals>) {
        let (hash, weight) = self.ending(path).last().unwrap_or_default();
        (weight, self.taken.get(&hash).copied())
    }

    fn end(&self, path: &[u32]) -> StateId {
        self.machine.entries[path[path.len() - 1] as usize].0
    }

    pub(super) fn doubt(&self, path: &[u32]) -> f64 {
        let (weight, rivals) = self.of_path(path);
        weight * self.share(rivals, self.end(path))
    }

    /// A random rival of `path`, if it has one left.
    pub(super) fn rival(&self, path: &[u32], rng: &mut QuickRng) -> Option<StateId> {
        let rivals = self.of_path(path).1.unwrap_or(self.all) & !bit(self.end(path));
        members(rivals).nth(rng.random_range(0..rivals.count_ones().max(1)) as usize)
    }
}

/// A system's rare behaviour is where its states change. So a transition weighs `1 / sqrt(n)`, if
/// `n` transitions have its output and its target, or are loops with its output. The first weights
/// have a mean of 1.
fn weights(machine: &Minimal) -> Vec<Weights> {
    let kind = |state, input| {
        let (target, output) = machine.step(state, input);
        (output, Some(target).filter(|&target| target != state))
    };
    let mut sizes = FxHashMap::<_, f64>::default();
    for state in machine.state_ids() {
        machine.symbols().for_each(|input| *sizes.entry(kind(state, input)).or_default() += 1.0);
    }
    let mut all = Vec::new();
    for state in machine.state_ids() {
        let row = Vec::from_iter(machine.symbols().map(|input| {
            let own = sizes[&kind(state, input)].sqrt().recip();
            (own, if machine.is_sink(machine.step(state, input).0) { SINK * own } else { own })
        }));
        let (owns, onwards) = row.iter().fold((0.0, 0.0), |sum, it| (sum.0 + it.0, sum.1 + it.1));
        all.extend(row.into_iter().map(|(own, onward)| Weights {
            first: onward,
            middle: DECAY * onward / onwards,
            last: DECAY * own / owns,
        }));
    }
    let mean = all.iter().map(|it| it.first).sum::<f64>() / all.len() as f64;
    all.iter_mut().for_each(|it| it.first /= mean);
    all
}
