//! What is tested.

use super::status::Status;
use crate::automaton::Automaton;
use crate::automaton::graph::Graph;
use crate::error::quoted;
use crate::generate::noisy;
use crate::sample::Names;
use crate::seed::{self, QuickRng};
use crate::{Error, Model, Output, Result, StateId, Symbol};

/// A system that answers each input with an output. These are the `pre`, `step` and `post` of
/// LearnLib and AALpy.
pub trait System {
    /// Puts it into its start state, before each test.
    fn reset(&mut self) -> Result<()>;

    /// Its answer to `input`, of which [`output_name`] makes an output.
    fn step(&mut self, input: &str) -> Result<String>;

    /// Cleans up after each test.
    fn end(&mut self) -> Result<()> {
        Ok(())
    }

    /// Is called after the last test, unless a failure or an interruption has ended the tests.
    fn close(&mut self) -> Result<()> {
        Ok(())
    }

    /// After a failure, how many of the latest tests may have had the answers to other inputs. The
    /// test that failed is one of them.
    fn doubtful_tests(&self) -> usize {
        0
    }
}

/// The output that an `answer` stands for. Blanks around it are dropped, and an empty one is `none`.
pub fn output_name(answer: &str) -> &str {
    Some(answer.trim()).filter(|name| !name.is_empty()).unwrap_or("none")
}

/// The representative of a model as a system, for trying things out.
#[derive(Clone, Debug)]
pub struct Simulated {
    model: Model,
    state: StateId,
    noise: f64,
    rng: QuickRng,
}

impl Simulated {
    /// The share `noise` of its outputs is replaced by another, as `seed` decides.
    pub fn new(model: Model, noise: f64, seed: u64) -> Result<Self> {
        model.transducer()?;
        if !(0.0..=0.5).contains(&noise) {
            return Err(Error::Setting("--noise must be from 0 to 0.5".to_owned()));
        }
        Ok(Self {
            model,
            state: StateId::ROOT,
            noise,
            rng: seed::quick_stream(seed, b"noise   ", [0, 0]),
        })
    }

    /// The names of its inputs.
    pub fn inputs(&self) -> Vec<String> {
        self.model.alphabet().iter().map(str::to_owned).collect()
    }

    /// Whether the representative of `model` gives its outputs for every word over the model's inputs.
    pub fn equals(&self, model: &Model) -> bool {
        self.is_same(model.representative(), model.alphabet(), model.outputs())
    }

    /// Whether the machine of `status` is a new one that [equals](Self::equals) it.
    pub fn is_found(&self, status: &Status<'_>) -> bool {
        status
            .machine
            .is_some_and(|it| status.is_new && self.is_same(it, status.inputs, status.outputs))
    }

    fn is_same(&self, machine: &Automaton, inputs: &Names, outputs: &Names) -> bool {
        let own = Vec::from_iter(inputs.iter().map(|name| self.model.symbol(name)));
        let pairs = Graph::explore((StateId::ROOT, StateId::ROOT), |(ours, theirs)| {
            (0..).zip(&own).filter_map(move |(input, &own)| {
                let (output, next) = step(self.model.representative(), ours, own)?;
                let other = step(machine, theirs, Symbol(input))?;
                (self.model.outputs().name(output.0) == outputs.name(other.0.0))
                    .then_some(((), (next, other.1)))
            })
        });
        pairs.edges.iter().all(|agreeing| agreeing.len() == own.len())
    }
}

fn step(machine: &Automaton, state: StateId, input: Symbol) -> Option<(Output, StateId)> {
    machine.edge(state, input).and_then(|edge| edge.output.zip(edge.target.state()))
}

impl System for Simulated {
    fn reset(&mut self) -> Result<()> {
        self.state = StateId::ROOT;
        Ok(())
    }

    fn step(&mut self, input: &str) -> Result<String> {
        let Some((output, next)) =
            step(self.model.representative(), self.state, self.model.symbol(input))
        else {
            let input = quoted(input);
            return Err(Error::System(format!(
                "the machine has a state without a transition on {input}; give every state every input"
            )));
        };
        self.state = next;
        Ok(self
            .model
            .outputs()
            .name(noisy(output, self.model.outputs(), self.noise, &mut self.rng).0)
            .to_owned())
    }
}
