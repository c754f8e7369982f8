//! Makes the first decisions of a round by beam search.
//!
//! Where traces are few, the first merges have little evidence, and a wrong one spoils all later
//! ones. So many lines of decisions are followed side by side, until the right one pulls ahead.
//! A line is scored with its undecided nodes as states of their own, since finishing it would add
//! more noise than there is signal.
//!
//! Lines are chosen by the preview of their last merge, and only the chosen are folded. So within a
//! step no line waits for another, and threads can share them.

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
use crate::parallel::{self, Spares};

/// The last decision of a line.
#[derive(Clone, Copy)]
struct Line {
    /// The place of the line that it extends, among those of the step before.
    parent: usize,
    decision: Refinement,
    /// The log odds that all its decisions are right.
    score: f64,
    /// The part of that score that a fold of its last merge is to replace.
    estimate: f64,
}

/// What became of some lines in a step.
#[derive(Default)]
struct Outcome {
    /// The ways to extend them.
    offers: Vec<Line>,
    /// The score and the place of each that goes no further.
    ends: Vec<(f64, usize)>,
    work: u64,
}

/// The decisions of some good lines from where `engine` stands, and the work done. A line's score
/// says only roughly how good its machine will be, so they are spread over the better lines.
pub(super) fn search(
    engine: &Engine<'_, Gains>,
    options: &RebuildOptions,
    width: usize,
    go_on: GoOn<'_>,
) -> Result<(Vec<Vec<Refinement>>, u64)> {
    // Any cursor gives the same result for a line.
    let (cursors, new) = (Spares::new(), || Cursor::new(engine, options));
    let (mut offers, mut steps, mut ends, mut work) = (Vec::new(), Vec::new(), Vec::new(), 0);
    cursors.with(new, |cursor| cursor.offer(0, 0.0, f64::NEG_INFINITY, &mut offers));
    while !offers.is_empty() {
        let lines = best_lines(offers, width);
        let is_last = steps.len() + 1 >= tuning::BEAM_DEPTH || !go_on()?;
        let bar = match lines.get(width - 1) {
            Some(_) if !is_last => {
                lines.iter().map(|line| line.score).fold(f64::INFINITY, f64::min)
                    - tuning::BEAM_SLACK
            }
            _ => f64::NEG_INFINITY,
        };
        let count = lines.len();
        steps.push(lines);
        let outcomes = parallel::map((0..count).step_by(tuning::BEAM_TASK), |first| {
            let (lines, mut outcome) =
                (first..count.min(first + tuning::BEAM_TASK), Outcome::default());
            cursors.with(new, |cursor| {
                lines.for_each(|line| cursor.extend(&steps, line, bar, is_last, &mut outcome));
            });
            outcome
        });
        offers = Vec::new();
        for outcome in outcomes {
            offers.extend(outcome.offers);
            ends.extend(outcome.ends.iter().map(|&(score, line)| (score, steps.len(), line)));
            work += outcome.work;
        }
    }
    ends.sort_by(|a, b| b.0.total_cmp(&a.0));
    let count = width.div_ceil(tuning::BEAM_LINES_PER_END).min(tuning::BEAM_ENDS);
    let stride = ((ends.len() as f64 * tuning::BEAM_ENDS_SHARE) as usize / count).max(1);
    let paths = ends.iter().step_by(stride).take(count).map(|&(_, length, line)| {
        let mut path = Vec::from_iter(ancestors(&steps[..length], line).map(|(_, it)| it.decision));
        path.reverse();
        path
    });
    Ok((paths.collect(), work))
}

/// The best `offers`. They keep their order, so neighbours share most of their decisions.
fn best_lines(offers: Vec<Line>, width: usize) -> Vec<Line> {
    let mut scores: Vec<f64> = offers.iter().map(|offer| offer.score).collect();
    let (better, &mut last, _) =
        scores.select_nth_unstable_by(width.min(offers.len()) - 1, |a, b| b.total_cmp(a));
    let bar = last.max(better.iter().copied().fold(last, f64::max) - tuning::BEAM_LAG);
    // A fold may refuse any merge, so the best promotion stays too.
    let is_promotion = |offer: &&Line| matches!(offer.decision, Refinement::Promote { .. });
    let safe = offers.iter().filter(is_promotion).max_by(|a, b| a.score.total_cmp(&b.score));
    // Ties could make the beam any wider.
    let kept = offers.iter().filter(|offer| offer.score >= bar).take(2 * width);
    kept.chain(safe.filter(|safe| safe.score < bar)).copied().collect()
}

