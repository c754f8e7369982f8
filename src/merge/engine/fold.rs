//! Folding a blue state's subtree into the rest of the automaton.
//!
//! The order is FlexFringe's, depth first and by symbol, because it decides which ids survive and
//! which counts a test sees. The stack is explicit, so a long trace cannot overflow it.

use super::Engine;
use crate::automaton::Color;
use crate::merge::Refinement;
use crate::merge::evidence::{Evidence, Pair};
use crate::merge::table::NONE;
use crate::settings::Merging;
use crate::{StateId, Symbol};

/// An edge of a right state that its left state has yet to take over or fold.
#[derive(Clone, Copy)]
pub(super) struct Pending {
    left: StateId,
    symbol: Symbol,
    child: StateId,
    depth: u32,
}

/// The ways in which FlexFringe's settings cut a trial short or make it stricter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Trial {
    deepest: u32,
    smallest: u32,
    /// States up to this color may gain no edge.
    fixed: Option<Color>,
    folds: bool,
    adds_counts: bool,
}

impl Trial {
    /// A trial that does all that the merge itself would.
    pub(crate) const WHOLE: Self =
        Self { deepest: u32::MAX, smallest: 0, fixed: None, folds: true, adds_counts: true };

    pub(crate) fn new(settings: &Merging) -> Self {
        let Merging { all_fixed, red_fixed, .. } = *settings;
        Self {
            deepest: settings.deepest_scored.0.unwrap_or(u32::MAX),
            smallest: settings.smallest_scored.0.unwrap_or(0),
            fixed: all_fixed.then_some(Color::White).or(red_fixed.then_some(Color::Red)),
            folds: settings.fold_in_trials,
            adds_counts: settings.add_counts,
        }
    }
}

/// Why a fold stopped.
#[derive(Clone, Copy, PartialEq)]
enum Refusal {
    /// For a clash that no later merge can undo.
    Lasting,
    Other,
}

/// A blue state with fewer visits is folded about as quickly as it is looked into.
const LOOKAHEAD_VISITS: u32 = 4;

/// The jobs of [`Engine::fold`]. They are constants so that each gets a loop of its own.
const CHECK: u8 = 0;
const SCORE: u8 = 1;
const SCORE_IN_PART: u8 = 2;
const COMMIT: u8 = 3;

