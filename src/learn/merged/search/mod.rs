//! Finds the machines with the most evidence, by ruin and recreate (Schrimpf et al., 2000).
//!
//! From the inside out, each file using only those before it:
//!
//! | File | Job |
//! | --- | --- |
//! | [`job`] | What is asked of a search |
//! | [`gain`], [`preview`] | The gain in evidence of a merge: exact, and estimated |
//! | [`options`] | How one rebuild decides |
//! | [`beam`] | The first decisions of a machine, by beam search |
//! | [`rebuild`] | Finishes a part of a machine, greedily |
//! | [`edsm`] | A first machine from all the data, where it may be large |
//! | [`ruin`] | Chooses the part to drop |
//! | [`chain`] | Ruins and rebuilds one machine, again and again |
//! | [`suspects`] | Finds the traces that are better left out |
//! | [`population`] | The chains of one hypothesis, and when they are done |
//! | [`selection`] | Chooses among the hypotheses |

mod beam;
mod chain;
mod edsm;
mod gain;
mod job;
mod options;
mod population;
mod preview;
mod rebuild;
mod ruin;
mod selection;
mod suspects;

pub(super) use self::chain::Chain;
pub(super) use self::job::Job;
pub(super) use self::selection::{Outcome, again, run};
