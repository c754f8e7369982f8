//! Compares two Mealy machines or two classifiers, by a search of their product.

mod labels;
mod outputs;
mod product;

pub(super) use self::labels::compare as labels;
pub(super) use self::outputs::compare as outputs;
