//! The forest's evidence: how much likelier the traces become when two states are one.

use super::ends::spare;
use super::prior::{Prior, Status};
use super::style::Style;
use crate::merge::evidence::{Evidence, Pair};
use crate::merge::logged::Logged;
use crate::merge::table::{self, Table};
use crate::merge::tree::PrefixTree;
use crate::{Label, StateId, Symbol};

/// A merge that has lost this many nats is given up.
pub(super) const HOPELESS: f64 = -10.0;

/// A trial follows a walk for this many steps, or each would take as long as the longest trace.
const LONGEST_TRIED: u32 = 2000;

/// The cost of a wrong label where there are thought to be none.
pub(super) const VETO: f64 = -40.0;

/// The log probability that a trace stops where nothing explains it: about one time in ten.
const UNEXPLAINED_END: f64 = -2.3;

/// A trace that stays in the machine is rejected about every other time. So a rejected trace that
/// ends in a rejecting state is this many nats likelier than one whose state is unknown.
const REFUSED: f64 = 0.6;

/// How the traces relate to the machine.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Origin {
    /// The words were chosen without regard to the machine, which only labels them.
    Unrelated,
    /// The words are walks through the machine, but for those with this label, which it rejects.
    Walks(Option<Label>),
}

impl Origin {
    pub(super) fn stray(self) -> Option<Label> {
        match self {
            Self::Walks(stray) => stray,
            Self::Unrelated => None,
        }
    }
}

/// The traces at a state. Only `strays` counts those of the rejected label.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Visits {
    /// Visits, ends included.
    pub(super) total: u32,
    /// The number of different symbols that they leave by.
    pub(super) distinct: u32,
    /// One of those symbols, if there is any.
    pub(super) exit: Symbol,
    pub(super) ends: u32,
    /// The votes of those ends, their commonest label, and its votes.
    pub(super) votes: u32,
    pub(super) label: Label,
    pub(super) support: u32,
    /// The votes of the rejected traces that end here.
    pub(super) strays: u32,
    /// The visits that do not count against ending here. See [`spare`].
    pub(super) spared: u32,
}

impl Visits {
    /// `shared` symbols leave both. Exact for two labels; with more, a dissenting vote is taken to
    /// be for the other state's label.
    #[inline(always)]
    pub(super) fn joined(self, other: Self, shared: u32) -> Self {
        let votes = self.votes + other.votes;
        let agreeing =
            if self.label == other.label { other.support } else { other.votes - other.support };
        let own = self.support + agreeing;
        let (label, support) =
            if 2 * own >= votes { (self.label, own) } else { (other.label, votes - own) };
        Self {
            total: self.total + other.total,
            distinct: self.distinct + other.distinct - shared,
            exit: if self.distinct > 0 { self.exit } else { other.exit },
            ends: self.ends + other.ends,
            votes,
            label,
            support,
            strays: self.strays + other.strays,
            spared: self.spared + other.spared,
        }
    }

    /// The label that the state gives, unless it rejects.
    pub(super) fn verdict(self) -> Option<Label> {
        (self.support > self.strays).then_some(self.label)
    }

    #[inline(always)]
    pub(super) fn status(self) -> Status {
        match self {
            Self { ends: 1.., .. } => Status::Accepting,
            Self { strays: 1.., .. } => Status::Rejecting,
            _ => Status::Open,
        }
    }
}

/// Turns the counts of a state into its log likelihood.
#[derive(Clone)]
pub(super) struct Judge {
    /// Absent if the words are unrelated to the machine.
    pub(super) prior: Option<Prior>,
    /// The log probability of a state's label, and that of one wrong label among all.
    of_label: f64,
    of_dissent: f64,
    /// The log odds of a wrong label.
    pub(super) of_mistake: f64,
}

impl Judge {
    pub(super) fn new(
        origin: Origin,
        labels: usize,
        symbols: usize,
        style: Style,
        memo: usize,
    ) -> Self {
        let labels = labels as f64 - f64::from(u8::from(origin.stray().is_some()));
        Self {
            prior: (origin != Origin::Unrelated).then(|| Prior::new(style, symbols, memo)),
            of_label: -libm::log(labels.max(1.0)),
            of_dissent: -libm::log((labels - 1.0).max(1.0)),
            of_mistake: VETO,
        }
    }

    /// The terms of a state other than those of its symbols' counts, and its wrong labels.
    #[inline(always)]
    pub(super) fn state(&mut self, visits: Visits) -> (f64, u32) {
        let Visits { ends, votes, support, strays, .. } = visits;
        let refused = f64::from(strays) * REFUSED;
        if ends == 0 {
            (if visits.total > 0 { self.paths(visits) + refused } else { 0.0 }, 0)
        } else if strays <= votes {
            let labels = self.of_label + f64::from(votes - support) * self.of_dissent;
            (labels + self.paths(visits), votes - support + strays)
        } else {
            // The walks that end here are the mistakes, and no longer explain their own ends.
            let passing = Visits { total: visits.total - ends, ends: 0, ..visits };
            (self.paths(passing) + f64::from(ends) * UNEXPLAINED_END + refused, votes)
        }
    }

