//! What changed between two logs, models or implementations. `docs/diff.md` explains the methods.
//!
//! Each [`Side`] is a sample of traces or a model. [`diff`] compares them, and gives a [`Diff`] with a
//! [`Difference`] for each change. [`read`] makes the sides from files of any kind.
//!
//! ```
//! use mergeforest::diff::{Change, Side, diff};
//! use mergeforest::{Sample, Settings};
//!
//! let (mut before, mut after) = (Sample::named("before"), Sample::named("after"));
//! for order in 0..300 {
//!     before.push(None, ["order", "ship"])?;
//!     after.push(None, ["order", if order % 5 == 0 { "cancel" } else { "ship" }])?;
//! }
//! let sides = [Side::Traces(before), Side::Traces(after)];
//! let found = diff(&sides, &Settings::default(), false, &())?.differences;
//! assert_eq!(found.len(), 1);
//! assert_eq!((found[0].kind, found[0].event.as_deref()), (Change::New, Some("cancel")));
//! # Ok::<(), mergeforest::Error>(())
//! ```

mod compare;
mod difference;
mod logs;
mod machines;
mod side;

pub use self::compare::diff;
pub use self::difference::{Change, Diff, Difference, Example, Quantity};
pub use self::side::{Operand, Side, read};
