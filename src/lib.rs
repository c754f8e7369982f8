//! Learns ensembles of automata from traces.
//!
//! Data flows one way. A [`Sample`] of [`traces`] and the [`Settings`] go into [`learn`], which
//! returns a [`Model`] of [`automaton`]s. The model predicts, [`metrics`] scores it, and
//! [`flexfringe`] reads and writes its files. Nothing here prints, exits or panics on input.
//!
//! ```
//! use mergeforest::generate::{self, Problem};
//! use mergeforest::settings::Strategy;
//! use mergeforest::{Settings, learn, metrics};
//!
//! let Problem { train, test, .. } = generate::Recipe::stamina(8, 4, 600).generate(1)?;
//! let model = learn(&train, &Settings::for_strategy(Strategy::Bmte), &())?.model;
//! assert_eq!(model.members().len(), 100);
//! assert!(metrics::evaluate(&model, &test)?.balanced_accuracy > 0.7);
//! # Ok::<(), mergeforest::Error>(())
//! ```

pub mod automaton;
mod ensemble;
mod error;
mod ffi;
pub mod files;
pub mod flexfringe;
mod ids;
mod learn;
pub mod limits;
pub mod merge;
pub mod metrics;
pub mod model;
mod observer;
pub mod particle;
#[cfg(feature = "cli")]
pub mod report;
mod seed;
pub mod settings;
pub mod shard;
#[cfg(test)]
mod testing;
pub mod traces;

pub use crate::error::{Error, Result};
pub use crate::ids::{Label, StateId, Symbol};
pub use crate::learn::{Learned, learn, learn_in};
pub use crate::model::Model;
pub use crate::observer::{Control, Observer};
pub use crate::settings::Settings;
pub use crate::traces::{Sample, generate};
