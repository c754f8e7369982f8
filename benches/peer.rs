//! Times mergeforest beside FlexFringe.

fn main() {}
