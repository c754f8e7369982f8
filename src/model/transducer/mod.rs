//! Predicts the outputs of Mealy machines, and finds the tests on which they disagree.

mod replies;
mod suggestions;

pub use self::replies::{Deviation, Reply, Transducer, TransducerCursor};
pub use self::suggestions::Suggestion;
