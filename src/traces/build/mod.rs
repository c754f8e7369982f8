//! Makes a sample of what a reader finds, by the rules that the settings give.

pub(super) mod builder;
mod outputs;
pub(super) mod reader;
pub(super) mod rules;
pub(super) mod symbols;
