//! The three ensembles of G. T. Kontos, "Ensemble Techniques for DFA Learning" (TU Delft, 2025).
//!
//! The *merge tree* has the prefix tree as its root, and a child for each refinement. A member is
//! a leaf: an automaton with no blue state left.

mod cursor;
mod plan;
#[cfg(test)]
mod tests;

use std::sync::atomic::{AtomicUsize, Ordering};

use self::cursor::Cursor;
pub use self::plan::Dealing;
use self::plan::Plan;
use super::rules::MergerJob;
use super::{Finding, Fit, Labelled, Learner, Rules, fit_with};
use crate::automaton::Automaton;
use crate::merge::MergeSpace;
use crate::merge::evidence::Evidence;
use crate::merge::merger::Merger;
use crate::model::Share;
use crate::parallel::{self, Spares};
use crate::settings::Heuristic;
use crate::shard::Shard;
use crate::{Context, Error, Result, Sample, limits};

/// Equal members, each a leaf of the merge tree.
#[derive(Clone, Debug)]
pub struct MergeTree {
    /// How the members are spread over the tree.
    pub dealing: Dealing,
    /// Which merges are valid.
    pub rules: Rules,
    /// How many members.
    pub members: usize,
    /// The seed of all random choices.
    pub seed: u64,
    /// Builds only this part of the members, for [`Model::combine`](crate::Model::combine).
    pub shard: Option<Shard>,
}

impl Learner for MergeTree {
    fn search(&self, sample: Labelled<'_>, context: &Context<'_>) -> Result<Fit> {
        self.rules.run(self, &sample, context)
    }

    fn takes_outputs(&self) -> bool {
        self.rules.heuristic == Heuristic::Mealy
    }
}

impl MergeTree {
    /// The size of the thesis's ensembles.
    pub const MEMBERS: usize = 100;

    /// As [`fit`](Learner::fit), but in your own state merger and on the calling thread. See
    /// [`learn_in`](crate::learn_in).
    pub fn fit_in(
        &self,
        space: &mut dyn MergeSpace,
        sample: &Sample,
        context: &Context<'_>,
    ) -> Result<Fit> {
        fit_with(sample, context, |sample| {
            let mut cursor = Cursor::new(space);
            let fit = Job::new(self, &sample, context, &mut cursor).and_then(|job| {
                let members = job.own.iter().map(|&member| job.member(member, &mut cursor));
                job.fit(members.map_while(Result::transpose).collect::<Result<_>>()?)
            });
            let restored = cursor.go_to(&[]);
            fit.and_then(|fit| restored.map(|()| fit))
        })
    }
}

impl MergerJob for MergeTree {
    fn run<E: Evidence>(
        &self,
        mut merger: Merger<'_, E>,
        sample: &Sample,
        context: &Context<'_>,
    ) -> Result<Fit> {
        let mut cursor = Cursor::new(&mut merger);
        let job = Job::new(self, sample, context, &mut cursor)?;
        cursor.go_to(&[])?;
        // A task for each member keeps all threads busy to the end.
        let mergers = Spares::new();
        let build = |&member: &usize| {
            let in_merger = |merger: &mut Merger<'_, E>| {
                let mut cursor = Cursor::new(merger);
                let automaton = job.member(member, &mut cursor);
                cursor.go_to(&[])?;
                automaton
            };
            mergers.with(|| merger.clone(), in_merger)
        };
        let automata = context.install(|| parallel::try_map(&job.own, build))?;
        job.fit(automata.into_iter().flatten().collect())
    }
}

/// The plan of the whole ensemble, and the members of it that this run builds.
struct Job<'a> {
    options: &'a MergeTree,
    sample: &'a Sample,
    context: &'a Context<'a>,
    plan: Plan,
    own: Vec<usize>,
    finished: AtomicUsize,
}

impl<'a> Job<'a> {
    fn new<S: MergeSpace + ?Sized>(
        options: &'a MergeTree,
        sample: &'a Sample,
        context: &'a Context<'a>,
        cursor: &mut Cursor<'_, S>,
    ) -> Result<Self> {
        let MergeTree { dealing, members, seed, shard, .. } = *options;
        if !(1..=limits::MEMBERS).contains(&members) {
            let most = limits::MEMBERS;
            return Err(Error::Setting(format!("there must be from 1 to {most} members")));
        }
        let plan = Plan::new(cursor, dealing, members, seed, context)?;
        let members = plan.len();
        if shard.is_some_and(|shard| shard.count() > members) {
            return Err(Error::Setting(format!(
                "there are more shards than the {members} members"
            )));
        }
        let own = (0..members).filter(|&member| shard.is_none_or(|shard| shard.contains(member)));
        Ok(Self {
            options,
            sample,
            context,
            plan,
            own: own.collect(),
            finished: AtomicUsize::new(0),
        })
    }

    /// Finishes `member`, unless time is up. The first member of the run is always finished.
    fn member<S: MergeSpace + ?Sized>(
        &self,
        member: usize,
        cursor: &mut Cursor<'_, S>,
    ) -> Result<Option<Automaton>> {
        let done = self.finished.load(Ordering::Relaxed) as f64 / self.own.len() as f64;
        if !self.context.go_on(done)? && member > self.own[0] {
            return Ok(None);
        }
        let automaton = self.plan.finish(cursor, member, self.context, done)?.count(self.sample)?;
        self.finished.fetch_add(1, Ordering::Relaxed);
        Ok(Some(automaton))
    }

    fn fit(&self, automata: Vec<Automaton>) -> Result<Fit> {
        let (leaves, wanted) = (self.plan.len(), self.options.members);
        let mut model = self.options.rules.model(automata, self.sample)?;
        if let Some(shard) = self.options.shard {
            model = model.into_part(shard, Share::Members(leaves), self.sample);
        }
        let mut fit = Fit::new(model);
        if leaves < wanted && !self.context.cut_short() {
            fit.findings.push(Finding::FewLeaves { leaves, wanted });
        }
        Ok(fit)
    }
}