    /// The terms of a state's totals and ends.
    #[inline(always)]
    pub(super) fn paths(&mut self, visits: Visits) -> f64 {
        let Some(prior) = self.prior.as_mut().filter(|_| visits.total > 0) else { return 0.0 };
        let (Visits { total, distinct, ends, spared, .. }, status) = (visits, visits.status());
        if spared == 0 || status == Status::Rejecting {
            return prior.of_ends(ends) + prior.of_totals(total, distinct, status);
        }
        // The symbols of all visits, and then the ends of those that are not spared.
        prior.of_totals(total - ends, distinct, Status::Rejecting)
            + prior.of_ends(ends)
            + prior.of_totals(total - spared, distinct, status)
            - prior.of_totals(total - spared - ends, distinct, Status::Rejecting)
    }

    #[inline(always)]
    pub(super) fn value(&mut self, visits: Visits) -> f64 {
        let (likelihood, mistakes) = self.state(visits);
        likelihood + f64::from(mistakes) * self.of_mistake
    }

    /// The term of a symbol that a state emitted `count` times.
    #[inline(always)]
    pub(super) fn uses(&self, count: u32) -> f64 {
        self.prior.as_ref().map_or(0.0, |prior| prior.of_uses(count))
    }
}

#[derive(Clone)]
pub(super) struct Walks {
    pub(super) judge: Judge,
    pub(super) visits: Logged<Visits>,
    pub(super) uses: Table,
    /// The term of the likelihood that [`spare`] leaves out. No merge changes it.
    pub(super) of_sparing: f64,
    /// Pairs weighed or joined: the measure of effort, which unlike time is the same on every run.
    pub(super) work: u64,
    /// The gain of the last trial, if it was ended for its length.
    pub(super) cut_short: Option<f64>,
}

impl Walks {
    pub(super) fn new(tree: &PrefixTree, votes: &[u32], origin: Origin, judge: Judge) -> Self {
        let mut visits = vec![Visits::default(); tree.len()];
        for (&(node, label), &votes) in tree.ends.iter().zip(votes) {
            let end = match origin.stray() == Some(label) {
                true => Visits { strays: votes, ..Visits::default() },
                false => {
                    Visits { total: 1, ends: 1, votes, label, support: votes, ..Visits::default() }
                }
            };
            visits[node.index()] = visits[node.index()].joined(end, 0);
        }
        let mut uses = Table::new(tree.len(), tree.symbols);
        for node in tree.descendants().rev() {
            let (parent, total) = (tree.parents[node.index()], visits[node.index()].total);
            if total > 0 {
                uses.add(parent, tree.entries[node.index()], total);
                visits[parent.index()].total += total;
                visits[parent.index()].distinct += 1;
                visits[parent.index()].exit = tree.entries[node.index()];
            }
        }
        uses.settle(tree.len());
        let of_sparing = if origin.stray().is_some() { spare(tree, &mut visits) } else { 0.0 };
        Self { judge, visits: Logged::new(visits), uses, of_sparing, work: 0, cut_short: None }
    }

    /// The [`gain`](Self::gain) of a state that one walk passes, by a symbol that `left` has
    /// emitted `count` times.
    #[inline(always)]
    pub(super) fn gain_of_step(&mut self, left: StateId, count: u32) -> f64 {
        self.work += 1;
        let left = self.visits.get(left);
        self.judge
            .prior
            .as_mut()
            .map_or(0.0, |prior| prior.of_step(left.total, left.distinct, left.status(), count))
    }

    /// What joining two states gains. `shared` is called with each symbol that leaves both.
    #[inline(always)]
    pub(super) fn gain(
        &mut self,
        left: StateId,
        right: StateId,
        mut shared: impl FnMut(Symbol),
    ) -> f64 {
        self.work += 1;
        let (a, b) = (self.visits.get(left), self.visits.get(right));
        if a.total + a.strays == 0 && b.ends == 0 || b.total + b.strays == 0 {
            return 0.0;
        }
        self.work += u64::from(b.distinct / 8);
        let (mut gain, mut common) = (0.0, 0);
        for (symbol, y) in self.uses.row(right) {
            let x = self.uses.count(left, symbol);
            if x > 0 {
                gain += self.judge.uses(x + y) - self.judge.uses(x) - self.judge.uses(y);
                common += 1;
                shared(symbol);
            }
        }
        gain + self.judge.value(a.joined(b, common)) - self.judge.value(a) - self.judge.value(b)
    }
}

impl Evidence for Walks {
    /// The gain, and the pairs since the last with a label.
    type Sum = (f64, u32);
    type Mark = (usize, table::Mark);

    #[inline(always)]
    fn weigh(&mut self, pair: Pair, (sum, run): &mut (f64, u32)) -> bool {
        *sum += self.gain(pair.left, pair.right, |_| {});
        let Visits { ends, strays, .. } = self.visits.get(pair.right);
        *run = if ends + strays == 0 { *run + 1 } else { 0 };
        self.cut_short = (*run > LONGEST_TRIED).then_some(*sum);
        *sum > 2.0 * HOPELESS && self.cut_short.is_none()
    }

    fn total(&self, (sum, _): (f64, u32)) -> Option<f64> {
        Some(sum)
    }

    #[inline(always)]
    fn join(&mut self, left: StateId, right: StateId) {
        self.work += 1;
        let other = self.visits.get(right);
        if other.total > 0 || other.strays > 0 {
            let new = if other.distinct > 0 { self.uses.add_row(left, right) } else { 0 };
            self.visits.set(left, self.visits.get(left).joined(other, other.distinct - new));
        }
    }

    #[inline]
    fn mark(&self) -> Self::Mark {
        (self.visits.mark(), self.uses.mark())
    }

    #[inline]
    fn rollback(&mut self, (visits, uses): Self::Mark) {
        self.visits.rollback(visits);
        self.uses.rollback(uses);
    }
}
