//! Runs tests on the system, and keeps them.

use std::path::Path;
use std::time::Instant;

use super::journal::{Journal, Test};
use super::status::Status;
use super::system::{System, output_name};
use crate::automaton::Automaton;
use crate::learn::Ending;
use crate::learn::mealy::{Answers, Step};
use crate::sample::Names;
use crate::{Error, Output, Result, Sample, Symbol};

pub(super) struct Tester<'a> {
    system: &'a mut dyn System,
    pub(super) inputs: Names,
    pub(super) outputs: Names,
    journal: Option<Journal>,
    /// The recorded traces, and the tests of this and earlier runs.
    recorded: Vec<Vec<Step>>,
    pub(super) tests: Vec<Vec<Step>>,
    pub(super) answers: Answers,
    /// The inputs and resets of all tests, and their limit.
    pub(super) cost: u64,
    budget: u64,
    /// Whether the last test that was begun has not been kept.
    is_unkept: bool,
}

impl<'a> Tester<'a> {
    /// Reads the tests in `log`, and the `recorded` traces. Each counts up to its first step with another input.
    pub(super) fn new(
        system: &'a mut dyn System,
        inputs: Names,
        budget: u64,
        log: Option<&Path>,
        recorded: Option<&Sample>,
    ) -> Result<Self> {
        let (journal, earlier) = log.map(Journal::open).transpose()?.unzip();
        let mut outputs = Names::default();
        let mut steps = |named: &mut dyn Iterator<Item = (&str, &str)>| {
            let known =
                named.map_while(|(input, output)| Some((Symbol(inputs.number(input)?), output)));
            known
                .map(|(input, name)| Ok((input, output(&mut outputs, name)?)))
                .collect::<Result<Vec<_>>>()
        };
        let (mut tests, mut traces, mut cost) = (Vec::new(), Vec::new(), 0);
        for Test { inputs, outputs } in earlier.into_iter().flatten() {
            cost += 1 + inputs.len() as u64;
            tests.push(steps(&mut inputs.iter().zip(&outputs).map(|(a, b)| (&**a, &**b)))?);
        }
        for (sample, trace) in
            recorded.into_iter().flat_map(|it| it.iter().map(move |trace| (it, trace)))
        {
            let named = |(a, b): (&Symbol, &Output)| {
                (sample.alphabet().name(a.0), sample.outputs().name(b.0))
            };
            traces.push(steps(&mut trace.symbols.iter().zip(trace.outputs).map(named))?);
        }
        let answers = Answers::new(inputs.len());
        let mut tester = Self {
            system,
            inputs,
            outputs,
            journal,
            recorded: traces,
            tests,
            answers,
            cost,
            budget,
            is_unkept: false,
        };
        tester.count_answers();
        Ok(tester)
    }

    fn count_answers(&mut self) {
        self.answers = Answers::new(self.inputs.len());
        self.recorded.iter().for_each(|trace| self.answers.assume(trace));
        self.tests.iter().for_each(|test| self.answers.add(test));
        self.answers.find_alike();
    }

    /// The recorded traces, and then the tests.
    pub(super) fn traces(&self) -> impl Iterator<Item = &[Step]> {
        self.recorded.iter().chain(&self.tests).map(Vec::as_slice).filter(|it| !it.is_empty())
    }

