//! Builds a machine on the engine: first the transitions kept from an earlier one, then the rest,
//! the clearest decision first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::Rng as _;

use super::beam;
use super::gain::{Gains, folded, rank};
use super::job::GoOn;
use super::options::RebuildOptions;
use super::preview::{Previewer, Previews};
use crate::automaton::Color;
use crate::learn::merged::machine::{Machine, Transition};
use crate::learn::merged::objective::problem::Problem;
use crate::learn::merged::objective::scorer::Scorer;
use crate::learn::merged::objective::targets::Surroundings;
use crate::learn::merged::tuning;
use crate::merge::Refinement;
use crate::merge::engine::{Engine, Trial};
use crate::merge::evidence::Evidence;
use crate::seed::Rng;
use crate::{Result, StateId};

/// A blue state and what could become of it.
#[derive(Default)]
struct Candidate {
    blue: StateId,
    /// Its merges that beat promotion, the best last.
    merges: Vec<Merge>,
    promotion: f64,
    /// Its visits when it was last held against all red states.
    visits: u32,
    /// The numbers of red states and of decisions when its scores were last brought up to date.
    reds: usize,
    decisions: u64,
}

#[derive(Clone, Copy)]
struct Merge {
    red: StateId,
    score: f64,
    /// The part of the score that a real fold can correct.
    preview: f64,
}

pub(super) struct Rebuilder<'t> {
    engine: Engine<'t, Gains>,
    previewer: Previewer,
    /// Every number of visits that a blue state has had.
    queue: BinaryHeap<(u32, Reverse<StateId>)>,
    /// For each red state, its number in the machine that is being read or written.
    numbers: Vec<u32>,
    shortlist: Vec<StateId>,
    decisions: u64,
}

impl<'t> Rebuilder<'t> {
    pub(super) fn new(problem: &'t Problem, mut scorer: Scorer) -> Self {
        scorer.emissions.iter_mut().for_each(|emissions| emissions.work = 0);
        let tree = &problem.tree;
        Self {
            engine: Engine::new(tree, Gains::new(&problem.counts, scorer), false),
            previewer: Previewer::default(),
            queue: BinaryHeap::new(),
            numbers: vec![0; tree.len()],
            shortlist: Vec::new(),
            decisions: 0,
        }
    }

    pub(super) fn scorer(&mut self) -> &mut Scorer {
        &mut self.engine.evidence.scorer
    }

    pub(super) fn into_scorer(self) -> Scorer {
        self.engine.evidence.scorer
    }

    /// The effort so far.
    pub(super) fn work(&self) -> u64 {
        let Gains { work, scorer, .. } = &self.engine.evidence;
        work + scorer.emissions.as_ref().map_or(0, |emissions| emissions.work)
    }

    pub(super) fn add_work(&mut self, work: u64) {
        self.engine.evidence.work += work;
    }

    /// A machine with the transitions of `earlier` that are not `dropped`, and others for the
    /// remaining walks. There is none if `go_on` says no before it is finished.
    pub(super) fn rebuild(
        &mut self,
        earlier: &Machine,
        dropped: &[bool],
        options: &RebuildOptions,
        rng: &mut Rng,
        go_on: GoOn<'_>,
    ) -> Result<Option<Machine>> {
        // What a round costs besides folding, so that rounds on a tiny tree use up a budget too.
        let replayed = earlier.transitions.len() as u64;
        self.add_work(tuning::WORK_PER_ROUND + tuning::WORK_PER_TRANSITION * replayed);
        self.restart(options);
        let is_used = |engine: &Engine<'_, Gains>, blue| engine.evidence.visits(blue).total > 0;
        replay(&mut self.engine, earlier, dropped, &mut self.numbers, is_used);
        self.finish(options, rng, go_on)
    }

    /// The first decisions of some machines, by a beam of this `width`. A line's score says only
    /// roughly how good its machine will be, so they are spread over the better lines.
    pub(super) fn beam(
        &mut self,
        options: &RebuildOptions,
        width: usize,
        go_on: GoOn<'_>,
    ) -> Result<Vec<Vec<Refinement>>> {
        self.restart(options);
        let guide = Previews(Previewer::default(), options);
        let (ends, work) = beam::search(&self.engine, &guide, width, |best, _| {
            Ok(best.decisions.len() >= tuning::BEAM_DEPTH || !go_on()?)
        })?;
        self.add_work(work);
        let count = width.div_ceil(tuning::BEAM_LINES_PER_END).min(tuning::BEAM_ENDS);
        let stride = ((ends.len() as f64 * tuning::BEAM_ENDS_SHARE) as usize / count).max(1);
        Ok(ends.into_iter().step_by(stride).take(count).map(|line| line.decisions).collect())
    }

