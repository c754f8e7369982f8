//! One interface to every kind of model: the rows of `predict`, and the figures of `evaluate`.
//!
//! A [`Model`](crate::Model) and a [`Mixture`](crate::particle::Mixture) are both a [`Predictor`].
//! [`AnyModel`] is whichever of them the settings or a file call for, and [`Data`] holds the traces
//! or the records that go with it.
//!
//! ```
//! use mergeforest::predictor::{Scoring, Wanted};
//! use mergeforest::{AnyModel, Data, Settings, files::Text};
//!
//! let settings = Settings::default();
//! let past = Text::new("past.txt", &"open read close\n".repeat(200));
//! let model = AnyModel::learn(&Data::read((&past).into(), &settings)?, &settings, &())?.model;
//!
//! let today = Text::new("today.txt", "open read close\nopen close\n");
//! let data = model.read((&today).into(), model.settings())?;
//! let mut csv = Vec::new();
//! model.rows(&data, &Wanted::default())?.only(&["line", "anomalous"])?.write_csv(&mut csv)?;
//! assert_eq!(csv, b"line,anomalous\n1,0\n2,1\n");
//! assert_eq!(model.evaluate(&data, &Scoring::default())?.get("anomalous_share"), Some(0.5));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod alert;
mod any;
mod automata;
mod columns;
mod data;
mod figures;
mod interface;
mod mixture;
mod rows;

pub use self::alert::{Alert, When};
pub use self::any::AnyModel;
pub use self::data::Data;
pub use self::figures::Figures;
pub use self::interface::{Predictor, Scoring, Wanted};
pub use self::mixture::Observed;
pub use self::rows::{Datum, Rows};
