//! The times of a log's events, and the order that they give.
//!
//! | Module | Job |
//! | --- | --- |
//! | [`spelling`] | Reads one cell as a time |
//! | [`column`] | Reads a column in every spelling that fits all of it |
//! | [`candidates`] | The columns that may be the time |
//! | [`order`] | Chooses among them, and sorts each trace |

mod candidates;
mod column;
mod order;
mod spelling;

pub(super) use self::candidates::Candidates;
pub(super) use self::order::{Fault, Ordered, Traces};
pub(super) use self::spelling::{Nanos, SECOND};
