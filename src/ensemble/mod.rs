//! Strategies that grow many automata, and the vote that joins their answers.

pub(crate) mod cursor;
pub(crate) mod forest;
pub(crate) mod merge_tree;
#[cfg(test)]
mod tests;
pub(crate) mod vote;
