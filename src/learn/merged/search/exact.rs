//! Looks for an *exact* machine, which gives every trace its label, by the labels alone.
//!
//! The evidence for a merge is that of EDSM (Lang, Pearlmutter and Price, 1998): the pairs of equal
//! labels that it joins. With `a` such pairs so far, `r` red states and `t` decided transitions,
//!
//! ```text
//! score = a ln (1 / chance that two labels agree) + ln mean over N of (N - 1)! / (N - r)! / N^t
//! ```
//!
//! is the log odds that the decisions are those of a random machine with `N` states, against labels
//! that are noise. The first merges have little evidence, so a [`beam`] makes them. Once the score is
//! high, each further merge has plenty, and EDSM takes over. Either goes on for as long as the score
//! holds up, and the *peak* is the best machine on the way.
//!
//! A peak well above 0 is a part of the true machine, often with a wrong transition that ended the
//! climb. So it is repaired: some transitions are dropped, and the climb goes on from the rest.
//! Without such a peak, a wider beam starts again.

use std::cmp::Reverse;

use libm::{lgamma, log};
use rand::Rng as _;
use rustc_hash::{FxHashMap, FxHashSet};

use super::beam::{self, Guide, Line, Offer};
use super::job::Job;
use super::rebuild::replay;
use crate::automaton::Color;
use crate::learn::merged::examples::{self, Example};
use crate::learn::merged::machine::Machine;
use crate::learn::merged::tuning;
use crate::math::log_sum;
use crate::merge::Refinement;
use crate::merge::engine::{Engine, Trial};
use crate::merge::evidence::{Evidence, Pair};
use crate::merge::tree::PrefixTree;
use crate::{Result, StateId, seed};

/// The best machine of a climb. It has no counts, and may lack transitions.
#[derive(Default)]
pub(super) struct Peak {
    pub(super) machine: Machine,
    /// Its score, as a share of the most that the labels could give.
    pub(super) share: f64,
    score: f64,
    /// The share of the tree that it has merged away or made red.
    settled: f64,
}

/// The highest peak, and the work done. Beams get wider until they have taken `budget`.
pub(super) fn search(job: &Job<'_>, examples: &[Example<'_>], budget: f64) -> Result<(Peak, u64)> {
    let examples = examples::by_majority(examples);
    let tree = PrefixTree::of(job.sample, examples.iter().map(|it| (it.word, it.label)));
    let (engine, odds) = (Engine::new(&tree, Agreements { work: 0 }, true), Odds::new(&tree));
    let allowed = (tuning::EXACT_WORK_PER_TRACE * examples.len() as f64).min(tuning::EXACT_BUDGET);
    let limit = (allowed * job.effort + budget) as u64;
    let mut search = Search { job, examples: &examples, engine, odds, work: 0, limit };
    let (mut best, mut width, mut earlier) = (Peak::default(), tuning::FIRST_WIDTH, 0.0);
    loop {
        let before = search.work;
        let peak = search.climb(&Machine::default(), &[], width as usize)?;
        let spent = (search.work - before) as f64;
        let peak = search.repaired(peak)?;
        best = if peak.score > best.score { peak } else { best };
        let widening = ((budget - search.work as f64) / spent).min(tuning::BEAM_WIDENING);
        // A beam that did no more work than a narrower one had no further lines to follow.
        let may_gain =
            spent > std::mem::replace(&mut earlier, spent) && widening >= tuning::LEAST_WIDENING;
        if best.share > tuning::CLEAR_SHARE || !may_gain || !search.goes_on(0)? {
            return Ok((best, search.work));
        }
        width *= widening;
    }
}

struct Search<'a, 't> {
    job: &'a Job<'a>,
    examples: &'a [Example<'a>],
    engine: Engine<'t, Agreements>,
    odds: Odds,
    work: u64,
    limit: u64,
}

impl Search<'_, '_> {
    /// Whether there is time and budget left after this much `more` work.
    fn goes_on(&self, more: u64) -> Result<bool> {
        Ok(self.work + more < self.limit && self.job.context.go_on(0.0)?)
    }

