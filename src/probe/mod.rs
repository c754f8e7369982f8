//! Learns a Mealy machine by testing a live system. `docs/probe.md` explains the method.
//!
//! A [`Probe`] runs on any [`System`], such as a [`Program`] or a [`Simulated`] machine.
//!
//! ```
//! use mergeforest::probe::{Probe, System};
//! use mergeforest::{Control, Result, Settings};
//!
//! struct Switch(bool);
//!
//! impl System for Switch {
//!     fn reset(&mut self) -> Result<()> {
//!         self.0 = false;
//!         Ok(())
//!     }
//!
//!     fn step(&mut self, input: &str) -> Result<String> {
//!         self.0 ^= input == "press";
//!         Ok(if self.0 { "on" } else { "off" }.to_owned())
//!     }
//! }
//!
//! let probe = Probe::new(["press", "look"]);
//! let probed = probe.run(&mut Switch(false), &Settings::default(), |_| Control::Continue)?;
//! assert_eq!(probed.fit.model.representative().states().len(), 2);
//! assert_eq!(probed.fit.model.transducer()?.complete_for(), Some(1));
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod coverage;
mod discrimination;
mod journal;
mod planner;
mod program;
mod request;
mod session;
mod status;
mod system;
mod tester;

use std::time::Instant;

pub use self::program::Program;
pub use self::request::Probe;
use self::session::Session;
pub use self::status::Status;
pub use self::system::{Simulated, System, output_name};
use self::tester::Tester;
use crate::learn::mealy::{self, Follower};
use crate::learn::{Ending, SearchOptions};
use crate::settings::{Heuristic, Learning};
use crate::{Control, Error, Finding, Fit, Result, Sample, Settings, seed, strategy};

/// What a [`Probe`] has learned.
#[derive(Debug)]
#[non_exhaustive]
pub struct Probed {
    /// The model, and what is known of it.
    pub fit: Fit,
    /// The tests, and then the recorded traces.
    pub tests: Sample,
    /// What went wrong, if that ended the tests. The model is then that of the tests before it.
    pub failure: Option<Error>,
}

impl Probe {
    /// Learns `system`. Of the `settings`, it uses `seed`, `effort`, `nrestimators` and `timelimit`.
    /// The `observer` is told of each test and each new machine.
    ///
    /// If the system fails, the result has that [failure](Probed::failure), unless no test has run at all.
    pub fn run(
        &self,
        system: &mut dyn System,
        settings: &Settings,
        mut observer: impl FnMut(&Status<'_>) -> Control,
    ) -> Result<Probed> {
        self.check(settings)?;
        let Learning { members, seed, effort, .. } = settings.learner;
        let (budget, inputs) = (self.budget.unwrap_or(u64::MAX), self.alphabet()?);
        let tester =
            Tester::new(system, inputs, budget, self.log.as_deref(), self.recorded.as_ref())?;
        let earlier = tester.tests.len();
        let options = SearchOptions { members, seed, effort, ..SearchOptions::default() };
        let follower = Follower::new(tester.inputs.len(), options);
        let (rng, started) =
            (seed::quick_stream(seed, b"probe   ", [earlier as u64, 0]), Instant::now());
        let is_late = || {
            settings.run.time_limit.is_some_and(|limit| started.elapsed().as_secs_f64() >= limit)
        };
        let mut observer = |status: &Status<'_>| match observer(status) {
            Control::Continue if is_late() => Control::Finish,
            control => control,
        };

        let mut session = Session::new(self, tester, (follower, rng), &mut observer);
        let outcome = session.run();
        let (ending, failure) = match session.tester.close(outcome) {
            _ if session.control == Control::Cancel => return Err(Error::Cancelled),
            Ok(ending) => (ending, None),
            Err(failure) if session.tester.answers.are_empty() || !session.is_log_sound => {
                return Err(failure);
            }
            Err(failure) => (Ending::Stopped, Some(failure)),
        };
        if session.tester.answers.are_empty() {
            return Err(Error::Cancelled);
        }
        let (machines, tester) = session.into_machines()?;
        let tests = tester.sample()?;
        let mut fit = mealy::outcome(machines, &*tests.fully_labelled()?, &tester.answers, false)?;
        let probed =
            Finding::Probed { tests: tester.tests.len(), earlier, cost: tester.cost, ending };
        fit.findings.insert(0, probed);
        fit.findings
            .extend(fit.model.transducer()?.complete_for().is_none().then_some(Finding::Unproved));
        let mut settings = settings.clone();
        settings.default_base(Heuristic::Mealy);
        Ok(Probed { fit: strategy::recorded(fit, &tests, &settings)?, tests, failure })
    }
}
