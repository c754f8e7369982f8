//! FlexFringe's files: [`ini`] settings, [`json`] and [`dot`] models, and [`result`] tables.
//!
//! [`Model::load`](crate::Model::load) reads all dialects of its models. Writers take a [`View`].
//!
//! ```
//! use mergeforest::flexfringe::{dot, ini::Ini};
//! use mergeforest::{Sample, Settings, files::Text, learn};
//!
//! let mut settings = Settings::default();
//! Ini::parse(&Text::new("edsm.ini", "heuristic-name = evidence_driven"))?.apply(&mut settings)?;
//! let mut sample = Sample::default();
//! sample.push(Some("1"), ["a"])?;
//! let model = learn(&sample, &settings, &())?.model;
//!
//! let mut drawing = Vec::new();
//! dot::write(&mut drawing, model.view(model.representative()))?;
//! assert!(String::from_utf8(drawing)?.contains("-1 -> -1"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod align;
pub(crate) mod dialects;
pub mod ini;
pub mod json;
mod overrides;
pub mod result;
mod route;

pub use self::overrides::Overrides;
pub use crate::draw::{View, dot};
