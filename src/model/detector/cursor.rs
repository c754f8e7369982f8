//! Scores one trace, a symbol at a time.

use super::bags::Contents;
use super::density::{Next, Position};
use super::profile::Profile;
use super::score::{Detector, Score};
use super::terms::Measures;
use crate::Symbol;

/// Where a trace has come to in a detector. Its size does not grow with the trace.
#[derive(Clone, Debug)]
pub struct DetectorCursor {
    detector: Detector,
    position: Position,
    profile: Profile,
    contents: Contents,
}

impl Detector {
    /// A cursor at the empty trace.
    pub fn start(&self) -> DetectorCursor {
        DetectorCursor {
            detector: self.clone(),
            position: self.density.position_after(&[]),
            profile: Profile::new(self.scorer.allowance),
            contents: Contents::default(),
        }
    }
}

impl DetectorCursor {
    /// Adds `symbol` to the trace.
    pub fn push(&mut self, symbol: Symbol) {
        let Detector { density, scorer, .. } = &self.detector;
        self.profile = self.profile.after([density.chance(&self.position, Some(symbol))]);
        scorer.bags.add(&mut self.contents, symbol);
        density.advance(&mut self.position, symbol);
    }

    /// The log probability that `symbol` comes next, or for `None` that the trace ends here.
    pub fn log_probability(&self, symbol: Option<Symbol>) -> f64 {
        self.detector.density.chance(&self.position, symbol).log
    }

    /// The `count` likeliest next events, the likeliest first.
    pub fn next_events(&self, count: usize) -> Vec<Next> {
        self.detector.density.likeliest(&self.position, count)
    }

    /// The score of the trace if it ends here.
    pub fn score(&self) -> Score {
        let Detector { density, scorer, .. } = &self.detector;
        let profile = self.profile.after([density.chance(&self.position, None)]);
        self.detector.score_of(&Measures { profile, oddity: scorer.bags.oddity(&self.contents) })
    }
}