    /// As [`rebuild`](Self::rebuild), from the decisions of `path`.
    pub(super) fn build_on(
        &mut self,
        path: &[Refinement],
        options: &RebuildOptions,
        rng: &mut Rng,
        go_on: GoOn<'_>,
    ) -> Result<Option<Machine>> {
        self.restart(options);
        path.iter().for_each(|&decision| _ = self.engine.apply(decision, &Trial::WHOLE));
        self.finish(options, rng, go_on)
    }

    /// Returns to the prefix tree, and scores wrong labels as `options` say.
    fn restart(&mut self, options: &RebuildOptions) {
        self.scorer().ln_mistake = options.ln_mistake;
        self.engine.restart();
    }

    /// Decides the remaining blue states.
    fn finish(
        &mut self,
        options: &RebuildOptions,
        rng: &mut Rng,
        go_on: GoOn<'_>,
    ) -> Result<Option<Machine>> {
        self.queue.clear();
        self.queue.extend(self.engine.blues().iter().filter_map(|&blue| rank(&self.engine, blue)));
        let (mut window, mut checked_at) = (Vec::new(), self.work());
        loop {
            self.fill(&mut window, options, rng);
            let Some(Candidate { blue, merges, .. }) = self.clearest(&mut window, options, rng)
            else {
                break;
            };
            if !merges.last().is_some_and(|merge| self.engine.merge(merge.red, blue, &Trial::WHOLE))
            {
                self.engine.promote(blue);
            }
            self.decisions += 1;
            self.queue.extend(
                self.engine.changed_blues().iter().filter_map(|&blue| rank(&self.engine, blue)),
            );
            if self.work() > checked_at + tuning::WORK_PER_POLL {
                checked_at = self.work();
                if !go_on()? {
                    return Ok(None);
                }
            }
        }
        Ok(Some(self.machine()))
    }

    fn visits(&self, state: StateId) -> u32 {
        self.engine.evidence.visits(state).total
    }

    /// Makes `window` the busiest blue states, each scored since it last grew by much.
    fn fill(&mut self, window: &mut Vec<Candidate>, options: &RebuildOptions, rng: &mut Rng) {
        while let Some(&(visits, Reverse(blue))) = self.queue.peek() {
            let current = self.engine.color(blue) == Color::Blue && self.visits(blue) == visits;
            if current && window.iter().all(|candidate| candidate.blue != blue) {
                if window.len() >= options.window {
                    let quietest = (0..window.len())
                        .map(|place| (self.visits(window[place].blue), place))
                        .min();
                    let Some((least, place)) = quietest.filter(|&(least, _)| least < visits) else {
                        break;
                    };
                    self.queue.push((least, Reverse(window.swap_remove(place).blue)));
                }
                window.push(Candidate { blue, ..Candidate::default() });
            }
            self.queue.pop();
        }
        for candidate in window {
            if f64::from(self.visits(candidate.blue))
                > tuning::RESCORING_GROWTH * f64::from(candidate.visits)
            {
                self.score_all(candidate, options, rng);
            }
        }
    }

