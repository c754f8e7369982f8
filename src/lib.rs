//! Learns ensembles of automata from traces.
//!
//! [`traces`] reads a file into a [`Sample`]. [`learn()`] runs the [`Learner`] that the
//! [`Settings`] name, and returns a [`Model`] of [`automaton`]s with [`Finding`]s about the data.
//! The model predicts, [`metrics`] scores it, and [`store`] keeps it in a file. Nothing here
//! prints, exits or panics on input.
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

// The command line names the library as any other user of it does.
#[cfg(feature = "cli")]
extern crate self as mergeforest;

mod address_space;
pub mod automaton;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod context;
pub mod diff;
mod draw;
mod error;
mod ffi;
pub mod files;
pub mod flexfringe;
pub mod generate;
mod ids;
pub mod learn;
pub mod limits;
mod math;
pub mod mealy_dot;
mod memory;
pub mod merge;
pub mod metrics;
pub mod model;
mod parallel;
pub mod particle;
pub mod predictor;
pub mod probe;
pub mod report;
pub mod sample;
mod seed;
pub mod settings;
pub mod shard;
pub mod store;
mod strategy;
pub mod stream;
pub mod study;
#[cfg(test)]
mod testing;
mod text;
pub mod traces;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

pub use crate::context::{Context, Control, Observer};
pub use crate::error::{Error, Fix, Result};
pub use crate::files::{CsvWriter, Source};
pub use crate::ids::{Label, Output, StateId, Symbol};
pub use crate::learn::{Finding, Fit, Learner};
pub use crate::model::Model;
pub use crate::predictor::{AnyModel, Data, Predictor};
pub use crate::sample::Sample;
pub use crate::settings::Settings;
pub use crate::strategy::{learn, learn_in};
pub use crate::text::visible;
