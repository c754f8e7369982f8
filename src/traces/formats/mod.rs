//! Tells the format of a file, and finds the traces in its lines or rows.

mod cells;
mod counted;
pub(super) mod detect;
mod foreign;
mod lines;
mod list;
pub(super) mod log;
pub(super) mod order;
mod signed;
mod time;