impl<E: Evidence> Engine<'_, E> {
    /// The score of merging `blue` into `left`, a red or another blue state, unless it is refused.
    #[inline]
    pub(crate) fn score(&mut self, left: StateId, blue: StateId, trial: &Trial) -> Option<f64> {
        let mut sum = E::Sum::default();
        let valid = if *trial == Trial::WHOLE {
            self.attempt::<SCORE>(left, blue, trial, &mut sum)
        } else {
            // Whatever a partial trial leaves unseen, it must not join different labels.
            self.attempt::<SCORE_IN_PART>(left, blue, trial, &mut sum)
                && self.keeps_labels(left, blue)
        };
        valid.then(|| self.evidence.total(sum))?
    }

    /// Whether merging `blue` into `left` keeps labels apart, if they are to be.
    #[inline]
    pub(crate) fn keeps_labels(&mut self, left: StateId, blue: StateId) -> bool {
        !self.keep_labels_apart
            || self.attempt::<CHECK>(left, blue, &Trial::WHOLE, &mut E::Sum::default())
    }

    /// Merges `blue` into `red`, unless that joins labels that are to be kept apart.
    #[inline(always)]
    pub(crate) fn merge(&mut self, red: StateId, blue: StateId, trial: &Trial) -> bool {
        self.attempt::<COMMIT>(red, blue, trial, &mut E::Sum::default())
    }

    /// Folds, unless the merge is known to fail, and takes it back unless it is a commit.
    #[inline(always)]
    fn attempt<const JOB: u8>(
        &mut self,
        left: StateId,
        blue: StateId,
        trial: &Trial,
        sum: &mut E::Sum,
    ) -> bool {
        self.nodes.get(left).parting(self.nodes.get(blue)).is_none()
            && self.attempt_anew::<JOB>(left, blue, trial, sum)
    }

    #[inline(never)]
    fn attempt_anew<const JOB: u8>(
        &mut self,
        left: StateId,
        blue: StateId,
        trial: &Trial,
        sum: &mut E::Sum,
    ) -> bool {
        let places = (JOB == COMMIT || self.color(left) == Color::Red)
            .then(|| [left, blue].map(|state| self.places[state.index()] as usize));
        if places.is_some_and(|[red, blue]| self.refusals.contains(red, blue)) {
            return false;
        }
        let mut outcome = Err(Refusal::Lasting);
        let looks_ahead = self.keep_labels_apart && self.size(blue) >= LOOKAHEAD_VISITS;
        if !(looks_ahead && self.finds_witness(left, blue)) {
            let before = self.mark();
            outcome = self.fold::<JOB>(left, blue, trial, sum);
            match JOB {
                COMMIT if outcome.is_ok() => {
                    self.record(Refinement::Merge { red: left, blue }, before);
                }
                CHECK | SCORE => self.rollback_trial(&before),
                _ => self.rollback(before),
            }
        }
        if let (Err(Refusal::Lasting), Some([red, blue])) = (outcome, places) {
            self.refusals.insert(red, blue);
        }
        outcome.is_ok()
    }

    /// Whether the lookahead refuses a merge. What it finds goes into the signatures.
    #[inline(always)]
    fn finds_witness(&mut self, left: StateId, blue: StateId) -> bool {
        let edges = (&self.edges, self.tree.symbols as u32);
        let Some(witness) = self.lookahead.witness(edges, self.nodes.values(), left, blue) else {
            return false;
        };
        for (state, ending) in [left, blue].into_iter().zip(witness.endings) {
            self.nodes.set(state, self.nodes.get(state).leading(witness.suffix, ending));
        }
        true
    }

    #[inline(always)]
    fn fold<const JOB: u8>(
        &mut self,
        red: StateId,
        blue: StateId,
        trial: &Trial,
        sum: &mut E::Sum,
    ) -> Result<(), Refusal> {
        let folds = JOB != SCORE_IN_PART || trial.folds;
        if JOB == SCORE_IN_PART && !self.is_scored(red, blue, 0, trial) {
            return Ok(());
        }
        if JOB == COMMIT {
            self.changed.clear();
        }
        self.stack.clear();
        self.join::<JOB>(red, blue, 0, trial, sum)?;
        if folds {
            let (parent, symbol) = self.entry(blue);
            self.edges.set(parent, symbol, red.0);
        }
        while let Some(Pending { left, symbol, child, depth }) = self.stack.pop() {
            match StateId(self.edges.get(left, symbol)) {
                StateId(NONE) if folds => self.adopt::<JOB>(left, symbol, child),
                StateId(NONE) => {}
                target if JOB == SCORE_IN_PART && !self.is_scored(target, child, depth, trial) => {}
                target => self.join::<JOB>(target, child, depth, trial, sum)?,
            }
        }
        Ok(())
    }

    fn is_scored(&self, left: StateId, right: StateId, depth: u32, trial: &Trial) -> bool {
        left != right
            && depth <= trial.deepest
            && self.size(left).min(self.size(right)) >= trial.smallest
    }

    #[inline(always)]
    fn join<const JOB: u8>(
        &mut self,
        left: StateId,
        right: StateId,
        depth: u32,
        trial: &Trial,
        sum: &mut E::Sum,
    ) -> Result<(), Refusal> {
        let (a, b) = (self.nodes.get(left), self.nodes.get(right));
        if a.clashes(b) {
            return Err(Refusal::Lasting);
        }
        if JOB == SCORE_IN_PART && trial.fixed.is_some_and(|fixed| self.color(left) <= fixed) {
            let adds_edge = |(symbol, _)| self.edges.get(left, symbol) == NONE;
            if self.edges.row(right).any(adds_edge) {
                return Err(Refusal::Other);
            }
        }
        let pair = Pair { left, right, agreeing: u32::from(a.ending & b.ending != 0) };
        if (JOB == SCORE || JOB == SCORE_IN_PART) && !self.evidence.weigh(pair, sum) {
            return Err(if E::REFUSALS_LAST && JOB == SCORE {
                Refusal::Lasting
            } else {
                Refusal::Other
            });
        }
        if JOB != SCORE_IN_PART || trial.folds {
            // A whole trial needs only the labels.
            if JOB == COMMIT || JOB == SCORE_IN_PART || b.ending & !a.ending != 0 {
                self.nodes.set(left, a.joined(b));
            }
            if JOB == SCORE || (JOB != CHECK && trial.adds_counts) {
                self.evidence.join(left, right);
            }
        }
        if JOB == COMMIT {
            self.states -= 1;
            if self.color(left) == Color::Blue {
                self.changed.push(left);
            }
        }

        let (first, depth) = (self.stack.len(), depth + 1);
        // Visits only fall along the blue subtree, so below a rare state nothing is weighed. Unless
        // the trial can fail there, such a branch matters only for the counts it adds to later pairs.
        let may_skip = (JOB == SCORE || JOB == SCORE_IN_PART && trial.fixed.is_none())
            && !self.keep_labels_apart;
        let fewest = if may_skip { self.evidence.fewest_weighed() } else { 0 };
        let is_rare = |child: StateId| fewest > 0 && self.nodes.get(child).size < fewest;
        let pending = |symbol, child| Pending { left, symbol, child: StateId(child), depth };
        self.edges.push_row(right, &mut self.stack, pending, |edge| edge.symbol);
        if JOB == SCORE_IN_PART && !trial.folds {
            self.stack.extract_if(first.., |edge| is_rare(edge.child)).for_each(drop);
        }
        if first == 0 && fewest > 0 {
            let last_of_all = self.stack.iter().take_while(|edge| is_rare(edge.child)).count();
            self.stack.drain(..last_of_all);
        }
        Ok(())
    }

    /// Gives `left` an edge that it lacks, and with it the subtree under `child`.
    #[inline(always)]
    fn adopt<const JOB: u8>(&mut self, left: StateId, symbol: Symbol, child: StateId) {
        self.edges.insert(left, symbol, child.0);
        if JOB == COMMIT {
            self.parents.set(child, left);
            if self.color(left) == Color::Red {
                self.make_blue(child);
                self.changed.push(child);
            }
        }
    }
}
