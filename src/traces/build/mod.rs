//! Makes a sample of what a reader finds, by the rules that the settings give.

mod builder;
mod outputs;
mod reader;
mod rules;
pub(super) mod symbols;
pub(super) mod values;

pub(super) use self::builder::{Builder, Heading, Word};
pub(super) use self::reader::Reader;
pub use self::rules::Purpose;
pub(super) use self::rules::Rules;
