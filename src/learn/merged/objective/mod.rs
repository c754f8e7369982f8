//! The evidence: the log probability of the data and a machine, under a hypothesis.
//!
//! Read the files in this order. A name that begins with `ln_` is a term of the evidence.
//!
//! | File | Term |
//! | --- | --- |
//! | [`emission`] | What a state emits, with its degree and its probabilities integrated out |
//! | [`counts`] | The counts that this is taken over, and the censoring of short traces |
//! | [`scorer`] | A state's whole term: its emissions, its label and its wrong labels |
//! | [`targets`] | Where the transitions lead |
//! | [`background`] | The words that are not walks, and the null model |
//! | [`problem`] | The number of wrong labels, and the sum of it all |

pub(super) mod background;
pub(super) mod counts;
pub(super) mod emission;
pub(super) mod problem;
pub(super) mod scorer;
pub(super) mod targets;
