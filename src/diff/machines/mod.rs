//! Compares two Mealy machines or two classifiers, by a search of their [`product`].
//!
//! [`labels`](mod@labels) does it for classifiers. [`outputs`](mod@outputs) does it for Mealy machines, with
//! the [`evidence`] of their traces, and checks those against a [`specification`].

mod evidence;
mod labels;
mod outputs;
mod product;
mod specification;

pub(super) use self::labels::compare as labels;
pub(super) use self::outputs::compare as outputs;
