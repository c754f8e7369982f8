//! Chooses the next test.
//!
//! A test grows by *segments*. Each is the best of some random candidates, by the doubt that it removes and the
//! members that it refutes for its cost. The test ends once no segment gains as much for its cost as whole tests
//! have lately, which is Charnov's (1976) marginal value rule for when to leave a patch.

use rand::Rng as _;
use rand::seq::IndexedRandom;

use super::coverage::Coverage;
use crate::automaton::graph::shortest_paths;
use crate::model::Minimal;
use crate::seed::QuickRng;
use crate::{StateId, Symbol};

/// The candidates for a segment that aim at a doubtful path, each the best of `DRAWS` paths, and those that aim
/// at a member.
const CANDIDATES: usize = 40;
const DRAWS: usize = 8;
const DISPUTES: usize = 2;

/// The shares of those paths that start where the test is, and that are followed by a word against a rival.
const NEARBY: f64 = 0.4;
const SEPARATED: f64 = 0.7;

/// The gain of refuting a member, where a transition that no test took has a doubt of about 1.
const MEMBER: f64 = 0.2;

/// A segment also costs this multiple of the way back to its start. So a test does all that it can in a state
/// before it leaves that for good.
const WAY_BACK: f64 = 2.0;

/// A test ends at this share of the recent gain for each unit of cost, in which each test has the weight `RECENT`.
const GIVE_UP: f64 = 0.9;
const RECENT: f64 = 0.3;

/// The cause of a surprise is hard to find in a longer test.
const LONGEST: usize = 60;

/// The chance that every other walk repeats its last input, and the inputs that it sends once it is in a sink.
const REPEAT: f64 = 0.7;
const IN_SINK: usize = 6;

/// The length of a shortest way between two states, and the entry that it ends with.
#[derive(Clone, Copy, Default)]
struct Way {
    length: u32,
    last: u32,
}

