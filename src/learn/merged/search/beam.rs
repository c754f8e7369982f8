//! Makes the first decisions of a round by beam search.
//!
//! Where traces are few, the first merges have little evidence, and a wrong one spoils all later
//! ones. The beam follows many *lines* of decisions side by side, until the right one pulls ahead.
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
use crate::merge::engine::{Engine, Trial};
use crate::merge::{Refinement, retrace};
use crate::parallel::{self, Spares};

/// A way to extend a line by one decision.
#[derive(Clone, Copy)]
struct Offer<'l> {
    /// The decisions of the line that it extends.
    earlier: &'l [Refinement],
    decision: Refinement,
    /// The log odds that all these decisions are right.
    score: f64,
    /// The part of that score that comes from a preview, and that a fold will replace.
    estimate: f64,
}

/// An [`Offer`] that was chosen for the beam.
struct Line {
    decisions: Vec<Refinement>,
    score: f64,
    estimate: f64,
}

/// The result of extending some lines.
#[derive(Default)]
struct Extensions<'l> {
    offers: Vec<Offer<'l>>,
    /// The score and the decisions of each line that goes no further.
    ends: Vec<(f64, Vec<Refinement>)>,
    /// It leaves out the work of moving between lines, which depends on the cursor that a task gets.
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
    let (mut first, mut ends, mut work) = (Vec::new(), Vec::new(), 0);
    cursors.with(new, |cursor| cursor.offer(&[], 0.0, f64::NEG_INFINITY, &mut first));
    let mut lines = best_lines(&first, width);
    while let Some(line) = lines.first() {
        let is_last = line.decisions.len() >= tuning::BEAM_DEPTH || !go_on()?;
        let lowest = lines.iter().map(|line| line.score).fold(f64::INFINITY, f64::min);
        let prunes = lines.len() >= width && !is_last;
        let bar = if prunes { lowest - tuning::BEAM_SLACK } else { f64::NEG_INFINITY };
        let results = parallel::try_map(lines.chunks(tuning::BEAM_TASK), |lines| {
            let mut found = Extensions::default();
            cursors.with(new, |cursor| {
                lines.iter().try_for_each(|line| cursor.extend(line, bar, is_last, &mut found))
            })?;
            Ok(found)
        })?;
        let mut offers = Vec::new();
        for found in results {
            offers.extend(found.offers);
            ends.extend(found.ends);
            work += found.work;
        }
        lines = best_lines(&offers, width);
    }
    ends.sort_by(|a, b| b.0.total_cmp(&a.0));
    let count = width.div_ceil(tuning::BEAM_LINES_PER_END).min(tuning::BEAM_ENDS);
    let stride = ((ends.len() as f64 * tuning::BEAM_ENDS_SHARE) as usize / count).max(1);
    Ok((ends.into_iter().step_by(stride).take(count).map(|(_, path)| path).collect(), work))
}

/// The best `offers`. They keep their order, so neighbours share most of their decisions.
fn best_lines(offers: &[Offer<'_>], width: usize) -> Vec<Line> {
    let Some(rank) = width.min(offers.len()).checked_sub(1) else { return Vec::new() };
    let mut scores: Vec<f64> = offers.iter().map(|offer| offer.score).collect();
    let (better, &mut last, _) = scores.select_nth_unstable_by(rank, |a, b| b.total_cmp(a));
    let bar = last.max(better.iter().copied().fold(last, f64::max) - tuning::BEAM_LAG);
    // A fold may refuse any merge, so the best promotion stays too.
    let is_promotion = |offer: &&Offer<'_>| matches!(offer.decision, Refinement::Promote { .. });
    let safe = offers.iter().filter(is_promotion).max_by(|a, b| a.score.total_cmp(&b.score));
    // Without a limit, ties could make the beam arbitrarily wide.
    let kept = offers.iter().filter(|offer| offer.score >= bar).take(2 * width);
    let line = |&Offer { earlier, decision, score, estimate }: &Offer<'_>| Line {
        decisions: [earlier, &[decision]].concat(),
        score,
        estimate,
    };
    kept.chain(safe.filter(|safe| safe.score < bar)).map(line).collect()
}

/// An engine, and the decisions that are in force on it.
struct Cursor<'a, 't> {
    engine: Engine<'t, Gains>,
    options: &'a RebuildOptions,
    previewer: Previewer,
    path: Vec<Refinement>,
}

impl<'a, 't> Cursor<'a, 't> {
    fn new(engine: &Engine<'t, Gains>, options: &'a RebuildOptions) -> Self {
        Self { engine: engine.clone(), options, previewer: Previewer::default(), path: Vec::new() }
    }

    /// Puts `decisions` in force, and resets the engine's count of work.
    fn go_to(&mut self, decisions: &[Refinement]) -> Result<()> {
        retrace(&mut self.path, decisions, |step| {
            match step {
                Some(decision) => _ = self.engine.apply(decision, &Trial::WHOLE),
                None => self.engine.undo(),
            }
            Ok(())
        })?;
        self.engine.evidence.work = 0;
        Ok(())
    }

    /// Folds the last merge of `line`. Unless that leaves its score below `bar`, adds its offers.
    fn extend<'l>(
        &mut self,
        line: &'l Line,
        bar: f64,
        is_last: bool,
        found: &mut Extensions<'l>,
    ) -> Result<()> {
        let mut score = line.score;
        if let [ref earlier @ .., Refinement::Merge { red, blue }] = line.decisions[..] {
            self.go_to(earlier)?;
            score +=
                folded(&mut self.engine, red, blue).unwrap_or(f64::NEG_INFINITY) - line.estimate;
            found.work += self.engine.evidence.work;
        }
        if score > bar {
            self.go_to(&line.decisions)?;
            if is_last || self.offer(&line.decisions, score, bar, &mut found.offers).is_none() {
                found.ends.push((score, line.decisions.clone()));
            }
            found.work += self.engine.evidence.work;
        }
        Ok(())
    }

    /// Offers the promotion and the likely merges of the busiest blue state, if there is one.
    fn offer<'l>(
        &mut self,
        earlier: &'l [Refinement],
        score: f64,
        bar: f64,
        offers: &mut Vec<Offer<'l>>,
    ) -> Option<()> {
        let Self { engine, previewer, options, .. } = self;
        let busiest = engine.blues().iter().filter_map(|&blue| rank(engine, blue)).max();
        let (_, std::cmp::Reverse(blue)) = busiest?;
        let reds = engine.reds().to_vec();
        let states = reds.len() as f64 + tuning::BEAM_UNMET_STATES;
        let promoted = score + log(tuning::BEAM_UNMET_STATES / states) + options.promotion;
        let decision = Refinement::Promote { blue };
        offers.push(Offer { earlier, decision, score: promoted, estimate: 0.0 });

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
                offers.push(Offer { earlier, decision, score, estimate });
            }
        }
        Some(())
    }
}
