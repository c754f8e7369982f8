//! Studies of several strategies, and pictures of models: HTML and SVG that need nothing else.
//!
//! A [`Study`] holds scored [`Run`]s, some with a [`Portrait`] of their model. It is plain data,
//! so parts of it can be made apart and stored. [`Study::summaries`] gives its means, and [`page`]
//! its report. [`drawing`] draws one automaton.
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

mod chart;
mod diagram;
mod drawing;
mod figures;
mod heat_map;
mod layout;
mod markup;
mod numbered;
mod page;
mod portrait;
mod study;
mod table;

pub use self::drawing::drawing;
pub use self::numbered::Numbered;
pub use self::page::{Subject, page};
pub use self::portrait::{Portrait, growth};
pub use self::study::{METRICS, Metric, Problem, Run, Spread, Study, Summary};
pub use self::table::Table;
