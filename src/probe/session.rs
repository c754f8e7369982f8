//! The loop of testing and learning.

use std::time::Instant;

use rand::seq::IndexedRandom;

use super::discrimination::Tree;
use super::planner::Planner;
use super::request::Probe;
use super::status::Status;
use super::tester::Tester;
use crate::automaton::Automaton;
use crate::error::quoted;
use crate::learn::mealy::{Follower, LAST_ATTEMPT, Step};
use crate::model::{Minimal, Suite};
use crate::seed::QuickRng;
use crate::{Control, Error, Output, Result, StateId, Symbol};

/// A test goes on for this many inputs after its first surprise. They show where the system has
/// gone, at no cost for getting there.
const TAIL: usize = 6;

/// The most counterexamples that are looked into between two searches.
const LOOKED_INTO: usize = 5;

/// The planner chooses tests until they have gone without a surprise for `QUIET` times the cost of
/// all before, and for `SUITE_SHARE` of the cost of the suite. It finds deep states far sooner than
/// the suite does, but proves nothing.
const QUIET: f64 = 2.0;
const SUITE_SHARE: f64 = 0.5;

/// Random walks follow, for this share of that cost and at least `LEAST_WALKS`.
const WALK_SHARE: f64 = 0.25;
const LEAST_WALKS: f64 = 1500.0;

/// A run that goes on from a log first repeats `CHECKS` of its tests. The system has changed if
/// `CHANGED` of them fail in the same way `INSISTING` times.
const CHECKS: usize = 5;
const CHANGED: usize = 2;
const INSISTING: usize = 3;

/// Past this size, a system most likely counts something, and has no end of states.
const MOST_STATES: usize = 1000;

pub(super) struct Session<'a> {
    options: &'a Probe,
    pub(super) tester: Tester<'a>,
    follower: Follower,
    /// It takes over once the follower is lost.
    tree: Option<Tree>,
    observer: &'a mut dyn FnMut(&Status<'_>) -> Control,
    rng: QuickRng,
    /// The best machine so far, and then others that fit the tests too.
    machines: Vec<Automaton>,
    /// The words whose last outputs were surprises, and have not been repeated yet.
    unconfirmed: Vec<Vec<Symbol>>,
    /// The cost and the time at the last surprise.
    surprised: (u64, Instant),
    /// The observer's answer, once that is not to go on.
    pub(super) control: Control,
    /// Whether the earlier tests may be those of this system.
    pub(super) is_log_sound: bool,
}

