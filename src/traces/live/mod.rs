//! Reads a live feed, and holds the traces that have begun and are not over.

pub(super) mod events;
pub(super) mod feed;
mod held;
pub(super) mod open;
