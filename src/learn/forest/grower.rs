//! Grows a machine on the engine: first the transitions kept from an earlier one, then the rest,
//! the clearest decision first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rand::Rng as _;

use super::beam::Beam;
use super::habits::{Habits, Surroundings};
use super::machine::{Machine, Transition};
use super::preview::Previewer;
use super::walks::{Judge, Walks};
use crate::automaton::Color;
use crate::merge::engine::{Engine, Trial};
use crate::merge::tree::PrefixTree;
use crate::seed::Rng;
use crate::{Result, StateId};

/// A real fold may score this much below its preview before the merge is ranked again.
const SLACK: f64 = 4.0;

/// How a machine is finished.
#[derive(Clone, Copy)]
pub(super) struct Manner {
    pub(super) habits: Habits,
    /// The log odds of a wrong label.
    pub(super) of_mistake: f64,
    /// How many lines of decisions are followed at first. With one, there is no [`Beam`].
    pub(super) lines: usize,
    /// How many of the busiest blue states compete to be decided next.
    pub(super) window: usize,
    /// How many branching pairs a preview looks at.
    pub(super) pairs: usize,
    /// The score of a promotion, before the prospects of the state's children.
    pub(super) promotion: f64,
    /// The share of those prospects that a [`Beam`] holds against a merge.
    pub(super) caution: f64,
    /// The scale of the Gumbel noise on a score.
    pub(super) noise: f64,
    /// What it is taken to cost, in nats, to name the target of a transition.
    pub(super) edge_cost: f64,
}

/// A blue state and what could become of it.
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

pub(super) struct Grower<'t> {
    engine: Engine<'t, Walks>,
    previewer: Previewer,
    /// Every number of visits that a blue state has had.
    queue: BinaryHeap<(u32, Reverse<StateId>)>,
    /// For each red state, its number in the machine that is being read or written.
    numbers: Vec<u32>,
    shortlist: Vec<StateId>,
    decisions: u64,
}

impl<'t> Grower<'t> {
    pub(super) fn new(tree: &'t PrefixTree, walks: Walks) -> Self {
        Self {
            engine: Engine::new(tree, walks, false),
            previewer: Previewer::new(tree.symbols),
            queue: BinaryHeap::new(),
            numbers: vec![0; tree.len()],
            shortlist: Vec::new(),
            decisions: 0,
        }
    }

    pub(super) fn judge(&mut self) -> &mut Judge {
        &mut self.engine.evidence.judge
    }

    /// The effort so far.
    pub(super) fn work(&self) -> u64 {
        let Walks { work, judge, .. } = &self.engine.evidence;
        work + judge.prior.as_ref().map_or(0, |prior| prior.work)
    }

    pub(super) fn add_work(&mut self, work: u64) {
        self.engine.evidence.work += work;
    }

    /// A machine with the transitions of `earlier` that are not `dropped`, and others for the
    /// remaining walks. There is none if `go_on` says no before it is finished.
    pub(super) fn grow(
        &mut self,
        earlier: &Machine,
        dropped: &[bool],
        manner: &Manner,
        rng: &mut Rng,
        go_on: &dyn Fn() -> Result<bool>,
    ) -> Result<Option<Machine>> {
        // What a round costs besides folding, so that rounds on a tiny tree use up a budget too.
        self.add_work(10 * earlier.transitions.len() as u64 + 100);
        self.judge().of_mistake = manner.of_mistake;
        self.engine.restart();
        if !earlier.states.is_empty() {
            self.replay(earlier, dropped);
        }
        if manner.lines > 1 {
            Beam::new(&mut self.engine, &mut self.previewer, manner).search(go_on)?;
        }
        self.queue.clear();
        self.queue.extend(self.engine.blues().iter().filter_map(|&blue| rank(&self.engine, blue)));
        let (mut window, mut checked_at) = (Vec::new(), self.work());
        loop {
            self.fill(&mut window, manner, rng);
            let Some(Candidate { blue, merges, .. }) = self.clearest(&mut window, manner, rng)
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
            if self.work() > checked_at + 1_000_000 {
                checked_at = self.work();
                if !go_on()? {
                    return Ok(None);
                }
            }
        }
        Ok(Some(self.machine()))
    }

    fn visits(&self, state: StateId) -> u32 {
        self.engine.evidence.visits.get(state).total
    }

    /// Applies the transitions of `machine` that are not `dropped`, as far as they reach.
    fn replay(&mut self, machine: &Machine, dropped: &[bool]) {
        let mut images = vec![None; machine.states.len()];
        (images[0], self.numbers[0]) = (Some(StateId::ROOT), 0);
        let mut pending = self.engine.changed_blues().to_vec();
        while let Some(blue) = pending.pop() {
            if self.engine.color(blue) != Color::Blue || self.visits(blue) == 0 {
                continue;
            }
            let (parent, symbol) = self.engine.entry(blue);
            let kept = machine.find(self.numbers[parent.index()] as usize, symbol);
            let Some(kept) = kept.filter(|&kept| dropped.get(kept) != Some(&true)) else {
                continue;
            };
            let target = machine.transitions[kept].target;
            if let Some(red) = images[target as usize] {
                self.engine.merge(red, blue, &Trial::WHOLE);
            } else {
                (images[target as usize], self.numbers[blue.index()]) = (Some(blue), target);
                self.engine.promote(blue);
            }
            pending.extend_from_slice(self.engine.changed_blues());
        }
    }

