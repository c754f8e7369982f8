//! Finds the machines with the most evidence, by ruin and recreate (Schrimpf et al., 2000).
//!
//! From the inside out, each file using only those before it:
//!
//! | File | Job |
//! | --- | --- |
//! | [`job`] | What is asked of a search |
//! | [`options`] | How one rebuild decides |
//! | [`beam`] | Follows many lines of decisions side by side |
//! | [`gain`], [`preview`] | The gain in evidence of a merge: exact, and estimated |
//! | [`rebuild`] | Finishes a part of a machine, greedily |
//! | [`exact`] | A first machine from the labels alone, which may be large or barely visible |
//! | [`ruin`] | Chooses the part to drop |
//! | [`chain`] | Ruins and rebuilds one machine, again and again |
//! | [`suspects`] | Finds the traces that are better left out |
//! | [`population`] | The chains of one hypothesis, and when they are done |
//! | [`competition`] | Shares the budget among the hypotheses |
//! | [`outcome`] | The best machines of the winner, and variants of them |
//! | [`screening`] | A first look at the hypotheses |
//! | [`selection`] | The course of a whole search |

mod beam;
mod chain;
mod competition;
mod exact;
mod gain;
mod job;
mod options;
mod outcome;
mod population;
mod preview;
mod rebuild;
mod ruin;
mod screening;
mod selection;
mod suspects;

pub(super) use self::chain::Chain;
pub(super) use self::job::Job;
pub(super) use self::outcome::Outcome;
pub(super) use self::screening::Screening;
pub(super) use self::selection::{again, walks};
