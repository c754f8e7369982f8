//! Gives the probability of a trace, and says how anomalous it is. `docs/detector.md` explains
//! the method.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`corpus`] | The training traces that are held out |
//! | [`smoothing`], [`backoff`] | What states fall back on where their counts say little |
//! | [`chain`] | A Markov chain of variable order |
//! | [`shares`] | How the members, the chain and [hidden states](super::hidden) are mixed |
//! | [`density`] | The probability of each step |
//! | [`held_out`], [`draft`] | The same for training traces, without their own counts |
//! | [`optimism`] | What those traces gain from having shaped the states |
//! | [`profile`], [`bags`] | Sum up a trace's steps, and its symbols in any order |
//! | [`terms`] | The terms of the anomaly score |
//! | [`score`] | The score and the flag |
//! | [`fit`] | Fits all of that to the training traces |
//! | [`training`] | The held-out scores that those traces get when they are scored again |
//! | [`masking`] | Keeps the faults among those from vouching for each other |
//! | [`causes`] | What made a score high |
//! | [`cursor`] | Scores one trace a symbol at a time |

pub(crate) mod backoff;
pub(crate) mod bags;
mod causes;
pub(crate) mod chain;
mod corpus;
mod cursor;
pub(crate) mod density;
mod draft;
mod fit;
mod held_out;
mod masking;
mod optimism;
pub(crate) mod profile;
mod score;
pub(crate) mod shares;
pub(crate) mod smoothing;
pub(crate) mod terms;
pub(crate) mod training;

pub(crate) use self::corpus::{Corpus, Word};
pub use self::cursor::DetectorCursor;
pub use self::density::Next;
pub(crate) use self::draft::Draft;
pub(crate) use self::fit::Training;
pub(crate) use self::optimism::Refit;
pub use self::score::{Detector, Score};
pub(crate) use self::score::{Orders, Scorer, Stage, most_anomalous};
