//! Beam search over the decisions of the red-blue engine.
//!
//! Where traces are few, the first merges have little evidence, and a wrong one spoils all later
//! ones. The beam follows many *lines* of decisions side by side, until the right one pulls ahead.
//! A line is scored with its undecided nodes as states of their own, since finishing it would add
//! more noise than there is signal.
//!
//! A [`Guide`] may offer a merge at an estimate, and then only the chosen offers are folded. Within a
//! step no line waits for another, so threads can share them.

use crate::learn::merged::tuning;
use crate::merge::engine::{Engine, Trial};
use crate::merge::evidence::Evidence;
use crate::merge::{Refinement, retrace};
use crate::parallel::{self, Spares};
use crate::{Result, StateId};

/// Scores the decisions that can extend a line.
pub(super) trait Guide: Clone + Send + Sync {
    type Evidence: Evidence;
    /// A line that is this far behind the best is dropped.
    const LAG: f64;

    /// The counter of the work that `engine` has done.
    fn work<'e>(engine: &'e mut Engine<'_, Self::Evidence>) -> &'e mut u64;

    /// What an [`Offer::estimate`] stands for, unless the merge is hopeless.
    fn fold(engine: &mut Engine<'_, Self::Evidence>, red: StateId, blue: StateId) -> Option<f64>;

    /// Gives `offer` the ways to decide one blue state, unless there is none. It may leave out
    /// those whose gain is far below `least`.
    fn offer(
        &mut self,
        engine: &mut Engine<'_, Self::Evidence>,
        least: f64,
        offer: impl FnMut(Offer),
    ) -> Option<()>;
}

/// A way to extend a line by one decision.
#[derive(Clone, Copy)]
pub(super) struct Offer {
    pub(super) decision: Refinement,
    /// What it adds to the line's score.
    pub(super) gain: f64,
    /// The part of that gain that a fold will replace.
    pub(super) estimate: Option<f64>,
}

#[derive(Clone, Default)]
pub(super) struct Line {
    pub(super) decisions: Vec<Refinement>,
    /// The log odds that all these decisions are right.
    pub(super) score: f64,
    /// That of the last decision.
    estimate: Option<f64>,
}

/// An [`Offer`], with the decisions of the line that it extends and the score that results.
type Extension<'l> = (&'l [Refinement], Offer, f64);

/// The result of extending some lines.
#[derive(Default)]
struct Extensions<'l> {
    offers: Vec<Extension<'l>>,
    /// The lines that go no further.
    ends: Vec<Line>,
    /// It leaves out the work of moving between lines, which depends on the cursor that a task gets.
    work: u64,
}

/// Follows `width` lines from where `engine` stands. Before each step, `is_last` gets the best line
/// and the work so far. Gives the lines that have ended, the best first, and the work done.
pub(super) fn search<G: Guide>(
    engine: &Engine<'_, G::Evidence>,
    guide: &G,
    width: usize,
    mut is_last: impl FnMut(&Line, u64) -> Result<bool>,
) -> Result<(Vec<Line>, u64)> {
    let new = || Cursor { engine: engine.clone(), guide: guide.clone(), path: Vec::new() };
    let (start, mut first) = (Line::default(), Extensions::default());
    new().extend(&start, f64::NEG_INFINITY, false, &mut first)?;
    let (cursors, mut ends, mut work) = (Spares::new(), Vec::new(), first.work);
    let mut lines = best_lines(&first.offers, width, G::LAG);
    while let Some(best) = lines.iter().max_by(|a, b| a.score.total_cmp(&b.score)) {
        let is_last = is_last(best, work)?;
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
        lines = best_lines(&offers, width, G::LAG);
    }
    ends.sort_by(|a, b| b.score.total_cmp(&a.score));
    Ok((ends, work))
}

/// The best `offers`. They keep their order, so neighbours share most of their decisions.
fn best_lines(offers: &[Extension<'_>], width: usize, lag: f64) -> Vec<Line> {
    let by_score = |&a: &usize, &b: &usize| offers[b].2.total_cmp(&offers[a].2).then(a.cmp(&b));
    let mut kept = Vec::from_iter(0..offers.len());
    if width < kept.len() {
        kept.select_nth_unstable_by(width, by_score);
        kept.truncate(width);
    }
    let best = kept.iter().map(|&place| offers[place].2).fold(f64::NEG_INFINITY, f64::max);
    kept.retain(|&place| offers[place].2 >= best - lag);
    // A fold may refuse any estimated merge, so one line has to be certain.
    let is_certain = |&place: &usize| offers[place].1.estimate.is_none();
    if !kept.iter().any(is_certain) {
        kept.extend((0..offers.len()).filter(is_certain).min_by(by_score));
    }
    kept.sort_unstable();
    let line = |(earlier, Offer { decision, estimate, .. }, score): Extension<'_>| Line {
        decisions: [earlier, &[decision]].concat(),
        score,
        estimate,
    };
    kept.into_iter().map(|place| line(offers[place])).collect()
}

/// An engine, and the decisions that are in force on it.
struct Cursor<'t, G: Guide> {
    engine: Engine<'t, G::Evidence>,
    guide: G,
    path: Vec<Refinement>,
}

impl<G: Guide> Cursor<'_, G> {
    /// Puts `decisions` in force, and resets the engine's count of work.
    fn go_to(&mut self, decisions: &[Refinement]) -> Result<()> {
        retrace(&mut self.path, decisions, |step| {
            match step {
                Some(decision) => _ = self.engine.apply(decision, &Trial::WHOLE),
                None => self.engine.undo(),
            }
            Ok(())
        })?;
        *G::work(&mut self.engine) = 0;
        Ok(())
    }

    /// Folds the last merge of `line` if it was estimated. Unless that leaves its score below
    /// `bar`, adds its offers.
    fn extend<'l>(
        &mut self,
        line: &'l Line,
        bar: f64,
        is_last: bool,
        found: &mut Extensions<'l>,
    ) -> Result<()> {
        let (mut score, last) = (line.score, line.decisions.last());
        let earlier = &line.decisions[..line.decisions.len().saturating_sub(1)];
        if let (Some(estimate), Some(&Refinement::Merge { red, blue })) = (line.estimate, last) {
            self.go_to(earlier)?;
            score += G::fold(&mut self.engine, red, blue).unwrap_or(f64::NEG_INFINITY) - estimate;
            found.work += *G::work(&mut self.engine);
        }
        if score > bar {
            self.go_to(&line.decisions)?;
            let offers = &mut found.offers;
            let offer = |offer: Offer| offers.push((&line.decisions, offer, score + offer.gain));
            if is_last || self.guide.offer(&mut self.engine, bar - score, offer).is_none() {
                found.ends.push(Line { score, ..line.clone() });
            }
            found.work += *G::work(&mut self.engine) + tuning::WORK_PER_LINE;
        }
        // The engine forgets what the trials have shown it, so that any cursor does the same work.
        self.go_to(earlier)
    }
}
