//! The files that mergeforest keeps: models, mixtures, checkpoints and studies.
//!
//! Each is JSON with a format version, is checked in full when it is read, and replaces an earlier
//! file only once it is complete. The structs here are the format, and the rest of the library does
//! not know of versions: what an older file lacks is filled in as it is read. `tests/stored` holds
//! files of every released version, and `docs/model-file.md` describes the current one.

mod attributes;
mod chain;
mod classifier;
mod detector;
mod envelope;
mod hidden;
mod member;
mod mixture;
mod model;
mod outputs;
mod part;
mod study;
mod testing;

pub(crate) use self::model::holds_model;
pub use self::outputs::ModelFiles;
use crate::Symbol;

fn sorted<T: Ord>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut items = Vec::from_iter(items);
    items.sort_unstable();
    items
}

fn numbers(words: &[Vec<Symbol>]) -> Vec<Vec<u32>> {
    words.iter().map(|word| word.iter().map(|symbol| symbol.0).collect()).collect()
}

fn words(numbers: Vec<Vec<u32>>) -> Vec<Vec<Symbol>> {
    numbers.into_iter().map(|word| word.into_iter().map(Symbol).collect()).collect()
}