    /// Makes `window` the busiest blue states, each scored since it last grew by much.
    fn fill(&mut self, window: &mut Vec<Candidate>, manner: &Manner, rng: &mut Rng) {
        while let Some(&(visits, Reverse(blue))) = self.queue.peek() {
            let current = self.engine.color(blue) == Color::Blue && self.visits(blue) == visits;
            if current && window.iter().all(|candidate| candidate.blue != blue) {
                if window.len() >= manner.window {
                    let quietest = (0..window.len())
                        .map(|place| (self.visits(window[place].blue), place))
                        .min();
                    let Some((least, place)) = quietest.filter(|&(least, _)| least < visits) else {
                        break;
                    };
                    self.queue.push((least, Reverse(window.swap_remove(place).blue)));
                }
                window.push(Candidate {
                    blue,
                    merges: Vec::new(),
                    promotion: 0.0,
                    visits: 0,
                    reds: 0,
                    decisions: 0,
                });
            }
            self.queue.pop();
        }
        for candidate in window {
            if 2 * self.visits(candidate.blue) > 3 * candidate.visits {
                self.score_all(candidate, manner, rng);
            }
        }
    }

    /// Takes out the candidate to decide next, with its best merge up to date and tried by a real
    /// fold. A state that fits nowhere comes first, since its promotion gives the others a choice.
    fn clearest(
        &mut self,
        window: &mut Vec<Candidate>,
        manner: &Manner,
        rng: &mut Rng,
    ) -> Option<Candidate> {
        loop {
            let clarity = |candidate: &Candidate| match candidate.merges.last() {
                None => 1e12 + f64::from(self.visits(candidate.blue)),
                Some(best) => best.score - candidate.promotion,
            };
            let place = (0..window.len())
                .max_by(|&a, &b| clarity(&window[a]).total_cmp(&clarity(&window[b])))?;
            let candidate = &mut window[place];
            if candidate.decisions != self.decisions {
                self.score_again(candidate, manner, rng);
                continue;
            }
            let Some(&best) = candidate.merges.last() else {
                return Some(window.swap_remove(place));
            };
            let folded =
                folded(&mut self.engine, best.red, candidate.blue).unwrap_or(f64::NEG_INFINITY);
            if folded > best.preview - SLACK {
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

    fn score_all(&mut self, candidate: &mut Candidate, manner: &Manner, rng: &mut Rng) {
        candidate.visits = self.visits(candidate.blue);
        self.shortlist.clear();
        self.shortlist.extend(self.engine.reds());
        self.score_shortlist(candidate, manner, rng);
    }

    /// Scores only the best few merges and the new red states, unless none of those will do.
    fn score_again(&mut self, candidate: &mut Candidate, manner: &Manner, rng: &mut Rng) {
        if !candidate.merges.is_empty() {
            self.shortlist.clear();
            self.shortlist.extend(candidate.merges.iter().rev().take(4).map(|merge| merge.red));
            self.shortlist.extend(&self.engine.reds()[candidate.reds..]);
            self.score_shortlist(candidate, manner, rng);
        }
        if candidate.merges.is_empty() {
            self.score_all(candidate, manner, rng);
        }
    }

    /// One more state makes every transition's target dearer to name. That is negligible until
    /// states have many transitions each, as they do over a large alphabet.
    fn crowding(&self) -> f64 {
        const NEGLIGIBLE: f64 = 16.0;
        let transitions = self.engine.depth() + self.queue.len();
        (transitions as f64 / self.engine.reds().len() as f64 - NEGLIGIBLE).max(0.0)
    }

    fn score_shortlist(&mut self, candidate: &mut Candidate, manner: &Manner, rng: &mut Rng) {
        let promotion = manner.promotion - self.crowding();
        let Self { engine, previewer, shortlist, .. } = self;
        let (blue, reds) = (candidate.blue, engine.reds().len());
        let surroundings = Surroundings::of(engine, blue);
        candidate.merges.clear();
        // No habit or noise lifts a merge from below this.
        let mut floor = promotion - 5.0;
        for &red in shortlist.iter() {
            let preview = previewer.gain(engine, red, blue, manner.pairs, manner.edge_cost);
            if preview > floor {
                floor = floor.max(preview - 8.0);
                let gumbel = -libm::logf(-libm::logf(rng.random::<f32>().max(f32::MIN_POSITIVE)));
                let score = preview
                    + manner.habits.odds(surroundings.choice(red), reds as f64)
                    + manner.noise * f64::from(gumbel);
                candidate.merges.push(Merge { red, score, preview });
            }
        }
        candidate.promotion = promotion + previewer.take_prospects();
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
            machine.push(engine.evidence.visits.get(red), transitions);
        }
        machine
    }
}

/// What a real fold of `blue` into `red` gains, as far as it is tried, unless it is hopeless.
pub(super) fn folded(engine: &mut Engine<'_, Walks>, red: StateId, blue: StateId) -> Option<f64> {
    engine.score(red, blue, &Trial::WHOLE).or(engine.evidence.cut_short)
}

/// Blue states that no walk reaches are left alone.
pub(super) fn rank(engine: &Engine<'_, Walks>, blue: StateId) -> Option<(u32, Reverse<StateId>)> {
    Some((engine.evidence.visits.get(blue).total, Reverse(blue))).filter(|&(visits, _)| visits > 0)
}
