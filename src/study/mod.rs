//! Compares strategies, on held-out cases or by cross-validation.
//!
//! A [`Plan`] names the strategies, a [`Grid`] of settings to vary and a [`Protocol`]. Each
//! strategy under each combination of the grid is an [`Entrant`]. [`Plan::run`] learns and scores a
//! model for each entrant, problem, fold and repeat, and gives these [`Trial`]s as a [`Study`].
//! That is plain data, so shards of it can be stored and [combined](Study::combine).
//! [`Study::summaries`] gives its means, and [`report`](crate::report) its tables and figures.
//!
//! ```
//! use mergeforest::study::{AUC, Dataset, Plan, Protocol};
//! use mergeforest::{Context, Settings, files::Text};
//!
//! let rows: String = (0..40).map(|size| format!("{},{size}\n", size < 20)).collect();
//! let data = Dataset { train: Text::new("sizes.csv", &format!("small,size\n{rows}")), test: None };
//! let mut settings = Settings::default();
//! settings.set("fields", "small:class,size:gaussian")?;
//!
//! let mut plan = Plan::new(settings);
//! plan.protocol = Some(Protocol::Folds(4));
//! plan.grid.vary("components", ["1", "2"]);
//! let study = plan.run(&[data], &Context::default())?;
//!
//! assert_eq!(study.runs.len(), 2 * 4);
//! for summary in study.summaries(None) {
//!     assert!(summary.spread(&AUC).is_some_and(|auc| auc.mean > 0.9));
//! }
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod anomalies;
mod cases;
mod combine;
mod excerpt;
mod grid;
mod metric;
mod numbered;
mod peer;
mod plan;
mod portrait;
mod results;
mod runner;
mod summary;
mod task;

pub(crate) use self::anomalies::Anomalies;

pub(crate) use self::excerpt::Excerpt;
pub use self::grid::Grid;
pub use self::metric::*;
pub use self::plan::{Dataset, Plan, Protocol};
pub(crate) use self::portrait::Portrait;
pub(crate) use self::results::Origin;
pub use self::results::{Entrant, LeftOut, ProblemFile, Study, Trial};
pub use self::summary::{Over, Spread, Summary};
