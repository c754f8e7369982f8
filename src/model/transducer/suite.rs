//! Complete test suites, by the HSI method (Luo, Petrenko and von Bochmann, 1995).
//!
//! Each test leads to a state by its access word, goes on with any word of up to `k + 1` inputs,
//! and ends with an identifier of the state that it has then reached. If the machine has `n`
//! states, every system of at most `n + k` states that passes all tests is equivalent to it.

use super::separation::Minimal;
use crate::error::counted;
use crate::{Error, Result, StateId, Symbol};

/// The most inputs in a suite. At a millisecond each, they take over five hours.
const MOST_INPUTS: f64 = 2e7;

/// The tests of a machine, for any number of extra states.
pub(crate) struct Suite<'a> {
    machine: &'a Minimal,
    identifiers: Vec<Vec<Vec<Symbol>>>,
}

impl<'a> Suite<'a> {
    pub(crate) fn of(machine: &'a Minimal) -> Self {
        Self { machine, identifiers: machine.identifiers() }
    }

    /// The access words with one more input, unless that is an access word too. Those of states
    /// that can be left come first, because a sink is seldom where a machine is wrong.
    fn frontier(&self) -> Vec<Vec<Symbol>> {
        let machine = self.machine;
        let longer =
            |word: &'a Vec<Symbol>| machine.symbols().map(|input| [&word[..], &[input]].concat());
        let target = |word: &[Symbol]| machine.after(StateId::ROOT, word);
        let words = machine.access.iter().flat_map(longer);
        let mut words =
            Vec::from_iter(words.filter(|it| *it != machine.access[target(it).index()]));

        words.sort_by_cached_key(|word| machine.is_sink(target(word)));
        words
    }

    /// The tests that a suite for `extra` states has, and one for fewer has not.
    pub(crate) fn level(&self, extra: usize) -> impl Iterator<Item = Vec<Symbol>> {
        let machine = self.machine;
        let states = machine.access.iter().filter(move |_| extra == 0).cloned();
        let middles = 0..machine.inputs.saturating_pow(extra as u32);
        let extended = self.frontier().into_iter().flat_map(move |word| {
            middles.clone().map(move |number| {
                let digits =
                    std::iter::successors(Some(number), |rest| Some(rest / machine.inputs));
                let middle = digits.take(extra).map(|digit| Symbol::new(digit % machine.inputs));
                Vec::from_iter(word.iter().copied().chain(middle))
            })
        });
        extended.chain(states).flat_map(move |word| {
            let identifiers = &self.identifiers[machine.after(StateId::ROOT, &word).index()];
            identifiers.iter().map(move |suffix| [&word[..], suffix].concat())
        })
    }

    /// The numbers of tests and of inputs for `extra` states, without the few tests of the access
    /// words. It is an error if they are past the limit.
    pub(crate) fn size(&self, extra: usize) -> Result<[f64; 2]> {
        let machine = self.machine;
        // For each state, the words that end in it and the sum of their lengths.
        let (mut ending, mut size) = (vec![[0.0; 2]; machine.states()], [0.0; 2]);
        let add = |sum: &mut [f64; 2], [words, length]: [f64; 2], more: usize| {
            *sum = [sum[0] + words, sum[1] + length + words * more as f64];
        };
        for word in self.frontier() {
            add(&mut ending[machine.after(StateId::ROOT, &word).index()], [1.0, 0.0], word.len());
        }
        for level in 0..=extra {
            let mut next = vec![[0.0; 2]; machine.states()];
            for (state, words) in machine.state_ids().zip(ending) {
                self.identifiers[state.index()]
                    .iter()
                    .for_each(|it| add(&mut size, words, it.len()));
                machine
                    .symbols()
                    .for_each(|it| add(&mut next[machine.step(state, it).0.index()], words, 1));
            }
            if size[1] > MOST_INPUTS {
                let [tests, inputs] = size;
                let fix = level.checked_sub(1).map(|most| format!("; use --extra-states {most}"));
                return Err(Error::Setting(format!(
                    "a complete suite for {} has {tests:.0} tests with {inputs:.0} inputs, and the limit is {MOST_INPUTS:.0} inputs{}",
                    counted(level, "extra state"),
                    fix.unwrap_or_default()
                )));
            }
            ending = next;
        }
        Ok(size)
    }

    /// The whole suite for `extra` states, sorted, without the tests that begin another.
    pub(crate) fn tests(&self, extra: usize) -> Result<Vec<Vec<Symbol>>> {
        self.size(extra)?;
        let mut tests = Vec::from_iter((0..=extra).flat_map(|level| self.level(level)));
        tests.sort_unstable_by(|a, b| b.cmp(a));
        tests.dedup_by(|shorter, longer| longer.starts_with(shorter));
        tests.reverse();
        Ok(tests)
    }
}
