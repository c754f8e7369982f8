//! Shows studies and models: as tables, CSV and JSON, and as HTML and SVG that need nothing else.
//!
//! A [`Study`](crate::study::Study) becomes a [`Table`], [CSV](write_csv), [`json`] or a [`page`]
//! with figures. [`drawing`] draws one automaton.
//!
//! ```
//! use mergeforest::settings::Strategy;
//! use mergeforest::{Settings, generate::Recipe, learn, report};
//!
//! let problem = Recipe::stamina(6, 3, 200).generate(1)?;
//! let model = learn(&problem.train, &Settings::for_strategy(Strategy::Bmte), &())?.model;
//! assert!(report::drawing(&model, model.representative()).contains(">start<"));
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod agreement;
mod box_plot;
mod chart;
mod drawing;
mod export;
mod figures;
mod folds;
mod heat_map;
mod held_out;
mod histogram;
mod layout;
mod markup;
mod page;
mod shades;
mod table;
mod unlabelled;

pub use self::drawing::{drawing, drawing_in_detail};
pub use self::export::{json, write_csv};
pub use self::page::{Subject, page};
pub use self::table::Table;
pub use crate::diagram::Detail;
