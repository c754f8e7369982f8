//! Tells the format of a file, and finds the traces in its lines or rows.

mod cells;
mod counted;
pub(super) mod detect;
mod duplicates;
mod events;
mod labelling;
mod lines;
mod list;
pub(super) mod log;
mod signed;
