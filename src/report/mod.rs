//! Shows studies and models: as tables, CSV and JSON, and as self-contained HTML and SVG.
//!
//! A [`Study`](crate::study::Study) becomes a [`Table`], [CSV](write_csv), [`json`] or a [`page`]
//! with figures. [`drawing`] draws one automaton, and [`diff_page`] shows what differs between two sides.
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
mod axes;
mod box_plot;
mod chart;
mod diff;
mod export;
mod figures;
mod heat_map;
mod histogram;
mod kind;
mod page;
mod shades;
mod table;

pub use self::diff::diff_page;
pub use self::export::{json, write_csv};
pub use self::page::{Subject, page};
pub use self::table::Table;
pub use crate::draw::{Detail, drawing, drawing_in_detail};