/// Plans tests of one machine. A test is the list of the entries that it takes.
pub(super) struct Planner<'a> {
    machine: &'a Minimal,
    /// The other members that no test has refuted, each with its state in the test so far.
    members: Vec<(&'a Minimal, StateId)>,
    coverage: Coverage<'a>,
    /// By pair of states.
    ways: Vec<Option<Way>>,
    reset_cost: f64,
    /// The gain for each unit of cost of the latest tests.
    rate: Option<f64>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(machine: &'a Minimal, members: &'a [Minimal], reset_cost: f64) -> Self {
        let steps = |state: usize| {
            let row = state * machine.inputs..(state + 1) * machine.inputs;
            row.map(|entry| (entry as u32, machine.entries[entry].0.index(), 1.0))
        };
        let mut ways = vec![None::<Way>; machine.states().pow(2)];
        for (from, ways) in ways.chunks_mut(machine.states()).enumerate() {
            for (state, last) in shortest_paths(machine.states(), [(from, 0.0)], steps) {
                let longer = |(before, last): (usize, u32)| {
                    Some(Way { length: ways[before]?.length + 1, last })
                };
                ways[state] = last.map_or(Some(Way::default()), longer);
            }
        }
        let others = members.iter().filter(|it| it.entries != machine.entries);
        let members = others.map(|member| (member, StateId::ROOT)).collect();
        Self { machine, members, coverage: Coverage::new(machine), ways, reset_cost, rate: None }
    }

    /// Takes in a test that the machine has passed.
    pub(super) fn record(&mut self, word: &[Symbol]) {
        let mut test = Vec::new();
        self.extend(&mut test, word.iter().copied());
        self.coverage.record(&test, 0);
    }

    /// The inputs of the next test, which is taken to pass.
    pub(super) fn next(&mut self, rng: &mut QuickRng) -> Vec<Symbol> {
        let (mut test, mut gained) = (Vec::new(), 0.0);
        self.members.iter_mut().for_each(|member| member.1 = StateId::ROOT);
        while test.len() < LONGEST {
            let (done, (gain, segment)) = (test.len(), self.best_segment(&mut test, rng));
            let usual = self.rate.unwrap_or(gained / (done as f64 + self.reset_cost));
            if done > 0 && gain <= GIVE_UP * usual * segment.len() as f64 {
                break;
            }
            let after = |&(member, state): &(&'a Minimal, _)| {
                Some((member, self.follow(member, state, &segment)?))
            };
            self.members = self.members.iter().filter_map(after).collect();
            test.extend(segment);
            self.coverage.record(&test, done);
            gained += gain;
        }
        let rate = gained / (test.len() as f64 + self.reset_cost);
        self.rate = Some(self.rate.map_or(rate, |usual| usual + RECENT * (rate - usual)));
        test.into_iter().map(|entry| self.input(entry)).collect()
    }

    /// A long random test, in which inputs may come in runs. It finds what short paths cannot, such as a flag that
    /// shows only much later, or a limit on retries.
    pub(super) fn walk(&self, rng: &mut QuickRng) -> Vec<Symbol> {
        let mut state = StateId::new(rng.random_range(0..self.machine.states()));
        let (mut word, mut last, mut in_sink) =
            (self.machine.access[state.index()].clone(), None, 0);
        let repeat = if rng.random() { REPEAT } else { 0.0 };
        for _ in 0..LONGEST {
            let input = last
                .filter(|_| rng.random_bool(repeat))
                .unwrap_or_else(|| self.coverage.input(state, false, rng));
            (state, last) = (self.machine.step(state, input).0, Some(input));
            word.push(input);
            in_sink += usize::from(self.machine.is_sink(state) && self.machine.states() > 1);
            if in_sink >= IN_SINK {
                break;
            }
        }
        word
    }

    /// The best way to go on with `test`, and its gain.
    fn best_segment(&self, test: &mut Vec<u32>, rng: &mut QuickRng) -> (f64, Vec<u32>) {
        let (done, here) = (test.len(), self.end(test));
        let reset = if done == 0 { self.reset_cost } else { 0.0 };
        let anew = self.reset_cost + self.machine.access[here.index()].len() as f64;
        let mut best = (-1.0, 0.0, Vec::new());
        for candidate in 0..CANDIDATES + DISPUTES {
            let member = self.members.choose(rng).filter(|_| candidate >= CANDIDATES);
            match member.and_then(|&(member, state)| self.machine.dispute(here, member, state)) {
                Some(word) => self.extend(test, word),
                None => self.aim(test, rng),
            }
            let refuted = self
                .members
                .iter()
                .filter(|(it, at)| self.follow(it, *at, &test[done..]).is_none());
            let gain = self.coverage.gain(test, done) + MEMBER * refuted.count() as f64;
            let back =
                self.way(self.end(test), here).map_or(anew, |way| anew.min(way.length.into()));
            let rate = gain / ((test.len() - done) as f64 + reset + WAY_BACK * back);
            if rate > best.0 {
                best = (rate, gain, test[done..].to_vec());
            }
            test.truncate(done);
        }
        (best.1, best.2)
    }

    /// Adds to `test` the way to a doubtful path, that path, and mostly a word that rules out one of its rivals.
    fn aim(&self, test: &mut Vec<u32>, rng: &mut QuickRng) {
        let (here, stays) = (self.end(test), rng.random_bool(NEARBY));
        let (mut path, mut best, mut highest) = (Vec::new(), Vec::new(), -1.0);
        for _ in 0..DRAWS {
            let start =
                if stays { here } else { StateId::new(rng.random_range(0..self.machine.states())) };
            let (start, way) =
                self.way(here, start).map_or((here, Way::default()), |way| (start, way));
            self.coverage.draw(start, &mut path, rng);
            let worth =
                self.coverage.doubt(&path) / (f64::from(way.length) + path.len() as f64 + 1.0);
            if worth > highest {
                highest = worth;
                best.clone_from(&path);
            }
        }
        let (done, mut first) = (test.len(), best[0]);
        while let Some(Way { length: 1.., last }) = self.way(here, self.source(first)) {
            test.insert(done, last);
            first = last;
        }
        test.extend(&best);
        if let Some(rival) = self.coverage.rival(&best, rng).filter(|_| rng.random_bool(SEPARATED))
        {
            self.extend(test, self.machine.separator([self.end(test), rival]));
        }
    }

    /// Where `member` is after the inputs of `entries`, unless it has given another output than the machine.
    fn follow(&self, member: &Minimal, from: StateId, entries: &[u32]) -> Option<StateId> {
        entries.iter().try_fold(from, |state, &entry| {
            let (next, output) = member.step(state, self.input(entry));
            (output == self.machine.entries[entry as usize].1).then_some(next)
        })
    }

    fn extend(&self, test: &mut Vec<u32>, word: impl IntoIterator<Item = Symbol>) {
        for input in word {
            test.push(self.machine.entry(self.end(test), input) as u32);
        }
    }

    fn end(&self, test: &[u32]) -> StateId {
        test.last().map_or(StateId::ROOT, |&entry| self.machine.entries[entry as usize].0)
    }

    fn source(&self, entry: u32) -> StateId {
        StateId::new(entry as usize / self.machine.inputs)
    }

    fn input(&self, entry: u32) -> Symbol {
        Symbol::new(entry as usize % self.machine.inputs)
    }

    fn way(&self, from: StateId, to: StateId) -> Option<Way> {
        self.ways[from.index() * self.machine.states() + to.index()]
    }
}