    /// Takes out the candidate to decide next, with its best merge up to date and tried by a real
    /// fold. A state that fits nowhere comes first, since its promotion gives the others a choice.
    fn clearest(
        &mut self,
        window: &mut Vec<Candidate>,
        options: &RebuildOptions,
        rng: &mut Rng,
    ) -> Option<Candidate> {
        loop {
            let clarity = |candidate: &Candidate| match candidate.merges.last() {
                None => (true, f64::from(self.visits(candidate.blue))),
                Some(best) => (false, best.score - candidate.promotion),
            };
            let clarities = window.iter().map(clarity).enumerate();
            let (place, _) =
                clarities.max_by(|(_, a), (_, b)| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)))?;
            let candidate = &mut window[place];
            if candidate.decisions != self.decisions {
                self.score_again(candidate, options, rng);
                continue;
            }
            let Some(&best) = candidate.merges.last() else {
                return Some(window.swap_remove(place));
            };
            let folded =
                folded(&mut self.engine, best.red, candidate.blue).unwrap_or(f64::NEG_INFINITY);
            if folded > best.preview - tuning::FOLD_SHORTFALL {
                return Some(window.swap_remove(place));
            }
            candidate.merges.pop();
            let score = best.score + folded - best.preview;
            if score > candidate.promotion {
                let rank = candidate.merges.partition_point(|other| other.score < score);
                candidate.merges.insert(rank, Merge { score, preview: folded, ..best });
            }
        }
    }

    fn score_all(&mut self, candidate: &mut Candidate, options: &RebuildOptions, rng: &mut Rng) {
        candidate.visits = self.visits(candidate.blue);
        self.shortlist.clear();
        self.shortlist.extend(self.engine.reds());
        self.score_shortlist(candidate, options, rng);
    }

    /// Scores only the best few merges and the new red states, unless none of those will do.
    fn score_again(&mut self, candidate: &mut Candidate, options: &RebuildOptions, rng: &mut Rng) {
        if !candidate.merges.is_empty() {
            self.shortlist.clear();
            let best = candidate.merges.iter().rev().take(tuning::RESCORED_MERGES);
            self.shortlist.extend(best.map(|merge| merge.red));
            self.shortlist.extend(&self.engine.reds()[candidate.reds..]);
            self.score_shortlist(candidate, options, rng);
        }
        if candidate.merges.is_empty() {
            self.score_all(candidate, options, rng);
        }
    }

    /// One more state makes every transition's target dearer to name. That is negligible until
    /// states have many transitions each, as they do over a large alphabet.
    fn crowding(&self) -> f64 {
        let transitions = self.engine.depth() + self.queue.len();
        (transitions as f64 / self.engine.reds().len() as f64 - tuning::UNCROWDED_DEGREE).max(0.0)
    }

    fn score_shortlist(
        &mut self,
        candidate: &mut Candidate,
        options: &RebuildOptions,
        rng: &mut Rng,
    ) {
        let promotion = options.promotion - self.crowding();
        let Self { engine, previewer, shortlist, .. } = self;
        let (blue, reds) = (candidate.blue, engine.reds().len());
        let surroundings = Surroundings::of(engine, blue);
        candidate.merges.clear();
        let (previews, prospects) = previewer.gains(engine, shortlist, blue, options);
        candidate.promotion = promotion + prospects;
        // No prior or noise lifts a merge from below this.
        let best = f64::from(previews.iter().copied().fold(f32::MIN, f32::max));
        let floor = (candidate.promotion - tuning::BELOW_PROMOTION).max(best - tuning::BELOW_BEST);
        for (&red, &preview) in shortlist.iter().zip(previews) {
            let preview = f64::from(preview);
            if preview > floor {
                let gumbel = -libm::logf(-libm::logf(rng.random::<f32>().max(f32::MIN_POSITIVE)));
                let score = preview
                    + options.targets.ln_odds(surroundings.choice(red), reds as f64)
                    + options.noise * f64::from(gumbel);
                candidate.merges.push(Merge { red, score, preview });
            }
        }
        candidate.merges.retain(|merge| merge.score > candidate.promotion);
        candidate
            .merges
            .sort_unstable_by(|a, b| a.score.total_cmp(&b.score).then(a.red.cmp(&b.red)));
        (candidate.reds, candidate.decisions) = (reds, self.decisions);
    }

    /// The red states and the transitions between them that walks use.
    pub(super) fn machine(&mut self) -> Machine {
        let (engine, mut machine) = (&self.engine, Machine::default());
        (0..).zip(engine.reds()).for_each(|(number, red)| self.numbers[red.index()] = number);
        for &red in engine.reds() {
            let transitions = engine.evidence.uses.row(red).filter_map(|(symbol, uses)| {
                let target = StateId(engine.edges().get(red, symbol));
                (engine.color(target) == Color::Red).then(|| Transition {
                    symbol,
                    target: self.numbers[target.index()],
                    uses,
                })
            });
            machine.push(*engine.evidence.visits(red), transitions);
        }
        machine
    }
}

/// Applies the transitions of `machine` that are not `dropped` to a restarted `engine`, as far as they
/// reach and their blue states are used. `numbers` gets each red state's number in `machine`.
pub(super) fn replay<E: Evidence>(
    engine: &mut Engine<'_, E>,
    machine: &Machine,
    dropped: &[bool],
    numbers: &mut [u32],
    is_used: impl Fn(&Engine<'_, E>, StateId) -> bool,
) {
    let mut images = vec![None; machine.states.len()];
    let Some(start) = images.first_mut() else { return };
    (*start, numbers[0]) = (Some(StateId::ROOT), 0);
    let mut pending = engine.changed_blues().to_vec();
    while let Some(blue) = pending.pop() {
        if engine.color(blue) != Color::Blue || !is_used(engine, blue) {
            continue;
        }
        let (parent, symbol) = engine.entry(blue);
        let kept = machine.find(numbers[parent.index()] as usize, symbol);
        let Some(kept) = kept.filter(|&kept| dropped.get(kept) != Some(&true)) else { continue };
        let target = machine.transitions[kept].target;
        if let Some(red) = images[target as usize] {
            engine.merge(red, blue, &Trial::WHOLE);
        } else {
            (images[target as usize], numbers[blue.index()]) = (Some(blue), target);
            engine.promote(blue);
        }
        pending.extend_from_slice(engine.changed_blues());
    }
}