impl<'a> Session<'a> {
    pub(super) fn new(
        options: &'a Probe,
        tester: Tester<'a>,
        (follower, rng): (Follower, QuickRng),
        observer: &'a mut dyn FnMut(&Status<'_>) -> Control,
    ) -> Self {
        let (machines, unconfirmed) = Default::default();
        let (surprised, control) = ((0, Instant::now()), Control::Continue);
        Self {
            options,
            tester,
            follower,
            tree: None,
            observer,
            rng,
            machines,
            unconfirmed,
            surprised,
            control,
            is_log_sound: true,
        }
    }

    /// Tests and learns until a machine has passed its suite. It is [cancelled](Error::Cancelled)
    /// by the budget or the observer.
    pub(super) fn run(&mut self) -> Result<()> {
        self.catch_up()?;
        if !self.tester.is_spent() {
            self.check_log()?;
        }
        // The budget may cut a test short.
        while let untried @ [_, ..] = &self.tester.answers.untried()[..] {
            self.ask(untried)?;
        }
        let mut machine = self.search(0)?;
        loop {
            machine = self.explained(machine)?;
            if self.follower.is_lost {
                machine = self.discriminated()?;
            }
            if self.verify(&machine)? {
                return Ok(());
            }
            self.surprised = (self.tester.cost, Instant::now());
        }
    }

    /// Machines that fit all tests so far, the best first.
    pub(super) fn into_machines(mut self) -> Result<(Vec<Automaton>, Tester<'a>)> {
        if self.follower.is_lost && !self.machines.is_empty() {
            return Ok((self.machines, self.tester));
        }
        let mut machines = self.follower.ensemble(&self.tester.answers.traces())?;
        // The search guesses again what no test has shown, so the machine that was tested keeps its place.
        // With random answers it has proved nothing, and may have split a state by their chance majorities.
        let may_prove = !self.tester.answers.are_random();
        if let Some(tested) = self.machines.into_iter().next().filter(|_| may_prove) {
            let minimal = Minimal::of(&tested, self.tester.inputs.len())?;
            if self.tester.answers.counterexamples(&minimal).is_empty() {
                machines[0] = tested;
            }
        }
        Ok((machines, self.tester))
    }

    fn report(&mut self, is_new: bool) -> Result<()> {
        let status = self.tester.status(self.machines.first(), self.surprised.1);
        self.control = (self.observer)(&Status { is_new, ..status });
        go_on(self.control)
    }

    fn ask(&mut self, word: &[Symbol]) -> Result<()> {
        self.tester.run(word, |_, _| true)?;
        self.report(false)
    }

    /// Refuses a log whose tests the system no longer passes.
    fn check_log(&mut self) -> Result<()> {
        let word = |test: &Vec<Step>| Vec::from_iter(test.iter().map(|step| step.0));
        let words =
            Vec::from_iter(self.tester.tests.choose_multiple(&mut self.rng, CHECKS).map(word));
        let (mut tests, mut changes, mut outcome) = (Vec::new(), Vec::new(), Ok(()));
        'words: for word in &words {
            let mut failures = Vec::new();
            while failures.len() < INSISTING {
                let (test, ran) = self.tester.attempt(word, |_, _| true);
                let failure = self.tester.answers.first_difference(&test).map(|at| (at, test[at]));
                tests.push(test);
                if ran.is_err() {
                    outcome = ran;
                    break 'words;
                } else if failure.is_none() || failures.last().is_some_and(|last| *last != failure)
                {
                    continue 'words;
                }
                failures.push(failure);
            }
            changes.extend(failures[0]);
        }
        if let Some(&(_, (input, output))) = changes.get(CHANGED - 1) {
            self.is_log_sound = false;
            let Tester { inputs, outputs, .. } = &self.tester;
            return Err(Error::Setting(format!(
                "{} holds tests of another system: this one answers {} with {} where that one did not; remove \
                 the file, or write to another prefix",
                self.tester.name(),
                quoted(inputs.name(input.0)),
                quoted(outputs.name(output.0))
            )));
        }
        tests.into_iter().try_for_each(|test| self.tester.keep(test)).and(outcome)
    }

    /// Learns from the recorded traces and the earlier tests. An interruption cancels the run, since a model of only
    /// some of them must not replace an earlier one.
    fn catch_up(&mut self) -> Result<()> {
        let Self { follower, tester, observer, control, surprised, .. } = self;
        follower.catch_up(&Vec::from_iter(tester.traces()), || {
            go_on(observer(&tester.status(None, surprised.1)))
                .inspect_err(|_| *control = Control::Cancel)
        })
    }

    /// Searches for new machines, and gives the best.
    fn search(&mut self, attempt: usize) -> Result<Minimal> {
        self.tester.answers.find_alike();
        let machines = self.follower.update(&self.tester.answers.traces(), attempt)?;
        self.adopt(Some(machines).filter(|it| it[0].states().len() <= MOST_STATES))
    }

    /// Makes `machines` the current ones, and gives the best. There are none if it is too large.
    fn adopt(&mut self, machines: Option<Vec<Automaton>>) -> Result<Minimal> {
        let fault = format!(
            "the system has more than the limit of {MOST_STATES} states; leave counters out of its outputs"
        );
        self.machines = machines.ok_or(Error::System(fault))?;
        self.report(true)?;
        Minimal::of(&self.machines[0], self.tester.inputs.len())
    }

    /// As [`explained`](Self::explained), by the discrimination tree.
    fn discriminated(&mut self) -> Result<Minimal> {
        let mut tree = self.tree.take().unwrap_or_else(|| Tree::new(self.tester.inputs.len()));
        loop {
            self.tester.answers.find_alike();
            let sifted = tree.machine(MOST_STATES, &mut |word| self.sure_outputs(word))?;
            let machine = self.adopt(sifted.map(|it| vec![it]))?;
            let Some(word) = self.tester.answers.counterexamples(&machine).into_iter().next()
            else {
                self.tree = Some(tree);
                return Ok(machine);
            };
            if !self.settle(&machine, &word)? {
                let position = self.localise(&machine, &word, |prefix| tree.access(prefix))?;
                tree.split(&word, position, &mut |word| self.sure_outputs(word))?;
            }
        }
    }

    /// The outputs for `word`, which is repeated until none of them is likely to be noise.
    fn sure_outputs(&mut self, word: &[Symbol]) -> Result<Vec<Output>> {
        while let Some(length) =
            (1..=word.len()).rfind(|&it| !self.tester.answers.is_settled(&word[..it], 1))
        {
            self.repeat(&word[..length])?;
        }
        Ok(self.tester.answers.outputs(word))
    }

    /// A machine that gives every output on which the tests have settled, unless the follower is lost.
    fn explained(&mut self, mut machine: Minimal) -> Result<Minimal> {
        let mut attempt = 0;
        loop {
            let words = self.tester.answers.counterexamples(&machine);
            if words.is_empty() || self.follower.is_lost {
                return Ok(machine);
            }
            // The last attempt fits every one, so none may be noise.
            let (mut failing, most) =
                (Vec::new(), if attempt < LAST_ATTEMPT { LOOKED_INTO } else { usize::MAX });
            for word in words.into_iter().take(most) {
                failing.extend((!self.settle(&machine, &word)?).then_some(word));
            }
            for word in failing.iter().take(if attempt > 0 { LOOKED_INTO } else { 0 }) {
                self.localise(&machine, word, |prefix| {
                    machine.access[machine.after(StateId::ROOT, prefix).index()].clone()
                })?;
            }
            if !failing.is_empty() {
                (machine, attempt) = (self.search(attempt)?, attempt + 1);
            }
        }
    }

    /// Repeats `word` until each output that differs from that of `machine` is known not to be
    /// noise, and says whether none differs then.
    fn settle(&mut self, machine: &Minimal, word: &[Symbol]) -> Result<bool> {
        loop {
            let answers = &self.tester.answers;
            let differing =
                Vec::from_iter(answers.differences(machine, word).map(|at| &word[..=at]));
            let Some(open) = differing.iter().rfind(|word| !answers.is_settled(word, 1)) else {
                self.unconfirmed.extend(differing.iter().map(|word| word.to_vec()));
                return Ok(differing.is_empty());
            };
            self.repeat(open)?;
        }
    }

    fn repeat(&mut self, word: &[Symbol]) -> Result<()> {
        self.ask(word)?;
        let Tester { answers, inputs, outputs, .. } = &mut self.tester;
        answers.reconsider(word).map_err(|((input, first), second)| {
            let [first, second] = [first, second].map(|output| quoted(outputs.name(output.0)));
            Error::System(format!(
                "the answer to {} is new each time, such as {first} and {second}; leave times, counters and ids \
                 out of it",
                quoted(inputs.name(input.0))
            ))
        })
    }

    /// Runs `word`, and says whether `machine` has its outputs.
    fn passes(&mut self, machine: &Minimal, word: &[Symbol]) -> Result<bool> {
        let (mut expected, mut tail) = (machine.outputs(StateId::ROOT, word), 0);
        self.tester.run(word, |answers, (input, output)| {
            let is_surprise =
                expected.next().is_some_and(|it| !answers.are_alike(input, [it, output]));
            tail += usize::from(is_surprise || tail > 0);
            tail <= TAIL
        })?;
        self.report(false)?;
        self.settle(machine, word)
    }

    /// Finds the transition at which a counterexample leaves `machine`, by the binary search of Rivest and
    /// Schapire (1993). It replaces ever longer prefixes by the `access` words of their states, and gives the
    /// position of that transition. These tests are also what the search needs in order to see the cause.
    fn localise(
        &mut self,
        machine: &Minimal,
        word: &[Symbol],
        access: impl Fn(&[Symbol]) -> Vec<Symbol>,
    ) -> Result<usize> {
        let (mut fails, mut holds) = (0, word.len());
        while holds - fails > 1 {
            let middle = fails.midpoint(holds);
            let test = [&access(&word[..middle]), &word[middle..]].concat();
            if !self.tester.answers.has_tested(&test) {
                self.ask(&test)?;
            }
            *if self.settle(machine, &test)? { &mut holds } else { &mut fails } = middle;
        }
        Ok(fails)
    }

    /// Repeats the surprises until each leads its vote by `least`, and says whether `machine` still agrees with them.
    fn confirm(&mut self, machine: &Minimal, least: u32) -> Result<bool> {
        while let Some(word) = self.unconfirmed.pop() {
            while !self.tester.answers.is_settled(&word, least) {
                self.repeat(&word)?;
            }
            if !self.tester.answers.confirm(machine, &word) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Tests `machine` until it is surprised, and says whether it has passed its suite instead.
    fn verify(&mut self, machine: &Minimal) -> Result<bool> {
        let (suite, &Probe { extra_states, reset_cost, .. }) = (Suite::of(machine), self.options);
        let members = self.machines[1..].iter().map(|it| Minimal::of(it, machine.inputs));
        let members = members.collect::<Result<Vec<_>>>()?;
        let mut planner = Planner::new(machine, &members, reset_cost);
        self.tester.answers.longest().for_each(|word| planner.record(&word));

        let (last, size) = (self.surprised.0 as f64, suite.size(extra_states));
        let quiet = (QUIET * last).max(SUITE_SHARE * size.as_ref().map_or(0.0, |it| it[0] + it[1]));
        let [planned, end] =
            [0.0, LEAST_WALKS.max(WALK_SHARE * quiet)].map(|walks| (last + quiet + walks) as u64);
        while self.tester.cost < end {
            let test = if self.tester.cost < planned {
                planner.next(&mut self.rng)
            } else {
                planner.walk(&mut self.rng)
            };
            let is_noisy = self.tester.answers.are_noisy();
            if is_noisy && !self.confirm(machine, 1)? || !self.passes(machine, &test)? {
                return Ok(false);
            }
        }
        if !self.confirm(machine, 2)? {
            return Ok(false);
        }
        for level in 0..=extra_states {
            suite.size(level)?;
            for test in suite.level(level) {
                while !self.tester.answers.confirm(machine, &test) {
                    if !self.passes(machine, &test)? {
                        return Ok(false);
                    }
                }
            }
        }
        // A repeated test can turn the vote on an earlier word.
        Ok(self.tester.answers.counterexamples(machine).is_empty())
    }
}

fn go_on(control: Control) -> Result<()> {
    if control == Control::Continue { Ok(()) } else { Err(Error::Cancelled) }
}
