//! Rows whose cells have names, in each format that has them, and the roles of their columns.

pub(super) mod columns;
pub(super) mod csv;
pub(super) mod frame;
pub(super) mod json;
mod table;
pub(super) mod xes;

pub(super) use self::columns::{Columns, join};
pub(super) use self::table::Group;
pub(crate) use self::table::Table;