    /// Ruins `peak` and climbs again, until that has stopped making progress.
    fn repaired(&mut self, mut peak: Peak) -> Result<Peak> {
        let (rng, mut idle) = (&mut seed::stream(self.job.seed, b"repairs ", [self.work, 0]), 0.0);
        let scale = self.job.effort.sqrt() * self.job.budget_share;
        while peak.score > tuning::LEAST_PEAK && self.goes_on(0)? {
            let is_whole = peak.settled > tuning::WHOLE_SHARE && peak.share > tuning::CLEAR_SHARE;
            idle += 1.0;
            if idle > scale * tuning::REPAIR_PATIENCE[usize::from(is_whole)] {
                break;
            }
            let share = tuning::MAX_REPAIRED_SHARE * rng.random::<f64>();
            let dropped =
                Vec::from_iter(peak.machine.transitions.iter().map(|_| rng.random_bool(share)));
            let next = self.climb(&peak.machine, &dropped, tuning::REPAIR_WIDTH)?;
            if next.score > peak.score + tuning::PROGRESS.max(tuning::REPAIR_PROGRESS * peak.score)
            {
                idle = 0.0;
            }
            peak = if next.score > peak.score { next } else { peak };
        }
        Ok(peak)
    }

    /// The peak of a climb that starts from the transitions of `start` that are not `dropped`.
    fn climb(&mut self, start: &Machine, dropped: &[bool], width: usize) -> Result<Peak> {
        let nodes = self.engine.tree.len();
        self.engine.restart();
        replay(&mut self.engine, start, dropped, &mut vec![0; nodes], |_, _| true);
        self.work += nodes as u64;
        let mut score = self.score();
        if score < tuning::AMPLE_SCORE {
            score = self.follow_beam(score, width)?;
        }
        if score >= tuning::AMPLE_SCORE {
            score = self.follow_edsm(score)?;
        }
        let engine = &self.engine;
        let row = |state| {
            let row = engine.edges().row(state).map(|(symbol, to)| (symbol, StateId(to)));
            row.filter(|&(_, to)| engine.color(to) == Color::Red)
        };
        let machine = Machine::without_counts(engine.reds(), row);
        let share = score / (self.odds.ln_agreement * self.examples.len() as f64);
        Ok(Peak { machine, share, score, settled: engine.settled_share() })
    }

    /// The score of the decisions that are in force.
    fn score(&mut self) -> f64 {
        let Self { engine, odds, examples, .. } = self;
        let step = |state, &symbol| StateId(engine.edges().get(state, symbol));
        let ends = examples.iter().map(|example| example.word.iter().fold(StateId::ROOT, step));
        let agreements = examples.len() - FxHashSet::from_iter(ends).len();
        odds.ln_agreement * agreements as f64 + odds.ln_prior(engine.reds().len(), engine.depth())
    }

    /// Takes the engine from the score `start` to the peak of a beam, and gives the score there.
    fn follow_beam(&mut self, start: f64, width: usize) -> Result<f64> {
        let mut peak = Line::default();
        let (_, work) = beam::search(&self.engine, &self.odds, width, |best, work| {
            if best.score > peak.score {
                peak = best.clone();
            }
            let (score, highest) = (start + best.score, start + peak.score);
            Ok(score >= tuning::AMPLE_SCORE || has_fallen(score, highest) || !self.goes_on(work)?)
        })?;
        self.work += work;
        peak.decisions.iter().for_each(|&decision| _ = self.engine.apply(decision, &Trial::WHOLE));
        Ok(start + peak.score)
    }

    /// As [`follow_beam`](Self::follow_beam), by the clearest decision at each step.
    fn follow_edsm(&mut self, start: f64) -> Result<f64> {
        let (mut score, mut peak) = (start, (start, self.engine.depth()));
        while !has_fallen(score, peak.0) && self.goes_on(0)? {
            let Some((decision, agreements)) = clearest(&mut self.engine) else { break };
            let [merged, promoted] = self.odds.ln_choices(&self.engine);
            score += agreements.map_or(promoted, |pairs| merged + self.odds.ln_agreement * pairs);
            self.engine.apply(decision, &Trial::WHOLE);
            self.work += std::mem::take(&mut self.engine.evidence.work);
            peak = if score > peak.0 { (score, self.engine.depth()) } else { peak };
        }
        (peak.1..self.engine.depth()).for_each(|_| self.engine.undo());
        Ok(peak.0)
    }
}

fn has_fallen(score: f64, peak: f64) -> bool {
    score < peak - tuning::FALL - tuning::FALL_SHARE * peak.max(0.0)
}

/// The promotion of a blue state that fits nowhere, or else the merge with the most agreements.
fn clearest(engine: &mut Engine<'_, Agreements>) -> Option<(Refinement, Option<f64>)> {
    let (mut blues, mut best) = (engine.blues().to_vec(), (None, -1.0));
    blues.sort_unstable_by_key(|&blue| (Reverse(engine.size(blue)), blue));
    for blue in blues {
        // Each trace through a blue state agrees at most once.
        if f64::from(engine.size(blue)) <= best.1 {
            break;
        }
        let mut fits = false;
        for place in 0..engine.reds().len() {
            let red = engine.reds()[place];
            let Some(agreements) = engine.score(red, blue, &Trial::WHOLE) else { continue };
            fits = true;
            if agreements > best.1 {
                best = (Some(Refinement::Merge { red, blue }), agreements);
            }
        }
        engine.evidence.work += engine.reds().len() as u64 / u64::from(tuning::ITEMS_PER_WORK);
        if !fits {
            return Some((Refinement::Promote { blue }, None));
        }
    }
    Some((best.0?, Some(best.1)))
}

