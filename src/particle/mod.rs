//! Particle learning: a set of models that learns from each record once, in bounded memory.
//!
//! A [`Mixture`] models [`Record`]s whose fields are independent given a hidden component. It
//! [`learn`](Mixture::learn)s from a list or [`observe`](Mixture::observe)s a feed, and gives a
//! [`Forecast`] for any record. The strategy `particle` is the case of one component and one
//! automaton. Time for a record is linear in its size, the particles and the components.
//!
//! Each kind of field is a [`Family`], and you can add your own:
//!
//! ```
//! use mergeforest::particle::{Cell, Draws, Families, Family, FieldContext, Mixture, Record, Value};
//!
//! #[derive(Clone, Default, serde::Serialize, serde::Deserialize)]
//! struct Coin([f64; 2]);
//!
//! impl Family for Coin {
//!     fn log_predictive(&self, value: &Value, _: &FieldContext) -> f64 {
//!         ((self.0[usize::from(value.number > 0.0)] + 1.0) / (self.0[0] + self.0[1] + 2.0)).ln()
//!     }
//!     fn learn(&mut self, value: &Value, weight: f64, _: &FieldContext, _: &mut Draws) {
//!         self.0[usize::from(value.number > 0.0)] += weight;
//!     }
//!     fn fade(&mut self, factor: f64) {
//!         self.0 = self.0.map(|count| count * factor);
//!     }
//! }
//!
//! let mut settings = mergeforest::Settings::default();
//! settings.set("fields", "outcome:class,retried:coin")?;
//! let mut mixture = Mixture::new(&settings, &Families::default().with("coin", Coin::default()))?;
//! let record = |label: &str, retried| Record {
//!     label: Some(label.to_owned()),
//!     cells: vec![Cell::Number(retried)],
//! };
//! for _ in 0..100 {
//!     mixture.observe(&record("fine", 0.0))?;
//!     mixture.observe(&record("failed", 1.0))?;
//! }
//! let (class, probability) = mixture.predict(&record("?", 1.0))?.predicted().unwrap();
//! assert!(mixture.labels()[class] == "failed" && probability > 0.8);
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod automata;
mod beta;
mod calibration;
mod change;
mod course;
mod evaluation;
mod families;
mod family;
mod filter;
mod forecast;
mod learner;
mod mixture;
mod monitor;
mod moves;
mod multinomial;
mod numeric;
mod pdfa;
mod record;
mod records;
mod restore;
mod states;
mod stream;
mod summary;
#[cfg(test)]
mod tests;

pub(crate) use self::calibration::Calibration;
pub(crate) use self::course::Course;
pub use self::course::Position;
/// A shorter name for [`FieldContext`] within an implementation of [`Family`].
#[doc(hidden)]
pub use self::family::FieldContext as Context;
pub(crate) use self::filter::Filter;
pub(crate) use self::mixture::Memory;
pub(crate) use self::monitor::Scores;
pub(crate) use self::summary::FieldSummary;

pub use self::families::Families;
pub use self::family::{CellKind, Draws, Family, FieldContext, Value};
pub use self::forecast::{Estimate, Forecast};
pub use self::learner::Particles;
pub use self::mixture::Mixture;
pub use self::record::{Cell, Fields, Record};
pub use self::records::RecordTable;
pub(crate) use self::records::Records;
pub use self::stream::Observation;
