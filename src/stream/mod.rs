//! Follows a live feed. A [`Session`] learns from it, and keeps the learner in a checkpoint from which it can
//! resume. A [`Monitor`] judges it by a fixed model.
//!
//! ```
//! use mergeforest::stream::{Feed, Session, Step};
//! use mergeforest::{Source, particle::Families};
//!
//! let mut session = Session::open(None, &Families::default(), |settings| Ok(settings.clone()))?;
//! let source = Source::live("feed", &b"open close\nopen read close\n"[..])?;
//! let mut feed = Feed::open(source, session.learner(), session.settings())?;
//! session.follow(&feed);
//! while let Some(item) = feed.read_next()? {
//!     for batch in session.gather(item)? {
//!         for record in batch.content.unwrap_or_default().records {
//!             if let Step::Observed { observation, .. } = session.take(&record)? {
//!                 assert!(observation.forecast.log_probability < 0.0);
//!             }
//!         }
//!     }
//!     session.save_if_due()?;
//! }
//! session.finish()?;
//! assert_eq!(session.learner().position().records(), 2);
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod feed;
mod monitor;
mod session;
mod watch;

pub use self::feed::{Batch, Feed, Input};
pub use self::monitor::Monitor;
pub use self::session::{Checkpoint, Follower, Resume, Session, Step};
