//! Makes the first decisions of a round by beam search.
//!
//! Where traces are few, the first merges have little evidence, and a wrong one spoils all later
//! ones. So many lines of decisions are followed side by side, until the right one pulls ahead.
//! A line is scored with its undecided nodes as states of their own, since finishing it would add
//! more noise than there is signal.

use libm::log;

use super::grower::{Manner, folded, rank};
use super::habits::Surroundings;
use super::preview::Previewer;
use super::walks::Walks;
use crate::Result;
use crate::merge::Refinement;
use crate::merge::engine::{Engine, Trial};

/// The decisions that a line makes. Later ones have the evidence of these to go by.
const DEPTH: usize = 120;

/// A line that is this many nats behind the best will not catch up.
const HOPELESS_LAG: f64 = 60.0;

/// The machine is taken to have this many states besides the red ones.
const UNMET_STATES: f64 = 20.0;

/// A real fold may score this much above its preview, which does not follow rejected traces.
const SLACK: f64 = 3.0;

/// A merge whose preview is below this is not tried.
const LEAST_PREVIEW: f64 = -6.0;

/// Decisions, and the log odds that they are right.
#[derive(Clone, Default)]
struct Line {
    score: f64,
    path: Vec<Refinement>,
}

/// The best ways to extend the lines by one decision.
struct Shortlist {
    width: usize,
    /// A score, a line's number and a decision, in the order of the lines.
    offers: Vec<(f64, usize, Refinement)>,
    /// The best `width` scores, falling.
    scores: Vec<f64>,
}

impl Shortlist {
    /// The least score that may still be among the best.
    fn bar(&self) -> f64 {
        let lagging = self.scores.first().map_or(f64::NEG_INFINITY, |best| best - HOPELESS_LAG);
        self.scores.get(self.width - 1).map_or(lagging, |last| last.max(lagging))
    }

    fn offer(&mut self, score: f64, line: usize, decision: Refinement) {
        if score > self.bar() {
            self.scores.insert(self.scores.partition_point(|&other| other > score), score);
            self.scores.truncate(self.width);
            self.offers.push((score, line, decision));
        }
    }

    /// The longer lines. They keep their order, so neighbours share most of their decisions.
    fn extend(self, lines: &[Line]) -> Vec<Line> {
        let bar = self.bar();
        let kept = self.offers.into_iter().filter(|&(score, ..)| score >= bar);
        kept.map(|(score, line, decision)| Line {
            score,
            path: [&lines[line].path[..], &[decision]].concat(),
        })
        .collect()
    }
}

pub(super) struct Beam<'a, 't> {
    engine: &'a mut Engine<'t, Walks>,
    previewer: &'a mut Previewer,
    manner: &'a Manner,
    /// The decisions that are in force on the engine.
    path: Vec<Refinement>,
}

impl<'a, 't> Beam<'a, 't> {
    pub(super) fn new(
        engine: &'a mut Engine<'t, Walks>,
        previewer: &'a mut Previewer,
        manner: &'a Manner,
    ) -> Self {
        Self { engine, previewer, manner, path: Vec::new() }
    }

    /// Leaves the engine at the end of the best line.
    pub(super) fn search(mut self, go_on: &dyn Fn() -> Result<bool>) -> Result<()> {
        let (mut lines, mut finished) = (vec![Line::default()], Vec::new());
        for _ in 0..DEPTH {
            if !go_on()? {
                break;
            }
            let mut shortlist =
                Shortlist { width: self.manner.lines, offers: Vec::new(), scores: Vec::new() };
            for (number, line) in lines.iter().enumerate() {
                self.follow(&line.path);
                if !self.offer(line.score, number, &mut shortlist) {
                    finished.push(line.clone());
                }
            }
            lines = shortlist.extend(&lines);
        }
        if let Some(best) = lines.iter().chain(&finished).max_by(|a, b| a.score.total_cmp(&b.score))
        {
            self.follow(&best.path);
        }
        Ok(())
    }

    fn follow(&mut self, path: &[Refinement]) {
        let shared = self.path.iter().zip(path).take_while(|(a, b)| a == b).count();
        self.path.drain(shared..).for_each(|_| self.engine.undo());
        for &decision in &path[shared..] {
            match decision {
                Refinement::Promote { blue } => self.engine.promote(blue),
                Refinement::Merge { red, blue } => _ = self.engine.merge(red, blue, &Trial::WHOLE),
            }
            self.path.push(decision);
        }
    }

    /// Offers what could become of the busiest blue state, and says whether there is one.
    fn offer(&mut self, score: f64, line: usize, shortlist: &mut Shortlist) -> bool {
        let Self { engine, previewer, manner, .. } = self;
        let busiest = engine.blues().iter().filter_map(|&blue| rank(engine, blue)).max();
        let Some((_, std::cmp::Reverse(blue))) = busiest else { return false };
        let states = engine.reds().len() as f64 + UNMET_STATES;
        shortlist.offer(
            score + log(UNMET_STATES / states) + manner.promotion,
            line,
            Refinement::Promote { blue },
        );

        let previews: Vec<f64> = (0..engine.reds().len())
            .map(|place| {
                previewer.gain(engine, engine.reds()[place], blue, manner.pairs, manner.edge_cost)
            })
            .collect();
        // Some of a merge's gain is not its own: the children would have it after a promotion too.
        let score = score - log(states) - manner.caution * previewer.take_prospects();
        let surroundings = Surroundings::of(engine, blue);
        let promising = previews.into_iter().enumerate().filter(|&(_, gain)| gain > LEAST_PREVIEW);
        for (place, preview) in promising {
            let red = engine.reds()[place];
            let score = score + manner.habits.odds(surroundings.choice(red), states);
            if score + preview + SLACK > shortlist.bar()
                && let Some(gain) = folded(engine, red, blue)
            {
                shortlist.offer(score + gain, line, Refinement::Merge { red, blue });
            }
        }
        true
    }
}
