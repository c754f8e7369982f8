//! What a kind of field must be able to do.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use rand::Rng;
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use crate::seed;

/// The token that ends every sequence. It is not part of a [`Value`].
pub(super) const END: u32 = 0;

/// Stands for any token that has not been learned.
pub(super) const UNKNOWN: u32 = 1;

/// How a family wants its cells read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    /// As one number.
    Number,
    /// As tokens, in their order.
    Sequence,
    /// As tokens, with equal ones next to each other.
    Bag,
}

/// A cell that is not missing. Only the part that the family's [`CellKind`] asks for is filled.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Value {
    /// The number.
    pub number: f64,
    /// The tokens, each below [`FieldContext::tokens`].
    pub tokens: Vec<u32>,
}

/// What all components know of a field. Priors are scaled by it, so that units do not matter.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FieldContext {
    /// The mean of the field's numbers so far.
    pub mean: f64,
    /// Their variance, which is above 0.
    pub variance: f64,
    /// The number of tokens, with one for the end of a sequence and one for all unknown tokens.
    pub tokens: usize,
    pub(super) states: usize,
    pub(super) buffer: usize,
    /// How often a revision tries each transition, once all states are open.
    pub(super) sweeps: usize,
    /// Whether an automaton's states lean on its overall token frequencies.
    pub(super) shared_base: bool,
}

/// Random numbers that depend on the seed and on their place in the work, never on the thread.
#[derive(Clone, Debug)]
pub struct Draws(pub(super) seed::Rng);

impl Draws {
    pub(super) fn new(seed: u64, purpose: &[u8; 8], place: [u64; 2]) -> Self {
        Self(seed::stream(seed, purpose, place))
    }

    /// A number from 0 up to 1.
    pub fn uniform(&mut self) -> f64 {
        self.0.random()
    }

    /// A position in `weights`, with a chance in proportion to its weight.
    pub fn pick(&mut self, weights: &[f64]) -> usize {
        let mut left = self.uniform() * weights.iter().sum::<f64>();
        let reached = |weight: &f64| {
            left -= weight;
            left < 0.0
        };
        weights.iter().position(reached).unwrap_or(0)
    }
}

/// What one component has learned about one field, with the parameters integrated out. The first
/// three methods are enough for a family of numbers. See the [module](super) for an example.
pub trait Family: Send + Sync + 'static {
    /// The log of the probability, or density, of `value` as the next one.
    fn log_predictive(&self, value: &Value, context: &FieldContext) -> f64;

    /// Takes in `value`, as if it had come `weight` times.
    fn learn(&mut self, value: &Value, weight: f64, context: &FieldContext, draws: &mut Draws);

    /// Multiplies the weight of all that was learned by `factor`, which is at most 1.
    fn fade(&mut self, factor: f64);

    /// How cells are read.
    fn input(&self) -> CellKind {
        CellKind::Number
    }

    /// Refuses a number that cannot occur, by saying what can: `"a number from 0 to 1"`.
    fn admit(&self, _number: f64) -> Result<(), &'static str> {
        Ok(())
    }

    /// How unusual `value` is in nats, on a scale that depends on neither units nor length.
    fn surprise(&self, value: &Value, context: &FieldContext) -> f64 {
        -self.log_predictive(value, context)
    }

    /// The mean of the next number. With [`cumulative`](Self::cumulative), it allows regression.
    fn mean(&self, _context: &FieldContext) -> Option<f64> {
        None
    }

    /// The probability that the next number is at most `number`.
    fn cumulative(&self, _number: f64, _context: &FieldContext) -> Option<f64> {
        None
    }

    /// For a family with hidden choices: the log of an unbiased estimate of the predictive, under
    /// the choices that [`learn`](Self::learn) makes when it is given the same `draws`.
    fn log_estimate(&self, value: &Value, context: &FieldContext, _draws: &mut Draws) -> f64 {
        self.log_predictive(value, context)
    }

    /// Whether it is time to [`revise`](Self::revise). `last` says that no more data will come.
    fn wants_revision(&self, _context: &FieldContext, _last: bool) -> bool {
        false
    }

    /// Draws the hidden choices again, in a way that keeps their posterior.
    fn revise(&mut self, _context: &FieldContext, _draws: &mut Draws) {}

    /// Prepares to learn a new source. What was learned from the old one keeps the weight `factor`.
    fn renew(&mut self, factor: f64) {
        self.fade(factor);
    }

    /// Forgets the tokens that `kept` marks false. The others are renumbered in the same order.
    fn keep_tokens(&mut self, _kept: &[bool]) {}

    /// Whether what was loaded from a file is safe to use.
    fn is_valid(&self, _context: &FieldContext) -> bool {
        true
    }
}

/// A family that can be copied and stored without knowing its type.
pub(crate) trait Stored: Family + std::any::Any {
    fn duplicate(&self) -> Arc<dyn Stored>;
    fn save(&self) -> serde_json::Result<Box<RawValue>>;
    fn load(&self, text: &RawValue) -> serde_json::Result<Slot>;
}

impl<F: Family + Clone + Serialize + DeserializeOwned> Stored for F {
    fn duplicate(&self) -> Arc<dyn Stored> {
        Arc::new(self.clone())
    }

    fn save(&self) -> serde_json::Result<Box<RawValue>> {
        serde_json::value::to_raw_value(self)
    }

    fn load(&self, text: &RawValue) -> serde_json::Result<Slot> {
        Ok(Slot::new(serde_json::from_str::<F>(text.get())?))
    }
}

/// A family's statistics, which particles share until one of them writes.
#[derive(Clone)]
pub(crate) struct Slot(Arc<dyn Stored>);

impl Slot {
    pub(super) fn new(family: impl Stored) -> Self {
        Self(Arc::new(family))
    }

    pub(super) fn edit(&mut self, edit: impl FnOnce(&mut dyn Stored)) {
        if Arc::strong_count(&self.0) > 1 {
            self.0 = self.0.duplicate();
        }
        Arc::get_mut(&mut self.0).map(edit);
    }

    pub(super) fn downcast<F: Family>(&self) -> Option<&F> {
        (&*self.0 as &dyn std::any::Any).downcast_ref()
    }
}

impl Deref for Slot {
    type Target = dyn Stored;

    fn deref(&self) -> &Self::Target {
        &*self.0
    }
}

impl Serialize for Slot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.save().map_err(serde::ser::Error::custom)?.serialize(serializer)
    }
}

impl fmt::Debug for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Slot")
    }
}

/// Whether a stored count or sum of squares can be one.
pub(super) fn is_count(number: f64) -> bool {
    (0.0..1e300).contains(&number)
}
