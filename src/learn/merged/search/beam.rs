//! Makes the first decisions of a round by beam search.
//!
//! Where traces are few, the first merges have little evidence, and a wrong one spoils all later
//! ones. So many lines of decisions are followed side by side, until the right one pulls ahead.
//! A line is scored with its undecided nodes as states of their own, since finishing it would add
//! more noise than there is signal.

use libm::log;

use super::gain::{Gains, folded, rank};
use super::job::GoOn;
use super::options::RebuildOptions;
use super::preview::Previewer;
use crate::Result;
use crate::learn::merged::objective::targets::Surroundings;
use crate::learn::merged::tuning;
use crate::merge::Refinement;
use crate::merge::engine::{Engine, Trial};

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
        let lagging = self.scores.first().map_or(f64::NEG_INFINITY, |best| best - tuning::BEAM_LAG);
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
    engine: &'a mut Engine<'t, Gains>,
    previewer: &'a mut Previewer,
    options: &'a RebuildOptions,
    /// The decisions that are in force on the engine.
    path: Vec<Refinement>,
}

impl<'a, 't> Beam<'a, 't> {
    pub(super) fn new(
        engine: &'a mut Engine<'t, Gains>,
        previewer: &'a mut Previewer,
        options: &'a RebuildOptions,
    ) -> Self {
        Self { engine, previewer, options, path: Vec::new() }
    }

    /// Leaves the engine at the end of the best line.
    pub(super) fn search(mut self, go_on: GoOn<'_>) -> Result<()> {
        let (mut lines, mut finished) = (vec![Line::default()], Vec::new());
        for _ in 0..tuning::BEAM_DEPTH {
            if !go_on()? {
                break;
            }
            let mut shortlist = Shortlist {
                width: self.options.beam_width,
                offers: Vec::new(),
                scores: Vec::new(),
            };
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
        let Self { engine, previewer, options, .. } = self;
        let busiest = engine.blues().iter().filter_map(|&blue| rank(engine, blue)).max();
        let Some((_, std::cmp::Reverse(blue))) = busiest else { return false };
        let states = engine.reds().len() as f64 + tuning::BEAM_UNMET_STATES;
        shortlist.offer(
            score + log(tuning::BEAM_UNMET_STATES / states) + options.promotion,
            line,
            Refinement::Promote { blue },
        );

        let previews: Vec<f64> = (0..engine.reds().len())
            .map(|place| {
                previewer.gain(
                    engine,
                    engine.reds()[place],
                    blue,
                    options.pairs,
                    options.transition_cost,
                )
            })
            .collect();
        // Some of a merge's gain is not its own: the children would have it after a promotion too.
        let score = score - log(states) - options.caution * previewer.take_prospects();
        let surroundings = Surroundings::of(engine, blue);
        let promising =
            previews.into_iter().enumerate().filter(|&(_, gain)| gain > tuning::BEAM_MIN_PREVIEW);
        for (place, preview) in promising {
            let red = engine.reds()[place];
            let score = score + options.targets.ln_odds(surroundings.choice(red), states);
            if score + preview + tuning::BEAM_FOLD_EXCESS > shortlist.bar()
                && let Some(gain) = folded(engine, red, blue)
            {
                shortlist.offer(score + gain, line, Refinement::Merge { red, blue });
            }
        }
        true
    }
}
