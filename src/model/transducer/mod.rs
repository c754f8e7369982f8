//! Predicts the outputs of Mealy machines, and finds the tests that would verify them.

mod replies;
mod separation;
mod suggestions;
mod suite;

pub(crate) use self::replies::Testing;
pub use self::replies::{Deviation, Reply, Transducer, TransducerCursor};
pub(crate) use self::separation::Minimal;
pub use self::suggestions::Suggestion;
pub(crate) use self::suite::Suite;
