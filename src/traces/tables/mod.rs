//! Rows whose cells have names, in each format that has them, and the roles of their columns.

pub(super) mod columns;
pub(super) mod csv;
mod files;
pub(super) mod frame;
pub(super) mod items;
pub(super) mod json;
pub(super) mod open;
pub(super) mod pattern;
mod table;
pub(super) mod xes;

pub(super) use self::columns::{Columns, join};
pub(super) use self::table::Group;
pub(crate) use self::table::Table;