/// A `line` of the last of `steps`, and then those that it extends, each with its place.
fn ancestors(steps: &[Vec<Line>], line: usize) -> impl Iterator<Item = (usize, &Line)> {
    steps.iter().rev().scan(line, |place, lines| {
        let line = &lines[*place];
        Some((std::mem::replace(place, line.parent), line))
    })
}

/// An engine, and the line that is in force on it.
struct Cursor<'a, 't> {
    engine: Engine<'t, Gains>,
    options: &'a RebuildOptions,
    previewer: Previewer,
    /// The place of that line in each step.
    places: Vec<usize>,
}

impl<'a, 't> Cursor<'a, 't> {
    fn new(engine: &Engine<'t, Gains>, options: &'a RebuildOptions) -> Self {
        Self {
            engine: engine.clone(),
            options,
            previewer: Previewer::default(),
            places: Vec::new(),
        }
    }

    /// Moves to a `line` of the last of `steps`.
    fn follow(&mut self, steps: &[Vec<Line>], line: usize) {
        let apart = (0..steps.len()).rev().zip(ancestors(steps, line));
        let apart = apart.take_while(|&(step, (place, _))| self.places.get(step) != Some(&place));
        let apart = Vec::from_iter(apart.map(|(_, (place, line))| (place, line.decision)));
        self.places.drain(steps.len() - apart.len()..).for_each(|_| self.engine.undo());
        for (place, decision) in apart.into_iter().rev() {
            self.engine.apply(decision, &Trial::WHOLE);
            self.places.push(place);
        }
    }

    /// Folds the last merge of the line at `place`. Unless that leaves it below the `bar`, it makes
    /// its offers.
    fn extend(
        &mut self,
        steps: &[Vec<Line>],
        place: usize,
        bar: f64,
        is_last: bool,
        outcome: &mut Outcome,
    ) {
        let Some((lines, earlier)) = steps.split_last() else { return };
        let Line { parent, decision, mut score, estimate } = lines[place];
        if let Refinement::Merge { red, blue } = decision {
            self.follow(earlier, parent);
            let gain = self.counted(outcome, |this, _| folded(&mut this.engine, red, blue));
            score += gain.unwrap_or(f64::NEG_INFINITY) - estimate;
        }
        if score > bar {
            self.follow(steps, place);
            let offer = |this: &mut Self, offers: &mut _| this.offer(place, score, bar, offers);
            if is_last || self.counted(outcome, offer).is_none() {
                outcome.ends.push((score, place));
            }
        }
    }

    /// Adds the work of `job` to `outcome`. That of moving is left out, since it depends on which
    /// cursor a task gets.
    fn counted<T>(
        &mut self,
        outcome: &mut Outcome,
        job: impl FnOnce(&mut Self, &mut Vec<Line>) -> T,
    ) -> T {
        let before = self.engine.evidence.work;
        let result = job(self, &mut outcome.offers);
        outcome.work += self.engine.evidence.work - before;
        result
    }

    /// Offers what could become of the busiest blue state, if there is one.
    fn offer(&mut self, parent: usize, score: f64, bar: f64, offers: &mut Vec<Line>) -> Option<()> {
        let Self { engine, previewer, options, .. } = self;
        let busiest = engine.blues().iter().filter_map(|&blue| rank(engine, blue)).max();
        let (_, std::cmp::Reverse(blue)) = busiest?;
        let reds = engine.reds().to_vec();
        let states = reds.len() as f64 + tuning::BEAM_UNMET_STATES;
        let promoted = score + log(tuning::BEAM_UNMET_STATES / states) + options.promotion;
        let decision = Refinement::Promote { blue };
        offers.push(Line { parent, decision, score: promoted, estimate: 0.0 });

        let (previews, prospects) = previewer.gains(engine, &reds, blue, options);
        // Some of a merge's gain is not its own: the children would have it after a promotion too.
        let score = score - log(states) - options.caution * prospects;
        let least = (bar - score - tuning::BELOW_PROMOTION).max(tuning::BEAM_MIN_PREVIEW);
        let surroundings = Surroundings::of(engine, blue);
        for (&red, &preview) in reds.iter().zip(previews) {
            let estimate = f64::from(preview) + tuning::BEAM_FOLD_EXCESS;
            if estimate > least {
                let prior = options.targets.ln_odds(surroundings.choice(red), states);
                let (decision, score) = (Refinement::Merge { red, blue }, score + prior + estimate);
                offers.push(Line { parent, decision, score, estimate });
            }
        }
        Some(())
    }
}
