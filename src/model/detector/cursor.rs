//! Scores one trace, a symbol at a time.

use super::bags::Contents;
use super::density::{Next, Position};
use super::profile::Profile;
use super::score::{Detector, Orders, Score};
use super::terms::Measures;
use crate::Symbol;
use crate::model::attributes::Track;
use crate::model::flag::Flag;

/// Where a trace has come to in a detector. Its size does not grow with the trace.
#[derive(Clone, Debug)]
pub struct DetectorCursor {
    detector: Detector,
    position: Position,
    profile: Profile,
    contents: Contents,
    /// 1 if the trace is a training trace whose counts are left out, and else 0.
    own: u32,
}

impl Detector {
    /// A cursor at the empty trace.
    pub fn start(&self) -> DetectorCursor {
        DetectorCursor {
            detector: self.clone(),
            position: self.density.position_after(&[]),
            profile: Profile::new(self.scorer.allowance),
            contents: Contents::default(),
            own: 0,
        }
    }
}

impl DetectorCursor {
    /// Adds `symbol` to the trace.
    pub fn push(&mut self, symbol: Symbol) {
        let Detector { density, scorer, .. } = &self.detector;
        let is_own = self.own > 0 && scorer.bags.having(symbol) <= self.own;
        let symbol = if is_own { Symbol::UNKNOWN } else { symbol };
        self.profile =
            self.profile.after([density.take(&mut self.position, symbol, self.own.into())]);
        scorer.bags.add(&mut self.contents, symbol);
    }

    /// Takes the trace for a training trace, and leaves out its counts from here on.
    pub(in crate::model) fn hold_out(&mut self) {
        self.own = 1;
    }

    /// The log probability that `symbol` comes next, or for `None` that the trace ends here.
    pub fn log_probability(&self, symbol: Option<Symbol>) -> f64 {
        self.detector.density.chance(&self.position, symbol, 0.0).log
    }

    /// The `count` likeliest next events, the likeliest first.
    pub fn next_events(&self, count: usize) -> Vec<Next> {
        self.next_events_by(count, None)
    }

    pub(in crate::model) fn next_events_by(
        &self,
        count: usize,
        track: Option<&Track>,
    ) -> Vec<Next> {
        self.detector.density.likeliest(&self.position, count, track)
    }

    /// The score of the trace if it ends here.
    pub fn score(&self) -> Score {
        self.orders().finished
    }

    pub(in crate::model) fn orders(&self) -> Orders {
        let Detector { density, scorer, .. } = &self.detector;
        let so_far = Measures {
            profile: self.profile,
            oddity: scorer.bags.oddity(&self.contents, self.own),
        };
        let mut orders = self
            .detector
            .orders_of(so_far, Some(density.chance(&self.position, None, self.own.into())));
        // A training trace is among the ranked ones, and must not count against itself.
        let flags = [
            (&mut orders.finished, Some(&scorer.flag)),
            (&mut orders.running, scorer.running.as_ref()),
        ];
        for (score, flag) in flags.into_iter().filter(|_| self.own > 0) {
            score.p_value =
                flag.and_then(Flag::ranks).map(|it| it.p_value_among_others(score.anomaly_score));
        }
        orders
    }
}