    /// How far the tests have come, with the best `machine` and the time when that was last `surprised`.
    pub(super) fn status<'s>(
        &'s self,
        machine: Option<&'s Automaton>,
        surprised: Instant,
    ) -> Status<'s> {
        let Self { inputs, outputs, cost, tests, .. } = self;
        Status {
            machine,
            is_new: false,
            inputs,
            outputs,
            cost: *cost,
            tests: tests.len(),
            calm: surprised.elapsed(),
        }
    }

    /// What messages call the tests.
    pub(super) fn name(&self) -> String {
        self.journal.as_ref().map_or("the tests".to_owned(), |it| it.path.display().to_string())
    }

    /// Whether the budget has no room for a reset and an input.
    pub(super) fn is_spent(&self) -> bool {
        self.cost.saturating_add(2) > self.budget
    }

    /// Adds the steps of `word` to `test`, as long as the budget lasts and it should `go_on` after each.
    fn send(
        &mut self,
        word: &[Symbol],
        test: &mut Vec<Step>,
        mut go_on: impl FnMut(&Answers, Step) -> bool,
    ) -> Result<()> {
        self.system.reset()?;
        self.cost += 1;
        for &input in word.iter().take((self.budget - self.cost).try_into().unwrap_or(usize::MAX)) {
            let answer = self.system.step(self.inputs.name(input.0))?;
            test.push((input, output(&mut self.outputs, &answer)?));
            self.cost += 1;
            if !go_on(&self.answers, test[test.len() - 1]) {
                break;
            }
        }
        self.system.end()
    }

    /// Runs a test and keeps it, also as far as it got if the system fails. It is [cancelled](Error::Cancelled) if
    /// the budget is spent.
    pub(super) fn run(
        &mut self,
        word: &[Symbol],
        go_on: impl FnMut(&Answers, Step) -> bool,
    ) -> Result<()> {
        let (test, outcome) = self.attempt(word, go_on);
        self.keep(test).and(outcome)
    }

    /// As [`run`](Self::run), but the test is yet to be [kept](Self::keep).
    pub(super) fn attempt(
        &mut self,
        word: &[Symbol],
        go_on: impl FnMut(&Answers, Step) -> bool,
    ) -> (Vec<Step>, Result<()>) {
        let (mut test, cost) = (Vec::new(), self.cost);
        let outcome =
            if self.is_spent() { Err(Error::Cancelled) } else { self.send(word, &mut test, go_on) };
        self.is_unkept = self.cost > cost;
        (test, outcome)
    }

    pub(super) fn keep(&mut self, test: Vec<Step>) -> Result<()> {
        if test.is_empty() {
            return Ok(());
        }
        let (inputs, outputs) = names(&test, &self.inputs, &self.outputs);
        self.journal.iter_mut().try_for_each(|journal| {
            journal.append(&Test { inputs: inputs.clone(), outputs: outputs.clone() })
        })?;
        self.answers.add(&test);
        self.tests.push(test);
        self.is_unkept = false;
        Ok(())
    }

    /// Ends the testing, whose `outcome` may be a failure. It forgets the tests that such a failure puts in doubt.
    pub(super) fn close(&mut self, outcome: Result<()>) -> Result<Ending> {
        let ending = match outcome {
            Ok(()) => Ok(Ending::Complete),
            Err(Error::Cancelled) => {
                Ok(if self.is_spent() { Ending::Budget } else { Ending::Stopped })
            }
            Err(failure) => Err(failure),
        };
        // A test that was interrupted may still get its answer.
        let is_idle = !matches!(ending, Ok(Ending::Stopped) | Err(_));
        let outcome = if is_idle { self.system.close().and(ending) } else { ending };
        let doubtful = self.system.doubtful_tests().saturating_sub(self.is_unkept.into());
        if doubtful > 0 {
            let forgotten = self.tests.drain(self.tests.len().saturating_sub(doubtful)..);
            self.cost -= forgotten.map(|test| 1 + test.len() as u64).sum::<u64>();
            self.count_answers();
            self.journal.iter_mut().try_for_each(|journal| journal.remove(doubtful))?;
        }
        outcome
    }

    /// The tests, and then the recorded traces as far as no test has overruled them.
    pub(super) fn sample(&self) -> Result<Sample> {
        let mut sample =
            Sample::over(self.inputs.clone(), Names::default()).with_outputs(self.outputs.clone());
        let standing = self
            .recorded
            .iter()
            .map(|it| &it[..self.answers.first_difference(it).unwrap_or(it.len())]);
        for test in
            self.tests.iter().map(Vec::as_slice).chain(standing).filter(|test| !test.is_empty())
        {
            let (inputs, outputs) = names(test, &self.inputs, &self.outputs);
            sample.push_steps(inputs, outputs)?;
        }
        sample.name = self.name();
        Ok(sample)
    }
}

fn output(outputs: &mut Names, answer: &str) -> Result<Output> {
    outputs.intern(output_name(answer)).map(Output)
}

fn names<'n>(test: &[Step], inputs: &'n Names, outputs: &'n Names) -> (Vec<&'n str>, Vec<&'n str>) {
    test.iter().map(|(input, output)| (inputs.name(input.0), outputs.name(output.0))).unzip()
}
