//! The times of a log's events, and the order that they give.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`spelling`] | Reads one cell as a time |
//! | [`column`] | Reads a column in every spelling that fits all of it |
//! | [`candidates`] | The columns that may be the time |
//! | [`order`] | Chooses among them, and sorts each trace |
//! | [`clock`] | Reads a time that comes alone |

mod candidates;
pub(super) mod clock;
mod column;
mod order;
mod spelling;

pub(super) use self::candidates::{Candidates, counts_steps};
pub(super) use self::order::{Fault, Ordered, Traces};
pub(super) use self::spelling::{Nanos, SECOND, is_real};