/// The two terms of the score.
#[derive(Clone)]
struct Odds {
    /// What a pair of equal labels adds.
    ln_agreement: f64,
    /// The largest `N`. Describing a larger machine would take more nats than the labels have.
    most_states: f64,
    /// By `r` and `t`.
    priors: FxHashMap<(usize, usize), f64>,
}

impl Odds {
    fn new(tree: &PrefixTree) -> Self {
        let (mut shares, traces) = (vec![0.0; tree.labels], tree.ends.len() as f64);
        tree.ends.iter().for_each(|(_, label)| shares[label.index()] += 1.0 / traces);
        let chance: f64 = shares.iter().map(|share| share * share).sum();
        let ln_agreement = -tuning::AGREEMENT_DISCOUNT * log(chance);
        let nats = |states: f64| (tree.symbols.max(2) - 1) as f64 * states * log(states);
        let most = (1..u32::MAX).map(f64::from).find(|&n| nats(n) > ln_agreement * traces);
        Self { ln_agreement, most_states: most.unwrap_or(1.0), priors: FxHashMap::default() }
    }

    /// What the next merge adds to the second term, and what a promotion does.
    fn ln_choices(&mut self, engine: &Engine<'_, Agreements>) -> [f64; 2] {
        let (reds, transitions) = (engine.reds().len(), engine.depth());
        let now = self.ln_prior(reds, transitions);
        [reds, reds + 1].map(|reds| self.ln_prior(reds, transitions + 1) - now)
    }

    /// The second term. `N` is uniform, and the `2 j + 1` values from `r + j²` on count as that one.
    fn ln_prior(&mut self, reds: usize, transitions: usize) -> f64 {
        let (r, t, most) = (reds as f64, transitions as f64, self.most_states);
        let term = |j: f64| {
            let n = r + j * j;
            log((2.0 * j + 1.0) / most) + lgamma(n) - lgamma(n - r + 1.0) - t * log(n)
        };
        let terms = (0..=(most - r).max(r).sqrt() as u32).map(f64::from).map(term);
        *self.priors.entry((reds, transitions)).or_insert_with(|| log_sum(terms))
    }
}

impl Guide for Odds {
    type Evidence = Agreements;
    const LAG: f64 = tuning::EXACT_LAG;

    fn work<'e>(engine: &'e mut Engine<'_, Agreements>) -> &'e mut u64 {
        &mut engine.evidence.work
    }

    fn fold(engine: &mut Engine<'_, Agreements>, red: StateId, blue: StateId) -> Option<f64> {
        engine.evidence.work += tuning::WORK_PER_TRIAL;
        engine.score(red, blue, &Trial::WHOLE)
    }

    /// Offers the promotion and the valid merges of the busiest blue state.
    fn offer(
        &mut self,
        engine: &mut Engine<'_, Agreements>,
        _least: f64,
        mut offer: impl FnMut(Offer),
    ) -> Option<()> {
        let blue = engine.blues().iter().copied().max_by_key(|&blue| engine.size(blue))?;
        let [merged, promoted] = self.ln_choices(engine);
        offer(Offer { decision: Refinement::Promote { blue }, gain: promoted, estimate: None });
        for place in 0..engine.reds().len() {
            let red = engine.reds()[place];
            if let Some(agreements) = Self::fold(engine, red, blue) {
                let gain = merged + self.ln_agreement * agreements;
                offer(Offer { decision: Refinement::Merge { red, blue }, gain, estimate: None });
            }
        }
        Some(())
    }
}

/// EDSM's score, which counts its work.
#[derive(Clone)]
struct Agreements {
    work: u64,
}

impl Evidence for Agreements {
    type Sum = u32;
    type Mark = ();

    #[inline(always)]
    fn weigh(&mut self, pair: Pair, sum: &mut u32) -> bool {
        self.work += 1;
        *sum += pair.agreeing;
        true
    }

    fn total(&self, sum: u32) -> Option<f64> {
        Some(sum.into())
    }

    fn join(&mut self, _left: StateId, _right: StateId) {}

    fn mark(&self) {}

    fn rollback(&mut self, (): ()) {}
}
