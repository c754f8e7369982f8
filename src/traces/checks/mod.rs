//! Checks of what was read, and what the user is told about it.

pub(super) mod margins;
pub(super) mod note;
pub(super) mod shape;
mod summary;
